<?php
// The fork API. See model.php for how real PHP runs this.

function spawn(Closure $body): int {
    return function_exists('model_fork') ? model_fork($body) : fork($body());
}

function attempt(Closure $action): void {
    try {
        echo json_encode($action()), "\n";
    } catch (Throwable $e) {
        echo $e::class, "\n";
    }
}

function stepper(string $name, int $steps): string {
    for ($step = 0; $step < $steps; $step++) {
        echo "$name$step ";
        sched_yield();
    }
    return $name;
}

function sleeper(float $seconds): string {
    try {
        sched_yield_sleep($seconds);
        return 'slept';
    } finally {
        echo 'finally ';
    }
}

function depth(int $n): int {
    if ($n === 0) {
        sched_yield();
        return 0;
    }
    return 1 + depth($n - 1);
}

attempt(fn() => wait_multi(['x' => spawn(fn() => stepper('a', 2)), 7 => spawn(fn() => stepper('b', 3)), spawn(fn() => 'c')]));
attempt(function () {
    $future = spawn(fn() => sleeper(0.2));
    return [wait($future, 0.001), wait_concurrently($future), wait($future), wait($future), wait(false)];
});
attempt(function () {
    $future = spawn(fn() => throw new DomainException());
    echo 'not at fork ';
    return wait($future);
});
attempt(function () {
    $queue = wait_queue_create([spawn(fn() => 'early'), spawn(fn() => stepper('slow', 4)), spawn(fn() => 'later')]);
    wait_queue_push($queue, spawn(fn() => stepper('quick', 1)));
    $order = [wait_queue_next($queue) === wait_queue_next($queue)];
    while (!wait_queue_empty($queue)) {
        $order[] = wait(wait_queue_next($queue));
    }
    return [...$order, wait_queue_next($queue)];
});
attempt(function () {
    $future = spawn(fn() => sleeper(30));
    echo json_encode([wait_queue_next(wait_queue_create([$future]), 0.001), fork_cancel($future)]), ' ';
    wait_concurrently($future);
    return wait($future);
});
attempt(function () {
    $child = 0;
    attempt(function () use (&$child) {
        return fork_with_timeout(0.01, function () use (&$child) {
            $child = spawn(fn() => sched_yield_sleep(30));
            sleeper(30);
        });
    });
    return wait($child);
});
attempt(fn() => wait(spawn(function () {
    $items = [3, 1, 2];
    usort($items, fn(int $a, int $b): int => wait(spawn(function () use ($a, $b) { sched_yield(); return $a <=> $b; })));
    return [$items, ...(function () { yield wait(spawn(fn() => stepper('g', 1))); })()];
})));
attempt(fn() => wait(spawn(fn() => depth(100000))));

// The second exception is not reported at the end.
ini_set('display_errors', '1');
attempt(fn() => wait_multi([spawn(fn() => throw new DomainException()), spawn(fn() => throw new RangeException())]));

spawn(function () {
    sched_yield();
    echo "unfinished forks run to their end\n";
});
echo "end of the script\n";
