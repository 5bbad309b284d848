<?php
// Untyped TL RPC: queries and results as arrays, converted by the schema's table (tl-codegen/src/php/table.rs).

use VK\TL\TineElements;
use VK\TL\TineSchema;

/** A query that has been stored, with what the form of its result depends on. */
final class TineUntyped {
    private const NAT = 0, INT = 1, LONG = 2, FLOAT = 3, DOUBLE = 4, STRING = 5, BYTES = 6, UNIT = 7, BOOL = 8, MAYBE = 9,
        TAGGED = 10, LIST = 11, DICTIONARY = 12, RECORD = 13, UNION = 14, CALL = 15, CALL_RESULT = 16;
    private const MAX_DEPTH = 128;

    public string $name = '';
    private array $result = [];
    private array $nats = [];
    /** The query in its field `!X`. */
    private ?TineUntyped $inner = null;

    public function storeQuery(mixed $query, int $depth): void {
        $this->name = (string)self::scalar(self::field($query, '_', 0));
        $record = TineSchema::ENTRIES[TineSchema::FUNCTIONS[$this->name] ?? self::refuse('the schema has no such function')];
        store_nat($record[1]);
        $this->nats = $this->storeFields($record, $query, [], $depth);
        $this->result = $record[3];
    }

    public function fetchAnswer(): array {
        TineElements::reset();
        $answer = [];
        if (__tine_fetch_header_tag()) {
            $answer['flags'] = fetch_nat();
            $answer['extra'] = $this->fetchFields(TineSchema::ENTRIES[TineSchema::HEADER], [$answer['flags']], 0);
        }
        $answer['result'] = $this->fetch($this->result, $this->nats, 0);
        fetch_end();
        return $answer;
    }

    private function storeFields(array $record, mixed $object, array $nats, int $depth): array {
        if ($depth >= self::MAX_DEPTH) {
            self::refuse('it is nested deeper than the limit of ' . self::MAX_DEPTH);
        }
        foreach ($record[2] as $index => [$name, $shape, $source, $mask]) {
            if ($shape[0] === self::UNIT || ($source !== null && (self::nat($source, $nats) & $mask) === 0)) {
                continue;
            }
            try {
                $value = self::field($object, $name, $index + 1);
                $this->store($shape, $value, $nats, $depth + 1);
            } catch (TineTlException $e) {
                self::refuse("$record[0].$name: " . $e->getMessage());
            }
            if ($shape[0] === self::NAT) {
                $nats[-1 - $index] = (int)$value;
            }
        }
        return $nats;
    }

    private function store(array $shape, mixed $value, array $nats, int $depth): void {
        switch ($shape[0]) {
            case self::NAT: store_nat((int)self::scalar($value)); break;
            case self::INT: store_int32((int)self::scalar($value)); break;
            case self::LONG: store_long((int)self::scalar($value)); break;
            case self::FLOAT: store_float((float)self::scalar($value)); break;
            case self::DOUBLE: store_double((float)self::scalar($value)); break;
            case self::STRING: store_string((string)self::scalar($value)); break;
            case self::BOOL: store_nat($shape[$value ? 2 : 1]); break;
            case self::BYTES:
                $bytes = (string)self::scalar($value);
                store_raw(strlen($bytes) === ($shape[1] ?? strlen($bytes)) ? $bytes : self::refuse("expected $shape[1] bytes"));
                break;
            case self::MAYBE:
                $name = self::field($value, '_', 0);
                if ($name === 'resultTrue') {
                    store_nat($shape[2]);
                    $this->store($shape[3], self::field($value, 'result', 1), $nats, $depth);
                } else {
                    store_nat($name === 'resultFalse' ? $shape[1] : self::refuse('expected resultTrue or resultFalse'));
                }
                break;
            case self::TAGGED:
                store_nat($shape[1]);
                $this->store($shape[2], $value, $nats, $depth);
                break;
            case self::LIST:
                $count = count(self::elements($value));
                if ($shape[2] === null) {
                    store_nat($count);
                } elseif ($count !== self::nat($shape[2], $nats)) {
                    self::refuse('it has more or fewer elements than its count');
                }
                for ($index = 0; $index < $count; $index++) {
                    $this->store($shape[1], $value[$index] ?? self::refuse("element $index is missing"), $nats, $depth);
                }
                break;
            case self::DICTIONARY:
                store_nat(count(self::elements($value)));
                foreach ($value as $key => $element) {
                    $this->store($shape[1], $key, $nats, $depth);
                    $this->store($shape[2], $element, $nats, $depth);
                }
                break;
            case self::RECORD:
                $this->storeFields(TineSchema::ENTRIES[$shape[1]], $value, self::passed($shape[2], $nats), $depth);
                break;
            case self::UNION:
                $union = TineSchema::ENTRIES[$shape[1]];
                $name = (string)self::scalar(self::field($value, '_', 0));
                $record = TineSchema::ENTRIES[$union[1][$name] ?? self::refuse("$name is not a constructor of $union[0]")];
                if ($record[1] !== null) {
                    store_nat($record[1]);
                }
                $this->storeFields($record, $value, self::passed($shape[2], $nats), $depth);
                break;
            case self::CALL:
                $inner = new TineUntyped();
                $inner->storeQuery($value, $depth);
                $this->inner = $shape[1] ? $inner : $this->inner;
        }
    }

