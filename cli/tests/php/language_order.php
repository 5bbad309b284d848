<?php
// What an operation has done by the time that it warns, throws or releases something.

set_error_handler(function (int $level, string $message): void { echo "  $message\n"; });

function attempt(Closure $body): void {
    try { $body(); } catch (Throwable $e) { echo '  ', $e->getLine(), ': ', $e->getMessage(), "\n"; }
}
function show(mixed ...$values): void { echo json_encode($values), "\n"; }

final class Box implements ArrayAccess {
    public array $data = ['a' => ['n' => 1]];
    public function &__get(string $name): mixed { echo "  get $name\n"; return $this->data[$name]; }
    public function &offsetGet(mixed $key): mixed { echo "  offsetGet $key\n"; return $this->data[$key]; }
    public function offsetSet(mixed $key, mixed $value): void { echo "  offsetSet $key\n"; }
    public function offsetExists(mixed $key): bool { return true; }
    public function offsetUnset(mixed $key): void {}
}

function updates(): void {
    $a = ['f' => false, 1 => 'x'];
    try { $a['x']['y'] /= 0; } catch (Error) {}
    try { $a['k']->p[] = 1; } catch (Error) {}
    try { $unset += []; } catch (Error) {}
    $a[1.5] .= 2.5;
    $a[null]++;
    $a['f'][$key] .= $value;
    show($a, $unset);
    $box = new Box;
    $box['a']['n'] += 2;
    $box->a['n'] .= 'x';
    $plain = new stdClass;
    attempt(fn() => $plain->p->q = 1);
    show($box->data, $plain, $left > $right, $a . $right);
    attempt(function (): void { $n = 1; $n[$key] = $value; });
    attempt(function (): void { $s = 'abc'; unset($s['x'][0]); });
}

function references(): void {
    foreach ($unset as &$value) {}
    $list = [1, 2];
    foreach ($list as &$value) { $copy ??= $list; $value *= 10; }
    $nested = [[1]];
    array_push($nested[0], count($nested = [[5], [6]]));
    $n = 1;
    show($copy, $nested, min($n, ++$n), isset($unset));
    $from = function (mixed $source): Generator {
        yield from $source;
    };
    attempt(fn() => $from(1)->current());
}

function handlers(): void {
    set_error_handler(fn(int $level, string $message) => throw new ErrorException($message));
    [$x, $a, $o] = [1, [], new stdClass];
    try { $x = $unset; } catch (ErrorException) {}
    try { $a[] = $unset; } catch (ErrorException) {}
    try { $o->p = $unset; } catch (ErrorException) {}
    try { $a[1.5] = 1; } catch (ErrorException) {}
    try { $a['m'] += 1; } catch (ErrorException) {}
    show($x, $a, $o);
    restore_error_handler();
}

final class Mortal {
    public function __construct(public string $name, public ?Mortal $held = null) {}
    public function count(): Generator { yield 1; yield 2; }
    public function __destruct() { echo "$this->name "; }
}

function locals(bool $returnsOwn): Mortal {
    $holder = new Mortal('holder');
    $middle = new Mortal('middle');
    $holder->held = $held = new Mortal('held');
    if ($returnsOwn) return $middle;
    return new Mortal('result');
}

function destructors(): void {
    foreach (new Mortal('counter')->count() as $number) echo "$number ";
    locals(false);
    locals(true);
    $shared = new Mortal('shared');
    $array = [new Mortal('first', $shared), new Mortal('second'), $shared];
    unset($shared, $array);
    [$x, $y] = [1, 2 => new Mortal('untaken')];
    echo "\n";
}

function ids(): void {
    $one = function (): Generator { yield 1; };
    $before = spl_object_id($first = new stdClass);
    foreach ($one() as $value) show(spl_object_id(new stdClass) - $before);
}

function texts(): void {
    $list = [1];
    $list .= 1.5;
    $twice = [];
    $twice .= $twice;
    $box = new Box;
    array_push($box['a'], 2);
    rsort($box->a);
    show($list, $twice, $box->data);
}

ids();
texts();
updates();
references();
handlers();
destructors();
attempt(function (): void { ['b' => [$part]] = ['b' => new Mortal('taken'), new Mortal('left')]; });
