<?php

namespace Random {
    interface Engine {
        public function generate(): string;
    }

    interface CryptoSafeEngine extends Engine {}

    class RandomError extends \Error {}
    class BrokenRandomEngineError extends RandomError {}
    class RandomException extends \Exception {}

    enum IntervalBoundary {
        case ClosedOpen;
        case ClosedClosed;
        case OpenClosed;
        case OpenOpen;
    }

    final class Randomizer {
        public readonly Engine $engine;

        public function __construct(?Engine $engine = null) {
            $this->engine = $engine ?? new Engine\Secure();
        }

        private function __source(): mixed {
            $engine = $this->engine;
            return $engine instanceof Engine\Secure || $engine instanceof Engine\Mt19937
                || $engine instanceof Engine\Xoshiro256StarStar || $engine instanceof Engine\PcgOneseq128XslRr64
                ? $engine->__state()
                : static fn (): string => $engine->generate();
        }

        public function nextInt(): int {
            return \__tine_random_next($this->__source());
        }

        public function nextFloat(): float {
            return \__tine_random_fraction($this->__source());
        }

        public function getFloat(float $min, float $max, IntervalBoundary $boundary = IntervalBoundary::ClosedOpen): float {
            return \__tine_random_float($this->__source(), $min, $max, $boundary->name[0] === 'C', \str_ends_with($boundary->name, 'Closed'));
        }

        public function getInt(int $min, int $max): int {
            return \__tine_random_int($this->__source(), $min, $max);
        }

        public function getBytes(int $length): string {
            return \__tine_random_bytes($this->__source(), $length);
        }

        public function getBytesFromString(string $string, int $length): string {
            return \__tine_random_text($this->__source(), $string, $length);
        }

        public function shuffleArray(array $array): array {
            return \__tine_random_order($this->__source(), $array);
        }

        public function shuffleBytes(string $bytes): string {
            return \__tine_random_byte_order($this->__source(), $bytes);
        }

        public function pickArrayKeys(array $array, int $num): array {
            return \__tine_random_keys($this->__source(), $array, $num);
        }

        public function __clone(): void {
            throw new \Error('Trying to clone an uncloneable object of class Random\Randomizer');
        }

        public function __serialize(): array {
            return [['engine' => $this->engine]];
        }

        public function __unserialize(array $data): void {
            $engine = \is_array($data[0] ?? null) ? $data[0]['engine'] ?? null : null;
            $this->engine = $engine instanceof Engine ? $engine : throw new \Exception('Invalid serialization data for Random\Randomizer object');
        }
    }
}

namespace Random\Engine {
    /** `__KIND` is the runtime's number for the algorithm. */
    trait __TineSeeded {
        private mixed $__state = null;

        public function __state(): mixed {
            return $this->__state;
        }

        public function generate(): string {
            return \__tine_engine_generate($this->__state);
        }

        public function __clone(): void {
            $this->__state = \__tine_engine_restore(self::__KIND, \__tine_engine_save($this->__state));
        }

        public function __serialize(): array {
            return [[], \__tine_engine_save($this->__state)];
        }

        public function __unserialize(array $data): void {
            $this->__state = \__tine_engine_restore(self::__KIND, \count($data) === 2 && \is_array($data[1] ?? null) ? $data[1] : [])
                ?? throw new \Exception('Invalid serialization data for ' . self::class . ' object');
        }

        public function __debugInfo(): array {
            return ['__states' => \__tine_engine_save($this->__state)];
        }
    }

    final class Mt19937 implements \Random\Engine {
        use __TineSeeded;

        private const int __KIND = 0;

        public function __construct(?int $seed = null, int $mode = \MT_RAND_MT19937) {
            $this->__state = \__tine_engine(self::__KIND, $seed, $mode);
        }
    }

    final class PcgOneseq128XslRr64 implements \Random\Engine {
        use __TineSeeded;

        private const int __KIND = 1;

        public function __construct(string|int|null $seed = null) {
            $this->__state = \__tine_engine(self::__KIND, $seed);
        }

        public function jump(int $advance): void {
            \__tine_engine_jump($this->__state, $advance);
        }
    }

    final class Xoshiro256StarStar implements \Random\Engine {
        use __TineSeeded;

        private const int __KIND = 2;

        public function __construct(string|int|null $seed = null) {
            $this->__state = \__tine_engine(self::__KIND, $seed);
        }

        public function jump(): void {
            \__tine_engine_jump($this->__state, 0);
        }

        public function jumpLong(): void {
            \__tine_engine_jump($this->__state, 1);
        }
    }

    final class Secure implements \Random\CryptoSafeEngine {
        private mixed $__state = null;

        public function __state(): mixed {
            return $this->__state ??= \__tine_engine(3, null);
        }

        public function generate(): string {
            return \random_bytes(8);
        }

        public function __clone(): void {
            throw new \Error('Trying to clone an uncloneable object of class Random\Engine\Secure');
        }

        public function __serialize(): array {
            throw new \Exception("Serialization of 'Random\Engine\Secure' is not allowed");
        }
    }
}
