<?php
// An API endpoint: it routes, checks the query, loads 100 products, and filters, sorts and presents a page of 20.

declare(strict_types=1);

final class Money {
    public function __construct(public readonly int $cents, public readonly string $currency) {
    }

    public function discounted(int $percent): Money {
        return new Money(intdiv($this->cents * (100 - $percent), 100), $this->currency);
    }

    public function format(): string {
        return sprintf('%d.%02d %s', intdiv($this->cents, 100), $this->cents % 100, $this->currency);
    }
}

final class Product {
    /** @param string[] $tags */
    public function __construct(
        public readonly int $id,
        public readonly string $name,
        public readonly Money $price,
        public readonly int $stock,
        public readonly float $rating,
        public readonly array $tags,
    ) {
    }
}

final class Catalogue {
    private const COLOURS = ['Red', 'Green', 'Blue', 'Black', 'White'];
    private const THINGS = ['Kettle', 'Desk Lamp', 'Chair', 'Backpack', 'Notebook', 'Water Bottle', 'Clock'];
    private const TAGS = ['home', 'office', 'sale', 'new', 'gift', 'outdoor'];

    /** @return Product[] */
    public function ofShop(int $shop): array {
        $products = [];
        for ($id = $shop * 1000; $id < $shop * 1000 + 100; $id++) {
            $name = self::COLOURS[$id % 5] . ' ' . self::THINGS[$id % 7] . " $id";
            $tags = [self::TAGS[$id % 6], self::TAGS[($id >> 2) % 6]];
            $products[] = new Product($id, $name, new Money(500 + $id * 7919 % 20000, 'EUR'), $id % 9, $id * 31 % 41 / 10 + 1, $tags);
        }
        return $products;
    }
}

function present(Product $product, int $shop): array {
    $slug = strtolower(str_replace(' ', '-', $product->name));
    $price = in_array('sale', $product->tags, true) ? $product->price->discounted(15) : $product->price;
    return [
        'id' => $product->id,
        'name' => $product->name,
        'url' => "/shops/$shop/products/$slug",
        'price' => ['cents' => $price->cents, 'text' => $price->format()],
        'stock' => $product->stock,
        'rating' => round($product->rating, 1),
        'tags' => $product->tags,
    ];
}

function listProducts(int $shop): array {
    $page = max(1, (int)($_GET['page'] ?? 1));
    $highest = (int)($_GET['max_price'] ?? PHP_INT_MAX);
    $products = array_filter(
        (new Catalogue())->ofShop($shop),
        fn (Product $product): bool => $product->stock > 0 && $product->price->cents <= $highest,
    );
    usort($products, fn (Product $a, Product $b): int => $b->rating <=> $a->rating ?: $a->id <=> $b->id);
    $shown = array_map(fn (Product $product): array => present($product, $shop), array_slice($products, ($page - 1) * 20, 20));
    return ['page' => $page, 'total' => count($products), 'products' => $shown];
}

header('Content-Type: application/json');
$path = (string)parse_url($_SERVER['REQUEST_URI'], PHP_URL_PATH);
if ($_SERVER['REQUEST_METHOD'] === 'GET' && preg_match('~^/api/shops/(\d+)/products$~', $path, $match)) {
    header('Cache-Control: private, max-age=60');
    echo json_encode(listProducts((int)$match[1]));
} else {
    http_response_code(404);
    echo json_encode(['error' => 'not found']);
}
