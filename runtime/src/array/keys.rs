//! The key table of a hash array: keys in insertion order, and an index over them.
//!
//! It is counted on its own, so arrays with the same keys (records, copies, mapped arrays) share one.
//!
//! ```text
//! | groups: Group x (mask + 1) | Table | entries: Entry x capacity |
//!                              ^ Keys
//! ```
//! Group `n` lies `n + 1` groups before the table. The groups hold the positions of the live entries, each once. A key
//! that finds its home full goes on by 1, 2, 3... groups, which visits them all.
//!
//! The first entries may be a *run* of consecutive ints, as in an array that counts from 1 or a list that has lost an
//! element. Those are found by subtraction, and are in no group.

mod image;

use std::hash::{BuildHasher, RandomState};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::group::{Group, Probe};
use super::{Key, Site};
use crate::counted::Count;
use crate::string::{hash_bytes, same_bytes, seeded_hash, twins};
use crate::{Str, alloc};

/// The marks that take the place of a string's hash, whose top bit is set.
const INT: u32 = 1;
const REMOVED: u32 = 2;
/// The entries for each group, which leaves a third of its lanes free.
const PER_GROUP: usize = 8;
/// Passing this many full groups makes the table switch to a secret hash.
const LONG_PROBE: u32 = 10;
/// The fixed multipliers of int keys, which are even. `DENSE` keeps neighbours together, so that walking through a large
/// range of keys stays in the cache.
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c16;
const DENSE: u64 = 1 << 56 | 1 << (32 - PER_GROUP.ilog2());
/// A shorter run may be chance, and would only make lookups hard to predict.
const SHORTEST_RUN: usize = 8;
const SMALLEST_DENSE: usize = 1 << 12;
/// `next_index` when no int key has been used.
pub(super) const NO_INDEX: i64 = i64::MIN;
/// Bits of `Table::first`. PHP keeps an array with small, rising keys packed, and any key that it adds to such an array
/// sets the next key, even to a lower one. That shows only after a removal, so the first one looks at the keys.
const SURVEYED: u32 = 1 << 31;
const PACKED_IN_PHP: u32 = 1 << 30;
const MARKS: u32 = SURVEYED | PACKED_IN_PHP;

/// Whether PHP finds room for `index` in a packed array of `count` elements, which has had keys below `next`.
fn stays_packed(index: i64, next: i64, count: usize) -> bool {
    let size = (next.clamp(8, 1 << 32) as u64).next_power_of_two() as i64;
    index < size || (index / 2 < size && size / 2 < count as i64)
}

#[repr(transparent)]
pub(super) struct Keys(NonNull<Table>);

#[repr(C)]
struct Table {
    count: Count,
    mask: u32,
    /// Entries in use, removed ones included. The last is never a removed one.
    used: u32,
    /// No entry before this position is live.
    first: u32,
    next_index: i64,
    /// For int keys. An odd one is secret, and is also the seed for strings.
    multiplier: u64,
    /// Each of the first `run` entries is removed, or has the key `base` plus its position. At most `used`.
    run: u64,
    base: i64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// An int, or an owned `Str`.
    bits: u64,
    mark: u32,
}

impl Entry {
    #[inline(always)]
    fn string(&self) -> Option<&Str> {
        // SAFETY: with a hash for a mark, the bits are a `Str`.
        (self.mark > REMOVED).then(|| unsafe { &*(&raw const self.bits).cast::<Str>() })
    }

    #[inline(always)]
    fn is_int(&self, index: i64) -> bool {
        self.bits == index as u64 && self.mark == INT
    }

    /// The key of a live entry.
    #[inline(always)]
    pub(super) fn key(&self) -> Key<'_> {
        self.string().map_or(Key::Int(self.bits as i64), Key::Str)
    }

    #[inline(always)]
    fn release(&self) {
        if let Some(string) = self.string() {
            // SAFETY: callers give up the entry.
            drop(unsafe { std::ptr::read(string) });
        }
    }
}

