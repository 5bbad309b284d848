<?php
// Dumps, JSON and serialisation of objects, and the built-ins that call back.

set_error_handler(function (int $level, string $message): bool {
    echo "[$level] $message\n";
    return true;
});

enum Suit: string { case Hearts = 'H'; }
enum Plain { case One; }

class Base {
    private int $secret = 1;
    protected ?Base $next = null;
    public int $unset;
    public array $list = [1.0, 'a' => [true, null], -0.0, "q'\\\0"];

    public function link(Base $next): void {
        $this->next = $next;
    }
}

class Child extends Base {
    private string $secret = 'two';
    public Suit $suit = Suit::Hearts;
}

class Shown implements JsonSerializable, Countable {
    public function __debugInfo(): array { return ['shown' => 1, 5 => []]; }
    public function jsonSerialize(): mixed { return ['é/' => new stdClass(), 'suit' => Suit::Hearts, 'n' => 0.1 + 0.2]; }
    public function count(): int { return 7; }
    public function __toString(): string { return 'text'; }
}

class Sleeper {
    public int $kept = 1;
    private int $hidden = 2;
    public int $dropped = 3;

    public function __sleep(): array { return ['kept', 'hidden']; }
    public function __wakeup(): void { echo "woke with $this->kept\n"; }
}

class Packed {
    public function __construct(public array $parts = []) {}
    public function __serialize(): array { return [0 => $this->parts, 'x' => 1]; }
    public function __unserialize(array $data): void { $this->parts = $data[0]; }
}

function attempt(Closure $action): void {
    try {
        var_dump($action());
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

$suit = Suit::Hearts;
$child = new Child();
$child->link($child);
$number = 5;
$shared = ['a' => &$number, 'b' => &$number, 'o' => (object)['x' => 1, 7 => Plain::One]];
$cycle = [1];
$cycle[] = &$cycle;
foreach ([$child, $shared, new Shown(), Suit::Hearts, $cycle] as $value) {
    var_dump($value);
    print_r($value);
    var_export($value);
    echo "\n", json_encode($value), ' ', json_last_error_msg(), "\n";
    echo addcslashes(serialize($value), "\0"), "\n";
    var_dump(serialize(unserialize(serialize($value))) === serialize($value));
}

$copy = unserialize(serialize($shared));
$copy['a'] = 6;
echo $copy['b'], "\n";
foreach ([new Sleeper(), new Packed([1, new Packed()])] as $value) {
    echo addcslashes(serialize($value), "\0"), "\n";
    print_r(unserialize(serialize($value)));
}
$unknown = unserialize('O:7:"Missing":1:{s:1:"a";i:1;}');
var_dump($unknown, serialize($unknown), get_class(unserialize(serialize($child), ['allowed_classes' => false])));
attempt(fn () => serialize(fn () => 1));
attempt(fn () => unserialize('O:4:"Base":1:{s:5:"unset";s:1:"x";}'));
attempt(fn () => unserialize(str_repeat('a:1:{i:0;', 5000)));

echo json_encode([new Shown(), [], [[]], new ArrayObject([1])], JSON_PRETTY_PRINT | JSON_UNESCAPED_UNICODE), "\n";
print_r(json_decode('[{"a":1,"":{"0":2}},{"a":3,"":{}},{"b":"\ud83d\ude00"}]'));
attempt(fn () => json_decode('{"a":', flags: JSON_THROW_ON_ERROR));
attempt(fn () => json_encode(NAN, JSON_THROW_ON_ERROR));
attempt(fn () => json_encode([[1]], depth: 1));
$deep = json_decode(str_repeat('[', 3000) . str_repeat(']', 3000), true, 4000);
echo strlen(serialize($deep)), ' ', count($deep, COUNT_RECURSIVE), "\n";

echo count(new Shown()), implode('|', [new Shown(), 1.5, true, [1]]), sprintf('%5s', new Shown()), "\n";
print_r(array_column([$child, (object)['suit' => 1, 'id' => 'k']], 'suit', 'id'));
echo http_build_query(['a' => ['b' => 'c d', 1], 'o' => (object)['k' => false], 'n' => null, 3 => Suit::Hearts], 'p_'), "\n";

// The order of comparisons, on each side of every size at which the algorithm changes.
mt_srand(7);
foreach ([2, 3, 4, 5, 6, 7, 16, 17, 100, 1023, 1024, 3000] as $size) {
    $items = [];
    for ($index = 0; $index < $size; $index++) {
        $items[] = mt_rand(0, $size);
    }
    $trace = '';
    uasort($items, function (int $a, int $b) use (&$trace): int {
        $trace .= "$a,$b;";
        return ($a * 7 + $b) % 5 - 2;
    });
    echo $size, ' ', md5($trace), ' ', md5(json_encode($items)), "\n";
}

$tree = ['a' => 1, 'b' => [2, [3]]];
$before = $tree;
array_walk_recursive($tree, function (int &$leaf, int|string $key, int $factor): void { $leaf *= $factor; }, 10);
echo json_encode([$tree, $before]), "\n";
$ages = [30, 20, 20];
$names = ['c', 'a', 'b'];
array_multisort($ages, SORT_ASC, $names, SORT_DESC, SORT_STRING);
echo json_encode([$ages, $names, array_map(null, [1, 2], ['a']), array_udiff([3, 1, 2], [2], fn (int $a, int $b): int => $a <=> $b)]), "\n";
echo preg_replace_callback('/(?<word>\w+)/', fn (array $match): string => preg_replace('/(?<word>\w+)/', '<$1>', $match['word']), 'ab cd'), "\n";
echo preg_replace_callback_array(['/a/' => fn (): string => 'b', '/b/' => fn (): string => 'c'], 'ab', -1, $count), $count, "\n";
var_dump(preg_match('/(?:\D+|<\d+>)*[!?]/', 'foobar foobar foobar'), preg_last_error_msg());

$pointer = ['x' => 1, 'y' => 2, 'z' => 3];
next($pointer);
unset($pointer['y']);
echo key($pointer), json_encode([next($pointer), prev($pointer), end($pointer), prev($pointer), reset($pointer)]), "\n";

$context = hash_init('sha256', HASH_HMAC, 'key');
hash_update($context, 'ab');
$fork = clone $context;
hash_update($fork, 'c');
echo hash_final($context), ' ', hash_final($fork), ' ', hash_pbkdf2('sha1', 'password', 'salt', 3, 50), "\n";
attempt(fn () => hash_final($context));
$hash = password_hash('secret', PASSWORD_BCRYPT, ['cost' => 4]);
var_dump(password_verify('secret', $hash), password_verify('other', $hash), password_needs_rehash($hash, PASSWORD_DEFAULT));
var_dump(round(2.5, 0, RoundingMode::HalfEven), round(-2.1, 0, RoundingMode::NegativeInfinity), bcround('2.35', 1, RoundingMode::HalfOdd));
var_dump(gzdecode(gzencode(str_repeat('ab', 20))), filter_var('a', FILTER_CALLBACK, ['options' => fn (string $text): string => "<$text>"]));
foreach (PhpToken::tokenize("<?php echo \"a{\$b}\"; // c") as $token) {
    echo $token->getTokenName(), '@', $token->pos, $token->isIgnorable() ? '- ' : ' ';
}
