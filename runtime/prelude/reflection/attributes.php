<?php

/** For things with a __tineKey(), as the compiler's lower/annotations.rs spells it, and a __tineTarget(). */
trait __TineAnnotated {
    public function getDocComment(): string|false { return __tine_annotation('getDocComment', $this->__tineKey()) ?? false; }

    public function getAttributes(?string $name = null, int $flags = 0): array {
        $all = __tine_annotation('getAttributes', $this->__tineKey()) ?? [];
        $counts = array_count_values(array_map(strtolower(...), array_column($all, 0)));
        $attributes = [];
        foreach ($all as [$class, $arguments]) {
            $isWanted = match (true) {
                $name === null => true,
                $flags === ReflectionAttribute::IS_INSTANCEOF => is_a($class, $name, true),
                default => strcasecmp($class, ltrim($name, '\\')) === 0,
            };
            if ($isWanted) {
                $attributes[] = ReflectionAttribute::__tineMake($class, $arguments, $this->__tineTarget(), $counts[strtolower($class)] > 1);
            }
        }
        return $attributes;
    }
}

class ReflectionAttribute implements Reflector {
    public const int IS_INSTANCEOF = 2;
    private const array TARGETS = [1 => 'class', 2 => 'function', 4 => 'method', 8 => 'property', 16 => 'class constant', 32 => 'parameter', 64 => 'constant'];
    /** The targets of PHP's own attributes. */
    private const array OWN = [
        'Attribute' => 1, 'AllowDynamicProperties' => 1, 'ReturnTypeWillChange' => 4, 'SensitiveParameter' => 32, 'Override' => 12, 'Deprecated' => 87,
        'NoDiscard' => 6, 'DelayedTargetValidation' => 127,
    ];

    public string $name;
    private ?Closure $__arguments;
    private int $__target;
    private bool $__isRepeated;

    private function __construct() {
    }

    public static function __tineMake(string $name, ?Closure $arguments, int $target, bool $isRepeated): self {
        $attribute = new self();
        [$attribute->name, $attribute->__arguments, $attribute->__target, $attribute->__isRepeated] = func_get_args();
        return $attribute;
    }

    public function getName(): string { return $this->name; }

    public function __toString(): string { return __TineDescription::ofAttribute($this); }

    public function getTarget(): int { return $this->__target; }

    public function isRepeated(): bool { return $this->__isRepeated; }

    public function getArguments(): array { return $this->__arguments === null ? [] : ($this->__arguments)(); }

    public function newInstance(): object {
        if (!class_exists($this->name)) {
            throw new Error("Attribute class \"$this->name\" not found");
        }
        $class = new ReflectionClass($this->name);
        $flags = self::OWN[$class->name] ?? null;
        if ($flags === null) {
            $marker = $class->getAttributes(Attribute::class)[0] ?? throw new Error("Attempting to use non-attribute class \"$class->name\" as attribute");
            $flags = new Attribute(...$marker->getArguments())->flags;
        }
        if (!($flags & $this->__target)) {
            $allowed = implode(', ', array_filter(self::TARGETS, fn(int $bit): bool => (bool)($flags & $bit), ARRAY_FILTER_USE_KEY));
            throw new Error("Attribute \"$this->name\" cannot target " . self::TARGETS[$this->__target] . " (allowed targets: $allowed)");
        }
        if ($this->__isRepeated && !($flags & Attribute::IS_REPEATABLE)) {
            throw new Error("Attribute \"$this->name\" must not be repeated");
        }
        return new $this->name(...$this->getArguments());
    }
}
