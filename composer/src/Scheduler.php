<?php // tine:polyfill

namespace Tine\Polyfills;

/** Runs forks on `Fiber`s, in the order in which a compiled program does. */
final class Scheduler {
    public const ID_BASE = 1_000_000_000;

    public static int $lastId = self::ID_BASE;
    /** @var array<int, Fork> Those whose result has not been taken. */
    public static array $forks = [];
    /** @var array<int, Queue> */
    public static array $queues = [];

    private static Fork $current;
    private static \SplQueue $ready;
    /** Of `[time, serial number, fork]`. Some are of waits that have ended. */
    private static \SplMinHeap $timers;
    private static int $timersSet = 0;
    private static int $running = 0;
    /** @var Fork[] Those that wait for all others to end. */
    private static array $watchers = [];

    public static function current(): Fork {
        if (!isset(self::$current)) {
            [self::$current, self::$ready, self::$timers] = [new Fork(0, INF), new \SplQueue(), new \SplMinHeap()];
        }
        return self::$current;
    }

    public static function now(): float {
        return hrtime(true) / 1e9;
    }

    /** A negative timeout, or one above a day, is no limit. */
    public static function deadline(float $timeout): float {
        return $timeout >= 0 && $timeout <= 86400 ? self::now() + $timeout : INF;
    }

    public static function find(mixed $id): ?Fork {
        return is_int($id) ? self::$forks[$id] ?? null : null;
    }

    public static function wasIssued(mixed $id): bool {
        return is_int($id) && $id > self::ID_BASE && $id <= self::$lastId;
    }

    public static function start(\Closure $call, array $arguments = []): int {
        $fork = self::$forks[++self::$lastId] = new Fork(self::$lastId, self::current()->deadline);
        self::$running++;
        $fork->fiber = new \Fiber(static function () use ($fork, $call, $arguments): void {
            try {
                $fork->result = $call(...$arguments);
            } catch (\Throwable $thrown) {
                $fork->thrown = $thrown;
            }
            $fork->finished = true;
            self::wakeAll($fork->watchers);
            if ($fork->queue !== null) {
                $fork->queue->running--;
                $fork->queue->finished[$fork->id] = true;
                self::wakeAll($fork->queue->watchers);
            }
            if (--self::$running === 0) {
                self::wakeAll(self::$watchers);
            }
        });
        unset($call, $arguments);
        self::enter($fork);
        return $fork->id;
    }

    /**
     * Parks the running fork among `$watchers` until it is woken. False if `$deadline` came first.
     *
     * @param Fork[] $watchers
     */
    public static function park(array &$watchers, float $deadline): bool {
        $fork = self::current();
        $fork->checkInterrupt();
        $watchers[$fork->id] = $fork;
        $fork->parked = true;
        $fork->wakeAt = min($deadline, $fork->deadline);
        if ($fork->wakeAt < INF) {
            self::$timers->insert([$fork->wakeAt, self::$timersSet++, $fork]);
        }
        try {
            self::leave($fork);
            if (!isset($watchers[$fork->id])) {
                return true;
            }
            $fork->checkInterrupt();
            return false;
        } finally {
            unset($watchers[$fork->id]);
            [$fork->parked, $fork->wakeAt] = [false, INF];
        }
    }

    public static function yieldNow(): void {
        $fork = self::current();
        $fork->checkInterrupt();
        self::$ready->enqueue($fork);
        self::leave($fork);
        $fork->checkInterrupt();
    }

    public static function wake(Fork $fork): void {
        if ($fork->parked) {
            $fork->parked = false;
            self::$ready->enqueue($fork);
        }
    }

    /** @param Fork[] $watchers */
    public static function wakeAll(array &$watchers): void {
        array_map(self::wake(...), $watchers);
        $watchers = [];
    }

    /** Runs the unfinished forks to their end, and reports the exceptions that nobody took. */
    public static function finish(): void {
        while (self::$running > 0) {
            self::park(self::$watchers, INF);
        }
        foreach (self::$forks as $fork) {
            $isInterruption = $fork->thrown instanceof \ForkCancelledException || $fork->thrown instanceof \ForkTimeoutException;
            if ($fork->thrown !== null && !$isInterruption && !$fork->excused) {
                trigger_error("Nobody waited for a fork that threw $fork->thrown", E_USER_WARNING);
            }
        }
    }

    private static function enter(Fork $fork): void {
        [$caller, self::$current] = [self::$current, $fork];
        $fork->fiber->isStarted() ? $fork->fiber->resume() : $fork->fiber->start();
        self::$current = $caller;
    }

    /** The main flow, and a fork that is inside a `Fiber` of the program's, cannot suspend: they run the others. */
    private static function leave(Fork $fork): void {
        if ($fork->fiber !== null && \Fiber::getCurrent() === $fork->fiber) {
            \Fiber::suspend();
            return;
        }
        $beneath = [];
        try {
            while (($next = self::next()) !== $fork) {
                if ($next->fiber?->isSuspended()) {
                    self::enter($next);
                } else {
                    $beneath[] = $next;
                }
            }
        } finally {
            array_map(self::$ready->unshift(...), array_reverse($beneath));
        }
    }

    private static function next(): Fork {
        while (!self::$timers->isEmpty()) {
            [$time, , $fork] = self::$timers->top();
            if ($fork->wakeAt === $time && ($left = $time - self::now()) > 0) {
                if (!self::$ready->isEmpty()) {
                    break;
                }
                \usleep((int)ceil(min($left, 60) * 1e6));
                continue;
            }
            self::$timers->extract();
            if ($fork->wakeAt === $time) {
                self::wake($fork);
            }
        }
        if (self::$ready->isEmpty()) {
            throw new \Error('Deadlock: every fork is waiting, and nothing can wake one');
        }
        return self::$ready->dequeue();
    }
}
