<?php

class SplFileObject extends SplFileInfo implements RecursiveIterator, SeekableIterator {
    public const int DROP_NEW_LINE = 1;
    public const int READ_AHEAD = 2;
    public const int SKIP_EMPTY = 4;
    public const int READ_CSV = 8;

    private mixed $__stream = null;
    private int $__flags = 0;
    private int $__maxLength = 0;
    private int $__number = 0;
    /** The line that has been read, and its fields if it was read as CSV. */
    private ?string $__line = null;
    private ?array $__fields = null;
    private array $__control = [',', '"', '\\'];
    private bool $__hasEscape = false;

    public function __construct(string $filename, string $mode = 'r', bool $useIncludePath = false, $context = null) {
        $this->__open($filename, $mode, $useIncludePath, $context, 'SplFileObject::__construct');
    }

    final public function __open(string $filename, string $mode, bool $useIncludePath, $context, string $method): static {
        if (is_dir($filename)) {
            throw new LogicException('Cannot use SplFileObject with directories');
        }
        $stream = __tine_try_open($filename, $mode, $useIncludePath, $context);
        $this->__stream = is_string($stream) ? throw new RuntimeException("$method($filename): Failed to open stream: $stream") : $stream;
        parent::__construct($filename);
        return $this;
    }

    private function __stream(): mixed {
        return $this->__stream ?? throw new Error('The parent constructor was not called: the object is in an invalid state');
    }

    private function __forget(): void {
        $this->__line = $this->__fields = null;
    }

    private function __tine_read(bool $isQuiet, int $step, bool $isCsv = false): bool {
        $this->__forget();
        if (feof($this->__stream())) {
            return $isQuiet ? false : throw new RuntimeException('Cannot read from file ' . parent::getPathname());
        }
        $line = (string)__tine_fgets($this->__stream, $this->__maxLength > 0 ? $this->__maxLength + 1 : null);
        // A stream that cannot be read never ends, and its lines would be skipped for ever.
        if ($line === '' && $isQuiet && $this->__flags & self::SKIP_EMPTY && !feof($this->__stream)) {
            return false;
        }
        $dropsEnd = !$isCsv && $this->__flags & self::DROP_NEW_LINE && str_ends_with($line, "\n");
        $this->__line = $dropsEnd ? substr($line, 0, str_ends_with($line, "\r\n") ? -2 : -1) : $line;
        $this->__number += $step;
        return true;
    }

    private function __isSkipped(): bool {
        $dropsEnd = $this->__flags & self::READ_CSV && $this->__flags & self::DROP_NEW_LINE;
        return $this->__flags & self::SKIP_EMPTY && ($this->__line === '' || $dropsEnd && ($this->__line === "\n" || $this->__line === "\r\n"));
    }

    private function __tine_readFields(string $separator, string $enclosure, string $escape): bool {
        do {
            if (!$this->__tine_read(true, (int)($this->__line !== null), true)) {
                return false;
            }
        } while ($this->__isSkipped());
        $this->__fields = __tine_csv_record($this->__stream, $this->__line, $separator, $enclosure, $escape);
        return true;
    }

    private function __tine_readItem(): bool {
        if ($this->__flags & self::READ_CSV) {
            return $this->__tine_readFields($this->__control[0], $this->__control[1], $this->__control[2]);
        }
        while ($this->__tine_read(true, (int)($this->__line !== null))) {
            if (!$this->__isSkipped()) {
                return true;
            }
            $this->__forget();
        }
        return false;
    }

    /** The given separator, enclosure and escape, or else the usual ones. `$position` is that of the first. */
    private function __controls(string $method, int $position, array $given, array $usual): array {
        foreach (['separator', 'enclosure', 'escape'] as $index => $name) {
            $given[$index] ??= $usual[$index];
            if (strlen($given[$index]) > 1 || $index < 2 && $given[$index] === '') {
                $rule = $index < 2 ? 'a single character' : 'empty or a single character';
                throw new ValueError("SplFileObject::$method(): Argument #" . ($position + $index) . " (\$$name) must be $rule");
            }
        }
        return $given;
    }

    private function __checkEscape(string $method, ?string $escape): void {
        if ($escape === null && !$this->__hasEscape) {
            $how = $method === 'setCsvControl' ? ' as its default value will change' : ', as its default value will change, either explicitly or via SplFileObject::setCsvControl()';
            __tine_report(E_DEPRECATED, "SplFileObject::$method(): the \$escape parameter must be provided$how");
        }
    }

    public function rewind(): void {
        if (!rewind($this->__stream())) {
            throw new RuntimeException('Cannot rewind file ' . parent::getPathname());
        }
        $this->__forget();
        $this->__number = 0;
        if ($this->__flags & self::READ_AHEAD) {
            $this->__tine_readItem();
        }
    }

    public function valid(): bool {
        return $this->__flags & self::READ_AHEAD ? $this->__line !== null : $this->__stream !== null && !feof($this->__stream);
    }

