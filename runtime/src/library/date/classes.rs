//! What the prelude's date classes call. A moment is the list `[seconds, microseconds, zone name]`.

use super::calendar::{DAY, MICROS, days_in_month, fields_of, iso_day_of_january, seconds_of};
use super::parsed::{DATE, HOUR, MICRO, MONTH, Parsed};
use super::report::Report;
use super::zone::Zone;
use super::{Moment, by_format, format, free_text};
use crate::library::clock;
use crate::{Arr, Context, Obj, Str, Value};

fn int_at(list: &Arr, index: usize) -> Option<i64> {
    list.list_slots().get(index)?.as_int()
}

impl Moment {
    fn read(list: &Arr) -> Moment {
        let zone = list.get_int(2).and_then(Value::as_str).and_then(|name| Zone::named(name));
        Moment {
            seconds: int_at(list, 0).unwrap_or(0),
            micros: int_at(list, 1).unwrap_or(0),
            zone: zone.unwrap_or(Zone::Utc),
        }
    }

    fn list(self) -> Arr {
        Arr::list([self.seconds.into(), self.micros.into(), self.zone.name().into()])
    }
}

/// @php __tine_date_now(string $zone): array
pub fn now(zone: &Str) -> Arr {
    let now = clock::now();
    Arr::list([Value::int(now.as_secs() as i64), Value::int(now.subsec_micros().into()), zone.into()])
}

/// @php __tine_date_format(array $moment, string $format): string
pub fn formatted(moment: &Arr, format: &Str) -> Str {
    format::format(format, Moment::read(moment))
}

/// `[moment or null, first error's position or null, first error, what getLastErrors gives]`
fn outcome(report: &Report, moment: &Arr) -> Arr {
    let error = report.errors.first();
    Arr::list([
        error.is_none().then(|| report.parsed.resolve(Moment::read(moment)).list()).into(),
        error.map(|error| error.0).into(),
        error.map(|error| error.1).into(),
        Value::or_false((error.is_some() || !report.warnings.is_empty()).then(|| report.with_problems(Arr::new()))),
    ])
}

/// With `modifying`, a date alone keeps the time of day, and only a timestamp changes the zone.
///
/// @php __tine_date_parse(array $moment, string $text, bool $modifying): array
pub fn parse(moment: &Arr, text: &Str, modifying: bool) -> Arr {
    let mut report = Report::of_free_text(text);
    let zone = report.parsed.zone.filter(|_| text.contains(&b'@'));
    // The present is as it is, even in a repeated hour.
    report.parsed.keeps_season = text.is_empty() || text.eq_ignore_ascii_case(b"now");
    report.parsed =
        if modifying { Parsed { zone, keeps_season: true, ..report.parsed } } else { report.parsed.standing_alone() };
    if modifying {
        report.parsed.fields[MICRO].get_or_insert(Moment::read(moment).micros);
    }
    outcome(&report, moment)
}

/// @php __tine_date_from_format(array $moment, string $format, string $text): array
pub fn from_format(moment: &Arr, format: &Str, text: &Str) -> Arr {
    outcome(&by_format::parse(format, text), moment)
}

/// The moment after the relative parts of a text, which keep its time of day.
///
/// @php __tine_date_move(array $moment, string $text): array
pub fn moved(moment: &Arr, text: &Str) -> Arr {
    let mut report = Report::of_free_text(text);
    report.parsed = Parsed { fields: [None; 7], zone: None, keeps_season: true, ..report.parsed };
    outcome(&report, moment)
}

/// The amounts, from years to microseconds, in a relative string; null if it is malformed.
///
/// @php __tine_date_amounts(string $text): ?array
pub fn amounts(text: &Str) -> Option<Arr> {
    Some(free_text::parse(text).ok()?.relative.into_iter().collect())
}

/// @php __tine_date_is_special(string $text): bool
pub fn is_special(text: &Str) -> bool {
    free_text::parse(text).is_ok_and(|parsed| parsed.business_days.or(parsed.weekday).is_some())
}

/// Sets the fields, from year to microsecond, that are not null.
///
/// @php __tine_date_set(array $moment, array $fields): array
pub fn set(moment: &Arr, fields: &Arr) -> Arr {
    let moment = Moment::read(moment);
    let mut parsed = Parsed { fields: std::array::from_fn(|unit| int_at(fields, unit)), ..Parsed::default() };
    parsed.keeps_season = true;
    parsed.fields[MICRO].get_or_insert(moment.micros);
    parsed.resolve(moment).list()
}

