<?php

// What scripts call to tune things that a compiled command-line program does not have, and other small functions.

function gc_mem_caches(): int { return 0; }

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
