//! The format for people: source excerpts drawn by annotate-snippets.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Label, Severity, Sources};

/// Drawing costs time in proportion to the excerpt, so a longer one is replaced by its position.
const LONGEST_EXCERPT: usize = 16 * 1024;
/// Labels at most this many lines apart share an excerpt.
const NEARBY_LINES: usize = 3;

pub(crate) fn render(sources: &Sources, diagnostics: &[Diagnostic], colored: bool) -> String {
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    diagnostics.iter().map(|diagnostic| renderer.render(&[group(sources, diagnostic)]) + "\n\n").collect()
}

fn group<'a>(sources: &'a Sources, diagnostic: &'a Diagnostic) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Note => Level::NOTE,
        Severity::Warning => Level::WARNING,
        Severity::Error => Level::ERROR,
    };
    let line = |label: &Label| sources[label.span.source].line(label.span.start as usize);
    let nearby = |a: &Label, b: &Label| a.span.source == b.span.source && line(a).abs_diff(line(b)) <= NEARBY_LINES;
    let excerpts = diagnostic.labels.chunk_by(nearby).enumerate();
    Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code))
        .elements(excerpts.map(|(index, labels)| excerpt(sources, labels, index == 0)))
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))))
}

/// annotate-snippets passes notes through as they are, terminal escapes included.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

fn excerpt<'a>(sources: &'a Sources, labels: &'a [Label], starts_with_primary: bool) -> Element<'a> {
    let source = &sources[labels[0].span.source];
    // A span at the very end is drawn on the last line that has text.
    let text = source.text().trim_end_matches(['\r', '\n']);
    let bytes = |label: &Label| -> Range<usize> {
        let start = text.floor_char_boundary(label.span.start as usize);
        start..text.ceil_char_boundary(label.span.end as usize).max(start)
    };
    let covered = labels.iter().map(bytes).fold(bytes(&labels[0]), |a, b| a.start.min(b.start)..a.end.max(b.end));
    let first_line = source.line(covered.start);
    let shown = source.line_range(first_line).start..source.line_range(source.line(covered.end)).end;
    if shown.len() > LONGEST_EXCERPT {
        let position = source.position(labels[0].span.start as usize);
        return Origin::path(source.name()).line(position.line).char_column(position.column).into();
    }
    let annotations = labels.iter().enumerate().map(|(index, label)| {
        let kind = if starts_with_primary && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let Range { start, end } = bytes(label);
        let message = Some(label.message.as_str()).filter(|message| !message.is_empty());
        kind.span(start - shown.start..end - shown.start).label(message)
    });
    let lines = &text[shown.start..shown.end.min(text.len())];
    let lines = if covered.end < shown.end { lines.strip_suffix('\r').unwrap_or(lines) } else { lines };
    Snippet::source(lines).path(source.name()).line_start(first_line).annotations(annotations).into()
}
