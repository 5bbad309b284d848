<?php

// References that typed properties share, and compound assignments on such places.

final class Typed {
    public int $int = 1;
    public ?int $nullable = null;
    public string $text = '1';
    public int|float $number = 1;
    public int|string $key = 1;
    public float $float = 1.5;
    public $loose = 5;
    public static int $shared = 1;
}

final class Guarded {
    public private(set) int $count = 1;
    public private(set) static int $total = 1;

    public function __construct(public readonly int $fixed = 1) {}

    public function __clone() {
        attempt(fn() => $this->fixed = 'x');
        $this->fixed++;
        attempt(fn() => $this->fixed = 5);
    }
}

final class Lazy {
    public int $value;

    public function __construct(private string $answer) {
        unset($this->value);
    }

    public function __get(string $name): mixed {
        echo "get $name\n";
        return $this->answer;
    }
}

function attempt(Closure $code): void {
    try {
        echo json_encode($code(new Typed())), "\n";
    } catch (Error $error) {
        echo str_replace(__DIR__ . '/', '', $error->getMessage()), ' ', $error->getPrevious()?->getMessage(), "\n";
    }
}

function wants_text(string &$text): void {}

attempt(function (Typed $a) { $r = &$a->int; $a->text = &$r; });
attempt(function (Typed $a) { $r = &$a->int; $a->nullable = &$r; $r = null; });
attempt(function (Typed $a) { $r = &$a->nullable; $r = 1; $a->int = &$r; unset($a->int); return $r = null; });
attempt(function (Typed $a) { $r = &$a->number; $a->key = &$r; $r = '1'; });
attempt(function (Typed $a) { $r = &$a->int; $b = clone $a; unset($a->int); $r = 'x'; });
attempt(function (Typed $a) { $r = 1; $a->int = &$r; $other = 2; $a->int = &$other; return $r = 'x'; });
attempt(function (Typed $a) { $r = &$a->int; $r = PHP_INT_MIN; $r--; });
attempt(function (Typed $a) { $a->int = PHP_INT_MAX; $list = [&$a->int]; $list[0]++; });
attempt(function (Typed $a) { $r = &$a->int; $a->int .= 'x'; });
attempt(function (Typed $a) { $r = &Typed::$shared; Typed::$shared += 1e30; });
attempt(function (Typed $a) { wants_text($a->int); });
attempt(function (Typed $a) { $r = &$a->text; $r %= 0; });
attempt(function (Typed $a) {
    foreach (['int', 'float', 'text', 'loose'] as $name) {
        try { $a->$name /= 0; } catch (DivisionByZeroError) {}
    }
    try { $a->key -= []; } catch (TypeError) {}
    return $a;
});
attempt(function (Typed $a) { try { $unset /= $unset; } catch (DivisionByZeroError) {} return array_keys(get_defined_vars()); });

attempt(fn() => clone new Guarded());
attempt(fn() => Guarded::$total++);
attempt(function () { $guarded = new Guarded(); foreach ($guarded as $name => &$value) { echo $name, ++$value, "\n"; } });
attempt(fn() => new Lazy('42')->value);
attempt(fn() => new Lazy('x')->value);
attempt(function () { $lazy = new Lazy('x'); $lazy->other->inner = 1; });
attempt(function (Typed $a) { $a->shared = 2; return $a->shared; });
attempt(fn() => unserialize('O:7:"Missing":1:{s:1:"a";i:1;}')->method());

abstract class Sized { abstract public int $size { get; set; } }
final class Crate extends Sized { public int $size = 4; }
final class Parcel { public function __construct(public $label = 'x') {} }
$crate = new Crate();
$size = &$crate->size;
$size = '5';
var_dump($crate->size, unserialize('O:6:"Parcel":0:{}')->label, get_class_vars(Parcel::class));
