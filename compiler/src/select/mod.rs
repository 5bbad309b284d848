//! Chooses the Rust code for each instruction from the types of its operands.
//!
//! Every operation has a form for any operands, which calls the runtime. Known types select a cheaper one.

mod builtins;
mod calls;
mod coerce;
mod elements;
mod objects;
mod operators;
mod places;
mod repr;
mod routines;
mod selector;
mod signatures;
mod step;

pub use repr::{Held, Repr};
use selector::Selector;
pub use signatures::{Signature, Signatures};
pub use step::*;

use crate::emit::Symbols;
use crate::infer::{Analysis, Program, State};
use crate::ir::{BlockId, Terminator};

/// In instructions. In a larger program, only short loops and short functions get the larger fast paths inline.
const SMALL_PROGRAM: usize = 3000;
const SHORT_LOOP: usize = 150;
const SHORT_FUNCTION: usize = 40;

pub fn select(program: &Program, signatures: &Signatures, symbols: &Symbols, analysis: &Analysis) -> Selected {
    let in_short_loop = analysis.flow.in_short_loops(&analysis.body, SHORT_LOOP);
    let size: usize = analysis.body.blocks.iter().map(|block| block.instructions.len()).sum();
    let is_short = program.size <= SMALL_PROGRAM || size <= SHORT_FUNCTION;
    let block = |index: usize| {
        let state = analysis.entries[index].clone()?;
        let is_inline = is_short || in_short_loop.contains(&BlockId(index as u32));
        Some(select_block(
            Selector::new(program, signatures, symbols, &analysis.body, is_inline),
            analysis,
            BlockId(index as u32),
            state,
        ))
    };
    Selected { blocks: (0..analysis.entries.len()).map(block).collect() }
}

fn layout(state: &State) -> Layout {
    state.iter().map(|(var, ty)| (*var, Repr::of(ty))).collect()
}

fn select_block(mut selector: Selector, analysis: &Analysis, id: BlockId, mut state: State) -> SelectedBlock {
    let (program, body) = (selector.program, &*analysis.body);
    let block = &body.blocks[id.index()];
    let at = selector.symbols.position(block.instructions.first().map_or(body.span, |first| first.span));
    let mut selected = SelectedBlock {
        entry: layout(&state),
        at,
        instructions: Vec::new(),
        end: End::Unreachable,
        handler: block.handler,
    };
    for (index, instruction) in block.instructions.iter().enumerate() {
        let before = state.clone();
        let result = program.apply(body, instruction, &mut state);
        let live = analysis.flow.live_before(id, index + 1);
        let steps = selector.instruction(
            instruction,
            &before,
            result.clone(),
            instruction.result.filter(|&var| live.contains(var)),
        );
        let mut after = state.clone();
        program.forget_dead(body, live, &mut after);
        selected.instructions.push(SelectedInstruction { steps, at: selector.at.clone(), after: layout(&after) });
        if result.is_never() {
            return selected;
        }
        // A branch narrows the operands of its test, even those that are dead.
        if index + 1 < block.instructions.len() {
            state = after;
        }
    }
    selected.end = match block.terminator.clone() {
        Terminator::Jump(target) => End::Jump(target),
        Terminator::Branch { condition, .. } => match program.leave(body, block, state).as_slice() {
            [(then, _), (otherwise, _)] => End::Branch { condition, then: *then, otherwise: *otherwise },
            [(only, _)] => End::Jump(*only),
            _ => End::Unreachable,
        },
        Terminator::Return(value) => End::Return(value),
        Terminator::Unwind => End::Unwind,
        Terminator::Suspend { kind, operands, resume } => End::Suspend { kind, operands, resume },
    };
    selected
}
