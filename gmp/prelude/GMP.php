<?php

final class GMP {
    /** The runtime reads and writes this by position. */
    private mixed $__number;

    public function __construct(int|string $num = 0, int $base = 0) {
        __tine_gmp_fill($this, $num, $base);
    }

    private function __tine_operators(): void {}

    /** It converts to a string, but is not Stringable. */
    public function __tineText(): string {
        return gmp_strval($this);
    }

    public function __debugInfo(): array {
        return ['num' => gmp_strval($this)] + get_mangled_object_vars($this);
    }

    public function __serialize(): array {
        $properties = get_mangled_object_vars($this);
        return $properties === [] ? [gmp_strval($this, 16)] : [gmp_strval($this, 16), $properties];
    }

    public function __unserialize(array $data): void {
        try {
            __tine_gmp_fill($this, is_string($data[0] ?? null) ? $data[0] : '', 16);
        } catch (ValueError) {
            throw new Exception('Could not unserialize number');
        }
        is_array($data[1] ?? []) || throw new Exception('Could not unserialize properties');
        foreach ($data[1] ?? [] as $name => $value) {
            $this->$name = $value;
        }
    }
}
