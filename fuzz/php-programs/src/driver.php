<?php
// Nothing here shows object ids or names things at run time: that would change how the programs are compiled.
final class Running { public static int $program = -1; public static int $budget = 0; }
function describe(mixed $value, int $depth): string {
    if (!is_array($value) && !is_object($value)) return strtr(var_export($value, true), "\n", '~');
    if ($value instanceof Closure || $value instanceof Generator || $value instanceof Throwable) return get_class($value);
    if ($depth === 0 || Running::$budget-- < 0) return '...';
    $text = is_object($value) ? get_class($value) . '[' : '[';
    foreach ((array) $value as $key => $element) $text .= describe($key, 0) . '=>' . describe($element, $depth - 1) . ',';
    return $text . ']';
}
function show(int $line, mixed $value): void { Running::$budget = 40; echo $line, ': ', describe($value, 4), "\n"; }
function see(mixed $value): void { echo get_debug_type($value), "\n"; }
function failed(Throwable $e): void { echo $e->getLine(), ': ', get_class($e), ' ', $e->getMessage(), "\n"; }
function any(mixed $value): mixed { return $value; }
function run(int $first): void {
    for ($number = $first; $number < COUNT; $number++) {
        echo "\n#next\n";
        flush();
        Running::$program = $number;
        try { match ($number) { PROGRAMS }; } catch (Throwable $e) { failed($e); unset($e); }
        Running::$program = -1;
        restore_error_handler();
    }
    echo "\n#next\n";
}
