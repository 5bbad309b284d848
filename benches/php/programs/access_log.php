<?php
// Writes an access log, then parses it with string functions and reports on it.

/** @return string[] */
function makeLog(int $count): array {
    mt_srand(11);
    $paths = ['/', '/cart', '/search?q=shoes&page=2', '/api/v1/users/', '/static/app.js', '/login'];
    $lines = [];
    for ($i = 0; $i < $count; $i++) {
        $lines[] = sprintf(
            '10.%d.0.%d - - [02/Jan/2027:%02d:%02d:00 +0000] "%s %s HTTP/1.1" %d %d',
            mt_rand(0, 3), mt_rand(1, 250), mt_rand(0, 23), mt_rand(0, 59),
            mt_rand(0, 4) ? 'GET' : 'POST', $paths[mt_rand(0, 5)], [200, 200, 200, 304, 404, 500][mt_rand(0, 5)], mt_rand(100, 90000),
        );
    }
    return $lines;
}

/** @return array<string, int|string> */
function parseLine(string $line): array {
    [$head, $request, $tail] = explode('"', $line);
    [$method, $target] = explode(' ', $request);
    [$status, $size] = explode(' ', trim($tail));
    $query = strpos($target, '?');
    return [
        'client' => substr($head, 0, strpos($head, ' ')),
        'hour' => (int)substr($head, strpos($head, ':') + 1, 2),
        'method' => strtolower($method),
        'path' => $query === false ? $target : substr($target, 0, $query),
        'status' => (int)$status,
        'size' => (int)$size,
    ];
}

/** @param string[] $lines */
function report(array $lines): string {
    $byClient = $byPath = [];
    $errorsByHour = array_fill(0, 24, 0);
    foreach ($lines as $line) {
        $hit = parseLine($line);
        $byClient[$hit['client']] = ($byClient[$hit['client']] ?? 0) + $hit['size'];
        $byPath[$hit['path']][$hit['method']] ??= 0;
        $byPath[$hit['path']][$hit['method']]++;
        if ($hit['status'] >= 400 && !str_starts_with($hit['path'], '/static')) {
            $errorsByHour[$hit['hour']]++;
        }
    }
    arsort($byClient);
    ksort($byPath);
    return json_encode([array_slice($byClient, 0, 5), $byPath, $errorsByHour]);
}

$lines = makeLog(20000);
$hash = 0;
for ($round = (int)($argv[1] ?? 50); $round > 0; $round--) {
    $hash = crc32($hash . report($lines));
}
echo "checksum=$hash\n";
