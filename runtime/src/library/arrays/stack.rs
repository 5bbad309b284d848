//! The ends of an array, and its internal pointer.

use std::ops::Range;

use super::append;
use crate::convert::to_array;
use crate::library::{deprecated, span};
use crate::{Arr, Context, Key, Result, Value};

/// @php array_push(array &$array, mixed ...$values): int
/// @returns index
/// @after $array array<key($array)|int,elem($array)|$values>
pub fn array_push(cx: &Context, array: &mut Arr, values: &[Value]) -> Result<i64> {
    values.iter().try_for_each(|value| append(cx, array, value.clone()))?;
    Ok(array.len() as i64)
}

/// @special array_push(array &$array, mixed $value): int
/// @returns index
/// @after $array array<key($array)|int,elem($array)|$value>
#[inline]
pub fn push_one(cx: &Context, array: &mut Arr, value: Value) -> Result<i64> {
    append(cx, array, value).map(|()| array.len() as i64)
}

/// @php array_pop(array &$array): mixed
/// @returns elem($array)|null
/// @after $array $array
#[inline]
pub fn array_pop(array: &mut Arr) -> Value {
    array.pop().map_or(Value::NULL, Value::into_plain)
}

/// @php array_shift(array &$array): mixed
/// @returns elem($array)|null
/// @after $array array<key($array)|index,elem($array)>
pub fn array_shift(array: &mut Arr) -> Value {
    array.shift().map_or(Value::NULL, Value::into_plain)
}

/// @php array_unshift(array &$array, mixed ...$values): int
/// @returns index
/// @after $array array<key($array)|index,elem($array)|$values>
pub fn array_unshift(array: &mut Arr, values: &[Value]) -> i64 {
    if array.is_packed() {
        values.iter().rev().for_each(|value| array.unshift_packed(value.clone()));
    } else {
        splice(array, 0..0, values);
    }
    array.len() as i64
}

/// @php array_splice(array &$array, int $offset, ?int $length = null, mixed $replacement = []): array
/// @returns array<key($array)|index,elem($array)>
pub fn array_splice(
    cx: &Context,
    array: &mut Arr,
    offset: i64,
    length: Option<i64>,
    replacement: &Value,
) -> Result<Arr> {
    let mut replacement = to_array(cx, replacement)?;
    if !replacement.is_packed() {
        replacement.renumber();
    }
    Ok(splice(array, span(array.len(), offset, length), replacement.list_slots()))
}

/// Replaces the elements in `cut`, and gives them.
fn splice(array: &mut Arr, cut: Range<usize>, replacement: &[Value]) -> Arr {
    let mut removed = Arr::with_capacity(cut.len());
    if array.is_packed() {
        array.extend_packed(replacement);
        // Of the cut, the tail and the replacement, the first and the last change places.
        let slots = &mut array.raw_slots_mut()[cut.start..];
        slots.rotate_right(replacement.len());
        slots[replacement.len()..].rotate_left(cut.len());
        cut.for_each(|_| removed.push(array.pop().unwrap_or_default()));
        removed.raw_slots_mut().reverse();
        array.set_cursor(0);
        return removed;
    }
    let mut kept = Arr::with_capacity(array.len() + replacement.len());
    let mut slots = array.slots().map(|(key, slot)| (key, slot.copy_slot()));
    slots.by_ref().take(cut.start).for_each(|(key, slot)| kept.push_or_insert(key, slot));
    slots.by_ref().take(cut.len()).for_each(|(key, slot)| removed.push_or_insert(key, slot));
    replacement.iter().for_each(|slot| kept.push(slot.copy_slot()));
    slots.for_each(|(key, slot)| kept.push_or_insert(key, slot));
    *array = kept;
    removed
}

/// The position after the current element, its key and its slot.
#[inline]
fn current_element(array: &Arr) -> Option<(usize, Key<'_>, &Value)> {
    array.next_from(array.cursor())
}

/// @special current(array $array): mixed
/// @returns elem($array)|false
pub fn current(array: &Arr) -> Value {
    Value::or_false(current_element(array).map(|(_, _, slot)| slot))
}

/// @special key(array $array): int|string|null
/// @returns key($array)|null
pub fn key(array: &Arr) -> Value {
    current_element(array).map(|(_, key, _)| key).into()
}

fn move_to(array: &mut Arr, position: Option<usize>) -> Value {
    array.set_cursor(position.unwrap_or(array.end()));
    current(array)
}

/// @special reset(array &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
pub fn reset(array: &mut Arr) -> Value {
    move_to(array, Some(0))
}

/// @special end(array &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
pub fn end(array: &mut Arr) -> Value {
    move_to(array, array.end().checked_sub(1))
}

/// @special next(array &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
pub fn next(array: &mut Arr) -> Value {
    move_to(array, current_element(array).map(|(after, _, _)| after))
}

/// @special prev(array &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
pub fn prev(array: &mut Arr) -> Value {
    let previous = current_element(array).and_then(|(after, _, _)| array.previous_from(after - 1));
    move_to(array, previous.map(|(position, _, _)| position))
}

/// Runs `step` on an array, or on an object's properties, whose pointer is kept with the dynamic ones.
fn with_pointer(cx: &Context, subject: &mut Value, step: fn(&mut Arr) -> Value) -> Result<Value> {
    let Some(object) = subject.as_obj() else { return Ok(subject.as_arr_mut().map_or(Value::FALSE, step)) };
    deprecated(cx, format_args!("Calling {}() on an object is deprecated", cx.function_name()))?;
    let mut properties = object.to_array(cx)?;
    properties.set_cursor(object.listed_dynamic().map_or(0, Arr::cursor));
    let result = step(&mut properties);
    object.change_dynamic(|dynamic| dynamic.set_cursor(properties.cursor()));
    Ok(result)
}

/// @php current(array|object $array): mixed
/// @alias pos
/// @returns elem($array)|false
/// @effects objects
pub fn current_of_any(cx: &Context, subject: &Value) -> Result<Value> {
    with_pointer(cx, &mut subject.clone(), |array| current(array))
}

/// @php key(array|object $array): int|string|null
/// @effects objects
pub fn key_of_any(cx: &Context, subject: &Value) -> Result<Value> {
    with_pointer(cx, &mut subject.clone(), |array| key(array))
}

/// @php reset(array|object &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
/// @effects objects
pub fn reset_of_any(cx: &Context, subject: &mut Value) -> Result<Value> {
    with_pointer(cx, subject, reset)
}

/// @php end(array|object &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
/// @effects objects
pub fn end_of_any(cx: &Context, subject: &mut Value) -> Result<Value> {
    with_pointer(cx, subject, end)
}

/// @php next(array|object &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
/// @effects objects
pub fn next_of_any(cx: &Context, subject: &mut Value) -> Result<Value> {
    with_pointer(cx, subject, next)
}

/// @php prev(array|object &$array): mixed
/// @returns elem($array)|false
/// @after $array $array
/// @effects objects
pub fn prev_of_any(cx: &Context, subject: &mut Value) -> Result<Value> {
    with_pointer(cx, subject, prev)
}
