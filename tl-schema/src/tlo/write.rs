//! Writes version 4, byte for byte as KPHP's `tl-compiler` does, but for the date.

use std::cell::RefCell;

use foldhash::HashMap;
use tine_diagnostics::Report;
use tine_tl_wire::Writer;

use super::*;
use crate::rules::BAD_TLO;
use crate::syntax::{Syntax, Term, TermKind, is_type_name};
use crate::{Arg, Combinator, Field, NatExpr, NatVar, ParamKind, Schema, Type, TypeExpr, TypeId, TypeKind};

/// Flags of a type.
const USED_BY_CONSTRUCTOR_NAME: u32 = 1;
const USED_WITH_PERCENT: u32 = 8;
const IS_UNION: u32 = 16;
const HAS_DEFAULT: u32 = 1 << 25;

impl Schema {
    /// The `.tlo` file, with the base types that the schema uses. Its date is 0, so equal schemas give equal files.
    pub fn to_tlo(&self) -> Result<Vec<u8>, Report> {
        let used = self.used_types();
        let mut types: Vec<_> = self.types().filter(|(id, _)| used[id.index()]).collect();
        types.sort_by_key(|(_, ty)| &ty.name);
        let ids: Vec<_> = self.types.iter().map(|ty| self.tlo_id(ty)).collect();
        self.check_ids(&types, &ids)?;
        let flags = self.type_flags();

        let mut out = Tlo { schema: self, ids: &ids, writer: Writer::new(), vars: Vec::new(), next_var: 0 };
        out.words(&[SCHEMA_V4, 0, 0, types.len() as u32 + 2]);
        let (before, after) = types.split_at(types.partition_point(|(_, ty)| ty.name.as_str() < "Type"));
        for (id, name, types) in [(NAT_ID, "#", before), (TYPE_ID, "Type", after)] {
            out.ty(id, name, [0; 3], 0);
            for &(id, ty) in types {
                let nats = ty.params.iter().rev().fold(0, |bits, p| bits << 1 | u64::from(p.kind == ParamKind::Nat));
                let numbers = [ty.constructors.len() as u32, flags[id.index()], ty.params.len() as u32];
                out.ty(ids[id.index()], &ty.name, numbers, nats);
            }
        }
        let mut constructors: Vec<_> = types.iter().flat_map(|(_, ty)| &ty.constructors).map(|&id| &self[id]).collect();
        // Readers expect `_` after the other constructors of its type.
        for of_one_type in constructors.chunk_by_mut(|a, b| a.constructs() == b.constructs()) {
            of_one_type.sort_by_key(|constructor| constructor.is_default());
        }
        let mut functions: Vec<_> = self.functions().map(|(_, function)| function).collect();
        functions.sort_by_key(|function| &function.name);
        for combinators in [constructors, functions] {
            out.words(&[combinators.len() as u32]);
            combinators.into_iter().for_each(|combinator| out.combinator(combinator));
        }
        out.writer.finish().map_err(|error| BAD_TLO.report(error.to_string()).into())
    }

    /// The declared types, and the base types that they reach.
    fn used_types(&self) -> Vec<bool> {
        fn mark(expr: &TypeExpr, used: &mut [bool]) {
            match expr {
                TypeExpr::Repeat { fields, .. } => fields.iter().for_each(|field| mark(&field.ty, used)),
                TypeExpr::Apply { ty, args, .. } => {
                    used[ty.index()] = true;
                    for arg in args {
                        if let Arg::Type(expr) = arg {
                            mark(expr, used);
                        }
                    }
                }
                TypeExpr::Nat | TypeExpr::Param(_) | TypeExpr::Call(_) => {}
            }
        }
        let mut used: Vec<_> = self.types.iter().map(|ty| !ty.built_in).collect();
        // A base type refers only to those before it.
        let (declared, base) = self.combinators.split_at(self.combinators.partition_point(|c| !c.built_in));
        for combinator in declared.iter().chain(base.iter().rev()) {
            if combinator.constructs().is_none_or(|ty| used[ty.index()]) {
                let exprs = combinator.fields.iter().map(|field| &field.ty).chain(combinator.result());
                exprs.for_each(|expr| mark(expr, &mut used));
            }
        }
        used
    }

