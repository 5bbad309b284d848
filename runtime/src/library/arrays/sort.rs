//! Sorting. All sorts are stable.

use std::cell::Cell;
use std::cmp::Ordering;

use super::{Scratch, hybrid_sort};
use crate::convert::{self, to_float, to_int};
use crate::library::strings::compare::{natural_order, strcasecmp, strcoll};
use crate::library::{Deferred, deprecated, invalid};
use crate::ops::{self, number};
use crate::string::first_word;
use crate::{Argument, Arr, Callback, Class, Context, Result, Str, Value};

constants! {
    SORT_REGULAR = 0, SORT_NUMERIC = 1, SORT_STRING = 2, SORT_DESC = 3, SORT_ASC = 4, SORT_LOCALE_STRING = 5,
    SORT_NATURAL = 6, SORT_FLAG_CASE = 8,
}

/// Compares two values as `flags` says.
pub(super) fn compare_by_flags(cx: &Context, deferred: &Deferred, a: &Value, b: &Value, flags: i64) -> Ordering {
    let (fold, text) = (flags & SORT_FLAG_CASE != 0, |value| deferred.text(cx, value));
    let order = match flags & !SORT_FLAG_CASE {
        SORT_STRING if fold => return strcasecmp(&text(a), &text(b)).cmp(&0),
        SORT_STRING => return ops::compare_bytes(&text(a), &text(b)),
        SORT_LOCALE_STRING => return strcoll(&text(a), &text(b)).cmp(&0),
        SORT_NATURAL => return natural_order(&text(a), &text(b), fold),
        SORT_NUMERIC => deferred.attempt(|| Ok(number::compare_floats(to_float(cx, a)?, to_float(cx, b)?))),
        // Enum cases cannot be ordered, but equal ones must end up side by side.
        _ => match (deferred.attempt(|| ops::compare(cx, a, b)), b.plain().as_obj()) {
            (Some(Ordering::Greater), Some(b)) if b.class().is(Class::ENUM) => {
                Some(a.plain().as_obj().map_or(Ordering::Less, |a| a.id().cmp(&b.id())))
            }
            (order, _) => order,
        },
    };
    order.unwrap_or(Ordering::Equal)
}

pub(super) type Order = Scratch<u32, 16>;

#[inline(always)]
fn live_positions(slots: &[Value]) -> Order {
    let live = (0..slots.len() as u32).filter(|&position| !slots[position as usize].is_undef());
    let mut order = Order::new(live.clone().count());
    order.iter_mut().zip(live).for_each(|(place, position)| *place = position);
    order
}

/// The positions of the live `slots`, in the order of `compare`, with ties in their present order.
#[inline]
fn order_by(slots: &[Value], mut compare: impl FnMut(usize, usize) -> Ordering) -> Order {
    unstable_order_by(
        slots,
        #[inline(always)]
        |a, b| compare(a, b).then(a.cmp(&b)),
    )
}

#[inline]
pub(super) fn unstable_order_by(slots: &[Value], mut compare: impl FnMut(usize, usize) -> Ordering) -> Order {
    let mut order = live_positions(slots);
    hybrid_sort::sort(
        &mut order,
        #[inline(always)]
        |a, b| compare(a as usize, b as usize).is_gt(),
    );
    order
}

