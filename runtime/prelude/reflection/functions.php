<?php

class ReflectionException extends Exception {}

interface Reflector extends Stringable {}

/** For things with a namespaced $name. */
trait __TineReflectedName {
    public function getName(): string {
        return $this->name;
    }

    public function inNamespace(): bool {
        return $this->getNamespaceName() !== '';
    }

    public function getNamespaceName(): string {
        return str_starts_with($this->name, '{') ? '' : substr($this->name, 0, (int)strrpos($this->name, '\\'));
    }

    public function getShortName(): string {
        return $this->inNamespace() ? substr($this->name, strrpos($this->name, '\\') + 1) : $this->name;
    }
}

/** For members with getModifiers() and a $class. */
trait __TineReflectedMember {
    public function isPublic(): bool {
        return (bool)($this->getModifiers() & 1);
    }

    public function isProtected(): bool {
        return (bool)($this->getModifiers() & 2);
    }

    public function isPrivate(): bool {
        return (bool)($this->getModifiers() & 4);
    }

    public function isFinal(): bool {
        return (bool)($this->getModifiers() & 32);
    }

    public function getDeclaringClass(): ReflectionClass {
        return new ReflectionClass($this->class);
    }
}

class Reflection {
    public static function getModifierNames(int $modifiers): array {
        $words = [64 => 'abstract', 32 => 'final', 512 => 'virtual', 1 => 'public', 2 => 'protected', 4 => 'private'];
        $words += [2048 => 'protected(set)', 4096 => 'private(set)', 16 => 'static', 128 | 65536 => 'readonly'];
        $names = [];
        foreach ($words as $bits => $word) {
            if ($modifiers & $bits) {
                $names[] = $word;
            }
        }
        return $names;
    }
}

abstract class ReflectionFunctionAbstract implements Reflector {
    use __TineAnnotated, __TineReflectedName;

    public string $name;
    /** A closure, a name, or [class, method]. */
    private mixed $__subject;
    private array $__info;

    final protected function __tineLoad(mixed $subject): array {
        $this->__subject = $subject;
        $this->__info = __tine_reflect_function($subject);
        $this->name = $this->__info['name'];
        return $this->__info;
    }

    final public function __tineSubject(): mixed {
        return $this->__subject;
    }

    final public function __tineInfo(string $key): mixed {
        return $this->__info[$key];
    }

    final public function __tineKey(): string { return $this->__tineTarget() === Attribute::TARGET_METHOD ? "{$this->__info['class']}::$this->name()" : "$this->name()"; }

    private function __tineTarget(): int { return $this->__info['class'] === null || $this->__info['closure'] ? Attribute::TARGET_FUNCTION : Attribute::TARGET_METHOD; }

    public function getEndLine(): int|false { return $this->isInternal() ? false : __tine_annotation('getEndLine', $this->__tineKey()); }

    public function isClosure(): bool {
        return $this->__subject instanceof Closure;
    }

    public function isInternal(): bool {
        return $this->__info['internal'];
    }

    public function isUserDefined(): bool {
        return !$this->__info['internal'];
    }

    public function getExtensionName(): string|false {
        return __TineDescription::extension($this);
    }

    public function getExtension(): ?ReflectionExtension {
        return $this->isInternal() ? new ReflectionExtension($this->getExtensionName()) : null;
    }

    public function isGenerator(): bool {
        return $this->__info['generator'];
    }

    public function isStatic(): bool {
        return (bool)($this->__info['modifiers'] & 16);
    }

    public function isVariadic(): bool {
        return $this->__info['parameters'][count($this->__info['parameters']) - 1]['variadic'] ?? false;
    }

    public function returnsReference(): bool {
        return $this->__info['returns_ref'];
    }

    public function getFileName(): string|false {
        return $this->__info['file'];
    }

    public function getStartLine(): int|false {
        return $this->__info['line'];
    }

    public function getClosureThis(): ?object {
        return $this->__info['this'];
    }

    public function getClosureScopeClass(): ?ReflectionClass {
        return $this->__info['scope'] === null ? null : new ReflectionClass($this->__info['scope']);
    }

    public function getClosureCalledClass(): ?ReflectionClass {
        return $this->__info['called'] === null ? null : new ReflectionClass($this->__info['called']);
    }

    public function getClosureUsedVariables(): array {
        return $this->__info['variables'];
    }

    public function getStaticVariables(): array {
        if (!$this->isClosure() && !$this->isInternal()) {
            throw new ReflectionException('Tine can list the static variables only of closures');
        }
        return $this->__info['variables'];
    }

    public function getNumberOfParameters(): int {
        return count($this->__info['parameters']);
    }

