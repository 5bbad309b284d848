//! Reads tokens straight from the text. Between calls it rests on a token, never on space or a comment.

use tine_diagnostics::{Diagnostic, SourceId, Span};

use crate::rules::{BAD_TAG, LIMIT, SYNTAX};

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

const LONGEST_NAME: usize = 255;

static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    source: SourceId,
    text: &'a str,
    pub at: usize,
    /// Where the last token ended.
    pub last_end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: SourceId, text: &'a str) -> Self {
        let mut cursor = Self { source, text, at: 0, last_end: 0 };
        cursor.advance_to(0);
        cursor
    }

    /// The next byte, or 0 at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    pub fn at_end(&self) -> bool {
        self.at >= self.text.len()
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn text(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    pub fn span(&self, start: usize, end: usize) -> Span {
        Span::new(self.source, start..end)
    }

    /// From `start` to the end of the last token.
    pub fn since(&self, start: usize) -> Span {
        self.span(start, self.last_end)
    }

    pub fn on_new_line(&self) -> bool {
        self.text[self.last_end..self.at].contains('\n')
    }

    /// Ends a token at `end` and moves to the next one.
    #[inline]
    pub fn advance_to(&mut self, end: usize) {
        self.last_end = end;
        let mut at = end;
        loop {
            match self.byte(at) {
                b' ' | b'\t' | b'\n' | b'\r' => at += 1,
                b'/' if self.byte(at + 1) == b'/' => at = self.line_end(at),
                _ => break,
            }
        }
        self.at = at;
    }

    fn line_end(&self, at: usize) -> usize {
        memchr::memchr(b'\n', &self.text.as_bytes()[at..]).map_or(self.text.len(), |length| at + length)
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance_to(self.at + 1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8, expected: &str) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    #[inline]
    fn word_end(&self, start: usize) -> usize {
        let rest = &self.text.as_bytes()[start..];
        start + rest.iter().position(|&byte| !IN_WORD[byte as usize]).unwrap_or(rest.len())
    }

    /// Words joined by dots. A dot before a digit is left for a mask.
    #[inline]
    pub fn name(&mut self, expected: &str) -> Parsed<Span> {
        if !self.peek().is_ascii_alphabetic() {
            return Err(self.unexpected(expected));
        }
        let mut end = self.word_end(self.at);
        while self.byte(end) == b'.' && self.byte(end + 1).is_ascii_alphabetic() {
            end = self.word_end(end + 1);
        }
        let span = self.span(self.at, end);
        if end - self.at > LONGEST_NAME {
            return Err(too_much(span, "bytes in a name", LONGEST_NAME));
        }
        self.advance_to(end);
        Ok(span)
    }

    /// Checks that a name has no namespace.
    #[inline]
    pub fn undotted(&self, name: Span) -> Parsed<Span> {
        if self.text.as_bytes()[name.range()].contains(&b'.') {
            return Err(SYNTAX.at(name, "only types and combinators have dots in their names").into());
        }
        Ok(name)
    }

    pub fn number(&mut self) -> Parsed<u32> {
        if !self.peek().is_ascii_digit() {
            return Err(self.unexpected("a number"));
        }
        let span = self.span(self.at, self.word_end(self.at));
        let number = self.text(span).parse().map_err(|_| SYNTAX.at(span, "not a decimal number below 2^32"))?;
        self.advance_to(span.end as usize);
        Ok(number)
    }

    /// `#` and hex digits, if they touch the last token.
    pub fn tag(&mut self) -> Parsed<Option<u32>> {
        if self.peek() != b'#' {
            return Ok(None);
        }
        let span = self.span(self.at, self.word_end(self.at + 1));
        let digits = &self.text(span)[1..];
        if self.at != self.last_end {
            return match digits {
                "" => Ok(None),
                _ => Err(BAD_TAG.at(span, "a tag must touch the name").help("remove the space before `#`").into()),
            };
        }
        let lower_case = !digits.bytes().any(|digit| digit.is_ascii_uppercase());
        match u32::from_str_radix(digits, 16) {
            Ok(tag) if digits.len() <= 8 && lower_case => {
                self.advance_to(span.end as usize);
                Ok(Some(tag))
            }
            parsed => {
                let mut error = BAD_TAG.at(span, "a tag is `#` and up to 8 lower-case hex digits");
                error.help = parsed.ok().map(|tag| format!("write `#{tag:08x}`"));
                Err(error.into())
            }
        }
    }

    /// Moves past a word, a block comment or one character.
    pub fn skip_token(&mut self) {
        self.advance_to(self.token_end());
    }

    fn token_end(&self) -> usize {
        match self.rest().strip_prefix("/*") {
            Some(inside) => inside.find("*/").map_or(self.text.len(), |length| self.at + length + 4),
            None => self.word_end(self.at).max(self.text.ceil_char_boundary(self.at + 1)),
        }
    }

    #[cold]
    pub fn unexpected(&self, expected: &str) -> Box<Diagnostic> {
        if self.at_end() {
            let message = format!("expected {expected}, but the file ends");
            return SYNTAX.at(self.span(self.last_end, self.last_end), message).into();
        }
        if self.rest().starts_with("/*") {
            return SYNTAX.at(self.span(self.at, self.at + 2), "TL has no block comments").help("use `//`").into();
        }
        let span = self.span(self.at, self.token_end().min(self.at + LONGEST_NAME));
        let error = SYNTAX.at(span, format!("expected {expected}, found `{}`", self.text(span).escape_debug()));
        match self.peek() {
            b'_' | 0x80.. => error.note("a name is an ASCII letter followed by ASCII letters, digits and `_`").into(),
            _ => error.into(),
        }
    }
}

#[cold]
pub(super) fn too_much(span: Span, what: &str, limit: usize) -> Box<Diagnostic> {
    LIMIT.at(span, format!("more than {limit} {what}")).into()
}
