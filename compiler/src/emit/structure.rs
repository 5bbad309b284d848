//! Turns a graph of blocks into the nesting of labelled blocks and loops that Rust needs.
//!
//! Each block is written inside the block that dominates it. A block that several regions enter, as happens around a
//! `yield` or a `goto` into a loop, heads a region of its own, and a state machine goes between those.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::algo::dominators::simple_fast;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{DfsPostOrder, Walker};

use crate::ir::BlockId;
use crate::ownership::{Exit, Owned};

/// Stands for the state machine, which enters every head.
const MACHINE: BlockId = BlockId(u32::MAX);

#[derive(Default)]
pub(super) struct Structure {
    /// The first block, and those that only the state machine enters.
    pub heads: BTreeSet<BlockId>,
    pub loops: BTreeSet<BlockId>,
    /// The blocks that are written after a block's own code, each behind a label, in order.
    pub followers: BTreeMap<BlockId, Vec<BlockId>>,
    /// The same, after the end of the loop that a block starts.
    pub after_loop: BTreeMap<BlockId, Vec<BlockId>>,
    /// All of those. Any other block is written where its one edge is.
    pub labelled: BTreeSet<BlockId>,
    /// The number of blocks that a block dominates.
    pub size: BTreeMap<BlockId, usize>,
    pub rank: BTreeMap<BlockId, usize>,
}

impl Structure {
    /// `cuts` are to be heads whether they have to or not.
    pub fn of(owned: &Owned, cuts: Vec<BlockId>) -> Structure {
        let mut edges = Vec::new();
        let mut heads = BTreeSet::from_iter(cuts.into_iter().chain([BlockId(0)]));
        for (id, block) in (0..).map(BlockId).zip(&owned.blocks) {
            for exit in block.iter().flat_map(|block| block.exits()) {
                heads.extend(if let Exit::Suspend(_, edge) = exit { Some(edge.target) } else { None });
                edges.extend(exit.edges().into_iter().map(|edge| (id, edge.target)));
            }
        }
        loop {
            match Structure::with_heads(&edges, &heads) {
                Ok(structure) => return structure,
                Err(more) => heads.extend(more),
            }
        }
    }

    /// Fails with the further blocks that have to be heads.
    fn with_heads(edges: &[(BlockId, BlockId)], heads: &BTreeSet<BlockId>) -> Result<Structure, Vec<BlockId>> {
        let edges: Vec<(BlockId, BlockId)> = edges.iter().copied().filter(|(_, to)| !heads.contains(to)).collect();
        let graph = DiGraphMap::<BlockId, ()>::from_edges(
            heads.iter().map(|&head| (MACHINE, head)).chain(edges.iter().copied()),
        );
        let mut order: Vec<BlockId> = DfsPostOrder::new(&graph, MACHINE).iter(&graph).collect();
        order.pop();
        order.reverse();
        let rank: BTreeMap<BlockId, usize> = order.iter().enumerate().map(|(rank, &block)| (block, rank)).collect();
        let dominators = simple_fast(&graph, MACHINE);
        let parent = |block: BlockId| dominators.immediate_dominator(block).unwrap_or(MACHINE);
        let edges: Vec<(BlockId, BlockId)> = edges.into_iter().filter(|(from, _)| rank.contains_key(from)).collect();
        let (back, forward): (Vec<_>, Vec<_>) = edges.into_iter().partition(|(from, to)| rank[to] <= rank[from]);

        let dominates = |above: BlockId, block: BlockId| {
            dominators.dominators(block).is_some_and(|mut all| all.any(|it| it == above))
        };
        let shared = order.iter().copied().filter(|&block| parent(block) == MACHINE && !heads.contains(&block));
        let more: Vec<BlockId> =
            shared.chain(back.iter().filter(|(from, to)| !dominates(*to, *from)).map(|edge| edge.1)).collect();
        if !more.is_empty() {
            return Err(more);
        }

        let mut enclosing: BTreeMap<BlockId, BTreeSet<BlockId>> = BTreeMap::new();
        for &(latch, header) in &back {
            let mut pending = vec![latch];
            while let Some(block) = pending.pop() {
                if enclosing.entry(block).or_default().insert(header) && block != header {
                    pending.extend(
                        graph.neighbors_directed(block, petgraph::Incoming).filter(|from| rank.contains_key(from)),
                    );
                }
            }
        }
        let mut incoming: BTreeMap<BlockId, usize> = BTreeMap::new();
        forward.iter().for_each(|(_, to)| *incoming.entry(*to).or_default() += 1);

        let mut structure =
            Structure { heads: heads.clone(), loops: back.iter().map(|edge| edge.1).collect(), ..Structure::default() };
        for &block in order.iter().filter(|block| !heads.contains(block)) {
            let is_left = |header: &&BlockId| !enclosing.get(&block).is_some_and(|loops| loops.contains(header));
            let left =
                enclosing.get(&parent(block)).into_iter().flatten().filter(is_left).min_by_key(|header| rank[header]);
            match left {
                Some(&header) => structure.after_loop.entry(header).or_default().push(block),
                None if incoming[&block] > 1 => structure.followers.entry(parent(block)).or_default().push(block),
                None => continue,
            }
            structure.labelled.insert(block);
        }
        for &block in order.iter().rev() {
            let size = *structure.size.entry(block).and_modify(|size| *size += 1).or_insert(1);
            *structure.size.entry(parent(block)).or_default() += size;
        }
        Ok(Structure { rank, ..structure })
    }
}
