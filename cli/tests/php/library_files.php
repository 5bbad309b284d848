<?php
// Files, streams and commands, in a folder of its own.

$folder = tempnam(sys_get_temp_dir(), 'tine');
unlink($folder);
mkdir("$folder/a/b", 0777, true);
chdir($folder);
set_error_handler(function (int $level, string $message): bool {
    echo "[$level] $message\n";
    return true;
});

function show(mixed ...$values): void {
    echo json_encode($values, JSON_UNESCAPED_SLASHES), "\n";
}

show(file_put_contents('one.txt', "first\r\n\nthird"), file_put_contents('one.txt', ["\n", 4], FILE_APPEND | LOCK_EX));
show(file('one.txt'), file('one.txt', FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES), file_get_contents('one.txt', offset: 2, length: 3));
show(file_get_contents('missing'), fopen('one.txt', 'x'), filesize('missing'), unlink('missing'), rmdir('a'), mkdir('a'), scandir('missing'));
show(copy('one.txt', 'one.txt'), copy('one.txt', 'a/two.txt'), rename('a/two.txt', 'a/three.txt'), md5_file('a/three.txt'), filesize('one.txt'));
show(symlink('one.txt', 'link'), readlink('link'), filetype('link'), is_file('link'), is_dir('a'), basename(realpath('link')));
show(touch('a/b/new', 1000), filemtime('a/b/new'), chmod('a/b/new', 0640), decoct(fileperms('a/b/new')));
show(scandir('a'), glob('{a/*,*.txt}', GLOB_BRACE), glob('*', GLOB_ONLYDIR | GLOB_MARK), fnmatch('*.t?t', 'one.txt'));

foreach (['one.txt', 'php://memory'] as $name) {
    $stream = fopen($name, 'w+');
    show(fwrite($stream, "alpha\nbeta||12 x\n"), ftell($stream), rewind($stream), fgets($stream), fgetc($stream), ftell($stream));
    show(fwrite($stream, 'E'), stream_get_line($stream, 0, '||'), fscanf($stream, '%d %s'), feof($stream), fread($stream, 5), feof($stream));
    show(fseek($stream, -3, SEEK_END), fread($stream, 1), fseek($stream, -1), ftruncate($stream, 8), stream_get_contents($stream, offset: 0));
    rewind($stream);
    fputcsv($stream, ['a b', 'q"r', "two\nlines", 1.5, null, 'back\\"slash'], escape: '');
    fprintf($stream, "\n%s\n", ' "x" y,z');
    rewind($stream);
    while ($row = fgetcsv($stream, escape: '')) {
        show($row);
    }
    show(fstat($stream)['size'], get_resource_type($stream), fclose($stream), gettype($stream), is_resource($stream));
    try {
        fread($stream, 1);
    } catch (TypeError $error) {
        echo $error->getMessage(), "\n";
    }
}

$long = fopen('php://temp', 'r+');
fwrite($long, str_repeat('x', 100000) . "\nrest");
rewind($long);
show(strlen(fgets($long)), stream_copy_to_stream($long, fopen('php://output', 'w')), fwrite(fopen('one.txt', 'r'), 'x'));
fwrite(STDOUT, "between\n");
show(file_get_contents('data://text/plain;base64,aGk='), stream_get_meta_data(fopen('php://memory', 'r')));
$temporary = tmpfile();
$path = stream_get_meta_data($temporary)['uri'];
show(file_exists($path), fclose($temporary), file_exists($path));

putenv('GREETING=hi there');
show(exec('echo "$GREETING"; echo ' . escapeshellarg("it's") . '; exit 3', $lines, $status), $lines, $status, shell_exec('true'));
file_put_contents('one.txt', "a = on\n[s]\nb[] = 1 ; note\nb[] = \"x;y\" z\nc = E_ALL & ~E_NOTICE\n");
show(parse_ini_file('one.txt', true), parse_ini_file('one.txt', false, INI_SCANNER_TYPED));

array_map(unlink(...), ['one.txt', 'link', 'a/three.txt', 'a/b/new']);
show(rmdir('a/b'), rmdir('a'), rmdir($folder));

foreach (['0.', '0.5', '00', '-0', '01.5', '-0.5', '007', '010', '08', '-01', '1e3', '99999999999999999999', '99999999999999999999.5', '5.', '.5', '.'] as $text) {
    echo $text, ' ', var_export(parse_ini_string("a=$text", false, INI_SCANNER_TYPED)['a'], true), "\n";
}
echo intval('0o56', 0), intval('0O7', 8), intval('0x1A', 0), intval('-012', 0), "\n";
