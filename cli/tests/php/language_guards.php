<?php
// Errors and warnings that depend on what is still alive, or on what was never set.

final class Counter {
    public int $count = 1;
}

function throughReference(): void {
    $counter = new Counter();
    $count = &$counter->count;
    $count = [];
}

function onBoolean(bool $flag): void {
    $flag->run();
}

function unsetInNothing(): void {
    unset($missing[1]);
}

set_error_handler(fn(int $level, string $message): bool => (bool)print("$message\n"));
foreach ([throughReference(...), fn() => onBoolean(true), unsetInNothing(...)] as $attempt) {
    try {
        $attempt();
    } catch (Error $error) {
        echo $error->getMessage(), "\n";
    }
}
