//! Arrays as sets: differences, intersections and duplicates.

use std::cmp::Ordering;

use super::sort::{Referee, SORT_STRING, compare_by_flags, key_slots, unstable_order_by};
use super::{all_arrays, filtered};
use crate::array::KeySet;
use crate::convert::to_str;
use crate::library::{Deferred, mistyped};
use crate::ops::compare_bytes;
use crate::{Arr, Callable, Context, Key, Result, Scope, Value};

/// Calls `with` on a key that two values share exactly if they are equal as strings.
#[inline(always)]
fn with_text_key<T>(cx: &Context, value: &Value, with: impl FnOnce(Key<'_>) -> T) -> Result<T> {
    let text;
    Ok(with(match Key::of(value) {
        Some(key) => key,
        None => {
            text = to_str(cx, value)?;
            (&text).into()
        }
    }))
}

/// @php array_unique(array $array, int $flags = SORT_STRING): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_unique(cx: &Context, array: &Arr, flags: i64) -> Result<Arr> {
    if array.len() <= 1 {
        return Ok(array.clone());
    }
    if flags == SORT_STRING {
        let mut seen = KeySet::with_capacity(array.len());
        return filtered(array, |_, slot| with_text_key(cx, slot.plain(), |key| seen.insert(key)));
    }
    let slots = array.raw_slots();
    let deferred = Deferred::default();
    let compare = |a: usize, b: usize| compare_by_flags(cx, &deferred, &slots[a], &slots[b], flags);
    let order = unstable_order_by(slots, compare);
    let (mut result, mut kept) = (array.clone(), order[0] as usize);
    for position in order[1..].iter().map(|&position| position as usize) {
        if compare(kept, position).is_ne() {
            kept = position;
        } else if let Some((_, key, _)) = array.next_from(kept.max(position)) {
            result.remove(key);
            kept = kept.min(position);
        }
    }
    deferred.finish(result)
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
    array: &Value,
    rest: &[Value],
    intersect: bool,
    values: By,
    keys: By,
) -> Result<Arr> {
    let callbacks = [values, keys].iter().filter(|by| matches!(by, By::Callback)).count();
    let Some(count) = rest.len().checked_sub(callbacks) else {
        let (name, given) = (cx.function_name(), rest.len() + 1);
        let message = format!("{name}() expects at least {} arguments, {given} given", callbacks + 1);
        return Err(cx.throw("ArgumentCountError", message));
    };
    let callback = |by: By, index: usize| {
        let resolve = || Callable::from_running_argument(cx, &rest[index], index + 1, scope);
        matches!(by, By::Callback).then(resolve).transpose()
    };
    let (for_values, for_keys) = (callback(values, count)?, callback(keys, rest.len().saturating_sub(1))?);
    let array = array.as_arr().ok_or_else(|| mistyped(cx, 1, "array", array))?;
    let referee = Referee::new(cx);
    let text = |value: &Value| referee.deferred.text(cx, value);
    let by_value = |a: &Value, b: &Value| match (&for_values, values) {
        (Some(callback), _) => referee.compare(callback, a, b),
        (None, By::Text) => compare_bytes(&text(a), &text(b)),
        (None, _) => Ordering::Equal,
    };
    if let By::Text = keys {
        let others = all_arrays(cx, 2, &rest[..count])?;
        let occurs_in = |other: &Arr, key: Key<'_>, value: &Value| match values {
            By::Nothing => other.shares_keys(array) || other.contains(key),
            _ => other.get(key).is_some_and(|theirs| by_value(value, theirs).is_eq()),
        };
        let kept = filtered(array, |key, slot| {
            Ok(others.clone().all(|other| occurs_in(other, key, slot.plain()) == intersect))
        })?;
        return referee.deferred.finish(kept);
    }
    let compare = |a: &Value, b: &Value| match for_keys.as_ref().or(for_values.as_ref()) {
        Some(callback) => referee.order(callback, a, b),
        None => by_value(a, b),
    };
    let sorted = |array| {
        let items = if for_keys.is_some() { key_slots(array) } else { array.raw_slots().to_vec() };
        let order = unstable_order_by(&items, |a, b| compare(&items[a], &items[b]));
        let item = |at: u32| Item { sorted_by: items[at as usize].clone(), value: &array.raw_slots()[at as usize], at };
        order.iter().copied().map(item).collect::<Vec<_>>()
    };
    let lists: Vec<_> = [array].into_iter().chain(rest[..count].iter().map_while(Value::as_arr)).map(sorted).collect();
    if lists.len() <= count {
        referee.deferred.finish(())?;
        return Err(mistyped(cx, lists.len() + 1, "array", &rest[lists.len() - 1]));
    }
    let same_value = |a: &Item<'_>, b: &Item<'_>| match &for_values {
        Some(callback) => referee.order(callback, a.value, b.value).is_eq(),
        None => by_value(a.value, b.value).is_eq(),
    };
    let merge = Merge {
        compare: &|a, b| compare(&a.sorted_by, &b.sorted_by),
        compare_after_match: &|a, b| match for_values.as_ref().filter(|_| for_keys.is_some()) {
            Some(callback) => referee.order(callback, &a.sorted_by, &b.sorted_by),
            None => compare(&a.sorted_by, &b.sorted_by),
        },
        same_value: for_keys.is_some().then_some(&same_value),
    };
    let (ours, others) = (&lists[0], lists[1..].iter().map(Vec::as_slice).collect());
    let mut kept = if intersect { merge.common(ours, others) } else { merge.distinct(ours, others) };
    kept.sort_unstable();
    referee.deferred.finish(without_others(array, array.subset(&kept)))
}

