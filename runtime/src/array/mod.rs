//! PHP arrays: copy-on-write lists and insertion-ordered hashes.
//!
//! ```text
//! | `front` dead slots | Header | slots: Value x capacity |
//!                      ^ Arr
//! ```
//! A list has no key table: its keys are its positions. A hash pairs slot `n` with entry `n` of its table, and a
//! removed element leaves an Undef slot. Shifting a list moves the header up over the first slot.
//!
//! A *slot* may hold a Ref. The `get*` methods, [`Arr::next_from`] and [`Arr::slots`] give slots (see
//! [`Value::plain`]); [`Arr::iter`], [`Arr::values`] and [`Arr::lookup`] give plain values.

mod bulk;
mod derive;
mod frozen;
mod group;
mod iter;
mod key;
mod keys;
pub(crate) mod shapes;
mod site;
#[cfg(test)]
mod tests;
mod write;

use std::fmt;
use std::ptr::NonNull;

pub(crate) use bulk::{Bulk, KeySet};
pub use iter::Slots;
pub use key::{Key, integer_key};
use keys::Keys;
pub use site::Site;

use crate::counted::{self, Count};
use crate::{Str, Tag, Value, alloc};

#[repr(transparent)]
pub struct Arr(NonNull<Header>);

#[repr(C, align(16))]
struct Header {
    count: Count,
    /// `len` for a list and 0 for a hash, so one comparison tests kind and bounds.
    list_len: u32,
    len: u32,
    capacity: u32,
    keys: Option<Keys>,
    /// The internal pointer: the current element is the first live one from this position on.
    cursor: u32,
    front: u32,
}

const HEADER_SLOTS: usize = size_of::<Header>() / size_of::<Value>();

/// The header of the immortal empty list, without cells.
#[repr(C, align(16))]
struct EmptyHeader([i32; 8]);

static EMPTY: EmptyHeader = EmptyHeader([Count::IMMORTAL, 0, 0, 0, 0, 0, 0, 0]);

impl Arr {
    /// The most elements; asking for more is reported as exhausted memory.
    pub const MAX_LEN: usize = 1 << 30;

    /// The empty array, without allocating.
    #[inline(always)]
    pub const fn new() -> Arr {
        Arr(NonNull::from_ref(&EMPTY).cast())
    }

