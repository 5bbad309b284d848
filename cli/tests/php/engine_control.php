<?php
// Generators, fibers, destructors, the cycle collector, weak references and foreach.

function attempt(Closure $action): void {
    try {
        echo json_encode($action()), "\n";
    } catch (Throwable $e) {
        for (; $e !== null; $e = $e->getPrevious()) {
            echo $e::class, ': ', $e->getMessage(), ' @', $e->getLine(), '; ';
        }
        echo "\n";
    }
}

class Noisy {
    public mixed $link = null;

    public function __construct(public string $name, public bool $throws = false) {
    }

    public function __destruct() {
        echo "-$this->name ";
        if ($this->throws) {
            throw new LogicException($this->name);
        }
    }
}

function letters(): Generator {
    $got = yield 'a';
    yield 10 => $got;
    yield 'c';
    return 'end';
}

function outer(iterable $inner): Generator {
    try {
        yield 'first';
        $result = yield from $inner;
        yield 'last' => $result;
    } catch (DomainException $e) {
        yield 'caught ' . $e->getMessage();
    } finally {
        echo 'finally ';
    }
}

function pairs(iterable $items): array {
    $pairs = [];
    foreach ($items as $key => $value) {
        $pairs[] = [$key, $value];
    }
    return $pairs;
}

function countdown(int $n): Generator {
    yield $n;
    if ($n > 0) {
        yield from countdown($n - 1);
    }
}

function &cells(array &$items): Generator {
    foreach ($items as $key => &$item) {
        yield $key => $item;
    }
}

function generators(): void {
    attempt(fn() => pairs(outer(letters())));
    attempt(fn() => pairs(outer(['x' => 1, 2])));
    attempt(fn() => pairs(outer(new ArrayIterator([3, 4]))));
    attempt(fn() => pairs(outer([])));
    attempt(function () {
        $outer = outer(letters());
        $outer->next();
        return [$outer->send('sent'), $outer->key(), $outer->throw(new DomainException('it')), $outer->valid()];
    });
    attempt(function () {
        $shared = letters();
        [$one, $two] = [outer($shared), outer($shared)];
        $seen = [];
        while ($one->valid() && $two->valid()) {
            $seen[] = [$one->current(), $two->current()];
            $one->next();
            $two->next();
        }
        return $seen;
    });
    attempt(function () {
        $letters = letters();
        $letters->next();
        $letters->rewind();
    });
    attempt(function () {
        $letters = letters();
        return [pairs($letters), $letters->getReturn(), pairs($letters)];
    });
    attempt(fn() => letters()->getReturn());
    attempt(fn() => letters()->throw(new DomainException('unstarted')));
    attempt(function () {
        $self = (function () use (&$self) { yield; yield $self->next(); })();
        return $self->send(1);
    });
    attempt(function () {
        $self = (function () use (&$self) { yield from $self; })();
        return $self->current();
    });
    attempt(function () {
        $stubborn = (function () { try { yield 1; } finally { yield 2; } })();
        $stubborn->current();
        unset($stubborn);
    });
    attempt(function () {
        $items = [1, 2];
        foreach (cells($items) as &$cell) {
            $cell *= 10;
        }
        return $items;
    });
    attempt(fn() => array_sum(iterator_to_array(countdown(50000), false)));
    attempt(fn() => [iterator_count(letters()), [...letters()]]);
}

function fibers(): void {
    attempt(function () {
        $fiber = new Fiber(function (int $a, int $b): int {
            try {
                Fiber::suspend($a + Fiber::suspend($a - $b));
            } catch (DomainException $e) {
                return Fiber::getCurrent()->isRunning() ? $e->getCode() : -1;
            }
            return 0;
        });
        $log = [$fiber->isStarted(), $fiber->start(b: 1, a: 5), $fiber->isSuspended(), $fiber->resume(2)];
        return [...$log, $fiber->throw(new DomainException('', 9)), $fiber->isTerminated(), $fiber->getReturn()];
    });
    attempt(fn() => Fiber::suspend());
    attempt(fn() => (new Fiber('abs'))->resume());
    attempt(fn() => (new Fiber('abs'))->getReturn());
    attempt(fn() => new FiberError());
    attempt(function () {
        $fiber = new Fiber(function () {
            $held = new Noisy('held');
            try {
                Fiber::suspend();
            } catch (Throwable) {
                echo 'never ';
            } finally {
                echo 'closing ';
                Fiber::suspend();
            }
        });
        $fiber->start();
        unset($fiber);
    });
    attempt(function () {
        $fiber = new Fiber(fn() => pairs((function () { yield Fiber::suspend('inside'); })()));
        return [$fiber->start(), $fiber->resume('back'), $fiber->getReturn()];
    });
    attempt(function () {
        $fiber = new Fiber(function () { Fiber::suspend(); throw new DomainException(); });
        $fiber->start();
        try {
            $fiber->resume();
        } catch (DomainException $e) {
            return array_column($e->getTrace(), 'line');
        }
    });
}

function depth(int $n): int {
    return $n === 0 ? 0 : 1 + depth($n - 1);
}

function yields_objects(bool $delegates): Generator {
    yield new Noisy('key') => new Noisy($delegates ? 'outer' : 'inner');
    return $delegates ? yield from yields_objects(false) : new Noisy('result');
}