/// Makes `kept` as it would be had the other elements been removed from `array`.
fn without_others(array: &Arr, mut kept: Arr) -> Arr {
    if kept.len() == array.len() {
        return array.clone();
    }
    kept.set_next_index(array.next_index());
    kept
}

struct Item<'a> {
    sorted_by: Value,
    value: &'a Value,
    at: u32,
}

type Test<'a, T> = &'a dyn Fn(&Item<'_>, &Item<'_>) -> T;

/// Walks sorted lists together, asking what PHP asks, since a callback need not be consistent.
struct Merge<'a> {
    compare: Test<'a, Ordering>,
    /// Given two callbacks, PHP goes on with the one for values once an item has been found in one list.
    compare_after_match: Test<'a, Ordering>,
    /// For lists sorted by key.
    same_value: Option<Test<'a, bool>>,
}

impl Merge<'_> {
    /// Drops the items that are below `item`, and compares it with the last one looked at.
    fn catch_up(compare: Test<'_, Ordering>, item: &Item<'_>, list: &mut &[Item<'_>]) -> Option<Ordering> {
        let mut order = None;
        while list.first().is_some_and(|first| order.insert(compare(item, first)).is_gt()) {
            list.split_off_first();
        }
        order
    }

    /// How many items at the start of `list` share the verdict on the first.
    fn run(&self, list: &[Item<'_>]) -> usize {
        let is_alike = |[a, b]: &&[Item<'_>; 2]| self.same_value.is_none() && (self.compare)(a, b).is_eq();
        1 + list.array_windows().take_while(is_alike).count()
    }

    fn distinct(&self, mut ours: &[Item<'_>], mut others: Vec<&[Item<'_>]>) -> Vec<u32> {
        let mut kept = Vec::new();
        while let Some(item) = ours.first() {
            let is_matched = others.iter_mut().any(|list| match self.same_value {
                Some(same_value) => {
                    list.iter().find(|it| (self.compare)(item, it).is_eq()).is_some_and(|it| same_value(item, it))
                }
                None => {
                    Merge::catch_up(self.compare, item, list).is_some_and(Ordering::is_eq)
                        && list.split_off_first().is_some()
                }
            });
            let run;
            (run, ours) = ours.split_at(self.run(ours));
            kept.extend(run.iter().filter(|_| !is_matched).map(|item| item.at));
        }
        kept
    }

    fn common(&self, mut ours: &[Item<'_>], mut others: Vec<&[Item<'_>]>) -> Vec<u32> {
        let mut kept = Vec::new();
        'items: while let Some(item) = ours.first() {
            for (index, list) in others.iter_mut().enumerate() {
                let compare = if index == 0 { self.compare } else { self.compare_after_match };
                let is_found = Merge::catch_up(compare, item, list).is_some_and(Ordering::is_eq);
                let Some(theirs) = list.first() else { return kept };
                if !is_found || self.same_value.is_some_and(|same_value| !same_value(item, theirs)) {
                    let is_below = |it: &&Item<'_>| self.same_value.is_none() && compare(it, theirs).is_lt();
                    ours = &ours[1 + ours[1..].iter().take_while(is_below).count()..];
                    continue 'items;
                }
                list.split_off_first();
            }
            let run;
            (run, ours) = ours.split_at(self.run(ours));
            kept.extend(run.iter().map(|item| item.at));
        }
        kept
    }
}

/// A set of the values' texts.
fn texts<'a>(cx: &Context, arrays: impl Iterator<Item = &'a Arr> + Clone) -> Result<KeySet> {
    let mut set = KeySet::with_capacity(arrays.clone().map(Arr::len).sum());
    arrays.flat_map(Arr::values).try_for_each(|value| with_text_key(cx, value, |key| _ = set.insert(key)))?;
    Ok(set)
}

