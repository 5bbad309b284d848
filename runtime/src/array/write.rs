//! Changing arrays. Every method first makes the array unique.
//!
//! The slow paths take and return the block by value, so that a variable holding an array can stay in a register.
//! Callers never store Undef in a slot.

use std::mem::{self, ManuallyDrop};
use std::ptr::NonNull;

use super::keys::Keys;
use super::shapes;
use super::{Arr, HEADER_SLOTS, Header, Key, Site, block_size, free_block};
use crate::{Lent, Str, Value, alloc, lend};

type Block = NonNull<Header>;

/// Runs `change` on the array that owns `block`, and gives the block that it ends up with.
#[inline(always)]
fn changed<T>(block: Block, change: impl FnOnce(&mut Arr) -> T) -> (Block, T) {
    let mut array = ManuallyDrop::new(Arr(block));
    let result = change(&mut array);
    (array.0, result)
}

#[inline(never)]
fn separated(block: Block) -> Block {
    changed(block, |array| array.reallocate(array.end())).0
}

#[inline(never)]
fn with_int_slot(block: Block, index: i64) -> (Block, usize) {
    #[inline(never)]
    fn fully(block: Block, index: i64) -> (Block, usize) {
        changed(block, |array| array.find_or_add(Key::Int(index)))
    }
    let quick = ManuallyDrop::new(Arr(block)).find_or_add_quickly(Key::Int(index));
    quick.map_or_else(|| fully(block, index), |position| (block, position))
}

#[inline(never)]
fn with_name_slot(block: Block, name: Lent<Str>) -> (Block, usize) {
    #[inline(never)]
    fn fully(block: Block, name: Lent<Str>) -> (Block, usize) {
        changed(block, |array| array.find_or_add(Key::Str(&name)))
    }
    let quick = ManuallyDrop::new(Arr(block)).find_or_add_quickly(Key::Str(&name));
    quick.map_or_else(|| fully(block, name), |position| (block, position))
}

#[inline(never)]
fn with_slot_at(block: Block, name: Lent<Str>, site: &Site) -> (Block, usize) {
    changed(block, |array| array.find_or_add_at(&name, site))
}

/// The position is `usize::MAX` if the next key is taken.
#[inline(never)]
fn with_next_slot(block: Block) -> (Block, usize) {
    changed(block, |array| {
        if array.is_packed() {
            array.reserve(1);
            return array.append_null();
        }
        let key = Key::Int(array.next_index());
        if key == Key::Int(i64::MAX) && array.contains(key) { usize::MAX } else { array.find_or_add(key) }
    })
}

/// # Safety
/// `target` has room for the slots, and holds nothing.
#[inline(always)]
unsafe fn copy_slots(slots: &[Value], target: *mut Value) {
    for (offset, slot) in slots.iter().enumerate() {
        // SAFETY: the caller's contract. What is not counted is copied whole, in one move.
        unsafe {
            target.add(offset).copy_from_nonoverlapping(slot, 1);
            if slot.is_reference() {
                std::hint::cold_path();
                // A Ref to the very array that is copied stays one, as in PHP.
                let is_own = slot.plain().as_arr().is_some_and(|array| std::ptr::eq(array.raw_slots(), slots));
                target.add(offset).write(if is_own { slot.clone() } else { slot.copy_slot() });
            } else {
                mem::forget(slot.clone());
            }
        }
    }
}

impl Arr {
    #[inline(always)]
    pub(super) fn header_mut(&mut self) -> &mut Header {
        debug_assert!(self.count().is_unique());
        // SAFETY: callers have made the array unique.
        unsafe { self.0.as_mut() }
    }

    #[inline(always)]
    fn found_mut(&mut self, position: usize) -> &mut Value {
        debug_assert!(self.count().is_unique() && position < self.end());
        // SAFETY: callers have made the array unique, and the position is in use.
        unsafe { &mut *self.slot_ptr(position) }
    }

    #[inline(always)]
    pub(super) fn set_list_len(&mut self, len: usize) {
        let header = self.header_mut();
        (header.list_len, header.len) = (len as u32, len as u32);
    }