/// The order of slots that are all ints, all floats or all plain strings. They are totally ordered, so any
/// algorithm gives PHP's result: this one sorts 64-bit ranks, and then each run of strings that their ranks leave tied.
fn order_of_uniform(slots: &[Value], flags: i64, descending: bool) -> Option<Order> {
    let first = slots.iter().find(|slot| !slot.is_undef())?;
    let as_bytes = flags == SORT_STRING;
    let rank = |slot: &Value, skipped: usize| match slot.view() {
        _ if slot.tag() != first.tag() => None,
        crate::View::Int(value)
            if flags == SORT_REGULAR || (flags == SORT_NUMERIC && value.unsigned_abs() < 1 << 53) =>
        {
            Some(value as u64 ^ 1 << 63)
        }
        crate::View::Float(value) if matches!(flags, SORT_REGULAR | SORT_NUMERIC) && !value.is_nan() => {
            let bits = (value + 0.0).to_bits();
            Some(if value < 0.0 { !bits } else { bits | 1 << 63 })
        }
        crate::View::Str(text) if as_bytes || (flags == SORT_REGULAR && convert::parse_numeric(text).is_none()) => {
            let rest = &text[skipped..];
            Some(first_word(rest).swap_bytes())
        }
        _ => None,
    };
    if slots.iter().any(Value::is_reference) {
        return None;
    }
    let shared = first.as_str().map_or(0, |first| {
        let common = |len: usize, text: &Str| first[..len].iter().zip(text.iter()).take_while(|(a, b)| a == b).count();
        slots.iter().filter_map(Value::as_str).fold(first.len(), common)
    });
    let mut order = live_positions(slots);
    let mut ranked = Scratch::<u128, 12>::new(order.len());
    for (item, &position) in ranked.iter_mut().zip(&*order) {
        let rank = rank(&slots[position as usize], shared)?;
        *item = u128::from(if descending { !rank } else { rank }) << 64 | u128::from(position);
    }
    ranked.sort_unstable();
    if first.is_str() {
        let text = |item: &u128| slots[*item as usize].as_str().map(Str::as_bytes);
        for run in ranked.chunk_by_mut(|a, b| a >> 64 == b >> 64).filter(|run| run.len() > 1) {
            run.sort_unstable_by(|a, b| {
                if descending { text(b).cmp(&text(a)) } else { text(a).cmp(&text(b)) }.then(a.cmp(b))
            });
        }
    }
    order.iter_mut().zip(&*ranked).for_each(|(position, &item)| *position = item as u32);
    Some(order)
}

fn order_by_flags(cx: &Context, deferred: &Deferred, slots: &[Value], flags: i64, descending: bool) -> Order {
    order_of_uniform(slots, flags, descending).unwrap_or_else(|| {
        order_by(slots, |a, b| {
            let order = compare_by_flags(cx, deferred, &slots[a], &slots[b], flags);
            if descending { order.reverse() } else { order }
        })
    })
}

/// Asks callbacks for the order of values. After a throw, all are equal.
pub(super) struct Referee<'a> {
    cx: &'a Context,
    pub(super) deferred: Deferred,
    warned: Cell<bool>,
}

