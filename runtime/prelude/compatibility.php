<?php

// What scripts call to tune things that a compiled command-line program does not have, and other small functions.

function set_time_limit(int $seconds): bool { return true; }

function ignore_user_abort(?bool $enable = null): int {
    static $isIgnored = 0;
    [$previous, $isIgnored] = [$isIgnored, (int)($enable ?? $isIgnored)];
    return $previous;
}

function connection_status(): int { return 0; }

function connection_aborted(): int { return 0; }

function gc_mem_caches(): int { return 0; }

/** Gives the previous size. It changes nothing that a program could see. */
function stream_set_chunk_size($stream, int $size): int {
    static $sizes = [];
    if ($size <= 0) {
        throw new ValueError('stream_set_chunk_size(): Argument #2 ($size) must be greater than 0');
    }
    $id = get_resource_id($stream);
    [$previous, $sizes[$id]] = [$sizes[$id] ?? 8192, $size];
    return $previous;
}

function stream_set_read_buffer($stream, int $size): int { return 0; }

/** Only sockets have one. */
function stream_set_timeout($stream, int $seconds, int $microseconds = 0): bool { return false; }
