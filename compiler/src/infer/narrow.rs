//! What a branch tells about the operands of its test.

use super::{Program, State};
use crate::ir::{Body, Instruction, Literal, Op, Operand, Probe};
use crate::syntax::{BinaryOp, Cast};
use crate::types::{Range, Tags, Type};

impl Program<'_> {
    /// The state on the edge where `test` gave `truth`; `None` if it cannot.
    pub(super) fn narrowed(&self, body: &Body, test: &Instruction, state: &State, truth: bool) -> Option<State> {
        let outcome = state.get(test.result?);
        if !outcome.may_be(if truth { Tags::TRUE } else { Tags::FALSE }) {
            return None;
        }
        let mut narrowed = state.clone();
        for (position, operand) in test.operands.iter().enumerate().take(2) {
            let held = state.raw(operand);
            // A temporary is tested as it is, and not for what it refers to.
            if let (Op::Expect(tags), Some(var)) = (&test.op, operand.var())
                && held.may_be(Tags::REF)
                && !body.is_local(var)
            {
                narrowed.set(var, held.only(if truth { *tags } else { !*tags }));
                continue;
            }
            if held.may_be(Tags::REF) || !self.is_inferring && !matches!(test.op, Op::Probe(Probe::IsUnset)) {
                continue;
            }
            let other = test.operands.get(1 - position);
            let ty = match (&test.op, other) {
                (Op::Probe(Probe::IsUnset), _) => held.only(if truth { Tags::UNDEF } else { !Tags::UNDEF }),
                (Op::Binary(op), Some(other)) => {
                    let op = if position == 0 { *op } else { mirrored(*op) };
                    as_read(&held, |value| compared(op, truth, value, &self.operand(body, other, state)))
                }
                (Op::InstanceOf, Some(Operand::Literal(Literal::Class(class)))) => match truth {
                    true => self.instances(&held, *class),
                    false => self.non_instances(&held, *class),
                },
                (Op::Is(tags) | Op::Expect(tags), _) => {
                    as_read(&held, |value| value.only(if truth { *tags } else { !*tags }))
                }
                (Op::Probe(Probe::IsSet), _) => {
                    as_read(&held, |value| value.only(if truth { !Tags::NULL } else { Tags::NULL }))
                }
                (Op::Cast(Cast::Bool), _) => as_read(&held, |value| self.overloaded(value.when(truth), &[value])),
                _ => continue,
            };
            if ty.is_never() {
                return None;
            }
            operand.var().inspect(|&var| narrowed.set(var, ty));
        }
        Some(narrowed)
    }
}

/// Narrows a variable that reads as null when it is unset.
fn as_read(held: &Type, narrow: impl Fn(&Type) -> Type) -> Type {
    let keeps_unset = narrow(&Type::NULL).may_be(Tags::NULL);
    narrow(&held.without(Tags::UNDEF)).join(&held.only(if keeps_unset { Tags::UNDEF } else { Tags::empty() }))
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessOrEqual => BinaryOp::GreaterOrEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterOrEqual => BinaryOp::LessOrEqual,
        symmetric => symmetric,
    }
}

/// The values for which `value op other` can be `truth`.
fn compared(op: BinaryOp, truth: bool, value: &Type, other: &Type) -> Type {
    use BinaryOp::*;
    let Range { low, high } = other.range;
    match (op, truth) {
        (Identical, true) | (NotIdentical, false) => value.only(other.tags).with_range(other.range),
        (Identical, false) | (NotIdentical, true) if [Tags::NULL, Tags::FALSE, Tags::TRUE].contains(&other.tags) => {
            value.without(other.tags)
        }
        (Equal, false) | (NotEqual, true) if other.is(Tags::NULL | Tags::FALSE) => {
            value.without(Tags::NULL | Tags::FALSE)
        }
        _ if !other.is(Tags::INT) => value.clone(),
        (Equal, true) | (NotEqual, false) => value.with_range(other.range),
        (Less, true) | (GreaterOrEqual, false) => value.with_range(Range::new(i64::MIN, high.saturating_sub(1))),
        (LessOrEqual, true) | (Greater, false) => value.with_range(Range::new(i64::MIN, high)),
        (Greater, true) | (LessOrEqual, false) => value.with_range(Range::new(low.saturating_add(1), i64::MAX)),
        (GreaterOrEqual, true) | (Less, false) => value.with_range(Range::new(low, i64::MAX)),
        (Equal | Identical, false) | (NotEqual | NotIdentical, true) if low == high && low == value.range.low => {
            value.with_range(Range::new(low.saturating_add(1), i64::MAX))
        }
        _ => value.clone(),
    }
}
