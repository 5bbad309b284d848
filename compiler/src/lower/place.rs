//! Variables, elements and properties: reading them and writing to them.

use super::builder::Builder;
use crate::ir::*;
use crate::syntax::{BinaryOp, Expr, ExprKind, ListItem};
use crate::types::Tags;

/// A place whose subexpressions are evaluated, but which is not fetched yet: PHP too fetches last.
#[derive(Clone)]
pub(super) enum Place {
    Variable(Var),
    Entry {
        table: Operand,
        name: Operand,
    },
    /// Not a place itself, but the start of one, as in `f()->x`.
    Value(Operand),
    Element(Box<Place>, Option<Operand>),
    Property(Box<Place>, Operand),
    StaticProperty {
        class: Operand,
        name: Operand,
    },
}

pub(super) const NOT_ASSIGNABLE: &str = "Only variables should be assigned by reference";

pub(super) fn is_place(expr: &Expr) -> bool {
    use ExprKind::*;
    matches!(expr.kind, Variable(_) | DynamicVariable(_) | Index { .. } | Property { .. } | StaticProperty { .. })
}

impl Builder<'_, '_> {
    /// A place that may be written to. One that starts at a call goes through the reference that this may return.
    pub fn place(&mut self, expr: &Expr) -> Place {
        match &expr.kind {
            ExprKind::Call { callee, arguments } => {
                let result = self.at(expr.span, |builder| builder.call(callee, arguments, true));
                Place::Variable(self.compute(Op::Copy, vec![result]))
            }
            ExprKind::Index { base, index } if matches!(base.kind, ExprKind::Call { .. } | ExprKind::Index { .. }) => {
                Place::Element(Box::new(self.place(base)), index.as_ref().map(|index| self.operand(index)))
            }
            _ => self.place_for(expr, Access::Read),
        }
    }

    /// `access` matters only for a link before `?->`, which has to be fetched at once.
    pub fn place_for(&mut self, expr: &Expr, access: Access) -> Place {
        match &expr.kind {
            ExprKind::Variable(name) => self.variable(name),
            ExprKind::DynamicVariable(name) => {
                let name = self.string(name);
                Place::Entry { table: self.table(), name }
            }
            ExprKind::Index { base, index: Some(index) } if matches!(&base.kind, ExprKind::Variable(name) if &**name == "GLOBALS") =>
            {
                let name = self.string(index);
                self.global(name)
            }
            ExprKind::Index { base, index } => {
                let base = self.place_for(base, access);
                Place::Element(Box::new(base), index.as_ref().map(|index| self.operand(index)))
            }
            ExprKind::Property { object, name, nullsafe } => {
                let mut object = self.place_for(object, access);
                if *nullsafe {
                    let value = self.read(&object, access);
                    self.skip_chain_if_null(value.clone());
                    object = Place::Value(value);
                }
                Place::Property(Box::new(object), self.member(name))
            }
            ExprKind::StaticProperty { class, name } => {
                let (found, name) = (self.class(class), self.member(name));
                self.warn_of_trait_property(class, &name);
                Place::StaticProperty { class: found, name }
            }
            _ => Place::Value(self.expr(expr)),
        }
    }

    pub fn skip_chain_if_null(&mut self, value: Operand) {
        if let Some(skip) = self.short_circuit {
            let go_on = self.new_block();
            self.branch(Op::Is(Tags::NULL), vec![value], skip, go_on);
            self.start(go_on);
        }
    }

    /// The result may be a PHP variable, which is read when it is used.
    pub fn read(&mut self, place: &Place, access: Access) -> Operand {
        let inner = |then: Then| match access {
            Access::Read => Access::Read,
            Access::Change { is_read, .. } => Access::Change { then, is_read },
            _ => Access::Quiet,
        };
        match place {
            Place::Variable(var) if !access.is_quiet() && self.body.is_local(*var) => (*var).into(),
            Place::Variable(var) => {
                let probe = if access == Access::Isset { Probe::IsSet } else { Probe::Quiet };
                self.value(Op::Probe(probe), vec![(*var).into()])
            }
            Place::Entry { table, name } => {
                let quiet = access.is_quiet();
                let value = self.routine(Routine::TableRead { quiet }, vec![table.clone(), name.clone()]);
                self.read(&Place::Value(value), access)
            }
            Place::Value(value) if access == Access::Isset => self.value(Op::Is(!Tags::NULL), vec![value.clone()]),
            Place::Value(value) => value.clone(),
            Place::Element(_, None) => Operand::NULL,
            Place::Element(base, Some(key)) => {
                let base = self.read(base, inner(Then::Element));
                self.value(Op::Element(access), vec![base, key.clone()])
            }
            Place::Property(object, name) => {
                let object = self.read(object, inner(Then::Property));
                self.value(Op::Property(access), vec![object, name.clone()])
            }
            Place::StaticProperty { class, name } => {
                self.value(Op::StaticProperty(access), vec![class.clone(), name.clone()])
            }
        }
    }