    private function fetchFields(array $record, array $nats, int $depth): array {
        if ($depth >= self::MAX_DEPTH) {
            self::malformed("$record[0] is nested deeper than the limit of " . self::MAX_DEPTH);
        }
        $object = [];
        foreach ($record[2] as $index => [$name, $shape, $source, $mask]) {
            if ($source === null || (self::nat($source, $nats) & $mask) !== 0) {
                $object[$name] = $this->fetch($shape, $nats, $depth + 1);
                if ($shape[0] === self::NAT) {
                    $nats[-1 - $index] = $object[$name];
                }
            }
        }
        return $object;
    }

    private function fetch(array $shape, array $nats, int $depth): mixed {
        switch ($shape[0]) {
            case self::NAT: return fetch_nat();
            case self::INT: return fetch_int();
            case self::LONG: return fetch_long();
            case self::FLOAT: return fetch_float();
            case self::DOUBLE: return fetch_double();
            case self::STRING: return fetch_string();
            case self::BYTES: return fetch_raw($shape[1] ?? fetch_remaining());
            case self::UNIT: return [];
            case self::BOOL: return self::fetchEither($shape, 'Bool');
            case self::MAYBE: return self::fetchEither($shape, 'Maybe') ? $this->fetch($shape[3], $nats, $depth) : false;
            case self::TAGGED:
                $tag = fetch_nat();
                return $tag === $shape[1] ? $this->fetch($shape[2], $nats, $depth) : self::wrongTag($tag, dechex($shape[1]));
            case self::LIST:
                $left = $shape[2] === null ? fetch_nat() : self::nat($shape[2], $nats);
                $list = [];
                for ($left = $shape[3] ? TineElements::claim($left) : $left; $left > 0; $left--) {
                    $list[] = $this->fetch($shape[1], $nats, $depth);
                }
                return $list;
            case self::DICTIONARY:
                $map = [];
                for ($left = fetch_nat(); $left > 0; $left--) {
                    $key = $this->fetch($shape[1], $nats, $depth);
                    $map[$key] = $this->fetch($shape[2], $nats, $depth);
                }
                return $map;
            case self::RECORD:
                return $this->fetchFields(TineSchema::ENTRIES[$shape[1]], self::passed($shape[2], $nats), $depth);
            case self::UNION:
                $union = TineSchema::ENTRIES[$shape[1]];
                $tag = $union[3] === null || fetch_remaining() >= 4 ? fetch_lookup_nat() : 0;
                $record = TineSchema::ENTRIES[$union[2][$tag] ?? $union[3] ?? self::wrongTag($tag, "a constructor of $union[0]")];
                if ($record[1] !== null) {
                    fetch_nat();
                }
                $object = $this->fetchFields($record, self::passed($shape[2], $nats), $depth);
                return $record[1] === null ? $object : $object + ['_' => $record[0]];
            case self::CALL:
                $tag = fetch_nat();
                foreach (TineSchema::FUNCTIONS as $name => $index) {
                    if (TineSchema::ENTRIES[$index][1] === $tag) {
                        return $this->fetchFields(TineSchema::ENTRIES[$index], [], $depth) + ['_' => $name];
                    }
                }
                self::wrongTag($tag, 'a known function');
        }
        $inner = $this->inner ?? self::malformed('the query holds no inner one');
        return $inner->fetch($inner->result, $inner->nats, $depth);
    }

