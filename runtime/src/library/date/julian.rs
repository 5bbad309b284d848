//! Julian day numbers and Easter: the Gregorian part of PHP's `calendar`.

use super::calendar::{DAY, WEEKDAYS, date_of, day_number, days_in_month, weekday};
use crate::library::{clock, invalid};
use crate::{Context, Result, Str, Value};

constants! {
    CAL_GREGORIAN = 0, CAL_DOW_DAYNO = 0, CAL_DOW_LONG = 1, CAL_DOW_SHORT = 2,
}

/// The Julian day of 1 January 1970.
const EPOCH: i64 = 2_440_588;

/// Here the year before 1 is -1.
fn astronomical(year: i64) -> i64 {
    year + i64::from(year < 0)
}

/// @php gregoriantojd(int $month, int $day, int $year): int
pub fn gregoriantojd(month: i64, day: i64, year: i64) -> i64 {
    let is_valid = year != 0
        && (-4714..i32::MAX as i64 - 4800).contains(&year)
        && (1..=12).contains(&month)
        && (1..=31).contains(&day);
    if is_valid { (day_number(astronomical(year), month, day) + EPOCH).max(0) } else { 0 }
}

/// @php jdtogregorian(int $julian_day): string
pub fn jdtogregorian(julian_day: i64) -> Str {
    let [year, month, day] = date_of(julian_day.wrapping_sub(EPOCH));
    if julian_day > 0 && year <= i32::MAX.into() {
        format!("{month}/{day}/{}", year - i64::from(year < 1)).into()
    } else {
        "0/0/0".into()
    }
}

/// @php cal_days_in_month(int $calendar, int $month, int $year): int
pub fn cal_days_in_month(cx: &Context, calendar: i64, month: i64, year: i64) -> Result<i64> {
    if calendar != CAL_GREGORIAN {
        return Err(invalid(cx, 1, "must be CAL_GREGORIAN: Tine has no other calendar"));
    }
    if gregoriantojd(month, 1, year) == 0 {
        Err(cx.value_error("Invalid date"))
    } else {
        Ok(days_in_month(astronomical(year), month))
    }
}

/// @php jddayofweek(int $julian_day, int $mode = CAL_DOW_DAYNO): string|int
pub fn jddayofweek(julian_day: i64, mode: i64) -> Value {
    let day = weekday(julian_day % 7 - EPOCH);
    match mode {
        CAL_DOW_LONG => WEEKDAYS[day as usize].into(),
        CAL_DOW_SHORT => WEEKDAYS[day as usize][..3].into(),
        _ => day.into(),
    }
}

/// @php unixtojd(?int $timestamp = null): int|false
pub fn unixtojd(cx: &Context, timestamp: Option<i64>) -> Result<Value> {
    let seconds = crate::library::non_negative(cx, 1, timestamp.unwrap_or_else(clock::time))? as i64;
    Ok((seconds / DAY + EPOCH).into())
}

/// @php jdtounix(int $julian_day): int
pub fn jdtounix(cx: &Context, julian_day: i64) -> Result<i64> {
    let seconds = julian_day.checked_sub(EPOCH).filter(|&days| days >= 0).and_then(|days| days.checked_mul(DAY));
    seconds.ok_or_else(|| cx.value_error(format_args!("jday must be between {EPOCH} and {}", i64::MAX / DAY + EPOCH)))
}

/// Days from 21 March to Easter Sunday; by the Julian calendar up to 1752.
///
/// @php easter_days(?int $year = null): int
pub fn easter_days(cx: &Context, year: Option<i64>) -> Result<i64> {
    const LAST_YEAR: i64 = i64::MAX / 5 * 4;
    let year = year.unwrap_or_else(|| date_of(clock::time() / DAY)[0]);
    if !(1..=LAST_YEAR).contains(&year) {
        return Err(invalid(cx, 1, format_args!("must be between 1 and {LAST_YEAR}")));
    }
    let (cycle, century) = (year % 19, year / 100);
    let (moon_shift, sun_shift) = if year <= 1752 {
        (15, 0)
    } else {
        (15 + century - century / 4 - (8 * century + 13) / 25, century - century / 4 - 2)
    };
    let mut full_moon = (19 * cycle + moon_shift) % 30;
    full_moon -= i64::from(year > 1752 && (full_moon == 29 || (full_moon == 28 && cycle > 10)));
    Ok(full_moon + 7 - (year % 7 + year / 4 - sun_shift + full_moon).rem_euclid(7))
}
