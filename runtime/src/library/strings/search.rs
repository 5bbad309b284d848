//! Finding and counting.

use super::basic::strtolower;
use super::{ByteSet, find, occurrences};
use crate::library::{invalid, non_empty, offset_within, span};
use crate::{Arr, Context, Key, Result, Str, Value};

/// @php str_contains(string $haystack, string $needle): bool
#[inline]
pub fn str_contains(haystack: &Str, needle: &Str) -> bool {
    find(haystack, needle).is_some()
}

/// @php str_starts_with(string $haystack, string $needle): bool
#[inline]
pub fn str_starts_with(haystack: &Str, needle: &Str) -> bool {
    haystack.starts_with(needle)
}

/// @php str_ends_with(string $haystack, string $needle): bool
#[inline]
pub fn str_ends_with(haystack: &Str, needle: &Str) -> bool {
    haystack.ends_with(needle)
}

/// The start that the offset, which is argument 3, stands for.
#[inline]
pub(crate) fn start_in(cx: &Context, len: usize, offset: i64) -> Result<usize> {
    offset_within(len, offset).ok_or_else(|| invalid(cx, 3, "must be contained in argument #1 ($haystack)"))
}

/// @php strpos(string $haystack, string $needle, int $offset = 0): int|false
/// @returns size|false
pub fn strpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64) -> Result<Value> {
    let start = start_in(cx, haystack.len(), offset)?;
    Ok(Value::or_false(find(&haystack[start..], needle).map(|found| start + found)))
}

/// @special strpos(string $haystack, string $needle): int|false
/// @returns size|false
#[inline]
pub fn strpos_from_start(haystack: &Str, needle: &Str) -> Value {
    Value::or_false(find(haystack, needle))
}

/// After a few candidates it folds ever larger windows, so that the cost follows the distance to the match.
fn find_ignoring_case(haystack: &[u8], needle: &Str) -> Option<usize> {
    let Some(first) = needle.first() else { return Some(0) };
    let mut start = 0;
    for _ in 0..8 {
        start += memchr::memchr2(first.to_ascii_lowercase(), first.to_ascii_uppercase(), &haystack[start..])? + 1;
        if haystack.get(start - 1..start - 1 + needle.len())?.eq_ignore_ascii_case(needle) {
            return Some(start - 1);
        }
    }
    let needle = strtolower(needle);
    let (mut start, mut step) = (start, needle.len() + 256);
    loop {
        let end = haystack.len().min(start + step + needle.len());
        let found = find(&haystack[start..end].to_ascii_lowercase(), &needle);
        if found.is_some() || end == haystack.len() {
            return found.map(|found| start + found);
        }
        (start, step) = (start + step, step * 2);
    }
}

/// @php stripos(string $haystack, string $needle, int $offset = 0): int|false
/// @returns size|false
pub fn stripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64) -> Result<Value> {
    let start = start_in(cx, haystack.len(), offset)?;
    Ok(Value::or_false(find_ignoring_case(&haystack[start..], needle).map(|found| start + found)))
}

/// The last occurrence that starts at or after `bound`, or, if `backwards`, at or before it.
pub(crate) fn find_last(haystack: &[u8], needle: &[u8], bound: usize, backwards: bool) -> Option<usize> {
    let (start, end) = if backwards { (0, haystack.len().min(bound + needle.len())) } else { (bound, haystack.len()) };
    let (window, Some(&first)) = (&haystack[start..end], needle.first()) else { return Some(end) };
    let last_candidate = memchr::memrchr(first, &window[..(window.len() + 1).checked_sub(needle.len())?])?;
    let window = &window[..last_candidate + needle.len()];
    if window.ends_with(needle) { Some(last_candidate) } else { memchr::memmem::rfind(window, needle) }
        .map(|found| start + found)
}

/// @php strrpos(string $haystack, string $needle, int $offset = 0): int|false
/// @returns size|false
pub fn strrpos(cx: &Context, haystack: &Str, needle: &Str, offset: i64) -> Result<Value> {
    Ok(Value::or_false(find_last(haystack, needle, start_in(cx, haystack.len(), offset)?, offset < 0)))
}

/// @php strripos(string $haystack, string $needle, int $offset = 0): int|false
/// @returns size|false
pub fn strripos(cx: &Context, haystack: &Str, needle: &Str, offset: i64) -> Result<Value> {
    let found = strrpos(cx, &strtolower(haystack), &strtolower(needle), offset)?;
    // PHP compares a needle of one byte as a signed number, so that it finds none above 127.
    Ok(if matches!(needle[..], [0x80..=0xff]) { Value::FALSE } else { found })
}

pub(crate) fn side(haystack: &Str, found: Option<usize>, before: bool) -> Value {
    Value::or_false(found.map(|at| haystack.share_or_copy(if before { &haystack[..at] } else { &haystack[at..] })))
}

/// @php strstr(string $haystack, string $needle, bool $before_needle = false): string|false
/// @alias strchr
pub fn strstr(haystack: &Str, needle: &Str, before_needle: bool) -> Value {
    side(haystack, find(haystack, needle), before_needle)
}

