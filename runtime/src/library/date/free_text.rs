//! The date strings that `strtotime` takes: a sequence of absolute and relative parts, each the longest that fits.

use super::calendar::{MONTHS, WEEKDAYS, iso_day_of_january};
use super::parsed::*;
use super::zone::Zone;
use crate::library::strings::{leading_digits, trim_start_by};

/// The absolute forms; of two that are equally long the first wins.
///
/// `Y` is a year of 4 digits, `X` a signed one, `y` of 1 to 4, `w` of 2; `m`, `d`, `H`, `i`, `s` have 1 or 2 digits and
/// `n`, `e`, `G`, `I`, `S` exactly 2; `M` is a month's name, `z` a day of the year, `V` an ISO week and `v` its day, `f` a
/// fraction, `a` am or pm. `_` is any run of ` .-`, `,` one or more of ` ,.`, `:` is `:` or `.`, and `;` only `:`.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "Y-m-d", "H:i", "H:i:s", "H:i:s.f", "TH:i", "TH:i:s", "TH:i:s.f", "Ha", "H:Ia", "H:I:Sa", "TG", "GI", "TGI", "GIS", "TGIS",
    "m/d", "m/d/y", "X-n-e", "Y/m/d", "Y/m/d/", "Y-m", "y-m-d", "d_M_y", "d.m.Y", "d-m-Y", "d.m.w", "M_Y", "Y_M", "M_d,y",
    "M_d", "M_d,", "d_M", "M_d,H;i", "M_d,H;i;s", "M_d,Ha", "M_d,H;Ia", "Yne", "YneTGIS", "YneTH;I;S", "YneGIS", "Y;n;e G;I;S",
    "Y.z", "Yz", "M-e-y", "Y-M-e", "YWV", "YWVv", "YWV-v", "Y-WV", "Y-WVv", "Y-WV-v", "d/M/Y;G;I;S", "Y", "M",
];

const ORDINALS: [&str; 12] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh",
    "twelfth",
];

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
    ("usec microsecond", MICRO, 1),
];

/// A text with this many faults is not read further.
const MAX_FAILURES: usize = 100;

const DOUBLE_ZONE: &str = "Double timezone specification";

/// The position and the reason.
pub(super) type Failure = (usize, &'static str);

pub(super) fn parse(text: &[u8]) -> Result<Parsed, Failure> {
    let (parsed, failures, _) = parse_leniently(text);
    failures.first().map_or(Ok(parsed), |&failure| Err(failure))
}

/// Skips the parts that are wrong, and lists them. Also gives the warning for a second zone.
pub(super) fn parse_leniently(original: &[u8]) -> (Parsed, Vec<Failure>, Option<Failure>) {
    let (mut parsed, mut failures, text) = (Parsed::default(), Vec::new(), original.to_ascii_lowercase());
    // PHP ignores a second zone, and refuses a third.
    let (mut rest, mut second_zone) = (&text[..], None);
    loop {
        rest = trim_start_by(rest, |byte| b" \t\n,.\0".contains(&byte));
        let at = text.len() - rest.len();
        if rest.is_empty() {
            return (parsed, failures, second_zone);
        }
        if let Some((fields, len)) = standard_form(rest).and_then(|form| absolute(form, rest)) {
            failures.extend(merge(&mut parsed, fields, &rest[..len]).err().map(|reason| (at, reason)));
            rest = &rest[len..];
            continue;
        }
        let mut changed = parsed;
        let relative_len = relative(&mut changed, rest).map_or(0, |after| rest.len() - after.len());
        let absolute = FORMS.iter().rev().filter_map(|form| absolute(form, rest)).max_by_key(|found| found.1);
        let (len, reason) = match absolute.filter(|found| found.1 > relative_len) {
            Some((fields, len)) => (len, merge(&mut parsed, fields, &rest[..len]).err()),
            None if relative_len > 0 => {
                parsed = changed;
                (relative_len, None)
            }
            None => {
                let zone = Zone::at_start_of(&original[at..]);
                // Any word is taken for a zone, and after the first zone any six letters.
                let longest = if parsed.zone.is_some() { 6 } else { usize::MAX };
                let len = zone.map_or(split_word(rest).0.len().min(longest), |(_, len)| len);
                match (zone, parsed.zone) {
                    (None, _) if !rest[0].is_ascii_alphabetic() => (1, Some("Unexpected character")),
                    (None, None) => (len, Some("The timezone could not be found in the database")),
                    (Some((zone, _)), None) => {
                        parsed.zone = Some(zone);
                        (len, None)
                    }
                    _ if second_zone.is_some() => (len, Some(DOUBLE_ZONE)),
                    _ => {
                        second_zone = Some((at, DOUBLE_ZONE));
                        (len, None)
                    }
                }
            }
        };
        failures.extend(reason.map(|reason| (at, reason)));
        if failures.len() == MAX_FAILURES {
            return (parsed, failures, second_zone);
        }
        rest = &rest[len..];
    }
}

/// The one form worth trying, if `text` starts with an ISO 8601 date or time that nothing can lengthen.
fn standard_form(text: &[u8]) -> Option<&'static str> {
    match text {
        [b'0'..=b'9', _, _, _, b'-', b'0' | b'1', _, b'-', _, b'0'..=b'9', ..] => Some("Y-m-d"),
        [_, _, b':', _, _, b':', _, _] | [_, _, b':', _, _, b':', _, _, b'+' | b'-' | b'z', ..] => Some("H:i:s"),
        [b't', _, _, b':', _, _, b':', _, _] | [b't', _, _, b':', _, _, b':', _, _, b'+' | b'-' | b'z', ..] => {
            Some("TH:i:s")
        }
        _ => None,
    }
}

