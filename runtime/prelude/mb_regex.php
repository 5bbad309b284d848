<?php

// The mb_ereg functions, on PCRE, which reads the common part of Oniguruma's syntax alike.

final class __TineRegex {
    public static string $options = 'pr';

    /** The PCRE pattern, or null after a warning or if the subject is malformed. */
    public static function compile(string $function, string $pattern, string $subject, ?string $options, string $flags = ''): ?string {
        $anchorsAtLines = true;
        foreach (str_split($options ?? self::$options) as $option) {
            $flags .= match ($option) {
                'i', 'x' => $option,
                'm', 'p' => 's',
                's', 'r', 'z' => '',
                'l', 'n', 'j', 'u', 'g', 'c', 'b', 'd' => throw new Error("$function(): Tine does not support the option \"$option\""),
                default => throw new ValueError("Unsupported regex flag: '$option'"),
            };
            $anchorsAtLines = $anchorsAtLines && $option !== 's' && $option !== 'p';
        }
        if (!mb_check_encoding($subject, 'UTF-8')) {
            return null;
        }
        $translate = static fn (array $part): string => match (true) {
            $part[0] === '/' => '\/',
            $part[0] === '\h' => '\p{AHex}',
            $part[0] === '\H' => '\P{AHex}',
            isset($part[1]) => "\\x{{$part[1]}}",
            default => $part[0],
        };
        // Once a group is named, plain parentheses do not capture.
        $compiled = '/' . preg_replace_callback('~\\\\u([0-9a-fA-F]{4})|\\\\.|/~s', $translate, $pattern) . "/u$flags" . (preg_match('/\(\?<\w/', $pattern) ? 'n' : '') . ($anchorsAtLines ? 'm' : '');
        if (@preg_match($compiled, '') === false) {
            __tine_report(E_WARNING, "$function(): mbregex compile err: invalid pattern");
            return null;
        }
        return $compiled;
    }

    /** Numbered groups, then named ones; `$empty` stands for one that is empty. */
    public static function groups(array $found, string|false $empty): array {
        [$numbered, $named] = [[], []];
        foreach ($found as $key => $text) {
            if (is_int($key)) {
                $numbered[] = (string)$text === '' ? $empty : $text;
            } else {
                $named[$key] = (string)$text === '' ? false : $text;
            }
        }
        return $numbered + $named;
    }

    public static function search(string $function, string $pattern, string $string, string $flags): array {
        if ($pattern === '') {
            throw new ValueError("$function(): Argument #1 (\$pattern) must not be empty");
        }
        $compiled = self::compile($function, $pattern, $string, null, $flags);
        return $compiled !== null && preg_match($compiled, $string, $found, PREG_UNMATCHED_AS_NULL) ? self::groups($found, false) : [];
    }

    public static function replace(string $function, string $pattern, Closure $replace, string $string, ?string $options, string $flags): string|false|null {
        $compiled = self::compile($function, $pattern, $string, $options, $flags);
        if ($compiled === null) {
            return mb_check_encoding($string, 'UTF-8') ? false : null;
        }
        return preg_replace_callback($compiled, $replace, $string, flags: PREG_UNMATCHED_AS_NULL) ?? false;
    }

    public static function template(string $replacement): Closure {
        return static fn (array $found): string => preg_replace_callback(
            '~\\\\(?|(\d)|k<(\w+)>|k\'(\w+)\'|\\\\)~',
            static fn (array $use): string => array_key_exists($use[1] ?? '', $found) ? (string)$found[$use[1]] : $use[0],
            $replacement,
        );
    }
}

function mb_ereg(string $pattern, string $string, &$matches = null): bool {
    return (bool)($matches = __TineRegex::search('mb_ereg', $pattern, $string, ''));
}

function mb_eregi(string $pattern, string $string, &$matches = null): bool {
    return (bool)($matches = __TineRegex::search('mb_eregi', $pattern, $string, 'i'));
}

function mb_ereg_match(string $pattern, string $string, ?string $options = null): bool {
    $compiled = __TineRegex::compile('mb_ereg_match', $pattern, $string, $options, 'A');
    return $compiled !== null && preg_match($compiled, $string);
}

function mb_ereg_replace(string $pattern, string $replacement, string $string, ?string $options = null): string|false|null {
    return __TineRegex::replace('mb_ereg_replace', $pattern, __TineRegex::template($replacement), $string, $options, '');
}

function mb_eregi_replace(string $pattern, string $replacement, string $string, ?string $options = null): string|false|null {
    return __TineRegex::replace('mb_eregi_replace', $pattern, __TineRegex::template($replacement), $string, $options, 'i');
}

function mb_ereg_replace_callback(string $pattern, callable $callback, string $string, ?string $options = null): string|false|null {
    $replace = static fn (array $found): string => (string)$callback(__TineRegex::groups($found, ''));
    return __TineRegex::replace('mb_ereg_replace_callback', $pattern, $replace, $string, $options, '');
}

function mb_split(string $pattern, string $string, int $limit = -1): array|false {
    $compiled = __TineRegex::compile('mb_split', $pattern, $string, null);
    if ($compiled === null || preg_match_all($compiled, $string, $found, PREG_OFFSET_CAPTURE) === false) {
        return false;
    }
    [$pieces, $start] = [[], 0];
    foreach ($found[0] as [$separator, $offset]) {
        if ($separator !== '' && ($limit < 0 || count($pieces) + 1 < $limit)) {
            $pieces[] = substr($string, $start, $offset - $start);
            $start = $offset + strlen($separator);
        }
    }
    $pieces[] = substr($string, $start);
    return $pieces;
}

function mb_regex_encoding(?string $encoding = null): string|bool {
    if ($encoding !== null && !in_array(strtoupper($encoding), ['UTF-8', 'UTF8'], true)) {
        throw new ValueError("mb_regex_encoding(): Argument #1 (\$encoding) must be UTF-8 in Tine, \"$encoding\" given");
    }
    return $encoding === null ? 'UTF-8' : true;
}

function mb_regex_set_options(?string $options = null): string {
    __TineRegex::compile('mb_regex_set_options', '', '', $options);
    $previous = __TineRegex::$options;
    if ($options !== null) {
        $has = static fn (string $letters): bool => strpbrk($options, $letters) !== false;
        __TineRegex::$options = ($has('i') ? 'i' : '') . ($has('x') ? 'x' : '')
            . ($has('mp') ? ($has('sp') ? 'p' : 'm') : ($has('s') ? 's' : '')) . ($has('z') ? 'z' : 'r');
    }
    return $previous;
}
