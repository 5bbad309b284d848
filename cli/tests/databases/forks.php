<?php

// What PHP cannot do. It prints only what is wrong.

require_once __DIR__ . '/connect.php';

function expect(string $label, mixed $expected, mixed $found): void {
    if ($expected !== $found) {
        echo "$label: ", var_export($found, true), ', not ', var_export($expected, true), "\n";
    }
}

function thrown(Closure $action): string {
    try {
        $action();
        return 'nothing';
    } catch (Throwable $thrown) {
        return $thrown::class;
    }
}

function one(PDO $db, string $sql, array $values = []): mixed {
    $statement = $db->prepare($sql);
    $statement->execute($values);
    return $statement->fetchColumn();
}

function under_forks(string $driver): void {
    $endless = [
        'pgsql' => 'SELECT pg_sleep(600)',
        'mysql' => 'SELECT SLEEP(600)',
        'sqlite' => 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT COUNT(*) FROM n',
    ][$driver];
    $db = connect($driver);
    $key = ['pgsql' => 'SERIAL', 'mysql' => 'INT AUTO_INCREMENT', 'sqlite' => 'INTEGER'][$driver];
    $create = "CREATE TEMPORARY TABLE marks (id $key PRIMARY KEY, mark INT)";
    $db->exec($create);
    sharing($db);
    cancelling($db, connect($driver), $endless);
    pooling($driver, $create, $endless);
    if ($driver === 'sqlite') {
        locking();
    } else {
        quoting($driver);
        failing($driver, $db, $endless);
    }
    echo "done\n";
}

function insert_and_find(PDO $db, int $mark): void {
    for ($round = 0; $round < 3; $round++) {
        one($db, 'INSERT INTO marks (mark) VALUES (?)', [$mark]);
        sched_yield();
        expect('own row', $mark, one($db, 'SELECT mark FROM marks WHERE id = ?', [$db->lastInsertId()]));
        expect('own error', PDOException::class, thrown(fn() => $db->query('SELECT nobody')));
    }
}

function sharing(PDO $db): void {
    wait_multi(array_map(fn(int $mark) => fork(insert_and_find($db, $mark)), range(1, 20)));
    expect('rows', 60, one($db, 'SELECT COUNT(*) FROM marks'));
}

function delete_and_hang(PDO $db, string $endless): void {
    $db->beginTransaction();
    try {
        $db->exec('DELETE FROM marks');
        one($db, $endless);
    } finally {
        $db->rollBack();
    }
}

function cancelling(PDO $db, PDO $other, string $endless): void {
    [$running, $queued] = [fork(one($db, $endless)), fork($db->exec('DELETE FROM marks'))];
    expect('another connection', 'free', one($other, "SELECT 'free'"));
    usleep(100_000);
    [fork_cancel($queued), fork_cancel($running)];
    expect('cancelled', ForkCancelledException::class, thrown(fn() => wait($running)));
    expect('never sent', ForkCancelledException::class, thrown(fn() => wait($queued)));
    expect('after cancelling', 60, one($db, 'SELECT COUNT(*) FROM marks'));

    expect('timed out', ForkTimeoutException::class, thrown(fn() => fork_with_timeout(0.2, fn() => delete_and_hang($db, $endless))));
    expect('rolled back', [60, false], [one($db, 'SELECT COUNT(*) FROM marks'), $db->inTransaction()]);

    // The cancellation races with the query, and with its reply.
    for ($round = 0; $round < 12; $round++) {
        $fork = $round % 3 === 0 ? fork($db->beginTransaction()) : ($round % 3 === 1 ? fork(one($db, $endless)) : fork(one($db, "SELECT 'old'")));
        $round % 2 && usleep($round * 20);
        fork_cancel($fork);
        if (thrown(fn() => wait($fork)) === 'nothing' && $round % 3 === 0) {
            $db->rollBack();
        }
        expect('after a race', ['new', false], [one($db, "SELECT 'new'"), $db->inTransaction()]);
    }
}

function pooling(string $driver, string $create, string $endless): void {
    $take = fn(): PDO => connect($driver, [PDO::ATTR_PERSISTENT => true]);
    $who = ['pgsql' => 'SELECT pg_backend_pid()', 'mysql' => 'SELECT CONNECTION_ID()', 'sqlite' => 'SELECT COUNT(*) FROM marks'][$driver];
    $db = $take();
    $db->exec($create);
    $first = one($db, $who);
    $db->beginTransaction();
    $db->exec('INSERT INTO marks (mark) VALUES (1)');
    $db = null;
    $db = $take();
    expect('reused', [$first, false], [one($db, $who), $db->inTransaction()]);
    if ($driver === 'sqlite') {
        return;
    }
    expect('reset', PDOException::class, thrown(fn() => one($db, 'SELECT 1 FROM marks')));
    $second = $take();
    expect('not shared', true, one($second, $who) !== $first);
    thrown(fn() => fork_with_timeout(0.01, fn() => one($second, $endless)));
    $second = $db = null;
    one(connect($driver), $driver === 'pgsql' ? "SELECT pg_terminate_backend($first, 60000)" : "KILL $first");
    usleep(50_000);
    expect('neither dead nor busy', 'new', one($take(), "SELECT 'new'"));
}

