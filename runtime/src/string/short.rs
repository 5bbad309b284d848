//! Short strings as whole words. Their lengths vary so much that a branch on one is mostly mispredicted.
//!
//! Two *windows* of a string can always be read: its first [`WINDOW`] bytes, even if it is shorter, and the
//! [`WINDOW`] bytes before any of its positions, since the header is that long.

use super::{HEADER, Str};

pub(crate) const WINDOW: usize = 16;
const _: () = assert!(HEADER == WINDOW);

impl Str {
    /// Past the string's end it holds bytes of no meaning.
    #[inline(always)]
    pub(crate) fn first_window(&self) -> [u8; WINDOW] {
        // SAFETY: every block has that many initialised bytes.
        unsafe { self.data().cast::<[u8; WINDOW]>().read() }
    }

    /// Before the string's start it holds the header.
    #[inline(always)]
    pub(super) fn window_before(&self, end: usize) -> [u8; WINDOW] {
        assert!(end <= self.len());
        // SAFETY: the header and the bytes before `end` are initialised, and in one block.
        unsafe { self.0.cast::<u8>().add(end).cast::<[u8; WINDOW]>().read() }
    }

    /// The `len` bytes before `end`, which are a window at most, as the lowest of a word.
    #[inline(always)]
    pub(super) fn word_before(&self, end: usize, len: usize) -> u128 {
        u128::from_le_bytes(self.window_before(end)).wrapping_shr(8 * (WINDOW - len) as u32)
    }

    /// The bytes in little-endian order with zeros after them, unless they are longer than a window.
    #[inline(always)]
    pub(crate) fn as_word(&self) -> Option<u128> {
        const KEPT: &[u128; WINDOW + 1] = &{
            let (mut masks, mut len) = ([u128::MAX; WINDOW + 1], 0);
            while len < WINDOW {
                (masks[len], len) = ((1 << (8 * len)) - 1, len + 1);
            }
            masks
        };
        Some(u128::from_le_bytes(self.first_window()) & KEPT.get(self.len())?)
    }

    /// A new string of the first `len` bytes of `word`.
    #[inline(always)]
    pub(crate) fn from_word(word: u128, len: usize) -> Str {
        assert!(len <= WINDOW);
        let mut string = Str::with_capacity(WINDOW);
        // SAFETY: the string is unique and has room for a window.
        unsafe {
            string.data().cast::<[u8; WINDOW]>().write(word.to_le_bytes());
            string.set_len(len);
        }
        string
    }

    /// `self[start..end]`, shared if it is the whole.
    #[inline(always)]
    pub fn piece(&self, start: usize, end: usize) -> Str {
        let len = end - start;
        match len {
            _ if len == self.len() => self.clone(),
            2..=WINDOW => Str::from_word(self.word_before(end, len), len),
            _ => Str::new(&self[start..end]),
        }
    }

    /// [`Str::piece`] for a `part` of this string's bytes.
    #[inline]
    pub fn share_or_copy(&self, part: &[u8]) -> Str {
        match part.first().and_then(|first| self.element_offset(first)) {
            Some(start) => self.piece(start, start + part.len()),
            None => Str::new(part),
        }
    }

    /// Whether the strings are equal, unless that takes a loop to tell.
    #[inline(always)]
    pub(crate) fn equals_if_short(&self, other: &Str) -> Option<bool> {
        match self.len() {
            len if len != other.len() => Some(false),
            ..=WINDOW => Some(self.as_word() == other.as_word()),
            len if len <= 2 * WINDOW => {
                Some(self.first_window() == other.first_window() && self.window_before(len) == other.window_before(len))
            }
            _ => None,
        }
    }
}

/// [`Str::as_word`] for up to [`WINDOW`] bytes that are no string.
#[inline(always)]
pub(crate) const fn word_of(bytes: &[u8]) -> u128 {
    match bytes.split_first_chunk() {
        Some((low, high)) => u64::from_le_bytes(*low) as u128 | (first_word(high) as u128) << 64,
        None => first_word(bytes) as u128,
    }
}

/// Up to the first 8 bytes in little-endian order, with zeros after them.
#[inline(always)]
pub(crate) const fn first_word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    match (bytes.first_chunk(), bytes.first_chunk(), bytes.last_chunk()) {
        (Some(whole), ..) => u64::from_le_bytes(*whole),
        (_, Some(first), Some(last)) => {
            u32::from_le_bytes(*first) as u64 | (u32::from_le_bytes(*last) as u64) << (8 * (len - 4))
        }
        _ if len == 0 => 0,
        _ => bytes[0] as u64 | (bytes[len / 2] as u64) << (len / 2 * 8) | (bytes[len - 1] as u64) << (8 * (len - 1)),
    }
}

/// `memcpy` without the call for short runs.
///
/// # Safety
/// `target` has room for `source` and does not overlap it.
#[inline(always)]
pub(super) unsafe fn copy_bytes(source: &[u8], target: *mut u8) {
    let (len, source) = (source.len(), source.as_ptr());
    // SAFETY: each branch copies possibly overlapping pieces that together cover exactly `len` bytes.
    unsafe {
        let piece = |at: usize, width: usize| target.add(at).copy_from_nonoverlapping(source.add(at), width);
        if (4..=16).contains(&len) {
            quarters(len).into_iter().for_each(|at| piece(at, 4));
        } else if len > 32 {
            piece(0, len);
        } else if len > 16 {
            [0, len - 16].into_iter().for_each(|at| piece(at, 16));
        } else if len > 0 {
            [0, len / 2, len - 1].into_iter().for_each(|at| piece(at, 1));
        }
    }
}

/// Where four pieces of 4 bytes cover a run of 4 to 16, so that its length costs no branch.
#[inline(always)]
const fn quarters(len: usize) -> [usize; 4] {
    let inner = len >> 3 << 2;
    [0, inner, len - 4 - inner, len - 4]
}

/// `memcmp` for equality without the call for short runs.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    let len = a.len();
    match len {
        _ if len != b.len() => false,
        4..=16 => {
            // SAFETY: the quarters lie within both.
            let quarter = |bytes: &[u8], at: usize| unsafe { bytes.as_ptr().add(at).cast::<u32>().read_unaligned() };
            quarters(len).into_iter().fold(0, |differences, at| differences | quarter(a, at) ^ quarter(b, at)) == 0
        }
        0 => true,
        1..4 => (a[0] ^ b[0]) | (a[len / 2] ^ b[len / 2]) | (a[len - 1] ^ b[len - 1]) == 0,
        17..=32 => a.first_chunk::<16>() == b.first_chunk() && a.last_chunk::<16>() == b.last_chunk(),
        _ => a == b,
    }
}
