<?php
// Pages that misbehave, one that checks that it is alone, and the mirror.

require __DIR__ . '/mirror.php';

final class Visits {
    public static int $count = 0;
    public static array $kept = [];
    public ?Visits $cycle = null;
}

/** @kphp-immutable-class */
final class Settings {
    public function __construct(public string $name, public array $limits, public ?Settings $parent = null) {
    }
}

function good(string $token): void {
    static $calls = 0;
    $GLOBALS['seen'][] = $token;
    header("X-Token: $token");
    echo $token;
    $cycle = new Visits();
    $cycle->cycle = $cycle;
    if (crc32($token) % 16 === 0) {
        wait(fork(sched_yield()));
    }
    echo ' ', implode(',', $GLOBALS['seen']), ' ', ++$calls, ++Visits::$count, count(headers_list());
}

function descend(int $depth): int {
    return descend($depth + 1) + 1;
}

function misbehave(string $how): void {
    header('X-Token: bad');
    Visits::$count = 7;
    $GLOBALS['seen'][] = fopen('php://temp', 'w+');
    fork(sleep(100));
    $fiber = new Fiber(fn () => Fiber::suspend());
    $fiber->start();
    for ($i = 0; $how === 'loop'; $i ^= 1);
    while ($how === 'memory') {
        Visits::$kept[] = str_repeat('x', 1000 + count(Visits::$kept));
    }
    match ($how) {
        'recurse' => descend(0),
        'sleep' => sleep(100),
        'exit' => wait(fork((fn () => exit())())),
        default => throw new RuntimeException('secret'),
    };
}

function cache(string $action): void {
    $found = instance_cache_fetch(Settings::class, 'settings');
    if ($action === 'store') {
        $shared = new Settings('base', []);
        var_export(instance_cache_store('settings', new Settings($_GET['name'], ['a' => [1, 2.5], 7 => $shared], $shared), (int)($_GET['ttl'] ?? 0)));
    } elseif ($action === 'change') {
        $found->{$_GET['name']} = 'other';
    } else {
        usleep((int)($_GET['wait'] ?? 0));
        $limits = $found?->limits;
        $limits['b'] = 3;
        echo json_encode([$found?->name, $limits, $found?->parent === ($limits[7] ?? 0)]);
    }
}

$path = (string)parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
[, $page, $argument] = explode('/', $path) + ['', '', ''];
match ($page) {
    'good' => good($argument),
    'bad' => misbehave($argument),
    'cache' => cache($argument),
    'pid' => print getmypid(),
    'wait' => usleep((int)$argument),
    'linger' => fork(usleep(500_000)),
    'directory' => [chdir('/'), usleep((int)$argument)],
    'cwd' => print getcwd(),
    default => mirror($path),
};
