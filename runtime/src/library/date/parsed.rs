//! What a date string says, and the moment that it means.

use super::Moment;
use super::calendar::*;
use super::zone::Zone;

pub(super) const YEAR: usize = 0;
pub(super) const MONTH: usize = 1;
pub(super) const DATE: usize = 2;
pub(super) const HOUR: usize = 3;
pub(super) const MINUTE: usize = 4;
pub(super) const SECOND: usize = 5;
pub(super) const MICRO: usize = 6;

/// Which day a weekday's name means.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum WeekdayRule {
    TodayOrLater,
    #[default]
    AfterToday,
    /// In this week, which starts on Monday.
    SameWeek,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Parsed {
    /// By `YEAR` to `MICRO`.
    pub(super) fields: [Option<i64>; 7],
    pub(super) zone: Option<Zone>,
    /// The time of day, where it is not given, is 0 rather than the present one.
    pub(super) midnight: bool,
    /// Amounts to add, by `YEAR` to `MICRO`.
    pub(super) relative: [i64; 7],
    /// From 0 for Sunday. After "ago" it is negative, and Sunday is -7.
    pub(super) weekday: Option<i64>,
    pub(super) weekday_rule: WeekdayRule,
    /// Of a repeated hour it means the one that is in summer time if the base is.
    pub(super) keeps_season: bool,
    pub(super) has_date: bool,
    pub(super) is_relative: bool,
    /// Whether it was found or not.
    pub(super) has_zone_name: bool,
    pub(super) business_days: Option<i64>,
    /// "first day of" (0) or "last day of" (1): the number of months after which it is the day 1 or 0.
    pub(super) month_end: Option<i64>,
    /// "first monday of" (0) or "last monday of" (1): counting starts on the 1st, this many months on.
    pub(super) from_month_start: Option<i64>,
}

impl Parsed {
    /// As a new moment rather than a change to one: a date without a time then means its midnight.
    pub(super) fn standing_alone(self) -> Parsed {
        Parsed { midnight: self.midnight || self.has_date, ..self }
    }

