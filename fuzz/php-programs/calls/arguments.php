<?php
// Seeded edge arguments. Text is glued from the pieces of the language that its parameter expects.

require __DIR__ . '/pieces.php';

final class Dice {
    public static int $state = 1;
}

final class Text {
    public function __toString(): string {
        return 'text';
    }
}

function between(int $low, int $high): int {
    Dice::$state = Dice::$state * 48271 % 2147483647;
    return $low + (Dice::$state >> 4) % ($high - $low + 1);
}

function oneOf(array $choices): mixed {
    return $choices[between(0, count($choices) - 1)];
}

function glued(string $language): string {
    $pieces = PIECES[$language];
    for ($text = '', $left = oneOf([0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 7, 12, 24]); $left > 0; $left--) {
        $text .= oneOf($pieces);
    }
    return $text;
}

/** A whole sample of the language, perhaps damaged, or else glued pieces. */
function text(string $language): string {
    if (!isset(SAMPLES[$language]) || (isset(PIECES[$language]) && between(0, 2) === 0)) {
        return glued($language);
    }
    $text = oneOf(SAMPLES[$language]);
    while (isset(PIECES[$language]) && between(0, 1) === 0) {
        $at = between(0, strlen($text));
        $text = substr($text, 0, $at) . (between(0, 2) > 0 ? oneOf(PIECES[$language]) : '') . substr($text, $at + between(0, 2));
    }
    return $text;
}

function callbacks(): array {
    static $callbacks = [
        fn ($a = 0, $b = 0) => $a <=> $b, fn ($a = 0, $b = 0) => $b <=> $a, fn (...$all) => $all, fn ($a = 0) => $a, fn () => 0,
        fn ($a = 0, $b = 0) => $a > $b, fn ($a = 0, $b = 0) => strcasecmp(describe($a), describe($b)), fn () => throw new Exception('callback'),
        fn ($a = 0, $b = 0) => (print describe([$a, $b])) * ($b <=> $a),
    ];
    return $callbacks;
}

function elements(int $depth): array {
    $kind = oneOf(['digit', 'digit', 'int', 'float', 'string', 'word', 'numeric', 'scalar', 'scalar', 'mixed', 'array']);
    $keys = oneOf([null, null, null, 'digit', 'word', 'key', 'key']);
    for ($array = [], $left = oneOf([0, 1, 2, 2, 3, 3, 4, 6, $depth > 0 ? 2 : 20]); $left > 0; $left--) {
        $array[$keys === null ? count($array) : value($keys)] = value($depth < 2 ? $kind : 'scalar', $depth + 1);
    }
    if (between(0, 7) === 0) {
        unset($array[(between(0, 1) ? array_key_first($array) : array_key_last($array)) ?? 0]);
    }
    return $array;
}

