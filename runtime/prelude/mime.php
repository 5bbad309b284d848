<?php

// Mail headers in the encoded words of RFC 2047.

final class __TineMime {
    public static function encoded(string $bytes, bool $isQuoted): string {
        $escape = static fn (array $byte): string => sprintf('=%02X', ord($byte[0]));
        return $isQuoted ? preg_replace_callback('~[^!*+/A-Za-z-]~', $escape, $bytes) : base64_encode($bytes);
    }

    /** The text of a word as mbstring reads it, or null if its charset is unknown. */
    public static function word(string $charset, string $scheme, string $payload): ?string {
        if (strtoupper($scheme) === 'Q') {
            $unquote = static fn (array $found): string => isset($found[1]) ? hex2bin($found[1]) : (strpbrk($found[0][1], "\r\n") ? '' : '=');
            $bytes = preg_replace_callback('/=(?:([\da-fA-F]{2})|\r\n|[\r\n](?=.)|..)/s', $unquote, strtr($payload, '_', ' '));
        } else {
            // What is no digit becomes a question mark at once, ahead of the digits that wait for their group to fill.
            [$bytes, $group] = ['', ''];
            foreach (str_split(str_replace(["\r", "\n", ' ', "\t", '='], '', $payload)) as $digit) {
                ctype_alnum($digit) || $digit === '+' || $digit === '/' ? $group .= $digit : $bytes .= '?';
                [$bytes, $group] = strlen($group) === 4 ? [$bytes . base64_decode($group), ''] : [$bytes, $group];
            }
            $bytes .= base64_decode($group);
        }
        try {
            return mb_convert_encoding($bytes, mb_internal_encoding(), __tine_mb_name($charset));
        } catch (ValueError) {
            return null;
        }
    }

    /** `$convert` takes a word's bytes and charset, and gives null to leave the word as it is. */
    public static function decoded(string $header, Closure $convert): string {
        $word = '=\?([^?*]+)(?:\*[^?]*)?\?([BbQq])\?([^?]*)\?=';
        $decode = static fn (array $found): string => $convert(
            strtoupper($found[2]) === 'B' ? base64_decode($found[3]) : quoted_printable_decode(strtr($found[3], '_', ' ')),
            $found[1],
        ) ?? $found[0];
        return preg_replace_callback("/$word(?:\\s+(?=$word))?/", $decode, preg_replace('/[\r\n]\s*/', ' ', rtrim($header, "\r\n")));
    }
}

function mb_encode_mimeheader(string $string, ?string $charset = null, ?string $transfer_encoding = null, string $newline = "\r\n", int $indent = 0): string {
    $charset = mb_preferred_mime_name($charset ?? 'UTF-8');
    $isQuoted = strtoupper($transfer_encoding[0] ?? 'B') === 'Q';
    if (preg_match('/^ *[!-<>@-^`-~]*$/D', $string)) {
        return $string;
    }
    // Plain words stay as they are, up to the first that is not.
    [$out, $column, $at] = ['', $indent < 0 || $indent >= 74 ? 0 : $indent, 0];
    while ($at < strlen($string)) {
        $isPlain = preg_match('/\G *+[!-<>@-^`-~]*(?= |$)/D', $string, $found, 0, $at) && (strlen($found[0]) < 74 || $at + strlen($found[0]) === strlen($string));
        if ($isPlain ? $column + strlen($found[0]) > 74 && ($out !== '' || $at + strlen($found[0]) < strlen($string)) : $column + strlen($charset) > 55) {
            [$out, $column] = ["$out$newline ", 0];
        } elseif ($out !== '') {
            [$out, $column] = ["$out ", $column + 1];
        }
        if (!$isPlain) {
            break;
        }
        [$out, $column, $at] = [$out . $found[0], $column + strlen($found[0]), $at + strlen($found[0]) + 1];
    }
    [$prefix, $word] = ["=?$charset?" . ($isQuoted ? 'Q?' : 'B?'), ''];
    foreach (mb_str_split(substr($string, $at)) as $character) {
        $bytes = mb_convert_encoding($character, $charset);
        if ($word !== '' && $column + strlen($prefix . __TineMime::encoded($word . $bytes, $isQuoted)) > 73) {
            $out .= $prefix . __TineMime::encoded($word, $isQuoted) . "?=$newline ";
            [$word, $column] = ['', 0];
        }
        $word .= $bytes;
    }
    return $word === '' ? $out : $out . $prefix . __TineMime::encoded($word, $isQuoted) . '?=';
}

