//! Reading `$container[$key]` for any container.

use super::lookup::ArrayAccess;
use crate::convert::{self, Number, type_name, value_name};
use crate::{Arr, Context, Key, Obj, Result, Str, Throw, Value, View};

/// `$container[$key]`.
pub fn read_element(cx: &Context, container: &Value, key: &Value) -> Result<Value> {
    match container.view() {
        View::Arr(array) => match Key::of(key).and_then(|key| array.get(key)) {
            Some(slot) => Ok(slot.into()),
            None => read_unusual_key(cx, array.clone(), key),
        },
        View::Str(string) => {
            let string = string.clone();
            read_string_offset(cx, &string, string_offset(cx, key)?).map(Value::from)
        }
        View::Obj(object) => {
            let methods = array_access(cx, object)?;
            let stored = methods.storage.and_then(|storage| storage.element(object, key));
            stored.map_or_else(|| object.call_method(cx, methods.get, [key.clone()]), |slot| Ok(slot.into()))
        }
        _ => cx.warn(format_args!("Trying to access array offset on {}", value_name(container))).map(Value::from),
    }
}

#[cold]
fn read_unusual_key(cx: &Context, array: Arr, key: &Value) -> Result<Value> {
    let key = convert::to_key(cx, key)?;
    array.get(key).map_or_else(|| undefined_key(cx, key), |slot| Ok(slot.into()))
}

/// Warns of a missing key, and gives the null that it reads as.
#[cold]
pub fn undefined_key(cx: &Context, key: Key<'_>) -> Result<Value> {
    cx.warn(format_args!("Undefined array key {key}")).map(Value::from)
}

/// For when a write goes into `false`.
#[cold]
pub fn deprecate_false(cx: &Context) -> Result<()> {
    cx.deprecated("Automatic conversion of false to array is deprecated")
}

/// Warns of an unset variable, and gives the null that it reads as.
#[cold]
pub fn undefined_variable(cx: &Context, name: &str) -> Result<Value> {
    cx.warn(format_args!("Undefined variable ${name}")).map(Value::from)
}

/// `$container[$key]` under `??`, or on the way to an `isset`: null if it is missing.
pub fn read_element_quietly(cx: &Context, container: &Value, key: &Value) -> Result<Value> {
    match container.view() {
        View::Arr(array) => Ok(array.clone().get(convert::to_key(cx, key)?).into()),
        View::Str(_) if key.is_arr() || key.is_obj() => Err(illegal_string_offset(cx, key)),
        View::Str(string)
            if key
                .as_str()
                .and_then(|key| convert::numeric_prefix(key))
                .is_some_and(|it| matches!(it.number, Number::Int(_))) =>
        {
            let string = string.clone();
            Ok(byte_at(&string, string_offset(cx, key)?).map(Str::byte).into())
        }
        View::Str(string) => Ok(quiet_byte(string, key).map(Str::byte).into()),
        View::Obj(object) if isset_offset(cx, object, key)? => read_element(cx, container, key),
        _ => Ok(Value::NULL),
    }
}

/// `isset($container[$key])`.
pub fn isset_element(cx: &Context, container: &Value, key: &Value) -> Result<bool> {
    match container.view() {
        View::Arr(array) => {
            let array = array.clone();
            let illegal =
                || cx.type_error(format_args!("Cannot access offset of type {} in isset or empty", type_name(key)));
            Ok(array.get(convert::try_key(cx, key)?.ok_or_else(illegal)?).is_some_and(|slot| slot.plain().is_set()))
        }
        View::Str(string) if let Some(number) = key.as_float() => {
            let (string, offset) = (string.clone(), convert::implicit_int(cx, number)?);
            if number.abs() >= 9.223372036854776e18 && number.is_finite() {
                cx.deprecated(format_args!(
                    "Implicit conversion from float {} to int loses precision",
                    convert::float_repr(number)
                ))?;
            }
            Ok(byte_at(&string, offset).is_some())
        }
        View::Str(string) => Ok(quiet_byte(string, key).is_some()),
        View::Obj(object) => {
            // PHP's own containers also look at the value.
            let methods = array_access(cx, object)?;
            let is_builtin = methods.exists.is_internal() && methods.get.is_internal();
            Ok(isset_offset(cx, object, key)? && (!is_builtin || read_element(cx, container, key)?.is_set()))
        }
        _ => Ok(false),
    }
}

fn isset_offset(cx: &Context, object: &Obj, key: &Value) -> Result<bool> {
    Ok(convert::to_bool(&object.call_method(cx, array_access(cx, object)?.exists, [key.clone()])?))
}

/// One element of `[$key => $target] = $container`.
pub fn read_list_element(cx: &Context, container: &Value, key: &Value) -> Result<Value> {
    match container.view() {
        View::Arr(_) | View::Obj(_) => read_element(cx, container, key),
        View::Null => Ok(Value::NULL),
        _ => cx.warn(format_args!("Cannot use {} as array", type_name(container))).map(Value::from),
    }
}

/// `$string[$offset]`.
#[inline]
pub fn read_string_offset(cx: &Context, string: &Str, offset: i64) -> Result<Str> {
    byte_at(string, offset).map_or_else(|| missing_string_offset(cx, offset), |byte| Ok(Str::byte(byte)))
}

#[cold]
fn missing_string_offset(cx: &Context, offset: i64) -> Result<Str> {
    cx.warn(format_args!("Uninitialized string offset {offset}")).map(|()| Str::empty())
}

#[inline]
fn byte_at(string: &[u8], offset: i64) -> Option<u8> {
    string.get(if offset < 0 { offset + string.len() as i64 } else { offset } as usize).copied()
}

fn quiet_byte(string: &[u8], key: &Value) -> Option<u8> {
    let offset = match key.view() {
        View::Null | View::Bool(_) | View::Int(_) => key.bits() as i64,
        View::Float(number) => convert::wrap_to_int(number),
        View::Str(text) if let Some(Number::Int(offset)) = convert::parse_numeric(text) => offset,
        _ => return None,
    };
    byte_at(string, offset)
}

pub fn string_offset(cx: &Context, key: &Value) -> Result<i64> {
    match key.view() {
        View::Int(offset) => Ok(offset),
        View::Str(text) => match convert::numeric_prefix(text).map(|prefix| (prefix.number, prefix.whole)) {
            Some((Number::Int(offset), true)) => Ok(offset),
            Some((Number::Int(offset), false)) => {
                cx.warn(format_args!("Illegal string offset \"{text}\"")).map(|()| offset)
            }
            _ => Err(illegal_string_offset(cx, key)),
        },
        View::Null | View::Bool(_) => cx.warn("String offset cast occurred").map(|()| key.is_true().into()),
        View::Float(number) => cx.warn("String offset cast occurred").map(|()| convert::wrap_to_int(number)),
        _ => Err(illegal_string_offset(cx, key)),
    }
}

fn illegal_string_offset(cx: &Context, key: &Value) -> Throw {
    cx.type_error(format_args!("Cannot access offset of type {} on string", type_name(key)))
}

#[inline(always)]
pub(super) fn array_access(cx: &Context, object: &Obj) -> Result<&'static ArrayAccess> {
    let methods = object.class().tables().array_access.as_ref();
    methods.ok_or_else(|| cx.error(format_args!("Cannot use object of type {} as array", object.class())))
}

/// `$array[] = ...` when the next key would pass `PHP_INT_MAX`.
#[cold]
pub fn next_key_occupied(cx: &Context) -> Throw {
    cx.error("Cannot add element to the array as the next element is already occupied")
}
