<?php // tine:polyfill

use Tine\Polyfills\Queue;
use Tine\Polyfills\Scheduler;

/** Thrown by every wait in a fork that was given to fork_cancel(). */
final class ForkCancelledException extends Exception {}

/** Thrown by every wait under a fork_with_timeout() whose time has run out. */
final class ForkTimeoutException extends Exception {}

/**
 * Runs a call concurrently, and gives its future. Without `tine-php`, PHP has run the call to its end by now.
 */
function fork(mixed $call): int {
    return Scheduler::start(static fn(): mixed => $call);
}

/** Gives the fork's result, once, or throws what it threw. Null if the timeout runs out. */
function wait(mixed $id, float $timeout = -1.0): mixed {
    $fork = Scheduler::find($id);
    if ($fork !== null && !$fork->finished) {
        $problem = match (true) {
            $fork->awaited => 'is already being waited for',
            $fork->queue !== null => 'is unfinished and in a wait queue',
            $fork === Scheduler::current() => 'cannot wait for itself',
            default => null,
        };
        if ($problem !== null) {
            trigger_error("wait(): Future $id $problem", E_USER_WARNING);
            return null;
        }
        $fork->awaited = true;
        try {
            Scheduler::park($fork->watchers, Scheduler::deadline($timeout));
        } finally {
            $fork->awaited = false;
        }
    }
    if (!Scheduler::find($id)?->finished) {
        return null;
    }
    unset(Scheduler::$forks[$id]);
    if ($fork->queue !== null) {
        unset($fork->queue->finished[$id]);
    }
    return $fork->thrown === null ? $fork->result : throw $fork->thrown;
}

function wait_synchronously(mixed $id, float $timeout = -1.0): mixed {
    return wait($id, $timeout);
}

/** Waits for each in order, and keeps the keys. */
function wait_multi(array $ids): array {
    try {
        return array_map(wait(...), $ids);
    } catch (Throwable $thrown) {
        foreach (array_filter(array_map(Scheduler::find(...), $ids)) as $fork) {
            $fork->excused = true;
        }
        throw $thrown;
    }
}

/** Waits for the fork's end without taking its result. */
function wait_concurrently(mixed $id): bool {
    $fork = Scheduler::find($id);
    if ($fork !== null && !$fork->finished) {
        Scheduler::park($fork->watchers, INF);
    }
    return Scheduler::wasIssued($id);
}

/** Lets the other ready forks run. */
function sched_yield(): void {
    Scheduler::yieldNow();
}

/** Pauses this fork only. */
function sched_yield_sleep(float $seconds): void {
    $nobody = [];
    Scheduler::park($nobody, Scheduler::now() + $seconds);
}

/** 0 in the main flow. */
function get_running_fork_id(): int {
    return Scheduler::current()->id;
}

function get_fork_stat(mixed $id): array|false {
    $fork = Scheduler::find($id);
    $unfinished = $fork === Scheduler::current() ? 'running' : 'blocked';
    return $fork === null ? false : ['id' => $id, 'state' => $fork->finished ? 'finished' : $unfinished];
}

/** Makes the fork's present wait, and every later one, throw. False if it has finished. */
function fork_cancel(mixed $id): bool {
    $fork = Scheduler::find($id);
    if ($fork === null || $fork->finished) {
        return false;
    }
    $fork->cancelled = true;
    if (!$fork->shielded) {
        Scheduler::wake($fork);
    }
    return true;
}

/** Calls `$callback`; after `$seconds`, waits throw in it and in all the forks that it has started. */
function fork_with_timeout(float $seconds, callable $callback): mixed {
    $fork = Scheduler::current();
    $outer = $fork->deadline;
    $fork->deadline = min($outer, Scheduler::deadline($seconds));
    try {
        return $callback();
    } finally {
        $fork->deadline = $outer;
    }
}

/** Calls `$callback` out of reach of cancellation and timeouts. */
function fork_shield(callable $callback): mixed {
    $fork = Scheduler::current();
    $outer = [$fork->deadline, $fork->shielded];
    [$fork->deadline, $fork->shielded] = [INF, true];
    try {
        return $callback();
    } finally {
        [$fork->deadline, $fork->shielded] = $outer;
    }
}

function wait_queue_create(mixed $ids = []): int {
    wait_queue_push($queue_id, $ids);
    return $queue_id;
}

function wait_queue_push(mixed &$queue_id, mixed $id): void {
    $queue_id = is_int($queue_id) && isset(Scheduler::$queues[$queue_id]) ? $queue_id : count(Scheduler::$queues) + 1;
    $queue = Scheduler::$queues[$queue_id] ??= new Queue();
    foreach (array_filter((array)$id, is_int(...)) as $id) {
        $fork = Scheduler::find($id);
        if ($fork === null ? !Scheduler::wasIssued($id) : $fork->awaited || $fork->queue !== null) {
            $problem = $fork === null ? 'does not exist' : ($fork->awaited ? 'is already being waited for' : 'is already in a wait queue');
            trigger_error("wait_queue_push(): Future $id $problem", E_USER_WARNING);
        } elseif ($fork?->finished) {
            $fork->queue = $queue;
            $queue->finished[$id] = true;
            Scheduler::wakeAll($queue->watchers);
        } elseif ($fork !== null) {
            $fork->queue = $queue;
            $queue->running++;
        }
    }
}

/** Whether every member has been consumed. */
function wait_queue_empty(int $queue_id): bool {
    return (Scheduler::$queues[$queue_id] ?? null)?->isEmpty() ?? true;
}

/** The member that finished last. It stays in the queue until its result is taken. */
function wait_queue_next(int $queue_id, float $timeout = -1.0): int|false {
    [$queue, $deadline] = [Scheduler::$queues[$queue_id] ?? new Queue(), Scheduler::deadline($timeout)];
    while ($queue->finished === [] && $queue->running > 0 && Scheduler::park($queue->watchers, $deadline));
    return array_key_last($queue->finished) ?? false;
}

function wait_queue_next_synchronously(int $queue_id): int|false {
    return isset(Scheduler::$queues[$queue_id]) ? (int)wait_queue_next($queue_id) : false;
}