function locking(): void {
    $path = tempnam(sys_get_temp_dir(), 'pdo');
    [$holder, $waiter] = [new PDO("sqlite:$path"), new PDO("sqlite:$path")];
    $waiter->exec('CREATE TABLE t (x); PRAGMA busy_timeout = 600000');
    $holder->exec('BEGIN EXCLUSIVE');
    fork_cancel($cancelled = fork($waiter->exec('INSERT INTO t VALUES (1)')));
    expect('cancelled wait', ForkCancelledException::class, thrown(fn() => wait($cancelled)));
    $patient = fork($waiter->exec('INSERT INTO t VALUES (2)'));
    $holder->exec('COMMIT');
    expect('waited', [1, 2], [wait($patient), one($holder, 'SELECT SUM(x) FROM t')]);
    file_put_contents($path, str_repeat('garbage', 1000));
    expect('garbage', PDOException::class, thrown(fn() => one($holder, 'SELECT SUM(x) FROM t')));
    unlink($path);
}

/** Values that are written into the SQL come back the same, whatever was set behind the driver's back. */
function quoting(string $driver): void {
    mt_srand(1);
    $db = connect($driver, [PDO::ATTR_EMULATE_PREPARES => true]);
    $is_mysql = $driver === 'mysql';
    foreach ($is_mysql ? ['utf8mb4', 'gbk', 'big5', 'sjis', 'cp932', 'latin1'] : ['UTF8', 'SJIS'] as $charset) {
        $wide = $is_mysql ? ["\xbf", "\x95", "\xe0", "\0"] : ($charset === 'SJIS' ? ["\x95\x5c"] : ['é']);
        $pieces = [...$wide, '\\', '\\', "'", "'", '"', '$q$', '$', 'q', "\n", '-- ', '?', ' OR 1'];
        $modes = $is_mysql ? ["sql_mode = ''", "sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"] : ['standard_conforming_strings = on', 'standard_conforming_strings = off'];
        foreach ($modes as $index => $mode) {
            $db->exec("SET NAMES '$charset'; SET $mode");
            $form = $is_mysql ? 'HEX(%s)' : "UPPER(encode(convert_to(%s, '$charset'), 'hex'))";
            for ($round = 0; $round < 40; $round++) {
                $value = implode(array_map(fn(): string => $pieces[mt_rand(0, count($pieces) - 1)], range(0, $round % 6)));
                $hex = strtoupper(bin2hex($value));
                expect("bound, $charset, $mode", $hex, one($db, 'SELECT ' . sprintf($form, '?'), [$value]));
                expect("quoted, $charset, $mode", $hex, $db->query('SELECT ' . sprintf($form, $db->quote($value)))->fetchColumn());
                if ($is_mysql) {
                    ($later = $db->prepare("SET {$modes[1 - $index]}; SELECT HEX(?); SET $mode"))->execute([$value]);
                    expect("changed, $charset, $mode", $hex, $later->nextRowset() ? $later->fetchColumn() : null);
                }
            }
        }
    }
    ($negative = $db->prepare("SELECT 1-?, 'kept'"))->bindValue(1, -1, PDO::PARAM_INT);
    expect('negative', [true, [2, 'kept']], [$negative->execute(), $negative->fetch(PDO::FETCH_NUM)]);
}

/** The proxy is in main.rs. */
function failing(string $driver, PDO $healthy, string $endless): void {
    $victim = connect($driver);
    $id = one($victim, $driver === 'pgsql' ? 'SELECT pg_backend_pid()' : 'SELECT CONNECTION_ID()');
    $query = fork(thrown(fn() => $victim->query($endless)));
    usleep(50_000);
    one($healthy, $driver === 'pgsql' ? "SELECT pg_terminate_backend($id)" : "KILL $id");
    wait($query);
    expect('killed', PDOException::class, thrown(fn() => $victim->query('SELECT 1')));

    $proxied = dsn($driver) . ';sslmode=disable;port=' . getenv('PROXY_PORT');
    $open = fn(int $timeout = 60): PDO => new PDO($proxied, 'tine', 'tine', [PDO::ATTR_TIMEOUT => $timeout]);
    foreach (['hang up', 'garbage'] as $fault) {
        expect($fault, PDOException::class, thrown(fn() => $open()->query("SELECT 'fault: $fault'")));
    }
    // Any outcome will do, but for a crash or a hang.
    for ($seed = 0; $seed < (getenv('CORRUPTIONS') ?: 12); $seed++) {
        thrown(fn() => $open()->query("SELECT 1, 1.5e0, NULL, CURRENT_DATE, 'fault: corrupt $seed;' AS t")->fetchAll());
    }
    $db = $open();
    thrown(fn() => fork_with_timeout(0.05, fn() => $db->exec("$endless /* fault: late */")));
    expect('the cancellation overtook the query', 'new', fork_with_timeout(30, fn() => one($db, "SELECT 'new'")));
    $db = $open(4);
    $stalled = fork(thrown(fn() => $db->query("SELECT 'fault: stall'")));
    expect('meanwhile', 60, one($healthy, 'SELECT COUNT(*) FROM marks'));
    expect('stalled', PDOException::class, wait($stalled));
    expect('stalled at login', PDOException::class, thrown(fn() => $open(1)));
}
