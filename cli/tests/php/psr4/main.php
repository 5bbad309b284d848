<?php
use Shop\{Cart, Noisy};

echo count(new Cart), "\n";
echo "before\n";
echo Noisy::NAME, "\n";
$name = 'Shop\\' . ucfirst('coupon');
echo (new $name)::class, "\n";
var_dump(class_exists('Shop\Missing'));
