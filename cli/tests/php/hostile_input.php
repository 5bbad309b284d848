<?php
// Input that once hung, or took far too long.

set_error_handler(fn(int $level, string $message) => print("$message\n"));
try {
    $names = unserialize('a:1:{i:0;R:1;}');
    compact($names);
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
$twice = ['names'];
echo count(compact([$twice, [$twice]])), "\n";
var_dump(glob(str_repeat('*/', 2048)), fnmatch(str_repeat('*', 4096), 'a'), fnmatch('*', str_repeat('a', 4096)));
var_dump(strtotime(str_repeat('europe/nowhere ', 100)), strtotime('2024-06-01 12:00 Europe/Paris'));
