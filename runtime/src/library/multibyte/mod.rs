//! `mbstring` and `iconv`.

pub mod case;
pub mod conversion;
mod encoding;
mod entities;
pub mod iconv;
pub mod search;
pub mod text;
pub(crate) mod utf8;

use std::borrow::Cow;
use std::cell::Cell;

use encoding::{Encoding, Form, UTF8};

use super::invalid;
use crate::{Context, Result, Str};

/// What stands in for a character that is malformed or that an encoding lacks.
#[derive(Clone, Copy, PartialEq)]
enum Substitute {
    Character(char),
    None,
    Long,
    Entity,
}

struct Settings {
    internal: Cell<Encoding>,
    substitute: Cell<Substitute>,
    /// A conversion has met a bad character.
    has_substituted: Cell<bool>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            internal: Cell::new(UTF8),
            substitute: Cell::new(Substitute::Character('?')),
            has_substituted: false.into(),
        }
    }
}

/// The encoding that the argument at `position` names, or the internal one.
#[inline]
fn chosen(cx: &Context, position: usize, name: Option<&Str>) -> Result<Encoding> {
    match name {
        None => Ok(cx.state::<Settings>().internal.get()),
        Some(name) if name.as_bytes() == b"UTF-8" => Ok(UTF8),
        Some(name) => Encoding::named(name)
            .ok_or_else(|| invalid(cx, position, format_args!("must be a valid encoding, \"{name}\" given"))),
    }
}

/// Encodes UTF-8, with substitutes.
fn encoded(cx: &Context, text: &[u8], encoding: Encoding) -> Str {
    encoded_telling(cx, text, encoding, &mut true)
}

fn encoded_telling(cx: &Context, text: &[u8], encoding: Encoding, is_exact: &mut bool) -> Str {
    if encoding.form == Form::Utf8 && simdutf8::basic::from_utf8(text).is_ok() {
        return Str::new(text);
    }
    let mut out = Str::with_capacity(text.len());
    for character in utf8::chars(text) {
        if character.is_some_and(|character| encoding.push(&mut out, character)) {
            continue;
        }
        *is_exact = false;
        let substitute = match (cx.state::<Settings>().substitute.get(), character.map(u32::from)) {
            (Substitute::None, _) => String::new(),
            (Substitute::Character(substitute), _) => substitute.into(),
            (_, None) => "?".into(),
            (Substitute::Long, Some(code)) => format!("U+{code:X}"),
            (Substitute::Entity, Some(code)) => format!("&#x{code:X};"),
        };
        substitute.chars().for_each(|character| _ = encoding.push(&mut out, character) || encoding.push(&mut out, '?'));
    }
    out
}

/// From one encoding to another. `mb_check_encoding` without a value tells if this ever needed a substitute.
fn converted(cx: &Context, text: &[u8], from: Encoding, to: Encoding) -> Str {
    let (text, mut is_exact) = (from.to_utf8(text), true);
    let result = encoded_telling(cx, &text, to, &mut is_exact);
    cx.state::<Settings>().has_substituted.update(|earlier| earlier || !is_exact);
    result
}

/// The text as well-formed UTF-8, but for a byte 0xff in place of each malformed sequence.
fn marked(text: &[u8], encoding: Encoding) -> Cow<'_, [u8]> {
    match encoding.form {
        Form::Utf8 if simdutf8::basic::from_utf8(text).is_ok() => text.into(),
        _ => encoding.transcoded(text).into(),
    }
}

/// The byte that lies `count` characters after the byte `at`, or the end, in text that is [`marked`].
fn advance(text: &[u8], mut at: usize, mut count: usize) -> usize {
    while count >= 64 && at + 64 <= text.len() {
        count -= count_starts(&text[at..at + 64]);
        at += 64;
    }
    (at..text.len()).filter(|&at| is_start(text[at])).nth(count).unwrap_or(text.len())
}

/// `count` characters from the one at `start` on.
fn part(cx: &Context, string: &Str, start: usize, count: usize, encoding: Encoding) -> Str {
    if let Some(width) = encoding.fixed_width() {
        let rest = string.get(start.saturating_mul(width)..).unwrap_or_default();
        return string.share_or_copy(&rest[..rest.len().min(count.saturating_mul(width))]);
    }
    if encoding.form == Form::Utf8 {
        // Counting is right as far as the text is well-formed, so what follows need not be looked at.
        let from = advance(string, 0, start);
        let to = advance(string, from, count);
        if string[..to].is_ascii() || simdutf8::basic::from_utf8(&string[..to]).is_ok() {
            return string.share_or_copy(&string[from..to]);
        }
    }
    let text = marked(string, encoding);
    let from = advance(&text, 0, start);
    encoded(cx, &text[from..advance(&text, from, count)], encoding)
}

/// A set of code points, written as hexadecimal numbers and ranges in order.
struct Ranges(Vec<[u32; 2]>);

impl Ranges {
    fn parse(table: &str) -> Ranges {
        let ends = table.split_whitespace().map(|item| item.split_once('-').unwrap_or((item, item)));
        Ranges(ends.map(|(low, high)| [low, high].map(|end| u32::from_str_radix(end, 16).unwrap_or(0))).collect())
    }

    fn has(&self, character: char) -> bool {
        let code = u32::from(character);
        self.0.get(self.0.partition_point(|&[_, high]| high < code)).is_some_and(|&[low, _]| low <= code)
    }
}

#[inline]
fn is_start(byte: u8) -> bool {
    byte as i8 >= -0x40
}

#[inline]
fn count_starts(bytes: &[u8]) -> usize {
    #[inline(always)]
    fn counted<const N: usize>(bytes: &[u8]) -> (usize, &[u8]) {
        let (chunks, rest) = bytes.as_chunks::<N>();
        (
            chunks
                .iter()
                .map(|chunk| usize::from(chunk.iter().map(|&byte| u8::from(is_start(byte))).sum::<u8>()))
                .sum(),
            rest,
        )
    }
    let (most, rest) = counted::<128>(bytes);
    let (more, rest) = counted::<16>(rest);
    most + more + rest.iter().filter(|&&byte| is_start(byte)).count()
}
