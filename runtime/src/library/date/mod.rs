//! Dates and times.

mod abbreviations;
mod by_format;
pub mod calendar;
pub mod classes;
mod format;
mod forms;
mod free_text;
pub mod julian;
mod parsed;
mod pattern;
pub mod regions;
pub mod report;
pub mod strftime;
mod zone;

use std::cell::Cell;

use calendar::{DAY, MONTHS, WEEKDAYS, day_number, days_in_month, fields_of, wall_seconds, weekday};
use zone::Zone;

use super::{clock, invalid, notice, record};
use crate::{Arr, Context, Result, Str, Value};

/// @php-const
pub const DATE_ATOM: &str = r"Y-m-d\TH:i:sP";
/// @php-const
pub const DATE_COOKIE: &str = r"l, d-M-Y H:i:s T";
/// @php-const
pub const DATE_ISO8601: &str = r"Y-m-d\TH:i:sO";
/// @php-const
pub const DATE_ISO8601_EXPANDED: &str = r"X-m-d\TH:i:sP";
/// @php-const
pub const DATE_RFC822: &str = r"D, d M y H:i:s O";
/// @php-const
pub const DATE_RFC850: &str = r"l, d-M-y H:i:s T";
/// @php-const
pub const DATE_RFC1036: &str = r"D, d M y H:i:s O";
/// @php-const
pub const DATE_RFC1123: &str = r"D, d M Y H:i:s O";
/// @php-const
pub const DATE_RFC7231: &str = r"D, d M Y H:i:s \G\M\T";
/// @php-const
pub const DATE_RFC2822: &str = r"D, d M Y H:i:s O";
/// @php-const
pub const DATE_RFC3339: &str = r"Y-m-d\TH:i:sP";
/// @php-const
pub const DATE_RFC3339_EXTENDED: &str = r"Y-m-d\TH:i:s.vP";
/// @php-const
pub const DATE_RSS: &str = r"D, d M Y H:i:s O";
/// @php-const
pub const DATE_W3C: &str = r"Y-m-d\TH:i:sP";

#[derive(Clone, Copy)]
struct Moment {
    seconds: i64,
    micros: i64,
    zone: Zone,
}

impl Moment {
    fn new(timestamp: Option<i64>, zone: Zone) -> Moment {
        Moment { seconds: timestamp.unwrap_or_else(clock::time), micros: 0, zone }
    }

    fn fields(self) -> [i64; 6] {
        fields_of(self.zone.wall_seconds(self.seconds))
    }
}

/// What `date_default_timezone_set` chose.
#[derive(Default)]
struct ChosenZone(Cell<Option<Zone>>);

fn default_zone(cx: &Context) -> Zone {
    cx.state::<ChosenZone>().0.get().or_else(|| Zone::region(&cx.ini("date.timezone")?)).unwrap_or(Zone::Utc)
}

/// @php date_default_timezone_get(): string
pub fn date_default_timezone_get(cx: &Context) -> Str {
    default_zone(cx).name()
}

/// @php date_default_timezone_set(string $timezoneId): bool
pub fn date_default_timezone_set(cx: &Context, name: &Str) -> Result<bool> {
    let Some(zone) = Zone::region(name) else {
        return notice(cx, format_args!("Timezone ID '{name}' is invalid")).map(|()| false);
    };
    cx.state::<ChosenZone>().0.set(Some(zone));
    Ok(true)
}

/// @php date(string $format, ?int $timestamp = null): string
pub fn date(cx: &Context, format: &Str, timestamp: Option<i64>) -> Str {
    format::format(format, Moment::new(timestamp, default_zone(cx)))
}

/// @php gmdate(string $format, ?int $timestamp = null): string
pub fn gmdate(format: &Str, timestamp: Option<i64>) -> Str {
    format::format(format, Moment::new(timestamp, Zone::Gmt))
}

