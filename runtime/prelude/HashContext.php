<?php

final class HashContext {
    /** The runtime reads and writes this by position. */
    private mixed $__state = null;

    private function __construct() {
    }

    public function __clone(): void {
        $this->__state = __tine_hash_state($this);
    }
}
