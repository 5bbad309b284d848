//! Sets of concrete classes.

use std::rc::Rc;

use crate::ir::ClassKey;

/// The classes that an object may have.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub enum Classes {
    #[default]
    None,
    /// Sorted and not empty.
    Some(Rc<[ClassKey]>),
    Any,
}

impl Classes {
    pub fn members(&self) -> Option<&[ClassKey]> {
        match self {
            Classes::None => Some(&[]),
            Classes::Some(members) => Some(members),
            Classes::Any => None,
        }
    }

    pub fn contains(&self, class: ClassKey) -> bool {
        self.members().is_none_or(|members| members.binary_search(&class).is_ok())
    }

    pub fn is_subset(&self, other: &Classes) -> bool {
        match self.members() {
            Some(members) => self == other || members.iter().all(|&class| other.contains(class)),
            None => *other == Classes::Any,
        }
    }

    pub fn join(&self, other: &Classes) -> Classes {
        match (self.members(), other.members()) {
            _ if other.is_subset(self) => self.clone(),
            (Some(left), Some(right)) => left.iter().chain(right).copied().collect(),
            _ => Classes::Any,
        }
    }

    pub fn meet(&self, other: &Classes) -> Classes {
        match self.members() {
            Some(_) if self.is_subset(other) => self.clone(),
            Some(members) => members.iter().copied().filter(|&class| other.contains(class)).collect(),
            None => other.clone(),
        }
    }

    /// Leaves out `other`, as far as a set can say so.
    pub fn without(&self, other: &Classes) -> Classes {
        match self.members() {
            Some(members) => members.iter().copied().filter(|&class| !other.contains(class)).collect(),
            None if *other == Classes::Any => Classes::None,
            None => Classes::Any,
        }
    }
}

impl FromIterator<ClassKey> for Classes {
    fn from_iter<I: IntoIterator<Item = ClassKey>>(classes: I) -> Classes {
        let mut members: Vec<ClassKey> = classes.into_iter().collect();
        members.sort_unstable();
        members.dedup();
        if members.is_empty() { Classes::None } else { Classes::Some(members.into()) }
    }
}
