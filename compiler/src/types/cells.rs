//! Sets of references, by where they were made.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

use super::{Tags, Type};

/// A hash of where a reference was made. Two places with one hash only share what is known of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(u64);

/// Sorted, and with some cell that is followed.
#[derive(PartialEq, Eq, Debug)]
pub(super) struct Cells(Vec<Cell>);

impl Cell {
    /// Any reference that is not followed.
    pub const UNKNOWN: Cell = Cell(0);

    pub fn of(origin: impl Hash) -> Cell {
        Cell(foldhash::quality::FixedState::default().hash_one(origin) | 1)
    }
}

impl Type {
    pub fn reference(cell: Cell) -> Type {
        Type { cells: Some(Rc::new(Cells(vec![cell]))), ..Type::REF }
    }

    /// The references among these values.
    pub fn cells(&self) -> &[Cell] {
        match &self.cells {
            Some(cells) => &cells.0,
            None if self.may_be(Tags::REF) => &[Cell::UNKNOWN],
            None => &[],
        }
    }

    pub(super) fn joined_cells(&self, other: &Type) -> Option<Rc<Cells>> {
        match (self.cells(), other.cells()) {
            ([], _) => other.cells.clone(),
            (ours, theirs) if theirs.iter().all(|cell| ours.binary_search(cell).is_ok()) => self.cells.clone(),
            (ours, theirs) => {
                let all: BTreeSet<Cell> = ours.iter().chain(theirs).copied().collect();
                Some(Rc::new(Cells(all.into_iter().collect())))
            }
        }
    }
}
