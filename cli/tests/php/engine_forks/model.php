<?php
// The documented behaviour of forks, on Fiber. Real PHP runs the test over this to make the expected output:
// php -d auto_prepend_file=model.php forks.php

final class ForkCancelledException extends Exception {}
final class ForkTimeoutException extends Exception {}

final class Task {
    public static array $all = [];
    public static ?Task $running = null;
    public static array $queues = [];
    public static int $finishes = 0;

    public Fiber $fiber;
    public int $finishedAs = 0;
    public bool $isCancelled = false;
    public float $deadline = INF;
    public mixed $result = null;

    public function step(): void {
        [$outer, self::$running] = [self::$running, $this];
        try {
            $this->fiber->isStarted() ? $this->fiber->resume() : $this->fiber->start();
            $this->result = $this->fiber->isTerminated() ? $this->fiber->getReturn() : null;
        } catch (Throwable $e) {
            $this->result = $e;
        }
        $this->finishedAs = $this->fiber->isTerminated() ? ++self::$finishes : 0;
        self::$running = $outer;
    }

    /** Lets the others run at least once, and until the condition holds or the time is up. */
    public static function block(Closure $condition, float $timeout = -1.0): void {
        $end = $timeout < 0 ? INF : microtime(true) + $timeout;
        $self = self::$running;
        do {
            if ($self !== null) {
                Fiber::suspend();
            }
            foreach ($self === null ? self::$all : [] as $task) {
                if ($task->fiber->isSuspended()) {
                    $task->step();
                }
            }
            if ($self?->isCancelled) {
                throw new ForkCancelledException();
            }
            if (microtime(true) > ($self?->deadline ?? $GLOBALS['deadline'] ?? INF)) {
                throw new ForkTimeoutException();
            }
        } while (!$condition() && microtime(true) < $end);
    }
}

function model_fork(Closure $body): int {
    $task = Task::$all[] = new Task();
    $id = array_key_last(Task::$all);
    [$task->fiber, $task->deadline] = [new Fiber($body), Task::$running?->deadline ?? $GLOBALS['deadline'] ?? INF];
    $task->step();
    return $id;
}

function wait_concurrently(int $id, float $timeout = -1.0): bool {
    $task = Task::$all[$id] ?? null;
    if ($task?->finishedAs === 0) {
        Task::block(fn(): bool => $task->finishedAs > 0, $timeout);
    }
    return (bool)$task?->finishedAs;
}

function wait(int|false $id, float $timeout = -1.0): mixed {
    if ($id === false || !wait_concurrently($id, $timeout)) {
        return null;
    }
    $result = Task::$all[$id]->result;
    unset(Task::$all[$id]);
    return $result instanceof Throwable ? throw $result : $result;
}

function wait_multi(array $ids): array {
    return array_map(wait(...), $ids);
}

function sched_yield(): void {
    Task::block(fn(): bool => true);
}

function sched_yield_sleep(float $seconds): void {
    Task::block(fn(): bool => false, $seconds);
}

function wait_queue_create(array $ids = []): int {
    return array_push(Task::$queues, $ids) - 1;
}

function wait_queue_push(int $queue, int $id): void {
    Task::$queues[$queue][] = $id;
}

function wait_queue_empty(int $queue): bool {
    return !array_intersect_key(Task::$all, array_flip(Task::$queues[$queue]));
}

function wait_queue_next(int $queue, float $timeout = -1.0): int|false {
    $order = fn(): array => array_filter(array_map(fn(Task $task): int => $task->finishedAs, array_intersect_key(Task::$all, array_flip(Task::$queues[$queue]))));
    if (!$order() && !wait_queue_empty($queue)) {
        Task::block($order, $timeout);
    }
    return $order() ? array_search(max($order()), $order()) : false;
}

function fork_cancel(int $id): bool {
    return Task::$all[$id]->isCancelled = Task::$all[$id]->finishedAs === 0;
}

function fork_with_timeout(float $seconds, Closure $callback): mixed {
    $GLOBALS['deadline'] = microtime(true) + $seconds;
    try {
        return $callback();
    } finally {
        unset($GLOBALS['deadline']);
    }
}

register_shutdown_function(fn() => error_get_last() ?? wait_multi(array_keys(Task::$all)));
