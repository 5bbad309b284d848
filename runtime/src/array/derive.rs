//! Making arrays from values, or from the keys of another array, without a lookup per element.

use super::keys::{Keys, NO_INDEX};
use super::{Arr, Key, shapes};
use crate::Value;

impl<T: Into<Value>> FromIterator<T> for Arr {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Arr {
        let mut values = values.into_iter();
        let promised = values.size_hint().0;
        let mut list = Arr::with_capacity(promised);
        let (slots, mut len) = (list.slot_ptr(0), 0);
        while len < promised
            && let Some(value) = values.next()
        {
            // SAFETY: the slot is within the capacity.
            unsafe { slots.add(len).write(value.into()) };
            len += 1;
        }
        list.set_list_len(len);
        if len == promised {
            values.for_each(|value| list.push(value.into()));
        }
        list
    }
}

impl Arr {
    /// An array with the same keys (sharing their table) and all values null.
    pub fn with_same_keys(&self) -> Arr {
        let array = Arr::allocate(self.end(), self.len(), self.keys().cloned());
        for (position, slot) in self.raw_slots().iter().enumerate() {
            // SAFETY: the block has room for `end` slots.
            unsafe { array.slot_ptr(position).write(if slot.is_undef() { Value::UNDEF } else { Value::NULL }) };
        }
        array
    }

    /// Makes the key that `[]` gets what it would be had the array never held other keys than it does.
    #[inline]
    pub fn forget_removed_keys(&mut self) {
        let next = self.next_index();
        if self.keys().is_some() && next != 0 && !self.contains(Key::Int(next.wrapping_sub(1))) {
            let ints = self.slots().filter_map(|(key, _)| if let Key::Int(index) = key { Some(index) } else { None });
            self.set_next_index(ints.max().map_or(0, |last| last.saturating_add(1)));
        }
    }

    /// This list under the keys of `template`, which has as many elements and has had none removed.
    #[inline]
    pub fn keyed_like(self, template: &Arr) -> Arr {
        assert!(template.len() == template.end());
        match template.keys() {
            Some(keys) => self.under(keys.clone()),
            None => self,
        }
    }

    #[inline]
    pub(super) fn under(mut self, keys: Keys) -> Arr {
        assert!(self.is_packed() && self.len() == keys.used());
        self.separate();
        let header = self.header_mut();
        (header.keys, header.list_len) = (Some(keys), 0);
        self
    }

    /// A table of the keys at these distinct, live positions.
    fn keys_at(&self, positions: &[u32]) -> Keys {
        let mut keys = Keys::with_capacity(positions.len());
        match self.keys() {
            Some(ours) => positions.iter().for_each(|&position| keys.append(ours.entries()[position as usize].key())),
            None => positions.iter().for_each(|&position| keys.append(Key::Int(position.into()))),
        }
        keys
    }

    /// This list under the keys at the distinct, live `positions` of `source`, whose next index it takes over.
    pub fn keyed_from(self, source: &Arr, positions: &[u32]) -> Arr {
        let mut keys = source.keys_at(positions);
        keys.set_next_index(source.keys().map_or(source.len() as i64, Keys::next_index));
        self.under(keys)
    }

    /// The elements at these rising, live positions, under their own keys.
    pub fn subset(&self, positions: &[u32]) -> Arr {
        let Some(&last) = positions.last() else { return Arr::new() };
        let (slots, is_prefix) = (self.raw_slots(), last as usize + 1 == positions.len());
        let values: Arr = positions.iter().map(|&position| slots[position as usize].copy_slot()).collect();
        match self.keys() {
            None if is_prefix => values,
            Some(keys) if positions.len() == slots.len() && keys.next_index() == NO_INDEX => values.under(keys.clone()),
            _ => values.under(self.keys_at(positions)),
        }
    }

    /// The elements of both, with `second`'s winning, if they are records whose keys are literal strings.
    pub fn merged_records(&self, second: &Arr) -> Option<Arr> {
        let (ours, theirs) = (self.keys()?, second.keys()?);
        let has_no_gaps = ours.used() == self.len() && theirs.used() == second.len();
        let keys = has_no_gaps.then(|| shapes::with_keys(ours, theirs))??;
        let mut merged = Arr::with_capacity(keys.used());
        merged.extend_packed(self.raw_slots());
        if keys.used() == self.len() + second.len() {
            merged.extend_packed(second.raw_slots());
            return Some(merged.under(keys.clone()));
        }
        (self.len()..keys.used()).for_each(|_| merged.push(Value::NULL));
        let mut merged = merged.under(keys.clone());
        second.slots().for_each(|(key, slot)| merged.insert(key, slot.copy_slot()));
        Some(merged)
    }

    /// Sets the key that `[]` gets, which is above every int key.
    pub fn set_next_index(&mut self, index: i64) {
        if index != self.next_index() {
            self.separate();
            let mut keys = match &mut self.header_mut().keys {
                Some(keys) if keys.count().is_unique() => return keys.set_next_index(index),
                Some(keys) => keys.rebuilt(keys.used(), false),
                None => self.keys_at(&(0..self.len() as u32).collect::<Vec<_>>()),
            };
            keys.set_next_index(index);
            let header = self.header_mut();
            (header.keys, header.list_len) = (Some(keys), 0);
        }
    }

    /// The keys, as a list.
    pub fn key_list(&self) -> Arr {
        match self.keys() {
            None => (0..self.len()).collect(),
            Some(keys) if keys.used() == self.len() => keys.entries().iter().map(|entry| entry.key()).collect(),
            Some(_) => self.slots().map(|(key, _)| key).collect(),
        }
    }
}
