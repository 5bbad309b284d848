<?php

final class Generator implements Iterator {
    /** The runtime reads these by position: see engine/generator.rs. */
    private mixed $__owner = null;
    private int $__address = 0;

    public function rewind(): void {
        __tine_generator_rewind($this);
    }

    public function valid(): bool {
        return __tine_generator_valid($this);
    }

    public function current(): mixed {
        return __tine_generator_current($this);
    }

    public function key(): mixed {
        return __tine_generator_key($this);
    }

    public function next(): void {
        __tine_generator_next($this);
    }

    public function send(mixed $value): mixed {
        return __tine_generator_send($this, $value);
    }

    public function throw(Throwable $exception): mixed {
        return __tine_generator_throw($this, $exception);
    }

    public function getReturn(): mixed {
        return __tine_generator_return($this);
    }
}

class ClosedGeneratorException extends Exception {}
