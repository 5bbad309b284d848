<?php

// The URL Standard of the WHATWG.

namespace Uri\WhatWg {
    use Uri\UriComparisonMode;

    enum UrlValidationErrorType {
        case DomainToAscii; case DomainToUnicode; case DomainInvalidCodePoint; case HostInvalidCodePoint; case Ipv4EmptyPart;
        case Ipv4TooManyParts; case Ipv4NonNumericPart; case Ipv4NonDecimalPart; case Ipv4OutOfRangePart; case Ipv6Unclosed;
        case Ipv6InvalidCompression; case Ipv6TooManyPieces; case Ipv6MultipleCompression; case Ipv6InvalidCodePoint; case Ipv6TooFewPieces;
        case Ipv4InIpv6TooManyPieces; case Ipv4InIpv6InvalidCodePoint; case Ipv4InIpv6OutOfRangePart; case Ipv4InIpv6TooFewParts;
        case InvalidUrlUnit; case SpecialSchemeMissingFollowingSolidus; case MissingSchemeNonRelativeUrl; case InvalidReverseSoldius;
        case InvalidCredentials; case HostMissing; case PortOutOfRange; case PortInvalid; case FileInvalidWindowsDriveLetter;
        case FileInvalidWindowsDriveLetterHost;
    }

    final readonly class UrlValidationError {
        public function __construct(public string $context, public UrlValidationErrorType $type, public bool $failure) {}
    }

    class InvalidUrlException extends \Uri\InvalidUriException {
        public function __construct(string $message = '', public readonly array $errors = [], int $code = 0, ?\Throwable $previous = null) {
            parent::__construct($message, $code, $previous);
        }
    }

    final class Url {
        private \__TineUrl $__url;

        public function __construct(string $uri, ?Url $baseUrl = null, &$softErrors = null) {
            $this->__url = new \__TineUrl();
            $this->__url->read($uri, $baseUrl?->__url);
            $softErrors = $this->__url->errors;
        }

        public static function parse(string $uri, ?Url $baseUrl = null, &$errors = null): ?static {
            try {
                return new self($uri, $baseUrl, $errors);
            } catch (InvalidUrlException $exception) {
                $errors = $exception->errors;
                return null;
            }
        }

        private function with(string $part, string $value): static {
            $changed = clone $this;
            $changed->__url = clone $this->__url;
            $changed->__url->change($part, $value);
            return $changed;
        }

        public function getScheme(): string { return $this->__url->scheme; }
        public function withScheme(string $scheme): static { return $this->with('scheme', $scheme); }
        public function getUsername(): ?string { return $this->__url->hasCredentials() ? $this->__url->username : null; }
        public function withUsername(?string $username): static { return $this->with('username', $username ?? ''); }
        public function getPassword(): ?string { return $this->__url->hasCredentials() ? $this->__url->password : null; }
        public function withPassword(?string $password): static { return $this->with('password', $password ?? ''); }
        public function getAsciiHost(): ?string { return $this->__url->host; }
        public function getUnicodeHost(): ?string { return $this->__url->unicodeHost(); }
        public function withHost(?string $host): static { return $this->with('host', $host ?? ''); }
        public function getPort(): ?int { return $this->__url->port; }
        public function withPort(?int $port): static { return $this->with('port', (string)$port); }
        public function getPath(): string { return $this->__url->path; }
        public function withPath(string $path): static { return $this->with('path', $path); }
        public function getQuery(): ?string { return $this->__url->query; }
        public function withQuery(?string $query): static { return $this->with('query', $query ?? ''); }
        public function getFragment(): ?string { return $this->__url->fragment; }
        public function withFragment(?string $fragment): static { return $this->with('fragment', $fragment ?? ''); }
        public function toAsciiString(): string { return $this->__url->text($this->__url->host, true); }
        public function toUnicodeString(): string { return $this->__url->text($this->getUnicodeHost(), true); }
        public function resolve(string $uri, &$softErrors = null): static { return new self($uri, $this, $softErrors); }

        public function equals(Url $url, UriComparisonMode $comparisonMode = UriComparisonMode::ExcludeFragment): bool {
            $hasFragment = $comparisonMode === UriComparisonMode::IncludeFragment;
            return $this->__url->text($this->__url->host, $hasFragment) === $url->__url->text($url->__url->host, $hasFragment);
        }

