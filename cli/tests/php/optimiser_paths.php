<?php
// What the optimiser rewrites: callbacks written in place, branches without a jump, and short strings as words.
ini_set('display_errors', '1');

final class Line {
    public function __construct(public int $count, public float $rate) {}
    public function __destruct() { if ($this->count === 7) echo "gone\n"; }
}

function attempt(Closure $run): void {
    try {
        echo json_encode($run()), "\n";
    } catch (Throwable $error) {
        $names = array_map(fn(array $frame): string => ($frame['line'] ?? '-') . ' ' . strtok($frame['function'], ':'), $error->getTrace());
        echo $error::class, ' ', strtok($error->getMessage(), ':'), ' ', implode(', ', $names), "\n";
    }
}

function depth(array $tree): int {
    return 1 + array_reduce($tree, fn($most, $branch) => max($most, depth($branch)), 0);
}

function callbacks(): void {
    $numbers = ['a' => 3, 'b' => 1, 5 => 2];
    attempt(fn() => array_map(fn($n) => $n * PHP_INT_MAX, $numbers));
    attempt(fn() => array_map(fn(string $n, $more = '!') => $n . $more, $numbers));
    attempt(fn() => array_map(fn() => 1, $numbers));
    attempt(fn() => array_map(fn(...$all) => $all, $numbers));
    attempt(fn() => array_map(fn($n) => func_get_args(), $numbers));
    attempt(fn() => array_map(fn($n, $missing) => 1, $numbers));
    attempt(fn() => array_map(fn(array $n) => 1, $numbers));
    attempt(fn() => array_map(fn($n) => intdiv(1, $n - 1), $numbers));
    attempt(fn() => array_map(fn($n) => $n->nothing(), []));
    attempt(fn() => array_map(fn($n) => iterator_to_array($n), array_map(function ($n) { yield $n; }, $numbers)));
    attempt(fn() => @array_filter($numbers, function (&$n) { return $n++ > 1; }));
    attempt(fn() => array_filter($numbers, fn($key) => is_int($key), ARRAY_FILTER_USE_KEY));
    attempt(fn() => array_reduce($numbers, function ($all, $n) { $all[] = $n; return $all; }));
    attempt(fn() => array_reduce($numbers, fn($sum, $n) => $sum * 4e18 + $n, 1));
    attempt(fn() => [array_find($numbers, fn($n, $key) => $key === 'b'), array_all($numbers, fn($n) => $n > 1)]);
    attempt(fn() => count(array_filter([new Line(7, 0.0), new Line(1, 0.0)], fn($line) => $line->count < 7)));
    uksort($numbers, fn($a, $b) => strcmp("$b", "$a"));
    echo json_encode($numbers), ' ', depth([[], [[[]]]]), "\n";

    $shared = str_repeat('x', 3);
    $words = [&$shared, 'y'];
    echo json_encode(array_map(function ($word) use (&$shared) { $shared = str_repeat('z', 3); return $word; }, $words)), "\n";
}

/** @param Line[] $lines */
function totals(array $lines, int $start): string {
    [$sum, $weight, $best, $bestAt] = [$start, -0.0, 0, -1];
    foreach ($lines as $at => $line) {
        if ($line->count > 2) {
            $sum -= (int)($line->count * $line->rate);
        } elseif ($line->count === 2) {
            $weight += $line->rate;
        } else {
            $sum += $line->count;
        }
        if ($line->count > $best) {
            $best = $line->count;
            $bestAt = $at + 1;
        }
    }
    return var_export([$sum, $weight, $best, $bestAt], true);
}

