<?php
// Jumps that no nesting of loops can express, and a body long enough to be cut into regions.

function zigzag(int $n): string {
    $path = '';
    if ($n > 1) {
        goto second;
    }
    first:
    $path .= "a$n";
    second:
    $path .= 'b';
    try {
        if (++$n === 4) {
            throw new Exception();
        }
    } catch (Exception) {
        $path .= '!';
    }
    if ($n < 5) {
        goto first;
    }
    return $path;
}

function lengthy(array $items, int $failAt): string {
    $log = '';
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}1") . intdiv(1, 1 - $failAt); }
    try { $items[2] = str_repeat($log[2] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}3") . intdiv(3, 3 - $failAt); }
    try { $items[4] = str_repeat($log[4] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}5") . intdiv(5, 5 - $failAt); }
    try { $items[1] = str_repeat($log[6] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}7") . intdiv(7, 7 - $failAt); }
    try { $items[3] = str_repeat($log[8] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}9") . intdiv(9, 9 - $failAt); }
    try { $items[0] = str_repeat($log[10] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}11") . intdiv(11, 11 - $failAt); }
    try { $items[2] = str_repeat($log[12] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}13") . intdiv(13, 13 - $failAt); }
    try { $items[4] = str_repeat($log[14] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}15") . intdiv(15, 15 - $failAt); }
    try { $items[1] = str_repeat($log[16] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}17") . intdiv(17, 17 - $failAt); }
    try { $items[3] = str_repeat($log[18] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}19") . intdiv(19, 19 - $failAt); }
    try { $items[0] = str_repeat($log[20] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}21") . intdiv(21, 21 - $failAt); }
    try { $items[2] = str_repeat($log[22] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}23") . intdiv(23, 23 - $failAt); }
    try { $items[4] = str_repeat($log[24] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}25") . intdiv(25, 25 - $failAt); }
    try { $items[1] = str_repeat($log[26] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}27") . intdiv(27, 27 - $failAt); }
    try { $items[3] = str_repeat($log[28] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}29") . intdiv(29, 29 - $failAt); }
    try { $items[0] = str_repeat($log[30] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}31") . intdiv(31, 31 - $failAt); }
    try { $items[2] = str_repeat($log[32] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}33") . intdiv(33, 33 - $failAt); }
    try { $items[4] = str_repeat($log[34] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}35") . intdiv(35, 35 - $failAt); }
    try { $items[1] = str_repeat($log[36] ?? '-', 0 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}37") . intdiv(37, 37 - $failAt); }
    try { $items[3] = str_repeat($log[38] ?? '-', 2 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    foreach ($items as $key => $item) { $log .= $key . strrev("{$item}39") . intdiv(39, 39 - $failAt); }
    try { $items[0] = str_repeat($log[40] ?? '-', 1 - $failAt % 2); } catch (ValueError) { $log .= 'E'; }
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 1 + strlen($log)) . substr($log, -1, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 2 + strlen($log)) . substr($log, -2, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 3 + strlen($log)) . substr($log, -3, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 4 + strlen($log)) . substr($log, -4, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 5 + strlen($log)) . substr($log, -5, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 6 + strlen($log)) . substr($log, -6, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 7 + strlen($log)) . substr($log, -7, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 8 + strlen($log)) . substr($log, -8, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 9 + strlen($log)) . substr($log, -9, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 10 + strlen($log)) . substr($log, -10, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 11 + strlen($log)) . substr($log, -11, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 12 + strlen($log)) . substr($log, -12, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 13 + strlen($log)) . substr($log, -13, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 14 + strlen($log)) . substr($log, -14, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 15 + strlen($log)) . substr($log, -15, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 16 + strlen($log)) . substr($log, -16, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 17 + strlen($log)) . substr($log, -17, 2);
    $log .= implode(',', array_slice($items, 0, 2)) . ($items['y'] * 18 + strlen($log)) . substr($log, -18, 2);
    $log .= implode(',', array_slice($items, 1, 2)) . ($items['y'] * 19 + strlen($log)) . substr($log, -19, 2);
    $log .= implode(',', array_slice($items, 2, 2)) . ($items['y'] * 20 + strlen($log)) . substr($log, -20, 2);
    return md5($log) . count($items);
}

echo zigzag(0), ' ', zigzag(2), "\n";
foreach ([0, 33, 101] as $failAt) {
    try {
        echo lengthy(['x', 'y' => 2], $failAt), "\n";
    } catch (DivisionByZeroError $error) {
        echo $error->getLine(), ' ', $error->getTrace()[1]['function'], "\n";
    }
}
