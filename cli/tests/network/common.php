<?php

/** Prints values with ports and times blanked. */
function show(string $label, mixed ...$values): void {
    $text = json_encode($values, JSON_UNESCAPED_SLASHES | JSON_INVALID_UTF8_SUBSTITUTE);
    echo $label, ': ', preg_replace(['/(?<=:|port )\d{5}\b/', '/after \d+ m/'], ['PORT', 'after N m'], $text), "\n";
}

function attempt(string $label, Closure $action): void {
    try {
        show($label, $action());
    } catch (Throwable $thrown) {
        show($label, get_class($thrown), $thrown->getMessage());
    }
}

/** An address on loopback where nothing listens. */
function vacant_address(): string {
    return stream_socket_get_name(stream_socket_server('tcp://127.0.0.1:0'), false);
}

set_error_handler(function (int $level, string $message): bool {
    if (error_reporting() & $level & ~E_DEPRECATED) {
        // TLS libraries word their reasons differently.
        show('  warning', preg_replace('/(SSL operation failed|Peer certificate).*/s', 'TLS failed', $message));
    }
    return true;
});
