<?php
// Times the most used built-ins, on small and large arguments, compiled and under PHP's JIT.
//
//     php builtins.php > timed.php && tine build timed.php -o timed && php builtins.php timed.php ./timed [FILTER]

const CALLS = [
    'substr($text, 3, -2)', 'strpos($text, "zebra")', 'stripos($text, "ZEBRA")', 'strrpos($text, "Quick")', 'strstr($text, "zebra")',
    'str_contains($text, "zebra")', 'str_starts_with($text, $copy)', 'str_ends_with($text, $copy)', 'substr_count($text, "o")',
    'strtolower($text)', 'strtoupper($text)', 'ucfirst($lower)', 'ucwords($text)', 'trim($padded)', 'rtrim($padded, " /")', 'strrev($text)',
    'str_repeat("ab", $size)', 'str_pad($text, $size * 10, "-")', 'str_replace("fox", "wolf", $text)', 'str_replace(["<", "o"], ["[", "0"], $text)',
    'str_ireplace("FOX", "wolf", $text)', 'strtr($text, "abc", "xyz")', 'strtr($text, ["fox" => "wolf", "<b>" => ""])', 'substr_replace($text, "x", 4, 2)',
    'explode(" ", $text)', 'implode(",", $words)', 'implode(",", $ints)', 'str_split($text, 4)', 'wordwrap($text, 20)', 'nl2br($text)',
    'strcmp($text, $copy)', 'strcasecmp($text, $lower)', 'strncmp($text, $copy, 8)', 'strnatcmp($text, $copy)', 'strspn($text, "Quick brown")',
    'strcspn($text, "#!")', 'sprintf("%s has %d items at %.2f", $text, $size, $float)', 'sprintf("%05d-%x", $size, $size)', 'number_format($float, 2)',
    'htmlspecialchars($text)', 'html_entity_decode($escaped)', 'strip_tags($text)', 'addslashes($text)', 'urlencode($text)', 'urldecode($query)',
    'base64_encode($text)', 'base64_decode($base64)', 'bin2hex($text)', 'md5($text)', 'sha1($text)', 'crc32($text)', 'hash("sha256", $text)',
    'ctype_digit($digits)', 'is_numeric($digits)', 'intval($digits)', 'strval($float)', 'round($float, 2)', 'dechex($size)', 'mt_rand(1, $size)',
    'mb_strlen($russian)', 'mb_substr($russian, $size, 5)', 'mb_strtoupper($russian)', 'mb_strpos($russian, "зебра")', 'mb_str_split($russian)',
    'preg_match("/(\\\\w+) (zebra)/", $text, $groups)', 'preg_match_all("/\\\\w+/", $text, $groups)', 'preg_replace("/\\\\s+/", "_", $text)',
    'preg_split("/\\\\s+/", $text)', 'preg_replace_callback("/\\\\w+/", fn (array $m): string => $m[0], $text)', 'preg_quote($text)',
    'json_encode($rows)', 'json_decode($json, true)', 'json_decode($json)', 'serialize($rows)', 'unserialize($serialized)', 'var_export($rows, true)',
    'in_array("none", $words)', 'array_search(-1, $ints, true)', 'array_keys($map)', 'array_values($map)', 'array_merge($ints, $ints)',
    'array_merge($map, $map)', 'array_slice($ints, 1, -1)', 'array_reverse($ints)', 'array_flip($words)', 'array_combine($words, $ints)',
    'array_unique($words)', 'array_count_values($words)', 'array_column($rows, "name")', 'array_sum($ints)', 'max($ints)', 'range(1, $size)',
    'array_fill(0, $size, 0)', 'array_fill_keys($words, true)', 'array_chunk($ints, 3)', 'array_diff($words, ["w1"])', 'array_intersect_key($map, $map)',
    'array_map(fn (int $n): int => $n + 1, $ints)', 'array_filter($ints, fn (int $n): bool => $n % 2 === 0)',
    'array_reduce($ints, fn (int $sum, int $n): int => $sum + $n, 0)', '[$work = $ints, sort($work)]', '[$work = $words, sort($work)]',
    '[$work = $map, arsort($work)]', '[$work = $map, ksort($work)]', '[$work = $ints, usort($work, fn (int $a, int $b): int => $a <=> $b)]',
    '$ints[] = array_shift($ints)', '$ints[] = array_pop($ints)', 'array_splice($ints, 1, 1, [7])', 'date("Y-m-d H:i:s", $size)',
    'strtotime("2024-02-29 13:14:15")', 'parse_url("https://example.com/a/b?c=$size")', 'http_build_query($map)', 'pack("NnC", $size, 2, 3)',
    'unpack("Na/nb", $text)', 'basename("/a/b/c.txt")',
];

