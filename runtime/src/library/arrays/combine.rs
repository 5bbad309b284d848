//! Merging arrays.

use super::{all_arrays, append};
use crate::convert::to_array;
use crate::{Arr, Context, Key, Result, Value};

/// @php array_merge(array ...$arrays): array
/// @returns array<key($arrays)|index,elem($arrays)>
pub fn array_merge(cx: &Context, arrays: &[Value]) -> Result<Arr> {
    if let Some(only) = unchanged_half(arrays) {
        return Ok(only.clone());
    }
    let arrays = all_arrays(cx, 1, arrays)?;
    let mut merged = Arr::with_capacity(arrays.clone().map(Arr::len).sum());
    arrays.for_each(|array| merge_into(&mut merged, array));
    Ok(merged)
}

/// Of two arrays, the one that is the result as it stands because the other is empty.
fn unchanged_half(arrays: &[Value]) -> Option<&Arr> {
    let [first, second] = arrays else { return None };
    unchanged_of(first.as_arr()?, second.as_arr()?)
}

#[inline]
fn unchanged_of<'a>(first: &'a Arr, second: &'a Arr) -> Option<&'a Arr> {
    let other = if first.is_empty() { second } else { second.is_empty().then_some(first)? };
    (other.is_packed() || other.is_list() || other.slots().all(|(key, _)| matches!(key, Key::Str(_)))).then_some(other)
}

/// In place if the caller gives up its only reference to `first`.
///
/// @special array_merge(array $first, array $second): array
/// @returns array<key($first)|key($second)|index,elem($first)|elem($second)>
pub fn merge_two(mut first: Arr, second: &Arr) -> Arr {
    if let Some(only) = unchanged_of(&first, second) {
        return only.clone();
    }
    if let Some(merged) = first.merged_records(second) {
        return merged;
    }
    let keeps_keys =
        first.is_packed() || (first.next_index() == 0 && first.slots().all(|(key, _)| matches!(key, Key::Str(_))));
    if !keeps_keys {
        let original = std::mem::replace(&mut first, Arr::with_capacity(second.len()));
        merge_into(&mut first, &original);
    }
    first.set_cursor(0);
    merge_into(&mut first, second);
    first
}

fn merge_into(target: &mut Arr, source: &Arr) {
    if target.is_packed() && source.is_packed() && !source.is_empty() {
        target.extend_packed(source.list_slots());
    } else {
        source.slots().for_each(|(key, slot)| target.push_or_insert(key, slot.copy_slot()));
    }
}

/// @php array_merge_recursive(array ...$arrays): array
pub fn array_merge_recursive(cx: &Context, arrays: &[Value]) -> Result<Arr> {
    if let Some(only) = unchanged_half(arrays) {
        return Ok(only.clone());
    }
    let mut merged = Arr::new();
    all_arrays(cx, 1, arrays)?.try_for_each(|array| merge_recursively(cx, &mut merged, array))?;
    Ok(merged)
}

fn merge_recursively(cx: &Context, target: &mut Arr, source: &Arr) -> Result<()> {
    let wrapped =
        |value: &Value| if value.plain().is_null() { Ok(Arr::list([Value::NULL])) } else { to_array(cx, value) };
    for (key, slot) in source.slots() {
        if matches!(key, Key::Int(_)) {
            append(cx, target, slot.copy_slot())?;
        } else if let Some(existing) = target.get_mut(key) {
            let mut inner = wrapped(&existing.take())?;
            cx.deeper(|| match slot.plain() {
                many if many.is_arr() || many.is_obj() => merge_recursively(cx, &mut inner, &wrapped(many)?),
                one => append(cx, &mut inner, one.clone()),
            })?;
            *existing = inner.into();
        } else {
            target.insert(key, slot.copy_slot());
        }
    }
    Ok(())
}

/// @php array_replace(array $array, array ...$replacements): array
/// @returns array<key($array)|key($replacements),elem($array)|elem($replacements)>
pub fn array_replace(cx: &Context, mut array: Arr, replacements: &[Value]) -> Result<Arr> {
    all_arrays(cx, 2, replacements)?.flat_map(Arr::slots).for_each(|(key, slot)| array.insert(key, slot.copy_slot()));
    Ok(array)
}

/// @php array_replace_recursive(array $array, array ...$replacements): array
pub fn array_replace_recursive(cx: &Context, array: Arr, replacements: &[Value]) -> Result<Arr> {
    all_arrays(cx, 2, replacements)?.try_fold(array, |array, source| replace_recursively(cx, array, source))
}

fn replace_recursively(cx: &Context, mut target: Arr, source: &Arr) -> Result<Arr> {
    for (key, slot) in source.slots() {
        let existing = target.slot(key);
        *existing = match (existing.take().into_plain().into_arr(), slot.plain().as_arr()) {
            (Ok(inner), Some(source)) => cx.deeper(|| replace_recursively(cx, inner, source))?.into(),
            _ => slot.copy_slot(),
        };
    }
    Ok(target)
}
