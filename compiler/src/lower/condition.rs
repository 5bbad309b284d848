//! Expressions as branches, in the form from which inference narrows types.

use super::builder::Builder;
use super::fold;
use super::place::Place;
use crate::ir::{BlockId, Literal, Op, Operand, Probe, Terminator};
use crate::syntax::{BinaryOp, Cast, Expr, ExprKind, UnaryOp};

/// Whether the expression gives a boolean whatever its operands are.
pub(super) fn is_boolean(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(op, ..) => is_comparison(*op),
        ExprKind::And(..) | ExprKind::Or(..) | ExprKind::Unary(UnaryOp::Not, _) => true,
        ExprKind::InstanceOf { .. } | ExprKind::Isset(_) | ExprKind::Empty(_) => true,
        _ => false,
    }
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(op, Equal | NotEqual | Identical | NotIdentical | Less | LessOrEqual | Greater | GreaterOrEqual)
}

impl Builder<'_, '_> {
    pub fn condition(&mut self, expr: &Expr, yes: BlockId, no: BlockId) {
        self.at(expr.span, |builder| builder.test(expr, yes, no));
    }

    fn test(&mut self, expr: &Expr, yes: BlockId, no: BlockId) {
        match &expr.kind {
            ExprKind::Bool(value) => self.jump(if *value { yes } else { no }),
            ExprKind::Unary(UnaryOp::Not, inner) => self.condition(inner, no, yes),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let next = self.new_block();
                match expr.kind {
                    ExprKind::And(..) => self.condition(left, next, no),
                    _ => self.condition(left, yes, next),
                }
                self.start(next);
                self.condition(right, yes, no);
            }
            ExprKind::Empty(inner)
                if let ExprKind::Variable(name) = &inner.kind
                    && let Place::Variable(var) = self.variable(name) =>
            {
                let set = self.new_block();
                self.branch(Op::Probe(Probe::IsSet), vec![var.into()], set, yes);
                self.start(set);
                self.branch(Op::Cast(Cast::Bool), vec![var.into()], no, yes);
            }
            ExprKind::Binary(op, left, right) if is_comparison(*op) => {
                let is_plain = |expr: &Expr| matches!(expr.kind, ExprKind::Null | ExprKind::Bool(_) | ExprKind::Int(_));
                let left = if is_plain(right) { self.tested(left) } else { self.operand(left) };
                let right = if left.literal().is_some() { self.tested(right) } else { self.operand(right) };
                match left.literal().zip(right.literal()).and_then(|(left, right)| fold::binary(*op, left, right)) {
                    Some(truth) => self.jump(if truth == Literal::Bool(true) { yes } else { no }),
                    None => self.branch(Op::Binary(*op), vec![left, right], yes, no),
                }
            }
            _ => {
                let value = self.tested(expr);
                if let Some(&Literal::Bool(truth)) = value.literal() {
                    return self.jump(if truth { yes } else { no });
                }
                let last = self.body.blocks[self.current.index()].instructions.last();
                match last.filter(|last| last.result == value.var()).map(|last| (&last.op, last.result)) {
                    Some((Op::Is(_) | Op::InstanceOf | Op::Probe(Probe::IsSet), Some(condition))) => {
                        self.end(Terminator::Branch { condition, then: yes, otherwise: no });
                    }
                    _ => self.branch(Op::Cast(Cast::Bool), vec![value], yes, no),
                }
            }
        }
    }

    /// An operand after which nothing else is evaluated. For `$x = f()` it is `$x`, so that the test narrows `$x`.
    fn tested(&mut self, expr: &Expr) -> Operand {
        let value = self.operand(expr);
        match &expr.kind {
            ExprKind::Assign { target, .. } if let ExprKind::Variable(name) = &target.kind => {
                self.locals.get(name).map_or(value, |&var| var.into())
            }
            _ => value,
        }
    }
}
