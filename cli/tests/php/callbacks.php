<?php

// Callbacks that are relative to their caller, closures, and what PHP's traces and handlers show of them.

class Base {
    const LEVEL = 'base';
    private array $items = [];

    public static function level(string $name): string {
        return constant("static::$name");
    }

    public static function called(): string {
        return static::class;
    }

    public function name(): string {
        return 'base';
    }

    public function __call(string $name, array $arguments): string {
        return "base $name";
    }
}

final class Derived extends Base {
    const LEVEL = 'derived';

    public function name(): string {
        return call_user_func([parent::class, 'name']) . call_user_func('parent::name') . parent::missing();
    }

    public function relatives(): array {
        return [is_callable('Base::name'), Closure::fromCallable(['static', 'called'])(), call_user_func([$this, 'Base::name'])];
    }

    public function __call(string $name, array $arguments): string {
        return "derived $name";
    }
}

final class Sealed {
    private function __destruct() {}
}

function attempt(Closure $code): void {
    try {
        echo json_encode($code()), "\n";
    } catch (Throwable $error) {
        echo str_replace(__FILE__, 'FILE', $error->getMessage() . "\n" . $error->getTraceAsString()), "\n";
    }
}

function by_size(int $a, int $b): int { return $a <=> $b; }
function doubled(array $match): string { return $match[0] . $match[0]; }
function inner(): Generator { yield 1; throw new Exception('inner'); }
function outer(): Generator { yield from inner(); }
function counter(): Closure { $count = 0; return function () use (&$count): int { return ++$count; }; }
function &converted(): int { static $kept = '7'; return $kept; }

attempt(fn() => [Derived::level('LEVEL'), new Derived()->name(), new Derived()->relatives()]);
attempt(function () { $call = 'self::called'; return $call(); });
attempt(fn() => [array_udiff([1, 2], [2], 'by_size'), preg_replace_callback_array(['/a/' => 'doubled'], 'ab')]);
attempt(fn() => call_user_func('by_size', 'x', 1));
attempt(fn() => count(converted()));
attempt(fn() => iterator_to_array(outer()));
attempt(fn() => new Base(name: 1));
attempt(fn() => new ArrayObject()->count(1));
attempt(function () { new Sealed(); });
attempt(function () {
    $base = new Base();
    $items = &Closure::bind(fn &(): array => $this->items, $base, Base::class)();
    $items[] = converted();
    return (array) $base;
});
attempt(function () {
    $next = function (): int { static $calls = 0; return ++$calls; };
    $increment = function (int &$number): void { $number++; };
    $number = 1;
    $increment->__invoke($number);
    return [$next->call(new Base()), $next->call(new Base()), $next(), $number, counter()->bindTo(null)()];
});

if (getenv('TINE_NO_SUCH_VARIABLE')) {
    trait Version { public function version(): int { return 1; } }
} else {
    trait Version { public function version(): int { return 2; } }
}
class Versioned { use Version; }
attempt(fn() => new class extends Versioned {}->version());

$ticks = 0;
register_tick_function(function () use (&$ticks): void { $ticks++; });
declare(ticks=1) {
    $ticked = 1;
    if ($ticked) { $ticked++; }
}
echo $ticks, "\n";

attempt(fn() => @ob_start('missing'));
ob_start(fn(string $text): bool => false);
echo "declined\n";
ob_flush();
attempt(fn() => ob_get_status()['flags']);
ob_end_flush();

set_exception_handler(fn(Throwable $error) => print($error->getMessage() . "\n"));
register_shutdown_function(fn() => throw new Exception('in the first shutdown function'));
register_shutdown_function(fn() => print("in the second\n"));

function declare_late(string $class): void {
    echo "asked for $class\n";
    if ($class === 'DeclaredLate') {
        class DeclaredLate {}
    }
}
ini_set('unserialize_callback_func', 'declare_late');
echo unserialize('O:12:"DeclaredLate":0:{}')::class, ' ', @unserialize('O:5:"Never":0:{}')::class, "\n";
