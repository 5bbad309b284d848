//! Gives hot loops a second copy that holds only the likely values.
//!
//! An overflow or a missing element makes `int` into `int|float` or `int|null`, and each use would then test a tag.
//! The copy tests once, where the value is made, and leaves for the same point of the original loop if that fails.
//! The original finishes the iteration, and the next one tries the copy again.
//!
//! A variable that starts as one type and goes on as another, such as a float sum that starts as `0`, is tested for the
//! second on entry, so the original makes the first iteration.
//!
//! An object of unknown class is tested in the same way, if only one class has all the members that the loop uses.

use std::collections::{BTreeMap, BTreeSet};

use super::{Analysis, Program, State};
use crate::ir::*;
use crate::types::{Classes, Tags, Type};
use crate::world::{ClassId, folded};

/// A longer loop costs more to compile twice than its tests cost to run.
const LONGEST_LOOP: usize = 250;

/// The tags to test for, if that leaves a machine value or a pointer of one kind.
fn likely(ty: &Type) -> Option<Tags> {
    let is_single = [Tags::INT, Tags::FLOAT, Tags::STRING, Tags::ARRAY, Tags::OBJECT].contains(&ty.likely);
    (is_single && ty.likely != ty.tags && !ty.may_be(Tags::UNDEF | Tags::REF)).then_some(ty.likely)
}

/// The test for a variable that enters a loop as `first`, if each later turn finds it to be one kind of number.
fn settled(first: &Type, later: impl Iterator<Item = Type>) -> Option<Test> {
    let later = later.reduce(|all, next| all.join(&next))?;
    let is_number = [Tags::INT, Tags::FLOAT].contains(&later.likeliest()) && later.tags != first.tags;
    (is_number && !first.may_be(Tags::UNDEF | Tags::REF)).then(|| Test::Tags(later.likeliest()))
}

/// The loops that hold no other and handle no exception, by header.
pub(super) fn innermost_loops(analysis: &Analysis) -> BTreeMap<BlockId, BTreeSet<BlockId>> {
    let body = &analysis.body;
    let mut loops = analysis.flow.loops(body, LONGEST_LOOP);
    let headers: BTreeSet<BlockId> = loops.keys().copied().collect();
    loops.retain(|header, members| {
        let blocks = || members.iter().map(|id| &body.blocks[id.index()]);
        analysis.entries[header.index()].is_some()
            && members.intersection(&headers).count() == 1
            && blocks().all(|block| !matches!(block.terminator, Terminator::Suspend { .. }))
            && blocks().all(|block| block.handler.is_none_or(|handler| !members.contains(&handler)))
    });
    loops
}

impl Program<'_> {
    /// The body with copies of its loops, if any would gain.
    pub(super) fn speculated(&self, analysis: &Analysis) -> Option<Body> {
        let mut body = None;
        for (header, members) in innermost_loops(analysis) {
            let used = used_members(&analysis.body, &members);
            let test =
                |var: Var, ty: &Type| self.likely_class(ty, used.get(&var)).or_else(|| likely(ty).map(Test::Tags));
            let (mut guards, mut repeating) = (BTreeMap::new(), Vec::new());
            for &id in &members {
                let (found, end) = self.guards(analysis, id, &test);
                guards.insert(id, found);
                let repeats = analysis.body.blocks[id.index()].terminator.successors().any(|next| next == header);
                repeating.extend(end.filter(|_| repeats));
            }
            let settled = |var: Var, ty: &Type| settled(ty, repeating.iter().map(|state| state.get(var)));
            let entry = analysis.entries[header.index()].iter().flat_map(State::iter);
            let live: Vec<_> = entry.filter(|(var, _)| analysis.flow.live_in(header).contains(*var)).collect();
            if guards.values().any(|guards| !guards.is_empty())
                || live.iter().any(|(var, ty)| settled(*var, ty).is_some())
            {
                let body = body.get_or_insert_with(|| Body::clone(&analysis.body));
                let tests =
                    live.iter().filter_map(|(var, ty)| Some((*var, settled(*var, ty).or_else(|| test(*var, ty))?)));
                copy_loop(body, header, &guards, tests.collect());
            }
        }
        body.filter(|body| body.blocks.len() > analysis.body.blocks.len())
    }

    fn likely_class(&self, ty: &Type, used: Option<&Vec<Member>>) -> Option<Test> {
        let is_unknown = ty.classes == Classes::Any && ty.likeliest().contains(Tags::OBJECT);
        let having = |member: &Member| match *member {
            Member::Property(name) => self.classes_with_property(ty, name),
            Member::Method(name) => self.classes_with_method(ty, &folded(name)),
        };
        let used = used.filter(|_| is_unknown && !ty.may_be(Tags::UNDEF | Tags::REF) && self.is_inferring)?;
        let candidates = used.iter().map(having).reduce(|all, next| all.meet(&next))?;
        let living: Vec<ClassId> = self.living_among(&candidates).map(|class| self.declared(class)).collect();
        let is_root = |&root: &ClassId| living.iter().all(|&class| self.world.is_subclass(class, root));
        std::iter::successors(living.first().copied(), |&class| self.world[class].parent).find(is_root).map(Test::Class)
    }

    /// The guards of a block, and the state at its end if that is reached.
    fn guards(
        &self,
        analysis: &Analysis,
        id: BlockId,
        test: &dyn Fn(Var, &Type) -> Option<Test>,
    ) -> (Vec<Guard>, Option<State>) {
        let Some(mut state) = analysis.entries[id.index()].clone() else { return (Vec::new(), None) };
        let mut guards = Vec::new();
        for (index, instruction) in analysis.body.blocks[id.index()].instructions.iter().enumerate() {
            if self.apply(&analysis.body, instruction, &mut state).is_never() {
                return (guards, None);
            }
            let live = analysis.flow.live_before(id, index + 1);
            let assigned = instruction.op.written_variable().filter(|(_, is_whole)| *is_whole).map(|(var, _)| var);
            let var = assigned.or(instruction.result).filter(|&var| live.contains(var));
            guards
                .extend(var.and_then(|var| Some(Guard { before: index + 1, var, test: test(var, &state.get(var))? })));
            self.forget_dead(&analysis.body, live, &mut state);
        }
        (guards, Some(state))
    }
}

