//! The native half of `BcMath\Number`.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Decimal, chosen_scale, modular_power, round, ten_to};
use crate::library::rounding::{CEILING, FLOOR, PHP_ROUND_HALF_UP, rounding_mode};
use crate::library::{invalid, mistyped};
use crate::ops::overloaded::{Numeric, integer_operand, scalar_argument};
use crate::{Arr, Class, Context, Native, Obj, Resource, Result, Str, Value, ops};

// The slots that prelude/BcMath.php declares.
const DECIMAL: usize = 0;
const VALUE: usize = 1;
const SCALE: usize = 2;

/// How many more digits than its operand an inexact result gets, unless a scale is given.
const EXTRA_DIGITS: u32 = 10;

impl Native for Decimal {
    fn as_numeric(&self) -> Option<&dyn Numeric> {
        Some(self)
    }
}

fn held(object: &Obj) -> Option<&Decimal> {
    object.slots().get(DECIMAL)?.peek().as_resource()?.downcast()
}

fn constructed<'a>(cx: &Context, object: &'a Obj) -> Result<&'a Decimal> {
    held(object).ok_or_else(|| cx.error("The BcMath\\Number object has not been correctly initialized"))
}

fn of_value(value: &Value) -> Option<Cow<'_, Decimal>> {
    let of_int = || Some(Decimal { digits: value.as_int()?.into(), scale: 0 });
    let of_scalar = || value.as_str().map_or_else(of_int, |text| Decimal::of(text)).map(Cow::Owned);
    value.as_obj().map_or_else(of_scalar, |object| held(object).map(Cow::Borrowed))
}

/// An argument as a number, an int or a string.
fn coerced(cx: &Context, position: usize, value: &Value) -> Result<Value> {
    match scalar_argument(cx, position, value, "BcMath\\Number")? {
        Some(scalar) => Ok(scalar),
        None if value.as_obj().and_then(held).is_some() => Ok(value.clone()),
        None if !cx.user_position().is_strict()
            && let Some(text) = text_of(cx, value)? =>
        {
            Ok(text.into())
        }
        None => Err(mistyped(cx, position, "int, string, or BcMath\\Number", value)),
    }
}

fn argument<'a>(cx: &Context, position: usize, value: &'a Value) -> Result<Cow<'a, Decimal>> {
    if let Some(decimal) = value.as_obj().and_then(held) {
        return Ok(Cow::Borrowed(decimal));
    }
    let decimal = of_value(&coerced(cx, position, value)?).map(Cow::into_owned);
    decimal.map(Cow::Owned).ok_or_else(|| invalid(cx, position, "is not well-formed"))
}

fn text_of(cx: &Context, value: &Value) -> Result<Option<Str>> {
    let of_float = || value.as_float().map(|float| crate::convert::float_to_str(cx, float)).transpose();
    value.as_obj().map_or_else(of_float, |object| object.to_str(cx))
}

/// A number, an int or a string; `None` for another type.
fn operand(cx: &Context, value: &Value) -> Result<Option<Value>> {
    match value.is_str() || value.as_obj().and_then(held).is_some() {
        true => Ok(Some(value.clone())),
        false => Ok(integer_operand(cx, value)?.map(Value::int)),
    }
}

fn optional_scale(cx: &Context, position: usize, scale: Option<i64>) -> Result<Option<u32>> {
    scale.map(|scale| chosen_scale(cx, position, Some(scale))).transpose()
}

impl Decimal {
    fn fill(self, object: &Obj) {
        object.slot(VALUE).set(self.text(self.scale).into());
        object.slot(SCALE).set(i64::from(self.scale).into());
        object.slot(DECIMAL).set(Resource::new(self).into());
    }

    fn into_object(self, cx: &Context, class: &'static Class, scale: Option<u32>) -> Obj {
        let object = Obj::blank(cx, class);
        scale.map(|scale| Decimal { digits: self.at(scale), scale }).unwrap_or(self).fill(&object);
        object
    }

    /// Without the zeroes at its end, down to the scale `least`.
    fn trimmed(mut self, least: u32) -> Decimal {
        while self.scale > least && (&self.digits % ten_to(1)).bits() == 0 {
            (self.digits, self.scale) = (self.digits / 10, self.scale - 1);
        }
        self
    }

    /// `None` if there is no such operation. An error of the exponent is left to `bad_exponent`.
    fn apply(
        &self,
        cx: &Context,
        symbol: &str,
        other: &Decimal,
        scale: Option<u32>,
        bad_exponent: &dyn Fn(&str) -> crate::Throw,
    ) -> Result<Option<Decimal>> {
        let inexact = scale.unwrap_or(self.scale + EXTRA_DIGITS);
        Ok(Some(match symbol {
            "+" => self.combined(other, |a, b| a + b),
            "-" => self.combined(other, |a, b| a - b),
            "*" => self.times(other),
            "/" => self.divided(other, inexact).ok_or_else(|| ops::division_by_zero(cx))?.trimmed(self.scale),
            "%" => self.remainder(cx, other)?,
            "**" => {
                let exponent = other.integer().ok_or_else(|| bad_exponent("exponent cannot have a fractional part"))?;
                let power = self.power(cx, &exponent, inexact)?.ok_or_else(|| bad_exponent("exponent is too large"))?;
                if exponent < 0.into() { power.trimmed(self.scale) } else { power }
            }
            _ => return Ok(None),
        }))
    }

    fn order(&self, other: &Decimal, scale: Option<u32>) -> Ordering {
        let scale = scale.unwrap_or(u32::MAX).min(self.scale.max(other.scale));
        self.at(scale).cmp(&other.at(scale))
    }
}

