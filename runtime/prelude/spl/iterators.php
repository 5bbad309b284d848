<?php

class EmptyIterator implements Iterator {
    public function current(): never {
        throw new BadMethodCallException('Accessing the value of an EmptyIterator');
    }

    public function key(): never {
        throw new BadMethodCallException('Accessing the key of an EmptyIterator');
    }

    public function next(): void {
    }

    public function valid(): bool {
        return false;
    }

    public function rewind(): void {
    }
}

/** Keeps the inner iterator's element, so that it is asked for each only once. */
class IteratorIterator implements OuterIterator {
    private ?Iterator $__inner = null;
    private bool $__isValid = false;
    private mixed $__key = null;
    private mixed $__current = null;

    public function __construct(Traversable $iterator, ?string $class = null) {
        while ($iterator instanceof IteratorAggregate) {
            $iterator = $iterator->getIterator();
        }
        $this->__inner = $iterator;
    }

    final protected function __tineInner(): Iterator {
        return $this->__inner ?? throw new Error('The object is in an invalid state as the parent constructor was not called');
    }

    final protected function __tineKeep(bool $isValid, mixed $current = null, mixed $key = null): bool {
        $this->__current = $current;
        $this->__key = $key;
        return $this->__isValid = $isValid;
    }

    /** Takes the inner iterator's element, if it has one. */
    final protected function __tineFetch(): bool {
        $this->__tineKeep(false);
        $inner = $this->__tineInner();
        return $inner->valid() && $this->__tineKeep(true, $inner->current(), $inner->key());
    }

    public function __call(string $name, array $arguments): mixed {
        return __tine_forward($this, $this->__tineInner(), $name, $arguments);
    }

    public function getInnerIterator(): ?Iterator {
        return $this->__inner;
    }

    public function rewind(): void {
        $this->__tineInner()->rewind();
        $this->__tineFetch();
    }

    public function valid(): bool {
        return $this->__isValid;
    }

    public function key(): mixed {
        return $this->__key;
    }

    public function current(): mixed {
        return $this->__current;
    }

    public function next(): void {
        $this->__tineInner()->next();
        $this->__tineFetch();
    }
}

abstract class FilterIterator extends IteratorIterator {
    abstract public function accept(): bool;

    public function __construct(Iterator $iterator) {
        parent::__construct($iterator);
    }

    private function skipRejected(): void {
        while ($this->__tineFetch() && !$this->accept()) {
            $this->__tineInner()->next();
        }
    }

    public function rewind(): void {
        $this->__tineInner()->rewind();
        $this->skipRejected();
    }

    public function next(): void {
        $this->__tineInner()->next();
        $this->skipRejected();
    }
}

class CallbackFilterIterator extends FilterIterator {
    private Closure $__callback;

    public function __construct(Iterator $iterator, callable $callback) {
        parent::__construct($iterator);
        $this->__callback = $callback instanceof Closure ? $callback : Closure::fromCallable($callback);
    }

    final protected function __tineCallback(): Closure {
        return $this->__callback;
    }

    public function accept(): bool {
        return (bool)($this->__callback)(IteratorIterator::current(), IteratorIterator::key(), $this->__tineInner());
    }
}

class RegexIterator extends FilterIterator {
    public const int USE_KEY = 1;
    public const int INVERT_MATCH = 2;
    public const int MATCH = 0;
    public const int GET_MATCH = 1;
    public const int ALL_MATCHES = 2;
    public const int SPLIT = 3;
    public const int REPLACE = 4;

    public ?string $replacement = null;
    private string $__pattern;
    private int $__mode;
    private int $__flags;
    private int $__pregFlags;

    public function __construct(Iterator $iterator, string $pattern, int $mode = self::MATCH, int $flags = 0, int $pregFlags = 0) {
        parent::__construct($iterator);
        [$this->__pattern, $this->__mode, $this->__flags, $this->__pregFlags] = [$pattern, $mode, $flags, $pregFlags];
    }

