<?php
// Routes over a grid with SPL's queues, coordinates as pairs, and a union-find in a property.

final class Regions {
    /** @var int[] */
    private array $parents;

    public function __construct(int $size) {
        $this->parents = range(0, $size - 1);
    }

    public function find(int $cell): int {
        while ($this->parents[$cell] !== $cell) {
            $cell = $this->parents[$cell] = $this->parents[$this->parents[$cell]];
        }
        return $cell;
    }

    public function join(int $a, int $b): void {
        $this->parents[$this->find($a)] = $this->find($b);
    }
}

const SIDE = 120;
const STEPS = [[0, 1], [1, 0], [0, -1], [-1, 0]];

/** @param int[][] $costs */
function cheapest(array $costs): int {
    $best = [[0]];
    $queue = new SplPriorityQueue();
    $queue->insert([0, 0, 0], 0);
    while (!$queue->isEmpty()) {
        [$x, $y, $spent] = $queue->extract();
        foreach (STEPS as [$dx, $dy]) {
            [$nx, $ny] = [$x + $dx, $y + $dy];
            if (isset($costs[$ny][$nx]) && ($total = $spent + $costs[$ny][$nx]) < ($best[$ny][$nx] ?? PHP_INT_MAX)) {
                $best[$ny][$nx] = $total;
                $queue->insert([$nx, $ny, $total], -$total);
            }
        }
    }
    return $best[SIDE - 1][SIDE - 1];
}

/** @param int[][] $costs */
function reachable(array $costs): int {
    $seen = ['0,0' => true];
    $queue = new SplQueue();
    $queue->enqueue([0, 0]);
    while (!$queue->isEmpty()) {
        [$x, $y] = $queue->dequeue();
        foreach (STEPS as [$dx, $dy]) {
            $key = ($x + $dx) . ',' . ($y + $dy);
            if (($costs[$y + $dy][$x + $dx] ?? 9) < 8 && !isset($seen[$key])) {
                $seen[$key] = true;
                $queue->enqueue([$x + $dx, $y + $dy]);
            }
        }
    }
    return count($seen);
}

function main(int $maps): void {
    mt_srand(5);
    $sum = 0;
    for ($map = 0; $map < $maps; $map++) {
        $costs = [];
        $regions = new Regions(SIDE * SIDE);
        for ($y = 0; $y < SIDE; $y++) {
            for ($x = 0; $x < SIDE; $x++) {
                $costs[$y][] = mt_rand(1, 9);
                if ($x > 0 && $costs[$y][$x] > 3) {
                    $regions->join($y * SIDE + $x, mt_rand(0, SIDE * SIDE - 1));
                }
            }
        }
        $sum += cheapest($costs) + reachable($costs) + $regions->find(0);
    }
    echo "sum=$sum\n";
}

main((int)($argv[1] ?? 40));
