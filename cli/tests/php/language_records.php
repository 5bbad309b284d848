<?php
// Small arrays whose elements have types of their own, and those that are returned without being made.

function divide(int $a, int $b): array {
    if ($b === 0) {
        return [0, 'none', null];
    }
    return [intdiv($a, $b), "rest " . $a % $b, $a / $b];
}

function fibonacci(int $n): array {
    if ($n === 0) {
        return [0, 1];
    }
    [$a, $b] = fibonacci($n - 1);
    return [$b, $a + $b];
}

class Square {
    public function measure(int $side): array {
        return $side < 0 ? throw new RangeException('negative') : ['area' => $side ** 2, 'parts' => [$side, 'sides']];
    }

    public function name(): array {
        return ['kind' => 'square', 'corners' => 4];
    }
}

class Circle extends Square {
    public function name(): array {
        return ['kind' => new ArrayObject([1]), 'corners' => 0.0];
    }
}

function guarded(string $text): array {
    try {
        return [$text . '!', 1];
    } finally {
        [$whole] = divide(9, 2);
        echo $whole;
    }
}

[$whole, $text] = divide(7, $argc + 1);
[, , $ratio] = divide(1, $argc - 1);
divide(3, 4);
var_dump($whole, $text, $ratio, divide(9, 3), divide(8, 3)[1], @divide(1, 1)[3], fibonacci(95)[0]);
[$first, $second] = guarded($text);
var_dump($first, $second);
foreach ([new Square, new Circle] as $index => $shape) {
    ['kind' => $kind, 'corners' => $corners] = $shape->name();
    var_dump(get_debug_type($kind), $corners, $shape->name()['corners']);
    try {
        ['parts' => [$side, $word]] = $shape->measure(1 - 2 * $index);
        var_dump($side, $word);
    } catch (RangeException $error) {
        echo $error->getMessage(), "\n";
    }
}

// Whatever moves or removes an element must be seen.
$changes = [];
$pair = [$argc, 'one'];
$changes[] = array_reverse($pair)[0];
sort($pair, SORT_STRING | SORT_FLAG_CASE);
$changes[] = $pair[0];
$pair = [$argc, 'two'];
array_shift($pair);
$changes[] = $pair[0];
$pair = [$argc, 'three'];
unset($pair[0]);
$changes[] = $pair[0] ?? 'unset';
$pair = [$argc, ['four', 4]];
array_walk_recursive($pair, function (mixed &$leaf): void { $leaf = 0.5; });
$changes[] = $pair[1][0];
$pair = [$argc, ['five', 5]];
array_shift($pair[1]);
$changes[] = $pair[1][0];
$pair = [$argc, 'six'];
foreach ($pair as &$element) {
    $element = [];
}
$changes[] = $pair[0];
$changes[] = [...['seven'], ...[$argc, 7.0]][1];
$changes[] = ([1 => 'eight'] + [$argc, 8])[1];
$changes[] = ($argc > 5 ? [9, 'nine'] : 'nine')[0];
echo json_encode($changes), "\n";
