<?php
// Lazy objects, hooks, built-ins under computed names, and reflectors as strings.
namespace {
function t(string $name, callable $f): void { echo "-- $name\n"; try { $r = $f(); if ($r !== null) echo json_encode($r), "\n"; } catch (Throwable $e) { echo $e::class, ': ', $e->getMessage(), "\n"; } }
function shown(mixed $value): void { ob_start(); var_dump($value); echo preg_replace(['/#\d+/', '/\s+/'], ['', ' '], ob_get_clean()), "\n"; }
class User {
    public array $tags = ['default'];
    public $loose;
    public string $upper { get => strtoupper($this->name); }
    public int $age = 1 { set => max(0, $value); }
    public function __construct(public int $id = 0, protected string $name = '', public readonly ?User $boss = null) {}
    public function name(): string { return $this->name; }
    public function total(): int { for ($sum = $i = 0; $i < 3; $i++) { $sum += $this->id + count($this->tags); } return $sum; }
}
class Mortal { public int $n = 1; function __destruct() { echo "destructed $this->n\n"; } function __clone() { echo "cloned\n"; } }
class Magic { public $a = 1; function __get($name) { echo "__get\n"; return $this->$name ?? $this->a; } }
class Child extends User {}
class Wider extends User { public $more; }
$class = new ReflectionClass(User::class);
$makers = [
    'ghost' => fn(int $options = 0) => $class->newLazyGhost(function (User $user): void { echo "init\n"; $user->__construct(7, 'ann'); }, $options),
    'proxy' => fn(int $options = 0) => $class->newLazyProxy(function (User $user): User { echo "init\n"; return new User(7, 'ann'); }, $options),
];
$uses = [
    'method' => fn(User $u) => [$u->name(), $u->total()], 'hook' => fn(User $u) => $u->upper, 'isset' => fn(User $u) => [isset($u->id), isset($u->none), $u->loose ?? 3],
    'write' => function (User $u) { $u->id = 9; $u->age = -5; return $u; }, 'append' => function (User $u) { $u->tags[] = 'x'; return $u->tags; },
    'update' => function (User $u) { $u->id++; $u->id *= 2; $u->loose .= 'x'; return [$u->id, $u->loose]; }, 'unset' => function (User $u) { unset($u->loose); return get_object_vars($u); },
    'reference' => function (User $u) { $id = &$u->id; $id = 3; sort($u->tags); return $u->id; }, 'cast' => fn(User $u) => [(array) $u, get_mangled_object_vars($u)],
    'foreach' => function (User $u) { foreach ($u as $key => $_) echo $key, ' '; echo "\n"; }, 'clone' => fn(User $u) => shown(clone $u), 'compare' => fn(User $u) => $u == new User(7, 'ann'),
    'serialize' => fn(User $u) => serialize($u), 'export' => fn(User $u) => var_export($u, true), 'print' => fn(User $u) => print_r($u, true), 'readonly' => function (User $u) { $u->boss = $u; },
    'skip' => function (User $u) use ($class) {
        $id = $class->getProperty('id');
        $id->setRawValueWithoutLazyInitialization($u, 5);
        $class->getProperty('tags')->skipLazyInitialization($u);
        shown($u);
        return [$u->id, $u->tags, $id->isLazy($u), $class->getProperty('loose')->isLazy($u), $class->getLazyInitializer($u) !== null, $id->isInitialized($u), $class->getProperty('name')->getValue($u), $u->id];
    },
    'mark' => fn(User $u) => shown($class->markLazyObjectAsInitialized($u)), 'initialize' => function (User $u) use ($class) { $is = $class->initializeLazyObject($u) === $u; shown($u); return [$is, (array) $u]; },
];
foreach ($makers as $kind => $make) {
    foreach ($uses as $name => $use) t("$kind $name", function () use ($make, $use, $class) { $r = $use($user = $make()); return [$r, $class->isUninitializedLazyObject($user)]; });
    t("$kind unserialized", fn() => serialize($make(ReflectionClass::SKIP_INITIALIZATION_ON_SERIALIZE)));
}
t('failure', function () use ($class) { $u = $class->newLazyGhost(function ($u) { $u->id = 1; throw new Exception('no'); }); try { $u->id; } catch (Exception) { shown($u); } });
t('result', fn() => $class->newLazyGhost(fn() => 1)->id);
foreach ([fn() => 1, fn() => new stdClass, fn() => new Child, fn($u) => $u] as $factory) t('factory', fn() => $class->newLazyProxy($factory)->id);
t('subclass', fn() => new ReflectionClass(Child::class)->newLazyProxy(fn() => new User(4))->total());
t('wider', fn() => new ReflectionClass(Wider::class)->newLazyProxy(fn() => new User(4))->id);
t('internal', fn() => new ReflectionClass(ArrayObject::class)->newLazyGhost(fn() => null));
t('no properties', fn() => shown(new ReflectionClass(stdClass::class)->newLazyGhost(fn() => null)));
t('options', fn() => $class->newLazyGhost(fn() => null, ReflectionClass::SKIP_DESTRUCTOR));
t('magic', fn() => new ReflectionClass(Magic::class)->newLazyGhost(function ($m) { echo "init\n"; })->other);
t('destructors', function () {
    $class = new ReflectionClass(Mortal::class);
    $class->newLazyGhost(fn() => null);
    $class->newLazyGhost(function ($m) { $m->n = 2; })->n;
    clone $class->newLazyProxy(fn() => new Mortal);
    $m = new Mortal; $m->n = 3;
    $class->resetAsLazyGhost($m, function ($m) { $m->n = 4; });
    t('twice', fn() => $class->resetAsLazyProxy($m, fn() => null));
    return $m->n;
});
t('hooks', function () use ($class) {
    [$age, $upper, $user] = [$class->getProperty('age'), $class->getProperty('upper'), new User(1, 'bo')];
    $age->setRawValue($user, -3);
    return [$age->getRawValue($user), $age->hasHooks(), $age->getHooks(), $age->hasHook(PropertyHookType::Get), $upper->getHook(PropertyHookType::Get)->invoke($user), (string) $age->getSettableType(), (string) $upper->getSettableType(), $upper->isVirtual()];
});
t('raw', fn() => $class->getProperty('upper')->getRawValue(new User));
final class Service { public function __construct(public SplObjectStorage $seen, public ArrayObject $items) {} }
$made = array_map(fn(ReflectionParameter $p) => new ($p->getType()->getName()), new ReflectionMethod('Service', '__construct')->getParameters());
echo count(new Service(...$made)->seen), "\n";
foreach (['Min', 'Max'] as $kind) { $heap = new ("Spl{$kind}Heap"); $heap->insert(1); $heap->insert(2); echo $heap->top(), "\n"; }
foreach (['date'] as $family) echo (($argv[1] ?? $family) . '_create')('2020-02-03')->format('D'), "\n";
}