type Fields = [Option<i64>; 7];

fn merge(parsed: &mut Parsed, mut fields: Fields, text: &[u8]) -> Result<(), &'static str> {
    // Four digits are a time of day only if there has been none.
    if let (year, 4) = leading_digits(text, 10, 4)
        && text.len() == 4
        && (parsed.fields[HOUR].is_some() || fields[YEAR].is_some())
    {
        parsed.fields[YEAR] = Some(year as i64);
        return Ok(());
    }
    if fields[HOUR].is_some() {
        if parsed.fields[HOUR].is_some() {
            return Err("Double time specification");
        }
        fields[HOUR..].iter_mut().for_each(|field| _ = field.get_or_insert(0));
    }
    if fields[MONTH].is_some() && parsed.fields[MONTH].is_some() {
        return Err("Double date specification");
    }
    if fields[YEAR].is_some() {
        fields[DATE].get_or_insert(1);
    }
    parsed.fields.iter_mut().zip(fields).for_each(|(field, found)| *field = found.or(*field));
    Ok(())
}

/// The fields if `text` starts with this form, and its length.
fn absolute(form: &str, text: &[u8]) -> Option<(Fields, usize)> {
    let (mut fields, mut rest, mut week) = (Fields::default(), text, 0);
    for letter in form.bytes() {
        let mut number = |min_len: usize, max_len: usize, max: u64| {
            let (value, len) = leading_digits(rest, 10, max_len);
            rest = &rest[len..];
            (len >= min_len && value <= max).then_some((value as i64, len))
        };
        let width = 1 + usize::from(b"neGIS".contains(&letter));
        match letter {
            b'Y' => fields[YEAR] = Some(number(4, 4, 9999)?.0),
            b'y' => {
                fields[YEAR] =
                    number(1, 4, 9999).map(|(year, len)| Some(if len < 4 { widen_year(year) } else { year }))?
            }
            b'w' => fields[YEAR] = Some(widen_year(number(2, 2, 99)?.0)),
            b'm' | b'n' => fields[MONTH] = Some(number(width, 2, 12)?.0),
            b'H' | b'G' => fields[HOUR] = Some(number(width, 2, 24)?.0),
            b'i' | b'I' => fields[MINUTE] = Some(number(width, 2, 59)?.0),
            b's' | b'S' => fields[SECOND] = Some(number(width, 2, 60)?.0),
            b'z' => (fields[MONTH], fields[DATE]) = (Some(1), Some(number(3, 3, 366)?.0)),
            b'V' | b'v' => {
                let day;
                (week, day) = if letter == b'V' { (number(2, 2, 53)?.0, 1) } else { (week, number(1, 1, 7)?.0) };
                (fields[MONTH], fields[DATE]) = (Some(1), Some(iso_day_of_january(fields[YEAR]?, week, day)));
            }
            b'd' | b'e' => {
                fields[DATE] = Some(number(width, 2, 31)?.0);
                rest =
                    [b"st", b"nd", b"rd", b"th"].iter().find_map(|suffix| rest.strip_prefix(*suffix)).unwrap_or(rest);
            }
            b'X' => {
                let (year, len @ 4..) = leading_digits(rest.strip_prefix(b"-").or(rest.strip_prefix(b"+"))?, 10, 12)
                else {
                    return None;
                };
                (fields[YEAR], rest) =
                    (Some(if rest[0] == b'-' { -(year as i64) } else { year as i64 }), &rest[1 + len..]);
            }
            b'M' => {
                (fields[MONTH], rest) = name_at_start(&MONTHS, rest).map(|(month, len)| (Some(month), &rest[len..]))?
            }
            b'f' => {
                (fields[MICRO], rest) = Some(fraction(rest))
                    .filter(|found| found.1 > 0)
                    .map(|(micros, len)| (Some(micros), &rest[len..]))?
            }
            b'a' => {
                let ([half @ (b'a' | b'p'), b'.', b'm', after @ ..] | [half @ (b'a' | b'p'), b'm', after @ ..]) =
                    skip_blanks(rest)
                else {
                    return None;
                };
                fields[HOUR] = Some(
                    fields[HOUR].filter(|hour| (1..=12).contains(hour))? % 12 + if *half == b'p' { 12 } else { 0 },
                );
                rest = after.strip_prefix(b".").unwrap_or(after);
                rest.first().is_none_or(|next| b" \t".contains(next)).then_some(())?;
            }
            b'_' => rest = trim_start_by(rest, |byte| b" \t.-".contains(&byte)),
            b',' => {
                rest = Some(trim_start_by(rest, |byte| b" \t,.".contains(&byte)))
                    .filter(|after| after.len() < rest.len())?
            }
            b':' => rest = rest.strip_prefix(b":").or(rest.strip_prefix(b"."))?,
            b';' => rest = rest.strip_prefix(b":")?,
            literal => rest = rest.strip_prefix(&[literal.to_ascii_lowercase()])?,
        }
    }
    Some((fields, text.len() - rest.len()))
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    trim_start_by(text, |byte| matches!(byte, b' ' | b'\t'))
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let text = skip_blanks(text);
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())
}

