<?php
// Response headers, Random, date reports, zones, mb_ereg, mail headers, hashes, tokens and passwords.
use Random\{Randomizer, IntervalBoundary as B, Engine};
ob_start();
set_error_handler(function (int $level, string $message): bool { echo "[$level] ", str_replace(__FILE__, 'FILE', $message), "\n"; return true; });
function show(Closure ...$steps): void {
    foreach ($steps as $step) {
        try { echo json_encode($step(), JSON_INVALID_UTF8_SUBSTITUTE | JSON_PRESERVE_ZERO_FRACTION | JSON_UNESCAPED_SLASHES), "\n"; } catch (Throwable $e) { echo $e::class, ': ', $e->getMessage(), "\n"; }
    }
}
show(fn () => [http_response_code(), header('Location: /x'), http_response_code(), header('HTTP/1.1 404 No'), http_response_code(201), headers_list(), headers_sent()],
    fn () => [header("a: b\nc"), header("a\0b"), header_remove('a:'), setcookie('a', 'b c'), headers_list()], fn () => setrawcookie('a', 'b c'), fn () => setcookie('a=', ''),
    fn () => setcookie('a', 'b', ['x' => 1]), fn () => setcookie('a', 'b', ['path' => ';']), fn () => setcookie('a', 'b', 1 << 40), fn () => setcookie(''));
ob_end_flush();
show(fn () => [header('a: b'), headers_sent($file, $line), $line, http_response_code(500), setcookie('a')]);
final class Counter implements Engine { public int $n = 7; public function generate(): string { return substr(md5((string)$this->n++, true), 0, 3); } }
final class Stuck implements Engine { public function __construct(public string $bytes) {} public function generate(): string { return $this->bytes; } }
foreach ([new Engine\Mt19937(5), new Engine\Mt19937(5, 1), new Engine\PcgOneseq128XslRr64(-5), new Engine\PcgOneseq128XslRr64('0123456789abcdef'), new Engine\Xoshiro256StarStar(9), new Counter()] as $engine) {
    $r = new Randomizer($engine);
    show(fn () => [$r->nextInt(), $r->getInt(-5, 1000), $r->getInt(PHP_INT_MIN, 77), $r->nextFloat(), bin2hex($r->getBytes(11)), $r->getBytesFromString('abcde', 9), $r->shuffleArray(['a' => 1, 2, 3, 4]), $r->shuffleBytes('abcdef'), $r->pickArrayKeys(range(0, 9), 3), $r->pickArrayKeys(range(0, 9), 1)],
        fn () => array_map(fn (B $b) => [$r->getFloat(-3.5, 1e3, $b), $r->getFloat(-1e300, 2, $b)], B::cases()),
        fn () => [md5(serialize($engine)), bin2hex((clone $engine)->generate()), bin2hex(unserialize(serialize($r))->getBytes(4))]);
}
$r = new Randomizer();
show(fn () => $r->getInt(2, 1), fn () => $r->getBytes(0), fn () => $r->getFloat(1, 1), fn () => $r->getFloat(1, 1, B::ClosedClosed), fn () => $r->getFloat(INF, 1), fn () => $r->pickArrayKeys([1], 2),
    fn () => $r->getBytesFromString('', 1), fn () => new Engine\Xoshiro256StarStar('x'), fn () => new Engine\Mt19937(1, 4), fn () => new Randomizer(new Stuck(''))->nextInt(), fn () => new Randomizer(new Stuck("\xff"))->getInt(0, 2),
    function () { $x = new Engine\Xoshiro256StarStar(1); $x->jump(); $x->jumpLong(); $p = new Engine\PcgOneseq128XslRr64(1); $p->jump(12345); return [serialize($x), serialize($p)]; },
    fn () => [mt_srand(3, 1), mt_rand(), mt_rand(1, 100), rand(1, 100), rand(), mt_srand(3), rand(1, 100), rand(9, 1)]);
