<?php

class RecursiveRegexIterator extends RegexIterator implements RecursiveIterator {
    public function __construct(RecursiveIterator $iterator, string $pattern, int $mode = self::MATCH, int $flags = 0, int $pregFlags = 0) {
        parent::__construct($iterator, $pattern, $mode, $flags, $pregFlags);
    }

    public function accept(): bool {
        $current = IteratorIterator::current();
        return is_array($current) ? $current !== [] : parent::accept();
    }

    public function hasChildren(): bool {
        return $this->__tineInner()->hasChildren();
    }

    public function getChildren(): RecursiveRegexIterator {
        return new static($this->__tineInner()->getChildren(), parent::getRegex(), parent::getMode(), parent::getFlags(), parent::getPregFlags());
    }
}

class RecursiveCachingIterator extends CachingIterator implements RecursiveIterator {
    private ?RecursiveCachingIterator $__children = null;

    public function __construct(RecursiveIterator $iterator, int $flags = self::CALL_TOSTRING) {
        parent::__construct($iterator, $flags);
    }

    final protected function __tineLookAround(bool $isValid): void {
        $this->__children = null;
        try {
            if ($isValid && $this->__tineInner()->hasChildren()) {
                $this->__children = new RecursiveCachingIterator($this->__tineInner()->getChildren(), parent::getFlags());
            }
        } catch (Throwable $e) {
            parent::getFlags() & self::CATCH_GET_CHILD || throw $e;
        }
    }

    public function hasChildren(): bool {
        return $this->__children !== null;
    }

    public function getChildren(): ?RecursiveCachingIterator {
        return $this->__children;
    }
}

class RecursiveTreeIterator extends RecursiveIteratorIterator {
    public const int BYPASS_CURRENT = 4;
    public const int BYPASS_KEY = 8;
    public const int PREFIX_LEFT = 0;
    public const int PREFIX_MID_HAS_NEXT = 1;
    public const int PREFIX_MID_LAST = 2;
    public const int PREFIX_END_HAS_NEXT = 3;
    public const int PREFIX_END_LAST = 4;
    public const int PREFIX_RIGHT = 5;

    private array $__parts = ['', '| ', '  ', '|-', '\-', ''];
    private string $__postfix = '';
    private int $__bypass = 0;

    public function __construct(RecursiveIterator|IteratorAggregate $iterator, int $flags = self::BYPASS_KEY, int $cachingIteratorFlags = CachingIterator::CATCH_GET_CHILD, int $mode = self::SELF_FIRST) {
        $iterator = $iterator instanceof IteratorAggregate ? $iterator->getIterator() : $iterator;
        parent::__construct(new RecursiveCachingIterator($iterator, $cachingIteratorFlags), $mode, $flags);
        $this->__bypass = $flags;
    }

    public function key(): mixed {
        return $this->__bypass & self::BYPASS_KEY ? parent::key() : self::getPrefix() . parent::key() . $this->__postfix;
    }

    public function current(): mixed {
        return $this->__bypass & self::BYPASS_CURRENT ? parent::current() : self::getPrefix() . self::getEntry() . $this->__postfix;
    }

    public function getPrefix(): string {
        $prefix = $this->__parts[self::PREFIX_LEFT];
        for ($level = 0, $depth = parent::getDepth(); $level <= $depth; $level++) {
            $part = $level < $depth ? self::PREFIX_MID_LAST : self::PREFIX_END_LAST;
            $prefix .= $this->__parts[$part - (int)parent::getSubIterator($level)->hasNext()];
        }
        return $prefix . $this->__parts[self::PREFIX_RIGHT];
    }

    public function setPrefixPart(int $part, string $value): void {
        if (!isset($this->__parts[$part])) {
            throw new ValueError('RecursiveTreeIterator::setPrefixPart(): Argument #1 ($part) must be a RecursiveTreeIterator::PREFIX_* constant');
        }
        $this->__parts[$part] = $value;
    }

    public function getEntry(): string {
        $entry = parent::current();
        return is_array($entry) ? 'Array' : (string)$entry;
    }

    public function setPostfix(string $postfix): void {
        $this->__postfix = $postfix;
    }

    public function getPostfix(): string {
        return $this->__postfix;
    }
}
