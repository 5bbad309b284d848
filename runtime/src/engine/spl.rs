//! The hot parts of SPL's classes. They work on the slots that prelude/spl declares, by position.

use std::cmp::Ordering;

use crate::{Arr, Callable, Context, Key, Obj, Result, Str, Value, convert, ops};

// An `ArrayIterator`'s slots.
const POSITION: usize = 0;
const KEY: usize = 1;
const STORAGE: usize = 2;

/// Others may change the array meanwhile, so the place is that of the remembered key if it is still there, and
/// otherwise the first element from the remembered position on.
#[inline(always)]
fn current_element(iterator: &Obj) -> Option<(Key<'_>, &Value)> {
    let array = iterator.slot(STORAGE).peek().plain().as_arr()?;
    let remembered = Key::of(iterator.slot(KEY).peek());
    let mut found = array.next_from(iterator.slot(POSITION).peek().bits() as usize);
    if let Some(key) = remembered.filter(|key| found.is_none_or(|(_, there, _)| there != *key)) {
        found = array.position_of(key).map_or(found, |position| array.next_from(position));
    }
    let (next, key, slot) = found?;
    iterator.slot(POSITION).set((next - 1).into());
    iterator.slot(KEY).set(key.into());
    Some((key, slot))
}

/// Null at the end.
///
/// @php __tine_iterator_key(ArrayIterator $iterator): int|string|null
/// @effects user
pub fn iterator_key(iterator: &Obj) -> Value {
    current_element(iterator).map(|(key, _)| key).into()
}

/// @php __tine_iterator_current(ArrayIterator $iterator): mixed
/// @effects user
pub fn iterator_current(iterator: &Obj) -> Value {
    current_element(iterator).map(|(_, slot)| slot).into()
}

/// @php __tine_iterator_next(ArrayIterator $iterator): void
/// @effects user
pub fn iterator_next(iterator: &Obj) {
    if current_element(iterator).is_some() {
        iterator.slot(POSITION).set((iterator.slot(POSITION).peek().bits() as usize + 1).into());
        iterator.slot(KEY).set(Value::NULL);
    }
}

/// A round of `foreach`: the next value, or `Undef` at the end.
pub(super) fn advance_array_iterator(iterator: &Obj) -> Value {
    iterator_next(iterator);
    current_element(iterator).map_or(Value::UNDEF, |(_, slot)| slot.into())
}

/// Changes the array in an object's first slot, where an empty one stands meanwhile.
#[inline(always)]
fn with_items<T>(object: &Obj, change: impl FnOnce(&mut Arr) -> T) -> T {
    let mut items = object.slot(0).replace(Arr::new().into()).into_arr().unwrap_or_default();
    let result = change(&mut items);
    object.slot(0).set(items.into());
    result
}

/// @php __tine_list_remove(SplDoublyLinkedList $list, bool $last): mixed
/// @effects user
/// @uses RuntimeException
pub fn list_remove(cx: &Context, list: &Obj, last: bool) -> Result<Value> {
    with_items(list, |items| if last { items.pop() } else { items.shift() }).ok_or_else(|| {
        cx.throw(
            "RuntimeException",
            format_args!("Can't {} from an empty datastructure", if last { "pop" } else { "shift" }),
        )
    })
}

/// A binary heap in a list, greatest first. An element takes `WIDTH` slots, the last of which is compared.
/// Elements move as in PHP's own heap, so that equal ones come out in the same order.
struct Heap<'a, const WIDTH: usize> {
    cx: &'a Context,
    slots: &'a mut [[Value; WIDTH]],
    order: &'a Order,
}

enum Order {
    Ascending,
    Descending,
    User(Callable),
}