foreach (['2006-12-12 10:00:00.5 +1 week +1 hour', 'Feb 2010', '2021-02-30', 'foo !', '', 'next monday', '10pm EDT', '2020-01-01T00:00:00Z', 'noon Europe/Paris', '1:02 UTC', 'last day of next month', '12:00 +02:30', 'tomorrow', '3 weekdays ago', '2020-01-01 A', '1pm ACDT', '24:00:00'] as $text) {
    show(fn () => date_parse($text));
}
foreach ([['j.n.Y H:iP', '6.1.2009 13:00+01:00'], ['Y-m-d', '2020-13-45'], ['Y-m-d', '2020-01'], ['Y-m-d', 'abc'], ['Y-m-d', '2020/01/02'], ['H\h', '23h x'], ['Y+', '2020 x'], ['D M', 'Mon Foo']] as [$format, $text]) {
    show(fn () => date_parse_from_format($format, $text));
}
date_default_timezone_set('America/New_York');
show(fn () => [strftime('%a %e %B %Y %T %Z %z %j %U %V %c %D', 1720000000), gmstrftime('%F %R %Z', 0), strftime('')],
    fn () => new DateTimeZone('Europe/London')->getTransitions(1600000000, 1640000000), fn () => new DateTimeZone('Europe/London')->getTransitions(2200000000, 2230000000), fn () => array_slice(new DateTimeZone('Asia/Tokyo')->getTransitions(), 0, 2),
    fn () => [new DateTimeZone('UTC')->getTransitions(), new DateTimeZone('+01:00')->getTransitions(), new DateTimeZone('Europe/Prague')->getLocation(), new DateTimeZone('UTC')->getLocation()],
    fn () => [DateTimeZone::listIdentifiers(DateTimeZone::PER_COUNTRY, 'NZ'), DateTimeZone::listIdentifiers(DateTimeZone::ARCTIC | DateTimeZone::UTC)],
    fn () => [timezone_name_from_abbr('CET'), timezone_name_from_abbr('', 3600, 0), timezone_name_from_abbr('', -1, 1), timezone_name_from_abbr('utc'), timezone_name_from_abbr('IST', 19800)],
    fn () => iterator_to_array(DatePeriod::createFromISO8601String('R2/2012-07-01T00:00:00Z/P7D')), fn () => new DatePeriod('R2/2012-07-01T00:00:00Z/P7D', 1), fn () => DatePeriod::createFromISO8601String('R2/P1D'), fn () => DatePeriod::createFromISO8601String('x'), fn () => new DatePeriod(1));
show(fn () => [mb_split('\s+', 'a  é b'), mb_split(',', 'a,b,,c', 2), mb_split('', 'ab'), mb_ereg('(?<x>é)(b)?', 'aé', $m), $m, mb_eregi('(É)(x)?', 'é', $m), $m, mb_ereg_match('b', 'ab'), mb_ereg_replace('(\w)/', '\1\0\5', 'é/a'), mb_ereg_replace_callback('é(.)', fn ($m) => strtoupper($m[1]), 'éa'), mb_regex_set_options('ix'), mb_regex_set_options()],
    fn () => [mb_decode_mimeheader("Re: =?UTF-8?B?w6k=?=\r\n =?ISO-8859-1?Q?a_=E9?= x"), iconv_mime_decode('S: =?UTF-8?Q?=C3=A9?= b'), iconv_mime_decode_headers("A: 1\r\nA: =?UTF-8?B?w6k=?=\r\nB: x\r\n y\r\n\r\nC: 1")]);
mt_srand(1);
for ($i = 0; $i < 25; $i++) {
    for ($text = '', $n = mt_rand(0, 40); $n--;) { $text .= mt_rand(0, 25) ? ['word', ' ', 'a ', 'long-words,'][mt_rand(0, 3)] : ['é', '日本', '?', '(.'][mt_rand(0, 3)]; }
    show(fn () => mb_encode_mimeheader($text, $i % 5 ? 'UTF-8' : 'ISO-8859-1', $i % 2 ? 'Q' : 'B', "\n", $i % 3 * 9));
}
foreach (['md4', 'ripemd160', 'ripemd320', 'murmur3a', 'murmur3f'] as $algorithm) {
    show(function () use ($algorithm) { $hash = hash_init($algorithm, options: ['seed' => 7]); hash_update($hash, 'abcde'); hash_update($hash, str_repeat('xyz', 12)); return [hash($algorithm, ''), hash_final($hash)]; });
}
$names = fn (string $code) => implode(' ', array_map(fn ($token) => is_array($token) ? ($token[0] === T_WHITESPACE ? '' : substr(token_name($token[0]), 2)) : $token, token_get_all("<?php $code", TOKEN_PARSE)));
show(fn () => $names('enum A { use T { f as list; g as public; } const int FOR = B::class, IF = 1; case Do; function &new() { f(array: 1, else: "{$a}"); } }'), fn () => $names('f(]'), fn () => $names('{'));
$argon = password_hash('pw', PASSWORD_ARGON2ID, ['memory_cost' => 64, 'time_cost' => 3]);
show(fn () => [password_verify('pw', $argon), password_verify('no', $argon), password_get_info($argon), password_needs_rehash($argon, PASSWORD_ARGON2ID), password_verify('pw', '$argon2i$v=19$m=64,t=3,p=1$EqLwSmkaWqDrwPNOBN7FzQ$9DBP3vfzxqJfnqcTKEUkTjrR1WH2CekYghGP2fzAw3s'), password_verify('pw', 'no hash')],
    fn () => [crypt('pw', '$5$salt$'), crypt('pw', '$6$rounds=1000$0123456789abcdefgh'), crypt('pw', '$2a$04$abcdefghijklmnopqrstuv'), crypt('pw', '*0'), crypt('pw', '$2y$04$x'), password_verify('pw', crypt('pw', '$5$rounds=1000$s')), function_exists('crypt')],
    fn () => password_hash('', PASSWORD_ARGON2I, ['memory_cost' => 0]));
