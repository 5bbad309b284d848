//! `try`, and the jumps that must run `finally` blocks on their way. Each way out gets its own copy of the block.

use std::rc::Rc;

use super::builder::Builder;
use crate::ir::*;
use crate::syntax::{Catch, ClassRef, Name, Node, Stmt, StmtKind};

#[derive(Clone)]
pub(super) enum Enclosing {
    Loop {
        next: BlockId,
        exit: BlockId,
    },
    /// What a `foreach` walks over, which is released only on the way out.
    Iterated(Operand),
    Finally(Rc<Finally>),
}

pub(super) struct Finally {
    statements: Vec<Stmt>,
    /// The handler around the whole `try` statement.
    handler: Option<BlockId>,
    /// The labels anywhere in the `try` statement.
    labels: Vec<Name>,
}

fn labels_in(statement: &Stmt) -> Vec<Name> {
    let mut labels = Vec::new();
    Node::Stmt(statement).walk(&mut |node| {
        if let Node::Stmt(Stmt { kind: StmtKind::Label(label), .. }) = node {
            labels.push(label.clone());
        }
        matches!(node, Node::Stmt(_))
    });
    labels
}

impl Builder<'_, '_> {
    /// Lowers `body` so that an exception in it goes to `handler`.
    fn under<T>(&mut self, handler: Option<BlockId>, body: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.handler, handler);
        let inside = self.new_block();
        self.fall_into(inside);
        let result = body(self);
        self.handler = outer;
        let after = self.new_block();
        self.fall_into(after);
        result
    }

    /// Lowers `body`, with `cleanup` to run before an exception in it goes on.
    pub fn guarded<T>(&mut self, body: impl FnOnce(&mut Self) -> T, cleanup: impl FnOnce(&mut Self)) -> T {
        let (handler, done) = (self.new_block(), self.new_block());
        let result = self.under(Some(handler), body);
        self.jump(done);
        self.start(handler);
        cleanup(self);
        self.end(Terminator::Unwind);
        self.start(done);
        result
    }

    pub fn try_statement(&mut self, whole: &Stmt, body: &[Stmt], catches: &[Catch], finally: Option<&[Stmt]>) {
        let Some(statements) = finally else { return self.try_catch(body, catches) };
        let finally =
            Rc::new(Finally { statements: statements.to_vec(), handler: self.handler, labels: labels_in(whole) });
        self.guarded(
            |builder| {
                builder.enclosing.push(Enclosing::Finally(finally.clone()));
                builder.try_catch(body, catches);
                builder.enclosing.pop();
            },
            |builder| {
                let stashed = builder.routine(Routine::Stash, Vec::new());
                builder.guarded(
                    |builder| builder.run_finally(&finally),
                    |builder| builder.perform(Routine::Chain, vec![stashed.clone()]),
                );
                builder.perform(Routine::Restore, vec![stashed]);
            },
        );
        self.run_finally(&finally);
    }

    fn try_catch(&mut self, body: &[Stmt], catches: &[Catch]) {
        if catches.is_empty() {
            return self.statements(body);
        }
        let (handler, done) = (self.new_block(), self.new_block());
        self.under(Some(handler), |builder| builder.statements(body));
        self.jump(done);
        self.start(handler);
        let exception = self.routine(Routine::Catch, Vec::new());
        for catch in catches {
            let (caught, rest) = (self.new_block(), self.new_block());
            for name in &catch.classes {
                let class = self.class_to_test(&ClassRef::Name(name.clone(), catch.span));
                let next = self.new_block();
                self.branch(Op::InstanceOf, vec![exception.clone(), class], caught, next);
                self.start(next);
            }
            self.jump(rest);
            self.start(caught);
            if let Some(name) = &catch.variable {
                let variable = self.variable(name);
                self.write(&variable, Action::Assign, Some(exception.clone()));
            }
            self.statements(&catch.body);
            self.jump(done);
            self.start(rest);
        }
        self.perform(Routine::Throw, vec![exception]);
        self.end(Terminator::Unwind);
        self.start(done);
    }

    fn run_finally(&mut self, finally: &Finally) {
        for label in finally.statements.iter().flat_map(labels_in) {
            self.labels.remove(&label);
        }
        self.statements(&finally.statements);
    }

    /// Ends the block with `terminator`, after the `finally` blocks of all but the outermost `depth` constructs.
    pub fn leave(&mut self, depth: usize, terminator: Terminator) {
        let (enclosing, handler) = (self.enclosing.clone(), self.handler);
        while self.enclosing.len() > depth {
            match self.enclosing.pop() {
                Some(Enclosing::Finally(finally)) => {
                    self.handler = finally.handler;
                    let block = self.new_block();
                    self.fall_into(block);
                    self.run_finally(&finally);
                }
                Some(Enclosing::Iterated(iterated)) => self.keep_alive(iterated),
                _ => {}
            }
        }
        (self.enclosing, self.handler) = (enclosing, handler);
        self.end(terminator);
    }

    pub fn label(&mut self, name: &Name) -> BlockId {
        self.labels.get(name).copied().unwrap_or_else(|| {
            let block = self.new_block();
            self.labels.insert(name.clone(), block);
            block
        })
    }

    pub fn goto(&mut self, label: &Name) {
        let is_left = |enclosing: &Enclosing| matches!(enclosing, Enclosing::Finally(it) if !it.labels.contains(label));
        let depth = self.enclosing.iter().position(is_left).unwrap_or(self.enclosing.len());
        let target = self.label(label);
        self.leave(depth, Terminator::Jump(target));
    }
}
