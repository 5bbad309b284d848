//! Loose and strict comparison.
//!
//! What cannot be ordered (NAN, arrays with different keys) is `Greater` either way round, so `a > b` is `b < a`.

use std::cmp::Ordering;

use super::number::{self, compare_floats};
use crate::convert::{self, Number, parse_numeric, to_bool};
use crate::{Arr, Context, Obj, Result, Str, Value, View, compare_objects};

/// `a <=> b`. Cast the result to `i64` for PHP's value.
pub fn compare(cx: &Context, a: &Value, b: &Value) -> Result<Ordering> {
    use View::*;
    Ok(match (a.view(), b.view()) {
        (Int(a), Int(b)) => a.cmp(&b),
        (Int(_) | Float(_), Int(_) | Float(_)) => compare_floats(number::to_f64(a.plain()), number::to_f64(b.plain())),
        (Str(a), Str(b)) => compare_strings(a, b),
        (Null, Str(b)) => false.cmp(&!b.is_empty()),
        (Str(a), Null) => (!a.is_empty()).cmp(&false),
        (Null, Obj(_)) => Ordering::Less,
        (Obj(_), Null) => Ordering::Greater,
        (Null | Bool(_), _) | (_, Null | Bool(_)) => to_bool(a).cmp(&to_bool(b)),
        (Float(a), Str(_)) | (Str(_), Float(a)) if a.is_nan() => Ordering::Greater,
        (Int(_) | Float(_), Str(b)) => compare_number_with_string(cx, a.plain(), b)?,
        (Str(a), Int(_) | Float(_)) => compare_number_with_string(cx, b.plain(), a)?.reverse(),
        (Arr(a), Arr(b)) => compare_arrays(cx, a, b)?,
        // Of two objects, the left one decides.
        _ if let Some(number) = a.plain().as_obj().or(b.plain().as_obj()).and_then(super::overloaded::numeric) => {
            number.compare(cx, a, b)?.unwrap_or(Ordering::Greater)
        }
        (Obj(a), Obj(b)) => compare_objects(cx, a, b)?.unwrap_or(Ordering::Greater),
        (Obj(object), _) => match object_like(cx, object, b)? {
            Some(a) => compare(cx, &a, b)?,
            None => Ordering::Greater,
        },
        (_, Obj(object)) => match object_like(cx, object, a)? {
            Some(b) => compare(cx, a, &b)?,
            None if object.class().is(crate::Class::ENUM) => Ordering::Greater,
            None => Ordering::Less,
        },
        (Arr(_), _) => Ordering::Greater,
        (_, Arr(_)) => Ordering::Less,
        (Resource(_), _) | (_, Resource(_)) => compare_floats(convert::to_float(cx, a)?, convert::to_float(cx, b)?),
    })
}

/// The object converted to the type of `other`, if it can be.
fn object_like(cx: &Context, object: &Obj, other: &Value) -> Result<Option<Value>> {
    match other.view() {
        _ if object.class().is(crate::Class::ENUM) => Ok(None),
        View::Str(_) => Ok(object.to_str(cx)?.map(Value::from)),
        View::Int(_) | View::Float(_) => {
            cx.notice(convert::not_convertible(object, &convert::type_name(other)))?;
            Ok(Some(Value::int(1)))
        }
        _ => Ok(None),
    }
}

fn compare_number_with_string(cx: &Context, number: &Value, string: &Str) -> Result<Ordering> {
    Ok(match parse_numeric(string) {
        Some(other) => number::compare(number, &other.into()),
        None => compare_bytes(&convert::to_str(cx, number)?, string),
    })
}

/// Byte order, deciding on the first byte without a call where it can.
#[inline]
pub fn compare_bytes(a: &[u8], b: &[u8]) -> Ordering {
    match (a.first(), b.first()) {
        (Some(a), Some(b)) if a != b => a.cmp(b),
        _ => a.cmp(b),
    }
}

/// `a <=> b` on strings: as numbers if both are numeric.
#[inline]
pub fn compare_strings(a: &[u8], b: &[u8]) -> Ordering {
    if may_be_numeric(a) && may_be_numeric(b) {
        return compare_numeric_strings(a, b).unwrap_or_else(|| a.cmp(b));
    }
    compare_bytes(a, b)
}

/// `a == b` on strings.
#[inline]
pub fn equal_strings(a: &Str, b: &Str) -> bool {
    a == b || (may_be_numeric(a) && may_be_numeric(b) && compare_numeric_strings(a, b) == Some(Ordering::Equal))
}

#[inline(always)]
pub(crate) fn may_be_numeric(bytes: &[u8]) -> bool {
    // Digits, signs, the point and white space.
    const STARTS: u64 = 0x3ff << b'0' | 1 << b'+' | 1 << b'-' | 1 << b'.' | 1 << b' ' | 0x1f << b'\t';
    bytes.first().is_some_and(|&first| first <= b'9' && STARTS >> first & 1 == 1)
}

