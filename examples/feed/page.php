<?php
// Loads a user and their friends from the feed service, one call after another and then in parallel,
// and computes a hash while it waits. `examples/feed/run` starts the service and runs this.

declare(strict_types=1);

use VK\TL\feed\Functions\feed_getFriends;
use VK\TL\feed\Functions\feed_getUser;
use VK\TL\feed\Types\feed_user;
use VK\TL\RpcFunction;
use VK\TL\RpcResponse;

final class Page {
    /** @param feed_user[] $friends */
    public function __construct(
        public readonly feed_user $user,
        public readonly array $friends,
        public readonly int $hash,
    ) {
    }

    public function __toString(): string {
        $names = array_map(fn(feed_user $friend): string => $friend->name, $this->friends);
        return "{$this->user->name} of {$this->user->city} knows " . implode(', ', $names) . "; hash {$this->hash}";
    }
}

// These four are ordinary blocking functions. Nothing in them knows whether it is called or forked.

function call(RpcConnection $feed, RpcFunction $request): RpcResponse {
    $response = typed_rpc_tl_query_result_one(typed_rpc_tl_query_one($feed, $request));
    if ($response->isError()) {
        throw new RuntimeException($response->getError()->error, $response->getError()->error_code);
    }
    return $response;
}

function loadUser(RpcConnection $feed, int $id): feed_user {
    return feed_getUser::result(call($feed, new feed_getUser($id)));
}

/** @return int[] */
function loadFriendIds(RpcConnection $feed, int $id): array {
    return feed_getFriends::result(call($feed, new feed_getFriends($id)));
}

function slowHash(int $seed): int {
    $hash = $seed;
    for ($round = 0; $round < 3_000_000; $round++) {
        $hash = ($hash * 131 + $round) % 1_000_000_007;
    }
    return $hash;
}

function oneByOne(RpcConnection $feed, int $id): Page {
    $user = loadUser($feed, $id);
    $friends = array_map(fn(int $friend): feed_user => loadUser($feed, $friend), loadFriendIds($feed, $id));
    return new Page($user, $friends, slowHash($id));
}

function forked(RpcConnection $feed, int $id): Page {
    $user = fork(loadUser($feed, $id));
    $friends = array_map(fn(int $friend): int => fork(loadUser($feed, $friend)), loadFriendIds($feed, $id));
    // Calls go out together when the program next waits or yields.
    sched_yield();
    $hash = slowHash($id);
    return new Page(wait($user), wait_multi($friends), $hash);
}

function timed(string $label, Closure $load): void {
    $started = hrtime(true);
    $page = $load();
    printf("%-10s %4d ms  %s\n", $label, intdiv(hrtime(true) - $started, 1_000_000), $page);
}

$feed = new_rpc_connection('127.0.0.1', (int)$argv[1], 0, 5.0);
timed('one by one', fn(): Page => oneByOne($feed, 42));
timed('forked', fn(): Page => forked($feed, 42));
