<?php

trait __TineHeap {
    /** The runtime reads these two by position: see engine/spl.rs. A queue keeps each value, then its priority. */
    private array $__heap = [];
    private bool $__isCorrupted = false;
    private ?int $__direction = null;
    private int $__flags = 1;

    /** How to compare, for the runtime. */
    private function order(): int|Closure {
        if ($this->__isCorrupted) {
            throw new RuntimeException('Heap is corrupted, heap properties are no longer ensured.');
        }
        // Naming the method keeps it in the class's table, where the runtime sees whose it is.
        $this->__direction ??= method_exists($this, 'compare') ? __tine_heap_direction($this) : 0;
        return $this->__direction ?: fn(mixed $a, mixed $b): mixed => $this->compare($a, $b);
    }

    public function top(): mixed {
        $this->order();
        return $this->__heap ? $this->element(0, $this->__flags) : throw new RuntimeException("Can't peek at an empty heap");
    }

    public function extract(): mixed {
        $order = $this->order();
        $first = $this->__heap ? $this->element(0, $this->__flags) : throw new RuntimeException("Can't extract from an empty heap");
        __tine_heap_remove($this, $this instanceof SplPriorityQueue, $order);
        return $first;
    }

    public function count(): int {
        return count($this->__heap) >> (int)($this instanceof SplPriorityQueue);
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
        return self::count() - 1;
    }

    public function next(): void {
        if ($this->__heap) {
            self::extract();
        }
    }

    public function isCorrupted(): bool {
        return $this->__isCorrupted;
    }

    public function recoverFromCorruption(): true {
        $this->__isCorrupted = false;
        return true;
    }

    private function elements(): array {
        $heap = [];
        for ($index = 0; $index < self::count(); $index++) {
            $heap[] = $this->element($index, 3);
        }
        return $heap;
    }

    public function __serialize(): array {
        $this->order();
        $flags = $this instanceof SplPriorityQueue ? $this->__flags : 0;
        return [get_mangled_object_vars($this), ['flags' => $flags, 'heap_elements' => $this->elements()]];
    }

    public function __unserialize(array $data): void {
        $isValid = count($data) === 2 && is_array($data[0] ?? null) && is_int($data[1]['flags'] ?? null) && is_array($data[1]['heap_elements'] ?? null);
        $isValid || throw new Exception('Invalid serialization data for ' . static::class . ' object');
        __tine_restore_properties($this, $data[0]);
        $this->__flags = $data[1]['flags'] & 3 ?: 1;
        foreach ($data[1]['heap_elements'] as $element) {
            $isQueue = $this instanceof SplPriorityQueue;
            __tine_heap_insert($this, $isQueue, $this->order(), $isQueue ? $element['data'] : $element, $isQueue ? $element['priority'] : null);
        }
    }

    public function __debugInfo(): array {
        $prefix = "\0" . self::class . "\0";
        $flags = $this instanceof SplPriorityQueue ? $this->__flags : 0;
        $own = ["{$prefix}flags" => $flags, "{$prefix}isCorrupted" => $this->__isCorrupted, "{$prefix}heap" => $this->elements()];
        return get_mangled_object_vars($this) + $own;
    }
}

abstract class SplHeap implements Countable, Iterator {
    use __TineHeap;

    abstract protected function compare(mixed $value1, mixed $value2): int;

    private function element(int $index, int $flags): mixed {
        return $this->__heap[$index];
    }

    public function insert(mixed $value): true {
        __tine_heap_insert($this, false, $this->order(), $value, null);
        return true;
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

    public function compare(mixed $priority1, mixed $priority2): int {
        return $priority1 <=> $priority2;
    }

    private function element(int $index, int $flags): mixed {
        if ($flags === self::EXTR_BOTH) {
            return ['data' => $this->__heap[2 * $index], 'priority' => $this->__heap[2 * $index + 1]];
        }
        return $this->__heap[2 * $index + $flags - 1];
    }

    public function insert(mixed $value, mixed $priority): true {
        __tine_heap_insert($this, true, $this->order(), $value, $priority);
        return true;
    }

    public function setExtractFlags(int $flags): int {
        return $this->__flags = $flags & self::EXTR_BOTH ?: throw new RuntimeException('Must specify at least one extract flag');
    }

    public function getExtractFlags(): int {
        return $this->__flags;
    }
}