    /// Gives what the action gives.
    pub fn write(&mut self, place: &Place, action: Action, value: Option<Operand>) -> Operand {
        let mut path = Vec::new();
        let mut base = place;
        while let Place::Element(container, key) = base {
            path.push(key.clone());
            base = container;
        }
        path.reverse();
        let (root, mut operands) = match base {
            Place::Entry { table, name } if path.is_empty() && matches!(action, Action::Bind | Action::Unset) => {
                let routine = if action == Action::Bind { Routine::TableBind } else { Routine::TableUnset };
                return self.routine(routine, [table.clone(), name.clone()].into_iter().chain(value).collect());
            }
            Place::Entry { table, name } => (
                Root::Variable(self.compute(Op::Runtime(Routine::TableSlot), vec![table.clone(), name.clone()])),
                vec![],
            ),
            Place::Variable(var)
                if path.is_empty()
                    && matches!(action, Action::Bind | Action::Unset)
                    && let Some(name) = self.body.name_of(*var).filter(|name| self.mirrored.contains(*name)) =>
            {
                let (name, value) = (Operand::name(name), value.unwrap_or(Operand::Literal(Literal::Undef)));
                let table = self.table();
                self.perform(Routine::TableBind, vec![table, name, value]);
                self.mirror(*var);
                return Operand::NULL;
            }
            Place::Variable(var) => (Root::Variable(*var), vec![]),
            Place::Value(value) => (Root::Variable(self.compute(Op::Copy, vec![value.clone()])), vec![]),
            Place::Property(object, name) => {
                let access = if action == Action::Unset {
                    Access::Quiet
                } else {
                    Access::Change { then: Then::Property, is_read: false }
                };
                (Root::Property, vec![self.read(object, access), name.clone()])
            }
            Place::StaticProperty { class, name } => (Root::StaticProperty, vec![class.clone(), name.clone()]),
            Place::Element(..) => unreachable!("the loop above passed every element"),
        };
        let keys = path.iter().map(Option::is_some).collect();
        for operand in path.into_iter().flatten().chain(value) {
            // In `$a[] = $a` the operand is the array as it was.
            let is_root = operand.var().is_some_and(|var| root == Root::Variable(var));
            operands.push(if is_root { self.snapshot(operand) } else { operand });
        }
        self.value(Op::Write(Write { root, keys, action }), operands)
    }

    pub fn reference(&mut self, place: &Place) -> Operand {
        self.write(place, Action::Reference, None)
    }

    /// A reference to what `expr` names or returns, or else to a copy of its value, after the notice.
    pub fn reference_to(&mut self, expr: &Expr, notice: &str) -> Operand {
        let place = self.referable(expr, notice);
        self.reference(&place)
    }

    /// The place that `expr` names or returns, or else a temporary with its value, after the notice.
    pub fn referable(&mut self, expr: &Expr, notice: &str) -> Place {
        let value = match &expr.kind {
            ExprKind::Call { callee, arguments } => self.at(expr.span, |builder| builder.call(callee, arguments, true)),
            _ if is_place(expr) => return self.place(expr),
            _ => self.expr(expr),
        };
        if !matches!(expr.kind, ExprKind::This) {
            self.when(false, Op::Is(Tags::REF), vec![value.clone()], |builder| builder.notice(notice));
        }
        Place::Variable(self.compute(Op::Copy, vec![value]))
    }

    /// Fetches the object and the keys of a place that is read and then written, so that this happens once.
    pub fn pinned(&mut self, place: Place, is_read: bool) -> Place {
        match place {
            Place::Element(base, key) => {
                Place::Element(Box::new(self.pinned(*base, is_read)), key.map(|key| self.snapshot(key)))
            }
            Place::Property(object, name) => {
                let object = self.read(&object, Access::Change { then: Then::Property, is_read });
                Place::Property(Box::new(Place::Value(self.snapshot(object))), name)
            }
            other => other,
        }
    }

    pub fn assign(&mut self, target: &Expr, value: &Expr) -> Operand {
        if let ExprKind::List(items) = &target.kind {
            let has_reference = items.iter().flatten().any(|item| item.by_reference);
            let source = if has_reference {
                self.reference_to(value, "Attempting to set reference to non referenceable value")
            } else {
                self.expr(value)
            };
            self.destructure(items, source.clone(), has_reference);
            return if has_reference { self.value(Op::Probe(Probe::Quiet), vec![source]) } else { source };
        }
        let place = self.place(target);
        let value = self.operand(value);
        self.write(&place, Action::Assign, Some(value))
    }

