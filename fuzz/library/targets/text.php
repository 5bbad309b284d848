<?php
// Parsers of text, and of the formats that describe text.

function formats(string $format, string $text): array {
    $values = [$text, -12, 1.5e300, PHP_INT_MIN, 0.1, $text, NAN, 7];
    return each_of(
        fn() => vsprintf($format, $values),
        fn() => vsprintf($format, explode(',', $text)),
        fn() => sscanf($text, $format),
        fn() => sscanf($text, $format, $a, $b),
        fn() => pack($format, $text, 258, 1.5),
        fn() => unpack($format, $text),
        fn() => unpack($format, $text, 1),
    );
}

function free_dates(string $text): array {
    $start = fn() => new DateTimeImmutable('2024-03-31 01:30', new DateTimeZone('Europe/Berlin'));
    return each_of(
        fn() => strtotime($text, 1700000000),
        fn() => date_parse($text),
        fn() => $start()->modify($text)->format('c e U z o-W'),
        fn() => $start()->diff($start()->modify($text))->format('%R %a %y %m %d %h'),
        fn() => $start()->add(new DateInterval($text))->format('c'),
        fn() => $start()->sub(DateInterval::createFromDateString($text))->format('c'),
        fn() => $start()->setTimezone(new DateTimeZone($text))->format('c e T'),
        fn() => DatePeriod::createFromISO8601String($text)->getRecurrences(),
    );
}

function date_formats(string $format, string $text): array {
    return each_of(
        fn() => date_parse_from_format($format, $text),
        fn() => date_create_from_format("!$format", $text),
        fn() => date($format, (int)$text),
        fn() => (new DateTime('@0'))->setTimezone(new DateTimeZone('America/St_Johns'))->setTimestamp((int)$text)->format($format),
        fn() => (new DateInterval('P1Y2M3DT4H'))->format($format),
    );
}

function ini(string $text): array {
    return each_of(
        fn() => parse_ini_string($text),
        fn() => parse_ini_string($text, true, INI_SCANNER_RAW),
        fn() => parse_ini_string($text, true, INI_SCANNER_TYPED),
        fn() => ini_parse_quantity($text),
    );
}

function csv(string $text, string $marks): array {
    [$separator, $quote, $escape] = [$marks[0] ?? ',', $marks[1] ?? '"', $marks[2] ?? ''];
    $stream = fopen('php://memory', 'w+');
    fputcsv($stream, $fields = explode('|', $text), ',', '"', '');
    rewind($stream);
    check($text === '' || fgetcsv($stream, null, ',', '"', '') === $fields, 'CSV reads back');
    fwrite($stream, $text);
    rewind($stream);
    for ($rows = []; $row = fgetcsv($stream, strlen($marks) > 3 ? 5 : null, $separator, $quote, $escape);) {
        $rows[] = $row;
    }
    return [$rows, str_getcsv($text, $separator, $quote, $escape)];
}

function urls(string $text): array {
    parse_str($text, $variables);
    $filters = [FILTER_VALIDATE_URL, FILTER_VALIDATE_EMAIL, FILTER_VALIDATE_IP, FILTER_VALIDATE_MAC, FILTER_VALIDATE_DOMAIN, FILTER_SANITIZE_URL];
    return each_of(
        fn() => [parse_url($text), $variables, http_build_query($variables), urldecode($text), pathinfo($text), dirname($text, 2)],
        fn() => array_map(fn(int $filter) => filter_var($text, $filter), $filters),
        fn() => filter_var($text, FILTER_VALIDATE_IP, FILTER_FLAG_GLOBAL_RANGE),
        fn() => [ip2long($text), inet_pton($text)],
        fn() => file_get_contents("data:$text"),
    );
}

function tokens(string $code): array {
    $texts = array_map(fn(array|string $token): string => is_array($token) ? $token[1] : $token, $tokens = token_get_all($code));
    check(implode($texts) === $code, 'tokens add up to the source');
    return each_of(fn() => $tokens, fn() => token_get_all($code, TOKEN_PARSE));
}

