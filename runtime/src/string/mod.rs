//! Byte strings: counted, with a cached hash, changed in place when unique.
//!
//! ```text
//! Str -> | count | hash | len | capacity | bytes ... |      (4 bytes each, then `capacity` bytes)
//! ```
//! A block has at least 16 bytes after its header, and those are initialised whatever the length.

mod builder;
mod concat;
mod decimal;
mod hash;
mod literal;
mod short;
mod shown;
pub(crate) mod twins;

use std::cell::Cell;
use std::fmt;
use std::ptr::NonNull;

pub(crate) use builder::Builder;
pub use concat::Part;
pub(crate) use hash::{hash_bytes, seeded_hash};
pub use literal::{Literal, LiteralBlock};
use short::copy_bytes;
pub(crate) use short::{WINDOW, first_word, same_bytes, word_of};
pub use shown::Shown;

use crate::counted::{self, Count};
use crate::{Tag, alloc};

#[repr(transparent)]
pub struct Str(NonNull<Header>);

#[repr(C)]
struct Header {
    count: Count,
    /// 0 until computed; immortal strings always have it.
    hash: Cell<u32>,
    len: u32,
    /// 0 for immortal strings.
    capacity: u32,
}

const HEADER: usize = size_of::<Header>();

impl Str {
    /// The longest string; asking for more is reported as exhausted memory.
    pub const MAX_LEN: usize = u32::MAX as usize - 4095;

    #[inline]
    pub fn new(bytes: &[u8]) -> Str {
        match bytes {
            [] => Str::empty(),
            [byte] => Str::byte(*byte),
            _ => Str::copied(bytes),
        }
    }

    #[inline(never)]
    fn copied(bytes: &[u8]) -> Str {
        let mut string = Str::with_capacity(bytes.len());
        // SAFETY: the string is unique and has room.
        unsafe { string.append_unchecked(bytes) };
        string
    }

    /// An empty unique string to append to: a `Str` is its own builder.
    #[inline]
    pub fn with_capacity(capacity: usize) -> Str {
        let size = block_size(capacity.max(WINDOW));
        let header = alloc::allocate(size).cast::<Header>();
        let capacity = (size - HEADER) as u32;
        // SAFETY: the block is fresh and large enough.
        unsafe {
            header.write(Header { count: Count::one(), hash: Cell::new(0), len: 0, capacity });
            header.add(1).cast().write([0u8; WINDOW]);
        }
        Str(header)
    }

    /// A unique string of `len` copies of `byte`.
    pub fn filled(byte: u8, len: usize) -> Str {
        let mut string = Str::with_capacity(len);
        string.push_repeated(byte, len);
        string
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    fn data(&self) -> *mut u8 {
        // SAFETY: the bytes follow the header in its block.
        unsafe { self.0.add(1).cast().as_ptr() }
    }

    #[inline(always)]
    pub fn count(&self) -> &Count {
        &self.header().count
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.header().len as usize
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        // SAFETY: the first `len` bytes are initialised, and change only through `&mut self` on a unique string.
        unsafe { std::slice::from_raw_parts(self.data(), self.len()) }
    }

    /// The bytes as text, for what takes only that.
    pub fn lossy(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    /// The fixed hash of the bytes. Its top bit is set.
    #[inline(always)]
    pub fn hash_code(&self) -> u32 {
        match self.cached_hash() {
            0 => compute_hash(self.0),
            hash => hash,
        }
    }

    /// Computes the hash, and keeps it.
    #[inline(always)]
    pub(crate) fn fresh_hash(&self) -> u32 {
        let hash = match self.as_word() {
            Some(word) => hash::hash_word(word, self.len()),
            None => hash_bytes(self),
        };
        self.header().hash.set(hash);
        twins::forget();
        hash
    }

    /// The hash, or 0 if it has not been computed.
    #[inline(always)]
    pub(crate) fn cached_hash(&self) -> u32 {
        self.header().hash.get()
    }

    /// Identifies the block while it lives.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }

    pub(crate) fn freeze(&self, image: &mut crate::frozen::Image) -> usize {
        self.hash_code();
        // SAFETY: the bytes follow the header.
        let at = unsafe { image.block(self.0.as_ptr().cast(), 0, HEADER + self.len().max(WINDOW)) };
        image.set(at + std::mem::offset_of!(Header, capacity), [0; 4]);
        at
    }

    /// Stops counting: the string is never freed or written again.
    pub fn make_immortal(&self) {
        if !self.count().is_immortal() {
            self.hash_code();
            self.count().set(Count::IMMORTAL);
        }
    }

    /// Makes the string unique, with room for `extra` more bytes.
    #[inline(always)]
    pub fn reserve(&mut self, extra: usize) {
        let header = self.header();
        if !header.count.is_unique() || extra > (header.capacity.wrapping_sub(header.len)) as usize {
            // SAFETY: our reference moves to `grow`, and the one it returns takes its place.
            self.0 = unsafe { grow(self.0, extra) };
        }
    }

    /// # Safety
    /// The string is unique, and its first `len` bytes are initialised.
    #[inline(always)]
    unsafe fn set_len(&mut self, len: usize) {
        // SAFETY: the caller's contract.
        let header = unsafe { self.0.as_mut() };
        header.len = len as u32;
        header.hash.set(0);
    }

    /// # Safety
    /// The string is unique and has room for `bytes`.
    #[inline(always)]
    unsafe fn append_unchecked(&mut self, bytes: &[u8]) {
        let len = self.len();
        // SAFETY: the caller's contract.
        unsafe {
            copy_bytes(bytes, self.data().add(len));
            self.set_len(len + bytes.len());
        }
    }

    /// Appends in amortised constant time per byte.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        // SAFETY: just reserved.
        unsafe { self.append_unchecked(bytes) };
    }

    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.append(&[byte]);
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.append(text.as_bytes());
    }

