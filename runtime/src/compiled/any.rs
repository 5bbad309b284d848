//! Operators on values of any kind: integers and floats inline, the rest in [`crate::ops`].

use std::hint::cold_path;

use crate::ops::{self, number};
use crate::{At, Context, Lent, Result, Str, Value, convert, lend};

#[inline(always)]
fn integers(a: &Value, b: &Value) -> Option<(i64, i64)> {
    (a.is_int() && b.is_int()).then(|| (a.bits() as i64, b.bits() as i64))
}

#[inline(always)]
fn are_numbers(a: &Value, b: &Value) -> bool {
    (a.is_int() || a.is_float()) && (b.is_int() || b.is_float())
}

/// Calls a general operation with copies, so that the operands' own addresses do not escape.
#[inline(always)]
fn general<T>(
    operation: fn(&Context, &Value, &Value) -> Result<T>,
    cx: &Context,
    at: At,
    a: &Value,
    b: &Value,
) -> Result<T> {
    cold_path();
    unsafe { operation(cx.at(at), &lend(a), &lend(b)) }
}

macro_rules! arithmetic {
    ($($name:ident, $ints:ident, $operator:tt;)*) => {$(
        #[inline(always)]
        pub fn $name(cx: &Context, at: At, a: &Value, b: &Value) -> Result<Value> {
            match integers(a, b) {
                Some((a, b)) => Ok(Lent::into_inner(number::$ints(a, b))),
                None if are_numbers(a, b) => Ok(Value::float(number::to_f64(a) $operator number::to_f64(b))),
                None => general(ops::$name, cx, at, a, b),
            }
        }
    )*};
}

arithmetic! {
    add, add_ints, +;
    sub, sub_ints, -;
    mul, mul_ints, *;
}

macro_rules! on_integers {
    ($($name:ident -> $result:ty, |$a:ident, $b:ident| $($condition:expr)? => $value:expr;)*) => {$(
        #[inline(always)]
        pub fn $name(cx: &Context, at: At, a: &Value, b: &Value) -> Result<$result> {
            match integers(a, b) {
                Some(($a, $b)) $(if $condition)? => Ok($value),
                _ => general(ops::$name, cx, at, a, b),
            }
        }
    )*};
}

on_integers! {
    rem -> i64, |a, b| b > 0 => a % b;
    bit_and -> Value, |a, b| => Value::int(a & b);
    bit_or -> Value, |a, b| => Value::int(a | b);
    bit_xor -> Value, |a, b| => Value::int(a ^ b);
    shift_left -> i64, |a, b| b >= 0 => number::shift_left(a, b);
    shift_right -> i64, |a, b| b >= 0 => number::shift_right(a, b);
    pow -> Value, |a, b| b >= 0 => Lent::into_inner(number::pow_ints(a, b));
}

macro_rules! comparisons {
    ($($name:ident)*) => {$(
        #[inline(always)]
        pub fn $name(cx: &Context, at: At, a: &Value, b: &Value) -> Result<bool> {
            if are_numbers(a, b) { Ok(number::$name(a, b)) } else { unsafe { ops::$name(cx.at(at), &lend(a), &lend(b)) } }
        }
    )*};
}

comparisons!(less less_or_equal);

#[inline(always)]
pub fn equal(cx: &Context, at: At, a: &Value, b: &Value) -> Result<bool> {
    match (integers(a, b), a.as_str().zip(b.as_str())) {
        (Some((a, b)), _) => Ok(a == b),
        (_, Some((a, b))) => unsafe { Ok(ops::equal_strings(&lend(a), &lend(b))) },
        _ => equal_slowly(cx, at, a, b),
    }
}

#[inline(always)]
pub fn equal_slowly(cx: &Context, at: At, a: &Value, b: &Value) -> Result<bool> {
    unsafe { ops::equal(cx.at(at), &lend(a), &lend(b)) }
}

#[inline(always)]
pub fn compare(cx: &Context, at: At, a: &Value, b: &Value) -> Result<i64> {
    let order =
        if are_numbers(a, b) { number::compare(a, b) } else { unsafe { ops::compare(cx.at(at), &lend(a), &lend(b))? } };
    Ok(order as i64)
}

#[inline(always)]
pub fn div(cx: &Context, at: At, a: &Value, b: &Value) -> Result<Value> {
    match are_numbers(a, b).then(|| number::div(a, b)) {
        Some(Some(quotient)) => Ok(Lent::into_inner(quotient)),
        _ => general(ops::div, cx, at, a, b),
    }
}

#[inline(always)]
pub fn step<const UP: bool>(cx: &Context, at: At, value: &Value) -> Result<Value> {
    match value.as_int().and_then(|value| value.checked_add(if UP { 1 } else { -1 })) {
        Some(next) => Ok(Value::int(next)),
        None => general(
            |cx, value, _| if UP { ops::increment(cx, value) } else { ops::decrement(cx, value) },
            cx,
            at,
            value,
            value,
        ),
    }
}

#[inline(always)]
pub fn to_int(cx: &Context, at: At, value: &Value) -> Result<i64> {
    match (value.as_int(), value.as_float()) {
        (Some(integer), _) => Ok(integer),
        (_, Some(float)) => convert::float_to_int(cx, at, float),
        _ if let Some(text) = value.as_str() => Ok(convert::str_to_int(text)),
        _ => unsafe { convert::to_int(cx.at(at), &lend(value)) },
    }
}

#[inline(always)]
pub fn to_str(cx: &Context, at: At, value: Value) -> Result<Str> {
    value.into_str().or_else(|other| converted(cx, at, other))
}

#[inline(never)]
fn converted(cx: &Context, at: At, value: Value) -> Result<Str> {
    convert::to_str(cx.at(at), &value)
}

/// A string or an integer, to be concatenated.
#[inline(always)]
pub fn to_part(cx: &Context, at: At, value: Value) -> Result<Value> {
    if value.is_str() || value.is_int() { Ok(value) } else { converted(cx, at, value).map(Value::from) }
}