    /// An empty list with room for `capacity` elements.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Arr {
        Arr::allocate(capacity, 0, None)
    }

    /// An empty hash with room for `capacity` elements.
    pub fn hash_with_capacity(capacity: usize) -> Arr {
        Arr::allocate(capacity, 0, Some(Keys::with_capacity(capacity)))
    }

    /// `[a, b, c]`. No value is Undef.
    #[inline(always)]
    pub fn list<const N: usize>(values: [Value; N]) -> Arr {
        let array = Arr::allocate(N, N, None);
        // SAFETY: the block has room for N slots.
        unsafe { array.slot_ptr(0).cast::<[Value; N]>().write(values) };
        array
    }

    /// `['a' => a, 'b' => b]` with one allocation: the keys are shared with `template`, which has exactly N elements
    /// and has had none removed. No value is Undef.
    #[inline(always)]
    pub fn record<const N: usize>(template: &Arr, values: [Value; N]) -> Arr {
        assert!(template.len() == N && template.end() == N);
        let array = Arr::allocate(N, N, template.keys().cloned());
        // SAFETY: the block has room for N slots.
        unsafe { array.slot_ptr(0).cast::<[Value; N]>().write(values) };
        array
    }

    /// An immortal array with these keys and null values, for [`Arr::record`].
    pub fn template(keys: &[Key<'_>]) -> Arr {
        let mut template = Arr::hash_with_capacity(keys.len());
        keys.iter().for_each(|&key| template.insert(key, Value::NULL));
        template.make_immortal();
        template
    }

    /// A block whose first `len` slots the caller fills before anything reads or drops it.
    #[inline(always)]
    fn allocate(capacity: usize, len: usize, keys: Option<Keys>) -> Arr {
        let header = alloc::allocate(block_size(capacity)).cast();
        let (len, capacity) = (len as u32, capacity as u32);
        let list_len = if keys.is_some() { 0 } else { len };
        // SAFETY: the block is fresh and large enough.
        unsafe { header.write(Header { count: Count::one(), list_len, len, capacity, keys, cursor: 0, front: 0 }) };
        Arr(header)
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn keys(&self) -> Option<&Keys> {
        self.header().keys.as_ref()
    }

    #[inline(always)]
    fn slot_ptr(&self, position: usize) -> *mut Value {
        // SAFETY: callers name a slot of the block, or its end.
        unsafe { self.0.add(1).cast::<Value>().add(position).as_ptr() }
    }

    /// The slot at a position that the list's bounds or the key table vouch for.
    #[inline(always)]
    fn found(&self, position: usize) -> &Value {
        debug_assert!(position < self.end());
        // SAFETY: slots before `end` are initialised.
        unsafe { &*self.slot_ptr(position) }
    }

    /// Every slot in use, with Undef where an element was removed.
    #[inline(always)]
    pub fn raw_slots(&self) -> &[Value] {
        // SAFETY: slots before `end` are initialised.
        unsafe { std::slice::from_raw_parts(self.slot_ptr(0), self.end()) }
    }

    #[inline(always)]
    pub fn count(&self) -> &Count {
        &self.header().count
    }

    /// Identifies the block while it lives.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.header().len as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The position after the last element.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.keys().map_or(self.len(), Keys::used)
    }

    /// The slots of an array stored as a list; empty for a hash.
    #[inline(always)]
    pub fn list_slots(&self) -> &[Value] {
        // SAFETY: the first `list_len` slots are initialised.
        unsafe { std::slice::from_raw_parts(self.slot_ptr(0), self.header().list_len as usize) }
    }

    /// Whether the array is stored as a list, which implies [`Arr::is_list`].
    #[inline(always)]
    pub fn is_packed(&self) -> bool {
        self.keys().is_none()
    }

    /// Whether the keys are 0, 1, 2 and so on, in order.
    #[inline]
    pub fn is_list(&self) -> bool {
        self.is_packed() || self.slots().zip(0..).all(|((key, _), index)| key == Key::Int(index))
    }

    /// Whether both are hashes that share one key table.
    #[inline]
    pub fn shares_keys(&self, other: &Arr) -> bool {
        matches!((self.keys(), other.keys()), (Some(ours), Some(theirs)) if ours.same(theirs))
    }

    #[inline(always)]
    pub fn get_int(&self, index: i64) -> Option<&Value> {
        if (index as u64) < u64::from(self.header().list_len) {
            return Some(self.found(index as usize));
        }
        Some(self.found(self.position_in_hash(index)?))
    }

    /// Asks the slot whether the element is still there, so that the key table's entries stay out of the cache.
    #[inline(always)]
    fn position_in_run(&self, index: i64) -> Option<usize> {
        self.keys()?.place_in_run(index).filter(|&position| !self.found(position).is_undef())
    }

    #[inline(always)]
    fn position_in_hash(&self, index: i64) -> Option<usize> {
        self.position_in_run(index).or_else(|| self.keys()?.find_scattered(index))
    }

    /// [`Arr::get_int`] that is inline only for a list.
    #[inline(always)]
    pub fn get_listed(&self, index: i64) -> Option<&Value> {
        #[cold]
        #[inline(never)]
        fn in_hash(block: NonNull<Header>, index: i64) -> Option<NonNull<Value>> {
            std::mem::ManuallyDrop::new(Arr(block)).get_int(index).map(NonNull::from_ref)
        }
        // SAFETY: the slot is in our block.
        self.list_slots().get(index as usize).or_else(|| in_hash(self.0, index).map(|slot| unsafe { slot.as_ref() }))
    }

    /// Looks up a string known not to be the decimal form of an int.
    #[inline(always)]
    pub fn get_name(&self, name: &Str) -> Option<&Value> {
        Some(self.found(self.keys()?.find_name(name)?))
    }

    /// [`Arr::get_name`] for the literal that `site` is used with.
    #[inline(always)]
    pub fn get_at(&self, name: &Str, site: &Site) -> Option<&Value> {
        Some(self.found(self.keys()?.find_at(name, site)?))
    }

    #[inline]
    pub fn get_str(&self, key: &Str) -> Option<&Value> {
        self.get(key.into())
    }

    #[inline(always)]
    pub fn get(&self, key: Key<'_>) -> Option<&Value> {
        match key {
            Key::Int(index) => self.get_int(index),
            Key::Str(name) => self.get_name(name),
        }
    }

    /// The plain value under the key with these bytes.
    pub fn lookup(&self, key: impl AsRef<[u8]>) -> Option<&Value> {
        self.get_bytes(key.as_ref()).map(Value::plain)
    }

    pub fn get_bytes(&self, key: &[u8]) -> Option<&Value> {
        match integer_key(key) {
            Some(index) => self.get_int(index),
            None => Some(self.found(self.keys()?.find_bytes(key)?)),
        }
    }

    pub fn contains(&self, key: Key<'_>) -> bool {
        self.position_of(key).is_some()
    }

    #[inline(always)]
    pub fn position_of(&self, key: Key<'_>) -> Option<usize> {
        match (self.keys(), key) {
            (Some(_), Key::Int(index)) => self.position_in_hash(index),
            (Some(keys), Key::Str(name)) => keys.find_name(name),
            (None, Key::Int(index)) => usize::try_from(index).ok().filter(|&position| position < self.len()),
            (None, Key::Str(_)) => None,
        }
    }

    /// The key that `[]` would get.
    pub fn next_index(&self) -> i64 {
        match self.keys().map(Keys::next_index) {
            None => self.len() as i64,
            Some(keys::NO_INDEX) => 0,
            Some(index) => index,
        }
    }

    /// The internal pointer, as a position for [`Arr::next_from`].
    pub fn cursor(&self) -> usize {
        self.header().cursor as usize
    }

    /// Stops counting the array and every string and array in it: they are never freed or written again.
    pub fn make_immortal(&self) {
        let mut pending = vec![self];
        while let Some(array) = pending.pop() {
            if !array.count().is_immortal() {
                array.count().set(Count::IMMORTAL);
                array.keys().inspect(|keys| keys.make_immortal());
                array.raw_slots().iter().filter_map(Value::as_str).for_each(Str::make_immortal);
                pending.extend(array.raw_slots().iter().filter_map(Value::as_arr));
            }
        }
    }
}