/// Applies the relative part that `text` starts with, and gives what follows it.
fn relative<'a>(parsed: &mut Parsed, text: &'a [u8]) -> Option<&'a [u8]> {
    let (word, rest) = split_word(text);
    match word {
        b"now" => {}
        b"today" | b"midnight" | b"tomorrow" | b"yesterday" => {
            parsed.clear_time();
            parsed.relative[DATE] =
                parsed.relative[DATE].wrapping_add(i64::from(word == b"tomorrow") - i64::from(word == b"yesterday"));
        }
        b"noon" => parsed.fields[HOUR..].copy_from_slice(&[Some(12), Some(0), Some(0), Some(0)]),
        b"ago" => {
            parsed.relative = parsed.relative.map(i64::wrapping_neg);
            parsed.business_days = parsed.business_days.map(i64::wrapping_neg);
        }
        b"" if text.starts_with(b"@") => return timestamp(parsed, &text[1..]),
        b"" => {
            let digits = skip_blanks(trim_start_by(text, |byte| matches!(byte, b'+' | b'-')));
            let negative = text[..text.len() - digits.len()].iter().filter(|&&byte| byte == b'-').count() % 2 == 1;
            let (amount, len @ 1..) = leading_digits(digits, 10, 13) else { return None };
            return count_unit(parsed, if negative { -(amount as i64) } else { amount as i64 }, &digits[len..], false);
        }
        _ if let Some(weekday) = weekday_named(word) => {
            let same_week = parsed.weekday.is_some_and(|(_, rule)| rule == WeekdayRule::SameWeek);
            parsed.weekday = Some((weekday, if same_week { WeekdayRule::SameWeek } else { WeekdayRule::TodayOrLater }));
            parsed.clear_time();
        }
        b"first" | b"last" if let Some(after) = rest.strip_prefix(b" day of") => {
            parsed.month_end = Some(i64::from(word == b"last"));
            return Some(after);
        }
        b"next" => return count_unit(parsed, 1, rest, true),
        b"last" | b"previous" => return count_unit(parsed, -1, rest, true),
        b"this" => return count_unit(parsed, 0, rest, true),
        _ => {
            return count_unit(
                parsed,
                ORDINALS.iter().position(|ordinal| ordinal.as_bytes() == word)? as i64 + 1,
                rest,
                true,
            );
        }
    }
    Some(rest)
}