/// @php stristr(string $haystack, string $needle, bool $before_needle = false): string|false
pub fn stristr(haystack: &Str, needle: &Str, before_needle: bool) -> Value {
    side(haystack, find_ignoring_case(haystack, needle), before_needle)
}

/// @php strrchr(string $haystack, string $needle, bool $before_needle = false): string|false
pub fn strrchr(haystack: &Str, needle: &Str, before_needle: bool) -> Value {
    side(haystack, memchr::memrchr(needle.first().copied().unwrap_or(0), haystack), before_needle)
}

/// @php strpbrk(string $string, string $characters): string|false
pub fn strpbrk(cx: &Context, string: &Str, characters: &Str) -> Result<Value> {
    if characters.is_empty() {
        return Err(invalid(cx, 2, "must be a non-empty string"));
    }
    let set = ByteSet::of(characters);
    Ok(side(string, string.iter().position(|&byte| set.has(byte)), false))
}

#[inline]
fn run_length(text: &[u8], characters: &[u8], inside: bool) -> i64 {
    let set = ByteSet::of(characters);
    text.iter().position(|&byte| set.has(byte) != inside).unwrap_or(text.len()) as i64
}

/// @php strspn(string $string, string $characters, int $offset = 0, ?int $length = null): int
/// @returns size
pub fn strspn(string: &Str, characters: &Str, offset: i64, length: Option<i64>) -> i64 {
    run_length(&string[span(string.len(), offset, length)], characters, true)
}

/// @php strcspn(string $string, string $characters, int $offset = 0, ?int $length = null): int
/// @returns size
pub fn strcspn(string: &Str, characters: &Str, offset: i64, length: Option<i64>) -> i64 {
    let text = &string[span(string.len(), offset, length)];
    match characters.as_bytes() {
        [byte] => super::find_byte(text, *byte).unwrap_or(text.len()) as i64,
        [a, b] => memchr::memchr2(*a, *b, text).unwrap_or(text.len()) as i64,
        [a, b, c] => memchr::memchr3(*a, *b, *c, text).unwrap_or(text.len()) as i64,
        _ => run_length(text, characters, false),
    }
}

/// @php substr_count(string $haystack, string $needle, int $offset = 0, ?int $length = null): int
/// @returns size
pub fn substr_count(cx: &Context, haystack: &Str, needle: &Str, offset: i64, length: Option<i64>) -> Result<i64> {
    non_empty(cx, 2, needle)?;
    let mut text = &haystack[start_in(cx, haystack.len(), offset)?..];
    if let Some(length) = length {
        let end = offset_within(text.len(), length);
        text = &text[..end.ok_or_else(|| invalid(cx, 4, "must be contained in argument #1 ($haystack)"))?];
    }
    Ok(match needle.as_bytes() {
        [byte] => memchr::memchr_iter(*byte, text).count(),
        _ => occurrences(text, needle).count(),
    } as i64)
}

/// @php count_chars(string $string, int $mode = 0): array|string
/// @returns array<int<0,255>,size>|string
pub fn count_chars(cx: &Context, string: &Str, mode: i64) -> Result<Value> {
    if !(0..=4).contains(&mode) {
        return Err(invalid(cx, 2, "must be between 0 and 4 (inclusive)"));
    }
    let mut counts = [0i64; 256];
    string.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let chosen = (0..=255u8).zip(counts).filter(|&(_, count)| mode == 0 || (count > 0) == (mode % 2 == 1));
    if mode >= 3 {
        return Ok(Str::new(&chosen.map(|(byte, _)| byte).collect::<Vec<_>>()).into());
    }
    let mut table = Arr::new();
    chosen.for_each(|(byte, count)| table.insert(Key::Int(byte.into()), count.into()));
    Ok(table.into())
}

/// @php str_word_count(string $string, int $format = 0, ?string $characters = null): array|int
/// @returns array<size,string>|size
pub fn str_word_count(cx: &Context, string: &Str, format: i64, characters: Option<&Str>) -> Result<Value> {
    if !(0..=2).contains(&format) {
        return Err(invalid(cx, 2, "must be a valid format value"));
    }
    let extra =
        ByteSet::with_ranges(cx, characters.filter(|_| !string.is_empty()).map_or(b"", |characters| characters))?;
    let mut at = usize::from(matches!(string.first(), Some(&byte @ (b'\'' | b'-')) if !extra.has(byte)));
    let end = string.len() - usize::from(string.last() == Some(&b'-') && !extra.has(b'-'));
    let (mut words, mut count) = (Arr::new(), 0);
    let in_word = |byte: &u8| byte.is_ascii_alphabetic() || matches!(byte, b'\'' | b'-') || extra.has(*byte);
    for word in string[at.min(end)..end].split(|byte| !in_word(byte)) {
        if !word.is_empty() {
            if format > 0 {
                words.insert(Key::Int(if format == 1 { count } else { at as i64 }), word.into());
            }
            count += 1;
        }
        at += word.len() + 1;
    }
    Ok(if format == 0 { count.into() } else { words.into() })
}
