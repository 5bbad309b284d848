<?php
// The built-ins that a program must spell to have them, and functions that stand for classes, operators and streams.

const SPELLED = [
    'gmp_init', 'gmp_import', 'gmp_export', 'gmp_intval', 'gmp_strval', 'gmp_add', 'gmp_sub', 'gmp_mul', 'gmp_div_qr', 'gmp_div_q', 'gmp_div_r', 'gmp_mod', 'gmp_neg', 'gmp_abs', 'gmp_fact', 'gmp_sqrt', 'gmp_sqrtrem',
    'gmp_root', 'gmp_rootrem', 'gmp_pow', 'gmp_powm', 'gmp_perfect_square', 'gmp_perfect_power', 'gmp_prob_prime', 'gmp_gcd', 'gmp_gcdext', 'gmp_lcm', 'gmp_invert', 'gmp_kronecker', 'gmp_cmp',
    'gmp_sign', 'gmp_and', 'gmp_or', 'gmp_com', 'gmp_xor', 'gmp_testbit', 'gmp_scan0', 'gmp_scan1', 'gmp_popcount', 'gmp_hamdist', 'gmp_nextprime', 'gmp_binomial',
    'openssl_encrypt', 'openssl_decrypt', 'openssl_cipher_iv_length', 'openssl_cipher_key_length', 'openssl_digest', 'openssl_pbkdf2',
    'grapheme_strlen', 'grapheme_substr', 'grapheme_str_split', 'grapheme_extract', 'grapheme_levenshtein', 'grapheme_strpos', 'grapheme_stripos',
    'grapheme_strrpos', 'grapheme_strripos', 'grapheme_strstr', 'grapheme_stristr', 'normalizer_normalize', 'normalizer_is_normalized',
    'mb_decode_mimeheader', 'mb_convert_kana', 'metaphone', 'crypt', 'date_sun_info',
];

function operate(mixed $a, string $symbol, mixed $b): mixed {
    $isCount = in_array($symbol, ['**', '<<', '>>'], true);
    if ($isCount && !is_array($b) && (!is_object($b) || !$b instanceof stdClass) && strlen(@strval($b)) > 3) {
        return null;
    }
    $list = [$a];
    return match ($symbol) {
        '+' => $a + $b, '-' => $a - $b, '*' => $a * $b, '/' => $a / $b, '%' => $a % $b, '**' => $a ** $b, '&' => $a & $b, '|' => $a | $b, '^' => $a ^ $b,
        '<<' => $a << $b, '>>' => $a >> $b, '~' => [-$b, ~$a], '<=>' => $a <=> $b, '==' => $a == $b, '<' => [$a < $b, $a >= $b], '++' => [++$a, --$list[0]],
        '%=' => $list[0] %= $b, default => [$a ? 'yes' : 'no', empty($b), (int) $a, (float) $a, serialize($a), json_encode($a), print_r($a, true)],
    };
}

function call_number(BcMath\Number $number, string $method, mixed ...$arguments): mixed {
    $isSmall = array_all($arguments, fn (mixed $value): bool => is_array($value) || strlen(@strval($value)) < 5);
    $isSmall = $isSmall && array_all(array_slice($arguments, $method === 'powmod' ? 2 : 1), fn (mixed $value): bool => is_int($value ?? 0));
    return $isSmall ? $number->$method(...array_slice($arguments, 0, new ReflectionMethod($number, $method)->getNumberOfParameters())) : null;
}

function round_trip(string $data, string $cipher_algo, string $key, int $options, string $iv, string $associated, int $tag_length): array {
    $encrypted = openssl_encrypt($data, $cipher_algo, $key, $options, $iv, $tag, $associated, $tag_length);
    return [$encrypted, $tag, $encrypted === false ? null : openssl_decrypt((string) $encrypted, $cipher_algo, $key, $options, $iv, $tag, $associated)];
}

function read_data(string $url): array {
    $stream = fopen("data:$url", 'r');
    return $stream ? [stream_get_contents($stream), stream_get_meta_data($stream)] : [];
}

function parse_uri(string $uri, ?string $base): ?array {
    $parsed = Uri\Rfc3986\Uri::parse($uri, $base === null ? null : Uri\Rfc3986\Uri::parse("s:$base"));
    return $parsed ? [$parsed->toRawString(), $parsed->toString(), $parsed->getPath(), $parsed->getHost()] : null;
}

