<?php
// Calls, references, and the functions that look at their caller.

set_error_handler(function (int $level, string $message, string $file, int $line): bool {
    echo "[$level] $message @$line\n";
    return true;
});

function attempt(callable $body): void
{
    try {
        echo json_encode($body()), "\n";
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), ' @', $error->getLine(), "\n";
    }
}

function loud(string $word): string
{
    echo "($word)";
    return $word;
}

echo "-- generators by reference\n";
function &walk(array &$items): Generator
{
    foreach ($items as $key => &$item) {
        yield $key => $item;
    }
    yield 1 + count($items);
}
attempt(function (): array {
    $items = ['a' => 1, 'b' => 2];
    foreach (walk($items) as &$item) {
        $item *= 10;
    }
    return [$items, iterator_to_array(walk($items))];
});

echo "-- assert\n";
attempt(fn(): bool => assert(strlen('a') > 1 && true));
attempt(fn(): bool => assert(false, 'told'));
ini_set('zend.assertions', '0');
attempt(fn(): bool => assert(loud('skipped') === ''));

echo "-- the called class\n";
class Base
{
    private const STEP = [1, 2];
    protected int $steps = self::STEP[1];

    public static function who(string ...$words): string
    {
        return static::class . implode($words);
    }

    private function hidden(string $word): void
    {
    }
}
class Derived extends Base
{
    public static function ask(): array
    {
        $closures = [static::who(...), parent::who(...), self::who(...), Base::who(...)];
        $forwarded = [forward_static_call(['Base', 'who'], '!'), forward_static_call_array('Base::who', ['a', 'b'])];
        return [array_map(fn(Closure $closure): string => $closure(), $closures), $forwarded];
    }
}
class Last extends Derived
{
}
attempt(Last::ask(...));
print_r(new Last());

echo "-- a bad callee comes before its arguments\n";
final class Closed
{
    private function __construct(string $word)
    {
    }
}
foreach ([null, new Base(), new stdClass()] as $receiver) {
    attempt(fn(): mixed => $receiver->hidden(loud('method')));
}
attempt(fn(): mixed => Base::missing(loud('static')));
attempt(fn(): object => new Closed(loud('constructor')));
attempt(fn(): object => new Generator());
attempt(fn(): object => new Closure());

echo "-- arguments by reference\n";
function bump(int $by, int &$first, int &...$rest): void
{
    $first += $by;
    foreach ($rest as &$other) {
        $other += $by;
    }
}
function &counter(): int
{
    static $count = 0;
    return $count;
}
function &literal(): int
{
    return 5;
}
attempt(function (): array {
    $numbers = [1, 2, 3];
    $copy = $numbers;
    bump(...$numbers);
    $name = 'bump';
    $name(10, ...$numbers);
    $single = 1;
    call_user_func_array('bump', [5, &$single]);
    bump(7, counter());
    $list = [3, 1, 2];
    $arguments = [&$list];
    sort(...$arguments);
    return [$numbers, $copy, $single, counter(), $list];
});
function &shelf(): array
{
    static $shelf = [];
    return $shelf;
}
attempt(function (): array {
    shelf()[] = 1;
    shelf()['a']['b'] = 2;
    shelf()[0] += 10;
    foreach (shelf() as &$item) {
        $item = [$item];
    }
    return shelf();
});
attempt(fn(): mixed => bump(1, 2));
attempt(fn(): mixed => bump(1, intdiv(8, strlen(loud('call')))));
attempt(fn(): mixed => array_pop(explode(',', 'a,b')));
attempt(fn(): int => literal());
attempt(function (): string {
    $text = &loud('plain');
    return $text;
});

echo "-- the caller's variables\n";
foreach (['compact', 'extract', 'func_get_args', 'get_defined_vars', 'get_called_class', 'no_such'] as $name) {
    echo (int) function_exists($name);
}
echo (int) function_exists('func_num_args'), (int) defined('PHP_EOL'), (int) defined('NO_SUCH'), "\n";
attempt(fn(): mixed => call_user_func(loud('func_get_args')));
attempt(fn(): mixed => func_get_arg(3));
attempt(function (): array {
    $source = ['one' => 1, 'two' => 2];
    extract($source, flags: EXTR_REFS);
    $one++;
    $names = ['one', 'two'];
    return [$source, compact(...$names)];
});

