<?php
$shared = 'shared';
return ['name' => late('x')];

function late(string $name): string {
    return "<$name>";
}

class Late {}
