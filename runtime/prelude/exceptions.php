<?php

class ErrorException extends Exception {
    protected int $severity = E_ERROR;

    public function __construct(
        string $message = '',
        int $code = 0,
        int $severity = E_ERROR,
        ?string $filename = null,
        ?int $line = null,
        ?Throwable $previous = null,
    ) {
        if (!__tine_is_omitted($message) || $code !== 0 || $previous !== null) {
            parent::__construct($message, $code, $previous);
        }
        $this->severity = $severity;
        if ($filename !== null) {
            $this->file = $filename;
            $this->line = 0;
        }
        if ($line !== null) {
            $this->line = $line;
        }
    }

    final public function getSeverity(): int {
        return $this->severity;
    }
}

class CompileError extends Error {}
class ParseError extends CompileError {}
class AssertionError extends Error {}

class LogicException extends Exception {}
class BadFunctionCallException extends LogicException {}
class BadMethodCallException extends BadFunctionCallException {}
class DomainException extends LogicException {}
class InvalidArgumentException extends LogicException {}
class LengthException extends LogicException {}
class OutOfRangeException extends LogicException {}

class RuntimeException extends Exception {}
class OutOfBoundsException extends RuntimeException {}
class OverflowException extends RuntimeException {}
class RangeException extends RuntimeException {}
class UnderflowException extends RuntimeException {}
class UnexpectedValueException extends RuntimeException {}
class RequestParseBodyException extends Exception {}
