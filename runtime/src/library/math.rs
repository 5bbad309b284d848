//! Mathematics.

use std::cmp::Ordering;

use super::{invalid, mistyped};
use crate::convert;
use crate::ops::{self, number};
use crate::{Context, Result, Str, Value};

/// @php-const
pub const M_PI: f64 = std::f64::consts::PI;
/// @php-const
pub const M_PI_2: f64 = std::f64::consts::FRAC_PI_2;
/// @php-const
pub const M_PI_4: f64 = std::f64::consts::FRAC_PI_4;
/// @php-const
pub const M_1_PI: f64 = std::f64::consts::FRAC_1_PI;
/// @php-const
pub const M_2_PI: f64 = std::f64::consts::FRAC_2_PI;
/// @php-const
pub const M_SQRTPI: f64 = 1.772453850905516;
/// @php-const
pub const M_2_SQRTPI: f64 = std::f64::consts::FRAC_2_SQRT_PI;
/// @php-const
pub const M_E: f64 = std::f64::consts::E;
/// @php-const
pub const M_LOG2E: f64 = std::f64::consts::LOG2_E;
/// @php-const
pub const M_LOG10E: f64 = std::f64::consts::LOG10_E;
/// @php-const
pub const M_LN2: f64 = std::f64::consts::LN_2;
/// @php-const
pub const M_LN10: f64 = std::f64::consts::LN_10;
/// @php-const
pub const M_LNPI: f64 = 1.1447298858494002;
/// @php-const
pub const M_SQRT2: f64 = std::f64::consts::SQRT_2;
/// @php-const
pub const M_SQRT1_2: f64 = std::f64::consts::FRAC_1_SQRT_2;
/// @php-const
pub const M_SQRT3: f64 = 1.7320508075688772;
/// @php-const
pub const M_EULER: f64 = std::f64::consts::EULER_GAMMA;
/// @php-const
pub const INF: f64 = f64::INFINITY;
/// @php-const
pub const NAN: f64 = f64::NAN;

constants! {
    PHP_ROUND_HALF_UP = 1, PHP_ROUND_HALF_DOWN = 2, PHP_ROUND_HALF_EVEN = 3, PHP_ROUND_HALF_ODD = 4,
}

/// @php abs(int|float $num): int|float
#[inline]
pub fn abs(num: &Value) -> Value {
    num.as_int().map_or_else(|| number::to_f64(num).abs().into(), abs_int)
}

/// @special abs(int $num): int|float
/// @returns int<0,max>|float
#[inline]
pub fn abs_int(num: i64) -> Value {
    num.checked_abs().map_or(Value::float(-(num as f64)), Value::int)
}

/// @special abs(float $num): float
#[inline]
pub fn abs_float(num: f64) -> f64 {
    num.abs()
}

/// @php ceil(int|float $num): float
#[inline]
pub fn ceil(num: &Value) -> f64 {
    number::to_f64(num).ceil()
}