fn timestamp<'a>(parsed: &mut Parsed, text: &'a [u8]) -> Option<&'a [u8]> {
    let (digits, sign) = text.strip_prefix(b"-").map_or((text, 1), |digits| (digits, -1));
    let (seconds, len @ 1..) = leading_digits(digits, 10, 19) else { return None };
    let (micros, more) =
        digits[len..].strip_prefix(b".").map(fraction).map_or((0, 0), |(micros, len)| (micros, len + 1));
    parsed.set_timestamp(i64::try_from(seconds).ok()? * sign);
    parsed.fields[MICRO] = Some(micros * sign);
    Some(&digits[len + more..])
}

/// `amount` of the unit or weekday that `text` starts with; `in_words` if the amount was not in digits.
fn count_unit<'a>(parsed: &mut Parsed, amount: i64, text: &'a [u8], in_words: bool) -> Option<&'a [u8]> {
    let (word, mut rest) = split_word(text);
    let is = |name: &str| word.strip_prefix(name.as_bytes()).is_some_and(|ending| matches!(ending, b"" | b"s"));
    if in_words && (weekday_named(word).is_some() || is("weekday")) {
        parsed.clear_time();
    }
    let (unit, amount) = if let Some(weekday) = weekday_named(word) {
        if let (b"of", after) = split_word(rest)
            && in_words
        {
            (parsed.from_month_start, rest) = (Some(i64::from(amount < 0)), after);
        }
        let from_today = amount == 0 || !in_words || parsed.from_month_start.is_some();
        parsed.weekday = Some((weekday, if from_today { WeekdayRule::TodayOrLater } else { WeekdayRule::AfterToday }));
        (DATE, 7 * if amount > 0 { amount - 1 } else { amount })
    } else if is("weekday") {
        parsed.business_days = Some(amount);
        (DATE, 0)
    } else {
        if word == b"week" && in_words {
            let named = parsed
                .weekday
                .map(|(weekday, _)| weekday)
                .or(name_at_start(&WEEKDAYS, skip_blanks(rest)).map(|found| found.0));
            parsed.weekday = named.map(|weekday| (weekday, WeekdayRule::SameWeek));
        }
        UNITS.iter().find(|unit| unit.0.split(' ').any(is)).map(|&(_, unit, size)| (unit, amount * size))?
    };
    parsed.relative[unit] = parsed.relative[unit].wrapping_add(amount);
    Some(rest)
}

/// Takes plurals too.
fn weekday_named(word: &[u8]) -> Option<i64> {
    name_at_start(&WEEKDAYS, &word[..word.len() - usize::from(word.ends_with(b"days"))]).map(|found| found.0)
}
