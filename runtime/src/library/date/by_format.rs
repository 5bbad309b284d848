//! `DateTime::createFromFormat`.

use super::calendar::{MONTHS, WEEKDAYS};
use super::parsed::*;
use super::report::Report;
use super::zone::Zone;
use crate::library::strings::{leading_digits, trim_start_by};

const NUMERIC: &[u8] = b"djmnyYgGhHisuvz";

/// What the text says, its errors, and warnings if its date or time does not exist.
pub(super) fn parse(format: &[u8], text: &[u8]) -> Report {
    let (mut parsed, mut rest, mut errors, mut warnings) = (Parsed::default(), text, Vec::new(), Vec::new());
    let mut letters = format.iter().copied();
    while let Some(letter) = letters.next() {
        let at = text.len() - rest.len();
        let len = match letter {
            b'!' | b'|' => {
                if letter == b'!' {
                    parsed = Parsed::default();
                }
                parsed
                    .fields
                    .iter_mut()
                    .zip([1970, 1, 1, 0, 0, 0, 0])
                    .for_each(|(field, epoch)| _ = field.get_or_insert(epoch));
                Ok(0)
            }
            b'+' => Ok(0),
            _ if rest.is_empty() && letter != b'*' => {
                errors.push((at, "Not enough data available to satisfy format"));
                break;
            }
            b'\\' => (letters.next() == Some(rest[0])).then_some(1).ok_or("The escaped character could not be found"),
            _ if NUMERIC.contains(&letter) && !rest[0].is_ascii_digit() => {
                errors.push((at, "Unexpected data found."));
                match rest.iter().position(u8::is_ascii_digit) {
                    Some(start) => read_field(&mut parsed, letter, &rest[start..]).map(|len| start + len),
                    None => read_field(&mut parsed, letter, rest),
                }
            }
            _ => read_field(&mut parsed, letter, rest),
        };
        let len = len.unwrap_or_else(|reason| {
            errors.push((at, reason));
            length_skipped(letter, rest)
        });
        rest = &rest[len..];
    }
    if !rest.is_empty() {
        if format.contains(&b'+') { &mut warnings } else { &mut errors }
            .push((text.len() - rest.len(), "Trailing data"));
    }
    parsed.midnight = parsed.fields[HOUR..].iter().any(Option::is_some);
    warnings.extend(parsed.impossibilities().map(|warning| (text.len() - rest.len(), warning)));
    Report { parsed, errors, warnings }
}

/// How much of `text` a letter that does not fit it uses up.
fn length_skipped(letter: u8, text: &[u8]) -> usize {
    let run = |from: usize, test: fn(&u8) -> bool| from + text[from..].iter().take_while(|byte| test(byte)).count();
    match letter {
        _ if NUMERIC.contains(&letter) => run(run(0, |byte| !byte.is_ascii_digit()), u8::is_ascii_digit),
        b'M' | b'F' | b'D' | b'l' | b'e' | b'T' | b'P' | b'p' | b'O' => run(0, u8::is_ascii_alphabetic),
        _ => usize::from(!b"#;:/.,-()aAU\\".contains(&letter)),
    }
}

