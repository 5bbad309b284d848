//! What parameters and `#` fields stand for while a value is walked.

use tine_tl_layout::{Argument, Layout, Mask, Nat, NatSource, Shape, UnionId};

/// One record being walked. Its arguments are written in terms of its parent, and are looked up when needed.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    parent: Option<&'a Scope<'a>>,
    arguments: &'a [Argument],
    /// Where its fields start in [`Nats`].
    base: usize,
}

impl<'a> Scope<'a> {
    /// The shape of a type parameter, and the scope in which to read that.
    pub fn param(&self, index: usize) -> (&'a Shape, &'a Scope<'a>) {
        let shape = self.arguments[index].shape().expect("a type parameter is given a type");
        (shape, self.parent.expect("a whole message has no parameters"))
    }
}

/// A stack with one place for each field of each open record. Only those of `#` fields are used.
#[derive(Default)]
pub struct Nats(Vec<u32>);

impl Nats {
    pub fn open<'a>(&mut self, parent: &'a Scope<'a>, arguments: &'a [Argument], fields: usize) -> Scope<'a> {
        let base = self.0.len();
        self.0.resize(base + fields, 0);
        Scope { parent: Some(parent), arguments, base }
    }

    pub fn close(&mut self, scope: &Scope) {
        self.0.truncate(scope.base);
    }

    pub fn field(&mut self, scope: &Scope, index: usize) -> &mut u32 {
        &mut self.0[scope.base + index]
    }

    /// The value of `nat`, and whether the schema fixes it.
    pub fn resolve(&self, scope: &Scope, nat: Nat) -> (u32, bool) {
        match (nat.substitute(scope.arguments), nat) {
            (Nat::Const(value), _) => (value, true),
            (_, Nat::Var(NatSource::Field(index), plus)) => (self.0[scope.base + index].saturating_add(plus), false),
            (outer, _) => self.resolve(scope.parent.expect("a whole message has no parameters"), outer),
        }
    }

    pub fn is_set(&self, scope: &Scope, mask: Mask) -> bool {
        let bits = match mask.nat {
            NatSource::Field(index) => self.0[scope.base + index],
            param => self.resolve(scope, Nat::Var(param, 0)).0,
        };
        bits >> mask.bit & 1 != 0
    }
}

/// Whether JSON gives the values of a union as bare names.
pub fn is_enum(layout: &Layout, union: UnionId) -> bool {
    union != layout.any_function() && layout[union].variants.iter().all(|&variant| layout[variant].fields.is_empty())
}
