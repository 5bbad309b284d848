//// src/App/@M@/@N@Status.php
namespace App\@M@;

enum @N@Status: string
{
    case Draft = '@word@-draft';
    case Open = '@word@-open';
    case Closed = '@word@-closed';

    public static function of(int $number): self
    {
        return match ($number % 3) {
            0 => self::Draft,
            1 => self::Open,
            default => self::Closed,
        };
    }
}
//// src/App/@M@/@N@Refusal.php
namespace App\@M@;

final class @N@Refusal extends \App\Core\Refusal
{
    public static function because(string $reason, int $id): self
    {
        return new self(sprintf('@N@ %d: %s', $id, $reason), @int@);
    }
}
//// src/App/@M@/@N@.php
namespace App\@M@;

use App\Core\Entity;

final class @N@ extends Entity
{
    private ?string $note = null;

    public function __construct(
        int $id,
        private string $name,
        private int $amount,
        private float $rate,
        private @N@Status $status,
    ) {
        parent::__construct($id);
    }

    public function name(): string
    {
        return $this->name;
    }

    public function amount(): int
    {
        return $this->amount;
    }

    public function status(): @N@Status
    {
        return $this->status;
    }

    public function annotate(string $note): void
    {
        $this->note = $note;
    }

    public function weight(): int
    {
        return (int) ($this->amount * $this->rate) % @int@;
    }

    /** @return array<string, mixed> */
    public function toArray(): array
    {
        return [
            'id' => $this->id,
            'name' => $this->name,
            '@word@' => $this->amount,
            'status' => $this->status->value,
            'note' => $this->note ?? '@word@',
        ];
    }
}
//// src/App/@M@/@N@Store.php
namespace App\@M@;

interface @N@Store
{
    public function find(int $id): ?@N@;

    /** @return list<@N@> */
    public function all(): array;
}
//// src/App/@M@/Memory@N@Store.php
namespace App\@M@;

final class Memory@N@Store implements @N@Store
{
    /** @var array<int, @N@> */
    private array $rows = [];

    public function __construct(int $size)
    {
        for ($id = 1; $id <= $size; $id++) {
            $this->rows[$id] = new @N@($id, "@word@ $id", $id * @int@ % 97, $id / 4, @N@Status::of($id));
        }
    }

    public function find(int $id): ?@N@
    {
        return $this->rows[$id] ?? null;
    }

    /** @return list<@N@> */
    public function all(): array
    {
        return array_values($this->rows);
    }
}
//// src/App/@M@/@N@Rules.php
namespace App\@M@;

final class @N@Rules
{
    public const LIMIT = @int@;
    private const FEES = ['@word@' => @int@, 'flat' => @int@, 'late' => @int@];

    public static function fee(string $kind, int $amount): int
    {
        return (self::FEES[$kind] ?? 1) + intdiv($amount, @int@);
    }

    /** @return int|float */
    public static function discount(int $amount)
    {
        return $amount % 7;
    }
}
//// src/App/@M@/@N@Service.php
namespace App\@M@;

use App\Core\{Collection, Counts, Entity, Events, Listener, Log, Text};

final class @N@Service implements Listener
{
    use Counts;

    public function __construct(private readonly @N@Store $store, private readonly Events $events)
    {
        $events->listen('@M@', $this);
    }

    public function notify(string $event, Entity $subject): int
    {
        return $subject->weight() + $this->count($event);
    }

    public function run(int $total): int
    {
        $item = $this->store->find(@int@ % 5 + 1) ?? throw @N@Refusal::because('missing', $total);
@calls@
        return $total;
    }
@methods@}
