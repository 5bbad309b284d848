//! `++` and `--`. Both give the new value.

use crate::convert::{parse_numeric, type_name};
use crate::{Context, Result, Str, Value, View};

pub fn increment(cx: &Context, value: &Value) -> Result<Value> {
    match value.view() {
        View::Null => Ok(Value::int(1)),
        View::Str(string) if parse_numeric(string).is_none() => {
            let next = next_string(string);
            cx.deprecated("Increment on non-numeric string is deprecated, use str_increment() instead")?;
            Ok(next.into())
        }
        _ => step(cx, value, 1, "Increment"),
    }
}

pub fn decrement(cx: &Context, value: &Value) -> Result<Value> {
    match value.view() {
        View::Str(string) if string.is_empty() => {
            cx.deprecated("Decrement on empty string is deprecated as non-numeric").map(|()| Value::int(-1))
        }
        View::Str(string) if parse_numeric(string).is_none() => {
            let same = value.clone();
            cx.deprecated("Decrement on non-numeric string has no effect and is deprecated").map(|()| same)
        }
        _ => step(cx, value, -1, "Decrement"),
    }
}

fn step(cx: &Context, value: &Value, by: i64, verb: &str) -> Result<Value> {
    match value.view() {
        View::Int(_) | View::Float(_) | View::Str(_) => super::add(cx, value, &Value::int(by)),
        View::Null | View::Bool(_) => {
            let (same, kind) = (Value::from(value.plain().as_bool()), type_name(value));
            cx.warn(format_args!(
                "{verb} on type {kind} has no effect, this will change in the next major version of PHP"
            ))?;
            Ok(same)
        }
        _ if let Some(next) = super::overloaded::attempt(cx, value, "+", &Value::int(by))? => Ok(next),
        _ => Err(cx.type_error(format_args!("Cannot {} {}", verb.to_lowercase(), type_name(value)))),
    }
}

/// The string after this one in the order a, b, ..., z, aa.
pub(crate) fn next_string(string: &Str) -> Str {
    let mut next = string.clone();
    let mut carried = b'1';
    for byte in next.bytes_mut().iter_mut().rev() {
        (*byte, carried) = match *byte {
            b'z' => (b'a', b'a'),
            b'Z' => (b'A', b'A'),
            b'9' => (b'0', b'1'),
            other => {
                *byte += u8::from(other.is_ascii_alphanumeric());
                return next;
            }
        };
    }
    Str::from_slices(&[&[carried], &next])
}
