//! Compound assignment, `++` and `--`.
//!
//! A value that is there, in a variable, a plain property or plain arrays, is read, computed and assigned by separate
//! instructions, whose types are known. Anything else is left to one [`Action::Update`], which warns, calls and throws
//! in PHP's order.

use super::builder::Builder;
use super::place::Place;
use crate::ir::*;
use crate::syntax::{BinaryOp, Expr, ExprKind};
use crate::types::Tags;

impl Builder<'_, '_> {
    /// Unless the result `is_used`, it may be any operand.
    pub fn compound_assign(&mut self, op: BinaryOp, target: &Expr, value: &Expr, is_used: bool) -> Operand {
        let place = self.place(target);
        if op == BinaryOp::Concat {
            return self.append(place, target, value, is_used);
        }
        let value = self.operand(value);
        let place = self.pinned_to_compute(place, target);
        let update = Update::Binary(op);
        if let Place::Element(..) = place {
            return self.update_element(&place, update, value.clone(), is_used, |it, old| it.binary(op, old, value));
        }
        // The variable on the right is read first.
        let value = self.snapshot(value);
        let operand = |_: &mut Self| value.clone();
        if let Place::Property(..) | Place::StaticProperty { .. } = place {
            return self.usually(&place, update, is_used, operand, |builder, unusual| {
                let old = builder.read(&place, Access::Plain);
                builder.expect_no_failure(op, &old, &value, unusual);
                let new = builder.binary(op, old, value.clone());
                builder.write(&place, Action::Assign, Some(new))
            });
        }
        self.unless_guarded(&place, update, is_used, operand, |builder| {
            let from_null = |builder: &mut Self| builder.binary(op, Operand::NULL, value.clone());
            builder.create_to_update(&place, from_null);
            if let Place::Variable(_) = place {
                builder.write(&place, Action::Create(Creation::Warned), None);
            }
            let old = builder.read_to_update(&place, from_null);
            if let Place::Entry { .. } = place {
                builder.when(false, Op::Expect(!Tags::NULL), vec![old.clone()], |builder| {
                    builder.write(&place, Action::Assign, Some(Operand::NULL));
                });
            }
            let new = builder.binary(op, old, value.clone());
            builder.write(&place, Action::Assign, Some(new))
        })
    }

    pub fn step(&mut self, target: &Expr, increment: bool, prefix: bool, is_used: bool) -> Operand {
        let place = self.place(target);
        self.line = target.span.line;
        let place = self.pinned(place, true, Then::Step);
        let update = Update::Step { increment, prefix };
        let step = |builder: &mut Self, old| builder.value(Op::Step { increment }, vec![old]);
        let finish = |builder: &mut Self, old: Operand| {
            let new = step(builder, old.clone());
            builder.refuse_overflow(&place, old.clone(), new.clone(), increment);
            let stored = builder.write(&place, Action::Assign, Some(new));
            if prefix { stored } else { old }
        };
        let nothing = |_: &mut Self| Operand::NULL;
        match place {
            Place::Element(..) => self.update_element(&place, update, Operand::NULL, is_used, step),
            Place::Property(..) | Place::StaticProperty { .. } => {
                self.usually(&place, update, is_used, nothing, |builder, unusual| {
                    let old = builder.read(&place, Access::Plain);
                    builder.expect(old.clone(), Tags::NUMBER, unusual);
                    finish(builder, old)
                })
            }
            _ => self.unless_guarded(&place, update, is_used, nothing, |builder| {
                builder.create_to_update(&place, |builder| step(builder, Operand::NULL));
                let old = builder.read_to_update(&place, |builder| step(builder, Operand::NULL));
                let old = builder.snapshot(old);
                finish(builder, old)
            }),
        }
    }

    fn pinned_to_compute(&mut self, place: Place, target: &Expr) -> Place {
        if !matches!(target.kind, ExprKind::Variable(_)) {
            self.line = target.span.line;
        }
        self.pinned(place, true, Then::Compute)
    }

    /// Leaves for `unusual` if the operator may throw, which PHP lets change a typed property.
    fn expect_no_failure(&mut self, op: BinaryOp, old: &Operand, value: &Operand, unusual: BlockId) {
        use BinaryOp::*;
        let numbers = if matches!(op, Add | Sub | Mul | Div | Pow) { Tags::NUMBER } else { Tags::INT };
        self.expect(old.clone(), numbers, unusual);
        self.expect(value.clone(), numbers | Tags::NULL | Tags::BOOL, unusual);
        let is_safe = match value.literal() {
            Some(&Literal::Int(number)) => number > 0,
            Some(&Literal::Float(number)) => number > 0.0,
            _ => false,
        };
        if !is_safe && matches!(op, Div | Mod | ShiftLeft | ShiftRight) {
            let (next, test) = (self.new_block(), if matches!(op, Div | Mod) { Equal } else { Less });
            self.branch(Op::Binary(test), vec![value.clone(), Operand::int(0)], unusual, next);
            self.start(next);
        }
    }

