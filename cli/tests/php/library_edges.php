<?php
// Calls built-ins with seeded edge arguments, and prints a digest of each one's results, warnings and errors.
// `library_edges.php ROUNDS NAME` prints one function's calls in full, to compare with PHP's.

const STRINGS = [
    '', 'a', '0', '12', '-5', '1.5', '1e3', '0x1A', '012', ' ', ',', 'o', 'ab', 'aaa', 'abc123', 'a..z', 'z..a', 'Zz9', 'Hello World',
    'hello wORLD foo-bar_baz', "  pad \t\n", 'a,b,,c', "a\0b", 'ünï çödé ÀΣ ß ǆ', '日本語テキスト', "line1\nline2\r\nline3\r",
    '<a href="x">T&amp;J\'s</a> <b>x</b><!-- c --> < y', '&lt;&#39;&quot;&eacute;&#x41;&apos;&bogus;&#0;', 'img12.png', 'img010',
    'a\\b\\n\\x41\\101\\', 'The quick brown fox jumped over the lazy dog', '%20a+b%zz%4', 'YW Jj=', 'YQ==', '/a/b/c.tar.gz', '//a//',
];
const POOLS = [
    'string' => STRINGS,
    'int' => [0, 1, 2, 3, 4, 5, 8, 10, 16, 36, 64, 255, -1, -2, -5],
    'float' => [0.0, -0.0, 0.5, 1.5, -1.5, 2.5, 3.0, 0.285, 1.005, 99.995, 1234567.891, 1e15, 1e25, 1e-7, 0.30000000000000004, INF],
    'bool' => [false, true],
    'array' => [
        [], [1, 2, 3], [3, 1, 2, 1], ['a' => 1, 'b' => 2, 'c' => 1], ['b', 'a', 'C', '10', '9', ''], [5 => 'x', 3 => 'y', 'k' => 'z', -1 => 'w'],
        [1.5, '1.5', 1, true, null, 'a', 0, '0', false], ['a' => 'b', 'ab' => 'X', 'l' => 'LL', 'o' => ''], ['x10', 'x9', 'X1', 'x01'],
        ['a', 1, 'b', 2.5, '10', 9, '1e1', true, null, 'abc', 0, -1, '', 3, '3', 7, 'z', 4.0, 'B', 11],
    ],
    'nested' => [[[1, 2], [3], ['a' => [1]]], [['a' => 1, 'o' => 'x'], ['a' => 2, 'o' => 'y'], ['o' => 'z']], ['a' => ['x' => 1, 2], 'b' => null]],
    'format' => [
        '%d|%s', '%5d|%-5d|%05d', '%+d %+.2f', "%.3s|%10s|%'*10s", '%x %X %o', '%e|%.2E', '%g|%G|%.3g', '%2$s %1$s', '%c%%', '%08.3f', '%u %b',
        '%*d', '%z', '%0$s',
    ],
    'regex' => [
        '/a/', '/(a)(x)?(b)?/', '/(?<n>l+)(o)?/i', '/\s*/', '//u', '/\b/', '~(\w)(\d)?~u', '/^/m', '/(/', '/a/e', 'abc', '/(*MARK:m)o/', '/|a/',
        '/^ab?/', '/^Hello (W|x)/', '/^x|o/', '/^x[(]|a/', '/^a\.{0,2}/', '/^x(?#()|a/', '/^ab\E?/', '/^hello/i',
    ],
    'groups' => [0, 256, 512, 768],
    'template' => ['x', '$1-$2', '\1${1}1', '\\\\$0\$1', '$', ''],
    'html' => [0, 2, 3, 7, 11, 19, 35, 51, 139],
    'json' => [
        '1', '-0', '1.', '01', '1e5', '[1,]', '{"a":1,"a":2,"3":[]}', '{"a":{"b":[1.0,null,true]}}', '"\ud83d\ude00\n\/"', '"\ud83d"', "\"a\xffb\"",
        '[}', ' [ ] ', '', '12345678901234567890', '[[[1]]]', 'TRUE',
    ],
    'encoding' => [0, 15, 16, 32, 320, 128, 1024],
    'url' => ['http://u:p@h.com:80/p/a?q=1#f', '//h/p', '/a?b#c', 'h:80', 'mailto:a@b', 'file:///a/b', 'http:///x', 'http://h:99999', '', '/a:1'],
    'query' => ['a=1&b[]=2&b[]=3&c[x][y]=4', 'a.b=1& c d=2&e[=3&f[g=4&[x]=1&h[a]b=1', 'a&=1&b=%41+&0=1&a[1]=2'],
    'algorithm' => ['md5', 'sha1', 'sha256', 'sha512/224', 'sha3-256', 'adler32', 'crc32', 'crc32b', 'crc32c', 'fnv1a64', 'joaat', 'xxh32', 'xxh128', 'no'],
    'when' => [
        '2024-02-29T13:14:15+02:00', 'yesterday noon', '-3 weeks 2 days ago', 'last day of next month', 'next monday', 'last friday of march',
        'sunday this week', 'Sep 10, 2000 5pm', '22-Dec-78', '1/2/2003', '@86400', '2024-W05-3', 'Thu, 21 Dec 2000 16:01:07 +0200', '+5 weekdays', 'x y z w',
    ],
    'time' => [0, 1706700000, 1709469296, -34560000, 253402300800, 1735603199],
    'letters' => ['D, d M Y', 'l jS F y', 'N w z W t L o', 'a A B g G h H i s u v', 'e I O P p T Z', 'c r U x X'],
    'decimal' => ['0', '-1', '12.345', '-0.5', '2.5', '99999999999999999999.99', '3', '0.001', 'x'],
    'step' => [0.1, 0.5, 2.0, -1.5],
    'bound' => [0, 1, 5, -3, 'a', 'e', '1', '5', '', 1.5, 2.0, 'ab', '2.5'],
    'filter' => [257, 258, 259, 273, 274, 275, 277, 514, 515, 517, 519, 520, 522],
    'charset' => ['UTF-8', 'UTF-16LE', 'UTF-32BE', 'ISO-8859-1', 'ASCII', 'Windows-1251'],
    'packing' => ['nv', 'A5Z5', 'Jq', 'eG', 'Cx2Xs@6'],
    'unpacking' => ['nbig/vlittle', 'c2c/C*', 'A3a/Z*z', 'H*', 'h3x', 'x/a2', 'N*'],
    'scanning' => ['%d %s', '%s %[a-c]%n', '%2d%i', '%f%c%*s', '%x'],
];

