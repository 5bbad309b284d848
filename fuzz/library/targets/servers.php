<?php
// Clients, against a server on a Unix socket that sends the input and hangs up.

/** `$client` gets the socket's path. PostgreSQL's client knows it by its folder and its port, 1. */
function against(string $replies, Closure $client): array {
    $folder = sys_get_temp_dir() . '/tine-fuzz-' . getmypid();
    is_dir($folder) or mkdir($folder, 0o700);
    $listener = stream_socket_server("unix://$folder/.s.PGSQL.1");
    $serve = function () use ($listener, $replies): mixed {
        $socket = stream_socket_accept($listener);
        fwrite($socket, $replies);
        stream_socket_shutdown($socket, STREAM_SHUT_WR);
        return $socket;
    };
    $server = fork($serve());
    $results = each_of(fn() => $client("$folder/.s.PGSQL.1"));
    wait($server);
    unlink("$folder/.s.PGSQL.1");
    rmdir($folder);
    return $results;
}

/** What follows `~~` is SQL, or settings. */
function database(string $driver, string $input): array {
    [$replies, $sql] = explode('~~', $input, 2) + ['', 'SELECT ?'];
    // The unknown key keeps it from connecting anywhere.
    each_of(fn() => new PDO("pgsql:unknown=1;$sql"));
    return against($replies, function (string $path) use ($driver, $sql): array {
        $db = $driver === 'mysql'
            ? new PDO("mysql:host=localhost;unix_socket=$path", 'user', 'password')
            : new PDO('pgsql:port=1;host=' . dirname($path), 'user', 'password');
        $ask = function (bool $is_emulated) use ($db, $sql): array {
            $db->setAttribute(PDO::ATTR_EMULATE_PREPARES, $is_emulated);
            $statement = $db->prepare($sql);
            $statement->execute(["it's \\"]);
            return [$statement->fetchAll(), $statement->rowCount(), $statement->getColumnMeta(0), $statement->nextRowset()];
        };
        return each_of(fn() => $ask(true), fn() => $ask(false), fn() => $db->lastInsertId(), fn() => $db->beginTransaction());
    });
}

function curl(string $response): array {
    return against($response, function (string $path): array {
        $curl = curl_init('http://shop.example/a/b');
        curl_setopt_array($curl, [
            CURLOPT_UNIX_SOCKET_PATH => $path, CURLOPT_PROXY => '', CURLOPT_FORBID_REUSE => true,
            CURLOPT_RETURNTRANSFER => true, CURLOPT_COOKIEFILE => '', CURLOPT_ENCODING => '',
        ]);
        return [curl_exec($curl), curl_error($curl), curl_getinfo($curl)];
    });
}
