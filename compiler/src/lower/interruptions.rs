//! Assignments that PHP finishes although an error handler has thrown in the middle of them.
//!
//! The rest of the work is lowered only where a `catch` or a `finally` of the same body can see its result.

use super::builder::Builder;
use super::place::Place;
use crate::ir::*;

impl Builder<'_, '_> {
    fn can_tell_interruption(&self) -> bool {
        self.world.facts.has_error_handler && self.handler.is_some()
    }

    /// Warns now if this operand is an unset variable. If the handler throws, `finish` runs first.
    pub fn warn_if_unset(&mut self, operand: &Operand, finish: impl FnOnce(&mut Self)) -> Operand {
        if !self.can_tell_interruption() || !operand.var().is_some_and(|var| self.body.is_local(var)) {
            return operand.clone();
        }
        self.choose(
            |builder, yes, no| builder.branch(Op::Probe(Probe::IsUnset), vec![operand.clone()], yes, no),
            |builder| builder.guarded(|builder| builder.snapshot(operand.clone()), finish),
            |_| operand.clone(),
        )
    }

    /// Gives a variable that is about to be updated null, with a warning, if it is unset.
    pub fn create_to_update(&mut self, place: &Place, from_null: impl FnOnce(&mut Self) -> Operand) {
        let (&Place::Variable(var), true) = (place, self.can_tell_interruption()) else { return };
        self.when(true, Op::Probe(Probe::IsUnset), vec![var.into()], |builder| {
            builder.guarded(
                |builder| drop(builder.write(place, Action::Create(Creation::Warned), None)),
                |builder| builder.finish_update(place, from_null),
            )
        });
    }

    /// Reads the old value of a variable for a compound assignment, `++` or `--`.
    pub fn read_to_update(&mut self, place: &Place, from_null: impl FnOnce(&mut Self) -> Operand) -> Operand {
        let read = |builder: &mut Self| builder.read(place, Access::Read);
        match place {
            Place::Entry { .. } if self.can_tell_interruption() => {
                self.guarded(read, |builder| builder.finish_update(place, from_null))
            }
            _ => read(self),
        }
    }

    fn finish_update(&mut self, place: &Place, from_null: impl FnOnce(&mut Self) -> Operand) {
        self.write(place, Action::Create(Creation::Quiet), None);
        let new = from_null(self);
        self.write(place, Action::Assign, Some(new));
    }
}
