//! The last two strings that a lookup found equal, since code so often looks the same key up again at once.
//!
//! They are known by address alone. That is sound because a string that has a hash has not changed since it got it,
//! and whenever one gets a hash, the pair is forgotten.

use std::cell::Cell;

use super::Str;

#[derive(Clone, Copy)]
pub(crate) struct Twins {
    wanted: usize,
    pub(crate) found: usize,
    /// Where `found` was, in some table.
    pub(crate) position: usize,
}

thread_local! {
    static LAST: Cell<Twins> = const { Cell::new(Twins { wanted: 0, found: 0, position: 0 }) };
}

/// Both have their hashes.
#[inline(always)]
pub(crate) fn remember(wanted: &Str, found: &Str, position: usize) {
    LAST.set(Twins { wanted: wanted.address(), found: found.address(), position });
}

/// If there is a string with a hash at `found`, it equals this one.
#[inline(always)]
pub(crate) fn recall(wanted: &Str) -> Option<Twins> {
    Some(LAST.get()).filter(|last| last.wanted == wanted.address() && wanted.cached_hash() != 0)
}

#[inline(always)]
pub(crate) fn forget() {
    LAST.set(Twins { wanted: 0, ..LAST.get() });
}
