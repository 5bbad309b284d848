<?php

abstract class RecursiveFilterIterator extends FilterIterator implements RecursiveIterator {
    public function __construct(RecursiveIterator $iterator) {
        parent::__construct($iterator);
    }

    public function hasChildren(): bool {
        return $this->__tineInner()->hasChildren();
    }

    public function getChildren(): ?RecursiveFilterIterator {
        return new static($this->__tineInner()->getChildren());
    }
}

class ParentIterator extends RecursiveFilterIterator {
    public function accept(): bool {
        return $this->__tineInner()->hasChildren();
    }
}

class RecursiveCallbackFilterIterator extends CallbackFilterIterator implements RecursiveIterator {
    public function __construct(RecursiveIterator $iterator, callable $callback) {
        parent::__construct($iterator, $callback);
    }

    public function hasChildren(): bool {
        return $this->__tineInner()->hasChildren();
    }

    public function getChildren(): RecursiveCallbackFilterIterator {
        return new static($this->__tineInner()->getChildren(), $this->__tineCallback());
    }
}

class RecursiveIteratorIterator implements OuterIterator {
    public const int LEAVES_ONLY = 0;
    public const int SELF_FIRST = 1;
    public const int CHILD_FIRST = 2;
    public const int CATCH_GET_CHILD = 16;

    // What remains to be done at a level's current element.
    private const int ADVANCE = 0;
    private const int INSPECT = 1;
    private const int DESCEND = 2;
    private const int SHOW = 3;

    /** Both from the outermost level in. */
    private array $__levels = [];
    private array $__steps = [self::INSPECT];
    private int $__mode;
    private int $__flags;
    private int $__maxDepth = -1;
    private bool $__isIterating = false;

    public function __construct(Traversable $iterator, int $mode = self::LEAVES_ONLY, int $flags = 0) {
        $iterator = $iterator instanceof IteratorAggregate ? $iterator->getIterator() : $iterator;
        if (!$iterator instanceof RecursiveIterator) {
            throw new InvalidArgumentException('An instance of RecursiveIterator or IteratorAggregate creating it is required');
        }
        $this->__levels = [$iterator];
        $this->__mode = $mode;
        $this->__flags = $flags;
    }

    public function rewind(): void {
        while (count($this->__levels) > 1) {
            array_pop($this->__levels);
            $this->endChildren();
        }
        $this->__steps = [self::INSPECT];
        $this->__levels[0]->rewind();
        if (!$this->__isIterating) {
            $this->beginIteration();
        }
        $this->__isIterating = true;
        self::next();
    }

    public function valid(): bool {
        for ($depth = self::getDepth(); $depth >= 0; $depth--) {
            if ($this->__levels[$depth]->valid()) {
                return true;
            }
        }
        if ($this->__isIterating) {
            $this->endIteration();
        }
        return $this->__isIterating = false;
    }

    public function next(): void {
        while (true) {
            $depth = self::getDepth();
            $level = $this->__levels[$depth];
            $step = $this->__steps[$depth];
            $this->__steps[$depth] = self::ADVANCE;
            if ($step === self::SHOW) {
                $this->nextElement();
                return;
            }
            if ($step === self::DESCEND) {
                $this->descend($depth);
                continue;
            }
            if ($step === self::ADVANCE) {
                $level->next();
            }
            if (!$level->valid()) {
                if ($depth === 0) {
                    return;
                }
                $this->endChildren();
                array_pop($this->__levels);
                continue;
            }
            if ($this->callHasChildren()) {
                if ($this->__maxDepth === -1 || $depth < $this->__maxDepth) {
                    $this->__steps[$depth] = self::DESCEND;
                    if ($this->__mode !== self::SELF_FIRST) {
                        continue;
                    }
                } elseif ($this->__mode === self::LEAVES_ONLY) {
                    continue;
                }
            }
            $this->nextElement();
            return;
        }
    }

    private function descend(int $depth): void {
        try {
            $children = $this->callGetChildren();
        } catch (Throwable $e) {
            if ($this->__flags & self::CATCH_GET_CHILD) {
                return;
            }
            throw $e;
        }
        if (!$children instanceof RecursiveIterator) {
            throw new UnexpectedValueException('Objects returned by RecursiveIterator::getChildren() must implement RecursiveIterator');
        }
        $this->__steps[$depth] = $this->__mode === self::CHILD_FIRST ? self::SHOW : self::ADVANCE;
        $this->__steps[$depth + 1] = self::INSPECT;
        $this->__levels[] = $children;
        $children->rewind();
        $this->beginChildren();
    }

    public function key(): mixed {
        return self::getInnerIterator()->key();
    }

    public function current(): mixed {
        return self::getInnerIterator()->current();
    }

    public function getDepth(): int {
        return count($this->__levels) - 1;
    }

    public function getSubIterator(?int $level = null): ?RecursiveIterator {
        return $this->__levels[$level ?? self::getDepth()] ?? null;
    }

    public function getInnerIterator(): RecursiveIterator {
        return $this->__levels[self::getDepth()];
    }

    public function callHasChildren(): bool {
        return (bool)self::getInnerIterator()->hasChildren();
    }

    public function callGetChildren() {
        return self::getInnerIterator()->getChildren();
    }

    public function setMaxDepth(int $maxDepth = -1): void {
        if ($maxDepth < -1) {
            throw new ValueError('RecursiveIteratorIterator::setMaxDepth(): Argument #1 ($maxDepth) must be greater than or equal to -1');
        }
        $this->__maxDepth = $maxDepth;
    }

    public function getMaxDepth(): int|false {
        return $this->__maxDepth === -1 ? false : $this->__maxDepth;
    }

    /** PHP passes unknown methods on to the current level. */
    public function __call(string $name, array $arguments): mixed {
        return __tine_forward($this, self::getInnerIterator(), $name, $arguments);
    }

    public function beginIteration(): void {
    }

    public function endIteration(): void {
    }

    public function beginChildren(): void {
    }

    public function endChildren(): void {
    }

    public function nextElement(): void {
    }
}
