<?php
// The raw RPC calls that are made of the primitive ones.

/** Wraps the call that is stored next in `rpcDestActor` or, with flags, `rpcDestActorFlags`. */
function store_header(mixed $actor_id, int $flags = 0): bool {
    store_nat($flags === 0 ? 0x7568aabd : 0xf0a5acf7);
    store_long((int)$actor_id);
    return $flags === 0 || store_int($flags);
}

/** `$pattern` has a letter for each value: `s` string, `l` long, `i` or `d` int, `f` double. */
function store_many(string $pattern, mixed ...$values): bool {
    if (strlen($pattern) !== count($values) || strspn($pattern, 'slidf') !== strlen($pattern)) {
        warning("store_many(): The pattern '$pattern' must have one of the letters s, l, i, d and f for each value");
        return false;
    }
    foreach (array_values($values) as $index => $value) {
        match ($pattern[$index]) {
            's' => store_string((string)$value),
            'l' => store_long((int)$value),
            'f' => store_double((float)$value),
            default => store_int((int)$value),
        };
    }
    return true;
}

/** A string of TL2: a size of 1, 3 or 9 bytes, and no padding. */
function store_string2(string $value): bool {
    $size = strlen($value);
    if ($size < 254) {
        store_byte($size);
    } else {
        store_raw($size < 254 + 65536 ? pack('Cv', 254, $size - 254) : pack('CP', 255, $size));
    }
    return store_raw($value);
}

function fetch_string2(): string {
    $size = fetch_byte();
    return fetch_raw($size < 254 ? $size : ($size === 254 ? 254 + fetch_byte() + 256 * fetch_byte() : fetch_long()));
}

function fetch_string_as_int(): int {
    return (int)fetch_string();
}

function rpc_get_synchronously(int $query_id): string|false {
    __tine_rpc_wait_alone([$query_id]);
    return rpc_get($query_id);
}