echo "-- hooks and enums\n";
class Plain
{
    public int $size = 1;
}
class Hooked extends Plain
{
    public int $size = 2 {
        get => parent::$size::get() * 100;
        set {
            parent::$size::set($value + 1);
        }
    }
}
attempt(function (): int {
    $hooked = new Hooked();
    $hooked->size = 4;
    return $hooked->size;
});
enum Level: int
{
    case Low = 1;
}
attempt(fn(): Level => Level::from(3));

echo "-- names\n";
class Unused
{
    public array $tags = ['x'];
    public static int $total = 3;

    public function run(int $times = PHP_INT_SIZE * 2, Level $level = Level::Low): void
    {
    }
}
attempt(fn(): array => [method_exists('Unused', 'run'), get_class_vars('Unused')]);
attempt(fn(): array => array_map(
    fn(ReflectionParameter $parameter): mixed => $parameter->getDefaultValue(),
    [...new ReflectionMethod('Unused', 'run')->getParameters(), ...new ReflectionFunction(fn(string $s = 'd') => 0)->getParameters()],
));
class_alias('Base', 'Old' . loud('Base'));
attempt(fn(): string => new ('OldBase')()::class);
spl_autoload_register(function (string $class): void {
    echo "loading $class\n";
});
attempt(fn(): object => new Nowhere());

echo "-- callbacks that depend on the caller\n";
trait Counting
{
    public static function next(): int
    {
        return 2;
    }
}
class Formatter extends Base
{
    public function all(): array
    {
        return [array_map([self::class, 'one'], ['a']), call_user_func('static::who'), call_user_func(['parent', 'who'], '?')];
    }

    private function one(string $word): string
    {
        return $word . $this->steps;
    }
}
attempt(fn(): array => new Formatter()->all());
attempt(fn(): int => Counting::next());
attempt(fn(): mixed => new Base()->{strlen(loud('x'))}());

echo "-- changing what cannot change\n";
attempt(function (): string {
    $digits = '123';
    $digits[0]++;
    return $digits;
});
attempt(function (): string {
    $digits = '123';
    $digits[0] += 1;
    return $digits;
});
attempt(fn(?object $nothing = null): int => $nothing->count++);
attempt(fn(?object $nothing = null): int => $nothing->inner->count = 1);
attempt(fn(int $number = 5): int => $number[0] += 1);
attempt(function (array $counts = []): array {
    $counts['a']['b']++;
    return $counts;
});

class Copies implements ArrayAccess
{
    public function offsetExists(mixed $offset): bool { return true; }
    public function offsetGet(mixed $offset): int { return 1; }
    public function offsetSet(mixed $offset, mixed $value): void { echo "set $value\n"; }
    public function offsetUnset(mixed $offset): void {}
}
attempt(fn(Copies $copies = new Copies()): array => [++$copies[0], $copies[0] += 5]);

echo "-- attributes and doc comments\n";
#[Attribute(Attribute::TARGET_METHOD | Attribute::IS_REPEATABLE)]
class Route
{
    public function __construct(public string $path, public ?Level $level = null)
    {
    }
}
/** A controller. */
#[Route('/misplaced')]
class Controller
{
    private const ROOT = '/shop';
    #[Deprecated('use ROOT', since: '2.0')]
    public const BASE = '/';
    /** @var string */
    public string $shown { get => 'virtual'; }
    public int $stored = 1;

    #[Route(self::ROOT . '/a'), Route('/b', level: Level::Low), Deprecated]
    public function show(#[Unknown(1)] int $id): void
    {
    }
}
$class = new ReflectionClass(Controller::class);
$method = $class->getMethod('show');
attempt(fn(): array => [$class->getDocComment(), $class->getProperty('shown')->getDocComment(), $method->getDocComment()]);
attempt(fn(): array => [$method->getEndLine(), $method->getParameters()[0]->getAttributes()[0]->getArguments()]);
attempt(fn(): array => array_map(fn(ReflectionAttribute $it): Route => $it->newInstance(), $method->getAttributes(Route::class)));
attempt(fn(): object => $class->getAttributes()[0]->newInstance());
attempt(fn(): array => [new Controller(), new Controller()->show(1), Controller::BASE]);
class_alias(Route::class, 'OldRoute');
attempt(fn(): array => [(fn(OldRoute $route): bool => $route instanceof OldRoute)(new OldRoute('/')), version_compare('1', '1', '=')]);
