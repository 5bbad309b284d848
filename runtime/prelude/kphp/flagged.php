<?php

// Part of a program only with --kphp. PHP has another array_find, and programs probe for the rest.

function array_find(array $array, callable $callback): array {
    return __tine_find_pair($array, $callback);
}

function is_real(mixed $value): bool {
    return is_float($value);
}

function get_magic_quotes_gpc(): bool {
    return false;
}

function crc32_file(string $filename): int {
    $contents = file_get_contents($filename);
    return $contents === false ? -1 : crc32($contents);
}

function xor_strings(string $first, string $second): string {
    return $first ^ $second;
}