/// A test to make before the instruction at this index.
struct Guard {
    before: usize,
    var: Var,
    test: Test,
}

#[derive(Clone, Copy)]
enum Test {
    Tags(Tags),
    Class(ClassId),
}

enum Member<'a> {
    Property(&'a str),
    Method(&'a str),
}

/// The members that these blocks use of each variable, or of a temporary copy of it.
fn used_members<'a>(body: &'a Body, blocks: &BTreeSet<BlockId>) -> BTreeMap<Var, Vec<Member<'a>>> {
    let (mut used, mut originals) = (BTreeMap::<Var, Vec<Member>>::new(), BTreeMap::new());
    for instruction in blocks.iter().flat_map(|id| &body.blocks[id.index()].instructions) {
        let Some(var) = instruction.operands.first().and_then(Operand::var) else { continue };
        let var = originals.get(&var).copied().unwrap_or(var);
        let member = match (&instruction.op, instruction.operands.get(1).and_then(Operand::as_name)) {
            (Op::Property(_) | Op::Write(Write { root: Root::Property, .. }), Some(name)) => Member::Property(name),
            (Op::Call(Call { callee: Callee::Method, .. }), Some(name)) => Member::Method(name),
            (Op::Copy, _) => {
                originals.extend(instruction.result.map(|copy| (copy, var)));
                continue;
            }
            _ => continue,
        };
        used.entry(var).or_default().push(member);
    }
    used
}

fn add_block(body: &mut Body, block: Block) -> BlockId {
    body.blocks.push(block);
    BlockId(body.blocks.len() as u32 - 1)
}

/// Ends a block with a test of a variable.
fn guard(body: &mut Body, block: BlockId, var: Var, test: Test, then: BlockId, otherwise: BlockId) {
    let condition = Var(body.variable_count);
    body.variable_count += 1;
    let (op, operands) = match test {
        Test::Tags(tags) => (Op::Expect(tags), vec![var.into()]),
        Test::Class(class) => (Op::InstanceOf, vec![var.into(), Operand::class(class)]),
    };
    let test = Instruction { result: Some(condition), op, operands, span: body.span };
    let block = &mut body.blocks[block.index()];
    block.instructions.push(test);
    block.terminator = Terminator::Branch { condition, then, otherwise };
}

/// The header's own block becomes the choice between the two loops, so that the edges into it stay as they are.
fn copy_loop(body: &mut Body, header: BlockId, guards: &BTreeMap<BlockId, Vec<Guard>>, at_header: Vec<(Var, Test)>) {
    let original_header = add_block(body, body.blocks[header.index()].clone());
    // The original's blocks, cut after each guarded instruction.
    let mut pieces: Vec<(BlockId, Option<&Guard>)> = Vec::new();
    for (&id, guards) in guards {
        let first = if id == header { original_header } else { id };
        let mut following = None;
        for guard in guards.iter().rev() {
            let block = &mut body.blocks[first.index()];
            let rest = Block { instructions: block.instructions.split_off(guard.before), ..block.clone() };
            let rest = add_block(body, rest);
            body.blocks[first.index()].terminator = Terminator::Jump(rest);
            pieces.push((rest, following.replace(guard)));
        }
        pieces.push((first, following));
    }
    let mut copies: BTreeMap<BlockId, BlockId> =
        pieces.iter().map(|&(id, _)| (id, add_block(body, body.blocks[id.index()].clone()))).collect();
    copies.insert(header, copies[&original_header]);
    let copy_of = |id: BlockId| copies.get(&id).copied().unwrap_or(id);
    for (id, check) in pieces {
        match (&mut body.blocks[copy_of(id).index()].terminator, check) {
            (&mut Terminator::Jump(next), Some(check)) => {
                guard(body, copy_of(id), check.var, check.test, copy_of(next), next)
            }
            (Terminator::Jump(next), None) => *next = copy_of(*next),
            (Terminator::Branch { then, otherwise, .. }, _) => {
                (*then, *otherwise) = (copy_of(*then), copy_of(*otherwise))
            }
            _ => {}
        }
    }
    let empty = Block {
        instructions: Vec::new(),
        terminator: Terminator::Jump(copy_of(header)),
        handler: body.blocks[header.index()].handler,
    };
    body.blocks[header.index()] = empty.clone();
    let mut choice = header;
    for (var, test) in at_header {
        let next = add_block(body, empty.clone());
        guard(body, choice, var, test, next, original_header);
        choice = next;
    }
}
