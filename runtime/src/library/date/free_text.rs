//! The date strings that `strtotime` takes: a sequence of absolute and relative parts, each the longest that fits.

use super::calendar::{MONTHS, WEEKDAYS, iso_day_of_january};
use super::forms;
use super::parsed::*;
use super::zone::Zone;
use crate::convert::is_space;
use crate::library::strings::{leading_digits, trim_by, trim_start_by};

const ORDINALS: [&str; 12] = ["fir", "sec", "thir", "fou", "fif", "six", "sev", "eig", "nin", "ten", "ele", "twe"];
const NUMERALS: [&str; 12] = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"];

/// Names, the field that they count in, and by how much.
const UNITS: [(&str, usize, i64); 10] = [
    ("year", YEAR, 1),
    ("month", MONTH, 1),
    ("fortnight forthnight", DATE, 14),
    ("week", DATE, 7),
    ("day", DATE, 1),
    ("hour", HOUR, 1),
    ("min minute", MINUTE, 1),
    ("sec second", SECOND, 1),
    ("ms msec millisecond", MICRO, 1000),
    ("µs µsec usec microsecond", MICRO, 1),
];

const DOUBLE_ZONE: &str = "Double timezone specification";
const DOUBLE_TIME: &str = "Double time specification";

/// The position and the reason.
pub(super) type Failure = (usize, &'static str);

#[derive(Default)]
pub(super) struct Scanner<'a> {
    pub(super) parsed: Parsed,
    pub(super) errors: Vec<Failure>,
    pub(super) warnings: Vec<Failure>,
    /// Where the part starts, and what is left of it.
    at: usize,
    pub(super) rest: &'a [u8],
    /// How many of each the text has had.
    times: u8,
    zones: u8,
}

pub(super) fn parse(text: &[u8]) -> Result<Parsed, Failure> {
    let Scanner { parsed, errors, .. } = scan(text, 1);
    errors.first().map_or(Ok(parsed), |&failure| Err(failure))
}

/// Skips the parts that are wrong, and lists them, until there have been `most_errors`.
pub(super) fn scan(text: &[u8], most_errors: usize) -> Scanner<'_> {
    let text = Some(trim_by(text, is_space)).filter(|text| !text.is_empty()).unwrap_or(&text[..text.len().min(1)]);
    let mut scanner = Scanner::default();
    while scanner.at < text.len() && scanner.errors.len() < most_errors {
        let rest = &text[scanner.at..];
        let found = forms::longest(rest);
        let (len, actions) = found.unwrap_or((1, ""));
        scanner.rest = &rest[..len.min(rest.len())];
        let outcome =
            found.ok_or("Unexpected character").and_then(|_| actions.bytes().try_for_each(|it| scanner.act(it)));
        scanner.errors.extend(outcome.err().map(|reason| (scanner.at, reason)));
        scanner.at += len;
    }
    scanner.warnings.extend(scanner.parsed.impossibilities().map(|warning| (text.len() + 1, warning)));
    scanner
}

