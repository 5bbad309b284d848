<?php

class JsonEncoder {
    const rename_policy = 'none';
    const visibility_policy = 'all';
    const skip_if_default = false;
    const float_precision = 0;

    private function __construct() {}

    public static function encode(?object $instance, int $flags = 0, array $more = []): string {
        return __tine_json_from_object(self::settings(), $instance, $flags, $more);
    }

    public static function decode(string $json, string $class_name): ?object {
        return __tine_json_to_object(self::settings(), $class_name, $json);
    }

    public static function getLastError(): string {
        return __tine_json_error();
    }

    private static function settings(): array {
        return [static::class, static::rename_policy, static::visibility_policy, static::skip_if_default, static::float_precision];
    }
}
