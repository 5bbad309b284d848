//! Goes through one block, keeping track of owners and loans.

use super::state::{Holding, Holdings, Loan};
use super::*;
use crate::ir::Operand;
use crate::select::{End, Heap, Held, Layout, Origin, Pass, Run, SelectedInstruction, Step, fill};

pub(super) struct Walk<'a> {
    setting: &'a Setting<'a>,
    entries: &'a mut [Option<Holdings>],
    /// The blocks whose entry state changed.
    changed: &'a mut Vec<BlockId>,
    state: Holdings,
    handler: Option<BlockId>,
    statements: Vec<Statement>,
}

fn form_in(layout: &[(Var, Repr)], var: Var) -> Option<Repr> {
    layout.binary_search_by_key(&var, |entry| entry.0).ok().map(|position| layout[position].1)
}

fn uses(step: &Step, var: Var) -> usize {
    match step {
        Step::Copy { from, .. } => usize::from(from.var() == Some(var)),
        Step::Run(run) => run.arguments.iter().filter(|argument| argument.operand.var() == Some(var)).count(),
    }
}

fn defines(step: &Step) -> Option<Var> {
    match step {
        Step::Copy { to, .. } => Some(*to),
        Step::Run(run) => run.result.map(|(var, ..)| var),
    }
}

