<?php
// Run by cli/tests/cli/php_rpc.rs. Arguments: the port of a server of demo.tl, and a port that refuses connections.
// What the server answers is stated in demo.tl.

use VK\TL\demo\Functions\demo_echo;
use VK\TL\demo\Functions\demo_fail;
use VK\TL\demo\Functions\demo_inspect;
use VK\TL\demo\Functions\demo_sleep;
use VK\TL\RpcFunction;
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
    store_nat(0xd0000001);
    store_string('hello');
    check('raw', [rpc_get_and_parse(rpc_send($engine)), fetch_nat(), fetch_string(), fetch_eof()], [true, 0xb5286e24, 'hello', true]);
    try {
        check('past the end', fetch_long(), 'an exception');
    } catch (TineTlException $e) {
        check('past the end', $e->getCode(), -1000);
    }
    store_nat(1);
    check('unknown function', rpc_get(rpc_send($engine)), false);
}

$engine = new_rpc_connection('127.0.0.1', (int)$argv[1], 17, 30.0);
$refused = call(new_rpc_connection('127.0.0.1', (int)$argv[2], 0, 30.0), new demo_echo(''));
check('refused', [code($refused), str_contains($refused->getError()->error, "127.0.0.1:$argv[2]")], [-4104, true]);
typed($engine);
concurrent($engine);
raw($engine);
echo "done\n";
