<?php

/** What ArrayObject and ArrayIterator have in common. */
trait __TineArrayStorage {
    /** Shared by reference with the iterators, and with an ArrayObject that was given as the array. */
    private $__storage = [];
    /** An ordinary object that was given as the array; it gets every write too. */
    #[__TinePlain]
    private ?object $__object = null;
    private int $__flags = 0;

    public function &__tineStorage(): array {
        return $this->__storage;
    }

    private function adopt(array|object $array): void {
        $this->__object = null;
        if ($array instanceof ArrayObject || $array instanceof ArrayIterator) {
            $this->__storage = &$array->__tineStorage();
        } elseif (is_object($array)) {
            $this->__object = $array;
            $this->__storage = get_object_vars($array);
        } else {
            $this->__storage = $array;
        }
    }

    private function __tine_take(array|object $array, string $method): void {
        if (is_object($array)) {
            $class = self::class;
            __tine_report(E_DEPRECATED, "$class::$method(): Using an object as a backing array for $class is deprecated, as it allows violating class constraints and invariants");
            $array instanceof UnitEnum && throw new InvalidArgumentException("Enums are not compatible with $class");
        }
        $this->adopt($array);
    }

    public function offsetExists(mixed $key): bool {
        return isset($this->__storage[$key]) || array_key_exists($key ?? '', $this->__storage);
    }

    public function offsetGet(mixed $key): mixed {
        return $this->__storage[$key];
    }

    public function &__offsetRef(mixed $key): mixed {
        if ($key === null) {
            $this->__storage[] = null;
            $key = array_key_last($this->__storage);
        }
        return $this->__storage[$key];
    }

    public function offsetSet(mixed $key, mixed $value): void {
        if ($key === null) {
            $this->__storage[] = $value;
            return;
        }
        $this->__storage[$key] = $value;
        if ($this->__object !== null) {
            $this->__object->$key = $value;
        }
    }

    public function offsetUnset(mixed $key): void {
        $key === null && __tine_report(E_DEPRECATED, 'Using null as an array offset is deprecated, use an empty string instead');
        unset($this->__storage[$key]);
        if ($this->__object !== null) {
            unset($this->__object->$key);
        }
    }

    public function append(mixed $value): void {
        if ($this->__object !== null) {
            throw new Error('Cannot append properties to objects, use ArrayObject::offsetSet() instead');
        }
        $this->offsetSet(null, $value);
    }

    public function getArrayCopy(): array {
        return $this->__storage;
    }

    public function __toArray(): array {
        return $this->__flags & 1 ? get_mangled_object_vars($this) : $this->__storage;
    }

    public function __compare(object $other): ?int {
        if (!$other instanceof self) {
            return null;
        }
        return $this->__storage <=> $other->__storage ?: get_mangled_object_vars($this) <=> get_mangled_object_vars($other);
    }

    public function count(): int {
        return count($this->__storage);
    }

    public function getFlags(): int {
        return $this->__flags;
    }

    public function setFlags(int $flags): void {
        $this->__flags = $flags;
    }

    /** An iterator keeps its position, and not its element. */
    private function sorted(true $done): true {
        if ($this instanceof ArrayIterator) {
            $this->__key = null;
        }
        return $done;
    }

    public function asort(int $flags = SORT_REGULAR): true {
        return $this->sorted(asort($this->__storage, $flags));
    }

    public function ksort(int $flags = SORT_REGULAR): true {
        return $this->sorted(ksort($this->__storage, $flags));
    }

    public function uasort(callable $callback): true {
        return $this->sorted(uasort($this->__storage, $callback));
    }

    public function uksort(callable $callback): true {
        return $this->sorted(uksort($this->__storage, $callback));
    }

    public function natsort(): true {
        return $this->sorted(natsort($this->__storage));
    }

    public function natcasesort(): true {
        return $this->sorted(natcasesort($this->__storage));
    }

    public function __debugInfo(): array {
        return get_mangled_object_vars($this) + ["\0" . self::class . "\0storage" => $this->__object ?? $this->__storage];
    }

    public function __unserialize(array $data): void {
        $this->__flags = $data[0];
        $this->adopt($data[1]);
        __tine_restore_properties($this, $data[2]);
    }

