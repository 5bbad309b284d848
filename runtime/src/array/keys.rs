//! The key table of a hash array: keys in insertion order, and a chained index over them.
//!
//! It is counted on its own, so arrays with the same keys (records, copies, mapped arrays) share one.
//!
//! ```text
//! | buckets: u32 x (mask + 1) | Table | entries: Entry x capacity |
//!                             ^ Keys
//! ```
//! Bucket `n` lies `n + 1` words before the table. Buckets and `next` hold a position or `NONE`.

use std::hash::{BuildHasher, RandomState};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use super::Key;
use crate::counted::Count;
use crate::string::{hash_bytes, same_bytes, seeded_hash};
use crate::{Str, alloc};

const NONE: u32 = u32::MAX;
/// The marks that take the place of a string's hash, whose top bit is set.
const INT: u32 = 1;
const REMOVED: u32 = 2;
/// A chain this long makes the table switch to a secret hash.
const LONG_CHAIN: usize = 12;
/// `next_index` when no int key has been used.
pub(super) const NO_INDEX: i64 = i64::MIN;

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
    /// 0 while the fixed hashes are used.
    seed: u64,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// An int, or an owned `Str`.
    bits: u64,
    mark: u32,
    next: u32,
}

impl Entry {
    #[inline(always)]
    fn string(&self) -> Option<&Str> {
        // SAFETY: with a hash for a mark, the bits are a `Str`.
        (self.mark > REMOVED).then(|| unsafe { &*(&raw const self.bits).cast::<Str>() })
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
        let buckets = capacity.max(4).next_power_of_two() * 2;
        if buckets > 1 << 31 {
            alloc::exhausted(block_size(buckets));
        }
        let block = alloc::allocate(block_size(buckets)).cast::<u32>();
        let mask = buckets as u32 - 1;
        // SAFETY: the block has room for the buckets and the table.
        unsafe {
            block.write_bytes(0xff, buckets);
            let table = block.add(buckets).cast();
            table.write(Table { count: Count::one(), mask, used: 0, first: 0, next_index: NO_INDEX, seed: 0 });
            Keys(table)
        }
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
        self.table().first as usize
    }

    #[inline(always)]
    pub(super) fn capacity(&self) -> usize {
        (self.table().mask as usize).div_ceil(2)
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
        self.0.as_ptr().wrapping_add(1).cast::<Entry>().wrapping_add(position)
    }

    #[inline(always)]
    pub(super) fn entries(&self) -> &[Entry] {
        // SAFETY: the first `used` entries are initialised.
        unsafe { std::slice::from_raw_parts(self.entry_ptr(0), self.used()) }
    }

    #[inline(always)]
    fn bucket(&self, hash: u32) -> *mut u32 {
        self.0.as_ptr().cast::<u32>().wrapping_sub((hash & self.table().mask) as usize + 1)
    }

    /// Walks the chain of `hash`; on a miss, gives the chain's length.
    #[inline(always)]
    fn search(&self, hash: u32, matches: impl Fn(&Entry) -> bool) -> Result<usize, usize> {
        // SAFETY: the bucket is in the block, and chains hold only positions of live entries.
        unsafe {
            let mut position = *self.bucket(hash);
            let mut length = 0;
            while position != NONE {
                let entry = &*self.entry_ptr(position as usize);
                if matches(entry) {
                    return Ok(position as usize);
                }
                position = entry.next;
                length += 1;
            }
            Err(length)
        }
    }

    #[inline(always)]
    fn hash_of(&self, key: Key<'_>) -> u32 {
        match (self.table().seed, key) {
            (0, Key::Int(index)) => index as u32,
            (0, Key::Str(name)) => name.hash_code(),
            (seed, Key::Int(index)) => secret_hash(&index.to_le_bytes(), seed),
            (seed, Key::Str(name)) => secret_hash(name, seed),
        }
    }

    /// The position of `key`, or the length of the chain that it would join.
    #[inline(always)]
    pub(super) fn locate(&self, key: Key<'_>) -> Result<usize, usize> {
        let hash = self.hash_of(key);
        match key {
            Key::Int(index) => self.search(hash, |entry| entry.bits == index as u64 && entry.mark == INT),
            Key::Str(name) => {
                let mark = name.hash_code();
                self.search(hash, |entry| entry.mark == mark && entry.string() == Some(name))
            }
        }
    }

    #[inline(always)]
    pub(super) fn find_int(&self, index: i64) -> Option<usize> {
        match self.table().seed {
            0 => self.search(index as u32, |entry| entry.bits == index as u64 && entry.mark == INT).ok(),
            _ => find_int_fully(self.0, index),
        }
    }

    /// Inline, this tries only the head of the chain, and only for the very same string.
    #[inline(always)]
    pub(super) fn find_name(&self, name: &Str) -> Option<usize> {
        // SAFETY: `name` outlives the call.
        self.find_same(name).or_else(|| find_name_fully(self.0, unsafe { crate::lend(name) }))
    }

    /// The position of this very string, if it is at the head of its chain.
    #[inline(always)]
    pub(super) fn find_same(&self, name: &Str) -> Option<usize> {
        let hash = name.cached_hash();
        // SAFETY: as in `search`.
        unsafe {
            let position = *self.bucket(hash);
            let entry = (position != NONE).then(|| &*self.entry_ptr(position as usize))?;
            (entry.bits == name.address() as u64 && entry.mark == hash).then_some(position as usize)
        }
    }

