//! Mathematics.

use std::cmp::Ordering;

use super::{invalid, mistyped};
use crate::ops::{self, number};
use crate::{Context, Result, Value};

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
    -rounded_down(-number::to_f64(num))
}

/// @php floor(int|float $num): float
#[inline]
pub fn floor(num: &Value) -> f64 {
    rounded_down(number::to_f64(num))
}

/// Not every x86-64 processor has an instruction for this, so `f64::floor` is a call there.
#[inline(always)]
pub(super) fn rounded_down(value: f64) -> f64 {
    const ALL_WHOLE: f64 = (1u64 << 52) as f64;
    if cfg!(target_arch = "x86_64") && value.abs() < ALL_WHOLE {
        let nearest = (value.abs() + ALL_WHOLE - ALL_WHOLE).copysign(value);
        return nearest - f64::from(u8::from(nearest > value));
    }
    value.floor()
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
    let from_array = values.is_empty();
    let candidates = match value.as_arr() {
        Some(array) if from_array => array.raw_slots(),
        None if from_array => return Err(mistyped(cx, 1, "array", value)),
        _ => values,
    };
    if from_array && candidates.iter().all(Value::is_int) {
        let ints = candidates.iter().map(|candidate| candidate.bits() as i64);
        if let Some(best) = if wanted.is_gt() { ints.max() } else { ints.min() } {
            return Ok(best.into());
        }
    }
    let mut candidates = candidates.iter().filter(|slot| !slot.is_undef()).map(Value::plain);
    let first = if from_array { candidates.next() } else { Some(value) };
    let mut best = first.ok_or_else(|| invalid(cx, 1, "must contain at least one element"))?;
    // PHP has loops of its own for as long as it has seen only numbers that a float holds exactly.
    let is_exact = |value: &Value| value.is_float() || value.as_int().is_some_and(|int| int as f64 as i64 == int);
    let mut only_numbers = true;
    for candidate in candidates {
        only_numbers &= (candidate.is_int() && best.is_int()) || (is_exact(candidate) && is_exact(best));
        // The operand order matters for values that cannot be ordered.
        let better = match (candidate.as_int(), best.as_int()) {
            (Some(candidate), Some(best)) => candidate.cmp(&best) == wanted,
            _ if from_array => ops::compare(cx, best, candidate)? == wanted.reverse(),
            _ if wanted.is_gt() && only_numbers => number::less(best, candidate),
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

/// PHP compiles a direct call with two arguments apart, and there the second wins a tie for the minimum.
fn extreme_of_two(cx: &Context, a: &Value, b: &Value, wanted: Ordering) -> Result<Value> {
    let keeps_first = match (a.is_float() || b.is_float(), !a.is_counted() && !b.is_counted()) {
        (true, true) if wanted.is_gt() => number::less_or_equal(b, a),
        _ => ops::compare(cx, a, b)?.is_lt() == wanted.is_lt(),
    };
    Ok(if keeps_first { a } else { b }.clone())
}

/// @special max(mixed $a, mixed $b): mixed
/// @returns $a|$b
/// @effects objects
pub fn max_of_two(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    extreme_of_two(cx, a, b, Ordering::Greater)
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

/// @special min(mixed $a, mixed $b): mixed
/// @returns $a|$b
/// @effects objects
pub fn min_of_two(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    extreme_of_two(cx, a, b, Ordering::Less)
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
