<?php

abstract class ReflectionType implements Stringable {
    private string $__text = '';

    /** From a type as PHP prints it. */
    public static function __tineParse(string $text): ?ReflectionType {
        if ($text === '') {
            return null;
        }
        $type = match (true) {
            str_contains($text, '|') => new ReflectionUnionType(),
            str_contains($text, '&') => new ReflectionIntersectionType(),
            default => new ReflectionNamedType(),
        };
        $type->__text = $text;
        return $type;
    }

    final protected function __tineParts(string $separator): array {
        $types = [];
        foreach (explode($separator, $this->__text) as $part) {
            $types[] = self::__tineParse(trim($part, '()'));
        }
        return $types;
    }

    public function allowsNull(): bool {
        return $this->__text[0] === '?' || $this->__text === 'mixed' || in_array('null', explode('|', $this->__text), true);
    }

    public function __toString(): string {
        return $this->__text;
    }
}

class ReflectionNamedType extends ReflectionType {
    private const array BUILT_IN = [
        'array', 'bool', 'callable', 'false', 'float', 'int', 'iterable', 'mixed', 'never', 'null', 'object', 'string', 'true', 'void',
    ];

    public function getName(): string {
        return ltrim($this->__toString(), '?');
    }

    public function isBuiltin(): bool {
        return in_array($this->getName(), self::BUILT_IN, true);
    }
}

class ReflectionUnionType extends ReflectionType {
    public function getTypes(): array {
        return $this->__tineParts('|');
    }
}

class ReflectionIntersectionType extends ReflectionType {
    public function getTypes(): array {
        return $this->__tineParts('&');
    }
}
