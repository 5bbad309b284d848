//! Inline operators for operands known to be null, bool, int or float. They need no context.
//!
//! Any other operand gives a meaningless number, never undefined behaviour.

use std::cmp::Ordering;

use crate::{Lent, Tag, Value};

#[inline(always)]
pub const fn int(value: i64) -> Lent<Value> {
    Lent::new(Value::int(value))
}

#[inline(always)]
pub const fn float(value: f64) -> Lent<Value> {
    Lent::new(Value::float(value))
}

/// Null and bools already carry 0 or 1 in their bits, so "not a float" is all that needs testing.
#[inline(always)]
fn integers(a: &Value, b: &Value) -> Option<(i64, i64)> {
    (!a.is_float() && !b.is_float()).then_some((a.bits() as i64, b.bits() as i64))
}

#[inline(always)]
pub fn to_f64(value: &Value) -> f64 {
    if value.is_float() { f64::from_bits(value.bits()) } else { value.bits() as i64 as f64 }
}

/// [`to_f64`] for a value that is nearly always a float.
#[inline(always)]
pub fn likely_f64(value: &Value) -> f64 {
    if !value.is_float() {
        std::hint::cold_path();
    }
    to_f64(value)
}

macro_rules! arithmetic {
    ($ints:ident, $int_first:ident, $float_first:ident, $checked:ident, $operator:tt) => {
        /// On two ints; overflows to float.
        #[inline(always)]
        pub fn $ints(a: i64, b: i64) -> Lent<Value> {
            match a.$checked(b) {
                Some(result) => int(result),
                None => {
                    std::hint::cold_path();
                    float(a as f64 $operator b as f64)
                }
            }
        }

        /// Expects ints.
        #[inline(always)]
        pub fn $int_first(a: &Value, b: &Value) -> Lent<Value> {
            if let Some((a, b)) = integers(a, b) {
                return $ints(a, b);
            }
            std::hint::cold_path();
            float(to_f64(a) $operator to_f64(b))
        }

        /// Expects at least one float.
        #[inline(always)]
        pub fn $float_first(a: &Value, b: &Value) -> Lent<Value> {
            if let Some((a, b)) = integers(a, b) {
                std::hint::cold_path();
                return $ints(a, b);
            }
            float(to_f64(a) $operator to_f64(b))
        }
    };
}

arithmetic!(add_ints, add, add_floats, checked_add, +);
arithmetic!(sub_ints, sub, sub_floats, checked_sub, -);
arithmetic!(mul_ints, mul, mul_floats, checked_mul, *);

/// `a / b`; `None` if `b` is zero (see [`super::division_by_zero`]).
#[inline(always)]
pub fn div_ints(a: i64, b: i64) -> Option<Lent<Value>> {
    (b != 0).then(|| if a.checked_rem(b) == Some(0) { int(a.wrapping_div(b)) } else { float(a as f64 / b as f64) })
}

/// `a / b`; `None` if `b` is zero.
#[inline(always)]
pub fn div(a: &Value, b: &Value) -> Option<Lent<Value>> {
    match integers(a, b) {
        Some((a, b)) => div_ints(a, b),
        None => (to_f64(b) != 0.0).then(|| float(to_f64(a) / to_f64(b))),
    }
}

/// `base ** exponent`, without the deprecation for a zero base and a negative exponent.
pub fn pow_ints(base: i64, exponent: i64) -> Lent<Value> {
    if exponent < 0 {
        return float((base as f64).powf(exponent as f64));
    }
    // On overflow the rest is finished in floats from exactly this point, which decides the last digit.
    let (mut result, mut square, mut exponent) = (1i64, base, exponent);
    while exponent > 0 {
        if exponent % 2 == 1 {
            exponent -= 1;
            match result.checked_mul(square) {
                Some(product) => result = product,
                None => return float(result as f64 * square as f64 * (square as f64).powf(exponent as f64)),
            }
        } else {
            exponent /= 2;
            match square.checked_mul(square) {
                Some(product) => square = product,
                None => return float(result as f64 * (square as f64 * square as f64).powf(exponent as f64)),
            }
        }
    }
    int(result)
}

/// `a << count` for a count that is not negative.
#[inline(always)]
pub fn shift_left(a: i64, count: i64) -> i64 {
    if (count as u64) < 64 { a << count } else { 0 }
}

/// `a >> count` for a count that is not negative.
#[inline(always)]
pub fn shift_right(a: i64, count: i64) -> i64 {
    a >> (count as u64).min(63)
}

/// `a <=> b`. With a NAN it is `Greater` either way round, so `a > b` must be asked as `b < a`.
#[inline(always)]
pub fn compare_floats(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or(Ordering::Greater)
}

/// `a <=> b`; see [`compare_floats`].
#[inline(always)]
pub fn compare(a: &Value, b: &Value) -> Ordering {
    if a.is_int() && b.is_int() {
        (a.bits() as i64).cmp(&(b.bits() as i64))
    } else if a.tag() < Tag::Int || b.tag() < Tag::Int {
        std::hint::cold_path();
        (to_f64(a) != 0.0).cmp(&(to_f64(b) != 0.0))
    } else {
        compare_floats(to_f64(a), to_f64(b))
    }
}

macro_rules! comparison {
    ($name:ident, $operator:tt) => {
        #[inline(always)]
        pub fn $name(a: &Value, b: &Value) -> bool {
            if a.is_int() && b.is_int() {
                (a.bits() as i64) $operator (b.bits() as i64)
            } else {
                compare(a, b) $operator Ordering::Equal
            }
        }
    };
}

comparison!(less, <);
comparison!(less_or_equal, <=);
comparison!(equal, ==);

/// `a === b`
#[inline(always)]
pub fn identical(a: &Value, b: &Value) -> bool {
    a.tag() == b.tag() && if a.is_float() { to_f64(a) == to_f64(b) } else { a.bits() == b.bits() }
}
