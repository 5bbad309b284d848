<?php

// What the head of an image file says.

final class __TineImage {
    /** The media type and the extension, by the `IMAGETYPE_` constants. */
    public const array TYPES = [
        1 => ['image/gif', 'gif'], ['image/jpeg', 'jpeg'], ['image/png', 'png'], ['application/x-shockwave-flash', 'swf'], ['image/psd', 'psd'],
        ['image/bmp', 'bmp'], ['image/tiff', 'tiff'], ['image/tiff', 'tiff'], [null, 'jpc'], ['image/jp2', 'jp2'], [null, 'jpx'], [null, 'jb2'],
        ['application/x-shockwave-flash', 'swf'], ['image/iff', 'iff'], ['image/vnd.wap.wbmp', 'bmp'], ['image/xbm', 'xbm'],
        ['image/vnd.microsoft.icon', 'ico'], ['image/webp', 'webp'], ['image/avif', 'avif'], ['image/heif', 'heif'], ['image/svg+xml', 'svg'],
    ];

    public static function describe(string $bytes, string $function, string $name, ?array &$segments): array|false {
        $starts = static fn (string ...$marks): bool => array_any($marks, static fn (string $mark, int $_): bool => str_starts_with($bytes, $mark));
        $report = static function (int $level, string $problem) use ($function): array {
            __tine_report($level, "$function(): $problem");
            return [0, null];
        };
        $unreadable = static fn (): array => $report(E_NOTICE, 'Error reading from ' . explode("\0", $name)[0] . '!');
        [$type, $found] = match (true) {
            $starts('GIF') => [IMAGETYPE_GIF, strlen($bytes) < 11 ? null : self::fields('vwidth/vheight', $bytes, 6, 4) + ['bits' => (ord($bytes[10]) & 7) + 1, 'channels' => 3]],
            $starts("\xff\xd8\xff") => [IMAGETYPE_JPEG, self::jpeg($bytes, $segments, $report)],
            $starts("\x89PNG\r\n\x1a\n") => [IMAGETYPE_PNG, self::fields('Nwidth/Nheight/Cbits', $bytes, 16, 9)],
            $starts("\x89PN") => strlen($bytes) < 8 ? $unreadable() : $report(E_WARNING, 'PNG file corrupted by ASCII conversion'),
            $starts('8BP') => [IMAGETYPE_PSD, self::fields('Nheight/Nwidth', $bytes, 14, 8)],
            $starts('BM') && strlen($bytes) > 2 => [IMAGETYPE_BMP, self::bmp($bytes)],
            $starts('RIF') => strlen($bytes) < 12 ? $unreadable() : [IMAGETYPE_WEBP, self::webp($bytes)],
            $starts("II*\0") => [IMAGETYPE_TIFF_II, self::tiff($bytes, 'v', 'V')],
            $starts("MM\0*") => [IMAGETYPE_TIFF_MM, self::tiff($bytes, 'n', 'N')],
            $starts("\0\0\1\0") => [IMAGETYPE_ICO, self::icon($bytes)],
            $starts('FWS', 'CWS', "\xff\x4f\xff", 'FORM', "\0\0\0\x0cjP  ") => throw new Error("$function(): Tine does not support Flash, IFF and JPEG 2000"),
            (bool)preg_match('/^....ftyp(?:....){0,32}?(?:(avi[fs])|mif1(?!(?:....){0,8}avi[fs])|hei[cx])/s', $bytes, $brand)
                => [isset($brand[1]) ? IMAGETYPE_AVIF : IMAGETYPE_HEIF, self::heif($bytes)],
            strlen($bytes) >= 4 && ($size = self::wbmp($bytes)) !== null => [IMAGETYPE_WBMP, $size],
            strlen($bytes) < 12 => $unreadable(),
            preg_match('/^#define \S*width +(\d+)/m', $bytes, $width) && preg_match('/^#define \S*height +(\d+)/m', $bytes, $height)
                => [IMAGETYPE_XBM, ['width' => (int)$width[1], 'height' => (int)$height[1]]],
            default => [IMAGETYPE_SVG, self::svg($bytes)],
        };
        if ($found === null) {
            return false;
        }
        $units = ['width_unit' => $found['width_unit'] ?? 'px', 'height_unit' => $found['height_unit'] ?? 'px'];
        $attributes = array_values($units) === ['px', 'px'] ? ["width=\"{$found['width']}\" height=\"{$found['height']}\""] : [];
        $depth = array_filter(['bits' => $found['bits'] ?? 0, 'channels' => $found['channels'] ?? 0]);
        return [$found['width'], $found['height'], $type, ...$attributes, ...$depth, 'mime' => image_type_to_mime_type($type), ...$units];
    }

