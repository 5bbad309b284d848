//! Byte strings.

pub mod basic;
pub mod compare;
pub mod encode;
pub mod escape;
pub mod format;
pub mod html;
pub mod replace;
pub mod scan;
pub mod search;
pub mod similarity;
pub mod split;
pub mod tags;
pub(crate) mod wide;

pub(crate) use wide::mapped;

use crate::string::Builder;
use crate::{Context, Result, Str};

/// A set of bytes.
#[derive(Clone, Copy)]
pub(crate) struct ByteSet([bool; 256]);

impl ByteSet {
    #[inline]
    pub(crate) const fn of(mut bytes: &[u8]) -> ByteSet {
        let mut set = ByteSet([false; 256]);
        while let [byte, rest @ ..] = bytes {
            set.insert(*byte);
            bytes = rest;
        }
        set
    }

    /// A list in which `a..z` is a range, as `trim` takes it.
    #[inline]
    pub(crate) fn with_ranges(cx: &Context, list: &[u8]) -> Result<ByteSet> {
        let mut set = ByteSet::of(b"");
        let mut at = 0;
        while at < list.len() {
            match list[at..] {
                [low, b'.', b'.', high, ..] if low <= high => {
                    (low..=high).for_each(|byte| set.insert(byte));
                    at += 3;
                }
                [b'.', b'.', ..] => warn_of_range(cx, list, at)?,
                _ => set.insert(list[at]),
            }
            at += 1;
        }
        Ok(set)
    }

    #[inline(always)]
    pub(crate) const fn insert(&mut self, byte: u8) {
        self.0[byte as usize] = true;
    }

    #[inline(always)]
    pub(crate) const fn has(&self, byte: u8) -> bool {
        self.0[byte as usize]
    }
}

#[cold]
fn warn_of_range(cx: &Context, list: &[u8], at: usize) -> Result<()> {
    let reason = match (at.checked_sub(1), list.get(at + 2)) {
        (None, _) => ", no character to the left of '..'",
        (_, None) => ", no character to the right of '..'",
        (Some(before), Some(&after)) if list[before] > after => ", '..'-range needs to be incrementing",
        _ => "",
    };
    cx.warn_in_function(format_args!("Invalid '..'-range{reason}"))
}

#[inline]
pub(crate) fn trim_start_by(bytes: &[u8], unwanted: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[bytes.iter().position(|&byte| !unwanted(byte)).unwrap_or(bytes.len())..]
}

#[inline]
pub(crate) fn trim_end_by(bytes: &[u8], unwanted: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| !unwanted(byte)).map_or(0, |last| last + 1)]
}

#[inline]
pub(crate) fn trim_by(bytes: &[u8], unwanted: impl Fn(u8) -> bool) -> &[u8] {
    trim_end_by(trim_start_by(bytes, &unwanted), &unwanted)
}

/// The text before the first `separator`, and that after it if there is one.
#[inline]
pub(crate) fn cut(text: &[u8], separator: u8) -> (&[u8], Option<&[u8]>) {
    let at = wide::len_before(text, move |byte| byte == separator);
    (&text[..at], text.get(at + 1..))
}

/// What C would see of the bytes.
pub(crate) fn before_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..find_byte(bytes, 0).unwrap_or(bytes.len())]
}

#[inline]
pub(crate) fn find_byte(haystack: &[u8], byte: u8) -> Option<usize> {
    // The C library's version has no slow path for short inputs.
    // SAFETY: the pointer is valid for the length.
    let found = unsafe { libc::memchr(haystack.as_ptr().cast(), byte.into(), haystack.len()) };
    (!found.is_null()).then(|| found as usize - haystack.as_ptr() as usize)
}

/// The first occurrence of `needle`, in linear time, and without set-up when it is near.
#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let [first, rest @ ..] = needle else { return Some(0) };
    let starts = &haystack[..haystack.len().checked_sub(rest.len())?];
    let mut at = 0;
    for _ in 0..8 {
        at += find_byte(&starts[at..], *first)? + 1;
        if crate::string::same_bytes(&haystack[at..at + rest.len()], rest) {
            return Some(at - 1);
        }
    }
    find_far(&haystack[at..], needle).map(|found| at + found)
}

#[inline(never)]
fn find_far(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    if haystack.len() > 256 {
        return memchr::memmem::find(haystack, needle);
    }
    // The first byte is common, as it is in most alphabets' UTF-8, so this goes by the last.
    let (&last, start) = needle.split_last()?;
    wide::positions(haystack.get(start.len()..)?, move |byte| byte == last)
        .find(|&at| crate::string::same_bytes(&haystack[at..at + start.len()], start))
}

/// The starts of the non-overlapping occurrences of a non-empty `needle`.
#[inline]
pub(crate) fn occurrences<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let mut at = 0;
    std::iter::from_fn(move || {
        let found =
            at + if let [byte] = needle { find_byte(&haystack[at..], *byte) } else { find(&haystack[at..], needle) }?;
        at = found + needle.len();
        Some(found)
    })
}

/// Copies `text`, letting `rewrite` handle each byte that is `special`. It gets the output and the text from that
/// byte on, and says how many bytes it consumed. With no special byte, the string is shared.
#[inline(always)]
pub(crate) fn rewritten(
    text: &Str,
    special: impl Fn(u8) -> bool + Copy,
    mut rewrite: impl FnMut(&mut Builder, &[u8]) -> usize,
) -> Str {
    let (bytes, mut found) = (text.as_bytes(), wide::positions(text, special));
    let Some(mut at) = found.next() else { return text.clone() };
    let (mut out, mut copied) = (Builder::with_capacity(bytes.len() + bytes.len() / 2 + 32), 0);
    loop {
        if at >= copied {
            out.append_part(text, copied, at);
            copied = at + rewrite(&mut out, &bytes[at..]);
        }
        let Some(next) = found.next() else { break };
        at = next;
    }
    out.append_part(text, copied, bytes.len());
    out.finish()
}

/// Whether `byte` is one of `set`, without a branch.
#[inline(always)]
pub(crate) fn is_any<const N: usize>(byte: u8, set: &[u8; N]) -> bool {
    set.iter().fold(false, |found, &member| found | (byte == member))
}

/// The value of up to `limit` leading digits of `base`, and how many there are.
#[inline(always)]
pub(crate) fn leading_digits(bytes: &[u8], base: u32, limit: usize) -> (u64, usize) {
    let digits = bytes.iter().take(limit).map_while(|&byte| char::from(byte).to_digit(base));
    digits.fold((0, 0), |(value, count), digit| {
        (value.saturating_mul(base.into()).saturating_add(digit.into()), count + 1)
    })
}
