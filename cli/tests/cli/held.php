<?php
// held.out is what PHP prints with the sources in place.

require __DIR__ . '/table.php';

const SMALL = ['a' => 1, 5 => 2] + ['a' => 9, 'z' => PHP_INT_SIZE > 4 ? 3 : 4];
const BOTH = [0, ...SMALL, ...[7, 'a' => 8]];

function show(mixed ...$values): void
{
    echo str_replace(__DIR__, '', json_encode($values, JSON_UNESCAPED_SLASHES)), "\n";
}

$text = __DIR__ . '/data/a.txt';
if ($argc > 1) {
    @file_put_contents($text, 'new');
    exit(substr(strrchr(error_get_last()['message'], ':'), 2));
}

show(require __DIR__ . '/data/../lib/part.php', realpath(__DIR__ . '/lib/.././main.php'), realpath(__DIR__ . '/lib/'));
foreach (['main.php', 'lib', 'lib/part.php', 'lib/other.php', 'main.php/', 'gone/../main.php', 'data/a.txt'] as $name) {
    $path = __DIR__ . "/$name";
    show($name, file_exists($path), is_file($path), is_dir($path), is_readable($path));
}
$stream = fopen($text, 'r');
show(file($text), fgets($stream), filesize($text), md5_file(__DIR__ . '/data/deep/big.txt'));
show(scandir(__DIR__ . '/data/deep'), glob(__DIR__ . '/*/*.{txt,none}', GLOB_BRACE), glob(__DIR__ . '/*', GLOB_ONLYDIR | GLOB_MARK));

show(BOTH, count(TABLE), md5(serialize(TABLE)), TABLE['k' . 699 * $argc], TABLE[-7919 * $argc], isset(TABLE["x$argc"]));
$missing = 0;
foreach (TABLE as $key => $value) {
    $missing += (int) (TABLE[is_int($key) ? $key : strrev(strrev($key))] !== $value);
}
$copy = TABLE;
$copy[] = 'next';
$copy['k3']['tags'][] = 1;
$copy['k3']['more'] = 2;
unset($copy['k0']);
show($missing, array_key_last($copy), $copy['k3'], TABLE['k3'], end($copy), array_key_first($copy), $copy == TABLE);
