//! PHP's operators on any plain values, with their warnings and errors.

mod compare;
pub mod number;
pub mod overloaded;
mod step;

pub use compare::*;
pub use step::*;

use crate::convert::{self, Number, type_name};
use crate::{Arr, Context, Lent, Result, Str, Throw, Value, View};

/// An arithmetic operand as a number; `None` if its type has none.
pub fn try_number(cx: &Context, value: &Value) -> Result<Option<Number>> {
    Ok(match value.view() {
        View::Int(value) => Some(Number::Int(value)),
        View::Float(value) => Some(Number::Float(value)),
        View::Null => Some(Number::Int(0)),
        View::Bool(value) => Some(Number::Int(value.into())),
        View::Str(string) => {
            let Some(prefix) = convert::numeric_prefix(string) else { return Ok(None) };
            if !prefix.whole {
                cx.warn("A non-numeric value encountered")?;
            }
            Some(prefix.number)
        }
        View::Arr(_) | View::Obj(_) | View::Resource(_) => None,
    })
}

#[cold]
fn unsupported(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Throw {
    if cx.is_throwing() {
        // An error handler has thrown in the middle of the operation.
        return Throw;
    }
    cx.type_error(format_args!("Unsupported operand types: {} {symbol} {}", type_name(a), type_name(b)))
}

#[inline(always)]
fn numbers(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<[Lent<Value>; 2]> {
    let operand = |value: &Value| {
        if !value.is_counted() {
            return Ok(Lent::new(value.clone()));
        }
        Ok(Lent::new(try_number(cx, value)?.ok_or_else(|| unsupported(cx, a, symbol, b))?.into()))
    };
    Ok([operand(a)?, operand(b)?])
}

/// The value as an operand of `%` or `<<`, if it can be one.
pub fn try_integer(cx: &Context, value: &Value) -> Result<Option<i64>> {
    let integer = |number| match number {
        Number::Int(value) => Ok(value),
        Number::Float(float) => {
            let Some(text) = value.as_str() else { return convert::implicit_int(cx, float) };
            let capped = convert::str_to_int(text);
            if capped as f64 != float {
                let text = crate::Shown(crate::library::strings::before_nul(text));
                cx.deprecated(format_args!("Implicit conversion from float-string \"{text}\" to int loses precision"))?;
            }
            Ok(capped)
        }
    };
    try_number(cx, value)?.map(integer).transpose()
}

fn integers(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<[i64; 2]> {
    let operand = |value: &Value| try_integer(cx, value)?.ok_or_else(|| unsupported(cx, a, symbol, b));
    Ok([operand(a)?, operand(b)?])
}

pub fn add(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    if let (Some(a), Some(b)) = (a.as_arr(), b.as_arr()) {
        return Ok(union(a.clone(), b).into());
    }
    if let Some(result) = overloaded::attempt(cx, a, "+", b)? {
        return Ok(result);
    }
    let [a, b] = numbers(cx, a, "+", b)?;
    Ok(Lent::into_inner(number::add(&a, &b)))
}

/// `a + b` on arrays, in place if `a` is unique.
pub fn union(mut a: Arr, b: &Arr) -> Arr {
    for (key, slot) in b.slots() {
        if !a.contains(key) {
            a.insert(key, slot.copy_slot());
        }
    }
    a
}

pub fn sub(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    if let Some(result) = overloaded::attempt(cx, a, "-", b)? {
        return Ok(result);
    }
    let [a, b] = numbers(cx, a, "-", b)?;
    Ok(Lent::into_inner(number::sub(&a, &b)))
}

pub fn mul(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    if let Some(result) = overloaded::attempt(cx, a, "*", b)? {
        return Ok(result);
    }
    let [a, b] = numbers(cx, a, "*", b)?;
    Ok(Lent::into_inner(number::mul(&a, &b)))
}

pub fn div(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    if let Some(result) = overloaded::attempt(cx, a, "/", b)? {
        return Ok(result);
    }
    let [a, b] = numbers(cx, a, "/", b)?;
    number::div(&a, &b).map(Lent::into_inner).ok_or_else(|| division_by_zero(cx))
}

pub fn pow(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    if let Some(result) = overloaded::attempt(cx, a, "**", b)? {
        return Ok(result);
    }
    let [a, b] = numbers(cx, a, "**", b)?;
    let (base, exponent) = (number::to_f64(&a), number::to_f64(&b));
    if base == 0.0 && exponent < 0.0 {
        cx.deprecated("Power of base 0 and negative exponent is deprecated")?;
    }
    if a.is_float() || b.is_float() {
        return Ok(base.powf(exponent).into());
    }
    Ok(Lent::into_inner(number::pow_ints(a.bits() as i64, b.bits() as i64)))
}

/// `a % b`
pub fn rem(cx: &Context, a: &Value, b: &Value) -> Result<i64> {
    match integers(cx, a, "%", b)? {
        [_, 0] => Err(modulo_by_zero(cx)),
        [a, b] => Ok(a.wrapping_rem(b)),
    }
}

pub fn shift_left(cx: &Context, a: &Value, b: &Value) -> Result<i64> {
    let [a, count] = integers(cx, a, "<<", b)?;
    if count < 0 { Err(negative_shift(cx)) } else { Ok(number::shift_left(a, count)) }
}

pub fn shift_right(cx: &Context, a: &Value, b: &Value) -> Result<i64> {
    let [a, count] = integers(cx, a, ">>", b)?;
    if count < 0 { Err(negative_shift(cx)) } else { Ok(number::shift_right(a, count)) }
}

#[cold]
pub fn division_by_zero(cx: &Context) -> Throw {
    cx.throw("DivisionByZeroError", "Division by zero")
}

#[cold]
pub fn modulo_by_zero(cx: &Context) -> Throw {
    cx.throw("DivisionByZeroError", "Modulo by zero")
}

#[cold]
pub fn negative_shift(cx: &Context) -> Throw {
    cx.throw("ArithmeticError", "Bit shift by negative number")
}

#[inline(always)]
fn bitwise(cx: &Context, a: &Value, symbol: &str, b: &Value, apply: impl Fn(i64, i64) -> i64) -> Result<Value> {
    let (Some(left), Some(right)) = (a.as_str(), b.as_str()) else {
        let ordinary = || integers(cx, a, symbol, b).map(|[a, b]| apply(a, b).into());
        return overloaded::attempt(cx, a, symbol, b)?.map_or_else(ordinary, Ok);
    };
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    let mut result = Str::new(if symbol == "|" { long } else { &long[..short.len()] });
    for (byte, other) in result.bytes_mut().iter_mut().zip(short.iter()) {
        *byte = apply((*byte).into(), (*other).into()) as u8;
    }
    Ok(result.into())
}

/// An int, or a string for two strings.
pub fn bit_and(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    bitwise(cx, a, "&", b, |a, b| a & b)
}

pub fn bit_or(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    bitwise(cx, a, "|", b, |a, b| a | b)
}

pub fn bit_xor(cx: &Context, a: &Value, b: &Value) -> Result<Value> {
    bitwise(cx, a, "^", b, |a, b| a ^ b)
}

pub fn bit_not(cx: &Context, a: &Value) -> Result<Value> {
    match a.view() {
        View::Int(value) => Ok((!value).into()),
        View::Float(value) => Ok((!convert::implicit_int(cx, value)?).into()),
        View::Str(string) => {
            let mut result = string.clone();
            result.bytes_mut().iter_mut().for_each(|byte| *byte = !*byte);
            Ok(result.into())
        }
        _ if let Some(result) = overloaded::attempt(cx, a, "~", a)? => Ok(result),
        _ => Err(cx.type_error(format_args!("Cannot perform bitwise not on {}", convert::value_name(a)))),
    }
}

/// `a . b`
pub fn concat(cx: &Context, a: &Value, b: &Value) -> Result<Str> {
    Ok(Str::from_slices(&[&convert::to_str(cx, a)?, &convert::to_str(cx, b)?]))
}