    /// Assigns a value, or binds a reference, to a place or a `list()`.
    pub fn store(&mut self, target: &Expr, value: Operand, by_reference: bool) {
        match &target.kind {
            ExprKind::List(items) => self.destructure(items, value, by_reference),
            _ => {
                let place = self.place(target);
                self.write(&place, if by_reference { Action::Bind } else { Action::Assign }, Some(value));
            }
        }
    }

    fn destructure(&mut self, items: &[Option<ListItem>], source: Operand, is_reference: bool) {
        for (position, item) in items.iter().enumerate() {
            let Some(item) = item else { continue };
            let key = item.key.as_ref().map_or(Operand::int(position as i64), |key| self.operand(key));
            let value = if item.by_reference {
                self.reference(&Place::Element(Box::new(Place::Value(source.clone())), Some(key)))
            } else {
                let array = if is_reference {
                    self.value(Op::Probe(Probe::Quiet), vec![source.clone()])
                } else {
                    source.clone()
                };
                self.value(Op::Element(Access::Destructure), vec![array, key])
            };
            self.store(&item.target, value, item.by_reference);
        }
    }

    pub fn compound_assign(&mut self, op: BinaryOp, target: &Expr, value: &Expr) -> Operand {
        let place = self.place(target);
        if op == BinaryOp::Concat {
            let mut parts = self.parts(value);
            let place = self.pinned(place, true);
            let old = self.write(&place, Action::Take(Taken::String), None);
            parts.insert(0, self.value(Op::Stringify, vec![old]));
            let longer = self.value(Op::Concat, parts);
            return self.write(&place, Action::Assign, Some(longer));
        }
        let value = self.operand(value);
        let place = self.pinned(place, true);
        let old = self.read(&place, Access::Change { then: Then::Compute, is_read: true });
        let new = self.binary(op, old, value);
        self.write(&place, Action::Assign, Some(new))
    }

    pub fn step(&mut self, target: &Expr, increment: bool, prefix: bool) -> Operand {
        let place = self.place(target);
        let place = self.pinned(place, true);
        let access = Access::Change { then: Then::Step, is_read: true };
        let (old, container) = match &place {
            Place::Element(base, Some(key)) => {
                let container = self.read(base, Access::Change { then: Then::Element, is_read: true });
                (self.value(Op::Element(access), vec![container.clone(), key.clone()]), Some(container))
            }
            _ => (self.read(&place, access), None),
        };
        let old = self.snapshot(old);
        let new = self.value(Op::Step { increment }, vec![old.clone()]);
        self.refuse_overflow(&place, old.clone(), new.clone(), increment);
        let done = self.new_block();
        container.into_iter().for_each(|container| self.skip_if_step_is_ignored(container, done));
        let stored = self.write(&place, Action::Assign, Some(new.clone()));
        self.fall_into(done);
        match place {
            _ if !prefix => old,
            Place::Element(..) => new,
            _ => stored,
        }
    }

    /// PHP does not hand the result of `++` or `--` to `offsetSet`.
    fn skip_if_step_is_ignored(&mut self, container: Operand, done: BlockId) {
        let container = self.value(Op::Probe(Probe::Quiet), vec![container]);
        self.when(true, Op::Is(Tags::OBJECT), vec![container.clone()], |builder| {
            builder.when(true, Op::Runtime(Routine::IgnoresStep), vec![container], |builder| builder.jump(done));
        });
    }

    /// An `int` property that steps out of range has an error of its own.
    fn refuse_overflow(&mut self, place: &Place, old: Operand, new: Operand, increment: bool) {
        let operands = match place {
            Place::Property(object, name) => vec![self.read(object, Access::Read), name.clone()],
            Place::StaticProperty { class, name } => vec![class.clone(), name.clone()],
            _ => return,
        };
        let (is_float, overflowed, done) = (self.new_block(), self.new_block(), self.new_block());
        self.branch(Op::Is(Tags::FLOAT), vec![new], is_float, done);
        self.start(is_float);
        self.branch(Op::Is(Tags::INT), vec![old], overflowed, done);
        self.start(overflowed);
        self.perform(Routine::RefuseOverflow { increment }, operands);
        self.fall_into(done);
    }

    /// `place ?? otherwise`
    pub fn coalesce(&mut self, place: &Place, otherwise: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let (test, value) = match *place {
            Place::Variable(var) if self.body.is_local(var) => (Op::Probe(Probe::IsSet), var.into()),
            _ => (Op::Is(!Tags::NULL), self.read(place, Access::Quiet)),
        };
        self.choose(|builder, yes, no| builder.branch(test, vec![value.clone()], yes, no), |_| value.clone(), otherwise)
    }
}
