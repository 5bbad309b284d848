<?php

// Stream wrappers written in PHP. `runtime/src/library/files/scripted.rs` calls these closures.

function stream_wrapper_register(string $protocol, string $class, int $flags = 0): bool {
    if (!class_exists($class)) {
        throw new TypeError("stream_wrapper_register(): Argument #2 (\$class) must be a valid class name, $class given");
    }
    if (strspn(strtolower($protocol), 'abcdefghijklmnopqrstuvwxyz0123456789+-.') < strlen($protocol)) {
        __tine_report(E_WARNING, "stream_wrapper_register(): Invalid protocol scheme specified. Unable to register wrapper class $class to $protocol://");
    } elseif (__tine_wrapper_register($protocol, __TineUserStream::scriptFor($class), !($flags & STREAM_IS_URL))) {
        return true;
    } else {
        __tine_report(E_WARNING, "stream_wrapper_register(): Protocol $protocol:// is already defined.");
    }
    return false;
}

function stream_register_wrapper(string $protocol, string $class, int $flags = 0): bool {
    return stream_wrapper_register($protocol, $class, $flags);
}

final class __TineUserStream {
    private ?object $wrapper;
    private bool $isOpen = false;
    private bool $isDirectory = false;
    private bool $isWritten = false;

    public function __construct(private string $class, $context) {
        $wrapper = __tine_reflect_instance($class);
        $wrapper->context = $context;
        if (method_exists($wrapper, '__construct')) {
            $wrapper->__construct();
        }
        $this->wrapper = $wrapper;
    }

    public static function scriptFor(string $class): Closure {
        return static fn (string $operation, array $arguments, $context): mixed => new self($class, $context)->operate($operation, $arguments);
    }

    /** Whether the wrapper has the method; if not, warns with `$complaint` unless that is null. */
    private function has(string $method, ?string $complaint = 'is not implemented!'): bool {
        $isThere = method_exists($this->wrapper, $method) || method_exists($this->wrapper, '__call');
        if (!$isThere && $complaint !== null) {
            __tine_warn_in_builtin("$this->class::$method $complaint");
        }
        return $isThere;
    }

    /** Opening gives the stream's script, or the reason for the failure. */
    public function operate(string $operation, array $arguments): mixed {
        [$wrapper, [$path, $second, $third]] = [$this->wrapper, $arguments + [null, null, null]];
        if ($operation === 'stream_open' || $operation === 'dir_opendir') {
            if (!$this->has($operation, null)) {
                return "\"$this->class::$operation\" is not implemented";
            }
            $this->isDirectory = $second === null;
            $openedPath = null;
            $this->isOpen = (bool)($this->isDirectory ? $wrapper->dir_opendir($path, 0) : $wrapper->stream_open($path, $second, 16, $openedPath));
            return $this->isOpen ? $this->perform(...) : "\"$this->class::$operation\" call failed";
        }
        return !$this->has($operation) ? false : match ($operation) {
            'url_stat' => $wrapper->url_stat($path, $second),
            'unlink' => $wrapper->unlink($path),
            'rename' => $wrapper->rename($path, $second),
            'mkdir' => $wrapper->mkdir($path, $second, $third),
            'rmdir' => $wrapper->rmdir($path, $second),
            'stream_metadata' => $wrapper->stream_metadata($path, $second, $third),
        };
    }

    private function perform(string $operation, mixed $first, mixed $second): mixed {
        $wrapper = $this->wrapper;
        return $wrapper === null ? null : match ($operation) {
            'read' => $this->read($first),
            'write' => $this->write($first),
            'seek' => $this->seek($first, $second),
            'flush' => $this->flush(),
            'close' => $this->close(),
            'eof' => !$this->isDirectory && $this->isAtEnd(),
            'seekable' => true,
            'truncate' => $this->has('stream_truncate') && $wrapper->stream_truncate($first) === true,
            'lock' => $this->has('stream_lock', $first === 0 ? null : 'is not implemented!') ? $wrapper->stream_lock($first) === true : $first === 0,
            'stat' => $this->has('stream_stat', $second ? null : 'is not implemented!') ? $wrapper->stream_stat() : false,
            'blocking' => $this->has('stream_set_option') && $wrapper->stream_set_option(STREAM_OPTION_BLOCKING, $first, null),
            'timeout' => $this->has('stream_set_option') && $wrapper->stream_set_option(STREAM_OPTION_READ_TIMEOUT, $first, $second),
            'entry' => $this->has('dir_readdir') && !is_bool($name = $wrapper->dir_readdir()) ? (string)$name : false,
            'wrapper' => $wrapper,
            default => null,
        };
    }

    private function isAtEnd(): bool {
        return !$this->has('stream_eof', 'is not implemented! Assuming EOF') || $this->wrapper->stream_eof();
    }

    private function read(int $count): array|false {
        if (!$this->has('stream_read') || ($bytes = $this->wrapper->stream_read($count)) === false) {
            return false;
        }
        $length = strlen($bytes = (string)$bytes);
        if ($length > $count) {
            $excess = $length - $count;
            __tine_warn_in_builtin("$this->class::stream_read - read $excess bytes more data than requested ($length read, $count max) - excess data will be lost");
        }
        return [substr($bytes, 0, $count), $this->isAtEnd()];
    }

    private function write(string $bytes): int|false {
        for ($total = 0; $total < strlen($bytes); $total += $count) {
            $answer = $this->has('stream_write') ? $this->wrapper->stream_write(substr($bytes, $total)) : false;
            [$count, $left] = [(int)$answer, strlen($bytes) - $total];
            if ($count <= 0) {
                return $total === 0 && $answer === false ? false : $total;
            }
            if ($count > $left) {
                $excess = $count - $left;
                __tine_warn_in_builtin("$this->class::stream_write wrote $excess bytes more data than requested ($count written, $left max)");
                $count = $left;
            }
            $this->isWritten = true;
        }
        return $total;
    }

    private function seek(int $offset, int $whence): int|false {
        if ($this->isDirectory) {
            return $this->has('dir_rewinddir', null) && $this->wrapper->dir_rewinddir() ? 0 : false;
        }
        return $this->has('stream_seek', null) && $this->wrapper->stream_seek($offset, $whence) && $this->has('stream_tell')
            ? (int)$this->wrapper->stream_tell()
            : false;
    }

    private function flush(): bool {
        $this->isWritten = false;
        return $this->has('stream_flush', null) && $this->wrapper->stream_flush();
    }

    private function close(): void {
        if (!$this->isOpen) {
            return;
        }
        $this->isOpen = false;
        if ($this->isWritten) {
            $this->flush();
        }
        if ($this->has($this->isDirectory ? 'dir_closedir' : 'stream_close', null)) {
            $this->isDirectory ? $this->wrapper->dir_closedir() : $this->wrapper->stream_close();
        }
    }

    public function __destruct() {
        $this->close();
    }
}
