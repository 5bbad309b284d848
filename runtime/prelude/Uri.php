<?php

namespace Uri {
    class UriException extends \Exception {}

    class UriError extends \Error {}

    class InvalidUriException extends UriException {}

    enum UriComparisonMode {
        case IncludeFragment;
        case ExcludeFragment;
    }
}

namespace Uri\Rfc3986 {
    use Uri\{InvalidUriException, UriComparisonMode};

    final class Uri {
        private const string PLAIN = '[\w.~!$&\'()*+,;=-]|%[\da-fA-F]{2}';
        private const array SYNTAX = [
            'scheme' => '[a-zA-Z][a-zA-Z\d+.-]*',
            'userinfo' => '(?:' . self::PLAIN . '|:)*+',
            'host' => '\[[\da-fA-F:.]+\]|\[[vV][\da-fA-F]+\.[\w.~!$&\'()*+,;=:-]+\]|(?:' . self::PLAIN . ')*+',
            'port' => '\d*',
            'path' => '(?:' . self::PLAIN . '|[:@\/])*+',
            'query' => '(?:' . self::PLAIN . '|[:@\/?])*+',
            'fragment' => '(?:' . self::PLAIN . '|[:@\/?])*+',
        ];

        /** As they were written, by the keys of SYNTAX. Only the path is never null. */
        private array $__parts;

        public function __construct(string $uri, ?Uri $baseUrl = null) {
            $parts = self::split($uri) ?? throw new InvalidUriException('The specified URI is malformed');
            if ($parts['port'] !== null && !is_int(+"0{$parts['port']}")) {
                throw new InvalidUriException('The port is out of range');
            }
            $this->__parts = $baseUrl === null ? $parts : self::resolved($parts, $baseUrl->__parts);
        }

        public static function parse(string $uri, ?Uri $baseUrl = null): ?static {
            try {
                return new self($uri, $baseUrl);
            } catch (InvalidUriException) {
                return null;
            }
        }

        private static function isValid(string $name, ?string $part): bool {
            $isAddress = $name !== 'host' || !preg_match('/^\[[^vV]/', $part ?? '') || str_contains($part, ':') && inet_pton(substr($part, 1, -1)) !== false;
            return $part === null || preg_match('/^(?:' . self::SYNTAX[$name] . ')$/D', $part) && $isAddress;
        }

        private static function split(string $uri): ?array {
            preg_match('~^(?:([^:/?#]*):)?(?://(?:([^/?#@]*)@)?(\[[^/?#]*\]|[^/?#:]*)(?::([^/?#]*))?)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?~s', $uri, $found, PREG_UNMATCHED_AS_NULL);
            $parts = array_combine(array_keys(self::SYNTAX), array_slice($found, 1));
            $isJoined = $parts['host'] === null || $parts['path'] === '' || $parts['path'][0] === '/';
            return $isJoined && array_all($parts, static fn (?string $part, string $name): bool => self::isValid($name, $part)) ? $parts : null;
        }

        /** RFC 3986, section 5.2. */
        private static function resolved(array $parts, array $base): array {
            if ($base['scheme'] === null) {
                throw new InvalidUriException('The specified base URI must be absolute');
            }
            if ($parts['scheme'] === null && $parts['host'] === null && $parts['path'] === '') {
                return array_replace($base, ['query' => $parts['query'] ?? $base['query'], 'fragment' => $parts['fragment']]);
            }
            if ($parts['scheme'] === null && $parts['host'] === null) {
                $folder = $base['host'] !== null && $base['path'] === '' ? '/' : preg_replace('~[^/]*$~D', '', $base['path'], 1);
                $isMerged = $parts['path'][0] !== '/';
                $path = ($isMerged ? $folder : '') . $parts['path'];
                $parts = array_replace($base, ['path' => $path, 'query' => $parts['query'], 'fragment' => $parts['fragment']]);
                // A last dot segment that has nothing before it leaves no empty segment to mark.
                $endsAtRoot = preg_match('~^(/|/.*/)\.\.?$~D', $path, $found) && in_array(self::withoutDots(['path' => $found[1]] + $parts, false), ['/', '/./'], true);
                if ($isMerged && !$endsAtRoot && preg_match($base['host'] === null ? '~^/(/|$)~D' : '~^//(/|$)~D', $dotless = self::withoutDots($parts, false))) {
                    return array_replace($parts, ['path' => ($path[0] === '/' ? '/.' : './') . $dotless]);
                }
            }
            return array_replace($parts, ['scheme' => $parts['scheme'] ?? $base['scheme'], 'path' => self::withoutDots($parts, false)]);
        }

