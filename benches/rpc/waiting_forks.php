<?php
// Memory: many forks wait on RPC at once, while two more meet a dead server and a timeout.
// Arguments: the port of the demo server, a port on which nothing listens, and the number of forks.

use VK\TL\demo\Functions\demo_sleep;
use VK\TL\RpcResponse;

function nap(RpcConnection $engine, int $ms, float $timeout = -1.0): RpcResponse {
    return typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($engine, new demo_sleep($ms), $timeout));
}

$engine = new_rpc_connection('127.0.0.1', (int)$argv[1], 0, 60.0);
$futures = [];
for ($left = (int)($argv[3] ?? 100000); $left > 0; $left--) {
    $futures[] = fork(nap($engine, 100));
}
echo 'waiting: ', rpc_tl_pending_queries_count(), "\n";

$failing = [fork(nap(new_rpc_connection('127.0.0.1', (int)$argv[2]), 0)), fork(nap($engine, 60000, 0.01))];
echo 'errors: ', implode(' ', array_map(fn(RpcResponse $it): int => $it->getError()->error_code, wait_multi($failing))), "\n";
echo 'answered: ', count(array_filter(wait_multi($futures), fn(RpcResponse $it): bool => !$it->isError())), "\n";
echo implode(preg_grep("/^Vm(HWM|PTE)/", file("/proc/self/status")));
