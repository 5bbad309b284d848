//! The cycle collector: trial deletion over the object table.
//!
//! Every container reachable from an object that may be in a cycle has its count reduced by the references from
//! other such containers. What keeps a count is held from outside; what none of those reaches is garbage.
//! A cycle without an object runs through a reference in an array, so those that `=&` puts there are walked from too.
//! Releases need no barrier, and a reference that cannot be seen only ever keeps things alive.

use std::cell::Cell;
use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::object::{DESTRUCTOR, ObjectTable, WEAKLY_HELD};
use super::weak;
use crate::{Arr, Class, Context, Lent, Obj, Ref, Result, Tag, Value, lend, reference};

const MIN_GROWTH: usize = 10_000;

/// Decides when to collect, so that the cost stays in proportion to the number of allocations.
pub(super) struct Pacing {
    pub enabled: Cell<bool>,
    threshold: Cell<usize>,
    /// The same for the number of watched references.
    reference_threshold: Cell<usize>,
    runs: Cell<usize>,
    collected: Cell<usize>,
}

impl Default for Pacing {
    fn default() -> Pacing {
        Pacing {
            enabled: true.into(),
            threshold: MIN_GROWTH.into(),
            reference_threshold: MIN_GROWTH.into(),
            runs: 0.into(),
            collected: 0.into(),
        }
    }
}

impl Pacing {
    pub(super) fn is_due(&self, live: usize) -> bool {
        self.enabled.get() && live >= self.threshold.get()
    }
}

