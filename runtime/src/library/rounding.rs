//! Rounding, and numbers with separators.

use std::cmp::Ordering;

use super::invalid;
use super::math::rounded_down;
use crate::ops::number;
use crate::{Context, Result, Str, Value, convert};

constants! {
    PHP_ROUND_HALF_UP = 1, PHP_ROUND_HALF_DOWN = 2, PHP_ROUND_HALF_EVEN = 3, PHP_ROUND_HALF_ODD = 4,
}

/// The cases of `RoundingMode`, from the number 1 on.
const ROUNDING_MODES: [&str; 8] = [
    "HalfAwayFromZero",
    "HalfTowardsZero",
    "HalfEven",
    "HalfOdd",
    "PositiveInfinity",
    "NegativeInfinity",
    "TowardsZero",
    "AwayFromZero",
];

/// @php round(int|float $num, int $precision = 0, RoundingMode|int $mode = PHP_ROUND_HALF_UP): float
pub fn round(cx: &Context, num: &Value, precision: i64, mode: &Value) -> Result<f64> {
    let mode = rounding_mode(mode).ok_or_else(|| invalid(cx, 3, "must be a valid rounding mode (RoundingMode::*)"))?;
    Ok(round_number(num, precision, mode))
}

/// The number of a mode given as an int or a `RoundingMode`.
pub(super) fn rounding_mode(mode: &Value) -> Option<i64> {
    let case = mode.as_obj().and_then(super::dump::enum_case);
    let named = case.and_then(|(name, _)| ROUNDING_MODES.iter().position(|mode| *name == *mode.as_bytes()));
    named.map(|index| index as i64 + 1).or(mode.as_int()).filter(|mode| (1..=8).contains(mode))
}

pub(super) const CEILING: i64 = 5;
pub(super) const FLOOR: i64 = 6;
const TOWARDS_ZERO: i64 = 7;

/// Whether rounding goes away from zero. `half` compares what is cut off with a half; `odd` is said of what is kept.
#[inline]
pub(super) fn rounds_away(mode: i64, half: Ordering, odd: bool, inexact: bool, negative: bool) -> bool {
    match mode {
        PHP_ROUND_HALF_UP => half.is_ge(),
        PHP_ROUND_HALF_DOWN => half.is_gt(),
        PHP_ROUND_HALF_EVEN | PHP_ROUND_HALF_ODD => {
            half.is_gt() || (half.is_eq() && odd == (mode == PHP_ROUND_HALF_EVEN))
        }
        CEILING | FLOOR => inexact && negative == (mode == FLOOR),
        _ => inexact && mode != TOWARDS_ZERO,
    }
}

/// @special round(int|float $num, int $precision = 0): float
#[inline]
pub fn round_half_up(num: &Value, precision: i64) -> f64 {
    round_number(num, precision, PHP_ROUND_HALF_UP)
}

#[inline]
fn round_number(num: &Value, precision: i64, mode: i64) -> f64 {
    let value = number::to_f64(num);
    if num.is_int() && precision >= 0 { value } else { round_float(value, precision, mode) }
}

/// Those that a float holds exactly.
const POWERS_OF_TEN: [f64; 23] = {
    let (mut powers, mut exponent) = ([1.0; 23], 1);
    while exponent < 23 {
        powers[exponent] = powers[exponent - 1] * 10.0;
        exponent += 1;
    }
    powers
};

/// Rounds the decimal that `value` stands for: 0.285 is a tie although the float is a little below it.
#[inline]
pub(crate) fn round_float(value: f64, places: i64, mode: i64) -> f64 {
    if !value.is_finite() || value == 0.0 {
        return value;
    }
    let places = places.clamp(-i64::from(i32::MAX), i32::MAX.into());
    let small = places.abs() < 23;
    let factor = if small { POWERS_OF_TEN[places.unsigned_abs() as usize] } else { 10f64.powf(places.abs() as f64) };
    let unscale = |scaled: f64| if places >= 0 { scaled / factor } else { scaled * factor };
    let size = value.abs();
    let mut whole = rounded_down(if places >= 0 { size * factor } else { size / factor });
    if unscale(whole + 1.0) == size {
        whole += 1.0;
    }
    if whole >= 1e16 {
        return value;
    }
    let away = rounds_away(
        mode,
        size.total_cmp(&unscale(whole + 0.5)),
        whole as u64 % 2 == 1,
        size > unscale(whole),
        value < 0.0,
    );
    whole += f64::from(u8::from(away));
    let rounded = if small { unscale(whole) } else { format!("{whole}e{}", -places).parse().unwrap_or(size) };
    if !small && whole == 0.0 {
        return 0.0;
    }
    if rounded.is_finite() { rounded.copysign(value) } else { value }
}

/// @php number_format(float $num, int $decimals = 0, ?string $decimal_separator = ".", ?string $thousands_separator = ","): string
/// @accepts $num int|float
pub fn number_format(
    num: &Value,
    decimals: i64,
    decimal_separator: Option<&Str>,
    thousands_separator: Option<&Str>,
) -> Str {
    if let Some(num) = num.as_int() {
        return number_format_int(num, decimals, decimal_separator, thousands_separator);
    }
    let rounded = round_float(number::to_f64(num), decimals, PHP_ROUND_HALF_UP);
    if !rounded.is_finite() {
        return (if rounded.is_nan() { "nan" } else { "inf" }).into();
    }
    let mut digits = Str::with_capacity(32);
    let shown = decimals.clamp(0, 500) as usize;
    convert::push_fixed(&mut digits, rounded.abs(), shown);
    let (whole, fraction) = digits.split_at(digits.len() - shown);
    let whole = whole.strip_suffix(b".").unwrap_or(whole);
    group_digits(rounded < 0.0, whole, fraction, decimals, decimal_separator, thousands_separator)
}

fn number_format_int(
    num: i64,
    decimals: i64,
    decimal_separator: Option<&Str>,
    thousands_separator: Option<&Str>,
) -> Str {
    let mut size = num.unsigned_abs();
    if decimals < 0 {
        let unit = u32::try_from(decimals.unsigned_abs()).ok().and_then(|places| 10u64.checked_pow(places));
        size = unit.map_or(0, |unit| (size + unit / 2) / unit * unit);
    }
    let mut digits = itoa::Buffer::new();
    group_digits(
        num < 0 && size > 0,
        digits.format(size).as_bytes(),
        b"",
        decimals,
        decimal_separator,
        thousands_separator,
    )
}

fn group_digits(
    negative: bool,
    whole: &[u8],
    fraction: &[u8],
    decimals: i64,
    point: Option<&Str>,
    separator: Option<&Str>,
) -> Str {
    let mut out = Str::with_capacity(whole.len() * 2 + fraction.len());
    if negative {
        out.push(b'-');
    }
    for (index, group) in whole.rchunks(3).rev().enumerate() {
        if index > 0 {
            out.append(separator.map_or(b",", |separator| separator));
        }
        out.append(group);
    }
    if decimals > 0 {
        out.append(point.map_or(b".", |point| point));
        out.append(fraction);
        out.push_repeated(b'0', decimals.min(i32::MAX.into()) as usize - fraction.len());
    }
    out
}
