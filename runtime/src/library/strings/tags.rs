//! Removing HTML and PHP tags.

use super::basic::strtolower;
use super::wide::len_before;
use super::{before_nul, find, is_any};
use crate::convert::{is_space, to_str};
use crate::string::Builder;
use crate::{Arr, Context, Result, Str, Value};

/// @php strip_tags(string $string, array|string|null $allowed_tags = null): string
/// @effects objects
pub fn strip_tags(cx: &Context, string: &Str, allowed_tags: &Value) -> Result<Str> {
    let mut allowed = allowed_tags.as_str().cloned().unwrap_or_default();
    for name in allowed_tags.as_arr().into_iter().flat_map(Arr::values) {
        allowed.append(&Str::from_slices(&[b"<", &to_str(cx, name)?, b">"]));
    }
    Ok(without_tags(string, before_nul(&strtolower(&allowed)), false))
}

/// `allowed` is in lower case. If `spaces_open`, a `<` before a space starts a tag too.
pub(crate) fn without_tags(text: &[u8], allowed: &[u8], spaces_open: bool) -> Str {
    let mut out = Builder::with_capacity(text.len());
    let mut reader =
        Reader { text, at: 0, spaces_open, is_xml: false, depth: 0, kept: Vec::new(), keeps: !allowed.is_empty() };
    while let rest @ [_, ..] = &text[reader.at..] {
        let plain = if reader.depth == 0 { len_before(rest, |byte| is_any(byte, b"<\0")) } else { 0 };
        out.append(&rest[..plain]);
        reader.at += plain;
        if let Some(len) =
            plain_tag_len(&rest[plain..]).filter(|_| !reader.keeps && !reader.is_xml && reader.depth == 0)
        {
            reader.at += len;
            continue;
        }
        match reader.next() {
            Some(b'<') if !reader.opens() => out.push(b'<'),
            Some(b'<') if reader.tag() == Some(true) && reader.keeps && is_among(&reader.kept, allowed) => {
                out.append(&reader.kept)
            }
            None | Some(b'<' | 0) => {}
            Some(b'>') => reader.depth -= 1,
            Some(byte) => out.push(byte),
        }
    }
    out.finish()
}

/// The length of a tag that has no quotes or other surprises.
#[inline]
fn plain_tag_len(text: &[u8]) -> Option<usize> {
    let [b'<', b'/' | b'a'..=b'z', rest @ ..] = text else { return None };
    let len = rest.iter().position(|byte| matches!(byte, b'<' | b'>' | b'"' | b'\''))?;
    (rest[len] == b'>').then_some(len + 3)
}

fn is_among(tag: &[u8], allowed: &[u8]) -> bool {
    let (mut name, mut has_begun) = (vec![b'<'], false);
    for &[before, byte, after] in tag.array_windows() {
        match byte {
            b'>' => break,
            b'<' => name.push(byte),
            _ if is_space(byte) && has_begun => break,
            _ if is_space(byte) => {}
            b'/' if before == b'<' || after == b'>' => has_begun = true,
            _ => (has_begun, ()) = (true, name.push(byte.to_ascii_lowercase())),
        }
    }
    name.push(b'>');
    find(allowed, &name).is_some()
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Element,
    Code,
    Declaration,
    Comment,
}

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
    spaces_open: bool,
    is_xml: bool,
    /// How many `<` are open inside a tag. A comment ends with them still open.
    depth: usize,
    /// The tag just read, if `keeps`.
    kept: Vec<u8>,
    keeps: bool,
}

impl Reader<'_> {
    fn next(&mut self) -> Option<u8> {
        self.text.get(self.at).copied().inspect(|_| self.at += 1)
    }

    /// Whether the `<` just read starts a tag.
    fn opens(&self) -> bool {
        self.spaces_open || !self.text.get(self.at).is_some_and(|&next| is_space(next))
    }

    fn keep(&mut self, byte: u8) {
        if self.keeps {
            self.kept.push(byte);
        }
    }

    /// Whether `word` has just been read, with at least `before` bytes before it.
    fn has_read(&self, word: &[u8], before: usize) -> bool {
        self.at >= word.len() + before && self.text[self.at - word.len()..self.at].eq_ignore_ascii_case(word)
    }

    /// Reads to the end of what a `<` has opened, and says whether it was an element's tag.
    fn tag(&mut self) -> Option<bool> {
        let (mut inside, mut quote) = (Inside::Element, None);
        // In code: open parentheses, and the quote that hides them.
        let (mut parentheses, mut code_quote) = (0, None);
        self.kept.clear();
        self.keep(b'<');
        loop {
            let (previous, byte) = (self.text[self.at - 1], self.next()?);
            match (inside, byte) {
                (Inside::Comment, b'>') if quote.is_none() && self.has_read(b"-->", 0) => return Some(false),
                (Inside::Comment, _) | (_, 0) => {}
                (_, b'>') if self.depth > 0 => self.depth -= 1,
                (_, b'<' | b'>') if quote.is_some() => {}
                (Inside::Element, b'>') if self.is_xml && previous == b'-' => {}
                (Inside::Element, b'>') => {
                    self.is_xml = false;
                    self.keep(byte);
                    return Some(true);
                }
                (Inside::Code, b'>') if parentheses != 0 || code_quote == Some(b'"') || previous != b'?' => {}
                (_, b'>') => return Some(false),
                (_, b'"' | b'\'') if inside == Inside::Element || previous != b'\\' => {
                    quote = if quote == Some(byte) { None } else { quote.or(Some(byte)) };
                    match inside {
                        Inside::Code => code_quote = Some(byte).filter(|_| code_quote != Some(byte)),
                        Inside::Element => self.keep(byte),
                        _ => {}
                    }
                }
                (Inside::Element, b'<') if self.opens() => self.depth += 1,
                (Inside::Element, b'!') if previous == b'<' => (inside, code_quote) = (Inside::Declaration, None),
                (Inside::Element, b'?') if previous == b'<' => (inside, parentheses) = (Inside::Code, 0),
                (Inside::Element, _) => self.keep(byte),
                (Inside::Code, b'(' | b')') if code_quote.is_none() => parentheses += if byte == b'(' { 1 } else { -1 },
                (Inside::Code, _) if self.has_read(b"<?xml", 1) => (inside, self.is_xml) = (Inside::Element, true),
                (Inside::Declaration, _) if self.has_read(b"!--", 0) => inside = Inside::Comment,
                (Inside::Declaration, _) if self.has_read(b"doctype", 1) => inside = Inside::Element,
                _ => {}
            }
        }
    }
}