#[inline(always)]
fn block_size(slots: usize) -> usize {
    if slots > Arr::MAX_LEN {
        alloc::exhausted(slots.saturating_mul(size_of::<Value>()));
    }
    (HEADER_SLOTS + slots) * size_of::<Value>()
}

/// # Safety
/// `block` is an array's, and its last reference is gone.
#[inline(always)]
pub(crate) unsafe fn free(block: NonNull<Count>, mut release: impl FnMut(Value)) {
    let array = std::mem::ManuallyDrop::new(Arr(block.cast()));
    // SAFETY: nothing else can reach the slots or the header.
    unsafe {
        array.raw_slots().iter().filter(|slot| slot.is_counted()).for_each(|slot| release(std::ptr::read(slot)));
        drop(free_block(array.0).keys);
    }
}

/// Frees the memory alone, and gives the header that was in it.
#[inline(always)]
unsafe fn free_block(block: NonNull<Header>) -> Header {
    // SAFETY: the caller owns the block, which starts `front` slots before its header.
    unsafe {
        let header = block.read();
        let (front, capacity) = (header.front as usize, header.capacity as usize);
        alloc::free(block.cast::<Value>().sub(front).cast(), (front + HEADER_SLOTS + capacity) * size_of::<Value>());
        header
    }
}

impl Clone for Arr {
    #[inline(always)]
    fn clone(&self) -> Arr {
        self.count().retain();
        Arr(self.0)
    }
}

impl Drop for Arr {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Arr, self.0.cast()) };
    }
}

impl Default for Arr {
    #[inline(always)]
    fn default() -> Arr {
        Arr::new()
    }
}

impl fmt::Debug for Arr {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.slots()).finish()
    }
}
