<?php // tine:polyfill

namespace Tine\Polyfills;

use ReflectionClass;
use ReflectionProperty;

final class CodecException extends \Exception {}

/**
 * An instance property, with what its PHPDoc says.
 *
 * A type maps each of its alternatives to a detail: `array` to the elements' type, `tuple` to a list of types, `class`
 * to a name, and `any`, `null`, `false`, `bool`, `int`, `float` and `string` to true.
 */
final class Field {
    public const ANY = ['any' => true];

    private const WORDS = [
        'null' => 'null', 'false' => 'false', 'bool' => 'bool', 'boolean' => 'bool', 'true' => 'bool', 'int' => 'int',
        'integer' => 'int', 'float' => 'float', 'double' => 'float', 'string' => 'string',
    ];

    public readonly array $type;

    private function __construct(public readonly ReflectionProperty $property) {
        $documented = $this->parse(preg_replace('/^\$\w+/', '', $this->tags('var')[0] ?? ''), $this->qualify(...));
        $hinted = $this->parse((string)$property->getType(), fn(string $name): string => $name);
        $this->type = isset($documented['any']) ? $hinted : $documented;
    }

    /** @return Field[] a parent's first */
    public static function all(string $class): array {
        static $known = [];
        if (!isset($known[$class])) {
            $known[$class] = ($parent = get_parent_class($class)) ? self::all($parent) : [];
            $reflection = new ReflectionClass($class);
            foreach ($reflection->getProperties() as $property) {
                if (!$property->isStatic() && $property->class === $reflection->name) {
                    $known[$class][$property->isPrivate() ? "$class::$property->name" : $property->name] = new self($property);
                }
            }
        }
        return $known[$class];
    }

    /** @return string[] the text of each tag with this name, in the property's comment or in another */
    public function tags(string $name, ?string $comment = null): array {
        preg_match_all("~@$name(?![\\w-])(.*?)(?=\\*+/| @kphp-|[\\r\\n])~", $comment ?? (string)$this->property->getDocComment(), $found);
        return array_map(trim(...), $found[1]);
    }

    /** The full name of a class, by the namespace and imports of the property's file. */
    public function qualify(string $name): string {
        $class = $this->property->getDeclaringClass();
        [$first, $rest] = explode('\\', $name, 2) + [1 => null];
        $before = implode(array_slice(file($class->getFileName()), 0, $class->getStartLine()));
        preg_match_all('/^\s*use\s+(?:([\w\\\\]+)\{)?([^;{}(]+)\}?;/m', $before, $statements, PREG_SET_ORDER);
        foreach ($statements as [, $prefix, $imports]) {
            foreach (explode(',', $imports) as $import) {
                $words = preg_split('/\s+as\s+/i', trim($import));
                if (strcasecmp(basename(strtr(end($words), '\\', '/')), $first) === 0) {
                    return trim("$prefix$words[0]\\$rest", '\\');
                }
            }
        }
        return ltrim($first === '' ? $name : "{$class->getNamespaceName()}\\$name", '\\');
    }

    public function default(): mixed {
        return $this->property->hasDefaultValue() ? $this->property->getDefaultValue() : null;
    }

    public function read(object $object): mixed {
        return ($this->property->isInitialized($object) ? $this->property->getValue($object) : null) ?? self::zero($this->type);
    }

    /** The alternative that takes a value, not looking inside it. */
    public static function alternative(array $type, mixed $value): ?string {
        $fitting = match (true) {
            $value === null => ['null', 'class'],
            $value === false => ['false', 'bool'],
            is_int($value) => ['int', 'float'],
            is_array($value) => ['array', 'tuple'],
            is_object($value) => $value instanceof ($type['class'] ?? '') ? ['class'] : [],
            default => [get_debug_type($value)],
        };
        return current(array_intersect(['any', ...$fitting], array_keys($type))) ?: null;
    }

    /** The type of an array's element, by its position. */
    public static function element(array $type, int $position): array {
        return $type['array'] ?? $type['tuple'][$position] ?? self::ANY;
    }

    private static function zero(array $type): mixed {
        foreach ([null, false, 0, '', []] as $zero) {
            if (($alternative = self::alternative($type, $zero)) !== null) {
                return $alternative === 'tuple' ? array_map(self::zero(...), $type['tuple']) : $zero;
            }
        }
        return null;
    }

    private function parse(string $text, callable $qualify): array {
        preg_match_all('/[\w\\\\-]+|\[]|\S/', $text, $tokens);
        return $this->union($tokens[0], $qualify);
    }

    private function union(array &$tokens, callable $qualify): array {
        $take = function (string $token) use (&$tokens): bool {
            return ($tokens[0] ?? '') === $token && array_shift($tokens);
        };
        $union = [];
        do {
            $union += $take('?') ? ['null' => true] : [];
            $word = ($tokens[0] ?? '') === '(' ? '' : array_shift($tokens) ?? 'mixed';
            $arguments = [];
            if (in_array(ltrim($word, '\\'), ['', 'tuple'], true) && $take('(') || $take('<')) {
                do {
                    $arguments[] = $this->union($tokens, $qualify);
                } while ($take(','));
                array_shift($tokens);
            }
            $keyword = preg_replace('/^.*-/', '', strtolower(ltrim($word, '\\')));
            $class = in_array($keyword, ['self', 'static'], true) ? $this->property->class : null;
            $member = match (true) {
                $keyword === '' => $arguments[0] ?? self::ANY,
                $keyword === 'tuple' => ['tuple' => $arguments],
                $keyword === 'array' || $keyword === 'list' => ['array' => end($arguments) ?: self::ANY],
                isset(self::WORDS[$keyword]) => [self::WORDS[$keyword] => true],
                class_exists($class ??= $qualify($word)) || interface_exists($class) => ['class' => $class],
                default => self::ANY,
            };
            while ($take('[]')) {
                $member = ['array' => $member];
            }
            $union += $member;
        } while ($take('|'));
        return isset($union['any']) ? self::ANY : $union;
    }
}