    /** Null if the file ends before `$length` bytes. */
    private static function fields(string $format, string $bytes, int $at, int $length): ?array {
        return $at + $length > strlen($bytes) ? null : unpack($format, $bytes, $at);
    }

    private static function jpeg(string $bytes, ?array &$segments, Closure $report): ?array {
        [$found, $at] = [null, 2];
        while (($mark = strpos($bytes, "\xff", min($at, strlen($bytes)))) !== false) {
            $mark > $at && $report(E_WARNING, 'Corrupt JPEG data: ' . ($mark - $at) . ' extraneous bytes before marker');
            $at = $mark + strspn($bytes, "\xff", $mark) + 1;
            [$kind, $length] = [ord($bytes[$at - 1] ?? "\xd9"), self::fields('n', $bytes, $at, 2)[1] ?? 0];
            if ($found === null && $kind >> 4 === 0xc && !in_array($kind, [0xc4, 0xc8, 0xcc], true)) {
                $found = unpack('Cbits/nheight/nwidth/Cchannels', str_pad(substr($bytes, $at + 2, 6), 6, "\0"));
            } elseif ($segments !== null && $kind >> 4 === 0xe && $length >= 2 && $at + $length <= strlen($bytes)) {
                $segments['APP' . ($kind & 15)] ??= substr($bytes, $at + 2, $length - 2);
            }
            if ($kind === 0xd9 || $kind === 0xda || $length < 2 || $found !== null && $segments === null) {
                break;
            }
            $at += $length;
        }
        return $found;
    }

    private static function bmp(string $bytes): ?array {
        $size = self::fields('V', $bytes, 14, 16)[1] ?? 0;
        if ($size === 12) {
            return unpack('vwidth/vheight', $bytes, 18);
        }
        $found = $size > 12 && ($size <= 64 || $size === 108 || $size === 124) ? unpack('Vwidth/lheight/x2/vbits', $bytes, 18) : null;
        return $found === null ? null : ['height' => abs($found['height'])] + $found;
    }

    private static function webp(string $bytes): ?array {
        $bits = static fn (int $at, int $skipped, int $count): int => unpack('V', substr($bytes, $at, 4) . "\0")[1] >> $skipped & (1 << $count) - 1;
        return match (strlen($bytes) < 30 ? '' : substr($bytes, 8, 8)) {
            'WEBPVP8 ' => ['width' => $bits(26, 0, 14), 'height' => $bits(26, 16, 14), 'bits' => 8],
            'WEBPVP8L' => ['width' => $bits(21, 0, 14) + 1, 'height' => $bits(21, 14, 14) + 1, 'bits' => 8],
            'WEBPVP8X' => ['width' => $bits(24, 0, 24) + 1, 'height' => $bits(27, 0, 24) + 1, 'bits' => 8],
            default => null,
        };
    }

    private static function tiff(string $bytes, string $short, string $long): ?array {
        $at = self::fields($long, $bytes, 4, 4)[1] ?? strlen($bytes);
        [$count, $found] = [self::fields($short, $bytes, $at, 2)[1] ?? 0, []];
        for ($at += 2; $count > 0 && $at + 12 * $count + 4 <= strlen($bytes); $at += 12, $count--) {
            ['tag' => $tag, 'type' => $type] = unpack("{$short}tag/{$short}type", $bytes, $at);
            $name = [0x100 => 'width', 0xa002 => 'width', 0x101 => 'height', 0xa003 => 'height'][$tag] ?? null;
            $format = [1 => 'C', 6 => 'C', 3 => $short, 8 => $short, 4 => $long, 9 => $long][$type] ?? null;
            if ($name !== null && $format !== null) {
                $found[$name] = unpack($format, $bytes, $at + 8)[1];
            }
        }
        return count(array_filter($found)) === 2 ? $found : null;
    }

    /** The last of the deepest images. */
    private static function icon(string $bytes): ?array {
        [$count, $best] = [self::fields('v', $bytes, 4, 2)[1] ?? 0, ['width' => 256, 'height' => 256, 'bits' => 0]];
        for ($index = 0; $index < $count && ($entry = self::fields('Cwidth/Cheight/x4/vbits', $bytes, 6 + 16 * $index, 16)); $index++) {
            $best = $entry['bits'] >= $best['bits'] ? ['width' => $entry['width'] ?: 256, 'height' => $entry['height'] ?: 256] + $entry : $best;
        }
        return $count >= 1 && $count <= 1024 ? $best : null;
    }

