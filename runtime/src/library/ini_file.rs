//! Reading `.ini` files.

use super::files::contents::file_get_contents;
use super::strings::{find, trim_by, trim_start_by};
use super::{invalid, system};
use crate::convert::{Number, parse_numeric, str_to_int, to_str};
use crate::{Arr, Context, Result, Str, Value, integer_key};

constants! {
    INI_SCANNER_NORMAL = 0, INI_SCANNER_RAW = 1, INI_SCANNER_TYPED = 2,
}

/// @php parse_ini_string(string $ini_string, bool $process_sections = false, int $scanner_mode = INI_SCANNER_NORMAL): array|false
/// @effects any_constant
pub fn parse_ini_string(cx: &Context, text: &Str, process_sections: bool, mode: i64) -> Result<Value> {
    parse(cx, text, "Unknown", process_sections, mode)
}

/// @php parse_ini_file(string $filename, bool $process_sections = false, int $scanner_mode = INI_SCANNER_NORMAL): array|false
/// @effects any_constant
pub fn parse_ini_file(cx: &Context, filename: &Str, process_sections: bool, mode: i64) -> Result<Value> {
    let contents = file_get_contents(cx, filename, true, &crate::NULL, 0, None)?;
    contents.into_str().map_or_else(Ok, |text| parse(cx, &text, &filename.lossy(), process_sections, mode))
}

fn parse(cx: &Context, text: &[u8], source: &str, process_sections: bool, mode: i64) -> Result<Value> {
    if !(INI_SCANNER_NORMAL..=INI_SCANNER_TYPED).contains(&mode) {
        return Err(invalid(cx, 3, "must be one of INI_SCANNER_NORMAL, INI_SCANNER_RAW, or INI_SCANNER_TYPED"));
    }
    let mut parser = Parser { cx, rest: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), mode, depth: 0 };
    match parser.file(process_sections) {
        Ok(settings) => Ok(settings.into()),
        Err(Some(throw)) => Err(throw),
        Err(None) => {
            let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - parser.rest.len()]).count();
            let found = parser.rest.first().map_or("end of file".into(), |byte| format!("'{}'", byte.escape_ascii()));
            cx.warn(format_args!("syntax error, unexpected {found} in {source} on line {line}\n"))
                .map(|()| Value::FALSE)
        }
    }
}

/// The error is `None` for a syntax error at the parser's position.
type Outcome<T> = std::result::Result<T, Option<crate::Throw>>;

struct Parser<'a> {
    cx: &'a Context,
    rest: &'a [u8],
    mode: i64,
    depth: usize,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn unquoted(text: &[u8]) -> &[u8] {
    let ([b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] | inner) = trim_by(text, is_blank);
    inner
}

impl<'a> Parser<'a> {
    fn until(&mut self, stops: &[u8]) -> &'a [u8] {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.iter().position(|byte| stops.contains(byte)).unwrap_or(self.rest.len()));
        taken
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest = trim_start_by(self.rest, is_blank);
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    fn bracketed(&mut self) -> Outcome<Str> {
        let name = Str::new(unquoted(self.until(b"]\r\n")));
        if self.eat(b']') { Ok(name) } else { Err(None) }
    }

    fn file(&mut self, process_sections: bool) -> Outcome<Arr> {
        let (mut settings, mut section) = (Arr::new(), None);
        loop {
            self.rest = self.rest.trim_ascii_start();
            if self.rest.is_empty() {
                return Ok(settings);
            } else if self.eat(b';') {
                self.until(b"\r\n");
            } else if self.eat(b'[') {
                section = Some(self.bracketed()?).filter(|_| process_sections);
                section.iter().for_each(|name| settings.insert(name.into(), Arr::new().into()));
            } else {
                self.setting(match &section {
                    Some(name) => settings.slot_str(name).as_arr_mut().ok_or(None)?,
                    None => &mut settings,
                })?;
            }
        }
    }

    fn setting(&mut self, settings: &mut Arr) -> Outcome<()> {
        let name = Str::new(trim_by(self.until(b"=\r\n\t;&|^$~(){}!\"["), is_blank));
        let index = self.eat(b'[').then(|| self.bracketed()).transpose()?;
        if !name.is_empty() && self.eat(b'=') {
            let value = if self.mode == INI_SCANNER_RAW { self.raw_value().into() } else { self.value()? };
            let slot = settings.slot_str(&name);
            *slot = match index {
                None => value,
                Some(index) => {
                    let mut list = slot.take().into_arr().unwrap_or_default();
                    if index.is_empty() {
                        _ = list.try_push(value)
                    } else {
                        list.insert((&index).into(), value)
                    }
                    list.into()
                }
            };
        }
        if matches!(trim_start_by(self.rest, is_blank), [] | [b'\r' | b'\n' | b';', ..]) { Ok(()) } else { Err(None) }
    }

