//! Variables, elements and properties: reading them and writing to them.

use super::builder::Builder;
use super::variables::Storage;
use crate::ir::*;
use crate::syntax::{ArrayItem, Expr, ExprKind, ListItem};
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

impl Place {
    /// What its elements, if any, are taken from.
    pub fn root(&self) -> &Place {
        match self {
            Place::Element(base, _) => base.root(),
            root => root,
        }
    }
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
            ExprKind::Variable(name) => {
                self.line = expr.span.line;
                self.variable(name)
            }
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
            Access::Read | Access::Plain => access,
            Access::Change { is_read, .. } => Access::Change { then, is_read },
            _ => Access::Quiet,
        };
        let is_quiet = access.is_quiet() || access == Access::Plain;
        match place {
            Place::Variable(var) if !is_quiet && self.body.is_local(*var) => (*var).into(),
            Place::Variable(var) => {
                let probe = if access == Access::Isset { Probe::IsSet } else { Probe::Quiet };
                self.value(Op::Probe(probe), vec![(*var).into()])
            }
            Place::Entry { table, name } => {
                let is_global = !matches!(self.storage, Storage::Table(own) if table.var() == Some(own));
                let op = Op::Runtime(Routine::TableRead { quiet: is_quiet, is_global });
                let is_plain = access == Access::Read && !is_global && name.literal().is_some();
                let value =
                    (if is_plain { Self::late } else { Self::value })(self, op, vec![table.clone(), name.clone()]);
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
                let object = match inner(Then::Property) {
                    Access::Change { is_read, .. } => self.object_to_change(object, name, is_read, Then::Property),
                    access => self.read(object, access),
                };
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
            Place::Variable(var) => {
                if path.is_empty() && matches!(action, Action::Bind | Action::Reference) {
                    self.shared.insert(*var);
                }
                (Root::Variable(*var), vec![])
            }
            Place::Value(value) => (Root::Variable(self.compute(Op::Copy, vec![value.clone()])), vec![]),
            Place::Property(object, name) => {
                let is_assigned = path.is_empty() && action == Action::Assign;
                let object = match action {
                    Action::Unset => self.read(object, Access::Quiet),
                    _ => self.object_to_change(
                        object,
                        name,
                        false,
                        if is_assigned { Then::Compute } else { Then::Property },
                    ),
                };
                (Root::Property, vec![object, name.clone()])
            }
            Place::StaticProperty { class, name } => (Root::StaticProperty, vec![class.clone(), name.clone()]),
            Place::Element(..) => unreachable!("the loop above passed every element"),
        };
        let keys = path.iter().map(Option::is_some).collect();
        let is_root = |operand: &Operand| operand.var().is_some_and(|var| root == Root::Variable(var));
        for key in path.into_iter().flatten() {
            operands.push(match action {
                _ if !is_root(&key) => key,
                Action::Unset => self.snapshot(key),
                // In `$a[$a]` a null has become an array by the time that the key is read.
                _ => {
                    let key = self.quietly(key);
                    self.choose(
                        |builder, yes, no| builder.branch(Op::Is(Tags::NULL | Tags::FALSE), vec![key.clone()], yes, no),
                        |builder| builder.value(Op::List, Vec::new()),
                        |_| key.clone(),
                    )
                }
            });
        }
        // In `$a[] = $a` the operand is the array as it was.
        operands.extend(value.map(|value| if is_root(&value) { self.snapshot(value) } else { value }));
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

    /// What stands before `->name` in a place, to which `then` is about to be done.
    fn object_to_change(&mut self, place: &Place, name: &Operand, is_read: bool, then: Then) -> Operand {
        if let (Place::Element(..), &Place::Variable(root)) = (place, place.root()) {
            // What is empty becomes an array before the keys are read, and then there is no object in it.
            let held = self.value(Op::Probe(Probe::Quiet), vec![root.into()]);
            self.when(false, Op::Expect(!(Tags::NULL | Tags::FALSE)), vec![held], |builder| {
                if is_read {
                    builder.keep_alive(root.into());
                }
                builder.write(
                    place,
                    if is_read { Action::Create(Creation::Warned) } else { Action::Take(Taken::Nothing) },
                    None,
                );
                builder.value(Op::Property(Access::Change { then, is_read }), vec![Operand::NULL, name.clone()]);
                builder.end(Terminator::Unwind);
            });
        }
        let read = |builder: &mut Self| builder.read(place, Access::Change { then: Then::Property, is_read });
        let object = match place {
            Place::Element(base, _)
                if matches!(**base, Place::Element(..)) && !matches!(place.root(), Place::Value(_)) =>
            {
                self.guarded(read, |builder| {
                    let place = builder.with_keys(place, Self::quietly);
                    builder.write(&place, Action::Create(Creation::UpToFailure), None);
                })
            }
            _ => read(self),
        };
        // If it is a missing element, PHP has added that by the time it throws.
        if matches!(place, Place::Element(..)) && !matches!(place.root(), Place::Value(_)) {
            self.when(false, Op::Expect(!Tags::NULL), vec![object.clone()], |builder| {
                let place = builder.with_keys(place, |builder, key| builder.quietly(key));
                builder.write(&place, Action::Create(Creation::Quiet), None);
                builder.value(Op::Property(Access::Change { then, is_read }), vec![Operand::NULL, name.clone()]);
                builder.end(Terminator::Unwind);
            });
        }
        object
    }

    /// Reads a PHP variable now, without a warning.
    pub fn quietly(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Var(var) if self.body.is_local(var) => self.value(Op::Probe(Probe::Quiet), vec![operand]),
            stable => stable,
        }
    }

    /// The same place, with each key that follows its root put through `read`.
    pub fn with_keys(&mut self, place: &Place, read: fn(&mut Self, Operand) -> Operand) -> Place {
        let Place::Element(base, key) = place else { return place.clone() };
        Place::Element(Box::new(self.with_keys(base, read)), key.clone().map(|key| read(self, key)))
    }

    /// Fetches the object of a place that is read and then written, so that this happens once.
    pub fn pinned(&mut self, place: Place, is_read: bool, then: Then) -> Place {
        match place {
            Place::Element(base, key) => Place::Element(Box::new(self.pinned(*base, is_read, Then::Property)), key),
            Place::Property(object, name) => {
                let object = self.object_to_change(&object, &name, is_read, then);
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
            // What is not taken from the array goes only now. Of `[$a, $b] = [$b, $a]` nothing is left.
            let is_plain = |item: &ArrayItem| item.key.is_none() && !item.spread;
            if !matches!(&value.kind, ExprKind::Array(given) if given.len() == items.iter().flatten().count() && given.iter().all(is_plain))
            {
                self.keep_alive(source.clone());
            }
            return if has_reference { self.value(Op::Probe(Probe::Quiet), vec![source]) } else { source };
        }
        let place = self.place(target);
        let mut value = self.operand(value);
        self.line = target.span.line;
        if let Place::Variable(_) | Place::Entry { .. } = place {
            value =
                self.warn_if_unset(&value, |builder| drop(builder.write(&place, Action::Assign, Some(Operand::NULL))));
        }
        self.write(&place, Action::Assign, Some(value))
    }

    /// Assigns a value, or binds a reference, to a place or a `list()`.
    pub fn store(&mut self, target: &Expr, value: Operand, by_reference: bool) {
        match &target.kind {
            ExprKind::List(items) => {
                self.destructure(items, value.clone(), by_reference);
                self.keep_alive(value);
            }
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

    /// `place ?? otherwise`
    pub fn coalesce(&mut self, place: &Place, otherwise: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let (test, value) = match *place {
            Place::Variable(var) if self.body.is_local(var) => (Op::Probe(Probe::IsSet), var.into()),
            _ => (Op::Is(!Tags::NULL), self.read(place, Access::Quiet)),
        };
        self.choose(|builder, yes, no| builder.branch(test, vec![value.clone()], yes, no), |_| value.clone(), otherwise)
    }
}
