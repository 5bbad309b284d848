<?php
// Typed TL RPC, over the serialisers in the classes made from a schema.

use VK\TL\_common\Types\rpcResponseError;
use VK\TL\_common\Types\rpcResponseOk;
use VK\TL\RpcFunction;
use VK\TL\RpcResponse;

final class RpcConnection {
    /** The runtime reads this by position: see rpc/mod.rs. */
    private mixed $__state;

    public function __construct(mixed $state) {
        $this->__state = $state;
    }
}

/** A value cannot be stored as its TL type, or bytes cannot be fetched as one. */
class TineTlException extends Exception {}

function new_rpc_connection(
    string $host,
    int $port,
    mixed $actor_id = 0,
    float $timeout = 0.3,
    float $connect_timeout = 0.3,
    float $reconnect_timeout = 17.0,
): RpcConnection {
    return new RpcConnection(__tine_rpc_connect($host, $port, (int)$actor_id, $timeout, $connect_timeout, $reconnect_timeout));
}

function __tine_typed_query(RpcConnection $connection, RpcFunction $query, float $timeout, bool $more, bool $ignore_answer): int {
    rpc_clean();
    try {
        $query->tineStore();
    } catch (TineTlException | TypeError $e) {
        rpc_clean();
        warning('Cannot store ' . $query->getTLFunctionName() . ': ' . $e->getMessage());
        return 0;
    }
    // The form of the result can depend on fields that the program changes before it arrives.
    return __tine_rpc_send($connection, $timeout, clone $query, $more, $ignore_answer);
}

function typed_rpc_tl_query_one(RpcConnection $connection, RpcFunction $query, float $timeout = -1.0): int {
    return __tine_typed_query($connection, $query, $timeout, false, false);
}

/**
 * @param RpcFunction[] $query_functions
 * @return int[]
 */
function typed_rpc_tl_query(RpcConnection $connection, array $query_functions, float $timeout = -1.0, bool $ignore_answer = false): array {
    $ids = [];
    foreach ($query_functions as $key => $query) {
        $ids[$key] = __tine_typed_query($connection, $query, $timeout, true, $ignore_answer);
    }
    rpc_flush();
    return $ids;
}

function typed_rpc_tl_query_result_one(int $query_id): RpcResponse {
    $query = __tine_rpc_receive($query_id);
    if (!$query instanceof RpcFunction) {
        return new rpcResponseError((int)$query[0], (string)$query[1]);
    }
    try {
        $result = $query->tineFetchResult();
        fetch_end();
        return new rpcResponseOk($result);
    } catch (TineTlException $e) {
        return new rpcResponseError((int)$e->getCode(), 'Cannot read the result of ' . $query->getTLFunctionName() . ': ' . $e->getMessage());
    }
}

/**
 * @param int[] $query_ids
 * @return RpcResponse[]
 */
function typed_rpc_tl_query_result(array $query_ids): array {
    $responses = [];
    foreach ($query_ids as $key => $id) {
        $responses[$key] = typed_rpc_tl_query_result_one($id);
    }
    return $responses;
}

/**
 * @param int[] $query_ids
 * @return RpcResponse[]
 */
function typed_rpc_tl_query_result_synchronously(array $query_ids): array {
    return typed_rpc_tl_query_result($query_ids);
}
