//! Patterns that are one class of bytes, such as `\s+` or `^[a-z]+$`. A loop matches them sooner than PCRE2 is entered.

use crate::library::strings::ByteSet;

pub(super) struct Run {
    members: ByteSet,
    repeats: bool,
    at_start: bool,
    /// With `$`, and then whether it also matches before a final newline.
    at_end: Option<bool>,
}

impl Run {
    /// `matches` asks PCRE2 about a subject, so that it alone says what a class means.
    pub(super) fn of(body: &[u8], matches: impl Fn(&[u8]) -> bool) -> Option<Run> {
        let mut rest = body;
        let at_start = eat(&mut rest, b'^');
        rest = &rest[class_len(rest)?..];
        let (repeats, has_dollar) = (eat(&mut rest, b'+'), eat(&mut rest, b'$'));
        // Without a start to hold it, `$` would need backtracking.
        if !rest.is_empty() || (has_dollar && !at_start) {
            return None;
        }
        let members: Vec<u8> = (0..=255).filter(|&byte| matches(&[byte])).collect();
        let member = *members.iter().find(|&&byte| byte != b'\n')?;
        let at_end = has_dollar.then(|| matches(&[member, b'\n']));
        Some(Run { members: ByteSet::of(&members), repeats, at_start, at_end })
    }

    /// The start and end of the first match from `from` on.
    #[inline(always)]
    pub(super) fn find(&self, subject: &[u8], from: usize) -> Option<[usize; 2]> {
        let is_member = |at: usize| subject.get(at).map(|&byte| self.members.has(byte));
        let mut start = from;
        if self.at_start && (from > 0 || !is_member(0)?) {
            return None;
        }
        while !is_member(start)? {
            start += 1;
        }
        let mut end = start + 1;
        while self.repeats && is_member(end) == Some(true) {
            end += 1;
        }
        let ends_well = |allows_newline| end == subject.len() || (allows_newline && subject[end..] == *b"\n");
        self.at_end.is_none_or(ends_well).then_some([start, end])
    }
}

fn eat(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

/// The length of the class that `body` starts with, if it surely is one that takes a single character.
fn class_len(body: &[u8]) -> Option<usize> {
    match body {
        [b'\\', byte, ..] => (b"dDsSwWhHvVnrt".contains(byte) || byte.is_ascii_punctuation()).then_some(2),
        [b'[', b']', ..] | [b'[', b'^', b']', ..] => None,
        [b'[', ..] => {
            let mut len = 1;
            loop {
                len += match body[len..] {
                    [b']', ..] => return Some(len + 1),
                    [] | [b'[', ..] | [b'\\', b'Q' | b'E' | b'c', ..] => return None,
                    [b'\\', _, ..] => 2,
                    _ => 1,
                }
            }
        }
        [byte, ..] => (byte.is_ascii() && !b"\\^$|()?*+{".contains(byte)).then_some(1),
        [] => None,
    }
}
