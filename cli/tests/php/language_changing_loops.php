<?php
function walk(string $name, Closure $change): void {
    $list = [1, 2, 3, 4];
    $turn = 0;
    echo "$name:";
    foreach ($list as $key => &$value) {
        echo " $key=$value";
        if (++$turn > 6) break;
        $change($list, $turn);
    }
    echo "\n";
}

walk('shift', function (array &$list): void { array_shift($list); });
walk('replace', function (array &$list, int $turn): void { if ($turn === 2) $list = [7, 8, 9]; });
walk('set again', function (array &$list, int $turn): void { unset($list[2]); $list[2] = $turn; });
walk('sort', function (array &$list, int $turn): void { if ($turn === 2) rsort($list); });

function bytes(string $offset): string {
    $text = 'abc';
    $text[$offset] = 'x';
    $text[0] = 7;
    return $text;
}

echo bytes('1'), "\n";
