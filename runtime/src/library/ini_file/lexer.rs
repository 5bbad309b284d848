//! The tokens of an `.ini` file. What a byte means depends on the place; there, the longest token wins.

use std::fmt;

use crate::library::strings::{find_byte, trim_by, trim_start_by};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    End,
    EndOfLine,
    Section,
    Label,
    /// A label and its `[`.
    Offset,
    True,
    False,
    Null,
    Raw,
    Constant,
    Number,
    String,
    Whitespace,
    Quoted,
    DollarCurly,
    Name,
    Fallback,
    Mark(u8),
}

/// As PHP's messages name them.
impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Kind::End => "end of file",
            Kind::EndOfLine => "END_OF_LINE",
            Kind::Section => "TC_SECTION",
            Kind::Label => "TC_LABEL",
            Kind::Offset => "TC_OFFSET",
            Kind::True => "BOOL_TRUE",
            Kind::False => "BOOL_FALSE",
            Kind::Null => "NULL_NULL",
            Kind::Raw => "TC_RAW",
            Kind::Constant => "TC_CONSTANT",
            Kind::Number => "TC_NUMBER",
            Kind::String => "TC_STRING",
            Kind::Whitespace => "TC_WHITESPACE",
            Kind::Quoted => "TC_QUOTED_STRING",
            Kind::DollarCurly => "TC_DOLLAR_CURLY",
            Kind::Name => "TC_VARNAME",
            Kind::Fallback => "TC_FALLBACK",
            Kind::Mark(mark) => return write!(out, "'{}'", char::from(*mark)),
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub(super) kind: Kind,
    pub(super) text: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Start,
    Section,
    Offset,
    Value,
    Quotes,
    Name,
    Fallback,
}

pub(super) struct Lexer<'a> {
    rest: &'a [u8],
    is_raw: bool,
    place: Place,
    /// Where to go back to after quotes and variables.
    outer: Vec<Place>,
    pub(super) line: usize,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn run(text: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    text.len() - trim_start_by(text, fits).len()
}

fn label_len(text: &[u8]) -> usize {
    run(text, |byte| !b"=\n\r\t;&|^$~(){}!\"[]".contains(&byte))
}

fn newline_len(text: &[u8]) -> usize {
    if text.starts_with(b"\r\n") { 2 } else { matches!(text, [b'\r' | b'\n', ..]).into() }
}

fn number_len(text: &[u8]) -> usize {
    let digits = |from: usize| run(&text[from..], |byte| byte.is_ascii_digit());
    match text.get(digits(0)) {
        Some(b'.') => Some(digits(0) + 1 + digits(digits(0) + 1)).filter(|&len| len > 1).unwrap_or(0),
        Some(b'-') if digits(0) == 0 && digits(1) > 0 => 1 + digits(1),
        _ => digits(0),
    }
}

/// A word for true, false or null, with the blanks after it.
fn keyword(text: &[u8]) -> (usize, Kind) {
    const WORDS: [(&[&str], Kind); 3] =
        [(&["true", "on", "yes"], Kind::True), (&["false", "off", "none", "no"], Kind::False), (&["null"], Kind::Null)];
    let starts = |word: &&&str| text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
    let found = WORDS.iter().find_map(|(words, kind)| Some((words.iter().find(starts)?.len(), *kind)));
    found.map_or((0, Kind::End), |(len, kind)| (len + run(&text[len..], is_blank), kind))
}