impl Keys {
    pub(super) fn with_capacity(capacity: usize) -> Keys {
        let groups = capacity.div_ceil(PER_GROUP).next_power_of_two();
        if groups > 1 << 28 {
            alloc::exhausted(groups.saturating_mul(block_size(1)));
        }
        let block = alloc::allocate(block_size(groups)).cast::<Group>();
        let mask = groups as u32 - 1;
        // SAFETY: the block has room for the groups and the table.
        unsafe {
            if groups == 1 {
                block.write_bytes(0, 1)
            } else {
                block.write_bytes(0, groups)
            }
            let table = block.add(groups).cast();
            table.write(Table {
                count: Count::one(),
                mask,
                used: 0,
                first: 0,
                next_index: NO_INDEX,
                multiplier: SPREAD,
                run: 0,
                base: 0,
            });
            Keys(table)
        }
    }

    /// A table that is one run of `count` keys, with room for `capacity`.
    pub(super) fn consecutive(base: i64, count: usize, capacity: usize) -> Keys {
        let mut keys = Keys::with_capacity(capacity.max(count));
        for position in 0..count {
            let entry = Entry { bits: (base as u64).wrapping_add(position as u64), mark: INT };
            // SAFETY: the table has room for `count`.
            unsafe { keys.entry_ptr(position).write(entry) };
        }
        let table = keys.table_mut();
        (table.used, table.run, table.base) = (count as u32, count as u64, base);
        if count > 0 {
            table.next_index = base.saturating_add(count as i64);
        }
        keys
    }

    #[inline(always)]
    fn table(&self) -> &Table {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn table_mut(&mut self) -> &mut Table {
        debug_assert!(self.count().is_unique());
        // SAFETY: the array makes its table unique before changing it.
        unsafe { self.0.as_mut() }
    }

    #[inline(always)]
    pub(super) fn count(&self) -> &Count {
        &self.table().count
    }

    #[inline(always)]
    pub(super) fn same(&self, other: &Keys) -> bool {
        self.0 == other.0
    }

    #[inline(always)]
    pub(super) fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub(super) fn used(&self) -> usize {
        self.table().used as usize
    }

    #[inline(always)]
    pub(super) fn first(&self) -> usize {
        (self.table().first & !MARKS) as usize
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        (self.table().mask as usize + 1) * PER_GROUP
    }

    #[inline(always)]
    pub(super) fn next_index(&self) -> i64 {
        self.table().next_index
    }

    pub(super) fn set_next_index(&mut self, index: i64) {
        self.table_mut().next_index = index;
    }

    #[inline(always)]
    pub(super) fn entry_ptr(&self, position: usize) -> *mut Entry {
        // SAFETY: callers name an entry of the block, or its end.
        unsafe { self.0.add(1).cast::<Entry>().add(position).as_ptr() }
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry] {
        // SAFETY: the first `used` entries are initialised.
        unsafe { std::slice::from_raw_parts(self.entry_ptr(0), self.used()) }
    }

    #[inline(always)]
    fn group_ptr(&self, number: u32) -> *mut Group {
        // SAFETY: the masked number is that of a group in the block.
        unsafe { self.0.cast::<Group>().sub((number & self.table().mask) as usize + 1).as_ptr() }
    }

    #[inline(always)]
    fn group(&self, number: u32) -> &Group {
        // SAFETY: our reference keeps the block alive.
        unsafe { &*self.group_ptr(number) }
    }

    #[inline(always)]
    fn group_mut(&mut self, number: u32) -> &mut Group {
        // SAFETY: as in `group`; the array makes its table unique before changing it.
        unsafe { &mut *self.group_ptr(number) }
    }

    /// The entry at a position that a group or the run has given.
    #[inline(always)]
    fn indexed(&self, position: usize) -> &Entry {
        debug_assert!(position < self.used());
        // SAFETY: they hold only the positions of entries in use.
        unsafe { &*self.entry_ptr(position) }
    }

    #[inline(always)]
    fn search(&self, probe: Probe, matches: impl Fn(&Entry) -> bool) -> Option<usize> {
        let (mut number, mut step) = (probe.home, 0);
        loop {
            let group = self.group(number);
            for position in group.candidates(probe) {
                if matches(self.indexed(position)) {
                    return Some(position);
                }
            }
            if !group.is_passed_by(probe) || step == self.table().mask {
                return None;
            }
            step += 1;
            number = number.wrapping_add(step);
        }
    }

    #[inline(always)]
    fn is_secret(&self) -> bool {
        self.table().multiplier % 2 == 1
    }

    #[inline(always)]
    fn int_probe(&self, index: i64) -> Probe {
        let product = u128::from(index as u64) * u128::from(self.table().multiplier);
        Probe::of_wide(product as u64 ^ (product >> 64) as u64)
    }

    /// `mark` is the fixed hash of the bytes.
    #[inline(always)]
    fn text_probe<'a>(&self, mark: u32, bytes: impl FnOnce() -> &'a [u8]) -> Probe {
        match self.is_secret() {
            false => Probe::of_narrow(mark),
            true => Probe::of_wide(secret_hash(bytes(), self.table().multiplier)),
        }
    }

