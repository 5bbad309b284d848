//! Block order and liveness.

use std::collections::{BTreeMap, BTreeSet};

use super::{Action, Block, BlockId, Body, Instruction, Op, Var, Write};

/// A set of variables, sorted. Few are live at once even where a body has very many.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VarSet(Vec<Var>);

impl VarSet {
    pub fn contains(&self, var: Var) -> bool {
        self.0.binary_search(&var).is_ok()
    }

    fn insert(&mut self, var: Var) {
        if let Err(position) = self.0.binary_search(&var) {
            self.0.insert(position, var);
        }
    }

    fn remove(&mut self, var: Var) {
        if let Ok(position) = self.0.binary_search(&var) {
            self.0.remove(position);
        }
    }

    fn add_all(&mut self, other: &VarSet) {
        other.0.iter().for_each(|&var| self.insert(var));
    }
}

#[derive(Debug)]
pub struct Flow {
    /// The blocks that can be reached, in reverse postorder.
    pub order: Vec<BlockId>,
    /// Each block's position in `order`.
    pub rank: Vec<u32>,
    /// For each block, the variables that may yet be read before each instruction, and then before the terminator.
    live: Vec<Vec<VarSet>>,
}

impl Flow {
    pub fn of(body: &Body) -> Flow {
        let order = reverse_postorder(body);
        let mut rank = vec![u32::MAX; body.blocks.len()];
        for (position, block) in order.iter().enumerate() {
            rank[block.index()] = position as u32;
        }
        let live = body.blocks.iter().map(|block| vec![VarSet::default(); block.instructions.len() + 1]).collect();
        let mut flow = Flow { order, rank, live };
        while flow.propagate(body) {}
        flow
    }

    /// What may yet be read before the instruction at `index`; one past the last is the terminator.
    pub fn live_before(&self, block: BlockId, index: usize) -> &VarSet {
        &self.live[block.index()][index]
    }

    pub fn live_in(&self, block: BlockId) -> &VarSet {
        self.live_before(block, 0)
    }

    /// The blocks of each loop that has at most this many instructions, by its header.
    pub fn loops(&self, body: &Body, longest: usize) -> BTreeMap<BlockId, BTreeSet<BlockId>> {
        let goes_back = |id: &BlockId| {
            let block = &body.blocks[id.index()];
            block.terminator.successors().chain(block.handler).any(|to| self.rank[to.index()] <= self.rank[id.index()])
        };
        if !self.order.iter().any(goes_back) {
            return BTreeMap::new();
        }
        let mut sources: BTreeMap<BlockId, Vec<BlockId>> = BTreeMap::new();
        for &id in &self.order {
            let block = &body.blocks[id.index()];
            block
                .terminator
                .successors()
                .chain(block.handler)
                .for_each(|next| sources.entry(next).or_default().push(id));
        }
        let members = |header: BlockId| {
            let is_latch = |from: &BlockId| self.rank[from.index()] >= self.rank[header.index()];
            let mut pending: Vec<BlockId> = sources[&header].iter().copied().filter(is_latch).collect();
            let mut members = BTreeSet::from([pending.first().map(|_| header)?]);
            let mut length = weight(&body.blocks[header.index()]);
            while let Some(id) = pending.pop() {
                if members.insert(id) {
                    length += weight(&body.blocks[id.index()]);
                    // A `goto` into the loop leads the search out of it, up to the entry, which has no sources.
                    pending.extend(sources.get(&id).filter(|_| length <= longest)?);
                }
            }
            Some((header, members))
        };
        sources.keys().copied().filter_map(members).collect()
    }

    /// The blocks that lie in a loop of at most this many instructions.
    pub fn in_short_loops(&self, body: &Body, longest: usize) -> BTreeSet<BlockId> {
        self.loops(body, longest).into_values().flatten().collect()
    }

    /// One backward pass. Returns whether anything changed.
    fn propagate(&mut self, body: &Body) -> bool {
        let mut changed = false;
        for &id in self.order.iter().rev() {
            let block = &body.blocks[id.index()];
            let on_throw = block.handler.map(|handler| self.live_in(handler).clone()).unwrap_or_default();
            let mut live = on_throw.clone();
            block.terminator.successors().for_each(|successor| live.add_all(self.live_in(successor)));
            block.terminator.reads().into_iter().for_each(|var| live.insert(var));
            let mut sets = vec![live.clone()];
            for instruction in block.instructions.iter().rev() {
                step_back(body, instruction, &mut live);
                live.add_all(&on_throw);
                sets.push(live.clone());
            }
            sets.reverse();
            changed |= sets[0] != *self.live_in(id);
            self.live[id.index()] = sets;
        }
        changed
    }
}

/// The number of instructions, but for those that only lead to rare cases or are one.
fn weight(block: &Block) -> usize {
    let is_rare =
        |op: &Op| matches!(op, Op::Expect(_) | Op::Write(Write { action: Action::Update(_) | Action::Create(_), .. }));
    block.instructions.iter().filter(|instruction| !is_rare(&instruction.op)).count()
}

fn step_back(body: &Body, instruction: &Instruction, live: &mut VarSet) {
    if let Some(result) = instruction.result {
        live.remove(result);
    }
    match instruction.op.written_variable() {
        Some((var, true)) if body.is_local(var) => live.remove(var),
        Some((var, _)) => live.insert(var),
        None => {}
    }
    instruction.operands.iter().filter_map(|operand| operand.var()).for_each(|var| live.insert(var));
}

fn reverse_postorder(body: &Body) -> Vec<BlockId> {
    // The last successor is visited first, so that blocks come out in source order, with handlers after them.
    let successors = |id: BlockId| {
        let block = &body.blocks[id.index()];
        block.handler.into_iter().chain(block.terminator.successors().rev())
    };
    let mut seen = vec![false; body.blocks.len()];
    seen[0] = true;
    let mut path = vec![(BlockId(0), successors(BlockId(0)))];
    let mut order = Vec::new();
    while let Some((block, remaining)) = path.last_mut() {
        match remaining.find(|next| !seen[next.index()]) {
            Some(next) => {
                seen[next.index()] = true;
                path.push((next, successors(next)));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
