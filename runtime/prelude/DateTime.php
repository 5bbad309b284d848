<?php

interface DateTimeInterface {
    public const string ATOM = DATE_ATOM;
    public const string COOKIE = DATE_COOKIE;
    public const string ISO8601 = DATE_ISO8601;
    public const string ISO8601_EXPANDED = DATE_ISO8601_EXPANDED;
    public const string RFC822 = DATE_RFC822;
    public const string RFC850 = DATE_RFC850;
    public const string RFC1036 = DATE_RFC1036;
    public const string RFC1123 = DATE_RFC1123;
    #[Deprecated(since: '8.5', message: 'as this format ignores the associated timezone and always uses GMT')]
    public const string RFC7231 = DATE_RFC7231;
    public const string RFC2822 = DATE_RFC2822;
    public const string RFC3339 = DATE_RFC3339;
    public const string RFC3339_EXTENDED = DATE_RFC3339_EXTENDED;
    public const string RSS = DATE_RSS;
    public const string W3C = DATE_W3C;

    public function format(string $format): string;
    public function getTimezone(): DateTimeZone|false;
    public function getOffset(): int;
    public function getTimestamp(): int;
    public function getMicrosecond(): int;
    public function diff(DateTimeInterface $targetObject, bool $absolute = false): DateInterval;
}

/** What the two classes share. Each has its own `__with`, which takes a changed moment. */
trait __TineDate {
    /** Seconds, microseconds and the zone's name. */
    private array $__moment;

    public function __construct(string $datetime = 'now', ?DateTimeZone $timezone = null) {
        $this->__moment = __TineDates::parse(__TineDates::now($timezone), $datetime, '');
    }

    private static function __at(array $moment): static {
        $date = __tine_reflect_instance(static::class);
        $date->__moment = $moment;
        return $date;
    }

    public function __moment(): array {
        return $this->__moment ?? throw new DateObjectError(
            'Object of type ' . static::class . (static::class === self::class ? '' : ' (inheriting ' . self::class . ')') . ' has not been correctly initialized by calling parent::__construct() in its constructor'
        );
    }

    public static function createFromFormat(string $format, string $datetime, ?DateTimeZone $timezone = null): static|false {
        $moment = __TineDates::note(__tine_date_from_format(__TineDates::now($timezone), $format, $datetime));
        return $moment === null ? false : static::__at($moment);
    }

    public static function createFromInterface(DateTimeInterface $object): static {
        return static::__at($object->__moment());
    }

    public static function createFromTimestamp(int|float $timestamp): static {
        $seconds = is_int($timestamp) ? $timestamp : (int)floor($timestamp);
        $microseconds = (int)round(($timestamp - $seconds) * 1000000);
        return static::__at([$seconds + intdiv($microseconds, 1000000), $microseconds % 1000000, '+00:00']);
    }

    public static function getLastErrors(): array|false {
        return __TineDates::$lastErrors;
    }

    public static function __set_state(array $array): static {
        $date = static::__at([]);
        $date->__unserialize($array);
        return $date;
    }

    public function format(string $format): string {
        return __tine_date_format($this->__moment(), $format);
    }

    public function getTimezone(): DateTimeZone|false {
        return new DateTimeZone($this->__moment()[2]);
    }

    public function getOffset(): int {
        return (int)__tine_date_format($this->__moment(), 'Z');
    }

    public function getTimestamp(): int {
        return $this->__moment()[0];
    }

    public function getMicrosecond(): int {
        return $this->__moment()[1];
    }

    public function diff(DateTimeInterface $targetObject, bool $absolute = false): DateInterval {
        $amounts = __tine_date_diff($this->__moment(), $targetObject->__moment());
        $interval = DateInterval::__of($amounts);
        $interval->invert = $absolute ? 0 : $amounts[7];
        $interval->days = $amounts[8];
        return $interval;
    }

    public function modify(string $modifier): static {
        return $this->__with(__TineDates::parse($this->__moment(), $modifier, self::class . '::modify(): '));
    }

