//! From PHP source to our own tree. Only `convert` sees the parser's.

mod convert;
mod enums;
mod hint;
mod text;
mod tree;
mod walk;

use std::path::Path;

use tine_diagnostics::{Diagnostic, SourceId};

pub use text::{Text, name_bytes};
pub use tree::*;
pub use walk::{Node, walk_block};

/// The deepest tree accepted. Each operand of a chain such as `$a . $b . $c`, and each `elseif`, is a level.
pub const MAX_DEPTH: u32 = 10_000;

/// The code of the errors that PHP throws as a `ParseError`.
pub const SYNTAX_ERROR: &str = "syntax";

/// Parses `text`. `path` is what `__FILE__` gives. The errors are in source order, and there is at least one.
pub fn parse(file: FileId, path: &Path, text: &Text) -> Result<SourceFile, Vec<Diagnostic>> {
    convert::parse(file, path, text).map_err(|errors| errors.into_iter().map(|error| text.explain(error)).collect())
}

/// A class name as messages show it: that of an anonymous class ends at `@anonymous`.
pub fn shown(name: &str) -> &str {
    name.split_once('\0').map_or(name, |(visible, _)| visible)
}

impl From<Span> for tine_diagnostics::Span {
    fn from(span: Span) -> Self {
        Self { source: SourceId(span.file.0), start: span.start, end: span.end }
    }
}

impl Modifiers {
    pub fn is_private(self) -> bool {
        self.visibility == Visibility::Private
    }
}

impl Visibility {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Public => "public",
            Self::Protected => "protected",
            Self::Private => "private",
        }
    }
}

impl ClassKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Class => "class",
            Self::Interface => "interface",
            Self::Trait => "trait",
            Self::Enum => "enum",
        }
    }
}

impl Namespace {
    fn inside(&self, name: &str) -> String {
        if self.name.is_empty() { name.to_owned() } else { format!("{}\\{name}", self.name) }
    }

    /// The full name of a class, or of anything with a `\` in its name.
    pub fn qualify(&self, written: &str) -> String {
        let (first, rest) = written.split_at(written.find('\\').unwrap_or(written.len()));
        match self.classes.get(&first.to_ascii_lowercase()) {
            _ if first.is_empty() => written.trim_start_matches('\\').to_owned(),
            Some(imported) => format!("{imported}{rest}"),
            None => self.inside(written),
        }
    }
}

impl GlobalName {
    /// The name that is used unless the namespace has its own.
    pub fn global(&self) -> &str {
        self.fallback.as_ref().unwrap_or(&self.name)
    }
}

impl Expr {
    /// The arguments, if this calls the global function `name`, as far as syntax can tell.
    pub fn as_call_of(&self, name: &str) -> Option<&[Argument]> {
        match &self.kind {
            ExprKind::Call { callee: Callee::Function(called), arguments } => {
                called.global().eq_ignore_ascii_case(name).then_some(arguments)
            }
            _ => None,
        }
    }

    /// The text of a string literal, if it is UTF-8.
    pub fn as_literal_text(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::String(bytes) => str::from_utf8(bytes).ok(),
            _ => None,
        }
    }
}

impl Function {
    pub fn required_parameters(&self) -> usize {
        self.parameters.iter().take_while(|parameter| parameter.default.is_none() && !parameter.variadic).count()
    }

    pub fn is_variadic(&self) -> bool {
        self.parameters.last().is_some_and(|parameter| parameter.variadic)
    }
}
