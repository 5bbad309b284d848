<?php // tine:polyfill

namespace Tine\Polyfills;

/** A fork, or the main flow. */
final class Fork {
    public ?\Fiber $fiber = null;
    public bool $finished = false;
    public mixed $result = null;
    public ?\Throwable $thrown = null;
    public bool $awaited = false;
    /** A `wait_multi()` that has it threw before its turn, so its own exception is not news. */
    public bool $excused = false;
    public bool $cancelled = false;
    public bool $shielded = false;
    public bool $parked = false;
    /** When its present wait times out. */
    public float $wakeAt = INF;
    public ?Queue $queue = null;
    /** @var Fork[] Those that wait for its end. */
    public array $watchers = [];

    /** `$deadline` is that of the enclosing `fork_with_timeout()`. */
    public function __construct(public readonly int $id, public float $deadline) {}

    public function checkInterrupt(): void {
        if ($this->cancelled && !$this->shielded) {
            throw new \ForkCancelledException('The fork was cancelled');
        }
        if ($this->deadline <= Scheduler::now()) {
            throw new \ForkTimeoutException('The time given to fork_with_timeout() has run out');
        }
    }
}

final class Queue {
    public int $running = 0;
    /** @var array<int, true> By id, the latest last. */
    public array $finished = [];
    /** @var Fork[] */
    public array $watchers = [];

    public function isEmpty(): bool {
        return $this->running === 0 && $this->finished === [];
    }
}