#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("addresses are hashed as u64")
    }

    fn write_u64(&mut self, address: u64) {
        self.0 = address.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// In place of a count: known to be alive, or of no interest.
const ALIVE: i32 = -1;

struct Trial {
    /// By id: the references to the object that are not yet explained.
    objects: Vec<i32>,
    /// The same for arrays, references and natives that have several owners. One with a single owner shares its fate.
    shared: HashMap<u64, (i32, Lent<Value>), BuildHasherDefault<AddressHasher>>,
    stack: Vec<Lent<Value>>,
    work: usize,
}

/// Nothing is changed or freed during a trial, so uncounted copies stay valid.
fn uncounted(value: &Value) -> Lent<Value> {
    // SAFETY: see above.
    unsafe { lend(value) }
}

fn as_value<T: Into<Value>>(handle: &T) -> Lent<Value> {
    // SAFETY: as for `uncounted`; the copy of the handle moves into a value that is never dropped.
    Lent::new(Lent::into_inner(unsafe { lend(handle) }).into())
}

fn children(container: &Value, visit: &mut impl FnMut(&Value)) {
    if let Some(object) = container.as_obj() {
        object.slots().iter().for_each(|slot| visit(slot.peek()));
        if object.has_flag(WEAKLY_HELD) {
            weak::trace_entries(object, visit);
        }
        if let Some(dynamic) = object.dynamic() {
            visit(&as_value::<Arr>(dynamic));
        }
    } else if let Some(array) = container.as_arr() {
        array.raw_slots().iter().for_each(visit);
    } else if let Some(reference) = container.as_reference() {
        visit(reference.peek());
    } else if let Some(resource) = container.as_resource() {
        resource.native().trace(visit);
    }
}

/// It is walked from, as an object is.
fn is_watched(child: &Value) -> bool {
    child.as_reference().is_some_and(Ref::is_watched)
}

impl Trial {
    /// Visits what `start` holds, going on into each child for which `edge` says so.
    fn walk(&mut self, start: Lent<Value>, edge: impl Fn(&mut Trial, &Value, i32) -> bool) {
        let mut next = Some(start);
        while let Some(container) = next {
            children(&container, &mut |child| {
                self.work += 1;
                if child.tag() > Tag::Str
                    && let Some(count) = child.count().filter(|count| !count.is_immortal())
                    && edge(self, child, count.get())
                {
                    self.stack.push(uncounted(child));
                }
            });
            next = self.stack.pop();
        }
    }

    fn subtract(&mut self, child: &Value, count: i32) -> bool {
        if let Some(object) = child.as_obj() {
            let unexplained = &mut self.objects[object.id() as usize];
            *unexplained -= i32::from(*unexplained > 0);
            return false;
        }
        if is_watched(child) {
            self.shared.entry(child.bits()).and_modify(|(unexplained, _)| *unexplained -= 1);
            return false;
        }
        if count == 1 {
            return true;
        }
        let (unexplained, _) = self.shared.entry(child.bits()).or_insert((count, uncounted(child)));
        *unexplained -= 1;
        *unexplained == count - 1
    }

    fn revive(&mut self, child: &Value, count: i32) -> bool {
        let has_one_owner = count == 1 && !is_watched(child);
        let state = match child.as_obj() {
            Some(object) => Some(&mut self.objects[object.id() as usize]),
            None if has_one_owner => return true,
            None => self.shared.get_mut(&child.bits()).map(|(unexplained, _)| unexplained),
        };
        state.is_some_and(|state| std::mem::replace(state, ALIVE) != ALIVE)
    }

    fn keep(&mut self, root: Lent<Value>) {
        if self.revive(&root, 0) {
            self.walk(root, Trial::revive);
        }
    }
}

/// Frees unreachable cycles, and gives the number of objects and arrays freed. Where destructors have to run first, they are
/// queued instead, and what they can reach is left for the next run.
pub(super) fn collect(table: &ObjectTable) -> usize {
    let candidate =
        |id| table.peek(id).filter(|object| !object.class().is(Class::ACYCLIC) || object.has_flag(WEAKLY_HELD));
    let objects = (0..table.end()).map(|id| candidate(id).map_or(ALIVE, |object| object.count().get())).collect();
    let mut trial = Trial { objects, shared: HashMap::default(), stack: Vec::new(), work: 0 };
    let watched = reference::watched(address(table));
    let cells = || watched.iter().map(|cell| (cell.count().get(), as_value::<Ref>(cell)));
    trial.shared.extend(cells().map(|entry| (entry.1.bits(), entry)));
    cells().for_each(|(_, cell)| trial.walk(cell, Trial::subtract));
    for object in (0..table.end()).filter_map(candidate) {
        trial.walk(as_value::<Obj>(&object), Trial::subtract);
    }
    let shared_roots: Vec<_> =
        trial.shared.values().filter(|(count, _)| *count > 0).map(|(_, root)| uncounted(root)).collect();
    shared_roots.into_iter().for_each(|root| trial.keep(root));
    for id in 0..table.end() {
        if let Some(root) = table.peek(id).filter(|_| trial.objects[id] > 0) {
            trial.keep(as_value::<Obj>(&root));
        }
    }
    let unreachable = |trial: &Trial| (0..table.end()).filter(|id| trial.objects[*id] == 0).collect::<Vec<_>>();
    let mut finalized = unreachable(&trial);
    let found = finalized.len();
    finalized.retain(|id| table.peek(*id).is_some_and(|object| object.has_flag(DESTRUCTOR)));
    finalized.iter().filter_map(|id| table.peek(*id)).for_each(|object| trial.keep(as_value::<Obj>(&object)));
    let garbage: Vec<Obj> = unreachable(&trial).into_iter().filter_map(|id| table.get(id)).collect();

    let is_lost = |cell: &&Lent<Ref>| trial.shared[&as_value::<Ref>(cell).bits()].0 == 0;
    let lost: Vec<Ref> = watched.iter().filter(is_lost).map(|cell| Ref::clone(cell)).collect();
    let arrays = lost.iter().filter(|cell| cell.peek().is_arr()).count();
    finalized.into_iter().filter_map(|id| table.get(id)).for_each(|object| _ = object.queue_destructor());
    garbage.iter().for_each(Obj::empty);
    let freed = garbage.len();
    drop(garbage);
    let watched = watched.len() - lost.len();
    lost.into_iter().for_each(|cell| cell.set(Value::NULL));

    // A run that finds little makes the next one wait longer.
    let live = (0..table.end()).filter(|id| table.peek(*id).is_some()).count();
    let kept = live.saturating_sub(found - freed);
    let growth = kept.max(trial.work / 16) * if found * 4 < live { 3 } else { 1 };
    let pacing = &table.collector;
    pacing.threshold.set(live + growth.max(MIN_GROWTH));
    pacing.reference_threshold.set(watched + (watched * 2).max(trial.work / 16).max(MIN_GROWTH));
    pacing.runs.update(|runs| runs + 1);
    pacing.collected.update(|collected| collected + freed + arrays);
    freed + arrays
}

fn address(table: &ObjectTable) -> usize {
    std::ptr::from_ref(table).addr()
}

/// Takes a reference that is now, or was already, in an array.
///
/// @php __tine_watch(mixed &$cell): void
pub fn watch(cx: &Context, cell: Ref) {
    let table = cx.objects.get();
    if cell.watch(address(table)) >= table.collector.reference_threshold.get() && table.collector.enabled.get() {
        collect(table);
    }
}

/// @php gc_collect_cycles(): int
/// @effects user sees_lifetimes
pub fn gc_collect_cycles(cx: &Context) -> Result<i64> {
    let mut freed = collect(cx.objects.get());
    if cx.has_due_destructors() {
        cx.settle()?;
        freed += collect(cx.objects.get());
        cx.settle()?;
    }
    Ok(freed as i64)
}

/// @php gc_enable(): void
pub fn gc_enable(cx: &Context) {
    cx.set_ini("zend.enable_gc", "1".into());
}

/// @php gc_disable(): void
pub fn gc_disable(cx: &Context) {
    cx.set_ini("zend.enable_gc", "0".into());
}

/// @php gc_enabled(): bool
pub fn gc_enabled(cx: &Context) -> bool {
    cx.objects.get().collector.enabled.get()
}

/// @php gc_status(): array
/// @effects sees_lifetimes
pub fn gc_status(cx: &Context) -> Arr {
    let (pacing, mut status) = (&cx.objects.get().collector, Arr::new());
    ["running", "protected", "full"].into_iter().for_each(|name| status.put(name, false));
    status.put("runs", pacing.runs.get());
    status.put("collected", pacing.collected.get());
    status.put("threshold", pacing.threshold.get());
    // This collector keeps no buffer of roots, and reads no clock.
    ["buffer_size", "roots"].into_iter().for_each(|name| status.put(name, 0i64));
    ["application_time", "collector_time", "destructor_time", "free_time"]
        .into_iter()
        .for_each(|name| status.put(name, 0.0));
    status
}
