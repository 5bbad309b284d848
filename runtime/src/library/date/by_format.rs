//! `DateTime::createFromFormat`.

use super::calendar::{date_of, day_number};
use super::free_text::{Scanner, month_named, weekday_named};
use super::parsed::*;
use super::report::Report;
use super::zone::Zone;
use crate::library::strings::trim_start_by;

const SEPARATORS: &[u8] = b";:/.,-()";

type Outcome = Result<(), &'static str>;

/// What the text says, its errors, and warnings if its date or time does not exist.
pub(super) fn parse(format: &[u8], text: &[u8]) -> Report {
    let (mut scanner, mut letters, mut allows_more) = (Scanner::default(), format.iter().copied(), false);
    scanner.rest = text;
    while let Some(letter) = letters.next() {
        let (at, first) = (text.len() - scanner.rest.len(), scanner.rest.first().copied());
        let is_signed = b"UxX".contains(&letter) && matches!(first, Some(b'+' | b'-'));
        if first.is_none() && !b"!|+".contains(&letter) {
            scanner.errors.push((at, "Not enough data available to satisfy format"));
            break;
        }
        if b"djmnyYgGhHisuvzUxX".contains(&letter) && !first.is_some_and(|it| it.is_ascii_digit()) && !is_signed {
            scanner.errors.push((at, "Unexpected data found."));
        }
        if letter == b'z' && scanner.parsed.fields[YEAR].is_none() {
            scanner.errors.push((at, "A 'day of year' can only come after a year has been found"));
        }
        allows_more |= letter == b'+';
        let outcome = match letter {
            b'\\' => letters
                .next()
                .ok_or("Escaped character expected")
                .and_then(|escaped| scanner.expect(first == Some(escaped), "The escaped character could not be found")),
            _ => scanner.read(letter),
        };
        // PHP places the errors of a signed number at the start.
        scanner.errors.extend(outcome.err().map(|reason| (if b"UxX".contains(&letter) { 0 } else { at }, reason)));
    }
    let Scanner { mut parsed, mut errors, mut warnings, rest, .. } = scanner;
    let end = text.len() - rest.len();
    if allows_more { &mut warnings } else { &mut errors }.extend((!rest.is_empty()).then_some((end, "Trailing data")));
    parsed.midnight = parsed.fields[HOUR..].iter().any(Option::is_some);
    parsed.has_date = parsed.fields[..HOUR].iter().all(Option::is_some);
    warnings.extend(parsed.impossibilities().map(|warning| (end, warning)));
    Report { parsed: Parsed { has_date: false, ..parsed }, errors, warnings }
}

impl<'a> Scanner<'a> {
    fn expect(&mut self, is_there: bool, problem: &'static str) -> Outcome {
        is_there.then(|| self.rest = &self.rest[1..]).ok_or(problem)
    }

