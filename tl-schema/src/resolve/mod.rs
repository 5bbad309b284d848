//! From syntax to the model: declare every name, resolve every body, then check the whole.

mod body;
mod instances;
mod kinds;

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt, HashSet};
use tine_diagnostics::{Diagnostic, Report, SourceId, Sources, Span};

use crate::base_types::{self, BASE_TYPES_SOURCE, primitive_named};
use crate::dialect::Choice;
use crate::rules::{BAD_BUILT_IN, BAD_CALL, BAD_RESULT, BAD_TAG, DUPLICATE_NAME, DUPLICATE_TAG, PARAMETER_MISMATCH};
use crate::syntax::{Declaration, Syntax, Term, TermKind, is_type_name, parse_type};
use crate::tag::{TagRule, Tagger};
use crate::{
    Combinator, CombinatorId, CombinatorKind, Dialect, Param, ParamKind, Primitive, Schema, Type, TypeExpr, TypeId,
    TypeKind, comments,
};
use body::Body;

/// Adds its errors to those of `syntax`. If there are any, the schema is fit only for lints.
pub(crate) fn resolve(mut sources: Sources, syntax: &mut Syntax, choice: Choice) -> Schema {
    let Choice { dialect, is_certain } = choice;
    let tags_of = |sources: &Sources, declarations: &[Declaration]| -> Vec<u32> {
        let mut tagger = Tagger::new(sources, TagRule::of(dialect));
        declarations.iter().map(|declaration| tagger.tag(declaration)).collect()
    };
    let mut computed_tags = tags_of(&sources, &syntax.declarations);
    let tags: Vec<_> = syntax.declarations.iter().zip(&computed_tags).map(|(d, &tag)| d.tag.unwrap_or(tag)).collect();
    let base_types = base_types::missing(&sources, syntax, dialect, &tags);
    let base_source = sources.add(BASE_TYPES_SOURCE, base_types);
    syntax.add(base_source, sources[base_source].text());
    computed_tags.extend(tags_of(&sources, &syntax.declarations[tags.len()..]));

    let count = syntax.declarations.len();
    let schema = Schema {
        dialect,
        dialect_is_certain: is_certain,
        types: Vec::new(),
        combinators: Vec::with_capacity(count),
        types_by_name: HashMap::with_capacity(count / 2),
        combinators_by_name: HashMap::with_capacity(count),
        combinators_by_tag: HashMap::with_capacity(count),
        sources: sources.clone(),
    };
    let broken_names = syntax.broken_names.iter().map(|&name| sources.text(name)).collect();
    let mut resolver = Resolver { sources: &sources, base_source, schema, broken_names, errors: &mut syntax.errors };
    for &name in &syntax.empty_types {
        resolver.declare_empty_type(name);
    }
    let declared: Vec<_> =
        syntax.declarations.iter().zip(computed_tags).map(|(d, tag)| resolver.declare(d, tag)).collect();
    resolver.define(std::mem::take(&mut syntax.declarations), &declared);
    let mut schema = resolver.schema;
    kinds::classify(&mut schema);
    instances::check(&schema, &mut syntax.errors);
    schema
}

impl Schema {
    /// Resolves a type such as `Vector<int>`, `%(shop.Page shop.item)` or `Tuple long 3`. Its nats are constants.
    pub fn type_expr(&self, text: &str) -> Result<TypeExpr, Report> {
        let mut sources = self.sources.clone();
        let source = sources.add("<type>", text);
        let mut diagnostics = Vec::new();
        let resolved = parse_type(source, text)
            .map(|term| Body::new(self, &sources, &HashSet::default(), &mut diagnostics).type_expr(&term));
        match resolved {
            Ok(ty) if diagnostics.is_empty() => Ok(ty),
            Ok(_) => Err(Report { sources, diagnostics }),
            Err(error) => Err(Report { sources, diagnostics: vec![*error] }),
        }
    }
}

struct Resolver<'a> {
    sources: &'a Sources,
    base_source: SourceId,
    schema: Schema,
    broken_names: HashSet<&'a str>,
    errors: &'a mut Vec<Diagnostic>,
}

