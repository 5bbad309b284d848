//! KPHP's functions on arrays.

use crate::convert::{to_bool, to_int, to_key};
use crate::library::arrays::build::array_fill;
use crate::library::offset_within;
use crate::{Arr, Callable, Context, Key, Result, Value};

/// A reservation is only a hint, so a larger one is cut to this.
const MAX_RESERVED: i64 = 1 << 24;

/// @php tuple(mixed ...$values): array
/// @returns array<index,$values>
pub fn tuple(values: &[Value]) -> Arr {
    values.iter().cloned().collect()
}

/// @php shape(array $fields): array
/// @returns $fields
pub fn shape(fields: Arr) -> Arr {
    fields
}

/// @php create_vector(int $n, mixed $x): array
/// @returns array<index,$x>
pub fn create_vector(cx: &Context, n: i64, x: &Value) -> Result<Arr> {
    array_fill(cx, 0, n.max(0), x)
}

/// A negative position counts from the end.
#[inline]
fn entry_at(array: &Arr, position: i64) -> Option<(Key<'_>, &Value)> {
    let index = offset_within(array.len(), position).filter(|&index| index < array.len())?;
    if array.end() == array.len() {
        array.next_from(index).map(|(_, key, value)| (key, value.plain()))
    } else if index < array.len() / 2 {
        array.iter().nth(index)
    } else {
        array.iter().nth_back(array.len() - 1 - index)
    }
}

/// @php getkeybypos(array $array, int $position): int|string|null
/// @returns key($array)|null
#[inline]
pub fn key_by_position(array: &Arr, position: i64) -> Value {
    entry_at(array, position).map_or(Value::NULL, |(key, _)| key.to_value())
}

/// @php getvaluebypos(array $array, int $position): mixed
/// @returns elem($array)|null
#[inline]
pub fn value_by_position(array: &Arr, position: i64) -> Value {
    entry_at(array, position).map_or(Value::NULL, |(_, value)| value.clone())
}

/// @php array_first_key(array $array): int|string|null
/// @returns key($array)|null
#[inline]
pub fn array_first_key(array: &Arr) -> Value {
    key_by_position(array, 0)
}

/// @php array_last_key(array $array): int|string|null
/// @returns key($array)|null
#[inline]
pub fn array_last_key(array: &Arr) -> Value {
    key_by_position(array, -1)
}

/// @php array_first_value(array $array): mixed
/// @returns elem($array)|null
#[inline]
pub fn array_first_value(array: &Arr) -> Value {
    value_by_position(array, 0)
}

/// @php array_last_value(array $array): mixed
/// @returns elem($array)|null
#[inline]
pub fn array_last_value(array: &Arr) -> Value {
    value_by_position(array, -1)
}

/// @php array_keys_as_strings(array $array): array
/// @returns array<index,string>
pub fn array_keys_as_strings(array: &Arr) -> Arr {
    array.iter().map(|(key, _)| Value::from(key.to_str())).collect()
}

/// @php array_keys_as_ints(array $array): array
/// @returns array<index,int>
pub fn array_keys_as_ints(cx: &Context, array: &Arr) -> Result<Arr> {
    array.iter().map(|(key, _)| to_int(cx, &key.to_value()).map(Value::int)).collect()
}

/// @php array_merge_into(array &$array, array $other): void
/// @after $array array<key($array)|key($other)|index,elem($array)|elem($other)>
pub fn array_merge_into(array: &mut Arr, other: Arr) {
    let append = |array: &mut Arr, other: Arr| {
        array.reserve(other.len());
        other.slots().for_each(|(key, slot)| array.push_or_insert(key, slot.copy_slot()));
    };
    // Where the int keys already count up from 0, nothing has to move.
    let mut indexes = array.iter().filter_map(|(key, _)| key.to_value().as_int());
    let count = if array.is_list() {
        Some(array.len() as i64)
    } else {
        indexes.try_fold(0, |next, index| (index == next).then_some(next + 1))
    };
    drop(indexes);
    if count != Some(array.next_index()) {
        let old = std::mem::take(array);
        append(array, old);
    }
    append(array, other);
}

/// @php array_filter_by_key(array $array, callable $callback): array
/// @returns array<key($array),elem($array)>
pub fn array_filter_by_key(cx: &Context, array: &Arr, callback: &Callable) -> Result<Arr> {
    use crate::library::arrays::callbacks::{ARRAY_FILTER_USE_KEY, array_filter};
    array_filter(cx, array, Some(callback), ARRAY_FILTER_USE_KEY)
}

/// What `array_find` means with `--kphp`.
///
/// @php __tine_find_pair(array $array, callable $callback): array
/// @returns array<index,key($array)|elem($array)|null>
pub fn find_pair(cx: &Context, array: &Arr, callback: &Callable) -> Result<Arr> {
    for (key, value) in array.clone().iter() {
        let value = value.clone();
        if to_bool(&callback.call(cx, [value.clone()])?) {
            return Ok(Arr::list([key.to_value(), value]));
        }
    }
    Ok(Arr::list([Value::NULL, Value::NULL]))
}

/// @php array_unset(array &$array, mixed $key): mixed
/// @returns elem($array)|null
/// @after $array $array
pub fn array_unset(cx: &Context, array: &mut Arr, key: &Value) -> Result<Value> {
    Ok(array.remove(to_key(cx, key)?).map_or(Value::NULL, Value::into_plain))
}

/// @php array_swap_int_keys(array &$array, int $first, int $second): void
/// @after $array array<key($array),elem($array)>
#[inline]
pub fn array_swap_int_keys(array: &mut Arr, first: i64, second: i64) {
    if first != second && array.contains(first.into()) && array.contains(second.into()) {
        let moved = array.slot_int(first).take();
        let other = std::mem::replace(array.slot_int(second), moved);
        *array.slot_int(first) = other;
    }
}

/// @php array_is_vector(array $array): bool
pub fn array_is_vector(array: &Arr) -> bool {
    array.is_list()
}

/// @php array_reserve_vector(array &$array, int $size): void
/// @alias array_reserve_map_int_keys array_reserve_map_string_keys
/// @after $array $array
pub fn array_reserve_vector(array: &mut Arr, size: i64) {
    array.reserve((size.clamp(0, MAX_RESERVED) as usize).saturating_sub(array.len()));
}

/// @php array_reserve(array &$array, int $int_size, int $string_size, bool $is_vector): void
/// @after $array $array
pub fn array_reserve(array: &mut Arr, int_size: i64, string_size: i64, _is_vector: bool) {
    array_reserve_vector(array, int_size.saturating_add(string_size));
}

/// @php array_reserve_from(array &$array, array $base): void
/// @after $array $array
pub fn array_reserve_from(array: &mut Arr, base: Arr) {
    array_reserve_vector(array, base.len() as i64);
}
