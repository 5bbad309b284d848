//! Filling a new array whose size is known.

use super::keys::Keys;
use super::{Arr, Key};
use crate::{Tag, Value};

impl Arr {
    /// A list of copies of slots, none of them Undef, in order or `reversed`.
    #[inline(always)]
    pub(crate) fn of_slots(slots: &[Value], reversed: bool) -> Arr {
        let (list, len) = (Arr::allocate(slots.len(), slots.len(), None), slots.len());
        let target = |index: usize| list.slot_ptr(if reversed { len - 1 - index } else { index });
        let (groups, rest) = slots.as_chunks::<4>();
        // SAFETY: each slot of the block is written once; a value that is not counted can be copied as it is.
        unsafe {
            for (group, start) in groups.iter().zip((0..).step_by(4)) {
                if group.iter().fold(0, |highest, slot| highest.max(slot.tag() as u64)) < Tag::Str as u64 {
                    (0..4).for_each(|at| target(start + at).copy_from_nonoverlapping(&group[at], 1));
                } else {
                    (0..4).for_each(|at| target(start + at).write(group[at].copy_slot()));
                }
            }
            rest.iter().zip(len - rest.len()..).for_each(|(slot, index)| target(index).write(slot.copy_slot()));
        }
        list
    }

    /// A list of the last `count` values, which are moved out.
    #[inline(always)]
    pub(crate) fn from_tail(values: &mut Vec<Value>, count: usize) -> Arr {
        let start = values.len().checked_sub(count).expect("that many values");
        let list = Arr::allocate(count, count, None);
        // SAFETY: the block has room for `count` slots, and the vector gives those values up.
        unsafe {
            (0..count).for_each(|index| list.slot_ptr(index).write(values.as_ptr().add(start + index).read()));
            values.set_len(start);
        }
        list
    }
}

/// A hash with room for all its keys, so that adding one checks neither sharing nor kind.
pub(crate) struct Bulk {
    keys: Keys,
    values: Arr,
}

impl Bulk {
    #[inline(always)]
    pub(crate) fn with_capacity(capacity: usize) -> Bulk {
        Bulk { keys: Keys::with_capacity(capacity), values: Arr::with_capacity(capacity) }
    }

    #[inline(always)]
    pub(crate) fn insert(&mut self, key: Key<'_>, value: Value) {
        match self.keys.find_or_append(key) {
            Some(position) => self.values.raw_slots_mut()[position] = value,
            None => self.values.push(value),
        }
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> Arr {
        let is_list = self.keys.entries().iter().zip(0..).all(|(entry, index)| entry.key() == Key::Int(index));
        if is_list { self.values } else { self.values.under(self.keys) }
    }
}

impl Arr {
    /// The values of a list that is unique, under consecutive keys that do not overflow.
    pub(crate) fn numbered_from(self, first: i64) -> Arr {
        let keys = Keys::consecutive(first, self.len(), self.len());
        self.under(keys)
    }
}

/// A set with room for all its members.
pub(crate) struct KeySet(Keys);

impl KeySet {
    #[inline(always)]
    pub(crate) fn with_capacity(capacity: usize) -> KeySet {
        KeySet(Keys::with_capacity(capacity))
    }

    /// Whether it was not there yet.
    #[inline(always)]
    pub(crate) fn insert(&mut self, key: Key<'_>) -> bool {
        self.0.find_or_append(key).is_none()
    }

    #[inline(always)]
    pub(crate) fn contains(&self, key: Key<'_>) -> bool {
        match key {
            Key::Int(index) => self.0.find(Key::Int(index)).is_some(),
            Key::Str(name) => self.0.find(Key::Str(name)).is_some(),
        }
    }
}

impl Keys {
    /// The position of `key`, if it was there.
    #[inline(always)]
    fn find_or_append(&mut self, key: Key<'_>) -> Option<usize> {
        #[inline(always)]
        fn of_one_kind(keys: &mut Keys, key: Key<'_>) -> Option<usize> {
            let found = keys.find_first(key).unwrap_or_else(|| keys.find(key));
            if found.is_none() && !keys.append_quickly(key) {
                std::hint::cold_path();
                keys.append(key);
            }
            found
        }
        match key {
            Key::Int(index) => of_one_kind(self, Key::Int(index)),
            Key::Str(name) => of_one_kind(self, Key::Str(name)),
        }
    }
}