impl Numeric for Decimal {
    fn operate(&self, cx: &Context, a: &Value, symbol: &str, b: &Value) -> Result<Option<Value>> {
        let class = [a, b].into_iter().find_map(Value::as_obj).map(Obj::class);
        let Some(class) = class.filter(|_| ["+", "-", "*", "/", "%", "**"].contains(&symbol)) else { return Ok(None) };
        let Some(a) = operand(cx, a)? else { return Ok(None) };
        let Some(b) = operand(cx, b)? else { return Ok(None) };
        let malformed = |side| cx.value_error(format_args!("{side} string operand cannot be converted to {class}"));
        let (a, b) = (of_value(&a).ok_or_else(|| malformed("Left"))?, of_value(&b).ok_or_else(|| malformed("Right"))?);
        let result = a.apply(cx, symbol, &b, None, &|problem| cx.value_error(problem))?;
        Ok(result.map(|result| result.into_object(cx, class, None).into()))
    }

    fn compare(&self, cx: &Context, a: &Value, b: &Value) -> Result<Option<Ordering>> {
        let Some((a, b)) = operand(cx, a.plain())?.zip(operand(cx, b.plain())?) else { return Ok(None) };
        Ok(of_value(&a).zip(of_value(&b)).map(|(a, b)| a.order(&b, None)))
    }

    fn is_zero(&self) -> bool {
        Decimal::is_zero(self)
    }
}

/// False if the text is no number.
///
/// @php __tine_number_fill(object $number, int|string $value): bool
/// @effects user
pub fn fill(cx: &Context, number: &Obj, value: &Value) -> Result<bool> {
    if held(number).is_some() {
        return Err(cx.error("Cannot modify readonly property BcMath\\Number::$value"));
    }
    Ok(of_value(value).map(|decimal| decimal.into_owned().fill(number)).is_some())
}

/// @php __tine_number_operate(object $number, string $symbol, mixed $other, ?int $scale): object
/// @returns BcMath\Number
pub fn operate(cx: &Context, number: &Obj, symbol: &Str, other: &Value, scale: Option<i64>) -> Result<Obj> {
    let (other, scale) = (argument(cx, 1, other)?, optional_scale(cx, 2, scale)?);
    let result =
        constructed(cx, number)?.apply(cx, &symbol.lossy(), &other, scale, &|problem| invalid(cx, 1, problem))?;
    Ok(result.expect("the prelude names an operation").into_object(cx, number.class(), scale))
}

/// @php __tine_number_divmod(object $number, mixed $other, ?int $scale): array
pub fn divmod(cx: &Context, number: &Obj, other: &Value, scale: Option<i64>) -> Result<Arr> {
    let (ours, other, scale) = (constructed(cx, number)?, argument(cx, 1, other)?, optional_scale(cx, 2, scale)?);
    let quotient = ours.divided(&other, 0).ok_or_else(|| ops::division_by_zero(cx))?;
    let parts = [(quotient, None), (ours.remainder(cx, &other)?, scale)];
    Ok(parts.into_iter().map(|(part, scale)| part.into_object(cx, number.class(), scale)).collect())
}

/// @php __tine_number_powmod(object $number, mixed $exponent, mixed $modulus, ?int $scale): object
/// @returns BcMath\Number
pub fn powmod(cx: &Context, number: &Obj, exponent: &Value, modulus: &Value, scale: Option<i64>) -> Result<Obj> {
    let (exponent, modulus) = (coerced(cx, 1, exponent)?, coerced(cx, 2, modulus)?);
    let (exponent, modulus) = (argument(cx, 1, &exponent)?, argument(cx, 2, &modulus)?);
    let (scale, base) = (optional_scale(cx, 3, scale)?, constructed(cx, number)?.integer());
    let base = base.ok_or_else(|| cx.value_error("Base number cannot have a fractional part"))?;
    Ok(modular_power(cx, &base, 1, &exponent, &modulus)?.into_object(cx, number.class(), scale))
}

/// @php __tine_number_sqrt(object $number, ?int $scale): object
/// @returns BcMath\Number
pub fn sqrt(cx: &Context, number: &Obj, scale: Option<i64>) -> Result<Obj> {
    let (ours, scale) = (constructed(cx, number)?, optional_scale(cx, 1, scale)?);
    let root = ours.root(scale.unwrap_or(ours.scale + EXTRA_DIGITS));
    let root = root.ok_or_else(|| cx.value_error("Base number must be greater than or equal to 0"))?;
    Ok(root.trimmed(ours.scale).into_object(cx, number.class(), scale))
}

/// `mode` is a `RoundingMode`, true for the ceiling or false for the floor.
///
/// @php __tine_number_round(object $number, int $precision, mixed $mode): object
/// @returns BcMath\Number
pub fn rounded(cx: &Context, number: &Obj, precision: i64, mode: &Value) -> Result<Obj> {
    let direction = mode.as_bool().map(|is_up| if is_up { CEILING } else { FLOOR });
    let mode = direction.or_else(|| rounding_mode(mode)).unwrap_or(PHP_ROUND_HALF_UP);
    let scale = optional_scale(cx, 1, Some(precision.max(0)))?;
    Ok(round(constructed(cx, number)?, precision, mode).into_object(cx, number.class(), scale))
}

/// @php __tine_number_compare(object $number, mixed $other, ?int $scale): int
pub fn compare(cx: &Context, number: &Obj, other: &Value, scale: Option<i64>) -> Result<i64> {
    let (other, scale) = (argument(cx, 1, other)?, optional_scale(cx, 2, scale)?);
    Ok(constructed(cx, number)?.order(&other, scale) as i64)
}