        public function __serialize(): array {
            return [['uri' => $this->toAsciiString()], []];
        }

        public function __unserialize(array $data): void {
            $parsed = is_string($data[0]['uri'] ?? null) ? self::parse($data[0]['uri']) : null;
            $this->__url = $parsed?->__url ?? throw new \Exception('Invalid serialization data for Uri\WhatWg\Url object');
        }

        public function __debugInfo(): array {
            return [
                'scheme' => $this->getScheme(), 'username' => $this->getUsername(), 'password' => $this->getPassword(), 'host' => $this->getAsciiHost(),
                'port' => $this->getPort(), 'path' => $this->getPath(), 'query' => $this->getQuery(), 'fragment' => $this->getFragment(),
            ];
        }
    }
}

namespace {
    use Uri\WhatWg\{InvalidUrlException, UrlValidationError, UrlValidationErrorType as Problem};

    /** A URL record and its parser. */
    final class __TineUrl {
        private const array PORTS = ['ftp' => 21, 'file' => null, 'http' => 80, 'https' => 443, 'ws' => 80, 'wss' => 443];
        /** What each part escapes, besides controls and all that is not ASCII. */
        private const string FRAGMENT = ' "<>`', QUERY = ' "#<>', PATH = self::QUERY . '?^`{}', USER = self::PATH . '\/:;=@[\\\\\]|';

        public string $scheme = '', $username = '', $password = '';
        /** Each segment follows a slash, unless it is opaque. */
        public string $path = '';
        public ?string $host = null, $query = null, $fragment = null;
        public ?int $port = null;
        /** The latest comes first. */
        public array $errors = [];
        private bool $isOpaque = false;
        /** For errors: what is being read, and the text that follows the piece in hand. */
        private string $subject = 'URI', $after = '';

        public function text(?string $host, bool $hasFragment): string {
            $user = $this->username . ($this->password === '' ? '' : ":$this->password");
            $authority = $host === null ? (str_starts_with($this->path, '//') ? '/.' : '') : '//' . ($user === '' ? '' : "$user@") . $host . ($this->port === null ? '' : ":$this->port");
            return "$this->scheme:$authority$this->path" . ($this->query === null ? '' : "?$this->query") . ($this->fragment === null || !$hasFragment ? '' : "#$this->fragment");
        }

        public function hasCredentials(): bool {
            return $this->username !== '' || $this->password !== '';
        }

        public function unicodeHost(): ?string {
            return $this->host === null ? null : __tine_domain_to_unicode($this->host);
        }

        private function isSpecial(): bool {
            return array_key_exists($this->scheme, self::PORTS);
        }

        private function note(Problem $problem, string $context, bool $isFailure = false): void {
            // Each holds the rest of the text, so there have to be few.
            ($isFailure || count($this->errors) < 1000) && array_unshift($this->errors, new UrlValidationError($context . $this->after, $problem, $isFailure));
        }

        private function fail(?Problem $problem, string $context = ''): never {
            $problem === null || $this->note($problem, $context, true);
            throw new InvalidUrlException("The specified $this->subject is malformed" . ($problem === null ? '' : " ($problem->name)"), $this->errors);
        }

        private function withoutBreaks(string $text): string {
            $at = strcspn($text, "\t\r\n");
            $at < strlen($text) && $this->note(Problem::InvalidUrlUnit, substr($text, $at));
            return str_replace(["\t", "\r", "\n"], '', $text);
        }

        private function escaped(string $text, string $set, bool $isChecked = true): string {
            preg_match_all('/[\0- "#<>[\\\\\]^`{|}\x7f]|%(?![\da-fA-F]{2})/', $isChecked ? $text : '', $faults, PREG_OFFSET_CAPTURE);
            foreach (array_slice($faults[0], 0, 1000) as [, $at]) {
                $this->note(Problem::InvalidUrlUnit, substr($text, $at));
            }
            return preg_replace_callback("/[\\0-\\x1f\\x7f-\\xff$set]/", static fn (array $byte): string => sprintf('%%%02X', ord($byte[0])), $text);
        }

