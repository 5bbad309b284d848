<?php // tine:polyfill

namespace Tine\Polyfills;

use ReflectionClass;

/** One call of an encoder. */
final class Json {
    private const MAX_OBJECT_DEPTH = 64;

    private int $objects = 0;

    public function __construct(private string $encoder, private int $flags = 0) {}

    public function encode(?object $instance, array $more): string {
        return $instance === null ? 'null' : $this->object($instance, 0, $more);
    }

    public function decode(string $json, string $class): object {
        try {
            $root = json_decode($json, flags: JSON_THROW_ON_ERROR);
        } catch (\JsonException $error) {
            throw new CodecException($json === '' ? 'provided empty json string' : "failed to parse json string: {$error->getMessage()}");
        }
        if (!is_object($root) && !$this->isFlat($class)) {
            throw new CodecException('root element of json string must be an object type, got ' . gettype($root));
        }
        return $this->build($class, $root, '/');
    }

    /** The attributes in a comment that apply to this encoder. */
    private function attributes(Field $field, string|false $comment): array {
        $general = $own = [];
        foreach ($field->tags('kphp-json', (string)$comment) as $tag) {
            preg_match('/^(?:for\s+(\S+)\s+)?(\w*)\s*=?\s*(.*)/', $tag, $parts);
            $value = ['' => true, 'true' => true, 'false' => false][$parts[3]] ?? $parts[3];
            if ($parts[1] === '') {
                $general[$parts[2]] = $value;
            } elseif ($field->qualify($parts[1]) === $this->encoder) {
                $own[$parts[2]] = $value;
            }
        }
        return $own + $general;
    }

    /** @return array{Field, array}[] each field with all its settings, in the order of the output */
    private function layout(string $class): array {
        $layout = [];
        foreach (Field::all($class) as $field) {
            [$property, $name] = [$field->property, $field->property->name];
            $settings = $this->attributes($field, $property->getDocComment())
                + $this->attributes($field, $property->getDeclaringClass()->getDocComment())
                + (new ReflectionClass($this->encoder))->getConstants();
            $listed = isset($settings['fields']) ? array_search($name, preg_split('/[$, ]+/', $settings['fields']), true) : null;
            $settings += [
                'rename' => match ($settings['rename_policy']) {
                    'snake_case' => strtolower(preg_replace('/(?<=[^_])[A-Z]/', '_$0', $name)),
                    'camelCase' => preg_replace_callback('/(?!^)_(.)/', fn(array $found): string => strtoupper($found[1]), $name),
                    default => $name,
                },
                'skip' => $listed === null ? $settings['visibility_policy'] === 'public' && !$property->isPublic() : $listed === false,
                'required' => $field->default() === null && !isset($field->type['null']) && !isset($field->type['any']),
            ];
            $layout[] = [[count(class_parents($property->class)), (int)$listed], $field, $settings];
        }
        usort($layout, fn(array $left, array $right): int => $left[0] <=> $right[0]);
        return array_map(fn(array $entry): array => array_slice($entry, 1), $layout);
    }

    private static function skips(array $settings, string $direction): bool {
        return in_array($settings['skip'], [true, '1', $direction], true);
    }

    private function isFlat(string $class): bool {
        return !empty($this->layout($class)[0][1]['flatten']);
    }

    private function object(object $object, int $precision, array $more = []): string {
        if (++$this->objects > self::MAX_OBJECT_DEPTH) {
            throw new CodecException('allowed depth=' . self::MAX_OBJECT_DEPTH . ' of json object exceeded');
        }
        $members = [];
        foreach ($this->layout($object::class) as [$field, $settings]) {
            [$value, $isFlat] = [$field->read($object), !empty($settings['flatten'])];
            if ($isFlat || !self::skips($settings, 'encode') && !($settings['skip_if_default'] && $value === $field->default())) {
                $text = !empty($settings['raw_string']) && is_string($value)
                    ? $value
                    : $this->value($value, $field->type, (int)$settings['float_precision'] ?: $precision, !empty($settings['array_as_hashmap']));
                $members[] = $isFlat ? $text : $this->key($settings['rename']) . $text;
            }
        }
        foreach ($more as $key => $value) {
            $members[] = $this->key($key) . $this->value($value, Field::ANY, 0);
        }
        $this->objects--;
        return $isFlat ?? false ? $members[0] : $this->enclose('{', $members, '}');
    }

