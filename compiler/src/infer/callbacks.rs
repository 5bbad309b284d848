//! Closures that built-ins such as `array_map` call. One that is written in place gets the types that are passed.

use tine_builtins::{Function as Builtin, Kind};

use super::{Fallback, Program, Reach, Source, Target};
use crate::ir::*;
use crate::types::{Tags, Type};

/// The closures that a body makes only to hand them to a built-in.
pub(super) fn handed_over(body: &Body) -> Vec<ClosureId> {
    let instructions = || body.blocks.iter().flat_map(|block| &block.instructions);
    let made = |it: &Instruction| if let Op::Closure(id) = it.op { Some((it.result?, (id, 0))) } else { None };
    // For each, how many of its uses are callbacks; any other use removes it.
    let mut closures: foldhash::HashMap<Var, (ClosureId, u32)> = instructions().filter_map(made).collect();
    if closures.is_empty() {
        return Vec::new();
    }
    for instruction in instructions() {
        let parameters = match instruction.op {
            Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => builtin.parameters,
            _ => &[],
        };
        for (index, var) in instruction.operands.iter().enumerate().filter_map(|(at, it)| Some((at, it.var()?))) {
            match parameters.get(index).filter(|it| it.form.kind == Kind::Callable) {
                Some(_) => _ = closures.entry(var).and_modify(|(_, uses)| *uses += 1),
                None => _ = closures.remove(&var),
            }
        }
        instruction.op.written_variable().inspect(|(var, _)| _ = closures.remove(var));
    }
    body.blocks.iter().flat_map(|block| block.terminator.reads()).for_each(|var| _ = closures.remove(&var));
    closures.into_values().filter(|(_, uses)| *uses > 0).map(|(id, _)| id).collect()
}

/// A built-in's call of one known closure.
pub struct DirectCallback {
    pub target: Target,
    /// The slots that are passed. The target's operands are the closure and then these.
    pub passed: Vec<Type>,
}

fn call_of(count: usize) -> Call {
    Call { callee: Callee::Value, arguments: Arguments::Listed(vec![None; count]), keeps_reference: false }
}

impl Program<'_> {
    /// How the parameter at `index` is called, unless the runtime has to work that out.
    pub fn direct_callback(
        &self,
        body: &Body,
        builtin: &Builtin,
        index: usize,
        types: &[Type],
    ) -> Option<DirectCallback> {
        let passes = builtin.parameters[index].passes;
        let is_one_closure = matches!(types[index].classes.members(), Some([ClassKey::Closure(_)]));
        if passes.is_empty() || !is_one_closure || !types[index].is(Tags::OBJECT) {
            return None;
        }
        let passed: Vec<Type> = passes.iter().map(|it| self.evaluate(it, builtin, types, true)).collect();
        let mut dispatch = self.dispatch(body, &call_of(passed.len()), &operands(&types[index], &passed));
        let is_plain = |source: &Source| matches!(source, Source::Operand(_) | Source::Omitted);
        let target = dispatch.targets.pop().filter(|target| target.inputs.iter().all(is_plain))?;
        (dispatch.fallback == Fallback::None).then_some(DirectCallback { target, passed })
    }

    /// Records what a call of a built-in passes to its callbacks.
    pub(super) fn call_back(&self, body: &Body, builtin: &Builtin, types: &[Type]) {
        let callbacks = builtin.parameters.iter().zip(types).enumerate();
        for (index, (_, callback)) in callbacks.filter(|(_, (parameter, _))| parameter.form.kind == Kind::Callable) {
            match self.direct_callback(body, builtin, index, types) {
                Some(DirectCallback { passed, .. }) if passed.iter().any(Type::is_never) => {}
                Some(DirectCallback { passed, .. }) => {
                    self.call(body, &call_of(passed.len()), &operands(callback, &passed));
                }
                None => (callback.classes.members().into_iter().flatten()).for_each(|class| {
                    if let ClassKey::Closure(id) = class {
                        self.enter_dynamically(BodyKey::Closure(*id));
                    }
                }),
            }
        }
    }

    /// Gives a body to the closures that were handed over and never called. Returns whether there were any.
    pub(super) fn enter_idle_closures(&self) -> bool {
        let is_idle = |&id: &ClosureId| {
            self.reaches(Reach::Instance(ClassKey::Closure(id))) && !self.reaches(Reach::Body(BodyKey::Closure(id)))
        };
        let idle: Vec<ClosureId> = self.handed_over.iter().copied().filter(is_idle).collect();
        idle.iter().for_each(|&id| self.enter_dynamically(BodyKey::Closure(id)));
        !idle.is_empty()
    }
}

fn operands(closure: &Type, passed: &[Type]) -> Vec<Type> {
    [closure.clone()].into_iter().chain(passed.iter().map(Type::read)).collect()
}