impl Resolver<'_> {
    fn add_type(&mut self, span: Span, params: Vec<Param>) -> TypeId {
        let id = TypeId(self.schema.types.len() as u32);
        let name = self.sources.text(span).to_owned();
        self.schema.types_by_name.insert(name.clone(), id);
        let (kind, built_in) = (TypeKind::Union, span.source == self.base_source);
        self.schema.types.push(Type {
            name,
            params,
            constructors: Vec::new(),
            kind,
            doc: String::new(),
            built_in,
            span,
        });
        id
    }

    fn declare_empty_type(&mut self, span: Span) {
        let name = self.sources.text(span);
        match self.schema.type_named(name) {
            Some(first) => self.errors.push(declared_twice(name, span, self.schema[first].span)),
            None => _ = self.add_type(span, Vec::new()),
        }
    }

    /// Adds the combinator without its fields. `None` if it is too faulty to have an id.
    fn declare(&mut self, declaration: &Declaration, computed_tag: u32) -> Option<CombinatorId> {
        let (span, name) = (declaration.name, self.sources.text(declaration.name));
        let id = CombinatorId(self.schema.combinators.len() as u32);
        if let Some(first) = self.schema.combinator_named(name) {
            self.errors.push(declared_twice(name, span, self.schema[first].span));
            self.note_broken(declaration);
            return None;
        }
        let text = |span| self.sources.text(span).to_owned();
        let params: Vec<_> = declaration.params.iter().map(|&(name, kind)| Param { name: text(name), kind }).collect();
        let annotations = declaration.annotations.iter().copied().map(text).collect();
        let kind = if declaration.is_function {
            self.check_function(declaration);
            CombinatorKind::Function { result: TypeExpr::Nat }
        } else if let Some(ty) = self.constructed_type(declaration, &params) {
            self.schema.types[ty.index()].constructors.push(id);
            self.mark_primitive(declaration, ty);
            CombinatorKind::Constructor(ty)
        } else {
            self.note_broken(declaration);
            return None;
        };
        let tag = declaration.tag.unwrap_or(computed_tag);
        self.claim_tag(tag, id, declaration);
        self.schema.combinators_by_name.insert(name.to_owned(), id);
        self.schema.combinators.push(Combinator {
            name: name.to_owned(),
            tag,
            tag_is_explicit: declaration.tag.is_some(),
            computed_tag,
            kind,
            params,
            fields: Vec::new(),
            annotations,
            doc: comments::doc(self.sources, declaration.span),
            built_in: span.source == self.base_source,
            span,
        });
        Some(id)
    }

    fn note_broken(&mut self, declaration: &Declaration) {
        self.broken_names.insert(self.sources.text(declaration.name));
        if let TermKind::Name { name, .. } = declaration.result.kind {
            self.broken_names.insert(self.sources.text(name));
        }
    }

    fn claim_tag(&mut self, tag: u32, id: CombinatorId, declaration: &Declaration) {
        let (span, is_function) = (declaration.name, declaration.is_function);
        let name = self.sources.text(span);
        match self.schema.combinators_by_tag.entry(tag) {
            _ if tag == 0 => self.errors.push(BAD_TAG.at(span, format!("`{name}` has tag 0, which is reserved"))),
            Entry::Vacant(entry) => _ = entry.insert(id),
            Entry::Occupied(mut entry) => {
                let first = &self.schema.combinators[entry.get().index()];
                // TDLib describes the start of a wrapper `f` once more, as `fPrefix`. The tag means `f`.
                if self.schema.dialect == Dialect::Telegram && is_function && first.is_function() {
                    if first.name.strip_suffix("Prefix") == Some(name) {
                        entry.insert(id);
                        return;
                    } else if name.strip_suffix("Prefix") == Some(&first.name) {
                        return;
                    }
                }
                let error =
                    DUPLICATE_TAG.at(span, format!("`{name}` has the same tag as `{}`: #{tag:08x}", first.name));
                self.errors.push(error.label(first.span, "first used here").help("give the newer one another tag"));
            }
        }
    }

    fn check_function(&mut self, declaration: &Declaration) {
        if self.sources.text(declaration.name) == "_" {
            self.errors.push(crate::rules::SYNTAX.at(declaration.name, "a function cannot be named `_`"));
        }
        if let Some(&(extra, _)) = declaration.params[..own_params(declaration)].first() {
            let error = BAD_CALL.at(extra, "a function has no parameters, except the `X` of a `!X` argument");
            self.errors.push(error.help("pass a nat as an ordinary `#` argument"));
        }
    }

    /// Checks the result of a constructor, and declares its type if it is the first.
    fn constructed_type(&mut self, declaration: &Declaration, params: &[Param]) -> Option<TypeId> {
        let result = &declaration.result;
        let (name, args) = match &result.kind {
            TermKind::Name { name, percent: false, args } if is_type_name(self.sources.text(*name)) => (*name, args),
            _ => {
                let error =
                    BAD_RESULT.at(result.span, "a constructor's result is a type name, which starts in upper case");
                self.errors.push(error.help("if this is a function, put it after `---functions---`"));
                return None;
            }
        };
        let type_name = self.sources.text(name);
        let names =
            |(arg, param): (&Term, &Param)| arg.plain_name().is_some_and(|n| self.sources.text(n) == param.name);
        let lists = |params: &[Param]| args.len() == params.len() && args.iter().zip(params).all(names);
        let params = if lists(params) { params } else { &params[..own_params(declaration)] };
        if !lists(params) {
            let expected: String = params.iter().map(|param| format!(" {}", param.name)).collect();
            let error = BAD_RESULT.at(result.span, "a constructor's result lists exactly its parameters, in order");
            let hint = if params.is_empty() { ", or put a function after `---functions---`" } else { "" };
            self.errors.push(error.help(format!("write `= {type_name}{expected};`{hint}")));
            return None;
        }
        let Some(id) = self.schema.type_named(type_name) else { return Some(self.add_type(name, params.to_vec())) };
        let ty = &self.schema[id];
        let error = if ty.constructors.is_empty() {
            BAD_RESULT.at(name, format!("`{type_name}` is declared to have no constructors"))
        } else if matches!(ty.kind, TypeKind::Primitive(_)) || declaration.opaque {
            let error = BAD_BUILT_IN.at(name, format!("the built-in type `{type_name}` has only one constructor"));
            error.help("if this is a function, put it after `---functions---`")
        } else if ty.params != params {
            PARAMETER_MISMATCH.at(result.span, format!("constructors of `{type_name}` differ in their parameters"))
        } else {
            return Some(id);
        };
        self.errors.push(error.label(ty.span, "first declared here"));
        None
    }

    /// `int ? = Int`, and placeholders such as `bytes = Bytes`, whose fields say nothing true.
    fn mark_primitive(&mut self, declaration: &Declaration, ty: TypeId) {
        let name = self.sources.text(declaration.name);
        let ty = &mut self.schema.types[ty.index()];
        let is_placeholder = |primitive| {
            let is_possible = match name {
                "int" | "long" | "float" | "double" | "string" => declaration.fields.is_empty(),
                _ if matches!(primitive, Primitive::Object | Primitive::Function) => false,
                _ => self.schema.dialect != Dialect::Vk && declaration.fields.len() <= 1,
            };
            is_possible && ty.name.eq_ignore_ascii_case(name) && ty.constructors.len() == 1
        };
        match primitive_named(name) {
            Some(primitive) if declaration.params.is_empty() && (declaration.opaque || is_placeholder(primitive)) => {
                ty.kind = TypeKind::Primitive(primitive);
                if !declaration.opaque && self.schema.dialect == Dialect::Vk && self.schema.dialect_is_certain {
                    let error = BAD_BUILT_IN.at(declaration.name, format!("`{name}` is a built-in type"));
                    self.errors.push(error.help(format!("write `{name} ? = {};`", ty.name)));
                }
            }
            _ if !declaration.opaque => {}
            Some(_) => self.errors.push(BAD_BUILT_IN.at(declaration.name, "a built-in type has no parameters")),
            None => {
                let error = BAD_BUILT_IN.at(declaration.name, format!("unknown built-in type `{name}`"));
                self.errors.push(error.suggest(name, ["int", "long", "float", "double", "string"]));
            }
        }
    }

    fn define(&mut self, declarations: Vec<Declaration>, ids: &[Option<CombinatorId>]) {
        let mut body = Body::new(&self.schema, self.sources, &self.broken_names, self.errors);
        let is_primitive = |id: CombinatorId| {
            self.schema[id].constructs().is_some_and(|ty| matches!(self.schema[ty].kind, TypeKind::Primitive(_)))
        };
        // A declaration without an id is still resolved, for the sake of its other errors.
        let bodies: Vec<_> = (declarations.into_iter().zip(ids))
            .map(|(declaration, id)| (!id.is_some_and(is_primitive)).then(|| body.declaration(declaration)))
            .collect();
        for (id, body) in ids.iter().zip(bodies) {
            let (Some(id), Some((fields, result))) = (id, body) else { continue };
            let combinator = &mut self.schema.combinators[id.index()];
            combinator.fields = fields;
            if let Some(result) = result {
                combinator.kind = CombinatorKind::Function { result };
            }
            spread_td_doc(combinator);
        }
        for (_, source) in self.sources.iter() {
            for (name, doc) in comments::td_classes(source.text()) {
                if let Some(ty) = self.schema.type_named(&name) {
                    self.schema.types[ty.index()].doc = doc;
                }
            }
        }
    }
}

