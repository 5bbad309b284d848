<?php
// Orders, messages and half-finished operations in which PHP is particular.
set_error_handler(function (int $level, string $message): void { if (error_reporting() & $level) echo "$level: $message\n"; });
function t(string $name, callable $f): void { echo "-- $name\n"; try { $r = $f(); if ($r !== null) echo json_encode($r, JSON_INVALID_UTF8_SUBSTITUTE), "\n"; } catch (Throwable $e) { do { echo $e::class, ': ', addcslashes($e->getMessage(), "\0..\37\177..\377"), "\n"; } while ($e = $e->getPrevious()); } }
function any($x) { return $x; }
final class D { function __construct(public string $n) {} function __destruct() { echo "gone $this->n\n"; } }
function throwing(callable $f): mixed { set_error_handler(function ($l, $m) { echo "handler: $m\n"; throw new Exception($m); }); try { return $f(); } finally { restore_error_handler(); } }
function quiet(callable $f): void { try { $f(); } catch (Throwable $e) { do { echo ' caught ', $e::class, ' ', $e->getMessage(), "\n"; } while ($e = $e->getPrevious()); } }
t('next key', function () {
    $a = [1, 2, 3, 4]; unset($a[3], $a[2]); $a[2] = 'x'; $a[] = 'y';
    $b = [1, 2, 3, 4]; unset($b[3], $b[2]); $b['k'] = 1; $b[2] = 'x'; $b[] = 'y';
    $c = [1 => 1, 2 => 2, 3 => 3]; unset($c[3], $c[2]); $c[2] = 'x'; $c[] = 'y';
    $d = [1, 2, 3, 4]; unset($d[3], $d[0]); $d[0] = 'x'; $d[] = 'y';
    $e = [1, 2, 3]; unset($e[2], $e[1], $e[0]); $f = $e; $f[0] = 1; $f[] = 2; $e[] = 1;
    $g = [100 => 1, 101 => 2, 102 => 3]; unset($g[102], $g[101]); $g[101] = 1; $g[] = 2;
    $h = []; $h[1] = 1; $h[2] = 1; $h[3] = 1; unset($h[3], $h[2]); $h[2] = 1; $h[] = 1;
    return [$a, $b, $c, $d, $e, $f, $g, $h];
});
t('by reference', function () { $f = any('so') . any('rt'); $f([3, 1]); });
t('sorted by a column', function () { $rows = [['b', 2], ['a', 1]]; array_multisort(array_column($rows, 1), $rows); return $rows; });
t('by reference, result', function () { $f = any('rso') . any('rt'); return $f(any([3, 1])); });
function args($a, $b = null) { $own = new D('own'); func_get_args(); $b = null; echo "end\n"; }
t('func_get_args', function () { args(new D('a'), new D('b'), new D('c')); echo "after\n"; });
t('handler', fn() => throwing(function () {
    try { $a += 2; } catch (Exception) {} try { $b++; } catch (Exception) {} try { $c .= 'x'; } catch (Exception) {} try { $d--; } catch (Exception) {}
    try { $e['k'] += 2; } catch (Exception) {} $f = []; try { $f['k']++; } catch (Exception) {} $o = new stdClass; try { $o->p += 2; } catch (Exception) {} try { $o->q++; } catch (Exception) {}
    try { $g = $nothing; } catch (Exception) {} $h = '5 up'; try { $h += 1; } catch (Exception) {} $i = 'a-'; try { $i++; } catch (Exception) {} $j = null; try { $j--; } catch (Exception) {}
    try { echo any([]); } catch (Exception) {} $k = [1]; try { settype($k, 'string'); } catch (Exception) {} try { printf('%s|', any([])); } catch (Exception) {}
    $l = [[2], 'b', [1], 'a']; try { sort($l, SORT_STRING); } catch (Exception) {} $m = 'x'; try { $m .= any([]); } catch (Exception) {} $n = 1; try { $n += $nothing; } catch (Exception) {}
    $p = false; try { $p[] = 1; } catch (Exception) {} $q = []; try { $q[1.5] = 1; } catch (Exception) {} $r = 1.5; try { $r |= 2; } catch (Exception) {}
    try { $s['a'] .= 'x'; } catch (Exception) {} try { $u *= 'x'; } catch (Throwable $t) { echo $t->getMessage(), "\n"; unset($t); }
    $z = new D('z'); try { $z->dynamic = 1; } catch (Exception) {}
    return @compact('a', 'b', 'c', 'd', 'e', 'f', 'o', 'g', 'h', 'i', 'j', 'k', 'l', 'm', 'n', 'p', 'q', 'r', 's', 'u', 'z');
}));
function ret($x): int { return $x; }
function par(int $x) { return $x; }
final class P { public int $p = 0; }
t('coerce', fn() => throwing(function () { quiet(fn() => ret(1.5)); quiet(fn() => ret('1.5')); quiet(function () { $p = new P; $p->p = any(1.5); }); quiet(fn() => chr(any(1.5))); quiet(fn() => strlen(any(null))); }));
final class Bad { function __toString(): string { throw new Exception('text'); } }
function rs($x): string { return $x; }
t('coerce text', function () { quiet(fn() => rs(new Bad)); });
final class M implements ArrayAccess { function offsetGet($k): mixed { throw new Exception('get'); } function offsetSet($k, $v): void {} function offsetExists($k): bool { return true; } function offsetUnset($k): void {} }
t('offsetGet', function () { $m = new M; quiet(fn() => $m[1] += 1); quiet(fn() => $m[1] .= 'x'); quiet(fn() => $m[1]++); quiet(fn() => $m[1][2] += 1); quiet(function () { $m = new SplFixedArray(1); $m[5] += 1; }); });
t('false', function () { $f = false; $f[1][2] = 1; echo "ref\n"; $g = false; $r = &$g; $g[1][2] = 1; echo "last\n"; $g = false; $g[1] = 1; echo "step\n"; $g = false; @$g[1]++; echo "share\n"; $g = false; $x = &$g[1]; });
t('table', function () { $text .= 'x'; return get_defined_vars(); });
t('string offsets', fn() => array_map(fn($k) => [any('abc')[$k] ?? 0, empty(any('abc')[$k])], ['1 up', '7 up', 'x', 1.5, '2']));
t('no object', function () { $f = false; $r = &$f; quiet(function () use (&$f) { $f['k']->p <<= 1; }); quiet(function () { $x[$x]->p += 1; }); quiet(function () { $x = false; $x[1][2]->p = 1; }); quiet(function () { $x[1]->p++; }); return $f; });
t('array first', function () { $n = any(1); array_walk($n, any(2)); });
t('made first', function () { $h = []; try { array_push($h['a'], 1 >> any(-1)); } catch (Error) {} array_push($h['a'], any(1)); });
t('made first', function () { $h = []; try { array_push($h['a'], 1 >> any(-1)); } catch (Error) {} return $h; });
t('order', function () { return [[$u => $v], [$u => $v, $w => 1], [$u => $v + 1]]; });
t('unset false', function () { $f = false; unset($f[1][2]); echo "ref\n"; $g = false; $r = &$g; unset($g[1][2]); echo "one\n"; unset($g[1]); echo "inner\n"; $h = [false]; $r = &$h[0]; unset($h[0][1][2]); });
t('yield from ids', function () { function g() { yield from new ArrayIterator([1]); } for ($kept = []; count($kept) < 50;) $kept[] = new stdClass; foreach (g() as $_) echo spl_object_id(new stdClass) - spl_object_id($kept[49]), "\n"; });
t('operands', function () { quiet(fn() => ('1.5' ** 2) * any([])); quiet(function () { $a = []; return ('1.5' ** 2) * ($a + []); }); quiet(function () { $a = []; return (1.5 <=> '2') & ($a + []); });  quiet(function () { $a = []; return (-'1.5') * ($a + []); }); quiet(function () { $a = []; return ((int) '1') * ($a + []); }); quiet(function () { $a = []; return (!1) * ($a + []); }); quiet(function () { $a = []; return strlen('a') * ($a + []); }); quiet(function () { $a = []; return (1.5 . 'a') * ($a + []); }); quiet(function () { $a = []; return [1.5 ** 2] * ($a <=> []); }); });
echo json_encode(array_keys($GLOBALS)), "\n";
enum E { case A; case B; }
class K1 { const X = LATER; } class K2 { const X = E::B; } class K3 { static $s = LATER; } class K4 { const X = LATER; static $t = 1; }
t('constants', function () { quiet(fn() => new K1); quiet(fn() => new (any('K1'))); for ($kept = []; count($kept) < 80;) $kept[] = new stdClass; echo spl_object_id(new K2) - spl_object_id(E::B), "\n"; quiet(fn() => new K3); quiet(fn() => K4::$t); define('LATER', 1); return [new K1, K4::$t]; });
class DC { #[Deprecated] function __call($n, $a) {} #[Deprecated] static function __callStatic($n, $a) {} }
trait T { const C = 1; }
t('messages', function () { (new DC)->foo(); DC::bar(); quiet(fn() => T::C); quiet(fn() => constant('T::C')); });
t('bytes', fn() => array_map("\xff\xfe", [1]));
t('bytes', fn() => any("\xff")());
t('bytes', fn() => new (any("a\xff")));
t('bytes', fn() => throwing(fn() => any([])["\xff\u{10fe41}"]));
t('bytes', fn() => constant("\xff"));
t('bytes', fn() => (new P)->{"\xff"}());
t('callback first', fn() => preg_replace_callback('/a/', null, null));
t('implode', fn() => implode([], true));
t('implode', fn() => implode('', true));
t('implode', fn() => implode(any([]), any(true)));
t('implode', fn() => array_map('implode', [[]], [true]));
t('mb', function () { echo (int) @mb_check_encoding(); mb_strlen("\xff"); mb_strtoupper("\xff"); echo (int) @mb_check_encoding(); mb_scrub("\xff"); echo (int) @mb_check_encoding(); mb_convert_encoding("\xff", 'UTF-16', 'UTF-8'); echo (int) @mb_check_encoding(), "\n"; });
t('assert', fn() => assert(false && new class(1) extends stdClass { const A = 1; public ?int $p = 2; function f(int $a = 1): void { return; } }));
t('assert', fn() => assert(false && function () { if ($a) { echo 1, 2; } elseif ($b) { f(); } else { g(); } foreach ($a as $k => &$v) { continue; } while (1) { break; } for ($i = 0; $i < 1; $i++) {} try { throw $e; } catch (A|B $e) {} finally {} switch ($a) { case 1: break; default: } do {} while (0); unset($a, $b); static $s = 1; global $g; }));
t('FILTER', fn() => FILTER_SANITIZE_STRING);
t('walk', function () { $o = new class { public $a = 1; protected int $b = 2; private $c = [3]; public int $u; }; array_walk($o, function (&$v, $k) { echo addcslashes(substr($k, -2), "\0"), "\n"; if (is_int($v)) $v++; }); array_walk_recursive($o, function (&$v) { $v *= 2; }); $ao = new ArrayObject([1, 2]); array_walk($ao, function (&$v) { $v++; }); quiet(fn() => array_walk($o, function (&$v) { $v = 'x'; })); quiet(function () { $r = new class(1) { function __construct(public readonly int $r) {} }; array_walk($r, fn() => 1); }); return [array_values((array) $o), $ao]; });
