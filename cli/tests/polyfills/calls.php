<?php
// Run by cli/tests/cli/polyfills.rs, compiled and under PHP: `fork` of each kind of call, and waits in odd places.

require_once __DIR__ . '/../../../composer/src/bootstrap.php';
require __DIR__ . '/library.php';

function show(mixed ...$values): void {
    echo json_encode($values), "\n";
}

$counter = new Counter();
[$i, $total, $items, $name, $nothing] = [1, 10, [3, 1, 2], 'twice', null];
$futures = [
    fork(twice($i++)),
    \fork(twice(n: $i++),),
    fork($counter->add(...[5])),
    fork(Counter::make()->add(wait(fork(twice(4))))),
    fork(Counter::sleep()),
    fork($name(7)),
    fork((fn(): string => "({$name})")()),
    fork($counter?->add(1)),
    fork(grow($total)),
    fork(grow(by: 5, total: $total)),
    fork(strtoupper('built-in')),
    fork(usleep(1)),
    fork(sort($items)),
    fork($nothing?->add(twice(9))),
];
show($i, $total);
show(wait_multi($futures), $total, $items);

foreach ($items as &$item) {
    $item = wait(fork(twice($item))) + wait(fork(twice(1)));
}
$fiber = new Fiber(fn(): int => wait(fork(twice(Fiber::suspend()))));
$fiber->start();
wait(fork($fiber->resume(21)));
show($items, $fiber->getReturn());
wait(fork((function (): void { new Closing(); })()));

$root = fork(fork_with_timeout(0.01, fn(): array => wait_multi([fork(wait(fork(sleep(30)))), fork(twice(1))])));
try {
    wait($root);
} catch (ForkTimeoutException $e) {
    show($e->getMessage(), basename(__FILE__), __LINE__);
}