/// How many parameters there are without the one that a `!X` field brings.
fn own_params(declaration: &Declaration) -> usize {
    let brings_one = matches!(declaration.params.last(), Some((_, ParamKind::Type)))
        && declaration.fields.iter().any(|field| field.is_call || field.ty.any(&has_call_inside));
    declaration.params.len() - usize::from(brings_one)
}

fn has_call_inside(term: &Term) -> bool {
    matches!(&term.kind, TermKind::Repeat { fields, .. } if fields.iter().any(|field| field.is_call))
}

fn declared_twice(name: &str, span: Span, first: Span) -> Diagnostic {
    DUPLICATE_NAME.at(span, format!("`{name}` is declared twice")).label(first, "first declared here")
}

/// TDLib documents the fields in the comment of their combinator.
fn spread_td_doc(combinator: &mut Combinator) {
    if !combinator.doc.starts_with("@description") && !combinator.doc.starts_with("@class") {
        return;
    }
    let doc = std::mem::take(&mut combinator.doc);
    for (key, text) in comments::td_entries(&doc) {
        let field_name = if key == "param_description" { "description" } else { key };
        match combinator.fields.iter_mut().find(|field| field.name.as_deref() == Some(field_name)) {
            _ if key == "description" => combinator.doc = text,
            Some(field) => field.doc = text,
            None if key == "class" => {}
            None => combinator.doc.extend([" @", key, " ", &text]),
        }
    }
}