impl<'a> Scanner<'a> {
    /// One step in reading a part that has matched. A number is the next digits, whatever stands before them.
    fn act(&mut self, action: u8) -> Result<(), &'static str> {
        self.parsed.is_relative |= b"<>W@EwrOR".contains(&action);
        match action {
            // The part is a date, a time or a zone, of which there is only one.
            b'D' if std::mem::replace(&mut self.parsed.has_date, true) => return Err("Double date specification"),
            b'T' if self.times > 0 => return Err(DOUBLE_TIME),
            b'T' => self.start_time(1),
            b'Z' => return self.count_zone(),
            // The time is 00:00; another may follow.
            b'0' => self.start_time(0),
            b'=' => self.parsed.fields[HOUR] = Some(12),
            b'<' | b'>' => self.parsed.relative[DATE] = if action == b'<' { -1 } else { 1 },
            b'1' => self.parsed.fields[DATE] = Some(1),
            // A year as it is, of which two digits are widened, or with a sign.
            b'Y' => self.parsed.fields[YEAR] = self.number(4),
            b'y' => {
                self.parsed.fields[YEAR] =
                    self.digits(4).map(|(year, len)| if len < 4 { widen_year(year) } else { year })
            }
            b'X' => self.parsed.fields[YEAR] = Some(self.signed(19)?),
            b'm' => self.parsed.fields[MONTH] = self.number(2),
            b'M' => self.parsed.fields[MONTH] = month_named(self.word()).or(Some(0)),
            b'd' => self.day(),
            b'/' => {
                self.parsed.fields[DATE] = self.number(2);
                return if self.rest.starts_with(b"/") { self.act(b'y') } else { Ok(()) };
            }
            b'j' => [self.parsed.fields[MONTH], self.parsed.fields[DATE]] = [Some(1), self.number(3)],
            b'W' => self.iso_week(),
            b'H' => self.parsed.fields[HOUR] = self.number(2),
            b'i' => self.parsed.fields[MINUTE] = self.number(2),
            b's' => self.parsed.fields[SECOND] = self.number(2),
            b't' => self.time(),
            b'a' => self.half_of_day(),
            b'4' => return self.four_digits(),
            b'B' => self.quarter(),
            b'z' => return self.zone(),
            b'@' => return self.timestamp(),
            b'A' => self.parsed.turn_back(),
            b'E' => self.parsed.month_end = Some(i64::from(self.word().eq_ignore_ascii_case(b"last"))),
            b'w' => self.weekday(),
            b'r' | b'O' => self.counted_in_words(action == b'O'),
            b'k' => {
                (self.parsed.weekday, self.parsed.weekday_rule) =
                    (self.parsed.weekday.or(Some(1)), WeekdayRule::SameWeek)
            }
            b'R' => return self.signed(13).map(|amount| self.count(amount, WeekdayRule::TodayOrLater, true)),
            _ => {}
        }
        Ok(())
    }

    fn start_time(&mut self, times: u8) {
        self.times = times;
        self.parsed.fields[HOUR..].fill(Some(0));
    }

    pub(super) fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        self.rest = trim_start_by(self.rest, |byte| !byte.is_ascii_digit());
        let (value, len) = leading_digits(self.rest, 10, most);
        self.rest = &self.rest[len..];
        (len > 0).then_some((value as i64, len))
    }

    fn number(&mut self, most: usize) -> Option<i64> {
        self.digits(most).map(|(value, _)| value)
    }

    pub(super) fn signed(&mut self, most: usize) -> Result<i64, &'static str> {
        let digits = trim_start_by(self.rest, |byte| !byte.is_ascii_digit());
        let minuses = self.rest[..self.rest.len() - digits.len()].iter().filter(|byte| **byte == b'-').count();
        let len = digits.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let add =
            |sum: i64, digit: &u8| sum.checked_mul(10)?.checked_add(i64::from(digit - b'0') * [1, -1][minuses % 2]);
        self.rest = &digits[len..];
        (len > 0).then_some(()).ok_or("Found unexpected data")?;
        digits[..len].iter().try_fold(0, add).ok_or("Number out of range")
    }

    fn word(&mut self) -> &'a [u8] {
        let (mut text, word);
        text = trim_start_by(self.rest, |byte| b" \t-./".contains(&byte));
        while let Some(after) = text.strip_prefix("\u{a0}".as_bytes()).or(text.strip_prefix("\u{202f}".as_bytes())) {
            text = after;
        }
        let micro = if text.starts_with("µ".as_bytes()) { 2 } else { 0 };
        (word, self.rest) =
            text.split_at(micro + text[micro..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        word
    }

    fn day(&mut self) {
        self.parsed.fields[DATE] = self.number(2);
        if let Some((b"st" | b"nd" | b"rd" | b"th", rest)) = self.rest.split_first_chunk() {
            self.rest = rest;
        }
    }

    fn iso_week(&mut self) {
        let (year, week, day) = (self.parsed.fields[YEAR].unwrap_or(0), self.number(2).unwrap_or(1), self.number(1));
        self.parsed.fields[MONTH..=DATE].fill(Some(1));
        self.parsed.relative[DATE] = iso_day_of_january(year, week, day.unwrap_or(1)) - 1;
    }

    /// The hour, and the smaller units that follow it.
    fn time(&mut self) {
        self.parsed.fields[HOUR] = self.number(2);
        for unit in [MINUTE, SECOND, MICRO] {
            let [b':' | b'.', digits @ ..] = self.rest else { return };
            let (micros, len) = fraction(digits);
            self.parsed.fields[unit] = if unit == MICRO { Some(micros) } else { self.number(2) };
            self.rest = if unit == MICRO { &digits[len..] } else { self.rest };
        }
    }

    fn half_of_day(&mut self) {
        if let Some(half) = self.rest.iter().find(|byte| b"aApP".contains(byte)) {
            self.parsed.fields[HOUR] =
                self.parsed.fields[HOUR].map(|hour| hour_of_day(hour, half.eq_ignore_ascii_case(&b'p')));
        }
    }

    /// They are a time of day if there has been none, and else a year.
    fn four_digits(&mut self) -> Result<(), &'static str> {
        match self.times {
            0 => {
                let micros = self.parsed.fields[MICRO];
                b"THi".iter().try_for_each(|&action| self.act(action)).map(|()| self.parsed.fields[MICRO] = micros)
            }
            1 => self.act(b'Y').map(|()| self.times = 2),
            _ => Err(DOUBLE_TIME),
        }
    }

    /// "back of 7" is 7:15, and "front of 7" 6:45.
    fn quarter(&mut self) {
        let is_back = self.rest.starts_with(b"b");
        self.parsed.fields[HOUR] = self.number(2).map(|hour| hour - i64::from(!is_back));
        self.parsed.fields[MINUTE] = Some(if is_back { 15 } else { 45 });
        self.half_of_day();
    }

    /// PHP ignores a second zone, and refuses a third.
    fn count_zone(&mut self) -> Result<(), &'static str> {
        self.zones = self.zones.saturating_add(1);
        if self.zones == 2 {
            self.warnings.push((self.at, DOUBLE_ZONE));
            self.rest = &[];
        }
        if self.zones > 2 { Err(DOUBLE_ZONE) } else { Ok(()) }
    }

    fn zone(&mut self) -> Result<(), &'static str> {
        let name = trim_by(self.rest, |byte| b" \t()".contains(&byte));
        if name.is_empty() {
            return Ok(());
        }
        self.parsed.has_zone_name = true;
        let found = Zone::at_start_of(name).filter(|(_, len)| *len == name.len());
        self.parsed.zone = found.map(|(zone, _)| zone).or(self.parsed.zone.map(|_| Zone::Offset(0)));
        found.map(drop).ok_or("The timezone could not be found in the database")
    }

    fn timestamp(&mut self) -> Result<(), &'static str> {
        self.parsed.has_date = false;
        self.parsed.fields[..HOUR].fill(Some(0));
        self.start_time(0);
        self.count_zone()?;
        if self.rest.is_empty() {
            return Ok(());
        }
        let sign = if self.rest.starts_with(b"@-") { -1 } else { 1 };
        let seconds = self.signed(24);
        self.parsed.set_timestamp(0);
        let Parsed { relative, .. } = &mut self.parsed;
        relative[SECOND] = relative[SECOND].wrapping_add(seconds.unwrap_or(0));
        if let Some(digits) = self.rest.strip_prefix(b".") {
            relative[MICRO] = fraction(digits).0 * sign;
        }
        if self.rest == b"." { Err("Found unexpected data") } else { seconds.map(drop) }
    }

    fn weekday(&mut self) {
        let weekday = weekday_named(self.word()).unwrap_or(1);
        self.parsed.weekday = Some(weekday);
        if self.parsed.weekday_rule != WeekdayRule::SameWeek {
            self.parsed.weekday_rule = WeekdayRule::TodayOrLater;
        }
        self.start_time(0);
    }

    /// As "next week" or, `in_month`, "second monday of".
    fn counted_in_words(&mut self, in_month: bool) {
        let word = self.word().to_ascii_lowercase();
        let amount = match &word[..] {
            b"this" => 0,
            b"last" | b"previous" => -1,
            _ => ORDINALS.iter().position(|start| word.starts_with(start.as_bytes())).map_or(1, |it| it as i64 + 1),
        };
        if in_month {
            (self.parsed.from_month_start, self.parsed.business_days) = (Some(i64::from(amount <= 0)), None);
        }
        let from_today = amount == 0 || in_month && amount > 0;
        self.count(amount, if from_today { WeekdayRule::TodayOrLater } else { WeekdayRule::AfterToday }, false);
    }

    /// `amount` of the unit or weekday that comes next.
    fn count(&mut self, amount: i64, rule: WeekdayRule, keeps_time: bool) {
        let word = self.word().to_ascii_lowercase();
        let is = |name: &str| word.strip_prefix(name.as_bytes()).is_some_and(|ending| matches!(ending, b"" | b"s"));
        let found = UNITS.iter().find(|unit| unit.0.split(' ').any(is));
        let (unit, change) = match (found, weekday_named(&word)) {
            (Some(&(_, unit, size)), _) => (unit, amount.wrapping_mul(size)),
            (None, Some(weekday)) => {
                (self.parsed.weekday, self.parsed.weekday_rule) = (Some(weekday), rule);
                (DATE, 7 * if amount > 0 { amount - 1 } else { amount })
            }
            (None, None) => {
                (self.parsed.business_days, self.parsed.from_month_start) = (Some(amount), None);
                (DATE, 0)
            }
        };
        self.parsed.relative[unit] = self.parsed.relative[unit].wrapping_add(change);
        if found.is_none() && !keeps_time {
            self.start_time(0);
        }
    }
}

/// Takes plurals too.
pub(super) fn weekday_named(word: &[u8]) -> Option<i64> {
    let is_plural = word.len() > 6 && word[word.len() - 1].eq_ignore_ascii_case(&b's');
    name_at_start(&WEEKDAYS, &word[..word.len() - usize::from(is_plural)]).map(|found| found.0)
}

pub(super) fn month_named(word: &[u8]) -> Option<i64> {
    let numeral = || NUMERALS.iter().position(|it| word.eq_ignore_ascii_case(it.as_bytes())).map(|it| it as i64 + 1);
    name_at_start(&MONTHS, word).map(|found| found.0).or_else(numeral)
}
