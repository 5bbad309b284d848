<?php
const VIEWS = __DIR__ . '/views/';

function render(string $view, array $variables): void {
    extract($variables);
    include VIEWS . $view . '.phtml';
}

var_dump(function_exists('late'), class_exists('Late'));
$settings = require __DIR__ . '/lib/late.php';
var_dump(require_once __DIR__ . '/lib/../lib/late.php', function_exists('late'), class_exists('Late'));
echo late($settings['name']), ' ', $shared, "\n";

foreach (['list', 'note'] as $view) {
    render($view, ['items' => ['a', 'b']]);
}

spl_autoload_register(function (string $class): void {
    echo "loading $class\n";
    require __DIR__ . '/lib/' . strtolower($class) . '.php';
});
echo get_parent_class(new Child), "\n";
