<?php // tine:polyfill
// Tine compiles a file with that first line as if it were empty, since it has all of this built in.

require_once __DIR__ . '/Fork.php';
require_once __DIR__ . '/Scheduler.php';
require_once __DIR__ . '/Rewriter.php';
require_once __DIR__ . '/rewritten.php';
require_once __DIR__ . '/forks.php';
require_once __DIR__ . '/Field.php';
require_once __DIR__ . '/Packer.php';
require_once __DIR__ . '/Json.php';
require_once __DIR__ . '/library.php';
require_once __DIR__ . '/traces.php';
