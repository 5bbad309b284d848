<?php

class ReflectionClass implements Reflector {
    use __TineAnnotated, __TineReflectedName;

    public const int IS_IMPLICIT_ABSTRACT = 16;
    public const int IS_EXPLICIT_ABSTRACT = 64;
    public const int IS_FINAL = 32;
    public const int IS_READONLY = 65536;
    public const int SKIP_INITIALIZATION_ON_SERIALIZE = 8;
    public const int SKIP_DESTRUCTOR = 16;

    public string $name;
    private array $__info;
    /** For a ReflectionObject, whose dynamic properties count too. */
    private ?object $__object = null;

    public function __construct(object|string $objectOrClass) {
        $this->__info = __tine_reflect_class($objectOrClass);
        $this->name = $this->__info['name'];
        if ($this instanceof ReflectionObject) {
            $this->__object = $objectOrClass;
        }
    }

    private function __tineKey(): string { return $this->name; }

    private function __tineTarget(): int { return Attribute::TARGET_CLASS; }

    public function getEndLine(): int|false { return $this->isInternal() ? false : __tine_annotation('getEndLine', $this->__tineKey()); }

    public function isInternal(): bool {
        return $this->__info['internal'];
    }

    public function isUserDefined(): bool {
        return !$this->__info['internal'];
    }

    public function isAnonymous(): bool {
        return $this->__info['anonymous'];
    }

    public function isInterface(): bool {
        return $this->__info['kind'] === 'interface';
    }

    public function isTrait(): bool {
        return $this->__info['kind'] === 'trait';
    }

    public function isEnum(): bool {
        return $this->__info['kind'] === 'enum';
    }

    public function isAbstract(): bool {
        return $this->__info['abstract'] || $this->getMethods(ReflectionMethod::IS_ABSTRACT);
    }

    public function isFinal(): bool {
        return $this->__info['final'];
    }

    public function isReadOnly(): bool {
        return $this->__info['readonly'];
    }

    public function getModifiers(): int {
        $abstract = $this->__info['abstract'] && $this->__info['kind'] === 'class' ? self::IS_EXPLICIT_ABSTRACT : 0;
        return $abstract | ($this->isFinal() ? self::IS_FINAL : 0) | ($this->isReadOnly() ? self::IS_READONLY : 0);
    }

    /** Whether objects of it exist, and its $method, if it has one, is public. */
    private function allows(string $method): bool {
        return $this->__info['kind'] === 'class' && !$this->__info['abstract'] && ($this->__info['methods'][$method] ?? 1) & 1;
    }

    public function isInstantiable(): bool {
        return $this->allows('__construct');
    }

    public function isCloneable(): bool {
        return $this->allows('__clone');
    }

    public function isIterable(): bool {
        return $this->allows('') && in_array('Traversable', $this->__info['interfaces'], true);
    }

    public function isInstance(object $object): bool {
        return $object instanceof $this->name;
    }

    public function getFileName(): string|false {
        return $this->__info['file'];
    }

    public function getStartLine(): int|false {
        return $this->__info['line'];
    }

    public function getParentClass(): ReflectionClass|false {
        return $this->__info['parent'] === null ? false : new ReflectionClass($this->__info['parent']);
    }

    public function isSubclassOf(ReflectionClass|string $class): bool {
        return is_subclass_of($this->name, (is_string($class) ? new ReflectionClass($class) : $class)->name);
    }

    public function implementsInterface(ReflectionClass|string $interface): bool {
        $name = is_string($interface) ? $interface : $interface->name;
        if (!interface_exists($name)) {
            throw new ReflectionException(class_exists($name) ? "$name is not an interface" : "Interface \"$name\" does not exist");
        }
        return is_a($this->name, $name, true);
    }

    private static function each(array $names): array {
        $classes = [];
        foreach ($names as $name) {
            $classes[$name] = new ReflectionClass($name);
        }
        return $classes;
    }

    public function getInterfaceNames(): array {
        return $this->__info['interfaces'];
    }

    public function getInterfaces(): array {
        return self::each($this->__info['interfaces']);
    }

    public function getTraitNames(): array {
        return $this->__info['traits'];
    }

    public function getTraits(): array {
        return self::each($this->__info['traits']);
    }

    public function hasMethod(string $name): bool {
        return isset($this->__info['methods'][strtolower($name)]);
    }