    /** The boxes of ISO 14496-12 in these bytes, each as its type and contents. */
    private static function boxes(string $bytes): array {
        for ($boxes = [], $at = 0; ($box = self::fields('Nsize/a4type', $bytes, $at, 8)) && $box['size'] >= 8; $at += $box['size']) {
            $boxes[] = [$box['type'], substr($bytes, $at + 8, $box['size'] - 8)];
        }
        return $boxes;
    }

    /** From the properties of the primary item. */
    private static function heif(string $bytes): ?array {
        $meta = array_column(self::boxes(substr(array_column(self::boxes($bytes), 1, 0)['meta'] ?? '', 4)), 1, 0);
        $parts = array_column(self::boxes($meta['iprp'] ?? ''), 1, 0);
        [$properties, $links, $found] = [self::boxes($parts['ipco'] ?? ''), str_pad($parts['ipma'] ?? '', 8, "\0"), []];
        [$idSize, $linkSize] = [$links[0] === "\0" ? 2 : 4, 1 + (ord($links[3]) & 1)];
        for ($at = 8; $at + $idSize < strlen($links); $at += $idSize + 1 + $count * $linkSize) {
            [$id, $count] = [hexdec(bin2hex(substr($links, $at, $idSize))), ord($links[$at + $idSize])];
            $isPrimary = $id === hexdec(bin2hex(substr($meta['pitm'] ?? '', 4)));
            foreach ($isPrimary ? str_split(substr($links, $at + $idSize + 1, $count * $linkSize), $linkSize) : [] as $link) {
                [$type, $contents] = $properties[(hexdec(bin2hex($link)) & (1 << 8 * $linkSize - 1) - 1) - 1] ?? ['', ''];
                $found += match ($type) {
                    'ispe' => self::fields('Nwidth/Nheight', $contents, 4, 8),
                    'pixi' => self::fields('Cchannels/Cbits', $contents, 4, 2),
                    default => null,
                } ?? [];
            }
        }
        $hasAlpha = str_contains($parts['ipco'] ?? '', 'auxiliary:alpha');
        return isset($found['width']) ? ['channels' => ($found['channels'] ?? 3) + (int)$hasAlpha] + $found + ['bits' => 8] : null;
    }

    private static function wbmp(string $bytes): ?array {
        $number = '([\x80-\xff]{0,6}[\0-\x7f])';
        $value = static fn (string $digits): int => array_reduce(unpack('C*', $digits), static fn (int $sum, int $digit): int => $sum << 7 | $digit & 127, 0);
        $size = preg_match("/^\\0$number$number$number/", $bytes, $found) ? ['width' => $value($found[2]), 'height' => $value($found[3])] : [0];
        return min($size) > 0 && max($size) <= 2048 ? $size : null;
    }

    private static function svg(string $bytes): ?array {
        $found = [];
        preg_match('/^(?=<)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>[]*(?:\[.*?\])?\s*>)*+<(?:\w+:)?svg(\s(?:"[^"]*"|\'[^\']*\'|[^>])*+)>/si', $bytes, $tag);
        foreach (['width', 'height'] as $name) {
            if (!preg_match("/\\s$name\\s*=\\s*([\"'])(\\d+)([a-zA-Z]*)\\1/", $tag[1] ?? '', $size)) {
                return null;
            }
            $found += [$name => (int)$size[2], "{$name}_unit" => $size[3] ?: 'px'];
        }
        return $found;
    }
}

function image_type_to_mime_type(int $image_type): string {
    return __TineImage::TYPES[$image_type][0] ?? 'application/octet-stream';
}

function image_type_to_extension(int $image_type, bool $include_dot = true): string|false {
    return isset(__TineImage::TYPES[$image_type]) ? ($include_dot ? '.' : '') . __TineImage::TYPES[$image_type][1] : false;
}

function getimagesize(string $filename, &$image_info = null): array|false {
    str_contains($filename, "\0") && throw new ValueError('getimagesize(): Argument #1 ($filename) must not contain any null bytes');
    $segments = $image_info = func_num_args() > 1 ? [] : null;
    $bytes = __tine_read_file($filename);
    $size = $bytes === false ? false : __TineImage::describe($bytes, 'getimagesize', $filename, $segments);
    $image_info = $segments;
    return $size;
}

function getimagesizefromstring(string $string, &$image_info = null): array|false {
    $segments = func_num_args() > 1 ? [] : null;
    $size = __TineImage::describe($string, 'getimagesizefromstring', $string, $segments);
    $image_info = $segments;
    return $size;
}