/** Argument kinds, `a|b` for either; then the functions that take them. */
const CALLS = [
    ['string', 'strlen strtolower strtoupper ucfirst lcfirst strrev str_rot13 addslashes stripslashes stripcslashes quotemeta nl2br bin2hex hex2bin
        base64_encode urlencode rawurlencode urldecode rawurldecode quoted_printable_encode quoted_printable_decode soundex crc32 md5 sha1 ord hexdec
        bindec octdec str_increment str_decrement strip_tags basename pathinfo preg_quote mb_strlen mb_strwidth mb_strtoupper mb_strtolower mb_trim
        mb_ucfirst mb_ord str_shuffle ip2long escapeshellcmd convert_uuencode token_get_all'],
    ['string string', 'trim ltrim rtrim ucwords addcslashes strcmp strcasecmp strnatcmp strnatcasecmp str_contains str_starts_with str_ends_with strstr
        stristr strrchr strpbrk levenshtein similar_text mb_strstr mb_strrchr mb_substr_count hash_equals'],
    ['string int', 'str_repeat str_split str_word_count count_chars chunk_split dirname intval mb_str_split mb_convert_case'],
    ['string bool', 'base64_decode'],
    ['string int int', 'substr mb_substr mb_strcut base_convert'],
    ['string string int', 'strpos stripos strrpos strripos strspn strcspn substr_count strncmp strncasecmp substr_compare explode mb_strpos mb_stripos mb_strrpos'],
    ['string int string bool', 'wordwrap'],
    ['string int string int', 'str_pad mb_str_pad'],
    ['string string string', 'strtr'],
    ['string array', 'strtr implode'],
    ['string|array string|array string|array', 'str_replace str_ireplace'],
    ['string|array string|array int int', 'substr_replace'],
    ['string html', 'htmlspecialchars htmlentities html_entity_decode htmlspecialchars_decode'],
    ['string charset charset', 'mb_convert_encoding'],
    ['format int|float|string int|float|string int|float|string', 'sprintf'],
    ['string scanning', 'sscanf'],
    ['packing int int', 'pack'],
    ['unpacking string', 'unpack'],
    ['int|float', 'abs ceil floor sqrt exp log10 asinh deg2rad'],
    ['int|float int', 'round number_format log pow fmod'],
    ['int int', 'intdiv mt_rand rand'],
    ['int', 'chr dechex decbin mb_chr long2ip'],
    ['bound bound int|step', 'range'],
    ['int|float|string|bool|array', 'is_numeric ctype_digit ctype_alpha ctype_space gettype get_debug_type floatval boolval strval serialize'],
    ['array|nested', 'array_values array_keys array_flip array_sum array_product array_count_values array_is_list array_key_last array_unique array_filter
        array_change_key_case array_rand max min'],
    ['array|nested array|nested', 'array_merge array_merge_recursive array_replace array_replace_recursive array_combine array_diff_key array_intersect_key'],
    ['array array', 'array_diff array_intersect array_diff_assoc array_intersect_assoc'],
    ['array int bool', 'array_chunk array_pad'],
    ['array int int bool', 'array_slice'],
    ['array bool', 'array_reverse array_fill_keys'],
    ['nested string', 'array_column'],
    ['int|string|bool array bool', 'in_array array_search'],
    ['int int string', 'array_fill'],
    ['array|nested int', 'sort rsort asort arsort ksort krsort array_push array_unshift'],
    ['array', 'array_pop array_shift natsort natcasesort shuffle end'],
    ['array int int array|string', 'array_splice'],
    ['regex string int groups int', 'preg_match preg_match_all'],
    ['regex template string|array int int', 'preg_replace preg_filter'],
    ['regex string int int', 'preg_split'],
    ['regex array', 'preg_grep'],
    ['json bool int', 'json_decode'],
    ['string|float|array|nested encoding', 'json_encode'],
    ['url', 'parse_url'],
    ['query int', 'parse_str'],
    ['array|nested string', 'http_build_query'],
    ['algorithm string', 'hash'],
    ['algorithm string string', 'hash_hmac'],
    ['when time', 'strtotime'],
    ['letters time', 'date gmdate'],
    ['int int int int int int', 'mktime'],
    ['decimal decimal int', 'bcadd bcsub bcmul bcdiv bcmod bccomp'],
    ['string|url filter', 'filter_var'],
];

function pick(array $choices): mixed {
    return $choices[mt_rand(0, count($choices) - 1)];
}

function outcome(string $function, array $kinds): string {
    $arguments = array_map(fn (string $kind): mixed => pick(POOLS[pick(explode('|', $kind))]), $kinds);
    $log = serialize($arguments);
    $references = [];
    foreach ($arguments as &$argument) {
        $references[] = &$argument;
    }
    set_error_handler(function (int $level, string $message) use (&$log): bool {
        $log .= " [$level $message]";
        return true;
    });
    try {
        $result = serialize([$function(...$references), $arguments]);
    } catch (Error $error) {
        $result = $error::class . ': ' . $error->getMessage();
    }
    restore_error_handler();
    return addcslashes("$log => $result", "\0..\37") . "\n";
}

$rounds = (int)($argv[1] ?? 60);
$shown = $argv[2] ?? null;
foreach (CALLS as [$kinds, $functions]) {
    foreach (preg_split('/\s+/', $functions) as $function) {
        $calls = '';
        for ($round = 0; $round < $rounds && ($shown ?? $function) === $function; $round++) {
            mt_srand(crc32("$function $round"));
            $calls .= outcome($function, explode(' ', $kinds));
        }
        echo $shown === null ? "$function " . hash('crc32b', $calls) . "\n" : $calls;
    }
}

// Long texts reach the vector loops, at every alignment of their ends.
for ($digests = '', $length = 100; $length < 300; $length++) {
    $text = substr(str_repeat("Quick <b>fox</b> & 'dog' %41+é\n", 10), 0, $length);
    $digests .= serialize([
        base64_decode(base64_encode($text)), base64_encode($text), base64_decode(substr_replace(base64_encode($text), '*', 70, 1)), strtolower($text),
        ucwords($text), urlencode($text), urldecode($text), addslashes($text), strip_tags($text), explode(' ', $text), strtr($text, 'ox', 'xo'),
        str_replace('ox', '', $text), preg_split('/\s+/', $text), preg_replace('/[^a-z]/', '', $text), gzcompress($text), mb_substr($text, 70, 20),
    ]);
}
$sort = 'usort';
$kept = [2, 1];
try {
    $sort($kept, 'nothing');
} catch (TypeError) {
}
$least = 'min';
echo md5($digests), json_encode([
    $kept, $least(5, true), min(5, true), parse_ini_string("a = ''\nb[] = x \"y\" ; z\nc = 1 | 4"), version_compare('1.0', '.1.0'),
    preg_replace('//A', '-', 'ab'), array_diff_uassoc([3 => 6, 2], [0, 6], fn (): int => 0), mb_detect_encoding('ǆé', ['UTF-8', 'Windows-1252']),
]), "\n";
echo json_encode(unpack('Ca/@0/Cb/@1/Cc', 'xyz')), "\n";
foreach ([[], new stdClass(), 0] as $key) {
    try {
        var_dump(array_key_exists($key, [1]));
    } catch (TypeError $error) {
        echo $error->getMessage(), "\n";
    }
}
echo json_encode([@range(2.5, '0x1A'), @mb_encode_numericentity('ab', [97.5, '98', 0, 255]), error_get_last()['message']]), "\n";