    public function getMethod(string $name): ReflectionMethod {
        return new ReflectionMethod($this->name, $name);
    }

    public function getConstructor(): ?ReflectionMethod {
        return $this->hasMethod('__construct') ? $this->getMethod('__construct') : null;
    }

    public function getMethods(?int $filter = null): array {
        $methods = [];
        foreach ($this->__info['methods'] as $name => $modifiers) {
            if ($modifiers & ($filter ?? -1)) {
                $methods[] = new ReflectionMethod($this->name, $name);
            }
        }
        return $methods;
    }

    public function hasProperty(string $name): bool {
        return isset($this->__info['properties'][$name]) || ($this->__object !== null && property_exists($this->__object, $name));
    }

    public function getProperty(string $name): ReflectionProperty {
        return new ReflectionProperty($this->__object ?? $this->name, $name);
    }

    public function getProperties(?int $filter = null): array {
        $properties = [];
        foreach ($this->__info['properties'] + ($this->__object === null ? [] : get_object_vars($this->__object)) as $name => $_) {
            $property = self::getProperty((string)$name);
            if ($property->getModifiers() & ($filter ?? -1)) {
                $properties[] = $property;
            }
        }
        return $properties;
    }

    public function getDefaultProperties(): array {
        $defaults = __tine_reflect_defaults($this->name);
        $defaults = array_replace(array_intersect_key($this->__info['properties'], $defaults), $defaults);
        return array_intersect_key($defaults, $this->getStaticProperties()) + $defaults;
    }

    public function getStaticProperties(): array {
        $values = [];
        foreach ($this->getProperties(ReflectionProperty::IS_STATIC) as $property) {
            if ($property->isInitialized()) {
                $values[$property->name] = $property->getValue();
            }
        }
        return $values;
    }

    public function getStaticPropertyValue(string $name, mixed ...$default): mixed {
        $isStatic = ($this->__info['properties'][$name]['modifiers'] ?? 0) & ReflectionProperty::IS_STATIC;
        return $isStatic ? $this->getProperty($name)->getValue() : ($default ? reset($default) : throw new ReflectionException("Property $this->name::\$$name does not exist"));
    }

    public function setStaticPropertyValue(string $name, mixed $value): void {
        $this->getProperty($name)->setValue(null, $value);
    }

    public function hasConstant(string $name): bool {
        return isset($this->__info['constants'][$name]);
    }

    public function getConstant(string $name): mixed {
        if ($this->hasConstant($name)) {
            return __tine_reflect_constant($this->name, $name);
        }
        __tine_report(E_DEPRECATED, 'ReflectionClass::getConstant() for a non-existent constant is deprecated, use ReflectionClass::hasConstant() to check if the constant exists');
        return false;
    }

    public function getConstants(?int $filter = null): array {
        $values = [];
        foreach ($this->getReflectionConstants($filter) as $constant) {
            $values[$constant->name] = $constant->getValue();
        }
        return $values;
    }

    public function getReflectionConstant(string $name): ReflectionClassConstant|false {
        return $this->hasConstant($name) ? new ReflectionClassConstant($this->name, $name) : false;
    }

    public function getReflectionConstants(?int $filter = null): array {
        $constants = [];
        foreach ($this->__info['constants'] as $name => $info) {
            if ($info['modifiers'] & ($filter ?? -1)) {
                $constants[] = new ReflectionClassConstant($this->name, $name);
            }
        }
        return $constants;
    }

    public function newInstance(mixed ...$args): object {
        return self::newInstanceArgs($args);
    }

    public function newInstanceArgs(array $args = []): ?object {
        $constructor = $this->__info['methods']['__construct'] ?? null;
        if ($constructor === null && $args) {
            throw new ReflectionException("Class $this->name does not have a constructor, so you cannot pass any constructor arguments");
        }
        if ($constructor !== null && !($constructor & 1)) {
            throw new ReflectionException("Access to non-public constructor of class $this->name");
        }
        return new $this->name(...$args);
    }

    public function newInstanceWithoutConstructor(): object {
        if ($this->isInternal() && $this->isFinal()) {
            throw new ReflectionException("Class $this->name is an internal class marked as final that cannot be instantiated without invoking its constructor");
        }
        return __tine_reflect_instance($this->name);
    }

    public function isIterateable(): bool {
        return self::isIterable();
    }

