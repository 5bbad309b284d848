<?php
// What inference concludes through references, typed properties and ArrayAccess has to hold on every path.

function show(mixed ...$values): void
{
    echo json_encode($values, JSON_PRESERVE_ZERO_FRACTION), "\n";
}

function attempt(callable $body): void
{
    try {
        show($body());
    } catch (Throwable $error) {
        echo $error::class, ': ', $error->getMessage(), "\n";
    }
}

function bump(int|float &$number): void
{
    $number++;
}

function spoil(mixed &$value): void
{
    $value = 'spoiled';
}

function &kept(): mixed
{
    static $value = 1;
    return $value;
}

function &each_of(mixed &$value): Generator
{
    yield $value;
}

function spoil_all(mixed &...$values): void
{
    $values[1] = [2];
}

function references(string $computed): void
{
    [$a, $b, $c, $d, $e, $f, $g] = [1, 2, 3, 4, 5, 6, PHP_INT_MAX];
    bump($a);
    bump($g);
    $computed($b);
    $list = [&$c];
    $list[0] = 1.5;
    $object = new stdClass();
    $object->field = &$d;
    $object->field = null;
    foreach (each_of($e) as &$alias) {
        $alias = 'yielded';
    }
    spoil_all($unused, $f);
    $static = &kept();
    $static = 'changed';
    show($a, $b, $c, $d, $e, $f, $g, kept());

    $count = 0;
    $add = function (int|string $more) use (&$count): void {
        $count = is_int($more) ? $count + $more : "$count$more";
    };
    array_map($add, [1, 2, 'x']);
    $rows = [[1]];
    $grow = function () use (&$rows): void {
        $rows[0][] = 'two';
        $rows['key']['deep'] = 3.5;
    };
    $grow();
    show($count, $rows[0][1], $rows['key']['deep']);
}
references('spo' . trim(' il'));

$total = 1;
$other = 2;
function rebind(): void
{
    global $total;
    $total += 0.5;
    $text = 'bound';
    $GLOBALS['other'] = &$text;
    $text = ['again'];
}
rebind();
show($total, $other);

class Shelf implements ArrayAccess
{
    public array $items = [];
    public int $size = 0;
    private string $secret = 'kept';
    public SplFixedArray $fixed;

    public function offsetExists(mixed $key): bool
    {
        return isset($this->items[$key]);
    }

    public function offsetGet(mixed $key): mixed
    {
        return $this->items[$key] ?? "no $key";
    }

    public function offsetSet(mixed $key, mixed $value): void
    {
        $this->items[$key ?? count($this->items)] = [$value];
    }

    public function offsetUnset(mixed $key): void
    {
    }

    public function set(object $target, string $name, mixed $value): string
    {
        $target->$name = $value;
        return $this->secret;
    }
}

$shelf = new Shelf();
show($shelf[] = 5, $shelf['k'] = 'v', $shelf[0], $shelf[7], isset($shelf['k']), isset($shelf[7]));
$size = &$shelf->size;
$size = '12';
foreach ($shelf->items as &$item) {
    $item[] = 0;
}
show($shelf->size + 1, $shelf->items, $shelf->set(json_decode('null') ?? $shelf, trim('secret'), 7));
attempt(fn(): int => $shelf->fixed[0] = 1);
$shelf->fixed = new SplFixedArray(2);
$shelf->fixed[1] = new SplFixedArray(1);
$shelf->fixed[1][0] = 'inner';
attempt(fn(): string => $shelf->fixed[1][0]);
attempt(fn(): int => $shelf->fixed[1][1] = 2);
attempt(fn(): int => $shelf->fixed[] = 2);

foreach ([[1, 'b', 1.5], [1, 'a', NAN], [0, '10', 2.0], [1, 'b', 1.5]] as [$x, $y, $z]) {
    show([$x, $y, $z] <=> [1, 'b', 1.5], [$y, $x] <=> ['9', 1], [$x] <=> [0, 0]);
}

$record = ['id' => 1];
$record['name'] = 'n';
$copy = $record;
$copy['extra'] = true;
unset($record['id']);
$record['extra'] = false;
show($record, array_merge($copy, ['name' => 'm', 'last' => 0]), array_merge($copy, ['last' => 0]));

function larger(mixed $a, mixed $b): mixed
{
    return $a > $b ? $a : $b;
}

function each_doubled(array $items, callable $change): Generator
{
    foreach ($items as $key => $item) {
        yield $key => $change($item) * 2;
    }
}

show(larger(1, 2) + 1, larger(1.5, 0.5) + 1, larger('b', 'a') . '!', larger([1], null));
show([...each_doubled([1, 2], fn(int $n): int => $n + 1)], [...each_doubled(['a' => 0.5], fn(float $n): float => -$n)]);
try {
    [...each_doubled([[]], fn(array $n): array => $n)];
} catch (TypeError $error) {
    show($error->getMessage(), $error->getLine(), $error->getTrace()[0]['function']);
}

function squares(int $index): void {
    echo var_export([@array_fill(0, 2, 3)[$index] ** 2, ($index < 0) ** 2, ($index > 0 ? 1.5 : false) ** 2], true), "\n";
}
squares(-1);
squares(1);
