<?php // tine:polyfill
// For editors and analysers; never loaded. `tine tl gen --php` writes the classes under VK\TL.

use VK\TL\RpcFunction;
use VK\TL\RpcResponse;

final class RpcConnection {}

/** A value cannot be stored as its TL type, or bytes cannot be fetched as one. */
class TineTlException extends Exception {}

final class KphpRpcRequestsExtraInfo {
    /** `[size]` for each query, under its key in the batch. */
    public function get(): array {}
}

function fetch_byte(): int {}
function fetch_double(): float {}
function fetch_end(): bool {}
function fetch_eof(): bool {}
function fetch_float(): float {}
function fetch_get_pos(): int {}
function fetch_int(): int {}
function fetch_long(): int {}
function fetch_lookup_data(int $x4_bytes_length): string {}
function fetch_lookup_int(): int {}
function fetch_lookup_nat(): int {}
function fetch_nat(): int {}
function fetch_raw(int $bytes): string {}
function fetch_remaining(): int {}
function fetch_string(): string {}
function fetch_string2(): string {}
function fetch_string_as_int(): int {}
function new_rpc_connection(string $host, int $port, mixed $actor_id = 0, float $timeout = 0.3, float $connect_timeout = 0.3, float $reconnect_timeout = 17.0): RpcConnection {}
function rpc_clean(): bool {}
function rpc_flush(): void {}
function rpc_get(int $query_id): string|false {}
function rpc_get_and_parse(int $query_id): bool {}
function rpc_get_synchronously(int $query_id): string|false {}
function rpc_parse(mixed $data): bool {}
function rpc_queue_create(mixed $ids = []): int {}
function rpc_queue_empty(int $queue_id): bool {}
function rpc_queue_next(int $queue_id, float $timeout = -1.0): int|false {}
function rpc_queue_next_synchronously(int $queue_id): int|false {}
function rpc_queue_push(int $queue_id, mixed $ids): int {}
function rpc_send(RpcConnection $connection, float $timeout = -1.0): int {}
function rpc_send_noflush(RpcConnection $connection, float $timeout = -1.0): int {}
function rpc_tl_pending_queries_count(): int {}
function rpc_tl_query(RpcConnection $connection, array $queries, float $timeout = -1.0, bool $ignore_answer = false, ?KphpRpcRequestsExtraInfo $requests_extra_info = null, bool $need_responses_extra_info = false): array {}
function rpc_tl_query_one(RpcConnection $connection, mixed $query, float $timeout = -1.0): int {}
function rpc_tl_query_result(array $query_ids): array {}
function rpc_tl_query_result_one(int $query_id): array {}
function rpc_tl_query_result_synchronously(array $query_ids): array {}
function rpc_wait(mixed $id): bool {}
function rpc_wait_concurrently(mixed $id): bool {}
function set_fail_rpc_on_int32_overflow(bool $fail_rpc): bool {}
function store_byte(int $value): bool {}
function store_double(float $value): bool {}
function store_float(float $value): bool {}
function store_header(mixed $actor_id, int $flags = 0): bool {}
function store_int(int $value): bool {}
function store_int32(int $value): bool {}
function store_long(int $value): bool {}
function store_many(string $pattern, mixed ...$values): bool {}
function store_nat(int $value): bool {}
function store_raw(string $data): bool {}
function store_string(string $value): bool {}
function store_string2(string $value): bool {}
function typed_rpc_tl_query(RpcConnection $connection, array $query_functions, float $timeout = -1.0, bool $ignore_answer = false, ?KphpRpcRequestsExtraInfo $requests_extra_info = null, bool $need_responses_extra_info = false): array {}
function typed_rpc_tl_query_one(RpcConnection $connection, RpcFunction $query, float $timeout = -1.0): int {}
function typed_rpc_tl_query_result(array $query_ids): array {}
function typed_rpc_tl_query_result_one(int $query_id): RpcResponse {}
function typed_rpc_tl_query_result_synchronously(array $query_ids): array {}
