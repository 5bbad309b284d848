//! Resolves fields and type expressions. After an error a faulty part becomes `#` or 0, and the work goes on.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use tine_diagnostics::{Diagnostic, Sources, Span};

use crate::base_types::primitive_named;
use crate::rules::{
    BAD_BARE, BAD_BIT, BAD_CALL, BARE_RESULT, DUPLICATE_FIELD, NOT_A_NAT, NOT_A_TYPE, UNKNOWN_TYPE, UNNAMED_FIELD,
    WRONG_ARGUMENTS,
};
use crate::syntax::{self, Declaration, Term, TermKind, is_type_name};
use crate::{Arg, Field, Mask, NatExpr, NatVar, ParamKind, Primitive, Schema, TypeExpr, TypeId, TypeKind, comments};

/// Looking for a near miss reads every name, so in a large schema only the first errors get one.
const MOST_NAMES_READ: usize = 300_000;

#[derive(Clone, Copy)]
enum Binding {
    TypeParam(usize),
    Nat(NatVar),
}

pub(super) struct Body<'a> {
    schema: &'a Schema,
    sources: &'a Sources,
    broken_names: &'a HashSet<&'a str>,
    errors: &'a mut Vec<Diagnostic>,
    /// Parameters and earlier `#` fields, innermost last.
    scope: Vec<(&'a str, Binding)>,
    params: Vec<(Span, ParamKind)>,
    outer_fields: Rc<Vec<syntax::Field>>,
    has_call: bool,
    /// Reused by each check for duplicates.
    seen: HashMap<&'a str, Span>,
}

impl<'a> Body<'a> {
    pub fn new(
        schema: &'a Schema,
        sources: &'a Sources,
        broken_names: &'a HashSet<&'a str>,
        errors: &'a mut Vec<Diagnostic>,
    ) -> Self {
        let (scope, params, outer_fields, seen) = Default::default();
        Self { schema, sources, broken_names, errors, scope, params, outer_fields, has_call: false, seen }
    }

    /// The fields, and the result if it is a function. Takes the syntax so that the model can reuse its memory.
    pub fn declaration(&mut self, declaration: Declaration) -> (Vec<Field>, Option<TypeExpr>) {
        (self.params, self.outer_fields, self.has_call) = (declaration.params, Rc::new(declaration.fields), false);
        self.scope.clear();
        for (index, &(name, kind)) in self.params.iter().enumerate() {
            let binding =
                if kind == ParamKind::Type { Binding::TypeParam(index) } else { Binding::Nat(NatVar::Param(index)) };
            self.scope.push((self.sources.text(name), binding));
        }
        let fields = self.fields(&Rc::clone(&self.outer_fields), 0);
        (fields, declaration.is_function.then(|| self.result(&declaration.result)))
    }

    fn result(&mut self, term: &Term) -> TypeExpr {
        let result = self.type_expr(term);
        match &result {
            TypeExpr::Apply { ty, bare: true, .. } => {
                let ty = &self.schema[*ty];
                if !matches!(ty.kind, TypeKind::Primitive(Primitive::Object | Primitive::Function)) {
                    let error = BARE_RESULT.at(term.span, "a function's result must be boxed");
                    self.errors.push(error.help(format!("write the type's name, `{}`, without `%`", ty.name)));
                }
            }
            _ if matches!(term.kind, TermKind::Nat) => {
                self.errors.push(BARE_RESULT.at(term.span, "a function's result must be boxed").help("return `Int`"));
            }
            _ => {}
        }
        result
    }

    fn fields(&mut self, fields: &[syntax::Field], depth: usize) -> Vec<Field> {
        self.check_names(fields, depth);
        let mut resolved = Vec::with_capacity(fields.len());
        for (index, field) in fields.iter().enumerate() {
            let mask = field.mask.and_then(|(name, bit)| self.mask(name, bit));
            let ty = match &field.ty.kind {
                _ if field.is_call => self.call(field, depth),
                TermKind::Repeat { count, fields: inner } => {
                    let count = match count {
                        Some(count) => self.nat_expr(count),
                        None => self.implicit_count(&fields[..index], depth, field.ty.span),
                    };
                    let outer_scope = self.scope.len();
                    let fields = self.fields(inner, depth + 1);
                    self.scope.truncate(outer_scope);
                    TypeExpr::Repeat { count, fields }
                }
                _ => self.type_expr(&field.ty),
            };
            let name = field.name.map(|name| self.sources.text(name));
            if let (Some(name), TermKind::Nat) = (name, &field.ty.kind) {
                self.scope.push((name, Binding::Nat(NatVar::Field { depth, index })));
            }
            let doc = comments::doc(self.sources, field.span);
            resolved.push(Field { name: name.map(str::to_owned), mask, ty, doc, span: field.span });
        }
        resolved
    }