    #[inline(always)]
    fn entry_probe(&self, entry: &Entry) -> Probe {
        match entry.string() {
            Some(name) => self.text_probe(entry.mark, || name),
            None => self.int_probe(entry.bits as i64),
        }
    }

    /// Where the run has `index`, or had it until it was removed.
    #[inline(always)]
    pub(super) fn place_in_run(&self, index: i64) -> Option<usize> {
        let position = index.wrapping_sub(self.table().base) as u64;
        (position < self.table().run).then_some(position as usize)
    }

    #[inline(always)]
    fn find_in_run(&self, index: i64) -> Option<usize> {
        self.place_in_run(index).filter(|&position| self.indexed(position).mark != REMOVED)
    }

    /// Makes room in the run for a key that is about to be appended, if it goes on with it.
    #[inline(always)]
    fn extend_run(&mut self, key: Key<'_>) -> bool {
        let (Key::Int(index), table) = (key, self.table_mut()) else { return false };
        if table.used == 0 {
            // A run from any other key is found when the table grows.
            table.base = i64::from(index == 1);
        }
        let goes_on = table.run == u64::from(table.used) && index.wrapping_sub(table.base) as u64 == table.run;
        table.run += u64::from(goes_on);
        goes_on
    }

    /// Finds the run of a table whose groups are empty.
    fn measure_run(&mut self) {
        let base = self.entries().first().map_or(0, |first| first.bits);
        let follows =
            |&(entry, position): &(&Entry, u64)| entry.mark <= REMOVED && entry.bits == base.wrapping_add(position);
        let run = self.entries().iter().zip(0..).take_while(follows).count();
        let run = if run >= SHORTEST_RUN { run } else { 0 };
        let table = self.table_mut();
        (table.base, table.run) = (base as i64, run as u64);
    }

    /// The position of `key`, with the whole search inline.
    #[inline(always)]
    pub(super) fn find(&self, key: Key<'_>) -> Option<usize> {
        match key {
            Key::Int(index) => {
                self.find_in_run(index).or_else(|| self.search(self.int_probe(index), |entry| entry.is_int(index)))
            }
            Key::Str(name) => {
                let mark = name.hash_code();
                self.search(self.text_probe(mark, || name), |entry| entry.mark == mark && entry.string() == Some(name))
            }
        }
    }

    /// The position of an int that is not live in the run. Inline, this tries only the first candidate in its home.
    #[inline(always)]
    pub(super) fn find_scattered(&self, index: i64) -> Option<usize> {
        self.find_scattered_quickly(index).unwrap_or_else(|| find_int_fully(self.0, index))
    }

    #[inline(always)]
    fn find_scattered_quickly(&self, index: i64) -> Option<Option<usize>> {
        self.first_candidate(self.int_probe(index), |entry, _| entry.is_int(index))
    }

    #[inline(always)]
    pub(super) fn find_name(&self, name: &Str) -> Option<usize> {
        match self.find_again(name) {
            // SAFETY: `name` outlives the call.
            None => find_name(self.0, unsafe { crate::lend(name) }),
            found => found,
        }
    }

    /// The position of the string that was looked up last. This is inline, so that each place has its own branch.
    #[inline(always)]
    pub(super) fn find_again(&self, name: &Str) -> Option<usize> {
        let last = twins::recall(name)?;
        self.holds_at(last.position, last.found).then_some(last.position)
    }

