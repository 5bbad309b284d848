<?php

namespace BcMath;

/** Operands have no declared type, since PHP coerces them otherwise than it does for that union. */
final readonly class Number implements \Stringable {
    /** The runtime writes these by position: see library/bcmath/number.rs. */
    private mixed $__decimal;
    public string $value;
    public int $scale;

    public function __construct(string|int $num) {
        __tine_number_fill($this, $num) || throw new \ValueError('BcMath\Number::__construct(): Argument #1 ($num) is not well-formed');
    }

    private function __tine_operators(): void {}

    public function add($num, ?int $scale = null): Number { return __tine_number_operate($this, '+', $num, $scale); }
    public function sub($num, ?int $scale = null): Number { return __tine_number_operate($this, '-', $num, $scale); }
    public function mul($num, ?int $scale = null): Number { return __tine_number_operate($this, '*', $num, $scale); }
    public function div($num, ?int $scale = null): Number { return __tine_number_operate($this, '/', $num, $scale); }
    public function mod($num, ?int $scale = null): Number { return __tine_number_operate($this, '%', $num, $scale); }
    public function divmod($num, ?int $scale = null): array { return __tine_number_divmod($this, $num, $scale); }
    public function powmod($exponent, $modulus, ?int $scale = null): Number { return __tine_number_powmod($this, $exponent, $modulus, $scale); }
    public function pow($exponent, ?int $scale = null): Number { return __tine_number_operate($this, '**', $exponent, $scale); }
    public function sqrt(?int $scale = null): Number { return __tine_number_sqrt($this, $scale); }
    public function floor(): Number { return __tine_number_round($this, 0, false); }
    public function ceil(): Number { return __tine_number_round($this, 0, true); }
    public function round(int $precision = 0, \RoundingMode $mode = \RoundingMode::HalfAwayFromZero): Number { return __tine_number_round($this, $precision, $mode); }
    public function compare($num, ?int $scale = null): int { return __tine_number_compare($this, $num, $scale); }
    public function __toString(): string { return $this->value; }
    public function __serialize(): array { return ['value' => $this->value]; }

    public function __unserialize(array $data): void {
        $value = $data['value'] ?? null;
        is_string($value) && $value !== '' && __tine_number_fill($this, $value) || throw new \Exception('Invalid serialization data for BcMath\Number object');
    }
}
