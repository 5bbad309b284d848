<?php
// Each target reads untrusted bytes. It may warn or throw, but must not crash, hang, or fail a `check`.
// One with several arguments splits its input at `~`.

final class BrokenPromise extends Error {}

function check(bool $holds, string $promise): void {
    $holds or throw new BrokenPromise($promise);
}

/** The result of each call, or what it threw. */
function each_of(Closure ...$calls): array {
    $results = [];
    foreach ($calls as $call) {
        try {
            $results[] = $call();
        } catch (Exception | ValueError | TypeError | ArithmeticError $refusal) {
            $results[] = $refusal->getMessage();
        } catch (Error $error) {
            $results[] = $error instanceof BrokenPromise ? throw $error : $error->getMessage();
        }
    }
    return $results;
}

require __DIR__ . '/targets/values.php';
require __DIR__ . '/targets/text.php';
require __DIR__ . '/targets/servers.php';

error_reporting(0);
ini_set('memory_limit', '64M');

#[Tine\Export]
function fuzz(string $target, string $input): string {
    [$a, $b] = explode('~', $input, 2) + ['', ''];
    $results = match ($target) {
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
    return (string)count($results);
}
