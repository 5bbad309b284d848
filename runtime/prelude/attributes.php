<?php

#[Attribute(Attribute::TARGET_CLASS)]
final class Attribute {
    public const int TARGET_CLASS = 1;
    public const int TARGET_FUNCTION = 2;
    public const int TARGET_METHOD = 4;
    public const int TARGET_PROPERTY = 8;
    public const int TARGET_CLASS_CONSTANT = 16;
    public const int TARGET_PARAMETER = 32;
    public const int TARGET_CONSTANT = 64;
    public const int TARGET_ALL = 127;
    public const int IS_REPEATABLE = 128;

    public function __construct(public int $flags = Attribute::TARGET_ALL) {
    }
}

final class AllowDynamicProperties { public function __construct() {} }
final class DelayedTargetValidation {}
final class Override { public function __construct() {} }
final class ReturnTypeWillChange { public function __construct() {} }
final class SensitiveParameter { public function __construct() {} }

final class Deprecated {
    public function __construct(public readonly ?string $message = null, public readonly ?string $since = null) {
    }
}

final class NoDiscard {
    public function __construct(public readonly ?string $message = null) {
    }
}
