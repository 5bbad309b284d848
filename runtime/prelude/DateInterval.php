<?php

class DateInterval {
    public $y = 0;
    public $m = 0;
    public $d = 0;
    public $h = 0;
    public $i = 0;
    public $s = 0;
    public $f = 0.0;
    public $invert = 0;
    public $days = false;
    public $from_string = false;
    /** The relative string that it was made from. */
    private ?string $__text = null;
    /** Only the hours of a duration like `PT1H` are time that passes. Others count on the wall clock. */
    private bool $__isElapsed = false;

    public function __construct(string $duration) {
        $this->__isElapsed = true;
        if (preg_match('~^(\d{4}-?\d\d-?\d\dT\d\d:?\d\d:?\d\dZ)/((?1))$~D', $duration, $ends)) {
            $between = new DateTime($ends[1])->diff(new DateTime($ends[2]));
            $this->__fill([$between->y, $between->m, $between->d, $between->h, $between->i, $between->s, 0]);
            [$this->invert, $this->days] = [$between->invert, $between->days];
            return;
        }
        $designated = '/^P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/D';
        if (!preg_match($designated, $duration, $parts) && !preg_match('/^P(\d{4})-(\d\d)-()(\d\d)T(\d\d):(\d\d):(\d\d)$/D', $duration, $parts)) {
            throw new DateMalformedIntervalStringException("Unknown or bad format ($duration)");
        }
        $number = static fn (int $index): int => (int)($parts[$index] ?? 0);
        $this->__fill([$number(1), $number(2), $number(3) * 7 + $number(4), $number(5), $number(6), $number(7), 0]);
    }

    private function __fill(array $amounts): void {
        [$this->y, $this->m, $this->d, $this->h, $this->i, $this->s] = $amounts;
        $this->f = $amounts[6] / 1e6;
    }

    public static function __of(array $amounts): DateInterval {
        $interval = __tine_reflect_instance(self::class);
        $interval->__fill($amounts);
        return $interval;
    }

    public static function createFromDateString(string $datetime): DateInterval {
        [, $position, $problem] = __tine_date_parse([], $datetime, true);
        $interval = self::__of(__tine_date_amounts($datetime) ?? throw new DateMalformedIntervalStringException(
            "Unknown or bad format ($datetime) at position $position ($datetime[$position]): $problem"
        ));
        $interval->from_string = true;
        $interval->__text = $datetime;
        return $interval;
    }

    public static function __set_state(array $array): DateInterval {
        $interval = __tine_reflect_instance(self::class);
        $interval->__unserialize($array);
        return $interval;
    }

    private function __amounts(): array {
        return [(int)$this->y, (int)$this->m, (int)$this->d, (int)$this->h, (int)$this->i, (int)$this->s, (int)round($this->f * 1e6)];
    }

    /** Weekdays cannot be told in amounts, so its text is applied, unless it has been changed since. */
    private function __hasText(): bool {
        return $this->__text !== null && !$this->invert && $this->__amounts() === __tine_date_amounts($this->__text);
    }

    /** The moment moved forwards (1) or backwards (-1) by this. */
    public function __shift(array $moment, int $sign): array {
        if ($sign > 0 && $this->__hasText() && stripos($this->__text, ' day of') === false) {
            return __tine_date_move($moment, $this->__text)[0];
        }
        return __tine_date_add($moment, $this->__amounts(), $this->invert ? -$sign : $sign, $this->__isElapsed);
    }

    /** A period's step, which has no sign and counts on the wall clock. */
    public function __step(array $moment): array {
        return $this->__hasText() ? __tine_date_move($moment, $this->__text)[0] : __tine_date_add($moment, $this->__amounts(), 1, false);
    }

    /** Whether it names a weekday or counts working days. */
    public function __isSpecial(): bool {
        return $this->__text !== null && __tine_date_is_special($this->__text);
    }

    public function format(string $format): string {
        $values = ['%%' => '%', '%R' => $this->invert ? '-' : '+', '%r' => $this->invert ? '-' : ''];
        $values['%a'] = $this->days === false ? '(unknown)' : $this->days;
        $numbers = ['y' => $this->y, 'm' => $this->m, 'd' => $this->d, 'h' => $this->h, 'i' => $this->i, 's' => $this->s, 'f' => round($this->f * 1e6)];
        foreach ($numbers as $letter => $number) {
            $values["%$letter"] = (int)$number;
            $values['%' . strtoupper($letter)] = sprintf($letter === 'f' ? '%06d' : '%02d', $number);
        }
        // A last `%` with nothing after it is dropped.
        return strtr(strspn(strrev($format), '%') % 2 ? substr($format, 0, -1) : $format, $values);
    }

    public function __compare(object $other): ?int {
        __tine_report(E_WARNING, 'Cannot compare DateInterval objects');
        return null;
    }

    public function __toArray(): array {
        return $this->__text === null ? get_mangled_object_vars($this) : ['from_string' => true, 'date_string' => $this->__text];
    }

    public function __debugInfo() {
        return $this->__toArray();
    }

    public function __serialize(): array {
        return $this->__toArray();
    }

    public function __unserialize(array $data): void {
        $this->__text = $data['date_string'] ?? null;
        unset($data['date_string']);
        $data += $this->__text === null ? array_fill_keys(['y', 'm', 'd', 'h', 'i', 's', 'days'], -1) : [];
        __tine_restore_properties($this, $data);
        if ($this->__text !== null) {
            $this->__fill(__tine_date_amounts($this->__text) ?? throw new Error('Invalid serialization data for DateInterval object'));
        }
    }
}

class DatePeriod implements IteratorAggregate {
    public const int EXCLUDE_START_DATE = 1;
    public const int INCLUDE_END_DATE = 2;

