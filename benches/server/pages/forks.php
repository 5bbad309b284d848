<?php
// Five calls of 10 ms at once, to the demo server at the port in `demo.port`.

declare(strict_types=1);

use VK\TL\demo\Functions\demo_sleep;

function call(RpcConnection $demo): int {
    return demo_sleep::result(typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($demo, new demo_sleep(10))));
}

$demo = new_rpc_connection('127.0.0.1', (int)ini_get('demo.port'), 0, 5.0);
$calls = [];
for ($i = 0; $i < 5; $i++) {
    $calls[] = fork(call($demo));
}
if (array_sum(wait_multi($calls)) !== 50) {
    throw new RuntimeException('A call failed');
}
echo "done\n";