    fn tlo_id(&self, ty: &Type) -> u32 {
        let tags = ty.constructors.iter().map(|&id| self[id].tag);
        tags.reduce(|a, b| a ^ b).unwrap_or_else(|| crc32fast::hash(ty.name.as_bytes()))
    }

    fn check_ids(&self, types: &[(TypeId, &Type)], ids: &[u32]) -> Result<(), Report> {
        let mut owners: HashMap<u32, &str> = [(0, "no type"), (NAT_ID, "#"), (TYPE_ID, "Type")].into_iter().collect();
        let clash = |&(id, _): &(TypeId, &Type)| {
            let (id, ty @ Type { name, .. }) = (ids[id.index()], &self[id]);
            let other = owners.insert(id, name)?;
            let error =
                BAD_TLO.at(ty.span, format!("in a `.tlo` file, `{name}` and `{other}` would share id {id:08x}"));
            Some(error.note("a type's id is the XOR of its constructors' tags").help("change one of the tags"))
        };
        let diagnostics: Vec<_> = types.iter().filter_map(clash).collect();
        if diagnostics.is_empty() { Ok(()) } else { Err(Report { sources: self.sources.clone(), diagnostics }) }
    }

    /// Two of the flags record how references are spelt, which only the text knows.
    fn type_flags(&self) -> Vec<u32> {
        let shape = |ty: &Type| {
            let has_default = ty.constructors.iter().any(|&id| self[id].is_default());
            (if ty.constructors.len() > 1 { IS_UNION } else { 0 }) | if has_default { HAS_DEFAULT } else { 0 }
        };
        let flags = RefCell::new(self.types.iter().map(shape).collect::<Vec<_>>());
        for (_, source) in self.sources.iter() {
            let note = |term: &Term| {
                let TermKind::Name { name, percent, .. } = term.kind else { return false };
                let name = &source.text()[name.range()];
                let (ty, flag) = match is_type_name(name) {
                    true => (self.type_named(name).filter(|_| percent), USED_WITH_PERCENT),
                    false => {
                        (self.combinator_named(name).and_then(|id| self[id].constructs()), USED_BY_CONSTRUCTOR_NAME)
                    }
                };
                ty.inspect(|ty| flags.borrow_mut()[ty.index()] |= flag);
                false
            };
            for declaration in Syntax::parse(source.text()).declarations {
                declaration.fields.iter().map(|field| &field.ty).chain([&declaration.result]).any(|ty| ty.any(&note));
            }
        }
        flags.into_inner()
    }
}

struct Tlo<'a> {
    schema: &'a Schema,
    ids: &'a [u32],
    writer: Writer,
    /// The variable number of each `#` field, for each open list of fields. Parameters are numbered first.
    vars: Vec<Vec<u32>>,
    next_var: u32,
}

