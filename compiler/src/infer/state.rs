//! The types of the variables at one point.

use crate::ir::{Operand, Var};
use crate::types::{Tags, Type};

/// Sorted by variable. One that is not listed is unset.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct State(Vec<(Var, Type)>);

impl State {
    pub fn get(&self, var: Var) -> Type {
        self.0.binary_search_by_key(&var, |entry| entry.0).map_or(Type::UNDEF, |position| self.0[position].1.clone())
    }

    pub fn set(&mut self, var: Var, ty: Type) {
        match (self.0.binary_search_by_key(&var, |entry| entry.0), ty.tags == Tags::UNDEF) {
            (Ok(position), true) => drop(self.0.remove(position)),
            (Ok(position), false) => self.0[position].1 = ty,
            (Err(_), true) => {}
            (Err(position), false) => self.0.insert(position, (var, ty)),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Var, Type)> {
        self.0.iter()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Var, &Type) -> bool) {
        self.0.retain(|(var, ty)| keep(*var, ty));
    }

    /// What an operand holds, be that a reference or nothing.
    pub fn raw(&self, operand: &Operand) -> Type {
        match operand {
            Operand::Var(var) => self.get(*var),
            Operand::Literal(literal) => Type::literal(literal),
        }
    }

    pub fn merge(&self, next: &State, merge: fn(&Type, &Type) -> Type) -> State {
        let mut merged = Vec::with_capacity(self.0.len().max(next.0.len()));
        let mut theirs = next.0.iter().peekable();
        let only_theirs = |(var, ty): &(Var, Type)| (*var, merge(&Type::UNDEF, ty));
        for (var, ours) in &self.0 {
            merged.extend(std::iter::from_fn(|| theirs.next_if(|entry| entry.0 < *var)).map(only_theirs));
            merged.push((*var, merge(ours, theirs.next_if(|entry| entry.0 == *var).map_or(&Type::UNDEF, |it| &it.1))));
        }
        merged.extend(theirs.map(only_theirs));
        State(merged)
    }
}