    fn check_names(&mut self, fields: &[syntax::Field], depth: usize) {
        self.seen.clear();
        let params = self.params.iter().map(|param| param.0).filter(|_| depth == 0);
        for span in params.chain(fields.iter().filter_map(|field| field.name)) {
            let name = self.sources.text(span);
            if let Some(first) = self.seen.insert(name, span) {
                let error = DUPLICATE_FIELD.at(span, format!("the name `{name}` is used twice"));
                self.errors.push(error.label(first, "first used here"));
            }
        }
        let is_count = |index: usize| {
            let next = fields.get(index + 1).map(|next| &next.ty.kind);
            matches!((&fields[index].ty.kind, next), (TermKind::Nat, Some(TermKind::Repeat { count: None, .. })))
        };
        for (index, field) in fields.iter().enumerate().filter(|(_, field)| field.name.is_none()) {
            let is_alone = fields.len() == 1 || (fields.len() == 2 && fields[0].name.is_none() && is_count(0));
            if field.mask.is_some() || !(is_alone || is_count(index)) {
                let error = UNNAMED_FIELD.at(field.span, "this field needs a name");
                self.errors.push(error.help("write `name:type`; a type with arguments goes in parentheses"));
            }
        }
    }

    fn mask(&mut self, name: Span, bit: u32) -> Option<Mask> {
        let nat = self.nat_var(name);
        if bit > 31 {
            self.errors.push(BAD_BIT.at(name, format!("a mask has bits 0 to 31, not {bit}")).help("add a second mask"));
            return None;
        }
        Some(Mask { nat: nat?, bit: bit as u8 })
    }

    fn call(&mut self, field: &syntax::Field, depth: usize) -> TypeExpr {
        let problem = match field.ty.plain_name().and_then(|name| self.binding(name)) {
            _ if std::mem::replace(&mut self.has_call, true) => "a combinator has at most one `!X`",
            _ if field.mask.is_some() => "`!X` cannot be under a mask",
            _ if depth > 0 => "`!X` cannot be in a repetition",
            Some(Binding::TypeParam(index)) if index + 1 == self.params.len() => return TypeExpr::Call(index),
            _ => "`!` goes before the last parameter, declared as `{X:Type}`",
        };
        self.fail(BAD_CALL.at(field.span, problem))
    }

    fn implicit_count(&mut self, earlier: &[syntax::Field], depth: usize, span: Span) -> NatExpr {
        let var = match (earlier.last(), self.params.last()) {
            (Some(last), _) if matches!(last.ty.kind, TermKind::Nat) => {
                NatVar::Field { depth, index: earlier.len() - 1 }
            }
            (None, Some((_, ParamKind::Nat))) if depth == 0 => NatVar::Param(self.params.len() - 1),
            _ => {
                let error = NOT_A_NAT.at(span, "this repetition has no count");
                self.errors.push(error.help("put a `#` field directly before it, or write `n*[...]`"));
                return NatExpr::Const(0);
            }
        };
        NatExpr::Var { var, plus: 0 }
    }

    fn binding(&self, name: Span) -> Option<Binding> {
        let name = self.sources.text(name);
        self.scope.iter().rev().find(|(bound, _)| *bound == name).map(|&(_, binding)| binding)
    }

    fn nat_var(&mut self, span: Span) -> Option<NatVar> {
        if let Some(Binding::Nat(var)) = self.binding(span) {
            return Some(var);
        }
        let name = self.sources.text(span);
        let error = NOT_A_NAT.at(span, format!("`{name}` is not an earlier `#` field or a nat parameter"));
        let namesake = self.outer_fields.iter().find(|field| field.name.is_some_and(|n| self.sources.text(n) == name));
        let nats = self.scope.iter().filter(|(_, binding)| matches!(binding, Binding::Nat(_)));
        self.errors.push(match namesake {
            Some(field) if matches!(field.ty.kind, TermKind::Nat) => {
                error.label(field.span, "move this before its use")
            }
            Some(field) => error.label(field.ty.span, "make this `#`"),
            None => error.suggest(name, nats.map(|&(name, _)| name)),
        });
        None
    }

    fn nat_expr(&mut self, term: &Term) -> NatExpr {
        let (name, plus) = match (&term.kind, term.plain_name()) {
            (&TermKind::Sum { name, constant }, _) => (name, constant),
            (_, Some(name)) => (Some(name), 0),
            _ => {
                self.errors.push(NOT_A_NAT.at(term.span, "expected a number, a `#` field or a nat parameter"));
                (None, 0)
            }
        };
        match name.map(|name| self.nat_var(name)) {
            None => NatExpr::Const(plus),
            Some(None) => NatExpr::Const(0),
            Some(Some(var)) => NatExpr::Var { var, plus },
        }
    }