    public function accept(): bool {
        [$key, $current] = [IteratorIterator::key(), IteratorIterator::current()];
        $usesKey = (bool)($this->__flags & self::USE_KEY);
        if (!IteratorIterator::valid() || (!$usesKey && is_array($current))) {
            return false;
        }
        $subject = (string)($usesKey ? $key : $current);
        $isMatch = true;
        if ($this->__mode === self::GET_MATCH) {
            $isMatch = preg_match($this->__pattern, $subject, $current, $this->__pregFlags) > 0;
        } elseif ($this->__mode === self::ALL_MATCHES) {
            $isMatch = preg_match_all($this->__pattern, $subject, $current, $this->__pregFlags) > 0;
        } elseif ($this->__mode === self::SPLIT) {
            $current = preg_split($this->__pattern, $subject, -1, $this->__pregFlags);
            $isMatch = count($current) > 1;
        } elseif ($this->__mode === self::REPLACE) {
            $replaced = preg_replace($this->__pattern, (string)$this->replacement, $subject, -1, $count);
            [$key, $current] = $usesKey ? [$replaced, $current] : [$key, $replaced];
            $isMatch = $count > 0;
        } else {
            $isMatch = preg_match($this->__pattern, $subject) > 0;
        }
        $this->__tineKeep(true, $current, $key);
        return $isMatch !== (bool)($this->__flags & self::INVERT_MATCH);
    }

    public function getRegex(): string {
        return $this->__pattern;
    }

    public function getMode(): int {
        return $this->__mode;
    }

    public function setMode(int $mode): void {
        $this->__mode = $mode;
    }

    public function getFlags(): int {
        return $this->__flags;
    }

    public function setFlags(int $flags): void {
        $this->__flags = $flags;
    }

    public function getPregFlags(): int {
        return $this->__pregFlags;
    }

    public function setPregFlags(int $pregFlags): void {
        $this->__pregFlags = $pregFlags;
    }
}

class LimitIterator extends IteratorIterator {
    private int $__offset;
    private int $__limit;
    private int $__position = 0;

    public function __construct(Iterator $iterator, int $offset = 0, int $limit = -1) {
        if ($offset < 0) {
            throw new ValueError('LimitIterator::__construct(): Argument #2 ($offset) must be greater than or equal to 0');
        }
        if ($limit < -1) {
            throw new ValueError('LimitIterator::__construct(): Argument #3 ($limit) must be greater than or equal to -1');
        }
        parent::__construct($iterator);
        $this->__offset = $offset;
        $this->__limit = $limit;
    }

    private function isWithin(int $position): bool {
        return $this->__limit === -1 || $position - $this->__offset < $this->__limit;
    }

    public function rewind(): void {
        $this->__tineInner()->rewind();
        $this->__position = 0;
        self::seek($this->__offset);
    }

    public function valid(): bool {
        return $this->isWithin($this->__position) && parent::valid();
    }

    public function next(): void {
        $this->__tineKeep(false);
        $this->__tineInner()->next();
        if ($this->isWithin(++$this->__position)) {
            $this->__tineFetch();
        }
    }

    public function seek(int $offset): int {
        $this->__tineKeep(false);
        if ($offset < $this->__offset) {
            throw new OutOfBoundsException("Cannot seek to $offset which is below the offset $this->__offset");
        }
        if (!$this->isWithin($offset)) {
            throw new OutOfBoundsException("Cannot seek to $offset which is behind offset $this->__offset plus count $this->__limit");
        }
        $inner = $this->__tineInner();
        if ($offset !== $this->__position && $inner instanceof SeekableIterator) {
            $inner->seek($offset);
            $this->__position = $offset;
        } elseif ($offset < $this->__position) {
            $inner->rewind();
            $this->__position = 0;
        }
        for (; $this->__position < $offset && $inner->valid(); $this->__position++) {
            $inner->next();
        }
        $this->__tineFetch();
        return $this->__position;
    }

    public function getPosition(): int {
        return $this->__position;
    }
}

class InfiniteIterator extends IteratorIterator {
    public function __construct(Iterator $iterator) {
        parent::__construct($iterator);
    }

    public function next(): void {
        parent::next();
        if (!parent::valid()) {
            parent::rewind();
        }
    }
}

class NoRewindIterator extends IteratorIterator {
    public function __construct(Iterator $iterator) {
        parent::__construct($iterator);
    }