/** Arithmetic on dates around the start or the end of summer time. */
function shift_date(int $change, int $half_hours, string $step, int $amount, int $days): array {
    [$zone, $when] = [
        ['America/New_York', 1268550000], ['America/New_York', 1289109600], ['Europe/Berlin', 1711846800], ['Europe/Berlin', 1729990800],
        ['Australia/Sydney', 1712419200], ['Australia/Sydney', 1728144000], ['America/Sao_Paulo', 1541300400], ['America/Sao_Paulo', 1550368800],
    ][$change & 7];
    [$amount, $days, $other] = [$amount % 50, $days % 3, $when + $amount % 9 * 1800];
    date_default_timezone_set($zone);
    $date = new DateTimeImmutable()->setTimestamp($when + $half_hours % 9 * 1800 - $days * 86400);
    $text = "$days days $amount hours";
    $duration = new DateInterval('P' . abs($days) . 'DT' . abs($amount) . 'H');
    $result = match ($step) {
        'modify' => $date->modify($text), 'strtotime' => $date->setTimestamp(strtotime($text, $date->getTimestamp())), 'new' => new DateTimeImmutable($date->format('Y-m-d H:i ') . $text),
        'add' => $date->add($duration), 'sub' => $date->sub($duration), 'set' => $date->setTime(abs($amount), 30), 'text' => $date->sub(DateInterval::createFromDateString($text)),
        'back' => $date->add($date->diff($date->setTimestamp($other))), default => $date->diff($date->setTimestamp($other))->format('%R %m %d %h %i %a'),
    };
    return [$date->format('c'), date('c', $other), is_string($result) ? $result : $result->format('c')];
}

function use_dates(): string {
    $zone = fn (): DateTimeZone => new DateTimeZone(oneOf(['UTC', 'UTC', '+05:30', 'EST', 'Europe/London', 'America/Los_Angeles', 'Asia/Tokyo']));
    $moment = fn (): DateTimeImmutable => new DateTimeImmutable(sprintf('%d-%d-%d %d:%d:00.%d', between(2019, 2021), between(1, 12), oneOf([1, 15, 28, 29, 30, 31]), between(0, 23), oneOf([0, 30]), oneOf([0, 0, 5])), $zone());
    $interval = fn (): DateInterval => match (between(0, 2)) {
        0 => new DateInterval(oneOf(['P1M', 'P1Y2M3DT4H5M6S', 'P2W', 'PT36H', 'P1W2D'])),
        1 => DateInterval::createFromDateString(oneOf(['1 month ago', '3 days 2 hours', 'last day of next month', 'next monday', '2 weekdays', 'first day of', 'yesterday', '1500 msec'])),
        2 => $moment()->diff($moment(), between(0, 3) === 0),
    };
    date_default_timezone_set('UTC');
    [$date, $other, $span, $text] = [$moment(), $moment(), $interval(), oneOf(SAMPLES['date'])];
    $shown = fn (DateTimeInterface $date): string => $date->format('Y-m-d H:i:s.u e');
    [$name, $run] = oneOf([
        ['diff ' . $shown($other), fn () => $date->diff($other)->format('%R %y %m %d %h %i %s %f %a')], ['add ' . serialize($span), fn () => $shown($date->add($span))],
        ['sub ' . serialize($span), fn () => $shown($date->sub($span))], ["modify $text", fn () => $shown($date->modify($text))],
        ["new $text", fn () => $shown(new DateTime("2020-05-05 $text", $other->getTimezone()))], ['stored ' . serialize($span), fn () => $shown($date->add(unserialize(serialize($span))))],
        ['period ' . serialize($span), fn () => array_map($shown, iterator_to_array(new DatePeriod($date, $span, 2, between(0, 3))))],
        ['format', fn () => $date->format('D jS z t L N o-W y a g B I O p T Z U v')], ['week', fn () => $shown($date->setISODate(2020, between(-1, 54), between(0, 8)))],
    ]);
    try {
        return $shown($date) . " $name: " . json_encode($run());
    } catch (Throwable $e) {
        return $shown($date) . " $name: " . $e::class . $e->getMessage();
    }
}