/// @php floor(int|float $num): float
#[inline]
pub fn floor(num: &Value) -> f64 {
    number::to_f64(num).floor()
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
    let case = mode.as_obj().and_then(super::dump::enum_case);
    let named = case.and_then(|(name, _)| ROUNDING_MODES.iter().position(|mode| *name == *mode.as_bytes()));
    match named.map(|index| index as i64 + 1).or(mode.as_int()) {
        Some(mode @ 1..=8) => Ok(round_number(num, precision, mode)),
        _ => Err(invalid(cx, 3, "must be a valid rounding mode (RoundingMode::*)")),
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

/// Rounds the decimal that `value` stands for: 0.285 is a tie although the float is a little below it.
pub(crate) fn round_float(value: f64, places: i64, mode: i64) -> f64 {
    if !value.is_finite() || value == 0.0 {
        return value;
    }
    let places = places.clamp(-i64::from(i32::MAX), i32::MAX.into());
    let small = places.abs() < 23;
    let factor = if small { 10f64.powi(places.abs() as i32) } else { 10f64.powf(places.abs() as f64) };
    let unscale = |scaled: f64| if places >= 0 { scaled / factor } else { scaled * factor };
    let size = value.abs();
    let mut whole = (if places >= 0 { size * factor } else { size / factor }).floor();
    if unscale(whole + 1.0) == size {
        whole += 1.0;
    }
    if whole >= 1e16 {
        return value;
    }
    let (half, inexact) = (unscale(whole + 0.5), size > unscale(whole));
    let away = match mode {
        PHP_ROUND_HALF_UP => size >= half,
        PHP_ROUND_HALF_DOWN => size > half,
        PHP_ROUND_HALF_EVEN => size > half || (size == half && whole % 2.0 == 1.0),
        PHP_ROUND_HALF_ODD => size > half || (size == half && whole % 2.0 == 0.0),
        5 => inexact && value > 0.0,
        6 => inexact && value < 0.0,
        7 => false,
        _ => inexact,
    };
    whole += f64::from(u8::from(away));
    let rounded = if small { unscale(whole) } else { format!("{whole}e{}", -places).parse().unwrap_or(size) };
    if rounded.is_finite() { rounded.copysign(value) } else { value }
}

/// @php number_format(float $num, int $decimals = 0, ?string $decimal_separator = ".", ?string $thousands_separator = ","): string
pub fn number_format(
    num: f64,
    decimals: i64,
    decimal_separator: Option<&Str>,
    thousands_separator: Option<&Str>,
) -> Str {
    let rounded = round_float(num, decimals, PHP_ROUND_HALF_UP);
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

/// @special number_format(int $num, int $decimals = 0, ?string $decimal_separator = ".", ?string $thousands_separator = ","): string
pub fn number_format_int(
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

/// @php intdiv(int $num1, int $num2): int
#[inline]
pub fn intdiv(cx: &Context, num1: i64, num2: i64) -> Result<i64> {
    num1.checked_div(num2).ok_or_else(|| undivisible(cx, num2))
}

#[cold]
fn undivisible(cx: &Context, divisor: i64) -> crate::Throw {
    match divisor {
        0 => ops::division_by_zero(cx),
        _ => cx.throw("ArithmeticError", "Division of PHP_INT_MIN by -1 is not an integer"),
    }
}

/// @php pow(mixed $num, mixed $exponent): object|int|float
/// @returns int|float
pub fn pow(cx: &Context, num: &Value, exponent: &Value) -> Result<Value> {
    ops::pow(cx, num, exponent)
}

/// @php log(float $num, float $base = M_E): float
pub fn log(cx: &Context, num: f64, base: f64) -> Result<f64> {
    Ok(match base {
        M_E => num.ln(),
        2.0 => num.log2(),
        10.0 => num.log10(),
        1.0 => NAN,
        ..=0.0 => return Err(invalid(cx, 2, "must be greater than 0")),
        _ => num.ln() / base.ln(),
    })
}

/// @special log(float $num): float
#[inline]
pub fn natural_log(num: f64) -> f64 {
    num.ln()
}

/// @php max(mixed $value, mixed ...$values): mixed
/// @returns elem($value)|$value|$values
/// @effects objects
pub fn max(cx: &Context, value: &Value, values: &[Value]) -> Result<Value> {
    extreme(cx, value, values, Ordering::Greater)
}

/// @php min(mixed $value, mixed ...$values): mixed
/// @returns elem($value)|$value|$values
/// @effects objects
pub fn min(cx: &Context, value: &Value, values: &[Value]) -> Result<Value> {
    extreme(cx, value, values, Ordering::Less)
}

fn extreme(cx: &Context, value: &Value, values: &[Value], wanted: Ordering) -> Result<Value> {
    if let [other] = values {
        // PHP compiles a call with two arguments apart, and there the second wins a tie for the minimum.
        let keeps_first = match (value.is_float() || other.is_float(), !value.is_counted() && !other.is_counted()) {
            (true, true) if wanted.is_gt() => number::less_or_equal(other, value),
            _ => ops::compare(cx, value, other)?.is_lt() == wanted.is_lt(),
        };
        return Ok(if keeps_first { value } else { other }.clone());
    }
    let from_array = values.is_empty();
    let candidates = match value.as_arr() {
        Some(array) if from_array => array.raw_slots(),
        None if from_array => return Err(mistyped(cx, 1, "array", value)),
        _ => values,
    };
    let mut candidates = candidates.iter().filter(|slot| !slot.is_undef()).map(Value::plain);
    let first = if from_array { candidates.next() } else { Some(value) };
    let mut best = first.ok_or_else(|| invalid(cx, 1, "must contain at least one element"))?;
    for candidate in candidates {
        // The operand order matters for values that cannot be ordered.
        let better = match (candidate.as_int(), best.as_int()) {
            (Some(candidate), Some(best)) => candidate.cmp(&best) == wanted,
            _ if from_array => ops::compare(cx, best, candidate)? == wanted.reverse(),
            _ if wanted.is_gt() && !candidate.is_counted() && !best.is_counted() => number::less(best, candidate),
            _ => ops::compare(cx, candidate, best)? == wanted,
        };
        if better {
            best = candidate;
        }
    }
    Ok(best.clone())
}

/// @special max(int $a, int $b): int
/// @returns $a|$b
#[inline]
pub fn max_ints(a: i64, b: i64) -> i64 {
    a.max(b)
}

/// @special max(float $a, float $b): float
/// @returns $a|$b
#[inline]
pub fn max_floats(a: f64, b: f64) -> f64 {
    if a >= b { a } else { b }
}

/// @special max(int $a, int $b, int $c): int
/// @returns $a|$b|$c
#[inline]
pub fn max_three_ints(a: i64, b: i64, c: i64) -> i64 {
    a.max(b).max(c)
}

/// @special max(int|float $a, int|float $b): int|float
/// @returns $a|$b
#[inline]
pub fn max_numbers(a: &Value, b: &Value) -> Value {
    if number::less_or_equal(b, a) { a.clone() } else { b.clone() }
}

/// @special max(array $value): mixed
/// @returns elem($value)
/// @effects objects
pub fn max_element(cx: &Context, value: &Value) -> Result<Value> {
    max(cx, value, &[])
}

/// @special min(int $a, int $b): int
/// @returns $a|$b
#[inline]
pub fn min_ints(a: i64, b: i64) -> i64 {
    a.min(b)
}

/// @special min(float $a, float $b): float
/// @returns $a|$b
#[inline]
pub fn min_floats(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// @special min(int $a, int $b, int $c): int
/// @returns $a|$b|$c
#[inline]
pub fn min_three_ints(a: i64, b: i64, c: i64) -> i64 {
    a.min(b).min(c)
}

/// @special min(int|float $a, int|float $b): int|float
/// @returns $a|$b
#[inline]
pub fn min_numbers(a: &Value, b: &Value) -> Value {
    if number::less(a, b) { a.clone() } else { b.clone() }
}

/// @special min(array $value): mixed
/// @returns elem($value)
/// @effects objects
pub fn min_element(cx: &Context, value: &Value) -> Result<Value> {
    min(cx, value, &[])
}

mod c {
    // Rust's own versions of these differ from the C library's in the last digit.
    unsafe extern "C" {
        pub safe fn asinh(num: f64) -> f64;
        pub safe fn acosh(num: f64) -> f64;
        pub safe fn atanh(num: f64) -> f64;
    }
}

/// @php sqrt(float $num): float
#[inline]
pub fn sqrt(num: f64) -> f64 {
    num.sqrt()
}

/// @php sin(float $num): float
#[inline]
pub fn sin(num: f64) -> f64 {
    num.sin()
}

/// @php cos(float $num): float
#[inline]
pub fn cos(num: f64) -> f64 {
    num.cos()
}

/// @php tan(float $num): float
#[inline]
pub fn tan(num: f64) -> f64 {
    num.tan()
}

/// @php asin(float $num): float
#[inline]
pub fn asin(num: f64) -> f64 {
    num.asin()
}

/// @php acos(float $num): float
#[inline]
pub fn acos(num: f64) -> f64 {
    num.acos()
}

/// @php atan(float $num): float
#[inline]
pub fn atan(num: f64) -> f64 {
    num.atan()
}

/// @php sinh(float $num): float
#[inline]
pub fn sinh(num: f64) -> f64 {
    num.sinh()
}

/// @php cosh(float $num): float
#[inline]
pub fn cosh(num: f64) -> f64 {
    num.cosh()
}

/// @php tanh(float $num): float
#[inline]
pub fn tanh(num: f64) -> f64 {
    num.tanh()
}

/// @php exp(float $num): float
#[inline]
pub fn exp(num: f64) -> f64 {
    num.exp()
}

/// @php log10(float $num): float
#[inline]
pub fn log10(num: f64) -> f64 {
    num.log10()
}

/// @php asinh(float $num): float
#[inline]
pub fn asinh(num: f64) -> f64 {
    c::asinh(num)
}

/// @php acosh(float $num): float
#[inline]
pub fn acosh(num: f64) -> f64 {
    c::acosh(num)
}

/// @php atanh(float $num): float
#[inline]
pub fn atanh(num: f64) -> f64 {
    c::atanh(num)
}

/// @php expm1(float $num): float
#[inline]
pub fn expm1(num: f64) -> f64 {
    num.exp_m1()
}

/// @php log1p(float $num): float
#[inline]
pub fn log1p(num: f64) -> f64 {
    num.ln_1p()
}

/// @php deg2rad(float $num): float
#[inline]
pub fn deg2rad(num: f64) -> f64 {
    num / 180.0 * M_PI
}

/// @php rad2deg(float $num): float
#[inline]
pub fn rad2deg(num: f64) -> f64 {
    num / M_PI * 180.0
}

/// @php pi(): float
#[inline]
pub fn pi() -> f64 {
    M_PI
}

/// @php atan2(float $y, float $x): float
#[inline]
pub fn atan2(y: f64, x: f64) -> f64 {
    y.atan2(x)
}

/// @php hypot(float $x, float $y): float
#[inline]
pub fn hypot(x: f64, y: f64) -> f64 {
    x.hypot(y)
}

/// @php fmod(float $num1, float $num2): float
#[inline]
pub fn fmod(num1: f64, num2: f64) -> f64 {
    num1 % num2
}

/// @php fdiv(float $num1, float $num2): float
#[inline]
pub fn fdiv(num1: f64, num2: f64) -> f64 {
    num1 / num2
}

/// @php fpow(float $num, float $exponent): float
#[inline]
pub fn fpow(num: f64, exponent: f64) -> f64 {
    num.powf(exponent)
}

/// @php is_nan(float $num): bool
#[inline]
pub fn is_nan(num: f64) -> bool {
    num.is_nan()
}

/// @php is_finite(float $num): bool
#[inline]
pub fn is_finite(num: f64) -> bool {
    num.is_finite()
}

/// @php is_infinite(float $num): bool
#[inline]
pub fn is_infinite(num: f64) -> bool {
    num.is_infinite()
}
