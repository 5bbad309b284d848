<?php
// What PHP cannot run: forks, servers in the same process, and Tine's refusals.
require __DIR__ . '/common.php';

/** Answers each request with these bytes, and then hangs up, or stalls until the client does. */
function serve(string $reply, bool $stalls = false): string {
    $server = stream_socket_server('tcp://127.0.0.1:0');
    $GLOBALS['servers'][] = fork((function () use ($server, $reply, $stalls): void {
        while ($peer = stream_socket_accept($server, -1)) {
            stream_get_line($peer, 10000, "\r\n\r\n");
            @fwrite($peer, $reply);
            $stalls && stream_get_contents($peer);
            fclose($peer);
        }
    })());
    return 'http://' . stream_socket_get_name($server, false) . '/';
}

function by_curl(string $url, array $options = []): array {
    $curl = curl_init($url);
    curl_setopt_array($curl, $options + [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '', CURLOPT_ENCODING => '']);
    return [curl_exec($curl), curl_errno($curl)];
}

function by_stream(string $url, array $options = []): string|false {
    return file_get_contents($url, false, stream_context_create(['http' => $options]));
}

// Each wait ends only once the main flow has gone on, so one that held the thread would never end.
$gate = tempnam(sys_get_temp_dir(), 'gate');
$command = "while test -e $gate; do sleep 0.01; done; cat; echo done";
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
flock($lock = fopen($gate, 'r'), LOCK_EX);
$waits = array_map(fn(Closure $wait): int => fork($wait()), [
    fn() => exec("exec </dev/null; $command"),
    fn() => shell_exec("exec </dev/null; $command"),
    fn() => fgets(popen("exec </dev/null; $command", 'r')),
    fn() => [fwrite($pipe = popen("exec >/dev/null; $command", 'w'), str_repeat('x', 1 << 20)), pclose($pipe)],
    fn() => proc_close(proc_open("$command; exit 7", [['null'], ['null']], $pipes)),
    fn() => flock(fopen($gate, 'r'), LOCK_EX),
    function () use ($far): int {
        [$read, $none] = [[$far], null];
        return stream_select($read, $none, $none, null);
    },
]);
unlink($gate);
fclose($lock);
fwrite($near, "x\n");
show('waits', array_map(fn(int $wait): mixed => wait($wait), $waits), fgets($far));

$reader = fork(fgets($far));
attempt('second reader', fn() => fgets($far));
fwrite($near, "mine\n");
show('first reader', wait($reader), fwrite($far, 'next request'));
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
$reader = fork(fgets($far));
fclose($far);
show('closed under a reader', wait($reader));
[$near, $far] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
$reader = fork(fgets($far));
fwrite($near, "reply\n");
fork_cancel($reader);
attempt('cancelled', fn() => wait($reader));
show('nobody gets its reply', fgets($far), feof($far), fwrite($far, 'next request'));

$ok = "HTTP/1.1 200 OK\r\n";
foreach ([
    'interim' => "HTTP/1.1 103 Hints\r\n\r\n{$ok}Transfer-Encoding: chunked\r\n\r\n2;x\r\nok\r\n0\r\nTrailer: 1\r\n\r\n",
    'garbage' => "\x00\xffnonsense",
    'short' => "{$ok}Content-Length: 10\r\n\r\nabc",
    'two lengths' => "{$ok}Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    'bad chunk' => "{$ok}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\nzz\r\n",
    'endless head' => $ok . str_repeat("A: b\r\n", 100000),
    'to a file' => "HTTP/1.1 302 Found\r\nLocation: file:///dev/null\r\n\r\n",
] as $label => $reply) {
    show($label, by_stream($url = serve($reply)), by_curl($url, [CURLOPT_FOLLOWLOCATION => true]));
}
show('short gzip', by_curl(serve("{$ok}Content-Encoding: gzip\r\n\r\n" . substr(gzencode('abc'), 0, -4))));
show('raw deflate', by_curl(serve("{$ok}Content-Encoding: deflate\r\n\r\n" . gzdeflate('abc'))));
$stalled = serve("{$ok}Content-Length: 10\r\n\r\nabc", true);
show('stalled', by_stream($stalled, ['timeout' => 0.5]), by_curl($stalled, [CURLOPT_TIMEOUT_MS => 50]));
$good = serve("{$ok}\r\ngood");
$curl = curl_init($stalled);
curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => '']);
attempt('out of time', fn() => fork_with_timeout(0.05, fn() => curl_exec($curl)));
curl_setopt($curl, CURLOPT_URL, $good);
show('used again', curl_exec($curl), by_curl('http://name.test/', [CURLOPT_PROXY => $good, CURLOPT_NOPROXY => '']));

$second = "\r\n\r\nGET /second HTTP/1.1";
foreach ([['header' => "A: b$second"], ['header' => ["A: b\nC: d"]], ['user_agent' => "a$second"], ['method' => "GET /$second"], ['header' => 'Content-Length: 0', 'content' => 'x']] as $options) {
    show('not split', @by_stream($good, $options));
}
show('not split', by_stream("$good$second"), by_curl($good, [CURLOPT_POSTFIELDS => 'xy', CURLOPT_HTTPHEADER => ['Content-Length: 1']]));
foreach ([CURLOPT_HTTPHEADER => ["A: b$second"], CURLOPT_COOKIE => "a$second", CURLOPT_HTTP_VERSION => CURL_HTTP_VERSION_2_0, 10062 => 'eth0'] as $option => $value) {
    attempt('refused', fn() => curl_setopt($curl, $option, $value));
}
array_map('fork_cancel', $servers);
