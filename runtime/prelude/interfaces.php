<?php
// Return types that PHP calls tentative are left out: a class may implement these methods without them.

interface Traversable {}

interface Iterator extends Traversable {
    public function current();
    public function next();
    public function key();
    public function valid();
    public function rewind();
}

interface IteratorAggregate extends Traversable {
    public function getIterator();
}

interface ArrayAccess {
    public function offsetExists(mixed $offset);
    public function offsetGet(mixed $offset);
    public function offsetSet(mixed $offset, mixed $value);
    public function offsetUnset(mixed $offset);
}

interface Countable {
    public function count();
}

interface Stringable {
    public function __toString(): string;
}

interface Serializable {
    public function serialize();
    public function unserialize(string $data);
}

interface JsonSerializable {
    public function jsonSerialize();
}

interface UnitEnum {
    public static function cases(): array;
}

interface BackedEnum extends UnitEnum {
    public static function from(int|string $value): static;
    public static function tryFrom(int|string $value): ?static;
}