    public readonly ?DateTimeInterface $start;
    public readonly ?DateTimeInterface $current;
    public readonly ?DateTimeInterface $end;
    public readonly ?DateInterval $interval;
    public readonly int $recurrences;
    public readonly bool $include_start_date;
    public readonly bool $include_end_date;

    public function __construct($start, $interval = null, $end = null, $options = null) {
        if (is_scalar($start) && $end === null && !is_object($interval)) {
            __tine_report(E_DEPRECATED, 'Calling DatePeriod::__construct(string $isostr, int $options = 0) is deprecated, use DatePeriod::createFromISO8601String() instead');
            $this->__fillFromIso((string)$start, (int)$interval, DateTime::class, '__construct');
        } elseif ($start instanceof DateTimeInterface && $interval instanceof DateInterval && ($end instanceof DateTimeInterface || is_numeric($end))) {
            $this->__fill($start, $interval, is_object($end) ? $end : (int)$end, (int)$options);
        } else {
            throw new TypeError('DatePeriod::__construct() accepts (DateTimeInterface, DateInterval, int [, int]), or (DateTimeInterface, DateInterval, DateTime [, int]), or (string [, int]) as arguments');
        }
    }

    public static function createFromISO8601String(string $specification, int $options = 0): static {
        $period = __tine_reflect_instance(static::class);
        $period->__fillFromIso($specification, $options, DateTimeImmutable::class, 'createFromISO8601String');
        return $period;
    }

    private function __fillFromIso(string $text, int $options, string $class, string $method): void {
        [$dates, $interval, $recurrences] = [[], null, null];
        foreach ($text === '' ? [''] : array_diff(explode('/', $text), ['']) as $part) {
            if (preg_match('/^R\d+$/D', $part)) {
                $recurrences = (int)substr($part, 1);
            } elseif (preg_match('/^(\d{8}T\d{6}|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)Z$/D', $part, $found)) {
                $utc = new DateTimeZone('+00:00');
                $dates[] = $class === DateTime::class ? new DateTime($found[1], $utc) : new DateTimeImmutable($found[1], $utc);
            } else {
                try {
                    $interval = new DateInterval($part);
                } catch (DateMalformedIntervalStringException) {
                    throw new DateMalformedPeriodStringException("Unknown or bad format ($text)");
                }
            }
        }
        $missing = static fn (string $what): Exception
            => new DateMalformedPeriodStringException("DatePeriod::$method(): ISO interval must contain $what, \"$text\" given");
        $this->__fill(
            $dates[0] ?? throw $missing('a start date'),
            $interval ?? throw $missing('an interval'),
            $dates[1] ?? ($recurrences ?: throw $missing('an end date or a recurrence count')),
            $options,
        );
    }

    private function __fill(DateTimeInterface $start, DateInterval $interval, DateTimeInterface|int $end, int $options): void {
        if (is_int($end) && $end < 1) {
            throw new DateMalformedPeriodStringException('DatePeriod::__construct(): Recurrence count must be greater or equal to 1 and lower than 2147483640');
        }
        $this->start = __tine_copy($start);
        $this->current = null;
        $this->end = is_int($end) ? null : __tine_copy($end);
        $this->interval = __tine_copy($interval);
        $this->include_start_date = !($options & self::EXCLUDE_START_DATE);
        $this->include_end_date = (bool)($options & self::INCLUDE_END_DATE);
        $this->recurrences = (is_int($end) ? $end : 0) + (int)$this->include_start_date + (int)$this->include_end_date;
    }

    public static function __set_state(array $array): DatePeriod {
        $period = __tine_reflect_instance(self::class);
        $period->__unserialize($array);
        return $period;
    }

    public function __serialize(): array {
        return get_mangled_object_vars($this);
    }

    public function __unserialize(array $data): void {
        $isDate = static fn (string $name, int $_): bool => array_key_exists($name, $data) && ($data[$name] === null || $data[$name] instanceof DateTimeInterface);
        $isValid = array_all(['start', 'current', 'end'], $isDate) && ($data['interval'] ?? null) instanceof DateInterval && is_int($data['recurrences'] ?? null)
            && is_bool($data['include_start_date'] ?? null) && is_bool($data['include_end_date'] ?? null);
        $isValid || throw new Error('Invalid serialization data for DatePeriod object');
        ['start' => $this->start, 'current' => $this->current, 'end' => $this->end, 'interval' => $this->interval, 'recurrences' => $this->recurrences] = $data;
        ['include_start_date' => $this->include_start_date, 'include_end_date' => $this->include_end_date] = $data;
        __tine_restore_properties($this, array_diff_key($data, array_flip(['start', 'current', 'end', 'interval', 'recurrences', 'include_start_date', 'include_end_date'])));
    }

    public function getStartDate(): DateTimeInterface {
        return __tine_copy($this->start);
    }

    public function getEndDate(): ?DateTimeInterface {
        return $this->end === null ? null : __tine_copy($this->end);
    }

    public function getDateInterval(): DateInterval {
        return __tine_copy($this->interval);
    }

    public function getRecurrences(): ?int {
        return $this->recurrences - (int)$this->include_start_date - (int)$this->include_end_date ?: null;
    }

    public function getIterator(): Iterator {
        $date = DateTimeImmutable::createFromInterface($this->start);
        $limit = $this->recurrences + (int)!$this->include_start_date;
        for ($index = 0; $this->end === null ? $index < $limit : ($date <=> $this->end) < (int)$this->include_end_date; $index++) {
            if ($index > 0 || $this->include_start_date) {
                yield $this->start instanceof DateTime ? DateTime::createFromInterface($date) : __tine_copy($date);
            }
            $date = $date->__stepped($this->interval);
        }
    }
}