    /// The usual cases of [`Keys::find`], which make no call and so save no registers. `None` for the others.
    #[inline(always)]
    pub(super) fn find_quickly(&self, key: Key<'_>) -> Option<Option<usize>> {
        let name = match key {
            Key::Int(index) => return self.find_in_run(index).map(Some).or_else(|| self.find_scattered_quickly(index)),
            Key::Str(name) => name,
        };
        let mark = if name.cached_hash() == 0 { name.fresh_hash() } else { name.cached_hash() };
        let probe = (!self.is_secret()).then(|| Probe::of_narrow(mark))?;
        self.first_candidate(
            probe,
            #[inline(always)]
            |entry, position| {
                let Some(found) = entry.string() else { return false };
                let is_equal = found.address() == name.address() || found.equals_if_short(name) == Some(true);
                if is_equal {
                    twins::remember(name, found, position);
                }
                is_equal
            },
        )
    }

    /// As [`Keys::find_quickly`], for a key that has not just been looked up.
    #[inline(always)]
    pub(super) fn find_first(&self, key: Key<'_>) -> Option<Option<usize>> {
        match key {
            Key::Int(_) => self.find_quickly(key),
            Key::Str(name) => {
                let probe = (!self.is_secret()).then(|| Probe::of_narrow(name.hash_code()))?;
                self.first_candidate(probe, |entry, _| entry.string() == Some(name))
            }
        }
    }

    #[inline(always)]
    fn first_candidate(&self, probe: Probe, matches: impl Fn(&Entry, usize) -> bool) -> Option<Option<usize>> {
        let group = self.group(probe.home);
        match group.candidates(probe).next() {
            Some(position) => matches(self.indexed(position), position).then_some(Some(position)),
            None => (!group.is_passed_by(probe)).then_some(None),
        }
    }

    #[inline(always)]
    fn holds_at(&self, position: usize, string_address: usize) -> bool {
        self.entries().get(position).is_some_and(|entry| entry.bits == string_address as u64 && entry.mark > REMOVED)
    }

    /// The position of this very string, if it is where the site last found it.
    #[inline(always)]
    pub(super) fn find_as_before(&self, name: &Str, site: &Site) -> Option<usize> {
        Some(site.position()).filter(|&position| self.holds_at(position, name.address()))
    }

    #[inline(always)]
    pub(super) fn find_at(&self, name: &Str, site: &Site) -> Option<usize> {
        // SAFETY: `name` outlives the call.
        self.find_as_before(name, site).or_else(|| find_and_remember(self.0, unsafe { crate::lend(name) }, site))
    }

    pub(super) fn find_bytes(&self, bytes: &[u8]) -> Option<usize> {
        let mark = hash_bytes(bytes);
        let matches = |entry: &Entry| entry.mark == mark && entry.string().is_some_and(|name| same_bytes(name, bytes));
        self.search(self.text_probe(mark, || bytes), matches)
    }

    /// Appends a key that is absent, to a unique table with room.
    #[inline(always)]
    pub(super) fn append(&mut self, key: Key<'_>) {
        assert!(self.used() < self.capacity());
        let (position, is_in_run) = (self.used(), self.extend_run(key));
        // SAFETY: just checked.
        unsafe { self.push_entry(key, Str::hash_code) };
        if !is_in_run && !self.link(self.entry_probe(self.indexed(position)), position as u32) {
            self.switch_to_secret_hash();
        }
    }

    /// [`Keys::append`], unless the key's home is full, or it is a string and the hash is secret or not yet known.
    #[inline(always)]
    pub(super) fn append_quickly(&mut self, key: Key<'_>) -> bool {
        let (position, probe) = (
            self.table().used,
            match key {
                Key::Int(index) => self.int_probe(index),
                Key::Str(name) if self.is_secret() || name.cached_hash() == 0 => return false,
                Key::Str(name) => Probe::of_narrow(name.cached_hash()),
            },
        );
        let is_done = (position as usize) < self.capacity()
            && (self.extend_run(key) || self.group_mut(probe.home).insert(probe, position));
        if is_done {
            // SAFETY: just checked.
            unsafe { self.push_entry(key, Str::cached_hash) };
        }
        is_done
    }

