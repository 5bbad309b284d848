<?php
// Dynamic programming: edit distances between words, a knapsack table and longest common subsequences.

function distance(string $a, string $b): int {
    $previous = range(0, strlen($b));
    for ($i = 1; $i <= strlen($a); $i++) {
        $current = [$i];
        for ($j = 1; $j <= strlen($b); $j++) {
            $cost = $a[$i - 1] === $b[$j - 1] ? 0 : 1;
            $current[$j] = min($previous[$j] + 1, $current[$j - 1] + 1, $previous[$j - 1] + $cost);
        }
        $previous = $current;
    }
    return $previous[strlen($b)];
}

function commonLength(string $a, string $b): int {
    [$rows, $columns] = [strlen($a), strlen($b)];
    $table = array_fill(0, $rows + 1, array_fill(0, $columns + 1, 0));
    for ($i = 1; $i <= $rows; $i++) {
        for ($j = 1; $j <= $columns; $j++) {
            if ($a[$i - 1] == $b[$j - 1]) {
                $table[$i][$j] = $table[$i - 1][$j - 1] + 1;
            } else {
                $table[$i][$j] = max($table[$i - 1][$j], $table[$i][$j - 1]);
            }
        }
    }
    return $table[$rows][$columns];
}

/** @param array{int, int}[] $items */
function knapsack(array $items, int $capacity): int {
    $best = array_fill(0, $capacity + 1, 0);
    foreach ($items as [$weight, $value]) {
        for ($room = $capacity; $room >= $weight; $room--) {
            $best[$room] = max($best[$room], $best[$room - $weight] + $value);
        }
    }
    return $best[$capacity];
}

function word(int $length): string {
    $word = '';
    while (strlen($word) < $length) {
        $word .= chr(ord('a') + mt_rand(0, 5));
    }
    return $word;
}

function main(int $rounds): void {
    mt_srand(7);
    $sum = 0;
    for ($round = 0; $round < $rounds; $round++) {
        $items = [];
        for ($i = 0; $i < 40; $i++) {
            $items[] = [mt_rand(1, 60), mt_rand(1, 500)];
        }
        $sum += distance(word(150), word(160)) + commonLength(word(140), word(150)) + knapsack($items, 600);
    }
    echo "rounds=$rounds sum=$sum\n";
}

main((int)($argv[1] ?? 400));
