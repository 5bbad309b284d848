<?php
// Arguments in traces, cycles of arrays, and hooks that use their own property.
final class Node {
    public array $cache { get => $this->cache ??= [1]; }
    public float $size = 0 { set(int|float $value) => $value; }
    public array $items = [] { set { $this->items[] = $value; } }

    public function __construct(
        public ?Node $parent,
        public string $path { get => $this->parent?->path . '/' . $this->path; },
    ) {
    }

    public function visit(int $depth, #[SensitiveParameter] string $key, int $omitted = 0): iterable {
        yield $depth++;
        $frame = debug_backtrace()[0];
        yield [$frame['object'] === $this, $frame['args'][0], array_map(get_debug_type(...), $frame['args'])];
    }
}

final class Noisy {
    public function __destruct() {
        echo "released\n";
    }
}

function divide(int $number, string $extra): int {
    return intdiv($number, 0);
}

function leak(): void {
    $cycle = [new Noisy()];
    $cycle[] = &$cycle;
}

$node = new Node(new Node(null, 'a'), 'b');
$node->size = 2;
$node->items = [3];
var_dump($node->size);
echo json_encode([$node->path, $node->cache, $node->items, ...$node->visit('4', 'secret')]), "\n";

ini_set('zend.exception_ignore_args', '0');
try {
    divide(1, "a string that is\nlong", 2.0);
} catch (Error $error) {
    echo str_replace(__FILE__, '', $error->getTraceAsString()), "\n";
}

leak();
echo "before\n";
gc_collect_cycles();
echo "after\n";