impl<'a> Referee<'a> {
    #[inline]
    pub(super) fn new(cx: &'a Context) -> Referee<'a> {
        Referee { cx, deferred: Deferred::default(), warned: Cell::new(false) }
    }

    #[inline(always)]
    fn ask(&self, callback: &impl Callback<2>, a: &Value, b: &Value) -> Result<Value> {
        callback.ask(self.cx, [Argument::Borrowed(a), Argument::Borrowed(b)])
    }

    /// The sign of the answer.
    pub(super) fn compare(&self, callback: &impl Callback<2>, a: &Value, b: &Value) -> Ordering {
        self.deferred.attempt(|| to_int(self.cx, &self.ask(callback, a, b)?)).unwrap_or(0).cmp(&0)
    }

    /// [`Referee::compare`] for sorting, which also understands a callback that answers with a bool.
    #[inline(always)]
    pub(super) fn order(&self, callback: &impl Callback<2>, a: &Value, b: &Value) -> Ordering {
        let order = self.deferred.attempt(
            #[inline(always)]
            || match self.ask(callback, a, b)? {
                answer if let Some(answer) = answer.as_int() => Ok(answer.cmp(&0)),
                answer => self.order_of_other(callback, a, b, answer),
            },
        );
        order.unwrap_or(Ordering::Equal)
    }

    #[cold]
    fn order_of_other(&self, callback: &impl Callback<2>, a: &Value, b: &Value, answer: Value) -> Result<Ordering> {
        if answer.is_bool() && !self.warned.replace(true) {
            deprecated(
                self.cx,
                "Returning bool from comparison function is deprecated, return an integer less than, equal to, or \
                 greater than zero",
            )?;
        }
        Ok(if answer.is_false() { self.compare(callback, b, a).reverse() } else { to_int(self.cx, &answer)?.cmp(&0) })
    }
}

/// Sorts by the values, or by `keys`.
fn sort_by_callback(
    cx: &Context,
    array: &mut Arr,
    keys: Option<&[Value]>,
    callback: &impl Callback<2>,
    keep_keys: bool,
) -> Result<bool> {
    /// Compiled once, whatever the callback.
    #[inline(never)]
    fn sort(array: &mut Arr, keys: Option<&[Value]>, compare: &dyn Fn(&Value, &Value) -> Ordering, keep_keys: bool) {
        let slots = keys.unwrap_or(array.raw_slots());
        let order = order_by(slots, |a, b| compare(&slots[a], &slots[b]));
        if !array.is_empty() {
            rearrange(array, &order, keep_keys);
        }
    }
    let referee = Referee::new(cx);
    sort(array, keys, &|a, b| referee.order(callback, a, b), keep_keys);
    referee.deferred.finish(true)
}

/// The keys as values, at their elements' positions.
pub(super) fn key_slots(array: &Arr) -> Vec<Value> {
    let mut keys = array.slots().map(|(key, _)| key);
    array.raw_slots().iter().map(|slot| if slot.is_undef() { Value::UNDEF } else { keys.next().into() }).collect()
}

/// Rebuilds `array` with its elements in `order`.
fn rearrange(array: &mut Arr, order: &[u32], keep_keys: bool) {
    let sorted: Arr = if array.count().is_unique() {
        let slots = array.raw_slots_mut();
        order.iter().map(|&position| slots[position as usize].take()).collect()
    } else {
        let slots = array.raw_slots();
        order.iter().map(|&position| slots[position as usize].copy_slot()).collect()
    };
    *array = if keep_keys { sorted.keyed_from(array, order) } else { sorted };
}

/// Sorts a list of nothing but ints, where stability means nothing, on the numbers themselves.
fn sort_ints(array: &mut Arr, descending: bool) {
    let slots = array.raw_slots_mut();
    let mut ints = Scratch::<i64, 16>::new(slots.len());
    ints.iter_mut().zip(&*slots).for_each(|(int, slot)| *int = slot.bits() as i64);
    ints.sort_unstable();
    if descending {
        ints.reverse();
    }
    slots.iter_mut().zip(&*ints).for_each(|(slot, &int)| *slot = Value::int(int));
    array.renumber();
}

fn sort_values(cx: &Context, array: &mut Arr, flags: i64, descending: bool, keep_keys: bool) -> Result<bool> {
    let plain_ints = !keep_keys && flags == SORT_REGULAR && array.raw_slots().iter().all(Value::is_int);
    if array.is_empty() {
        return Ok(true);
    }
    if plain_ints {
        sort_ints(array, descending);
        return Ok(true);
    }
    let deferred = Deferred::default();
    let order = order_by_flags(cx, &deferred, array.raw_slots(), flags, descending);
    rearrange(array, &order, keep_keys);
    deferred.finish(true)
}

fn sort_keys(cx: &Context, array: &mut Arr, flags: i64, descending: bool) -> Result<bool> {
    if array.is_packed() && flags == SORT_REGULAR && !descending {
        array.set_cursor(0);
        return Ok(true);
    }
    let order = match array.len() == array.end() {
        true => order_by_flags(cx, &Deferred::default(), array.key_list().list_slots(), flags, descending),
        false => order_by_flags(cx, &Deferred::default(), &key_slots(array), flags, descending),
    };
    rearrange(array, &order, true);
    Ok(true)
}

/// @php sort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array list<elem($array)>
/// @effects objects
pub fn sort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_values(cx, array, flags, false, false)
}

/// @php rsort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array list<elem($array)>
/// @effects objects
pub fn rsort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_values(cx, array, flags, true, false)
}

/// @php asort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array $array
/// @effects objects
pub fn asort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_values(cx, array, flags, false, true)
}

/// @php arsort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array $array
/// @effects objects
pub fn arsort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_values(cx, array, flags, true, true)
}

/// @php ksort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array $array
pub fn ksort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_keys(cx, array, flags, false)
}

