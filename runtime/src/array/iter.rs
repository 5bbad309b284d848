//! Walking an array in order.

use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::keys::Keys;
use super::{Arr, Header, Key};
use crate::Value;

impl Arr {
    /// The first element at or after `position`: the position to go on from, its key and its slot.
    ///
    /// Positions survive copying and removal. Adding a key to a hash with removed elements may renumber them.
    #[inline(always)]
    pub fn next_from(&self, position: usize) -> Option<(usize, Key<'_>, &Value)> {
        if let Some(slot) = self.list_slots().get(position) {
            return Some((position + 1, Key::Int(position as i64), slot));
        }
        let keys = self.keys()?;
        let mut position = position;
        loop {
            let entry = keys.entries().get(position)?;
            let slot = self.found(position);
            if !slot.is_undef() {
                return Some((position + 1, entry.key(), slot));
            }
            position = keys.first().max(position + 1);
        }
    }

    /// [`Arr::next_from`] without the key, and so, unless there are gaps, without the key table.
    #[inline(always)]
    pub fn next_slot(&self, position: usize) -> Option<(usize, &Value)> {
        #[inline(never)]
        fn past_gap(block: NonNull<Header>, position: usize) -> Option<usize> {
            ManuallyDrop::new(Arr(block)).next_from(position).map(|(next, ..)| next - 1)
        }
        let is_listed = position < self.list_slots().len();
        if is_listed || position < self.len() && !self.found(position).is_undef() {
            return Some((position + 1, self.found(position)));
        }
        self.keys().filter(|keys| position < keys.used())?;
        past_gap(self.0, position).map(|position| (position + 1, self.found(position)))
    }

    /// # Safety
    /// There is an element at `position`.
    #[inline(always)]
    pub unsafe fn key_at(&self, position: usize) -> Key<'_> {
        // SAFETY: the caller's contract.
        self.keys().map_or(Key::Int(position as i64), |keys| unsafe { (*keys.entry_ptr(position)).key() })
    }

    /// The last element before `position`: its own position, its key and its slot.
    pub fn previous_from(&self, position: usize) -> Option<(usize, Key<'_>, &Value)> {
        let position = self.raw_slots()[..position.min(self.end())].iter().rposition(|slot| !slot.is_undef())?;
        self.next_from(position).map(|(_, key, slot)| (position, key, slot))
    }

    /// Keys and slots, which may be Refs.
    #[inline]
    pub fn slots(&self) -> Slots<'_> {
        Slots { array: self, start: self.keys().map_or(0, Keys::first), end: self.end(), remaining: self.len() }
    }

    /// Keys and plain values.
    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Key<'_>, &Value)> + ExactSizeIterator + Clone {
        self.slots().map(|(key, slot)| (key, slot.plain()))
    }

    /// Plain values.
    #[inline]
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &Value> + ExactSizeIterator + Clone {
        self.slots().map(|(_, slot)| slot.plain())
    }
}

#[derive(Clone)]
pub struct Slots<'a> {
    array: &'a Arr,
    start: usize,
    end: usize,
    remaining: usize,
}

impl<'a> Slots<'a> {
    #[inline(always)]
    fn live(&mut self, position: usize) -> Option<(Key<'a>, &'a Value)> {
        let slot = self.array.found(position);
        if slot.is_undef() {
            return None;
        }
        self.remaining -= 1;
        let key = match self.array.keys() {
            // SAFETY: the position is below the table's `used`.
            Some(keys) => unsafe { (*keys.entry_ptr(position)).key() },
            None => Key::Int(position as i64),
        };
        Some((key, slot))
    }
}

impl<'a> Iterator for Slots<'a> {
    type Item = (Key<'a>, &'a Value);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.start < self.end {
            self.start += 1;
            if let Some(element) = self.live(self.start - 1) {
                return Some(element);
            }
        }
        None
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining, Some(self.remaining))
    }

    fn nth(&mut self, mut skipped: usize) -> Option<Self::Item> {
        if self.end - self.start == self.remaining {
            let jump = skipped.min(self.remaining);
            (self.start, self.remaining, skipped) = (self.start + jump, self.remaining - jump, 0);
        }
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }
}

impl DoubleEndedIterator for Slots<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        while self.start < self.end {
            self.end -= 1;
            if let Some(element) = self.live(self.end) {
                return Some(element);
            }
        }
        None
    }
}

impl ExactSizeIterator for Slots<'_> {}
