<?php

declare(strict_types=1);

use App\Greeter;

$greeter = new Greeter('Hello');
$names = array_slice($argv, 1) ?: ['world', 'Tine'];

// Each call runs on a fiber of its own, so they all wait at once.
$futures = array_map(fn(string $name): int => fork($greeter->greet($name)), $names);

foreach (wait_multi($futures) as $greeting) {
    echo $greeting, "\n";
}
