//! `GMP` objects, their operators, and the arguments that stand for them.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::rc::Rc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use tine_runtime::convert::type_name;
use tine_runtime::library::{invalid, mistyped};
use tine_runtime::ops::overloaded::{Numeric, integer_operand, scalar_argument};
use tine_runtime::{Arr, Context, Native, Obj, Resource, Result, Value, alloc, ops};

use crate::text::parse;

pub(crate) type Number = Rc<BigInt>;

/// What the first slot of a `GMP` holds. Clones share it until one is changed.
struct Held(RefCell<Number>);

impl Native for Held {
    fn as_numeric(&self) -> Option<&dyn Numeric> {
        Some(self)
    }
}

fn held(object: &Obj) -> Option<&Held> {
    object.slots().first()?.peek().as_resource()?.downcast()
}

fn of_object(value: &Value) -> Option<Number> {
    let object = value.plain().as_obj()?;
    // One that was made without its constructor is 0.
    held(object).map(|held| held.0.borrow().clone()).or_else(|| object.class().is_named(b"GMP").then(Rc::default))
}

pub(crate) fn fill(object: &Obj, number: impl Into<Number>) {
    object.slot(0).set(Resource::new(Held(number.into().into())).into());
}

pub(crate) fn object(cx: &Context, number: BigInt) -> Result<Obj> {
    let object = Obj::blank(cx, cx.class_named(b"GMP")?);
    fill(&object, number);
    Ok(object)
}

pub(crate) fn pair(cx: &Context, (first, second): (BigInt, BigInt)) -> Result<Arr> {
    Ok(Arr::list([object(cx, first)?.into(), object(cx, second)?.into()]))
}

pub(crate) fn change(object: &Obj, change: impl FnOnce(&mut BigInt)) {
    if !object.slot(0).peek().as_resource().is_some_and(|resource| resource.count().is_unique()) {
        fill(object, of_object(&object.into()).unwrap_or_default());
    }
    held(object).inspect(|held| change(Rc::make_mut(&mut held.0.borrow_mut())));
}

/// An int or a string; `None` if it is malformed.
pub(crate) fn of_scalar(value: &Value, base: u32) -> Option<BigInt> {
    value.as_str().map_or_else(|| value.as_int().map(BigInt::from), |text| parse(text, base))
}

pub(crate) fn argument(cx: &Context, position: usize, value: &Value) -> Result<Number> {
    if let Some(number) = of_object(value) {
        return Ok(number);
    }
    let scalar = scalar_argument(cx, position, value, "GMP")?;
    let scalar = scalar.ok_or_else(|| mistyped(cx, position, "GMP|string|int", value))?;
    of_scalar(&scalar, 0).map(Rc::new).ok_or_else(|| invalid(cx, position, "is not an integer string"))
}

pub(crate) fn arguments(cx: &Context, a: &Value, b: &Value) -> Result<(Number, Number)> {
    Ok((argument(cx, 1, a)?, argument(cx, 2, b)?))
}

fn operand(cx: &Context, value: &Value) -> Result<Number> {
    if let Some(text) = value.plain().as_str() {
        return parse(text, 0).map(Rc::new).ok_or_else(|| cx.value_error("Number is not an integer string"));
    }
    let mistyped = || cx.type_error(format_args!("Number must be of type GMP|string|int, {} given", type_name(value)));
    let of_integer = || Ok(Rc::new(integer_operand(cx, value)?.ok_or_else(mistyped)?.into()));
    of_object(value).map_or_else(of_integer, Ok)
}

/// Ends the program as exhausted memory does, unless a number of this many bits fits.
pub(crate) fn check_size(bits: u64) {
    /// GMP's own limit.
    const MOST_BITS: u64 = 64 * i32::MAX as u64;
    if bits > MOST_BITS { alloc::exhausted((bits / 8) as usize) } else { alloc::check_room((bits / 8) as usize) }
}

pub(crate) fn power(base: &BigInt, exponent: u64) -> BigInt {
    check_size(base.bits().saturating_sub(1).saturating_mul(exponent));
    num_traits::Pow::pow(base, exponent)
}

/// The low bits of its size, with its sign.
pub(crate) fn to_int(number: &BigInt) -> i64 {
    let low = number.iter_u64_digits().next().unwrap_or(0);
    if number.is_negative() { -1 - (low.wrapping_sub(1) as i64 & i64::MAX) } else { low as i64 & i64::MAX }
}

/// Cut towards zero.
fn to_float(number: &BigInt) -> f64 {
    let dropped = number.bits().saturating_sub(f64::MANTISSA_DIGITS.into());
    let size = (number.magnitude() >> dropped).to_f64().unwrap_or(0.0) * (dropped as f64).exp2();
    if number.is_negative() { -size } else { size }
}

/// `<<`, `>>` and `**`, whose right side is a count.
fn counted(cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<BigInt>> {
    let count = match b.as_float() {
        _ if b.is_str() || of_object(b).is_some() => to_int(&*operand(cx, b)?),
        Some(_) => tine_runtime::convert::to_int(cx, b)?,
        None if let Some(count) = b.as_int() => count,
        None => return Ok(None),
    };
    let what = if symbol == "**" { "Exponent" } else { "Shift" };
    let count = u64::try_from(count);
    let count = count.map_err(|_| cx.value_error(format_args!("{what} must be greater than or equal to 0")))?;
    if !(of_scalar(a, 0).is_some() || of_object(a).is_some() || a.is_float() || a.as_bool().is_some()) {
        return Ok(None);
    }
    let number = &*operand(cx, a)?;
    Ok(Some(match symbol {
        "**" => power(number, count),
        ">>" => number >> count,
        _ => {
            check_size(if number.is_zero() { 0 } else { count });
            number << count
        }
    }))
}

impl Numeric for Held {
    fn operate(&self, cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<Value>> {
        if let "<<" | ">>" | "**" = symbol {
            return counted(cx, a, symbol, b)?.map(|result| object(cx, result).map(Value::from)).transpose();
        }
        let (a, b) = (&*operand(cx, a)?, &*operand(cx, b)?);
        let result = match symbol {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a.checked_div(b).ok_or_else(|| ops::division_by_zero(cx))?,
            "%" if b.is_zero() => return Err(ops::modulo_by_zero(cx)),
            "%" => a.mod_floor(&b.abs()),
            "&" => a & b,
            "|" => a | b,
            "^" => a ^ b,
            _ => !a,
        };
        Ok(Some(object(cx, result)?.into()))
    }

    fn compare(&self, cx: &Context, a: &Value, b: &Value) -> Result<Option<Ordering>> {
        Ok(Some(operand(cx, a)?.cmp(&operand(cx, b)?)))
    }

    fn is_zero(&self) -> bool {
        self.0.borrow().is_zero()
    }

    fn casts(&self) -> Option<(i64, f64)> {
        let number = self.0.borrow();
        Some((to_int(&number), to_float(&number)))
    }
}
