<?php
require __DIR__ . '/common.php';

$http = 'http://127.0.0.1:' . getenv('TINE_TEST_HTTP_PORT');
$https = 'https://localhost:' . getenv('TINE_TEST_HTTPS_PORT');
$folder = getenv('TINE_TEST_SERVERS');
$trust = ['cafile' => "$folder/ca.pem"];

function get(string $url, array $http = [], array $ssl = []): array {
    $body = file_get_contents($url, false, stream_context_create(['http' => $http, 'ssl' => $ssl]));
    return [$body, array_values(preg_grep('/^(HTTP|Location)/', $http_response_header ?? []))];
}

show('get', get("$http/hello.txt"), count(file("$http/rows.txt")), get("$http/empty"));
show('missing', get("$http/missing")[0], get("$http/missing", ['ignore_errors' => true])[1]);
show('post', get("$http/echo?a=1#b", ['method' => 'POST', 'content' => 'x=1', 'header' => "X-One: 1\r\nX-Two: 2\r\n", 'user_agent' => 'me']));
show('put', get(str_replace('//', '//user:p%40ss@', "$http/echo"), ['method' => 'PUT', 'content' => '{}', 'header' => ['Content-Type: application/json']]));
show('redirect', get("$http/found?to=/echo", ['method' => 'POST', 'content' => 'a', 'header' => 'Content-Type: text/plain']));
show('not followed', get("$http/found?to=/echo", ['follow_location' => 0])[1], get("$http/loop", ['max_redirects' => 2])[0]);
show('silence', get("$http/hang-up")[0], get("$http/sleep?seconds=30", ['timeout' => 0.05])[0], get('http://' . vacant_address())[0]);
show('https', get("$https/hello.txt", [], $trust), get("$https/hello.txt", [], ['verify_peer' => false])[0]);
show('untrusted', get("$https/hello.txt")[0]);
show('wrong name', get("$https/hello.txt", [], $trust + ['peer_name' => 'other.test'])[0]);
$stream = fopen("$http/stall?seconds=0.01", 'r');
$meta = stream_get_meta_data($stream);
show('stream', $meta['wrapper_type'], $meta['wrapper_data'][0], fgets($stream), fgets($stream), fgets($stream), feof($stream));
show('headers', array_intersect_key(get_headers("$http/found?to=/hello.txt", true), [0, 0, 'Content-Type' => 0]), fopen("$http/", 'w'));

$address = 'localhost:' . getenv('TINE_TEST_HTTPS_PORT');
$socket = stream_socket_client("tlsv1.2://$address", context: stream_context_create(['ssl' => $trust]));
fwrite($socket, "GET /rows.txt HTTP/1.0\r\n\r\n");
show('tls', stream_get_meta_data($socket)['crypto']['protocol'], fgets($socket), substr(stream_get_contents($socket), -7));
show('tls untrusted', stream_socket_client("tls://$address", $code, $message), $code, $message);
$socket = stream_socket_client("tcp://$address", context: stream_context_create(['ssl' => $trust]));
stream_set_blocking($socket, false);
while (($done = stream_socket_enable_crypto($socket, true, STREAM_CRYPTO_METHOD_TLS_CLIENT)) === 0) {
    [$read, $none] = [[$socket], null];
    stream_select($read, $none, $none, 5);
}
stream_set_blocking($socket, true);
show('upgraded', $done, fwrite($socket, "GET /empty HTTP/1.0\r\n\r\n"), fgets($socket));

$server = stream_socket_server('tcp://127.0.0.1:0', context: stream_context_create(['ssl' => ['local_cert' => "$folder/server.pem", 'local_pk' => "$folder/server.key"]]));
$ends = [stream_socket_client('tcp://' . stream_socket_get_name($server, false), context: stream_context_create(['ssl' => $trust])), stream_socket_accept($server)];
array_map(fn($end): bool => stream_set_blocking($end, false), $ends);
for ($done = [0, 0]; in_array(0, $done, true);) {
    foreach ([STREAM_CRYPTO_METHOD_TLS_CLIENT, STREAM_CRYPTO_METHOD_TLS_SERVER] as $end => $method) {
        $done[$end] = $done[$end] ?: stream_socket_enable_crypto($ends[$end], true, $method);
    }
}
// More than the socket holds, so that writes are cut short.
for ([$data, $sent, $received] = [random_bytes(12 << 20), 0, '']; strlen($received) < strlen($data); $received .= fread($ends[1], 1 << 16)) {
    $sent += fwrite($ends[0], substr($data, $sent, 1 << 18));
}
show('tls server', $done, $received === $data);

function fetch(string $url, array $options = [], int ...$asked): array {
    $curl = curl_init($url);
    curl_setopt_array($curl, [CURLOPT_RETURNTRANSFER => true, CURLOPT_PROXY => ''] + $options);
    $body = curl_exec($curl);
    $body = is_string($body) ? preg_replace(['/-{24}\w{16}/', '/Date: .*\n/'], ['BOUNDARY', ''], $body) : $body;
    return [$body, curl_errno($curl), curl_error($curl), ...array_map(fn(int $it) => curl_getinfo($curl, $it), $asked)];
}

