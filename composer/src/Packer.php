<?php // tine:polyfill

namespace Tine\Polyfills;

use Exception;
use ReflectionClass;

/** Writes MessagePack. */
final class Packer {
    private const MAX_OBJECT_DEPTH = 20;

    public static function orWarning(callable $work): mixed {
        try {
            return $work();
        } catch (Exception $problem) {
            warning($problem->getMessage());
            return null;
        }
    }

    /** @return Field[] by tag */
    public static function fields(string $class): array {
        if (!str_contains((string)(new ReflectionClass($class))->getDocComment(), '@kphp-serializable')) {
            throw new Exception("class $class is not @kphp-serializable");
        }
        $fields = [];
        foreach (Field::all($class) as $field) {
            $tag = $field->tags('kphp-serialized-field')[0] ?? throw new Exception("\${$field->property->name} needs @kphp-serialized-field");
            $fields += str_starts_with($tag, 'none') ? [] : [(int)$tag => $field];
        }
        return $fields;
    }

    public static function value(mixed $value, array $type = Field::ANY, bool $isFloat32 = false, int $objects = 0): string {
        $alternative = Field::alternative($type, $value) ?? throw new Exception('unexpected ' . get_debug_type($value));
        return match (true) {
            $value === null => "\xc0",
            is_bool($value) => $value ? "\xc3" : "\xc2",
            is_float($value) || $alternative === 'float' => $isFloat32 ? pack('CG', 0xca, $value) : pack('CE', 0xcb, $value),
            is_int($value) => self::int($value),
            is_string($value) => self::length(strlen($value), 0xa0, 32, 0xda) . $value,
            is_array($value) => self::array($value, $type, $isFloat32, $objects),
            default => self::object($value, $isFloat32, $objects + 1),
        };
    }

    private static function int(int $value): string {
        foreach ($value >= -32 && $value < 128 ? [] : ['C', 'n', 'N', 'J'] as $size => $format) {
            if ($size === 3 || ($value < 0 ? $value >= -(1 << (8 << $size) - 1) : $value < 1 << (8 << $size))) {
                return pack("C$format", ($value < 0 ? 0xd0 : 0xcc) + $size, $value);
            }
        }
        return pack('c', $value);
    }

    /** `$wide` is the marker of a length of 16 bits. Only strings have one for 8. */
    private static function length(int $length, int $fixed, int $fixedLimit, int $wide): string {
        return match (true) {
            $length < $fixedLimit => chr($fixed + $length),
            $length < 256 && $wide === 0xda => pack('CC', 0xd9, $length),
            $length < 65536 => pack('Cn', $wide, $length),
            default => pack('CN', $wide + 1, $length),
        };
    }

    private static function array(array $array, array $type, bool $isFloat32, int $objects): string {
        $isList = array_is_list($array);
        $packed = $isList ? self::length(count($array), 0x90, 16, 0xdc) : self::length(count($array), 0x80, 16, 0xde);
        foreach (array_keys($array) as $position => $key) {
            $packed .= ($isList ? '' : self::value($key)) . self::value($array[$key], Field::element($type, $position), $isFloat32, $objects);
        }
        return $packed;
    }

    private static function object(object $object, bool $isFloat32, int $objects): string {
        if ($objects > self::MAX_OBJECT_DEPTH) {
            throw new Exception('maximum depth of nested instances exceeded');
        }
        $fields = self::fields($object::class);
        $packed = self::length(2 * count($fields), 0x90, 16, 0xdc);
        foreach ($fields as $tag => $field) {
            $packed .= chr($tag) . self::value($field->read($object), $field->type, $isFloat32 || $field->tags('kphp-serialized-float32'), $objects);
        }
        return $packed;
    }
}

/** Reads MessagePack. */
final class Unpacker {
    private const MISTYPED = 'Unknown type found during deserialization';

    private int $offset = 0;

    private function __construct(private string $bytes) {}

    public static function whole(string $bytes, array $type): mixed {
        $unpacker = new self($bytes);
        $value = $unpacker->value($type);
        if ($unpacker->offset < ($all = strlen($bytes))) {
            throw new Exception("Consumed only first $unpacker->offset characters of $all during deserialization");
        }
        return $value;
    }

    private function take(int $length): string {
        if (($this->offset += $length) > strlen($this->bytes)) {
            throw new Exception('insufficient bytes');
        }
        return substr($this->bytes, $this->offset - $length, $length);
    }

    /** Of 1, 2, 4 or 8 bytes, for a size from 0 to 3. */
    private function unsigned(int $size): int {
        return unpack('CnNJ'[$size], $this->take(1 << $size))[1];
    }

    private function value(array $type): mixed {
        $marker = $this->unsigned(0);
        if ($marker >> 5 === 4 || $marker >> 2 === 0xdc >> 2) {
            $length = $marker < 0xdc ? $marker & 15 : $this->unsigned(1 + ($marker & 1));
            return $this->container($type, $length, $marker < 0xdc ? $marker >= 0x90 : $marker < 0xde);
        }
        $value = match ($marker) {
            0xc0, 0xc2, 0xc3 => $marker === 0xc0 ? null : $marker === 0xc3,
            0xc4, 0xc5, 0xc6 => $this->take($this->unsigned($marker - 0xc4)),
            0xd9, 0xda, 0xdb => $this->take($this->unsigned($marker - 0xd9)),
            0xca => unpack('G', $this->take(4))[1],
            0xcb => unpack('E', $this->take(8))[1],
            0xcc, 0xcd, 0xce, 0xcf => ($number = $this->unsigned($marker & 3)) >= 0 ? $number : throw new Exception(self::MISTYPED),
            0xd0, 0xd1, 0xd2, 0xd3 => $this->unsigned($marker & 3) << ($unused = 64 - (8 << ($marker & 3))) >> $unused,
            default => match ($marker >> 5) {
                5 => $this->take($marker & 31),
                6 => throw new Exception(self::MISTYPED),
                default => $marker << 56 >> 56,
            },
        };
        return (Field::alternative($type, $value) ?? throw new Exception(self::MISTYPED)) === 'float' ? (float)$value : $value;
    }

    private function container(array $type, int $length, bool $isList): array|object {
        if ($isList && isset($type['class']) && $length % 2 === 0) {
            [$fields, $object] = [Packer::fields($type['class']), (new ReflectionClass($type['class']))->newInstanceWithoutConstructor()];
            for (; $length > 0; $length -= 2) {
                $field = $fields[$this->value(['int' => true])] ?? null;
                $value = $this->value($field->type ?? Field::ANY);
                $field?->property->setValue($object, $value);
            }
            return $object;
        }
        if (!isset($type['any']) && !isset($type['array']) && !($isList && isset($type['tuple']) && count($type['tuple']) === $length)) {
            throw new Exception(self::MISTYPED);
        }
        for ($array = [], $position = 0; $position < $length; $position++) {
            $key = $isList ? $position : $this->value(['int' => true, 'string' => true]);
            $array[$key] = $this->value(Field::element($type, $position));
        }
        return $array;
    }
}
