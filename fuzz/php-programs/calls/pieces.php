<?php

/** A pattern of `function parameter`, and the kinds of value for it. Other parameters go by their type. */
const RULES = [
    'array_(u\w+|\w+_u(key|assoc)) rest' => 'compared', 'array_multisort rest' => 'array|array|sorting', '\w*sort flags|array_unique flags' => 'sorting',
    'array_column array' => 'records', 'array_column \w+' => 'word|digit', 'iconv\w* (\w+_)?encoding' => 'converter',
    'range \w+' => 'bound', '(str_repeat|\w*str_pad|array_fill|array_pad|hash_\w+) (times|length|count|iterations)|number_format decimals' => 'size',
    'bc\w+ (scale|precision)' => 'digit|size', 'bcpow exponent' => 'exponent', 'bc\w+ (num\d?|exponent|modulus)' => 'decimal',
    '(html\w+|get_html\w+) flags' => 'html-flags', '(html\w+|get_html\w+) encoding' => 'charset', '(html\w+|strip_tags) (string|allowed_tags)' => 'html|html|unicode',
    '\w+ (\w+_)?encodings?' => 'encoding', 'mb_\w+_numericentity map' => 'map', 'mb_decode_numericentity string' => 'html',
    '(mb|iconv)_?\w* (string|haystack|needle|characters|pad_string|trim_marker)' => 'unicode|unicode|letters', 'mb_convert_case mode' => 'sorting',
    'hash\w* algo' => 'algorithm', 'hash options' => 'null', 'v?s?printf format' => 'format', 'sscanf format' => 'scanning', 'sscanf string' => 'numeric|plain',
    'pack format' => 'packing', 'unpack format' => 'unpacking', 'preg_replace_callback_array pattern' => 'callbacks', 'preg_\w+ pattern' => 'pattern',
    'preg_\w+ replacement' => 'template', 'preg_\w+ flags' => 'groups', '\w+ json' => 'json', 'json_\w+ flags' => 'json-flags',
    'filter_var\w* filter' => 'filter', 'filter_var options' => 'filter-flags|options', 'filter_var value' => 'mixed|numeric|numeric|url|address|email|html',
    'filter_id name' => 'filter-name', 'settype type' => 'type', 'version_compare operator' => 'operator', 'version_compare \w+' => 'version',
    'parse_url url' => 'url', 'parse_url component' => 'sorting', '(mb_)?parse_str string' => 'query', 'inet_pton ip|ip2long ip' => 'address',
    'parse_ini_string ini_string' => 'ini', 'parse_ini_string scanner_mode' => 'mode', 'unserialize data' => 'serialized', 'str_getcsv string' => 'csv',
    'str_getcsv \w+' => 'delimiter', 'convert_uudecode string' => 'uuencoded', '(\w+_?decode|strip\w+|hex2bin) string' => 'escapes|string',
    'gz\w+ level|zlib_encode level' => 'sorting', '(basename|dirname|pathinfo) path' => 'path', '(\w+dec|base_convert) (\w+_string|num)' => 'numeric',
    'strnat\w+ string\d' => 'version|numeric', '\w+ datetime' => 'date', 'date_parse_from_format format' => 'date-format', 'strtotime baseTimestamp' => 'moment',
];

const FLOATS = [
    0.0, -0.0, 0.5, 1.0, -1.5, 2.5, 3.0, 0.285, 1.005, 1.955, 99.995, 1234567.891, 0.30000000000000004, 1e-7, 5e-324, 1e15, 1e22, 9.3e18, -9.3e18,
    4503599627370495.5, 1e308, INF, -INF, NAN,
];
const NUMBERS = [
    'moment' => [0, 951782400, 1234567890, 1356996141, 1706745599, 1711846800, 1735430400],
    'sorting' => [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 14, -1], 'mode' => [0, 0, 1, 1, 2, 2, 3], 'groups' => [0, 0, 1, 2, 3, 4, 7, 256, 512, 768, 258, 513, -1],
    'filter' => [257, 257, 258, 259, 259, 272, 273, 274, 275, 276, 277, 513, 514, 515, 516, 517, 518, 519, 520, 522, 523, 1024, 0],
];
const FLAGS = [
    'html-flags' => [0, 0, 1, 2, 3, 4, 8, 16, 32, 48, 128],
    'json-flags' => [0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 1048576, 2097152, 4194304],
    'filter-flags' => [0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 4096, 8192, 16384, 262144, 524288, 1048576, 2097152, 4194304, 8388608, 16777216, 33554432, 67108864, 134217728, 268435456, 536870912],
];