    #[inline(always)]
    fn has_room_in_list(&self) -> bool {
        let header = self.header();
        header.count.is_unique() && header.keys.is_none() && header.len < header.capacity
    }

    /// Adds a slot to a unique list that has room, and gives its position.
    #[inline(always)]
    fn append_null(&mut self) -> usize {
        debug_assert!(self.has_room_in_list());
        let position = self.len();
        // SAFETY: the slot is within the capacity.
        unsafe { self.slot_ptr(position).write(Value::NULL) };
        self.set_list_len(position + 1);
        position
    }

    /// Makes the array unique, copying it if it is shared.
    #[inline(always)]
    pub fn separate(&mut self) {
        if !self.count().is_unique() {
            self.0 = separated(self.0);
        }
    }

    /// The slot of `index`, created as null if absent.
    #[inline(always)]
    pub fn slot_int(&mut self, index: i64) -> &mut Value {
        let own = if self.is_in_own_list(index) { Some(index as usize) } else { self.position_in_own_run(index) };
        let position = own.unwrap_or_else(|| self.find_or_add_int(index));
        self.found_mut(position)
    }

    /// [`Arr::slot_int`], laid out for a list that has the index.
    #[inline(always)]
    pub(crate) fn slot_listed(&mut self, index: i64) -> &mut Value {
        let mut position = index as usize;
        if !self.is_in_own_list(index) {
            std::hint::cold_path();
            position = self.find_or_add_int(index);
        }
        self.found_mut(position)
    }

    #[inline(always)]
    fn is_in_own_list(&self, index: i64) -> bool {
        (index as u64) < u64::from(self.header().list_len) && self.count().is_unique()
    }

    #[inline(always)]
    fn position_in_own_run(&self, index: i64) -> Option<usize> {
        self.position_in_run(index).filter(|_| self.count().is_unique())
    }

    #[inline(always)]
    fn find_or_add_int(&mut self, index: i64) -> usize {
        if index as usize == self.len() && self.has_room_in_list() {
            return self.append_null();
        }
        let position;
        (self.0, position) = with_int_slot(self.0, index);
        position
    }

    /// The slot of a string known not to be the decimal form of an int, created as null if absent.
    #[inline(always)]
    pub fn slot_name(&mut self, name: &Str) -> &mut Value {
        let position;
        (self.0, position) = match self.keys_of_unique().and_then(|keys| keys.find_again(name)) {
            Some(position) => (self.0, position),
            // SAFETY: `name` outlives the call.
            None => with_name_slot(self.0, unsafe { lend(name) }),
        };
        self.found_mut(position)
    }

    #[inline(always)]
    fn keys_of_unique(&self) -> Option<&Keys> {
        if self.count().is_unique() { self.keys() } else { None }
    }

    /// [`Arr::slot_name`] for the literal that `site` is used with.
    #[inline(always)]
    pub fn slot_of(&mut self, name: &Str, site: &Site) -> &mut Value {
        let found = self.keys_of_unique().and_then(|keys| keys.find_as_before(name, site));
        let position;
        (self.0, position) = match found {
            Some(position) => (self.0, position),
            // SAFETY: `name` outlives the call.
            None => with_slot_at(self.0, unsafe { lend(name) }, site),
        };
        self.found_mut(position)
    }

    #[inline]
    pub fn slot_str(&mut self, key: &Str) -> &mut Value {
        self.slot(key.into())
    }

    /// The slot of `key`, created as null if absent.
    #[inline(always)]
    pub fn slot(&mut self, key: Key<'_>) -> &mut Value {
        match key {
            Key::Int(index) => self.slot_int(index),
            Key::Str(name) => self.slot_name(name),
        }
    }

    /// The slot of `key` for writing, if it exists.
    #[inline(always)]
    pub fn get_mut(&mut self, key: Key<'_>) -> Option<&mut Value> {
        let position = match key {
            Key::Int(index) if (index as u64) < u64::from(self.header().list_len) => index as usize,
            Key::Int(index) => self.position_in_hash(index)?,
            Key::Str(name) => self.keys()?.find_name(name)?,
        };
        self.separate();
        Some(self.found_mut(position))
    }

