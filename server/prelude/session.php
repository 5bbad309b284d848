<?php
// Sessions, with PHP's settings, cookie, and format of data.

interface SessionHandlerInterface {
    public function open(string $path, string $name);
    public function close();
    public function read(string $id);
    public function write(string $id, string $data);
    public function destroy(string $id);
    public function gc(int $max_lifetime);
}

interface SessionIdInterface {
    public function create_sid();
}

interface SessionUpdateTimestampHandlerInterface {
    public function validateId(string $id);
    public function updateTimestamp(string $id, string $data);
}

/** Keeps each session in a file, which is locked from reading to closing. */
class SessionHandler implements SessionHandlerInterface, SessionIdInterface {
    public function open(string $path, string $name) {
        __TineSession::$folder = $path === '' ? sys_get_temp_dir() : array_last(explode(';', $path));
        return true;
    }

    public function close() {
        __TineSession::$file = null;
        return true;
    }

    public function read(string $id) {
        $file = __TineSession::lockedFile($id);
        return $file !== false && rewind($file) ? stream_get_contents($file) : false;
    }

    public function write(string $id, string $data) {
        $file = __TineSession::lockedFile($id);
        return $file !== false && rewind($file) && fwrite($file, $data) === strlen($data) && fflush($file)
            && ftruncate($file, strlen($data));
    }

    public function destroy(string $id) {
        $path = __TineSession::path($id);
        $isGone = $path !== null && (@unlink($path) || !file_exists($path));
        __TineSession::$file = null;
        return $isGone;
    }

    public function gc(int $max_lifetime) {
        $count = 0;
        foreach (@scandir(__TineSession::$folder) ?: [] as $name) {
            $path = __TineSession::$folder . "/$name";
            $count += (int)(str_starts_with($name, 'sess_') && @filemtime($path) < time() - $max_lifetime && @unlink($path));
        }
        return $count;
    }

    public function create_sid() {
        return bin2hex(random_bytes(16));
    }
}

/** What `session_set_save_handler` makes of separate functions. */
final class __TineSessionFunctions implements SessionHandlerInterface {
    /** @param array<int, ?Closure> $functions */
    public function __construct(public array $functions) {
    }

    public function open(string $path, string $name) { return $this->functions[0]($path, $name); }
    public function close() { return $this->functions[1](); }
    public function read(string $id) { return $this->functions[2]($id); }
    public function write(string $id, string $data) { return $this->functions[3]($id, $data); }
    public function destroy(string $id) { return $this->functions[4]($id); }
    public function gc(int $max_lifetime) { return $this->functions[5]($max_lifetime); }
}

final class __TineSession {
    public static bool $isActive = false;
    public static string $id = '';
    /** As it was read. */
    public static ?string $data = null;
    public static ?SessionHandlerInterface $handler = null;
    public static ?Closure $createId = null;
    public static ?Closure $validateId = null;
    public static ?Closure $touch = null;
    public static string $folder = '';
    /** The id, and its open file. */
    public static ?array $file = null;

    public static function setting(string $name): string {
        return (string)ini_get("session.$name");
    }

    public static function flag(string $name): bool {
        return in_array(strtolower(self::setting($name)), ['on', 'yes', 'true'], true) || (int)self::setting($name) !== 0;
    }

    public static function warn(string $function, string $message): false {
        __tine_report(E_WARNING, "$function(): $message");
        return false;
    }

    /** Whether `$what` can be changed now. */
    public static function mayChange(string $function, string $what): bool {
        if (self::$isActive) {
            return self::warn($function, "$what cannot be changed when a session is active");
        }
        return !headers_sent() || self::warn($function, "$what cannot be changed after headers have already been sent");
    }

    public static function exchange(string $function, string $what, string $name, ?string $value): string|false {
        if ($value === null) {
            return self::setting($name);
        }
        return self::mayChange($function, $what) ? ini_set("session.$name", $value) : false;
    }

