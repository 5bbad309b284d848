//! Turns the bytes of a file into text that the parser reads as PHP reads the bytes. Lines keep their numbers.

use std::borrow::Cow;
use std::ops::Range;

use php_lexer::{Lexer, Token, TokenKind};
use tine_diagnostics::{Diagnostic, SourceId, Span};

use super::{FileId, SYNTAX_ERROR};

/// PHP source is bytes, but the parser takes UTF-8: a byte that is not becomes the private-use character this much higher.
const STAND_INS: u32 = 0x10_FE00;
const BYTE_ORDER_MARK: char = '\u{feff}';
/// The parser refuses strings nested deeper.
const MAX_STRING_DEPTH: u32 = 32;
const GUARD_START: &str = "#ifndef KPHP";
const GUARD_END: &str = "#endif";

pub struct Text {
    /// What spans point into.
    pub source: String,
    /// Warnings, and errors that make the file unusable.
    pub diagnostics: Vec<Diagnostic>,
    pub(super) original_length: usize,
    has_stand_ins: bool,
    pub(super) is_kphp: bool,
}

impl Text {
    /// With `kphp`, code from `#ifndef KPHP` to `#endif` is left out.
    pub fn new(file: FileId, bytes: Vec<u8>, kphp: bool) -> Self {
        let original_length = bytes.len();
        let (source, has_stand_ins) = match String::from_utf8(bytes) {
            Ok(source) => (source, false),
            Err(error) => (with_stand_ins(error.as_bytes()), true),
        };
        let mut rewriter =
            Rewriter { file, kphp, source: &source, copied: 0, output: String::new(), found: Vec::new() };
        rewriter.check_encoding(has_stand_ins);
        let may_have_odd_escapes = source.contains("<<<") || (source.contains('`') && source.contains('\\'));
        let may_have_short_tags = || source.match_indices("<?").any(|(at, _)| is_short_tag(&source[at..]));
        if may_have_odd_escapes || source.contains(GUARD_START) || may_have_short_tags() {
            rewriter.rewrite();
        }
        let Rewriter { copied, output, found, .. } = rewriter;
        let source = if copied == 0 { source } else { output + &source[copied..] };
        Self { source, diagnostics: found, original_length, has_stand_ins, is_kphp: kphp }
    }

    /// The bytes that a literal made of this text stands for.
    pub(super) fn bytes<'b>(&self, literal: &'b [u8]) -> Cow<'b, [u8]> {
        if self.has_stand_ins { without_stand_ins(literal).into() } else { literal.into() }
    }

    pub(super) fn explain(&self, error: Diagnostic) -> Diagnostic {
        if self.source.starts_with(BYTE_ORDER_MARK) && error.message.contains("very first statement") {
            return error.help("remove the byte order mark at the start of the file: PHP takes it as output");
        }
        error
    }
}

/// The bytes that a [`Name`](super::Name) was written with.
pub fn name_bytes(name: &str) -> Cow<'_, [u8]> {
    if name.is_ascii() { name.as_bytes().into() } else { without_stand_ins(name.as_bytes()).into() }
}

fn stand_in(byte: u8) -> char {
    char::from_u32(STAND_INS + u32::from(byte)).expect("the private-use plane has room")
}

fn stands_for(character: char) -> Option<u8> {
    u8::try_from(u32::from(character).checked_sub(STAND_INS)?).ok()
}

