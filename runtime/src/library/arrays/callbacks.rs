//! Functions that call back for each element.

use super::{all_arrays, filtered};
use crate::convert::truthy;
use crate::{Argument, Arr, Callable, Callback, Context, Key, Result, Value};

constants! {
    ARRAY_FILTER_USE_BOTH = 1, ARRAY_FILTER_USE_KEY = 2,
}

/// @php array_map(?callable $callback, array $array, array ...$arrays): array
/// @returns array<key($array)|index,result($callback)|elem($array)|array>
/// @accepts $arrays mixed
pub fn array_map(cx: &Context, callback: Option<&Callable>, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    if arrays.is_empty() {
        return callback.map_or_else(|| Ok(array.clone()), |callback| map_one(cx, callback, array));
    }
    let mut columns: Vec<_> = [array].into_iter().chain(all_arrays(cx, 3, arrays)?).map(Arr::values).collect();
    let mut results = Arr::new();
    while columns.iter().any(|column| column.len() > 0) {
        let row = columns.iter_mut().map(|column| Value::from(column.next()));
        results.push(match callback {
            Some(callback) => callback.call_with(cx, row.collect())?,
            None => row.collect::<Arr>().into(),
        });
    }
    Ok(results)
}

/// @special array_map(object $callback, array $array): array
/// @passes $callback elem($array)
/// @returns array<key($array),result($callback)>
pub fn map_one(cx: &Context, callback: &impl Callback<1>, array: &Arr) -> Result<Arr> {
    let mut results = array.with_same_keys();
    for (result, slot) in results.raw_slots_mut().iter_mut().zip(array.raw_slots()).filter(|(_, slot)| !slot.is_undef())
    {
        *result = callback.ask(cx, [Argument::Borrowed(slot)])?;
    }
    // PHP gives an empty array back as it is.
    if !array.is_empty() {
        results.forget_removed_keys();
    }
    Ok(results)
}

/// @php array_filter(array $array, ?callable $callback = null, int $mode = 0): array
/// @returns array<key($array),elem($array)>
pub fn array_filter(cx: &Context, array: &Arr, callback: Option<&Callable>, mode: i64) -> Result<Arr> {
    let Some(callback) = callback else { return filter_truthy(cx, array) };
    match mode {
        ARRAY_FILTER_USE_BOTH => {
            filtered(array, |key, slot| truthy(cx, &callback.call(cx, [slot.into(), key.into()])?))
        }
        ARRAY_FILTER_USE_KEY => filtered(array, |key, _| truthy(cx, &callback.call(cx, [key.into()])?)),
        _ => filter_values(cx, array, callback),
    }
}

/// @special array_filter(array $array, object $callback): array
/// @passes $callback elem($array)
/// @returns array<key($array),elem($array)>
pub fn filter_values(cx: &Context, array: &Arr, callback: &impl Callback<1>) -> Result<Arr> {
    filtered(array, |_, slot| truthy(cx, &callback.ask(cx, [Argument::Borrowed(slot)])?))
}

/// @special array_filter(array $array): array
/// @returns array<key($array),elem($array)>
pub fn filter_truthy(cx: &Context, array: &Arr) -> Result<Arr> {
    filtered(array, |_, slot| truthy(cx, slot.plain()))
}

/// @php array_reduce(array $array, callable $callback, mixed $initial = null): mixed
/// @passes $callback $initial|result($callback) elem($array)
/// @returns $initial|result($callback)
pub fn array_reduce(cx: &Context, array: &Arr, callback: &impl Callback<2>, initial: Value) -> Result<Value> {
    array
        .slots()
        .try_fold(initial, |carry, (_, slot)| callback.ask(cx, [Argument::Owned(carry), Argument::Borrowed(slot)]))
}

/// The first element for which the callback's verdict is `wanted`.
fn find<'a>(
    cx: &Context,
    array: &'a Arr,
    callback: &impl Callback<2>,
    wanted: bool,
) -> Result<Option<(Key<'a>, &'a Value)>> {
    for (key, slot) in array.slots() {
        if truthy(cx, &callback.ask(cx, [Argument::Borrowed(slot), Argument::Owned(key.into())])?)? == wanted {
            return Ok(Some((key, slot)));
        }
    }
    Ok(None)
}

/// @php array_find(array $array, callable $callback): mixed
/// @returns elem($array)|null
/// @passes $callback elem($array) key($array)
pub fn array_find(cx: &Context, array: &Arr, callback: &impl Callback<2>) -> Result<Value> {
    Ok(find(cx, array, callback, true)?.map(|(_, slot)| slot).into())
}

/// @php array_find_key(array $array, callable $callback): mixed
/// @returns key($array)|null
/// @passes $callback elem($array) key($array)
pub fn array_find_key(cx: &Context, array: &Arr, callback: &impl Callback<2>) -> Result<Value> {
    Ok(find(cx, array, callback, true)?.map(|(key, _)| key).into())
}

/// @php array_any(array $array, callable $callback): bool
/// @passes $callback elem($array) key($array)
pub fn array_any(cx: &Context, array: &Arr, callback: &impl Callback<2>) -> Result<bool> {
    Ok(find(cx, array, callback, true)?.is_some())
}

/// @php array_all(array $array, callable $callback): bool
/// @passes $callback elem($array) key($array)
pub fn array_all(cx: &Context, array: &Arr, callback: &impl Callback<2>) -> Result<bool> {
    Ok(find(cx, array, callback, false)?.is_none())
}
