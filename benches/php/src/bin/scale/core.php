//// src/App/Core/Entity.php
namespace App\Core;

abstract class Entity
{
    /** @var array<string, int|string> */
    protected array $tags = [];

    public function __construct(public readonly int $id)
    {
    }

    /** @return array<string, mixed> */
    abstract public function toArray(): array;

    abstract public function weight(): int;

    public function tag(string $name, int|string $value): static
    {
        $this->tags[$name] = $value;
        return $this;
    }

    public function describe(): string
    {
        return static::class . '#' . $this->id . ' (' . count($this->tags) . ' tags)';
    }
}
//// src/App/Core/Collection.php
namespace App\Core;

final class Collection implements \Countable, \IteratorAggregate
{
    /** @param list<mixed> $items */
    public function __construct(private array $items = [])
    {
    }

    public function add(mixed $item): void
    {
        $this->items[] = $item;
    }

    public function map(\Closure $change): self
    {
        return new self(array_map($change, $this->items));
    }

    public function filter(\Closure $keep): self
    {
        $kept = new self();
        foreach ($this->items as $item) {
            if ($keep($item)) {
                $kept->add($item);
            }
        }
        return $kept;
    }

    public function count(): int
    {
        return count($this->items);
    }

    public function getIterator(): \Generator
    {
        yield from $this->items;
    }
}
//// src/App/Core/Listener.php
namespace App\Core;

interface Listener
{
    public function notify(string $event, Entity $subject): int;
}
//// src/App/Core/Events.php
namespace App\Core;

final class Events
{
    /** @var array<string, list<Listener>> */
    private array $listeners = [];

    public function listen(string $event, Listener $listener): void
    {
        $this->listeners[$event][] = $listener;
    }

    public function dispatch(string $event, Entity $subject): int
    {
        $sum = 0;
        foreach ($this->listeners[$event] ?? [] as $listener) {
            $sum += $listener->notify($event, $subject);
        }
        return $sum;
    }
}
//// src/App/Core/Log.php
namespace App\Core;

final class Log
{
    private static int $digest = 0;

    /** @param array<string, mixed> $context */
    public static function write(string $message, array $context = []): void
    {
        self::$digest = crc32(self::$digest . $message . json_encode($context));
    }

    public static function digest(): int
    {
        return self::$digest;
    }
}
//// src/App/Core/Counts.php
namespace App\Core;

trait Counts
{
    /** @var array<string, int> */
    private array $counts = [];

    protected function count(string $what): int
    {
        return $this->counts[$what] = ($this->counts[$what] ?? 0) + 1;
    }
}
//// src/App/Core/Text.php
namespace App\Core;

final class Text
{
    public static function slug(string $text): string
    {
        return strtolower(str_replace([' ', '_'], '-', trim($text)));
    }

    public static function shorten(string $text, int $length = 24): string
    {
        return strlen($text) > $length ? substr($text, 0, $length - 3) . '...' : $text;
    }
}
//// src/App/Core/Refusal.php
namespace App\Core;

class Refusal extends \RuntimeException
{
}
