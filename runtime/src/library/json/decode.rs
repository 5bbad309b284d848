//! JSON text to values.

use super::*;
use crate::library::multibyte::utf8::first_char;
use crate::library::strings::leading_digits;
use crate::{Arr, Obj};

pub(super) fn decode(cx: &Context, text: &[u8], max_depth: usize, flags: i64, shapes: &mut Shapes) -> Outcome<Value> {
    let mut parser = Parser { cx, rest: text, flags, depth_left: max_depth.saturating_sub(1), shapes };
    parser.value().and_then(|value| if parser.peek().is_none() { Ok(value) } else { Err(parser.unexpected()) })
}

struct Parser<'a> {
    cx: &'a Context,
    rest: &'a [u8],
    flags: i64,
    depth_left: usize,
    shapes: &'a mut Shapes,
}

impl<'a> Parser<'a> {
    /// The next byte that is not whitespace.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.rest.split_off_first().is_some()
    }

    /// The error for a token that cannot stand here: its own if it is malformed.
    #[cold]
    fn unexpected(&mut self) -> Stop {
        Stop::Error(match self.peek() {
            Some(b'"') => return self.string(false).err().unwrap_or(Stop::Error(JSON_ERROR_SYNTAX)),
            Some(..0x20) => JSON_ERROR_CTRL_CHAR,
            Some(_) if first_char(self.rest).is_err() => JSON_ERROR_UTF8,
            _ => JSON_ERROR_SYNTAX,
        })
    }

    fn value(&mut self) -> Outcome<Value> {
        match self.peek() {
            Some(b'"') => self.string(false).map(Value::from),
            Some(b'{' | b'[') if self.depth_left % 16 == 1 => self.cx.deeper(|| Ok(self.container()))?,
            Some(b'{' | b'[') => self.container(),
            Some(b't') => self.word(b"true", Value::TRUE),
            Some(b'f') => self.word(b"false", Value::FALSE),
            Some(b'n') => self.word(b"null", Value::NULL),
            _ => self.number(),
        }
    }

    #[inline]
    fn word(&mut self, word: &[u8], value: Value) -> Outcome<Value> {
        match self.rest.split_at_checked(word.len()) {
            Some((found, rest)) if found == word => self.rest = rest,
            _ => return Err(Stop::Error(JSON_ERROR_SYNTAX)),
        }
        Ok(value)
    }

    fn number(&mut self) -> Outcome<Value> {
        let negative = self.rest.starts_with(b"-");
        let digits = &self.rest[usize::from(negative)..];
        let (mut size, mut len) = (0i64, 0);
        while let Some(digit @ b'0'..=b'9') = digits.get(len).filter(|_| len == 0 || digits[0] != b'0') {
            (size, len) = (size.wrapping_mul(10).wrapping_add((digit - b'0').into()), len + 1);
        }
        if len == 0 {
            return Err(self.unexpected());
        }
        let integral = !matches!(digits[len..], [b'.', b'0'..=b'9', ..] | [b'e' | b'E', ..]);
        if integral && len < 19 {
            self.rest = &digits[len..];
            return Ok(Value::int(if negative { -size } else { size }));
        }
        let end = if integral { usize::from(negative) + len } else { self.rest.len() };
        let (text, _) = crate::convert::scan_number(&self.rest[..end]).ok_or(Stop::Error(JSON_ERROR_SYNTAX))?;
        self.rest = &self.rest[text.len()..];
        Ok(match integral.then(|| text.parse::<i64>()) {
            Some(Ok(value)) => value.into(),
            Some(Err(_)) if self.flags & JSON_BIGINT_AS_STRING != 0 => text.into(),
            _ => text.parse::<f64>().ok().into(),
        })
    }

    fn container(&mut self) -> Outcome<Value> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or(Stop::Error(JSON_ERROR_DEPTH))?;
        let is_object = self.rest.split_off_first() == Some(&b'{');
        let (mut count, mut object) = (0, None);
        let as_object = is_object && self.flags & JSON_OBJECT_AS_ARRAY == 0;
        while !matches!(self.peek(), Some(b']' | b'}')) && (count == 0 || self.eat(b',')) {
            if is_object {
                let name = self.member_name()?;
                self.shapes.pending_names.push(name);
            }
            let value = self.value()?;
            self.shapes.pending_values.push(value);
            count += 1;
            // PHP makes the object after its first member, which decides its id.
            if as_object && count == 1 {
                object = Some(Obj::from_array(self.cx, Arr::new())?);
            }
        }
        if !self.eat(if is_object { b'}' } else { b']' }) {
            let mismatched = matches!(self.peek(), Some(b']' | b'}'));
            return Err(if mismatched { Stop::Error(JSON_ERROR_STATE_MISMATCH) } else { self.unexpected() });
        }
        self.depth_left += 1;
        let members = match (count, is_object) {
            (0, _) => Arr::new(),
            (_, true) => self.shapes.map(count),
            (_, false) => self.shapes.list(count),
        };
        Ok(match object {
            Some(object) => {
                object.change_dynamic(|properties| *properties = members);
                object.into()
            }
            None if as_object => Obj::from_array(self.cx, members)?.into(),
            None => members.into(),
        })
    }

    #[inline]
    fn member_name(&mut self) -> Outcome<Str> {
        let name = if self.peek() == Some(b'"') { Some(self.string(true)?) } else { None };
        match name.filter(|_| self.eat(b':')) {
            Some(name) if name.starts_with(b"\0") && self.flags & JSON_OBJECT_AS_ARRAY == 0 => {
                Err(Stop::Error(JSON_ERROR_INVALID_PROPERTY_NAME))
            }
            Some(name) => Ok(name),
            None => Err(self.unexpected()),
        }
    }

    #[inline(always)]
    fn string(&mut self, is_name: bool) -> Outcome<Str> {
        let body = &self.rest[1..];
        let (plain, rest) = body.split_at(plain_run(body, *b"\"\\"));
        let [b'"', after @ ..] = rest else {
            self.rest = rest;
            return self.escaped_string(plain).map_err(Stop::Error);
        };
        self.rest = after;
        Ok(if is_name { self.shapes.name(plain) } else { Str::new(plain) })
    }

    #[inline(never)]
    fn escaped_string(&mut self, start: &[u8]) -> std::result::Result<Str, i64> {
        let mut out = Str::with_capacity(start.len() + 48);
        out.append(start);
        loop {
            let len = match *self.rest {
                [b'"', ..] => {
                    self.rest = &self.rest[1..];
                    return Ok(out);
                }
                [] | [0..0x20, ..] => return Err(JSON_ERROR_CTRL_CHAR),
                [b'\\', b'u', ..] => {
                    let (character, len) = unicode_escape(self.rest)?;
                    out.push_char(character);
                    len
                }
                [b'\\', ..] => {
                    let index = b"\"\\/bfnrt".iter().position(|letter| Some(letter) == self.rest.get(1));
                    out.push(b"\"\\/\x08\x0c\n\r\t"[index.ok_or(JSON_ERROR_SYNTAX)?]);
                    2
                }
                [0x80..=0xff, ..] => match first_char(self.rest) {
                    Ok(character) => {
                        out.append(&self.rest[..character.len_utf8()]);
                        character.len_utf8()
                    }
                    Err(_) if self.flags & JSON_INVALID_UTF8_IGNORE != 0 => 1,
                    Err(_) if self.flags & JSON_INVALID_UTF8_SUBSTITUTE == 0 => return Err(JSON_ERROR_UTF8),
                    Err(_) => {
                        out.push_char(char::REPLACEMENT_CHARACTER);
                        1
                    }
                },
                _ => {
                    let run = plain_run(self.rest, *b"\"\\");
                    out.append(&self.rest[..run]);
                    run
                }
            };
            self.rest = &self.rest[len..];
        }
    }
}

fn unicode_escape(text: &[u8]) -> std::result::Result<(char, usize), i64> {
    let unit = |at: usize| match leading_digits(text.get(at..)?.strip_prefix(b"\\u")?, 16, 4) {
        (unit, 4) => Some(unit as u16),
        _ => None,
    };
    let first = unit(0).ok_or(JSON_ERROR_SYNTAX)?;
    let character = char::decode_utf16([first].into_iter().chain(std::iter::once_with(|| unit(6)).flatten())).next();
    character
        .and_then(|character| character.ok())
        .map(|character| (character, 6 * character.len_utf16()))
        .ok_or(JSON_ERROR_UTF16)
}
