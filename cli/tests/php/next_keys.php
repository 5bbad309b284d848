<?php
// The key that `[]` takes after removals depends on whether PHP keeps the array packed.
mt_srand(7);
for ($round = 0; $round < 300; $round++) {
    $array = [];
    for ($step = 0; $step < 14; $step++) {
        $key = mt_rand(0, count($array) + 2);
        switch (mt_rand(0, 4)) {
            case 2: $array[$key] = 1; break;
            case 3: unset($array[array_key_last($array) ?? 0]); break;
            case 4: unset($array[$key]); break;
            default: $array[] = 1;
        }
    }
    $array[] = 1;
    echo array_key_last($array), $round % 30 === 29 ? "\n" : ' ';
}
