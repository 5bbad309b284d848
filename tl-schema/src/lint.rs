//! Findings about a schema that has a meaning: mistakes, style, and what VK's generators refuse.

use foldhash::{HashMap, HashSet};
use tine_diagnostics::{Diagnostic, Severity, Span};

use crate::flow::{Carrier, Flow};
use crate::rules::*;
use crate::{
    Arg, Combinator, Dialect, Field, Mask, NatExpr, NatVar, Primitive, Schema, Type, TypeExpr, TypeKind, split_name,
};

const ACCESS: [&str; 4] = ["read", "write", "readwrite", "any"];
const OTHER_ANNOTATIONS: [&str; 2] = ["internal", "kphp"];
const MOST_ANNOTATIONS: usize = 32;

pub(crate) fn lint(schema: &Schema) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let tags_follow_text = schema.dialect == Dialect::Telegram && schema.dialect_is_certain;
    for combinator in declared(schema) {
        annotations(combinator, &mut found);
        let is_primitive =
            || combinator.constructs().is_some_and(|ty| matches!(schema[ty].kind, TypeKind::Primitive(_)));
        if tags_follow_text && combinator.tag != combinator.computed_tag && !is_primitive() {
            let message = format!("the text of `{}` gives tag #{:08x}", combinator.name, combinator.computed_tag);
            found.push(TAG_MISMATCH.at(combinator.span, message).help("if it was edited, it needs the new tag"));
        }
    }
    if schema.dialect == Dialect::Vk {
        let (annotations, namespaces, names) = Default::default();
        let mut vk = Vk { schema, flow: Flow::of(schema), annotations, namespaces, names, found: Vec::new() };
        schema.types.iter().filter(|ty| !ty.built_in).for_each(|ty| vk.ty(ty));
        declared(schema).for_each(|combinator| vk.combinator(combinator));
        if !schema.dialect_is_certain {
            for diagnostic in vk.found.iter_mut().filter(|diagnostic| diagnostic.is_error()) {
                diagnostic.severity = Severity::Warning;
                diagnostic.notes.push("this is an error with `--dialect vk`, and fine in the other dialects".into());
            }
        }
        found.append(&mut vk.found);
    }
    found
}

fn declared(schema: &Schema) -> impl Iterator<Item = &Combinator> {
    schema.combinators.iter().filter(|combinator| !combinator.built_in)
}

fn annotations(combinator: &Combinator, found: &mut Vec<Diagnostic>) {
    let (name, span) = (&combinator.name, combinator.span);
    let mut access = ACCESS.into_iter().filter(|access| combinator.has_annotation(access));
    if let (Some(first), Some(second)) = (access.next(), access.next()) {
        let error = CONFLICTING_ANNOTATIONS.at(span, format!("`{name}` is both `@{first}` and `@{second}`"));
        found.push(error.help("keep one; a function that reads and writes is `@readwrite`"));
    }
    let known = ACCESS.into_iter().chain(OTHER_ANNOTATIONS);
    for annotation in combinator.annotations.iter().filter(|annotation| !known.clone().any(|k| k == *annotation)) {
        let warning = UNKNOWN_ANNOTATION.at(span, format!("`{name}` has the unknown annotation `@{annotation}`"));
        found.push(warning.suggest(annotation, known.clone()));
    }
}

struct Vk<'a> {
    schema: &'a Schema,
    flow: Flow,
    annotations: HashSet<&'a str>,
    /// Each spelling of a namespace, and the first spelling by its lower-case form.
    namespaces: (HashSet<&'a str>, HashMap<String, (&'a str, Span)>),
    /// Reused by each search for similar names.
    names: Vec<(&'a str, Span)>,
    found: Vec<Diagnostic>,
}