    fn raw_value(&mut self) -> &'a [u8] {
        let line = trim_start_by(self.until(b"\r\n"), is_blank);
        let quoted = if line.starts_with(b"\"") { memchr::memrchr(b'"', line).unwrap_or(0) } else { 0 };
        let text = trim_by(&line[..find(&line[quoted..], b";").map_or(line.len(), |at| quoted + at)], is_blank);
        if text.starts_with(b"\"") { unquoted(text) } else { text }
    }

    fn value(&mut self) -> Outcome<Value> {
        let (start, typed) = (self.rest, self.mode == INI_SCANNER_TYPED);
        let word = trim_by(self.until(b"\r\n;"), is_blank);
        let plain = match (&word.to_ascii_lowercase()[..], parse_numeric(word)) {
            (b"true" | b"on" | b"yes", _) => Value::TRUE,
            (b"false" | b"off" | b"no" | b"none", _) => Value::FALSE,
            (b"null", _) => Value::NULL,
            _ if typed && let Some(number) = integer_key(word) => number.into(),
            (text, Some(Number::Float(number)))
                if typed && text.contains(&b'.') && text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'.')) =>
            {
                number.into()
            }
            _ => {
                self.rest = start;
                let text = self.expression()?;
                let is_computed = typed && word.iter().any(|byte| b"|&^~!".contains(byte)) && !word.contains(&b'"');
                return Ok(integer_key(&text).filter(|_| is_computed).map_or(text.into(), Value::int));
            }
        };
        Ok(if typed { plain } else { to_str(self.cx, &plain)?.into() })
    }

    fn expression(&mut self) -> Outcome<Str> {
        let mut result = self.operand()?;
        while let Some(operator) = b"|&^".iter().find(|&&operator| self.eat(operator)) {
            let (a, b) = (str_to_int(&result), str_to_int(&self.operand()?));
            result = Str::from(match operator {
                b'|' => a | b,
                b'&' => a & b,
                _ => a ^ b,
            });
        }
        Ok(result)
    }

    fn operand(&mut self) -> Outcome<Str> {
        let Some(&prefix) = b"~!(".iter().find(|&&prefix| self.depth < 64 && self.eat(prefix)) else {
            return self.pieces();
        };
        self.depth += 1;
        let inner = if prefix == b'(' { self.expression() } else { self.operand() }?;
        self.depth -= 1;
        match prefix {
            b'~' => Ok((!str_to_int(&inner)).into()),
            b'!' => Ok(i64::from(str_to_int(&inner) == 0).into()),
            _ => self.eat(b')').then_some(inner).ok_or(None),
        }
    }

    /// Words, constants, quoted texts and variables, side by side.
    fn pieces(&mut self) -> Outcome<Str> {
        const STOPS: &[u8] = b" \t\r\n;&|^~()!\"'=$";
        let (mut out, mut blanks) = (Str::empty(), &[][..]);
        loop {
            let piece = match self.rest {
                [b'"', ..] => {
                    self.quoted(&mut out)?;
                    (self.rest, blanks) = (trim_start_by(self.rest, is_blank), b"");
                    continue;
                }
                [b'\'', after @ ..] => {
                    self.rest = after;
                    Some(Str::new(self.until(b"'"))).filter(|_| self.eat(b'\'')).ok_or(None)?
                }
                [b'$', ..] => self.variable()?,
                [first, ..] if !STOPS.contains(first) => {
                    let word = self.until(STOPS);
                    self.cx
                        .find_constant(word)?
                        .map_or_else(|| Ok(word.into()), |constant| to_str(self.cx, &constant))?
                }
                _ => return Ok(out),
            };
            out.append(&Str::concat2(blanks, &piece));
            (blanks, self.rest) = self.rest.split_at(self.rest.len() - trim_start_by(self.rest, is_blank).len());
        }
    }

    fn quoted(&mut self, out: &mut Str) -> Outcome<()> {
        self.rest = &self.rest[1..];
        loop {
            out.append(self.until(b"\"\\$"));
            match self.rest {
                [] => return Err(None),
                [b'$', ..] => out.append(&self.variable()?),
                [b'"', after @ ..] => {
                    self.rest = after;
                    return Ok(());
                }
                [b'\\', byte @ (b'"' | b'\\' | b'$'), after @ ..] | [byte, after @ ..] => {
                    out.push(*byte);
                    self.rest = after;
                }
            }
        }
    }

    /// `${NAME}` or `${NAME:-fallback}`, from the settings or the environment; else just the `$`.
    fn variable(&mut self) -> Outcome<Str> {
        self.rest = &self.rest[1..];
        let Some(inside) = self.rest.strip_prefix(b"{") else { return Ok(Str::byte(b'$')) };
        self.rest = inside;
        let text = Some(self.until(b"}")).filter(|_| self.eat(b'}')).ok_or(None)?;
        let (name, fallback) = find(text, b":-").map_or((text, &[][..]), |at| (&text[..at], &text[at + 2..]));
        let name = Str::new(name);
        Ok(self
            .cx
            .ini(&name.lossy())
            .or_else(|| system::getenv(self.cx, Some(&name), false).into_str().ok())
            .unwrap_or_else(|| fallback.into()))
    }
}
