<?php
// The built-ins that a program must spell to have them, and functions that stand for classes, operators and streams.

const SPELLED = [
    'gmp_init', 'gmp_import', 'gmp_export', 'gmp_intval', 'gmp_strval', 'gmp_add', 'gmp_sub', 'gmp_mul', 'gmp_div_qr', 'gmp_div_q', 'gmp_div_r', 'gmp_mod', 'gmp_neg', 'gmp_abs', 'gmp_fact', 'gmp_sqrt', 'gmp_sqrtrem',
    'gmp_root', 'gmp_rootrem', 'gmp_pow', 'gmp_powm', 'gmp_perfect_square', 'gmp_perfect_power', 'gmp_prob_prime', 'gmp_gcd', 'gmp_gcdext', 'gmp_lcm', 'gmp_invert', 'gmp_kronecker', 'gmp_cmp',
    'gmp_sign', 'gmp_and', 'gmp_or', 'gmp_com', 'gmp_xor', 'gmp_testbit', 'gmp_scan0', 'gmp_scan1', 'gmp_popcount', 'gmp_hamdist', 'gmp_nextprime', 'gmp_binomial',
    'openssl_encrypt', 'openssl_decrypt', 'openssl_cipher_iv_length', 'openssl_cipher_key_length', 'openssl_digest', 'openssl_pbkdf2',
    'grapheme_strlen', 'grapheme_substr', 'grapheme_str_split', 'grapheme_extract', 'grapheme_levenshtein', 'grapheme_strpos', 'grapheme_stripos',
    'grapheme_strrpos', 'grapheme_strripos', 'grapheme_strstr', 'grapheme_stristr', 'normalizer_normalize', 'normalizer_is_normalized',
    'mb_decode_mimeheader', 'mb_convert_kana', 'metaphone', 'crypt', 'date_sun_info',
];

function operate(mixed $a, string $symbol, mixed $b): mixed {
    $isCount = in_array($symbol, ['**', '<<', '>>'], true);
    if ($isCount && !is_array($b) && (!is_object($b) || !$b instanceof stdClass) && strlen(@strval($b)) > 3) {
        return null;
    }
    $list = [$a];
    return match ($symbol) {
        '+' => $a + $b, '-' => $a - $b, '*' => $a * $b, '/' => $a / $b, '%' => $a % $b, '**' => $a ** $b, '&' => $a & $b, '|' => $a | $b, '^' => $a ^ $b,
        '<<' => $a << $b, '>>' => $a >> $b, '~' => [-$b, ~$a], '<=>' => $a <=> $b, '==' => $a == $b, '<' => [$a < $b, $a >= $b], '++' => [++$a, --$list[0]],
        '%=' => $list[0] %= $b, default => [$a ? 'yes' : 'no', empty($b), (int) $a, (float) $a, serialize($a), json_encode($a), print_r($a, true)],
    };
}

function call_number(BcMath\Number $number, string $method, mixed ...$arguments): mixed {
    $isSmall = array_all($arguments, fn (mixed $value): bool => is_array($value) || strlen(@strval($value)) < 5);
    $isSmall = $isSmall && array_all(array_slice($arguments, $method === 'powmod' ? 2 : 1), fn (mixed $value): bool => is_int($value ?? 0));
    return $isSmall ? $number->$method(...array_slice($arguments, 0, new ReflectionMethod($number, $method)->getNumberOfParameters())) : null;
}

function round_trip(string $data, string $cipher_algo, string $key, int $options, string $iv, string $associated, int $tag_length): array {
    $encrypted = openssl_encrypt($data, $cipher_algo, $key, $options, $iv, $tag, $associated, $tag_length);
    return [$encrypted, $tag, $encrypted === false ? null : openssl_decrypt((string) $encrypted, $cipher_algo, $key, $options, $iv, $tag, $associated)];
}

function read_data(string $url): array {
    $stream = fopen("data:$url", 'r');
    return $stream ? [stream_get_contents($stream), stream_get_meta_data($stream)] : [];
}

function parse_uri(string $uri, ?string $base): ?array {
    $parsed = Uri\Rfc3986\Uri::parse($uri, $base === null ? null : Uri\Rfc3986\Uri::parse("s:$base"));
    return $parsed ? [$parsed->toRawString(), $parsed->toString(), $parsed->getPath(), $parsed->getHost()] : null;
}
