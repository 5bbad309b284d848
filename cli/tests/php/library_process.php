<?php
// Signals, streams on top of others, and URIs.
set_error_handler(function (int $level, string $message): void { if (error_reporting() & $level) echo preg_replace('/max_fd=\d+|\/tmp\S*?\.gz/', '', $message), "\n"; });
$seen = [];
pcntl_signal(SIGUSR1, function (int $signal, array $info) use (&$seen): void { $seen[] = [$signal, array_keys($info), $info['pid'] === getmypid()]; });
posix_kill(getmypid(), SIGUSR1);
posix_kill(getmypid(), SIGUSR1);
echo count($seen), ' ', var_export(usleep(1000), true), ' ', pcntl_signal_dispatch(), ' ', json_encode($seen), "\n";
var_dump(pcntl_async_signals(true), pcntl_async_signals(), pcntl_signal_get_handler(SIGHUP), pcntl_signal_get_handler(SIGUSR1) instanceof Closure, extension_loaded('pcntl'));
pcntl_sigprocmask(SIG_BLOCK, [SIGUSR1]);
posix_kill(getmypid(), SIGUSR1);
echo count($seen);
pcntl_sigprocmask(SIG_UNBLOCK, [SIGUSR1], $old);
echo count($seen), json_encode($old), "\n";
final class Worker { public bool $isRunning = true; public function stop(): void { $this->isRunning = false; } }
/** Sends the signal again and again, since the first may come before the wait. */
function signalled(callable $wait): mixed {
    $worker = new Worker;
    pcntl_signal(SIGUSR2, [$worker, 'stop']);
    $sender = proc_open(['sh', '-c', 'while sleep 0.05; do kill -USR2 $PPID; done'], [], $pipes);
    $result = $wait($worker);
    proc_terminate($sender);
    proc_close($sender);
    return [$result, $worker->isRunning];
}
[$idle, $other] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
echo json_encode([
    signalled(function (Worker $worker): bool { for ($turns = 0; $worker->isRunning;) { $turns++; } return true; }),
    signalled(fn(): bool => sleep(100) > 50),
    signalled(function () use ($idle) { $read = [$idle]; $none = null; return stream_select($read, $none, $none, 100); }),
    signalled(fn() => stream_socket_accept(stream_socket_server('tcp://127.0.0.1:0'), 100)),
]), "\n";
pcntl_signal(SIGTERM, fn() => throw new RuntimeException('terminated'));
foreach ([fn() => posix_kill(getmypid(), SIGTERM), fn() => pcntl_signal(0, SIG_IGN), fn() => pcntl_signal(99, SIG_IGN), fn() => pcntl_signal(SIGINT, 5), fn() => pcntl_signal(SIGINT, 'nothing'), fn() => pcntl_signal_get_handler(0)] as $call) {
    try { $call(); } catch (Throwable $e) { echo $e->getMessage(), "\n"; }
}
$child = proc_open(['sh', '-c', 'exit 3'], [], $pipes);
echo json_encode([pcntl_wait($status) > 0, pcntl_wifexited($status), pcntl_wexitstatus($status), pcntl_wait($status), pcntl_strerror(pcntl_get_last_error())]), "\n";

$folder = sys_get_temp_dir() . '/tine-layers-' . getmypid();
mkdir($folder);
file_put_contents("compress.zlib://$folder/a.gz", "one\ntwo\n");
file_put_contents("php://filter/write=string.rot13|string.toupper/resource=$folder/b.txt", 'Hello');
$stream = fopen("php://filter/convert.base64-encode/resource=$folder/b.txt", 'r');
echo json_encode([
    gzdecode(file_get_contents("$folder/a.gz")), file("compress.zlib://$folder/a.gz"), file_get_contents("$folder/b.txt"), stream_get_contents($stream),
    file_get_contents("php://filter/read=string.toupper/resource=compress.zlib://$folder/a.gz"), file_get_contents('php://filter/read=nothing/resource=data:,x'),
    file_get_contents("compress.zlib://$folder/none.gz"), scandir("glob://$folder/*.txt"), array_map(strval(...), iterator_to_array(new FilesystemIterator("glob://$folder/*"), false)) === glob("$folder/*"),
]), "\n";
array_map(unlink(...), glob("$folder/*"));
rmdir($folder);

mt_srand(1);
function one(array $all) { return $all[mt_rand(0, count($all) - 1)]; }
function text() { $s = one(['', '', 'http://a.B', 'HTTP://u:p%41@h:80', '//h', 'x:', 'f://[::1]', '/']); for ($n = mt_rand(0, 4); $n--;) $s .= one(['/', '/', 'a', 'B', '.', '..', '/..', ':', '?', '#', '%7e', '%2f', '%', '@', ' ', '8']); return $s; }
for ($i = 0; $i < 40; $i++) {
  [$a, $b, $m, $v] = [text(), text(), one(['Scheme', 'UserInfo', 'Host', 'Path', 'Query', 'Fragment', 'Port']), one([null, 'a', '', '/a', 'a:b', '//x', '%zz', '[::2]'])];
  $v = $m === 'Port' ? one([null, 1, -1]) : ($m === 'Path' ? (string) $v : $v);
  foreach (['new' => fn() => [($u = new Uri\Rfc3986\Uri($a))->__debugInfo(), $u->toString(), $u->toRawString(), $u->getHost(), $u->getPath(), $u->getPassword()], "resolve $b" => fn() => new Uri\Rfc3986\Uri($a)->resolve($b)->toRawString(), "with$m " . json_encode($v) => fn() => new Uri\Rfc3986\Uri($a)->{"with$m"}($v)->toRawString()] as $k => $f) {
    echo "$a $k => "; try { echo json_encode($f(), JSON_UNESCAPED_SLASHES), "\n"; } catch (Exception $e) { echo $e->getMessage(), "\n"; }
  }
}
