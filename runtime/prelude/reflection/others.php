<?php

final class ReflectionReference {
    private string $__id = '';

    private function __construct() {
    }

    public static function fromArrayElement(array $array, int|string $key): ?ReflectionReference {
        $id = array_key_exists($key, $array) ? __tine_reference_id($array, $key) : throw new ReflectionException('Array key not found');
        if ($id === null) {
            return null;
        }
        $reference = new self();
        $reference->__id = $id;
        return $reference;
    }

    public function getId(): string {
        return $this->__id;
    }
}

class ReflectionConstant implements Reflector {
    use __TineReflectedName;

    public string $name;

    public function __construct(string $name) {
        $this->name = defined($name) ? ltrim($name, '\\') : throw new ReflectionException("Constant \"$name\" does not exist");
    }

    public function getValue(): mixed {
        return constant($this->name);
    }

    public function __toString(): string {
        return 'Constant [ ' . get_debug_type($this->getValue()) . " $this->name ] { " . __TineDescription::briefly($this->getValue()) . " }\n";
    }
}

class ReflectionExtension implements Reflector {
    public string $name;

    public function __construct(string $name) {
        $this->name = array_first(array_filter(get_loaded_extensions(), static fn (string $loaded): bool => strcasecmp($loaded, $name) === 0))
            ?? throw new ReflectionException("Extension \"$name\" does not exist");
    }

    public function getName(): string { return $this->name; }
    public function getVersion(): ?string { return PHP_VERSION; }
    public function isPersistent(): bool { return true; }
    public function isTemporary(): bool { return false; }
    public function __toString(): string { throw new ReflectionException('Tine cannot describe an extension'); }
}

final class ReflectionFiber {
    private Fiber $__fiber;

    public function __construct(Fiber $fiber) {
        $this->__fiber = $fiber;
    }

    public function getFiber(): Fiber {
        return $this->__fiber;
    }

    public function getCallable(): callable {
        return $this->__fiber->isTerminated() ? throw new Error('Cannot fetch the callable from a fiber that has terminated') : __tine_fiber_callable($this->__fiber);
    }

    public function getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array {
        return __tine_fiber_trace($this->__fiber);
    }

    public function getExecutingFile(): ?string {
        return array_column(__tine_fiber_trace($this->__fiber), 'file')[0] ?? null;
    }

    public function getExecutingLine(): ?int {
        return array_column(__tine_fiber_trace($this->__fiber), 'line')[0] ?? null;
    }
}

final class ReflectionGenerator {
    private Generator $__generator;

    public function __construct(Generator $generator) {
        $this->__generator = $generator;
    }

    public function isClosed(): bool {
        return __tine_generator_details($this->__generator)['leaf'] === null;
    }

    public function getFunction(): ReflectionFunctionAbstract {
        ['class' => $class, 'function' => $name] = __tine_generator_details($this->__generator);
        str_starts_with($name, '{closure') && throw new ReflectionException('Tine does not keep the closure of a generator');
        return $class === null ? new ReflectionFunction($name) : new ReflectionMethod($class, $name);
    }

    public function getExecutingGenerator(): Generator {
        return $this->detail('leaf');
    }

    public function getExecutingFile(): string {
        return $this->detail('file');
    }

    public function getExecutingLine(): int {
        throw new ReflectionException('Tine does not keep the line of a generator');
    }

    public function getThis(): ?object {
        return $this->detail('has_this') ? throw new ReflectionException('Tine does not keep the object of a generator') : null;
    }

    public function getTrace(int $options = DEBUG_BACKTRACE_PROVIDE_OBJECT): array {
        throw new ReflectionException('Tine does not keep the trace of a generator');
    }

    private function detail(string $name): mixed {
        return $this->isClosed() ? throw new ReflectionException('Cannot fetch information from a closed Generator') : __tine_generator_details($this->__generator)[$name];
    }
}
