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
        Str::joined(parts)
    }

    #[inline(always)]
    pub(super) fn joined(parts: &[Part<'_>]) -> Str {
        let mut joined = Str::with_capacity(total_len(parts));
        // SAFETY: the string is unique and has room for all parts.
        unsafe { joined.append_parts_unchecked(parts) };
        joined
    }

    /// `text . number`, the usual way to make a key.
    #[inline(never)]
    pub fn numbered(text: &[u8], number: i64) -> Str {
        Str::joined(&[Part::Bytes(text), Part::Int(number)])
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
        if !self.count().is_unique() {
            let mut joined = Str::with_capacity(self.len() + total_len(parts));
            // SAFETY: the string is unique and has room for all.
            unsafe {
                joined.append_unchecked(&self);
                joined.append_parts_unchecked(parts);
            }
            return joined;
        }
        self.reserve(total_len(parts));
        // SAFETY: just reserved.
        unsafe { self.append_parts_unchecked(parts) };
        self
    }

    #[inline(always)]
    unsafe fn append_parts_unchecked(&mut self, parts: &[Part<'_>]) {
        let mut len = self.len();
        // SAFETY: the caller reserved `total_len(parts)`.
        unsafe {
            for part in parts {
                match *part {
                    Part::Bytes(bytes) => super::copy_bytes(bytes, self.data().add(len)),
                    Part::Int(value) => write_decimal(value, self.data().add(len), part.len()),
                }
                len += part.len();
            }
            self.set_len(len);
        }
    }
}

/// Writes the digits where they belong: copying them from a buffer would stall on the narrow stores that made them.
///
/// # Safety
/// `target` has room for `len` bytes, the length of `value`.
#[inline(always)]
pub(super) unsafe fn write_decimal(value: i64, target: *mut u8, mut len: usize) {
    static PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut number) = ([[0; 2]; 100], 0);
        while number < 100 {
            pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
            number += 1;
        }
        pairs
    };
    let mut rest = value.unsigned_abs();
    // SAFETY: the sign and the digits take exactly `len` bytes.
    unsafe {
        target.write(b'-');
        while rest >= 100 {
            len -= 2;
            target.add(len).cast::<[u8; 2]>().write(PAIRS[(rest % 100) as usize]);
            rest /= 100;
        }
        let [tens, ones] = PAIRS[rest as usize];
        target.add(len - 1 - usize::from(rest >= 10)).write(tens);
        target.add(len - 1).write(ones);
    }
}

impl Part<'_> {
    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        /// By the highest bit of a number: the fewest digits, and the first number with one more.
        static DIGITS: [(u8, u64); 64] = {
            let (mut table, mut bit) = ([(0, 0); 64], 0);
            while bit < 64 {
                let digits = (1u64 << bit).ilog10() + 1;
                table[bit] = (digits as u8, 10u64.saturating_pow(digits));
                bit += 1;
            }
            table
        };
        match *self {
            Part::Bytes(bytes) => bytes.len(),
            Part::Int(value) => {
                let (digits, next) = DIGITS[(value.unsigned_abs() | 1).ilog2() as usize];
                usize::from(digits) + usize::from(value.unsigned_abs() >= next) + usize::from(value < 0)
            }
        }
    }
}

#[inline(always)]
fn total_len(parts: &[Part<'_>]) -> usize {
    parts.iter().map(Part::len).sum()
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