    public function getNumberOfRequiredParameters(): int {
        return $this->__info['required'];
    }

    public function getParameters(): array {
        $parameters = [];
        foreach ($this->__info['parameters'] as $position => $_) {
            $parameters[] = new ReflectionParameter($this, $position);
        }
        return $parameters;
    }

    public function hasReturnType(): bool {
        return $this->__info['returns'] !== '' && !self::hasTentativeReturnType();
    }

    public function getReturnType(): ?ReflectionType {
        return self::hasReturnType() ? ReflectionType::__tineParse($this->__info['returns']) : null;
    }

    public function isDeprecated(): bool {
        return __tine_annotation('isDeprecated', $this->__tineKey()) ?? false;
    }

    public function __toString(): string {
        return __TineDescription::ofFunction($this);
    }

    public function hasTentativeReturnType(): bool {
        return self::getTentativeReturnType() !== null;
    }

    public function getTentativeReturnType(): ?ReflectionType {
        return $this->isInternal() ? ReflectionType::__tineParse(__tine_annotation('tentative', $this->__tineKey()) ?? '') : null;
    }
}

class ReflectionFunction extends ReflectionFunctionAbstract {
    public const int IS_DEPRECATED = 2048;

    public function __construct(Closure|string $function) {
        $this->__tineLoad($function);
    }

    public function isAnonymous(): bool {
        return $this->__tineInfo('closure');
    }

    public function getClosure(): Closure {
        return Closure::fromCallable($this->__tineSubject());
    }

    public function invoke(mixed ...$args): mixed {
        return call_user_func_array($this->__tineSubject(), $args);
    }

    public function invokeArgs(array $args = []): mixed {
        return call_user_func_array($this->__tineSubject(), $args);
    }
}

class ReflectionMethod extends ReflectionFunctionAbstract {
    use __TineReflectedMember;

    public const int IS_STATIC = 16;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_FINAL = 32;

    public string $class;

    public function __construct(object|string $objectOrMethod, ?string $method = null) {
        if ($method === null) {
            __tine_report(E_DEPRECATED, 'Calling ReflectionMethod::__construct() with 1 argument is deprecated, use ReflectionMethod::createFromMethodName() instead');
            if (is_object($objectOrMethod)) {
                throw new ValueError('ReflectionMethod::__construct(): Argument #2 ($method) cannot be null when argument #1 ($objectOrMethod) is an object');
            }
            [$objectOrMethod, $method] = self::__tineSplit($objectOrMethod, '__construct(): Argument #1 ($objectOrMethod)');
        }
        if ($objectOrMethod instanceof Closure && strcasecmp($method, '__invoke') === 0) {
            $this->__tineLoad($objectOrMethod);
            [$this->name, $this->class] = ['__invoke', Closure::class];
            return;
        }
        $class = is_object($objectOrMethod) ? $objectOrMethod::class : $objectOrMethod;
        $this->class = $this->__tineLoad([$class, $method])['class'];
    }

    public static function createFromMethodName(string $method): static {
        return new static(...self::__tineSplit($method, 'createFromMethodName(): Argument #1 ($method)'));
    }

    /** @return list<string> the class and the method */
    private static function __tineSplit(string $name, string $argument): array {
        return str_contains($name, '::')
            ? explode('::', $name, 2)
            : throw new ReflectionException("ReflectionMethod::$argument must be a valid method name");
    }

    public function getModifiers(): int {
        return $this->__tineInfo('modifiers');
    }

    public function isAbstract(): bool {
        return (bool)($this->getModifiers() & self::IS_ABSTRACT);
    }

    public function isConstructor(): bool {
        return strtolower($this->name) === '__construct';
    }

    public function isDestructor(): bool {
        return strtolower($this->name) === '__destruct';
    }

    public function getClosure(?object $object = null): Closure {
        return $this->isClosure() ? $object : __tine_reflect_closure($this->__tineSubject()[0], $this->name, $object);
    }

    public function invoke(?object $object = null, mixed ...$args): mixed {
        return call_user_func_array(self::getClosure($object), $args);
    }

    public function invokeArgs(?object $object = null, array $args = []): mixed {
        return call_user_func_array(self::getClosure($object), $args);
    }

    public function setAccessible(bool $accessible): void {
        __tine_report(E_DEPRECATED, 'Method ReflectionMethod::setAccessible() is deprecated since 8.5, as it has no effect since PHP 8.1');
    }