    /// Lowers `usual` for a variable, unless that turns out to be a reference which a typed property shares.
    fn unless_guarded(
        &mut self,
        place: &Place,
        update: Update,
        is_used: bool,
        operand: impl FnOnce(&mut Self) -> Operand,
        usual: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        match *place {
            Place::Variable(var) if self.shared.contains(&var) => {
                self.usually(place, update, is_used, operand, |builder, unusual| {
                    let next = builder.new_block();
                    builder.branch(Op::Probe(Probe::IsGuarded), vec![var.into()], unusual, next);
                    builder.start(next);
                    usual(builder)
                })
            }
            _ => usual(self),
        }
    }

    fn update_element(
        &mut self,
        place: &Place,
        update: Update,
        value: Operand,
        is_used: bool,
        compute: impl FnOnce(&mut Self, Operand) -> Operand,
    ) -> Operand {
        self.usually(
            place,
            update,
            is_used,
            |_| value,
            |builder, unusual| {
                let plain = builder.with_keys(place, Self::quietly);
                let old = builder.read(&plain, Access::Plain);
                builder.expect(old.clone(), !Tags::NULL, unusual);
                let new = compute(builder, old.clone());
                let stored = builder.write(&plain, Action::Assign, Some(new.clone()));
                match update {
                    Update::Step { prefix, .. } => {
                        if prefix {
                            new
                        } else {
                            old
                        }
                    }
                    Update::Binary(_) => stored,
                }
            },
        )
    }

    /// `.=`, which moves the string out of its place, so that it grows without a copy.
    fn append(&mut self, place: Place, target: &Expr, value: &Expr, is_used: bool) -> Operand {
        let is_joined = matches!(value.kind, ExprKind::Interpolation(_) | ExprKind::Binary(BinaryOp::Concat, ..));
        let parts = if is_joined { self.parts(value) } else { vec![self.operand(value)] };
        if let Place::Variable(var) = place
            && parts == [var.into()]
        {
            // `$a .= $a` reads the variable twice, but converts it once.
            self.keep_alive(var.into());
            let text = self.value(Op::Stringify, parts);
            let twice = self.value(Op::Concat, vec![text.clone(), text]);
            return self.write(&place, Action::Assign, Some(twice));
        }
        let place = self.pinned_to_compute(place, target);
        let whole =
            |builder: &mut Self| if is_joined { builder.value(Op::Concat, parts.clone()) } else { parts[0].clone() };
        self.usually(&place, Update::Binary(BinaryOp::Concat), is_used, whole, |builder, unusual| {
            let mut parts = parts.clone();
            if !is_joined {
                parts[0] = builder.quietly(parts[0].clone());
                builder.expect(parts[0].clone(), Tags::KEY, unusual);
                parts[0] = builder.value(Op::Stringify, vec![parts[0].clone()]);
            }
            if let Place::Property(..) | Place::StaticProperty { .. } = place {
                let old = builder.read(&place, Access::Plain);
                builder.expect(old, Tags::STRING, unusual);
            }
            let from_null = |builder: &mut Self| builder.value(Op::Concat, parts.clone());
            builder.create_to_update(&place, from_null);
            if let Place::Entry { .. } = place {
                // Only for the warning that it is unset.
                let held = builder.read_to_update(&place, from_null);
                builder.keep_alive(held);
            }
            let plain = builder.with_keys(&place, Self::quietly);
            let old = builder.write(&plain, Action::Take(Taken::String), None);
            if let Place::Element(..) = place {
                builder.expect(old.clone(), Tags::STRING, unusual);
            }
            parts.insert(0, builder.value(Op::Stringify, vec![old]));
            let longer = builder.value(Op::Concat, parts);
            builder.write(&plain, Action::Assign, Some(longer))
        })
    }

    fn expect(&mut self, value: Operand, tags: Tags, otherwise: BlockId) {
        let next = self.new_block();
        self.branch(Op::Expect(tags), vec![value], next, otherwise);
        self.start(next);
    }

    /// Lowers `usual`, which may leave for the block that it is given before it has changed anything.
    fn usually(
        &mut self,
        place: &Place,
        update: Update,
        is_used: bool,
        operand: impl FnOnce(&mut Self) -> Operand,
        usual: impl FnOnce(&mut Self, BlockId) -> Operand,
    ) -> Operand {
        let (unusual, done, result) = (self.new_block(), self.new_block(), self.temporary());
        let finish = |builder: &mut Self, value: Operand| {
            if is_used {
                builder.set(result, value);
            }
            builder.jump(done);
        };
        let value = usual(self, unusual);
        finish(self, value);
        self.start(unusual);
        let mut operand = operand(self);
        if let root @ (Place::Variable(_) | Place::Entry { .. }) = place.root() {
            if !matches!(place, Place::Element(..)) {
                operand = self.snapshot(operand);
            }
            // Only for the warning that it is unset.
            let held = self.read(root, Access::Read);
            let held = self.warn_if_unset(&held, |builder| {
                if let Place::Element(..) = place {
                    builder.write(root, Action::Assign, Some(Operand::Literal(Literal::Array([].into()))));
                }
            });
            self.keep_alive(held);
        }
        let value = self.write(place, Action::Update(update), Some(operand));
        finish(self, value);
        self.start(done);
        if is_used { result.into() } else { Operand::NULL }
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
}
