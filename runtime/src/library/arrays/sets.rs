//! Arrays as sets: differences, intersections and duplicates.

use std::cmp::Ordering;

use super::sort::{SORT_STRING, compare_by_flags, key_slots, unstable_order_by};
use super::{all_arrays, filtered};
use crate::convert::{to_int, to_str};
use crate::{Arr, Callable, Context, Key, Result, Scope, Value};

/// Calls `with` on a key that two values share exactly if they are equal as strings.
#[inline(always)]
fn with_text_key<T>(cx: &Context, value: &Value, with: impl FnOnce(Key<'_>) -> T) -> Result<T> {
    Ok(match Key::of(value) {
        Some(key) => with(key),
        None => with((&to_str(cx, value)?).into()),
    })
}

/// @php array_unique(array $array, int $flags = SORT_STRING): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_unique(cx: &Context, array: &Arr, flags: i64) -> Result<Arr> {
    if array.len() <= 1 {
        return Ok(array.clone());
    }
    if flags == SORT_STRING {
        let mut seen = Arr::hash_with_capacity(array.len());
        return filtered(array, |_, value| {
            with_text_key(cx, value, |key| std::mem::replace(seen.slot_in_bulk(key), Value::TRUE).is_null())
        });
    }
    let slots = array.raw_slots();
    let mut compare = |a: usize, b: usize| compare_by_flags(cx, &slots[a], &slots[b], flags);
    let order = unstable_order_by(slots, &mut compare)?;
    let (mut result, mut kept) = (array.clone(), order[0] as usize);
    for position in order[1..].iter().map(|&position| position as usize) {
        if compare(kept, position)?.is_ne() {
            kept = position;
        } else if let Some((_, key, _)) = array.next_from(kept.max(position)) {
            result.remove(key);
            kept = kept.min(position);
        }
    }
    Ok(result)
}

/// How keys or values are matched.
#[derive(Clone, Copy)]
enum By {
    Nothing,
    Text,
    Callback,
}

