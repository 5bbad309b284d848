//! A walk over the code that can run, with its types, and the call graph that it shows.

use std::collections::BTreeMap;

use crate::infer::{Analysis, Dispatch, Fallback, Program};
use crate::ir::*;
use crate::phpdoc::Comment;
use crate::syntax::{Span, shown};
use crate::types::Type;
use crate::world::ClassId;

/// An instruction that is reached, or a return.
pub(super) struct Step<'a> {
    pub program: &'a Program<'a>,
    pub body: &'a Body,
    /// `None` for a return, whose operand is the result.
    pub instruction: Option<&'a Instruction>,
    pub operands: &'a [Operand],
    pub types: Vec<Type>,
    /// Of a call that is not of a built-in.
    pub dispatch: Dispatch,
    /// Whether anything reads what it gives.
    pub is_used: bool,
}

pub(super) fn walk<'a>(program: &'a Program<'a>, analysis: &'a Analysis, visit: &mut dyn FnMut(&Step<'a>)) {
    let body = &*analysis.body;
    'blocks: for &id in &analysis.flow.order {
        let (Some(mut state), block) = (analysis.entries[id.index()].clone(), &body.blocks[id.index()]) else {
            continue;
        };
        for (index, instruction) in block.instructions.iter().enumerate() {
            let (operands, live) = (&instruction.operands, analysis.flow.live_before(id, index + 1));
            let types: Vec<Type> = operands.iter().map(|operand| program.operand(body, operand, &state)).collect();
            let dispatch = match &instruction.op {
                Op::Call(call) if !matches!(call.callee, Callee::Builtin(_)) => program.dispatch(body, call, &types),
                _ => Dispatch::default(),
            };
            let is_used = instruction.result.is_some_and(|result| live.contains(result));
            visit(&Step { program, body, instruction: Some(instruction), operands, types, dispatch, is_used });
            if program.apply(body, instruction, &mut state).is_never() {
                continue 'blocks;
            }
            program.forget_dead(body, live, &mut state);
        }
        if let Terminator::Return(result) = &block.terminator {
            let (operands, types) = (std::slice::from_ref(result), vec![state.raw(result).read()]);
            visit(&Step {
                program,
                body,
                instruction: None,
                operands,
                types,
                dispatch: Dispatch::default(),
                is_used: true,
            });
        }
    }
}

impl Step<'_> {
    /// The bodies that a call is known to mean. Of an unknown receiver, the targets are only guesses.
    pub fn callees(&self) -> impl Iterator<Item = &crate::infer::Target> {
        self.dispatch.targets.iter().filter(|_| self.dispatch.fallback != Fallback::Calls)
    }
}

/// The doc comment of a function or method.
pub(super) fn comment<'w>(program: &Program<'w>, key: BodyKey) -> Comment<'w> {
    let world = program.world;
    match key {
        BodyKey::Function(id) => world.comment(&world[id].syntax.doc, world[id].class),
        _ => world.comment(&None, None),
    }
}

pub(super) fn name(program: &Program, key: BodyKey) -> String {
    match (key, program.lowering.syntax(key)) {
        (BodyKey::Function(id), _) => format!("{}()", program.world.qualified_name(id)),
        (BodyKey::Fork(_), _) => "a fork".to_owned(),
        (_, Some(closure)) => shown(&closure.name).to_owned(),
        _ => "the file".to_owned(),
    }
}

/// What a body does at some place.
pub(super) enum Action {
    Call(BodyKey),
    /// Starts a fork, or makes a closure.
    Start(BodyKey),
    Builtin(&'static str),
    /// Throws an object of one of these classes.
    Throw(Vec<ClassId>),
    /// Calls a body, and drops what it gives.
    Discard(BodyKey),
    Return,
}

#[derive(Default)]
pub(super) struct Graph(pub BTreeMap<BodyKey, Vec<(Action, Span)>>);

impl Graph {
    pub fn add(&mut self, step: &Step) {
        let (program, actions) = (step.program, self.0.entry(step.body.key).or_default());
        let Some(&Instruction { ref op, span, .. }) = step.instruction else {
            return actions.push((Action::Return, step.body.span));
        };
        for target in step.callees() {
            actions.push((Action::Call(target.body), span));
            actions.extend((!step.is_used).then_some((Action::Discard(target.body), span)));
        }
        let action = match *op {
            Op::Fork(fork) => Action::Start(BodyKey::Fork(fork)),
            Op::Closure(closure) => Action::Start(BodyKey::Closure(closure)),
            Op::Call(Call { callee: Callee::Builtin(builtin), .. }) => Action::Builtin(builtin.name),
            Op::Runtime(Routine::Throw) if let Some(classes) = program.known_living(&step.types[0]) => {
                Action::Throw(classes.into_iter().map(|class| program.declared(class)).collect())
            }
            _ => return,
        };
        actions.push((action, span));
    }

    pub fn actions(&self, key: BodyKey) -> &[(Action, Span)] {
        self.0.get(&key).map_or(&[], Vec::as_slice)
    }

    /// Visits each state once, nearest first, and gives the first finding with the path to it. `step` is given a
    /// body's state and one of its actions.
    pub fn search<S: Clone + Ord, F>(
        &self,
        starts: impl IntoIterator<Item = (BodyKey, S)>,
        mut step: impl FnMut(BodyKey, &S, &Action, Span) -> Next<S, F>,
    ) -> Option<(F, Vec<(BodyKey, Span)>)> {
        let mut visits: Vec<_> = starts.into_iter().map(|start| (start, None)).collect();
        let mut seen: std::collections::BTreeSet<_> = visits.iter().map(|(start, _)| start.clone()).collect();
        let mut index = 0;
        while let Some(((key, state), _)) = visits.get(index).cloned() {
            for (action, span) in self.actions(key) {
                match step(key, &state, action, *span) {
                    Next::Enter(callee, state) if seen.insert((callee, state.clone())) => {
                        visits.push(((callee, state), Some((index, *span))));
                    }
                    Next::Found(finding) => {
                        let way = std::iter::successors(Some((index, *span)), |&(index, _)| visits[index].1);
                        let mut path: Vec<_> = way.map(|(index, span)| (visits[index].0.0, span)).collect();
                        path.reverse();
                        return Some((finding, path));
                    }
                    _ => {}
                }
            }
            index += 1;
        }
        None
    }
}

pub(super) enum Next<S, F> {
    Pass,
    Enter(BodyKey, S),
    Found(F),
}

/// `a() -> b()`
pub(super) fn chain(program: &Program, path: &[(BodyKey, Span)]) -> String {
    let named = path.iter().filter(|(key, _)| !matches!(key, BodyKey::File(_)));
    named.map(|&(key, _)| name(program, key)).collect::<Vec<_>>().join(" -> ")
}
