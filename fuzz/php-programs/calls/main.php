<?php
// `main.php NAME FIRST END` calls one built-in by name, once for each seed from FIRST, and prints a line for each call.

require __DIR__ . '/arguments.php';
require __DIR__ . '/others.php';

function describe(mixed $value, int $depth = 5): string {
    if (is_string($value)) {
        return '"' . addcslashes(strlen($value) > 700 ? substr($value, 0, 200) . '...' . md5($value) : $value, "\0..\37\"\\\177..\377") . '"';
    }
    if ($value instanceof Closure || (!is_array($value) && !is_object($value))) {
        return $value instanceof Closure ? 'fn' . array_search($value, callbacks(), true) : var_export($value, true);
    }
    if ($value instanceof GMP) {
        return 'GMP ' . describe(gmp_strval($value));
    }
    $parts = [];
    $isList = is_array($value) && array_is_list($value);
    foreach ($depth > 0 ? (array) $value : [] as $key => $element) {
        $parts[] = ($isList ? '' : describe($key) . '=>') . describe($element, $depth - 1);
    }
    $text = implode(',', $parts);
    return (is_object($value) ? $value::class : '') . '[' . (strlen($text) > 900 ? substr($text, 0, 800) . '...' . md5($text) : $text) . ']';
}

/** The key that `[]` would get, which printing does not show. */
function nextKey(mixed $value): string {
    if (!is_array($value) || array_key_exists(PHP_INT_MAX, $value)) {
        return '';
    }
    $current = key($value);
    try {
        $value[] = 0;
    } catch (Error) {
        return ' full';
    }
    return ' next ' . array_key_last($value) . ' at ' . describe($current);
}

function call(ReflectionFunction $function): string {
    $name = $function->name;
    $parameters = $function->getParameters();
    $most = count($parameters) + ($function->isVariadic() ? 3 : 0);
    // Without its second argument, `strtotime` looks at the clock.
    $least = $name === 'strtotime' ? 2 : $function->getNumberOfRequiredParameters();
    [$arguments, $changed] = [[], []];
    for ($index = 0, $count = max(between($least, $most), between($least, $most)); $index < $count; $index++) {
        $parameter = $parameters[min($index, count($parameters) - 1)];
        $arguments[] = argument($name, $parameter->name, (string) $parameter->getType(), $count - $index, $arguments);
        if ($parameter->isPassedByReference()) {
            $changed[] = $index;
        }
    }
    echo $name, '(', implode(', ', array_map(describe(...), $arguments)), ') => ';
    ob_start();
    try {
        $result = $name(...$arguments);
        $shown = describe($result) . nextKey($result);
        $shown .= str_starts_with($name, 'json_') ? ' ' . json_last_error_msg() : '';
        $shown .= str_starts_with($name, 'preg_') && $name !== 'preg_quote' ? ' ' . preg_last_error_msg() : '';
    } catch (Throwable $e) {
        $shown = $e::class . ' ' . describe($e->getMessage());
    }
    foreach ($changed as $index) {
        $shown .= " &$index=" . describe($arguments[$index]) . nextKey($arguments[$index]);
    }
    $printed = ob_get_clean();
    return $shown . ($printed === '' ? '' : ' ' . describe(preg_replace('/#\d+/', '#', $printed)));
}

set_error_handler(function (int $level, string $message): void {
    // These depend on the versions of the C libraries: where PCRE2 places an error, and what iconv calls a bad end.
    $message = str_replace('an incomplete multibyte', 'an illegal', $message);
    echo "<$level ", str_contains($message, 'Compilation failed') ? rtrim($message, '0..9') : $message, '>';
});
// Only a program that spells this name lets it write to properties.
assert(function_exists(strtolower('array_walk')) && array_all(SPELLED, fn (string $name): bool => function_exists($name)));
$function = new ReflectionFunction($argv[1]);
for ($seed = (int) $argv[2]; $seed < (int) $argv[3]; $seed++) {
    Dice::$state = crc32("$argv[1] $seed") % 2147483646 + 1;
    json_encode(0);
    preg_match('//', '');
    echo call($function), "\n";
}
