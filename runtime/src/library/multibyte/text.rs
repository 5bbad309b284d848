//! Lengths, parts and widths in characters.

use unicode_width::UnicodeWidthChar;

use super::encoding::{Form, UTF8};
use super::{Text, chosen, encoded, utf8};
use crate::library::strings::basic::padding;
use crate::library::{invalid, non_empty, offset_within, positive, span};
use crate::{Arr, Context, Result, Str, Value};

/// @php mb_strlen(string $string, ?string $encoding = null): int
/// @returns size
pub fn mb_strlen(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<i64> {
    let encoding = chosen(cx, 2, encoding)?;
    if encoding.is_single_byte() {
        return Ok(string.len() as i64);
    }
    let text = encoding.to_utf8(string);
    Ok(simdutf8::basic::from_utf8(&text).map_or_else(|_| utf8::chars(&text).count(), |text| text.chars().count())
        as i64)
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
    // No character is longer than 4 bytes, so the rest of a long string need not be looked at.
    let reach = length
        .filter(|_| !from_end)
        .map_or(usize::MAX, |length| (start.saturating_add(length) as usize).saturating_mul(4));
    let head = (reach < string.len() / 2).then(|| {
        Str::new(&string[..(reach + 4..string.len()).find(|&at| super::is_start(string[at])).unwrap_or(string.len())])
    });
    let text = Text::new(cx, head.as_ref().unwrap_or(string), encoding);
    let part = span(if from_end { text.len() } else { text.bytes.len() }, start, length);
    let start = text.advance(0, part.start);
    Ok(text.restore(cx, &text.bytes[start..text.advance(start, part.len())]))
}

/// @php mb_strcut(string $string, int $start, ?int $length = null, ?string $encoding = null): string
pub fn mb_strcut(cx: &Context, string: &Str, start: i64, length: Option<i64>, encoding: Option<&Str>) -> Result<Str> {
    let form = chosen(cx, 4, encoding)?.form;
    let boundary = |at: usize| match form {
        Form::Utf8 => (1..=at).rev().find(|&at| string.get(at).is_none_or(|&byte| super::is_start(byte))).unwrap_or(0),
        Form::Units { width, .. } => at / width * width,
        _ => at,
    };
    let part = span(string.len(), start, length);
    let (start, len) =
        (boundary(part.start), length.filter(|&length| length >= 0).map_or(part.len(), |length| length as usize));
    let end = if length.is_none() { string.len() } else { boundary(start.saturating_add(len).min(string.len())) };
    Ok(Str::new(&string[start..end.max(start)]))
}

/// @php mb_str_split(string $string, int $length = 1, ?string $encoding = null): array
/// @returns list<string>
pub fn mb_str_split(cx: &Context, string: &Str, length: i64, encoding: Option<&Str>) -> Result<Arr> {
    let length = positive(cx, 2, length)?;
    let encoding = chosen(cx, 3, encoding)?;
    let text = if encoding == UTF8 {
        Text { encoding, bytes: string.as_bytes().into(), single_byte: false }
    } else {
        Text::new(cx, string, encoding)
    };
    let (mut pieces, mut rest) = (Arr::new(), &*text.bytes);
    while !rest.is_empty() {
        let (mut len, mut count) = (0, 0);
        while len < rest.len() && count < length {
            (len, count) = (len + if text.single_byte { 1 } else { utf8::announced_len(rest[len]) }, count + 1);
        }
        let (piece, after) = rest.split_at(len.min(rest.len()));
        pieces.push(text.restore(cx, piece).into());
        rest = after;
    }
    Ok(pieces)
}

/// 2 for East Asian wide and full-width characters, else 1.
fn width(character: char) -> usize {
    let wide_mark = matches!(character, '\u{302a}'..='\u{302f}' | '\u{3099}'..='\u{309a}' | '\u{3164}');
    1 + usize::from(character >= '\u{1100}' && (wide_mark || character.width() == Some(2)))
}

fn characters(cx: &Context, string: &Str, encoding: super::Encoding) -> Vec<char> {
    encoded(cx, &encoding.to_utf8(string), UTF8).lossy().chars().collect()
}

fn from_characters<'a>(cx: &Context, characters: impl IntoIterator<Item = &'a char>, encoding: super::Encoding) -> Str {
    encoded(cx, characters.into_iter().collect::<String>().as_bytes(), encoding)
}

/// @php mb_strwidth(string $string, ?string $encoding = null): int
pub fn mb_strwidth(cx: &Context, string: &Str, encoding: Option<&Str>) -> Result<i64> {
    Ok(utf8::chars(&chosen(cx, 2, encoding)?.to_utf8(string)).map(|character| character.map_or(1, width) as i64).sum())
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
    let (all, marker) = (characters(cx, string, encoding), characters(cx, marker, encoding));
    let text = &all[offset_within(all.len(), start).ok_or_else(|| invalid(cx, 2, "is out of range"))?..];
    let total = |text: &[char]| text.iter().copied().map(width).sum::<usize>() as i64;
    if limit < 0 {
        crate::library::deprecated(cx, "passing a negative integer to argument #3 ($width) is deprecated")?;
    }
    let limit = if limit < 0 { limit + total(text) } else { limit };
    if limit < 0 {
        return Err(invalid(cx, 3, "is out of range"));
    }
    if total(text) <= limit {
        return Ok(from_characters(cx, text, encoding));
    }
    let mut room = limit - total(&marker);
    let fitting = text.iter().take_while(|&&character| {
        room -= width(character) as i64;
        room >= 0
    });
    Ok(from_characters(cx, fitting.chain(&marker), encoding))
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
    let missing = length.saturating_sub(mb_strlen(cx, string, name)?).max(0) as usize;
    if missing == 0 {
        return Ok(string.clone());
    }
    let (left, right) = padding(cx, pad_string, pad_type, missing)?;
    let (pad, mut out) =
        (characters(cx, pad_string, encoding), Str::with_capacity(string.len().saturating_add(missing)));
    out.append(&from_characters(cx, pad.iter().cycle().take(left), encoding));
    out.append(string);
    out.append(&from_characters(cx, pad.iter().cycle().take(right), encoding));
    Ok(out)
}

fn trimmed(
    cx: &Context,
    string: &Str,
    unwanted: Option<&Str>,
    encoding: Option<&Str>,
    [left, right]: [bool; 2],
) -> Result<Str> {
    let encoding = chosen(cx, 3, encoding)?;
    let unwanted = unwanted.map(|list| characters(cx, list, encoding));
    let is_unwanted = |character: &&char| match &unwanted {
        Some(list) => list.contains(character),
        None => character.is_whitespace() || matches!(character, '\0' | '\u{180e}'),
    };
    let all = characters(cx, string, encoding);
    let text = &all[all.iter().take_while(|character| left && is_unwanted(character)).count()..];
    let text = &text[..text.len() - text.iter().rev().take_while(|character| right && is_unwanted(character)).count()];
    Ok(if text.len() == all.len() { string.clone() } else { from_characters(cx, text, encoding) })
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
    let known =
        codepoint.try_into().ok().and_then(char::from_u32).is_some_and(|character| encoding.push(&mut out, character));
    Ok(Value::or_false(known.then_some(out)))
}
