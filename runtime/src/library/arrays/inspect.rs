//! Counting, searching and summing.

use std::collections::HashSet;

use crate::convert::{self, Number, type_name};
use crate::library::{invalid, mistyped};
use crate::ops::{self, number};
use crate::string::same_bytes;
use crate::{Arr, Context, Key, Lent, Result, Str, Value, View, php_str};

constants! {
    COUNT_NORMAL = 0, COUNT_RECURSIVE = 1,
}

/// @php count(Countable|array $value, int $mode = COUNT_NORMAL): int
/// @alias sizeof
/// @accepts $value mixed
/// @effects objects
pub fn count(cx: &Context, value: &Value, mode: i64) -> Result<i64> {
    match (value.view(), mode) {
        (_, ..COUNT_NORMAL | 2..) => Err(invalid(cx, 2, "must be either COUNT_NORMAL or COUNT_RECURSIVE")),
        (View::Arr(array), COUNT_NORMAL) => Ok(count_array(array)),
        (View::Arr(array), _) => count_recursively(cx, array, &mut HashSet::new()),
        (View::Obj(object), _) if let Some(count) = object.class().tables().count => {
            convert::to_int(cx, &object.call_method(cx, count, [])?)
        }
        _ => Err(mistyped(cx, 1, "Countable|array", value)),
    }
}

/// @special count(array $value): int
/// @returns index
#[inline(always)]
pub fn count_array(array: &Arr) -> i64 {
    array.len() as i64
}

fn count_recursively(cx: &Context, array: &Arr, open: &mut HashSet<usize>) -> Result<i64> {
    if !open.insert(array.address()) {
        return cx.warn_in_function("Recursion detected").map(|()| 0);
    }
    let mut total = count_array(array);
    for inner in array.values().filter_map(Value::as_arr) {
        total += cx.deeper(|| count_recursively(cx, inner, open))?;
    }
    open.remove(&array.address());
    Ok(total)
}

/// @php array_is_list(array $array): bool
#[inline]
pub fn array_is_list(array: &Arr) -> bool {
    array.is_list()
}

/// @php array_key_exists($key, array $array): bool
/// @alias key_exists
pub fn array_key_exists(cx: &Context, key: &Value, array: &Arr) -> Result<bool> {
    if key.is_null() {
        cx.deprecated(
            "Using null as the key parameter for array_key_exists() is deprecated, use an empty string instead",
        )?;
        return Ok(array.contains(Key::Str(php_str!(b""))));
    }
    let key = convert::try_key(cx, key)?
        .ok_or_else(|| cx.argument_error("TypeError", 1, "must be a valid array offset type"))?;
    Ok(array.get(key).is_some())
}

/// @special array_key_exists(int|string $key, array $array): bool
#[inline]
pub fn has_key(key: &Value, array: &Arr) -> bool {
    Key::of(key).and_then(|key| array.get(key)).is_some()
}

/// @php array_key_first(array $array): int|string|null
/// @returns key($array)|null
pub fn array_key_first(array: &Arr) -> Value {
    array.slots().next().map(|(key, _)| key).into()
}

/// @php array_key_last(array $array): int|string|null
/// @returns key($array)|null
pub fn array_key_last(array: &Arr) -> Value {
    array.slots().next_back().map(|(key, _)| key).into()
}

/// @php array_first(array $array): mixed
/// @returns elem($array)|null
pub fn array_first(array: &Arr) -> Value {
    array.values().next().into()
}

/// @php array_last(array $array): mixed
/// @returns elem($array)|null
pub fn array_last(array: &Arr) -> Value {
    array.values().next_back().into()
}

#[inline]
fn position_of_identical(needle: &Value, slots: &[Value]) -> Option<usize> {
    match needle.view() {
        View::Int(needle) => slots.iter().position(|slot| slot.plain().as_int() == Some(needle)),
        View::Str(needle) => slots.iter().position(|slot| slot.plain().as_str() == Some(needle)),
        _ => slots.iter().position(|slot| ops::identical(needle, slot.plain())),
    }
}

