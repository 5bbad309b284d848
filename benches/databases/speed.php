<?php

// Times PDO, the same under PHP and Tine:  .ci/servers ./speed pgsql|mysql|sqlite [RUNS]

function connect(string $driver, string $file): PDO {
    return new PDO(match ($driver) {
        'pgsql' => 'pgsql:host=127.0.0.1;dbname=tine;sslmode=disable;port=' . getenv('TINE_TEST_POSTGRES_PORT'),
        'mysql' => 'mysql:host=127.0.0.1;dbname=tine;charset=utf8mb4;port=' . getenv('TINE_TEST_MYSQL_PORT'),
        'sqlite' => "sqlite:$file",
    }, 'tine', 'tine');
}

/** Prints the microseconds of a call in the best run. */
function measure(string $label, int $calls, Closure $work): void {
    $best = INF;
    for ($run = 0; $run < RUNS; $run++) {
        $start = hrtime(true);
        for ($call = 1; $call <= $calls; $call++) {
            $work($call);
        }
        $best = min($best, (hrtime(true) - $start) / 1e3);
    }
    printf("%-28s %10.3f\n", $label, $best / $calls);
}

function queries(PDO $db): void {
    $db->exec('CREATE TEMPORARY TABLE items (id INT PRIMARY KEY, name VARCHAR(30), stock INT, note VARCHAR(60))');
    foreach (array_chunk(range(1, 100_000), 5000) as $ids) {
        $rows = array_map(fn(int $id): string => "($id, 'item $id', " . $id * 7 % 1000 . ", 'a note of ordinary length, number $id')", $ids);
        $db->exec('INSERT INTO items VALUES ' . implode(',', $rows));
    }
    $find = function (PDOStatement $select, int $id): void {
        $select->execute([$id]);
        $select->fetch(PDO::FETCH_ASSOC)['id'] === $id or throw new Exception('wrong row');
    };
    $kept = $db->prepare('SELECT * FROM items WHERE id = ?');
    measure('execute and fetch', 2000, fn(int $id) => $find($kept, $id));
    measure('prepare, execute and fetch', 2000, fn(int $id) => $find($db->prepare('SELECT * FROM items WHERE id = ?'), $id));
    measure('100,000 rows, fetchAll', 1, function () use ($db): void {
        count($db->query('SELECT * FROM items')->fetchAll(PDO::FETCH_ASSOC)) === 100_000 or throw new Exception('wrong count');
    });
    measure('100,000 rows, fetch', 1, function () use ($db): void {
        for ([$select, $sum] = [$db->query('SELECT * FROM items'), 0]; $row = $select->fetch(PDO::FETCH_ASSOC);) {
            $sum += $row['stock'];
        }
        $sum === 49_950_000 or throw new Exception('wrong sum');
    });
}

function pause(PDO $db, string $sql): void {
    try {
        $db->exec($sql);
    } catch (PDOException $locked) {
        $locked->errorInfo[1] === 5 or throw $locked;
    }
}

/** SQLite waits 100 ms for a lock that it does not get. */
function forks(string $driver, string $file): void {
    $sql = ['pgsql' => 'SELECT pg_sleep(0.1)', 'mysql' => 'DO SLEEP(0.1)', 'sqlite' => 'PRAGMA busy_timeout = 100; BEGIN IMMEDIATE'][$driver];
    $holder = connect($driver, $file);
    $driver === 'sqlite' && $holder->exec('BEGIN IMMEDIATE');
    $connections = array_map(fn(): PDO => connect($driver, $file), range(1, 50));
    measure('50 forks that wait 100 ms', 1, fn() => wait_multi(array_map(fn(PDO $db) => fork(pause($db, $sql)), $connections)));
}

define('RUNS', (int)($argv[2] ?? 5));
$file = tempnam(sys_get_temp_dir(), 'pdo');
queries(connect($argv[1], $file));
function_exists('fork') && forks($argv[1], $file);
unlink($file);
