<?php

class PhpToken implements Stringable {
    final public function __construct(public int $id, public string $text, public int $line = -1, public int $pos = -1) {
    }

    /** @return static[] */
    public static function tokenize(string $code, int $flags = 0): array {
        $fields = __tine_tokens($code, $flags);
        $tokens = [];
        $position = 0;
        for ($index = 0, $count = count($fields); $index < $count; $index += 3) {
            $tokens[] = $token = new static($fields[$index], $fields[$index + 1], $fields[$index + 2], $position);
            $position += strlen($token->text);
        }
        return $tokens;
    }

    /** @param int|string|array $kind */
    public function is($kind): bool {
        if (!is_int($kind) && !is_string($kind) && !is_array($kind)) {
            throw new TypeError('PhpToken::is(): Argument #1 ($kind) must be of type string|int|array');
        }
        foreach ((array)$kind as $one) {
            if ($one === $this->id || $one === $this->text) {
                return true;
            }
        }
        return false;
    }

    public function isIgnorable(): bool {
        return $this->id === T_WHITESPACE || $this->id === T_COMMENT || $this->id === T_DOC_COMMENT || $this->id === T_OPEN_TAG;
    }

    public function getTokenName(): ?string {
        $name = $this->id < 256 ? chr($this->id) : token_name($this->id);
        return $name === 'UNKNOWN' ? null : $name;
    }

    public function __toString(): string {
        return $this->text;
    }
}
