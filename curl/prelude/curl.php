<?php

final class CurlHandle {
    /** The runtime reads and writes this by position. */
    private mixed $__state = null;

    public function __construct() {
        throw new Error('Cannot directly construct CurlHandle, use curl_init() instead');
    }

    public function __clone(): void {
        $this->__state = __tine_curl_state($this);
    }

    public function __debugInfo(): array {
        return [];
    }
}

final class CurlMultiHandle {
    /** The runtime reads and writes this by position. */
    private mixed $__state = null;

    public function __construct() {
        throw new Error('Cannot directly construct CurlMultiHandle, use curl_multi_init() instead');
    }

    public function __clone(): void {
        throw new Error('Trying to clone an uncloneable object of class CurlMultiHandle');
    }

    public function __debugInfo(): array {
        return [];
    }
}

/** The runtime reads the properties of this and the next by position. */
class CURLFile {
    public string $name = '';
    public string $mime = '';
    public string $postname = '';

    public function __construct(string $filename, ?string $mime_type = null, ?string $posted_filename = null) {
        $this->name = $filename;
        $this->mime = $mime_type ?? '';
        $this->postname = $posted_filename ?? '';
    }

    public function getFilename(): string {
        return $this->name;
    }

    public function getMimeType(): string {
        return $this->mime;
    }

    public function getPostFilename(): string {
        return $this->postname;
    }

    public function setMimeType(string $mime_type): void {
        $this->mime = $mime_type;
    }

    public function setPostFilename(string $posted_filename): void {
        $this->postname = $posted_filename;
    }
}

class CURLStringFile {
    public string $data;
    public string $postname;
    public string $mime;

    public function __construct(string $data, string $postname, string $mime = 'application/octet-stream') {
        $this->data = $data;
        $this->postname = $postname;
        $this->mime = $mime;
    }
}

function curl_file_create(string $filename, ?string $mime_type = null, ?string $posted_filename = null): CURLFile {
    return new CURLFile($filename, $mime_type, $posted_filename);
}
