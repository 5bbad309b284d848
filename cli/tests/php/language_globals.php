<?php
// Top-level variables that functions and destructors can see.

final class Noisy
{
    public function __construct(private string $name)
    {
    }

    public function __destruct()
    {
        echo "gone: $this->name\n";
    }
}

function show(): void
{
    global $shared;
    var_dump($shared);
    $shared = 'set in a function';
}

function widen(float &$number, array &$seen): void
{
    $seen[] = $number;
}

var_dump(isset($shared));
show();
var_dump($shared);
unset($shared);
show();
$other = 'bound';
$shared = &$other;
show();
var_dump($other);
$list = [1, 2];
foreach ($list as &$shared) {
    show();
}
unset($shared);
echo implode(', ', $list), "\n";

$number = 1;
$seen = [];
widen($number, $seen);
var_dump($number, $seen);

$first = new Noisy('first');
static $kept;
$kept = new Noisy('static');
$second = new Noisy('second');
$dropped = new Noisy('dropped');
unset($dropped);
echo "end\n";
