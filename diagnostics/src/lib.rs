//! Errors and warnings that point into source text, and their output formats.
//!
//! ```
//! use tine_diagnostics::{Diagnostic, Report, Sources, Span};
//!
//! let mut sources = Sources::default();
//! let file = sources.add("point.tl", "point x:itn = Point;\n");
//! let error = Diagnostic::error("unknown-type", "unknown type `itn`")
//!     .label(Span::new(file, 8..11), "not declared")
//!     .suggest("itn", ["int", "long"]);
//! let text = Report { sources, diagnostics: vec![error] }.to_string();
//! assert!(text.contains("point.tl:1:9") && text.contains("did you mean `int`?"));
//! ```

mod human;
mod machine;
mod source;

use std::fmt;
use std::str::FromStr;

pub use source::{Position, Source, SourceId, Sources, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable and in kebab case, such as `unknown-type`.
    pub code: &'static str,
    pub message: String,
    /// The first is the place of the finding; the others explain it. May be empty.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    /// May be empty.
    pub message: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity, code, message: message.into(), labels: Vec::new(), notes: Vec::new(), help: None }
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Adds a label without text.
    #[must_use]
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    #[must_use]
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push(Label { span, message: message.into() });
        self
    }

    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Sets the help to "did you mean ...?" if one of `candidates` is a [`near_miss`] of `name`.
    #[must_use]
    pub fn suggest<'a>(self, name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match near_miss(name, candidates) {
            Some(found) => self.help(format!("did you mean `{found}`?")),
            None => self,
        }
    }

    /// The place of the finding.
    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The candidate that `name` most likely misspells. The answer does not depend on the order of the candidates.
pub fn near_miss<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_NAME: usize = 200;
    if name.len() > LONGEST_NAME {
        return None;
    }
    let most_edits = (name.len() / 3).clamp(1, 3);
    let folded = name.to_lowercase();
    candidates
        .into_iter()
        .filter(|candidate| *candidate != name && candidate.len().abs_diff(name.len()) <= most_edits)
        .map(|candidate| (strsim::osa_distance(&folded, &candidate.to_lowercase()), candidate))
        .filter(|&(edits, _)| edits <= most_edits && edits < name.len())
        .min_by_key(|&(edits, candidate)| (edits, strsim::osa_distance(name, candidate), candidate))
        .map(|(_, candidate)| candidate)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Source excerpts, without colour.
    #[default]
    Human,
    /// Source excerpts with ANSI colours.
    Colored,
    Json,
    /// Workflow commands that GitHub Actions shows as annotations.
    Github,
    /// SARIF 2.1.0.
    Sarif,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "human" => Ok(Self::Human),
            "json" => Ok(Self::Json),
            "github" => Ok(Self::Github),
            "sarif" => Ok(Self::Sarif),
            _ => Err("expected human, json, github or sarif".into()),
        }
    }
}

impl Format {
    /// Turns [`Format::Human`] into [`Format::Colored`] if stderr is a terminal and `NO_COLOR` is not set.
    #[must_use]
    pub fn colored_for_stderr(self) -> Self {
        let wanted = std::io::IsTerminal::is_terminal(&std::io::stderr()) && std::env::var_os("NO_COLOR").is_none();
        if self == Self::Human && wanted { Self::Colored } else { self }
    }
}

/// Renders `diagnostics`, whose spans point into `sources`. Text that is not empty ends with a newline.
pub fn render(format: Format, sources: &Sources, diagnostics: &[Diagnostic]) -> String {
    match format {
        Format::Human => human::render(sources, diagnostics, false),
        Format::Colored => human::render(sources, diagnostics, true),
        Format::Json => machine::json(sources, diagnostics),
        Format::Github => machine::github(sources, diagnostics),
        Format::Sarif => machine::sarif(sources, diagnostics),
    }
}

/// Diagnostics with the text they point into. `Display` and `Debug` both give the human format, so that `unwrap`
/// and `?` in a build script print excerpts.
#[derive(Clone, Default)]
pub struct Report {
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn render(&self, format: Format) -> String {
        render(format, &self.sources, &self.diagnostics)
    }

    /// Takes over the sources and diagnostics of `other`.
    pub fn append(&mut self, other: Report) {
        let first = self.sources.append(&other.sources);
        for mut diagnostic in other.diagnostics {
            for label in &mut diagnostic.labels {
                label.span = label.span.moved_by(first);
            }
            self.diagnostics.push(diagnostic);
        }
    }
}

impl From<Diagnostic> for Report {
    /// For a diagnostic without labels.
    fn from(diagnostic: Diagnostic) -> Self {
        Self { sources: Sources::default(), diagnostics: vec![diagnostic] }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.render(Format::Human).trim_end())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "\n{self}")
    }
}

impl std::error::Error for Report {}
