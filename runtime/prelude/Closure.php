<?php

/** Each closure's own class extends this one, which therefore has no slots. */
final class Closure {
    private function __construct() {
    }

    public static function bind(Closure $closure, ?object $newThis, object|string|null $newScope = 'static'): ?Closure {
        return __tine_closure_bind($closure, $newThis, $newScope);
    }

    public function bindTo(?object $newThis, object|string|null $newScope = 'static'): ?Closure {
        return __tine_closure_bind($this, $newThis, $newScope);
    }

    public function call(object $newThis, mixed ...$args): mixed {
        return __tine_closure_call($this, $newThis, $args);
    }

    public static function fromCallable(mixed $callback): Closure {
        return __tine_closure_from($callback);
    }
}
