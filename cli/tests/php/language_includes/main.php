<?php
// An included file sees the object and the class of the method that includes it.

class View
{
    private const MARK = '*';
    private string $title = 'Title';

    public function render(array $variables): string
    {
        extract($variables);
        ob_start();
        include __DIR__ . '/page.php';
        return ob_get_clean();
    }

    protected function escape(string $text): string
    {
        return htmlspecialchars($text);
    }
}

class Page extends View
{
}

echo new Page()->render(['items' => ['<a>', 'b&c']]);
try {
    include __DIR__ . '/page.php';
} catch (Error $error) {
    echo $error->getMessage(), "\n";
}
try {
    include __DIR__ . '/broken' . strtolower('.INC');
} catch (ParseError $error) {
    echo basename($error->getFile()), ':', $error->getLine(), "\n";
}
