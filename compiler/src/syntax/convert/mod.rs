//! From the parser's tree to ours. The parser itself makes the checks of `php -l`.

mod casts;
mod classes;
mod export;
mod expressions;
mod functions;
mod names;
mod notices;
mod statements;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use foldhash::HashSet;
use php_ast as ast;
use php_rs_parser::diagnostics::{ParseError, Phase};
use php_rs_parser::{ParseOptions, PhpVersion, bumpalo::Bump};
use tine_diagnostics::Diagnostic;

use super::tree::*;
use super::{MAX_DEPTH, SYNTAX_ERROR, Text};

pub(super) fn parse(file: FileId, path: &Path, text: &Text) -> Result<SourceFile, Vec<Diagnostic>> {
    let arena = Bump::new();
    let options = ParseOptions::default().version(PhpVersion::Php85).source_map(false);
    let parsed = php_rs_parser::parse_arena_with(&arena, &text.source, &options);
    let mut converter = Converter::new(file, path, text);
    if !parsed.errors.is_empty() {
        // What follows a syntax error is a guess, and PHP does not get to compile such a file.
        return Err(match parsed.errors.iter().find(|error| error.phase() == Phase::Parse) {
            Some(first) => vec![converter.diagnostic(first)],
            None => parsed.errors.iter().map(|error| converter.diagnostic(error)).collect(),
        });
    }
    if let Some(ast::StmtKind::HaltCompiler(rest)) = parsed.program.stmts.last().map(|last| &last.kind) {
        converter.halt_offset = Some(text.original_length.saturating_sub(text.bytes(rest.as_bytes()).len()));
    }
    let statements = converter.block(&parsed.program.stmts);
    match converter.error {
        Some(error) => Err(vec![error]),
        None => Ok(SourceFile {
            strict_types: converter.strict_types,
            statements,
            facts: converter.body.finish(),
            warnings: converter.warnings,
            notices: [converter.scanner_notices, converter.notices].concat(),
        }),
    }
}

struct Converter<'t> {
    file: FileId,
    path: &'t Path,
    text: &'t Text,
    line_starts: Vec<u32>,
    interned: HashSet<Name>,
    imports: names::Imports,
    body: functions::Body,
    /// The class whose members are being converted.
    class: Option<Name>,
    strict_types: bool,
    /// The period of the `declare(ticks)` in force, or 0.
    ticks: i64,
    halt_offset: Option<usize>,
    declarations: u32,
    anonymous_classes: u32,
    depth: u32,
    /// For each loop or switch around the statement being converted, whether it is a switch.
    breakable: Vec<bool>,
    warnings: Vec<Diagnostic>,
    notices: Vec<Notice>,
    scanner_notices: Vec<Notice>,
    /// The first one. Conversion goes on with placeholders.
    error: Option<Diagnostic>,
}

impl<'t> Converter<'t> {
    fn new(file: FileId, path: &'t Path, text: &'t Text) -> Self {
        let bytes = text.source.as_bytes();
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Self {
            file,
            path,
            text,
            line_starts: [0].into_iter().chain(line_ends.map(|at| at as u32 + 1)).collect(),
            interned: HashSet::default(),
            imports: names::Imports::default(),
            body: functions::Body::default(),
            class: None,
            strict_types: false,
            ticks: 0,
            halt_offset: None,
            declarations: 0,
            anonymous_classes: 0,
            depth: 0,
            breakable: Vec::new(),
            warnings: Vec::new(),
            notices: Vec::new(),
            scanner_notices: Vec::new(),
            error: None,
        }
    }

    fn diagnostic(&self, error: &ParseError) -> Diagnostic {
        let diagnostic = match error {
            ParseError::NestingTooDeep { .. } => Diagnostic::error("too-deep", "the code is nested too deeply"),
            _ if error.phase() == Phase::Parse => Diagnostic::error(SYNTAX_ERROR, format!("syntax error, {error}")),
            _ => Diagnostic::error(error.code(), error.to_string()),
        };
        let diagnostic = diagnostic.at(self.span(error.span()).into());
        match error {
            ParseError::UnclosedDelimiter { opened_at, .. } => {
                diagnostic.label(self.span(*opened_at).into(), "opened here")
            }
            _ => diagnostic,
        }
    }

    fn line(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    fn span(&self, span: ast::Span) -> Span {
        Span { file: self.file, start: span.start, end: span.end, line: self.line(span.start) }
    }

    /// `span`, reported on the line of `part`.
    fn span_on_line_of(&self, span: ast::Span, part: ast::Span) -> Span {
        Span { file: self.file, start: span.start, end: span.end, line: self.line(part.start) }
    }

    fn end_line(&self, span: ast::Span) -> u32 {
        self.line(span.end.saturating_sub(1))
    }

    fn intern(&mut self, name: &str) -> Name {
        self.interned.get(name).cloned().unwrap_or_else(|| {
            let name = Name::from(name);
            self.interned.insert(name.clone());
            name
        })
    }

    fn bytes(&self, literal: &[u8]) -> Bytes {
        Bytes::from(&*self.text.bytes(literal))
    }

    fn path_literal(path: &Path) -> ExprKind {
        ExprKind::String(path.as_os_str().as_bytes().into())
    }

    fn doc(&self, comment: Option<&ast::Comment>) -> Option<Doc> {
        let (text, span) = (self.bytes(comment?.text.as_bytes()), self.span(comment?.span));
        Some(Doc { text, span, namespace: self.imports.namespace.clone() })
    }

    fn next_id(&mut self) -> DeclarationId {
        self.declarations += 1;
        DeclarationId { file: self.file, index: self.declarations - 1 }
    }

    fn fail(&mut self, code: &'static str, message: impl Into<String>, span: ast::Span) {
        let span = self.span(span);
        self.error.get_or_insert_with(|| Diagnostic::error(code, message).at(span.into()));
    }

    /// For what a later version of the parser may add. Returns `placeholder`.
    fn unsupported<T>(&mut self, span: ast::Span, placeholder: T) -> T {
        self.fail("unsupported", "this syntax is not supported", span);
        placeholder
    }

    /// Runs `convert` deeper in the tree, unless that is too deep.
    fn nested<T>(&mut self, levels: u32, span: ast::Span, convert: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth.saturating_add(levels) > MAX_DEPTH {
            let message = format!("the code is nested, or chained, more than {MAX_DEPTH} deep");
            self.fail("too-deep", message, ast::Span::new(span.start, span.start));
            return None;
        }
        self.depth += levels;
        let converted = convert(self);
        self.depth -= levels;
        Some(converted)
    }
}
