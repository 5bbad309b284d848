<?php
require __DIR__ . '/common.php';

$server = stream_socket_server('tcp://127.0.0.1:0', $code, $message);
$address = stream_socket_get_name($server, false);
show('server', $code, $message, $address, stream_socket_get_name($server, true), feof($server));
show('nobody calls', stream_socket_accept($server, 0.01));
$client = stream_socket_client("tcp://$address");
$peer = stream_socket_accept($server, 5, $name);
show('accepted', $name === stream_socket_get_name($client, false), array_diff_key(stream_get_meta_data($client), ['uri' => 0]));
fwrite($client, "one\ntwo\nthr");
show('lines', fgets($peer), stream_get_meta_data($peer)['unread_bytes'], stream_get_line($peer, 100, "\n"));
stream_set_timeout($peer, 0, 20000);
show('timeout', stream_get_line($peer, 100, "\n"), fgets($peer), fread($peer, 5), stream_get_meta_data($peer)['timed_out'], feof($peer));
stream_set_blocking($peer, false);
show('not blocking', fread($peer, 5), fgets($peer), feof($peer), stream_get_meta_data($peer)['blocked']);

[$read, $write, $except] = [['peer' => $peer, 7 => $server], ['client' => $client], null];
show('select', stream_select($read, $write, $except, 5), array_keys($read), array_keys($write), $except);
[$read, $write] = [[$peer], []];
show('select times out', stream_select($read, $write, $except, 0, 10000), $read);
fwrite($client, "a\nb\n");
$read = ['x' => $client, 'y' => $peer];
show('select wakes', stream_select($read, $write, $except, null), array_keys($read), stream_socket_recvfrom($peer, 3, STREAM_PEEK), fgets($peer));
show('select sees the buffer', stream_select($read, $write, $except, 5), fgets($peer));
attempt('select on nothing', fn() => stream_select($write, $write, $except, 0));
attempt('negative', fn() => stream_select($read, $write, $except, -1));
$sent = fwrite($peer, str_repeat('x', 30 << 20));
show('partial write', $sent > 0 && $sent < 30 << 20, stream_socket_shutdown($peer, STREAM_SHUT_WR), strlen(stream_get_contents($client)) === $sent, feof($client));
show('write after shutdown', fwrite($peer, 'late'));

$vacant = vacant_address();
show('refused', stream_socket_client("tcp://$vacant", $code, $message), $code, $message);
show('refused', fsockopen('127.0.0.1', (int)explode(':', $vacant)[1], $code, $message, 1), $code, $message);
foreach (['pigeon://127.0.0.1:1', 'tcp://127.0.0.1', 'unix:///nonexistent/socket'] as $wrong) {
    show('wrong', stream_socket_client($wrong, $code, $message), $code, $message);
}
show('taken', stream_socket_server("tcp://$address", $code, $message), $message);

$datagrams = stream_socket_server('udp://127.0.0.1:0', $code, $message, STREAM_SERVER_BIND);
$sender = stream_socket_client('udp://' . stream_socket_get_name($datagrams, false));
show('udp', fwrite($sender, 'ping'), stream_socket_recvfrom($datagrams, 100, 0, $from), stream_socket_sendto($datagrams, 'pong', 0, $from), fread($sender, 100));
$path = sys_get_temp_dir() . '/tine-' . getmypid() . '.sock';
$local = stream_socket_server("unix://$path");
fwrite($caller = fsockopen("unix://$path"), "hi\n");
show('unix', fgets(stream_socket_accept($local)), stream_socket_get_name($caller, true) === $path, unlink($path), feof($caller));
[$left, $right] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
show('pair', fwrite($left, 'abc'), fclose($left), feof($right), fread($right, 10), feof($right), stream_get_meta_data($right)['stream_type']);
show('names', gethostbyname('localhost'), gethostbynamel('127.0.0.1'), gethostbyaddr('nonsense'));

$process = proc_open('tr a-z A-Z; echo "$WORD in $PWD" >&2; echo third >&3; exit 3', [['pipe', 'r'], ['pipe', 'w'], ['pipe', 'w'], ['pipe', 'w']], $pipes, '/', ['WORD' => 'late']);
show('running', get_resource_type($process), proc_get_status($process)['running'], stream_get_meta_data($pipes[1]));
fwrite($pipes[0], 'shout');
fclose($pipes[0]);
show('process', stream_get_contents($pipes[1]), stream_get_contents($pipes[2]), fgets($pipes[3]), proc_close($process), is_resource($pipes[1]));
attempt('closed', fn() => proc_close($process));
$process = proc_open(['sh', '-c', 'echo "$0"; echo b >&2; cat', 'a; b'], [['file', '/dev/null', 'r'], ['pipe', 'w'], ['redirect', 1]], $pipes);
$read = [$pipes[1]];
show('words', stream_select($read, $write, $except, null), stream_get_contents($pipes[1]), proc_close($process));
$process = proc_open(['sleep', '60'], [], $pipes);
show('terminated', proc_terminate($process), proc_close($process));
attempt('bad descriptor', fn() => proc_open('true', [['pipe']], $pipes));
$pipe = popen('echo out; exit 2', 'r');
show('popen', fgets($pipe), pclose($pipe));
$pipe = popen('test "$(wc -c)" = 300000', 'w');
show('popen', fwrite($pipe, str_repeat('x', 300000)), pclose($pipe));
show('exec', exec('echo a; echo b; exit 4', $lines, $status), $lines, $status, shell_exec('true'));