    /// The warnings for a time or date that does not exist.
    pub(super) fn impossibilities(&self) -> impl Iterator<Item = &'static str> {
        let [year, month, day, hour, minute, second, _] = self.fields;
        let bad_time = hour > Some(23) || minute > Some(59) || second > Some(59);
        let exists =
            |(month, day)| (1..=12).contains(&month) && (1..=days_in_month(year.unwrap_or(2001), month)).contains(&day);
        let bad_date = self.has_date && !month.zip(day).is_some_and(exists);
        [bad_time.then_some("The parsed time was invalid"), bad_date.then_some("The parsed date was invalid")]
            .into_iter()
            .flatten()
    }

    /// "ago"
    pub(super) fn turn_back(&mut self) {
        // Fractions of a second keep their sign.
        self.relative[..MICRO].iter_mut().for_each(|amount| *amount = amount.wrapping_neg());
        self.business_days = self.business_days.map(i64::wrapping_neg);
        self.weekday = self.weekday.map(|weekday| if weekday == 0 { -7 } else { -weekday });
    }

    pub(super) fn set_timestamp(&mut self, seconds: i64) {
        fields_of(seconds).into_iter().zip(&mut self.fields).for_each(|(value, field)| *field = Some(value));
        self.zone = Some(Zone::Offset(0));
    }

    /// What is not given comes from `base`.
    pub(super) fn resolve(&self, base: Moment) -> Moment {
        let zone = self.zone.unwrap_or(base.zone);
        let present = fields_of(base.zone.wall_seconds(base.seconds));
        let mut fields: [i64; 6] = std::array::from_fn(|unit| {
            self.fields[unit].unwrap_or(if unit >= HOUR && self.midnight { 0 } else { present[unit] })
        });
        let exact = self.midnight || self.fields[HOUR..].iter().any(Option::is_some);
        let micros =
            self.fields[MICRO].unwrap_or(if exact { 0 } else { base.micros }).wrapping_add(self.relative[MICRO]);
        if self.is_relative || self.weekday.is_some() {
            // A time such as 25:00 is on the next day, from which the rest is counted.
            [fields[MONTH], fields[DATE]] = match (self.from_month_start, self.month_end) {
                (Some(_), _) => [fields[MONTH], 1],
                (None, Some(extra)) => [fields[MONTH].wrapping_add(extra), 1 - extra],
                (None, None) => [fields[MONTH], fields[DATE]],
            };
            fields = fields_of(wall_seconds(fields));
        }
        [fields[YEAR], fields[MONTH], fields[DATE]] = date_of(self.day(fields));
        // Hours count on the wall clock too.
        let [.., hours, minutes, seconds, _] = self.relative;
        let change = seconds_of(hours, minutes, seconds).wrapping_add(micros.div_euclid(MICROS));
        let wall = wall_seconds(fields).wrapping_add(change);
        let seconds = if self.keeps_season { zone.timestamp_like(wall, base.seconds) } else { zone.timestamp(wall) };
        Moment { seconds, micros: micros.rem_euclid(MICROS), zone }
    }

    /// The day number after the relative parts.
    fn day(&self, [year, month, date, ..]: [i64; 6]) -> i64 {
        let [years, mut months, mut days, ..] = self.relative;
        let skipped = self.from_month_start.map_or(0, |extra| std::mem::take(&mut months).wrapping_add(extra));
        let (mut day, month) = (day_number(year, month.wrapping_add(skipped), date), month.wrapping_add(skipped));
        if self.month_end == Some(1) && self.from_month_start.is_some() {
            day = day_number(year, month.wrapping_add(1), 0);
        }
        if let Some(wanted) = self.weekday {
            let (today, ahead) = (weekday(day), wanted - weekday(day));
            let is_past = ahead < 0 || ahead == 0 && days >= 0 && self.weekday_rule == WeekdayRule::AfterToday;
            day = day.wrapping_add(match self.weekday_rule {
                WeekdayRule::SameWeek => ahead + 7 * (i64::from(wanted == 0) - i64::from(today == 0)),
                _ if wanted < 0 => -wanted - today - 7,
                _ => ahead + 7 * i64::from(is_past),
            });
        }
        let [year, month, mut date] = date_of(day);
        if let Some(extra) = self.month_end {
            (months, date, days) = (months.wrapping_add(extra), 1 - extra, 0);
        }
        let day = day_number(year.wrapping_add(years), month.wrapping_add(months), date.wrapping_add(days));
        self.business_days.map_or(day, |count| add_business_days(day, count))
    }
}

fn add_business_days(mut day: i64, count: i64) -> i64 {
    let is_weekend = |day: i64| weekday(day) % 6 == 0;
    let step = if count > 0 { 1 } else { -1 };
    while is_weekend(day) {
        day = day.wrapping_sub(step);
    }
    for _ in 0..(count % 5).abs() {
        day = day.wrapping_add(if is_weekend(day.wrapping_add(step)) { 3 * step } else { step });
    }
    day.wrapping_add((count / 5).wrapping_mul(7))
}

/// The month (from 1) or weekday (from 0) whose name or three-letter form `text` starts with, and its length.
pub(super) fn name_at_start(names: &[&str], text: &[u8]) -> Option<(i64, usize)> {
    let word = &text[..text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    let is_short = word.len() == 3
        || ["sept", "tues", "wednes", "thur", "thurs"].iter().any(|short| word.eq_ignore_ascii_case(short.as_bytes()));
    let matches = |name: &&str| {
        name.as_bytes()
            .get(..if is_short { word.len() } else { name.len() })
            .is_some_and(|name| word.eq_ignore_ascii_case(name))
    };
    names.iter().position(matches).map(|index| (index as i64 + i64::from(names.len() == 12), word.len()))
}

/// 70 to 99 are in the 1900s, and smaller ones in the 2000s.
pub(super) fn widen_year(year: i64) -> i64 {
    match year {
        0..70 => year + 2000,
        70..100 => year + 1900,
        _ => year,
    }
}

/// The microseconds in the digits after a decimal point, and how many digits there are.
pub(super) fn fraction(text: &[u8]) -> (i64, usize) {
    let (value, len) = crate::library::strings::leading_digits(text, 10, 6);
    (value as i64 * 10i64.pow(6 - len as u32), text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

/// An hour before noon or, `is_late`, after it.
pub(super) fn hour_of_day(hour: i64, is_late: bool) -> i64 {
    hour + 12 * (i64::from(is_late) - i64::from(hour == 12))
}