function value(string $kind, int $depth = 0): mixed {
    return match ($kind) {
        'null' => null,
        'bool' => between(0, 1) === 1,
        'digit' => between(-2, 6),
        'size' => oneOf([0, 1, 2, 3, 4, 5, 8, 10, 17, 64, 300, -1, -2, -7, PHP_INT_MIN]),
        'int' => between(0, 2) > 0 ? value('size') : oneOf([16, 36, 37, 127, 255, 256, 1000, 0xd800, 0x20ac, 0x110000, 2147483647, 2147483648, -2147483649, PHP_INT_MAX]),
        'float' => between(0, 3) > 0 ? oneOf(FLOATS) : between(-99999, 99999) / 10.0 ** between(0, 6),
        'string' => text(oneOf(['plain', 'plain', 'plain', 'letters', 'letters', 'unicode', 'numeric', 'html', 'escapes', 'path'])),
        'word' => oneOf(['a', 'b', 'A', 'ab', 'o', '', 'x10', 'x9']),
        'key' => value(oneOf(['digit', 'word', 'word', 'int', 'numeric'])),
        'scalar' => value(oneOf(['digit', 'int', 'float', 'string', 'word', 'numeric', 'bool', 'null'])),
        'array' => elements($depth),
        'records' => array_map(fn (): mixed => oneOf([elements(1), ['a' => value('scalar'), 'b' => value('key')], value('object')]), range(0, between(0, 3))),
        'object' => oneOf([new stdClass(), new Text(), (object) ['a' => 1, 'b' => [2]]]),
        'mixed', '' => value(oneOf(['scalar', 'scalar', 'scalar', 'scalar', 'scalar', 'array', 'array', 'object']), $depth),
        'callable' => oneOf(callbacks()),
        'GMP' => oneOf([gmp_init(value('int')), gmp_init(value('digit')), gmp_init(value('size')) * gmp_init(between(1, 999)) ** between(1, 30)]),
        'Number' => new BcMath\Number(oneOf(SAMPLES['decimal'])),
        'bytes' => substr(str_repeat(md5((string) between(0, 99), true), 9), 0, oneOf([0, 1, 4, 8, 12, 12, 15, 16, 16, 16, 17, 24, 32, 33, 130])),
        'RoundingMode' => oneOf(RoundingMode::cases()),
        'bound' => oneOf([value('size') % 1000, value('digit'), value('word'), 1.5, 0.1, -0.25, 2.0, NAN, INF, '1', '5', '2.5', 'z', ' 1', '1e1', PHP_INT_MAX]),
        'map' => array_map(fn (): mixed => oneOf([0, 0, 1, 0x7f, 0x80, 0xff, 0xffff, 0xffff, 0x10ffff, -1, '5']), range(1, oneOf([4, 4, 4, 8, 3]))),
        'options' => ['flags' => value('filter-flags'), 'options' => array_filter([
            'min_range' => value('digit'), 'max_range' => value('size'), 'default' => 'none', 'decimal' => oneOf([',', '.', '', 'ab']),
            'thousand' => oneOf([',', ' ', '']), 'regexp' => text('pattern'), 'separator' => oneOf(['-', ':', '']),
        ], fn (): bool => between(0, 3) === 0)],
        'callbacks' => [text('pattern') => oneOf([value('callable'), value('callable'), 'nothing'])],
        default => isset(NUMBERS[$kind]) ? oneOf(NUMBERS[$kind]) : (isset(FLAGS[$kind]) ? oneOf(FLAGS[$kind]) | oneOf(FLAGS[$kind]) | (between(0, 1) * oneOf(FLAGS[$kind])) : text($kind)),
    };
}

/** `$left` counts this argument and those after it. */
function argument(string $function, string $parameter, string $hint, int $left, array $earlier): mixed {
    static $rules = [];
    $rule = $rules["$function $parameter"] ??= array_find(RULES, fn (string $_, string $pattern): bool => preg_match("/^(?:$pattern)$/", "$function $parameter") === 1) ?? '';
    // Of two wrong arguments, these can report the other one.
    $isLate = $earlier !== [] && (str_starts_with($function, 'gmp_') || $parameter === 'locale');
    if ($rule !== 'moment' && !$isLate && between(0, 24) === 0) {
        return oneOf([null, true, 1.5, '3', 'x', 2, [], new Text()]);
    }
    $types = explode('|', str_replace('?', $rule === 'moment' ? '' : 'null|', $hint));
    sort($types);
    $type = oneOf($types);
    if ($rule === 'compared') {
        return value($left <= (preg_match('/_u.*_u/', $function) ? 2 : 1) ? 'callable' : 'array');
    }
    if ($rule === '' || $type === 'null') {
        // Related arguments make searches and comparisons succeed.
        $first = $earlier[0] ?? null;
        return $type === 'string' && is_string($first) && between(0, 2) === 0 ? substr($first, between(0, 3), between(1, 9)) : value($type);
    }
    $kind = oneOf(explode('|', $rule));
    return $type === 'array' && $hint !== 'array' && (isset(SAMPLES[$kind]) || isset(PIECES[$kind])) ? [value($kind), value($kind)] : value($kind);
}
