<?php
// Endless recursion is an Error; a lost exception is reported; a fatal error in a fork ends the script.
// Real PHP runs this over model.php too, and stops at the memory limit in the same place.

function spawn(Closure $body): int {
    return function_exists('model_fork') ? model_fork($body) : fork($body());
}

function endless(int $n): int {
    return array_map(endless(...), [$n + 1])[0];
}

ini_set('memory_limit', '1G');
register_shutdown_function(function (): void { echo "shutdown\n"; });
try {
    wait(spawn(fn() => endless(0)));
} catch (Error $e) {
    echo substr($e->getMessage(), 0, 23), "\n";
}
spawn(fn() => throw new DomainException('lost'));
wait(spawn(function () {
    sched_yield();
    echo strlen(str_repeat('x', 1 << 31));
}));
echo "never\n";
