//! Implicit tags: the CRC-32 of a declaration's canonical line.

use std::fmt::Write;

use tine_diagnostics::{Sources, Span};

use crate::syntax::{Declaration, Field, Term, TermKind, is_type_name};
use crate::{Dialect, ParamKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TagRule {
    Plain,
    /// Leaves out `?true` flags, writes `bytes` as `string` and keeps `!`.
    Telegram,
}

impl TagRule {
    pub fn of(dialect: Dialect) -> Self {
        if dialect == Dialect::Telegram { Self::Telegram } else { Self::Plain }
    }
}

pub(crate) struct Tagger<'a> {
    sources: &'a Sources,
    rule: TagRule,
    line: String,
    /// Cloned for each tag, because making one asks what the processor supports.
    hasher: crc32fast::Hasher,
}

impl<'a> Tagger<'a> {
    pub fn new(sources: &'a Sources, rule: TagRule) -> Self {
        Self { sources, rule, line: String::new(), hasher: crc32fast::Hasher::new() }
    }

    pub fn tag(&mut self, declaration: &Declaration) -> u32 {
        self.line.clear();
        self.copy(declaration.name);
        for &(name, kind) in &declaration.params {
            self.line.push(' ');
            self.copy(name);
            self.line.push_str(if kind == ParamKind::Nat { ":#" } else { ":Type" });
        }
        if declaration.opaque {
            self.line.push_str(" ?");
        }
        self.fields(&declaration.fields);
        self.line.push_str(" = ");
        self.term(&declaration.result);
        let mut hasher = self.hasher.clone();
        hasher.update(self.line.as_bytes());
        hasher.finalize()
    }

    fn copy(&mut self, span: Span) {
        self.line.push_str(self.sources.text(span));
    }

    fn number(&mut self, number: u32) {
        write!(self.line, "{number}").expect("a String takes any text");
    }

    fn fields(&mut self, fields: &[Field]) {
        let telegram = self.rule == TagRule::Telegram;
        for field in fields {
            let whole_type = field.ty.plain_name().map(|name| self.sources.text(name));
            if telegram && field.mask.is_some() && whole_type == Some("true") {
                continue;
            }
            self.line.push(' ');
            if let Some(name) = field.name {
                self.copy(name);
                self.line.push(':');
            }
            if let Some((mask, bit)) = field.mask {
                self.copy(mask);
                self.line.push('.');
                self.number(bit);
                self.line.push('?');
            }
            if telegram && field.is_call {
                self.line.push('!');
            }
            if telegram && field.name.is_some() && whole_type == Some("bytes") {
                self.line.push_str("string");
            } else {
                self.term(&field.ty);
            }
        }
    }

    fn term(&mut self, term: &Term) {
        match &term.kind {
            TermKind::Nat => self.line.push('#'),
            &TermKind::Sum { name: None, constant } => self.number(constant),
            &TermKind::Sum { name: Some(name), constant } => {
                self.copy(name);
                if constant != 0 {
                    self.line.push('+');
                    self.number(constant);
                }
            }
            TermKind::Name { name, percent, args } => {
                if *percent && is_type_name(self.sources.text(*name)) {
                    self.line.push('%');
                }
                self.copy(*name);
                for arg in args {
                    self.line.push(' ');
                    self.term(arg);
                }
            }
            TermKind::Repeat { count, fields } => {
                if let Some(count) = count {
                    self.term(count);
                    self.line.push('*');
                }
                self.line.push('[');
                self.fields(fields);
                self.line.push_str(" ]");
            }
        }
    }
}