    /** With ARRAY_AS_PROPS, undeclared properties are elements. Inside these methods they are plain properties. */
    public function &__get($name) {
        if ($this->__flags & 2 && array_key_exists($name, $this->__storage)) {
            return $this->__storage[$name];
        }
        $value = $this->__flags & 2 ? $this->offsetGet($name) : $this->$name;
        return $value;
    }

    public function __set($name, $value) {
        if ($this->__flags & 2) {
            $this->offsetSet($name, $value);
        } else {
            __tine_reflect_write(self::class, $name, $this, $value);
        }
    }

    public function __isset($name) {
        return $this->__flags & 2 && isset($this->__storage[$name]);
    }

    public function __unset($name) {
        if ($this->__flags & 2) {
            $this->offsetUnset($name);
        }
    }
}

class ArrayObject implements IteratorAggregate, ArrayAccess, Countable {
    use __TineArrayStorage;

    public const int STD_PROP_LIST = 1;
    public const int ARRAY_AS_PROPS = 2;

    #[__TinePlain]
    private string $__iteratorClass = 'ArrayIterator';

    public function __construct(array|object $array = [], int $flags = 0, string $iteratorClass = 'ArrayIterator') {
        $this->__tine_take($array, '__construct');
        $this->__flags = $flags;
        $this->__iteratorClass = $iteratorClass;
    }

    public function getIterator(): Iterator {
        return __tine_reflect_instance($this->__iteratorClass)->__tine_share($this, $this->__flags);
    }

    public function exchangeArray(object|array $array): array {
        $old = $this->__storage;
        $this->__tine_take($array, 'exchangeArray');
        return $old;
    }

    public function setIteratorClass(string $iteratorClass): void {
        $this->__iteratorClass = $iteratorClass;
    }

    public function getIteratorClass(): string {
        return $this->__iteratorClass;
    }

    public function __clone() {
        $own = $this->__storage;
        $this->__storage = &$own;
    }

    public function __serialize(): array {
        $iteratorClass = $this->__iteratorClass === 'ArrayIterator' ? null : $this->__iteratorClass;
        return [$this->__flags, $this->__object ?? $this->__storage, get_mangled_object_vars($this), $iteratorClass];
    }
}

class ArrayIterator implements SeekableIterator, ArrayAccess, Countable {
    use __TineArrayStorage;

    public const int STD_PROP_LIST = 1;
    public const int ARRAY_AS_PROPS = 2;

    /** The runtime reads these, and the storage after them, by position: see engine/spl.rs. */
    private int $__position = 0;
    private int|string|null $__key = null;

    /** Takes the place of the constructor, for the iterator of an ArrayObject. */
    public function __tine_share(ArrayObject $owner, int $flags): static {
        $this->adopt($owner);
        $this->__flags = $flags;
        return $this;
    }

    public function __construct(array|object $array = [], int $flags = 0) {
        $this->__tine_take($array, '__construct');
        $this->__flags = $flags;
    }

    public function rewind(): void {
        $this->__position = 0;
        $this->__key = null;
    }

    public function valid(): bool {
        return __tine_iterator_key($this) !== null;
    }

    public function current(): mixed {
        return __tine_iterator_current($this);
    }

    public function key(): string|int|null {
        return __tine_iterator_key($this);
    }

    public function next(): void {
        __tine_iterator_next($this);
    }

    public function seek(int $offset): void {
        if ($offset >= 0) {
            self::rewind();
            for ($step = min($offset, count($this->__storage)); $step > 0; $step--) {
                self::next();
            }
        }
        $offset >= 0 && self::valid() || throw new OutOfBoundsException("Seek position $offset is out of range");
    }

    public function __serialize(): array {
        return [$this->__flags, $this->__object ?? $this->__storage, get_mangled_object_vars($this), null];
    }
}

class RecursiveArrayIterator extends ArrayIterator implements RecursiveIterator {
    public const int CHILD_ARRAYS_ONLY = 4;

    public function hasChildren(): bool {
        $current = ArrayIterator::current();
        return is_array($current) || (is_object($current) && !(ArrayIterator::getFlags() & self::CHILD_ARRAYS_ONLY));
    }

    public function getChildren(): ?RecursiveArrayIterator {
        if (!ArrayIterator::valid()) {
            return null;
        }
        $current = ArrayIterator::current();
        if (is_object($current) && ArrayIterator::getFlags() & self::CHILD_ARRAYS_ONLY) {
            return null;
        }
        return $current instanceof static ? $current : new static($current, ArrayIterator::getFlags());
    }
}