function mb_decode_mimeheader(string $string): string {
    [$out, $at, $to, $isSpacePending] = ['', 0, mb_internal_encoding(), false];
    while ($at < strlen($string)) {
        $text = preg_match('/\G=\?([^?]*)\?([BbQq])\?(.*?)(?:\?=|\??$)([\r\n\t ]*)/sD', $string, $found, 0, $at) ? __TineMime::word($found[1], $found[2], $found[3]) : null;
        if ($text !== null) {
            [$out, $isSpacePending] = [$out . $text, $found[4] !== ''];
        } else {
            preg_match('/\G([^\r\n][^=\r\n]*)?([\r\n][\r\n\t ]*)?/', $string, $found, PREG_UNMATCHED_AS_NULL, $at);
            $isFolded = $found[2] !== null && $at + strlen($found[0]) < strlen($string);
            $out .= mb_convert_encoding(($isSpacePending ? ' ' : '') . $found[1] . ($isFolded ? ' ' : ''), $to, 'ASCII');
            $isSpacePending = false;
        }
        $at += strlen($found[0]);
    }
    return $out;
}

function iconv_mime_decode(string $string, int $mode = 0, ?string $encoding = null): string|false {
    $problem = null;
    $decoded = __TineMime::decoded($string, static function (string $bytes, string $charset) use ($encoding, &$problem): ?string {
        $text = @iconv($charset, $encoding ?? 'UTF-8', $bytes);
        if ($text === false) {
            $problem ??= @iconv($charset, $encoding ?? 'UTF-8', '') === false
                ? 'Wrong encoding, conversion from "???" to "' . ($encoding ?? 'UTF-8') . '" is not allowed'
                : 'Detected an illegal character in input string';
        }
        return $text === false ? null : $text;
    });
    if ($problem === null || $mode & ICONV_MIME_DECODE_CONTINUE_ON_ERROR) {
        return $decoded;
    }
    __tine_report($problem[0] === 'W' ? E_WARNING : E_NOTICE, "iconv_mime_decode(): $problem");
    return false;
}

function iconv_mime_decode_headers(string $headers, int $mode = 0, ?string $encoding = null): array|false {
    $fields = [];
    foreach (preg_split('/\r?\n(?![ \t])/', preg_split('/\r?\n\r?\n/', $headers, 2)[0]) as $line) {
        $line = iconv_mime_decode($line, $mode, $encoding);
        if ($line === false) {
            return false;
        }
        if (str_contains($line, ':')) {
            [$name, $value] = explode(':', $line, 2);
            $fields[$name][] = ltrim($value, " \t");
        }
    }
    return array_map(static fn (array $values): string|array => count($values) === 1 ? $values[0] : $values, $fields);
}

function iconv_mime_encode(string $field_name, string $field_value, array $options = []): string|false {
    $option = static fn (string $name, string $default): string => is_string($options[$name] ?? null) && $options[$name] !== '' ? $options[$name] : $default;
    [$from, $charset, $isQuoted] = [$option('input-charset', 'UTF-8'), $option('output-charset', 'UTF-8'), strtoupper($option('scheme', 'B')[0]) === 'Q'];
    [$width, $break] = [(int)($options['line-length'] ?? 76), (string)($options['line-break-chars'] ?? "\r\n")];
    $failed = static fn (int $level, string $problem): bool => (bool)__tine_report($level, "iconv_mime_encode(): $problem");
    if (max(strlen($field_name) + 2, strlen($charset) + 12) >= $width) {
        return $failed(E_WARNING, 'Buffer length exceeded');
    }
    if (@iconv($from, $charset, '') === false) {
        return $failed(E_WARNING, "Wrong encoding, conversion from \"$from\" to \"$charset\" is not allowed");
    }
    if (@iconv($from, $charset, $field_value) === false) {
        return $failed(E_NOTICE, 'Detected an illegal character in input string');
    }
    $characters = mb_str_split(iconv($from, 'UTF-8', $field_value), 1, 'UTF-8');
    $escape = static fn (array $byte): string => sprintf('=%02X', ord($byte[0]));
    $out = (preg_match('/[\x80-\xff]/', $field_name) ? '' : $field_name) . ': ';
    [$left, $at] = [$width - strlen($field_name) - 2, 0];
    do {
        if ($left < strlen($charset) + ($isQuoted ? 13 : 14)) {
            [$out, $left] = ["$out$break ", $width - 1];
        }
        $left -= strlen($charset) + 7;
        // As many characters as fit into a guess of bytes, which shrinks until their encoded form fits the line.
        for ($size = $isQuoted ? $left + 2 : intdiv($left, 4) * 3 - 4; true; $size -= intdiv(strlen($word) - $left + 2, 3)) {
            $count = max(0, min($size, count($characters) - $at));
            while (strlen($bytes = iconv('UTF-8', $charset, implode(array_slice($characters, $at, $count)))) > $size && $count > 0) {
                $count--;
            }
            if ($size <= 0 || $count === 0 && $characters !== []) {
                return $failed(E_WARNING, 'Buffer length exceeded');
            }
            $word = $isQuoted ? preg_replace_callback('/[^!-<>@-^`-~]/', $escape, $bytes) : base64_encode($bytes);
            if (strlen($word) <= $left) {
                break;
            }
        }
        [$out, $left, $at] = ["$out=?$charset?" . ($isQuoted ? 'Q' : 'B') . "?$word?=", $left - strlen($word), $at + $count];
    } while ($at < count($characters));
    return $out;
}
