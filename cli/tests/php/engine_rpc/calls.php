<?php
// Run by cli/tests/cli/php_rpc.rs. Arguments: the ports of a server of demo.tl, of nothing, of a server of mirror.tl
// and of a server of demo.tl that insists on encryption; and its key file. What they answer is stated in the schemas.

use VK\TL\demo\Functions\demo_echo;
use VK\TL\demo\Functions\demo_fail;
use VK\TL\demo\Functions\demo_inspect;
use VK\TL\demo\Functions\demo_sleep;
use VK\TL\mirror\Functions\mirror_echo;
use VK\TL\mirror\Functions\mirror_words;
use VK\TL\RpcFunction;
use VK\TL\_common\Functions\rpcDestActorFlags;
use VK\TL\RpcResponse;
use VK\TL\users\Functions\users_get;

function check(string $what, mixed $found, mixed $expected): void {
    if ($found !== $expected) {
        echo "$what: ", json_encode($found), ', not ', json_encode($expected), "\n";
    }
}

function call(RpcConnection $connection, RpcFunction $function, float $timeout = -1.0): RpcResponse {
    return typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($connection, $function, $timeout));
}

function code(RpcResponse $response): ?int {
    return $response->getError()?->error_code;
}

function typed(RpcConnection $engine): void {
    $user = users_get::result(call($engine, new users_get(2)));
    check('user', [$user->name, $user->email, $user->friends], ['user2', 'user2@example.com', [3, 4]]);
    $bytes = str_repeat("\0\xff", 40000);
    check('echo', demo_echo::result(call($engine, new demo_echo($bytes))) === $bytes, true);
    check('actor', demo_inspect::result(call($engine, new demo_inspect()))->actor_id, 17);

    $ids = typed_rpc_tl_query($engine, ['a' => new demo_echo('x'), 5 => new demo_fail(-77, 'no')]);
    check('pending', rpc_tl_pending_queries_count(), 2);
    ['a' => $echoed, 5 => $failed] = typed_rpc_tl_query_result($ids);
    check('batch', [demo_echo::result($echoed), code($failed), $failed->getError()->error], ['x', -77, 'no']);
    check('twice', code(typed_rpc_tl_query_result_one($ids['a'])), -3003);
    check('ignored', typed_rpc_tl_query($engine, [new demo_echo('')], -1.0, true), [-1]);
    check('too large', code(@call($engine, new demo_sleep(1 << 31))), -1003);
    check('timeout', in_array(code(call($engine, new demo_sleep(60000), 0.02)), [-4103, -3000], true), true);
}

function concurrent(RpcConnection $engine): void {
    [$slow, $quick] = typed_rpc_tl_query($engine, [new demo_sleep(60000), new demo_sleep(0)]);
    $queue = rpc_queue_create([$slow, $quick]);
    check('queue', [rpc_queue_next($queue), code(typed_rpc_tl_query_result_one($quick))], [$quick, null]);
    check('queue timeout', [rpc_queue_next($queue, 0.01), rpc_queue_empty($queue)], [false, false]);

    $future = fork(call($engine, new demo_sleep(60000)));
    fork_cancel($future);
    try {
        check('cancelled', wait($future), 'an exception');
    } catch (ForkCancelledException) {
        check('given up', rpc_tl_pending_queries_count(), 1);
    }
}

function raw(RpcConnection $engine): void {
    rpc_clean();
    store_many('is', 0xd0000001, 'hello');
    check('raw', [rpc_get_and_parse(rpc_send($engine)), fetch_nat(), fetch_string(), fetch_eof()], [true, 0xb5286e24, 'hello', true]);
    try {
        check('past the end', fetch_long(), 'an exception');
    } catch (TineTlException $e) {
        check('past the end', $e->getCode(), -1000);
    }
    store_nat(1);
    check('unknown function', rpc_get(rpc_send($engine)), false);
}

function ask(RpcConnection $connection, array $query, float $timeout = -1.0): array {
    return rpc_tl_query_result_one(rpc_tl_query_one($connection, $query, $timeout));
}