const PREAMBLE = <<<'PHP'
    <?php

    final class Box {
        public mixed $value;
    }

    function inputs(int $size): array {
        mt_srand(1);
        $text = str_repeat('Quick brown fox <b>jumps</b> & "runs" ', intdiv($size, 6)) . 'a zebra';
        $ints = array_map(fn (): int => mt_rand(0, 99999), range(1, $size));
        $words = array_map(fn (int $n): string => "w$n", $ints);
        $rows = array_map(fn (int $n): array => ['id' => $n, 'name' => "user $n", 'score' => $n / 8, 'tags' => ['a', 'b']], $ints);
        return [
            'size' => $size, 'float' => $size * 1234.567, 'text' => $text, 'copy' => strrev(strrev($text)), 'lower' => strtolower($text),
            'padded' => "  $text  ", 'escaped' => htmlspecialchars($text), 'query' => urlencode($text), 'base64' => base64_encode($text),
            'digits' => str_repeat('7', min($size, 18)), 'russian' => str_repeat('Быстрая лиса ', intdiv($size, 3)) . 'зебра', 'ints' => $ints,
            'words' => $words, 'map' => array_combine($words, $ints), 'rows' => $rows, 'json' => json_encode($rows), 'serialized' => serialize($rows),
        ];
    }

    /** Nanoseconds per call: the best of twelve runs of at least 0.25 ms. */
    function measure(Closure $loop, array $inputs): float {
        $box = new Box();
        for ($best = INF, $times = 4, $runs = 0; $runs < 12;) {
            $start = hrtime(true);
            $loop($box, $inputs, $times);
            $elapsed = hrtime(true) - $start;
            [$best, $times, $runs] = $elapsed < 2.5e5 ? [$best, $times * 2, $runs] : [min($best, $elapsed / $times), $times, $runs + 1];
        }
        return $best;
    }

    [$small, $large] = [inputs(6), inputs(3000)];

    PHP;

const CASTS = ['size' => 'int', 'float' => 'float', 'ints' => 'array', 'words' => 'array', 'map' => 'array', 'rows' => 'array'];

function program(): string {
    $program = PREAMBLE;
    foreach (CALLS as $call) {
        preg_match_all('/\$(?!work|groups|sum)(\w\w+)/', $call, $names);
        $reads = array_map(fn (string $name): string => "\$$name = (" . (CASTS[$name] ?? 'string') . ")\$inputs['$name'];", array_unique($names[1]));
        $program .= '$loop = function (Box $box, array $inputs, int $times): void { ' . implode(' ', $reads)
            . " while (\$times-- > 0) { \$box->value = $call; } };\n"
            . "echo measure(\$loop, \$small), ' ', measure(\$loop, \$large), \"\\n\";\n";
    }
    return $program;
}

/** @return list<list<float>> */
function times(string $command): array {
    exec($command, $lines, $status);
    return $status === 0 ? array_map(fn (string $line): array => sscanf($line, '%f %f'), $lines) : exit("$command failed\n");
}

if ($argc < 3) {
    exit(program());
}
$jit = escapeshellarg(PHP_BINARY) . ' -dopcache.enable_cli=1 -dopcache.jit=tracing -dopcache.jit_buffer_size=128M ';
[$theirs, $ours] = [times($jit . escapeshellarg($argv[1])), times(escapeshellarg($argv[2]))];
[$ratios, $rows] = [[], ''];
foreach (CALLS as $index => $call) {
    [[$a, $b], [$c, $d]] = [$theirs[$index], $ours[$index]];
    array_push($ratios, $a / $c, $b / $d);
    if (str_contains($call, $argv[3] ?? '')) {
        $rows .= sprintf("| `%s` | %.0f | %.0f | %.2fx | %.0f | %.0f | %.2fx |\n", strtr($call, ['|' => '\|']), $c, $a, $a / $c, $d, $b, $b / $d);
    }
}
sort($ratios);
$slower = count(array_filter($ratios, fn (float $ratio): bool => $ratio < 1));
printf("The median is %.1f times the speed of PHP %s, and %d of the %d timings are slower than PHP's.\n\n", $ratios[intdiv(count($ratios), 2)], PHP_VERSION, $slower, count($ratios));
echo "<details><summary>Nanoseconds for each call</summary>\n\n";
echo "| Call | Small: Tine | PHP | Ratio | Large: Tine | PHP | Ratio |\n|---|---:|---:|---:|---:|---:|---:|\n$rows\n</details>\n";