/// Reads what one letter stands for, and gives its length.
fn read_field(parsed: &mut Parsed, letter: u8, text: &[u8]) -> Result<usize, &'static str> {
    let number = |min_len: usize, max_len: usize, missing: &'static str| {
        Some(leading_digits(text, 10, max_len))
            .filter(|found| found.1 >= min_len)
            .map(|(value, len)| (value as i64, len))
            .ok_or(missing)
    };
    let signed = |missing: &'static str| {
        let sign = usize::from(matches!(text[0], b'+' | b'-'));
        let (value, len @ 1..) = leading_digits(&text[sign..], 10, 18) else { return Err(missing) };
        Ok((if text[0] == b'-' { -(value as i64) } else { value as i64 }, sign + len))
    };
    let one = |found: bool, missing: &'static str| found.then_some(1).ok_or(missing);
    let (unit, (value, len)) = match letter {
        b'd' | b'j' => (DATE, number(1, 2, "A two digit day could not be found")?),
        b'm' | b'n' => (MONTH, number(1, 2, "A two digit month could not be found")?),
        b'M' | b'F' => (MONTH, name_at_start(&MONTHS, text).ok_or("A textual month could not be found")?),
        b'y' => (YEAR, number(2, 2, "A two digit year could not be found").map(|(year, len)| (widen_year(year), len))?),
        b'Y' => (YEAR, number(1, 4, "A four digit year could not be found")?),
        b'x' | b'X' => (YEAR, signed("An expanded digit year could not be found")?),
        b'g' | b'h' if leading_digits(text, 10, 2).0 > 12 => return Err("Hour cannot be higher than 12"),
        b'g' | b'h' | b'G' | b'H' => (HOUR, number(1, 2, "A two digit hour could not be found")?),
        b'i' => (MINUTE, number(2, 2, "A two digit minute could not be found")?),
        b's' => (SECOND, number(2, 2, "A two digit second could not be found")?),
        b'u' => (MICRO, fraction(&text[..number(1, 6, "A six digit microsecond could not be found")?.1])),
        b'v' => (MICRO, fraction(&text[..number(1, 3, "A three digit millisecond could not be found")?.1])),
        b'a' | b'A' => {
            let hour = parsed.fields[HOUR].ok_or("Meridian can only come after an hour has been found")?;
            let half = [b"am", b"pm"]
                .iter()
                .position(|half| text.get(..2).is_some_and(|found| found.eq_ignore_ascii_case(*half)));
            one(hour <= 12, "Hour cannot be higher than 12")?;
            (HOUR, (hour % 12 + 12 * half.ok_or("A meridian could not be found")? as i64, 2))
        }
        b'z' => {
            let year = parsed.fields[YEAR].ok_or("A 'day of year' can only come after a year has been found")?;
            let (days, len) = number(1, 3, "A three digit day-of-year could not be found")?;
            parsed.fields[..HOUR]
                .copy_from_slice(&super::calendar::date_of(super::calendar::day_number(year, 1, days + 1)).map(Some));
            return Ok(len);
        }
        b'U' => {
            let (seconds, len) = signed("Found unexpected data")?;
            parsed.set_timestamp(seconds);
            return Ok(len);
        }
        b'D' | b'l' => {
            let (weekday, len) = name_at_start(&WEEKDAYS, text).ok_or("A textual day could not be found")?;
            (parsed.weekday, parsed.weekday_rule) = (Some(weekday), WeekdayRule::TodayOrLater);
            return Ok(len);
        }
        b'e' | b'T' | b'P' | b'p' | b'O' => {
            let (zone, len) = Zone::at_start_of(text).ok_or("The timezone could not be found in the database")?;
            parsed.zone = Some(zone);
            return Ok(len);
        }
        b'S' => {
            return Ok(if [b"st", b"nd", b"rd", b"th"].iter().any(|suffix| text.starts_with(*suffix)) { 2 } else { 0 });
        }
        b' ' => return Ok(text.len() - trim_start_by(text, |byte| matches!(byte, b' ' | b'\t')).len()),
        b'*' => {
            return Ok(text.iter().skip(1).take_while(|byte| !b" \t.,:;/-0123456789".contains(byte)).count()
                + text.len().min(1));
        }
        b'?' => return Ok(1),
        b'#' => return one(b";:/.,-()".contains(&text[0]), "The separation symbol ([;:/.,-]) could not be found"),
        _ if b";:/.,-()".contains(&letter) => {
            return one(text[0] == letter, "The separation symbol could not be found");
        }
        _ => return one(text[0] == letter, "The format separator does not match"),
    };
    parsed.fields[unit] = Some(value);
    Ok(len)
}
