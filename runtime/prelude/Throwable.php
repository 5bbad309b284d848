<?php

interface Throwable extends Stringable {
    public function getMessage(): string;
    public function getCode();
    public function getFile(): string;
    public function getLine(): int;
    public function getTrace(): array;
    public function getPrevious(): ?Throwable;
    public function getTraceAsString(): string;
}

/** The runtime reads and writes these properties by position: see engine/trace.rs. */
trait __TineThrowable {
    protected $message = '';
    private string $string = '';
    protected $code = 0;
    protected string $file = '';
    protected int $line = 0;
    private array $trace = [];
    private ?Throwable $previous = null;
    private mixed $__calls = null;

    /** What is not passed keeps a subclass's default. */
    public function __construct(string $message = '', int $code = 0, ?Throwable $previous = null) {
        if (!__tine_is_omitted($message) || !__tine_is_omitted($code) || !__tine_is_omitted($previous)) {
            $this->message = $message;
        }
        if ($code !== 0) {
            $this->code = $code;
        }
        if ($previous !== null) {
            $this->previous = $previous;
        }
    }

    public function __wakeup() {
    }

    final public function getMessage(): string {
        return (string)$this->message;
    }

    final public function getCode() {
        return $this->code;
    }

    final public function getFile(): string {
        return $this->file;
    }

    final public function getLine(): int {
        return $this->line;
    }

    final public function getTrace(): array {
        return __tine_trace($this);
    }

    final public function getPrevious(): ?Throwable {
        return $this->previous;
    }

    final public function getTraceAsString(): string {
        return __tine_trace_text($this);
    }

    public function __toString(): string {
        return __tine_throwable_text($this);
    }
}

class Exception implements Throwable {
    use __TineThrowable;
}

class Error implements Throwable {
    use __TineThrowable;
}

class TypeError extends Error {}
class ValueError extends Error {}
class ArgumentCountError extends TypeError {}
class ArithmeticError extends Error {}
class DivisionByZeroError extends ArithmeticError {}
class UnhandledMatchError extends Error {}
