//! The formats for programs: JSON, GitHub workflow commands and SARIF.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{Diagnostic, Label, Position, Severity, Sources};

struct Place<'a> {
    file: &'a str,
    start: Position,
    /// Just past the last character.
    end: Position,
}

fn place<'a>(sources: &'a Sources, label: &Label) -> Place<'a> {
    let source = &sources[label.span.source];
    let bytes = label.span.range();
    Place { file: source.name(), start: source.position(bytes.start), end: source.position(bytes.end) }
}

pub(crate) fn json(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let label = |label: &Label| {
        let Place { file, start, end } = place(sources, label);
        json!({
            "file": file, "line": start.line, "column": start.column, "end_line": end.line, "end_column": end.column,
            "message": label.message,
        })
    };
    let entry = |diagnostic: &Diagnostic| {
        json!({
            "severity": diagnostic.severity.name(),
            "code": diagnostic.code,
            "message": diagnostic.message,
            "labels": diagnostic.labels.iter().map(label).collect::<Value>(),
            "notes": diagnostic.notes,
            "help": diagnostic.help,
        })
    };
    format!("{:#}\n", json!({ "diagnostics": diagnostics.iter().map(entry).collect::<Value>() }))
}

pub(crate) fn github(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let command = |diagnostic: &Diagnostic| {
        let level = if diagnostic.severity == Severity::Note { "notice" } else { diagnostic.severity.name() };
        let location = diagnostic.labels.first().map_or(String::new(), |label| {
            let Place { file, start, end } = place(sources, label);
            let file = data(file).replace(':', "%3A").replace(',', "%2C");
            // GitHub takes columns only within one line.
            if start.line == end.line {
                format!("file={file},line={},col={},endColumn={},", start.line, start.column, end.column)
            } else {
                format!("file={file},line={},endLine={},", start.line, end.line)
            }
        });
        format!("::{level} {location}title={}::{}\n", diagnostic.code, data(&full_text(diagnostic)))
    };
    diagnostics.iter().map(command).collect()
}

pub(crate) fn sarif(sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    let location = |(id, label): (usize, &Label)| {
        let Place { file, start, end } = place(sources, label);
        let region = json!({
            "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column,
        });
        let mut location =
            json!({ "id": id, "physicalLocation": { "artifactLocation": { "uri": uri(file) }, "region": region } });
        if !label.message.is_empty() {
            location["message"] = json!({ "text": label.message });
        }
        location
    };
    let result = |diagnostic: &Diagnostic| {
        let mut locations = diagnostic.labels.iter().enumerate().map(location);
        json!({
            "ruleId": diagnostic.code,
            "level": diagnostic.severity.name(),
            "message": { "text": full_text(diagnostic) },
            "locations": locations.next().into_iter().collect::<Value>(),
            "relatedLocations": locations.collect::<Value>(),
        })
    };
    let codes: BTreeSet<_> = diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
    let rules: Value = codes.into_iter().map(|code| json!({ "id": code })).collect();
    let run = json!({
        "tool": { "driver": { "name": "tine", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "columnKind": "unicodeCodePoints",
        "results": diagnostics.iter().map(result).collect::<Value>(),
    });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    format!("{:#}\n", json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}

/// The message with its notes and help, for formats that have one text per finding.
fn full_text(diagnostic: &Diagnostic) -> String {
    let notes = diagnostic.notes.iter().map(|note| format!("\nnote: {note}"));
    let help = diagnostic.help.iter().map(|help| format!("\nhelp: {help}"));
    [diagnostic.message.clone()].into_iter().chain(notes).chain(help).collect()
}

fn uri(path: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path, ESCAPED))
}
