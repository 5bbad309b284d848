<?php

namespace Edge;

#[\Tine\Export]
function half(float $number, bool $negated): float
{
    return ($negated ? -$number : $number) / 2;
}

#[\Tine\Export]
function twice(?string $text): ?string
{
    return $text === null ? null : $text . $text;
}

function later(\Closure $action): void
{
    usleep(1000);
    $action();
}

function deeper(int $depth): int
{
    return deeper($depth + 1) % 7;
}

#[\Tine\Export]
function leave(int $way): void
{
    switch ($way) {
        case 0:
            fork(later(fn() => print str_repeat('x', 100_000)));
            trigger_error('careful', E_USER_WARNING);
            return;
        case 1:
            wait(fork(later(fn() => exit(7))));
            return;
        case 2:
            fork(later(fn() => throw new \LogicException('lost')));
            return;
        case 3:
            ini_set('memory_limit', '4M');
            deeper(0);
            return;
        case 4:
            register_shutdown_function(fn() => throw new \LogicException('at the end'));
            return;
        case 5:
            set_time_limit(1);
            while (true);
        case 6:
            error_reporting(0);
            ini_set('memory_limit', '1M');
            fork(sleep(60));
            wait(fork(later(fn() => print strlen(str_repeat('x', 2 << 20)))));
            return;
        default:
            $GLOBALS['suspended'] = new \Fiber(fn() => \Fiber::suspend());
            $GLOBALS['suspended']->start();
    }
}

echo "started";