    fn take_while(&mut self, is_part: impl Fn(u8) -> bool) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.len() - trim_start_by(self.rest, is_part).len());
        taken
    }

    /// A number of `least` to `most` digits.
    fn field(&mut self, unit: usize, least: usize, most: usize, problem: &'static str) -> Outcome {
        let found = self.digits(most);
        let is_whole = found.is_some_and(|(_, len)| len >= least);
        if is_whole || unit < MINUTE {
            self.parsed.fields[unit] = found.map(|(value, _)| value);
        }
        is_whole.then_some(()).ok_or(problem)
    }

    /// Reads what one letter stands for.
    fn read(&mut self, letter: u8) -> Outcome {
        let first = self.rest.first().copied().unwrap_or_default();
        match letter {
            b'd' | b'j' => self.field(DATE, 1, 2, "A two digit day could not be found")?,
            b'm' | b'n' => self.field(MONTH, 1, 2, "A two digit month could not be found")?,
            b'M' | b'F' => {
                let month = month_named(self.take_while(|byte| byte.is_ascii_alphabetic()));
                self.parsed.fields[MONTH] = Some(month.ok_or("A textual month could not be found")?);
            }
            b'y' => {
                self.field(YEAR, 1, 2, "A two digit year could not be found")?;
                self.parsed.fields[YEAR] = self.parsed.fields[YEAR].map(widen_year);
            }
            b'Y' => self.field(YEAR, 1, 4, "A four digit year could not be found")?,
            b'x' | b'X' => {
                let year = self.signed(19);
                self.parsed.fields[YEAR] = Some(year.unwrap_or(0));
                year?;
            }
            b'g' | b'h' | b'G' | b'H' => {
                self.field(HOUR, 1, 2, "A two digit hour could not be found")?;
                if letter.is_ascii_lowercase() && self.parsed.fields[HOUR] > Some(12) {
                    return Err("Hour cannot be higher than 12");
                }
            }
            b'i' => self.field(MINUTE, 2, 2, "A two digit minute could not be found")?,
            b's' => self.field(SECOND, 2, 2, "A two digit second could not be found")?,
            b'u' => self.fraction(6, "A six digit microsecond could not be found")?,
            b'v' => self.fraction(3, "A three digit millisecond could not be found")?,
            b'a' | b'A' => self.meridian()?,
            b'z' => {
                let (days, _) = self.digits(3).ok_or("A three digit day-of-year could not be found")?;
                if let Some(year) = self.parsed.fields[YEAR] {
                    self.parsed.fields[..HOUR].copy_from_slice(&date_of(day_number(year, 1, days + 1)).map(Some));
                }
            }
            b'U' => {
                let seconds = self.signed(24);
                self.parsed.set_timestamp(seconds.unwrap_or(0));
                seconds?;
            }
            b'D' | b'l' => {
                let word = self.take_while(|byte| !b" \t".contains(&byte) && !SEPARATORS.contains(&byte));
                let weekday = weekday_named(word).filter(|_| word.iter().all(u8::is_ascii_alphabetic));
                self.parsed.weekday = Some(weekday.ok_or("A textual day could not be found")?);
                self.parsed.weekday_rule = WeekdayRule::TodayOrLater;
            }
            b'e' | b'T' | b'P' | b'p' | b'O' => self.any_zone()?,
            b'S' => {
                let is_suffix =
                    |it: &&[u8]| [b"st", b"nd", b"rd", b"th"].iter().any(|suffix| it.eq_ignore_ascii_case(*suffix));
                self.rest = &self.rest[self.rest.get(..2).filter(is_suffix).map_or(0, <[u8]>::len)..];
            }
            b' ' => drop(self.take_while(|byte| matches!(byte, b' ' | b'\t'))),
            b'!' | b'|' => {
                if letter == b'!' {
                    self.parsed = Parsed { zone: None, fields: [None; 7], ..self.parsed };
                }
                let epoch = self.parsed.fields.iter_mut().zip([1970, 1, 1, 0, 0, 0, 0]);
                epoch.for_each(|(field, epoch)| _ = field.get_or_insert(epoch));
            }
            b'+' => {}
            b'*' | b'?' => {
                self.rest = self.rest.get(1..).unwrap_or_default();
                self.take_while(|byte| letter == b'*' && !b" \t.,:;/-0123456789".contains(&byte));
            }
            b'#' => self.expect(SEPARATORS.contains(&first), "The separation symbol ([;:/.,-]) could not be found")?,
            _ if SEPARATORS.contains(&letter) => {
                self.expect(first == letter, "The separation symbol could not be found")?
            }
            _ => {
                self.rest = &self.rest[1..];
                (first == letter).then_some(()).ok_or("The format separator does not match")?;
            }
        }
        Ok(())
    }

    fn fraction(&mut self, most: usize, problem: &'static str) -> Outcome {
        let before = self.rest.len();
        let (value, _) = self.digits(most).ok_or(problem)?;
        let scale = 10f64.powi(6 - (before - self.rest.len()).min(99) as i32);
        self.parsed.fields[MICRO] = Some((value as f64 * scale) as i64);
        Ok(())
    }

    fn meridian(&mut self) -> Outcome {
        const MISSING: &str = "A meridian could not be found";
        let hour = self.parsed.fields[HOUR].ok_or("Meridian can only come after an hour has been found")?;
        self.take_while(|byte| !b"aApP".contains(&byte));
        let is_late = self.rest.first().is_some_and(|half| half.eq_ignore_ascii_case(&b'p'));
        self.expect(!self.rest.is_empty(), MISSING)?;
        for letter in if self.rest.starts_with(b".") { &b".m."[..] } else { b"m" } {
            self.expect(self.rest.first().is_some_and(|it| it.eq_ignore_ascii_case(letter)), MISSING)?;
        }
        self.parsed.fields[HOUR] = Some(hour_of_day(hour, is_late));
        Ok(())
    }

    fn any_zone(&mut self) -> Outcome {
        self.take_while(|byte| b" \t(".contains(&byte));
        let (start, signed) = (self.rest, self.rest.strip_prefix(b"GMT").unwrap_or(self.rest));
        if let [b'+' | b'-', digits @ ..] = signed {
            // Even a malformed offset is one.
            self.parsed.zone = Some(Zone::Offset(0));
            self.rest = trim_start_by(digits, |byte| byte.is_ascii_digit() || byte == b':');
        } else {
            self.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(&byte));
        }
        let name = &start[..start.len() - self.rest.len()];
        self.take_while(|byte| byte == b')');
        self.parsed.has_zone_name = true;
        let found = Zone::at_start_of(name).filter(|(_, len)| matches!(&name[*len..], b"" | b":"));
        self.parsed.zone = Some(found.ok_or("The timezone could not be found in the database")?.0);
        Ok(())
    }
}
