//! Decides which variables own their values and which borrow them, and makes every release explicit.
//!
//! A value that is read from a variable, an element or a property is only *lent*: no count changes. The loan becomes
//! an owner just before anything that could end it: a write to that part of the heap, or a change or the release of the
//! variable that keeps it alive. A value is moved at its last use, and released as soon as inference stops listing it.

mod state;
mod walk;

use std::collections::BTreeSet;

use state::{Holding, Holdings, Loan};
use walk::Walk;

use crate::emit::Symbols;
use crate::infer::Analysis;
use crate::ir::{BlockId, Suspension, Var};
use crate::select::{Repr, Selected, Signature};

/// A body with explicit ownership.
pub struct Owned {
    /// `None` where it is never reached.
    pub blocks: Vec<Option<OwnedBlock>>,
    /// Takes the inputs to the first block.
    pub start: Edge,
    pub inputs: Vec<Slot>,
}

/// A Rust variable: one IR variable in one form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot {
    pub var: Var,
    pub repr: Repr,
    pub is_owned: bool,
}

pub struct OwnedBlock {
    /// The variables that hold something on entry.
    pub entry: Vec<Slot>,
    pub statements: Vec<Statement>,
    pub exit: Exit,
}

pub enum Statement {
    Assign(Slot, String),
    Release(Slot),
    /// A release that waits behind the destructors that may be due.
    ReleaseInTurn(Slot),
    /// The next release is that of the variable which the body returns.
    MarkResult,
    /// Binds the value of the code to [`RESULT`], or takes the exit if that throws.
    Run {
        code: String,
        on_throw: Option<Exit>,
    },
}

/// The Rust variable that holds the result of the last [`Statement::Run`].
pub const RESULT: &str = "result";

pub enum Exit {
    Jump(Edge),
    Branch {
        condition: String,
        then: Edge,
        otherwise: Edge,
    },
    /// With [`RESULT`].
    Return,
    /// Releases these, in order, those that are lent as if they owned, and passes the exception to the caller.
    Unwind(Vec<Slot>),
    /// With the operands in [`RESULT`], as a tuple.
    Suspend(Suspension, Edge),
    Unreachable,
}

pub struct Edge {
    pub statements: Vec<Statement>,
    pub target: BlockId,
}

impl Exit {
    pub fn edges(&self) -> Vec<&Edge> {
        match self {
            Exit::Jump(edge) | Exit::Suspend(_, edge) => vec![edge],
            Exit::Branch { then, otherwise, .. } => vec![then, otherwise],
            Exit::Return | Exit::Unwind(_) | Exit::Unreachable => Vec::new(),
        }
    }
}

impl OwnedBlock {
    pub fn exits(&self) -> impl Iterator<Item = &Exit> {
        let thrown = self.statements.iter().filter_map(|statement| match statement {
            Statement::Run { on_throw, .. } => on_throw.as_ref(),
            _ => None,
        });
        thrown.chain([&self.exit])
    }
}

/// What is the same throughout one body.
struct Setting<'a> {
    analysis: &'a Analysis,
    selected: &'a Selected,
    symbols: &'a Symbols<'a>,
    /// The form in which `return` gives its value.
    result: Repr,
    has_destructors: bool,
}

pub fn own(
    analysis: &Analysis,
    selected: &Selected,
    signature: &Signature,
    symbols: &Symbols,
    result: Repr,
    has_destructors: bool,
) -> Owned {
    let setting = Setting { analysis, selected, symbols, result, has_destructors };
    let mut passed = Holdings::default();
    for (var, &(repr, is_owned)) in analysis.body.inputs().zip(&signature.inputs) {
        passed.variables.insert(var, Holding { repr, loan: (!is_owned).then_some(Loan::LASTING) });
    }
    let inputs = analysis.body.inputs().map(|var| passed.slot(var)).collect();

    // Entry states only ever go from lent to owned. Once they are stable, every edge is written to agree with them.
    let mut entries: Vec<Option<Holdings>> = vec![None; selected.blocks.len()];
    let mut changed = Vec::new();
    Walk::new(&setting, &mut entries, &mut changed, passed.clone(), None).edge(BlockId(0));
    let mut pending = BTreeSet::new();
    loop {
        pending.extend(changed.drain(..).map(|block: BlockId| analysis.flow.rank[block.index()]));
        let Some(rank) = pending.pop_first() else { break };
        Walk::block(&setting, &mut entries, &mut changed, analysis.flow.order[rank as usize]);
    }
    let start = Walk::new(&setting, &mut entries, &mut changed, passed, None).edge(BlockId(0));
    let blocks =
        (0..entries.len() as u32).map(|id| Walk::block(&setting, &mut entries, &mut changed, BlockId(id))).collect();
    Owned { blocks, start, inputs }
}
