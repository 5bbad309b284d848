<?php

// Compression piece by piece, and gzip files.

final class DeflateContext {
    public function __construct(private mixed $__state = null) {
        $__state ?? throw new Error('Cannot directly construct DeflateContext, use deflate_init() instead');
    }

    public function __state(): mixed {
        return $this->__state;
    }
}

final class InflateContext {
    public function __construct(private mixed $__state = null) {
        $__state ?? throw new Error('Cannot directly construct InflateContext, use inflate_init() instead');
    }

    public function __state(): mixed {
        return $this->__state;
    }
}

function deflate_init(int $encoding, array|object $options = []): DeflateContext|false {
    return new DeflateContext(__tine_zlib_context(true, $encoding, (array)$options));
}

function deflate_add(DeflateContext $context, string $data, int $flush_mode = ZLIB_SYNC_FLUSH): string|false {
    return __tine_zlib_next($context->__state(), $data, $flush_mode);
}

function inflate_init(int $encoding, array|object $options = []): InflateContext|false {
    return new InflateContext(__tine_zlib_context(false, $encoding, (array)$options));
}

function inflate_add(InflateContext $context, string $data, int $flush_mode = ZLIB_SYNC_FLUSH): string|false {
    return __tine_zlib_next($context->__state(), $data, $flush_mode);
}

function inflate_get_status(InflateContext $context): int {
    return __tine_zlib_progress($context->__state())[0];
}

function inflate_get_read_len(InflateContext $context): int {
    return __tine_zlib_progress($context->__state())[1];
}

final class __TineGzipFile {
    private mixed $state = null;
    private int $position = 0;
    /** Read from the file and not yet inflated. */
    private string $input = '';
    /** Inflated and not yet read. */
    private string $output = '';

    public function __construct(private $file, private ?int $level) {
        $this->state = $level === null ? null : __tine_zlib_start(true, ZLIB_ENCODING_GZIP, $level);
    }

    public static function open(string $filename, string $mode, bool $useIncludePath): mixed {
        if (str_contains($mode, '+')) {
            __tine_warn_in_builtin('Cannot open a zlib stream for reading and writing at the same time!');
            return false;
        }
        $file = __tine_open($filename, $mode, $useIncludePath);
        $level = str_starts_with($mode, 'r') ? null : (int)(strpbrk($mode, '0123456789') . 'x')[0];
        $level = $level === 0 && !str_contains($mode, '0') ? -1 : $level;
        return $file === false ? false : __tine_gzip_stream(new self($file, $level)->perform(...), $filename, $mode);
    }

    private function perform(string $operation, mixed $first, mixed $second): mixed {
        $isWriting = $this->level !== null;
        return match ($operation) {
            'read' => $isWriting ? false : $this->read(),
            'write' => $isWriting && $this->write($first, ZLIB_NO_FLUSH) ? strlen($first) : 0,
            'flush' => $isWriting && $this->write('', ZLIB_SYNC_FLUSH),
            'seek' => $second === SEEK_SET && $this->seek($first) ? $this->position : false,
            'seekable' => true,
            'close' => $this->close(),
            default => null,
        };
    }

    private function read(): array|false {
        [$out, $this->output] = [$this->output, ''];
        while ($out === '') {
            if (strlen($this->input) < 2) {
                $this->input .= fread($this->file, 8192);
            }
            if ($this->input === '') {
                return ['', true];
            }
            if (($out = $this->decode()) === false) {
                return false;
            }
        }
        $this->position += strlen($out);
        return [$out, false];
    }

    /** A file is one or more gzip members, or else is read as it is: `$state` is then false. */
    private function decode(): string|false {
        [$input, $this->input] = [$this->input, ''];
        if ($this->state === null || $this->state !== false && __tine_zlib_progress($this->state)[0] === ZLIB_STREAM_END) {
            if (str_starts_with($input, "\x1f\x8b")) {
                $this->state = __tine_zlib_start(false, ZLIB_ENCODING_GZIP, 0);
            } elseif (($this->state ??= false) !== false) {
                return '';
            }
        }
        if ($this->state === false) {
            return $input;
        }
        $before = __tine_zlib_progress($this->state)[1];
        $out = __tine_zlib_add($this->state, $input, ZLIB_NO_FLUSH);
        $this->input = substr($input, __tine_zlib_progress($this->state)[1] - $before);
        return $out;
    }

    private function write(string $bytes, int $flush): bool {
        $this->position += strlen($bytes);
        $packed = __tine_zlib_add($this->state, $bytes, $flush);
        return fwrite($this->file, $packed) === strlen($packed);
    }

    private function seek(int $target): bool {
        if ($this->level !== null) {
            return $target >= $this->position && $this->write(str_repeat("\0", $target - $this->position), ZLIB_NO_FLUSH);
        }
        if ($target < $this->position) {
            [$this->state, $this->position, $this->input, $this->output] = [null, 0, '', ''];
            rewind($this->file);
        }
        while ($this->position < $target && ($piece = $this->read()[0] ?? '') !== '') {
            if ($this->position > $target) {
                [$this->output, $this->position] = [substr($piece, $target - $this->position), $target];
            }
        }
        return true;
    }

    private function close(): void {
        if (is_resource($this->file)) {
            $this->level === null || $this->write('', ZLIB_FINISH);
            fclose($this->file);
        }
    }

    public function __destruct() {
        $this->close();
    }
}

function gzopen(string $filename, string $mode, bool $use_include_path = false) {
    return __TineGzipFile::open($filename, $mode, $use_include_path);
}

/** Opens `compress.zlib://PATH`. */
function __tine_open_zlib(string $url, string $mode, $context) {
    return @__TineGzipFile::open(substr($url, strlen('compress.zlib://')), $mode, false);
}

function gzfile(string $filename, bool $use_include_path = false): array|false {
    if (($file = __TineGzipFile::open($filename, 'rb', $use_include_path)) === false) {
        return false;
    }
    for ($lines = []; ($line = fgets($file)) !== false;) {
        $lines[] = $line;
    }
    return $lines;
}

function readgzfile(string $filename, bool $use_include_path = false): int|false {
    $file = __TineGzipFile::open($filename, 'rb', $use_include_path);
    return $file === false ? false : fpassthru($file);
}
