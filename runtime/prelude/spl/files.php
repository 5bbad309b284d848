<?php

class SplFileInfo implements Stringable {
    private string $__path = '';
    /** Each makes an object of the class that was chosen. */
    private ?Closure $__makeInfo = null;
    private ?Closure $__makeFile = null;

    public function __construct(string $filename) {
        $this->__path = rtrim($filename, '/') ?: ($filename === '' ? '' : $filename[0]);
    }

    public function getPathname(): string {
        return $this->__path;
    }

    public function __toString(): string {
        return $this->__path;
    }

    public function getPath(): string {
        return substr($this->__path, 0, (int)strrpos($this->__path, '/'));
    }

    public function getFilename(): string {
        $slash = (int)strrpos($this->__path, '/');
        return $slash > 0 ? substr($this->__path, $slash + 1) : $this->__path;
    }

    public function getBasename(string $suffix = ''): string {
        return basename($this->__path, $suffix);
    }

    public function getExtension(): string {
        return pathinfo($this->__path, PATHINFO_EXTENSION);
    }

    public function getRealPath(): string|false {
        return realpath($this->__path);
    }

    private function stat(string $method, string $field): int {
        return (file_exists($this->__path) ? stat($this->__path) : throw new RuntimeException("SplFileInfo::$method(): stat failed for $this->__path"))[$field];
    }

    public function getSize(): int|false {
        return $this->stat('getSize', 'size');
    }

    public function getPerms(): int|false {
        return $this->stat('getPerms', 'mode');
    }

    public function getInode(): int|false {
        return $this->stat('getInode', 'ino');
    }

    public function getOwner(): int|false {
        return $this->stat('getOwner', 'uid');
    }

    public function getGroup(): int|false {
        return $this->stat('getGroup', 'gid');
    }

    public function getATime(): int|false {
        return $this->stat('getATime', 'atime');
    }

    public function getMTime(): int|false {
        return $this->stat('getMTime', 'mtime');
    }

    public function getCTime(): int|false {
        return $this->stat('getCTime', 'ctime');
    }

    public function getType(): string|false {
        return @filetype($this->__path) ?: throw new RuntimeException("SplFileInfo::getType(): Lstat failed for $this->__path");
    }

    public function getLinkTarget(): string|false {
        return is_link($this->__path) ? readlink($this->__path) : throw new RuntimeException("Unable to read link $this->__path");
    }

    public function isFile(): bool {
        return is_file($this->__path);
    }

    public function isDir(): bool {
        return is_dir($this->__path);
    }

    public function isLink(): bool {
        return is_link($this->__path);
    }

    public function isReadable(): bool {
        return is_readable($this->__path);
    }

    public function isWritable(): bool {
        return is_writable($this->__path);
    }

    public function isExecutable(): bool {
        return is_executable($this->__path);
    }

    private static function __maker(string $method, string $class, string $base): Closure {
        if (!is_a($class, $base, true)) {
            throw new TypeError("SplFileInfo::$method(): Argument #1 (\$class) must be a class name derived from $base, $class given");
        }
        return static fn (string ...$arguments): SplFileInfo => new $class(...$arguments);
    }

    public function setInfoClass(string $class = SplFileInfo::class): void {
        $this->__makeInfo = self::__maker('setInfoClass', $class, 'SplFileInfo');
    }

    public function setFileClass(string $class = SplFileObject::class): void {
        $this->__makeFile = self::__maker('setFileClass', $class, 'SplFileObject');
    }

    final protected function __passClassesTo(SplFileInfo $other): SplFileInfo {
        [$other->__makeInfo, $other->__makeFile] = [$this->__makeInfo, $this->__makeFile];
        return $other;
    }

    final protected function __infoFor(string $path): SplFileInfo {
        return $this->__passClassesTo($this->__makeInfo === null ? new SplFileInfo($path) : ($this->__makeInfo)($path));
    }

    public function getFileInfo(?string $class = null): SplFileInfo {
        return $class === null ? $this->__infoFor($this->__path) : self::__maker('getFileInfo', $class, 'SplFileInfo')($this->__path);
    }

    public function getPathInfo(?string $class = null): ?SplFileInfo {
        return $this->__path === '' ? null : $this->__passClassesTo(new SplFileInfo(dirname($this->__path)))->getFileInfo($class);
    }

    public function openFile(string $mode = 'r', bool $useIncludePath = false, $context = null): SplFileObject {
        return $this->__makeFile === null
            ? new SplFileObject('php://memory')->__open($this->__path, $mode, $useIncludePath, $context, 'SplFileInfo::openFile')
            : ($this->__makeFile)($this->__path, $mode);
    }
}

/** It is the SplFileInfo of its own current entry. */
class DirectoryIterator extends SplFileInfo implements SeekableIterator {
    private string $__folder = '';
    private bool $__isGlob = false;
    private array $__names = [];
    private int $__index = 0;

