<?php

final class Fiber {
    private const int NOT_STARTED = 0;
    private const int SUSPENDED = 2;

    /** The runtime reads this by position: see engine/fiber.rs. */
    private mixed $__state = null;

    public function __construct(callable $callback) {
        if ($this->__state !== null) {
            __tine_throw('FiberError', 'Cannot call constructor twice');
        }
        $this->__state = __tine_fiber_new($callback);
    }

    public function start(mixed ...$args): mixed {
        return __tine_fiber_start($this, $args);
    }

    public function resume(mixed $value = null): mixed {
        return __tine_fiber_resume($this, $value);
    }

    public function getReturn(): mixed {
        return __tine_fiber_return($this);
    }

    public function throw(Throwable $exception): mixed {
        return __tine_fiber_throw($this, $exception);
    }

    public function isStarted(): bool {
        return __tine_fiber_status($this) !== self::NOT_STARTED;
    }

    public function isSuspended(): bool {
        return __tine_fiber_status($this) === self::SUSPENDED;
    }

    public function isRunning(): bool {
        return __tine_fiber_current() === $this;
    }

    public function isTerminated(): bool {
        return __tine_fiber_status($this) > self::SUSPENDED;
    }

    public static function suspend(mixed $value = null): mixed {
        return __tine_fiber_suspend($value);
    }

    public static function getCurrent(): ?Fiber {
        return __tine_fiber_current();
    }

    public function __destruct() {
        __tine_fiber_close($this);
    }

    private function __clone() {
    }
}

final class FiberError extends Error {
    public function __construct(mixed ...$ignored) {
        throw new Error('The "FiberError" class is reserved for internal use and cannot be manually instantiated');
    }
}
