<?php // tine:polyfill

namespace Tine\Polyfills;

/**
 * PHP would run the call in `fork(f($x))` before `fork`, so files are changed as they are loaded. Lines keep their numbers.
 *
 * | Written | Becomes |
 * |---|---|
 * | `fork(f($x))` | `(forking(f(...))($x))` |
 * | `sleep(1)`, `usleep(1)` | a pause of that fork only |
 * | `require $path` | `require Rewriter::path($path, __DIR__)` |
 */
final class Rewriter extends \php_user_filter {
    private const FILTER = 'tine.forks';
    private const INCLUDES = [T_INCLUDE, T_INCLUDE_ONCE, T_REQUIRE, T_REQUIRE_ONCE];
    private const OPENING = ['(', '[', '{', T_DOLLAR_OPEN_CURLY_BRACES, T_ATTRIBUTE];
    private const CLOSING = [')', ']', '}'];
    private const BEFORE_NO_CALL = [T_OBJECT_OPERATOR, T_NULLSAFE_OBJECT_OPERATOR, T_DOUBLE_COLON, T_FUNCTION, T_NEW];

    private string $source = '';

    /** What to include in place of `$path`, from a file in `$folder`. */
    public static function path(mixed $path, string $folder): mixed {
        if (!is_string($path) || $path === '' || str_contains($path, '://') || str_contains($path, "\0")) {
            return $path;
        }
        $file = stream_resolve_include_path($path);
        $file = $file === false && !preg_match('~^\.{0,2}/~', $path) ? realpath("$folder/$path") : $file;
        if ($file === false || !is_file($file)) {
            return $path;
        }
        stream_filter_register(self::FILTER, self::class);
        return 'php://filter/read=' . self::FILTER . "/resource=$file";
    }

    public function filter($in, $out, &$consumed, bool $closing): int {
        while ($bucket = stream_bucket_make_writeable($in)) {
            $this->source .= $bucket->data;
            $consumed += $bucket->datalen;
        }
        if (!$closing || $this->source === '') {
            return PSFS_FEED_ME;
        }
        stream_bucket_append($out, stream_bucket_new($this->stream, self::rewrite($this->source)));
        $this->source = '';
        return PSFS_PASS_ON;
    }

    public static function rewrite(string $source): string {
        try {
            $all = \PhpToken::tokenize($source, TOKEN_PARSE);
        } catch (\CompileError) {
            return $source;
        }
        $tokens = array_values(array_filter($all, static fn(\PhpToken $token): bool => !$token->isIgnorable()));
        $texts = array_column($tokens, 'text', 'pos');
        $declared = self::declaredFunctions($tokens);
        foreach ($tokens as $index => $token) {
            if ($token->is(T_HALT_COMPILER)) {
                // The file reads itself by offset.
                return $source;
            }
            if ($token->is(self::INCLUDES)) {
                $texts[$token->pos] .= ' \\' . self::class . '::path(';
                $texts[$tokens[self::end($tokens, $index + 1) - 1]->pos] .= ', __DIR__)';
            }
            $name = strtolower(ltrim($token->text, '\\'));
            if (!$token->is([T_STRING, T_NAME_FULLY_QUALIFIED]) || !self::isSymbol($tokens[$index + 1] ?? $token, ['('])
                || ($tokens[$index - 1] ?? $token)->is(self::BEFORE_NO_CALL) || isset($declared[strtolower($token->text)])) {
                continue;
            }
            if ($name === 'sleep' || $name === 'usleep') {
                $texts[$token->pos] = '\\' . __NAMESPACE__ . "\\$name";
            } elseif ($name === 'fork') {
                self::rewriteFork($tokens, $index, $texts);
            }
        }
        return implode(array_map(static fn(\PhpToken $token): string => $texts[$token->pos] ?? $token->text, $all));
    }

    /** @param \PhpToken[] $tokens */
    private static function rewriteFork(array $tokens, int $index, array &$texts): void {
        [$end, $arguments, $isNullsafe] = [self::end($tokens, $index + 2), null, false];
        for ($at = $index + 2; $at < $end; $at = self::skip($tokens, $at)) {
            $arguments = self::isSymbol($tokens[$at], ['(']) ? $at : null;
            $isNullsafe = $isNullsafe || $tokens[$at]->is(T_NULLSAFE_OBJECT_OPERATOR);
        }
        if ($arguments === null || $arguments === $index + 2) {
            return;
        }
        $texts[$tokens[$index]->pos] = '';
        if ($isNullsafe) {
            // PHP makes no closure of `?->`.
            $texts[$tokens[$index + 1]->pos] = '\\' . Scheduler::class . '::start(fn() => ';
            return;
        }
        $texts[$tokens[$index + 1]->pos] = '(\\' . __NAMESPACE__ . '\\forking(';
        $texts[$tokens[$arguments]->pos] = '(...))(';
        if (self::isSymbol($tokens[$end], [','])) {
            $texts[$tokens[$end]->pos] = '';
        }
    }

    /** The names of the file's functions, which win over the built-in ones. Methods do not count. */
    private static function declaredFunctions(array $tokens): array {
        $names = [];
        for ($at = 0; $at < count($tokens); $at++) {
            if ($tokens[$at]->is([T_CLASS, T_TRAIT, T_INTERFACE, T_ENUM])) {
                for (; !self::isSymbol($tokens[$at], ['{']); $at = self::skip($tokens, $at));
                $at = self::skip($tokens, $at) - 1;
            } elseif ($tokens[$at]->is(T_FUNCTION)) {
                $names[strtolower($tokens[$at + 1]->text)] = true;
            }
        }
        return $names;
    }

    /** The index after the expression that starts at `$at`. */
    private static function end(array $tokens, int $at): int {
        for ($conditions = 0; !self::isSymbol($tokens[$at], [...self::CLOSING, ';', ',', T_CLOSE_TAG, T_AS, T_DOUBLE_ARROW]); $at = self::skip($tokens, $at)) {
            $conditions += (int)self::isSymbol($tokens[$at], ['?']) - (int)self::isSymbol($tokens[$at], [':']);
            if ($conditions < 0) {
                break;
            }
        }
        return $at;
    }

    /** The index after the token at `$at` or, if that is a bracket, after its partner. */
    private static function skip(array $tokens, int $at): int {
        $depth = 0;
        do {
            $depth += (int)self::isSymbol($tokens[$at], [...self::OPENING, T_CURLY_OPEN]) - (int)self::isSymbol($tokens[$at], self::CLOSING);
            $at++;
        } while ($depth > 0);
        return $at;
    }

    /** `PhpToken::is()` would also match a piece of a string that has the same text. */
    private static function isSymbol(\PhpToken $token, array $kinds): bool {
        return in_array($token->id < 256 ? $token->text : $token->id, $kinds, true);
    }
}
