<?php

// What PHP prints too.

require_once __DIR__ . '/connect.php';

class Person {
    private int $id;
    public ?string $name = 'unset';
    public string $seen;

    private function __construct(string $mark = '') {
        $this->seen = $mark . $this->name;
    }
}

#[AllowDynamicProperties]
class Bag {}

class Labelled extends PDOStatement {
    protected function __construct(public string $label) {
    }
}

function same_as_php(string $driver, bool $emulates): void {
    set_error_handler(function (int $level, string $message): bool {
        echo $level === E_WARNING ? "warning: $message\n" : '';
        return true;
    });
    $db = connect($driver, $driver === 'sqlite' ? [] : [PDO::ATTR_EMULATE_PREPARES => $emulates]);
    show('fresh', fn() => [$db->errorCode(), $db->errorInfo(), $db->getAttribute(PDO::ATTR_DRIVER_NAME), $db]);
    [$key, $bytes] = ['pgsql' => ['SERIAL', 'BYTEA'], 'mysql' => ['INT AUTO_INCREMENT', 'BLOB'], 'sqlite' => ['INTEGER', 'BLOB']][$driver];
    show('create', fn() => $db->exec("CREATE TEMPORARY TABLE people (id $key PRIMARY KEY, name VARCHAR(40), team VARCHAR(9), photo $bytes)"));
    binding($db);
    fetching($db);
    transactions($db);
    errors($db, $driver);
    match ($driver) { 'pgsql' => postgres($db), 'mysql' => mysql($db), 'sqlite' => sqlite($db) };
}

function run(PDO $db, string $sql, array $values = []): PDOStatement {
    $statement = $db->prepare($sql);
    $statement->execute($values);
    return $statement;
}

function binding(PDO $db): void {
    $insert = $db->prepare('INSERT INTO people (name, team) VALUES (?, ?)');
    show('unexecuted', fn() => [$insert->errorCode(), $insert->errorInfo(), $insert->columnCount(), $insert->fetch(), $insert]);
    foreach ([["O'Hara \\ \"é\" ?", 'red'], [null, 'red'], ['', 'blue']] as $values) {
        show('insert', fn() => [$insert->execute($values), $insert->rowCount(), $db->lastInsertId()]);
    }
    $update = $db->prepare('UPDATE people SET photo = :photo WHERE id = :id');
    $update->bindParam('id', $id, PDO::PARAM_INT);
    $update->bindValue(':photo', "\0\xff\\'", PDO::PARAM_LOB);
    show('bindParam', function () use ($update, &$id): array {
        $id = 1;
        $first = [$update->execute(), $update->rowCount()];
        $id = 9;
        return [...$first, $update->execute(), $update->rowCount()];
    });
    show('blob', fn() => $db->query('SELECT photo FROM people ORDER BY id')->fetchAll(PDO::FETCH_COLUMN));
    show('hidden placeholders', fn() => run($db, "SELECT ':a ?' AS t, name FROM people /* :b ? */ WHERE id = :id -- :c ?\n", ['id' => 3])->fetch());
    show('limit', function () use ($db): array {
        $select = $db->prepare('SELECT id FROM people WHERE ? ORDER BY id LIMIT ?');
        $select->bindValue(1, true, PDO::PARAM_BOOL);
        $select->bindValue(2, 2, PDO::PARAM_INT);
        return [$select->execute(), $select->fetchAll(PDO::FETCH_COLUMN)];
    });
    show('bindColumn', function () use ($db): array {
        $select = $db->query('SELECT id, name, id AS n FROM people ORDER BY id');
        [$select->bindColumn(1, $id), $select->bindColumn('name', $name), $select->bindColumn(3, $n, PDO::PARAM_INT)];
        for ($seen = []; $select->fetch(PDO::FETCH_BOUND);) {
            $seen[] = [$id, $name, $n];
        }
        return $seen;
    });
    show('quote', fn() => [$db->quote("it's \\ \"x\"\n"), $db->quote(''), $db->quote('5', PDO::PARAM_INT)]);
    show('position 0', fn() => $insert->bindValue(0, 1));
}

