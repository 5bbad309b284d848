<?php
// The classes of schemas/awkward.tl as a program uses and misuses them.

require __DIR__ . '/runtime.php';

use VK\TL\_common\Functions\{getRow, getStats, withActor};
use VK\TL\_common\Types;
use VK\TL\TineServer;
use VK\TL\users\Functions\users_get;

function expect(mixed $expected, callable $run): void {
    try {
        $found = $run();
    } catch (TineTlException $error) {
        $found = $error->getCode() . ' ' . $error->getMessage();
    }
    if ($found !== $expected) {
        throw new LogicException('expected ' . var_export($expected, true) . ', found ' . var_export($found, true));
    }
}

$user = new Types\user(0, 7);
$user->name = 'ab';
$storeUser = fn(): string => Buffer::store($user->tineStore(...));
expect('-2000 user.name is set, but bit 0 of its mask is not', $storeUser);
$user->flags = $user->calculateFlags();
expect('100000a0' . '01000000' . '0700000000000000' . '02616200', $storeUser);
$user->flags |= Types\user::BIT_VERSION_1;
expect('-2000 user.version is null, but bit 1 of its mask is set', $storeUser);

$wrapped = new withActor(5, new users_get(7));
expect('070000b0' . '0500000000000000' . '010000b0' . '0700000000000000', fn(): string => Buffer::store($wrapped->tineStore(...)));
$result = withActor::functionReturnValue(Buffer::fetch('110000a0', $wrapped->tineFetchResult(...)));
expect(Types\userEmpty::class, fn(): string => users_get::functionReturnValue($result)::class);
expect('-2000 withActor.query must be an instance of RpcFunction', new withActor()->tineStore(...));
expect('-1000 Tag 9 is not a constructor of User', fn(): object => Buffer::fetch('09000000', $wrapped->tineFetchResult(...)));

// A server may fill in more than the request's mask asks for.
$request = Buffer::fetch('020000b0' . '02000000', TineServer::fetchRequest(...));
$stats = new Types\stats();
$stats->views = 3;
expect('300000a0', fn(): string => Buffer::store(fn() => $request->tineStoreResult(getStats::createRpcServerResponse($stats))));
$row = getRow::createRpcServerResponse([1]);
expect('-2000 the result of getStats has the class of another function', fn() => $request->tineStoreResult($row));
expect('-2000 the result of getRow has more or fewer elements than its count', fn() => new getRow(2)->tineStoreResult($row));
expect('-2000 Tag b0000006 is not a known function with @kphp', fn(): object => Buffer::fetch('060000b0', TineServer::fetchRequest(...)));

$deep = str_repeat('200000a0', 1000);
expect('-1000 treeNode is nested deeper than the limit of 128', fn(): object => Buffer::fetch($deep, fn(): object => Types\Tree_tine::tineFetch(0)));
$many = '00000000' . '00000000' . 'ffffffff';
expect('-1000 4294967295 elements are more than the input can hold', fn(): object => Buffer::fetch($many, fn(): object => Types\haunted::tineFetch(0)));

$error = new Types\rpcResponseError(-5, 'no');
expect([true, -5, 'no', null], fn(): array => [$error->isError(), $error->getError()->error_code, $error->error, $error->getResult()]);
expect(9, fn(): int => Buffer::fetch('0900000000000000', fn(): object => Types\rpcReqResultExtra::tineFetch(0, 1))->binlog_pos);
echo "passed\n";
