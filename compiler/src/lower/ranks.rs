//! The kinds of operand by which PHP orders those of a commutative operator.

use super::arguments::is_instruction;
use super::builder::Builder;
use super::call::Found;
use crate::ir::*;
use crate::syntax::{self, BinaryOp, Expr, ExprKind, UnaryOp};

impl Builder<'_, '_> {
    /// Whether PHP computes this as it compiles, which it does with more than we do, unless there would be a warning.
    fn is_constant_in_php(&mut self, expr: &Expr) -> bool {
        use BinaryOp::*;
        let is_quiet = |builder: &mut Self, operand: &Expr, wants_integer: bool| {
            let number = match builder.fold(operand) {
                Some(Literal::String(text)) => str::from_utf8(text.trim_ascii()).ok().and_then(|it| it.parse().ok()),
                Some(Literal::Float(number)) => Some(number),
                Some(Literal::Array(_)) => None,
                _ => return builder.is_constant_in_php(operand),
            };
            number.is_some_and(|number: f64| !wants_integer || number.fract() == 0.0 && number.abs() < 9e18)
        };
        match &expr.kind {
            ExprKind::Binary(op @ (Add | Sub | Mul | Div | Pow | Mod | ShiftLeft | ShiftRight), left, right) => {
                [left, right].iter().all(|it| is_quiet(self, it, matches!(op, Mod | ShiftLeft | ShiftRight)))
            }
            ExprKind::Binary(BitAnd | BitOr | BitXor, left, right) => {
                let is_text = |it: &Expr| matches!(it.kind, ExprKind::String(_));
                is_text(left) && is_text(right) || is_quiet(self, left, true) && is_quiet(self, right, true)
            }
            ExprKind::Binary(_, left, right) => self.is_constant_in_php(left) && self.is_constant_in_php(right),
            ExprKind::Unary(UnaryOp::Not, value) => self.is_constant_in_php(value),
            ExprKind::Unary(op, value) => is_quiet(self, value, *op == UnaryOp::BitNot),
            ExprKind::Array(items) => {
                items.iter().flat_map(|item| item.key.iter().chain([&item.value])).all(|it| self.is_constant_in_php(it))
            }
            _ if let Some([text]) = expr.as_call_of("strlen") => matches!(text.value.kind, ExprKind::String(_)),
            _ => self.fold(expr).is_some(),
        }
    }

    pub fn operand_rank(&mut self, expr: &Expr, operand: &Operand) -> u8 {
        match &expr.kind {
            _ if operand.literal().is_some() || self.is_constant_in_php(expr) => 0,
            ExprKind::Variable(_) => 3,
            ExprKind::Call { callee: syntax::Callee::Function(name), arguments }
                if let Found::Builtin(builtin) = self.find_function(name)
                    && is_instruction(builtin, arguments) =>
            {
                1
            }
            ExprKind::Call { .. } | ExprKind::New { .. } | ExprKind::Pipe { .. } => 2,
            _ => 1,
        }
    }
}
