<?php
// The RPC backend. The server runs this script once for each call.

declare(strict_types=1);

use VK\TL\shop\Functions\shop_getProduct;
use VK\TL\shop\Functions\shop_getRelated;
use VK\TL\shop\Types\shop_product;

const NO_SUCH_PRODUCT = -5001;

const PRODUCTS = [
    1 => ['name' => 'Teapot', 'cents' => 2400, 'about' => 'Cast iron, one litre.', 'stock' => 7, 'related' => [2, 3]],
    2 => ['name' => 'Sencha', 'cents' => 850, 'about' => 'Green tea, 100 g.', 'stock' => 40, 'related' => [1]],
    3 => ['name' => 'Cup & saucer', 'cents' => 1200, 'about' => 'Porcelain.', 'stock' => 0, 'related' => [1, 2]],
];

// Only the fields that the caller asked for are sent.
function product(int $id): shop_product {
    $product = new shop_product();
    $product->id = $id;
    $product->name = PRODUCTS[$id]['name'];
    $product->cents = PRODUCTS[$id]['cents'];
    $product->about = PRODUCTS[$id]['about'];
    return $product;
}

$call = rpc_server_fetch_request();
if (!isset(PRODUCTS[$call->id])) {
    store_error(NO_SUCH_PRODUCT, "no product $call->id");
} elseif ($call instanceof shop_getProduct) {
    rpc_server_store_response(shop_getProduct::createRpcServerResponse(product($call->id)));
} elseif ($call instanceof shop_getRelated) {
    rpc_server_store_response(shop_getRelated::createRpcServerResponse(PRODUCTS[$call->id]['related']));
}