        private static function withoutDots(array $parts, bool $isRelative): string {
            $root = str_starts_with($parts['path'], '/') ? '/' : '';
            [$kept, $segments] = [[], explode('/', substr($parts['path'], strlen($root)))];
            foreach ($segments as $index => $segment) {
                // A leading dot stays where the rest would read as a scheme or a host.
                $next = $segments[$index + 1] ?? null;
                $isNeeded = match ($segment) {
                    '.' => $kept === [] && ($next === '' && $parts['host'] === null || $isRelative && str_contains($next ?? '', ':')),
                    '..' => $isRelative && (array_last($kept) ?? '..') === '..',
                    default => true,
                };
                $segment === '..' && !$isNeeded && array_pop($kept);
                ($isNeeded || $next === null) && array_push($kept, $isNeeded ? $segment : '');
            }
            return $root . implode('/', $kept);
        }

        private static function joined(array $parts): string {
            $part = static fn (string $before, string $name, string $after = ''): string => $parts[$name] === null ? '' : $before . $parts[$name] . $after;
            if (preg_match('/^\[[^vV]/', $parts['host'] ?? '')) {
                $parts['host'] = '[' . implode(':', str_split(bin2hex(inet_pton(substr($parts['host'], 1, -1))), 4)) . ']';
            }
            $authority = $parts['host'] === null ? '' : '//' . $part('', 'userinfo', '@') . $parts['host'] . $part(':', 'port');
            return $part('', 'scheme', ':') . $authority . $parts['path'] . $part('?', 'query') . $part('#', 'fragment');
        }

        private function normalized(): array {
            $parts = [];
            foreach ($this->__parts as $name => $part) {
                $case = static fn (string $text): string => $name === 'scheme' || $name === 'host' ? strtolower($text) : $text;
                $code = static fn (array $found): string => preg_match('/[\w.~-]/', rawurldecode($found[0])) ? $case(rawurldecode($found[0])) : strtoupper($found[0]);
                $parts[$name] = $part === null ? null : preg_replace_callback('/%../', $code, $case($part));
            }
            $parts['path'] = self::withoutDots($parts, $parts['scheme'] === null && ($parts['host'] !== null || !str_starts_with($parts['path'], '/')));
            return $parts;
        }

        private function with(string $name, ?string $part): static {
            $parts = array_replace($this->__parts, [$name => $part]);
            $problem = match (true) {
                $part !== null && $parts['host'] === null && ($name === 'userinfo' || $name === 'port') => "Cannot set a $name without having a host",
                !self::isValid($name, $part) => "The specified $name is malformed",
                $parts['host'] !== null => $parts['path'] === '' || $parts['path'][0] === '/' || $name === 'host' ? null : 'The specified path is malformed',
                $name === 'host' && $parts['userinfo'] !== null => 'Cannot remove the host from a URI that has a userinfo',
                $name === 'host' && $parts['port'] !== null => 'Cannot remove the host from a URI that has a port',
                default => null,
            };
            if ($problem !== null) {
                throw new InvalidUriException($problem);
            }
            if ($name === 'host' && $this->__parts['host'] === null && $part !== null && $parts['path'] === '/') {
                $parts['path'] = '';
            }
            $parts['path'] = match (true) {
                $parts['host'] !== null => ($parts['path'] === '' || $parts['path'][0] === '/' ? '' : '/'),
                str_starts_with($parts['path'], '//') => '/.',
                default => $parts['scheme'] === null && preg_match('~^[^/]*:~', $parts['path']) ? './' : '',
            } . $parts['path'];
            $changed = clone $this;
            $changed->__parts = $parts;
            return $changed;
        }