function markup(string $text, string $other): array {
    check(htmlspecialchars_decode(htmlspecialchars($text, ENT_QUOTES, 'ISO-8859-1'), ENT_QUOTES) === $text, 'HTML reads back');
    check(stripcslashes(addcslashes($text, "\0..\37\\\177..\377")) === $text, 'C escapes read back');
    return each_of(
        fn() => [strip_tags($text), strip_tags($text, $other), nl2br($text), stripslashes($text), stripcslashes($text)],
        fn() => [html_entity_decode($text, ENT_QUOTES | ENT_HTML5), html_entity_decode($text, ENT_XML1, 'ISO-8859-1')],
        fn() => htmlentities($text, ENT_SUBSTITUTE | ENT_DISALLOWED | ENT_HTML5, null, false),
        fn() => [trim($text, $other), addcslashes($text, $other), str_word_count($text, 2, $other)],
        fn() => wordwrap($text, 5, $other, true),
        fn() => [escapeshellcmd($text), escapeshellarg($text)],
    );
}

function filtered(string $bytes, string $filter): string|false {
    $stream = fopen('php://memory', 'w+');
    fwrite($stream, $bytes);
    rewind($stream);
    stream_set_chunk_size($stream, 7);
    stream_filter_append($stream, $filter, STREAM_FILTER_READ);
    return stream_get_contents($stream);
}

function encodings(string $bytes, string $choice): array {
    $names = mb_list_encodings();
    $encoding = $choice === '' ? 'UTF-8' : $names[ord($choice[0]) % count($names)];
    check(base64_decode(base64_encode($bytes), true) === $bytes, 'Base64 reads back');
    check(quoted_printable_decode(quoted_printable_encode($bytes)) === $bytes, 'quoted-printable reads back');
    return each_of(
        fn() => [base64_decode($bytes), base64_decode($bytes, true), quoted_printable_decode($bytes), convert_uudecode($bytes), hex2bin($bytes)],
        fn() => [mb_convert_encoding($bytes, 'UTF-8', $encoding), mb_convert_encoding($bytes, $encoding, 'UTF-8'), mb_detect_encoding($bytes, 'UTF-8,UTF-16,SJIS')],
        fn() => [mb_convert_case($bytes, MB_CASE_TITLE, $encoding), mb_strcut($bytes, 3, 5, $encoding), mb_str_split($bytes, 2, $encoding)],
        fn() => [mb_strimwidth($bytes, 0, 6, '.', $encoding), mb_strripos($bytes, substr($choice, 1), 0, $encoding), mb_substr($bytes, -3, 2, $encoding)],
        fn() => mb_decode_numericentity($bytes, [0, 0x10ffff, 0, 0xffffff], $encoding),
        fn() => [mb_decode_mimeheader($bytes), mb_encode_mimeheader($bytes), iconv_mime_decode_headers($bytes)],
        fn() => [filtered($bytes, 'convert.base64-decode'), filtered($bytes, 'convert.quoted-printable-decode'), zlib_decode($bytes, 1000)],
    );
}

function numbers(string $a, string $b): array {
    return each_of(
        fn() => [(int)$a, (float)$a, is_numeric($a), $a <=> $b, intval($a, 0), hexdec($a), base_convert($a, 36, 7)],
        fn() => [filter_var($a, FILTER_VALIDATE_INT, FILTER_FLAG_ALLOW_HEX | FILTER_FLAG_ALLOW_OCTAL), filter_var($a, FILTER_VALIDATE_FLOAT, FILTER_FLAG_ALLOW_THOUSAND)],
        fn() => [version_compare($a, $b), strnatcasecmp($a, $b)],
        fn() => [round((float)$a, (int)$b), number_format((float)$a, (int)$b % 400)],
        fn() => [bcadd($a, $b, 3), bcmul($a, $b, 9), bcround($a, 2), bcdiv($a, $b, 5), bcsqrt($a, 4)],
        fn() => [str_increment($a), str_decrement($a)],
    );
}

function regex(string $pattern, string $text): array {
    [$subject, $replacement] = explode('~', $text, 2) + ['', ''];
    ini_set('pcre.backtrack_limit', '2000');
    return each_of(
        fn() => [preg_match($pattern, $subject, $groups, PREG_OFFSET_CAPTURE | PREG_UNMATCHED_AS_NULL, 1), $groups],
        fn() => [preg_match_all($pattern, $subject, $groups), $groups],
        fn() => preg_replace($pattern, $replacement, $subject),
        fn() => preg_split($pattern, $subject, -1, PREG_SPLIT_DELIM_CAPTURE),
        fn() => mb_ereg_replace($pattern, $replacement, $subject),
    );
}