function fetching(PDO $db): void {
    $all = fn(string $columns = 'id, name'): PDOStatement => $db->query("SELECT $columns FROM people ORDER BY people.id");
    foreach ([PDO::FETCH_ASSOC, PDO::FETCH_NUM, PDO::FETCH_BOTH, PDO::FETCH_OBJ, PDO::FETCH_NAMED, PDO::FETCH_COLUMN, PDO::FETCH_KEY_PAIR] as $mode) {
        show("mode $mode", fn() => [$all()->fetch($mode), $all()->fetchAll($mode), $all('id AS x, team AS x')->fetch($mode)]);
    }
    foreach ([PDO::FETCH_ASSOC, PDO::FETCH_NUM, PDO::FETCH_BOTH, PDO::FETCH_OBJ, PDO::FETCH_COLUMN] as $mode) {
        show("grouped $mode", fn() => $all('team, id')->fetchAll($mode | PDO::FETCH_GROUP));
        show("unique $mode", fn() => $all('team, id')->fetchAll($mode | PDO::FETCH_UNIQUE));
    }
    show('column', fn() => [$all()->fetchColumn(), $all()->fetchColumn(1), $all()->fetchAll(PDO::FETCH_COLUMN, 1)]);
    show('no column', fn() => $all()->fetchColumn(2));
    show('class', fn() => [$all()->fetchObject(), $all()->fetchObject(Person::class, ['>']), $all()->fetchAll(PDO::FETCH_CLASS, Person::class)]);
    show('late', fn() => $all()->fetchAll(PDO::FETCH_CLASS | PDO::FETCH_PROPS_LATE, Person::class, ['<'])[0]);
    show('class type', fn() => $all("'Bag', id")->fetch(PDO::FETCH_CLASS | PDO::FETCH_CLASSTYPE));
    show('into', fn() => $db->query('SELECT 1 AS one', PDO::FETCH_INTO, new Bag())->fetch());
    show('function', fn() => $all()->fetchAll(PDO::FETCH_FUNC, fn(int $id, ?string $name): string => "$id=$name"));
    show('lazy', function () use ($all): array {
        $row = ($select = $all())->fetch(PDO::FETCH_LAZY);
        return [$row->id, $row[1], $row['id'], isset($row->nothing)];
    });
    show('foreach', fn() => [iterator_to_array($all()), iterator_to_array($db->query('SELECT name FROM people ORDER BY id', PDO::FETCH_COLUMN, 0))]);
    show('end', fn() => [($s = $all())->fetch(PDO::FETCH_NUM), $s->closeCursor(), $s->fetch(), $s->execute(), count($s->fetchAll()), $s->fetch(), $s->columnCount()]);
    show('arguments', fn() => $all()->setFetchMode(PDO::FETCH_COLUMN));
    show('meta', fn() => array_diff_key($all()->getColumnMeta(1), ['pgsql:table_oid' => 0]));
    $attributes = [[PDO::ATTR_CASE, PDO::CASE_UPPER], [PDO::ATTR_STRINGIFY_FETCHES, true], [PDO::ATTR_ORACLE_NULLS, PDO::NULL_EMPTY_STRING],
        [PDO::ATTR_ORACLE_NULLS, PDO::NULL_TO_STRING], [PDO::ATTR_DEFAULT_FETCH_MODE, PDO::FETCH_OBJ]];
    foreach ($attributes as [$attribute, $value]) {
        $former = $db->getAttribute($attribute);
        show("attribute $attribute", fn() => [$former, $db->setAttribute($attribute, $value), $all()->fetchAll(), $db->setAttribute($attribute, $former)]);
    }
    show('statement class', fn() => $db->prepare('SELECT 1', [PDO::ATTR_STATEMENT_CLASS => [Labelled::class, ['mine']]]));
    show('serialize', fn() => serialize($db));
}

function transactions(PDO $db): void {
    $count = fn(): int => $db->query('SELECT COUNT(*) FROM people')->fetchColumn();
    show('commit of nothing', $db->commit(...));
    show('begin', fn() => [$db->inTransaction(), $db->beginTransaction(), $db->exec('DELETE FROM people'), $db->inTransaction(), $count()]);
    show('begin again', $db->beginTransaction(...));
    show('roll back', fn() => [$db->rollBack(), $count(), $db->inTransaction()]);
    show('commit', fn() => [$db->beginTransaction(), $db->exec('DELETE FROM people WHERE id = 3'), $db->commit(), $count()]);
}