        public function read(string $input, ?self $base): void {
            $trimmed = trim($input, "\0.. ");
            $trimmed === $input || $this->note(Problem::InvalidUrlUnit, $input);
            preg_match('/^(?:([a-zA-Z][a-zA-Z\d+.-]*):)?([^?#]*)((?:\?([^#]*))?(?:#(.*))?)/s', $this->withoutBreaks($trimmed), $found, PREG_UNMATCHED_AS_NULL);
            [, $scheme, $rest, $this->after, $query, $fragment] = $found;
            if ($scheme === null && ($base === null || $base->isOpaque && !str_starts_with($found[0], '#'))) {
                $this->fail(Problem::MissingSchemeNonRelativeUrl, $rest);
            }
            $this->scheme = strtolower($scheme ?? $base->scheme);
            $base = $scheme === null || $this->isSpecial() && $base?->scheme === $this->scheme ? $base : null;
            $slashes = strspn($rest, $this->isSpecial() ? '/\\' : '/');
            if ($this->isSpecial() && ($scheme !== null && !str_starts_with($rest, '//') || $slashes > 2 && $this->scheme !== 'file')) {
                $this->note(Problem::SpecialSchemeMissingFollowingSolidus, $rest);
            }
            if ($this->scheme === 'file') {
                $this->readFile($rest, $slashes, $base);
            } elseif ($slashes >= 2 || $this->isSpecial() && $base === null) {
                $this->readAuthority(substr($rest, $this->isSpecial() ? $slashes : 2));
            } elseif ($base !== null) {
                [$this->username, $this->password, $this->host, $this->port, $this->isOpaque] = [$base->username, $base->password, $base->host, $base->port, $base->isOpaque];
                $slashes === 1 ? $this->readPath(substr($rest, 1)) : $this->readRelative($rest, $base);
            } elseif ($slashes === 1) {
                $this->readPath(substr($rest, 1));
            } else {
                [$this->path, $this->isOpaque] = [$this->escaped($rest, ''), true];
            }
            $this->after = $fragment === null ? '' : "#$fragment";
            $this->query = $query === null ? $this->query : $this->escaped($query, self::QUERY . ($this->isSpecial() ? "'" : ''));
            $this->after = '';
            $this->fragment = $fragment === null ? null : $this->escaped($fragment, self::FRAGMENT);
        }

        private function readRelative(string $rest, self $base): void {
            [$this->path, $this->query] = [$base->path, $rest === '' ? $base->query : null];
            if ($rest !== '') {
                $this->shorten();
                $this->readPath($rest);
            }
        }

        private function readFile(string $rest, int $slashes, ?self $base): void {
            $this->host = $slashes >= 2 ? '' : $base->host ?? '';
            $rest = substr($rest, min($slashes, 2));
            $hasDrive = preg_match('~^[a-zA-Z][:|](?:[/\\\\]|$)~D', $rest);
            if ($hasDrive) {
                $slashes >= 2 && $this->note(Problem::FileInvalidWindowsDriveLetterHost, $rest);
                $slashes === 0 && $base !== null && $this->note(Problem::FileInvalidWindowsDriveLetter, $rest);
            } elseif ($slashes >= 2) {
                $length = strcspn($rest, '/\\');
                $this->readHost(substr($rest, 0, $length), substr($rest, $length));
                $rest = substr($rest, $length + 1);
            } elseif ($base !== null && $slashes === 0) {
                $this->readRelative($rest, $base);
                return;
            } elseif ($base !== null && preg_match('~^/[a-zA-Z]:(?=/|$)~D', $base->path, $drive)) {
                $this->path = $drive[0];
            }
            $this->readPath($rest);
        }

        private function readAuthority(string $rest): void {
            $length = strcspn($rest, $this->isSpecial() ? '/\\' : '/');
            [$authority, $path] = [substr($rest, 0, $length), substr($rest, $length)];
            if (($at = strrpos($authority, '@')) !== false) {
                $this->note(Problem::InvalidCredentials, substr($rest, $at));
                $user = explode(':', substr($authority, 0, $at), 2);
                [$this->username, $this->password] = [$this->escaped($user[0], self::USER, false), $this->escaped($user[1] ?? '', self::USER, false)];
                $authority = substr($authority, $at + 1);
            }
            [$host, $port] = self::splitPort($authority);
            if ($host === '' && ($this->isSpecial() || $at !== false || $port !== null)) {
                $this->fail(Problem::HostMissing, $authority . $path);
            }
            $this->readHost($host, substr($authority, strlen($host)) . $path);
            $digits = strspn($port ?? '', '0123456789');
            $digits === strlen($port ?? '') ? $this->readPort($port ?? '', $path) : $this->fail(Problem::PortInvalid, substr($port, $digits) . $path);
            ($path !== '' || $this->isSpecial()) && $this->readPath(substr($path, 1));
        }

