//! `mbstring` and `iconv`.

pub mod case;
pub mod conversion;
mod encoding;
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
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { internal: Cell::new(UTF8), substitute: Cell::new(Substitute::Character('?')) }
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
    if encoding.form == Form::Utf8 && simdutf8::basic::from_utf8(text).is_ok() {
        return Str::new(text);
    }
    let mut out = Str::with_capacity(text.len());
    for character in utf8::chars(text) {
        if character.is_some_and(|character| encoding.push(&mut out, character)) {
            continue;
        }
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

/// A string seen as characters.
struct Text<'a> {
    encoding: Encoding,
    /// The original if each byte is a character, else well-formed UTF-8.
    bytes: Cow<'a, [u8]>,
    single_byte: bool,
}

impl<'a> Text<'a> {
    fn new(cx: &Context, string: &'a Str, encoding: Encoding) -> Text<'a> {
        let single_byte = encoding.is_single_byte() || (encoding.form == Form::Utf8 && string.is_ascii());
        let mut bytes = if single_byte { Cow::Borrowed(string.as_bytes()) } else { encoding.to_utf8(string) };
        if !single_byte && simdutf8::basic::from_utf8(&bytes).is_err() {
            bytes = encoded(cx, &bytes, UTF8).to_vec().into();
        }
        Text { encoding, bytes, single_byte }
    }

    /// How many characters lie before this byte.
    fn index_of(&self, offset: usize) -> usize {
        if self.single_byte { offset } else { count_starts(&self.bytes[..offset]) }
    }

    fn len(&self) -> usize {
        self.index_of(self.bytes.len())
    }

    /// The byte that lies `count` characters after the byte `from`, or the end.
    fn advance(&self, from: usize, mut count: usize) -> usize {
        if self.single_byte {
            return from.saturating_add(count).min(self.bytes.len());
        }
        let mut at = from;
        while count >= 32 && at + 32 <= self.bytes.len() {
            count -= count_starts(&self.bytes[at..at + 32]);
            at += 32;
        }
        (at..self.bytes.len()).filter(|&at| is_start(self.bytes[at])).nth(count).unwrap_or(self.bytes.len())
    }

    /// A part of `bytes` back in the original encoding.
    fn restore(&self, cx: &Context, part: &[u8]) -> Str {
        if self.single_byte || self.encoding.form == Form::Utf8 {
            Str::new(part)
        } else {
            encoded(cx, part, self.encoding)
        }
    }
}

#[inline]
fn is_start(byte: u8) -> bool {
    byte as i8 >= -0x40
}

#[inline]
fn count_starts(bytes: &[u8]) -> usize {
    bytes.chunks(128).map(|chunk| usize::from(chunk.iter().map(|&byte| u8::from(is_start(byte))).sum::<u8>())).sum()
}
