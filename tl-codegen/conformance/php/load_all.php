<?php
// Every generated file must compile and link.

require __DIR__ . '/runtime.php';

$files = new RecursiveIteratorIterator(new RecursiveDirectoryIterator($argv[1], FilesystemIterator::SKIP_DOTS));
foreach ($files as $file) {
    require_once $file->getPathname();
}
echo iterator_count($files), " files load\n";
