//! Turns short branches on numbers in hot loops into straight code, which computes both sides and then chooses.
//!
//! A branch on data is often mispredicted, and that costs more than a few operations. The optimiser cannot do this
//! itself, since to it an overflow check is a way out and a property may be no valid address.

use std::collections::BTreeMap;

use super::speculate::innermost_loops;
use super::{Analysis, Program, State};
use crate::ir::*;
use crate::syntax::{BinaryOp, Cast, Span};
use crate::types::Tags;

/// The most operations on both sides together, which is about what one misprediction costs.
const MOST_WORK: usize = 12;

/// One side of a branch, as it runs whatever the condition is.
struct Side {
    /// It is the one that runs when the condition is this.
    truth: bool,
    /// The temporary that stands for each variable that it has written.
    written: BTreeMap<Var, Operand>,
}

/// The code that takes the place of one branch.
struct Straight<'a, 'w> {
    program: &'a Program<'w>,
    body: &'a Body,
    condition: Var,
    state: State,
    instructions: Vec<Instruction>,
    variable_count: u32,
}

impl Program<'_> {
    /// The body without those branches, if it has any.
    pub(super) fn flattened(&self, analysis: &Analysis) -> Option<Body> {
        let mut blocks: Vec<BlockId> = innermost_loops(analysis).into_values().flatten().collect();
        blocks.first()?;
        blocks.sort_by_key(|id| std::cmp::Reverse(analysis.flow.rank[id.index()]));
        let mut body = Body::clone(&analysis.body);
        let mut sources = vec![0u32; body.blocks.len()];
        for block in analysis.flow.order.iter().map(|id| &body.blocks[id.index()]) {
            block.terminator.successors().chain(block.handler).for_each(|next| sources[next.index()] += 1);
        }
        let mut is_changed = false;
        for id in blocks {
            let Some((straight, join)) = self.straight(analysis, &body, &sources, id) else { continue };
            let Straight { instructions, variable_count, .. } = straight;
            body.variable_count = variable_count;
            body.blocks[id.index()].instructions.extend(instructions);
            body.blocks[id.index()].terminator = Terminator::Jump(join);
            sources[join.index()] -= 1;
            is_changed = true;
        }
        is_changed.then_some(body)
    }

    /// The code for the branch that ends a block, and the block where its sides meet.
    fn straight<'a>(
        &'a self,
        analysis: &Analysis,
        body: &'a Body,
        sources: &[u32],
        id: BlockId,
    ) -> Option<(Straight<'a, 'a>, BlockId)> {
        let block = &body.blocks[id.index()];
        let Terminator::Branch { condition, then, otherwise } = block.terminator else { return None };
        let test = block.instructions.last().filter(|it| matches!(it.op, Op::Binary(_) | Op::Cast(Cast::Bool)))?;
        let (first, join) = run_from(body, sources, then, block.handler)?;
        let (second, _) = run_from(body, sources, otherwise, block.handler).filter(|(_, end)| *end == join)?;
        let work = first.iter().chain(&second).filter(|it| !matches!(it.op, Op::Copy | Op::Write(_))).count();
        let mut state = analysis.entries[id.index()].clone().filter(|_| (1..=MOST_WORK).contains(&work))?;
        block.instructions.iter().all(|it| !self.apply(body, it, &mut state).is_never()).then_some(())?;
        [true, false].iter().all(|&truth| self.narrowed(body, test, &state, truth).is_some()).then_some(())?;

        let variable_count = body.variable_count;
        let mut straight = Straight { program: self, body, condition, state, instructions: Vec::new(), variable_count };
        let sides = [straight.side(&first, true)?, straight.side(&second, false)?];
        let mut written: Vec<Var> = sides.iter().flat_map(|side| side.written.keys().copied()).collect();
        written.sort();
        written.dedup();
        let is_caught = |var: &Var| block.handler.is_some_and(|it| analysis.flow.live_in(it).contains(*var));
        if written.iter().any(is_caught) {
            return None;
        }
        // Those that an inner branch added are dead by now.
        written.retain(|&var| analysis.flow.live_in(join).contains(var));
        let expected = analysis.entries[join.index()].as_ref()?;
        let mut chosen = Vec::new();
        for &var in &written {
            let [a, b] = sides.each_ref().map(|side| side.operand(&var.into()));
            let value = straight.compute(Op::Choose, vec![condition.into(), a, b], test.span);
            // What the branch has shown of the variable must not be lost.
            let (ty, known) = (straight.state.raw(&value), expected.get(var));
            (ty.is(Tags::NUMERIC & known.tags) && known.range.join(ty.range) == known.range).then_some(())?;
            chosen.push(value);
        }
        for (var, value) in written.into_iter().zip(chosen) {
            let assign = Op::Write(Write { root: Root::Variable(var), keys: Vec::new(), action: Action::Assign });
            let (result, op) = if body.is_local(var) { (None, assign) } else { (Some(var), Op::Copy) };
            straight.instructions.push(Instruction { result, op, operands: vec![value], span: test.span });
        }
        Some((straight, join))
    }
}

