<?php
// Wrappers, contexts, filters, gzip files and the SPL classes over files.
set_error_handler(function (int $level, string $message): bool { echo error_reporting() & $level ? "[$level] " . str_replace($GLOBALS['path'], 'PATH', $message) . "\n" : ''; return true; });
function show(Closure ...$steps): void {
    foreach ($steps as $step) {
        try { echo json_encode($step(), JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES), "\n"; } catch (Throwable $e) { echo $e::class, ': ', $e->getMessage(), "\n"; }
    }
}
$path = tempnam(sys_get_temp_dir(), 'streams');
final class Notes {
    public static array $files = [];
    public mixed $context;
    private string $name = '';
    private int $at = 0;
    private function log(string $method, array $arguments): void { echo $method, json_encode($arguments, JSON_UNESCAPED_SLASHES), ' '; }
    public function stream_open(string $url, string $mode, int $options, ?string &$opened): bool {
        $this->log('open', [$url, $mode, $this->context ? stream_context_get_options($this->context) : null]);
        if ($mode[0] === 'w') { self::$files[$url] = ''; }
        return isset(self::$files[$this->name = $url]);
    }
    public function stream_read(int $count): string { $this->log('read', [$count]); $piece = substr(self::$files[$this->name], $this->at, 6); $this->at += strlen($piece); return $piece; }
    public function stream_write(string $data): int { $this->log('write', [$data]); self::$files[$this->name] .= substr($data, 0, 8); return min(8, strlen($data)); }
    public function stream_eof(): bool { return $this->at >= strlen(self::$files[$this->name]); }
    public function stream_seek(int $offset, int $whence): bool { $this->log('seek', [$offset, $whence]); $this->at = $offset; return true; }
    public function stream_tell(): int { return $this->at; }
    public function stream_stat(): array { return ['size' => 3]; }
    public function stream_flush(): bool { echo 'flush '; return true; }
    public function stream_close(): void { echo 'close '; }
    public function url_stat(string $url, int $flags): array|false { return isset(self::$files[$url]) ? ['mode' => 0100444, 'size' => strlen(self::$files[$url])] : false; }
    public function unlink(string $url): bool { unset(self::$files[$url]); return true; }
    public function mkdir(string $url, int $mode, int $options): bool { $this->log('mkdir', func_get_args()); return true; }
    public function stream_metadata(string $url, int $option, mixed $value): bool { $this->log('meta', func_get_args()); return true; }
    public function dir_opendir(string $url, int $options): bool { return true; }
    public function dir_readdir(): string|false { return array_keys(self::$files)[$this->at++] ?? false; }
    public function dir_closedir(): bool { echo 'closedir '; return true; }
}
show(fn () => [stream_wrapper_register('note', Notes::class), stream_wrapper_register('note', Notes::class), stream_wrapper_register('a b', Notes::class)], fn () => stream_wrapper_register('x', 'Nothing'),
    fn () => file_put_contents('note://a', "one\ntwo\nthree", 0, stream_context_create(['note' => ['k' => 1]])), fn () => file_get_contents('note://a'), fn () => fopen('note://none', 'r'),
    function () { $f = fopen('note://a', 'r'); return [fgets($f), fread($f, 100), ftell($f), feof($f), fseek($f, 1), fgetc($f), fseek($f, 1, SEEK_CUR), stream_get_contents($f), feof($f), fstat($f)['size'], flock($f, LOCK_SH), array_slice(stream_get_meta_data($f), 4)]; },
    function () { $f = fopen('note://b', 'w'); fwrite($f, 'x'); $f = null; echo 'dropped '; return copy('note://b', 'note://c'); },
    fn () => [file_exists('note://a'), is_file('note://a'), is_dir('note://a'), is_writable('note://a'), filesize('note://a'), filesize('note://z'), unlink('note://c'), scandir('note://'), mkdir('note://d', 0700, true), touch('note://a', 5), chmod('note://a', 1), rename('note://a', $path)],
    fn () => [stream_wrapper_unregister('note'), stream_wrapper_unregister('note'), stream_wrapper_restore('note'), stream_wrapper_restore('file'), file_get_contents('note://a')],
    function () { $c = stream_context_create(['a' => ['b' => 1]]); stream_context_set_option($c, 'a', 'c', 2); stream_context_set_options($c, ['d' => ['e' => 3]]); return [stream_context_get_params($c), stream_context_get_options(stream_context_set_default(['x' => ['y' => 1]]))]; },
    fn () => stream_context_create(['a' => 1]), fn () => stream_context_set_option(stream_context_create(), 'a'));
