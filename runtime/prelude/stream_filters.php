<?php

// Stream filters. A filtered stream's device is a closure of `__TineFilters`, over a stream of its former device.

class php_user_filter {
    public string $filtername = '';
    public mixed $params = '';
    public $stream = null;

    public function filter($in, $out, &$consumed, bool $closing) {
        return PSFS_ERR_FATAL;
    }

    public function onCreate() {
        return true;
    }

    public function onClose() {
    }
}

final class StreamBucket {
    public $bucket = null;
    public string $data;
    public int $datalen;
    public int $dataLength;
}

final class __TineBrigade {
    /** @param list<string> $pieces */
    public function __construct(public array $pieces) {
    }

    public static function of($token, string $function): __TineBrigade {
        $brigade = __tine_token_held($token, false);
        return $brigade instanceof self ? $brigade : throw new TypeError("$function(): supplied resource is not a valid userfilter.bucket brigade resource");
    }
}

function stream_bucket_new($stream, string $buffer): StreamBucket {
    $bucket = new StreamBucket();
    $bucket->data = $buffer;
    $bucket->datalen = $bucket->dataLength = strlen($buffer);
    return $bucket;
}

function stream_bucket_make_writeable($brigade): ?StreamBucket {
    $piece = array_shift(__TineBrigade::of($brigade, 'stream_bucket_make_writeable')->pieces);
    return $piece === null ? null : stream_bucket_new(null, $piece);
}

function stream_bucket_append($brigade, StreamBucket $bucket): void {
    __TineBrigade::of($brigade, 'stream_bucket_append')->pieces[] = $bucket->data;
}

function stream_bucket_prepend($brigade, StreamBucket $bucket): void {
    array_unshift(__TineBrigade::of($brigade, 'stream_bucket_prepend')->pieces, $bucket->data);
}

/** One filter in one direction. */
final class __TineFilter {
    public const array BUILT_IN = ['zlib.*', 'convert.iconv.*', 'string.rot13', 'string.toupper', 'string.tolower', 'convert.*'];

    /** @var array<string, Closure> By name or pattern; each makes a filter from its name and parameters. */
    public static array $registered = [];

    public ?WeakReference $owner = null;

    /** `$apply` takes bytes, a `PSFS_FLAG_` and the stream, and gives bytes, or false if it fails. */
    public function __construct(public Closure $apply, public ?Closure $close = null) {
    }

    public static function named(string $name, mixed $parameters): ?__TineFilter {
        for ($parts = explode('.', $name), $pattern = $name; $parts; array_pop($parts), $pattern = implode('.', $parts) . '.*') {
            if (isset(self::$registered[$pattern])) {
                return self::$registered[$pattern]($name, $parameters);
            }
        }
        $apply = match (strtolower($name)) {
            'string.rot13' => static fn (string $bytes, int $flag): string => str_rot13($bytes),
            'string.toupper' => static fn (string $bytes, int $flag): string => strtoupper($bytes),
            'string.tolower' => static fn (string $bytes, int $flag): string => strtolower($bytes),
            'convert.base64-encode' => self::base64Encoder(is_array($parameters) ? $parameters : []),
            'convert.base64-decode' => self::holdingBack(static function (string $text, bool $isLast): array {
                $text = strtr($text, ["\r" => '', "\n" => '', "\t" => '', ' ' => '']);
                $length = strlen($text) - ($isLast ? 0 : strlen($text) % 4);
                return [base64_decode(substr($text, 0, $length), true), substr($text, $length)];
            }),
            'convert.quoted-printable-decode' => self::holdingBack(static function (string $text, bool $isLast): array {
                $length = $isLast || ($open = strpos(substr($text, -2), '=')) === false ? strlen($text) : max(strlen($text) - 2, 0) + $open;
                return [quoted_printable_decode(substr($text, 0, $length)), substr($text, $length)];
            }),
            'zlib.deflate', 'zlib.inflate' => self::zlib(strtolower($name) === 'zlib.deflate', $parameters),
            default => preg_match('~^convert\.iconv\.([^./]+)[./](.+)~i', $name, $charsets) ? self::iconv($charsets[1], $charsets[2]) : null,
        };
        return $apply === null ? null : new __TineFilter(static fn (string $bytes, int $flag, $stream): string|false => $apply($bytes, $flag));
    }

    /** `$convert` gives its result, and the end of its input that it cannot convert yet. */
    private static function holdingBack(Closure $convert): Closure {
        $held = '';
        return static function (string $bytes, int $flag) use ($convert, &$held): string|false {
            [$converted, $held] = $convert($held . $bytes, $flag === PSFS_FLAG_FLUSH_CLOSE);
            return $converted;
        };
    }

    private static function base64Encoder(array $options): Closure {
        [$width, $break, $column] = [(int)($options['line-length'] ?? 0) & ~3, (string)($options['line-break-chars'] ?? "\r\n"), 0];
        return self::holdingBack(static function (string $bytes, bool $isLast) use ($width, $break, &$column): array {
            $length = strlen($bytes) - ($isLast ? 0 : strlen($bytes) % 3);
            $text = base64_encode(substr($bytes, 0, $length));
            if ($width > 0 && $text !== '') {
                $lines = str_split(str_repeat(' ', $column) . $text, $width);
                [$text, $column] = [substr(implode($break, $lines), $column), strlen(array_last($lines))];
            }
            return [$text, substr($bytes, $length)];
        });
    }