/// The instructions from a block on to the first that has another way in, and that block.
fn run_from<'b>(
    body: &'b Body,
    sources: &[u32],
    mut id: BlockId,
    handler: Option<BlockId>,
) -> Option<(Vec<&'b Instruction>, BlockId)> {
    let mut instructions = Vec::new();
    while sources[id.index()] == 1 {
        let block = Some(&body.blocks[id.index()]).filter(|block| block.handler == handler)?;
        let Terminator::Jump(next) = block.terminator else { return None };
        instructions.extend(&block.instructions);
        id = next;
    }
    Some((instructions, id))
}

impl Side {
    fn operand(&self, operand: &Operand) -> Operand {
        operand.var().and_then(|var| self.written.get(&var)).unwrap_or(operand).clone()
    }
}

impl Straight<'_, '_> {
    fn compute(&mut self, op: Op, operands: Vec<Operand>, span: Span) -> Operand {
        let result = Var(self.variable_count);
        self.variable_count += 1;
        let instruction = Instruction { result: Some(result), op, operands, span };
        self.program.apply(self.body, &instruction, &mut self.state);
        self.instructions.push(instruction);
        result.into()
    }

    /// `None` if any of the instructions has an effect.
    fn side(&mut self, instructions: &[&Instruction], truth: bool) -> Option<Side> {
        let mut side = Side { truth, written: BTreeMap::new() };
        for it in instructions {
            let mut operands: Vec<Operand> = it.operands.iter().map(|operand| side.operand(operand)).collect();
            let all_are = |tags: Tags| operands.iter().all(|operand| self.state.raw(operand).is(tags));
            let op = match &it.op {
                Op::Write(Write { root: Root::Variable(var), keys, action }) if keys.is_empty() => {
                    let old = self.state.raw(&side.operand(&(*var).into()));
                    match action {
                        Action::Create(_) if old.is(Tags::NUMERIC) => continue,
                        Action::Assign if old.is(Tags::UNCOUNTED) && all_are(Tags::NUMERIC) => {
                            let value = self.compute(Op::Copy, operands, it.span);
                            side.written
                                .extend([Some(*var), it.result].into_iter().flatten().map(|it| (it, value.clone())));
                            continue;
                        }
                        _ => return None,
                    }
                }
                Op::Cast(Cast::Int) if all_are(Tags::NUMBER) => {
                    // A float that is too large gets a warning, which must come only from the side that is taken.
                    operands.insert(usize::from(side.truth), Operand::Literal(Literal::Float(0.0)));
                    operands.insert(0, self.condition.into());
                    operands = vec![self.compute(Op::Choose, operands, it.span)];
                    it.op.clone()
                }
                op if self.is_harmless(op, &operands) => op.clone(),
                _ => return None,
            };
            let value = self.compute(op, operands, it.span);
            side.written.extend(it.result.map(|result| (result, value)));
        }
        Some(side)
    }

    fn is_harmless(&self, op: &Op, operands: &[Operand]) -> bool {
        use BinaryOp::*;
        let all_are = |tags: Tags| operands.iter().all(|operand| self.state.raw(operand).is(tags));
        match op {
            Op::Copy => all_are(Tags::NUMERIC) || all_are(Tags::OBJECT),
            Op::Choose => true,
            Op::Binary(Add | Sub | Mul | Equal | NotEqual | Identical | NotIdentical)
            | Op::Binary(Less | LessOrEqual | Greater | GreaterOrEqual)
            | Op::Step { .. }
            | Op::Cast(Cast::Float) => all_are(Tags::NUMBER),
            Op::Binary(BitAnd | BitOr | BitXor) => all_are(Tags::INT),
            Op::Property(Access::Read) => operands[1].as_name().is_some_and(|name| {
                let (program, object) = (self.program, self.state.raw(&operands[0]));
                let found = program.properties(self.body, &object, name, false);
                let is_number = |(id, classes): &(_, Vec<_>)| {
                    program.slot(*id).is(Tags::NUMERIC) && program.is_initialized(*id, classes)
                };
                object.is(Tags::OBJECT) && !found.is_partial && matches!(&found.direct[..], [only] if is_number(only))
            }),
            _ => false,
        }
    }
}
