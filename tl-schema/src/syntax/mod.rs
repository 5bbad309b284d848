//! The syntax tree. It holds spans, not text, and names are not looked up yet.

mod cursor;
mod parser;

use tine_diagnostics::{Diagnostic, SourceId, Span};

use crate::ParamKind;
pub(crate) use parser::parse_type;

/// The declarations of one or more files.
#[derive(Debug, Default)]
pub struct Syntax {
    pub(crate) declarations: Vec<Declaration>,
    /// The names in `Empty False;`.
    pub(crate) empty_types: Vec<Span>,
    /// Names that declarations with syntax errors were about to declare. Their uses are not reported as well.
    pub(crate) broken_names: Vec<Span>,
    pub(crate) errors: Vec<Diagnostic>,
}

impl Syntax {
    /// Parses one text without resolving it.
    pub fn parse(text: &str) -> Self {
        let mut syntax = Self::default();
        syntax.add(SourceId(0), text);
        syntax
    }

    pub fn combinator_count(&self) -> usize {
        self.declarations.len()
    }

    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    pub(crate) fn add(&mut self, source: SourceId, text: &str) {
        parser::parse_file(source, text, self);
    }
}

#[derive(Debug)]
pub(crate) struct Declaration {
    /// From the first annotation to the `;`.
    pub span: Span,
    pub annotations: Vec<Span>,
    pub name: Span,
    pub tag: Option<u32>,
    pub params: Vec<(Span, ParamKind)>,
    /// The body is `?`.
    pub opaque: bool,
    pub fields: Vec<Field>,
    pub is_function: bool,
    pub has_arrow: bool,
    pub result: Term,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub span: Span,
    pub name: Option<Span>,
    pub mask: Option<(Span, u32)>,
    /// Has a `!`.
    pub is_call: bool,
    pub ty: Term,
}

#[derive(Debug)]
pub(crate) struct Term {
    pub span: Span,
    pub kind: TermKind,
}

#[derive(Debug)]
pub(crate) enum TermKind {
    /// `#`
    Nat,
    /// A number or a sum, with at most one name in it.
    Sum {
        name: Option<Span>,
        constant: u32,
    },
    Name {
        name: Span,
        percent: bool,
        args: Box<[Term]>,
    },
    Repeat {
        count: Option<Box<Term>>,
        fields: Box<[Field]>,
    },
}

impl Term {
    /// The name of the type that is applied.
    pub fn head(&self) -> Option<Span> {
        if let TermKind::Name { name, .. } = self.kind { Some(name) } else { None }
    }

    /// The name, if there is nothing else to the term.
    pub fn plain_name(&self) -> Option<Span> {
        match &self.kind {
            TermKind::Name { name, percent: false, args } if args.is_empty() => Some(*name),
            _ => None,
        }
    }

    /// Whether `test` holds for this term or one inside it.
    pub fn any(&self, test: &impl Fn(&Term) -> bool) -> bool {
        test(self)
            || match &self.kind {
                TermKind::Nat | TermKind::Sum { .. } => false,
                TermKind::Name { args, .. } => args.iter().any(|arg| arg.any(test)),
                TermKind::Repeat { fields, .. } => fields.iter().any(|field| field.ty.any(test)),
            }
    }
}

/// Types start in upper case after the namespace; constructors and functions do not.
pub(crate) fn is_type_name(name: &str) -> bool {
    let start = name.bytes().rposition(|byte| byte == b'.').map_or(0, |dot| dot + 1);
    name.as_bytes().get(start).is_some_and(u8::is_ascii_uppercase)
}