final class Brackets extends php_user_filter {
    public function onCreate(): bool { echo "create $this->filtername "; return $this->params !== 'no'; }
    public function onClose(): void { echo 'onClose '; }
    public function filter($in, $out, &$consumed, bool $closing): int {
        while ($bucket = stream_bucket_make_writeable($in)) { $consumed += $bucket->datalen; $bucket->data = "[$bucket->data]"; stream_bucket_append($out, $bucket); }
        if ($closing) { stream_bucket_append($out, stream_bucket_new($this->stream, '.')); }
        return PSFS_PASS_ON;
    }
}
function filtered(string $name, string $text, array $parameters = []): string {
    $f = fopen('php://memory', 'w+');
    $filter = stream_filter_append($f, $name, STREAM_FILTER_WRITE, $parameters);
    array_map(fn (string $piece) => fwrite($f, $piece), str_split($text, 5));
    stream_filter_remove($filter);
    return stream_get_contents($f, offset: 0);
}
show(fn () => [stream_filter_register('my.*', Brackets::class), stream_filter_register('my.*', Brackets::class), filtered('my.x', 'hello world'), stream_filter_append(STDIN, 'my.y', 0, 'no'), stream_filter_append(STDIN, 'none')],
    fn () => [filtered('string.rot13', 'Hello'), filtered('convert.base64-encode', 'Hello, wide world', ['line-length' => 8, 'line-break-chars' => '|']), filtered('convert.base64-decode', 'SGVsbG8sIHdpZGU='), filtered('convert.quoted-printable-decode', 'abc=C3=A9d'), bin2hex(filtered('convert.iconv.UTF-8/UTF-16BE', 'abcdé')), gzinflate(filtered('zlib.deflate', 'aaaaaaaaaaaaaaaab')), filtered('zlib.inflate', gzencode('abcabcabc'), ['window' => 31])],
    function () use ($path) { $f = fopen($path, 'w'); stream_filter_append($f, 'convert.base64-encode'); stream_filter_prepend($f, 'string.toupper'); fwrite($f, "a\nbc"); unset($f); $f = fopen($path, 'r'); stream_filter_append($f, 'convert.base64-decode'); stream_filter_append($f, 'string.tolower'); return [fgets($f), fgets($f), fgets($f), feof($f), fclose($f)]; },
    function () use ($path) { foreach (['w9', 'a'] as $mode) { $f = gzopen($path, $mode); gzwrite($f, str_repeat("line $mode\n", 9000)); gzclose($f); } $f = gzopen($path, 'r'); return [count(gzfile($path)), gzgets($f), gzseek($f, 71996), gzread($f, 9), gztell($f), gzrewind($f), gzgetc($f), gzeof($f)]; },
    fn () => [file_put_contents($path, "plain\n"), gzfile($path), gzopen("$path.x", 'r')],
    function () { $d = deflate_init(ZLIB_ENCODING_GZIP); $packed = deflate_add($d, 'abc') . deflate_add($d, 'def', ZLIB_FINISH); $i = inflate_init(ZLIB_ENCODING_GZIP); return [gzdecode($packed), implode(array_map(fn (string $byte) => inflate_add($i, $byte), str_split($packed))), inflate_get_status($i), inflate_get_read_len($i) === strlen($packed), inflate_add($i, 'nonsense')]; },
    fn () => deflate_init(1), fn () => inflate_init(1), fn () => [dir('/')->path, is_string(dir('/')->read()), dir("$path.x")]);
foreach (["a,b\n\n\"c\nd\",e\r\nf\n", "x\ny"] as $text) {
    $file = new SplTempFileObject();
    $file->fwrite($text);
    foreach ([0, 1, 2, 3, 6, 7, 8, 10, 14, 15] as $flags) {
        $file->setFlags($flags);
        show(fn () => [$flags, iterator_to_array($file), $file->seek(1), $file->key(), $file->current(), $file->seek(99), $file->key(), $file->valid()]);
    }
}
show(fn () => [$file->getFilename(), $file->getPath(), $file->rewind(), $file->setFlags(0), $file->rewind(), $file->fgets(), $file->key(), $file->fgetcsv(), $file->eof(), $file->setCsvControl(';'), $file->fputcsv([1, 'a b'], escape: '')], fn () => $file->fgets(),
    fn () => new SplFileObject('/no/file'), fn () => new SplFileObject('/'), fn () => new SplFileInfo('/no/file')->openFile(), fn () => new SplFileInfo(__FILE__)->openFile()->fscanf('%2s'), fn () => $file->setCsvControl('ab'),
    fn () => [count($glob = new GlobIterator(__FILE__ . '*')), $glob->getFilename() === basename(__FILE__), $glob->getPath() === __DIR__, $glob->key() === __FILE__, $glob->getPathInfo()->getPathname() === __DIR__],
    fn () => iterator_to_array(new RecursiveTreeIterator(new RecursiveArrayIterator(['a' => [1, [2, 3]], 'b' => [4], 5])), false),
    fn () => iterator_to_array(new RecursiveIteratorIterator(new RecursiveRegexIterator(new RecursiveArrayIterator(['ab', ['b', 'ac'], []]), '/^a/')), false));
foreach (['php://memory', 'php://temp', $path] as $url) {
    fwrite($f = fopen($url, 'w+'), "ab\ncd\n");
    show(fn () => [rewind($f), fgets($f), fgets($f), feof($f), rewind($f), fread($f, 6), feof($f), fread($f, 1), feof($f)]);
}
unlink($path);
