<?php
// The typed half of answering RPC, over the serialisers in the classes made from a schema.

use VK\TL\RpcFunction;
use VK\TL\RpcFunctionReturnResult;
use VK\TL\TineServer;

/** The form of the result can depend on the request's fields, so this is a copy that the program cannot change. */
function __tine_rpc_server_request(?RpcFunction $fetched = null): ?RpcFunction {
    static $request = null;
    return $request = $fetched ?? $request;
}

function rpc_server_fetch_request(): RpcFunction {
    __tine_rpc_server_rewind();
    try {
        $request = TineServer::fetchRequest();
        fetch_end();
    } catch (TineTlException $e) {
        store_error((int)$e->getCode(), 'Cannot read the request: ' . $e->getMessage());
    }
    __tine_rpc_server_request(clone $request);
    return $request;
}

function rpc_server_store_response(RpcFunctionReturnResult $response): void {
    $request = __tine_rpc_server_request() ?? throw new Error('rpc_server_store_response(): No request has been fetched');
    rpc_clean();
    $request->tineStoreResult($response);
    store_finish();
}
