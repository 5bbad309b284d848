<?php
// Numbers with operators, ciphers, graphemes, images and other parts that few programs link.

use BcMath\Number;

function show(Closure ...$steps): void {
    foreach ($steps as $step) {
        try {
            echo json_encode($step(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_INVALID_UTF8_SUBSTITUTE), "\n";
        } catch (Throwable $e) {
            echo $e::class, ': ', $e->getMessage(), "\n";
        }
    }
}

header_register_callback(function (): void {
    echo "before the first output\n";
});
echo "first output\n";
set_error_handler(fn (int $level, string $message): bool => (bool) print "[$message] ");

final class Account {
    public GMP|int $balance = 1;
}

function digits(GMP|Number|int|null $number): int {
    for ($count = 0; $number; $count++) {
        $number = ($number - $number % 10) / 10;
    }
    return $number === null ? -1 : $count;
}

[$big, $account, $list] = [gmp_init('0xffffffffffffffffff'), new Account(), [gmp_init(-7)]];
$account->balance *= $big;
$account->balance++;
$list[0] %= 3;
$copy = clone $big;
gmp_clrbit($copy, 0);
var_dump($big instanceof Stringable, $account->balance >> 70, new Number('1.50'));
show(
    fn () => [digits($big), digits(new Number('12000')), digits(120), digits(null), "$list[0] $copy $big", (int) $big, (float) $big],
    fn () => array_map(strval(...), [-$big, ~$big & 0xff00, 2 ** gmp_init(70), pow(gmp_init(3), 50), 1 << gmp_init(65), $big / -1000, '12' + $big]),
    fn () => [$big > PHP_INT_MAX, $big == '4722366482869645213695', gmp_init(0) ?: 'zero', array_sum([gmp_init(2), 3]), serialize(-$big), unserialize(serialize($big)) == $big],
    fn () => array_map(strval(...), [gmp_powm(4, $big, 497), gmp_invert(3, 11), gmp_nextprime($big), gmp_fact(25), gmp_binomial(-5, 3), ...gmp_gcdext(240, -46), ...gmp_div_qr(-7, 2, GMP_ROUND_PLUSINF), ...gmp_rootrem(-30, 3)]),
    fn () => [gmp_strval($big, 62), gmp_strval(255, -16), bin2hex(gmp_export(0x10203, 2, GMP_LSW_FIRST | GMP_BIG_ENDIAN)), gmp_intval(gmp_import("\1\2")), gmp_prob_prime(561), gmp_kronecker(-6, 35), gmp_scan1(-8, 0)],
    fn () => $big + 'x', fn () => $big % 0, fn () => gmp_add([], 1), fn () => gmp_strval(gmp_add(1.5, 1)),
    fn () => array_map(strval(...), [new Number(1) / 3, new Number('1.00') / 4, new Number('0.5') ** -3, 7 % new Number('2.5'), new Number('2.0')->sqrt(), new Number('1.255')->round(2, RoundingMode::HalfEven), new Number('7')->div('3', 2), new Number(4)->powmod(13, 497)]),
    fn () => [new Number('1.0') == 1, new Number(2) <=> '10', new Number('1.05')->compare('1.04', 1), serialize(new Number('-0.0')), unserialize(serialize(new Number('2.50'))), bcadd("1\0x", '2')],
    fn () => new Number('1e3'), fn () => new Number(1) & 1, fn () => 'x' * new Number(1), fn () => new Number(1)->add(1, -1),
);

foreach (['aes-128-cbc', 'aes-256-ctr', 'aes-192-cfb8', 'aes-128-ofb', 'AES-256-GCM', 'chacha20-poly1305', 'des-ede3'] as $cipher) {
    [$key, $iv] = [str_repeat('k', openssl_cipher_key_length($cipher)), str_repeat('i', openssl_cipher_iv_length($cipher))];
    $secret = openssl_encrypt('more than one block of text', $cipher, $key, 0, $iv, $tag, 'head');
    show(fn () => [$secret, bin2hex($tag ?? ''), openssl_decrypt($secret, $cipher, $key, 0, $iv, $tag, 'head'), openssl_decrypt($secret, $cipher, "x$key", 0, $iv, $tag, 'head')]);
}
show(
    fn () => [openssl_error_string(), openssl_encrypt('a', 'aes-128-cbc', 'k', 0, 'short'), openssl_encrypt('a', 'rot13', 'k'), openssl_digest('a', 'SHA512-224')],
    fn () => [strlen(openssl_random_pseudo_bytes(5, $isStrong)), $isStrong, bin2hex(openssl_pbkdf2('p', 's', 8, 3, 'sha256'))],
    fn () => [crypt('secret', 'ab'), crypt('a long password', '_/...abcd'), crypt('secret', '$1$saltsalt$'), password_verify('secret', crypt('secret', 'Z9')), crypt('a', '!!')],
    fn () => array_map(fn (string $algorithm): string => substr(hash($algorithm, 'more than one block'), -12), ['md2', 'whirlpool', 'tiger160,3', 'gost', 'gost-crypto', 'murmur3c']),
    fn () => [bin2hex(Normalizer::normalize("e\u{301}\u{323}")), normalizer_normalize('ﬁÅ²', Normalizer::FORM_KC_CF), Normalizer::isNormalized('é', Normalizer::NFD), normalizer_normalize("\xff")],
    fn () => [grapheme_strlen("🇩🇪e\u{301}\r\n"), grapheme_substr('a👩‍👩‍👧b', 1, -1), grapheme_stripos("ñE\u{301}", 'é'), grapheme_str_split('한글ab', 3), grapheme_extract('aé日本', 4, GRAPHEME_EXTR_MAXBYTES, 0, $next), $next, grapheme_levenshtein('é', "e\u{301}x")],
    fn () => [metaphone('Knight Thumb laugh Tchaikovsky dodge ciao'), mb_convert_kana('ｶﾞｷ ａ1', 'KVrN'), iconv_mime_encode('Subject', 'Prüfung und mehr', ['scheme' => 'Q', 'line-length' => 34])],
    fn () => [mb_decode_mimeheader("é =?latin1?Q?a_=E9?=\r\n =?utf-8?B?YQ"), bin2hex(mb_convert_encoding('ğ〜', 'latin5') . mb_convert_encoding('〜①', 'SJIS')), mb_encoding_aliases('latin1'), mb_convert_encoding('é<😀', 'HTML-ENTITIES', 'UTF-8')],
    fn () => [getimagesizefromstring("GIF89a\1\0\2\0\x82\0\0"), getimagesizefromstring("\xff\xd8\xff\xe1\0\4hi\xff\xc0\0\x08\x08\0\2\0\3\3", $info), $info, getimagesizefromstring('neither of these'), image_type_to_extension(IMAGETYPE_WEBP)],
    fn () => [date_sun_info(1165897761, 31.7667, 35.2333), date_sun_info(0, 89, 0)['sunset'], DateTimeZone::listAbbreviations()['acdt'][0], date_create('@1.5 ago')->format('s.v')],
    fn () => [array_map(ini_parse_quantity(...), ['0x10k', '1.5g', '1kb']), stream_get_meta_data(fopen('data:a/b;c=d,x', 'r')), file_get_contents('data:,a+b'), file_get_contents('data:a,b'), str_getcsv("a\n\xff", escape: '')],
    fn () => [filter_input(INPUT_GET, 'a'), filter_input(INPUT_GET, 'a', options: FILTER_NULL_ON_FAILURE), filter_input_array(INPUT_POST), filter_has_var(INPUT_SERVER, 'SCRIPT_NAME')],
    fn () => [array_diff(['date_create', 'password_hash', 'strlen'], get_defined_functions()['internal']), get_defined_constants(true)['json']['JSON_HEX_TAG'], new ReflectionFunction('preg_match')->getExtensionName()],
    fn () => [(new Uri\Rfc3986\Uri('./a:b/../c'))->getPath(), highlight_string('<?php echo "a$b"; // c', true)],
);

$heap = new SplPriorityQueue();
$heap->insert('a', 1);
$numbers = [1, 2, 3];
unset($numbers[2]);
$doubled = array_map(fn (int $number): int => 2 * $number, $numbers);
$doubled[] = 0;
$record = (object) ['name' => ["\xe9"]];
mb_convert_variables('UTF-8', 'latin1', $record);
show(fn () => [serialize($heap), unserialize(serialize($heap))->top(), $doubled, $record]);

// The latest status is kept until something may have changed it.
$file = tempnam(sys_get_temp_dir(), 'size');
$handle = fopen($file, 'w');
$sizes = [filesize($file), ftruncate($handle, 5), filesize($file), clearstatcache(), filesize($file), fwrite($handle, 'a longer one'), filesize($file), unlink($file), is_file($file)];
show(fn () => $sizes);

function pause(): Generator {
    yield Fiber::suspend();
}

$generator = pause();
$fiber = new Fiber(fn () => $generator->current());
$fiber->start();
$mirror = new ReflectionFiber($fiber);
show(fn () => [$mirror->getExecutingLine(), $mirror->getTrace()[0]['function'], $fiber->resume(4), $fiber->getReturn()], $mirror->getTrace(...));
$mirror = new ReflectionGenerator($generator);
show(fn () => [$mirror->getFunction()->name, $mirror->getExecutingGenerator() === $generator, $generator->next(), $mirror->isClosed()], $mirror->getExecutingFile(...));

$tree = new RecursiveIteratorIterator(new RecursiveArrayIterator([[1, 2], [3]]));
$tree->rewind();
$url = new Uri\WhatWg\Url("../b c?d'#e", new Uri\WhatWg\Url('HTTPS://u@Bücher.example:443/x/y/z'), $errors);
show(
    fn () => [$tree->getArrayCopy(), new LimitIterator(new ArrayIterator([4]))->count()], fn () => $tree->nothing(),
    fn () => [$url->toAsciiString(), $url->getUnicodeHost(), $errors[0]->type->name, $url->withPort(8)->withHost('[0:0::1.2.3.4]')->withPath('..\\é')->toAsciiString(), Uri\WhatWg\Url::parse('http://0x7f.1')->getAsciiHost()],
    fn () => new Uri\WhatWg\Url('http://a:99999'), fn () => random_int(2, 1), fn () => file_get_contents('FILE://localhost' . __FILE__, length: 5),
);