/// `None` if they are to be compared as bytes, which includes numbers too large to tell apart.
#[inline(never)]
fn compare_numeric_strings(a: &[u8], b: &[u8]) -> Option<Ordering> {
    let a = convert::numeric_prefix(a).filter(|prefix| prefix.whole)?;
    let b = convert::numeric_prefix(b).filter(|prefix| prefix.whole)?;
    match (a.number, b.number) {
        (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
        (Number::Int(_), Number::Float(huge)) if b.overflowed => Some(compare_floats(0.0, huge)),
        (Number::Float(huge), Number::Int(_)) if a.overflowed => Some(compare_floats(huge, 0.0)),
        (Number::Float(x), Number::Float(y)) if x == y && (x.is_infinite() || (a.overflowed && b.overflowed)) => None,
        (a, b) => Some(compare_floats(a.to_f64(), b.to_f64())),
    }
}

#[inline]
pub fn compare_arrays(cx: &Context, a: &Arr, b: &Arr) -> Result<Ordering> {
    if a.address() == b.address() || a.len() != b.len() {
        return Ok(a.len().cmp(&b.len()));
    }
    // Tuples that are sorted or kept in a heap are mostly told apart by their first ints.
    for (ours, theirs) in a.list_slots().iter().zip(b.list_slots()) {
        match ours.as_int().zip(theirs.as_int()) {
            Some((ours, theirs)) if ours != theirs => return Ok(ours.cmp(&theirs)),
            Some(_) => {}
            None => break,
        }
    }
    compare_elements(cx, a, b)
}

#[inline(never)]
fn compare_elements(cx: &Context, a: &Arr, b: &Arr) -> Result<Ordering> {
    for (key, slot) in a.slots() {
        let Some(theirs) = b.get(key) else { return Ok(Ordering::Greater) };
        let order = match slot.plain().is_arr() {
            _ if let Some((ours, theirs)) = slot.as_int().zip(theirs.as_int()) => ours.cmp(&theirs),
            true => cx.deeper(|| compare(cx, &slot.into(), &theirs.into()))?,
            false => compare(cx, slot, theirs)?,
        };
        if order.is_ne() {
            return Ok(order);
        }
    }
    Ok(Ordering::Equal)
}

/// `a == b`
pub fn equal(cx: &Context, a: &Value, b: &Value) -> Result<bool> {
    match (a.as_str(), b.as_str()) {
        (Some(a), Some(b)) => Ok(equal_strings(a, b)),
        _ => compare(cx, a, b).map(Ordering::is_eq),
    }
}

/// `a < b`
#[inline]
pub fn less(cx: &Context, a: &Value, b: &Value) -> Result<bool> {
    compare(cx, a, b).map(Ordering::is_lt)
}

/// `a <= b`
#[inline]
pub fn less_or_equal(cx: &Context, a: &Value, b: &Value) -> Result<bool> {
    compare(cx, a, b).map(Ordering::is_le)
}

/// `a === b`
#[inline]
pub fn identical(a: &Value, b: &Value) -> bool {
    if a.tag() != b.tag() {
        false
    } else if let (Some(a), Some(b)) = (a.as_str(), b.as_str()) {
        a == b
    } else if let (Some(a), Some(b)) = (a.as_arr(), b.as_arr()) {
        // SAFETY: both outlive the call.
        unsafe { identical_lent_arrays(crate::lend(a), crate::lend(b)) }
    } else {
        number::identical(a, b)
    }
}

#[inline(never)]
fn identical_lent_arrays(a: crate::Lent<Arr>, b: crate::Lent<Arr>) -> bool {
    identical_arrays(&a, &b)
}

/// `a === b` on arrays of any depth. Arrays that contain themselves are identical if no difference can be reached.
pub fn identical_arrays(a: &Arr, b: &Arr) -> bool {
    let mut pending = Vec::new();
    let mut through_references = std::collections::BTreeSet::new();
    let mut next = Some((a, b));
    while let Some((a, b)) = next {
        if a.len() != b.len() {
            return false;
        }
        if a.address() != b.address() {
            for ((our_key, ours), (their_key, theirs)) in a.slots().zip(b.slots()) {
                match (ours.plain().as_arr(), theirs.plain().as_arr()) {
                    _ if our_key != their_key => return false,
                    (Some(a), Some(b)) => {
                        let is_new = !ours.is_reference() || through_references.insert((a.address(), b.address()));
                        pending.extend(is_new.then_some((a, b)));
                    }
                    _ if !identical(ours.plain(), theirs.plain()) => return false,
                    _ => {}
                }
            }
        }
        next = pending.pop();
    }
    true
}
