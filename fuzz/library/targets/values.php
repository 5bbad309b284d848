<?php
// Formats that hold PHP values.

enum Suit: string {
    case Hearts = 'H';
}

/** @kphp-serializable */
class Line {
    /** @kphp-serialized-field 1 */
    public int $id = 0;
    /** @kphp-serialized-field 2 */
    public ?Line $next = null;
    /**
     * @kphp-serialized-field 3
     * @var tuple(string, float)[]
     */
    public array $pairs = [];
    /**
     * @kphp-serialized-field 4
     * @kphp-json rename = any
     * @var mixed
     */
    public $rest = null;
}

class Woken {
    public readonly int|string $a;
    protected ?self $b = null;
    private float $c = 0.0;

    public function __wakeup(): void {
        $this->c += 1;
    }
}

class Restored {
    public array $data = [];

    public function __unserialize(array $data): void {
        $this->data = $data;
    }
}

function json(string $text): array {
    $value = json_decode($text, true);
    $is_valid = json_last_error() === JSON_ERROR_NONE;
    check($is_valid === json_validate($text), 'json_validate agrees with json_decode');
    if ($is_valid && ($again = json_encode($value, JSON_PRESERVE_ZERO_FRACTION)) !== false) {
        check(json_decode($again, true) === $value, 'JSON reads back');
    }
    return each_of(
        fn() => $value,
        fn() => json_decode($text, false, 5, JSON_BIGINT_AS_STRING | JSON_INVALID_UTF8_SUBSTITUTE),
        fn() => json_encode([$text], JSON_INVALID_UTF8_IGNORE | JSON_NUMERIC_CHECK | JSON_HEX_TAG | JSON_PRETTY_PRINT),
        fn() => JsonEncoder::encode(JsonEncoder::decode($text, Line::class)),
    );
}

function unserialized(string $text): array {
    $known = [Suit::class, SplObjectStorage::class, SplFixedArray::class, SplQueue::class, HashContext::class, Random\Engine\Mt19937::class];
    $use = function (mixed $value): array {
        return each_of(
            fn() => serialize($value),
            fn() => print_r($value, true),
            fn() => json_encode($value, JSON_PARTIAL_OUTPUT_ON_ERROR),
            fn() => match (true) {
                $value instanceof DateTimeInterface => $value->format('c e'),
                $value instanceof DateInterval => $value->format('%R %a %y'),
                $value instanceof Random\Engine => $value->generate(),
                $value instanceof HashContext => hash_final($value),
                $value instanceof Throwable => (string)$value,
                $value instanceof Countable => count($value),
                $value instanceof Line => $value->id + count($value->pairs) + $value->next?->id,
                default => null,
            },
        );
    };
    return each_of(
        fn() => $use(unserialize($text)),
        fn() => $use(unserialize($text, ['allowed_classes' => $known, 'max_depth' => 4])),
        fn() => gc_collect_cycles() >= 0,
    );
}

function msgpack(string $bytes): array {
    $packed = msgpack_serialize(msgpack_deserialize($bytes));
    check($packed === null || msgpack_serialize(msgpack_deserialize($packed)) === $packed, 'MessagePack reads back');
    return each_of(fn() => instance_serialize_safe(instance_deserialize_safe($bytes, Line::class)));
}