impl<const WIDTH: usize> Heap<'_, WIDTH> {
    #[inline(always)]
    fn compare(&self, a: usize, b: usize) -> Result<Ordering> {
        let (a, b) = (&self.slots[a][WIDTH - 1], &self.slots[b][WIDTH - 1]);
        let (a, b) = match self.order {
            Order::Descending => (a, b),
            Order::Ascending => (b, a),
            Order::User(compare) => {
                return Ok(convert::to_int(self.cx, &compare.call(self.cx, [a.clone(), b.clone()])?)?.cmp(&0));
            }
        };
        match (a.as_int().zip(b.as_int()), a.as_arr().zip(b.as_arr())) {
            (Some((a, b)), _) => Ok(a.cmp(&b)),
            (_, Some((a, b))) => ops::compare_arrays(self.cx, a, b),
            _ => ops::compare(self.cx, a, b),
        }
    }

    fn raise_last(&mut self) -> Result<()> {
        let mut place = self.slots.len() - 1;
        while place > 0 && self.compare((place - 1) / 2, place)?.is_lt() {
            self.slots.swap((place - 1) / 2, place);
            place = (place - 1) / 2;
        }
        Ok(())
    }

    /// Moves the first element to the end, and puts the others in order.
    fn retire_first(&mut self) -> Result<()> {
        let (mut place, count) = (0, self.slots.len() - 1);
        self.slots.swap(0, count);
        while place < count / 2 {
            let mut child = 2 * place + 1;
            // PHP compares with the old last element, which is the one sinking, where there is no second child.
            let sibling = if child + 1 < count { child + 1 } else { place };
            child = std::hint::select_unpredictable(self.compare(sibling, child)?.is_gt(), sibling, child);
            if child == place || self.compare(place, child)?.is_ge() {
                break;
            }
            self.slots.swap(place, child);
            place = child;
        }
        Ok(())
    }
}

/// A heap's slot that says that a comparison has thrown, or is running.
const IS_CORRUPTED: usize = 1;

/// `order` is 1 for greatest first, -1 for least first, or a closure.
fn arrange(cx: &Context, heap: &Obj, items: &mut Arr, is_queue: bool, order: &Value, is_insertion: bool) -> Result<()> {
    fn run<const WIDTH: usize>(cx: &Context, items: &mut Arr, order: &Order, is_insertion: bool) -> Result<()> {
        let mut heap = Heap::<WIDTH> { cx, slots: items.raw_slots_mut().as_chunks_mut().0, order };
        if is_insertion { heap.raise_last() } else { heap.retire_first() }
    }
    let order = match order.as_int() {
        Some(1) => Order::Descending,
        Some(_) => Order::Ascending,
        None => Order::User(Callable::from_value(cx, order, None)?),
    };
    heap.slot(IS_CORRUPTED).set(Value::TRUE);
    if is_queue { run::<2>(cx, items, &order, is_insertion) } else { run::<1>(cx, items, &order, is_insertion) }?;
    heap.slot(IS_CORRUPTED).set(Value::FALSE);
    Ok(())
}

/// @php __tine_heap_insert(object $heap, bool $is_queue, mixed $order, mixed $value, mixed $priority): void
/// @effects user
pub fn heap_insert(
    cx: &Context,
    heap: &Obj,
    is_queue: bool,
    order: &Value,
    value: Value,
    priority: Value,
) -> Result<()> {
    with_items(heap, |items| {
        items.push(value);
        if is_queue {
            items.push(priority);
        }
        arrange(cx, heap, items, is_queue, order, true)
    })
}

/// The heap is not empty.
///
/// @php __tine_heap_remove(object $heap, bool $is_queue, mixed $order): void
/// @effects user
pub fn heap_remove(cx: &Context, heap: &Obj, is_queue: bool, order: &Value) -> Result<()> {
    with_items(heap, |items| {
        let result = arrange(cx, heap, items, is_queue, order, false);
        (0..=usize::from(is_queue)).for_each(|_| drop(items.pop()));
        result
    })
}

/// 1 or -1 as in [`heap_insert`]; 0 if the program has its own `compare`.
///
/// @php __tine_heap_direction(object $heap): int
pub fn heap_direction(heap: &Obj) -> i64 {
    let class = heap.class();
    match class.method("compare") {
        Some(compare) if !compare.is_internal() => 0,
        _ if class.lineage().any(|class| class.name.as_bytes() == b"SplMinHeap") => -1,
        _ => 1,
    }
}

/// An iterator hands the methods that it lacks to its inner one. Where the program names them they are compiled for
/// calls by name, so this need not reach every method.
///
/// @php __tine_forward(object $outer, object $inner, string $name, array $arguments): mixed
/// @effects user
pub fn forward(cx: &Context, outer: &Obj, inner: &Obj, name: &Str, arguments: Arr) -> Result<Value> {
    if [&*name.lossy(), "__call"].iter().all(|name| inner.class().method(name).is_none()) {
        return Err(cx.error(format_args!("Call to undefined method {}::{name}()", outer.class())));
    }
    Callable::method(cx, &inner.into(), name, None)?.call_with(cx, arguments)
}
