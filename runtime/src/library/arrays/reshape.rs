//! Rearranging one array.

use crate::array::Bulk;
use crate::convert::to_key;
use crate::library::strings::basic::{strtolower, strtoupper};
use crate::library::{invalid, positive, span};
use crate::{Arr, Context, Key, Result, Scope, Value, View};

constants! {
    CASE_LOWER = 0, CASE_UPPER = 1,
}

/// @php array_values(array $array): array
/// @returns list<elem($array)>
pub fn array_values(array: &Arr) -> Arr {
    match array.raw_slots() {
        _ if array.is_packed() => array.clone(),
        slots if slots.len() == array.len() => Arr::of_slots(slots, false),
        _ => array.slots().map(|(_, slot)| slot.copy_slot()).collect(),
    }
}

/// Copies elements; int keys are renumbered unless `preserve_keys`.
#[inline]
fn gathered<'a>(elements: impl ExactSizeIterator<Item = (Key<'a>, &'a Value)>, preserve_keys: bool) -> Arr {
    let mut result = Arr::with_capacity(elements.len());
    for (key, slot) in elements {
        if preserve_keys { result.insert(key, slot.copy_slot()) } else { result.push_or_insert(key, slot.copy_slot()) }
    }
    result
}

/// @php array_slice(array $array, int $offset, ?int $length = null, bool $preserve_keys = false): array
/// @returns array<key($array)|index,elem($array)>
pub fn array_slice(array: &Arr, offset: i64, length: Option<i64>, preserve_keys: bool) -> Arr {
    let part = span(array.len(), offset, length);
    if !array.is_packed() || preserve_keys {
        return gathered(array.slots().skip(part.start).take(part.len()), preserve_keys);
    }
    Arr::of_slots(&array.list_slots()[part], false)
}

/// @php array_reverse(array $array, bool $preserve_keys = false): array
/// @returns array<key($array)|index,elem($array)>
pub fn array_reverse(array: &Arr, preserve_keys: bool) -> Arr {
    if array.is_packed() && !preserve_keys {
        return Arr::of_slots(array.list_slots(), true);
    }
    gathered(array.slots().rev(), preserve_keys)
}

/// @php array_chunk(array $array, int $length, bool $preserve_keys = false): array
/// @returns list<array<key($array)|index,elem($array)>>
pub fn array_chunk(cx: &Context, array: &Arr, length: i64, preserve_keys: bool) -> Result<Arr> {
    let length = positive(cx, 2, length)?;
    let mut slots = array.slots().map(|(key, slot)| (if preserve_keys { key } else { Key::Int(0) }, slot));
    Ok((0..array.len().div_ceil(length)).map(|_| gathered(slots.by_ref().take(length), preserve_keys)).collect())
}

/// @php array_pad(array $array, int $length, mixed $value): array
/// @returns array<key($array)|index,elem($array)|$value>
pub fn array_pad(cx: &Context, array: &Arr, length: i64, value: &Value) -> Result<Arr> {
    let total = length.unsigned_abs() as usize;
    if total > Arr::MAX_LEN {
        return Err(invalid(cx, 2, "must not exceed the maximum allowed array size"));
    }
    let missing @ 1.. = total.saturating_sub(array.len()) else { return Ok(array.clone()) };
    let before = if length < 0 { missing } else { 0 };
    let mut result = Arr::with_capacity(total);
    (0..before).for_each(|_| result.push(value.clone()));
    array.slots().for_each(|(key, slot)| result.push_or_insert(key, slot.copy_slot()));
    (before..missing).for_each(|_| result.push(value.clone()));
    Ok(result)
}

/// @php array_flip(array $array): array
/// @returns array<int|string,key($array)>
pub fn array_flip(cx: &Context, array: &Arr) -> Result<Arr> {
    let mut flipped = Bulk::with_capacity(array.len());
    for (key, value) in array.iter() {
        match Key::of(value) {
            Some(value) => flipped.insert(value, key.into()),
            None => cx.warn_in_function("Can only flip string and integer values, entry skipped")?,
        }
    }
    Ok(flipped.finish())
}

/// @php array_change_key_case(array $array, int $case = CASE_LOWER): array
/// @returns array<key($array),elem($array)>
pub fn array_change_key_case(array: &Arr, case: i64) -> Arr {
    let change = if case == CASE_LOWER { strtolower } else { strtoupper };
    let mut result = Arr::with_capacity(array.len());
    for (key, slot) in array.slots() {
        match key {
            Key::Str(name) => result.insert(Key::Str(&change(name)), slot.copy_slot()),
            index => result.insert(index, slot.copy_slot()),
        }
    }
    result
}

/// @php array_column(array $array, string|int|null $column_key, string|int|null $index_key = null): array
/// @effects objects
pub fn array_column(cx: &Context, scope: Scope, array: &Arr, column_key: &Value, index_key: &Value) -> Result<Arr> {
    let (column, index) = (Key::of(column_key), Key::of(index_key));
    let field = |row: &Value, key: Key<'_>| match row.view() {
        View::Arr(row) => Ok(row.get(key).map(Value::from)),
        View::Obj(row) => row.existing_property(cx, &key.to_str(), scope),
        _ => Ok(None),
    };
    let mut result = Arr::with_capacity(array.len());
    // Rows that share their keys have the column in the same place.
    let mut last: Option<(&Arr, usize)> = None;
    for row in array.raw_slots().iter().filter(|slot| !slot.is_undef()).map(Value::plain) {
        if let (Some(row), Some(column), None) = (row.as_arr(), column, index) {
            if !last.is_some_and(|(other, _)| row.shares_keys(other)) {
                last = row.position_of(column).map(|position| (row, position));
            }
            last.inspect(|&(_, position)| result.push((&row.raw_slots()[position]).into()));
            continue;
        }
        let Some(value) = column.map_or(Ok(Some(row.clone())), |column| field(row, column))? else { continue };
        match index.map_or(Ok(None), |index| field(row, index))? {
            Some(key) => result.insert(to_key(cx, &key)?, value),
            None => _ = result.try_push(value),
        }
    }
    Ok(result)
}
