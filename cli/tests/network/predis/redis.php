<?php
require __DIR__ . '/../common.php';
require '/usr/share/php/Predis/autoload.php';

$address = ['host' => '127.0.0.1', 'port' => (int)getenv('TINE_TEST_REDIS_PORT')];
$folder = getenv('TINE_TEST_SERVERS');
$redis = new Predis\Client($address, ['prefix' => getmypid() . ':']);
show('strings', (string)$redis->set('a', "x\r\n\0y"), $redis->get('a'), $redis->get('none'), $redis->incrby('n', 5), $redis->mget('a', 'n', 'none'));
$redis->hmset('h', ['k' => 1, 'l' => 2]);
$redis->zadd('z', ['one' => 1, 'half' => 0.5]);
show('collections', $redis->hgetall('h'), $redis->zrange('z', 0, -1, 'withscores'), $redis->rpush('l', range(1, 5000)), array_sum($redis->lrange('l', 0, -1)));
$redis->set('large', $large = str_repeat('0123456789', 300000));
show('large', $redis->get('large') === $large);
show('pipeline', $redis->pipeline(fn($pipe) => $pipe->incr('n')->incr('n')->get('n')));
show('transaction', $redis->transaction(fn($all) => $all->incr('n')->llen('l')), $redis->eval('return {1, ARGV[1]}', 0, 'two'));
show('scan', iterator_to_array(new Predis\Collection\Iterator\HashKey($redis, 'h')));
attempt('wrong type', fn() => $redis->incr('h'));
attempt('refused', fn() => (new Predis\Client('tcp://' . vacant_address()))->ping());
$impatient = new Predis\Client($address + ['read_write_timeout' => 0.5]);
attempt('stalls', fn() => $impatient->blpop(['nothing'], 30));
show('connects again', (string)$impatient->ping());
$redis->executeRaw(['CLIENT', 'KILL', 'ID', $impatient->executeRaw(['CLIENT', 'ID'])]);
attempt('cut off', fn() => $impatient->ping());
show('unix', (new Predis\Client("unix://$folder/redis.sock"))->echo('near'));
$secure = ['scheme' => 'tls', 'port' => (int)getenv('TINE_TEST_REDIS_TLS_PORT')] + $address;
attempt('untrusted', fn() => (new Predis\Client($secure))->ping());
show('tls', (new Predis\Client($secure + ['ssl' => ['cafile' => "$folder/ca.pem"]]))->echo($large) === $large);
if (function_exists('fork')) {
    // The reply to a cancelled command must not be taken for the next one's.
    fork_cancel(fork($redis->blpop(['late'], 30)));
    sched_yield();
    try {
        @$redis->rpush('late', ['stray']);
        echo "the connection was used again\n";
    } catch (Predis\Connection\ConnectionException) {
    }
}
show('in step', $redis->echo('mine'));
$listener = (new Predis\Client($address))->pubSubLoop(['subscribe' => $channel = 'news' . getmypid()]);
foreach ($listener as $message) {
    show('message', $message->kind, $message->payload);
    $message->kind === 'subscribe' ? (new Predis\Client($address))->publish($channel, 'hello') : $listener->stop(true);
}
