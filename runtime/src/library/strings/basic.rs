//! Length, parts, case, trimming and padding.

use super::{ByteSet, mapped, trim_by, trim_end_by, trim_start_by, wide};
use crate::library::{deprecated, invalid, non_empty, non_negative, span};
use crate::string::WINDOW;
use crate::{Context, Result, Str, ops};

constants! {
    STR_PAD_LEFT = 0, STR_PAD_RIGHT = 1, STR_PAD_BOTH = 2,
}

/// @php strlen(string $string): int
/// @returns size
#[inline(always)]
pub fn strlen(string: &Str) -> i64 {
    string.len() as i64
}

/// @php ord(string $character): int
/// @returns int<0,255>
pub fn ord(cx: &Context, character: &Str) -> Result<i64> {
    ord_of_byte(character).map_or_else(|| ord_of_other(cx, character.first().copied()), Ok)
}

/// @special ord(string $character): int
/// @effects declines
#[inline(always)]
pub fn ord_of_byte(character: &Str) -> Option<i64> {
    if let [byte] = character.as_bytes() { Some((*byte).into()) } else { None }
}

/// @special chr(int $codepoint): string
/// @effects declines
#[inline(always)]
pub fn chr_of_byte(codepoint: i64) -> Option<Str> {
    codepoint.try_into().ok().map(Str::byte)
}

#[cold]
fn ord_of_other(cx: &Context, first: Option<u8>) -> Result<i64> {
    let message = match first {
        None => "Providing an empty string is deprecated",
        Some(_) => "Providing a string that is not one byte long is deprecated. Use ord($str[0]) instead",
    };
    deprecated(cx, message).map(|()| first.unwrap_or(0).into())
}

/// @php chr(int $codepoint): string
pub fn chr(cx: &Context, codepoint: i64) -> Result<Str> {
    if !(0..=255).contains(&codepoint) {
        deprecated(
            cx,
            "Providing a value not in-between 0 and 255 is deprecated, this is because a byte value must be in the \
             [0, 255] interval. The value used will be constrained using % 256",
        )?;
    }
    Ok(Str::byte(codepoint as u8))
}

/// @php substr(string $string, int $offset, ?int $length = null): string
#[inline]
pub fn substr(string: &Str, offset: i64, length: Option<i64>) -> Str {
    let span = span(string.len(), offset, length);
    string.piece(span.start, span.end)
}

/// Flips the case of the letters from `a` on, which is `a` or `A`.
#[inline(always)]
fn with_flipped(string: &Str, a: u8) -> Str {
    let is_letter = move |byte: u8| byte.wrapping_sub(a) < 26;
    let flip = move |byte: u8| byte ^ (u8::from(is_letter(byte)) << 5);
    match wide::len_before(string, is_letter) < string.len() {
        true if string.len() <= WINDOW => {
            Str::from_word(u128::from_le_bytes(string.first_window().map(flip)), string.len())
        }
        true => mapped(string, flip),
        false => string.clone(),
    }
}

/// @php strtolower(string $string): string
pub fn strtolower(string: &Str) -> Str {
    with_flipped(string, b'A')
}

/// @php strtoupper(string $string): string
pub fn strtoupper(string: &Str) -> Str {
    with_flipped(string, b'a')
}

/// @php ucfirst(string $string): string
pub fn ucfirst(mut string: Str) -> Str {
    if string.first().is_some_and(u8::is_ascii_lowercase) {
        string.bytes_mut()[0].make_ascii_uppercase();
    }
    string
}

/// @php lcfirst(string $string): string
pub fn lcfirst(mut string: Str) -> Str {
    if string.first().is_some_and(u8::is_ascii_uppercase) {
        string.bytes_mut()[0].make_ascii_lowercase();
    }
    string
}

/// @php ucwords(string $string, string $separators = " \t\r\n\f\v"): string
pub fn ucwords(cx: &Context, mut string: Str, separators: &Str) -> Result<Str> {
    if string.is_empty() {
        return Ok(string);
    }
    let separators = ByteSet::with_ranges(cx, separators)?;
    let bytes = string.bytes_mut();
    bytes[0].make_ascii_uppercase();
    for at in 1..bytes.len() {
        if separators.has(bytes[at - 1]) {
            bytes[at].make_ascii_uppercase();
        }
    }
    Ok(string)
}

/// @special ucwords(string $string): string
pub fn ucwords_after_spaces(string: &Str) -> Str {
    let [first, rest @ ..] = string.as_bytes() else { return Str::empty() };
    let change = |byte: u8, before: u8| {
        let starts_word = (before == b' ') | (before.wrapping_sub(b'\t') < 5);
        byte ^ (u8::from(starts_word & (byte.wrapping_sub(b'a') < 26)) << 5)
    };
    wide::mapped_beside(&[first.to_ascii_uppercase()], rest, string, change)
}

/// @php strrev(string $string): string
pub fn strrev(mut string: Str) -> Str {
    string.bytes_mut().reverse();
    string
}

/// @php str_rot13(string $string): string
pub fn str_rot13(mut string: Str) -> Str {
    for byte in string.bytes_mut() {
        match byte.to_ascii_lowercase() {
            b'a'..=b'm' => *byte += 13,
            b'n'..=b'z' => *byte -= 13,
            _ => {}
        }
    }
    string
}

#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\x0b' | b'\r' | 0)
}