        private static function splitPort(string $authority): array {
            preg_match('/^((?:\[[^]]*+|[^:])*+)(?::(.*))?/s', $authority, $found, PREG_UNMATCHED_AS_NULL);
            return [$found[1], $found[2]];
        }

        private function readPort(string $digits, string $following): void {
            (float)$digits <= 65535 || $this->fail(Problem::PortOutOfRange, $following);
            $this->port = $digits === '' || (int)$digits === (self::PORTS[$this->scheme] ?? null) ? null : (int)$digits;
        }

        private function shorten(): void {
            $isDrive = $this->scheme === 'file' && preg_match('~^/[a-zA-Z]:$~D', $this->path);
            $this->path = $isDrive ? $this->path : substr($this->path, 0, (int)strrpos($this->path, '/'));
        }

        /** Adds segments. */
        private function readPath(string $text): void {
            if ($this->isSpecial() && str_contains($text, '\\')) {
                $this->note(Problem::InvalidReverseSoldius, strstr($text, '\\'));
                $text = strtr($text, '\\', '/');
            }
            $segments = explode('/', $this->escaped($text, self::PATH));
            foreach ($segments as $index => $segment) {
                $dots = str_ireplace('%2e', '.', $segment);
                $dots === '..' && $this->shorten();
                if ($this->scheme === 'file' && $this->path === '' && preg_match('/^[a-zA-Z]\|$/D', $segment)) {
                    $segment[1] = ':';
                }
                $this->path .= $dots !== '.' && $dots !== '..' ? "/$segment" : ($index === count($segments) - 1 ? '/' : '');
            }
        }

        private function readHost(string $text, string $following): void {
            [$after, $this->after] = [$this->after, $following . $this->after];
            if (str_starts_with($text, '[')) {
                $this->host = str_ends_with($text, ']') ? $this->ipv6(substr($text, 1, -1)) : $this->fail(Problem::Ipv6Unclosed, $text[-1]);
            } elseif (!$this->isSpecial()) {
                $fault = strpbrk($text, "\0\t\n\r #/:<>?@[\\]^|");
                $this->host = $fault === false ? $this->escaped($text, '') : $this->fail(Problem::HostInvalidCodePoint, $fault);
            } else {
                $domain = $text === '' ? '' : __tine_domain_to_ascii(rawurldecode($text)) ?? $this->fail(null);
                [$domain, $this->after] = [$domain === '' && $text !== '' ? $this->fail(null) : $domain, ''];
                preg_match('~[\0- #%/:<>?@[\\\\\]^|\x7f].*~s', $domain, $fault) && $this->fail(Problem::DomainInvalidCodePoint, $fault[0]);
                $domain = preg_match('/(?:^|\.)(?:\d+|0x[\da-f]*)\.?$/D', $domain) ? $this->ipv4($domain) : $domain;
                $this->host = $this->scheme === 'file' && $domain === 'localhost' ? '' : $domain;
            }
            $this->after = $after;
        }

        private function ipv4(string $domain): string {
            [$parts, $address] = [explode('.', preg_replace('/\.$/D', '', $domain)), 0];
            count($parts) <= 4 || $this->fail(Problem::Ipv4TooManyParts, $domain);
            $numbers = [];
            foreach ($parts as $part) {
                preg_match('/^(?:0x([\da-f]*)|0([0-7]+)|(0|[1-9]\d*))$/D', $part, $found, PREG_UNMATCHED_AS_NULL) || $this->fail(Problem::Ipv4NonNumericPart, $part);
                $found[3] === null && $this->note(Problem::Ipv4NonDecimalPart, $domain);
                $numbers[] = $found[3] === null ? ($found[1] === null ? octdec($found[2]) : hexdec($found[1])) : +$found[3];
            }
            str_ends_with($domain, '.') && $this->note(Problem::Ipv4EmptyPart, '');
            foreach ($numbers as $index => $number) {
                $bits = $index === count($numbers) - 1 ? 32 - 8 * $index : 8;
                $number < 1 << $bits || $this->fail(Problem::Ipv4OutOfRangePart, $parts[$index]);
                $number > 255 && $this->note(Problem::Ipv4OutOfRangePart, $parts[$index]);
                $address = $address << $bits | $number;
            }
            return long2ip($address);
        }

