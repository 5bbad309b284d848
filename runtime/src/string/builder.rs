//! Writing a new string in a hot loop.

use std::fmt;
use std::mem::MaybeUninit;

use super::decimal::{decimal_len, digits, write_decimal};
use super::{Str, WINDOW, copy_bytes};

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

    /// Appends several pieces with one check for room.
    #[inline(always)]
    pub fn append_all<const N: usize>(&mut self, pieces: [&[u8]; N]) {
        self.reserve(pieces.iter().map(|piece| piece.len()).sum());
        let (target, mut len) = (self.string.data(), self.len);
        for piece in pieces {
            // SAFETY: just reserved.
            unsafe { copy_bytes(piece, target.add(len)) };
            len += piece.len();
        }
        self.len = len;
    }

    /// Appends a string between two bytes, with one check for room.
    #[inline(always)]
    pub fn append_between(&mut self, open: u8, string: &Str, close: u8) {
        let len = string.len();
        self.reserve(len.max(WINDOW) + 2);
        // SAFETY: just reserved.
        unsafe {
            let target = self.string.data().add(self.len);
            target.write(open);
            match len {
                ..=WINDOW => target.add(1).cast::<[u8; WINDOW]>().write(string.first_window()),
                _ => target.add(1).copy_from_nonoverlapping(string.data(), len),
            }
            target.add(1 + len).write(close);
        }
        self.len += len + 2;
    }

    /// Appends the first `len` of `bytes` with one store.
    #[inline(always)]
    pub fn append_first<const N: usize>(&mut self, bytes: [u8; N], len: usize) {
        self.reserve(N);
        // SAFETY: the string is unique and has room.
        unsafe { self.string.data().add(self.len).cast::<[u8; N]>().write(bytes) };
        self.len += len.min(N);
    }

    /// [`Builder::append`] without a branch on the length of a short string.
    #[inline(always)]
    pub fn append_str(&mut self, string: &Str) {
        match string.len() <= WINDOW && self.capacity - self.len >= WINDOW {
            true => self.append_first(string.first_window(), string.len()),
            false => self.append(string),
        }
    }

    /// Appends `text[start..end]`, without a branch on its length if that is short.
    #[inline(always)]
    pub fn append_part(&mut self, text: &Str, start: usize, end: usize) {
        let len = end - start;
        match text[start..].first_chunk::<32>() {
            _ if self.capacity - self.len < 32 => self.append(&text[start..end]),
            Some(window) if len <= 32 => self.append_first(*window, len),
            None if len <= WINDOW => self.append_first(text.word_before(end, len).to_le_bytes(), len),
            _ => self.append(&text[start..end]),
        }
    }

    /// Appends the first `step` bytes of up to `count` blocks, until one is `None`, and says how many there were.
    #[inline(always)]
    pub fn append_blocks<const N: usize>(
        &mut self,
        count: usize,
        step: usize,
        mut block: impl FnMut(usize) -> Option<[u8; N]>,
    ) -> usize {
        assert!(step <= N);
        self.reserve(count.saturating_mul(step).saturating_add(N - step));
        let (target, mut done) = (self.string.data().wrapping_add(self.len), 0);
        while done < count
            && let Some(bytes) = block(done)
        {
            // SAFETY: just reserved.
            unsafe { target.add(done * step).cast::<[u8; N]>().write(bytes) };
            done += 1;
        }
        self.len += done * step;
        done
    }

    /// Appends up to three bytes for each of `bytes`: `form` gives them, and then how many.
    #[inline(always)]
    pub fn append_forms(&mut self, bytes: &[u8], form: impl Fn(u8) -> [u8; 4]) {
        self.reserve(bytes.len() * 3 + 1);
        let (target, mut len) = (self.string.data(), self.len);
        for &byte in bytes {
            let form = form(byte);
            // SAFETY: each step moves on by three bytes at most, and one more is reserved.
            unsafe { target.add(len).cast::<[u8; 4]>().write(form) };
            len += usize::from(form[3] & 3);
        }
        self.len = len;
    }

    /// Appends `len` bytes that `fill` writes.
    ///
    /// # Safety
    /// It writes them all.
    #[inline(always)]
    pub unsafe fn append_with(&mut self, len: usize, fill: impl FnOnce(&mut [MaybeUninit<u8>])) {
        self.reserve(len);
        // SAFETY: just reserved.
        fill(unsafe { std::slice::from_raw_parts_mut(self.string.data().add(self.len).cast(), len) });
        self.len += len;
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// For the rarer things that only a string can do.
    #[inline]
    pub fn as_string<T>(&mut self, change: impl FnOnce(&mut Str) -> T) -> T {
        // SAFETY: the string is unique, and `len` bytes have been written.
        unsafe { self.string.set_len(self.len) };
        let result = change(&mut self.string);
        self.string.reserve(0);
        (self.len, self.capacity) = (self.string.len(), self.string.header().capacity as usize);
        result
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

    #[inline(always)]
    pub fn push_int(&mut self, value: i64) {
        let len = decimal_len(value);
        if let Some(word) = digits(value, len) {
            return self.append_first(word.to_le_bytes(), len);
        }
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