function strings(): void {
    $text = "Ab\"c/<é>&'\n\0xyzXYZ0123456789привет-long-enough";
    $seen = [];
    for ($len = 0; $len < 36; $len++) {
        foreach ([0, -7, 42, 99999999, 100000000, PHP_INT_MIN] as $number) {
            $part = substr($text, $len % 5, $len);
            $grown = $part;
            $grown .= $number . $part;
            $seen["$part$number"] = $seen[$part . $number . ''] ?? [$grown, strtoupper($part), bin2hex(htmlspecialchars($grown))];
            $seen[$part] = json_encode($grown, JSON_INVALID_UTF8_SUBSTITUTE | ($len % 2 ? JSON_UNESCAPED_SLASHES : 0));
        }
    }
    foreach ([0, -7, 42, PHP_INT_MIN] as $number) {
        $word = str_repeat('w', $number & 7);
        echo sprintf('%d%%%s|%05d|%-4s|', $number, $word, $number, $word), sprintf('%3s %-3d', $number, $number), sprintf('%d', $number), "\n";
    }
    mt_srand(1);
    for ($i = 0; $i < 2000; $i++) {
        $seen[] = [mt_rand() / 7 . '', 1 - mt_rand(0, 99) / 1e15 . '', (int)substr("0$i$i-", 0, $i % 11), sprintf('%.3e', $i / 16)];
    }
    echo count($seen), ' ', md5(serialize($seen)), "\n";
    foreach ([-0.0, 0.5, -0.5, 2.5, -2.5, 4503599627370495.5, -1e300] as $number) {
        echo floor($number), ' ', ceil($number), ' ';
    }
    echo "\n";
}

function named(int $first): array {
    if ($first > 0) $second = 2;
    return compact('first', 'second');
}

callbacks();
echo json_encode([named(1), @named(0)]), "\n";
echo totals([new Line(1, 1e300), new Line(3, 1.5), new Line(0, NAN)], 0), "\n";
echo totals([new Line(1, 0.5), new Line(2, 0.25), new Line(1, 0.0)], PHP_INT_MAX), "\n";
set_error_handler(function (int $level, string $message): bool { echo $message, "\n"; return true; });
echo totals([new Line(4, 1e300), new Line(2, 1e300)], 5), "\n";
strings();

// Runs of consecutive keys, with holes that are filled again.
function runs(): void {
    $filled = array_fill(-2, 12, 0);
    unset($filled[0], $filled[9], $filled[-2]);
    $filled[0] = 'again';
    $filled[] = 'next';
    $copy = $filled;
    $copy[3] = 'copy';
    echo json_encode([$filled, $copy[3], isset($filled[9]), array_fill(PHP_INT_MAX, 1, 1)]), "\n";
    try {
        array_fill(PHP_INT_MAX, 2, 1);
    } catch (Error $error) {
        echo $error->getMessage(), "\n";
    }
}
runs();

// A variable that starts as an int and goes on as a float, and squares of either.
function orbit(float $shift, int $turns): int|float {
    for ($z = 0, $turn = 0; $turn < $turns; $turn++) {
        $z = pow($z, 2) + $shift;
    }
    return $z;
}
var_dump(orbit(0.25, 0), orbit(0.25, 1), orbit(-0.5, 9), pow(exponent: 2, num: 3), pow(PHP_INT_MAX - $argc, 2));

// A loop by reference changes what the elements are, and an assignment gives what it stored.
final class Typed { public int $count = 0; }
function by_reference(): void {
    $rows = [1, 2, 3];
    foreach ($rows as &$row) {
        $row = $row === 2 ? [$row] : "$row!";
    }
    $row = 1.5;
    var_dump($rows[0], $rows[1][0], $rows[2] * 2);
    $typed = new Typed();
    foreach ([[&$typed->count], 'text', []] as $container) {
        var_dump($container[0] = json_decode('"7"'));
    }
}
by_reference();

function count_calls(): int {
    global $calls;
    return ++$calls;
}
count_calls();
unset($GLOBALS['calls']);
echo count_calls(), count_calls(), (new DateTimeImmutable('2020-02-28 UTC'))->modify('+2 days')->format(' Y-m-d'), "\n";

// What a walk, a loop over an unknown object and an ArrayObject may change.
function walked(): void {
    $numbers = [1, [2]];
    array_walk_recursive($numbers, function (&$number) { $number = "<$number>"; });
    $object = [new Typed(), 1][getenv('TINE_UNSET') ? 1 : 0];
    foreach ($object as &$count) {
        $kept = &$count;
    }
    $kept = '5';
    $storage = new ArrayObject([1, 2]);
    @$storage->__storage = 5;
    var_dump($numbers[0] . $numbers[1][0], $object->count, count($storage), iterator_to_array($storage->getIterator()));
}
walked();
