<?php
// Prints what a target makes of each file, one to a line. It runs under PHP too, for comparing:  replay.php TARGET FILE...

require __DIR__ . '/targets.php';

foreach (array_slice($argv, 2) as $file) {
    $input = file_get_contents($file);
    echo addcslashes("$input => " . serialize(each_of(fn() => results($argv[1], $input))), "\0..\37\\\177..\377"), "\n";
}
