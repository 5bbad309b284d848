//! Named texts and places in them.

use std::ops::{Index, Range};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub u32);

/// A range of bytes in one source. Sources are smaller than 4 GiB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub source: SourceId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    #[inline]
    pub fn new(source: SourceId, bytes: Range<usize>) -> Self {
        Self { source, start: bytes.start as u32, end: bytes.end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of `self` to the end of `last`.
    #[must_use]
    pub fn to(self, last: Span) -> Self {
        Self { end: last.end, ..self }
    }

    /// The same place after [`Sources::append`] returned `first`.
    #[must_use]
    pub fn moved_by(self, first: SourceId) -> Self {
        Self { source: SourceId(self.source.0 + first.0), ..self }
    }
}

/// Both count from 1. The column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of the byte at `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line(offset);
        Position { line, column: self.text[self.line_range(line).start..offset].chars().count() + 1 }
    }

    /// The bytes of `line` (from 1), without its `\n`.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let starts = self.line_starts();
        starts[line - 1]..starts.get(line).map_or(self.text.len(), |next| next - 1)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect())
    }
}

/// The texts that spans point into. A clone shares them.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Arc<Source>>);

impl Sources {
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> SourceId {
        self.0.push(Arc::new(Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() }));
        SourceId(self.0.len() as u32 - 1)
    }

    /// Adds all of `other` and returns the new id of its first source, for [`Span::moved_by`].
    pub fn append(&mut self, other: &Sources) -> SourceId {
        let first = SourceId(self.0.len() as u32);
        self.0.extend_from_slice(&other.0);
        first
    }

    pub fn iter(&self) -> impl Iterator<Item = (SourceId, &Source)> {
        (0..).map(SourceId).zip(self.0.iter().map(Arc::as_ref))
    }

    #[inline]
    pub fn text(&self, span: Span) -> &str {
        &self[span.source].text[span.range()]
    }
}

impl Index<SourceId> for Sources {
    type Output = Source;

    #[inline]
    fn index(&self, id: SourceId) -> &Source {
        &self.0[id.0 as usize]
    }
}