    private static function iconv(string $from, string $to): ?Closure {
        $converter = __tine_iconv_start($from, $to);
        return $converter === null ? null : self::holdingBack(static fn (string $bytes, bool $isLast): array => __tine_iconv_add($converter, $bytes, $isLast));
    }

    private static function zlib(bool $deflates, mixed $parameters): Closure {
        $options = is_array($parameters) ? $parameters : ['level' => $parameters ?? -1];
        $state = __tine_zlib_start($deflates, (int)($options['window'] ?? ZLIB_ENCODING_RAW), (int)($options['level'] ?? -1));
        return static fn (string $bytes, int $flag): string|false => __tine_zlib_add($state, $bytes, [ZLIB_NO_FLUSH, ZLIB_SYNC_FLUSH, ZLIB_FINISH][$flag]);
    }

    public static function ofClass(string $class, string $name, mixed $parameters): ?__TineFilter {
        if (!class_exists($class)) {
            __tine_warn_in_builtin("User-filter \"$name\" requires class \"$class\", but that class is not defined");
            return null;
        }
        $user = __tine_reflect_instance($class);
        $user->filtername = $name;
        $user->params = $parameters ?? '';
        if (method_exists($user, 'onCreate') && $user->onCreate() === false) {
            return null;
        }
        $apply = static function (string $bytes, int $flag, $stream) use ($user): string|false {
            [$in, $out, $consumed] = [new __TineBrigade($bytes === '' ? [] : [$bytes]), new __TineBrigade([]), 0];
            if (property_exists($user, 'stream')) {
                $user->stream = $stream;
            }
            $status = (int)$user->filter(__tine_token($in, false), __tine_token($out, false), $consumed, $flag === PSFS_FLAG_FLUSH_CLOSE);
            if ($in->pieces) {
                __tine_warn_in_builtin('Unprocessed filter buckets remaining on input brigade');
            }
            return $status === PSFS_PASS_ON ? implode($out->pieces) : ($status === PSFS_FEED_ME ? '' : false);
        };
        return new __TineFilter($apply, static fn (): mixed => method_exists($user, 'onClose') ? $user->onClose() : null);
    }
}

final class __TineFilters {
    /** @var array<int, list<__TineFilter>> By direction. */
    private array $chains = [STREAM_FILTER_READ => [], STREAM_FILTER_WRITE => []];
    /** What a removed filter still had for the reader. */
    private string $pending = '';
    private bool $isDrained = false;

    public function __construct(private $below) {
    }

    public static function add(?string $function, $stream, string $name, int $directions, mixed $parameters): mixed {
        $filters = __tine_stream_filters($stream, static fn ($below): Closure => new __TineFilters($below)->perform(...));
        if (!($directions & STREAM_FILTER_ALL)) {
            $mode = stream_get_meta_data($filters->below)['mode'];
            $directions = (strpbrk($mode, 'r+') ? STREAM_FILTER_READ : 0) | (strpbrk($mode, 'waxc+') ? STREAM_FILTER_WRITE : 0);
        }
        $filter = null;
        foreach ([STREAM_FILTER_READ, STREAM_FILTER_WRITE] as $direction) {
            if (!($directions & $direction)) {
                continue;
            }
            if (($filter = __TineFilter::named($name, $parameters)) === null) {
                $problem = 'Unable to ' . (self::isKnown($name) ? 'create or ' : '') . "locate filter \"$name\"";
                $function === null ? __tine_warn_in_builtin($problem) : __tine_report(E_WARNING, "$function(): $problem");
                return false;
            }
            $filter->owner = WeakReference::create($filters);
            $chain = $filters->chains[$direction];
            $filters->chains[$direction] = $function !== 'stream_filter_prepend' ? [...$chain, $filter] : [$filter, ...$chain];
        }
        return $filter === null ? false : __tine_token($filter, true);
    }

    private static function isKnown(string $name): bool {
        return array_any(stream_get_filters(), static fn (string $pattern, int $index): bool => fnmatch($pattern, $name));
    }

    public function remove(__TineFilter $filter): void {
        foreach ($this->chains as $direction => $chain) {
            $index = array_search($filter, $chain, true);
            if ($index === false) {
                continue;
            }
            $rest = $this->through(array_slice($chain, $index + 1), (string)($filter->apply)('', PSFS_FLAG_FLUSH_CLOSE, $this->below), PSFS_FLAG_NORMAL);
            $direction === STREAM_FILTER_READ ? $this->pending .= $rest : fwrite($this->below, (string)$rest);
            array_splice($this->chains[$direction], $index, 1);
            $filter->close?->__invoke();
        }
    }

    private function through(array $chain, string $bytes, int $flag): string|false {
        foreach ($chain as $filter) {
            if ($bytes === false || $bytes === '' && $flag === PSFS_FLAG_NORMAL) {
                break;
            }
            $bytes = ($filter->apply)($bytes, $flag, $this->below);
        }
        return $bytes;
    }

