<?php

// What scripts call to tune things that a compiled command-line program does not have, and other small functions.

function gc_mem_caches(): int { return 0; }

function realpath_cache_size(): int { return 0; }

function realpath_cache_get(): array { return []; }

function linkinfo(string $path): int|false {
    $status = @lstat($path);
    $status === false && __tine_report(E_WARNING, 'linkinfo(): No such file or directory');
    return $status['dev'] ?? -1;
}

/** The entries of a file such as /etc/services, each as its words. */
function __tine_network_table(string $name): array {
    $words = static fn (string $line): array => preg_split('~[\s/]+~', explode('#', $line)[0], -1, PREG_SPLIT_NO_EMPTY);
    return array_filter(array_map($words, @file("/etc/$name") ?: []), static fn (array $entry): bool => count($entry) > 1);
}

function getservbyname(string $service, string $protocol): int|false {
    $isIt = static fn (array $entry): bool => ($entry[2] ?? '') === $protocol && in_array($service, [$entry[0], ...array_slice($entry, 3)], true);
    return (int)(array_first(array_filter(__tine_network_table('services'), $isIt))[1] ?? 0) ?: false;
}

function getservbyport(int $port, string $protocol): string|false {
    return array_first(array_filter(__tine_network_table('services'), static fn (array $entry): bool => (int)$entry[1] === ($port & 0xffff) && ($entry[2] ?? '') === $protocol))[0] ?? false;
}

function getprotobyname(string $protocol): int|false {
    $entry = array_first(array_filter(__tine_network_table('protocols'), static fn (array $entry): bool => in_array($protocol, [$entry[0], ...array_slice($entry, 2)], true)));
    return $entry === null ? false : (int)$entry[1];
}

function getprotobynumber(int $protocol): string|false {
    return array_first(array_filter(__tine_network_table('protocols'), static fn (array $entry): bool => (int)$entry[1] === $protocol))[0] ?? false;
}

function time_sleep_until(float $timestamp): bool {
    $seconds = $timestamp - microtime(true);
    if ($seconds <= 0) {
        __tine_report(E_WARNING, 'time_sleep_until(): Argument #1 ($timestamp) must be greater than or equal to the current time');
        return false;
    }
    usleep((int)ceil($seconds * 1e6));
    return true;
}

function php_strip_whitespace(string $filename): string {
    [$out, $afterSpace, $afterHeredoc] = ['', false, false];
    foreach (token_get_all((string)file_get_contents($filename)) as $token) {
        [$id, $text] = is_array($token) ? $token : [0, $token];
        if ($afterHeredoc) {
            [$out, $afterSpace] = [$out . ($id === T_WHITESPACE ? '' : $text) . "\n", true];
        } elseif ($id !== T_COMMENT && $id !== T_DOC_COMMENT) {
            [$out, $afterSpace] = [$out . ($id !== T_WHITESPACE ? $text : ($afterSpace ? '' : ' ')), $id === T_WHITESPACE];
        }
        $afterHeredoc = $id === T_END_HEREDOC;
    }
    return $out;
}

function iconv_get_encoding(string $type = 'all'): array|string|false {
    $all = array_fill_keys(['input_encoding', 'output_encoding', 'internal_encoding'], ini_get('default_charset'));
    return strtolower($type) === 'all' ? $all : $all[strtolower($type)] ?? false;
}

function mb_language(?string $language = null): string|bool {
    static $current = 'neutral';
    if ($language === null) {
        return $current;
    }
    $current = ['neutral' => 'neutral', 'uni' => 'uni', 'universal' => 'uni'][strtolower($language)]
        ?? throw new ValueError("mb_language(): Argument #1 (\$language) must be \"neutral\" or \"uni\" in Tine, \"$language\" given");
    return true;
}

function mb_http_output(?string $encoding = null): string|bool {
    static $current = 'UTF-8';
    $current = $encoding === null ? $current : ($encoding === 'pass' ? 'pass' : __tine_mb_name($encoding));
    return $encoding === null ? $current : true;
}

final class SensitiveParameterValue {
    public function __construct(private readonly mixed $value) {
    }

    public function getValue(): mixed {
        return $this->value;
    }

    public function __debugInfo(): array {
        return [];
    }
}
