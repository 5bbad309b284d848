<?php
// Typed TL RPC, over the serialisers in the classes made from a schema.

use VK\TL\_common\Types\rpcReqResultExtra;
use VK\TL\_common\Types\rpcResponseError;
use VK\TL\_common\Types\rpcResponseHeader;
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

/** Collects the size of each request of a batch. */
final class KphpRpcRequestsExtraInfo {
    private array $sizes = [];

    /** `[size]` for each query, under its key in the batch. */
    public function get(): array {
        return $this->sizes;
    }

    public function __reset(): void {
        $this->sizes = [];
    }

    public function __note(int|string $key): void {
        $this->sizes[$key] = [__tine_stored_size()];
    }
}

function __tine_cannot_store(string $name, Throwable $cause): void {
    rpc_clean();
    warning("Cannot store $name: " . $cause->getMessage());
}

/** Gives a copy, since the form of the result can depend on fields that the program changes before it arrives. */
function __tine_store_typed(RpcFunction $query): ?RpcFunction {
    rpc_clean();
    try {
        $query->tineStore();
    } catch (TineTlException | TypeError $e) {
        __tine_cannot_store($query->getTLFunctionName(), $e);
        return null;
    }
    return clone $query;
}

function typed_rpc_tl_query_one(RpcConnection $connection, RpcFunction $query, float $timeout = -1.0): int {
    $stored = __tine_store_typed($query);
    return $stored === null ? 0 : __tine_rpc_send($connection, $timeout, $stored, false, false);
}

/**
 * @param RpcFunction[] $query_functions
 * @return int[]
 */
function typed_rpc_tl_query(
    RpcConnection $connection,
    array $query_functions,
    float $timeout = -1.0,
    bool $ignore_answer = false,
    ?KphpRpcRequestsExtraInfo $requests_extra_info = null,
    bool $need_responses_extra_info = false,
): array {
    $ids = [];
    $requests_extra_info?->__reset();
    foreach ($query_functions as $key => $query) {
        $stored = __tine_store_typed($query);
        $requests_extra_info?->__note($key);
        $ids[$key] = $stored === null ? 0 : __tine_rpc_send($connection, $timeout, $stored, true, $ignore_answer);
    }
    rpc_flush();
    return $ids;
}

function typed_rpc_tl_query_result_one(int $query_id): RpcResponse {
    $query = __tine_rpc_receive($query_id);
    if (!$query instanceof RpcFunction) {
        [$code, $text] = is_array($query) ? $query : [-3003, 'The query is an untyped one'];
        return new rpcResponseError((int)$code, (string)$text);
    }
    try {
        if (__tine_fetch_header_tag()) {
            $flags = fetch_nat();
            $response = new rpcResponseHeader($flags, rpcReqResultExtra::tineFetch(0, $flags), $query->tineFetchResult());
        } else {
            $response = new rpcResponseOk($query->tineFetchResult());
        }
        fetch_end();
        return $response;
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
    __tine_rpc_wait_alone($query_ids);
    return typed_rpc_tl_query_result($query_ids);
}
