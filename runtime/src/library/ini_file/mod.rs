//! Reading `.ini` files.

mod lexer;

use lexer::{Kind, Lexer, Token};

use super::files::contents::file_get_contents;
use super::strings::before_nul;
use super::system;
use crate::convert::{Number, parse_numeric, to_str};
use crate::{Arr, Context, Result, Str, Value};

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
    // PHP passes it on as a C int.
    let mode = i64::from(mode as i32);
    if !(INI_SCANNER_NORMAL..=INI_SCANNER_TYPED).contains(&mode) {
        return cx.warn("Invalid scanner mode").map(|()| Value::FALSE);
    }
    let text = before_nul(text);
    let mut lexer = Lexer::new(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), mode == INI_SCANNER_RAW);
    let mut parser = Parser { cx, next: lexer.next(), lexer, is_typed: mode == INI_SCANNER_TYPED };
    match parser.file(process_sections) {
        Ok(settings) => Ok(settings.into()),
        Err(Stop::Thrown(throw)) => Err(throw),
        Err(Stop::Expecting(wanted)) => {
            let (found, line) = (parser.next.kind, parser.lexer.line);
            let expecting = if wanted.is_empty() { "" } else { ", expecting " };
            cx.warn(format_args!("syntax error, unexpected {found}{expecting}{wanted} in {source} on line {line}\n"))
                .map(|()| Value::FALSE)
        }
    }
}

enum Stop {
    /// A syntax error at the next token, and what PHP would name in its place.
    Expecting(&'static str),
    Thrown(crate::Throw),
}

impl From<crate::Throw> for Stop {
    fn from(throw: crate::Throw) -> Stop {
        Stop::Thrown(throw)
    }
}

type Outcome<T> = std::result::Result<T, Stop>;

struct Parser<'a> {
    cx: &'a Context,
    lexer: Lexer<'a>,
    next: Token<'a>,
    is_typed: bool,
}

