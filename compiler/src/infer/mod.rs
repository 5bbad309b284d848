//! Whole-program type inference, which also finds what can run.
//!
//! It starts from the entry file knowing nothing and only ever learns more. Each body is interpreted over types;
//! what it learns for other bodies goes into [`facts`], and whoever read a fact that grew is interpreted again.

mod builtins;
mod callbacks;
mod calls;
mod causes;
mod cells;
mod codecs;
mod facts;
mod flatten;
mod formats;
mod hints;
mod initialization;
mod members;
mod narrow;
pub mod network;
mod operators;
mod pdo;
mod reach;
mod report;
mod rewrite;
mod routines;
mod schedule;
mod show;
mod simplify;
mod speculate;
mod state;
mod transfer;
mod unbox;
mod variants;
mod writes;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use builtins::{accepted_tags, builtin_for};
pub use callbacks::DirectCallback;
pub use calls::{Dispatch, Fallback, Source, Target};
pub use causes::{Site, Step};
pub use facts::{Event, Fact, Reach};
pub use hints::Coercion;
pub use members::Found;
pub use operators::{integer_range, may_overflow};
pub use state::State;
pub use transfer::is_default;

use crate::ir::*;
use crate::lower::{Lowering, Traced};
use crate::types::{Tags, Type};
use crate::world::World;

/// The reachable bodies with their types.
pub struct Program<'w> {
    pub world: &'w World,
    /// When off, every value is taken to be anything, which gives a second implementation to test against.
    pub is_inferring: bool,
    pub lowering: Lowering<'w>,
    pub bodies: BTreeMap<BodyKey, Analysis>,
    /// The number of instructions that are reached.
    pub size: usize,
    facts: RefCell<facts::Facts>,
    causes: causes::Causes,
    index: members::Index,
    variants: variants::Variants,
    /// The closures that are made only to be handed to a built-in.
    handed_over: BTreeSet<ClosureId>,
    initialized: foldhash::HashMap<crate::world::ClassId, BTreeSet<u32>>,
}

pub struct Analysis {
    pub body: Rc<Body>,
    pub flow: Rc<Flow>,
    /// The types on entry to each block; `None` if it is never reached.
    pub entries: Vec<Option<State>>,
}

impl Analysis {
    pub fn reached_instructions(&self) -> impl Iterator<Item = (BlockId, &Instruction)> {
        let reached = self.flow.order.iter().filter(|id| self.entries[id.index()].is_some());
        reached.flat_map(|&id| self.body.blocks[id.index()].instructions.iter().map(move |it| (id, it)))
    }

    fn size(&self) -> usize {
        self.body
            .blocks
            .iter()
            .zip(&self.entries)
            .filter(|(_, entry)| entry.is_some())
            .map(|(block, _)| block.instructions.len())
            .sum()
    }

    fn new(body: Body) -> Analysis {
        Analysis { entries: vec![None; body.blocks.len()], flow: Rc::new(Flow::of(&body)), body: Rc::new(body) }
    }
}