/// The elements of `array` that match one in every other array (`intersect`), or in none.
/// The callbacks are the last of `rest`: the one for values, then the one for keys.
fn select(
    cx: &Context,
    scope: Scope,
    array: &Arr,
    rest: &[Value],
    intersect: bool,
    values: By,
    keys: By,
) -> Result<Arr> {
    let callbacks = [values, keys].iter().filter(|by| matches!(by, By::Callback)).count();
    let Some(count) = rest.len().checked_sub(callbacks) else {
        let message = format!("At least {} arguments are required, {} given", callbacks + 1, rest.len() + 1);
        return Err(cx.throw("ArgumentCountError", message));
    };
    let callback = |by: By, index: usize| {
        let resolve = || Callable::from_running_argument(cx, &rest[index], index + 1, scope);
        matches!(by, By::Callback).then(resolve).transpose()
    };
    let (for_values, for_keys) = (callback(values, count)?, callback(keys, rest.len().saturating_sub(1))?);
    let others = all_arrays(cx, 2, &rest[..count])?;
    if let (Some(callback), None, By::Nothing) | (None, Some(callback), By::Nothing) =
        (&for_values, &for_keys, if for_keys.is_some() { values } else { keys })
    {
        let items = |array: &Arr| if for_keys.is_some() { key_slots(array) } else { array.raw_slots().to_vec() };
        let lists: Vec<_> = [array].into_iter().chain(others).map(items).collect();
        let mut result = array.clone();
        for position in rejected_by_merge(cx, &lists, callback, intersect)? {
            array.next_from(position as usize).and_then(|(_, key, _)| result.remove(key));
        }
        return Ok(result);
    }
    if let (By::Nothing, By::Text) = (values, keys) {
        let has = |other: &Arr, key: Key<'_>| other.shares_keys(array) || other.get(key).is_some();
        return filtered(array, |key, _| Ok(others.clone().all(|other| has(other, key) == intersect)));
    }
    let matches = |callback: &Callable, a: Value, b: Value| Ok(to_int(cx, &callback.call(cx, [a, b])?)? == 0);
    let same_value = |a: &Value, b: &Value| match (&for_values, values) {
        (Some(callback), _) => matches(callback, a.into(), b.into()),
        (None, By::Text) => Ok(to_str(cx, a)? == to_str(cx, b)?),
        (None, _) => Ok(true),
    };
    let occurs_in = |other: &Arr, key: Key<'_>, value: &Value| {
        if let By::Text = keys {
            return other.get(key).map_or(Ok(false), |theirs| same_value(value, theirs));
        }
        for (their_key, theirs) in other.slots() {
            let same_key =
                for_keys.as_ref().map_or(Ok(true), |callback| matches(callback, key.into(), their_key.into()));
            if same_key? && same_value(value, theirs)? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    filtered(array, |key, value| {
        let value = value.clone();
        others.clone().try_fold(true, |keep, other| Ok(keep && occurs_in(other, key, &value)? == intersect))
    })
}

/// The positions in the first list that [`select`] drops, found by sorting every list and walking them together.
fn rejected_by_merge(cx: &Context, lists: &[Vec<Value>], callback: &Callable, intersect: bool) -> Result<Vec<u32>> {
    let compare = |a: &Value, b: &Value| Ok(to_int(cx, &callback.call(cx, [a.into(), b.into()])?)?.cmp(&0));
    let orders = lists.iter().map(|list| unstable_order_by(list, |a, b| compare(&list[a], &list[b])));
    let orders = orders.collect::<Result<Vec<_>>>()?;
    let item = |list: usize, rank: usize| orders[list].get(rank).map(|&position| &lists[list][position as usize]);
    let (mut ranks, mut rejected) = (vec![0; lists.len()], Vec::new());
    while let Some(ours) = item(0, ranks[0]) {
        // The first other list that decides against it: by lacking it, or for a difference by having it.
        let mut objector = None;
        for (list, rank) in ranks.iter_mut().enumerate().skip(1) {
            let mut order = Ordering::Greater;
            while order.is_gt()
                && let Some(theirs) = item(list, *rank)
            {
                order = compare(ours, theirs)?;
                *rank += usize::from(order.is_ge());
            }
            if order.is_eq() != intersect {
                objector = Some(list);
                break;
            }
        }
        // The verdict holds for the equal items after it too or, in an intersection, for all below the objector's.
        loop {
            rejected.extend(objector.map(|_| orders[0][ranks[0]]));
            ranks[0] += 1;
            let (Some(previous), Some(next)) = (item(0, ranks[0] - 1), item(0, ranks[0])) else { break };
            let holds = match objector.filter(|_| intersect) {
                Some(list) => {
                    item(list, ranks[list]).map_or(Ok(Ordering::Less), |theirs| compare(next, theirs))?.is_lt()
                }
                None => compare(previous, next)?.is_eq(),
            };
            if !holds {
                break;
            }
        }
    }
    Ok(rejected)
}

/// [`select`] by values alone, through sets of their texts.
fn select_by_text(cx: &Context, array: &Arr, others: &[Value], intersect: bool) -> Result<Arr> {
    let mut sets = Vec::new();
    for other in all_arrays(cx, 2, others)?.filter(|other| !array.is_empty() && (intersect || !other.is_empty())) {
        let mut set = Arr::hash_with_capacity(other.len());
        other.values().try_for_each(|value| with_text_key(cx, value, |key| _ = set.slot_in_bulk(key)))?;
        sets.push(set);
    }
    if sets.is_empty() {
        return Ok(array.clone());
    }
    filtered(array, |_, value| with_text_key(cx, value, |key| sets.iter().all(|set| set.contains(key) == intersect)))
}

/// @php array_diff(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_diff(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select_by_text(cx, array, arrays, false)
}

/// @php array_diff_key(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
pub fn array_diff_key(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, array, arrays, false, By::Nothing, By::Text)
}

/// @php array_diff_assoc(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_diff_assoc(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, array, arrays, false, By::Text, By::Text)
}

/// @php array_udiff(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_udiff(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Nothing)
}

/// @php array_diff_ukey(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_diff_ukey(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Nothing, By::Callback)
}

/// @php array_udiff_assoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_udiff_assoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Text)
}

/// @php array_diff_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_diff_uassoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Text, By::Callback)
}

/// @php array_udiff_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_udiff_uassoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Callback)
}

/// @php array_intersect(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_intersect(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select_by_text(cx, array, arrays, true)
}

/// @php array_intersect_key(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
pub fn array_intersect_key(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, array, arrays, true, By::Nothing, By::Text)
}

/// @php array_intersect_assoc(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_intersect_assoc(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, array, arrays, true, By::Text, By::Text)
}

/// @php array_uintersect(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_uintersect(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Nothing)
}

/// @php array_intersect_ukey(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_intersect_ukey(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Nothing, By::Callback)
}

/// @php array_uintersect_assoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_uintersect_assoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Text)
}

/// @php array_intersect_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_intersect_uassoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Text, By::Callback)
}

/// @php array_uintersect_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @effects user, any_function, any_method
pub fn array_uintersect_uassoc(cx: &Context, scope: Scope, array: &Arr, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Callback)
}
