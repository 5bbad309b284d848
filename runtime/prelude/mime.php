<?php

// Mail headers in the encoded words of RFC 2047.

final class __TineMime {
    public static function encoded(string $bytes, bool $isQuoted): string {
        $escape = static fn (array $byte): string => sprintf('=%02X', ord($byte[0]));
        return $isQuoted ? preg_replace_callback('~[^!*+/A-Za-z-]~', $escape, $bytes) : base64_encode($bytes);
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
    return __TineMime::decoded($string, static function (string $bytes, string $charset): ?string {
        try {
            return mb_convert_encoding($bytes, mb_internal_encoding(), $charset);
        } catch (ValueError) {
            return null;
        }
    });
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
