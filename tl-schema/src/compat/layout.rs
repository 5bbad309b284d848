//! Compares the bytes that two combinators describe, however they are spelt.
//!
//! Nats are followed as symbols: an old `#` field and its new partner get the same one, so masks, counts and arguments
//! agree exactly when they evaluate to equal symbols. A reference to a type and one to its successor agree if their
//! arguments do, because the type itself is compared once, on its own. Other pairs of types are opened and compared.

use std::rc::Rc;

use super::Matching;
use crate::flow::{Carrier, Flow};
use crate::{Arg, Combinator, Field, NatExpr, NatVar, ParamKind, Primitive, Schema, TypeExpr, TypeId, TypeKind};

/// Past either bound two types count as different, which errs on the safe side.
const DEEPEST_OPENING: usize = 64;
const MOST_OPENINGS: usize = 10_000;

pub(super) enum Change<'a> {
    Removed(&'a Field),
    Added(&'a Field),
    /// `mask` is the new field's mask as old values have it.
    TakenBit {
        field: &'a Field,
        mask: Nat,
    },
    Moved(&'a Field, &'a Field),
    Mask(&'a Field, &'a Field),
    Type(&'a Field, &'a Field, Likeness),
    Renamed(&'a Field, &'a Field),
    Result(Likeness),
}

impl Change<'_> {
    fn is_on_the_wire(&self) -> bool {
        !matches!(self, Self::Renamed(..) | Self::Type(_, _, Likeness::SameBytes))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    SameBytes,
    Different,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nat {
    Const(u32),
    /// `serial` tells apart the values of one old field in nested uses of its type.
    Var {
        carrier: Carrier,
        serial: u32,
        plus: u32,
    },
}

#[derive(Clone, PartialEq, Eq)]
enum Value {
    Nat(Nat),
    /// The type `#`.
    NatType,
    /// `!X`.
    Call,
    /// The `X` of `!X`.
    CallResult,
    /// A parameter of the combinator under comparison.
    Param(usize),
    Apply {
        ty: TypeId,
        bare: bool,
        args: Rc<[Value]>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Presence {
    Always,
    Never,
    When(Nat, u8),
}

/// The values of a combinator's parameters and `#` fields.
struct Scope {
    params: Rc<[Value]>,
    fields: Vec<Vec<Nat>>,
}

impl Scope {
    fn new(params: Rc<[Value]>) -> Self {
        Self { params, fields: Vec::new() }
    }

    /// A `#` field is 0 until it is known to be present in old values.
    fn enter(&mut self, fields: &[Field]) {
        self.fields.push(vec![Nat::Const(0); fields.len()]);
    }

    fn set(&mut self, index: usize, nat: Nat) {
        self.fields.last_mut().expect("a list was entered")[index] = nat;
    }

    fn var(&self, var: NatVar) -> Nat {
        match var {
            NatVar::Field { depth, index } => self.fields[depth][index],
            NatVar::Param(index) => match self.params[index] {
                Value::Nat(nat) => nat,
                _ => unreachable!("a nat parameter has a nat argument"),
            },
        }
    }

    fn nat(&self, expr: NatExpr) -> Nat {
        let (nat, more) = match expr {
            NatExpr::Const(number) => return Nat::Const(number),
            NatExpr::Var { var, plus } => (self.var(var), plus),
        };
        match nat {
            Nat::Const(number) => Nat::Const(number.wrapping_add(more)),
            Nat::Var { carrier, serial, plus } => Nat::Var { carrier, serial, plus: plus.wrapping_add(more) },
        }
    }

    fn presence(&self, field: &Field) -> Presence {
        match field.mask.map(|mask| (self.var(mask.nat), mask.bit)) {
            Some((Nat::Const(bits), bit)) if bits >> bit & 1 == 0 => Presence::Never,
            None | Some((Nat::Const(_), _)) => Presence::Always,
            Some((nat, bit)) => Presence::When(nat, bit),
        }
    }

    fn value(&self, expr: &TypeExpr) -> Value {
        let arg = |arg: &Arg| match arg {
            Arg::Type(expr) => self.value(expr),
            Arg::Nat(expr) => Value::Nat(self.nat(*expr)),
        };
        match expr {
            TypeExpr::Nat => Value::NatType,
            TypeExpr::Call(_) => Value::Call,
            TypeExpr::Param(index) => self.params.get(*index).cloned().unwrap_or(Value::CallResult),
            &TypeExpr::Apply { ty, bare, ref args } => Value::Apply { ty, bare, args: args.iter().map(arg).collect() },
            TypeExpr::Repeat { .. } => unreachable!("repetitions are compared field by field"),
        }
    }
}

pub(super) struct Layouts<'a> {
    old: &'a Schema,
    new: &'a Schema,
    old_flow: &'a Flow,
    matching: &'a Matching,
    serial: u32,
    /// Pairs being opened. Meeting one again is recursion, which adds no difference.
    open: Vec<(Value, Value)>,
    openings: usize,
}

impl<'a> Layouts<'a> {
    pub fn new(old: &'a Schema, new: &'a Schema, old_flow: &'a Flow, matching: &'a Matching) -> Self {
        Self { old, new, old_flow, matching, serial: 0, open: Vec::new(), openings: 0 }
    }

    /// A constructor's type must have kept its parameters.
    pub fn combinators(&mut self, old: &'a Combinator, new: &'a Combinator) -> Vec<Change<'a>> {
        let kept = old.constructs().map_or(0, |ty| self.old[ty].params.len());
        let params = |schema: &Schema, combinator: &Combinator| -> Rc<[Value]> {
            let params = combinator.constructs().map_or(&[][..], |ty| &schema[ty].params);
            let value = |index: usize| match (params[index].kind, old.constructs()) {
                (ParamKind::Type, _) => Value::Param(index),
                (ParamKind::Nat, Some(ty)) if index < kept => {
                    Value::Nat(Nat::Var { carrier: Carrier::Param(ty, index), serial: 0, plus: 0 })
                }
                // What a new parameter is given is checked where the type is used.
                (ParamKind::Nat, _) => Value::Nat(Nat::Const(0)),
            };
            (0..params.len()).map(value).collect()
        };
        let (mut before, mut after) = (Scope::new(params(self.old, old)), Scope::new(params(self.new, new)));
        let mut changes = Vec::new();
        self.fields(&old.fields, &mut before, &new.fields, &mut after, &mut changes);
        if let (Some(old), Some(new)) = (old.result(), new.result()) {
            let likeness = self.values(&before.value(old), &after.value(new));
            changes.extend((likeness != Likeness::Same).then_some(Change::Result(likeness)));
        }
        changes
    }

    /// Leaves both lists entered, since a function's result may refer to them.
    fn fields(
        &mut self,
        olds: &'a [Field],
        before: &mut Scope,
        news: &'a [Field],
        after: &mut Scope,
        changes: &mut Vec<Change<'a>>,
    ) {
        before.enter(olds);
        after.enter(news);
        let namesakes: Vec<_> = olds.iter().enumerate().map(|(index, old)| namesake(old, index, news)).collect();
        let mut paired = vec![false; news.len()];
        namesakes.iter().flatten().for_each(|&index| paired[index] = true);
        // The first new field that can still follow the pairs made so far.
        let mut next = 0;
        for (old_index, old) in olds.iter().enumerate() {
            let (presence, is_flag) = (before.presence(old), is_flag(self.old, old));
            let renamed = || {
                let fits = |&index: &usize| !paired[index] && after.presence(&news[index]) == presence;
                let is_alike = |&index: &usize| self::is_flag(self.new, &news[index]) == is_flag;
                if is_flag {
                    return (0..news.len()).filter(is_alike).find(fits);
                }
                (next..news.len()).filter(is_alike).take_while(|&index| !paired[index]).find(fits)
            };
            let partner = namesakes[old_index].or_else(|| (presence != Presence::Never).then(renamed).flatten());
            if let Some(new_index) = partner {
                paired[new_index] = true;
                let new = &news[new_index];
                // A flag takes no bytes, so its place does not matter.
                if !is_flag && presence != Presence::Never {
                    changes.extend((new_index < next).then_some(Change::Moved(old, new)));
                    next = new_index + 1;
                }
                self.pair(old, before, new, after, changes);
            } else if !self.is_empty(self.old, old, before) {
                changes.push(Change::Removed(old));
            }
            if matches!(old.ty, TypeExpr::Nat) && presence != Presence::Never {
                self.serial += 1;
                let nat = Nat::Var { carrier: Carrier::Field(old.span), serial: self.serial, plus: 0 };
                before.set(old_index, nat);
                partner.inspect(|&new_index| after.set(new_index, nat));
            }
        }
        for (field, _) in news.iter().zip(paired).filter(|&(_, paired)| !paired) {
            if !self.is_empty(self.new, field, after) {
                let taken_bit = |mask: crate::Mask| Change::TakenBit { field, mask: after.var(mask.nat) };
                changes.push(field.mask.map_or(Change::Added(field), taken_bit));
            }
        }
    }

    fn pair(
        &mut self,
        old: &'a Field,
        before: &mut Scope,
        new: &'a Field,
        after: &mut Scope,
        out: &mut Vec<Change<'a>>,
    ) {
        let presence = before.presence(old);
        if presence != after.presence(new) {
            out.push(Change::Mask(old, new));
        }
        if old.name != new.name {
            out.push(Change::Renamed(old, new));
        }
        if presence != Presence::Never {
            let likeness = self.exprs(&old.ty, before, &new.ty, after, out);
            out.extend((likeness != Likeness::Same).then_some(Change::Type(old, new, likeness)));
        }
    }

    /// Whether, in every old value, the field takes no bytes and says nothing.
    fn is_empty(&mut self, schema: &Schema, field: &Field, scope: &Scope) -> bool {
        match scope.presence(field) {
            Presence::Never => return true,
            Presence::When(nat, bit) => return may_be_set(self.old_flow, nat) >> bit & 1 == 0,
            Presence::Always if field.mask.is_some() => return false,
            Presence::Always => {}
        }
        if let TypeExpr::Repeat { count, .. } = field.ty {
            return scope.nat(count) == Nat::Const(0);
        }
        let value = scope.value(&field.ty);
        let Some((fields, mut inner)) = bare_fields(schema, &value) else { return false };
        inner.enter(fields);
        let all_empty = |layouts: &mut Self| fields.iter().all(|field| layouts.is_empty(schema, field, &inner));
        self.opening((value.clone(), Value::NatType), all_empty)
    }

    fn exprs(
        &mut self,
        old: &'a TypeExpr,
        before: &mut Scope,
        new: &'a TypeExpr,
        after: &mut Scope,
        changes: &mut Vec<Change<'a>>,
    ) -> Likeness {
        let same_bytes = match (old, new) {
            (TypeExpr::Repeat { count: old_count, fields: olds }, TypeExpr::Repeat { count, fields: news }) => {
                let same_count = before.nat(*old_count) == after.nat(*count);
                self.fields(olds, before, news, after, changes);
                before.fields.pop();
                after.fields.pop();
                return if same_count { Likeness::Same } else { Likeness::Different };
            }
            (TypeExpr::Repeat { .. }, _) => {
                let value = after.value(new);
                wrapped(self.new, &value).is_some_and(|(new, mut after)| {
                    self.opening((Value::Call, value.clone()), |this| this.agree(old, before, new, &mut after))
                })
            }
            (_, TypeExpr::Repeat { .. }) => {
                let value = before.value(old);
                wrapped(self.old, &value).is_some_and(|(old, mut before)| {
                    self.opening((value.clone(), Value::Call), |this| this.agree(old, &mut before, new, after))
                })
            }
            _ => return self.values(&before.value(old), &after.value(new)),
        };
        if same_bytes { Likeness::SameBytes } else { Likeness::Different }
    }

    fn agree(&mut self, old: &'a TypeExpr, before: &mut Scope, new: &'a TypeExpr, after: &mut Scope) -> bool {
        let mut changes = Vec::new();
        self.exprs(old, before, new, after, &mut changes) != Likeness::Different
            && !changes.iter().any(Change::is_on_the_wire)
    }

    fn values(&mut self, old: &Value, new: &Value) -> Likeness {
        let likeness = match (old, new) {
            (Value::Apply { .. }, Value::Apply { .. }) => self.references(old, new),
            _ if old == new => Likeness::Same,
            _ => Likeness::Different,
        };
        let pair = || (old.clone(), new.clone());
        if likeness == Likeness::Different
            && (self.open.contains(&pair())
                || self.opening(pair(), |this| this.constructors_agree(old, new) || this.unwrapped_agree(old, new)))
        {
            return Likeness::SameBytes;
        }
        likeness
    }

    /// Compares without looking inside the types.
    fn references(&mut self, old: &Value, new: &Value) -> Likeness {
        let (Value::Apply { ty: old_id, bare: was_bare, args: olds }, Value::Apply { ty: new_id, bare, args: news }) =
            (old, new)
        else {
            return Likeness::Different;
        };
        let (old, new) = (&self.old[*old_id], &self.new[*new_id]);
        let is_successor = self.matching.types[old_id.index()] == Some(*new_id);
        if let (TypeKind::Primitive(before), TypeKind::Primitive(after)) = (old.kind, new.kind) {
            let has_no_tag = matches!(before, Primitive::Object | Primitive::Function);
            let same_tag = is_successor || self.old[old.constructors[0]].tag == self.new[new.constructors[0]].tag;
            return match has_no_tag || (was_bare == bare && (*bare || same_tag)) {
                true if before == after => Likeness::Same,
                true if encoding(before) == encoding(after) => Likeness::SameBytes,
                _ => Likeness::Different,
            };
        }
        let is_primitive = |ty: &crate::Type| matches!(ty.kind, TypeKind::Primitive(_));
        let is_compared = is_successor && !is_primitive(old) && !is_primitive(new) && was_bare == bare;
        let keeps_constructor = || self.matching.combinators[old.constructors[0].index()] == Some(new.constructors[0]);
        if !is_compared || olds.len() != news.len() || *bare && !keeps_constructor() {
            return Likeness::Different;
        }
        olds.iter().zip(news.iter()).map(|(old, new)| self.values(old, new)).max().unwrap_or(Likeness::Same)
    }

    fn opening(&mut self, pair: (Value, Value), test: impl FnOnce(&mut Self) -> bool) -> bool {
        self.openings = if self.open.is_empty() { 0 } else { self.openings + 1 };
        if self.open.len() == DEEPEST_OPENING || self.openings > MOST_OPENINGS {
            return false;
        }
        self.open.push(pair);
        let holds = test(self);
        self.open.pop();
        holds
    }

    /// Replaces one side by its only field.
    fn unwrapped_agree(&mut self, old: &Value, new: &Value) -> bool {
        static ITSELF: TypeExpr = TypeExpr::Param(0);
        let itself = |value: &Value| (&ITSELF, Scope::new([value.clone()].into()));
        let ((old, mut before), (new, mut after)) = match (wrapped(self.old, old), wrapped(self.new, new)) {
            (Some(inner), _) => (inner, itself(new)),
            (None, Some(inner)) => (itself(old), inner),
            (None, None) => return false,
        };
        self.agree(old, &mut before, new, &mut after)
    }

    fn constructors_agree(&mut self, old: &Value, new: &Value) -> bool {
        let (Value::Apply { ty: old, bare: was_bare, args: olds }, Value::Apply { ty: new, bare, args: news }) =
            (old, new)
        else {
            return false;
        };
        let (old_schema, new_schema) = (self.old, self.new);
        let (old, new_id, new) = (&old_schema[*old], *new, &new_schema[*new]);
        if was_bare != bare || [old.kind, new.kind].iter().any(|kind| matches!(kind, TypeKind::Primitive(_))) {
            return false;
        }
        old.constructors.iter().map(|&id| &old_schema[id]).all(|old| {
            let partner = match (bare, old.is_default()) {
                (true, _) => Some(new.constructors[0]),
                (false, true) => new_schema.combinator_named("_"),
                (false, false) => new_schema.combinator_tagged(old.tag).filter(|&id| !new_schema[id].is_default()),
            };
            partner.map(|id| &new_schema[id]).filter(|new| new.constructs() == Some(new_id)).is_some_and(|new| {
                let (mut before, mut after) = (Scope::new(olds.clone()), Scope::new(news.clone()));
                let mut changes = Vec::new();
                self.fields(&old.fields, &mut before, &new.fields, &mut after, &mut changes);
                !changes.iter().any(Change::is_on_the_wire)
            })
        })
    }
}

pub(super) fn may_be_set(old_flow: &Flow, nat: Nat) -> u32 {
    match nat {
        Nat::Const(bits) => bits,
        Nat::Var { carrier, plus: 0, .. } => old_flow.may_be_set(carrier),
        Nat::Var { .. } => u32::MAX,
    }
}

fn namesake(old: &Field, index: usize, news: &[Field]) -> Option<usize> {
    old.name.as_ref()?;
    if news.get(index).is_some_and(|new| new.name == old.name) {
        return Some(index);
    }
    news.iter().position(|new| new.name == old.name)
}

fn is_flag(schema: &Schema, field: &Field) -> bool {
    matches!(field.ty, TypeExpr::Apply { ty, bare: true, .. } if schema[ty].kind == TypeKind::True)
}

fn encoding(primitive: Primitive) -> Primitive {
    match primitive {
        Primitive::Bytes => Primitive::String,
        Primitive::Int53 => Primitive::Long,
        other => other,
    }
}

fn bare_fields<'a>(schema: &'a Schema, value: &Value) -> Option<(&'a [Field], Scope)> {
    let Value::Apply { ty, bare: true, args } = value else { return None };
    let ty = &schema[*ty];
    let is_primitive = matches!(ty.kind, TypeKind::Primitive(_));
    (!is_primitive).then(|| (&schema[ty.constructors[0]].fields[..], Scope::new(args.clone())))
}

/// The only field of a bare type, which has the same bytes as the type.
fn wrapped<'a>(schema: &'a Schema, value: &Value) -> Option<(&'a TypeExpr, Scope)> {
    let (fields @ [Field { mask: None, ty, .. }], mut scope) = bare_fields(schema, value)? else { return None };
    scope.enter(fields);
    Some((ty, scope))
}
