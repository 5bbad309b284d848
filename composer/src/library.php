<?php // tine:polyfill

use Tine\Polyfills\Field;
use Tine\Polyfills\Json;
use Tine\Polyfills\Packer;
use Tine\Polyfills\Unpacker;

function tuple(mixed ...$values): array {
    return $values;
}

function shape(array $fields): array {
    return $fields;
}

function likely(bool $value): bool {
    return $value;
}

function unlikely(bool $value): bool {
    return $value;
}

function warning(string $message): void {
    trigger_error($message, E_USER_WARNING);
}

function critical_error(string $message): never {
    error_log("Fatal error: $message");
    exit(255);
}

/**
 * @template T
 * @param T|null $value
 * @return T
 */
function not_null(mixed $value): mixed {
    $value === null && warning('null was passed to not_null()');
    return $value;
}

/**
 * @template T
 * @param T|false $value
 * @return T
 */
function not_false(mixed $value): mixed {
    $value === false && warning('false was passed to not_false()');
    return $value;
}

/**
 * @template T
 * @param class-string<T> $class
 * @return ?T
 */
function instance_cast(?object $instance, string $class): ?object {
    return $instance instanceof $class ? $instance : null;
}

function classof(object $instance): string {
    return $instance::class;
}

function to_mixed(?object $instance): mixed {
    return $instance;
}

/** Objects, at any depth, become arrays of their properties. */
function to_array_debug(array|object|null $instance, bool $with_class_names = false, bool $public_members_only = false): array {
    $flat = [];
    foreach ((array)$instance as $key => $value) {
        $isHidden = is_object($instance) && str_starts_with((string)$key, "\0");
        if (!$isHidden || !$public_members_only) {
            $flat[$isHidden ? substr(strrchr($key, "\0"), 1) : $key] =
                is_array($value) || is_object($value) ? to_array_debug($value, $with_class_names, $public_members_only) : $value;
        }
    }
    return $flat + ($with_class_names && is_object($instance) ? ['__class_name' => $instance::class] : []);
}

function instance_to_array(?object $instance, bool $with_class_names = false): array {
    return to_array_debug($instance, $with_class_names);
}

function create_vector(int $n, mixed $x): array {
    return array_fill(0, max($n, 0), $x);
}

/** A negative position counts from the end. */
function getKeyByPos(array $array, int $position): int|string|null {
    return $position < -count($array) ? null : array_key_first(array_slice($array, $position, 1, true));
}

/** A negative position counts from the end. */
function getValueByPos(array $array, int $position): mixed {
    $key = getKeyByPos($array, $position);
    return $key === null ? null : $array[$key];
}

function array_first_key(array $array): int|string|null {
    return array_key_first($array);
}

function array_last_key(array $array): int|string|null {
    return array_key_last($array);
}

function array_first_value(array $array): mixed {
    return $array ? $array[array_key_first($array)] : null;
}

function array_last_value(array $array): mixed {
    return $array ? $array[array_key_last($array)] : null;
}

/** @return string[] */
function array_keys_as_strings(array $array): array {
    return array_map(strval(...), array_keys($array));
}

/** @return int[] */
function array_keys_as_ints(array $array): array {
    return array_map(intval(...), array_keys($array));
}

function array_merge_into(array &$array, array $other): void {
    $array = array_merge($array, $other);
}

function array_filter_by_key(array $array, callable $callback): array {
    return array_filter($array, $callback, ARRAY_FILTER_USE_KEY);
}

/** Removes an element, and gives it. */
function array_unset(array &$array, mixed $key): mixed {
    $removed = $array[$key] ?? null;
    unset($array[$key]);
    return $removed;
}

/** Does nothing unless both keys exist. */
function array_swap_int_keys(array &$array, int $first, int $second): void {
    if (array_key_exists($first, $array) && array_key_exists($second, $array)) {
        [$array[$first], $array[$second]] = [$array[$second], $array[$first]];
    }
}

function array_is_vector(array $array): bool {
    return array_is_list($array);
}

// PHP cannot be asked for room in an array.

function array_reserve(array &$array, int $int_size, int $string_size, bool $is_vector): void {}

function array_reserve_vector(array &$array, int $size): void {}

function array_reserve_map_int_keys(array &$array, int $size): void {}

function array_reserve_map_string_keys(array &$array, int $size): void {}

function array_reserve_from(array &$array, array $base): void {}

// Only on request, in any version of PHP: a program may mean PHP's own.
if (in_array('array_find', preg_split('/[\s,]+/', (string)ini_get('disable_functions')), true)) {
    /** KPHP's: the first key and value that the callback accepts, or two nulls. */
    function array_find(array $array, callable $callback): array {
        foreach ($array as $key => $value) {
            if ($callback($value)) {
                return [$key, $value];
            }
        }
        return [null, null];
    }
}

function msgpack_serialize_safe(mixed $value): string {
    return Packer::value($value);
}

function msgpack_deserialize_safe(string $packed): mixed {
    return Unpacker::whole($packed, Field::ANY);
}

function instance_serialize_safe(?object $instance): string {
    return Packer::value($instance);
}

/**
 * @template T
 * @param class-string<T> $class
 * @return ?T
 */
function instance_deserialize_safe(string $packed, string $class): ?object {
    return Unpacker::whole($packed, ['class' => $class]);
}

// The msgpack extension has a function of this name.
if (!function_exists('msgpack_serialize')) {
    function msgpack_serialize(mixed $value): ?string {
        return Packer::orWarning(fn(): string => msgpack_serialize_safe($value));
    }
}

function msgpack_deserialize(string $packed): mixed {
    return Packer::orWarning(fn(): mixed => msgpack_deserialize_safe($packed));
}

function instance_serialize(?object $instance): ?string {
    return Packer::orWarning(fn(): string => instance_serialize_safe($instance));
}

/**
 * @template T
 * @param class-string<T> $class
 * @return ?T
 */
function instance_deserialize(string $packed, string $class): ?object {
    return Packer::orWarning(fn(): ?object => instance_deserialize_safe($packed, $class));
}

/** Extend it to change the constants. */
class JsonEncoder {
    const rename_policy = 'none';
    const visibility_policy = 'all';
    const skip_if_default = false;
    const float_precision = 0;

    private static string $lastError = '';

    private function __construct() {}

    /** Gives '' on failure. */
    public static function encode(?object $instance, int $flags = 0, array $more = []): string {
        return self::attempt(fn(): string => (new Json(static::class, $flags))->encode($instance, $more)) ?? '';
    }

    /**
     * @template T
     * @param class-string<T> $class_name
     * @return ?T
     */
    public static function decode(string $json, string $class_name): ?object {
        return self::attempt(fn(): object => (new Json(static::class))->decode($json, $class_name));
    }

    public static function getLastError(): string {
        return self::$lastError;
    }

    private static function attempt(callable $work): mixed {
        try {
            self::$lastError = '';
            return $work();
        } catch (Tine\Polyfills\CodecException $problem) {
            self::$lastError = $problem->getMessage();
            return null;
        }
    }
}

function is_kphp_job_workers_enabled(): bool {
    return false;
}

function get_job_workers_number(): int {
    return 0;
}

interface KphpJobWorkerRequest {}

interface KphpJobWorkerResponse {}

interface KphpJobWorkerSharedMemoryPiece {}