    public function rewind(): void {
    }

    public function valid(): bool {
        return (bool)$this->__tineInner()->valid();
    }

    public function key(): mixed {
        return $this->__tineInner()->key();
    }

    public function current(): mixed {
        return $this->__tineInner()->current();
    }

    public function next(): void {
        $this->__tineInner()->next();
    }
}

class AppendIterator extends IteratorIterator {
    private array $__iterators = [];
    private int $__index = 0;

    public function __construct() {
    }

    /** Goes to the first element of the first iterator that has one, from $index on. */
    private function enter(int $index): void {
        $this->__tineKeep(false);
        for ($this->__index = $index; $this->__index < count($this->__iterators); $this->__index++) {
            parent::__construct($this->__iterators[$this->__index]);
            parent::rewind();
            if (parent::valid()) {
                return;
            }
        }
    }

    public function append(Iterator $iterator): void {
        $this->__iterators[] = $iterator;
        if (!parent::valid()) {
            $this->enter(count($this->__iterators) - 1);
        }
    }

    public function rewind(): void {
        $this->enter(0);
    }

    public function next(): void {
        if (parent::valid()) {
            parent::next();
            if (!parent::valid()) {
                $this->enter($this->__index + 1);
            }
        }
    }

    public function getInnerIterator(): ?Iterator {
        return $this->__iterators[$this->__index] ?? null;
    }

    public function getIteratorIndex(): ?int {
        return parent::valid() ? $this->__index : null;
    }

    public function getArrayIterator(): ArrayIterator {
        return new ArrayIterator($this->__iterators);
    }
}

/** Stays one element behind the inner iterator. */
class CachingIterator extends IteratorIterator implements ArrayAccess, Countable, Stringable {
    public const int CALL_TOSTRING = 1;
    public const int CATCH_GET_CHILD = 16;
    public const int TOSTRING_USE_KEY = 2;
    public const int TOSTRING_USE_CURRENT = 4;
    public const int TOSTRING_USE_INNER = 8;
    public const int FULL_CACHE = 256;

    private int $__flags;
    private array $__cache = [];
    private string $__text = '';

    public function __construct(Iterator $iterator, int $flags = self::CALL_TOSTRING) {
        parent::__construct($iterator);
        $this->__flags = self::checked($flags, '__construct(): Argument #2');
    }

    private static function checked(int $flags, string $argument): int {
        $names = 'CachingIterator::CALL_TOSTRING, CachingIterator::TOSTRING_USE_KEY, CachingIterator::TOSTRING_USE_CURRENT, or CachingIterator::TOSTRING_USE_INNER';
        return $flags & 15 & ($flags & 15) - 1 ? throw new ValueError("CachingIterator::$argument (\$flags) must contain only one of $names") : $flags & 0xffff;
    }

    private function needCache(): void {
        if (!($this->__flags & self::FULL_CACHE)) {
            throw new BadMethodCallException(static::class . ' does not use a full cache (see CachingIterator::__construct)');
        }
    }

    public function rewind(): void {
        $this->__tineInner()->rewind();
        $this->__cache = [];
        self::next();
    }

    public function next(): void {
        $this->__text = '';
        $this->__tineLookAround($isValid = $this->__tineFetch());
        if (!$isValid) {
            return;
        }
        if ($this->__flags & self::FULL_CACHE) {
            $this->__cache[parent::key()] = parent::current();
        }
        if ($this->__flags & (self::CALL_TOSTRING | self::TOSTRING_USE_INNER)) {
            $this->__text = (string)($this->__flags & self::TOSTRING_USE_INNER ? $this->__tineInner() : parent::current());
        }
        $this->__tineInner()->next();
    }

    /** Runs while the inner iterator is still at the current element. */
    protected function __tineLookAround(bool $isValid): void {
    }

    public function hasNext(): bool {
        return (bool)$this->__tineInner()->valid();
    }

    public function __toString(): string {
        return match (true) {
            (bool)($this->__flags & self::TOSTRING_USE_KEY) => (string)parent::key(),
            (bool)($this->__flags & self::TOSTRING_USE_CURRENT) => (string)parent::current(),
            (bool)($this->__flags & (self::CALL_TOSTRING | self::TOSTRING_USE_INNER)) => $this->__text,
            default => throw new BadMethodCallException(static::class . ' does not fetch string value (see CachingIterator::__construct)'),
        };
    }