    /** Whether the tag is the second of the shape's two. */
    private static function fetchEither(array $shape, string $type): bool {
        $tag = fetch_nat();
        return $tag === $shape[1] ? false : ($tag === $shape[2] || self::wrongTag($tag, "a constructor of $type"));
    }

    private static function nat(array $nat, array $nats): int {
        return ($nat[0] === null ? 0 : $nats[$nat[0]] ?? 0) + $nat[1];
    }

    private static function passed(array $arguments, array $nats): array {
        $passed = [];
        foreach ($arguments as $nat) {
            $passed[] = self::nat($nat, $nats);
        }
        return $passed;
    }

    private static function field(mixed $object, string $name, int $position): mixed {
        return self::elements($object)[$position] ?? $object[$name] ?? self::refuse("the key '$name' is missing");
    }

    private static function elements(mixed $value): array {
        return is_array($value) ? $value : self::refuse('expected an array, not ' . gettype($value));
    }

    private static function scalar(mixed $value): mixed {
        return is_scalar($value) ? $value : self::refuse('expected a scalar, not ' . gettype($value));
    }

    private static function refuse(string $problem): never {
        throw new TineTlException($problem, -2000);
    }

    private static function wrongTag(int $tag, string $expected): never {
        self::malformed('Tag ' . dechex($tag) . " is not $expected");
    }

    private static function malformed(string $problem): never {
        throw new TineTlException($problem, -1000);
    }
}

function __tine_store_untyped(mixed $query): ?TineUntyped {
    if (!class_exists(TineSchema::class)) {
        throw new Error('Untyped RPC queries need a schema: build with --tl FILE');
    }
    rpc_clean();
    $stored = new TineUntyped();
    try {
        $stored->storeQuery($query, 0);
        return $stored;
    } catch (TineTlException $e) {
        __tine_cannot_store($stored->name ?: 'a query', $e);
        return null;
    }
}

function rpc_tl_query_one(RpcConnection $connection, mixed $query, float $timeout = -1.0): int {
    $stored = __tine_store_untyped($query);
    return $stored === null ? 0 : __tine_rpc_send($connection, $timeout, $stored, false, false);
}

/** @return int[] */
function rpc_tl_query(
    RpcConnection $connection,
    array $queries,
    float $timeout = -1.0,
    bool $ignore_answer = false,
    ?KphpRpcRequestsExtraInfo $requests_extra_info = null,
    bool $need_responses_extra_info = false,
): array {
    $ids = [];
    $requests_extra_info?->__reset();
    foreach ($queries as $key => $query) {
        $stored = __tine_store_untyped($query);
        $requests_extra_info?->__note($key);
        $ids[$key] = $stored === null ? 0 : __tine_rpc_send($connection, $timeout, $stored, true, $ignore_answer);
    }
    rpc_flush();
    return $ids;
}

function rpc_tl_query_result_one(int $query_id): array {
    $query = __tine_rpc_receive($query_id);
    if (!$query instanceof TineUntyped) {
        [$code, $text] = is_array($query) ? $query : [-3003, 'The query is a typed one'];
        return ['__error' => $text, '__error_code' => $code];
    }
    try {
        return $query->fetchAnswer();
    } catch (TineTlException $e) {
        return ['__error' => "Cannot read the result of $query->name: " . $e->getMessage(), '__error_code' => $e->getCode()];
    }
}

/** @return array[] */
function rpc_tl_query_result(array $query_ids): array {
    $answers = [];
    foreach ($query_ids as $key => $id) {
        $answers[$key] = rpc_tl_query_result_one((int)$id);
    }
    return $answers;
}

/** @return array[] */
function rpc_tl_query_result_synchronously(array $query_ids): array {
    __tine_rpc_wait_alone($query_ids);
    return rpc_tl_query_result($query_ids);
}
