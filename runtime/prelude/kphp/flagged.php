<?php

// Part of a program only with --kphp.

function array_find(array $array, callable $callback): array {
    return __tine_find_pair($array, $callback);
}

function is_real(mixed $value): bool {
    return is_float($value);
}

function get_magic_quotes_gpc(): bool {
    return false;
}