    /// The slot of the element at `position`, if there is one.
    pub fn slot_at(&mut self, position: usize) -> Option<&mut Value> {
        self.raw_slots_mut().get_mut(position).filter(|slot| !slot.is_undef())
    }

    /// Makes an element a Ref in all the copies that share this array, and gives it.
    ///
    /// # Safety
    /// No element is borrowed, and the array holds a Ref already, so that every holder allows for them.
    pub(crate) unsafe fn share_in_place(&self, position: usize) -> crate::Ref {
        assert!(position < self.end());
        // SAFETY: the slot is in use, and an array that holds a Ref is on the heap.
        unsafe { (*self.slot_ptr(position)).make_reference() }
    }

    /// Every slot in use, for writing. Those that are Undef stay so, and no other becomes so.
    #[inline]
    pub fn raw_slots_mut(&mut self) -> &mut [Value] {
        self.separate();
        // SAFETY: the array is unique, and slots before `end` are initialised.
        unsafe { std::slice::from_raw_parts_mut(self.slot_ptr(0), self.end()) }
    }

    /// Puts `value` in the slot of `key`, replacing a Ref rather than writing through it.
    #[inline(always)]
    pub fn insert(&mut self, key: Key<'_>, value: Value) {
        drop(mem::replace(self.slot(key), value));
    }

    /// [`Arr::slot`] with the whole search inline, for a loop that adds many keys.
    #[inline(always)]
    pub(crate) fn slot_in_bulk(&mut self, key: Key<'_>) -> &mut Value {
        let position = match key {
            Key::Int(index) => self.find_or_add(Key::Int(index)),
            Key::Str(name) => self.find_or_add(Key::Str(name)),
        };
        self.found_mut(position)
    }

    /// [`Arr::insert`] for names in Rust source.
    pub fn put(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(Key::from(&Str::from(key)), value.into());
    }

    /// A new null slot for `$array[]`, or `None` if the next key is taken (it would pass `PHP_INT_MAX`).
    #[inline(always)]
    pub fn slot_next(&mut self) -> Option<&mut Value> {
        let position;
        if self.has_room_in_list() {
            position = self.append_null();
        } else {
            std::hint::cold_path();
            (self.0, position) = with_next_slot(self.0);
            if position == usize::MAX {
                return None;
            }
        }
        Some(self.found_mut(position))
    }

    /// `$array[] = value`. False, with nothing added, if the next key is taken.
    #[inline(always)]
    #[must_use]
    pub fn try_push(&mut self, value: Value) -> bool {
        self.slot_next().map(|slot| mem::forget(mem::replace(slot, value))).is_some()
    }

    /// Appends to an array known not to have the key `PHP_INT_MAX`, such as a list.
    #[inline(always)]
    pub fn push(&mut self, value: Value) {
        let pushed = self.try_push(value);
        debug_assert!(pushed);
    }

    /// Makes the array unique, with slots for `extra` more elements.
    pub fn reserve(&mut self, extra: usize) {
        let (end, capacity) = (self.end(), self.header().capacity as usize);
        let needed = end.saturating_add(extra);
        if needed > capacity || !self.count().is_unique() {
            let roomy = if self.count().is_unique() { end * 2 } else { end + end / 4 };
            self.reallocate(needed.max(roomy.clamp(4, Arr::MAX_LEN)));
        }
    }

