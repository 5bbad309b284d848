<?php
// initializers.out is what PHP prints.

namespace App;

const BASE = 3;

final class Tables
{
    private const WORDS = ['b', 'a', "nul\0", "\xff'\\"];
    private static ?array $index = null;

    public function __construct()
    {
        self::$index ??= self::indexed(self::WORDS);
    }

    private static function indexed(array $words): array
    {
        usort($words, fn(string $a, string $b): int => $a <=> $b);
        return array_flip($words) + [-5 => -0.0, 7 => [implode('+', $words), 0.1 + 0.2, PHP_INT_MIN, INF, null]];
    }

    public function index(): array
    {
        return self::$index;
    }
}

function squares(int $count): array
{
    if ($count < 0) {
        throw new \RangeException('negative');
    }
    for ($all = [], $number = 0; $number < $count; $number++) {
        $all["n$number"] = $number ** 2 % BASE;
    }
    return $all;
}

function noisy(): int
{
    echo "noisy\n";
    return 1;
}

function missing(): mixed
{
    return [][0];
}

function popped(): array
{
    $list = [1, 2];
    unset($list[1]);
    return $list;
}

function tables(int $count): array
{
    static $pure = squares(5000), $withEffect = abs(noisy()), $warning = missing(), $shorter = popped();
    static $open = squares($count), $closure = array_map(fn(int $it) => fn() => $it, [4]);
    $shorter[] = 3;
    return [md5(serialize($pure)), $withEffect, $warning, $shorter, $open, $closure[0]()];
}

function failing(): array
{
    static $table = squares(-1);
    return $table;
}

set_error_handler(fn(int $level, string $message) => print "$message\n");
echo json_encode([tables(2), tables(1)]), "\n", bin2hex(serialize((new Tables())->index())), "\n";
try {
    failing();
} catch (\RangeException $exception) {
    echo $exception->getMessage(), "\n";
}