    pub(super) fn find_bytes(&self, bytes: &[u8]) -> Option<usize> {
        let (mark, seed) = (hash_bytes(bytes), self.table().seed);
        let hash = if seed == 0 { mark } else { secret_hash(bytes, seed) };
        self.search(hash, |entry| entry.mark == mark && entry.string().is_some_and(|name| same_bytes(name, bytes))).ok()
    }

    /// Appends a key that is absent, to a unique table with room. `chain` is what `locate` said.
    #[inline(always)]
    pub(super) fn append(&mut self, key: Key<'_>, chain: usize) {
        assert!(self.used() < self.capacity());
        let (bits, mark) = match key {
            Key::Int(index) => {
                let table = self.table_mut();
                table.next_index = table.next_index.max(index.saturating_add(1));
                (index as u64, INT)
            }
            Key::Str(name) => (ManuallyDrop::new(name.clone()).address() as u64, name.hash_code()),
        };
        self.link(Entry { bits, mark, next: NONE }, self.hash_of(key));
        if chain >= LONG_CHAIN && self.table().seed == 0 {
            self.switch_to_secret_hash();
        }
    }

    #[inline(always)]
    fn link(&mut self, entry: Entry, hash: u32) {
        let position = self.table().used;
        // SAFETY: callers leave room for one more entry.
        unsafe {
            let next = self.bucket(hash).replace(position);
            self.entry_ptr(position as usize).write(Entry { next, ..entry });
        }
        self.table_mut().used += 1;
    }

    /// Adds an entry of another table, or an earlier state of this one, without counting its string.
    #[inline(always)]
    fn relink(&mut self, entry: Entry) {
        if entry.mark == REMOVED {
            // SAFETY: callers leave room for one more entry.
            unsafe { self.entry_ptr(self.used()).write(entry) };
            self.table_mut().used += 1;
        } else if entry.mark != INT && self.table().seed == 0 {
            self.link(entry, entry.mark);
        } else {
            self.link(entry, self.hash_of(entry.key()));
        }
    }

    /// Makes an empty table use the hash function of `other`.
    pub(super) fn hash_like(&mut self, other: &Keys) {
        self.table_mut().seed = other.table().seed;
    }

    #[cold]
    fn switch_to_secret_hash(&mut self) {
        self.table_mut().seed = RandomState::new().hash_one(0) | 1;
        *self = self.rebuilt(self.capacity(), false);
    }

    /// A unique table with these keys and room for `capacity`, which covers them. Positions change only if `compact`.
    /// A unique `self` is left empty.
    pub(super) fn rebuilt(&mut self, capacity: usize, compact: bool) -> Keys {
        let mut copy = Keys::with_capacity(capacity);
        let Table { next_index, seed, first, .. } = *self.table();
        let table = copy.table_mut();
        (table.next_index, table.seed, table.first) = (next_index, seed, if compact { 0 } else { first });
        let shared = !self.count().is_unique();
        for entry in self.entries().iter().filter(|entry| !compact || entry.mark != REMOVED) {
            assert!(copy.used() < copy.capacity());
            if shared && let Some(string) = entry.string() {
                string.count().retain();
            }
            copy.relink(*entry);
        }
        if !shared {
            self.table_mut().used = 0;
        }
        copy
    }

    /// Removes the live entry at `position` from a unique table.
    pub(super) fn remove(&mut self, position: usize) {
        let entry = self.entries()[position];
        // SAFETY: a live entry is on the chain of its hash, so the walk ends at it.
        unsafe {
            let mut link = self.bucket(self.hash_of(entry.key()));
            while *link as usize != position {
                link = &raw mut (*self.entry_ptr(*link as usize)).next;
            }
            *link = entry.next;
            (*self.entry_ptr(position)).mark = REMOVED;
        }
        entry.release();
        let entries = self.entries();
        let used = entries.iter().rposition(|entry| entry.mark != REMOVED).map_or(0, |last| last + 1);
        let first = (self.first()..used).find(|&position| entries[position].mark != REMOVED).unwrap_or(0);
        let table = self.table_mut();
        (table.used, table.first) = (used as u32, first as u32);
    }

    pub(super) fn make_immortal(&self) {
        if !self.count().is_immortal() {
            self.entries().iter().filter_map(Entry::string).for_each(Str::make_immortal);
            self.count().set(Count::IMMORTAL);
        }
    }
}

fn block_size(buckets: usize) -> usize {
    buckets * size_of::<u32>() + size_of::<Table>() + buckets / 2 * size_of::<Entry>()
}

#[inline(never)]
fn secret_hash(bytes: &[u8], seed: u64) -> u32 {
    seeded_hash(bytes, seed) as u32
}

#[cold]
#[inline(never)]
fn find_int_fully(table: NonNull<Table>, index: i64) -> Option<usize> {
    ManuallyDrop::new(Keys(table)).locate(Key::Int(index)).ok()
}

#[inline(never)]
fn find_name_fully(table: NonNull<Table>, name: ManuallyDrop<Str>) -> Option<usize> {
    ManuallyDrop::new(Keys(table)).locate(Key::Str(&name)).ok()
}

#[inline(never)]
fn free(table: NonNull<Table>) {
    let keys = ManuallyDrop::new(Keys(table));
    keys.entries().iter().for_each(Entry::release);
    let buckets = keys.table().mask as usize + 1;
    // SAFETY: the last reference is gone, and the block starts with the buckets.
    unsafe { alloc::free(table.cast::<u32>().sub(buckets).cast(), block_size(buckets)) };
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
