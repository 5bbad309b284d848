<?php
// What Tine's runtime gives the serialisers, in plain PHP. The first argument is the folder of the classes.

set_error_handler(function (int $level, string $message, string $file, int $line): never {
    throw new ErrorException($message, 0, $level, $file, $line);
});

spl_autoload_register(function (string $class): void {
    $path = $GLOBALS['argv'][1] . '/' . strtr($class, '\\', '/');
    $shared = preg_replace('/(_result|_tine|(?<=RpcFunction)ReturnResult)$/', '', $path);
    require_once is_file("$path.php") ? "$path.php" : "$shared.php";
});

class TineTlException extends Exception {}

final class Buffer {
    public static string $bytes = '';
    public static int $position = 0;

    /** Runs $fetch, which must use up $hex. */
    public static function fetch(string $hex, callable $fetch): mixed {
        [self::$bytes, self::$position] = [hex2bin($hex), 0];
        $value = $fetch();
        return fetch_remaining() === 0 ? $value : throw new TineTlException('bytes are left', -1001);
    }

    /** Gives what $store writes, in hex. */
    public static function store(callable $store): string {
        self::$bytes = '';
        $store();
        return bin2hex(self::$bytes);
    }
}

function store_word(int $value, int $least, int $most): void {
    store_raw($value >= $least && $value <= $most ? pack('V', $value) : throw new TineTlException('out of range', -2000));
}

function store_raw(string $bytes): void { Buffer::$bytes .= $bytes; }
function store_int32(int $value): void { store_word($value, -0x80000000, 0x7fffffff); }
function store_nat(int $value): void { store_word($value, 0, 0xffffffff); }
function store_long(int $value): void { store_raw(pack('P', $value)); }
function store_float(float $value): void { store_raw(pack('g', $value)); }
function store_double(float $value): void { store_raw(pack('e', $value)); }

function store_string(string $value): void {
    $bytes = (strlen($value) < 254 ? chr(strlen($value)) : pack('V', strlen($value) << 8 | 254)) . $value;
    store_raw($bytes . str_repeat("\0", -strlen($bytes) & 3));
}

function fetch_raw(int $count): string {
    if ($count > fetch_remaining()) {
        throw new TineTlException('the input ends early', -1000);
    }
    Buffer::$position += $count;
    return substr(Buffer::$bytes, Buffer::$position - $count, $count);
}

function fetch_remaining(): int { return strlen(Buffer::$bytes) - Buffer::$position; }
function fetch_lookup_nat(): int { return unpack('V', Buffer::$bytes, Buffer::$position)[1]; }
function fetch_nat(): int { return unpack('V', fetch_raw(4))[1]; }
function fetch_int(): int { return fetch_nat() << 32 >> 32; }
function fetch_long(): int { return unpack('P', fetch_raw(8))[1]; }
function fetch_float(): float { return unpack('g', fetch_raw(4))[1]; }
function fetch_double(): float { return unpack('e', fetch_raw(8))[1]; }

function fetch_string(): string {
    $length = ord(fetch_raw(1));
    $value = fetch_raw($length < 254 ? $length : unpack('V', fetch_raw(3) . "\0")[1]);
    fetch_raw(-Buffer::$position & 3);
    return $value;
}

function warning(string $message): void {
    throw new LogicException($message);
}

function fetch_any_request(): VK\TL\RpcFunction {
    VK\TL\TineElements::reset();
    return VK\TL\TineFunctions::fetch(0);
}
