//! PHP's conversions, with their warnings. Operands are plain values; Undef converts as null.

mod float;
mod numeric;

use std::borrow::Cow;

pub(crate) use float::plain_notation;
pub use float::*;
pub use numeric::*;

use crate::ops::overloaded::{self, Numeric};
use crate::{Arr, At, Class, Context, Key, Obj, Result, Str, Tag, Value, View, php_str};

/// Truthiness, without the warning for NAN.
#[inline]
pub fn to_bool(value: &Value) -> bool {
    if value.tag() <= Tag::Int {
        return value.bits() != 0;
    }
    match value.view() {
        View::Null => false,
        View::Bool(value) => value,
        View::Int(value) => value != 0,
        View::Float(value) => value != 0.0,
        View::Str(string) => str_to_bool(string),
        View::Arr(array) => !array.is_empty(),
        View::Obj(object) => {
            // SAFETY: `value` outlives the call.
            !(object.class().is(Class::PRELUDE) && overloaded::is_zero(unsafe { crate::lend(object) }))
        }
        View::Resource(_) => true,
    }
}

#[inline]
pub fn str_to_bool(bytes: &[u8]) -> bool {
    !matches!(bytes, [] | [b'0'])
}

/// `(bool)$value` and conditions, for a value that may be a float.
#[inline]
pub fn cast_to_bool(cx: &Context, at: At, value: &Value) -> Result<bool> {
    match value.as_float() {
        Some(value) => float_to_bool(cx, at, value),
        None => Ok(to_bool(value)),
    }
}

/// [`cast_to_bool`] at the current position.
#[inline]
pub fn truthy(cx: &Context, value: &Value) -> Result<bool> {
    if value.as_float().is_some_and(f64::is_nan) {
        warn_nan(cx, "bool")?;
    }
    Ok(to_bool(value))
}

#[inline(always)]
pub fn float_to_bool(cx: &Context, at: At, value: f64) -> Result<bool> {
    if value.is_nan() {
        warn_nan(cx.at(at), "bool")?;
    }
    Ok(value != 0.0)
}

#[cold]
pub fn warn_nan(cx: &Context, target: &str) -> Result<()> {
    cx.warn(format_args!("unexpected NAN value was coerced to {target}"))
}

/// `(int)$value`
pub fn to_int(cx: &Context, value: &Value) -> Result<i64> {
    Ok(match value.view() {
        View::Null => 0,
        View::Bool(value) => value.into(),
        View::Int(value) => value,
        View::Float(value) if fits_int(value) => value as i64,
        View::Float(value) => unrepresentable_to_int(cx, value)?,
        View::Str(string) => str_to_int(string),
        View::Arr(array) => (!array.is_empty()).into(),
        View::Obj(object) if let Some((int, _)) = overloaded::numeric(object).and_then(Numeric::casts) => int,
        View::Obj(object) => cx.warn(not_convertible(object, "int")).map(|()| 1)?,
        View::Resource(resource) => resource.id(),
    })
}

/// `(int)$float`
#[inline(always)]
pub fn float_to_int(cx: &Context, at: At, value: f64) -> Result<i64> {
    if value.abs() < -(i64::MIN as f64) {
        // SAFETY: the value is within the range of ints.
        return Ok(unsafe { value.to_int_unchecked() });
    }
    unrepresentable_to_int(cx.at(at), value)
}

#[cold]
fn unrepresentable_to_int(cx: &Context, value: f64) -> Result<i64> {
    if !fits_int(value) {
        cx.warn(format_args!("The float {} is not representable as an int, cast occurred", float_repr(value)))?;
    }
    Ok(wrap_to_int(value))
}

/// A float used where an int is needed (`%`, bitwise operators, keys): losing a fraction is deprecated.
pub fn implicit_int(cx: &Context, value: f64) -> Result<i64> {
    let truncated = if fits_int(value) { value as i64 } else { unrepresentable_to_int(cx, value)? };
    if value.is_nan() || (fits_int(value) && truncated as f64 != value) {
        cx.deprecated(format_args!("Implicit conversion from float {} to int loses precision", float_repr(value)))?;
    }
    Ok(truncated)
}

/// `(float)$value`
pub fn to_float(cx: &Context, value: &Value) -> Result<f64> {
    Ok(match value.view() {
        View::Float(value) => value,
        View::Str(string) => str_to_float(string),
        View::Obj(object) if let Some((_, float)) = overloaded::numeric(object).and_then(Numeric::casts) => float,
        View::Obj(object) => cx.warn(not_convertible(object, "float")).map(|()| 1.0)?,
        _ => to_int(cx, value)? as f64,
    })
}

