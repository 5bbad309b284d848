<?php
// Answers RPC; as a page, calls the RPC port that the query names.

use VK\TL\sums\Functions\sums_add;

if (!isset($_SERVER['RPC_REQUEST_ID'])) {
    $server = new_rpc_connection('127.0.0.1', (int)$_GET['port'], 0, 20.0);
    $ids = typed_rpc_tl_query($server, array_map(fn (int $a): sums_add => new sums_add($a, 3), [2, 100, -1, 0]));
    echo PHP_SAPI, ': ';
    foreach (typed_rpc_tl_query_result($ids) as $response) {
        echo $response->isError() ? "{$response->getError()->error_code} {$response->getError()->error}" : sums_add::result($response), ' | ';
    }
} elseif (($call = rpc_server_fetch_request()) instanceof sums_add) {
    usleep(1000);
    match (true) {
        $call->a > 99 => store_error(-7, 'too large'),
        $call->a < 0 => throw new DomainException('secret'),
        $call->a > 0 => rpc_server_store_response(sums_add::createRpcServerResponse($call->a + $call->b)),
        default => null,
    };
}
