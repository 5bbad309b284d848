<?php

final class Counter {
    private int $sum = 0;

    public static function make(): self {
        return new self();
    }

    public static function sleep(): void {
        wait(fork(twice(0)));
    }

    public function add(int $amount): int {
        sched_yield();
        return $this->sum += $amount;
    }
}

final class Closing {
    public function __destruct() {
        echo wait(fork(twice(50))), "\n";
    }
}

function twice(int $n): int {
    echo "<$n ";
    sched_yield();
    echo "$n> ";
    return 2 * $n;
}

function grow(int &$total, int $by = 1): void {
    sched_yield();
    $total += $by;
}
