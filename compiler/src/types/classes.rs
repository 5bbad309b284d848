//! Sets of concrete classes.

use std::rc::Rc;

use crate::ir::ClassKey;

/// The classes that an object may have.
#[derive(Clone, Eq, Debug, Default)]
pub enum Classes {
    #[default]
    None,
    /// Sorted and not empty.
    Some(Rc<[ClassKey]>),
    Any,
}

impl PartialEq for Classes {
    fn eq(&self, other: &Classes) -> bool {
        match (self.members(), other.members()) {
            (Some(left), Some(right)) => std::ptr::eq(left, right) || left == right,
            (left, right) => left == right,
        }
    }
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
        match (self.members(), other.members()) {
            (_, None) => true,
            (Some(ours), Some(theirs)) if ours.len() < theirs.len() => ours.iter().all(|&class| other.contains(class)),
            _ => self == other,
        }
    }

    pub fn join(&self, other: &Classes) -> Classes {
        match (self.members(), other.members()) {
            _ if other.is_subset(self) => self.clone(),
            _ if self.is_subset(other) => other.clone(),
            (Some(left), Some(right)) => Classes::Some(union(left, right).into()),
            _ => Classes::Any,
        }
    }

    pub fn meet(&self, other: &Classes) -> Classes {
        match self.members() {
            Some(_) if self.is_subset(other) => self.clone(),
            Some(_) if other.is_subset(self) => other.clone(),
            Some(members) => members.iter().copied().filter(|&class| other.contains(class)).collect(),
            None => other.clone(),
        }
    }

    /// Leaves out `other`, as far as a set can say so.
    pub fn without(&self, other: &Classes) -> Classes {
        match self.members() {
            Some(_) if self == other => Classes::None,
            Some(members) => members.iter().copied().filter(|&class| !other.contains(class)).collect(),
            None if *other == Classes::Any => Classes::None,
            None => Classes::Any,
        }
    }
}

/// Copies the longer list in runs, since a large set mostly grows by one class at a time.
fn union(left: &[ClassKey], right: &[ClassKey]) -> Vec<ClassKey> {
    let (few, mut many) = if left.len() < right.len() { (left, right) } else { (right, left) };
    let mut all = Vec::with_capacity(few.len() + many.len());
    for class in few {
        let (before, rest) = many.split_at(many.partition_point(|other| other < class));
        all.extend_from_slice(before);
        all.push(*class);
        many = rest.strip_prefix(&[*class]).unwrap_or(rest);
    }
    all.extend_from_slice(many);
    all
}

impl FromIterator<ClassKey> for Classes {
    fn from_iter<I: IntoIterator<Item = ClassKey>>(classes: I) -> Classes {
        let mut members: Vec<ClassKey> = classes.into_iter().collect();
        members.sort_unstable();
        members.dedup();
        if members.is_empty() { Classes::None } else { Classes::Some(members.into()) }
    }
}
