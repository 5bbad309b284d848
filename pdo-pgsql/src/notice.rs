//! Errors and notices, worded as libpq words them.

use std::io;

use tine_pdo::error::SqlError;
use tine_pdo::wire::{Fields, integer};

/// libpq's result status, which PHP gives as the code of every error.
pub const FATAL_ERROR: i64 = 7;

/// How much of a long line of SQL is shown, and how much of that follows the place of the error.
const EXCERPT: usize = 60;
const EXCERPT_AFTER: usize = 10;

pub struct Notice<'a>(Vec<(u8, &'a [u8])>);

impl<'a> Notice<'a> {
    pub fn parse(body: &'a [u8]) -> io::Result<Notice<'a>> {
        let (mut fields, mut found) = (Fields(body), Vec::new());
        while let kind @ 1.. = fields.byte()? {
            found.push((kind, fields.terminated()?));
        }
        Ok(Notice(found))
    }

    fn field(&self, kind: u8) -> Option<&'a [u8]> {
        self.0.iter().find(|field| field.0 == kind).map(|field| field.1)
    }

    pub fn is_fatal(&self) -> bool {
        matches!(self.field(b'V'), Some(b"FATAL" | b"PANIC"))
    }

    pub fn error(&self, sql: &[u8]) -> SqlError {
        let state = String::from_utf8_lossy(self.field(b'C').unwrap_or(b"HY000"));
        SqlError::new(&state, FATAL_ERROR, self.text(sql, true))
    }

    pub fn text(&self, sql: &[u8], with_context: bool) -> Vec<u8> {
        let mut text = [self.field(b'S').unwrap_or_default(), b":  ", self.field(b'M').unwrap_or_default()].concat();
        let place = self.field(b'P').map(|at| (sql, at)).or(self.field(b'q').zip(self.field(b'p')));
        if let Some((sql, at)) = place {
            text.extend(
                excerpt(&String::from_utf8_lossy(sql), integer(at).unwrap_or(0) as usize).unwrap_or_default().bytes(),
            );
        }
        for (kind, label) in [(b'D', "DETAIL"), (b'H', "HINT"), (b'q', "QUERY"), (b'W', "CONTEXT")] {
            if let Some(field) = self.field(kind).filter(|_| with_context || kind != b'W') {
                text.extend([b"\n", label.as_bytes(), b":  ", field].concat());
            }
        }
        text
    }
}

/// The line with a character, which is counted from 1, and a mark under it.
fn excerpt(sql: &str, position: usize) -> Option<String> {
    let text: Vec<char> = sql.chars().map(|it| if it == '\t' { ' ' } else { it }).collect();
    let at = position.checked_sub(1).filter(|at| *at <= text.len())?;
    let is_break = |it: &char| matches!(it, '\n' | '\r');
    let line_start = text[..at].iter().rposition(is_break).map_or(0, |found| found + 1);
    let line_end = text[at..].iter().position(is_break).map_or(text.len(), |found| at + found);
    let end = line_end.min((line_start + EXCERPT).max(at + EXCERPT_AFTER));
    let start = line_start.max(end.saturating_sub(EXCERPT));
    let number = 1 + text[..at].iter().filter(|it| **it == '\n').count();
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let (label, shown) = (format!("LINE {number}: {}", dots(start > line_start)), String::from_iter(&text[start..end]));
    Some(format!("\n{label}{shown}{}\n{}^", dots(end < line_end), " ".repeat(label.len() + at - start)))
}