    public function add(DateInterval $interval): static {
        return $this->__with($interval->__shift($this->__moment(), 1));
    }

    public function sub(DateInterval $interval): static {
        $interval->__isSpecial() && throw new DateInvalidOperationException(self::class . '::sub(): Only non-special relative time specifications are supported for subtraction');
        return $this->__with($interval->__shift($this->__moment(), -1));
    }

    public function __stepped(DateInterval $interval): static {
        return $this->__with($interval->__step($this->__moment()));
    }

    public function setDate(int $year, int $month, int $day): static {
        return $this->__with(__tine_date_set($this->__moment(), [$year, $month, $day]));
    }

    public function setISODate(int $year, int $week, int $dayOfWeek = 1): static {
        return $this->__with(__tine_date_set($this->__moment(), [$year, 1, __tine_date_iso_day($year, $week, $dayOfWeek)]));
    }

    public function setTime(int $hour, int $minute, int $second = 0, int $microsecond = 0): static {
        return $this->__with(__tine_date_set($this->__moment(), [null, null, null, $hour, $minute, $second, $microsecond]));
    }

    public function setTimestamp(int $timestamp): static {
        return $this->__with([$timestamp, 0, $this->__moment()[2]]);
    }

    public function setMicrosecond(int $microsecond): static {
        if ($microsecond < 0 || $microsecond > 999999) {
            throw new DateRangeError(self::class . "::setMicrosecond(): Argument #1 (\$microsecond) must be between 0 and 999999, $microsecond given");
        }
        return $this->__with([$this->__moment()[0], $microsecond, $this->__moment[2]]);
    }

    public function setTimezone(DateTimeZone $timezone): static {
        return $this->__with([$this->__moment()[0], $this->__moment[1], $timezone->getName()]);
    }

    public function __compare(object $other): ?int {
        if (!$other instanceof DateTimeInterface) {
            return null;
        }
        [$ours, $theirs] = [$this->__moment(), $other->__moment()];
        return $ours[0] <=> $theirs[0] ?: $ours[1] <=> $theirs[1];
    }

    private function __fields(): array {
        $moment = $this->__moment();
        return ['date' => __tine_date_format($moment, 'x-m-d H:i:s.u')] + __TineDates::zoneFields($moment[2]);
    }

    public function __toArray(): array {
        return get_mangled_object_vars($this) + (isset($this->__moment) ? $this->__fields() : []);
    }

    public function __debugInfo() {
        return $this->__toArray();
    }

    public function __serialize(): array {
        return $this->__fields() + get_mangled_object_vars($this);
    }

    public function __unserialize(array $data): void {
        $zone = is_string($data['date'] ?? null) ? __TineDates::storedZone($data) : null;
        $this->__moment = ($zone === null ? null : __tine_date_parse([0, 0, $zone[0]], $data['date'], false)[0])
            ?? throw new Error('Invalid serialization data for ' . self::class . ' object');
        unset($data['date'], $data['timezone_type'], $data['timezone']);
        __tine_restore_properties($this, $data);
    }

    public function __wakeup(): void {
    }
}

class DateTime implements DateTimeInterface {
    use __TineDate;

    private function __with(array $moment): static {
        $this->__moment = $moment;
        return $this;
    }

    public static function createFromImmutable(DateTimeImmutable $object): static {
        return static::__at($object->__moment());
    }
}

class DateTimeImmutable implements DateTimeInterface {
    use __TineDate;

    private function __with(array $moment): static {
        $copy = __tine_copy($this);
        $copy->__moment = $moment;
        return $copy;
    }

    public static function createFromMutable(DateTime $object): static {
        return static::__at($object->__moment());
    }
}

final class __TineDates {
    public static array|false $lastErrors = false;

    public static function now(?DateTimeZone $timezone): array {
        return __tine_date_now($timezone?->getName() ?? date_default_timezone_get());
    }

