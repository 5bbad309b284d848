//! Records that are built key by key, or merged, share their key tables, as literal ones do.
//!
//! Adding literal keys to an immortal table leads to another immortal table, which is made once and remembered.

use std::cell::Cell;

use super::Key;
use super::keys::{Keys, NO_INDEX};
use crate::Str;

/// Past these an array gets a table of its own, so the tables that are never freed take about 2 MB at most.
const MAX_KEYS: usize = 32;
const MAX_SHAPES: usize = 2048;
const PLACES: usize = MAX_SHAPES * 2;

pub(super) struct Transition {
    /// The address of a table, or 0 for the empty list.
    pub(super) from: usize,
    /// The address of a key, or of a table of keys.
    added: usize,
    /// Immortal.
    pub(super) to: Keys,
}

pub(crate) struct Shapes {
    count: Cell<usize>,
    /// Open addressing, never more than half full.
    transitions: [Cell<Option<&'static Transition>>; PLACES],
}

thread_local! {
    static SHAPES: Cell<Option<&'static Shapes>> = const { Cell::new(None) };
}

/// Swaps all that this thread remembers.
pub(crate) fn replace(shapes: Option<&'static Shapes>) -> Option<&'static Shapes> {
    SHAPES.replace(shapes)
}

fn can_grow(base: &Keys) -> bool {
    base.count().is_permanent() && base.used() < MAX_KEYS
}

/// To the shared table with the keys of `base` and then `name`, which `base` does not have.
#[inline(always)]
pub(super) fn with_key(base: Option<&Keys>, name: &Str) -> Option<&'static Transition> {
    if !name.count().is_permanent() || !base.is_none_or(can_grow) {
        return None;
    }
    transition(base, name.address(), &mut [Key::Str(name)].into_iter())
}

/// The shared table with the keys of `base` and then those of `more` that it lacks, if all of them are strings.
/// Neither has had a key removed.
pub(super) fn with_keys(base: &Keys, more: &Keys) -> Option<&'static Keys> {
    let is_record = |keys: &Keys| can_grow(keys) && keys.next_index() == NO_INDEX;
    let mut added = more.entries().iter().map(|entry| entry.key()).filter(|&key| base.find(key).is_none());
    (is_record(base) && is_record(more)).then(|| transition(Some(base), more.address(), &mut added))?.map(|it| &it.to)
}

#[inline(always)]
fn transition<'a>(
    base: Option<&Keys>,
    added: usize,
    keys: &mut dyn Iterator<Item = Key<'a>>,
) -> Option<&'static Transition> {
    let from = base.map_or(0, Keys::address);
    let shapes = SHAPES.get().unwrap_or_else(no_shapes);
    let mut place =
        (from ^ added.rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (usize::BITS - PLACES.ilog2());
    while let Some(known) = shapes.transitions[place].get() {
        if (known.from, known.added) == (from, added) {
            return Some(known);
        }
        place = (place + 1) % PLACES;
    }
    if shapes.count.get() == MAX_SHAPES {
        return None;
    }
    shapes.count.update(|count| count + 1);
    shapes.transitions[place].set(Some(Box::leak(Box::new(Transition {
        from,
        added,
        to: crate::alloc::lasting(|| extended(base, keys)),
    }))));
    shapes.transitions[place].get()
}

#[cold]
fn no_shapes() -> &'static Shapes {
    let shapes = Box::leak(Box::new(Shapes { count: Cell::new(0), transitions: [const { Cell::new(None) }; PLACES] }));
    SHAPES.set(Some(shapes));
    shapes
}

#[cold]
fn extended<'a>(base: Option<&Keys>, added: &mut dyn Iterator<Item = Key<'a>>) -> Keys {
    let added: Vec<Key> = added.collect();
    let with_room = |base: &Keys| base.clone().rebuilt(base.used() + added.len(), false);
    let mut keys = base.map_or_else(|| Keys::with_capacity(added.len()), with_room);
    added.into_iter().for_each(|key| keys.append(key));
    keys.make_immortal();
    keys
}