    public static function isValidId(string $id): bool {
        return $id !== '' && strlen($id) <= 256
            && strspn($id, 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789,-') === strlen($id);
    }

    public static function path(string $id): ?string {
        return self::isValidId($id) ? self::$folder . "/sess_$id" : null;
    }

    public static function lockedFile(string $id): mixed {
        if (self::$file !== null && self::$file[0] === $id) {
            return self::$file[1];
        }
        $path = self::path($id);
        if ($path === null || is_link($path)) {
            return false;
        }
        $mask = umask(0o77);
        $file = fopen($path, 'c+');
        umask($mask);
        if ($file !== false && flock($file, LOCK_EX)) {
            self::$file = [$id, $file];
        }
        return $file;
    }

    public static function handler(): SessionHandlerInterface {
        return self::$handler ??= new SessionHandler();
    }

    public static function newId(): string {
        return (string)(self::$createId === null ? bin2hex(random_bytes(16)) : (self::$createId)());
    }

    public static function exists(string $id): bool {
        if (self::$validateId !== null) {
            return (bool)(self::$validateId)($id);
        }
        return self::handler() instanceof SessionHandler ? is_file((string)self::path($id)) : self::handler()->read($id) !== '';
    }

    public static function open(string $function): bool {
        return self::handler()->open(self::setting('save_path'), self::setting('name'))
            || self::warn($function, 'Failed to initialize storage module: ' . self::module());
    }

    public static function module(): string {
        return self::setting('save_handler') . ' (path: ' . self::setting('save_path') . ')';
    }

    public static function read(string $function): bool {
        $data = self::handler()->read(self::$id);
        if (!is_string($data)) {
            self::close();
            return self::warn($function, 'Failed to read session data: ' . self::module());
        }
        self::$data = $data;
        return true;
    }

    public static function write(string $function): void {
        $data = is_array($_SESSION ?? null) ? (string)self::encode($function) : null;
        $isSame = $data === self::$data && self::flag('lazy_write') && self::$touch !== null;
        if ($data !== null && !($isSame ? (self::$touch)(self::$id, $data) : self::handler()->write(self::$id, $data))) {
            self::warn($function, 'Failed to write session data: ' . self::module());
        }
    }

    public static function close(): bool {
        self::$isActive = false;
        self::handler()->close();
        return true;
    }

    private static function isPlain(): bool {
        $handler = self::setting('serialize_handler');
        return $handler === 'php' ? false : $handler === 'php_serialize' || throw new Error("Tine does not support session.serialize_handler=$handler");
    }

    public static function encode(string $function): string|false {
        if (self::isPlain()) {
            return serialize($_SESSION);
        }
        $variables = $_SESSION;
        foreach ($variables as $name => $_) {
            if (is_int($name)) {
                self::warn($function, "Skipping numeric key $name");
                unset($variables[$name]);
            } elseif (str_contains($name, '|')) {
                return self::warn($function, "Failed to write session data. Data contains invalid key \"$name\"");
            }
        }
        return $variables === [] ? false : __tine_session_from_array(serialize($variables)) ?? false;
    }

    public static function decode(string $function, string $data): bool {
        $isPlain = self::isPlain() && $data !== '';
        $variables = @unserialize($isPlain ? $data : __tine_session_to_array($data) ?? '');
        if (!is_array($variables)) {
            session_destroy();
            $_SESSION = [];
            return self::warn($function, 'Failed to decode session object. Session has been destroyed');
        }
        $_SESSION = $isPlain ? $variables : array_replace($_SESSION ?? [], $variables);
        return true;
    }

    /** It takes the place of one that this request has set already. */
    public static function sendCookie(): void {
        $name = self::setting('name');
        $others = array_filter(headers_list(), static fn (string $line): bool => stripos($line, 'Set-Cookie:') === 0
            && !str_starts_with($line, "Set-Cookie: $name="));
        header_remove('Set-Cookie');
        foreach ($others as $line) {
            header($line, false);
        }
        $options = session_get_cookie_params();
        $options['expires'] = $options['lifetime'] > 0 ? time() + $options['lifetime'] : 0;
        unset($options['lifetime']);
        setcookie($name, self::$id, $options);
    }

    public static function sendCacheHeaders(): void {
        [$limiter, $age] = [strtolower(self::setting('cache_limiter')), (int)self::setting('cache_expire') * 60];
        if ($limiter === 'nocache' || $limiter === 'private') {
            header('Expires: Thu, 19 Nov 1981 08:52:00 GMT');
        } elseif ($limiter === 'public') {
            header('Expires: ' . gmdate('D, d M Y H:i:s', time() + $age) . ' GMT');
        }
        if ($limiter === 'nocache') {
            header('Cache-Control: no-store, no-cache, must-revalidate');
            header('Pragma: no-cache');
        } elseif (in_array($limiter, ['public', 'private', 'private_no_expire'], true)) {
            header('Cache-Control: ' . ($limiter === 'public' ? 'public' : 'private') . ", max-age=$age");
        }
    }
}

function session_start(array $options = []): bool {
    if (__TineSession::$isActive) {
        __tine_report(E_NOTICE, 'session_start(): Ignoring session_start() because a session is already active');
        return true;
    }
    if (__TineSession::flag('use_cookies') && headers_sent()) {
        return __TineSession::warn('session_start', 'Session cannot be started after headers have already been sent');
    }
    foreach ($options as $name => $value) {
        if ($name !== 'read_and_close' && ini_set("session.$name", $value) === false) {
            __TineSession::warn('session_start', "Setting option \"$name\" failed");
        }
    }
    if (__TineSession::$handler === null && __TineSession::setting('save_handler') !== 'files') {
        return __TineSession::warn('session_start', 'Cannot find session save handler "' . __TineSession::setting('save_handler') . '"');
    }
    $cookie = __TineSession::flag('use_cookies') ? $_COOKIE[__TineSession::setting('name')] ?? null : null;
    if (__TineSession::$id === '' && is_string($cookie) && __TineSession::isValidId($cookie)) {
        __TineSession::$id = $cookie;
    }
    if (!__TineSession::open('session_start')) {
        return false;
    }
    __TineSession::$isActive = true;
    if (__TineSession::$id === '' || __TineSession::flag('use_strict_mode') && !__TineSession::exists(__TineSession::$id)) {
        __TineSession::$id = __TineSession::newId();
    }
    if (__TineSession::flag('use_cookies') && __TineSession::$id !== $cookie) {
        __TineSession::sendCookie();
    }
    if (!__TineSession::read('session_start')) {
        return false;
    }
    if (random_int(1, max(1, (int)__TineSession::setting('gc_divisor'))) <= (int)__TineSession::setting('gc_probability')) {
        session_gc();
    }
    $_SESSION = [];
    if (!__TineSession::decode('session_start', (string)__TineSession::$data)) {
        return false;
    }
    if (!headers_sent()) {
        __TineSession::sendCacheHeaders();
    }
    __tine_session_at_end(session_write_close(...));
    return empty($options['read_and_close']) || __TineSession::close();
}

function session_write_close(): bool {
    if (!__TineSession::$isActive) {
        return false;
    }
    try {
        __TineSession::write('session_write_close');
    } finally {
        __TineSession::close();
    }
    return true;
}

function session_commit(): bool {
    return session_write_close();
}

function session_register_shutdown(): void {
    register_shutdown_function(static fn () => register_shutdown_function(session_write_close(...)));
}

function session_abort(): bool {
    return __TineSession::$isActive && __TineSession::close();
}

function session_reset(): bool {
    if (!__TineSession::$isActive || !__TineSession::read('session_reset')) {
        return false;
    }
    $_SESSION = [];
    return __TineSession::decode('session_reset', (string)__TineSession::$data);
}

function session_unset(): bool {
    if (__TineSession::$isActive) {
        $_SESSION = [];
    }
    return __TineSession::$isActive;
}

function session_destroy(): bool {
    if (!__TineSession::$isActive) {
        return __TineSession::warn('session_destroy', 'Trying to destroy uninitialized session');
    }
    $isGone = __TineSession::handler()->destroy(__TineSession::$id)
        || __TineSession::warn('session_destroy', 'Session object destruction failed');
    __TineSession::close();
    __TineSession::$id = '';
    return $isGone;
}

function session_regenerate_id(bool $delete_old_session = false): bool {
    if (!__TineSession::$isActive || headers_sent()) {
        $reason = __TineSession::$isActive ? 'after headers have already been sent' : 'when there is no active session';
        return __TineSession::warn('session_regenerate_id', "Session ID cannot be regenerated $reason");
    }
    __TineSession::$data = null;
    if ($delete_old_session) {
        __TineSession::handler()->destroy(__TineSession::$id);
    } else {
        __TineSession::write('session_regenerate_id');
    }
    __TineSession::close();
    if (!__TineSession::open('session_regenerate_id')) {
        return false;
    }
    __TineSession::$isActive = true;
    __TineSession::$id = __TineSession::newId();
    if (__TineSession::flag('use_cookies')) {
        __TineSession::sendCookie();
    }
    $isRead = __TineSession::read('session_regenerate_id');
    __TineSession::$data = null;
    return $isRead;
}

function session_status(): int {
    return __TineSession::$isActive ? PHP_SESSION_ACTIVE : PHP_SESSION_NONE;
}

function session_id(?string $id = null): string|false {
    $previous = __TineSession::$id;
    if ($id !== null && (__TineSession::$isActive || __TineSession::flag('use_cookies')) && !__TineSession::mayChange('session_id', 'Session ID')) {
        return false;
    }
    __TineSession::$id = $id ?? $previous;
    return $previous;
}

function session_create_id(string $prefix = ''): string|false {
    if ($prefix !== '' && !__TineSession::isValidId($prefix)) {
        $allowed = 'Only the A-Z, a-z, 0-9, "-", and "," characters are allowed';
        return __TineSession::warn('session_create_id', "Prefix cannot contain special characters. $allowed");
    }
    return $prefix . __TineSession::newId();
}

function session_name(?string $name = null): string|false {
    return __TineSession::exchange('session_name', 'Session name', 'name', $name);
}

function session_save_path(?string $path = null): string|false {
    return __TineSession::exchange('session_save_path', 'Session save path', 'save_path', $path);
}

function session_module_name(?string $module = null): string|false {
    return __TineSession::exchange('session_module_name', 'Session save handler module', 'save_handler', $module);
}

function session_cache_limiter(?string $value = null): string|false {
    return __TineSession::exchange('session_cache_limiter', 'Session cache limiter', 'cache_limiter', $value);
}

function session_cache_expire(?int $value = null): int|false {
    $previous = __TineSession::exchange('session_cache_expire', 'Session cache expiration', 'cache_expire', $value === null ? null : "$value");
    return $previous === false ? false : (int)$previous;
}

function session_encode(): string|false {
    return isset($_SESSION) ? __TineSession::encode('session_encode') : __TineSession::warn('session_encode', 'Cannot encode non-existent session');
}

function session_decode(string $data): bool {
    if (!__TineSession::$isActive) {
        return __TineSession::warn('session_decode', 'Session data cannot be decoded when there is no active session');
    }
    return __TineSession::decode('session_decode', $data);
}

function session_gc(): int|false {
    if (!__TineSession::$isActive) {
        return __TineSession::warn('session_gc', 'Session cannot be garbage collected when there is no active session');
    }
    $count = __TineSession::handler()->gc((int)__TineSession::setting('gc_maxlifetime'));
    return $count === false ? false : (int)$count;
}

function session_get_cookie_params(): array {
    return [
        'lifetime' => (int)__TineSession::setting('cookie_lifetime'),
        'path' => __TineSession::setting('cookie_path'),
        'domain' => __TineSession::setting('cookie_domain'),
        'secure' => __TineSession::flag('cookie_secure'),
        'partitioned' => __TineSession::flag('cookie_partitioned'),
        'httponly' => __TineSession::flag('cookie_httponly'),
        'samesite' => __TineSession::setting('cookie_samesite'),
    ];
}

function session_set_cookie_params(
    array|int $lifetime_or_options,
    ?string $path = null,
    ?string $domain = null,
    ?bool $secure = null,
    ?bool $httponly = null,
): bool {
    if (!__TineSession::mayChange('session_set_cookie_params', 'Session cookie parameters')) {
        return false;
    }
    $options = is_array($lifetime_or_options) ? $lifetime_or_options
        : ['lifetime' => $lifetime_or_options, 'path' => $path, 'domain' => $domain, 'secure' => $secure, 'httponly' => $httponly];
    foreach ($options as $name => $value) {
        if ($value !== null && ini_set('session.cookie_' . strtolower((string)$name), is_bool($value) ? (int)$value : $value) === false) {
            __TineSession::warn('session_set_cookie_params', "Argument #1 (\$lifetime_or_options) contains an unrecognized key \"$name\"");
        }
    }
    return true;
}

function session_set_save_handler(
    $open,
    $close = true,
    ?callable $read = null,
    ?callable $write = null,
    ?callable $destroy = null,
    ?callable $gc = null,
    ?callable $create_sid = null,
    ?callable $validate_sid = null,
    ?callable $update_timestamp = null,
): bool {
    if (!__TineSession::mayChange('session_set_save_handler', 'Session save handler')) {
        return false;
    }
    if ($read !== null) {
        __TineSession::$handler = new __TineSessionFunctions([$open(...), $close(...), $read(...), $write(...), $destroy(...), $gc(...)]);
        __TineSession::$createId = $create_sid === null ? null : $create_sid(...);
        __TineSession::$validateId = $validate_sid === null ? null : $validate_sid(...);
        __TineSession::$touch = $update_timestamp === null ? null : $update_timestamp(...);
    } elseif ($open instanceof SessionHandlerInterface) {
        __TineSession::$handler = $open;
        __TineSession::$createId = $open instanceof SessionIdInterface ? $open->create_sid(...) : null;
        __TineSession::$validateId = $open instanceof SessionUpdateTimestampHandlerInterface ? $open->validateId(...) : null;
        __TineSession::$touch = $open instanceof SessionUpdateTimestampHandlerInterface ? $open->updateTimestamp(...) : null;
        if ($close) {
            session_register_shutdown();
        }
    } else {
        throw new TypeError('session_set_save_handler(): Argument #1 ($open) must be of type SessionHandlerInterface, ' . get_debug_type($open) . ' given');
    }
    ini_set('session.save_handler', 'user');
    return true;
}