const PIECES = [
    'plain' => ['a', 'b', 'o', 'A', 'z', 'abc', 'Hello', 'World', ' ', ' ', ',', '.', '..', '-', "'", '"', '0', '9', '12', "\n", "\r\n", "\t", "\0", "\xff", 'é', '_', '\\', '='],
    'letters' => ['a', 'a', 'b', 'B', 'Z', 'z', '9', '0', 'ab'],
    'unicode' => ['a', 'B', ' ', 'é', 'É', 'ß', 'ǆ', 'İ', 'ı', 'Σ', 'ς', 'ж', 'Ж', 'ﬁ', '日本', 'ｱ', '😀', "\u{301}", "\u{a0}", "\u{2028}", "\u{3000}", "'", "\0", "\xc3", "\x80", "\xe2\x82", "\xed\xa0\x80", "\xf0\x9f"],
    'numeric' => ['0', '1', '7', '12', '255', '9223372036854775807', '-', '+', '.', 'e', 'E3', ' ', '0x', '0b', '0o', 'f', ',', '000', "\n"],
    'html' => [
        '<', '>', '<b>', '</b>', '<br/>', '<a href="x>">', '<!--', '-->', '<!', '<?', '?>', '<?php ', '<?xml', '<!DOCTYPE', '(', ')', '"', "'", '\\', '&', ';', '&amp;', '&lt;',
        '&quot;', '&apos;', '&#39;', '&#x41;', '&#0;', '&#13;', '&#xd800;', '&#', '&eacute;', '&euro;', '&nvlt;', '&bogus;', 'a', '5', ' ', '/', 'é', 'fj', "\0", "\x01",
    ],
    'escapes' => ['\\', '\\n', '\\x4', '\\101', '%', '%20', '%zz', '+', '=', '=41', "=\r\n", 'YW', 'Jj', 'YQ==', '4', 'f', ' ', "\n", "\0"],
    'path' => ['/', '/', '.', '..', 'a', 'lib', '.tar', ' ', '\\'],
    'format' => ['%', '%', '%', '%d', '%s', '%f', 'd', 's', 'f', 'e', 'g', 'G', 'x', 'b', 'c', 'u', 'o', 'H', 'z', 'l', '0', '5', '.', '.2', '.60', '-', '+', ' ', "'#", '*', '1$', '2$', '|'],
    'scanning' => ['%', '%d', '%s', '%f', '%x', '%i', '%u', '%o', '%c', '%n', '%[a-c]', '%[^,]', '%2', '%*', '%1$', 'd', 's', 'f', '[', ']', ' ', ',', 'a'],
    'packing' => ['a', 'A', 'Z', 'h', 'H', 'c', 'C', 's', 'n', 'v', 'i', 'L', 'N', 'V', 'q', 'J', 'P', 'f', 'G', 'd', 'E', 'x', 'X', '@', '*', '*', '0', 'x2', 'a3', 'C2', '@4', 'X3', 'y'],
    'unpacking' => ['a', 'A', 'Z', 'h', 'H', 'c', 'C', 's', 'n', 'v', 'i', 'L', 'N', 'q', 'J', 'f', 'E', 'x', 'X', '@', '*', '*', '0', '2', '3', '/', '/', '/', '/', 'y'],
    'pattern' => ['a', 'b', '.', '*', '?', '|', '(', ')', '(a)', '(?<n>b)?', '^', '$', '\b', '\K', '(?=a)', '/', 'u', 'i'],
    'template' => ['x', '$', '$0', '$1', '${1}', '\\', '\2', '{', '}', '1'],
    'json' => ['[', ']', '{', '}', ',', ':', '"', '"a"', '""', '1', '-', '0', '.5', 'e9', 'true', 'NULL', ' ', '\\', '\u0000', '\ud83d', '\ude00', 'é', "\xff", "\n", "\0"],
    'version' => ['0', '1', '2', '10', '01', '.', '.', '.', '-', '_', '+', '#', ' ', 'dev', 'a', 'beta', 'RC', 'rc', 'pl', 'p', 'x', '99999999999999999999', "\0"],
    'url' => ['http', ':', '//', '/', '?', '#', '@', 'h', '.', '-', '80', '0', '99999', '[', ']', '::1', ' ', "\n", '%', 'é', '_', '+'],
    'query' => ['a', 'b', '=', '&', '[', ']', '[]', '.', ' ', '+', '%41', '%00', '%5B', '0', '-1', ';', "\0"],
    'address' => ['0', '1', '10', '255', '256', '.', ':', '::', 'f', 'ffff', '-', ' ', "\0"],
    'email' => ['a', '.', '@', '"', '\\', '-', '+', '[', ']', ' ', 'é', '1', '('],
    'decimal' => ['0', '1', '5', '99', '.', '-', '+', 'e', ' '],
    'ini' => ['a', 'b', '=', ' = ', "\n", "\n", "\r\n", '[', ']', '"', "'", ';', '#', ' ', "\t", '1', '-', '.5', '0', 'yes', 'null', 'E_ALL', '|', '&', '~', '!', '^', '(', ')', '$', '${', '}', '\\', ':'],
    'serialized' => ['i:1;', 'N;', 'b:', 'd:', 's:1:"a";', 'a:1:{', '}', ';', ':', '"', '0', '2', '-', '+', 'r:1;', 'R:1;', 'R:2;', 'O:8:"stdClass":1:{', 'S', '.', 'e'],
    'csv' => ['a', 'b c', ',', ',', ';', '"', '"', '""', '\\', ' ', "\t", "\n", "\r\n", 'é', "\0"],
    'date' => [
        ' ', ' ', ' ', ' ', ' ', '-', '/', '.', ':', ',', '+', '1', '2', '05', '12', '24', '31', '60', '1999', '2024', '123', 'st', 'T', 'W', '@', 'pm', ' a.m.', 'Jan', ' march ', 'IV', ' mon ',
        ' Sunday ', ' next ', ' last ', ' this ', ' third ', ' of ', ' week ', ' weekdays ', ' day ', ' month ', ' hours ', ' msec', ' ago ', ' noon ', ' tomorrow ', ' today ', ' first day of ',
        ' last day of ', ' back of ', 'UTC', ' EST', 'Z', '(', ')', ' Europe/Paris', 'GMT', ' 10:30 ', ' 2024-02-29 ', 'x',
    ],
    'uuencoded' => ['#', '!', 'M', '`', ' ', '86)C', "\n", 'a'],
];