        private static function credential(?string $userinfo, int $position): ?string {
            return $userinfo === null ? null : explode(':', $userinfo, 2)[$position] ?? '';
        }

        public function getScheme(): ?string { return $this->normalized()['scheme']; }
        public function getRawScheme(): ?string { return $this->__parts['scheme']; }
        public function withScheme(?string $scheme): static { return $this->with('scheme', $scheme); }
        public function getUserInfo(): ?string { return $this->normalized()['userinfo']; }
        public function getRawUserInfo(): ?string { return $this->__parts['userinfo']; }
        public function withUserInfo(?string $userinfo): static { return $this->with('userinfo', $userinfo); }
        public function getUsername(): ?string { return self::credential($this->getUserInfo(), 0); }
        public function getRawUsername(): ?string { return self::credential($this->getRawUserInfo(), 0); }
        public function getPassword(): ?string { return self::credential($this->getUserInfo(), 1); }
        public function getRawPassword(): ?string { return self::credential($this->getRawUserInfo(), 1); }
        public function getHost(): ?string { return $this->normalized()['host']; }
        public function getRawHost(): ?string { return $this->__parts['host']; }
        public function withHost(?string $host): static { return $this->with('host', $host); }
        public function getPort(): ?int { return ($this->__parts['port'] ?? '') === '' ? null : (int)$this->__parts['port']; }
        public function withPort(?int $port): static { return $this->with('port', $port === null ? null : (string)$port); }
        public function getPath(): string { return $this->normalized()['path']; }
        public function getRawPath(): string { return $this->__parts['path']; }
        public function withPath(string $path): static { return $this->with('path', $path); }
        public function getQuery(): ?string { return $this->normalized()['query']; }
        public function getRawQuery(): ?string { return $this->__parts['query']; }
        public function withQuery(?string $query): static { return $this->with('query', $query); }
        public function getFragment(): ?string { return $this->normalized()['fragment']; }
        public function getRawFragment(): ?string { return $this->__parts['fragment']; }
        public function withFragment(?string $fragment): static { return $this->with('fragment', $fragment); }
        public function toString(): string { return self::joined($this->normalized()); }
        public function toRawString(): string { return self::joined($this->__parts); }
        public function resolve(string $uri): static { return new self($uri, $this); }

        public function equals(Uri $uri, UriComparisonMode $comparisonMode = UriComparisonMode::ExcludeFragment): bool {
            $ignored = $comparisonMode === UriComparisonMode::ExcludeFragment ? ['fragment' => null] : [];
            return array_replace($this->normalized(), $ignored) === array_replace($uri->normalized(), $ignored);
        }

        public function __serialize(): array {
            return [['uri' => $this->toRawString()], []];
        }

        public function __unserialize(array $data): void {
            $parts = is_string($data[0]['uri'] ?? null) ? self::split($data[0]['uri']) : null;
            $this->__parts = $parts ?? throw new \Exception('Invalid serialization data for ' . self::class . ' object');
        }

        public function __debugInfo(): array {
            ['scheme' => $scheme, 'host' => $host, 'path' => $path, 'query' => $query, 'fragment' => $fragment] = $this->__parts;
            return [
                'scheme' => $scheme, 'username' => $this->getRawUsername(), 'password' => $this->getRawPassword(), 'host' => $host,
                'port' => $this->getPort(), 'path' => $path, 'query' => $query, 'fragment' => $fragment,
            ];
        }
    }
}
