<?php

declare(strict_types=1);

namespace App;

final class Greeter
{
    public function __construct(private readonly string $greeting)
    {
    }

    public function greet(string $name): string
    {
        // In place of a query or an RPC call.
        usleep(100_000);
        return "{$this->greeting}, {$name}!";
    }
}
