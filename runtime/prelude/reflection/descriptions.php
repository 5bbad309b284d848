<?php

/** What Reflection's objects give as strings. Each part starts at the margin, and its container indents it. */
final class __TineDescription {
    private static function indented(string $text, int $width): string {
        $margin = str_repeat(' ', $width);
        return implode("\n", array_map(static fn (string $line): string => $line === '' ? '' : $margin . $line, explode("\n", $text)));
    }

    /** The later lines of a doc comment stay as they were written, so their breaks are hidden until the end. */
    private static function comment(Reflector $subject): string {
        $comment = $subject->getDocComment();
        return $comment === false ? '' : strtr($comment, "\n", "\1") . "\n";
    }

    private static function finished(string $text): string {
        return strtr($text, "\1", "\n");
    }

    private static function section(string $title, array $parts, string $between = ''): string {
        return "\n  - $title [" . count($parts) . "] {\n" . self::indented(implode($between, $parts), 4) . "  }\n";
    }

    public static function briefly(mixed $value): string {
        return is_array($value) ? 'Array' : (is_object($value) ? 'Object' : (string)$value);
    }

    private static function value(mixed $value): string {
        if (!is_array($value)) {
            return match (true) {
                is_string($value) => "'" . str_replace('\033', '\e', addcslashes($value, "\0..\37\\\177..\377")) . "'",
                $value instanceof UnitEnum => '\\' . $value::class . "::$value->name",
                is_object($value) => 'object(' . $value::class . ')',
                default => var_export($value, true),
            };
        }
        [$parts, $isList] = [[], array_is_list($value)];
        foreach ($value as $key => $element) {
            $parts[] = ($isList ? '' : self::value($key) . ' => ') . self::value($element);
        }
        return '[' . implode(', ', $parts) . ']';
    }

    public static function ofParameter(ReflectionParameter $parameter, ?string $default): string {
        $text = ($parameter->isOptional() ? '<optional> ' : '<required> ') . ($parameter->hasType() ? "{$parameter->getType()} " : '');
        $text .= ($parameter->isPassedByReference() ? '&' : '') . ($parameter->isVariadic() ? '...$' : '$') . $parameter->name;
        if ($parameter->isDefaultValueAvailable()) {
            $text .= ' = ' . ($default ?? self::value($parameter->getDefaultValue()));
        }
        return "Parameter #{$parameter->getPosition()} [ $text ]";
    }

    public static function ofAttribute(ReflectionAttribute $attribute): string {
        $parts = [];
        foreach ($attribute->getArguments() as $name => $value) {
            $parts[] = 'Argument #' . count($parts) . ' [ ' . (is_string($name) ? "$name = " : '') . self::value($value) . " ]\n";
        }
        return "Attribute [ $attribute->name ]" . ($parts ? ' {' . self::section('Arguments', $parts) . "}\n" : "\n");
    }

    public static function ofProperty(ReflectionProperty $property, bool $isWhole = true): string {
        $words = $property->isDynamic() ? ['<dynamic>', 'public'] : Reflection::getModifierNames($property->getModifiers() & ~ReflectionProperty::IS_VIRTUAL);
        $text = implode(' ', $words) . ($property->isVirtual() ? ' virtual' : '') . ($property->hasType() ? " {$property->getType()}" : '') . " \$$property->name";
        $text .= !$property->isDynamic() && $property->hasDefaultValue() ? ' = ' . self::value($property->getDefaultValue()) : '';
        $text .= $property->hasHooks() ? ' { ' . implode('; ', array_keys($property->getHooks())) . '; }' : '';
        $text = self::comment($property) . "Property [ $text ]\n";
        return $isWhole ? self::finished($text) : $text;
    }

    public static function ofConstant(ReflectionClassConstant $constant, bool $isWhole = true): string {
        $value = $constant->getValue();
        $words = implode(' ', [...Reflection::getModifierNames($constant->getModifiers()), $constant->getType() ?? get_debug_type($value)]);
        $text = self::comment($constant) . "Constant [ $words $constant->name ] { " . self::briefly($value) . " }\n";
        return $isWhole ? self::finished($text) : $text;
    }

    /** Of a class, a method or a function. */
    public static function extension(Reflector $subject): string|false {
        $kind = $subject instanceof ReflectionFunction ? __TineExtension::FUNCTION : __TineExtension::CLASS_NAME;
        return $subject->isInternal() ? __TineExtension::of($kind, $subject->class ?? $subject->name) : false;
    }

    private static function origin(Reflector $subject): string {
        return $subject->isInternal() ? 'internal:' . self::extension($subject) : 'user';
    }

