<?php
// Microseconds for each use of KPHP's additions. Build it with `tine build`, or run it under PHP with polyfills.

/** @kphp-serializable */
class Line {
    /** @kphp-serialized-field 1 */
    public string $product = 'A product with a name';
    /** @kphp-serialized-field 2 */
    public int $count = 3;
    /** @kphp-serialized-field 3 */
    public float $price = 19.75;
}

/** @kphp-serializable */
class Order {
    /** @kphp-serialized-field 1 */
    public int $id = 123456789;
    /**
     * @kphp-serialized-field 2
     * @var Line[]
     */
    public array $lines = [];
}

/** Recursive, so that it is not inlined. */
function split_off(int $number, string $name): array {
    if ($number < 0) {
        [$rest, $digit] = split_off(-$number, $name);
        return tuple(-$rest, $digit, $name);
    }
    return tuple($number >> 4, $number & 15, $name);
}

function shift_only(int $number, string $name): int {
    return $number < 0 ? -shift_only(-$number, $name) ^ 1 : $number >> 4;
}

function measure(string $label, int $count, callable $work): void {
    $best = INF;
    for ($run = 0; $run < 5; $run++) {
        $started = hrtime(true);
        $work($count) >= 0 or throw new Exception('wrong result');
        $best = min($best, hrtime(true) - $started);
    }
    printf("%-24s %10.5f\n", $label, $best / $count / 1e3);
}

$scale = (int)($argv[1] ?? 10);
$name = "name$argc";
measure('one int returned', $scale * 1_000_000, function (int $count) use ($name): int {
    for ($i = $sum = 0; $i < $count; $i++) {
        $sum = ($sum + shift_only($i - 9, $name) + strlen($name)) & 0xffff;
    }
    return $sum;
});
measure('tuple of three', $scale * 1_000_000, function (int $count) use ($name): int {
    for ($i = $sum = 0; $i < $count; $i++) {
        [$rest, $digit, $text] = split_off($i - 9, $name);
        $sum = ($sum + $rest + $digit + strlen($text)) & 0xffff;
    }
    return $sum;
});

$order = new Order;
$order->lines = array_map(fn(): Line => new Line, range(1, 10));
[$packed, $json] = [instance_serialize($order), JsonEncoder::encode($order)];
$codecs = [
    'instance_serialize' => fn(): int => strlen(instance_serialize($order)),
    'instance_deserialize' => fn(): int => instance_deserialize($packed, Order::class)->id,
    'JsonEncoder::encode' => fn(): int => strlen(JsonEncoder::encode($order)),
    'JsonEncoder::decode' => fn(): int => JsonEncoder::decode($json, Order::class)->id,
    'json_encode' => fn(): int => strlen(json_encode($order)),
    'json_decode' => fn(): int => count(json_decode($json, true)),
];
foreach ($codecs as $label => $codec) {
    measure($label, $scale * 1000, function (int $count) use ($codec): int {
        while (--$count) {
            $codec();
        }
        return $codec();
    });
}
