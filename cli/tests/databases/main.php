<?php

require_once __DIR__ . '/same.php';
require_once __DIR__ . '/forks.php';

match ($argv[1]) {
    'native' => same_as_php($argv[2], false),
    'emulated' => same_as_php($argv[2], true),
    'forks' => under_forks($argv[2]),
};