function lifetimes(): void {
    attempt(function () {
        for ($generator = yields_objects(true); $generator->valid(); $generator->next()) {
            echo 'round ';
        }
        echo 'finished ';
    });
    attempt(function () {
        $held = new Noisy('unwound', true);
        throw new DomainException('first');
    });
    attempt(function () {
        $list = [new Noisy('a'), new Noisy('b')];
        $list[0]->link = [new Noisy('a1'), new Noisy('a2')];
    });
    attempt(function () {
        $ring = new Noisy('ring');
        $ring->link = ['deep' => [function () use (&$ring) { return $ring; }]];
        $weak = WeakReference::create($ring);
        $same = $weak === WeakReference::create($ring);
        unset($ring);
        $before = $weak->get() !== null;
        gc_collect_cycles();
        return [$same, $before, $weak->get()];
    });
    attempt(function () {
        $map = new WeakMap();
        [$a, $b] = [new stdClass(), new stdClass()];
        $map[$a] = [new Noisy('value')];
        $map[$a][] = 2;
        $map[$b] = null;
        $log = [count($map), count($map[$a]), isset($map[$b])];
        unset($a);
        return [...$log, count($map), count(pairs($map))];
    });
    attempt(function () {
        [$map, $key] = [new WeakMap(), new stdClass()];
        $map[$key] = [$key];
        unset($key);
        gc_collect_cycles();
        return count($map);
    });
    attempt(function () {
        $chain = null;
        for ($i = 0; $i < 1000000; $i++) {
            $chain = (object)['next' => [$chain]];
        }
        $chain = null;
        return depth(100000);
    });
    attempt(function () {
        $fiber = new Fiber(fn() => depth(20000));
        $fiber->start();
        return $fiber->getReturn();
    });
}

class Shape {
    public int $open = 1;
    protected int $kin = 2;
    private int $own = 3;
    public int $later;

    public function inside(): array {
        $seen = [];
        foreach ($this as $name => $value) {
            $seen[$name] = $value;
        }
        return $seen;
    }
}

class Magic {
    private array $data = ['list' => [1]];
    public int $lazy;

    public function __construct() { unset($this->lazy); }
    public function __get(string $name): mixed { echo "get($name) "; return $name === 'lazy' ? $this->lazy = 7 : $this->data[$name]; }
    public function __set(string $name, mixed $value): void { echo "set($name) "; $name === 'lazy' ? $this->lazy = $value : $this->data[$name] = $value; }
    public function __isset(string $name): bool { echo "isset($name) "; return isset($this->data[$name]); }
    public function __unset(string $name): void { echo "unset($name) "; unset($this->data[$name]); }
    public function __call(string $name, array $arguments): array { return [$name, $arguments]; }
    public static function __callStatic(string $name, array $arguments): string { return "static $name"; }
}

/** Shows where a foreach by reference goes when its body changes the array. */
function visit(Closure $change): void {
    [$items, $turn] = [[1, 2, 3, 4], 0];
    foreach ($items as $key => &$item) {
        echo "$key=$item ";
        if (++$turn > 8) {
            break;
        }
        $change($items, $turn);
    }
    echo "\n";
}

function loops(): void {
    attempt(function () {
        $items = [1, 2, 3];
        foreach ($items as $key => &$item) {
            echo "$item ";
            match ($item) { 1 => $items[] = 4, 2 => array_shift($items), default => null };
        }
        return $items;
    });
    attempt(function () {
        $items = ['a' => 1, 'b' => 2, 'c' => 3];
        foreach ($items as $key => &$item) {
            unset($items[$key]);
            if ($item < 20) {
                $items["k$item"] = $item + 3;
            }
        }
        return $item;
    });
    visit(function (array &$items): void { array_shift($items); });
    visit(function (array &$items): void { array_pop($items); });
    visit(function (array &$items): void { array_shift($items); $items[] = 9; });
    visit(function (array &$items, int $turn): void { unset($items[2]); $items[2] = $turn; });
    visit(function (array &$items, int $turn): void { $turn === 2 && array_unshift($items, 0); });
    visit(function (array &$items, int $turn): void { $turn === 2 && rsort($items); });
    visit(function (array &$items, int $turn): void { $turn === 2 && $items = [7, 8, 9]; });
    attempt(function () {
        $shape = new Shape();
        foreach ($shape as &$value) {
            $value = '5';
        }
        return [$shape->inside(), get_object_vars($shape), array_map(strlen(...), array_keys((array)$shape))];
    });
    attempt(function () {
        $magic = new Magic();
        $magic->x = 1;
        $magic->x += 2;
        $log = [$magic->x, isset($magic->list[0]), $magic->none ?? 'none', empty($magic->x), $magic->lazy, $magic->lazy];
        unset($magic->x);
        return [...$log, $magic->go(1, two: 2), Magic::make(), array_map([$magic, 'each'], [1])];
    });
}

generators();
fibers();
lifetimes();
loops();

register_shutdown_function(function (string $word): void { echo "$word "; }, 'shutdown');
$first = new Noisy('first');
$twice = $again = new Noisy('twice');
$last = new Noisy('last');
function leave(): never {
    $local = new Noisy('local');
    try {
        exit('exit ');
    } finally {
        echo 'never ';
    }
}
leave();
