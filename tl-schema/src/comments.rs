//! Doc comments, found from the spans of what they describe.

use memchr::{memmem, memrchr};
use tine_diagnostics::{Sources, Span};

/// The comment lines directly above `span` and the comment after it on its last line, without directives to tools.
pub(crate) fn doc(sources: &Sources, span: Span) -> String {
    let text = sources[span.source].text();
    let after = text[span.end as usize..].trim_start_matches([' ', '\t']).strip_prefix("//");
    let mut lines: Vec<&str> = after.and_then(|rest| rest.lines().next()).into_iter().collect();
    lines.extend(lines_above(text, span.start as usize));
    if lines.is_empty() {
        return String::new();
    }
    let prose = lines.into_iter().rev().filter_map(|line| {
        let line = line.trim_start_matches('/');
        let line = line.strip_prefix(' ').unwrap_or(line);
        if line.starts_with("tine:dialect") {
            return None;
        }
        let line = line.split_once("tine:allow").map_or(line, |(before, _)| before);
        Some(line.strip_prefix("tlgen:nolint").map_or(line, str::trim_start).trim_end())
    });
    prose.collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// What follows the `//` in the comment lines directly above `at`, nearest first. None if `at` does not start a line.
pub(crate) fn lines_above(text: &str, at: usize) -> impl Iterator<Item = &str> {
    let mut before = text[..at].trim_end_matches([' ', '\t']);
    std::iter::from_fn(move || {
        let lines = before.strip_suffix('\n')?;
        let start = memrchr(b'\n', lines.as_bytes()).map_or(0, |newline| newline + 1);
        before = &lines[..start];
        lines[start..].trim_start_matches([' ', '\t']).strip_prefix("//")
    })
}

/// Splits TDLib's `@description text @field text` into keys and texts. A line that starts with `-` continues a text.
pub(crate) fn td_entries(doc: &str) -> Vec<(&str, String)> {
    let starts_entry = |&at: &usize| at == 0 || doc.as_bytes()[at - 1].is_ascii_whitespace();
    let starts: Vec<_> = memchr::memchr_iter(b'@', doc.as_bytes()).filter(starts_entry).chain([doc.len()]).collect();
    let entry = |bounds: &[usize]| {
        let entry = doc[bounds[0] + 1..bounds[1]].trim_end();
        let (key, text) = entry.split_once(' ').unwrap_or((entry, ""));
        (key, if text.contains('\n') { text.replace("\n-", "\n") } else { text.to_owned() })
    };
    starts.windows(2).map(entry).collect()
}

/// TDLib's `//@class Name @description text` comments, as names and texts.
pub(crate) fn td_classes(text: &str) -> impl Iterator<Item = (String, String)> {
    memmem::find_iter(text.as_bytes(), "\n//@class ").filter_map(|start| {
        let mut lines = text[start + 1..].lines();
        let first = lines.next();
        let more = lines.take_while(|line| line.starts_with("//-") || line.starts_with("//@description"));
        let block = first.into_iter().chain(more).map(|line| &line[2..]).collect::<Vec<_>>().join("\n");
        let mut entries = td_entries(&block).into_iter().map(|(_, text)| text);
        Some((entries.next()?, entries.next()?))
    })
}
