<?php
// Times Redis and HTTP clients. Run it with PHP and with Tine under `.ci/servers --only redis,nginx`.
require '/usr/share/php/Predis/autoload.php';

define('ROUNDS', (int)($argv[1] ?? 5));

/** Prints the microseconds of a call in the median round. */
function measure(string $label, int $count, Closure $work): void {
    $times = [];
    for ($round = 0; $round < ROUNDS; $round++) {
        $start = hrtime(true);
        for ($call = 0; $call < $count; $call++) {
            $work();
        }
        $times[] = (hrtime(true) - $start) / 1e3 / $count;
    }
    sort($times);
    printf("%-36s %10.1f\n", $label, $times[intdiv(ROUNDS, 2)]);
}

function curl_for(string $url): CurlHandle {
    $curl = curl_init($url);
    $authority = getenv('TINE_TEST_SERVERS') . '/ca.pem';
    curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '', CURLOPT_CAINFO => $authority]);
    return $curl;
}

function check(bool $is_right): void {
    $is_right or throw new RuntimeException('wrong result');
}

/** @param list<Closure> $waits */
function all_at_once(array $waits): void {
    foreach (array_map(fn(Closure $wait): int => fork($wait()), $waits) as $future) {
        wait($future);
    }
}

$address = ['host' => '127.0.0.1', 'port' => (int)getenv('TINE_TEST_REDIS_PORT')];
$redis = new Predis\Client($address);
$redis->set('key', 'value');
$redis->del('rows');
$redis->rpush('rows', array_map(fn(int $row): string => "row number $row", range(1, 100000)));
measure('Predis, GET', 2000, fn() => check($redis->get('key') === 'value'));
measure('Predis, 100,000 rows', 2, fn() => check(count($redis->lrange('rows', 0, -1)) === 100000));

$http = 'http://127.0.0.1:' . getenv('TINE_TEST_HTTP_PORT');
$https = 'https://127.0.0.1:' . getenv('TINE_TEST_HTTPS_PORT');
[$small, $secure, $rows] = array_map('curl_for', ["$http/hello.txt", "$https/hello.txt", "$http/rows.txt"]);
measure('curl, GET', 1000, fn() => check(strlen(curl_exec($small)) === 17));
measure('curl, GET over TLS', 1000, fn() => check(strlen(curl_exec($secure)) === 17));
measure('curl, 100,000 rows as a string', 100, fn() => check(strlen(curl_exec($rows)) === 588895));
measure('file_get_contents, GET', 300, fn() => check(strlen(file_get_contents("$http/hello.txt")) === 17));
measure('file, 100,000 rows', 10, fn() => check(count(file("$http/rows.txt")) === 100000));

if (function_exists('fork')) {
    [$blocked, $asleep] = [[], []];
    for ($fork = 0; $fork < 50; $fork++) {
        [$client, $curl] = [new Predis\Client($address), curl_for("$http/sleep?seconds=0.1")];
        $client->connect();
        $blocked[] = fn() => check($client->blpop(['nothing'], 0.1) === null);
        $asleep[] = fn() => check(curl_exec($curl) === "slept\n");
    }
    measure('50 forks wait 100 ms for Redis', 1, fn() => all_at_once($blocked));
    measure('50 forks wait 100 ms for nginx', 1, fn() => all_at_once($asleep));
}
