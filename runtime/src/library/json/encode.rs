//! Values to JSON text.

use super::*;
use crate::convert::{self, Number};
use crate::library::multibyte::utf8::{first_char, malformed_len};
use crate::library::strings::wide::positions;
use crate::string::Builder;
use crate::{Arr, Class, Key, Obj, View};

/// The text, and the last error that did not stop it.
pub(super) fn encode(cx: &Context, value: &Value, flags: i64, max_depth: i64) -> Outcome<(Str, i64)> {
    let out = Builder::with_capacity(240);
    let mut encoder = Encoder { cx, out, flags, depth: 0, max_depth, error: JSON_ERROR_NONE, open: Vec::new() };
    encoder.value(value)?;
    Ok((encoder.out.finish(), encoder.error))
}

struct Encoder<'a> {
    cx: &'a Context,
    out: Builder,
    flags: i64,
    depth: i64,
    max_depth: i64,
    error: i64,
    /// The objects and references being written: a cycle passes through one of them.
    open: Vec<u64>,
}

impl Encoder<'_> {
    #[inline]
    fn has(&self, flags: i64) -> bool {
        self.flags & flags != 0
    }

    /// Stops, or with partial output writes `instead`.
    #[cold]
    fn fail(&mut self, error: i64, instead: &str) -> Outcome<()> {
        self.error = error;
        self.out.push_str(instead);
        if self.has(JSON_PARTIAL_OUTPUT_ON_ERROR) { Ok(()) } else { Err(Stop::Error(error)) }
    }

    #[inline(always)]
    fn value(&mut self, slot: &Value) -> Outcome<()> {
        match (slot.as_int(), slot.as_str()) {
            (Some(number), _) => self.out.push_int(number),
            (_, Some(text)) if !self.has(JSON_NUMERIC_CHECK) => return self.string(text, "null"),
            _ => return self.any_value(slot),
        }
        Ok(())
    }

    fn any_value(&mut self, slot: &Value) -> Outcome<()> {
        match slot.view() {
            View::Null => self.out.append(b"null"),
            View::Bool(value) => self.out.push_str(if value { "true" } else { "false" }),
            View::Int(value) => self.out.push_int(value),
            View::Float(value) => return self.float(value),
            View::Str(text) if self.has(JSON_NUMERIC_CHECK) => return self.numeric_or_string(text),
            View::Str(text) => return self.string(text, "null"),
            View::Arr(array) if !slot.is_reference() => return self.array(array),
            View::Arr(_) | View::Obj(_) => return self.guarded(slot.into()),
            View::Resource(_) => return self.fail(JSON_ERROR_UNSUPPORTED_TYPE, "null"),
        }
        Ok(())
    }

    fn float(&mut self, value: f64) -> Outcome<()> {
        if !value.is_finite() {
            self.error = JSON_ERROR_INF_OR_NAN;
            self.out.push(b'0');
            return Ok(());
        }
        let (start, precision) = (self.out.len(), self.cx.serialize_precision());
        match convert::plain_notation(value, precision, &mut zmij::Buffer::new()) {
            Some(text) => self.out.append(text),
            None => self.out.as_string(|out| convert::push_general(out, value, precision, b'e')),
        }
        if self.has(JSON_PRESERVE_ZERO_FRACTION) && self.out.as_string(|out| !out[start..].contains(&b'.')) {
            self.out.append(b".0");
        }
        Ok(())
    }

    fn numeric_or_string(&mut self, text: &Str) -> Outcome<()> {
        match convert::parse_numeric(text) {
            Some(Number::Int(value)) => self.out.push_int(value),
            Some(Number::Float(value)) if value.is_finite() => return self.float(value),
            _ => return self.string(text, "null"),
        }
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, text: &Str, instead: &str) -> Outcome<()> {
        if self.has(JSON_HEX_TAG | JSON_HEX_AMP | JSON_HEX_APOS) || plain_run(text, *b"\"\\/") < text.len() {
            return self.escaped_string(text, instead);
        }
        self.out.append_between(b'"', text, b'"');
        Ok(())
    }

    fn escaped_string(&mut self, text: &Str, instead: &str) -> Outcome<()> {
        let start = self.out.len();
        self.out.push(b'"');
        let is_done = match self.has(JSON_HEX_TAG | JSON_HEX_AMP | JSON_HEX_APOS) {
            true => self.escape_all(text, *b"\"\\/<>&'"),
            false => self.escape_all(text, *b"\"\\/"),
        };
        if is_done.is_none() {
            self.out.as_string(|out| out.truncate(start));
            return self.fail(JSON_ERROR_UTF8, instead);
        }
        self.out.push(b'"');
        Ok(())
    }

    #[inline(always)]
    fn escape_all<const N: usize>(&mut self, text: &Str, special: [u8; N]) -> Option<()> {
        /// The letter after the backslash, for the characters that have one.
        static LETTERS: [u8; 256] = {
            let (mut letters, mut pairs) = ([0; 256], b"\"\"\\\\//\nn\rr\tt\x08b\x0cf".as_slice());
            while let [character, letter, rest @ ..] = pairs {
                (letters[*character as usize], pairs) = (*letter, rest);
            }
            letters
        };
        let is_usual = !self.has(JSON_HEX_QUOT | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE);
        let mut copied = 0;
        for at in positions(text, move |byte| is_notable(byte, special)) {
            if at < copied {
                continue;
            }
            self.out.append_part(text, copied, at);
            copied = at;
            let letter = LETTERS[usize::from(text[at])];
            if letter != 0 && is_usual {
                self.out.append(&[b'\\', letter]);
                copied += 1;
                continue;
            }
            // Whole words of the alphabets that take two bytes.
            while is_usual && let [lead @ 0xc2..=0xdf, next @ 0x80..=0xbf, ..] = text[copied..] {
                self.out.append(&escaped_unit(u16::from(lead & 0x1f) << 6 | u16::from(next & 0x3f)));
                copied += 2;
            }
            if copied == at {
                copied += self.escape(&text[at..], letter)?;
            }
        }
        self.out.append_part(text, copied, text.len());
        Some(())
    }

    /// Writes the character that `text` starts with, and gives its length.
    fn escape(&mut self, text: &[u8], letter: u8) -> Option<usize> {
        let (character, len) = match first_char(text) {
            Ok(character) => (character, character.len_utf8()),
            Err(_) if self.has(JSON_INVALID_UTF8_IGNORE) => return Some(malformed_len(text)),
            Err(_) if self.has(JSON_INVALID_UTF8_SUBSTITUTE) => (char::REPLACEMENT_CHARACTER, malformed_len(text)),
            Err(_) => return None,
        };
        let hex = match character {
            '"' if self.has(JSON_HEX_QUOT) => "\\u0022",
            '<' if self.has(JSON_HEX_TAG) => "\\u003C",
            '>' if self.has(JSON_HEX_TAG) => "\\u003E",
            '&' if self.has(JSON_HEX_AMP) => "\\u0026",
            '\'' if self.has(JSON_HEX_APOS) => "\\u0027",
            _ => "",
        };
        let literal = match character {
            '\0'..' ' => false,
            '\u{2028}' | '\u{2029}' if !self.has(JSON_UNESCAPED_LINE_TERMINATORS) => false,
            _ => character.is_ascii() || self.has(JSON_UNESCAPED_UNICODE),
        };
        if !hex.is_empty() {
            self.out.push_str(hex);
        } else if letter != 0 && !(character == '/' && self.has(JSON_UNESCAPED_SLASHES)) {
            self.out.append(&[b'\\', letter]);
        } else if literal {
            self.out.push_char(character);
        } else {
            character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.out.append(&escaped_unit(unit)));
        }
        Some(len)
    }

    fn guarded(&mut self, value: Value) -> Outcome<()> {
        if self.open.contains(&value.bits()) {
            return self.fail(JSON_ERROR_RECURSION, "null");
        }
        self.open.push(value.bits());
        let outcome = self.cx.deeper(|| Ok(value.as_obj().map(|object| self.object(object))))?;
        outcome.unwrap_or_else(|| self.value(&value))?;
        self.open.pop();
        Ok(())
    }

    fn object(&mut self, object: &Obj) -> Outcome<()> {
        if let Some(serialize) = object.class().tables().json_serialize {
            let replacement = object.call_method(self.cx, serialize, [])?;
            if !replacement.as_obj().is_some_and(|other| other.same(object)) {
                return self.value(&replacement);
            }
        }
        let mut properties = object.visible_properties(self.cx, None)?;
        if object.class().tables().to_array.is_some() {
            let is_public = |(key, _): &(Key<'_>, &Value)| !key.to_str().starts_with(b"\0");
            properties = Arr::new();
            object
                .to_array(self.cx)?
                .iter()
                .filter(is_public)
                .for_each(|(key, value)| properties.insert(key, value.clone()));
        }
        if !object.class().is(Class::ENUM) {
            return self.members(&properties, false);
        }
        match properties.lookup("value") {
            Some(value) => self.value(value),
            None => self.fail(JSON_ERROR_NON_BACKED_ENUM, "0"),
        }
    }

    fn array(&mut self, array: &Arr) -> Outcome<()> {
        let as_list = !self.has(JSON_FORCE_OBJECT) && array.is_list();
        if self.depth % 8 == 7 {
            self.cx.deeper(|| Ok(self.members(array, as_list)))?
        } else {
            self.members(array, as_list)
        }
    }

    fn members(&mut self, array: &Arr, as_list: bool) -> Outcome<()> {
        self.out.push(if as_list { b'[' } else { b'{' });
        self.depth += 1;
        for (index, (key, slot)) in array.slots().enumerate() {
            if index > 0 {
                self.out.push(b',');
            }
            self.new_line();
            if !as_list {
                match key {
                    Key::Str(name) => self.string(name, "\"\"")?,
                    Key::Int(_) => self.string(&key.to_str(), "")?,
                }
                if self.has(JSON_PRETTY_PRINT) { self.out.append(b": ") } else { self.out.push(b':') }
            }
            self.value(slot)?;
        }
        if self.depth > self.max_depth {
            self.fail(JSON_ERROR_DEPTH, "")?;
        }
        self.depth -= 1;
        if !array.is_empty() {
            self.new_line();
        }
        self.out.push(if as_list { b']' } else { b'}' });
        Ok(())
    }

    #[inline(always)]
    fn new_line(&mut self) {
        if self.has(JSON_PRETTY_PRINT) {
            self.out.push(b'\n');
            (0..self.depth).for_each(|_| self.out.append(b"    "));
        }
    }
}

#[inline(always)]
fn escaped_unit(unit: u16) -> [u8; 6] {
    let digit = |shift: u16| b"0123456789abcdef"[usize::from(unit >> shift & 15)];
    [b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]
}