        private function ipv6(string $text): string {
            $bytes = str_contains($text, ':') && !str_contains($text, "\0") ? inet_pton($text) : false;
            $bytes === false && $this->fail(match (true) {
                (bool)preg_match('/^:(?!:)/', $text) => Problem::Ipv6InvalidCompression,
                (bool)preg_match('/^[\da-fA-F:]*?(?::::|::[\da-fA-F:]*::)/', $text) => Problem::Ipv6MultipleCompression,
                (bool)preg_match('/^(?:[\da-fA-F]{0,4}:){8}/', $text) => Problem::Ipv6TooManyPieces,
                (bool)preg_match('/^(?:[\da-fA-F]{0,4}:)*(?:0|[1-9]\d{0,2})(?:\.(?:0|[1-9]\d{0,2})){1,2}$/D', $text) => Problem::Ipv4InIpv6TooFewParts,
                (bool)preg_match('/^(?:[\da-fA-F]{0,4}:)*[\da-fA-F]{0,4}\./', $text) => Problem::Ipv4InIpv6InvalidCodePoint,
                (bool)preg_match('/^(?:(?:[\da-fA-F]{0,4}:)*[\da-fA-F]{1,4})?$/D', $text) => Problem::Ipv6TooFewPieces,
                default => Problem::Ipv6InvalidCodePoint,
            }, "$text]");
            $full = implode(':', array_map(dechex(...), unpack('n*', $bytes)));
            // The first of the longest runs of zeroes is left out.
            for ($run = 8; $run > 1 && !str_contains($full, '::'); $run--) {
                $full = preg_replace('/(?:^|:)0(?::0){' . ($run - 1) . '}(?::|$)/D', '::', $full, 1);
            }
            return "[$full]";
        }

        /** The setters of the standard, which ignore some changes. */
        public function change(string $part, string $value): void {
            [$this->subject, $this->errors] = [$part, []];
            $hasUser = ($this->host ?? '') !== '' && $this->scheme !== 'file';
            $needsHost = $this->hasCredentials() || $this->port !== null;
            $text = $this->withoutBreaks($value);
            if ($part === 'scheme') {
                $scheme = preg_match('/^([a-z][a-z\d+.-]*)(?::|$)/D', strtolower($text), $found) ? $found[1] : $this->fail(null);
                if (array_key_exists($scheme, self::PORTS) === $this->isSpecial() && !($scheme === 'file' && $needsHost) && !($this->scheme === 'file' && $this->host === '')) {
                    $this->scheme = $scheme;
                    $this->readPort((string)$this->port, '');
                }
            } elseif ($part === 'username' && $hasUser) {
                $this->username = $this->escaped($value, self::USER, false);
            } elseif ($part === 'password' && $hasUser) {
                $this->password = $this->escaped($value, self::USER, false);
            } elseif ($part === 'host' && !$this->isOpaque) {
                $host = substr($text, 0, strcspn($text, $this->isSpecial() ? '/\\?#' : '/?#'));
                [$host, $port] = $this->scheme === 'file' ? [$host, null] : self::splitPort($host);
                $host === '' && $this->scheme !== 'file' && ($this->isSpecial() || $port !== null) && $this->fail(Problem::HostMissing, $text);
                $port !== null || $host === '' && $needsHost ? $this->fail(null) : $this->readHost($host, '');
            } elseif ($part === 'port' && $hasUser) {
                str_starts_with($text, '-') ? $this->fail(null) : $this->readPort($text, '');
            } elseif ($part === 'path' && !$this->isOpaque) {
                $this->path = '';
                ($text !== '' || $this->isSpecial() || $this->host === null) && $this->readPath(substr($text, strspn($text, $this->isSpecial() ? '/\\' : '/', 0, 1)));
            } elseif ($part === 'query') {
                $this->query = $value === '' ? null : $this->escaped($this->withoutBreaks(substr($value, (int)($value[0] === '?'))), self::QUERY . ($this->isSpecial() ? "'" : ''));
            } elseif ($part === 'fragment') {
                $this->fragment = $value === '' ? null : $this->escaped($this->withoutBreaks(substr($value, (int)($value[0] === '#'))), self::FRAGMENT);
            }
        }
    }
}