    fn fail(&mut self, error: Diagnostic) -> TypeExpr {
        self.errors.push(error);
        TypeExpr::Nat
    }

    pub fn type_expr(&mut self, term: &Term) -> TypeExpr {
        let (span, percent, args) = match &term.kind {
            TermKind::Nat => return TypeExpr::Nat,
            TermKind::Name { name, percent, args } => (*name, *percent, args),
            _ => return self.fail(NOT_A_TYPE.at(term.span, "expected a type, found a nat")),
        };
        let name = self.sources.text(span);
        if let Some(Binding::TypeParam(index)) = self.binding(span) {
            return match (percent, args.is_empty()) {
                (false, true) => TypeExpr::Param(index),
                (_, false) => {
                    self.fail(WRONG_ARGUMENTS.at(term.span, format!("parameter `{name}` takes no arguments")))
                }
                (true, _) => self.fail(
                    BAD_BARE
                        .at(term.span, format!("parameter `{name}` cannot be made bare"))
                        .help("remove the `%`, and pass a bare type as the argument"),
                ),
            };
        }
        let by_constructor = !is_type_name(name);
        let Some(id) = self.find_type(span, by_constructor) else {
            // The arguments may have faults of their own. Which of them are nats is a guess.
            for arg in args.iter().filter(|arg| matches!(&arg.kind, TermKind::Name { args, .. } if !args.is_empty())) {
                self.type_expr(arg);
            }
            return TypeExpr::Nat;
        };
        let (ty, bare) = (&self.schema[id], percent || by_constructor);
        if bare && ty.constructors.len() != 1 {
            let error = match by_constructor {
                true => NOT_A_TYPE.at(span, format!("`{name}` is one of several constructors, so it is not a type")),
                false => BAD_BARE.at(term.span, format!("`{name}` cannot be bare: only its tag tells the constructor")),
            };
            return self.fail(error.help(format!("write `{}`", ty.name)));
        }
        if args.len() != ty.params.len() {
            let (wanted, plural) = (ty.params.len(), if ty.params.len() == 1 { "" } else { "s" });
            let message = format!("`{name}` takes {wanted} argument{plural}, not {}", args.len());
            let params: String = ty.params.iter().map(|param| format!(" {}", param.name)).collect();
            let form = if wanted == 0 { name.to_owned() } else { format!("({name}{params})") };
            return self.fail(WRONG_ARGUMENTS.at(term.span, message).help(format!("the form is `{form}`")));
        }
        let args = args.iter().zip(&ty.params).map(|(arg, param)| match param.kind {
            ParamKind::Type => Arg::Type(self.type_expr(arg)),
            ParamKind::Nat => Arg::Nat(self.nat_expr(arg)),
        });
        TypeExpr::Apply { ty: id, bare, args: args.collect() }
    }

    fn find_type(&mut self, span: Span, by_constructor: bool) -> Option<TypeId> {
        let name = self.sources.text(span);
        let found = match by_constructor {
            true => self.schema.combinator_named(name).map(|id| self.schema[id].constructs()),
            false => self.schema.type_named(name).map(Some),
        };
        let error = match found {
            Some(Some(ty)) => return Some(ty),
            Some(None) => NOT_A_TYPE.at(span, format!("`{name}` is a function, not a type")),
            None if self.binding(span).is_some() => NOT_A_TYPE.at(span, format!("`{name}` is a nat, not a type")),
            None if self.broken_names.contains(name) => return None,
            None => self.unknown_type(name, span),
        };
        self.errors.push(error);
        None
    }

    #[cold]
    fn unknown_type(&self, name: &str, span: Span) -> Diagnostic {
        let error = UNKNOWN_TYPE.at(span, format!("unknown type `{name}`"));
        if primitive_named(name).is_some() {
            let dialect = self.schema.dialect;
            return error.help(format!("the {dialect} dialect has no `{name}`: declare it, or pass `--dialect`"));
        }
        if self.errors.len() * self.schema.types.len() > MOST_NAMES_READ {
            return error;
        }
        let types = self.schema.types.iter();
        let constructors = types.clone().filter_map(|ty| match ty.constructors[..] {
            [only] => Some(self.schema[only].name.as_str()),
            _ => None,
        });
        let names = types.map(|ty| ty.name.as_str()).chain(constructors);
        match names.clone().find(|full| full.strip_suffix(name).is_some_and(|namespace| namespace.ends_with('.'))) {
            Some(full) => error.help(format!("did you mean `{full}`?")),
            None => error.suggest(name, names.chain(self.scope.iter().map(|&(name, _)| name))),
        }
    }
}
