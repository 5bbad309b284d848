//! Arrays.

pub mod build;
pub mod callbacks;
pub mod combine;
mod hybrid_sort;
pub mod inspect;
pub mod reshape;
pub mod sets;
pub mod sort;
pub mod stack;

use super::mistyped;
use crate::{Arr, Context, Key, Result, Value};

/// The arrays of a variadic parameter whose first argument is at `position`.
fn all_arrays<'a>(
    cx: &Context,
    position: usize,
    values: &'a [Value],
) -> Result<impl Iterator<Item = &'a Arr> + Clone + use<'a>> {
    match values.iter().position(|value| !value.is_arr()) {
        Some(index) => Err(mistyped(cx, position + index, "array", &values[index])),
        None => Ok(values.iter().filter_map(Value::as_arr)),
    }
}

/// The elements that `keep` accepts, under their own keys.
#[inline]
fn filtered<'a>(array: &'a Arr, mut keep: impl FnMut(Key<'a>, &'a Value) -> Result<bool>) -> Result<Arr> {
    let (mut kept, mut position) = (Vec::with_capacity(array.len()), 0);
    while let Some((after, key, slot)) = array.next_from(position) {
        if keep(key, slot.plain())? {
            kept.push(after as u32 - 1);
        }
        position = after;
    }
    Ok(array.subset(&kept))
}

/// Stores `value` under `key` converted to a string unless it is an int, as `array_combine` does.
#[inline(always)]
fn insert_by_value(cx: &Context, array: &mut Arr, key: &Value, value: Value) -> Result<()> {
    match Key::of(key) {
        Some(key) => *array.slot_in_bulk(key) = value,
        None => array.insert((&crate::convert::to_str(cx, key)?).into(), value),
    }
    Ok(())
}

/// Appends, or throws if the next key is taken.
#[inline]
fn append(cx: &Context, array: &mut Arr, value: Value) -> Result<()> {
    match array.try_push(value) {
        true => Ok(()),
        false => Err(cx.error("Cannot add element to the array as the next element is already occupied")),
    }
}
