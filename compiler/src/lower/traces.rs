//! Arguments and objects in stack traces. Only a program that can ask for them records them.

use foldhash::HashSet;

use super::builder::Builder;
use super::place::Place;
use crate::ir::*;
use crate::syntax::{self, BinaryOp, DeclarationId};
use crate::world::Origin;

/// The local that holds a call's record. It is the first, so that it keeps no argument from going in its turn.
const RECORD: Var = Var(0);

const PROVIDE_OBJECT: i64 = 1;
const IGNORE_ARGS: i64 = 2;
const SETTING: &str = "zend.exception_ignore_args";

/// Which traces can show arguments.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    None,
    Backtraces,
    Exceptions,
}

#[derive(Default)]
pub struct Traced {
    pub detail: Detail,
    /// The functions that can be in such a trace.
    pub functions: HashSet<DeclarationId>,
}

impl Detail {
    pub fn of_setting(name: &str, value: &str) -> Detail {
        let is_on = ["1", "on", "yes", "true"].iter().any(|on| value.eq_ignore_ascii_case(on));
        if name == SETTING && !is_on { Detail::Exceptions } else { Detail::None }
    }

    pub fn asked_by(instruction: &Instruction) -> Detail {
        let Op::Call(Call { callee: Callee::Builtin(builtin), .. }) = instruction.op else { return Detail::None };
        let flags = match instruction.operands.first().and_then(Operand::literal) {
            Some(&Literal::Int(flags)) => flags,
            _ => PROVIDE_OBJECT,
        };
        match (builtin.name, instruction.operands.as_slice()) {
            ("debug_backtrace", _) if flags & (PROVIDE_OBJECT | IGNORE_ARGS) != IGNORE_ARGS => Detail::Backtraces,
            ("debug_print_backtrace", _) if flags & IGNORE_ARGS == 0 => Detail::Backtraces,
            ("ini_set" | "ini_alter", [name, value]) => {
                Detail::of_setting(name.as_name().unwrap_or_default(), value.as_name().unwrap_or_default())
            }
            _ => Detail::None,
        }
    }
}

impl Builder<'_, '_> {
    /// Leaves a block in which [`Self::record_call`] will put its code.
    pub fn reserve_block(&mut self) -> (BlockId, BlockId) {
        let (reserved, next) = (self.new_block(), self.new_block());
        self.jump(reserved);
        self.start(next);
        (reserved, next)
    }

    /// Records `$this` and the arguments, once the body is lowered. A trace shows what a parameter holds by then,
    /// so one that the body changes is recorded as a reference.
    pub fn record_call(&mut self, function: &syntax::Function, (reserved, next): (BlockId, BlockId), is_final: bool) {
        let Some(passed) = self.passed_arguments else { return };
        let later = self.body.blocks[next.index()..].iter().flat_map(|block| &block.instructions);
        let changed: HashSet<Var> = later.filter_map(|it| it.op.written_variable()).map(|(var, _)| var).collect();
        self.start(reserved);
        let list = self.compute(Op::Copy, vec![passed.into()]);
        let count = self.call_builtin("count", vec![passed.into(), Operand::int(0)]);
        for (position, parameter) in (0..).zip(&function.parameters).filter(|(_, it)| !it.variadic) {
            self.when(true, Op::Binary(BinaryOp::Less), vec![Operand::int(position), count.clone()], |builder| {
                let variable = builder.variable(&parameter.name);
                let held = match variable {
                    Place::Variable(var) if !parameter.by_reference && !changed.contains(&var) => {
                        builder.read(&variable, Access::Quiet)
                    }
                    _ if !is_final => builder.read(&variable, Access::Quiet),
                    _ => builder.reference(&variable),
                };
                let element = Place::Element(Box::new(Place::Variable(list)), Some(Operand::int(position)));
                builder.write(&element, Action::Bind, Some(held));
            });
        }
        if let Some(rest) = function.parameters.last().filter(|last| last.variadic && is_final) {
            // Only the variadic parameter has the arguments with unknown names.
            let rest = self.variable(&rest.name);
            let rest = self.read(&rest, Access::Quiet);
            self.push(Some(list), Op::Binary(BinaryOp::Add), vec![list.into(), rest]);
        }
        let is_secret = |it: &syntax::Parameter| it.attributes.iter().any(|it| &*it.class == "SensitiveParameter");
        let secret = (0..).zip(&function.parameters).filter(|(_, it)| is_secret(it));
        let secret = secret.map(|(position, it)| (Literal::Int(position), Literal::Bool(it.variadic))).collect();
        let record = self.call_builtin(
            "__tine_record_call",
            vec![self.this_or_null(), list.into(), Operand::Literal(Literal::Array(secret))],
        );
        self.write(&Place::Variable(RECORD), Action::Assign, Some(record));
        self.jump(next);
    }

    /// A generator has a new frame each time that it goes on.
    pub fn record_resumption(&mut self) {
        if self.function.as_ref().is_some_and(|function| self.lowering.is_traced(function)) {
            self.call_builtin("__tine_record_resumption", vec![RECORD.into()]);
        }
    }

    /// The record of the arguments of a built-in that is about to be called, to keep until it returns.
    pub fn record_builtin(&mut self, callee: &Callee, operands: &[Operand], given: usize) -> Option<Operand> {
        let Callee::Builtin(builtin) = callee else { return None };
        let can_show = match self.lowering.traced.detail {
            Detail::None => false,
            Detail::Backtraces => builtin.effects == tine_builtins::Effects::User,
            Detail::Exceptions => builtin.takes_context,
        };
        if !can_show || self.world[self.file()].origin != Origin::Program {
            return None;
        }
        let has_list =
            builtin.parameters.last().is_some_and(|it| it.variadic && it.form.kind == tine_builtins::Kind::Arr);
        let (listed, rest) = operands.split_at(operands.len() - usize::from(has_list));
        let shown = |it: &Operand| if it.literal() == Some(&Literal::Undef) { Operand::NULL } else { it.clone() };
        let mut list = self.value(Op::List, listed.iter().take(given).map(shown).collect());
        if let [rest] = rest {
            list = self.routine(Routine::Spread { is_arguments: false }, vec![list, rest.clone()]);
        }
        Some(self.call_builtin("__tine_record_builtin", vec![list]))
    }
}