function errors(PDO $db, string $driver): void {
    $mistakes = ['SELECT nobody FROM people', "SELECT 1,\n\t'a long line that is cut on both of its sides, since it is wide' FRM people WHERE 1 = 2 AND 3 = 4",
        'INSERT INTO people (id) VALUES (1)'];
    foreach ([PDO::ERRMODE_WARNING, PDO::ERRMODE_SILENT, PDO::ERRMODE_EXCEPTION] as $mode) {
        $db->setAttribute(PDO::ATTR_ERRMODE, $mode);
        foreach ($mistakes as $sql) {
            show("query $mode", fn() => [$db->query($sql), $db->errorCode(), $db->errorInfo()]);
        }
        show("exec $mode", fn() => [$db->exec($mistakes[2]), $db->errorCode(), $db->exec('DELETE FROM people WHERE id = 7'), $db->errorInfo()]);
        show("execute $mode", fn() => [($s = $db->prepare($mistakes[2]))->execute(), $s->errorInfo(), $db->errorCode()]);
        show("attribute $mode", fn() => $db->getAttribute(12345));
    }
    show('too many', fn() => run($db, 'SELECT id FROM people WHERE id = ?', [1, 2])->fetch());
    show('too few', fn() => run($db, 'SELECT id FROM people WHERE id IN (?, ?)', [1])->fetch(PDO::FETCH_NUM));
    show('wrong name', fn() => run($db, 'SELECT id FROM people WHERE id = :a', ['b' => 1])->fetch());
    show('mixed', fn() => run($db, 'SELECT id FROM people WHERE id IN (?, :a)', [1, 'a' => 2])->fetch(PDO::FETCH_NUM));
    show('no driver', fn() => new PDO('oracle:x'));
    show('refused', fn() => new PDO($driver === 'sqlite' ? 'sqlite:/no/such/folder/x' : dsn($driver), 'tine', 'wrong'));
    show('no socket', fn() => new PDO(['pgsql' => 'pgsql:host=/no/such', 'mysql' => 'mysql:unix_socket=/no/such', 'sqlite' => 'sqlite:/'][$driver]));
}

function postgres(PDO $db): void {
    show('types', fn() => $db->query("SELECT true, 2::int2, -9223372036854775808, 1.50, NULL, '{1}'::int[], '2020-01-02'::date, 7::oid")->fetch(PDO::FETCH_NUM));
    show('floats', fn() => $db->query('SELECT 1.5::float4, 1e300::float8')->fetch(PDO::FETCH_NUM));
    show('operator', fn() => run($db, "SELECT '{\"a\":1}'::jsonb ?? :key::text", ['key' => 'a'])->fetchColumn());
    show('sequence', fn() => [$db->lastInsertId('people_id_seq'), $db->exec('SELECT 1; DELETE FROM people WHERE id = 2')]);
    show('copy', fn() => [$db->pgsqlCopyFromArray('people', ["5\tEve", "6\t\\N\n"], fields: 'id, name'), $db->pgsqlCopyToArray('people', ',', fields: 'id, name')]);
    show('notify', fn() => [$db->exec("LISTEN news; NOTIFY news, 'hi'"), $db->pgsqlGetNotify(PDO::FETCH_ASSOC, 100)['payload'], $db->pgsqlGetNotify(PDO::FETCH_NUM, 30)]);
    show('raise', fn() => $db->exec("DO $$ BEGIN RAISE EXCEPTION 'no' USING HINT = 'try'; END $$"));
    show('scroll', function () use ($db): array {
        ($select = $db->prepare('SELECT generate_series(1, 4)', [PDO::ATTR_CURSOR => PDO::CURSOR_SCROLL]))->execute();
        $moves = [[PDO::FETCH_ORI_LAST, 0], [PDO::FETCH_ORI_PRIOR, 0], [PDO::FETCH_ORI_REL, -2], [PDO::FETCH_ORI_PRIOR, 0], [PDO::FETCH_ORI_NEXT, 0], [PDO::FETCH_ORI_ABS, 3]];
        return array_map(fn(array $move): mixed => $select->fetch(PDO::FETCH_NUM, ...$move), $moves);
    });
    $ca = getenv('TINE_TEST_SERVERS') . '/ca.pem';
    foreach (['disable', 'prefer', "verify-full;sslrootcert=$ca"] as $mode) {
        show('tls', fn() => new_query(dsn('pgsql') . ";sslmode=$mode", [], 'SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()'));
    }
}