impl Tlo<'_> {
    fn words(&mut self, words: &[u32]) {
        words.iter().for_each(|&word| self.writer.nat(word));
    }

    fn named(&mut self, before: &[u32], name: &str, after: &[u32]) {
        self.words(before);
        self.writer.string(name.as_bytes());
        self.words(after);
    }

    fn ty(&mut self, id: u32, name: &str, constructors_flags_arity: [u32; 3], nat_params: u64) {
        self.named(&[TYPE, id], name, &constructors_flags_arity);
        self.writer.raw(&nat_params.to_le_bytes());
    }

    fn combinator(&mut self, combinator: &Combinator) {
        let own_type = combinator.constructs().map(|ty| {
            let arg = |(index, param): (usize, &crate::Param)| match param.kind {
                ParamKind::Type => Arg::Type(TypeExpr::Param(index)),
                ParamKind::Nat => Arg::Nat(NatExpr::Var { var: NatVar::Param(index), plus: 0 }),
            };
            TypeExpr::Apply { ty, bare: false, args: self.schema[ty].params.iter().enumerate().map(arg).collect() }
        });
        let result = own_type.as_ref().or(combinator.result()).expect("a constructor or a function");
        let type_id = if let TypeExpr::Apply { ty, .. } = result { self.ids[ty.index()] } else { 0 };
        self.named(&[COMBINATOR_V4, combinator.tag], &combinator.name, &[type_id]);
        self.vars.clear();
        self.next_var = combinator.params.len() as u32;
        if combinator.constructs().is_some_and(|ty| matches!(self.schema[ty].kind, TypeKind::Primitive(_))) {
            self.words(&[LEFT_BUILT_IN]);
        } else {
            self.words(&[LEFT, (combinator.params.len() + combinator.fields.len()) as u32]);
            for (var, param) in (0..).zip(&combinator.params) {
                let kind = if param.kind == ParamKind::Nat { NAT_ID } else { TYPE_ID };
                self.named(&[ARG], &param.name, &[IN_BRACES | DEFINES_VAR | BARE, var, TYPE_EXPR, kind, 0, 0]);
            }
            self.fields(&combinator.fields);
        }
        self.words(&[RIGHT]);
        self.expr(result);
        let annotated = ANNOTATION_FLAGS.iter().filter(|(name, _)| combinator.has_annotation(name));
        self.words(&[annotated.fold(0, |flags, (_, flag)| flags | flag)]);
    }

    /// Leaves the list open.
    fn fields(&mut self, fields: &[Field]) {
        let depth = self.vars.len();
        self.vars.push(Vec::new());
        for field in fields {
            let kind = match field.ty {
                TypeExpr::Nat => DEFINES_VAR,
                TypeExpr::Call(_) => CALL,
                _ => 0,
            };
            let flags = kind | if field.mask.is_some() { MASKED } else { 0 };
            self.named(&[ARG], field.name.as_deref().unwrap_or(""), &[flags]);
            self.vars[depth].push(self.next_var);
            if kind == DEFINES_VAR {
                self.words(&[self.next_var]);
                self.next_var += 1;
            }
            if let Some(mask) = field.mask {
                self.words(&[self.var(mask.nat), mask.bit.into()]);
            }
            self.expr(&field.ty);
        }
    }

    fn var(&self, var: NatVar) -> u32 {
        match var {
            NatVar::Param(index) => index as u32,
            NatVar::Field { depth, index } => self.vars[depth][index],
        }
    }

    fn nat(&mut self, nat: NatExpr) {
        match nat {
            NatExpr::Const(number) => self.words(&[NAT_CONST_LEGACY, number]),
            NatExpr::Var { var, plus } => self.words(&[NAT_VAR, plus, self.var(var)]),
        }
    }

    fn expr(&mut self, expr: &TypeExpr) {
        match expr {
            TypeExpr::Nat => self.words(&[TYPE_EXPR, NAT_ID, 0, 0]),
            TypeExpr::Param(index) | TypeExpr::Call(index) => self.words(&[TYPE_VAR, *index as u32, 0]),
            TypeExpr::Repeat { count, fields } => {
                self.words(&[ARRAY]);
                self.nat(*count);
                self.words(&[fields.len() as u32]);
                self.fields(fields);
                self.vars.pop();
            }
            TypeExpr::Apply { ty, bare, args } => {
                self.words(&[TYPE_EXPR, self.ids[ty.index()], if *bare { BARE } else { 0 }, args.len() as u32]);
                for arg in args {
                    self.words(&[if matches!(arg, Arg::Type(_)) { EXPR_TYPE } else { EXPR_NAT }]);
                    match arg {
                        Arg::Type(expr) => self.expr(expr),
                        Arg::Nat(nat) => self.nat(*nat),
                    }
                }
            }
        }
    }
}
