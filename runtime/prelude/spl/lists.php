<?php

class SplDoublyLinkedList implements Iterator, Countable, ArrayAccess {
    public const int IT_MODE_LIFO = 2;
    public const int IT_MODE_FIFO = 0;
    public const int IT_MODE_DELETE = 1;
    public const int IT_MODE_KEEP = 0;

    /** A list: both of its ends change in constant time. The runtime reads it by position. */
    private array $__items = [];
    /** Counts shifts less unshifts, so that a loop keeps its place. */
    private int $__first = 0;
    private ?int $__mode = null;
    private int $__index = 0;
    private bool $__isRewound = false;

    /** A stack's or a queue's mode has the flag 4: its direction is fixed. */
    private function mode(): int {
        return $this->__mode ??= $this instanceof SplStack ? 6 : ($this instanceof SplQueue ? 4 : 0);
    }

    private static function integer(string $method, mixed $index): int {
        if ($index === null) {
            __tine_report(E_DEPRECATED, "SplDoublyLinkedList::$method(): Passing null to parameter #1 (\$index) of type int is deprecated");
        } elseif (!is_numeric($index) && !is_bool($index)) {
            $type = $method === 'offsetSet' ? '?int' : 'int';
            throw new TypeError("SplDoublyLinkedList::$method(): Argument #1 (\$index) must be of type $type, " . get_debug_type($index) . ' given');
        }
        return (int)$index;
    }

    /** The place in the list of the element that $index names; a stack counts from its top. */
    private function place(string $method, mixed $index, int $spare = 0): int {
        $index = is_int($index) ? $index : self::integer($method, $index);
        if ($index < 0 || $index >= count($this->__items) + $spare) {
            throw new OutOfRangeException("SplDoublyLinkedList::$method(): Argument #1 (\$index) is out of range");
        }
        return $this->mode() & self::IT_MODE_LIFO && $index < count($this->__items) ? count($this->__items) - 1 - $index : $index;
    }

    public function add(int $index, mixed $value): void {
        array_splice($this->__items, $this->place('add', $index, 1), 0, [$value]);
    }

    public function pop(): mixed {
        return __tine_list_remove($this, true);
    }

    public function shift(): mixed {
        $this->__first++;
        return __tine_list_remove($this, false);
    }

    public function push(mixed $value): void {
        $this->__items[] = $value;
    }

    public function unshift(mixed $value): void {
        $this->__first--;
        array_unshift($this->__items, $value);
    }

    public function top(): mixed {
        return $this->__items ? $this->__items[count($this->__items) - 1] : throw new RuntimeException("Can't peek at an empty datastructure");
    }

    public function bottom(): mixed {
        return $this->__items ? $this->__items[0] : throw new RuntimeException("Can't peek at an empty datastructure");
    }

    public function count(): int {
        return count($this->__items);
    }

    public function isEmpty(): bool {
        return $this->count() === 0;
    }

    public function toArray(): array {
        return $this->__items;
    }

    public function setIteratorMode(int $mode): int {
        if ($this->mode() & 4 && ($mode ^ $this->mode()) & self::IT_MODE_LIFO) {
            throw new RuntimeException("Iterators' LIFO/FIFO modes for SplStack/SplQueue objects are frozen");
        }
        return $this->__mode = $mode & 3 | $this->mode() & 4;
    }

    public function getIteratorMode(): int {
        return $this->mode();
    }

    public function offsetExists($index): bool {
        $index = self::integer('offsetExists', $index);
        return $index >= 0 && $index < count($this->__items);
    }

    public function offsetGet($index): mixed {
        return $this->__items[$this->place('offsetGet', $index)];
    }

    public function offsetSet($index, mixed $value): void {
        if ($index === null) {
            $this->__items[] = $value;
        } else {
            $this->__items[$this->place('offsetSet', $index)] = $value;
        }
    }

    public function offsetUnset($index): void {
        array_splice($this->__items, $place = $this->place('offsetUnset', $index), 1);
        $this->__isRewound = $this->__isRewound && $place !== $this->__index;
    }

    /** Each foreach has its own place, and ends if its element is taken off an end. */
    public function __foreach(): Iterator {
        return $this->mode() & self::IT_MODE_DELETE ? $this : $this->walk($this->mode() & self::IT_MODE_LIFO ? -1 : 1);
    }

    private function walk(int $step): Generator {
        $key = $step > 0 ? 0 : count($this->__items) - 1;
        for ($place = $this->__first + $key; array_key_exists($place - $this->__first, $this->__items); $place += $step) {
            yield $key => $this->__items[$place - $this->__first];
            if (!array_key_exists($place - $this->__first, $this->__items)) {
                return;
            }
            $key += $step;
        }
    }

    public function rewind(): void {
        $this->__index = $this->mode() & self::IT_MODE_LIFO ? count($this->__items) - 1 : 0;
        $this->__isRewound = (bool)$this->__items;
    }

    public function valid(): bool {
        return $this->__isRewound && $this->__index >= 0 && $this->__index < count($this->__items);
    }

