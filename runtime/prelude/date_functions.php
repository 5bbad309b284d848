<?php

function date_create(string $datetime = 'now', ?DateTimeZone $timezone = null): DateTime|false {
    try {
        return new DateTime($datetime, $timezone);
    } catch (DateMalformedStringException) {
        return false;
    }
}

function date_create_from_format(string $format, string $datetime, ?DateTimeZone $timezone = null): DateTime|false {
    return DateTime::createFromFormat($format, $datetime, $timezone);
}

function date_create_immutable(string $datetime = 'now', ?DateTimeZone $timezone = null): DateTimeImmutable|false {
    try {
        return new DateTimeImmutable($datetime, $timezone);
    } catch (DateMalformedStringException) {
        return false;
    }
}

function date_create_immutable_from_format(string $format, string $datetime, ?DateTimeZone $timezone = null): DateTimeImmutable|false {
    return DateTimeImmutable::createFromFormat($format, $datetime, $timezone);
}

function date_format(DateTimeInterface $object, string $format): string {
    return $object->format($format);
}

function date_timestamp_get(DateTimeInterface $object): int {
    return $object->getTimestamp();
}

function date_timezone_get(DateTimeInterface $object): DateTimeZone|false {
    return $object->getTimezone();
}

function date_offset_get(DateTimeInterface $object): int {
    return $object->getOffset();
}

function date_diff(DateTimeInterface $baseObject, DateTimeInterface $targetObject, bool $absolute = false): DateInterval {
    return $baseObject->diff($targetObject, $absolute);
}

function date_add(DateTime $object, DateInterval $interval): DateTime {
    return $object->add($interval);
}

function date_sub(DateTime $object, DateInterval $interval): DateTime {
    $interval->__isSpecial() && __tine_report(E_WARNING, 'date_sub(): Only non-special relative time specifications are supported for subtraction');
    return $interval->__isSpecial() ? $object : $object->sub($interval);
}

function date_timezone_set(DateTime $object, DateTimeZone $timezone): DateTime {
    return $object->setTimezone($timezone);
}

function date_timestamp_set(DateTime $object, int $timestamp): DateTime {
    return $object->setTimestamp($timestamp);
}

function date_date_set(DateTime $object, int $year, int $month, int $day): DateTime {
    return $object->setDate($year, $month, $day);
}

function date_isodate_set(DateTime $object, int $year, int $week, int $dayOfWeek = 1): DateTime {
    return $object->setISODate($year, $week, $dayOfWeek);
}

function date_time_set(DateTime $object, int $hour, int $minute, int $second = 0, int $microsecond = 0): DateTime {
    return $object->setTime($hour, $minute, $second, $microsecond);
}

function date_modify(DateTime $object, string $modifier): DateTime|false {
    try {
        return $object->modify($modifier);
    } catch (DateMalformedStringException) {
        return false;
    }
}

function date_get_last_errors(): array|false {
    return DateTime::getLastErrors();
}

function date_interval_format(DateInterval $object, string $format): string {
    return $object->format($format);
}

function date_interval_create_from_date_string(string $datetime): DateInterval|false {
    try {
        return DateInterval::createFromDateString($datetime);
    } catch (DateMalformedIntervalStringException) {
        return false;
    }
}

function timezone_open(string $timezone): DateTimeZone|false {
    try {
        return new DateTimeZone($timezone);
    } catch (DateInvalidTimeZoneException) {
        return false;
    }
}

function timezone_name_get(DateTimeZone $object): string {
    return $object->getName();
}

function timezone_offset_get(DateTimeZone $object, DateTimeInterface $datetime): int {
    return $object->getOffset($datetime);
}

function timezone_transitions_get(DateTimeZone $object, int $timestampBegin = PHP_INT_MIN, int $timestampEnd = 2147483647): array|false {
    return $object->getTransitions($timestampBegin, $timestampEnd);
}

function timezone_location_get(DateTimeZone $object): array|false {
    return $object->getLocation();
}

function date_sun_info(int $timestamp, float $latitude, float $longitude): array {
    is_finite($latitude) || throw new ValueError('date_sun_info(): Argument #2 ($latitude) must be finite');
    is_finite($longitude) || throw new ValueError('date_sun_info(): Argument #3 ($longitude) must be finite');
    $local = $timestamp + (int)date('Z', $timestamp);
    $midnight = $local - ($local % 86400 + 86400) % 86400;
    // The sun's place at local noon, from its orbital elements by days since 2000. Angles are in degrees.
    $days = ($midnight - 946728000) / 86400 + 2 - $longitude / 360;
    [$sin, $cos] = [static fn (float $angle): float => sin(deg2rad($angle)), static fn (float $angle): float => cos(deg2rad($angle))];
    [$anomaly, $perihelion, $eccentricity] = [356.047 + 0.9856002585 * $days, 282.9404 + 4.70935e-5 * $days, 0.016709 - 1.151e-9 * $days];
    $eccentric = $anomaly + rad2deg($eccentricity) * $sin($anomaly) * (1 + $eccentricity * $cos($anomaly));
    [$x, $y] = [$cos($eccentric) - $eccentricity, sqrt(1 - $eccentricity ** 2) * $sin($eccentric)];
    [$ecliptic, $tilt] = [rad2deg(atan2($y, $x)) + $perihelion, 23.4393 - 3.563e-7 * $days];
    $ascension = rad2deg(atan2($sin($ecliptic) * $cos($tilt), $cos($ecliptic)));
    $declination = rad2deg(asin($sin($ecliptic) * $sin($tilt)));
    $turns = ($anomaly + $perihelion + $longitude - $ascension) / 360;
    $transit = $midnight + (0.5 - $turns + floor($turns + 0.5)) * 86400;
    // When it passes an altitude; true if it stays above, and false if below.
    $passages = static function (float $altitude) use ($sin, $cos, $latitude, $declination, $transit): array {
        $cosine = ($sin($altitude) - $sin($latitude) * $sin($declination)) / ($cos($latitude) * $cos($declination));
        return abs($cosine) >= 1 ? [$cosine < 0, $cosine < 0] : [(int)($transit - acos($cosine) / M_PI * 43200), (int)($transit + acos($cosine) / M_PI * 43200)];
    };
    $info = array_combine(['sunrise', 'sunset'], $passages(-35 / 60 - 0.2666 / hypot($x, $y))) + ['transit' => (int)$transit];
    foreach (['civil' => -6, 'nautical' => -12, 'astronomical' => -18] as $name => $altitude) {
        [$info["{$name}_twilight_begin"], $info["{$name}_twilight_end"]] = $passages($altitude);
    }
    return $info;
}
