//! Writing a new string in a hot loop.

use std::fmt;

use super::concat::write_decimal;
use super::{Part, Str, copy_bytes};

/// A unique string whose length and capacity are kept outside its block, so that they can stay in registers.
pub struct Builder {
    string: Str,
    len: usize,
    capacity: usize,
}

impl Builder {
    #[inline(always)]
    pub fn with_capacity(capacity: usize) -> Builder {
        let string = Str::with_capacity(capacity);
        Builder { capacity: string.header().capacity as usize, len: 0, string }
    }

    #[inline(always)]
    fn reserve(&mut self, extra: usize) {
        if extra > self.capacity - self.len {
            self.string = grown(std::mem::take(&mut self.string), self.len, extra);
            self.capacity = self.string.header().capacity as usize;
        }
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        // SAFETY: the string is unique and has room.
        unsafe { copy_bytes(bytes, self.string.data().add(self.len)) };
        self.len += bytes.len();
    }

    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        self.append(&[byte]);
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        self.append(text.as_bytes());
    }

    #[inline]
    pub fn push_char(&mut self, character: char) {
        self.push_str(character.encode_utf8(&mut [0; 4]));
    }

    #[inline]
    pub fn push_int(&mut self, value: i64) {
        let len = Part::Int(value).len();
        self.reserve(len);
        // SAFETY: just reserved.
        unsafe { write_decimal(value, self.string.data().add(self.len), len) };
        self.len += len;
    }

    #[inline]
    pub fn write_fmt(&mut self, arguments: fmt::Arguments<'_>) {
        self.push_str(&fmt::format(arguments));
    }

    #[inline(always)]
    pub fn finish(mut self) -> Str {
        // SAFETY: the string is unique, and `len` bytes have been written.
        unsafe { self.string.set_len(self.len) };
        self.string
    }
}

#[cold]
fn grown(mut string: Str, len: usize, extra: usize) -> Str {
    // SAFETY: the builder's string is unique, and `len` bytes have been written.
    unsafe { string.set_len(len) };
    string.reserve(extra);
    string
}