    private static function relations(ReflectionMethod $method): string {
        $parent = $method->getDeclaringClass()->getParentClass();
        $overwritten = $parent !== false && $parent->hasMethod($method->name) ? $parent->getMethod($method->name) : null;
        $text = match (true) {
            strcasecmp($method->class, ltrim($method->__tineSubject()[0], '\\')) !== 0 => ", inherits $method->class",
            $overwritten !== null && !$overwritten->isPrivate() => ", overwrites $overwritten->class",
            default => '',
        };
        return $text . ($method->hasPrototype() ? ", prototype {$method->getPrototype()->class}" : '') . ($method->isConstructor() ? ', ctor' : '');
    }

    public static function ofFunction(ReflectionFunctionAbstract $function, bool $isWhole = true): string {
        $notes = self::origin($function) . ($function->isDeprecated() ? ', deprecated' : '');
        if ($function instanceof ReflectionMethod) {
            $words = Reflection::getModifierNames($function->getModifiers() & ~7);
            $words = implode(' ', [...$words, ...Reflection::getModifierNames($function->getModifiers() & 7)]);
            $text = "Method [ <$notes" . self::relations($function) . "> $words method ";
        } else {
            $text = ($function->isClosure() ? 'Closure' : 'Function') . " [ <$notes> " . ($function->isStatic() ? 'static ' : '') . 'function ';
        }
        $text = self::comment($function) . $text . ($function->returnsReference() ? '&' : '') . "$function->name ] {\n";
        $text .= $function->isInternal() ? '' : "  @@ {$function->getFileName()} {$function->getStartLine()} - {$function->getEndLine()}\n";
        $bound = [];
        foreach ($function->getClosureUsedVariables() as $name => $_) {
            $bound[] = '  Variable #' . count($bound) . " [ \$$name ]\n";
        }
        $text .= $bound ? self::section('Bound Variables', $bound) : '';
        $parameters = array_map(static fn (ReflectionParameter $parameter): string => "$parameter\n", $function->getParameters());
        $text .= $parameters || $function->hasReturnType() || $function->isInternal() ? self::section('Parameters', $parameters) : '';
        $text .= $function->hasTentativeReturnType() ? "  - Tentative return [ {$function->getTentativeReturnType()} ]\n" : '';
        $text .= ($function->hasReturnType() ? "  - Return [ {$function->getReturnType()} ]\n" : '') . "}\n";
        return $isWhole ? self::finished($text) : $text;
    }

    private static function heading(ReflectionClass $class, bool $isOfObject): string {
        $kind = match (true) { $class->isInterface() => 'interface', $class->isTrait() => 'trait', $class->isEnum() => 'enum', default => 'class' };
        $words = $kind === 'class' ? Reflection::getModifierNames($class->getModifiers()) : [];
        $text = ($isOfObject ? 'Object of class' : ucfirst($kind)) . ' [ <' . self::origin($class) . '> ';
        $isHooked = array_any($class->getProperties(), static fn (ReflectionProperty $property, int $_): bool => $property->hasHooks());
        $text .= ($class->isIterable() || $isHooked ? '<iterateable> ' : '') . implode(' ', [...$words, $kind, $class->name]);
        $text .= $class->isEnum() && $class->hasProperty('value') ? ": {$class->getProperty('value')->getType()}" : '';
        $text .= $class->getParentClass() === false ? '' : " extends {$class->getParentClass()->name}";
        $text .= $class->getInterfaceNames() ? ($class->isInterface() ? ' extends ' : ' implements ') . implode(', ', $class->getInterfaceNames()) : '';
        return "$text ] {\n" . ($class->isInternal() ? '' : "  @@ {$class->getFileName()} {$class->getStartLine()}-{$class->getEndLine()}\n");
    }

    public static function ofClass(ReflectionClass $class, bool $isOfObject): string {
        $parts = ['Enum cases' => [], 'Constants' => [], 'Static properties' => [], 'Static methods' => [], 'Properties' => [], 'Dynamic properties' => [], 'Methods' => []];
        foreach ($class->getReflectionConstants() as $constant) {
            if ($constant->isEnumCase()) {
                $case = $constant->getValue();
                $parts['Enum cases'][] = self::comment($constant) . "Case $constant->name" . ($case instanceof BackedEnum ? " = $case->value\n" : "\n");
            } else {
                $parts['Constants'][] = self::ofConstant($constant, false);
            }
        }
        foreach ($class->getProperties() as $property) {
            $parts[$property->isStatic() ? 'Static properties' : ($property->isDynamic() ? 'Dynamic properties' : 'Properties')][] = self::ofProperty($property, false);
        }
        foreach ($class->getMethods() as $method) {
            $parts[$method->isStatic() ? 'Static methods' : 'Methods'][] = self::ofFunction($method, false);
        }
        $text = self::comment($class) . self::heading($class, $isOfObject);
        foreach ($parts as $title => $members) {
            if (($title !== 'Enum cases' || $members) && ($title !== 'Dynamic properties' || $isOfObject)) {
                $text .= self::section($title, $members, str_ends_with($title, 'ethods') ? "\n" : '');
            }
        }
        return self::finished("$text}\n");
    }
}