    /** The declaration that it overrides or implements, furthest up. */
    private function __prototype(): ?ReflectionMethod {
        $class = new ReflectionClass($this->__tineSubject()[0]);
        $owners = $class->getInterfaces();
        $parent = new ReflectionClass($this->class)->getParentClass();
        foreach ($parent === false ? $owners : [...$owners, $parent] as $owner) {
            $method = $owner->hasMethod($this->name) ? $owner->getMethod($this->name) : null;
            if ($method !== null && $method->class !== $this->class && !$method->isPrivate()) {
                $method = $method->__prototype() ?? $method;
                if (!$method->isConstructor() || $method->isAbstract()) {
                    return $method;
                }
            }
        }
        return null;
    }

    public function hasPrototype(): bool {
        return $this->__prototype() !== null;
    }

    public function getPrototype(): ReflectionMethod {
        return $this->__prototype() ?? throw new ReflectionException("Method {$this->__tineSubject()[0]}::$this->name does not have a prototype");
    }
}

class ReflectionParameter implements Reflector {
    use __TineAnnotated;

    public string $name;
    private ReflectionFunctionAbstract $__function;
    private int $__position;
    private array $__info;

    public function __construct($function, int|string $param) {
        $this->__function = match (true) {
            $function instanceof ReflectionFunctionAbstract => $function,
            is_array($function) => new ReflectionMethod($function[0], $function[1]),
            is_string($function), $function instanceof Closure => new ReflectionFunction($function),
            default => new ReflectionMethod($function, '__invoke'),
        };
        foreach ($this->__function->__tineInfo('parameters') as $position => $info) {
            if ($param === $position || $param === $info['name']) {
                [$this->name, $this->__position, $this->__info] = [$info['name'], $position, $info];
                return;
            }
        }
        throw new ReflectionException('The parameter specified by its ' . (is_int($param) ? 'offset' : 'name') . ' could not be found');
    }

    public function getName(): string {
        return $this->name;
    }

    private function __tineKey(): string { return $this->__function->__tineKey() . $this->__position; }

    private function __tineTarget(): int { return Attribute::TARGET_PARAMETER; }

    public function getPosition(): int {
        return $this->__position;
    }

    public function getDeclaringFunction(): ReflectionFunctionAbstract {
        return $this->__function;
    }

    public function getDeclaringClass(): ?ReflectionClass {
        $class = $this->__function->__tineInfo('class');
        return $class === null ? null : new ReflectionClass($class);
    }

    public function hasType(): bool {
        return $this->__info['type'] !== '';
    }

    public function getType(): ?ReflectionType {
        return ReflectionType::__tineParse($this->__info['type']);
    }

    public function allowsNull(): bool {
        return $this->getType()?->allowsNull() ?? true;
    }

    public function isOptional(): bool {
        return $this->__position >= $this->__function->getNumberOfRequiredParameters();
    }

    public function isDefaultValueAvailable(): bool {
        return $this->isOptional() && !$this->isVariadic();
    }

    public function getDefaultValue(): mixed {
        return __tine_reflect_default($this->__function->__tineSubject(), $this->__position);
    }

    public function isDefaultValueConstant(): bool {
        return $this->getDefaultValueConstantName() !== null;
    }

    public function getDefaultValueConstantName(): ?string {
        $this->isDefaultValueAvailable() || throw new ReflectionException('Internal error: Failed to retrieve the default value');
        $text = __tine_annotation('default', $this->__tineKey()) ?? '';
        return $text !== '' && strpbrk($text, ' ([-~!') === false ? ltrim($text, '\\') : null;
    }

    public function __toString(): string {
        return __TineDescription::ofParameter($this, __tine_annotation('default', $this->__tineKey()));
    }

    public function isVariadic(): bool {
        return $this->__info['variadic'];
    }

    public function isPassedByReference(): bool {
        return $this->__info['by_ref'];
    }

    public function canBePassedByValue(): bool {
        return !$this->__info['by_ref'];
    }

    public function isPromoted(): bool {
        return $this->__info['promoted'];
    }

    /** The type without its question mark, for the methods that `getType` replaced. */
    private function __oldType(string $method): string {
        __tine_report(E_DEPRECATED, "Method ReflectionParameter::$method() is deprecated since 8.0, use ReflectionParameter::getType() instead");
        return ltrim($this->__info['type'], '?');
    }

    public function isArray(): bool {
        return $this->__oldType('isArray') === 'array';
    }

    public function isCallable(): bool {
        return $this->__oldType('isCallable') === 'callable';
    }

    public function getClass(): ?ReflectionClass {
        $name = explode('|', $this->__oldType('getClass'))[0];
        return $name === '' || ReflectionType::__tineParse($name)->isBuiltin() ? null : match ($name) {
            'self' => $this->getDeclaringClass(),
            'parent' => $this->getDeclaringClass()->getParentClass(),
            default => new ReflectionClass($name),
        };
    }
}
