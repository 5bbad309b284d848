<?php

final class WeakReference {
    /** By the id of a living object: a weak table whose only key is that object's WeakReference. */
    private static mixed $__known = null;

    private mixed $__table = null;
    private int $__id = 0;
    private static bool $__isCreating = false;

    public function __construct() {
        if (!self::$__isCreating) {
            throw new Error('Direct instantiation of WeakReference is not allowed, use WeakReference::create instead');
        }
    }

    public static function create(object $object): WeakReference {
        self::$__known ??= __tine_weak_table();
        $holder = __tine_weak_entries(self::$__known)[spl_object_id($object)] ?? null;
        if ($holder !== null) {
            foreach (__tine_weak_entries($holder) as $id => $_) {
                return __tine_weak_key($holder, $id);
            }
        }
        self::$__isCreating = true;
        $reference = new WeakReference();
        self::$__isCreating = false;
        $reference->__table = __tine_weak_table();
        $reference->__id = spl_object_id($object);
        __tine_weak_set($reference->__table, $object, null);
        $holder = __tine_weak_table();
        __tine_weak_set($holder, $reference, null);
        __tine_weak_set(self::$__known, $object, $holder);
        return $reference;
    }

    public function get(): ?object {
        return $this->__id === 0 ? null : __tine_weak_key($this->__table, $this->__id);
    }

    public function __debugInfo(): array {
        return ['object' => $this->get()];
    }

    private function __clone() {
    }
}

final class WeakMap implements ArrayAccess, IteratorAggregate, Countable {
    private mixed $__table = null;

    private function table(): mixed {
        return $this->__table ??= __tine_weak_table();
    }

    private static function id(mixed $object): int {
        return is_object($object) ? spl_object_id($object) : throw new TypeError('WeakMap key must be an object');
    }

    public function offsetGet($object): mixed {
        $id = self::id($object);
        $entries = __tine_weak_entries($this->table());
        if (!array_key_exists($id, $entries)) {
            throw new Error('Object ' . $object::class . "#$id not contained in WeakMap");
        }
        return $entries[$id];
    }

    public function &__offsetRef($object): mixed {
        $value = $this->offsetGet($object);
        __tine_weak_share($this->table(), $object, $value);
        return $value;
    }

    public function offsetSet($object, mixed $value): void {
        if ($object === null) {
            throw new Error('Cannot append to WeakMap');
        }
        self::id($object);
        __tine_weak_set($this->table(), $object, $value);
    }

    public function offsetExists($object): bool {
        return isset(__tine_weak_entries($this->table())[self::id($object)]);
    }

    public function offsetUnset($object): void {
        self::id($object);
        __tine_weak_unset($this->table(), $object);
    }

    public function count(): int {
        return count(__tine_weak_entries($this->table()));
    }

    public function getIterator(): Iterator {
        foreach (array_keys(__tine_weak_entries($this->table())) as $id) {
            if (__tine_weak_key($this->__table, $id) !== null) {
                yield __tine_weak_key($this->__table, $id) => __tine_weak_entries($this->__table)[$id];
            }
        }
    }

    public function __clone() {
        $old = $this->table();
        $this->__table = __tine_weak_table();
        foreach (__tine_weak_entries($old) as $id => $value) {
            __tine_weak_set($this->__table, __tine_weak_key($old, $id), $value);
        }
    }

    public function __debugInfo(): array {
        $pairs = [];
        foreach (__tine_weak_entries($this->table()) as $id => $value) {
            $pairs[] = ['key' => __tine_weak_key($this->__table, $id), 'value' => $value];
        }
        return $pairs;
    }
}