    public function current(): mixed {
        return self::valid() ? $this->__items[$this->__index] : null;
    }

    public function key(): int {
        return $this->__index;
    }

    public function next(): void {
        $this->step($this->mode());
    }

    public function prev(): void {
        $this->step($this->mode() ^ self::IT_MODE_LIFO);
    }

    private function step(int $mode): void {
        if (!self::valid()) {
            return;
        }
        if ($mode & self::IT_MODE_LIFO) {
            $this->__index--;
            if ($mode & self::IT_MODE_DELETE) {
                array_pop($this->__items);
            }
        } elseif ($mode & self::IT_MODE_DELETE) {
            array_shift($this->__items);
        } else {
            $this->__index++;
        }
        $this->__isRewound = self::valid();
    }

    public function __debugInfo(): array {
        $own = ["\0SplDoublyLinkedList\0flags" => $this->mode(), "\0SplDoublyLinkedList\0dllist" => $this->__items];
        return get_mangled_object_vars($this) + $own;
    }

    public function __serialize(): array {
        return [$this->mode(), $this->__items, get_mangled_object_vars($this)];
    }

    public function __unserialize(array $data): void {
        $this->__mode = $data[0];
        $this->__items = array_values($data[1]);
        __tine_restore_properties($this, $data[2]);
    }
}

class SplQueue extends SplDoublyLinkedList {
    public function enqueue(mixed $value): void {
        parent::push($value);
    }

    public function dequeue(): mixed {
        return parent::shift();
    }
}

class SplStack extends SplDoublyLinkedList {}

class SplFixedArray implements IteratorAggregate, ArrayAccess, Countable, JsonSerializable {
    private array $__items = [];

    public function __construct(int $size = 0) {
        $this->resize('__construct', $size);
    }

    private function resize(string $method, int $size): void {
        if ($size < 0) {
            throw new ValueError("SplFixedArray::$method(): Argument #1 (\$size) must be greater than or equal to 0");
        }
        __tine_check_slots($size);
        $this->__items = array_pad(array_slice($this->__items, 0, $size), $size, null);
    }

    private static function index(mixed $index): int {
        if (is_int($index) || is_bool($index) || is_float($index) || (is_string($index) && $index === (string)(int)$index)) {
            return (int)$index;
        }
        throw new TypeError('Cannot access offset of type ' . get_debug_type($index) . ' on SplFixedArray');
    }

    private function place(mixed $index): int {
        $index = is_int($index) ? $index : self::index($index ?? throw new Error('[] operator not supported for SplFixedArray'));
        return $index >= 0 && $index < count($this->__items) ? $index : throw new OutOfBoundsException('Index invalid or out of range');
    }

    public static function fromArray(array $array, bool $preserveKeys = true): SplFixedArray {
        $fixed = new SplFixedArray();
        if (!$preserveKeys || array_is_list($array)) {
            $fixed->__items = array_values($array);
            return $fixed;
        }
        foreach ($array as $key => $_) {
            if (!is_int($key) || $key < 0) {
                throw new InvalidArgumentException('array must contain only positive integer keys');
            }
        }
        $fixed->__items = array_replace(array_fill(0, max(array_keys($array)) + 1, null), $array);
        return $fixed;
    }

    public function count(): int {
        return count($this->__items);
    }

    public function getSize(): int {
        return count($this->__items);
    }

    public function setSize(int $size): true {
        $this->resize('setSize', $size);
        return true;
    }

    public function toArray(): array {
        return $this->__items;
    }

    public function jsonSerialize(): array {
        return $this->__items;
    }

    public function offsetExists($index): bool {
        return isset($this->__items[self::index($index)]);
    }

    public function offsetGet($index): mixed {
        return $this->__items[$this->place($index)];
    }

    public function offsetSet($index, mixed $value): void {
        $this->__items[$this->place($index)] = $value;
    }

    public function &__offsetRef($index): mixed {
        return $this->__items[$this->place($index)];
    }

    public function offsetUnset($index): void {
        $this->__items[$this->place($index)] = null;
    }

    public function getIterator(): Iterator {
        return new InternalIterator($this);
    }

    public function __toArray(): array {
        return $this->__items + get_mangled_object_vars($this);
    }

    public function __debugInfo(): array {
        return $this->__toArray();
    }

    public function __serialize(): array {
        return $this->__toArray();
    }

    public function __unserialize(array $data): void {
        foreach ($data as $key => $value) {
            if (is_int($key)) {
                $this->__items[] = $value;
            } else {
                __tine_restore_properties($this, [$key => $value]);
            }
        }
    }
}

final class InternalIterator implements Iterator {
    private int $__index = 0;

    public function __construct(private SplFixedArray $__array) {
    }

    public function rewind(): void {
        $this->__index = 0;
    }

    public function valid(): bool {
        return $this->__index < $this->__array->getSize();
    }

    public function current(): mixed {
        return $this->__array->offsetGet($this->__index);
    }

    public function key(): mixed {
        return $this->__index;
    }

    public function next(): void {
        $this->__index++;
    }
}