function untyped(RpcConnection $engine, RpcConnection $mirror): void {
    $user = ['flags' => 0, 'id' => 1, 'name' => 'user1', 'friends' => [2, 3], '_' => 'users.active'];
    $sizes = new KphpRpcRequestsExtraInfo();
    $queries = ['named' => ['_' => 'users.get', 'id' => '1'], 'listed' => ['demo.fail', -77, 'no']];
    $answers = rpc_tl_query_result(rpc_tl_query($engine, $queries, -1.0, false, $sizes));
    check('untyped', $answers, ['named' => ['result' => $user], 'listed' => ['__error' => 'no', '__error_code' => -77]]);
    check('sizes', $sizes->get(), ['named' => [12], 'listed' => [12]]);
    foreach ([['no.such'], ['users.get'], ['users.get', []], ['demo.sleep', 1 << 31]] as $query) {
        check('not stored', @rpc_tl_query_one($engine, $query), 0);
    }
    check('wrong kind', rpc_tl_query_result_one(typed_rpc_tl_query_one($engine, new users_get(1)))['__error_code'], -3003);

    $all = ['mask' => 3, 'on' => [], 'points' => [['x' => 1, 'y' => 2], ['x' => 3, 'y' => -4]], 'some' => 5, 'none' => false];
    $all += ['yes' => true, 'users' => ['a' => $user, 7 => ['id' => 0, '_' => 'users.deleted']]];
    $query = ['mirror.echo', ['some' => ['resultTrue', 5], 'none' => ['_' => 'resultFalse']] + $all];
    check('all shapes', ask($mirror, $query), ['result' => $all]);
    rpc_get_and_parse(rpc_tl_query_one($mirror, $query));
    $typed = mirror_echo::functionReturnValue((new mirror_echo())->tineFetchResult());
    check('as typed', [$typed->on, $typed->points[1]->y, $typed->some, $typed->none, $typed->users[7]->id], [true, -4, 5, null, 0]);

    store_many('i', 0xd1000001);
    store_string2(str_repeat('x', 255));
    store_string2('y');
    check('TL2 strings', [rpc_get_and_parse(rpc_send($mirror)), bin2hex(fetch_lookup_data(1)), strlen(fetch_string2()), fetch_string2()], [true, 'fe010078', 255, 'y']);
}

function headers(RpcConnection $engine): void {
    $response = call($engine, new rpcDestActorFlags(0, 1, new users_get(0)));
    check('header', [$response->getHeader()->extra->binlog_pos, users_get::functionReturnValue(rpcDestActorFlags::result($response))->id], [1001, 0]);
    $deleted = ['id' => 0, '_' => 'users.deleted'];
    check('untyped header', ask($engine, ['rpcDestActorFlags', 0, 1, ['users.get', 0]]), ['flags' => 1, 'extra' => ['binlog_pos' => 1001], 'result' => $deleted]);
    store_header(23);
    store_int(0xd0000006);
    check('raw header', [rpc_get_and_parse(rpc_send($engine)), fetch_nat(), fetch_long()], [true, 0xd0000103, 23]);
}

function synchronous(RpcConnection $engine): void {
    $ran = false;
    $other = fork((function () use (&$ran) {
        sched_yield();
        $ran = true;
    })());
    $answers = rpc_tl_query_result_synchronously(rpc_tl_query($engine, [['demo.sleep', 5]]));
    $queue = rpc_queue_create($id = rpc_tl_query_one($engine, ['demo.sleep', 5]));
    check('synchronous queue', [rpc_queue_next_synchronously($queue), is_string(rpc_get_synchronously($id)), rpc_queue_next_synchronously($queue)], [$id, true, 0]);
    check('held back', [$answers, $ran, wait($other), $ran], [[['result' => 5]], false, null, true]);
}

/** Each failure stays in its own fork, while others wait on the same connections. */
function failures(RpcConnection $engine, RpcConnection $dead, RpcConnection $mirror): void {
    $bystanders = array_map(fn(int $ms): int => fork(ask($engine, ['demo.sleep', $ms])), range(1, 50));
    $cases = [
        [$dead, new demo_echo(''), ['demo.echo', ''], -1.0, -4104],
        [$mirror, new mirror_words(0, 0, 0), ['mirror.words', 0, 0, 0], 0.02, -4103],
        [$mirror, new mirror_words(1, 2, 3), ['mirror.words', 1, 2, 3], -1.0, -1000],
        [$mirror, new mirror_words(0xa8509bda, 2, 3), ['mirror.words', 0xa8509bda, 2, 3], -1.0, -1001],
    ];
    foreach ($cases as [$connection, $function, $query, $timeout, $code]) {
        [$typed, $untyped] = wait_multi([fork(call($connection, $function, $timeout)), fork(ask($connection, $query, $timeout))]);
        check('failure', [code($typed), $untyped['__error_code']], [$code, $code]);
    }
    check('bystanders', array_column(wait_multi($bystanders), 'result'), range(1, 50));
}

function encrypted(int $port, string $key_file): void {
    check('no key', code(call(new_rpc_connection('127.0.0.1', $port, 0, 30.0), new demo_echo('x'))), -4104);
    ini_set('rpc.key_file', $key_file);
    check('key', ask(new_rpc_connection('127.0.0.1', $port, 0, 30.0), ['demo.echo', 'x']), ['result' => 'x']);
}

$engine = new_rpc_connection('127.0.0.1', (int)$argv[1], 17, 30.0);
$dead = new_rpc_connection('127.0.0.1', (int)$argv[2], 0, 30.0);
$mirror = new_rpc_connection('127.0.0.1', (int)$argv[3], 0, 30.0);
$refused = call($dead, new demo_echo(''));
check('refused', [code($refused), str_contains($refused->getError()->error, "127.0.0.1:$argv[2]")], [-4104, true]);
typed($engine);
concurrent($engine);
raw($engine);
untyped($engine, $mirror);
headers(new_rpc_connection('127.0.0.1', (int)$argv[1], 0, 30.0));
synchronous($engine);
failures($engine, $dead, $mirror);
encrypted((int)$argv[4], $argv[5]);
echo "done\n";
