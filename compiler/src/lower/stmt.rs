//! Statements other than loops and `try`.

use super::builder::Builder;
use super::place::Place;
use crate::ir::*;
use crate::syntax::{BinaryOp, Expr, ExprKind, Hint, Kinds, Name, Stmt, StmtKind};
use crate::world::Declared as When;

const NOT_RETURNABLE: &str = "Only variable references should be returned by reference";

impl Builder<'_, '_> {
    pub fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            self.at(statement.span, |builder| builder.statement(statement));
            self.catch_up(|_| true);
        }
    }

    pub fn discard(&mut self, expr: &Expr) {
        self.discarded = Some(if let ExprKind::Silence(inner) = &expr.kind { inner.span } else { expr.span });
        self.at(expr.span, |builder| match &expr.kind {
            ExprKind::CompoundAssign { op, target, value } => builder.compound_assign(*op, target, value, false),
            ExprKind::Step { target, increment, prefix } => builder.step(target, *increment, *prefix, false),
            _ => builder.operand(expr),
        });
    }

    fn statement(&mut self, statement: &Stmt) {
        match &statement.kind {
            StmtKind::Expr(expr) => self.discard(expr),
            StmtKind::Echo(value) => self.echo(value),
            StmtKind::If { condition, then, otherwise } => {
                let (yes, no, done) = (self.new_block(), self.new_block(), self.new_block());
                self.condition(condition, yes, no);
                for (block, statements) in [(yes, then), (no, otherwise)] {
                    self.start(block);
                    self.statements(statements);
                    self.jump(done);
                }
                self.start(done);
            }
            StmtKind::While { condition, body } => self.for_loop(&[], std::slice::from_ref(condition), &[], body),
            StmtKind::For { init, condition, step, body } => self.for_loop(init, condition, step, body),
            StmtKind::DoWhile { body, condition } => self.do_while(body, condition),
            StmtKind::Foreach(foreach) => self.foreach(foreach),
            StmtKind::Switch { subject, cases } => self.switch(subject, cases),
            StmtKind::Break(levels) => self.leave_loop(*levels, false),
            StmtKind::Continue(levels) => self.leave_loop(*levels, true),
            StmtKind::Return(value) => self.return_statement(value.as_ref()),
            StmtKind::Try { body, catches, finally } => {
                self.try_statement(statement, body, catches, finally.as_deref())
            }
            StmtKind::Tick(period) => drop(self.call_builtin("__tine_tick", vec![Operand::int(*period)])),
            StmtKind::Goto(label) => self.goto(label),
            StmtKind::Label(label) => {
                let block = self.label(label);
                self.fall_into(block);
            }
            StmtKind::Unset(target) => {
                let place = self.place(target);
                match (&target.kind, place) {
                    // A variable that the code names keeps its position in the table.
                    (ExprKind::Variable(_), Place::Entry { table, name }) => {
                        self.perform(Routine::TableBind, vec![table, name, Operand::Literal(Literal::Undef)]);
                    }
                    (_, place) => drop(self.write(&place, Action::Unset, None)),
                }
            }
            StmtKind::Global(variable) => {
                let place = self.place(variable);
                let name = match (&variable.kind, &place) {
                    (ExprKind::Variable(name), _) => Operand::name(name),
                    (_, Place::Entry { name, .. }) => name.clone(),
                    _ => return,
                };
                let global = self.global(name);
                let reference = self.reference(&global);
                self.write(&place, Action::Bind, Some(reference));
            }
            StmtKind::Static { name, initial } => self.static_variable(name, initial.as_ref()),
            StmtKind::Const { name, value, .. } => {
                if !self.is_folded_definition(statement.span) {
                    let value = self.expr(value);
                    self.perform(Routine::DefineConstant, vec![Operand::name(name), value]);
                }
            }
            StmtKind::Function(function) => {
                let id = self.world.function_declared(function.id);
                if self.world[id].declared == When::ByStatement {
                    self.perform(Routine::DeclareFunction(id), Vec::new());
                }
            }
            StmtKind::Class(class) => {
                let id = self.world.class_declared(class.id);
                if self.world[id].declared == When::ByStatement {
                    self.declare_class(id);
                }
                self.report_linking(id);
            }
        }
    }

    pub fn return_statement(&mut self, value: Option<&Expr>) {
        let by_reference = self.function.as_ref().is_some_and(|f| f.returns_reference && !f.facts.is_generator);
        let result = match value {
            Some(value) if by_reference => {
                let reference = self.reference_to(value, NOT_RETURNABLE);
                let held = self.value(Op::Probe(Probe::Quiet), vec![reference.clone()]);
                let checked = self.checked_result(held.clone());
                let converts =
                    |hint: &Hint| hint.kinds.intersects(Kinds::BOOL | Kinds::INT | Kinds::FLOAT | Kinds::STRING);
                if self.function.as_ref().and_then(|function| function.return_hint.as_ref()).is_some_and(converts) {
                    self.when(false, Op::Binary(BinaryOp::Identical), vec![held, checked.clone()], |builder| {
                        builder.write(&Place::Value(reference.clone()), Action::Assign, Some(checked));
                    });
                }
                reference
            }
            Some(value) => {
                let value = self.operand(value);
                self.checked_result(value)
            }
            None => {
                let result = self.checked_result(Operand::Literal(Literal::Undef));
                if by_reference && self.function.as_ref().is_some_and(|function| function.return_hint.is_none()) {
                    self.notice(NOT_RETURNABLE);
                }
                result
            }
        };
        self.leave(0, Terminator::Return(result));
    }

    fn static_variable(&mut self, name: &Name, initial: Option<&Expr>) {
        let facts = self.function.as_ref().map_or(&self.world[self.file()].facts, |function| &function.facts);
        let index = facts.static_variables.iter().position(|known| known == name).unwrap_or_default();
        let holder = self.body.receiver.filter(|_| matches!(self.body.key, BodyKey::Closure(_)));
        let reference = self.compute(Op::StaticVariable(index as u32), holder.into_iter().map(Operand::Var).collect());
        let (first_time, ready) = (self.new_block(), self.new_block());
        self.branch(Op::Probe(Probe::IsUnset), vec![reference.into()], first_time, ready);
        self.start(first_time);
        let value = initial.map_or(Operand::NULL, |initial| self.operand(initial));
        let value = self.snapshot(value);
        // Computing it may have run this statement too, and then that value stays.
        self.when(true, Op::Probe(Probe::IsUnset), vec![reference.into()], |builder| {
            builder.write(&Place::Variable(reference), Action::Assign, Some(value));
        });
        self.fall_into(ready);
        let variable = self.variable(name);
        self.write(&variable, Action::Bind, Some(reference.into()));
    }
}
