<?php
// A script with no classes: a sieve, Collatz chains, a matrix product, and helpers that use global and static variables.

function record(int $value): void {
    global $histogram, $recorded;
    $histogram[$value % 64]++;
    $recorded++;
}

function partitions(int $n, int $largest): int {
    static $known = [];
    if ($n === 0 || $largest === 1) {
        return 1;
    }
    return $known[$n][$largest] ??= (partitions($n, $largest - 1) + ($n >= $largest ? partitions($n - $largest, $largest) : 0)) % 1000003;
}

$size = (int)($argv[1] ?? 300);
$histogram = array_fill(0, 64, 0);
$recorded = 0;

$limit = $size * 10000;
$isPrime = array_fill(0, $limit + 1, true);
for ($i = 2; $i <= $limit; $i++) {
    if ($isPrime[$i]) {
        record($i);
        for ($j = $i * $i; $j <= $limit; $j += $i) {
            $isPrime[$j] = false;
        }
    }
}

$longest = 0;
for ($start = 1; $start < $size * 400; $start++) {
    for ($n = $start, $steps = 0; $n != 1; $steps++) {
        $n = $n % 2 == 0 ? $n / 2 : 3 * $n + 1;
    }
    record($steps);
    $longest = max($longest, $steps);
}

$a = $b = $product = [];
for ($i = 0; $i < 200; $i++) {
    for ($j = 0; $j < 200; $j++) {
        $a[$i][$j] = ($i + $j) / 7;
        $b[$i][$j] = sin($i - $j);
    }
}
for ($i = 0; $i < 200; $i++) {
    for ($j = 0; $j < 200; $j++) {
        $sum = 0;
        for ($k = 0; $k < 200; $k++) {
            $sum += $a[$i][$k] * $b[$k][$j];
        }
        $product[$i][$j] = $sum;
    }
}

printf("%d %d %d %.4f %d\n", $recorded, max($histogram), $longest, $product[17][42], partitions($size * 3, $size * 3));