function new_query(string $dsn, array $options, string $sql): mixed {
    return (new PDO($dsn, 'tine', 'tine', $options))->query($sql)->fetchColumn();
}

function mysql(PDO $db): void {
    $db->exec('CREATE TEMPORARY TABLE kinds (a TINYINT, b BIGINT UNSIGNED, c INT(4) ZEROFILL, d FLOAT, e DOUBLE, f DECIMAL(4, 2), g BIT(9),
        h YEAR, i DATE, j DATETIME(3), k TIME(6), l TIMESTAMP NULL, m MEDIUMINT, n FLOAT(5, 2))');
    $db->exec("INSERT INTO kinds VALUES (-1, 18446744073709551615, 7, 1.1, 0.1, 1.5, b'100000001', 2020, '2020-01-02', '2020-01-02 03:04:05.06',
        '-100:02:03.000004', '2020-01-02', -8000000, 1.25)");
    show('types', fn() => $db->query('SELECT *, NULL FROM kinds')->fetch(PDO::FETCH_NUM));
    show('rowsets', fn() => [($s = $db->query('SELECT 1; DO 0; SELECT 2, 3; SELECT no'))->fetchAll(), $s->nextRowset(), $s->columnCount(), $s->nextRowset(), $s->fetchAll()]);
    show('later error', fn() => $db->exec('DO 0; SELECT no'));
    show('long', fn() => strlen(run($db, 'SELECT ?', [str_repeat('x', 70000)])->fetchColumn()));
    show('implicit commit', fn() => [$db->beginTransaction(), $db->exec('DROP TABLE IF EXISTS no_such_table'), $db->inTransaction()]);
    $options = [PDO::MYSQL_ATTR_SSL_CA => getenv('TINE_TEST_SERVERS') . '/ca.pem', PDO::MYSQL_ATTR_INIT_COMMAND => 'SET @a = 5'];
    show('tls', fn() => new_query(str_replace('utf8mb4', 'latin1', dsn('mysql')), $options,
        "SELECT CONCAT(@a, @@character_set_client, variable_value) FROM information_schema.session_status WHERE variable_name = 'Ssl_version'"));
}

function sqlite(PDO $db): void {
    show('types', fn() => run($db, "SELECT 1, 1.0, 'a', x'00', NULL, ?, ?", [1, 1.5])->fetch(PDO::FETCH_NUM));
    show('foreign keys', fn() => $db->query('PRAGMA foreign_keys')->fetchColumn());
    $db->sqliteCreateFunction('twice', fn(mixed $x): mixed => $x === 0 ? throw new Exception('zero') : $db->query('SELECT 2')->fetchColumn() * $x);
    $db->sqliteCreateAggregate('joined', fn(?string $sum, int $row, int $x): string => "$sum$row:$x ", fn(?string $sum, int $rows): string => "$sum$rows");
    $db->sqliteCreateCollation('natural_order', strnatcmp(...));
    show('functions', fn() => $db->query('SELECT twice(2), twice(0.25), joined(id) FROM people')->fetch(PDO::FETCH_NUM));
    show('thrown', fn() => $db->query('SELECT twice(0)'));
    show('collation', fn() => $db->query("SELECT 'a10' AS x UNION SELECT 'a9' ORDER BY x COLLATE natural_order")->fetchAll(PDO::FETCH_COLUMN));
    show('deep', fn() => $db->query('SELECT 1' . str_repeat(' + id', 990) . ' FROM people')->fetchColumn());
}