impl<'a> Parser<'a> {
    fn take(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.next, self.lexer.next())
    }

    fn eat(&mut self, kind: Kind) -> Option<&'a [u8]> {
        (self.next.kind == kind).then(|| self.take().text)
    }

    fn expect(&mut self, kind: Kind, wanted: &'static str) -> Outcome<&'a [u8]> {
        self.eat(kind).ok_or(Stop::Expecting(wanted))
    }

    fn file(&mut self, process_sections: bool) -> Outcome<Arr> {
        let (mut all, mut section) = (Arr::new(), None);
        loop {
            match self.next.kind {
                Kind::End => return Ok(all),
                Kind::EndOfLine => _ = self.take(),
                Kind::Section => {
                    self.take();
                    section = Some(self.pieces(false)?.unwrap_or_default()).filter(|_| process_sections);
                    self.expect(Kind::Mark(b']'), "']'")?;
                    section.iter().for_each(|name| all.insert(name.into(), Arr::new().into()));
                }
                Kind::Label | Kind::Offset => self.setting(match &section {
                    Some(name) => all.slot_str(name).as_arr_mut().expect("a section is an array"),
                    None => &mut all,
                })?,
                _ => return Err(Stop::Expecting("")),
            }
        }
    }

    fn setting(&mut self, settings: &mut Arr) -> Outcome<()> {
        let Token { kind, text } = self.take();
        let name = Str::new(text);
        if kind == Kind::Label {
            if self.eat(Kind::Mark(b'=')).is_some() {
                settings.insert((&name).into(), self.value()?);
            }
            return Ok(());
        }
        let index = self.pieces(true)?.unwrap_or_default();
        self.expect(Kind::Mark(b']'), "']'")?;
        self.expect(Kind::Mark(b'='), "'='")?;
        let key = match parse_numeric(&name) {
            Some(Number::Int(number)) if name.len() == 1 || name[0] != b'0' => number.into(),
            _ => (&name).into(),
        };
        let (value, slot) = (self.value()?, settings.slot(key));
        let mut list = slot.take().into_arr().unwrap_or_default();
        if index.is_empty() {
            _ = list.try_push(value)
        } else {
            list.insert((&index).into(), value)
        }
        *slot = list.into();
        Ok(())
    }

    fn value(&mut self) -> Outcome<Value> {
        let word = match self.next.kind {
            Kind::True => Value::TRUE,
            Kind::False => Value::FALSE,
            Kind::Null => Value::NULL,
            Kind::EndOfLine => Str::empty().into(),
            _ => return self.expression().and_then(|value| self.in_mode(value)),
        };
        self.take();
        self.in_mode(word)
    }

    fn in_mode(&self, value: Value) -> Outcome<Value> {
        Ok(if self.is_typed { value } else { to_str(self.cx, &value)?.into() })
    }

    fn expression(&mut self) -> Outcome<Value> {
        let mut result = self.operand()?;
        while let Kind::Mark(operator @ (b'|' | b'&' | b'^')) = self.next.kind {
            self.take();
            let (a, b) = (c_int(&result), c_int(&self.operand()?));
            result = Value::int(match operator {
                b'|' => a | b,
                b'&' => a & b,
                _ => a ^ b,
            });
        }
        Ok(result)
    }

    fn operand(&mut self) -> Outcome<Value> {
        let Kind::Mark(prefix @ (b'~' | b'!' | b'(')) = self.next.kind else {
            let first = self.next;
            let text = self.pieces(true)?.ok_or(Stop::Expecting(""))?;
            let is_number = self.is_typed && first.kind == Kind::Number && first.text.len() == text.len();
            return Ok(typed_number(&text).filter(|_| is_number).map_or(text.into(), Value::from));
        };
        self.take();
        let inner = self.cx.deeper(|| Ok(if prefix == b'(' { self.expression() } else { self.operand() }))??;
        match prefix {
            b'~' => Ok((!c_int(&inner)).into()),
            b'!' => Ok(i64::from(c_int(&inner) == 0).into()),
            _ => self.expect(Kind::Mark(b')'), "'^' or '|' or '&' or ')'").map(|_| inner),
        }
    }

    /// Words, quoted texts and variables, side by side; `None` if there is none.
    fn pieces(&mut self, with_constants: bool) -> Outcome<Option<Str>> {
        let mut out = None;
        loop {
            let piece = match self.next.kind {
                Kind::Constant if with_constants && let Some(value) = self.cx.find_constant(self.next.text)? => {
                    self.take();
                    to_str(self.cx, &value)?
                }
                Kind::Constant | Kind::Raw | Kind::Number | Kind::String | Kind::Whitespace => self.take().text.into(),
                Kind::DollarCurly => self.variable()?,
                Kind::Mark(b'"') => self.quoted()?,
                _ => return Ok(out),
            };
            out.get_or_insert_with(Str::empty).append(&piece);
        }
    }

    fn quoted(&mut self) -> Outcome<Str> {
        self.take();
        let mut out = Str::empty();
        loop {
            if self.next.kind == Kind::DollarCurly {
                out.append(&self.variable()?);
                continue;
            }
            let Some(mut text) = self.eat(Kind::Quoted) else {
                return self.expect(Kind::Mark(b'"'), "TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'").map(|_| out);
            };
            while let [b'\\', byte @ (b'"' | b'\\' | b'$'), rest @ ..] | [byte, rest @ ..] = text {
                out.push(*byte);
                text = rest;
            }
        }
    }

    /// `${NAME}` or `${NAME:-fallback}`, from the settings or the environment.
    fn variable(&mut self) -> Outcome<Str> {
        self.take();
        let name = Str::new(self.expect(Kind::Name, "TC_VARNAME")?);
        let (fallback, wanted) = match self.eat(Kind::Fallback) {
            Some(_) => (self.cx.deeper(|| Ok(self.pieces(true)))??, "'}'"),
            None => (None, "TC_FALLBACK or '}'"),
        };
        self.expect(Kind::Mark(b'}'), wanted)?;
        let from_environment = || system::getenv(self.cx, Some(&name), false).into_str().ok();
        Ok(self.cx.ini(&name.lossy()).or_else(from_environment).or(fallback).unwrap_or_default())
    }
}

/// Operators work on C's `int`, as `atoi` reads it.
fn c_int(value: &Value) -> i64 {
    let whole = value.as_str().map(|text| super::variables::parse_in_base(text, 10));
    (whole.or(value.as_int()).or(value.as_float().map(|float| float as i64)).unwrap_or(0) as i32).into()
}

/// Too many digits before the point, or for an int, leave a number as text.
fn typed_number(text: &[u8]) -> Option<Number> {
    let is_short_fraction = |float: f64| text.contains(&b'.') && float < 1e19;
    parse_numeric(text).filter(|number| !matches!(*number, Number::Float(float) if !is_short_fraction(float)))
}
