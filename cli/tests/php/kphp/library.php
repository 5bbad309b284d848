<?php
// The .out is from PHP with KPHP's polyfills.

use Shop\Tag as Label;

#ifndef KPHP
require_once __DIR__ . '/Shop/Tag.php';
#endif

/**
 * @kphp-serializable
 * @kphp-reserved-fields [9]
 */
class Order {
    /**
     * @kphp-serialized-field 1
     * @kphp-json for Compact rename = n
     */
    public int $orderId;
    /**
     * @kphp-serialized-field 127
     * @kphp-serialized-float32
     * @kphp-json float_precision = 2
     * @var float[]
     */
    public $prices = [];
    /**
     * @kphp-serialized-field 3
     * @var Label[]
     */
    public array $labels = [];
    /**
     * @kphp-serialized-field 4
     * @kphp-json skip
     * @var tuple(int, string|false)
     */
    public $pair = [0, false];
    /** @kphp-serialized-field 5 */
    protected ?Order $next = null;
    /** @kphp-serialized-field none */
    private int $woken = 0;

    public function __construct(int $id, ?Order $next) {
        [$this->orderId, $this->next] = [$id, $next];
    }

    public function __wakeup(): void {
        $this->woken++;
    }
}

class Compact extends JsonEncoder {
    const rename_policy = 'snake_case';
    const visibility_policy = 'public';
    const skip_if_default = true;
}

function show(mixed $value): void {
    echo json_encode(is_object($value) ? to_array_debug($value, true) : $value, JSON_PRESERVE_ZERO_FRACTION), "\n";
}

$json = '{"orderId":7,"prices":{"a":1.256,"5":2.5},"labels":["x\/é\n"],"next":{"orderId":-200},"other":[{}]}';
$order = JsonEncoder::decode($json, Order::class);
show($order);
$order->pair = tuple(70000, 'p');
echo JsonEncoder::encode($order, JSON_PRETTY_PRINT, ['more' => [[], 1.0]]), "\n", Compact::encode(new Order(1, $order)), "\n";
foreach (['', '[1]', '{}', '{"orderId":"7"}', '{"orderId":1,"labels":[1]}', '{"orderId":1,"next":[]}'] as $bad) {
    $decode = JsonEncoder::decode(...);
    show([$decode($bad, Order::class), JsonEncoder::getLastError()]);
}
show(Compact::decode('{"n":4,"woken":9}', Order::class));

$packed = instance_serialize($order);
echo bin2hex($packed), "\n";
show(instance_deserialize($packed, Order::class));
show(instance_deserialize(hex2bin('946391a1780102'), Order::class));
$numbers = [0, 127, 128, 255, 256, 65536, 1 << 32, -1, -32, -33, -129, -32769, PHP_INT_MIN, 0.5, null, true];
foreach ([$numbers, [1 => 'a', 'k' => [[]]], str_repeat('s', 32)] as $value) {
    echo bin2hex(msgpack_serialize($value)), "\n";
    show(msgpack_deserialize(msgpack_serialize($value)) === $value);
}
$refused = 0;
for ($length = 0; $length < strlen($packed); $length++) {
    try {
        instance_deserialize_safe(substr($packed, 0, $length), Order::class);
    } catch (Exception) {
        $refused++;
    }
}
show([$refused === strlen($packed), @msgpack_deserialize("\xdd\xff\xff\xff\xff"), @msgpack_deserialize("\x01\x02")]);
mt_srand(8);
function random_value(int $depth): mixed {
    return match (mt_rand(0, $depth > 3 ? 2 : 4)) {
        0 => (mt_rand() << mt_rand(0, 33)) >> mt_rand(0, 63),
        1 => str_repeat(chr(mt_rand(0, 255)), mt_rand(0, 300)),
        2 => mt_rand() / 7.0,
        3 => array_map(fn() => random_value($depth + 1), range(0, mt_rand(0, 20))),
        4 => ['k' . mt_rand() => random_value($depth + 1), mt_rand(-5, 5) => null],
    };
}
$random = array_map(fn() => random_value(0), range(0, 200));
show([md5(msgpack_serialize($random)), msgpack_deserialize(msgpack_serialize($random)) === $random]);

$map = ['a' => 1, 5 => 2, 'gone' => 0, '7x' => 3, 9 => 4];
show([array_unset($map, 'gone'), array_first_key($map), array_last_value($map), array_first_value([])]);
show([getKeyByPos($map, 2), getValueByPos($map, -3), array_keys_as_strings($map), array_keys_as_ints($map)]);
array_swap_int_keys($map, 5, 9);
array_reserve_vector($map, 100);
array_merge_into($map, ['a' => 8, 6]);
show([$map, array_filter_by_key($map, 'is_int'), create_vector(2, shape(['x' => likely(true)]))]);
[$key, $value] = array_find($map, fn(int $value): bool => $value === 3);
show([$key, $value, instance_cast($order, Compact::class), classof(not_null(instance_cast($order, Order::class)))]);