fn position_of(cx: &Context, needle: &Value, slots: &[Value], strict: bool) -> Result<Option<usize>> {
    // A string that is not numeric equals no other string but itself.
    if let Some(word) = needle.as_str().filter(|word| !ops::may_be_numeric(word)) {
        let (word, first) = (word.as_bytes(), word.first());
        let is_same = |other: &Str| other.len() == word.len() && other.first() == first && same_bytes(other, word);
        let decisive = slots.iter().position(|slot| slot.as_str().is_none_or(is_same));
        if decisive.is_none_or(|position| slots[position].is_str()) {
            return Ok(decisive);
        }
    }
    if strict {
        return Ok(position_of_identical(needle, slots));
    }
    for (position, slot) in slots.iter().enumerate() {
        let equal = match (needle.as_int().zip(slot.as_int()), needle.as_str().zip(slot.as_str())) {
            (Some((a, b)), _) => a == b,
            (_, Some((a, b))) => ops::equal_strings(a, b),
            _ => !slot.is_undef() && ops::equal(cx, needle, slot)?,
        };
        if equal {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// @php in_array(mixed $needle, array $haystack, bool $strict = false): bool
/// @effects objects
pub fn in_array(cx: &Context, needle: &Value, haystack: &Arr, strict: bool) -> Result<bool> {
    position_of(cx, needle, haystack.raw_slots(), strict).map(|position| position.is_some())
}

/// @special in_array(mixed $needle, array $haystack, true $strict): bool
pub fn in_array_strictly(needle: &Value, haystack: &Arr, _strict: bool) -> bool {
    position_of_identical(needle, haystack.raw_slots()).is_some()
}

/// @php array_search(mixed $needle, array $haystack, bool $strict = false): int|string|false
/// @returns key($haystack)|false
/// @effects objects
pub fn array_search(cx: &Context, needle: &Value, haystack: &Arr, strict: bool) -> Result<Value> {
    let position = position_of(cx, needle, haystack.raw_slots(), strict)?;
    Ok(Value::or_false(position.and_then(|position| haystack.next_from(position)).map(|(_, key, _)| key)))
}

/// @php array_keys(array $array, mixed $filter_value = UNKNOWN, bool $strict = false): array
/// @returns list<key($array)>
/// @effects objects
pub fn array_keys(cx: &Context, array: &Arr, filter_value: Option<&Value>, strict: bool) -> Result<Arr> {
    let Some(wanted) = filter_value.filter(|_| !array.is_empty()) else { return Ok(all_keys(array)) };
    let mut keys = Arr::new();
    for (key, value) in array.iter() {
        if position_of(cx, wanted, std::slice::from_ref(value), strict)?.is_some() {
            keys.push(key.into());
        }
    }
    Ok(keys)
}

/// @special array_keys(array $array): array
/// @returns list<key($array)>
pub fn all_keys(array: &Arr) -> Arr {
    if array.is_empty() { array.clone() } else { array.key_list() }
}

/// @php array_count_values(array $array): array
/// @returns array<int|string,index>
pub fn array_count_values(cx: &Context, array: &Arr) -> Result<Arr> {
    let mut counts = Arr::hash_with_capacity(array.len().min(4096));
    for value in array.values() {
        match Key::of(value).map(|key| counts.slot_in_bulk(key)) {
            Some(slot) => *slot = Value::int(slot.as_int().unwrap_or(0) + 1),
            None => cx.warn_in_function("Can only count string and integer values, entry skipped")?,
        }
    }
    Ok(counts)
}

#[inline(always)]
fn fold_numbers(
    cx: &Context,
    array: &Arr,
    start: i64,
    operation: &str,
    apply: impl Fn(&Value, &Value) -> Lent<Value>,
) -> Result<Value> {
    let mut total = number::int(start);
    for slot in array.raw_slots() {
        if slot.is_counted() {
            if let Some(number) = counted_operand(cx, slot.plain(), operation)? {
                total = apply(&total, &number.into());
            }
        } else if !slot.is_undef() {
            total = apply(&total, slot);
        }
    }
    Ok(Lent::into_inner(total))
}

fn counted_operand(cx: &Context, value: &Value, operation: &str) -> Result<Option<Number>> {
    if let Some(number) = ops::try_number(cx, value)? {
        return Ok(Some(number));
    }
    if let Some((int, _)) = value.as_obj().and_then(ops::overloaded::numeric).and_then(|number| number.casts()) {
        return Ok(Some(Number::Int(int)));
    }
    let fallback = if value.is_arr() || value.is_obj() { None } else { Some(Number::Int(convert::to_int(cx, value)?)) };
    cx.warn_in_function(format_args!("{operation} is not supported on type {}", type_name(value))).map(|()| fallback)
}

/// @php array_sum(array $array): int|float
pub fn array_sum(cx: &Context, array: &Arr) -> Result<Value> {
    fold_numbers(cx, array, 0, "Addition", number::add)
}

/// @php array_product(array $array): int|float
pub fn array_product(cx: &Context, array: &Arr) -> Result<Value> {
    fold_numbers(cx, array, 1, "Multiplication", number::mul)
}
