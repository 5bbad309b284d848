//! Indented source text, and unique names for it.

use std::collections::HashSet;

/// Source code being written line by line.
#[derive(Default)]
pub(crate) struct Code {
    text: String,
    depth: usize,
}

impl Code {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend(std::iter::repeat_n("    ", self.depth));
        self.text.push_str(line.as_ref());
        self.text.push('\n');
    }

    /// An empty line, unless a block has just begun.
    pub fn gap(&mut self) {
        if !(self.text.is_empty() || self.text.ends_with("{\n") || self.text.ends_with("\n\n")) {
            self.text.push('\n');
        }
    }

    /// Writes `head {` and indents what follows.
    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.close_with("}");
    }

    pub fn close_with(&mut self, line: &str) {
        self.depth -= 1;
        self.line(line);
    }

    /// A block of one line.
    pub fn block(&mut self, head: impl AsRef<str>, body: impl AsRef<str>) {
        self.open(head);
        self.line(body);
        self.close();
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The names in use in one scope.
#[derive(Clone, Default)]
pub(crate) struct NameScope(HashSet<String>);

impl NameScope {
    pub fn reserving<'a>(names: impl IntoIterator<Item = &'a &'a str>) -> Self {
        Self(names.into_iter().map(|name| (*name).to_owned()).collect())
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Takes the first free name of `wanted`, or else the last one with a number after it.
    pub fn claim(&mut self, wanted: &[&str]) -> String {
        let numbered = (2..).map(|number| format!("{}{number}", wanted[wanted.len() - 1]));
        let mut candidates = wanted.iter().map(|name| (*name).to_owned()).chain(numbered);
        candidates.find(|name| self.0.insert(name.clone())).expect("numbers do not run out")
    }
}

/// The lines of a schema's comment, trimmed, with a space for each character that is not printable text.
pub(crate) fn comment_lines(comment: &str) -> impl Iterator<Item = String> {
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    comment.lines().map(move |line| line.replace(is_hidden, " ").trim().to_owned()).filter(|line| !line.is_empty())
}

pub(crate) fn join<T: AsRef<str>>(parts: impl IntoIterator<Item = T>, separator: &str) -> String {
    let parts: Vec<T> = parts.into_iter().collect();
    parts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(separator)
}
