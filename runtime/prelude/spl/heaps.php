<?php

/** A binary heap that moves elements as PHP's does, so that equal ones come out in the same order. */
trait __TineHeap {
    private array $__heap = [];
    private bool $__isCorrupted = false;

    private function check(): void {
        if ($this->__isCorrupted) {
            throw new RuntimeException('Heap is corrupted, heap properties are no longer ensured.');
        }
    }

    private function add(mixed $element): void {
        $this->check();
        $place = count($this->__heap);
        $this->__heap[] = $element;
        $this->__isCorrupted = true;
        try {
            for (; $place > 0 && $this->order($this->__heap[($place - 1) >> 1], $element) < 0; $place = ($place - 1) >> 1) {
                $this->__heap[$place] = $this->__heap[($place - 1) >> 1];
            }
            $this->__isCorrupted = false;
        } finally {
            $this->__heap[$place] = $element;
        }
    }

    private function first(): mixed {
        $this->check();
        return $this->__heap ? $this->__heap[0] : throw new RuntimeException("Can't peek at an empty heap");
    }

    private function removeFirst(): mixed {
        $this->check();
        $count = count($this->__heap) - 1;
        if ($count < 0) {
            throw new RuntimeException("Can't extract from an empty heap");
        }
        $first = $this->__heap[0];
        $last = $this->__heap[$count];
        $place = 0;
        $this->__isCorrupted = true;
        try {
            for (; $place < $count >> 1; $place = $child) {
                $child = 2 * $place + 1;
                if ($child !== $count && $this->order($this->__heap[$child + 1], $this->__heap[$child]) > 0) {
                    $child++;
                }
                if ($this->order($last, $this->__heap[$child]) >= 0) {
                    break;
                }
                $this->__heap[$place] = $this->__heap[$child];
            }
            $this->__isCorrupted = false;
        } finally {
            $this->__heap[$place] = $last;
            array_pop($this->__heap);
        }
        return $first;
    }

    public function count(): int {
        return count($this->__heap);
    }

    public function isEmpty(): bool {
        return !$this->__heap;
    }

    public function rewind(): void {
    }

    public function valid(): bool {
        return (bool)$this->__heap;
    }

    public function current(): mixed {
        return $this->__heap ? self::top() : null;
    }

    public function key(): int {
        return count($this->__heap) - 1;
    }

    public function next(): void {
        if ($this->__heap) {
            $this->removeFirst();
        }
    }

    public function isCorrupted(): bool {
        return $this->__isCorrupted;
    }

    public function recoverFromCorruption(): true {
        $this->__isCorrupted = false;
        return true;
    }

    private function describe(int $flags, array $heap): array {
        $prefix = "\0" . self::class . "\0";
        $own = ["{$prefix}flags" => $flags, "{$prefix}isCorrupted" => $this->__isCorrupted, "{$prefix}heap" => $heap];
        return get_mangled_object_vars($this) + $own;
    }
}

abstract class SplHeap implements Countable, Iterator {
    use __TineHeap;

    abstract protected function compare(mixed $value1, mixed $value2): int;

    private function order(mixed $a, mixed $b): int {
        return (int)$this->compare($a, $b);
    }

    public function insert(mixed $value): true {
        $this->add($value);
        return true;
    }

    public function extract(): mixed {
        return $this->removeFirst();
    }

    public function top(): mixed {
        return $this->first();
    }

    public function __debugInfo(): array {
        return $this->describe(0, $this->__heap);
    }
}

class SplMinHeap extends SplHeap {
    protected function compare(mixed $value1, mixed $value2): int {
        return $value2 <=> $value1;
    }
}

class SplMaxHeap extends SplHeap {
    protected function compare(mixed $value1, mixed $value2): int {
        return $value1 <=> $value2;
    }
}

class SplPriorityQueue implements Countable, Iterator {
    use __TineHeap;

    public const int EXTR_BOTH = 3;
    public const int EXTR_PRIORITY = 2;
    public const int EXTR_DATA = 1;

    private int $__flags = self::EXTR_DATA;

    public function compare(mixed $priority1, mixed $priority2): int {
        return $priority1 <=> $priority2;
    }

    private function order(array $a, array $b): int {
        return (int)$this->compare($a[1], $b[1]);
    }

    private static function extracted(array $pair, int $flags): mixed {
        return $flags === self::EXTR_BOTH ? ['data' => $pair[0], 'priority' => $pair[1]] : $pair[$flags - 1];
    }

    public function insert(mixed $value, mixed $priority): true {
        $this->add([$value, $priority]);
        return true;
    }

    public function extract(): mixed {
        return self::extracted($this->removeFirst(), $this->__flags);
    }

    public function top(): mixed {
        return self::extracted($this->first(), $this->__flags);
    }

    public function setExtractFlags(int $flags): int {
        return $this->__flags = $flags & self::EXTR_BOTH ?: throw new RuntimeException('Must specify at least one extract flag');
    }

    public function getExtractFlags(): int {
        return $this->__flags;
    }

    public function __debugInfo(): array {
        $heap = [];
        foreach ($this->__heap as $pair) {
            $heap[] = self::extracted($pair, self::EXTR_BOTH);
        }
        return $this->describe($this->__flags, $heap);
    }
}
