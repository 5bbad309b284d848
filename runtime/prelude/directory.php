<?php

final class Directory {
    public readonly string $path;
    public readonly mixed $handle;

    public function __construct() {
        throw new Error('Cannot directly construct Directory, use dir() instead');
    }

    public function __open(string $path, mixed $handle): Directory {
        [$this->path, $this->handle] = [$path, $handle];
        return $this;
    }

    public function read(): string|false {
        return readdir($this->handle);
    }

    public function rewind(): void {
        rewinddir($this->handle);
    }

    public function close(): void {
        closedir($this->handle);
    }
}

function dir(string $directory, $context = null): Directory|false {
    $handle = __tine_open_directory($directory, $context);
    return $handle === false ? false : __tine_reflect_instance(Directory::class)->__open($directory, $handle);
}
