<?php

class SplObjectStorage implements Countable, SeekableIterator, ArrayAccess {
    /** Both by the object's hash. */
    private array $__objects = [];
    private array $__infos = [];
    private int $__index = 0;

    private function hash(object $object): int|string {
        return static::class === self::class ? spl_object_id($object) : '#' . $this->getHash($object);
    }

    private static function deprecate(string $old, string $new): void {
        __tine_report(E_DEPRECATED, "Method SplObjectStorage::$old() is deprecated since 8.5, use method SplObjectStorage::$new() instead");
    }

    public function getHash(object $object): string {
        return spl_object_hash($object);
    }

    public function offsetSet(mixed $object = null, mixed $info = null): void {
        $hash = $this->hash($object);
        $this->__objects[$hash] ??= $object;
        $this->__infos[$hash] = $info;
    }

    public function offsetGet($object): mixed {
        $hash = $this->hash($object);
        return isset($this->__objects[$hash]) ? $this->__infos[$hash] : throw new UnexpectedValueException('Object not found');
    }

    public function offsetExists($object): bool {
        return isset($this->__objects[$this->hash($object)]);
    }

    public function offsetUnset($object): void {
        $hash = $this->hash($object);
        unset($this->__objects[$hash], $this->__infos[$hash]);
    }

    public function attach(object $object, mixed $info = null): void {
        self::deprecate('attach', 'offsetSet');
        self::offsetSet($object, $info);
    }

    public function detach(object $object): void {
        self::deprecate('detach', 'offsetUnset');
        self::offsetUnset($object);
        self::rewind();
    }

    public function contains(object $object): bool {
        self::deprecate('contains', 'offsetExists');
        return self::offsetExists($object);
    }

    public function addAll(SplObjectStorage $storage): int {
        foreach ($storage->__objects as $hash => $object) {
            self::offsetSet($object, $storage->__infos[$hash]);
        }
        return count($this->__objects);
    }

    public function removeAll(SplObjectStorage $storage): int {
        foreach ($storage->__objects as $object) {
            self::offsetUnset($object);
        }
        self::rewind();
        return count($this->__objects);
    }

    public function removeAllExcept(SplObjectStorage $storage): int {
        foreach ($this->__objects as $object) {
            if (!isset($storage->__objects[$storage->hash($object)])) {
                self::offsetUnset($object);
            }
        }
        self::rewind();
        return count($this->__objects);
    }

    public function getInfo(): mixed {
        return self::valid() ? $this->__infos[key($this->__objects)] : null;
    }

    public function setInfo(mixed $info): void {
        if (self::valid()) {
            $this->__infos[key($this->__objects)] = $info;
        }
    }

    public function count(int $mode = COUNT_NORMAL): int {
        return count($this->__objects);
    }

    public function rewind(): void {
        reset($this->__objects);
        $this->__index = 0;
    }

    public function valid(): bool {
        return key($this->__objects) !== null;
    }

    public function key(): int {
        return $this->__index;
    }

    public function current(): object {
        return current($this->__objects) ?: throw new RuntimeException('Called current() on invalid iterator');
    }

    public function next(): void {
        next($this->__objects);
        $this->__index++;
    }

    public function seek(int $offset): void {
        if ($offset < 0 || $offset >= count($this->__objects)) {
            throw new OutOfBoundsException("Seek position $offset is out of range");
        }
        for (self::rewind(); $this->__index < $offset;) {
            self::next();
        }
    }

    public function __compare(object $other): ?int {
        return $other instanceof self && $this->__infos == $other->__infos ? 0 : null;
    }

    public function __debugInfo(): array {
        $pairs = [];
        foreach ($this->__objects as $hash => $object) {
            $pairs[] = ['obj' => $object, 'inf' => $this->__infos[$hash]];
        }
        return get_mangled_object_vars($this) + ["\0SplObjectStorage\0storage" => $pairs];
    }

    public function __serialize(): array {
        $flat = [];
        foreach ($this->__objects as $hash => $object) {
            $flat[] = $object;
            $flat[] = $this->__infos[$hash];
        }
        return [$flat, get_mangled_object_vars($this)];
    }

    public function __unserialize(array $data): void {
        foreach (array_chunk($data[0], 2) as [$object, $info]) {
            self::offsetSet($object, $info);
        }
        __tine_restore_properties($this, $data[1]);
    }
}