    /** With lazy objects any use of a property may run code, so a program has to ask for them. */
    private function __lazy(string $method, ?object $object, callable $initializer, int $options): object {
        if (!__tine_is_spelled('LazyGhost') && !__tine_is_spelled('LazyProxy')) {
            throw new Error("$method() was not compiled, because the program does not mention it");
        }
        $argument = "ReflectionClass::$method(): Argument #" . ($object === null ? 2 : 3) . ' ($options)';
        if ($object !== null && !$object instanceof $this->name) {
            throw new TypeError("ReflectionClass::$method(): Argument #1 (\$object) must be of type $this->name, " . $object::class . ' given');
        }
        if ($options & ~(self::SKIP_INITIALIZATION_ON_SERIALIZE | self::SKIP_DESTRUCTOR)) {
            throw new ReflectionException("$argument contains invalid flags");
        }
        if ($object === null && $options & self::SKIP_DESTRUCTOR) {
            throw new ReflectionException("$argument does not accept ReflectionClass::SKIP_DESTRUCTOR");
        }
        $closure = $initializer instanceof Closure ? $initializer : $initializer(...);
        return __tine_lazy_make($this->name, $object, $closure, $options, str_ends_with($method, 'Proxy'));
    }

    public function newLazyGhost(callable $initializer, int $options = 0): object {
        return $this->__lazy('newLazyGhost', null, $initializer, $options);
    }

    public function newLazyProxy(callable $factory, int $options = 0): object {
        return $this->__lazy('newLazyProxy', null, $factory, $options);
    }

    public function resetAsLazyGhost(object $object, callable $initializer, int $options = 0): void {
        $this->__lazy('resetAsLazyGhost', $object, $initializer, $options);
    }

    public function resetAsLazyProxy(object $object, callable $factory, int $options = 0): void {
        $this->__lazy('resetAsLazyProxy', $object, $factory, $options);
    }

    public function isUninitializedLazyObject(object $object): bool {
        return __tine_lazy_is_uninitialized($object);
    }

    public function initializeLazyObject(object $object): object {
        return __tine_lazy_initialize($object);
    }

    public function markLazyObjectAsInitialized(object $object): object {
        __tine_lazy_mark_initialized($object);
        return __tine_lazy_initialize($object);
    }

    public function getLazyInitializer(object $object): ?callable {
        return __tine_lazy_initializer($object);
    }

    public function getExtension(): ?ReflectionExtension {
        return $this->isInternal() ? new ReflectionExtension($this->getExtensionName()) : null;
    }

    public function getExtensionName(): string|false {
        return __TineDescription::extension($this);
    }

    public function getTraitAliases(): array {
        return __tine_annotation('getTraitAliases', $this->name) ?? [];
    }

    public function __toString(): string {
        return __TineDescription::ofClass($this, $this->__object !== null);
    }
}

class ReflectionObject extends ReflectionClass {
    public function __construct(object $object) {
        parent::__construct($object);
    }
}

enum PropertyHookType: string {
    case Get = 'get';
    case Set = 'set';
}

class ReflectionProperty implements Reflector {
    use __TineAnnotated, __TineReflectedMember;

    public const int IS_STATIC = 16;
    public const int IS_READONLY = 128;
    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_ABSTRACT = 64;
    public const int IS_PROTECTED_SET = 2048;
    public const int IS_PRIVATE_SET = 4096;
    public const int IS_VIRTUAL = 512;
    public const int IS_FINAL = 32;

    public string $name;
    public string $class;
    /** Null for a dynamic property. */
    private ?array $__info;

    public function __construct(object|string $class, string $property) {
        $owner = __tine_reflect_class($class);
        $this->__info = $owner['properties'][$property] ?? null;
        if ($this->__info === null && !(is_object($class) && property_exists($class, $property))) {
            throw new ReflectionException("Property {$owner['name']}::\$$property does not exist");
        }
        $this->name = $property;
        $this->class = $this->__info['class'] ?? $owner['name'];
    }

    private function __tineKey(): string { return "$this->class::\$$this->name"; }

    private function __tineTarget(): int { return Attribute::TARGET_PROPERTY; }

    /** The object to access: none for a static property. */
    private function holder(string $method, mixed $object): ?object {
        if ($this->isStatic()) {
            return null;
        }
        return $object ?? throw new TypeError("ReflectionProperty::$method(): Argument #1 (\$object) must be provided for instance properties");
    }

    public function getName(): string {
        return $this->name;
    }

