<?php
// The web front end: GET /products/ID shows a product, and POST adds a review of it.

declare(strict_types=1);

use VK\TL\RpcFunction;
use VK\TL\RpcResponse;
use VK\TL\shop\Functions\shop_getProduct;
use VK\TL\shop\Functions\shop_getRelated;
use VK\TL\shop\Types\shop_product;

const NO_SUCH_PRODUCT = -5001;

final class CatalogError extends RuntimeException {}

function ask(RpcFunction $call): RpcResponse {
    $catalog = new_rpc_connection('127.0.0.1', (int)getenv('CATALOG_PORT'), timeout: 10.0);
    $response = typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($catalog, $call));
    if ($response->isError()) {
        throw new CatalogError($response->getError()->error, $response->getError()->error_code);
    }
    return $response;
}

function product(int $id, int $fields = 0): shop_product {
    return shop_getProduct::result(ask(new shop_getProduct($fields, $id)));
}

/** @return shop_product[] */
function related(int $id): array {
    $ids = shop_getRelated::result(ask(new shop_getRelated($id)));
    return wait_multi(array_map(fn (int $other): int => fork(product($other)), $ids));
}

function database(): PDO {
    $database = new PDO('sqlite:reviews.db', options: [PDO::ATTR_PERSISTENT => true]);
    $database->exec('CREATE TABLE IF NOT EXISTS reviews (product INTEGER NOT NULL, text TEXT NOT NULL)');
    return $database;
}

/** @return string[] */
function reviews(int $id): array {
    $select = database()->prepare('SELECT text FROM reviews WHERE product = ? ORDER BY rowid');
    $select->execute([$id]);
    return $select->fetchAll(PDO::FETCH_COLUMN);
}

function add_review(int $id, mixed $text): void {
    if (!is_string($text) || trim($text) === '') {
        refuse(400, 'A review needs a text');
    }
    database()->prepare('INSERT INTO reviews VALUES (?, ?)')->execute([product($id)->id, $text]);
    header("Location: /products/$id", response_code: 303);
}

function show_product(int $id): void {
    [$product, $related, $reviews] = wait_multi([
        fork(product($id, shop_product::BIT_ABOUT_0)),
        fork(related($id)),
        fork(reviews($id)),
    ]);
    printf("<h1>%s, %.2f</h1>\n", htmlspecialchars($product->name), $product->cents / 100);
    printf("<p>%s</p>\n", htmlspecialchars($product->about));
    foreach ($related as $other) {
        printf("<a href=\"/products/%d\">%s</a>\n", $other->id, htmlspecialchars($other->name));
    }
    foreach ($reviews as $review) {
        printf("<blockquote>%s</blockquote>\n", htmlspecialchars($review));
    }
}

function refuse(int $status, string $reason): never {
    http_response_code($status);
    exit("$reason\n");
}

if (!preg_match('~^/products/(\d{1,9})(\?|$)~', $_SERVER['REQUEST_URI'], $match)) {
    refuse(404, 'No such page');
}
try {
    if ($_SERVER['REQUEST_METHOD'] === 'POST') {
        add_review((int)$match[1], $_POST['text'] ?? null);
    } else {
        show_product((int)$match[1]);
    }
} catch (CatalogError $error) {
    if ($error->getCode() === NO_SUCH_PRODUCT) {
        refuse(404, 'No such product');
    }
    error_log("The catalogue failed: {$error->getMessage()}");
    refuse(503, 'Try again later');
}