function use_container(): string {
    $walk = 'rewind valid current key next next';
    $offsets = 'offsetGet:k offsetSet:k:v offsetExists:k offsetUnset:k count';
    $list = "$walk $offsets prev push:v push:v unshift:v pop shift top bottom add:k:v isEmpty setIteratorMode:d getIteratorMode";
    [$container, $methods] = oneOf([
        [new SplDoublyLinkedList(), $list], [new SplQueue(), "$list enqueue:v dequeue"], [new SplStack(), $list],
        [new ArrayIterator([3, 'a' => 1, 2]), "$walk $offsets append:v seek:d asort ksort getArrayCopy"],
        [new ArrayObject([3, 'a' => 1, 2]), "$offsets append:v asort ksort natsort getArrayCopy"],
        [new SplFixedArray(3), "$offsets setSize:d getSize toArray"],
        [new SplMinHeap(), "$walk insert:d insert:d extract top count isEmpty"], [new SplPriorityQueue(), "$walk insert:v:d insert:v:d extract top count setExtractFlags:d"],
        [new SplObjectStorage(), "$walk offsetSet:o:v offsetSet:o:v offsetGet:o offsetExists:o count getInfo setInfo:v seek:d"],
        [new LimitIterator(new ArrayIterator([1, 2, 3, 4]), 1, 2), "$walk seek:d getPosition"], [new InfiniteIterator(new ArrayIterator([1, 2])), $walk],
        [new CachingIterator(new ArrayIterator([1, 'a' => 2, 3]), 256), "$walk hasNext getCache count __toString getFlags setFlags:d"], [new NoRewindIterator(new ArrayIterator([1, 2])), $walk],
        [new RecursiveIteratorIterator(new RecursiveArrayIterator([1, [2, [3]], [], 4]), between(0, 2)), "$walk next getDepth callHasChildren setMaxDepth:d getMaxDepth"],
    ]);
    return logged($container::class, $methods, fn (string $method, array $arguments): mixed => $container->$method(...$arguments), $container instanceof SplFixedArray ? 3 : null);
}

function use_stream(): string {
    static $path = tempnam(sys_get_temp_dir(), 'calls');
    file_put_contents($path, $text = oneOf(['', "a,b\n\n\"c\nd\",e\r\nlast", "one\ntwo\n", "\n"]));
    [$name, $mode] = [oneOf([$path, $path, 'php://memory', 'php://temp']), oneOf(['r', 'r+', 'r+', 'w+', 'a+', 'c+'])];
    $isObject = between(0, 1) === 0;
    $file = $isObject ? new SplFileObject($name, $mode) : fopen($name, $mode);
    $shared = 'fgets fgets fgetc fread:d fwrite:t fwrite:t fseek:p:w ftell rewind';
    $methods = $isObject ? "$shared eof valid current current key next next seek:d setFlags:f setMaxLineLen:d" : "$shared feof feof fgets:d stream_get_contents stream_get_line:d:t fscanf:s";
    $call = fn (string $method, array $arguments): mixed => $isObject ? $file->$method(...$arguments) : $method($file, ...$arguments);
    $log = logged(($isObject ? 'object' : 'stream') . ($name === $path ? json_encode($text) : $name) . $mode, $methods, $call, null);
    unlink($path);
    return str_replace($path, 'file', $log);
}

/** Calls a few of the methods, each of which is listed with the kinds of its arguments. */
function logged(string $log, string $methods, Closure $call, ?int $oddKey): string {
    static $objects = [new stdClass(), new Text(), new ArrayObject()];
    for ($left = between(1, 10); $left > 0; $left--) {
        $kinds = explode(':', oneOf(explode(' ', $methods)));
        $method = array_shift($kinds);
        $arguments = array_map(fn (string $kind): mixed => match ($kind) {
            'k' => oneOf([0, 0, 1, 1, 2, -1, 5, '1', 'a', $oddKey]), 'v' => value('word'), 'd' => value('digit'), 'o' => oneOf($objects),
            't' => oneOf(['x', "\n", "yz\n", '']), 'p' => between(0, 6), 'w' => between(0, 1), 'f' => between(0, 7), 's' => '%s',
        }, $kinds);
        try {
            $log .= " $method" . json_encode($arguments) . json_encode($call($method, $arguments));
        } catch (Throwable $e) {
            $log .= " $method" . json_encode($arguments) . $e::class . ':' . $e->getMessage();
        }
    }
    return strtr($log, ['"' => '', '[]' => '=']);
}