impl<'a> Walk<'a> {
    pub fn new(
        setting: &'a Setting<'a>,
        entries: &'a mut [Option<Holdings>],
        changed: &'a mut Vec<BlockId>,
        state: Holdings,
        handler: Option<BlockId>,
    ) -> Walk<'a> {
        Walk { setting, entries, changed, state, handler, statements: Vec::new() }
    }

    pub fn block(
        setting: &'a Setting<'a>,
        entries: &'a mut [Option<Holdings>],
        changed: &'a mut Vec<BlockId>,
        id: BlockId,
    ) -> Option<OwnedBlock> {
        let (block, state) = (setting.selected.blocks[id.index()].as_ref()?, entries[id.index()].clone()?);
        let entry = state.variables.keys().map(|&var| state.slot(var)).collect();
        let mut walk = Walk::new(setting, entries, changed, state, block.handler);
        walk.settle(&block.at);
        block.instructions.iter().for_each(|instruction| walk.instruction(instruction));
        let exit = walk.end(&block.end);
        Some(OwnedBlock { entry, statements: walk.statements, exit })
    }

    fn layout(&self, block: BlockId) -> &'a Layout {
        &self.setting.selected.blocks[block.index()].as_ref().expect("an edge leads to a reached block").entry
    }

    fn held(&self, operand: &Operand) -> Held {
        match operand {
            Operand::Var(var) => self.setting.symbols.variable(&self.setting.analysis.body, self.state.slot(*var)),
            Operand::Literal(literal) => self.setting.symbols.literal(literal),
        }
    }

    fn assign(&mut self, var: Var, holding: Holding, code: String) {
        self.state.variables.insert(var, holding);
        if holding.repr > Repr::Null {
            self.statements.push(Statement::Assign(self.state.slot(var), code));
        }
    }

    /// Gives a variable another form, or makes it an owner.
    fn reshape(&mut self, var: Var, repr: Repr, as_owner: bool) {
        let old = self.state.get(var);
        let new = Holding::new(repr, old.loan.filter(|_| !as_owner));
        let held = self.held(&var.into());
        match (old.loan, new.loan) {
            _ if old == new => {}
            (None, _) if repr <= Repr::Null => {
                self.statements.push(Statement::Release(self.state.slot(var)));
                self.assign(var, new, String::new());
            }
            (None, _) => self.assign(var, new, held.moved(repr)),
            (Some(_), None) => self.assign(var, new, held.copied(repr)),
            (Some(_), Some(_)) => self.assign(var, new, held.lent(repr)),
        }
    }

    /// Makes owners of the variables whose loans are about to end, if they are still needed.
    fn end_loans(&mut self, ends: impl Fn(Loan) -> bool, is_needed: &dyn Fn(Var) -> bool) {
        for var in self.state.lent(ends) {
            if is_needed(var) {
                self.reshape(var, self.state.get(var).repr, true);
            } else {
                self.state.variables.remove(&var);
            }
        }
    }

    fn release(&mut self, var: Var, is_needed: &dyn Fn(Var) -> bool) {
        let slot = self.state.slot(var);
        if slot.is_owned {
            let borrowers = self.borrowing_variables();
            self.end_loans(|loan| loan.owner == Some(var), &|other| is_needed(other) || borrowers.contains(&other));
            let waits = self.state.is_unsettled && slot.repr.may_hold_objects();
            self.statements.push(if waits { Statement::ReleaseInTurn(slot) } else { Statement::Release(slot) });
            self.unsettle(slot.repr.may_hold_objects());
        }
        self.state.variables.remove(&var);
    }

    /// The PHP variables that borrow from another, where destructors show that each goes in its own turn.
    fn borrowing_variables(&self) -> Vec<Var> {
        let body = &self.setting.analysis.body;
        let mut lent = if self.setting.has_destructors { self.state.lent(|it| it.owner.is_some()) } else { Vec::new() };
        lent.retain(|&var| body.is_local(var) && self.state.get(var).repr.may_hold_objects());
        lent
    }

    fn unsettle(&mut self, condition: bool) {
        self.state.is_unsettled |= condition && self.setting.has_destructors;
    }

    /// Releases all but the variables of a layout, PHP variables first and in order, and gives those their forms.
    fn conform(&mut self, layout: &[(Var, Repr)]) {
        let is_needed = |var: Var| form_in(layout, var).is_some();
        let gone: Vec<Var> = self.state.variables.keys().copied().filter(|&var| !is_needed(var)).collect();
        gone.into_iter().for_each(|var| self.release(var, &is_needed));
        for &(var, repr) in layout {
            if !repr.is_counted() && self.state.get(var).loan.is_none() {
                self.end_loans(|loan| loan.owner == Some(var), &is_needed);
            }
            self.reshape(var, repr, false);
            self.state.variables.entry(var).or_insert(Holding::new(repr, None));
        }
    }

    fn fork(&mut self) -> Walk<'_> {
        Walk::new(self.setting, self.entries, self.changed, self.state.clone(), self.handler)
    }

    pub fn edge(mut self, target: BlockId) -> Edge {
        self.conform(self.layout(target));
        let entry = &mut self.entries[target.index()];
        let merged = entry.as_ref().map_or_else(|| self.state.clone(), |old| old.merge(&self.state));
        if entry.replace(merged.clone()).as_ref() != Some(&merged) {
            self.changed.push(target);
        }
        for (&var, holding) in &merged.variables {
            self.reshape(var, holding.repr, holding.loan.is_none());
        }
        Edge { statements: self.statements, target }
    }

    fn throw(&mut self) -> Exit {
        let Some(handler) = self.handler else {
            let mut borrowers = self.borrowing_variables();
            if self.setting.has_destructors {
                // What a nested `list()` takes from a temporary outlives that.
                let body = &self.setting.analysis.body;
                let parts = self.state.lent(|it| it.owner.is_some_and(|owner| !body.is_local(owner)));
                borrowers.extend(parts.into_iter().filter(|&var| self.state.get(var).repr.may_hold_objects()));
            }
            let mut held: Vec<Slot> = self.state.variables.keys().map(|&var| self.state.slot(var)).collect();
            held.retain(|slot| slot.is_owned || borrowers.contains(&slot.var));
            held.sort_by_key(|slot| self.setting.analysis.body.is_local(slot.var));
            return Exit::Unwind(held);
        };
        let mut thrown = self.fork();
        if thrown.setting.has_destructors {
            // A handler runs the destructors that are due as it takes the exception.
            thrown.end_loans(|loan| loan.heap != Heap::NONE, &|_| true);
        }
        thrown.conform(thrown.layout(handler));
        thrown.state.is_unsettled = false;
        Exit::Jump(thrown.edge(handler))
    }

    /// Runs the destructors that are due.
    fn settle(&mut self, at: &str) {
        if std::mem::take(&mut self.state.is_unsettled) {
            self.end_loans(|loan| loan.heap != Heap::NONE, &|_| true);
            let on_throw = Some(self.throw());
            self.statements.push(Statement::Run { code: format!("cx.at({at}).settle()"), on_throw });
        }
    }

    fn instruction(&mut self, instruction: &SelectedInstruction) {
        let on_throw = self.handler.map_or(&[][..], |handler| self.layout(handler));
        for (index, step) in instruction.steps.iter().enumerate() {
            let later = &instruction.steps[index + 1..];
            let is_used_later = |var: Var| later.iter().any(|step| uses(step, var) > 0);
            let is_replaced = |var: Var| instruction.steps[index..].iter().any(|step| defines(step) == Some(var));
            let outlives = |var: Var| {
                is_used_later(var)
                    || form_in(on_throw, var).is_some()
                    || form_in(&instruction.after, var).is_some() && !is_replaced(var)
            };
            let is_needed = |var: Var| uses(step, var) > 0 || outlives(var);
            let is_last_use = |var: Var| uses(step, var) == 1 && !outlives(var);
            match step {
                Step::Copy { to, from } => self.copy(*to, from, &is_needed, &is_last_use),
                Step::Run(run) => {
                    let wanted = defines(step)
                        .filter(|&var| !is_used_later(var))
                        .and_then(|var| form_in(&instruction.after, var));
                    self.run(run, wanted, &is_needed, &is_last_use);
                }
            }
        }
        self.conform(&instruction.after);
        self.settle(&instruction.at);
    }

    fn copy(&mut self, to: Var, from: &Operand, is_needed: &dyn Fn(Var) -> bool, is_last_use: &dyn Fn(Var) -> bool) {
        if from.var() == Some(to) {
            return;
        }
        self.release(to, is_needed);
        let held = self.held(from);
        match from.var() {
            Some(var) if self.state.get(var).loan.is_none() && is_last_use(var) => {
                self.state.variables.remove(&var);
                // What was borrowed from the old owner is now borrowed from the new one.
                for loan in self.state.variables.values_mut().filter_map(|holding| holding.loan.as_mut()) {
                    loan.owner = loan.owner.map(|owner| if owner == var { to } else { owner });
                }
                self.assign(to, Holding::new(held.repr, None), held.code);
            }
            var => {
                let loan = var.map_or(Loan::LASTING, |var| self.state.loan_from(var));
                self.assign(to, Holding::new(held.repr, Some(loan)), held.lent(held.repr));
            }
        }
    }

    /// `wanted` is the form that the result will have anyway.
    fn run(
        &mut self,
        run: &Run,
        wanted: Option<Repr>,
        is_needed: &dyn Fn(Var) -> bool,
        is_last_use: &dyn Fn(Var) -> bool,
    ) {
        self.end_loans(|loan| loan.heap.overlaps(run.effects.writes), is_needed);
        let mut moved = Vec::new();
        for argument in &run.arguments {
            let Some(var) = argument.operand.var() else { continue };
            if argument.pass == Pass::Change {
                self.end_loans(|loan| loan.owner == Some(var), is_needed);
                self.reshape(var, argument.repr, true);
                self.unsettle(argument.repr.may_hold_objects());
            }
        }
        for argument in run
            .arguments
            .iter()
            .filter(|argument| matches!(argument.pass, Pass::Take | Pass::Offer) && argument.repr.is_counted())
        {
            if let Some(var) =
                argument.operand.var().filter(|&var| is_last_use(var) && self.state.get(var).loan.is_none())
            {
                self.end_loans(|loan| loan.owner == Some(var), is_needed);
                moved.push(var);
            }
        }
        let code_of = |argument: &crate::select::Argument| {
            let held = self.held(&argument.operand);
            match argument.pass {
                Pass::Lend => held.lent(argument.repr),
                Pass::Take | Pass::Offer if argument.operand.var().is_some_and(|var| moved.contains(&var)) => {
                    held.moved(argument.repr)
                }
                Pass::Read | Pass::Offer => held.read(argument.repr),
                Pass::Take => held.copied(argument.repr),
                Pass::Change => format!("(&mut {})", held.code),
            }
        };
        let code = fill(&run.code, &run.arguments.iter().map(code_of).collect::<Vec<_>>());
        self.unsettle(!moved.is_empty() || !run.callees.is_empty() || run.effects.writes != Heap::NONE);
        moved.iter().for_each(|var| _ = self.state.variables.remove(var));
        let on_throw = run.effects.throws.then(|| self.throw());
        self.statements.push(Statement::Run { code, on_throw });

        let Some((var, repr, origin)) = run.result else { return };
        let loan = match origin {
            Origin::Owned => None,
            Origin::Lent(lender, heap) => {
                let base = lender.map_or(Loan::LASTING, |lender| self.state.loan_from(lender));
                Some(Loan { owner: base.owner, heap: base.heap.and(heap) })
            }
        };
        self.release(var, is_needed);
        let (result, form) = (Held::new(RESULT, repr), wanted.unwrap_or(repr));
        let holding = Holding::new(form, Holding::new(repr, loan).loan);
        self.assign(
            var,
            holding,
            if form == repr || loan.is_none() && repr.is_counted() { result.moved(form) } else { result.lent(form) },
        );
    }

    /// Binds [`RESULT`] to owners of the operands, moving those that `stays` does not keep.
    fn hand_over(&mut self, operands: &[Operand], repr: Repr, stays: &[(Var, Repr)]) {
        let mut values = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let held = self.held(operand);
            let is_free = |var: Var| form_in(stays, var).is_none() && !operands[index + 1..].contains(operand);
            match operand.var().filter(|&var| self.state.get(var).loan.is_none() && is_free(var) && operands.len() == 1)
            {
                Some(var) => {
                    self.end_loans(|loan| loan.owner == Some(var), &|var| form_in(stays, var).is_some());
                    self.state.variables.remove(&var);
                    values.push(held.moved(repr));
                }
                None => values.push(held.copied(repr)),
            }
        }
        self.statements.push(Statement::Run { code: format!("({})", values.join(", ")), on_throw: None });
    }

    fn end(&mut self, end: &End) -> Exit {
        match end {
            End::Jump(target) => Exit::Jump(self.fork().edge(*target)),
            End::Branch { condition, then, otherwise } => Exit::Branch {
                condition: self.held(&(*condition).into()).lent(Repr::Bool),
                then: self.fork().edge(*then),
                otherwise: self.fork().edge(*otherwise),
            },
            End::Return(value) => {
                let owner = value.var().and_then(|var| self.state.get(var).loan?.owner);
                self.hand_over(std::slice::from_ref(value), self.setting.result, &[]);
                if let Some(owner) = owner.filter(|_| self.setting.has_destructors) {
                    let earlier: Vec<Var> = self.state.variables.range(..owner).map(|(&var, _)| var).collect();
                    earlier.into_iter().for_each(|var| self.release(var, &|_| false));
                    self.statements.extend(self.state.is_unsettled.then_some(Statement::MarkResult));
                }
                self.conform(&[]);
                Exit::Return
            }
            End::Unwind => self.throw(),
            End::Suspend { kind, operands, resume } => {
                let stays = self.layout(*resume);
                self.hand_over(operands, Repr::Value, stays);
                self.conform(stays);
                // Nothing can be borrowed while other code runs for as long as it likes.
                stays.iter().for_each(|&(var, repr)| self.reshape(var, repr, true));
                Exit::Suspend(*kind, self.fork().edge(*resume))
            }
            End::Unreachable => Exit::Unreachable,
        }
    }
}
