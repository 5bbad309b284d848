<?php
namespace App\Forms;

use function strlen as length;
use const PHP_INT_MAX as LARGEST;

enum Suit: string {
    case Hearts = 'H';
    case Spades = 'S';
}

class Base {
    public int $size = 1 {
        get => $this->size * 2;
        set => $value + 1;
    }
}

class Box extends Base {
    public static string $label = 'box';
    public int $size = 2 {
        get => parent::$size::get() + 100;
    }

    public static function make(): ?self {
        return null;
    }
}

echo -2 ** 2, ' ', 2 ** -1, ' ', !0 instanceof Box, ' ', 1 + 2 . '3', ' ', 1 << 1 + 1, ' ', -LARGEST - 1, "\n";
echo true ? 'a' : (false ? 'b' : 'c'), null ?? null ?? 'd', 0 ?: 0 ?: 'e', "\n";
$a = true and false;
var_dump($a, !$b = 0, (int) '3' ** 2, 1 xor 1, -9223372036854775808, 0x7FFFFFFFFFFFFFFF + 0o1);

$row = ['k' => 'v', 3 => 'three', -1 => 'minus'];
$key = 'k';
$box = new Box;
echo "$row[k] $row[3] $row[-1] $row[$key] {$row['k']} $box->size {$box->size}s \$key \u{41}\x41\101\n";
echo <<<TEXT
      indented {$row[$key]}
    "quoted" \t$key

    TEXT;

$box->size = 5;
$property = 'label';
echo $box->size, ' ', Box::$$property, ' ', $box::${'label'}, ' ', length('abc'), ' ', 'abc' |> length(...), "\n";
var_dump((Box::make()?->size)->missing, isset($row['k'], $row['none']));

$nested = [1, 2, [3, 4]];
[, $second, [$third, &$fourth]] = $nested;
['k' => $picked] = $row;
echo $second, $third, $fourth, $picked, "\n";

echo Suit::from('S')->name, ' ', count(Suit::cases()), ' ', var_export(Suit::tryFrom('X'), true), "\n";
try {
    Suit::from('X');
} catch (\ValueError $error) {
    echo $error->getMessage(), "\n";
}

function named(): string {
    return (fn() => (function () { return __FUNCTION__; })())();
}
echo named(), ' ', __NAMESPACE__, ' ', __LINE__, "\n";

if ($second === 1):
    echo 'one';
elseif ($second === 2): ?>
two
<?php else:
    echo 'many';
endif;