    public function getFlags(): int {
        // PHP shows a flag of its own while there is an element.
        return $this->__flags | (parent::valid() ? 0x10000 : 0);
    }

    public function setFlags(int $flags): void {
        $flags = self::checked($flags, 'setFlags(): Argument #1');
        foreach ([self::CALL_TOSTRING => 'CALL_TO_STRING', self::TOSTRING_USE_INNER => 'USE_INNER'] as $flag => $name) {
            $this->__flags & ~$flags & $flag && throw new InvalidArgumentException("Unsetting flag $name is not possible");
        }
        $this->__cache = $flags & ~$this->__flags & self::FULL_CACHE ? [] : $this->__cache;
        $this->__flags = $flags;
    }

    public function getCache(): array {
        $this->needCache();
        return $this->__cache;
    }

    public function offsetGet($key): mixed {
        return self::getCache()[$key];
    }

    public function offsetExists($key): bool {
        return isset(self::getCache()[$key]);
    }

    public function offsetSet($key, mixed $value): void {
        $this->needCache();
        $this->__cache[$key] = $value;
    }

    public function offsetUnset($key): void {
        $this->needCache();
        unset($this->__cache[$key]);
    }

    public function count(): int {
        return count(self::getCache());
    }
}

class MultipleIterator implements Iterator {
    public const int MIT_NEED_ANY = 0;
    public const int MIT_NEED_ALL = 1;
    public const int MIT_KEYS_NUMERIC = 0;
    public const int MIT_KEYS_ASSOC = 2;

    /** Both by object id. */
    private array $__iterators = [];
    private array $__infos = [];

    public function __construct(private int $__flags = self::MIT_NEED_ALL) {
    }

    public function getFlags(): int {
        return $this->__flags;
    }

    public function setFlags(int $flags): void {
        $this->__flags = $flags;
    }

    public function attachIterator(Iterator $iterator, string|int|null $info = null): void {
        if ($info !== null && in_array($info, $this->__infos, true)) {
            throw new InvalidArgumentException('Key duplication error');
        }
        $this->__iterators[spl_object_id($iterator)] = $iterator;
        $this->__infos[spl_object_id($iterator)] = $info;
    }

    public function detachIterator(Iterator $iterator): void {
        unset($this->__iterators[spl_object_id($iterator)], $this->__infos[spl_object_id($iterator)]);
    }

    public function containsIterator(Iterator $iterator): bool {
        return isset($this->__iterators[spl_object_id($iterator)]);
    }

    public function countIterators(): int {
        return count($this->__iterators);
    }

    public function rewind(): void {
        foreach ($this->__iterators as $iterator) {
            $iterator->rewind();
        }
    }

    public function next(): void {
        foreach ($this->__iterators as $iterator) {
            $iterator->next();
        }
    }

    public function valid(): bool {
        $needsAll = (bool)($this->__flags & self::MIT_NEED_ALL);
        foreach ($this->__iterators as $iterator) {
            if ((bool)$iterator->valid() !== $needsAll) {
                return !$needsAll;
            }
        }
        return $needsAll && $this->__iterators;
    }

    public function key(): array {
        return $this->gather('key');
    }

    public function current(): array {
        return $this->gather('current');
    }

    private function gather(string $part): array {
        $parts = [];
        foreach ($this->__iterators ?: throw new RuntimeException("Called $part() on invalid iterator") as $id => $iterator) {
            $value = null;
            if ($iterator->valid()) {
                $value = $part === 'key' ? $iterator->key() : $iterator->current();
            } elseif ($this->__flags & self::MIT_NEED_ALL) {
                throw new RuntimeException("Called $part() with non valid sub iterator");
            }
            $key = $this->__flags & self::MIT_KEYS_ASSOC ? $this->__infos[$id] : count($parts);
            $parts[$key ?? throw new InvalidArgumentException('Sub-Iterator is associated with NULL')] = $value;
        }
        return $parts;
    }
}