/// Adds amounts, from years to microseconds, times `sign`. Hours and less count on the wall clock unless `are_elapsed`.
///
/// @php __tine_date_add(array $moment, array $amounts, int $sign, bool $are_elapsed): array
pub fn add(moment: &Arr, amounts: &Arr, sign: i64, are_elapsed: bool) -> Arr {
    let mut relative = std::array::from_fn(|unit| int_at(amounts, unit).unwrap_or(0).wrapping_mul(sign));
    let [.., hours, minutes, seconds, micros] = if are_elapsed { relative } else { [0; 7] };
    relative[if are_elapsed { HOUR } else { MICRO + 1 }..].fill(0);
    let mut moved = Moment::read(moment);
    if relative != [0; 7] {
        moved = Parsed { relative, keeps_season: true, ..Parsed::default() }.resolve(moved);
    }
    let micros = moved.micros.wrapping_add(micros);
    let elapsed = seconds_of(hours, minutes, seconds).wrapping_add(micros.div_euclid(MICROS));
    Moment { seconds: moved.seconds.wrapping_add(elapsed), micros: micros.rem_euclid(MICROS), ..moved }.list()
}

/// @php __tine_date_iso_day(int $year, int $week, int $day): int
pub fn iso_day(year: i64, week: i64, day: i64) -> i64 {
    iso_day_of_january(year, week, day)
}

/// Amounts from years to microseconds, then 1 if `to` is the earlier, then the whole days.
///
/// @php __tine_date_diff(array $from, array $to): array
pub fn diff(from: &Arr, to: &Arr) -> Arr {
    let (from, to) = (Moment::read(from), Moment::read(to));
    let inverted = (from.seconds, from.micros) > (to.seconds, to.micros);
    let (early, late) = if inverted { (to, from) } else { (from, to) };
    // Within one region a day is a day on the wall clock, however long it lasted.
    let by_wall_clock = early.zone.kind() == 3
        && early.zone.name() == late.zone.name()
        && late.seconds.saturating_sub(early.seconds) >= DAY - 3600;
    let start = early.zone.wall_seconds(early.seconds);
    let end = if by_wall_clock {
        late.zone.wall_seconds(late.seconds)
    } else {
        late.seconds.wrapping_add(start.wrapping_sub(early.seconds))
    };
    let end = end.wrapping_sub((late.micros < early.micros).into());
    // The dates are those on each one's own wall clock; everything else carries into the days.
    let last_wall = late.zone.wall_seconds(late.seconds);
    let (first, last) = (fields_of(start), fields_of(last_wall));
    let clock = last_wall.rem_euclid(DAY) - start.rem_euclid(DAY) + end.wrapping_sub(last_wall);
    let (mut days, mut time) = (last[DATE] - first[DATE] + clock.div_euclid(DAY), clock.rem_euclid(DAY));
    let (before, now) = (early.zone.at(early.seconds), late.zone.at(late.seconds));
    let is_summer_after = |seconds: i64| early.zone.at(early.seconds.wrapping_add(seconds)).summer;
    let ends_day_at_jump = is_summer_after(DAY - 1) && !is_summer_after(DAY - 1 - (now.offset - before.offset));
    // An hour skipped within the last, partial day did not pass. PHP takes it off the hours alone, even below zero.
    let skipped = (now.offset - late.zone.at(late.seconds.wrapping_sub(time)).offset).max(0);
    let skipped = if by_wall_clock && !before.summer && !ends_day_at_jump { skipped } else { 0 };
    if end.wrapping_sub(start) < DAY && skipped == 0 {
        // In less than a day on the wall clock, an hour that was repeated counts twice.
        time = time.max(late.seconds.saturating_sub(early.seconds) - i64::from(late.micros < early.micros));
    }
    let mut months = (last[0] - first[0]) * 12 + last[MONTH] - first[MONTH];
    for borrowed in 0.. {
        if days >= 0 {
            break;
        }
        days += if inverted {
            days_in_month(first[0], first[MONTH] + borrowed)
        } else {
            days_in_month(last[0], last[MONTH] - 1 - borrowed)
        };
        months -= 1;
    }
    let set_back = before.offset - late.zone.at(late.seconds.wrapping_sub(now.offset)).offset;
    let is_to_repeat = set_back > 0 && late.zone.at(late.seconds.wrapping_add(set_back)).offset != now.offset;
    if by_wall_clock && before.summer == now.summer && is_to_repeat && end.wrapping_sub(start) >= DAY {
        // The last day is not over before its repeated hour is.
        (days, time) = (days - 1, DAY + time % 3600);
    }
    let micros = (late.micros - early.micros).rem_euclid(MICROS);
    [
        months / 12,
        months % 12,
        days,
        time / 3600 - skipped / 3600,
        time / 60 % 60 - skipped / 60 % 60,
        time % 60,
        micros,
        inverted.into(),
        // Between two zones, PHP counts the days by whole seconds.
        (end.wrapping_sub(start) + i64::from(late.micros < early.micros && early.zone.name() != late.zone.name()))
            / DAY,
    ]
    .into_iter()
    .collect()
}

/// `[name, timezone_type]`, or null if there is no such zone.
///
/// @php __tine_date_zone(string $name): ?array
pub fn zone(name: &Str) -> Option<Arr> {
    Zone::named(name).map(|zone| Arr::list([zone.name().into(), zone.kind().into()]))
}

/// `clone` without `__clone`.
///
/// @php __tine_copy(object $object): object
/// @returns $object
pub fn copy(cx: &Context, object: &Obj) -> Obj {
    object.shallow_copy(cx)
}
