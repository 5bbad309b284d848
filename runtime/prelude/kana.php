<?php

final class __TineKana {
    /** The full-width forms of U+FF61 and those after it. */
    private const string WIDE = '。「」、・ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン゛゜';
    /** Flags that exclude each other. */
    public const array RIVALS = ['Aa', 'Ar', 'An', 'Ra', 'Na', 'Rr', 'Nn', 'Ss', 'Kk', 'Hh', 'Cc', 'Mm', 'HK', 'hc', 'hC', 'kc', 'kC'];

    /** What a flag replaces, and with what. */
    public static function table(string $flag, bool $joinsMarks): array {
        $shifted = static fn (int $by, array $codes): array => array_combine(array_map(static fn (int $code): string => mb_chr($code, 'UTF-8'), $codes), array_map(static fn (int $code): string => mb_chr($code + $by, 'UTF-8'), $codes));
        $hiragana = $shifted(-0x60, [...range(0x30a1, 0x30f3), 0x30fd, 0x30fe]);
        $wide = $flag === 'K' || $flag === 'H' ? self::katakana($joinsMarks) : [];
        return match ($flag) {
            'A' => $shifted(0xfee0, array_diff(range(0x21, 0x7d), [0x22, 0x27, 0x5c])),
            'R' => $shifted(0xfee0, [...range(0x41, 0x5a), ...range(0x61, 0x7a)]),
            'N' => $shifted(0xfee0, range(0x30, 0x39)),
            'S' => [' ' => "\u{3000}"],
            'M' => ['"' => '”', "'" => '’', '\\' => '￥', '~' => '￣', '¥' => '￥', '‾' => '￣'],
            'm' => ['‘' => "'", '’' => "'", '“' => '"', '”' => '"', '‾' => '~', '＼' => '\\', '￣' => '~', '￥' => '\\'],
            'K' => $wide,
            'H' => array_map(static fn (string $kana): string => $hiragana[$kana] ?? $kana, array_diff($wide, ['ヴ'])),
            'k' => array_flip(self::katakana(true)) + ['ヮ' => 'ﾜ', 'ヰ' => 'ｲ', 'ヱ' => 'ｴ'],
            'h' => array_flip(self::table('H', true)) + ['ゎ' => 'ﾜ', 'ゐ' => 'ｲ', 'ゑ' => 'ｴ'],
            'c' => $hiragana,
            'a' => array_flip(self::table('A', false)) + ['−' => '-'],
            'r', 'n', 's' => array_flip(self::table(strtoupper($flag), false)),
            'C' => array_flip($hiragana),
            'V' => [],
        };
    }

    private static function katakana(bool $joinsMarks): array {
        $table = $joinsMarks ? ['ｳﾞ' => 'ヴ'] : [];
        foreach (mb_str_split(self::WIDE, 1, 'UTF-8') as $index => $wide) {
            $table[$narrow = mb_chr(0xff61 + $index, 'UTF-8')] = $wide;
            $marks = match (true) { !$joinsMarks => [], $index >= 21 && $index <= 35 => ['ﾞ'], $index >= 41 && $index <= 45 => ['ﾞ', 'ﾟ'], default => [] };
            foreach ($marks as $step => $mark) {
                $table[$narrow . $mark] = mb_chr(mb_ord($wide, 'UTF-8') + $step + 1, 'UTF-8');
            }
        }
        return $table;
    }
}

function mb_convert_kana(string $string, string $mode = 'KV', ?string $encoding = null): string {
    static $tables = [];
    if (!isset($tables[$mode])) {
        $invalid = static fn (string $problem): Error => new ValueError("mb_convert_kana(): Argument #2 (\$mode) $problem");
        $known = strspn($mode, 'aAsSrRnNkKhHcCmMV');
        $known === strlen($mode) || throw $invalid("contains invalid flag: '$mode[$known]'");
        $pair = array_first(array_filter(__TineKana::RIVALS, static fn (string $pair): bool => str_contains($mode, $pair[0]) && str_contains($mode, $pair[1])));
        $pair === null || throw $invalid("must not combine '$pair[0]' and '$pair[1]' flags");
        $tables[$mode] = array_replace([], ...array_map(static fn (string $flag): array => __TineKana::table($flag, str_contains($mode, 'V')), str_split($mode)));
    }
    $encoding = __tine_mb_name($encoding ?? mb_internal_encoding(), 3);
    return mb_convert_encoding(strtr($encoding === 'UTF-8' ? $string : mb_convert_encoding($string, 'UTF-8', $encoding), $tables[$mode]), $encoding, 'UTF-8');
}