    /// Moves or copies the slots, at the same positions, to a unique block.
    fn reallocate(&mut self, capacity: usize) {
        let end = self.end();
        debug_assert!(end <= capacity);
        let Header { cursor, front, capacity: old_capacity, .. } = *self.header();
        // SAFETY: the new block has room for `end` slots; they are moved if we own the only reference, else copied.
        unsafe {
            if end == 0 && self.is_packed() && self.count().is_immortal() {
                return std::ptr::write(self, Arr::with_capacity(capacity));
            }
            if self.count().is_unique() && front == 0 {
                self.0 = alloc::resize(self.0.cast(), block_size(old_capacity as usize), block_size(capacity)).cast();
                self.header_mut().capacity = capacity as u32;
                return;
            }
            let mut copy = Arr::allocate(capacity, self.len(), self.keys().cloned());
            copy.header_mut().cursor = cursor;
            if self.count().is_unique() {
                copy.slot_ptr(0).copy_from_nonoverlapping(self.slot_ptr(0), end);
                drop(free_block(ManuallyDrop::new(mem::replace(self, copy)).0));
            } else {
                copy_slots(self.raw_slots(), copy.slot_ptr(0));
                *self = copy;
            }
        }
    }

    /// The cases of [`Arr::find_or_add`] that need no call and leave the block where it is.
    #[inline(always)]
    fn find_or_add_quickly(&mut self, key: Key<'_>) -> Option<usize> {
        let keys = self.keys_of_unique()?;
        if let Some(position) = keys.find_quickly(key)? {
            return Some(position);
        }
        let (position, slot) = (keys.used(), self.slot_ptr(keys.used()));
        let Header { len, capacity, keys: Some(keys), .. } = self.header_mut() else { return None };
        (position < *capacity as usize && keys.count().is_unique() && keys.append_quickly(key)).then(|| {
            // SAFETY: the slot is within the capacity.
            unsafe { slot.write(Value::NULL) };
            *len += 1;
            position
        })
    }

    #[inline(always)]
    fn find_or_add(&mut self, key: Key<'_>) -> usize {
        let found = match self.keys() {
            Some(keys) => keys.find(key),
            None => self.position_of(key),
        };
        if let Some(position) = found {
            self.separate();
            return position;
        }
        let Header { count, capacity, keys, .. } = self.header();
        let has_room = |keys: &Keys| keys.count().is_unique() && keys.used() < keys.capacity().min(*capacity as usize);
        if !(count.is_unique() && keys.as_ref().is_some_and(has_room)) {
            return self.make_room_and_add(key);
        }
        self.add(key, None)
    }

    #[inline(always)]
    fn find_or_add_at(&mut self, name: &Str, site: &Site) -> usize {
        // An immortal table is never freed, so its address stands for its keys.
        let shape = self.keys().map_or(self.is_empty().then_some(0), |keys| Some(keys.address()));
        if let Some(known) = site.transition().filter(|known| Some(known.from) == shape) {
            return self.take_shape(name, &known.to);
        }
        if let Some(position) = self.position_of(Key::Str(name)) {
            site.found_at(position);
            self.separate();
            return position;
        }
        match self.transition(name) {
            Some(transition) => {
                site.added_by(transition);
                self.take_shape(name, &transition.to)
            }
            None => self.find_or_add(Key::Str(name)),
        }
    }