    public function current(): string|array|false {
        if ($this->__line === null) {
            $this->__tine_readItem();
        }
        return $this->__fields ?? $this->__line ?? false;
    }

    public function key(): int {
        return $this->__number;
    }

    public function next(): void {
        $this->__forget();
        if ($this->__flags & self::READ_AHEAD) {
            $this->__tine_readItem();
        }
        $this->__number++;
    }

    public function seek(int $line): void {
        if ($line < 0) {
            throw new ValueError('SplFileObject::seek(): Argument #1 ($line) must be greater than or equal to 0');
        }
        self::rewind();
        for ($index = 0; $index < $line; $index++) {
            if (!$this->__tine_readItem()) {
                return;
            }
        }
        if ($line > 0 && !($this->__flags & self::READ_AHEAD)) {
            $this->__number++;
            $this->__forget();
        }
    }

    public function fgets(): string {
        $this->__tine_read(false, 1);
        return $this->__line;
    }

    public function getCurrentLine(): string {
        return self::fgets();
    }

    public function __toString(): string {
        if ($this->__line === null) {
            $this->__tine_read(false, 0);
        }
        return $this->__line;
    }

    public function fgetc(): string|false {
        $this->__forget();
        $character = __tine_fgetc($this->__stream());
        $this->__number += (int)($character === "\n");
        return $character;
    }

    public function fscanf(string $format, mixed &...$vars): array|int|null {
        $this->__tine_read(false, (int)($this->__line !== null));
        return sscanf($this->__line, $format, ...$vars);
    }

    public function fgetcsv(?string $separator = null, ?string $enclosure = null, ?string $escape = null): array|false {
        $control = $this->__controls('fgetcsv', 1, [$separator, $enclosure, $escape], $this->__control);
        $this->__checkEscape('fgetcsv', $escape);
        return $this->__tine_readFields($control[0], $control[1], $control[2]) ? $this->__fields : false;
    }

    public function fputcsv(array $fields, ?string $separator = null, ?string $enclosure = null, ?string $escape = null, string $eol = "\n"): int|false {
        $control = $this->__controls('fputcsv', 2, [$separator, $enclosure, $escape], $this->__control);
        $this->__checkEscape('fputcsv', $escape);
        return fputcsv($this->__stream(), $fields, $control[0], $control[1], $control[2], $eol);
    }

    public function setCsvControl(string $separator = ',', string $enclosure = '"', ?string $escape = null): void {
        $this->__control = $this->__controls('setCsvControl', 1, [$separator, $enclosure, $escape], $this->__control);
        $this->__checkEscape('setCsvControl', $escape);
        $this->__hasEscape = $this->__hasEscape || $escape !== null;
    }

    public function getCsvControl(): array { return $this->__control; }

    public function fseek(int $offset, int $whence = SEEK_SET): int {
        $this->__forget();
        return fseek($this->__stream(), $offset, $whence);
    }

    public function fread(int $length): string|false {
        return __tine_fread($this->__stream(), $length > 0 ? $length : throw new ValueError('SplFileObject::fread(): Argument #1 ($length) must be greater than 0'));
    }

    public function fwrite(string $data, ?int $length = null): int|false { return __tine_fwrite($this->__stream(), $data, $length); }

    public function eof(): bool { return feof($this->__stream()); }

    public function flock(int $operation, &$wouldBlock = null): bool { return flock($this->__stream(), $operation, $wouldBlock); }

    public function fflush(): bool { return fflush($this->__stream()); }

    public function ftell(): int|false { return ftell($this->__stream()); }

    public function fpassthru(): int { return fpassthru($this->__stream()); }

    public function fstat(): array { return fstat($this->__stream()); }

    public function ftruncate(int $size): bool { return ftruncate($this->__stream(), $size >= 0 ? $size : throw new ValueError('SplFileObject::ftruncate(): Argument #1 ($size) must be greater than or equal to 0')); }

    public function setFlags(int $flags): void { $this->__flags = $flags; }

    public function getFlags(): int { return $this->__flags & 15; }

    public function setMaxLineLen(int $maxLength): void {
        $this->__maxLength = $maxLength >= 0 ? $maxLength : throw new ValueError('SplFileObject::setMaxLineLen(): Argument #1 ($maxLength) must be greater than or equal to 0');
    }

    public function getMaxLineLen(): int { return $this->__maxLength; }

    public function hasChildren(): false { return false; }

    public function getChildren(): null { return null; }
}

class SplTempFileObject extends SplFileObject {
    public function __construct(int $maxMemory = 2 * 1024 * 1024) {
        parent::__construct($maxMemory < 0 ? 'php://memory' : (func_num_args() > 0 ? "php://temp/maxmemory:$maxMemory" : 'php://temp'), 'wb');
    }

    public function getPath(): string { return ''; }

    public function getFilename(): string { return parent::getPathname(); }
}
