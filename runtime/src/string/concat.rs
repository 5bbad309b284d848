//! Joining several pieces with one allocation.

use super::Str;

/// One operand of a concatenation. `&Str`, `&[u8]` and `i64` convert with `into()`.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    Bytes(&'a [u8]),
    Int(i64),
}

impl Str {
    #[inline(never)]
    pub fn concat(parts: &[Part<'_>]) -> Str {
        let mut joined = Str::with_capacity(total_len(parts));
        // SAFETY: the string is unique and has room for all parts.
        unsafe { joined.append_parts_unchecked(parts) };
        joined
    }

    /// `a . b`
    #[inline(never)]
    pub fn concat2(a: &[u8], b: &[u8]) -> Str {
        let mut joined = Str::with_capacity(a.len() + b.len());
        // SAFETY: the string is unique and has room for both.
        unsafe {
            joined.append_unchecked(a);
            joined.append_unchecked(b);
        }
        joined
    }

    /// `self .= parts`, by value so that the caller's variable stays in a register.
    #[inline(never)]
    #[must_use]
    pub fn appended(mut self, parts: &[Part<'_>]) -> Str {
        self.reserve(total_len(parts));
        // SAFETY: just reserved.
        unsafe { self.append_parts_unchecked(parts) };
        self
    }

    #[inline(always)]
    unsafe fn append_parts_unchecked(&mut self, parts: &[Part<'_>]) {
        let mut digits = itoa::Buffer::new();
        for part in parts {
            let bytes = match *part {
                Part::Bytes(bytes) => bytes,
                Part::Int(value) => digits.format(value).as_bytes(),
            };
            // SAFETY: the caller reserved `total_len(parts)`.
            unsafe { self.append_unchecked(bytes) };
        }
    }
}

#[inline(always)]
fn total_len(parts: &[Part<'_>]) -> usize {
    let len = |part: &Part<'_>| match *part {
        Part::Bytes(bytes) => bytes.len(),
        Part::Int(value) => (value.unsigned_abs() | 1).ilog10() as usize + 1 + usize::from(value < 0),
    };
    parts.iter().map(len).sum()
}

impl<'a> From<&'a Str> for Part<'a> {
    #[inline(always)]
    fn from(string: &'a Str) -> Part<'a> {
        Part::Bytes(string)
    }
}

impl<'a> From<&'a [u8]> for Part<'a> {
    #[inline(always)]
    fn from(bytes: &'a [u8]) -> Part<'a> {
        Part::Bytes(bytes)
    }
}

impl From<i64> for Part<'_> {
    #[inline(always)]
    fn from(value: i64) -> Self {
        Part::Int(value)
    }
}