namespace App {
const LOCAL = 1;
enum Suit: string { case H = 'h'; const W = self::H; }
interface I { function m(int $a); }
trait T { function t() {} }
/** Base doc */
abstract class Base implements I { const P = 1.5; protected static $ps = [1, 'a' => 2]; function __construct() {} abstract protected function ab(): void; function inh() {} private function hidden() {} }
final class C extends Base implements \Countable {
    use T;
    /** const doc */
    final public const int A = 1; private const S = 'x', R = [1], N = null, B = false, E = Suit::H;
    /** prop doc */
    public private(set) ?int $p = 5; protected readonly string $r; public static ?array $s = null; private $u; public $k = self::A;
    public string $h = 'a' { get => $this->h; set(string|int $v) { $this->h = "$v"; } }
    public int $v { get => 1; }
    function __construct(public int $pro = 3) {}
    /** m doc */
    function m(int $a, ?string $b = null, $c = 'a long string that\'s more than fifteen', array $d = [1, 'k' => [true]], $e = self::A, $f = PHP_INT_MAX, $g = LOCAL, $h = new \stdClass, $i = Suit::H, $j = 1.0, $k = self::A | 2, $l = \PHP_EOL, $m = [self::A], $n = -1, $o = new C(1, pro: 'x'), &...$rest): static { return $this; }
    protected function ab(): void {}
    function count(): int { return 0; }
    static function &st() {}
}
function f(int|string $x = 1): ?int { return 1; }
$y = 1;
ob_start(fn(string $text): string => str_replace(__FILE__, 'FILE', $text));
echo new \ReflectionClass(C::class), new \ReflectionClass(I::class), new \ReflectionFunction('App\f'), new \ReflectionFunction(function ($a) use ($y) {}), new \ReflectionMethod(Base::class, 'ab'), new \ReflectionProperty(C::class, 'p'), new \ReflectionClassConstant(C::class, 'A');
$o = new \stdClass; $o->d = 1; echo new \ReflectionObject($o), new \ReflectionFunction('strlen'), new \ReflectionProperty(C::class, 'h')->getHook(\PropertyHookType::Set);
foreach (new \ReflectionMethod(C::class, 'm')->getParameters() as $p) if ($p->isDefaultValueAvailable()) echo json_encode([$p->isDefaultValueConstant(), $p->getDefaultValueConstantName()]);
}
