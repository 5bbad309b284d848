//! Who holds what at one point.

use std::collections::BTreeMap;

use super::Slot;
use crate::ir::Var;
use crate::select::{Heap, Repr};

/// What a lent value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Loan {
    /// The variable that keeps it alive. Without one, the caller or the context does.
    pub owner: Option<Var>,
    /// A write to these may release it, or change it in place.
    pub heap: Heap,
}

impl Loan {
    /// Good for the whole call.
    pub const LASTING: Loan = Loan { owner: None, heap: Heap::NONE };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Holding {
    pub repr: Repr,
    /// `None` for an owner. What is not counted has a lasting loan.
    pub loan: Option<Loan>,
}

impl Holding {
    const NOTHING: Holding = Holding { repr: Repr::Undef, loan: Some(Loan::LASTING) };

    pub fn new(repr: Repr, loan: Option<Loan>) -> Holding {
        Holding { repr, loan: if repr.is_counted() { loan } else { Some(Loan::LASTING) } }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Holdings {
    pub variables: BTreeMap<Var, Holding>,
    /// A destructor may have become due since they were last run.
    pub is_unsettled: bool,
}

impl Holdings {
    pub fn get(&self, var: Var) -> Holding {
        self.variables.get(&var).copied().unwrap_or(Holding::NOTHING)
    }

    pub fn slot(&self, var: Var) -> Slot {
        let Holding { repr, loan } = self.get(var);
        Slot { var, repr, is_owned: loan.is_none() }
    }

    /// The loan on a value that is borrowed from a variable.
    pub fn loan_from(&self, var: Var) -> Loan {
        self.get(var).loan.unwrap_or(Loan { owner: Some(var), heap: Heap::NONE })
    }

    pub fn lent(&self, ends: impl Fn(Loan) -> bool) -> Vec<Var> {
        self.variables.iter().filter(|(_, holding)| holding.loan.is_some_and(&ends)).map(|(var, _)| *var).collect()
    }

    /// The state that both can be brought to. They have the same variables in the same forms.
    pub fn merge(&self, other: &Holdings) -> Holdings {
        let merge = |(&var, holding): (&Var, &Holding)| {
            let loan = holding.loan.zip(other.get(var).loan).and_then(|(ours, theirs)| {
                let agree = ours.owner.is_none() || theirs.owner.is_none() || ours.owner == theirs.owner;
                agree.then(|| Loan { owner: ours.owner.or(theirs.owner), heap: ours.heap.and(theirs.heap) })
            });
            (var, Holding { repr: holding.repr, loan })
        };
        Holdings {
            variables: self.variables.iter().map(merge).collect(),
            is_unsettled: self.is_unsettled || other.is_unsettled,
        }
    }
}
