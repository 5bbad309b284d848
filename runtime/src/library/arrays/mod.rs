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
pub mod walk;

use std::ops::{Deref, DerefMut};

use super::mistyped;
use crate::array::Bulk;
use crate::{Arr, Context, Key, Result, Value};

/// Room for some numbers, on the stack if they are few.
pub(super) enum Scratch<T, const FEW: usize> {
    Few([T; FEW], usize),
    Many(Vec<T>),
}

impl<T: Copy + Default, const FEW: usize> Scratch<T, FEW> {
    #[inline(always)]
    fn new(len: usize) -> Self {
        if len <= FEW { Scratch::Few([T::default(); FEW], len) } else { Scratch::Many(vec![T::default(); len]) }
    }
}

impl<T, const FEW: usize> Deref for Scratch<T, FEW> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        match self {
            Scratch::Few(items, len) => &items[..*len],
            Scratch::Many(items) => items,
        }
    }
}

impl<T, const FEW: usize> DerefMut for Scratch<T, FEW> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Scratch::Few(items, len) => &mut items[..*len],
            Scratch::Many(items) => items,
        }
    }
}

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

/// The slots that `keep` accepts, under their own keys.
#[inline(always)]
fn filtered<'a>(array: &'a Arr, mut keep: impl FnMut(Key<'a>, &'a Value) -> Result<bool>) -> Result<Arr> {
    let (mut kept, mut count) = (Scratch::<u32, 32>::new(array.len()), 0);
    let (places, mut position) = (&mut *kept, 0);
    while let Some((after, key, slot)) = array.next_from(position) {
        places[count] = after as u32 - 1;
        count += usize::from(keep(key, slot)?);
        position = after;
    }
    if count > 0 && count == array.list_slots().len() && array.cursor() == 0 {
        return Ok(array.clone());
    }
    Ok(array.subset(&places[..count]))
}

/// Stores `value` under `key` converted to a string unless it is an int, as `array_combine` does.
#[inline(always)]
fn insert_by_value(cx: &Context, array: &mut Bulk, key: &Value, value: Value) -> Result<()> {
    match Key::of(key) {
        Some(key) => array.insert(key, value),
        None => array.insert((&crate::convert::to_str(cx, key)?).into(), value),
    }
    Ok(())
}

/// Appends, or throws if the next key is taken.
#[inline]
fn append(cx: &Context, array: &mut Arr, value: Value) -> Result<()> {
    match array.try_push(value) {
        true => Ok(()),
        false => Err(crate::next_key_occupied(cx)),
    }
}