    private function value(mixed $value, array $type, int $precision, bool $isMap = false): string {
        if (is_array($value)) {
            [$isList, $members] = [!$isMap && array_is_list($value), []];
            foreach ($value as $key => $member) {
                $members[] = ($isList ? '' : $this->key($key)) . $this->value($member, Field::element($type, count($members)), $precision);
            }
            return $this->enclose($isList ? '[' : '{', $members, $isList ? ']' : '}');
        }
        if (is_float($value) || Field::alternative($type, $value) === 'float') {
            $value = is_finite($value) ? $value : 0.0;
            $text = (string)($precision > 0 ? round($value, $precision) : (float)$value);
            return $text . ($this->flags & JSON_PRESERVE_ZERO_FRACTION && floor($value) == $value && !str_contains($text, '.') ? '.0' : '');
        }
        $escape = fn(array $ascii): string => substr(json_encode($ascii[0]), 1, -1);
        return match (true) {
            is_object($value) => $this->object($value, $precision),
            is_string($value) => '"' . preg_replace_callback('/[\0-\x7f]+/', $escape, $value) . '"',
            default => json_encode($value),
        };
    }

    private function key(int|string $key): string {
        return $this->value((string)$key, Field::ANY, 0) . ($this->flags & JSON_PRETTY_PRINT ? ': ' : ':');
    }

    private function enclose(string $open, array $members, string $close): string {
        if (!$members || !($this->flags & JSON_PRETTY_PRINT)) {
            return $open . implode(',', $members) . $close;
        }
        return $open . str_replace("\n", "\n    ", "\n" . implode(",\n", $members)) . "\n$close";
    }

    private function build(string $class, mixed $json, string $path): object {
        $object = (new ReflectionClass($class))->newInstanceWithoutConstructor();
        foreach ($this->layout($class) as [$field, $settings]) {
            $read = fn(mixed $json, string $path): mixed => empty($settings['raw_string']) ? $this->read($json, $field->type, $path) : json_encode($json);
            $key = $settings['rename'];
            if (!empty($settings['flatten'])) {
                $field->property->setValue($object, $read($json, $path));
            } elseif (self::skips($settings, 'decode')) {
                continue;
            } elseif (property_exists($json, $key)) {
                $field->property->setValue($object, $read($json->$key, "{$path}['$key']"));
            } elseif ($settings['required']) {
                throw new CodecException("absent required field {$path}['$key']");
            } elseif (!$field->property->isInitialized($object) && $field->property->getType()->allowsNull()) {
                $field->property->setValue($object, null);
            }
        }
        method_exists($object, '__wakeup') && $object->__wakeup();
        return $object;
    }

    private function read(mixed $json, array $type, string $path): mixed {
        if (isset($type['class']) && (is_object($json) || $this->isFlat($type['class']) && ($json !== null || count($type) === 1))) {
            return $this->build($type['class'], $json, $path);
        }
        $alternative = Field::alternative($type, is_object($json) ? [] : $json);
        if ($alternative === null || $alternative === 'tuple' && (is_object($json) || count($json) !== count($type['tuple']))) {
            throw new CodecException('unexpected type ' . gettype($json) . " for key $path");
        }
        if (!is_array($json) && !is_object($json)) {
            return $alternative === 'float' ? (float)$json : $json;
        }
        $array = [];
        foreach ($json as $key => $member) {
            $array[$key] = $this->read($member, Field::element($type, count($array)), $path . '[.]');
        }
        return $array;
    }
}
