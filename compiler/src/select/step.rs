//! What selection gives: each instruction as steps of Rust code, with holes for the operands.

use super::Repr;
use crate::ir::{BlockId, BodyKey, Operand, Suspension, Var};

pub struct Selected {
    /// `None` where it is never reached.
    pub blocks: Vec<Option<SelectedBlock>>,
}

/// The variables that hold something, sorted, each in the form that its type calls for.
pub type Layout = Vec<(Var, Repr)>;

pub struct SelectedBlock {
    pub entry: Layout,
    /// Where it starts, as Rust.
    pub at: String,
    pub instructions: Vec<SelectedInstruction>,
    pub end: End,
    pub handler: Option<BlockId>,
}

pub struct SelectedInstruction {
    pub steps: Vec<Step>,
    pub at: String,
    pub after: Layout,
}

pub enum End {
    Jump(BlockId),
    Branch {
        condition: Var,
        then: BlockId,
        otherwise: BlockId,
    },
    Return(Operand),
    Unwind,
    Suspend {
        kind: Suspension,
        operands: Vec<Operand>,
        resume: BlockId,
    },
    /// Inference has shown that control does not get here.
    Unreachable,
}

pub enum Step {
    /// Gives a variable the value of an operand.
    Copy {
        to: Var,
        from: Operand,
    },
    Run(Run),
}

#[derive(Default)]
pub struct Run {
    /// An expression with a [`hole`] for each argument. It is a `Result` if the step throws.
    pub code: String,
    pub arguments: Vec<Argument>,
    pub result: Option<(Var, Repr, Origin)>,
    pub effects: Effects,
    pub callees: Vec<BodyKey>,
}

pub fn hole(index: usize) -> String {
    format!("\u{1}{index}\u{1}")
}

/// Puts the arguments into the holes.
pub fn fill(code: &str, arguments: &[String]) -> String {
    let piece = |(position, text): (usize, &str)| match text.parse::<usize>() {
        Ok(index) if position % 2 == 1 => arguments[index].clone(),
        _ => text.to_owned(),
    };
    code.split('\u{1}').enumerate().map(piece).collect()
}

pub struct Argument {
    pub operand: Operand,
    pub repr: Repr,
    pub pass: Pass,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pass {
    /// A machine value, or `&T`.
    Read,
    /// A machine value, or `Lent<T>`.
    Lend,
    /// An owner.
    Take,
    /// An owner if that costs no copy, or else `&T`.
    Offer,
    /// `&mut T`
    Change,
}

/// Who keeps the result of a step alive.
#[derive(Clone, Copy)]
pub enum Origin {
    Owned,
    /// Whoever keeps this variable alive, if any, for as long as nothing writes to these parts of the heap.
    Lent(Option<Var>, Heap),
}

/// A set of the parts of the heap. Properties fall into parts by the hash of their name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Heap(u128);

impl Heap {
    pub const NONE: Heap = Heap(0);
    pub const ALL: Heap = Heap(u128::MAX);
    /// What references hold.
    pub const REFERENCES: Heap = Heap(1);

    pub fn property(name: &str) -> Heap {
        Heap(2 << (xxhash_rust::xxh3::xxh3_64(name.as_bytes()) % 127))
    }

    pub fn and(self, other: Heap) -> Heap {
        Heap(self.0 | other.0)
    }

    pub fn overlaps(self, other: Heap) -> bool {
        self.0 & other.0 != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub throws: bool,
    pub writes: Heap,
    /// It may take a trace, so the frames above it must be linked.
    pub sees_stack: bool,
}

impl Effects {
    pub const NONE: Effects = Effects { throws: false, writes: Heap::NONE, sees_stack: false };
    /// Those of PHP code that is not known.
    pub const ALL: Effects = Effects { throws: true, writes: Heap::ALL, sees_stack: true };

    pub fn and(self, other: Effects) -> Effects {
        Effects {
            throws: self.throws || other.throws,
            writes: self.writes.and(other.writes),
            sees_stack: self.sees_stack || other.sees_stack,
        }
    }
}
