<?php // tine:polyfill
// Tine's own prelude has a link to this file.

function kphp_backtrace(bool $pretty = true): array {
    $names = [];
    foreach (debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS) as $frame) {
        if ($names || $frame['function'] !== __FUNCTION__) {
            $names[] = isset($frame['class']) ? "$frame[class]::$frame[function]" : $frame['function'];
        }
    }
    return $names;
}

function register_kphp_on_warning_callback(callable $callback): void {
    set_error_handler(static function (int $level, string $message) use ($callback): bool {
        if (error_reporting() & $level) {
            $callback($message, array_slice(kphp_backtrace(), 1));
        }
        return false;
    }, E_WARNING | E_USER_WARNING);
}

/** A parameter `?CompileTimeLocation $location = null`, given to calculate(), tells where its function was called. */
final class CompileTimeLocation {
    private function __construct(public string $file, public string $function, public int $line) {}

    public static function calculate(?CompileTimeLocation $passed): CompileTimeLocation {
        [, $call, $caller] = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 3) + [1 => [], []];
        $function = (isset($caller['class']) ? "$caller[class]::" : '') . ($caller['function'] ?? '');
        return $passed ?? new self($call['file'] ?? '', $function, $call['line'] ?? 0);
    }
}