/// @php idate(string $format, ?int $timestamp = null): int|false
pub fn idate(cx: &Context, format: &Str, timestamp: Option<i64>) -> Result<Value> {
    match format[..] {
        [letter] if b"BdjhgHGiILmnNostUwWyYzZ".contains(&letter) => {
            Ok(crate::convert::str_to_int(&date(cx, format, timestamp)).into())
        }
        [_] => super::failed(cx, "Unrecognized date format token"),
        _ => Err(invalid(cx, 1, "must be one character")),
    }
}

/// @php checkdate(int $month, int $day, int $year): bool
pub fn checkdate(month: i64, day: i64, year: i64) -> bool {
    (1..=32767).contains(&year) && (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day)
}

fn made(zone: Zone, mut given: [Option<i64>; 6]) -> Value {
    given[0] = given[0].map(|year| if year == 100 { 2000 } else { parsed::widen_year(year) });
    let present = if given.contains(&None) { Moment::new(None, zone).fields() } else { [0; 6] };
    let wall = wall_seconds(std::array::from_fn(|unit| given[unit].unwrap_or(present[unit])));
    zone.timestamp_like(wall, crate::library::clock::time()).into()
}

/// @php mktime(int $hour, ?int $minute = null, ?int $second = null, ?int $month = null, ?int $day = null, ?int $year = null): int|false
/// @returns int
pub fn mktime(
    cx: &Context,
    hour: i64,
    minute: Option<i64>,
    second: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    year: Option<i64>,
) -> Value {
    made(default_zone(cx), [year, month, day, Some(hour), minute, second])
}

/// @php gmmktime(int $hour, ?int $minute = null, ?int $second = null, ?int $month = null, ?int $day = null, ?int $year = null): int|false
/// @returns int
pub fn gmmktime(
    hour: i64,
    minute: Option<i64>,
    second: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    year: Option<i64>,
) -> Value {
    made(Zone::Utc, [year, month, day, Some(hour), minute, second])
}

/// @php strtotime(string $datetime, ?int $baseTimestamp = null): int|false
pub fn strtotime(cx: &Context, datetime: &Str, base: Option<i64>) -> Value {
    let parsed = free_text::parse(datetime).ok().filter(|_| !datetime.is_empty());
    Value::or_false(parsed.map(|parsed| parsed.standing_alone().resolve(Moment::new(base, default_zone(cx))).seconds))
}

/// Second, minute, hour, day, month, year, weekday and day of the year.
fn broken_down(moment: Moment) -> [i64; 8] {
    let ([year, month, day, hour, minute, second], days) =
        (moment.fields(), moment.zone.wall_seconds(moment.seconds).div_euclid(DAY));
    [second, minute, hour, day, month, year, weekday(days), days - day_number(year, 1, 1)]
}

/// @php getdate(?int $timestamp = null): array
pub fn getdate(cx: &Context, timestamp: Option<i64>) -> Arr {
    let moment = Moment::new(timestamp, default_zone(cx));
    let [seconds, minutes, hours, mday, mon, year, wday, yday] = broken_down(moment);
    let mut parts = record([
        ("seconds", seconds),
        ("minutes", minutes),
        ("hours", hours),
        ("mday", mday),
        ("wday", wday),
        ("mon", mon),
        ("year", year),
        ("yday", yday),
    ]);
    parts.put("weekday", WEEKDAYS[wday as usize]);
    parts.put("month", MONTHS[mon as usize - 1]);
    parts.push(moment.seconds.into());
    parts
}

/// @php localtime(?int $timestamp = null, bool $associative = false): array
pub fn localtime(cx: &Context, timestamp: Option<i64>, associative: bool) -> Arr {
    let moment = Moment::new(timestamp, default_zone(cx));
    let [second, minute, hour, day, month, year, weekday, day_of_year] = broken_down(moment);
    let mut parts = record([
        ("tm_sec", second),
        ("tm_min", minute),
        ("tm_hour", hour),
        ("tm_mday", day),
        ("tm_mon", month - 1),
        ("tm_year", year - 1900),
        ("tm_wday", weekday),
        ("tm_yday", day_of_year),
        ("tm_isdst", moment.zone.at(moment.seconds).summer.into()),
    ]);
    if !associative {
        parts.renumber();
    }
    parts
}