impl<'w> Program<'w> {
    pub fn infer(world: &'w World, is_inferring: bool, traced: Traced) -> Program<'w> {
        Program::with_variants(world, is_inferring, traced, Default::default())
    }

    fn with_variants(world: &'w World, is_inferring: bool, traced: Traced, variants: variants::Variants) -> Self {
        let mut program = Program {
            variants,
            world,
            is_inferring,
            lowering: Lowering::new(world, traced),
            bodies: BTreeMap::new(),
            size: 0,
            facts: RefCell::default(),
            causes: Default::default(),
            index: members::Index::new(world),
            handed_over: BTreeSet::new(),
            initialized: Default::default(),
        };
        program.add_roots();
        program.solve();
        program.settle_variants();
        program.improve(Program::rewritten);
        program.replace(program.unboxed());
        program.initialized = program.initialized_slots();
        program.improve(Program::flattened);
        program.improve(Program::speculated);
        program.size = program.bodies.values().map(Analysis::size).sum();
        program
    }

    /// Replaces the bodies for which there is a better one, and finds the types in those.
    fn improve(&mut self, better: fn(&Self, &Analysis) -> Option<Body>) {
        self.replace(self.bodies.values().filter_map(|analysis| better(self, analysis)).collect());
    }

    fn replace(&mut self, bodies: Vec<Body>) {
        for body in bodies {
            self.facts.get_mut().schedule.enqueue(body.key);
            self.bodies.insert(body.key, Analysis::new(body));
        }
        self.solve();
    }

    fn solve(&mut self) {
        loop {
            while let Some((key, due)) = self.facts.get_mut().schedule.next_body() {
                self.analyze(key, due);
            }
            self.causes.current.set(None);
            if !self.follow_names() && !self.enter_idle_closures() {
                return;
            }
        }
    }

    /// Interprets the blocks of these ranks, and those whose entries then grow.
    fn analyze(&mut self, key: BodyKey, due: Vec<usize>) {
        let mut analysis = self.bodies.remove(&key).unwrap_or_else(|| {
            let mut body = self.lowering.body(key);
            simplify::forward_elements(&mut body);
            simplify::split_long_blocks(&mut body);
            self.causes.current.set(Some(Site { body: key, span: body.span }));
            self.note_literals(&body);
            if self.is_inferring {
                self.handed_over.extend(callbacks::handed_over(&body));
            }
            Analysis::new(body)
        });
        let (body, flow) = (analysis.body.clone(), analysis.flow.clone());
        let mut inputs = State::default();
        for (position, var) in (0..).zip(body.inputs()) {
            inputs.set(var, self.fact(Fact::Input(key, position)));
        }
        let first = self.flow_into(&mut analysis, BlockId(0), inputs, false).then_some(0);
        // A rank may be from a body that this one has replaced.
        let reached = |&rank: &usize| flow.order.get(rank).is_some_and(|id| analysis.entries[id.index()].is_some());
        let mut pending: BTreeSet<usize> = due.into_iter().filter(reached).chain(first).collect();
        while let Some(rank) = pending.pop_first() {
            self.facts.get_mut().schedule.start_block(rank);
            for (target, state) in self.interpret(&analysis, flow.order[rank]) {
                let target_rank = flow.rank[target.index()] as usize;
                if self.flow_into(&mut analysis, target, state, target_rank <= rank) {
                    pending.insert(target_rank);
                }
            }
        }
        self.bodies.insert(key, analysis);
    }

    /// Merges `state` into a block's entry, and tells whether that grew.
    fn flow_into(&self, analysis: &mut Analysis, block: BlockId, mut state: State, is_loop: bool) -> bool {
        self.forget_dead(&analysis.body, analysis.flow.live_in(block), &mut state);
        let entry = &mut analysis.entries[block.index()];
        let merged = match entry {
            Some(old) => old.merge(&state, if is_loop { Type::widen } else { Type::join }),
            None => state,
        };
        entry.replace(merged) != *entry
    }

    /// Runs a block over types, and gives the states with which other blocks are entered from it.
    fn interpret(&self, analysis: &Analysis, id: BlockId) -> Vec<(BlockId, State)> {
        let (body, block) = (&*analysis.body, &analysis.body.blocks[id.index()]);
        let mut state = analysis.entries[id.index()].clone().expect("only reached blocks are interpreted");
        self.causes.current.set(Some(Site { body: body.key, span: body.span }));
        let mut on_throw = block.handler.map(|handler| (handler, state.clone()));
        let mut goes_on = true;
        for (index, instruction) in block.instructions.iter().enumerate() {
            self.causes.current.set(Some(Site { body: body.key, span: instruction.span }));
            goes_on = !self.apply(body, instruction, &mut state).is_never();
            if let Some((handler, thrown)) = &mut on_throw {
                let mut now = state.clone();
                self.note_failure(body, instruction, &mut now);
                self.forget_dead(body, analysis.flow.live_in(*handler), &mut now);
                *thrown = thrown.merge(&now, Type::join);
            }
            if !goes_on {
                break;
            }
            if index + 1 < block.instructions.len() {
                self.forget_dead(body, analysis.flow.live_before(id, index + 1), &mut state);
            }
        }
        let mut edges = if goes_on { self.leave(body, block, state) } else { Vec::new() };
        edges.extend(on_throw);
        edges
    }

    /// Follows a block's terminator. `state` still has the operands of the last instruction.
    pub fn leave(&self, body: &Body, block: &Block, state: State) -> Vec<(BlockId, State)> {
        match &block.terminator {
            Terminator::Jump(target) => vec![(*target, state)],
            Terminator::Branch { then, otherwise, .. } => {
                let test = block.instructions.last().expect("a branch follows its test");
                let edge = |target: BlockId, truth| Some((target, self.narrowed(body, test, &state, truth)?));
                edge(*then, true).into_iter().chain(edge(*otherwise, false)).collect()
            }
            Terminator::Return(value) => {
                if !self.is_generator(body.key) {
                    self.add(Fact::Result(body.key), &self.let_out(&state.raw(value)));
                }
                Vec::new()
            }
            Terminator::Unwind => Vec::new(),
            Terminator::Suspend { operands, resume, .. } => {
                operands.iter().for_each(|operand| drop(self.let_out(&state.raw(operand))));
                self.add(Fact::Result(body.key), &self.instantiate_named("Generator"));
                if block.handler.is_some() {
                    self.note_generator_cleanup(body, block);
                }
                vec![(*resume, state)]
            }
        }
    }

    pub fn is_generator(&self, key: BodyKey) -> bool {
        self.lowering.syntax(key).is_some_and(|function| function.facts.is_generator)
    }

    /// Drops the variables that will not be read again, unless a program could tell that they went early.
    pub fn forget_dead(&self, body: &Body, live: &VarSet, state: &mut State) {
        let sees_lifetimes = self.reaches(Reach::Lifetimes);
        state.retain(|var, ty| {
            live.contains(var)
                || body.is_local(var)
                    && (ty.may_be(Tags::REF) || sees_lifetimes && ty.may_hold(Tags::OBJECT | Tags::RESOURCE))
        });
    }
}