pub(crate) fn not_convertible(object: &Obj, target: &str) -> String {
    format!("Object of class {} could not be converted to {target}", object.class())
}

/// `(string)$value`
pub fn to_str(cx: &Context, value: &Value) -> Result<Str> {
    Ok(match value.view() {
        View::Str(string) => string.clone(),
        View::Int(value) => value.into(),
        View::Null | View::Bool(false) => Str::empty(),
        View::Bool(true) => Str::byte(b'1'),
        View::Float(value) => float_to_str(cx, value)?,
        View::Arr(_) => cx.warn("Array to string conversion").map(|()| php_str!(b"Array").clone())?,
        View::Obj(object) => {
            let object = object.clone();
            object.to_str(cx)?.ok_or_else(|| cx.error(not_convertible(&object, "string")))?
        }
        View::Resource(resource) => format!("Resource id #{}", resource.id()).into(),
    })
}

/// `(string)$float`
pub fn float_to_str(cx: &Context, value: f64) -> Result<Str> {
    if value.is_nan() {
        warn_nan(cx, "string")?;
    }
    Ok(format_float(value, cx.precision()))
}

/// Appends `(string)$value` to `out`.
#[inline]
pub fn push_value(cx: &Context, out: &mut Str, value: &Value) -> Result<()> {
    match value.view() {
        View::Str(string) => out.append(string),
        View::Int(value) => out.push_int(value),
        _ => out.append(&to_str(cx, value)?),
    }
    Ok(())
}

/// `(array)$value`
pub fn to_array(cx: &Context, value: &Value) -> Result<Arr> {
    match value.view() {
        View::Null => Ok(Arr::new()),
        View::Arr(array) => Ok(array.clone()),
        View::Obj(object) => object.to_array(cx),
        View::Float(value) if value.is_nan() => warn_nan(cx, "array").map(|()| Arr::list([value.into()])),
        _ => Ok(Arr::list([value.into()])),
    }
}

/// The array key for `value`, with PHP's warnings; `None` for an array or object, whose error the caller words.
pub fn try_key<'a>(cx: &Context, value: &'a Value) -> Result<Option<Key<'a>>> {
    Ok(Some(match value.view() {
        View::Int(index) => Key::Int(index),
        View::Str(string) => string.into(),
        View::Bool(value) => Key::Int(value.into()),
        View::Float(value) => Key::Int(implicit_int(cx, value)?),
        View::Null => {
            cx.deprecated("Using null as an array offset is deprecated, use an empty string instead")?;
            Key::Str(php_str!(b""))
        }
        View::Resource(resource) => {
            let id = resource.id();
            cx.warn(format_args!("Resource ID#{id} used as offset, casting to integer ({id})"))?;
            Key::Int(id)
        }
        View::Arr(_) | View::Obj(_) => return Ok(None),
    }))
}

/// The array key for reading or writing `$array[$value]`.
#[inline]
pub fn to_key<'a>(cx: &Context, value: &'a Value) -> Result<Key<'a>> {
    match Key::of(value) {
        Some(key) => Ok(key),
        None => try_key(cx, value)?.ok_or_else(|| illegal_offset(cx, value)),
    }
}

#[cold]
fn illegal_offset(cx: &Context, value: &Value) -> crate::Throw {
    cx.type_error(format_args!("Cannot access offset of type {} on array", type_name(value)))
}

/// The type as most messages name it: `null`, `bool`, `int`, `float`, `string`, `array`, `resource`, or the class.
pub fn type_name(value: &Value) -> Cow<'static, str> {
    Cow::Borrowed(match value.view() {
        View::Null => "null",
        View::Bool(_) => "bool",
        View::Int(_) => "int",
        View::Float(_) => "float",
        View::Str(_) => "string",
        View::Arr(_) => "array",
        View::Obj(object) => return object.class().to_string().into(),
        View::Resource(_) => "resource",
    })
}

/// As [`type_name`], but `true` and `false` by name: the form in "..., X given".
pub fn value_name(value: &Value) -> Cow<'static, str> {
    match value.view() {
        View::Bool(true) => "true".into(),
        View::Bool(false) => "false".into(),
        _ => type_name(value),
    }
}