impl<'a> Vk<'a> {
    fn ty(&mut self, ty: &'a Type) {
        let (namespace, short_name) = split_name(&ty.name);
        self.namespace(namespace, ty.span);
        let schema = self.schema;
        let constructors = || ty.constructors.iter().map(|&id| &schema[id]);
        let is_ordered_bool = matches!(ty.kind, TypeKind::Bool { false_constructor, true_constructor } if false_constructor < true_constructor);
        if ty.name == "Bool" && !is_ordered_bool {
            let error = BAD_BOOL.at(ty.span, "`Bool` is not declared the usual way");
            self.found.push(error.help("write `boolFalse = Bool; boolTrue = Bool;`, or leave it out"));
        }
        if ty.constructors.is_empty() {
            self.found.push(LEGACY_FORM.at(ty.span, "tlgen does not read `Empty`"));
        }
        self.similar_names(constructors().map(|constructor| (constructor.name.as_str(), constructor.span)));
        for constructor in constructors().filter(|constructor| !constructor.is_default()) {
            let (name, span, type_name) = (&constructor.name, constructor.span, &ty.name);
            let (own_namespace, own_name) = split_name(name);
            let is_namesake = own_name.eq_ignore_ascii_case(short_name);
            let elsewhere = || format!("`{name}` is not in the namespace of `{type_name}`");
            self.found.extend(match ty.constructors.len() {
                1 if own_namespace != namespace => Some(FOREIGN_CONSTRUCTOR.at(span, elsewhere())),
                1 if !is_namesake => {
                    Some(CONSTRUCTOR_NAME.at(span, format!("`{name}` is not named like `{type_name}`")))
                }
                2.. if own_namespace != namespace => Some(VARIANT_NAME.at(span, elsewhere())),
                2.. if is_namesake => Some(VARIANT_NAME.at(span, format!("`{name}` has the name of its whole union"))),
                _ => None,
            });
            if ty.constructors.len() > 1 && !constructor.annotations.is_empty() {
                self.found.push(BAD_ANNOTATION.at(span, "a union's constructor cannot have annotations"));
            }
        }
    }

    fn namespace(&mut self, namespace: &'a str, span: Span) {
        let (spellings, folded) = &mut self.namespaces;
        if !spellings.insert(namespace) {
            return;
        }
        let error = |problem: &str| BAD_NAMESPACE.at(span, format!("namespace `{namespace}` {problem}"));
        let &mut (first, first_span) = folded.entry(namespace.to_ascii_lowercase()).or_insert((namespace, span));
        if namespace.contains('.') {
            self.found.push(error("is nested"));
        } else if namespace.starts_with(|first: char| first.is_ascii_uppercase()) {
            self.found.push(error("starts in upper case"));
        } else if first != namespace {
            self.found.push(error(&format!("differs from `{first}` only in case")).label(first_span, "the other"));
        }
    }