    /// # Safety
    /// The table is unique and has room.
    #[inline(always)]
    unsafe fn push_entry(&mut self, key: Key<'_>, hash: fn(&Str) -> u32) {
        if self.table().first & PACKED_IN_PHP != 0 && key != Key::Int(self.next_index()) {
            self.skip_keys(key);
        }
        let (next, table) = (self.entry_ptr(self.used()), self.table_mut());
        let entry = match key {
            Key::Int(index) => {
                table.next_index = table.next_index.max(index.saturating_add(1));
                Entry { bits: index as u64, mark: INT }
            }
            Key::Str(name) => Entry { bits: ManuallyDrop::new(name.clone()).address() as u64, mark: hash(name) },
        };
        table.used += 1;
        // SAFETY: the caller's contract.
        unsafe { next.write(entry) };
    }

    /// False if that took so long that the keys must have been chosen to collide.
    #[inline(always)]
    fn link(&mut self, probe: Probe, position: u32) -> bool {
        let (mut number, mut step) = (probe.home, 0);
        while !self.group_mut(number).insert(probe, position) {
            step += 1;
            number = number.wrapping_add(step);
        }
        step < LONG_PROBE || self.is_secret()
    }

    #[inline(always)]
    fn unlink(&mut self, probe: Probe, position: u32) {
        let (mut number, mut step) = (probe.home, 0);
        while !self.group_mut(number).remove(probe, position) {
            step += 1;
            number = number.wrapping_add(step);
        }
    }

    /// Fills the empty groups from the entries.
    fn link_all(&mut self) {
        for position in self.first().max(self.table().run as usize)..self.used() {
            let entry = self.entries()[position];
            if entry.mark != REMOVED && !self.link(self.entry_probe(&entry), position as u32) {
                return self.switch_to_secret_hash();
            }
        }
    }

    #[cold]
    fn switch_to_secret_hash(&mut self) {
        self.table_mut().multiplier = RandomState::new().hash_one(0) | 1;
        let mask = self.table().mask;
        // SAFETY: the groups start with the one that has the highest number.
        unsafe { self.group_ptr(mask).write_bytes(0, mask as usize + 1) };
        self.link_all();
    }

    /// A unique table with these keys and room for `capacity`, which covers them. Positions change only if `compact`.
    /// A unique `self` is left empty.
    pub(super) fn rebuilt(&mut self, capacity: usize, compact: bool) -> Keys {
        let mut copy = Keys::with_capacity(capacity);
        let Table { next_index, multiplier, first, .. } = *self.table();
        let is_dense = (SMALLEST_DENSE as i64..=copy.capacity() as i64 * 2).contains(&next_index);
        let multiplier = if self.is_secret() {
            multiplier
        } else if is_dense {
            DENSE
        } else {
            SPREAD
        };
        let mut used = 0;
        for entry in self.entries().iter().filter(|entry| !compact || entry.mark != REMOVED) {
            assert!(used < copy.capacity());
            // SAFETY: just checked.
            unsafe { copy.entry_ptr(used).write(*entry) };
            used += 1;
        }
        let table = copy.table_mut();
        (table.next_index, table.multiplier, table.used) = (next_index, multiplier, used as u32);
        table.first = if compact { first & MARKS } else { first };
        if used == 0 && !self.count().is_unique() {
            // PHP's copy of an empty array has no form yet.
            copy.table_mut().first = MARKS;
        }
        if self.count().is_unique() {
            let table = self.table_mut();
            (table.used, table.run) = (0, 0);
        } else {
            copy.entries().iter().filter_map(Entry::string).for_each(|string| string.count().retain());
        }
        copy.measure_run();
        copy.link_all();
        copy
    }

    /// Another key than the next one is about to be added to a table that PHP would keep packed.
    #[cold]
    #[inline(never)]
    fn skip_keys(&mut self, key: Key<'_>) {
        let lowest = self.entries().last().map_or(0, |last| last.bits as i64 + 1);
        match key {
            Key::Int(index) if index >= lowest && stays_packed(index, self.next_index(), self.used()) => {
                self.set_next_index(index)
            }
            _ => self.table_mut().first &= !PACKED_IN_PHP,
        }
    }

    #[cold]
    fn survey(&mut self) {
        let mut next = 0;
        let is_packed = self.entries().iter().enumerate().all(|(count, entry)| {
            let (index, lowest) = (entry.bits as i64, next);
            next = index.saturating_add(1);
            entry.mark == INT && index >= lowest && stays_packed(index, lowest, count)
        });
        self.table_mut().first |= if is_packed { MARKS } else { SURVEYED };
    }