    pub fn push_char(&mut self, character: char) {
        self.push_str(character.encode_utf8(&mut [0; 4]));
    }

    pub fn push_int(&mut self, value: i64) {
        *self = std::mem::take(self).appended(&[Part::Int(value)]);
    }

    pub fn push_repeated(&mut self, byte: u8, count: usize) {
        self.reserve(count);
        let len = self.len();
        // SAFETY: just reserved.
        unsafe {
            self.data().add(len).write_bytes(byte, count);
            self.set_len(len + count);
        }
    }

    /// Grows to `len` bytes by repeating the bytes from `start` on, of which there is at least one.
    pub fn repeat_from(&mut self, start: usize, len: usize) {
        assert!(start < self.len() && self.len() <= len);
        self.reserve(len - self.len());
        let mut filled = self.len();
        // SAFETY: just reserved; each copy takes initialised bytes to just after them.
        unsafe {
            while filled < len {
                let count = (filled - start).min(len - filled);
                self.data().add(filled).copy_from_nonoverlapping(self.data().add(start), count);
                filled += count;
            }
            self.set_len(len);
        }
    }

    pub fn truncate(&mut self, len: usize) {
        if len < self.len() {
            self.reserve(0);
            // SAFETY: the string is now unique, and only shrinks.
            unsafe { self.set_len(len) };
        }
    }

    /// The bytes for writing, copied first if they are shared.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.reserve(0);
        self.header().hash.set(0);
        // SAFETY: the string is now unique.
        unsafe { std::slice::from_raw_parts_mut(self.data(), self.len()) }
    }
}

#[inline(always)]
fn block_size(capacity: usize) -> usize {
    if capacity > Str::MAX_LEN {
        alloc::exhausted(capacity);
    }
    alloc::rounded(HEADER + capacity)
}

#[inline(never)]
fn compute_hash(header: NonNull<Header>) -> u32 {
    std::mem::ManuallyDrop::new(Str(header)).fresh_hash()
}

/// Trades one reference to `header` for a unique string with room for `extra` more bytes.
#[inline(never)]
unsafe fn grow(header: NonNull<Header>, extra: usize) -> NonNull<Header> {
    let old = Str(header);
    let needed = old.len().saturating_add(extra);
    if !old.count().is_unique() {
        let mut copy = std::mem::ManuallyDrop::new(Str::with_capacity(needed));
        // SAFETY: the copy is unique, and has room for the bytes and for a window.
        unsafe {
            match old.len() {
                ..=WINDOW => copy.data().cast::<[u8; WINDOW]>().write(old.first_window()),
                len => copy.data().copy_from_nonoverlapping(old.data(), len),
            }
            copy.set_len(old.len());
        }
        return copy.0;
    }
    let capacity = old.header().capacity as usize;
    std::mem::forget(old);
    let roomy = if capacity < 1 << 16 { capacity * 2 + HEADER } else { capacity + capacity / 2 };
    let size = block_size(needed.max(roomy.min(Str::MAX_LEN)));
    // SAFETY: we own the only reference to the block, whose size this is.
    unsafe {
        let mut moved = alloc::resize(header.cast(), HEADER + capacity, size).cast::<Header>();
        moved.as_mut().capacity = (size - HEADER) as u32;
        // `twins` knows a string that has a hash by its address.
        moved.as_mut().hash.set(0);
        moved
    }
}

/// # Safety
/// `block` is a string's, and its last reference is gone.
#[inline(always)]
pub(crate) unsafe fn free(block: NonNull<Count>) {
    // SAFETY: the caller's contract.
    unsafe { alloc::free(block.cast(), HEADER + block.cast::<Header>().as_ref().capacity as usize) };
}

impl Clone for Str {
    #[inline(always)]
    fn clone(&self) -> Str {
        self.count().retain();
        Str(self.0)
    }
}

impl Drop for Str {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Str, self.0.cast()) };
    }
}

impl Default for Str {
    #[inline(always)]
    fn default() -> Str {
        Str::empty()
    }
}

impl std::ops::Deref for Str {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Str {
    #[inline(always)]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Str) -> bool {
        self.0 == other.0 || self.equals_if_short(other).unwrap_or_else(|| self[..] == other[..])
    }
}

impl Eq for Str {}

impl std::hash::Hash for Str {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.as_bytes().hash(state);
    }
}

impl From<&[u8]> for Str {
    #[inline]
    fn from(bytes: &[u8]) -> Str {
        Str::new(bytes)
    }
}

impl From<&str> for Str {
    #[inline]
    fn from(text: &str) -> Str {
        Str::new(text.as_bytes())
    }
}

impl From<String> for Str {
    fn from(text: String) -> Str {
        Str::new(text.as_bytes())
    }
}

impl From<i64> for Str {
    fn from(value: i64) -> Str {
        if (0..10).contains(&value) { Str::byte(b'0' + value as u8) } else { Str::concat(Part::Int(value), &[]) }
    }
}

impl Str {
    /// Makes `write!(string, ...)` work without a result to check: appending cannot fail.
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        struct Sink<'a>(&'a mut Str);
        impl fmt::Write for Sink<'_> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0.push_str(text);
                Ok(())
            }
        }
        let _ = fmt::write(&mut Sink(self), arguments);
    }
}

impl fmt::Display for Str {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Shown(self).fmt(out)
    }
}

impl fmt::Debug for Str {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\"{}\"", self.escape_ascii())
    }
}
