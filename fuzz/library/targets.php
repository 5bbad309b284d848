<?php
// Each target reads untrusted bytes. It may warn or throw, but must not crash, hang, or fail a `check`.
// One with several arguments splits its input at `~`.

function check(bool $holds, string $promise): void {
    $holds or throw new LogicException("It is not so that $promise");
}

/** The result of each call, or what it threw. */
function each_of(Closure ...$calls): array {
    $results = [];
    foreach ($calls as $call) {
        try {
            $results[] = $call();
        } catch (Throwable $refusal) {
            $results[] = $refusal->getMessage();
        }
    }
    return $results;
}

require __DIR__ . '/targets/values.php';
require __DIR__ . '/targets/text.php';
require __DIR__ . '/targets/servers.php';

error_reporting(0);
ini_set('memory_limit', '8M');

function results(string $target, string $input): array {
    [$a, $b] = explode('~', $input, 2) + ['', ''];
    return match ($target) {
        'json' => json($input),
        'unserialize' => unserialized($input),
        'msgpack' => msgpack($input),
        'formats' => formats($a, $b),
        'strtotime' => free_dates($input),
        'date-formats' => date_formats($a, $b),
        'ini' => ini($input),
        'csv' => csv($a, $b),
        'urls' => urls($input),
        'tokenizer' => tokens($input),
        'markup' => markup($a, $b),
        'encodings' => encodings($a, $b),
        'numbers' => numbers($a, $b),
        'regex' => regex($a, $b),
        'mysql' => database('mysql', $input),
        'pgsql' => database('pgsql', $input),
        'curl' => curl($input),
    };
}

#[Tine\Export]
function fuzz(string $target, string $input): void {
    results($target, $input);
}