    /** Keeps a parser's problem for `getLastErrors`, and gives its moment. */
    public static function note(array $outcome): ?array {
        [$moment, , , self::$lastErrors] = $outcome;
        return $moment;
    }

    /** `$method` is empty for a constructor. */
    public static function parse(array $base, string $text, string $method): array {
        $outcome = __tine_date_parse($base, $text, $method !== '');
        return self::note($outcome) ?? throw new DateMalformedStringException(
            "{$method}Failed to parse time string ($text) at position $outcome[1] ({$text[$outcome[1]]}): $outcome[2]"
        );
    }

    public static function storedZone(array $data): ?array {
        return in_array($data['timezone_type'] ?? null, [1, 2, 3], true) && is_string($data['timezone'] ?? null) ? __tine_date_zone($data['timezone']) : null;
    }

    public static function zoneFields(string $name): array {
        return ['timezone_type' => __tine_date_zone($name)[1], 'timezone' => $name];
    }
}

class DateTimeZone {
    public const int AFRICA = 1;
    public const int AMERICA = 2;
    public const int ANTARCTICA = 4;
    public const int ARCTIC = 8;
    public const int ASIA = 16;
    public const int ATLANTIC = 32;
    public const int AUSTRALIA = 64;
    public const int EUROPE = 128;
    public const int INDIAN = 256;
    public const int PACIFIC = 512;
    public const int UTC = 1024;
    public const int ALL = 2047;
    public const int ALL_WITH_BC = 4095;
    public const int PER_COUNTRY = 4096;

    private string $__name;

    public function __construct(string $timezone) {
        str_contains($timezone, "\0") && throw new ValueError('DateTimeZone::__construct(): Argument #1 ($timezone) must not contain any null bytes');
        $this->__name = __tine_date_zone($timezone)[0]
            ?? throw new DateInvalidTimeZoneException("DateTimeZone::__construct(): Unknown or bad timezone ($timezone)");
    }

    public static function listAbbreviations(): array {
        return timezone_abbreviations_list();
    }

    public static function listIdentifiers(int $timezoneGroup = DateTimeZone::ALL, ?string $countryCode = null): array {
        return timezone_identifiers_list($timezoneGroup, $countryCode);
    }

    public function getTransitions(int $timestampBegin = PHP_INT_MIN, int $timestampEnd = 2147483647): array|false {
        return __tine_zone_transitions($this->__name, $timestampBegin, $timestampEnd);
    }

    public function getLocation(): array|false {
        return __tine_zone_location($this->__name);
    }

    public static function __set_state(array $array): DateTimeZone {
        return new DateTimeZone($array['timezone']);
    }

    public function getName(): string {
        return $this->__name;
    }

    public function getOffset(DateTimeInterface $datetime): int {
        return (int)__tine_date_format([$datetime->__moment()[0], 0, $this->__name], 'Z');
    }

    public function __compare(object $other): ?int {
        return $other instanceof DateTimeZone && $other->__name === $this->__name ? 0 : null;
    }

    public function __toArray(): array {
        return get_mangled_object_vars($this) + __TineDates::zoneFields($this->__name);
    }

    public function __debugInfo() {
        return $this->__toArray();
    }

    public function __serialize(): array {
        return __TineDates::zoneFields($this->__name) + get_mangled_object_vars($this);
    }

    public function __unserialize(array $data): void {
        $this->__name = __TineDates::storedZone($data)[0]
            ?? throw new Error('Invalid serialization data for DateTimeZone object');
        unset($data['timezone_type'], $data['timezone']);
        __tine_restore_properties($this, $data);
    }
}

class DateError extends Error {}
class DateObjectError extends DateError {}
class DateRangeError extends DateError {}
class DateException extends Exception {}
class DateInvalidTimeZoneException extends DateException {}
class DateInvalidOperationException extends DateException {}
class DateMalformedStringException extends DateException {}
class DateMalformedIntervalStringException extends DateException {}
class DateMalformedPeriodStringException extends DateException {}
