<?php
// Two caches under one interface: a doubly linked list with an index, and an array kept in order of use.

interface Cache {
    public function get(string $key): ?string;
    public function put(string $key, string $value): void;
}

final class Entry {
    public ?Entry $newer = null;
    public ?Entry $older = null;

    public function __construct(public readonly string $key, public string $value) {
    }
}

final class LinkedCache implements Cache {
    /** @var array<string, Entry> */
    private array $index = [];
    private ?Entry $newest = null;
    private ?Entry $oldest = null;

    public function __construct(private readonly int $capacity) {
    }

    public function get(string $key): ?string {
        $entry = $this->index[$key] ?? null;
        if ($entry === null) {
            return null;
        }
        $this->unlink($entry);
        $this->link($entry);
        return $entry->value;
    }

    public function put(string $key, string $value): void {
        if (count($this->index) >= $this->capacity) {
            unset($this->index[$this->oldest->key]);
            $this->unlink($this->oldest);
        }
        $this->link($this->index[$key] = new Entry($key, $value));
    }

    private function unlink(Entry $entry): void {
        $entry->newer ? $entry->newer->older = $entry->older : $this->newest = $entry->older;
        $entry->older ? $entry->older->newer = $entry->newer : $this->oldest = $entry->newer;
        $entry->newer = $entry->older = null;
    }

    private function link(Entry $entry): void {
        $entry->older = $this->newest;
        if ($this->newest !== null) {
            $this->newest->newer = $entry;
        }
        $this->newest = $entry;
        $this->oldest ??= $entry;
    }
}

final class OrderedCache implements Cache {
    /** @var array<string, string> */
    private array $values = [];

    public function __construct(private readonly int $capacity) {
    }

    public function get(string $key): ?string {
        if (!array_key_exists($key, $this->values)) {
            return null;
        }
        $value = $this->values[$key];
        unset($this->values[$key]);
        return $this->values[$key] = $value;
    }

    public function put(string $key, string $value): void {
        if (count($this->values) >= $this->capacity) {
            unset($this->values[array_key_first($this->values)]);
        }
        $this->values[$key] = $value;
    }
}

function exercise(Cache $cache, int $requests): string {
    $state = 1;
    $hits = $bytes = 0;
    for ($i = 0; $i < $requests; $i++) {
        $state = ($state * 1103515245 + 12345) & 0x7fffffff;
        $key = 'user:' . ($state >> 8) % (1 + ($state >> 20));
        $value = $cache->get($key);
        if ($value === null) {
            $cache->put($key, "profile of $key");
        } else {
            $hits++;
            $bytes += strlen($value);
        }
    }
    return "$hits/$bytes";
}

$requests = (int)($argv[1] ?? 2000000);
echo exercise(new LinkedCache(400), $requests), ' ', exercise(new OrderedCache(400), $requests), "\n";