/// @php krsort(array &$array, int $flags = SORT_REGULAR): true
/// @after $array $array
pub fn krsort(cx: &Context, array: &mut Arr, flags: i64) -> Result<bool> {
    sort_keys(cx, array, flags, true)
}

/// @php natsort(array &$array): true
/// @after $array $array
/// @effects objects
pub fn natsort(cx: &Context, array: &mut Arr) -> Result<bool> {
    asort(cx, array, SORT_NATURAL)
}

/// @php natcasesort(array &$array): true
/// @after $array $array
/// @effects objects
pub fn natcasesort(cx: &Context, array: &mut Arr) -> Result<bool> {
    asort(cx, array, SORT_NATURAL | SORT_FLAG_CASE)
}

/// @php usort(array &$array, callable $callback): true
/// @after $array list<elem($array)>
/// @passes $callback elem($array) elem($array)
pub fn usort(cx: &Context, array: &mut Arr, callback: &impl Callback<2>) -> Result<bool> {
    sort_by_callback(cx, array, None, callback, false)
}

/// @php uasort(array &$array, callable $callback): true
/// @after $array $array
/// @passes $callback elem($array) elem($array)
pub fn uasort(cx: &Context, array: &mut Arr, callback: &impl Callback<2>) -> Result<bool> {
    sort_by_callback(cx, array, None, callback, true)
}

/// @php uksort(array &$array, callable $callback): true
/// @after $array $array
/// @passes $callback key($array) key($array)
pub fn uksort(cx: &Context, array: &mut Arr, callback: &impl Callback<2>) -> Result<bool> {
    let keys = key_slots(array);
    sort_by_callback(cx, array, Some(&keys), callback, true)
}

/// @php array_multisort(&$array, &...$rest): true
/// @prefers-ref
/// @effects objects
pub fn array_multisort(cx: &Context, array: &mut Value, rest: &mut [Value]) -> Result<bool> {
    let mut columns: Vec<(&mut Arr, Option<i64>, Option<i64>)> = Vec::new();
    for (index, argument) in [array].into_iter().chain(rest).enumerate() {
        let flag = argument.as_int();
        if let Some(array) = argument.as_arr_mut() {
            columns.push((array, None, None));
            continue;
        }
        let error = |problem: &str| {
            cx.argument_error("TypeError", index + 1, format_args!("must be an array or a sort flag{problem}"))
        };
        let flag = flag.ok_or_else(|| error(""))?;
        let setting = match flag & !SORT_FLAG_CASE {
            SORT_ASC | SORT_DESC => columns.last_mut().map(|(_, direction, _)| direction),
            SORT_REGULAR..=SORT_NATURAL => columns.last_mut().map(|(_, _, kind)| kind),
            _ => return Err(invalid(cx, index + 1, "must be a valid sort flag")),
        };
        if setting.is_none_or(|setting| setting.replace(flag).is_some()) {
            return Err(error(" that has not already been specified"));
        }
    }
    let values: Vec<Vec<Value>> = columns.iter().map(|(array, ..)| array.values().cloned().collect()).collect();
    if values.iter().any(|column| column.len() != values[0].len()) {
        return Err(cx.value_error("Array sizes are inconsistent"));
    }
    let deferred = Deferred::default();
    let order = order_by(&values[0], |a, b| {
        let mut orders = values.iter().zip(&columns).map(|(column, (_, direction, kind))| {
            let order = compare_by_flags(cx, &deferred, &column[a], &column[b], kind.unwrap_or(SORT_REGULAR));
            if *direction == Some(SORT_DESC) { order.reverse() } else { order }
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    deferred.finish(())?;
    for (array, ..) in columns.into_iter().filter(|_| !order.is_empty()) {
        let (elements, mut sorted) = (array.slots().collect::<Vec<_>>(), Arr::with_capacity(order.len()));
        order
            .iter()
            .map(|&index| elements[index as usize])
            .for_each(|(key, slot)| sorted.push_or_insert(key, slot.copy_slot()));
        if !sorted.is_packed() {
            sorted.set_next_index(order.len() as i64);
        }
        *array = sorted;
    }
    Ok(true)
}
