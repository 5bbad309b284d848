//! `WeakReference` and `WeakMap`.
//!
//! Both keep a *weak table*: an array keyed by object id, whose entry is removed when that object is freed.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use super::object::WEAKLY_HELD;
use crate::{Arr, Context, Key, Native, Obj, Ref, Resource, Slot, Value};

/// By object id: the tables that have an entry for it.
#[derive(Default)]
pub(super) struct Registry(RefCell<HashMap<i64, Vec<Weak<Slot>>>>);

struct WeakTable(Rc<Slot>);

impl Native for WeakTable {}

/// To the cycle collector an entry belongs to its key, so a value that refers to its own key keeps nothing alive.
pub(super) fn trace_entries(key: &Obj, visit: &mut dyn FnMut(&Value)) {
    let registry = key.table().weak.0.borrow();
    for entries in registry.get(&key.id()).into_iter().flatten().filter_map(Weak::upgrade) {
        // While somebody has a copy of the entries, they are all in use.
        let own = entries.peek().as_arr().filter(|array| array.count().is_unique());
        own.and_then(|array| array.get_int(key.id())).into_iter().for_each(&mut *visit);
    }
}

fn change<T>(entries: &Slot, change: impl FnOnce(&mut Arr) -> T) -> T {
    let mut array = entries.take().into_arr().unwrap_or_default();
    let result = change(&mut array);
    entries.set(array.into());
    result
}

/// Removes an object that is being freed from all weak tables.
#[cold]
pub(super) fn forget(object: &Obj) {
    object.clear_flag(WEAKLY_HELD);
    let tables = object.table().weak.0.borrow_mut().remove(&object.id()).unwrap_or_default();
    for entries in tables.iter().filter_map(Weak::upgrade) {
        drop(change(&entries, |array| array.remove(Key::Int(object.id()))));
    }
}

fn entries(table: &Value) -> &Rc<Slot> {
    &table.as_resource().and_then(Resource::downcast::<WeakTable>).expect("the prelude passes a weak table").0
}

/// @php __tine_weak_table(): mixed
/// @effects sees_lifetimes
pub fn weak_table() -> Value {
    Resource::new(WeakTable(Rc::new(Slot::new(Arr::new().into())))).into()
}

/// A copy of the entries, by object id.
///
/// @php __tine_weak_entries(mixed $table): array
/// @effects user sees_lifetimes
pub fn weak_entries(table: &Value) -> Arr {
    entries(table).get().into_arr().unwrap_or_default()
}

/// @php __tine_weak_set(mixed $table, object $key, mixed $value): void
/// @effects user sees_lifetimes
pub fn weak_set(table: &Value, key: &Obj, value: Value) {
    insert(entries(table), key, |slot| slot.assign(value));
}

/// Makes the entry share the variable.
///
/// @php __tine_weak_share(mixed $table, object $key, mixed &$variable): void
/// @effects user sees_lifetimes
pub fn weak_share(table: &Value, key: &Obj, variable: Ref) {
    insert(entries(table), key, |slot| variable.set(std::mem::replace(slot, variable.clone().into()).into_plain()));
}

fn insert(entries: &Rc<Slot>, key: &Obj, fill: impl FnOnce(&mut Value)) {
    // First, because for a frozen object, which has no table, this write ends the script.
    key.set_flag(WEAKLY_HELD);
    let mut registry = key.table().weak.0.borrow_mut();
    let tables = registry.entry(key.id()).or_default();
    tables.retain(|table| table.strong_count() > 0 && table.as_ptr() != Rc::as_ptr(entries));
    tables.push(Rc::downgrade(entries));
    drop(registry);
    // The old value is released only once the table is whole again: that may free another of its keys.
    let _old = change(entries, |array| {
        let slot = array.slot_int(key.id());
        let old = Value::from(&*slot);
        fill(slot);
        old
    });
}

/// @php __tine_weak_unset(mixed $table, object $key): void
/// @effects user sees_lifetimes
pub fn weak_unset(table: &Value, key: &Obj) {
    drop(change(entries(table), |array| array.remove(Key::Int(key.id()))));
}

/// The object with this id, if the table has an entry for it.
///
/// @php __tine_weak_key(mixed $table, int $id): ?object
/// @effects user sees_lifetimes
pub fn weak_key(cx: &Context, table: &Value, id: i64) -> Option<Obj> {
    weak_entries(table).get_int(id).and_then(|_| cx.objects.get().get(id as usize))
}