    public function getValue(?object $object = null): mixed {
        if ($object !== null && !$this->isStatic() && !$object instanceof $this->class) {
            throw new ReflectionException('Given object is not an instance of the class this property was declared in');
        }
        return __tine_reflect_read($this->class, $this->name, $this->holder('getValue', $object));
    }

    public function setValue(mixed $objectOrValue = null, mixed ...$value): void {
        __tine_reflect_write($this->class, $this->name, $this->holder('setValue', $objectOrValue), $value ? reset($value) : $objectOrValue);
    }

    public function isInitialized(?object $object = null): bool {
        return __tine_reflect_initialized($this->class, $this->name, $this->holder('isInitialized', $object));
    }

    public function getModifiers(): int {
        return $this->__info['modifiers'] ?? self::IS_PUBLIC;
    }

    public function isStatic(): bool {
        return (bool)($this->getModifiers() & self::IS_STATIC);
    }

    public function isReadOnly(): bool {
        return (bool)($this->getModifiers() & self::IS_READONLY);
    }

    public function isVirtual(): bool {
        return (bool)($this->getModifiers() & self::IS_VIRTUAL);
    }

    public function isPrivateSet(): bool {
        return (bool)($this->getModifiers() & self::IS_PRIVATE_SET);
    }

    public function isProtectedSet(): bool {
        return (bool)($this->getModifiers() & self::IS_PROTECTED_SET);
    }

    public function isDefault(): bool {
        return $this->__info !== null;
    }

    public function isDynamic(): bool {
        return $this->__info === null;
    }

    public function isPromoted(): bool {
        return $this->__info['promoted'] ?? false;
    }

    public function hasType(): bool {
        return ($this->__info['type'] ?? '') !== '';
    }

    public function getType(): ?ReflectionType {
        return ReflectionType::__tineParse($this->__info['type'] ?? '');
    }

    public function hasDefaultValue(): bool {
        return array_key_exists($this->name, __tine_reflect_defaults($this->class));
    }

    public function getDefaultValue(): mixed {
        if (!self::hasDefaultValue()) {
            __tine_report(E_DEPRECATED, 'ReflectionProperty::getDefaultValue() for a property without a default value is deprecated, use ReflectionProperty::hasDefaultValue() to check if the default value exists');
        }
        return __tine_reflect_defaults($this->class)[$this->name] ?? null;
    }

    public function setAccessible(bool $accessible): void {
        __tine_report(E_DEPRECATED, 'Method ReflectionProperty::setAccessible() is deprecated since 8.5, as it has no effect since PHP 8.1');
    }

    public function isAbstract(): bool {
        return (bool)($this->getModifiers() & self::IS_ABSTRACT);
    }

    public function getMangledName(): string {
        return ($this->isPublic() ? '' : ($this->isPrivate() ? "\0$this->class\0" : "\0*\0")) . $this->name;
    }

    public function isLazy(object $object): bool {
        return __tine_lazy_has_property($this->class, $this->name, $object);
    }

    private function __skip(string $method, object $object, array $value): void {
        $kind = match (true) { $this->isDynamic() => 'dynamic', $this->isStatic() => 'static', $this->isVirtual() => 'virtual', default => null };
        if ($kind !== null) {
            throw new ReflectionException("Can not use $method on $kind property $this->class::\$$this->name");
        }
        __tine_lazy_skip($this->class, $this->name, $object, $value);
    }

    public function skipLazyInitialization(object $object): void {
        $this->__skip('skipLazyInitialization', $object, []);
    }

    public function setRawValueWithoutLazyInitialization(object $object, mixed $value): void {
        $this->__skip('setRawValueWithoutLazyInitialization', $object, [$value]);
    }

    /** Whether a raw access has a hook to get past. */
    private function __isHooked(string $method, string $verb): bool {
        return match (true) {
            $this->isStatic() => throw new ReflectionException("May not use $method on static properties"),
            $this->isVirtual() => throw new Error("Must not $verb virtual property $this->class::\$$this->name"),
            default => $this->hasHooks(),
        };
    }

    public function getRawValue(object $object): mixed {
        return $this->__isHooked('getRawValue', 'read from') ? __tine_reflect_raw_read($this->class, $this->name, $object) : self::getValue($object);
    }

    public function setRawValue(object $object, mixed $value): void {
        $this->__isHooked('setRawValue', 'write to') ? __tine_reflect_raw_write($this->class, $this->name, $object, $value) : self::setValue($object, $value);
    }

