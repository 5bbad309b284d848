<?php
// What PHP says as it loads code, attributes that warn, and autoloading where it shows.
set_error_handler(function (int $level, string $message, string $file, int $line): bool {
    echo $level, ' ', basename($file), ":$line $message\n";
    return true;
});
spl_autoload_register(function (string $class): void {
    echo "loading $class\n";
    if ($class === 'Old') {
        require __DIR__ . '/lib/Old.php';
    }
});

function attempt(callable $action): void {
    try {
        echo json_encode($action()), "\n";
    } catch (Error $error) {
        echo str_replace(__FILE__, '', $error->getMessage()), "\n";
    }
}

var_dump(class_exists('Old', false));
$old = new Old();
$old->total();
(void) $old->total();
echo $old::LIMIT, count($old), "\n";

attempt(fn() => new Other());
class_alias('Old', 'Other');
attempt(fn() => new Other() instanceof Other);
attempt(fn() => assert(count(array(1,"k"=>0x10))>2 and !($old instanceof Old)));
attempt(fn() => 0x8000000000000401 === 9223372036854775808.0);
foreach ([fn(int &$number) => 1, 'missing'] as $callee) {
    attempt(fn() => $callee(print "argument\n"));
}
