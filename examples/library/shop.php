<?php

declare(strict_types=1);

use Tine\Export;
use VK\TL\users\Functions\users_get;

final class Cart
{
    public const PRICES = ['tea' => 350, 'cake' => 420];

    /** @var array<string, int> Each isolate has its own. */
    public static array $counts = [];
}

/** Gives the total in cents. */
#[Export]
function add(string $item, int $count): int
{
    if (!isset(Cart::PRICES[$item])) {
        throw new OutOfBoundsException("We have no $item", 404);
    }
    Cart::$counts[$item] = (Cart::$counts[$item] ?? 0) + $count;
    $total = 0;
    foreach (Cart::$counts as $name => $each) {
        $total += Cart::PRICES[$name] * $each;
    }
    return $total;
}

/** Waits for all the items at once. */
#[Export]
function receipt(): string
{
    $futures = [];
    foreach (Cart::$counts as $item => $count) {
        $futures[] = fork(line($item, $count));
    }
    return json_encode(wait_multi($futures), JSON_THROW_ON_ERROR);
}

/** @return array{item: string, count: int} */
function line(string $item, int $count): array
{
    usleep(100);
    $line = ['item' => $item];
    $line['count'] = $count;
    return $line;
}

/** Asks examples/demo-server. */
#[Export('customer')]
function customerName(int $port, int $id): ?string
{
    $server = new_rpc_connection('127.0.0.1', $port, timeout: 10.0);
    $response = typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($server, new users_get($id)));
    return $response->isError() ? null : users_get::result($response)->name ?? null;
}

#[Export]
function close(): never
{
    echo "Closed\n";
    exit(3);
}

#[Export]
function hoard(): void
{
    ini_set('memory_limit', '1M');
    for ($all = []; true; $all[] = str_repeat('x', 1000));
}
