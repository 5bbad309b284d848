<?php

final class ReflectionReference {
    private string $__id = '';

    private function __construct() {
    }

    public static function fromArrayElement(array $array, int|string $key): ?ReflectionReference {
        $id = array_key_exists($key, $array) ? __tine_reference_id($array, $key) : throw new ReflectionException('Array key not found');
        if ($id === null) {
            return null;
        }
        $reference = new self();
        $reference->__id = $id;
        return $reference;
    }

    public function getId(): string {
        return $this->__id;
    }
}

class ReflectionConstant implements Reflector {
    use __TineReflectedName;

    public string $name;

    public function __construct(string $name) {
        $this->name = defined($name) ? ltrim($name, '\\') : throw new ReflectionException("Constant \"$name\" does not exist");
    }

    public function getValue(): mixed {
        return constant($this->name);
    }

    public function __toString(): string {
        return 'Constant [ ' . get_debug_type($this->getValue()) . " $this->name ] { " . __TineDescription::briefly($this->getValue()) . " }\n";
    }
}