show('curl', fetch("$http/hello.txt", [], CURLINFO_HTTP_CODE, CURLINFO_CONTENT_TYPE, CURLINFO_SIZE_DOWNLOAD_T, CURLINFO_PRIMARY_IP, CURLINFO_HEADER_SIZE));
show('head', fetch("$http/empty", [CURLOPT_NOBODY => true, CURLOPT_HEADER => true]), fetch("$http/rows.txt", [CURLOPT_RANGE => '2-5']));
show('post', fetch("$http/a/../echo", [
    CURLOPT_POSTFIELDS => 'a=1', CURLOPT_USERPWD => 'u:p', CURLOPT_USERAGENT => 'me', CURLOPT_REFERER => 'there', CURLOPT_COOKIE => 'k=v',
    CURLOPT_HTTPHEADER => ['Accept:', 'X-Empty;', 'X-One: 1'], CURLOPT_CUSTOMREQUEST => 'PATCH',
]));
show('form', fetch("$http/echo", [CURLOPT_POSTFIELDS => ['a"b' => 1, 'file' => new CURLFile("$folder/www/hello.txt", 'text/plain', 'h.txt'), 'text' => new CURLStringFile('abc', 's')]]));
show('upload', fetch("$http/echo", [CURLOPT_UPLOAD => true, CURLOPT_INFILE => fopen("$folder/www/hello.txt", 'r'), CURLOPT_INFILESIZE => 17, CURLOPT_HTTPHEADER => ['Expect:']]));
show('gzip', fetch("$http/gzip/rows.txt", [CURLOPT_ENCODING => 'gzip'])[0] === file_get_contents("$folder/www/rows.txt"));
$follow = [CURLOPT_FOLLOWLOCATION => true];
show('redirect', fetch("$http/found?to=/echo", $follow + [CURLOPT_POSTFIELDS => 'a'], CURLINFO_EFFECTIVE_URL, CURLINFO_REDIRECT_COUNT, CURLINFO_NUM_CONNECTS));
show('307', fetch("$http/temporary?to=/echo", $follow + [CURLOPT_POSTFIELDS => 'a'])[0], fetch("$http/found?to=/echo", [], CURLINFO_REDIRECT_URL)[3]);
show('elsewhere', fetch("$http/found?to=$https/echo", $follow + [CURLOPT_CAINFO => $trust['cafile'], CURLOPT_HTTP_VERSION => CURL_HTTP_VERSION_1_1, CURLOPT_HTTPHEADER => ['Authorization: secret', 'Cookie: a=b', 'X-Kept: 1']]));
show('cookies', fetch("$http/cookie?name=a&value=b", $follow + [CURLOPT_COOKIEJAR => $jar = tempnam($folder, 'jar')])[0], fetch("$http/echo", [CURLOPT_COOKIEFILE => $jar])[0]);
show('pinned', fetch('http://name.test:' . getenv('TINE_TEST_HTTP_PORT') . '/echo', [CURLOPT_RESOLVE => ['name.test:' . getenv('TINE_TEST_HTTP_PORT') . ':127.0.0.1']])[0]);
show('loop', fetch("$http/loop", $follow + [CURLOPT_MAXREDIRS => 2]));
show('failures', fetch("$http/missing", [CURLOPT_FAILONERROR => true]), fetch("$http/hang-up"), fetch('http://' . vacant_address()), fetch('pigeon://127.0.0.1'));
show('malformed', fetch("$http/a\r\nX: y")[1], fetch("$http/a b")[1], fetch("$https/"), fetch("$http/rows.txt", [CURLOPT_MAXFILESIZE => 9]));
show('stalls', fetch("$http/sleep?seconds=30", [CURLOPT_TIMEOUT_MS => 50]));
$seen = [];
show('callbacks', fetch("$http/hello.txt", [
    CURLOPT_HEADERFUNCTION => function (CurlHandle $curl, string $line) use (&$seen): int {
        $seen[] = strtok($line, ':');
        return strlen($line);
    },
    CURLOPT_WRITEFUNCTION => 'refuse',
]), $seen);
function refuse(CurlHandle $curl, string $piece): int {
    return 0;
}
$curl = curl_init("$http/hello.txt");
curl_setopt($curl, CURLOPT_PROXY, '');
show('echoed', curl_exec($curl), curl_exec($curl), curl_getinfo($curl, CURLINFO_NUM_CONNECTS), curl_exec(clone $curl), curl_escape($curl, 'a b~'));

curl_multi_add_handle(curl_multi_init(), $curl);
show('free again', curl_multi_add_handle(curl_multi_init(), $curl));
$multi = curl_multi_init();
curl_multi_setopt($multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, 3);
$handles = [];
foreach (['sleep?seconds=0.02', 'rows.txt', 'hang-up', 'hello.txt', 'gzip/hello.txt'] as $path) {
    $handles[$path] = curl_init("$http/$path");
    curl_setopt_array($handles[$path], [CURLOPT_RETURNTRANSFER => true, CURLOPT_PRIVATE => $path, CURLOPT_ENCODING => '', CURLOPT_PROXY => '']);
    curl_multi_add_handle($multi, $handles[$path]);
}
show('twice', curl_multi_add_handle($multi, $handles['rows.txt']));
$results = [];
do {
    curl_multi_exec($multi, $running);
    while (['handle' => $curl, 'result' => $code] = curl_multi_info_read($multi) ?: null) {
        $results[curl_getinfo($curl, CURLINFO_PRIVATE)] = [$code, curl_errno($curl), strlen(curl_multi_getcontent($curl))];
        curl_multi_remove_handle($multi, $curl);
    }
} while ($running && curl_multi_select($multi) >= 0);
ksort($results);
show('multi', $results);