pub(super) fn with_stand_ins(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stands_for(character) {
                Some(_) => text.extend(character.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
                None => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

fn without_stand_ins(literal: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(literal.len());
    for chunk in literal.utf8_chunks() {
        for character in chunk.valid().chars() {
            match stands_for(character) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        bytes.extend(chunk.invalid());
    }
    bytes
}

/// The length of the `<?php` or `<?=` that `text`, which starts with `<?`, starts with.
fn standard_tag(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let is_long = bytes.get(2..5).is_some_and(|word| word.eq_ignore_ascii_case(b"php"))
        && bytes.get(5).is_none_or(|next| b" \t\r\n".contains(next));
    if is_long { Some(5) } else { text.starts_with("<?=").then_some(3) }
}

/// PHP's default is `short_open_tag=On`. `<?xml` stays text, since it only ever works with the setting off.
fn is_short_tag(text: &str) -> bool {
    standard_tag(text).is_none() && !text.starts_with("<?xml")
}

struct Rewriter<'s> {
    file: FileId,
    kphp: bool,
    source: &'s str,
    /// How much of `source` is accounted for in `output`.
    copied: usize,
    output: String,
    found: Vec<Diagnostic>,
}

impl Rewriter<'_> {
    fn span(&self, at: usize, length: usize) -> Span {
        let start = at - self.copied + self.output.len();
        Span::new(SourceId(self.file.0), start..start + length)
    }

    fn replace(&mut self, range: Range<usize>, with: &str) {
        self.output.push_str(&self.source[self.copied..range.start]);
        self.output.push_str(with);
        self.copied = range.end;
    }

    fn check_encoding(&mut self, has_stand_ins: bool) {
        if self.source.starts_with(BYTE_ORDER_MARK) {
            let message = "the file starts with a byte order mark, which PHP prints as output";
            let span = self.span(0, BYTE_ORDER_MARK.len_utf8());
            self.found.push(Diagnostic::warning("byte-order-mark", message).at(span).help("save it without one"));
        }
        if has_stand_ins && self.source.contains("<\0?\0") {
            let message = "the file is UTF-16, in which PHP sees no code";
            self.found.push(Diagnostic::error("encoding", message).at(self.span(0, 0)).help("save it as UTF-8"));
        }
    }

    fn rewrite(&mut self) {
        let mut position = 0;
        while let Some(offset) = self.source[position..].find("<?") {
            let tag = position + offset;
            position = tag + standard_tag(&self.source[tag..]).unwrap_or(2);
            if is_short_tag(&self.source[tag..]) {
                self.replace(tag..position, "<?php ");
            } else if position == tag + 2 {
                continue;
            }
            position = self.pass_code(position);
        }
    }

    /// Returns where text begins again.
    fn pass_code(&mut self, start: usize) -> usize {
        let mut lexer = Lexer::new_at(self.source, start);
        loop {
            let token = lexer.next_token();
            let at = token.span.start as usize;
            match token.kind {
                TokenKind::CloseTag => return token.span.end as usize,
                TokenKind::Eof | TokenKind::HaltCompiler => return self.source.len(),
                TokenKind::HashComment if self.source[at..].starts_with(GUARD_START) => {
                    if let Some(end) = self.guard(at) {
                        lexer = Lexer::new_at(self.source, end);
                    }
                }
                _ => self.pass_string(token, 0),
            }
        }
    }

    /// Respells the escapes that the parser misreads: `\"` outside double quotes keeps its backslash, `` \` `` between
    /// backticks loses it, and a backslash at the end of a heredoc's line does not keep the next line's indentation.
    fn pass_string(&mut self, token: Token, depth: u32) {
        use TokenKind::{BacktickString, DoubleQuotedString, Heredoc};
        if !matches!(token.kind, BacktickString | DoubleQuotedString | Heredoc) || depth > MAX_STRING_DEPTH {
            return;
        }
        let (mut at, end) = (token.span.start as usize, token.span.end as usize);
        while let Some(pair) = self.source.as_bytes()[..end].get(at..at + 2) {
            match pair {
                b"\\\"" if token.kind != DoubleQuotedString => self.replace(at..at + 2, r#"\\""#),
                b"\\`" if token.kind == BacktickString => self.replace(at..at + 2, r"\x60"),
                b"\\\n" | b"\\\r" if token.kind == Heredoc => self.replace(at..at + 1, r"\\"),
                _ => {}
            }
            at = match pair {
                [b'\\', _] => at + 2,
                b"{$" => self.pass_interpolation(at + 1..end, depth),
                b"${" => self.pass_interpolation(at + 2..end, depth),
                _ => at + 1,
            };
        }
    }

    /// Returns where the closing brace ends.
    fn pass_interpolation(&mut self, within: Range<usize>, depth: u32) -> usize {
        let mut lexer = Lexer::new_at(&self.source[..within.end], within.start);
        let mut open_braces = 0;
        loop {
            let token = lexer.next_token();
            match token.kind {
                TokenKind::Eof => return within.end,
                TokenKind::RightBrace if open_braces == 0 => return token.span.end as usize,
                TokenKind::RightBrace => open_braces -= 1,
                TokenKind::LeftBrace => open_braces += 1,
                _ => self.pass_string(token, depth + 1),
            }
        }
    }

    /// Returns the end of what it left out.
    fn guard(&mut self, start: usize) -> Option<usize> {
        let span = self.span(start, GUARD_START.len());
        if !self.kphp {
            let warning = Diagnostic::warning("kphp-guard", "`#ifndef KPHP` is a comment here, as in PHP");
            self.found.push(warning.at(span).help("pass --kphp to leave the guarded code out"));
            return None;
        }
        let Some(length) = self.source[start..].find(GUARD_END) else {
            self.found.push(Diagnostic::error(SYNTAX_ERROR, "`#ifndef KPHP` has no `#endif`").at(span));
            return Some(self.source.len());
        };
        let end = start + length + GUARD_END.len();
        self.replace(start..end, &self.source[start..end].replace(|character| !matches!(character, '\r' | '\n'), " "));
        Some(end)
    }
}