    private function perform(string $operation, mixed $first, mixed $second): mixed {
        $below = $this->below;
        return !is_resource($below) ? null : match ($operation) {
            'read' => $this->read(),
            'write' => $this->write($first, PSFS_FLAG_NORMAL) ? strlen($first) : false,
            'seek' => $this->seek($first, $second),
            'flush' => $this->write('', PSFS_FLAG_FLUSH_INC) && fflush($below),
            'sync' => fsync($below),
            'close' => $this->close(),
            'seekable' => stream_get_meta_data($below)['seekable'],
            'truncate' => ftruncate($below, $first),
            'lock' => $first === 0 ? stream_supports_lock($below) : flock($below, $first),
            'stat' => fstat($below),
            'blocking' => stream_set_blocking($below, (bool)$first),
            'timeout' => stream_set_timeout($below, $first, $second),
            'filters' => $this,
            default => null,
        };
    }

    private function read(): array|false {
        [$out, $this->pending] = [$this->pending, ''];
        while ($out === '' && !$this->isDrained) {
            $bytes = fread($this->below, 8192);
            $this->isDrained = $bytes === false || feof($this->below);
            $out = $this->through($this->chains[STREAM_FILTER_READ], (string)$bytes, $this->isDrained ? PSFS_FLAG_FLUSH_CLOSE : PSFS_FLAG_NORMAL);
            if ($bytes === '') {
                break;
            }
        }
        $this->isDrained = $this->isDrained || $out === false;
        return $out === false ? false : [$out, $this->isDrained && $out === ''];
    }

    private function write(string $bytes, int $flag): bool {
        $bytes = $this->through($this->chains[STREAM_FILTER_WRITE], $bytes, $flag);
        return $bytes !== false && fwrite($this->below, $bytes) === strlen($bytes);
    }

    private function seek(int $offset, int $whence): int|false {
        $this->write('', PSFS_FLAG_FLUSH_INC);
        [$this->pending, $this->isDrained] = ['', false];
        return fseek($this->below, $offset, $whence) === 0 ? ftell($this->below) : false;
    }

    private function close(): void {
        if (!is_resource($this->below)) {
            return;
        }
        $this->write('', PSFS_FLAG_FLUSH_CLOSE);
        fclose($this->below);
        foreach (array_merge(...$this->chains) as $filter) {
            $filter->close?->__invoke();
        }
    }

    public function __destruct() {
        $this->close();
    }
}

/** Opens `php://filter/read=A|B/write=C/D/resource=URL`. */
function __tine_open_filter(string $url, string $mode, $context) {
    [$settings, $resource] = explode('/resource=', substr($url, strlen('php://filter')), 2) + [1 => null];
    $stream = __tine_try_open($resource ?? throw new Error('No URL resource specified'), $mode, false, $context);
    if (is_string($stream)) {
        return false;
    }
    foreach (explode('/', $settings) as $setting) {
        [$directions, $names] = match (true) {
            strncasecmp($setting, 'read=', 5) === 0 => [STREAM_FILTER_READ, substr($setting, 5)],
            strncasecmp($setting, 'write=', 6) === 0 => [STREAM_FILTER_WRITE, substr($setting, 6)],
            default => [0, $setting],
        };
        foreach (array_filter(explode('|', urldecode($names))) as $name) {
            if (__TineFilters::add(null, $stream, $name, $directions, null) === false) {
                __tine_warn_in_builtin("Unable to create filter ($name)");
            }
        }
    }
    return $stream;
}

function stream_filter_append($stream, string $filter_name, int $mode = 0, mixed $params = null) {
    return __TineFilters::add('stream_filter_append', $stream, $filter_name, $mode, $params);
}

function stream_filter_prepend($stream, string $filter_name, int $mode = 0, mixed $params = null) {
    return __TineFilters::add('stream_filter_prepend', $stream, $filter_name, $mode, $params);
}

function stream_filter_remove($stream_filter): bool {
    $filter = __tine_token_held($stream_filter, true);
    $filters = $filter instanceof __TineFilter ? $filter->owner->get() : null;
    ($filters ?? throw new TypeError('stream_filter_remove(): supplied resource is not a valid stream filter resource'))->remove($filter);
    return true;
}

function stream_filter_register(string $filter_name, string $class): bool {
    if ($filter_name === '' || $class === '') {
        throw new ValueError('stream_filter_register(): Argument ' . ($filter_name === '' ? '#1 ($filter_name)' : '#2 ($class)') . ' must be a non-empty string');
    }
    if (in_array($filter_name, stream_get_filters(), true)) {
        return false;
    }
    __TineFilter::$registered[$filter_name] = static fn (string $name, mixed $parameters): ?__TineFilter => __TineFilter::ofClass($class, $name, $parameters);
    return true;
}

function stream_get_filters(): array {
    return [...__TineFilter::BUILT_IN, ...array_map(static fn (int|string $name): string => (string)$name, array_keys(__TineFilter::$registered))];
}
