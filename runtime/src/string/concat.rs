//! Joining several pieces with one allocation.
//!
//! Parts are written from the last to the first, each as whole windows that end where it does. What that spills before
//! a part is covered by the part before it, and what the first one spills, into the string or its header, is put back.

use std::cell::Cell;

use super::decimal::{decimal_len, digits, padded_digits, write_decimal};
use super::{Header, Str, WINDOW};
use crate::counted::Count;

/// One operand of a concatenation.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Str(&'a Str),
    Int(i64),
}

impl Str {
    #[inline(always)]
    pub fn concat(first: Part<'_>, rest: &[Part<'_>]) -> Str {
        let len = first.len() + total_len(rest);
        if len <= WINDOW
            && let Some(start) = first.word()
            && let Some(word) = joined_word(start, first.len(), rest)
        {
            return Str::from_word(word, len);
        }
        let mut joined = Str::with_capacity(len);
        // SAFETY: the string is unique and has room for all parts.
        unsafe {
            joined.fill(
                len,
                rest,
                #[inline(always)]
                |end| first.write_before(end),
            )
        };
        joined
    }

    /// `self .= parts`, by value so that the caller's variable stays in a register.
    #[inline(always)]
    #[must_use]
    pub fn appended(mut self, parts: &[Part<'_>]) -> Str {
        let (old, added) = (self.len(), total_len(parts));
        if old + added <= WINDOW
            && let Some(word) = self.as_word().and_then(|start| joined_word(start, old, parts))
        {
            return Str::from_word(word, old + added);
        }
        // Reading it from a copy that has just been written would stall.
        let last = self.window_before(old);
        self.reserve(added);
        // SAFETY: just reserved.
        unsafe { self.fill(old + added, parts, |end| end.cast::<[u8; WINDOW]>().sub(1).write(last)) };
        self
    }

    /// For bytes that are no strings.
    pub fn from_slices(slices: &[&[u8]]) -> Str {
        let mut joined = Str::with_capacity(slices.iter().map(|slice| slice.len()).sum());
        slices.iter().for_each(|slice| joined.append(slice));
        joined
    }

    /// Makes the string `len` bytes long, with the parts at its end. `write_start` is told where they begin.
    ///
    /// # Safety
    /// The string is unique and has room. `write_start` leaves the bytes before the parts as they are to be.
    #[inline(always)]
    unsafe fn fill(&mut self, len: usize, parts: &[Part<'_>], write_start: impl FnOnce(*mut u8)) {
        let capacity = self.header().capacity;
        // SAFETY: the parts end within the room, and a window before any of them is in the block.
        unsafe {
            let mut end = self.data().add(len);
            for part in parts.iter().rev() {
                part.write_before(end);
                end = end.sub(part.len());
            }
            write_start(end);
            self.0.write(Header { count: Count::one(), hash: Cell::new(0), len: len as u32, capacity });
        }
    }
}

/// The first `len` bytes of `word` and then the parts, which fit in it. One store makes that a string, so that hashing
/// it as a key does not have to wait for several.
#[inline(always)]
fn joined_word(mut word: u128, mut len: usize, parts: &[Part<'_>]) -> Option<u128> {
    for part in parts {
        // Only an empty part can come after all the bytes.
        word |= part.word()?.wrapping_shl(8 * len as u32);
        len += part.len();
    }
    Some(word)
}

impl Part<'_> {
    #[inline(always)]
    fn len(&self) -> usize {
        match *self {
            Part::Str(string) => string.len(),
            Part::Int(value) => decimal_len(value),
        }
    }

    #[inline(always)]
    fn word(&self) -> Option<u128> {
        match *self {
            Part::Str(string) => string.as_word(),
            Part::Int(value) => Some(digits(value, self.len())?.into()),
        }
    }

    /// # Safety
    /// The part's length, and at least a window, can be written before `end`.
    #[inline(always)]
    unsafe fn write_before(&self, end: *mut u8) {
        let len = self.len();
        // SAFETY: the caller's contract.
        unsafe {
            match *self {
                Part::Str(string) if len > WINDOW => end.sub(len).copy_from_nonoverlapping(string.data(), len),
                Part::Str(string) => end.cast::<[u8; WINDOW]>().sub(1).write(string.window_before(len)),
                Part::Int(value) => match padded_digits(value) {
                    Some(word) => end.cast::<[u8; 8]>().sub(1).write(word.to_le_bytes()),
                    None => write_decimal(value, end.sub(len), len),
                },
            }
        }
    }
}

#[inline(always)]
fn total_len(parts: &[Part<'_>]) -> usize {
    let mut total = 0;
    for part in parts {
        total += part.len();
    }
    total
}