    /// Removes the live entry at `position` from a unique table.
    pub(super) fn remove(&mut self, position: usize) {
        if self.table().first & SURVEYED == 0 {
            self.survey();
        }
        let entry = self.entries()[position];
        if position as u64 >= self.table().run {
            self.unlink(self.entry_probe(&entry), position as u32);
        }
        // SAFETY: the entry is in use.
        unsafe { (*self.entry_ptr(position)).mark = REMOVED };
        entry.release();
        let entries = self.entries();
        let used = entries.iter().rposition(|entry| entry.mark != REMOVED).map_or(0, |last| last + 1);
        let first = (self.first()..used).find(|&position| entries[position].mark != REMOVED).unwrap_or(0);
        let table = self.table_mut();
        (table.used, table.first) = (used as u32, first as u32 | table.first & MARKS);
        table.run = table.run.min(used as u64);
    }

    pub(super) fn freeze(&self, image: &mut crate::frozen::Image) -> usize {
        let groups = (self.table().mask as usize + 1) * size_of::<Group>();
        // SAFETY: the groups start the block, and the entries in use follow the table.
        let at =
            unsafe { image.block(self.0.as_ptr().cast(), groups, size_of::<Table>() + size_of_val(self.entries())) };
        for (entry, at) in self.entries().iter().zip((at + size_of::<Table>()..).step_by(size_of::<Entry>())) {
            if let Some(string) = entry.string().map(|string| image.string(string)) {
                image.point(at, string);
            }
        }
        at
    }

    pub(super) fn make_immortal(&self) {
        if !self.count().is_immortal() {
            self.entries().iter().filter_map(Entry::string).for_each(Str::make_immortal);
            self.count().set(Count::IMMORTAL);
        }
    }
}

fn block_size(groups: usize) -> usize {
    size_of::<Table>() + groups * (size_of::<Group>() + PER_GROUP * size_of::<Entry>())
}

#[cold]
#[inline(never)]
fn secret_hash(bytes: &[u8], seed: u64) -> u64 {
    seeded_hash(bytes, seed)
}

#[cold]
#[inline(never)]
fn find_int_fully(table: NonNull<Table>, index: i64) -> Option<usize> {
    ManuallyDrop::new(Keys(table)).find(Key::Int(index))
}

#[inline(never)]
fn find_name(table: NonNull<Table>, name: ManuallyDrop<Str>) -> Option<usize> {
    ManuallyDrop::new(Keys(table)).find_quickly(Key::Str(&name)).unwrap_or_else(|| find_name_fully(table, name))
}

#[cold]
#[inline(never)]
fn find_name_fully(table: NonNull<Table>, name: ManuallyDrop<Str>) -> Option<usize> {
    ManuallyDrop::new(Keys(table)).find(Key::Str(&name))
}

#[cold]
#[inline(never)]
fn find_and_remember(table: NonNull<Table>, name: ManuallyDrop<Str>, site: &Site) -> Option<usize> {
    let keys = ManuallyDrop::new(Keys(table));
    // The keys of decoded data are equal to the literal, but not the very same strings.
    let is_equal = |entry: &Entry| entry.string().and_then(|found| found.equals_if_short(&name)) == Some(true);
    if keys.entries().get(site.position()).is_some_and(is_equal) {
        return Some(site.position());
    }
    find_name(table, name).inspect(|&position| site.found_at(position))
}

#[inline(never)]
fn free(table: NonNull<Table>) {
    let keys = ManuallyDrop::new(Keys(table));
    keys.entries().iter().for_each(Entry::release);
    let groups = keys.table().mask as usize + 1;
    // SAFETY: the last reference is gone, and the block starts with the groups.
    unsafe { alloc::free(table.cast::<Group>().sub(groups).cast(), block_size(groups)) };
}

impl Clone for Keys {
    #[inline(always)]
    fn clone(&self) -> Keys {
        self.count().retain();
        Keys(self.0)
    }
}

impl Drop for Keys {
    #[inline(always)]
    fn drop(&mut self) {
        if self.count().release() {
            free(self.0);
        }
    }
}