/// Of equals, the first. Where nothing fits, PHP stops as at the end.
fn longest<const N: usize>(candidates: [(usize, Kind); N]) -> (usize, Kind) {
    candidates.into_iter().fold((0, Kind::End), |best, next| if next.0 > best.0 { next } else { best })
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8], is_raw: bool) -> Lexer<'a> {
        Lexer { rest: text, is_raw, place: Place::Start, outer: Vec::new(), line: 1 }
    }

    pub(super) fn next(&mut self) -> Token<'a> {
        let (len, kind) = match self.place {
            Place::Value if self.rest.is_empty() => self.enter(Place::Start, 0, Kind::EndOfLine),
            _ if self.rest.is_empty() => (0, Kind::End),
            Place::Start => self.at_start(),
            Place::Value if self.is_raw => self.in_raw_value(),
            Place::Quotes => self.in_quotes(),
            Place::Name => self.in_name(),
            _ => self.in_text(),
        };
        let text = self.rest.split_off(..len).unwrap_or_default();
        let text = match (kind, text) {
            (Kind::Label | Kind::Name, _) => trim_by(text, is_blank),
            (Kind::Offset, _) => trim_by(text, |byte| byte == b'[' || is_blank(byte)),
            (Kind::Raw, _) if self.is_raw && self.place == Place::Value => raw_value(text),
            (Kind::Raw, _) if self.is_raw && self.place == Place::Section => text,
            (Kind::Raw, [_, inner @ .., _]) => inner,
            _ => text,
        };
        Token { kind, text }
    }

    fn enter(&mut self, place: Place, len: usize, kind: Kind) -> (usize, Kind) {
        self.place = place;
        (len, kind)
    }

    fn nest(&mut self, place: Place, len: usize, kind: Kind) -> (usize, Kind) {
        self.outer.push(self.place);
        self.enter(place, len, kind)
    }

    fn leave(&mut self, len: usize, mark: u8) -> (usize, Kind) {
        let place = self.outer.pop().unwrap_or(Place::Start);
        self.enter(place, len, Kind::Mark(mark))
    }

    /// Blanks, perhaps a comment, and the end of the line.
    fn line_end(&mut self) -> Option<(usize, Kind)> {
        let mut len = run(self.rest, is_blank);
        if self.rest.get(len) == Some(&b';') {
            len += run(&self.rest[len..], |byte| !matches!(byte, b'\r' | b'\n'));
            if len == self.rest.len() {
                return Some((len, Kind::End));
            }
        }
        let newline @ 1.. = newline_len(&self.rest[len..]) else { return None };
        self.line += 1;
        Some(self.enter(Place::Start, len + newline, Kind::EndOfLine))
    }

    fn at_start(&mut self) -> (usize, Kind) {
        let (text, blanks, label) = (self.rest, run(self.rest, is_blank), label_len(self.rest));
        let with_blanks = |len: usize| len + run(&text[len..], is_blank);
        match (text[0], text.get(blanks)) {
            _ if let Some(end) = self.line_end() => end,
            (b'[', _) => self.enter(Place::Section, 1, Kind::Section),
            (_, Some(b'=')) => self.enter(Place::Value, with_blanks(blanks + 1), Kind::Mark(b'=')),
            _ if text.get(label) == Some(&b'[') => self.enter(Place::Offset, with_blanks(label + 1), Kind::Offset),
            _ if blanks > label => {
                self.rest = &text[blanks..];
                if self.rest.is_empty() { (0, Kind::End) } else { self.at_start() }
            }
            (mark, _) => longest([keyword(text), (label, Kind::Label), (1, Kind::Mark(mark))]),
        }
    }

    fn in_raw_value(&mut self) -> (usize, Kind) {
        self.line_end().unwrap_or_else(|| (run(self.rest, |byte| !matches!(byte, b'\r' | b'\n')), Kind::Raw))
    }

    fn in_quotes(&mut self) -> (usize, Kind) {
        let mut len = 0;
        loop {
            len += match self.rest[len..] {
                [b'"', ..] if len == 0 => return self.leave(1 + run(&self.rest[1..], is_blank), b'"'),
                [b'$', b'{', ..] if len == 0 => return self.nest(Place::Name, 2, Kind::DollarCurly),
                [] | [b'"', ..] | [b'$', b'{', ..] => return (len, Kind::Quoted),
                // A path may end in a backslash.
                [b'\\', b'"'] | [b'\\', b'"', b'\r' | b'\n', ..] => 1,
                [b'\\', b'"' | b'\\' | b'$', ..] => 2,
                _ => {
                    self.line += newline_len(&self.rest[len..]) % 2;
                    1
                }
            }
        }
    }

    fn in_name(&mut self) -> (usize, Kind) {
        match self.rest {
            [b':', b'-', ..] => self.enter(Place::Fallback, 2, Kind::Fallback),
            [b'}', ..] => self.leave(1, b'}'),
            text => {
                let name = &text[..label_len(text)];
                longest([(crate::library::strings::find(name, b":-").unwrap_or(name.len()), Kind::Name)])
            }
        }
    }

    /// In a value, a section's name, an offset or a fallback.
    fn in_text(&mut self) -> (usize, Kind) {
        let (text, place, blanks) = (self.rest, self.place, run(self.rest, is_blank));
        let with_blanks = |len: usize| len + run(&text[len..], is_blank);
        match (place, text, text.get(blanks)) {
            (Place::Section, [b']', ..], _) => {
                self.line += 1;
                self.enter(Place::Start, with_blanks(1) + newline_len(&text[with_blanks(1)..]), Kind::Mark(b']'))
            }
            (Place::Section, ..) if self.is_raw => longest([(run(text, |byte| !b"]\r\n".contains(&byte)), Kind::Raw)]),
            (Place::Offset, _, Some(b']')) => self.enter(Place::Start, blanks + 1, Kind::Mark(b']')),
            (Place::Fallback, [b'}', ..], _) => self.leave(1, b'}'),
            (_, [b'$', b'{', ..], _) => self.nest(Place::Name, 2, Kind::DollarCurly),
            (_, _, Some(b'"')) => self.nest(Place::Quotes, blanks + 1, Kind::Mark(b'"')),
            (Place::Value, ..) if let Some(end) = self.line_end() => end,
            (Place::Value, [b'=', ..], _) => self.enter(Place::Start, 0, Kind::EndOfLine),
            (Place::Value, [mark, ..], _) if b"&|^~!()".contains(mark) => (with_blanks(1), Kind::Mark(*mark)),
            (_, [b'\'', quoted @ ..], _) => match find_byte(quoted, b'\'') {
                Some(len) if place != Place::Fallback => (len + 2, Kind::Raw),
                _ => (0, Kind::End),
            },
            _ => {
                let word = run(text, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
                longest([
                    if place == Place::Value { keyword(text) } else { (0, Kind::End) },
                    (if text[0].is_ascii_digit() { 0 } else { word }, Kind::Constant),
                    (number_len(text), Kind::Number),
                    (self.string_len(), Kind::String),
                    (blanks, Kind::Whitespace),
                ])
            }
        }
    }

    fn string_len(&self) -> usize {
        let stops: &[u8] = match self.place {
            Place::Value => b"$= \t\n\r;&|^~()!\"'",
            Place::Fallback => b"$\n\r;\"'}\\",
            _ => b"$\n\r;\"']\\",
        };
        let mut len = 0;
        loop {
            len += match self.rest[len..] {
                [byte, ..] if !stops.contains(&byte) => 1,
                [b'$', b'\\', _, ..] => 3,
                [b'$', b'{', ..] => return len,
                [b'$' | b'\\', _, ..] => 2,
                _ => return len,
            }
        }
    }
}

/// A line without its comment and the quotes around it.
fn raw_value(line: &[u8]) -> &[u8] {
    let quoted = if line.starts_with(b"\"") { memchr::memrchr(b'"', line).unwrap_or(0) } else { 0 };
    let end = find_byte(&line[quoted..], b';').map_or(line.len(), |at| quoted + at);
    let ([b'"', text @ .., b'"'] | text) = trim_by(&line[..end], is_blank);
    text
}
