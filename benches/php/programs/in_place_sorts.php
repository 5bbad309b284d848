<?php
// Textbook algorithms on arrays passed by reference: quicksort, a binary heap, and backtracking.

function swap(array &$items, int $i, int $j): void {
    [$items[$i], $items[$j]] = [$items[$j], $items[$i]];
}

function quicksort(array &$items, int $low, int $high): void {
    if ($low >= $high) {
        return;
    }
    $pivot = $items[($low + $high) >> 1];
    for ($i = $low, $j = $high; $i <= $j;) {
        while ($items[$i] < $pivot) {
            $i++;
        }
        while ($items[$j] > $pivot) {
            $j--;
        }
        if ($i <= $j) {
            swap($items, $i++, $j--);
        }
    }
    quicksort($items, $low, $j);
    quicksort($items, $i, $high);
}

function siftDown(array &$heap, int $at, int $size): void {
    while (($child = 2 * $at + 1) < $size) {
        if ($child + 1 < $size && $heap[$child + 1] > $heap[$child]) {
            $child++;
        }
        if ($heap[$at] >= $heap[$child]) {
            return;
        }
        swap($heap, $at, $child);
        $at = $child;
    }
}

function heapsort(array &$items): void {
    $size = count($items);
    for ($i = intdiv($size, 2) - 1; $i >= 0; $i--) {
        siftDown($items, $i, $size);
    }
    while (--$size > 0) {
        swap($items, 0, $size);
        siftDown($items, 0, $size);
    }
}

function placeQueens(array &$columns, int $row, int $size, int &$solutions): void {
    if ($row === $size) {
        $solutions++;
        return;
    }
    for ($column = 0; $column < $size; $column++) {
        for ($above = 0; $above < $row; $above++) {
            if ($columns[$above] === $column || abs($columns[$above] - $column) === $row - $above) {
                continue 2;
            }
        }
        $columns[$row] = $column;
        placeQueens($columns, $row + 1, $size, $solutions);
    }
}

function main(int $rounds): void {
    mt_srand(3);
    $sum = $solutions = 0;
    for ($round = 0; $round < $rounds; $round++) {
        $numbers = [];
        for ($i = 0; $i < 20000; $i++) {
            $numbers[] = mt_rand(0, 1000000);
        }
        $copy = $numbers;
        quicksort($numbers, 0, count($numbers) - 1);
        heapsort($copy);
        $columns = [];
        placeQueens($columns, 0, 9, $solutions);
        $sum += $numbers[777] + $copy[12345];
    }
    echo "sum=$sum solutions=$solutions\n";
}

main((int)($argv[1] ?? 25));