    fn similar_names(&mut self, names: impl Iterator<Item = (&'a str, Span)>) {
        let folded = |name: &'a str| name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
        self.names.clear();
        self.names.extend(names);
        self.names.sort_by(|a, b| folded(a.0).cmp(folded(b.0)));
        for &[(first, first_span), (name, span)] in self.names.array_windows() {
            if folded(first).eq(folded(name)) && first != name {
                let error = SIMILAR_NAMES.at(span, format!("`{name}` and `{first}` get one name in generated code"));
                self.found.push(error.label(first_span, "the other"));
            }
        }
    }

    fn combinator(&mut self, combinator: &'a Combinator) {
        let (name, span) = (&combinator.name, combinator.span);
        self.namespace(split_name(name).0, span);
        let after_name = &self.schema.sources[span.source].text()[span.end as usize..];
        if combinator.tag_is_explicit && after_name.bytes().skip(1).take_while(u8::is_ascii_hexdigit).count() < 8 {
            let error = SHORT_TAG.at(span, format!("the tag of `{name}` has fewer than 8 digits"));
            self.found.push(error.help(format!("if none is missing, write `#{:08x}`", combinator.tag)));
        }
        for annotation in &combinator.annotations {
            if annotation.contains(|letter: char| letter.is_ascii_uppercase()) {
                self.found.push(BAD_ANNOTATION.at(span, format!("`@{annotation}` is not in lower case")));
            } else if self.annotations.insert(annotation) && self.annotations.len() == MOST_ANNOTATIONS + 1 {
                self.found.push(BAD_ANNOTATION.at(span, format!("more than {MOST_ANNOTATIONS} different annotations")));
            }
        }
        if let Some(result) = combinator.result() {
            if combinator.annotations.is_empty() && self.schema.dialect_is_certain {
                let warning = MISSING_ANNOTATION.at(span, format!("function `{name}` has no annotation"));
                self.found.push(warning.help("put `@read`, `@write`, `@readwrite` or `@any` before it"));
            }
            let unnamed = combinator.fields.iter().filter(|field| field.name.is_none());
            self.found.extend(unnamed.map(|field| UNNAMED_ARGUMENT.at(field.span, "this argument needs a name")));
            self.expr(result, span);
        }
        self.fields(&combinator.fields, combinator);
    }

    fn fields(&mut self, fields: &'a [Field], combinator: &Combinator) {
        self.similar_names(fields.iter().filter_map(|field| Some((field.name.as_deref()?, field.span))));
        for field @ Field { span, .. } in fields {
            match &field.ty {
                TypeExpr::Nat if self.flow.is_mask_and_size(Carrier::Field(*span)) => {
                    let error = MASK_AND_SIZE.at(*span, "this nat is used both as a mask and as a size");
                    self.found.push(error.help("use two `#` fields"));
                }
                TypeExpr::Repeat { count, fields } => self.repetition(*count, fields, *span, combinator),
                &TypeExpr::Apply { ty, bare: false, .. } => match (self.schema[ty].kind, field.mask) {
                    (TypeKind::True, _) => {
                        let warning = BOXED_TRUE.at(*span, "a boxed `True` takes four bytes and holds nothing");
                        self.found.push(warning.help("write `true`"));
                    }
                    (TypeKind::Bool { .. }, Some(Mask { nat: NatVar::Field { .. }, .. })) => {
                        let warning = MASKED_BOOL.at(*span, "a masked `Bool` can be absent, false or true");
                        self.found.push(warning.help("for a flag, write `true` as the type"));
                    }
                    _ => {}
                },
                _ => {}
            }
            self.expr(&field.ty, *span);
        }
    }

    fn repetition(&mut self, count: NatExpr, fields: &'a [Field], span: Span, combinator: &Combinator) {
        self.nat(count, span);
        let text = |field: &Field| self.schema.sources.text(field.span);
        let is_plain = matches!(fields, [only @ Field { name: None, mask: None, .. }] if !text(only).starts_with('['));
        if !is_plain {
            self.found.push(LEGACY_FORM.at(span, "tlgen reads only one unnamed type in a repetition"));
        } else if !combinator.tag_is_explicit && text(&fields[0]).contains(['(', '<']) {
            let warning = UNPORTABLE_TAG.at(span, format!("VK's tools disagree on the tag of `{}`", combinator.name));
            let help = format!("pin the tag that your peers use; tl-compiler and Tine give `#{:08x}`", combinator.tag);
            self.found.push(warning.note("tlgen keeps the brackets inside a repetition").help(help));
        }
        self.fields(fields, combinator);
    }

    fn nat(&mut self, nat: NatExpr, span: Span) {
        if matches!(nat, NatExpr::Var { plus: 1.., .. }) {
            self.found.push(LEGACY_FORM.at(span, "tlgen adds only constants"));
        }
    }

    fn expr(&mut self, expr: &TypeExpr, span: Span) {
        let TypeExpr::Apply { ty, args, .. } = expr else { return };
        if let TypeKind::Dictionary { entry } = self.schema[*ty].kind {
            let key = match &self.schema[self.schema[entry].constructors[0]].fields[0].ty {
                TypeExpr::Param(index) if let Some(Arg::Type(key)) = args.get(*index) => key,
                key => key,
            };
            if !self.is_key(key) {
                let error = DICTIONARY_KEY.at(span, "a dictionary's key must be a string, an integer or `Bool`");
                self.found.push(error.help("use a vector of pairs"));
            }
        }
        for arg in args {
            match arg {
                Arg::Type(expr) => self.expr(expr, span),
                Arg::Nat(nat) => self.nat(*nat, span),
            }
        }
    }

    fn is_key(&self, key: &TypeExpr) -> bool {
        const LONGEST_ALIAS_CHAIN: usize = 16;
        let declared = |key: &TypeExpr| match *key {
            TypeExpr::Apply { ty, .. } => Some(&self.schema[ty]),
            _ => None,
        };
        let aliased = |key: &&TypeExpr| {
            let ty = declared(key).filter(|ty| ty.kind == TypeKind::Struct)?;
            self.schema[ty.constructors[0]].alias()
        };
        let key = std::iter::successors(Some(key), aliased).take(LONGEST_ALIAS_CHAIN).last().unwrap_or(key);
        match declared(key).map(|ty| ty.kind) {
            Some(TypeKind::Primitive(primitive)) => !matches!(primitive, Primitive::Float | Primitive::Double),
            Some(kind) => matches!(kind, TypeKind::Bool { .. }),
            None => !matches!(key, TypeExpr::Repeat { .. }),
        }
    }
}
