<?php

function dsn(string $driver): string {
    return match ($driver) {
        'pgsql' => 'pgsql:host=127.0.0.1;dbname=tine;port=' . getenv('TINE_TEST_POSTGRES_PORT'),
        'mysql' => 'mysql:host=127.0.0.1;dbname=tine;charset=utf8mb4;port=' . getenv('TINE_TEST_MYSQL_PORT'),
        'sqlite' => 'sqlite::memory:',
    };
}

function connect(string $driver, array $options = []): PDO {
    return new PDO(dsn($driver), 'tine', 'tine', $options);
}

function plain(mixed $value): mixed {
    return match (true) {
        is_resource($value) => ['stream' => bin2hex(stream_get_contents($value))],
        is_object($value) => [$value::class => plain((array)$value)],
        is_array($value) => array_map(plain(...), $value),
        default => $value,
    };
}

/** Prints what `$action` gives or throws. */
function show(string $label, Closure $action): void {
    try {
        $result = $action();
    } catch (Throwable $thrown) {
        $result = [$thrown::class, $thrown->getMessage(), $thrown->getCode(), $thrown instanceof PDOException ? $thrown->errorInfo : null];
    }
    $text = json_encode(plain($result), JSON_PRESERVE_ZERO_FRACTION | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_INVALID_UTF8_SUBSTITUTE);
    echo "$label: ", preg_replace(['/port \d+/', '/pdo_stmt_\w+/'], ['port N', ''], $text), "\n";
}
