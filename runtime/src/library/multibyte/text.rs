//! Lengths, parts and widths in characters.

use std::sync::LazyLock;

use super::encoding::{Form, UTF8};
use super::{Encoding, Ranges, advance, chosen, count_starts, encoded, marked, part, utf8};
use crate::library::strings::basic::{padding, str_repeat};
use crate::library::{invalid, non_empty, offset_within, positive, span};
use crate::{Arr, Context, Result, Str, Value};

/// @php mb_strlen(string $string, ?string $encoding = null): int
/// @returns size
pub fn mb_strlen(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<i64> {
    Ok(length(string, chosen(cx, 2, encoding)?) as i64)
}

fn length(string: &[u8], encoding: Encoding) -> usize {
    match encoding.fixed_width() {
        Some(width) => string.len() / width,
        None if encoding.form == Form::Utf8 && string.is_ascii() => string.len(),
        None => count_starts(&marked(string, encoding)),
    }
}

/// @php mb_substr(string $string, int $start, ?int $length = null, ?string $encoding = null): string
pub fn mb_substr(cx: &Context, string: &Str, start: i64, length: Option<i64>, encoding: Option<&Str>) -> Result<Str> {
    if let Some(index) = [Some(start), length].iter().position(|&it| it == Some(i64::MIN)) {
        return Err(crate::library::invalid(
            cx,
            index + 2,
            "must be between -9223372036854775807 and 9223372036854775807",
        ));
    }
    let encoding = chosen(cx, 4, encoding)?;
    let from_end = start < 0 || length.is_some_and(|length| length < 0);
    let range = span(if from_end { self::length(string, encoding) } else { string.len() }, start, length);
    let count = length.map_or(usize::MAX, |length| length.try_into().unwrap_or(range.len()));
    Ok(part(cx, string, range.start, count, encoding))
}

/// @php mb_strcut(string $string, int $start, ?int $length = null, ?string $encoding = null): string
pub fn mb_strcut(cx: &Context, string: &Str, start: i64, length: Option<i64>, encoding: Option<&Str>) -> Result<Str> {
    let encoding = chosen(cx, 4, encoding)?;
    let rest = span(string.len(), start, None);
    let len = length.map_or(string.len(), |length| match usize::try_from(length) {
        Ok(length) => length,
        Err(_) => rest.len().saturating_sub(length.unsigned_abs() as usize),
    });
    if start > string.len() as i64 || len == 0 {
        return Ok(Str::empty());
    }
    let boundary = |at: usize| match encoding.form {
        Form::Utf8 => (1..=at).rev().find(|&at| string.get(at).is_none_or(|&byte| super::is_start(byte))).unwrap_or(0),
        Form::Units { width, .. } => at / width * width,
        _ => at,
    };
    let len = if matches!(encoding.form, Form::Units { width: 2, .. }) { len.min(rest.len()) } else { len };
    let start = boundary(rest.start);
    let mut end = boundary(start.saturating_add(len).min(string.len())).max(start);
    match encoding.form {
        Form::Units { width: 2, .. } if rest.len() < 2 && encoding.fixed_width().is_none() => end = start,
        // A surrogate pair is not cut in two.
        Form::Units { width: 2, little } if end > start && encoding.fixed_width().is_none() => {
            end -= 2 * usize::from(string[end - 2 + usize::from(little == Some(true))] & 0xfc == 0xd8);
        }
        _ => {}
    }
    Ok(Str::new(&string[start..end]))
}

/// @php mb_str_split(string $string, int $length = 1, ?string $encoding = null): array
/// @returns list<string>
pub fn mb_str_split(cx: &Context, string: &Str, length: i64, encoding: Option<&Str>) -> Result<Arr> {
    let length = positive(cx, 2, length)?;
    if length > u32::MAX as usize / 4 {
        return Err(invalid(cx, 2, "is too large"));
    }
    let encoding = chosen(cx, 3, encoding)?;
    if let Some(width) = encoding.fixed_width() {
        return Ok(string.chunks(length * width).collect());
    }
    let text = encoding.to_utf8(string);
    let (mut pieces, mut rest) = (Arr::with_capacity(count_starts(&text).div_ceil(length)), &*text);
    while !rest.is_empty() {
        let (mut len, mut count) = (0, 0);
        while len < rest.len() && count < length {
            (len, count) = (len + utf8::announced_len(rest[len]), count + 1);
        }
        let (piece, after) = rest.split_at(len.min(rest.len()));
        pieces.push(if encoding.form == Form::Utf8 { Str::new(piece) } else { encoded(cx, piece, encoding) }.into());
        rest = after;
    }
    Ok(pieces)
}

/// 2 for what Unicode 17 calls East Asian wide or full-width, else 1.
fn width(character: Option<char>) -> i64 {
    static WIDE: LazyLock<Ranges> = LazyLock::new(|| Ranges::parse(include_str!("wide.txt")));
    1 + i64::from(character.is_some_and(|character| character >= '\u{1100}' && WIDE.has(character)))
}

fn total_width(text: &[u8], encoding: Encoding) -> i64 {
    utf8::chars(&encoding.to_utf8(text)).map(width).sum()
}

/// @php mb_strwidth(string $string, ?string $encoding = null): int
pub fn mb_strwidth(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<i64> {
    Ok(total_width(string, chosen(cx, 2, encoding)?))
}

/// @php mb_strimwidth(string $string, int $start, int $width, string $trim_marker = "", ?string $encoding = null): string
pub fn mb_strimwidth(
    cx: &Context,
    string: &Str,
    start: i64,
    limit: i64,
    marker: &Str,
    encoding: Option<&Str>,
) -> Result<Str> {
    let encoding = chosen(cx, 5, encoding)?;
    let all = marked(string, encoding);
    let skipped = if start == 0 { Some(0) } else { offset_within(length(string, encoding), start) };
    let text = &all[advance(&all, 0, skipped.ok_or_else(|| invalid(cx, 2, "is out of range"))?)..];
    if limit < 0 {
        crate::library::deprecated(cx, "passing a negative integer to argument #3 ($width) is deprecated")?;
    }
    let total = total_width(text, UTF8);
    let limit = if limit < 0 { limit + total } else { limit };
    if limit < 0 {
        return Err(invalid(cx, 3, "is out of range"));
    }
    if total <= limit {
        return Ok(encoded(cx, text, encoding));
    }
    let mut room = limit - total_width(marker, encoding);
    let fitting = utf8::chars(text).take_while(|&character| {
        room -= width(character);
        room >= 0
    });
    Ok(Str::from_slices(&[&encoded(cx, &text[..advance(text, 0, fitting.count())], encoding), marker]))
}

/// @php mb_str_pad(string $string, int $length, string $pad_string = " ", int $pad_type = STR_PAD_RIGHT, ?string $encoding = null): string
pub fn mb_str_pad(
    cx: &Context,
    string: &Str,
    length: i64,
    pad_string: &Str,
    pad_type: i64,
    name: Option<&Str>,
) -> Result<Str> {
    let encoding = chosen(cx, 5, name)?;
    let missing = length.saturating_sub(self::length(string, encoding) as i64).max(0) as usize;
    if missing == 0 {
        return Ok(string.clone());
    }
    let (left, right) = padding(cx, pad_string, pad_type, missing)?;
    let pad_length @ 1.. = self::length(pad_string, encoding) else { return Err(invalid(cx, 3, "must not be empty")) };
    let side = |count: usize| {
        let whole = str_repeat(cx, pad_string, (count / pad_length) as i64)?;
        Ok(Str::from_slices(&[&whole, &part(cx, pad_string, 0, count % pad_length, encoding)]))
    };
    Ok(Str::from_slices(&[&side(left)?, string, &side(right)?]))
}

fn trimmed(
    cx: &Context,
    string: &Str,
    unwanted: Option<&Str>,
    encoding: Option<&Str>,
    [left, right]: [bool; 2],
) -> Result<Str> {
    let encoding = chosen(cx, 3, encoding)?;
    let characters = |text: &Str| utf8::chars(&encoding.to_utf8(text)).collect::<Vec<_>>();
    let unwanted = unwanted.map(characters);
    let is_unwanted = |character: &&Option<char>| match &unwanted {
        Some(list) => list.contains(character),
        None => character.is_some_and(|it| it.is_whitespace() || matches!(it, '\0' | '\u{180e}')),
    };
    let all = characters(string);
    let start = all.iter().take_while(|character| left && is_unwanted(character)).count();
    let end = all.len() - all[start..].iter().rev().take_while(|character| right && is_unwanted(character)).count();
    Ok(if end - start == all.len() { string.clone() } else { part(cx, string, start, end - start, encoding) })
}

/// @php mb_trim(string $string, ?string $characters = null, ?string $encoding = null): string
pub fn mb_trim(cx: &Context, string: &Str, characters: Option<&Str>, encoding: Option<&Str>) -> Result<Str> {
    trimmed(cx, string, characters, encoding, [true, true])
}

/// @php mb_ltrim(string $string, ?string $characters = null, ?string $encoding = null): string
pub fn mb_ltrim(cx: &Context, string: &Str, characters: Option<&Str>, encoding: Option<&Str>) -> Result<Str> {
    trimmed(cx, string, characters, encoding, [true, false])
}

/// @php mb_rtrim(string $string, ?string $characters = null, ?string $encoding = null): string
pub fn mb_rtrim(cx: &Context, string: &Str, characters: Option<&Str>, encoding: Option<&Str>) -> Result<Str> {
    trimmed(cx, string, characters, encoding, [false, true])
}

/// @php mb_ord(string $string, ?string $encoding = null): int|false
pub fn mb_ord(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<Value> {
    non_empty(cx, 1, string)?;
    let first = utf8::first_char(&chosen(cx, 2, encoding)?.to_utf8(&string[..string.len().min(8)]));
    Ok(Value::or_false(first.ok().map(|character| character as i64)))
}

/// @php mb_chr(int $codepoint, ?string $encoding = null): string|false
pub fn mb_chr(cx: &Context, codepoint: i64, encoding: Option<&Str>) -> Result<Value> {
    let (encoding, mut out) = (chosen(cx, 2, encoding)?, Str::empty());
    if let (0xd800..0xe000, Form::Units { width, little }) = (codepoint, encoding.form) {
        let (unit, is_little) = (codepoint as u32, little == Some(true));
        return Ok(if is_little { unit.to_le_bytes()[..width].into() } else { unit.to_be_bytes()[4 - width..].into() });
    }
    let known =
        codepoint.try_into().ok().and_then(char::from_u32).is_some_and(|character| encoding.push(&mut out, character));
    Ok(Value::or_false(known.then_some(out)))
}