/// @php trim(string $string, string $characters = " \n\r\t\v\0"): string
pub fn trim(cx: &Context, string: &Str, characters: &Str) -> Result<Str> {
    trimmed::<true, true>(cx, string, characters)
}

/// @php ltrim(string $string, string $characters = " \n\r\t\v\0"): string
pub fn ltrim(cx: &Context, string: &Str, characters: &Str) -> Result<Str> {
    trimmed::<true, false>(cx, string, characters)
}

/// @php rtrim(string $string, string $characters = " \n\r\t\v\0"): string
/// @alias chop
pub fn rtrim(cx: &Context, string: &Str, characters: &Str) -> Result<Str> {
    trimmed::<false, true>(cx, string, characters)
}

#[inline(always)]
fn trimmed<const START: bool, const END: bool>(cx: &Context, string: &Str, characters: &[u8]) -> Result<Str> {
    fn sides(text: &[u8], [start, end]: [bool; 2], unwanted: impl Fn(u8) -> bool) -> &[u8] {
        let text = if start { trim_start_by(text, &unwanted) } else { text };
        if end { trim_end_by(text, &unwanted) } else { text }
    }
    Ok(string.share_or_copy(match *characters {
        [only] => sides(string, [START, END], |byte| byte == only),
        [b' ', b'\n', b'\r', b'\t', b'\x0b', 0] => sides(string, [START, END], is_blank),
        [a, b] if a != b => sides(string, [START, END], |byte| byte == a || byte == b),
        _ => {
            let set = ByteSet::with_ranges(cx, characters)?;
            sides(string, [START, END], |byte| set.has(byte))
        }
    }))
}

/// @special trim(string $string): string
pub fn trim_blanks(string: &Str) -> Str {
    string.share_or_copy(trim_by(string, is_blank))
}

/// @special ltrim(string $string): string
pub fn ltrim_blanks(string: &Str) -> Str {
    string.share_or_copy(trim_start_by(string, is_blank))
}

/// @special rtrim(string $string): string
pub fn rtrim_blanks(string: &Str) -> Str {
    string.share_or_copy(trim_end_by(string, is_blank))
}

/// @php str_repeat(string $string, int $times): string
pub fn str_repeat(cx: &Context, string: &Str, times: i64) -> Result<Str> {
    let total = string.len().saturating_mul(non_negative(cx, 2, times)?);
    let mut out = Str::with_capacity(total);
    push_cycled(&mut out, string, total);
    Ok(out)
}

/// Appends `len` bytes of `pattern` repeated.
fn push_cycled(out: &mut Str, pattern: &[u8], len: usize) {
    let start = out.len();
    if let [byte] = pattern {
        return out.push_repeated(*byte, len);
    }
    out.append(&pattern[..pattern.len().min(len)]);
    if pattern.len() < len {
        out.repeat_from(start, start + len);
    }
}

/// How much of `missing` goes to the left and the right.
pub(crate) fn padding(cx: &Context, pad_string: &[u8], pad_type: i64, missing: usize) -> Result<(usize, usize)> {
    non_empty(cx, 3, pad_string)?;
    match pad_type {
        STR_PAD_LEFT => Ok((missing, 0)),
        STR_PAD_RIGHT => Ok((0, missing)),
        STR_PAD_BOTH => Ok((missing / 2, missing - missing / 2)),
        _ => Err(invalid(cx, 4, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH")),
    }
}

/// @php str_pad(string $string, int $length, string $pad_string = " ", int $pad_type = STR_PAD_RIGHT): string
pub fn str_pad(cx: &Context, string: &Str, length: i64, pad_string: &Str, pad_type: i64) -> Result<Str> {
    if length <= string.len() as i64 {
        return Ok(string.clone());
    }
    let (left, right) = padding(cx, pad_string, pad_type, length as usize - string.len())?;
    let mut out = Str::with_capacity(length as usize);
    push_cycled(&mut out, pad_string, left);
    out.append(string);
    push_cycled(&mut out, pad_string, right);
    Ok(out)
}

fn check_alphanumeric(cx: &Context, string: &Str) -> Result<()> {
    non_empty(cx, 1, string)?;
    match string.iter().all(u8::is_ascii_alphanumeric) {
        true => Ok(()),
        false => Err(invalid(cx, 1, "must be composed only of alphanumeric ASCII characters")),
    }
}

/// @php str_increment(string $string): string
pub fn str_increment(cx: &Context, string: &Str) -> Result<Str> {
    check_alphanumeric(cx, string).map(|()| ops::next_string(string))
}

/// @php str_decrement(string $string): string
pub fn str_decrement(cx: &Context, string: &Str) -> Result<Str> {
    check_alphanumeric(cx, string)?;
    if matches!(string.as_bytes(), [b'0', ..] | [b'a' | b'A']) {
        return Err(invalid(cx, 1, format_args!("\"{string}\" is out of decrement range")));
    }
    let mut previous = string.clone();
    let borrowed = previous.bytes_mut().iter_mut().rev().all(|byte| {
        let wrapped = b"aA0".iter().position(|first| first == byte);
        *byte = wrapped.map_or(*byte - 1, |index| b"zZ9"[index]);
        wrapped.is_some()
    });
    Ok(if borrowed || (previous[0] == b'0' && previous.len() > 1) { Str::new(&previous[1..]) } else { previous })
}