    public function hasHooks(): bool {
        return (bool)($this->__info['hooks'] ?? []);
    }

    public function getHooks(): array {
        $hooks = [];
        foreach ($this->__info['hooks'] ?? [] as $kind) {
            $hooks[$kind] = new ReflectionMethod($this->class, "\$$this->name::$kind");
        }
        return $hooks;
    }

    public function hasHook(PropertyHookType $type): bool {
        return in_array($type->value, $this->__info['hooks'] ?? [], true);
    }

    public function getHook(PropertyHookType $type): ?ReflectionMethod {
        return $this->getHooks()[$type->value] ?? null;
    }

    public function getSettableType(): ?ReflectionType {
        $setter = $this->getHooks()['set'] ?? null;
        return $setter === null ? ($this->isVirtual() ? ReflectionType::__tineParse('never') : $this->getType()) : $setter->getParameters()[0]->getType();
    }

    public function __toString(): string {
        return __TineDescription::ofProperty($this);
    }
}

class ReflectionClassConstant implements Reflector {
    use __TineAnnotated, __TineReflectedMember;

    public const int IS_PUBLIC = 1;
    public const int IS_PROTECTED = 2;
    public const int IS_PRIVATE = 4;
    public const int IS_FINAL = 32;

    public string $name;
    public string $class;
    private array $__info;

    public function __construct(object|string $class, string $constant) {
        $owner = __tine_reflect_class($class);
        $this->__info = $owner['constants'][$constant] ?? throw new ReflectionException("Constant {$owner['name']}::$constant does not exist");
        $this->name = $constant;
        $this->class = $this->__info['class'];
    }

    public function getName(): string {
        return $this->name;
    }

    public function getValue(): mixed {
        return __tine_reflect_constant($this->class, $this->name);
    }

    public function getModifiers(): int {
        return $this->__info['modifiers'];
    }

    private function __tineKey(): string { return "$this->class::$this->name"; }

    private function __tineTarget(): int { return Attribute::TARGET_CLASS_CONSTANT; }

    public function isEnumCase(): bool {
        return $this->__info['case'];
    }

    public function hasType(): bool {
        return $this->getType() !== null;
    }

    public function getType(): ?ReflectionType {
        return ReflectionType::__tineParse(__tine_annotation('getType', $this->__tineKey()) ?? '');
    }

    public function isDeprecated(): bool {
        return __tine_annotation('isDeprecated', $this->__tineKey()) ?? false;
    }

    public function __toString(): string {
        return __TineDescription::ofConstant($this);
    }
}

class ReflectionEnum extends ReflectionClass {
    public function __construct(object|string $objectOrClass) {
        parent::__construct($objectOrClass);
        if (!$this->isEnum()) {
            throw new ReflectionException("Class \"$this->name\" is not an enum", -1);
        }
    }

    public function isBacked(): bool {
        return $this->hasProperty('value');
    }

    public function getBackingType(): ?ReflectionNamedType {
        return $this->isBacked() ? $this->getProperty('value')->getType() : null;
    }

    public function hasCase(string $name): bool {
        return $this->hasConstant($name) && $this->getReflectionConstant($name)->isEnumCase();
    }

    public function getCase(string $name): ReflectionEnumUnitCase {
        if (!$this->hasCase($name)) {
            throw new ReflectionException($this->hasConstant($name) ? "$this->name::$name is not a case" : "Case $this->name::$name does not exist");
        }
        return $this->isBacked() ? new ReflectionEnumBackedCase($this->name, $name) : new ReflectionEnumUnitCase($this->name, $name);
    }

    public function getCases(): array {
        $cases = [];
        foreach ($this->getReflectionConstants() as $constant) {
            if ($constant->isEnumCase()) {
                $cases[] = $this->getCase($constant->name);
            }
        }
        return $cases;
    }
}

class ReflectionEnumUnitCase extends ReflectionClassConstant {
    public function __construct(object|string $class, string $constant) {
        parent::__construct($class, $constant);
        if (!$this->isEnumCase()) {
            throw new ReflectionException("Constant $this->class::$constant is not a case");
        }
    }

    public function getEnum(): ReflectionEnum {
        return new ReflectionEnum($this->class);
    }
}

class ReflectionEnumBackedCase extends ReflectionEnumUnitCase {
    public function getBackingValue(): int|string {
        return $this->getValue()->value;
    }
}