    #[inline(always)]
    fn transition(&self, absent: &Str) -> Option<&'static shapes::Transition> {
        let is_record = self.len() == self.end() && (self.is_empty() || !self.is_packed());
        is_record.then(|| shapes::with_key(self.keys(), absent))?
    }

    /// Adds an absent key with a null slot. `shape` is the table that has that key too.
    #[inline(always)]
    fn take_shape(&mut self, name: &Str, shape: &Keys) -> usize {
        /// A record that grows by one key mostly goes on growing.
        const FIELDS: usize = 8;
        if !self.count().is_unique() || self.len() == self.header().capacity as usize {
            self.reallocate((self.len() + 1).next_multiple_of(FIELDS));
        }
        self.add(Key::Str(name), Some(shape.clone()))
    }

    #[inline(never)]
    fn make_room_and_add(&mut self, key: Key<'_>) -> usize {
        if let Key::Str(name) = key
            && let Some(transition) = self.transition(name)
        {
            return self.take_shape(name, &transition.to);
        }
        let stays_list = self.is_packed() && key == Key::Int(self.len() as i64);
        let has_room = |keys: &Keys| keys.count().is_unique() && keys.used() < keys.capacity();
        if !(stays_list || (self.count().is_unique() && self.keys().is_some_and(has_room))) {
            self.make_room_for_key();
        }
        self.reserve(1);
        self.add(key, None)
    }

    /// Adds an absent key with a null slot, to a unique array that has room for both. `shape` is a table that has the key.
    #[inline(always)]
    fn add(&mut self, key: Key<'_>, shape: Option<Keys>) -> usize {
        let position = self.end();
        // SAFETY: the array is unique and has room.
        unsafe { self.slot_ptr(position).write(Value::NULL) };
        let header = self.header_mut();
        header.len += 1;
        match &mut header.keys {
            keys if shape.is_some() => *keys = shape,
            Some(keys) => keys.append(key),
            None => header.list_len += 1,
        }
        position
    }

    /// Makes this a unique hash whose key table is unique and not full.
    #[inline(never)]
    fn make_room_for_key(&mut self) {
        if !self.count().is_unique() {
            self.reserve(if self.is_empty() { 8 } else { 1 });
        }
        let (len, end) = (self.len(), self.end());
        let Some(keys) = &mut self.header_mut().keys else { return self.convert_to_hash() };
        let compact = end - len > len / 8;
        *keys = keys.rebuilt(if compact { len + len / 2 + 1 } else { end + 1 }, compact);
        if compact {
            self.close_gaps(end);
        }
    }

    /// Moves the live slots among the first `end` to the front.
    fn close_gaps(&mut self, end: usize) {
        // SAFETY: the array is unique and these slots are initialised; those left beyond the new end are Undef.
        let slots = unsafe { std::slice::from_raw_parts_mut(self.slot_ptr(0), end) };
        let cursor = slots.iter().take(self.cursor()).filter(|slot| !slot.is_undef()).count();
        let mut kept = 0;
        for position in 0..end {
            if !slots[position].is_undef() {
                slots.swap(kept, position);
                kept += 1;
            }
        }
        self.header_mut().cursor = cursor as u32;
    }

    fn convert_to_hash(&mut self) {
        let keys = Keys::consecutive(0, self.len(), (self.len() + 1).max(self.header().capacity as usize));
        let header = self.header_mut();
        (header.keys, header.list_len) = (Some(keys), 0);
    }

    /// The key table, made unique, of this array made a unique hash. Positions stay.
    fn own_keys(&mut self) -> &mut Keys {
        self.separate();
        if self.is_packed() {
            self.convert_to_hash();
        }
        let keys = self.header_mut().keys.as_mut().expect("converted above");
        if !keys.count().is_unique() {
            *keys = keys.rebuilt(keys.used(), false);
        }
        keys
    }

    /// `unset($array[key])`, giving the slot's contents.
    pub fn remove(&mut self, key: Key<'_>) -> Option<Value> {
        self.position_of(key).map(|position| self.remove_at(position))
    }

    fn remove_at(&mut self, position: usize) -> Value {
        if !self.count().is_unique() || self.keys().is_none_or(|keys| !keys.count().is_unique()) {
            self.own_keys();
        }
        let removed = mem::replace(self.found_mut(position), Value::UNDEF);
        self.header_mut().keys.as_mut().expect("made a hash above").remove(position);
        let end = self.end() as u32;
        let header = self.header_mut();
        header.len -= 1;
        header.cursor = header.cursor.min(end);
        removed
    }

    /// `array_pop`: removes the last element, gives its key back for reuse, and resets the internal pointer.
    #[inline]
    pub fn pop(&mut self) -> Option<Value> {
        let last = self.end().checked_sub(1)?;
        self.separate();
        self.header_mut().cursor = 0;
        if !self.is_packed() {
            let value;
            (self.0, value) = changed(self.0, Arr::pop_hash);
            return Some(value);
        }
        self.set_list_len(last);
        // SAFETY: the slot was in use, and no longer is.
        Some(unsafe { self.slot_ptr(last).read() })
    }

    #[inline(never)]
    fn pop_hash(&mut self) -> Value {
        let last = self.end() - 1;
        let keys = self.own_keys();
        if let Key::Int(index) = keys.entries()[last].key()
            && index == keys.next_index().wrapping_sub(1)
        {
            keys.set_next_index(index);
        }
        self.remove_at(last)
    }

    /// `array_shift`: removes the first element, renumbers int keys, and resets the internal pointer.
    /// Constant time for a list.
    pub fn shift(&mut self) -> Option<Value> {
        let first = self.next_from(0)?.0 - 1;
        if !self.is_packed() {
            let value = self.remove_at(first);
            if self.keys().is_some_and(|keys| keys.next_index() != super::keys::NO_INDEX) {
                let mut renumbered = Arr::with_capacity(self.len());
                self.slots().for_each(|(key, slot)| renumbered.push_or_insert(key, slot.copy_slot()));
                *self = renumbered;
            }
            self.set_cursor(0);
            return Some(value);
        }
        self.separate();
        // SAFETY: the first slot is moved out, then the header moves up over it within the block.
        let value = unsafe {
            let value = self.slot_ptr(0).read();
            self.move_header(self.0.cast::<Value>().add(1));
            value
        };
        self.set_list_len(self.len() - 1);
        let header = self.header_mut();
        (header.capacity, header.front, header.cursor) = (header.capacity - 1, header.front + 1, 0);
        Some(value)
    }

    /// Prepends to an array stored as a list, in amortised constant time, and resets the internal pointer.
    pub fn unshift_packed(&mut self, value: Value) {
        assert!(self.is_packed());
        self.separate();
        let len = self.len();
        if self.header().front == 0 {
            let (front, capacity) = (len / 2 + 1, self.header().capacity as usize);
            self.reallocate(capacity + front);
            // SAFETY: header and slots move up by `front` slots within the block, which grew by as many.
            unsafe {
                let (start, moved) = (self.0.cast::<Value>(), self.0.cast::<Value>().add(front));
                moved.copy_from(start, HEADER_SLOTS + len);
                self.0 = moved.cast();
            }
            let header = self.header_mut();
            (header.capacity, header.front) = (capacity as u32, front as u32);
        }
        // SAFETY: there is a dead slot before the header, which moves down to free a new first slot.
        unsafe {
            self.move_header(self.0.cast::<Value>().sub(1));
            self.slot_ptr(0).write(value);
        }
        self.set_list_len(len + 1);
        let header = self.header_mut();
        (header.capacity, header.front, header.cursor) = (header.capacity + 1, header.front - 1, 0);
    }

    unsafe fn move_header(&mut self, target: NonNull<Value>) {
        // SAFETY: the caller chose a place within the unique block that holds no live slot.
        unsafe { target.copy_from(self.0.cast(), HEADER_SLOTS) };
        self.0 = target.cast();
    }

    /// Adds an element as `array_merge` does: an int key is renumbered, a string key is kept.
    #[inline]
    pub fn push_or_insert(&mut self, key: Key<'_>, value: Value) {
        match key {
            Key::Int(_) => self.push(value),
            Key::Str(_) => self.insert(key, value),
        }
    }

    /// Appends copies of slots, none of them Undef, to an array stored as a list.
    pub fn extend_packed(&mut self, slots: &[Value]) {
        assert!(self.is_packed());
        self.reserve(slots.len());
        let len = self.len();
        // SAFETY: just reserved.
        unsafe { copy_slots(slots, self.slot_ptr(len)) };
        self.set_list_len(len + slots.len());
    }

    /// Drops the keys, leaving a list of the same slots, and resets the internal pointer.
    pub fn renumber(&mut self) {
        self.set_cursor(0);
        if !self.is_packed() {
            self.separate();
            self.close_gaps(self.end());
            self.header_mut().keys = None;
            self.set_list_len(self.len());
        }
    }

    pub fn set_cursor(&mut self, position: usize) {
        if position != self.cursor() {
            self.separate();
            self.header_mut().cursor = position as u32;
        }
    }
}
