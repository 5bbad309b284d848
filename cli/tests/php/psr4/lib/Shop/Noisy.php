<?php
namespace Shop;

echo "loading Noisy\n";

final class Noisy {
    const NAME = 'noisy';
}
