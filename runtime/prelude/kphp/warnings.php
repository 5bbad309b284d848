<?php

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