/// @php array_diff(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @accepts $arrays mixed
/// @effects objects
pub fn array_diff(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    if let Some(only) = array.values().next().filter(|_| array.len() == 1) {
        let (only, mut is_found) = (to_str(cx, only)?, false);
        for (index, other) in arrays.iter().enumerate() {
            for value in other.as_arr().ok_or_else(|| mistyped(cx, index + 2, "array", other))?.values() {
                is_found = is_found || to_str(cx, value)? == only;
            }
        }
        return Ok(if is_found { Arr::new() } else { array.clone() });
    }
    let others = all_arrays(cx, 2, arrays)?;
    if array.is_empty() {
        return Ok(Arr::new());
    }
    if others.clone().all(Arr::is_empty) {
        return Ok(array.clone());
    }
    let unwanted = texts(cx, others)?;
    filtered(array, |_, slot| with_text_key(cx, slot.plain(), |key| !unwanted.contains(key)))
}

/// @php array_diff_key(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
pub fn array_diff_key(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, &array.into(), arrays, false, By::Nothing, By::Text)
}

/// @php array_diff_assoc(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_diff_assoc(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, &array.into(), arrays, false, By::Text, By::Text)
}

/// @php array_udiff(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_udiff(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Nothing)
}

/// @php array_diff_ukey(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_diff_ukey(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Nothing, By::Callback)
}

/// @php array_udiff_assoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_udiff_assoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Text)
}

/// @php array_diff_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_diff_uassoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Text, By::Callback)
}

/// @php array_udiff_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_udiff_uassoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, false, By::Callback, By::Callback)
}

/// @php array_intersect(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
/// @accepts $arrays mixed
pub fn array_intersect(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    let others = arrays.iter().filter_map(Value::as_arr);
    // Unless making a text warns or runs user code, nothing can tell sets from PHP's sorting.
    let is_noticed = |value: &Value| value.is_arr() || value.is_obj() || value.as_float().is_some_and(f64::is_nan);
    if !arrays.iter().all(Value::is_arr)
        || [array].into_iter().chain(others.clone()).flat_map(Arr::values).any(is_noticed)
    {
        return select(cx, None, &array.into(), arrays, true, By::Text, By::Nothing);
    }
    let sets = others.map(|other| texts(cx, [other].into_iter())).collect::<Result<Vec<_>>>()?;
    let kept =
        filtered(array, |_, slot| with_text_key(cx, slot.plain(), |key| sets.iter().all(|set| set.contains(key))))?;
    Ok(without_others(array, kept))
}

/// @php array_intersect_key(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
pub fn array_intersect_key(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, &array.into(), arrays, true, By::Nothing, By::Text)
}

/// @php array_intersect_assoc(array $array, array ...$arrays): array
/// @returns array<key($array),elem($array)>
/// @effects objects
pub fn array_intersect_assoc(cx: &Context, array: &Arr, arrays: &[Value]) -> Result<Arr> {
    select(cx, None, &array.into(), arrays, true, By::Text, By::Text)
}

/// @php array_uintersect(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_uintersect(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Nothing)
}

/// @php array_intersect_ukey(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_intersect_ukey(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Nothing, By::Callback)
}

/// @php array_uintersect_assoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_uintersect_assoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Text)
}

/// @php array_intersect_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_intersect_uassoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Text, By::Callback)
}

/// @php array_uintersect_uassoc(array $array, ...$rest): array
/// @returns array<key($array),elem($array)>
/// @accepts $array mixed
/// @effects user, any_function, any_method
pub fn array_uintersect_uassoc(cx: &Context, scope: Scope, array: &Value, rest: &[Value]) -> Result<Arr> {
    select(cx, scope, array, rest, true, By::Callback, By::Callback)
}
