<?php
// What the engine throws, warns of and allows, on every kind of operand.

function attempt(Closure $action): void {
    echo (new ReflectionFunction($action))->getStartLine(), ': ';
    try {
        echo json_encode($action()), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', str_replace(__FILE__, 'FILE', $e->getMessage()), ' @', $e->getLine(), "\n";
    }
}

set_error_handler(function (int $level, string $message, string $file, int $line): void {
    echo "[$level ", str_replace(__FILE__, 'FILE', $message), " @$line] ";
});

class A {
    private const C = 1;
    public int $i = 1;
    public readonly int $r;
    public readonly array $ra;
    public ?int $u;
    public array $arr;
    public private(set) int $ps = 1;
    public protected(set) array $pa = [];
    public static int $s;
    private static $p;
    public bool $b = false;
    public int $v { get => 1; }
    public int $w { set {} }
    public array $h = [] { get => $this->h; }

    public function __construct() { $this->ra = []; }
    private function pm(): void {}
    public function im(): void {}
}

enum E: int { case X = 1; }
enum S: string { case X = 'a'; }
abstract class Ab { abstract public static function f(); }
interface I {}
trait T {}

attempt(function () { $s = "abc"; return $s["x"]; });
attempt(function () { $s = "abc"; return $s["1x"]; });
attempt(function () { $s = "abc"; return $s[1.5]; });
attempt(function () { $s = "abc"; return $s[null]; });
attempt(function () { $s = "abc"; return $s[[]]; });
attempt(function () { $s = "abc"; return $s[new A]; });
attempt(function () { $s = "abc"; return $s["1.0"]; });
attempt(function () { $s = "abc"; return $s[5]; });
attempt(function () { $s = "abc"; return $s["x"] ?? 1; });
attempt(function () { $s = "abc"; return $s[[]] ?? 1; });
attempt(function () { $s = "abc"; $s["x"] = "a"; });
attempt(function () { $s = "abc"; $s[0] = ""; });
attempt(function () { $s = "abc"; return $s[0] = "xy"; });
attempt(function () { $s = "abc"; return $s[-5] = "x"; });
attempt(function () { $s = "abc"; $s[] = "x"; });
attempt(function () { $s = "abc"; $s[0][0] = "x"; });
attempt(function () { $s = "abc"; $r = &$s[0]; });
attempt(function () { $s = "abc"; unset($s[0]); });
attempt(function () { $s = "abc"; unset($s[0][0]); });
attempt(function () { $s = ""; $s[2] = "x"; return $s; });
attempt(function () { $a = []; return $a[[]]; });
attempt(function () { $a = []; return $a[new A]; });
attempt(function () { $a = []; return isset($a[[]]); });
attempt(function () { $a = []; return $a[[]] ?? 1; });
attempt(function () { $a = []; unset($a[[]]); });
attempt(function () { $a = []; $a[[]] = 1; });
attempt(function () { $a = []; return $a[null]; });
attempt(function () { $a = []; $a[null] = 1; });
attempt(function () { $a = []; return isset($a[null]); });
attempt(function () { $a = []; unset($a[null]); });
attempt(function () { $a = []; return $a[1.5]; });
attempt(function () { $a = []; return isset($a[1.5]); });
attempt(function () { $a = 1; return $a[0]; });
attempt(function () { $a = true; return $a[0]; });
attempt(function () { $a = null; return $a[0]; });
attempt(function () { $a = 1; $a[0] = 1; });
attempt(function () { $a = false; $a[0] = 1; });
attempt(function () { $a = 1; unset($a[0]); });
attempt(function () { $a = false; unset($a[0]); });
attempt(function () { $a = [PHP_INT_MAX=>1]; $a[] = 1; });
attempt(function () { $a = new A; return $a[0]; });
attempt(function () { $a = new A; return isset($a[0]); });
attempt(function () { [$x] = 1; return $x; });
attempt(function () { [$x] = "a"; return $x; });
attempt(function () { [$x] = null; return $x; });
attempt(function () { [$x] = []; return $x; });
attempt(function () { $a = null; return $a->x; });
attempt(function () { $a = true; return $a->x; });
attempt(function () { $a = null; $a->x = 1; });
attempt(function () { $a = null; $a->x[] = 1; });
attempt(function () { $a = null; $r = &$a->x; });
attempt(function () { $a = new A; return $a->x; });
attempt(function () { $a = new A; $a->x = 1; });
attempt(function () { $a = new A; $a->x[] = 1; });
attempt(function () { $a = new A; $a->r = 1; });
attempt(function () { $a = new A; $a->ra = []; });
attempt(function () { $a = new A; $a->ra[] = 1; });
attempt(function () { $a = new A; $r = &$a->ra; });
attempt(function () { $a = new A; $r = &$a->r; });
attempt(function () { $a = new A; unset($a->ra); });
attempt(function () { $a = new A; unset($a->r); });
attempt(function () { $a = new A; $a->ps = 1; });
attempt(function () { $a = new A; $a->pa[] = 1; });
attempt(function () { $a = new A; unset($a->ps); });
attempt(function () { $a = new A; $a->u[] = 1; });
attempt(function () { $a = new A; $a->b[] = 1; });
attempt(function () { $a = new A; $r = &$a->arr; });
attempt(function () { $a = new A; $r = &$a->u; return $r; });
attempt(function () { $a = new A; $r = &$a->i; $r = "x"; });
attempt(function () { $a = new A; $x = "a"; $a->i = &$x; });
attempt(function () { $a = new A; $a->v = 1; });
attempt(function () { $a = new A; return $a->w; });
attempt(function () { $a = new A; $a->h[] = 1; });
attempt(function () { $a = new A; unset($a->h); });
attempt(function () { $a = new A; $x = 1; $a->h = &$x; });
attempt(function () { $a = new A; return $a->s; });
attempt(function () { $a = new A; $a->i = 1.5; });
attempt(function () { $a = new A; $a->i = true; $a->i = null; });
attempt(function () { $a = new A; $a->i = "1x"; });
attempt(function () { $a = new A; $a->i = "1.5"; });
attempt(function () { return A::$s; });
attempt(function () { return A::$p; });
attempt(function () { return A::$q; });
attempt(function () { $r = &A::$s; });
attempt(function () { return A::C; });
attempt(function () { return A::D; });
attempt(function () { $e = E::X; $e->value = 2; });
attempt(function () { $e = E::X; $e->z = 2; });
attempt(function () { return clone E::X; });
attempt(function () { return E::from(3); });
attempt(function () { return S::from("z"); });
attempt(function () { $c = fn()=>1; $c->x = 1; });
attempt(function () { new Ab; });
attempt(function () { new I; });
attempt(function () { new T; });
attempt(function () { new E; });
attempt(function () { new Closure; });
attempt(function () { new Generator; });
attempt(function () { Ab::f(); });
attempt(function () { A::im(); });
attempt(function () { A::zz(); });
attempt(function () { (new A)->pm(); });
attempt(function () { $x = 1; $x(); });
attempt(function () { $x = new A; $x(); });
attempt(function () { $x = [1]; $x(); });
attempt(function () { $x = [1,2]; $x(); });
attempt(function () { $x = ["A",2]; $x(); });
attempt(function () { $x = "A::zz"; $x(); });
attempt(function () { $x = "zz"; $x(); });
attempt(function () { $x = "A::im"; $x(); });
attempt(function () { array_map("zz",[]); });
attempt(function () { array_map("A::zz",[]); });
attempt(function () { array_map("Z::zz",[]); });
attempt(function () { array_map("A::im",[]); });
attempt(function () { array_map([new A,"pm"],[]); });
attempt(function () { array_map([1],[]); });
attempt(function () { array_map([1,2],[]); });
attempt(function () { array_map(["A",2],[]); });
attempt(function () { array_map(1,[]); });
attempt(function () { array_map("Ab::f",[]); });
attempt(function () { Closure::fromCallable("zz"); });
attempt(function () { $f = function($a,$b = 1){}; $f(); });
attempt(function () { $f = function($a,$b){}; $f(b:1); });
attempt(function () { $f = function($a){}; $f(z:1); });
attempt(function () { $f = function($a){}; $f(1,a:1); });
attempt(function () { $f = "strlen"; $f(); });
attempt(function () { $f = "substr"; $f(1,2,3,4); });
attempt(function () { $f = function(&$a){}; call_user_func($f,1); });
attempt(function () { $f = function(...$a){}; $f(...["a"=>1,2]); });
attempt(function () { $f = function(int ...$a){}; $f(1,"x"); });
attempt(function () { $f = function(...$a){}; $f(...1); });
attempt(function () { foreach(1 as $x); });
attempt(function () { foreach(true as $x); });
attempt(function () { return match(true){1=>1}; });
attempt(function () { return match("a"){1=>1}; });
attempt(function () { return match(1.5){1=>1}; });
attempt(function () { return match([]){1=>1}; });
attempt(function () { return match(E::X){1=>1}; });
attempt(function () { throw new A; });
attempt(function () { $x = 1; throw $x; });
attempt(function () { $x = 1; return clone $x; });
attempt(function () { $x = 1; return new $x; });
attempt(function () { $x = 1; return $x::class; });
attempt(function () { $x = 1; return new A instanceof $x; });
attempt(function () { return strlen(null); });
attempt(function () { return (function():int{return true;})(); });
attempt(function () { return (function(int $x){})(NAN); });
attempt(function () { return (function(int $x){})(1e30); });
attempt(function () { return (function(string $x){})(NAN); });
attempt(function () { return (function(bool $x){})(NAN); });
attempt(function () { return (function(int|string $x){return $x;})(1.5); });
attempt(function () { return (function(int|bool $x){return $x;})(1.5); });
attempt(function () { return (function(int|float $x){return $x;})("1x"); });
attempt(function () { return (function(int $x){return $x;})("1x"); });
attempt(function () { return (function():int{})(); });
attempt(function () { return (function():never{})(); });
attempt(function () { return (function():array{return true;})(); });
attempt(function () { return (static fn()=>1)->bindTo(new A); });
attempt(function () { return (fn()=>1)->bindTo(null,"ZZ"); });
attempt(function () { return (fn()=>1)->bindTo(null,"stdClass"); });
attempt(function () { return (new A)->im(...)->bindTo(null); });
attempt(function () { return (new A)->im(...)->bindTo(new stdClass); });
attempt(function () { return (new A)->im(...)->bindTo(new A, E::class); });
attempt(function () { return strlen(...)->bindTo(new A, A::class); });
