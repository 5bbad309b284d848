//! Splitting, joining and wrapping.

use std::cell::RefCell;

use super::{ByteSet, occurrences, wide};
use crate::convert::to_str;
use crate::library::{invalid, mistyped, non_empty, positive, string_argument};
use crate::string::Builder;
use crate::{Arr, Context, Result, Str, Value};

/// @php explode(string $separator, string $string, int $limit = PHP_INT_MAX): array
/// @returns list<string>
pub fn explode(cx: &Context, separator: &Str, string: &Str, limit: i64) -> Result<Arr> {
    if separator.is_empty() {
        return Err(invalid(cx, 1, "must not be empty"));
    }
    let cuts = if limit < 0 { usize::MAX } else { limit.max(1) as usize - 1 };
    let (bytes, mut start) = (string.as_bytes(), 0);
    let mut parts;
    if let [byte] = separator[..]
        && cuts >= bytes.len()
    {
        let count = if bytes.len() > 256 { memchr::memchr_iter(byte, bytes).count() } else { 7 };
        parts = Arr::with_capacity(count + 1);
        for at in wide::positions(string, move |it| it == byte) {
            parts.push(string.piece(start, at).into());
            start = at + 1;
        }
    } else {
        parts = Arr::with_capacity(6);
        for at in occurrences(bytes, separator).take(cuts) {
            parts.push(string.piece(start, at).into());
            start = at + separator.len();
        }
    }
    parts.push(string.piece(start, bytes.len()).into());
    for _ in limit.max(-(parts.len() as i64))..0 {
        parts.pop();
    }
    Ok(parts)
}

/// @php implode(array|string $separator, ?array $array = null): string
/// @alias join
/// @effects objects
pub fn implode(cx: &Context, separator: &Value, array: Option<&Arr>) -> Result<Str> {
    match (separator.as_str().zip(array), separator.as_arr()) {
        (Some((separator, array)), _) => join(cx, separator, array),
        (_, Some(pieces)) if array.is_none() => join(cx, &Str::empty(), pieces),
        (_, Some(_)) => Err(mistyped(cx, 1, "string", separator)),
        _ => Err(cx.type_error(format_args!(
            "{}(): If argument #1 ($separator) is of type string, argument #2 ($array) must be of type array, null given",
            cx.function_name()
        ))),
    }
}

/// @special implode(string $separator, array $array): string
/// @effects objects
pub fn join(cx: &Context, separator: &Str, array: &Arr) -> Result<Str> {
    if let [only] = array.list_slots() {
        return to_str(cx, only);
    }
    let estimate = |piece: &Value| piece.as_str().map_or(6, Str::len) + separator.len();
    let mut out = Builder::with_capacity(array.raw_slots().iter().map(estimate).sum());
    let (separator, mut pending) = (separator.as_bytes(), &[][..]);
    for piece in array.raw_slots().iter().filter(|slot| !slot.is_undef()) {
        if let [byte] = pending {
            out.push(*byte)
        } else {
            out.append(pending)
        }
        match (piece.as_str(), piece.as_int()) {
            (Some(text), _) => out.append_str(text),
            (_, Some(number)) => out.push_int(number),
            _ => out.append(&to_str(cx, piece)?),
        }
        pending = separator;
    }
    Ok(out.finish())
}

/// @special implode(mixed $separator): string
/// @effects objects
pub fn implode_alone(cx: &Context, pieces: &Value) -> Result<Str> {
    implode(cx, pieces, None)
}

/// In a direct call with two arguments, PHP takes no array for the first, even if the second is null.
///
/// @special implode(mixed $separator, ?array $array): string
/// @effects objects
pub fn implode_directly(cx: &Context, separator: &Value, array: Option<&Arr>) -> Result<Str> {
    implode(cx, &string_argument(cx, 1, separator)?.into(), array)
}

/// @php str_split(string $string, int $length = 1): array
/// @returns list<string>
pub fn str_split(cx: &Context, string: &Str, length: i64) -> Result<Arr> {
    Ok(string.chunks(positive(cx, 2, length)?).collect())
}

/// @php chunk_split(string $string, int $length = 76, string $separator = "\r\n"): string
pub fn chunk_split(cx: &Context, string: &Str, length: i64, separator: &Str) -> Result<Str> {
    let chunks = string.chunks(positive(cx, 2, length)?);
    let mut out = Str::with_capacity(string.len() + chunks.len() * separator.len());
    for chunk in chunks {
        out.append(chunk);
        out.append(separator);
    }
    Ok(if string.is_empty() { separator.clone() } else { out })
}

/// The string that `strtok` is going through, and its position.
#[derive(Default)]
struct Tokens(RefCell<(Str, usize)>);

/// @php strtok(string $string, ?string $token = null): string|false
pub fn strtok(cx: &Context, string: &Str, token: Option<&Str>) -> Value {
    let (text, position) = &mut *cx.state::<Tokens>().0.borrow_mut();
    if token.is_some() {
        (*text, *position) = (string.clone(), 0);
    }
    let separators = ByteSet::of(token.unwrap_or(string));
    let rest = super::trim_start_by(&text[*position..], |byte| separators.has(byte));
    let len = rest.iter().take_while(|&&byte| !separators.has(byte)).count();
    *position = text.len() - rest.len().saturating_sub(len + 1);
    Value::or_false((len > 0).then(|| &rest[..len]))
}

/// @php wordwrap(string $string, int $width = 75, string $break = "\n", bool $cut_long_words = false): string
pub fn wordwrap(cx: &Context, text: &Str, width: i64, line_break: &Str, cut: bool) -> Result<Str> {
    if text.is_empty() {
        return Ok(Str::empty());
    }
    non_empty(cx, 3, line_break)?;
    if width == 0 && cut {
        return Err(invalid(cx, 4, "cannot be true when argument #2 ($width) is 0"));
    }
    let in_place = line_break.len() == 1 && !cut;
    let mut out = Str::with_capacity(text.len() + text.len() / 8);
    let (mut start, mut space, mut at) = (0usize, 0, 0);
    let (text, line_break) = (text.as_bytes(), line_break.as_bytes());
    // PHP compares no further than a NUL.
    let compared = line_break.split_inclusive(|&byte| byte == 0).next().unwrap_or_default();
    while at < text.len() {
        // Before the line is full, only a break matters, and where the last space is.
        let early = &text[at..text.len().min(start.saturating_add(width.max(0) as usize)).max(at)];
        let early = &early[..early.iter().position(|&byte| byte == line_break[0]).unwrap_or(early.len())];
        space = early.iter().rposition(|&byte| byte == b' ').map_or(space, |last| at + last);
        at += early.len();
        if at == text.len() {
            break;
        }
        let full = at as i64 - start as i64 >= width;
        // Where the line ends, and where the next one starts.
        let mut ended = None;
        if text[at] == line_break[0]
            && text[at..].starts_with(compared)
            && (in_place || at + line_break.len() < text.len())
        {
            at += line_break.len() - 1;
            out.append(&text[start..=at]);
            (start, space) = (at + 1, at + 1);
        } else if text[at] == b' ' {
            ended = full.then_some((at, at + 1));
            space = at;
        } else if full && cut && start >= space {
            ended = Some((at, at));
            space = at;
        } else if full && start < space {
            ended = Some((space, space + 1));
            space += 1;
        }
        if let Some((end, next)) = ended {
            out.append(&text[start..end]);
            out.append(line_break);
            start = next;
        }
        at += 1;
    }
    out.append(&text[start..]);
    Ok(out)
}