const SAMPLES = [
    'numeric' => ['0', '1', '-5', '1.5', '1e3', '10', '9', '012', '0x1A', '1,234.5', 'yes', 'off', '-9223372036854775808'],
    'format' => ['%d|%s', '%5d|%-5d|%05d', '%+d %+.2f', "%.3s|%10s|%'*10s", '%x %X %o', '%e|%.2E', '%g|%.3G', '%2$s %1$s', '%08.3f', '%*d', '%.*f', '%-05s|%-08.1f'],
    'pattern' => [
        '/a/', '/(a)(x)?(b)?/', '/(?<n>l+)(o)?/i', '/\s*/', '//', '//u', '/\b/', '~(\w)(\d)?~u', '/^.|.$/m', '/(*MARK:m)o/', '/|a/', '/^ab?/', '/[a-c]+/i', '/,/', '/\s+/',
        '/\w+/', '/[^a]/', '/\d/A', '/(?=b)/', '/\R|$/',
    ],
    'json' => ['1', '-0', '1e5', '{"a":1,"a":2,"3":[],"":{}}', '{"a":{"b":[1.0,null,true]}}', '"\ud83d\ude00\n\/"', '12345678901234567890', '[[[1]]]', '[{"a":1},{"a":2,"b":3}]'],
    'version' => ['1.0', '1.0.0', '1.10-dev', '1.0rc1', '1.0-pl2', '1.0.b.3'],
    'operator' => ['<', 'le', '>', '>=', '==', '=', 'eq', '<>', 'ne', 'l', ''],
    'url' => ['http://u:p@h.com:80/p/a?q=1#f', '//h/p', '/a?b#c', 'h:80', 'mailto:a@b', 'file:///a/b', 'http://[::1]:8/', 'https://a-b.example.org', 'a.example.org'],
    'query' => ['a=1&b[]=2&b[]=3&c[x][y]=4', 'a.b=1& c d=2&e[=3&f[g=4&[x]=1&h[a]b=1'],
    'address' => ['1.2.3.4', '10.0.0.1', '127.0.0.1', '192.168.1.1', '100.64.0.1', '240.0.0.0', '::1', '::', '2001:db8::1', 'fe80::1', 'fc00::', '::ffff:1.2.3.4', '1:2:3:4:5:6:7:8', '01:23:45:67:89:ab', '0123.4567.89ab'],
    'email' => ['a@example.org', 'a.b+c@a-b.example.org', '"a b"@example.org', 'a@[1.2.3.4]', 'a@[IPv6:::1]'],
    'decimal' => ['0', '1', '-1', '2', '3', '12.345', '-0.5', '2.5', '99.995', '99999999999999999999.99', '0.001'],
    'exponent' => ['0', '1', '2', '-1', '-3', '7', '2.0', '0.5', '', 'x', '99999999999999999999'],
    'ini' => ["a = 1\nb = \"x y\" ; c\n", "[s]\na[] = on\na[k] = 'q'\n[t]\nb = -1.5", "a = E_ALL & ~(1 | 2)\nb = x \"y\" z\nc\nd =\n", 'a = "x\"${TINE_UNSET}\\\\" ${TINE_UNSET:-y}'],
    'serialized' => ['a:2:{i:0;s:1:"a";s:1:"k";d:1.5;}', 'O:8:"stdClass":1:{s:1:"a";b:1;}', 'a:2:{i:0;a:0:{}i:1;R:2;}', 'i:-5;', 'd:INF;', 's:3:"abc";', 'O:1:"X":0:{}', 'E:26:"RoundingMode:AwayFromZero";'],
    'uuencoded' => ["#86)C\n`\n", "M86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A86%A\n!80``\n`\n"],
    'date' => [
        '2024-01-31', '2024-01-31 23:59:60', '2024-03-31T02:30:00+02:00', '2024-01-31T10:00:00.25Z', 'Mon, 15 Aug 2005 15:52:01 +0000', '10/Oct/2000:13:55:36 -0700', '12/22/78', '22.12.1978', '20080701T22:38:07',
        '2008-W28-3', '2008.197', 'May 9th, 78', '14 III 1879', 'June 2008', '4:08:39.12313am', 'Sep 3 4:15pm', '@1215282385.5', '+1 week 2 days', '3 weekdays ago', 'last friday of next month', 'monday next week',
        'first day of january 2025 noon', '11:00 tomorrow', '14:00 friday', 'front of 10pm', '1530', '-0002-07-26',
    ],
    'date-format' => ['Y-m-d', 'Y-m-d H:i:s', 'Y-m-d\TH:i:sP', 'D, d M Y H:i:s O', 'm/d/y', '!d.m.Y', 'F jS, y|', 'g:i:s.ua', 'Y.z+', '@U.v', 'Hi', 'M j g:ia', 'X#m?d*', 'Ymd\TG:i:s e'],
    'delimiter' => [',', ',', '"', '"', '\\', '\\', ';', ' ', '', 'ab'],
    'encoding' => ['UTF-8', 'UTF-8', 'UTF-8', 'UTF-8', 'utf8', 'ISO-8859-1', 'ASCII', '8bit', 'UTF-16BE', 'UTF-16LE', 'UTF-32BE', 'Windows-1251', 'Windows-1252', 'nonsense', ''],
    'converter' => ['UTF-8', 'UTF-8', 'UTF-8', 'ISO-8859-1', 'ASCII', 'UTF-16BE', 'UTF-32BE', 'Windows-1251', 'nonsense'],
    'charset' => ['UTF-8', 'utf-8', 'UTF-8', 'ISO-8859-1', 'ISO-8859-15', 'cp1251', 'cp1252', 'KOI8-R', 'nonsense', ''],
    'algorithm' => ['md5', 'sha1', 'sha256', 'SHA512', 'sha3-256', 'adler32', 'crc32', 'crc32b', 'fnv1a64', 'joaat', 'xxh32', 'xxh128', 'nonsense'],
    'type' => ['int', 'integer', 'float', 'Double', 'string', 'bool', 'array', 'object', 'null', 'resource', 'nonsense'],
    'filter-name' => ['int', 'boolean', 'bool', 'string', 'url', 'callback', 'nonsense'],
];