    public function __construct(string $directory) {
        $class = $this instanceof RecursiveDirectoryIterator ? RecursiveDirectoryIterator::class : ($this instanceof FilesystemIterator ? FilesystemIterator::class : self::class);
        if ($directory === '') {
            throw new ValueError("$class::__construct(): Argument #1 (\$directory) must not be empty");
        }
        $this->__isGlob = $this instanceof GlobIterator || str_starts_with($directory, 'glob://');
        $directory = str_starts_with($directory, 'glob://') ? substr($directory, 7) : $directory;
        if (!$this->__isGlob && (!is_dir($directory) || !is_readable($directory))) {
            $cause = is_dir($directory) ? 'Permission denied' : (file_exists($directory) ? 'Not a directory' : 'No such file or directory');
            throw new UnexpectedValueException("$class::__construct($directory): Failed to open directory: $cause");
        }
        $this->__folder = strlen($directory) > 1 && str_ends_with($directory, '/') ? substr($directory, 0, -1) : $directory;
        self::rewind();
    }

    public function rewind(): void {
        $names = ($this->__isGlob ? glob($this->__folder) : scandir($this->__folder, SCANDIR_SORT_NONE)) ?: [];
        $skipsDots = $this instanceof FilesystemIterator && $this->getFlags() & FilesystemIterator::SKIP_DOTS;
        $this->__names = $skipsDots ? array_values(array_diff($names, ['.', '..'])) : $names;
        $this->moveTo(0);
    }

    private function moveTo(int $index): void {
        $this->__index = $index;
        parent::__construct(self::valid() ? ($this->__isGlob ? '' : "$this->__folder/") . $this->__names[$index] : '');
    }

    public function seek(int $offset): void {
        $this->moveTo($offset <= count($this->__names) ? $offset : throw new OutOfBoundsException("Seek position $offset is out of range"));
    }

    public function next(): void {
        $this->moveTo($this->__index + 1);
    }

    public function valid(): bool {
        return isset($this->__names[$this->__index]);
    }

    public function key(): mixed {
        return $this->__index;
    }

    public function current(): mixed {
        return $this;
    }

    public function isDot(): bool {
        return self::getFilename() === '.' || self::getFilename() === '..';
    }

    public function getPath(): string {
        return $this->__isGlob ? parent::getPath() : $this->__folder;
    }

    public function getFilename(): string {
        return basename($this->__names[$this->__index] ?? '');
    }

    final protected function __total(): int {
        return count($this->__names);
    }

    public function __toString(): string {
        return self::getFilename();
    }
}

class FilesystemIterator extends DirectoryIterator {
    public const int CURRENT_MODE_MASK = 240;
    public const int CURRENT_AS_PATHNAME = 32;
    public const int CURRENT_AS_FILEINFO = 0;
    public const int CURRENT_AS_SELF = 16;
    public const int KEY_MODE_MASK = 3840;
    public const int KEY_AS_PATHNAME = 0;
    public const int KEY_AS_FILENAME = 256;
    public const int NEW_CURRENT_AND_KEY = 256;
    public const int OTHER_MODE_MASK = 28672;
    public const int SKIP_DOTS = 4096;
    public const int UNIX_PATHS = 8192;
    public const int FOLLOW_SYMLINKS = 16384;

    private int $__flags = 0;

    public function __construct(string $directory, int $flags = self::SKIP_DOTS) {
        $this->__flags = $flags;
        parent::__construct($directory);
    }

    public function getFlags(): int {
        return $this->__flags;
    }

    public function setFlags(int $flags): void {
        $this->__flags = $flags;
    }

    public function key(): string {
        return $this->__flags & self::KEY_AS_FILENAME ? parent::getFilename() : parent::getPathname();
    }

    public function current(): string|SplFileInfo|FilesystemIterator {
        if ($this->__flags & self::CURRENT_AS_PATHNAME) {
            return parent::getPathname();
        }
        return $this->__flags & self::CURRENT_AS_SELF ? $this : $this->__infoFor(parent::getPathname());
    }
}

class RecursiveDirectoryIterator extends FilesystemIterator implements RecursiveIterator {
    private string $__subPath = '';

    public function __construct(string $directory, int $flags = 0) {
        parent::__construct($directory, $flags);
    }

    public function hasChildren(bool $allowLinks = false): bool {
        $followsLinks = $allowLinks || parent::getFlags() & self::FOLLOW_SYMLINKS;
        return !parent::isDot() && parent::isDir() && ($followsLinks || !parent::isLink());
    }

    public function getChildren(): RecursiveDirectoryIterator {
        $children = new static(parent::getPathname(), parent::getFlags());
        $children->__subPath = self::getSubPathname();
        return $this->__passClassesTo($children);
    }

    public function getSubPath(): string {
        return $this->__subPath;
    }

    public function getSubPathname(): string {
        return ($this->__subPath === '' ? '' : "$this->__subPath/") . parent::getFilename();
    }
}

class GlobIterator extends FilesystemIterator implements Countable {
    public function __construct(string $pattern, int $flags = 0) {
        parent::__construct($pattern, $flags);
    }

    public function count(): int {
        return $this->__total();
    }
}
