//! `date`'s format letters.

use super::Moment;
use super::calendar::*;
use super::zone::offset_text;
use crate::Str;

#[inline]
fn push_padded(out: &mut Str, number: i64, width: usize) {
    let mut digits = itoa::Buffer::new();
    let digits = digits.format(number.unsigned_abs());
    out.append(&b"-"[..usize::from(number < 0)]);
    out.append(&b"000000"[..width.saturating_sub(digits.len())]);
    out.push_str(digits);
}

pub(super) fn format(format: &[u8], moment: Moment) -> Str {
    let local = moment.zone.at(moment.seconds);
    let wall = moment.seconds.wrapping_add(local.offset);
    let ([year, month, day, hour, minute, second], days) = (fields_of(wall), wall.div_euclid(DAY));
    let (weekday_name, month_name) = (WEEKDAYS[weekday(days) as usize], MONTHS[month as usize - 1]);
    let mut out = Str::with_capacity(format.len() * 3);
    let mut letters = format.iter();
    while let Some(&letter) = letters.next() {
        let number = match letter {
            b'd' => Some((day, 2)),
            b'j' => Some((day, 1)),
            b'w' => Some((weekday(days), 1)),
            b'N' => Some(((weekday(days) + 6) % 7 + 1, 1)),
            b'z' => Some((days - day_number(year, 1, 1), 1)),
            b'W' => Some((iso_week(days).1, 2)),
            b'o' => Some((iso_week(days).0, 1)),
            b'm' => Some((month, 2)),
            b'n' => Some((month, 1)),
            b't' => Some((days_in_month(year, month), 1)),
            b'L' => Some((is_leap(year).into(), 1)),
            b'y' => Some((year % 100, 2 - usize::from(year < 0))),
            b'Y' | b'x' | b'X' => Some((year, 4)),
            b'B' => Some(((moment.seconds.rem_euclid(DAY) + 3600) * 10 / 864 % 1000, 3)),
            b'g' | b'h' => Some(((hour + 11) % 12 + 1, 1 + usize::from(letter == b'h'))),
            b'G' | b'H' => Some((hour, 1 + usize::from(letter == b'H'))),
            b'i' => Some((minute, 2)),
            b's' => Some((second, 2)),
            b'u' => Some((moment.micros, 6)),
            b'v' => Some((moment.micros / 1000, 3)),
            b'I' => Some((local.summer.into(), 1)),
            b'Z' => Some((local.offset, 1)),
            b'U' => Some((moment.seconds, 1)),
            _ => None,
        };
        if (letter == b'X' && year >= 0) || (letter == b'x' && year >= 10000) {
            out.push(b'+');
        }
        match letter {
            _ if let Some((number, width)) = number => push_padded(&mut out, number, width),
            b'D' => out.push_str(&weekday_name[..3]),
            b'l' => out.push_str(weekday_name),
            b'M' => out.push_str(&month_name[..3]),
            b'F' => out.push_str(month_name),
            b'S' => {
                out.push_str(["th", "st", "nd", "rd"].get(day as usize % 10).filter(|_| day / 10 != 1).unwrap_or(&"th"))
            }
            b'a' => out.push_str(if hour < 12 { "am" } else { "pm" }),
            b'A' => out.push_str(if hour < 12 { "AM" } else { "PM" }),
            b'e' => out.append(&moment.zone.name()),
            b'T' if !local.abbreviation.is_empty() => out.push_str(local.abbreviation),
            b'p' if local.offset == 0
                && (matches!(local.abbreviation, "" | "UTC" | "Z") || matches!(moment.zone, super::Zone::Gmt)) =>
            {
                out.push(b'Z')
            }
            b'T' => write!(out, "GMT{}", offset_text(local.offset, "")),
            b'P' | b'p' => out.push_str(&offset_text(local.offset, ":")),
            b'O' => out.push_str(&offset_text(local.offset, "")),
            b'c' => out.append(&self::format(b"Y-m-d\\TH:i:sP", moment)),
            b'r' => out.append(&self::format(b"D, d M Y H:i:s O", moment)),
            b'\\' => out.push(letters.next().copied().unwrap_or(0)),
            other => out.push(other),
        }
    }
    out
}
