//! Loops and `switch`.

use tine_builtins::Effects;

use super::builder::Builder;
use super::call::Found;
use super::exceptions::Enclosing;
use super::place::{Place, is_place};
use crate::ir::*;
use crate::syntax::{self, BinaryOp, Expr, ExprKind, Foreach, Node, Stmt, StmtKind, SwitchCase};
use crate::types::Tags;
use crate::world::Origin;

impl Builder<'_, '_> {
    pub fn for_loop(&mut self, init: &[Expr], condition: &[Expr], step: &[Expr], body: &[Stmt]) {
        init.iter().for_each(|expr| self.discard(expr));
        let (head, start, next, exit) = (self.new_block(), self.new_block(), self.new_block(), self.new_block());
        self.fall_into(head);
        match condition.split_last() {
            Some((last, earlier)) => {
                earlier.iter().for_each(|expr| self.discard(expr));
                self.condition(last, start, exit);
            }
            None => self.jump(start),
        }
        self.start(start);
        self.loop_body(body, next, exit);
        self.fall_into(next);
        self.take_signals(body, !step.is_empty() && !condition.is_empty());
        step.iter().for_each(|expr| self.discard(expr));
        self.jump(head);
        self.start(exit);
    }

    pub fn do_while(&mut self, body: &[Stmt], condition: &Expr) {
        let (start, next, exit) = (self.new_block(), self.new_block(), self.new_block());
        self.fall_into(start);
        self.loop_body(body, next, exit);
        self.fall_into(next);
        self.take_signals(body, false);
        self.condition(condition, start, exit);
        self.start(exit);
    }

    pub fn foreach(&mut self, foreach: &Foreach) {
        let by_reference = foreach.by_reference;
        let skipped = self.new_block();
        let subject = match by_reference {
            true => self.subject_by_reference(&foreach.subject, skipped),
            false => vec![self.operand(&foreach.subject)],
        };
        let iterated = self.value(Op::Iterate { by_reference }, subject);
        let id = self.routine(Routine::IteratorId, vec![iterated.clone()]);
        let position = self.compute(Op::Copy, vec![Operand::int(0)]);
        let cursor = vec![iterated.clone(), position.into()];
        let (head, start, exit) = (self.new_block(), self.new_block(), self.new_block());
        self.fall_into(head);
        self.take_signals(&foreach.body, true);
        let value = self.value(Op::Advance { by_reference }, cursor.clone());
        self.branch(Op::Probe(Probe::IsUnset), vec![value.clone()], exit, start);
        self.start(start);
        let key = foreach.key.as_ref().map(|target| (target, self.value(Op::CurrentKey, cursor)));
        self.store(&foreach.value, value, by_reference);
        if let Some((target, key)) = key {
            self.store(target, key, false);
        }
        self.enclosing.extend([Enclosing::Iterated(id.clone()), Enclosing::Iterated(iterated.clone())]);
        self.loop_body(&foreach.body, head, exit);
        self.enclosing.truncate(self.enclosing.len() - 2);
        self.jump(head);
        self.start(exit);
        self.keep_alive(iterated);
        self.keep_alive(id);
        self.fall_into(skipped);
    }

    /// A reference to the subject, and then the subject if it is an object, since types do not see into references.
    fn subject_by_reference(&mut self, subject: &Expr, skipped: BlockId) -> Vec<Operand> {
        let place = self.place(subject);
        if let ExprKind::Variable(_) = subject.kind {
            // An unset variable stays so, and gets the warnings of a loop by value.
            let held = self.read(&place, Access::Quiet);
            self.when(true, Op::Is(Tags::NULL), vec![held], |builder| {
                let held = builder.read(&place, Access::Read);
                builder.keep_alive(held);
                builder.value(Op::Iterate { by_reference: false }, vec![Operand::NULL]);
                builder.jump(skipped);
            });
        }
        let place = self.pinned(place, false, Then::Property);
        let place = self.with_keys(&place, Self::snapshot);
        // A getter must run only once, and what a property holds has the same type before and after.
        let place = match place.root() {
            Place::Property(..) => {
                let reference = self.reference(&place);
                Place::Variable(self.compute(Op::Copy, vec![reference]))
            }
            _ => place,
        };
        let value = self.read(&place, Access::Quiet);
        let object = self.choose(
            |builder, yes, no| builder.branch(Op::Is(Tags::OBJECT), vec![value.clone()], yes, no),
            |_| value.clone(),
            |_| Operand::NULL,
        );
        vec![self.reference(&place), object]
    }

    pub fn switch(&mut self, subject: &Expr, cases: &[SwitchCase]) {
        let tests_conditions = matches!(subject.kind, ExprKind::Bool(true));
        let is_made = !is_place(subject);
        let subject = if is_made { self.expr(subject) } else { self.operand(subject) };
        let blocks: Vec<BlockId> = cases.iter().map(|_| self.new_block()).collect();
        let exit = self.new_block();
        for (case, &block) in cases.iter().zip(&blocks) {
            let Some(value) = &case.value else { continue };
            let next = self.new_block();
            if tests_conditions {
                self.condition(value, block, next);
            } else {
                let (span, value) = (value.span, self.operand(value));
                self.at(span, |it| it.branch(Op::Binary(BinaryOp::Equal), vec![subject.clone(), value], block, next));
            }
            self.start(next);
        }
        self.jump(cases.iter().position(|case| case.value.is_none()).map_or(exit, |default| blocks[default]));
        for (case, block) in cases.iter().zip(blocks) {
            self.fall_into(block);
            self.loop_body(&case.body, exit, exit);
        }
        self.fall_into(exit);
        if is_made {
            self.keep_alive(subject);
        }
    }

    /// Runs the handlers of asynchronous signals between two turns. A counted loop that only computes is left fast.
    fn take_signals(&mut self, body: &[Stmt], is_counted: bool) {
        if !self.world.facts.has_async_signals || self.world[self.file()].origin != Origin::Program {
            return;
        }
        let mut may_be_long = !is_counted;
        syntax::walk_block(body, &mut |node| {
            may_be_long |= match node {
                Node::Expr(Expr { kind: ExprKind::Call { callee: syntax::Callee::Function(name), .. }, .. }) => {
                    !matches!(self.find_function(name), Found::Builtin(it) if it.effects != Effects::User)
                }
                Node::Expr(expr) => matches!(expr.kind, ExprKind::Call { .. }),
                Node::Stmt(it) => matches!(it.kind, StmtKind::For { .. } | StmtKind::Foreach(_) | StmtKind::Echo(_)),
                _ => false,
            };
            !may_be_long
        });
        if may_be_long {
            let is_pending = self.call_builtin("__tine_has_signals", Vec::new());
            self.when(true, Op::Copy, vec![is_pending], |it| drop(it.call_builtin("__tine_run_signals", Vec::new())));
        }
    }

    fn loop_body(&mut self, body: &[Stmt], next: BlockId, exit: BlockId) {
        self.enclosing.push(Enclosing::Loop { next, exit });
        self.statements(body);
        self.enclosing.pop();
    }

    pub fn leave_loop(&mut self, levels: u32, go_on: bool) {
        let mut loops = self.enclosing.iter().enumerate().rev().filter_map(|(depth, enclosing)| match *enclosing {
            Enclosing::Loop { next, exit } => Some((depth, if go_on { next } else { exit })),
            _ => None,
        });
        let (depth, target) = loops.nth(levels as usize - 1).expect("the parser checked the number of loops");
        self.leave(depth + 1, Terminator::Jump(target));
    }
}
