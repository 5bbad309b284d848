//! Arrays that are known to have exactly some keys, each with a type of its own: tuples, shapes and records.

use std::rc::Rc;

use super::{ARRAY_DEPTH, Contents, Range, Type};
use crate::ir::Literal;

/// Larger arrays are only known by all their elements together.
pub const MOST_FIELDS: usize = 8;

/// In the order of the array.
#[derive(Clone, PartialEq, Debug)]
pub struct Fields(pub Rc<[(Literal, Type)]>);

/// No key is a float.
impl Eq for Fields {}

impl Fields {
    pub fn has_keys_of(&self, other: &Fields) -> bool {
        self.0.iter().map(|field| &field.0).eq(other.0.iter().map(|field| &field.0))
    }

    pub fn position(&self, key: &Literal) -> Option<usize> {
        let key = key.as_key()?;
        self.0.iter().position(|field| field.0 == key)
    }

    pub(super) fn merged(left: &Contents, right: &Contents, ranges: fn(Range, Range) -> Range) -> Option<Fields> {
        let (left, right) = left.fields.as_ref().zip(right.fields.as_ref()).filter(|(a, b)| a.has_keys_of(b))?;
        let pairs = left.0.iter().zip(&*right.0);
        Some(Fields(pairs.map(|((key, left), (_, right))| (key.clone(), left.merge(right, ranges))).collect()))
    }

    pub(super) fn limited(&self, depth: usize) -> Fields {
        Fields(self.0.iter().map(|(key, value)| (key.clone(), value.clone().limited(depth))).collect())
    }
}

impl Type {
    /// An array that has these distinct keys and no others. `key` is the type of all of them.
    pub fn record(key: Type, fields: Vec<(Literal, Type)>) -> Type {
        let mut array = Type::array(key, fields.iter().map(|field| field.1.clone()).collect());
        if let Some(contents) = array.contents.as_mut().and_then(Rc::get_mut)
            && (1..=MOST_FIELDS).contains(&fields.len())
        {
            contents.fields = Some(Fields(fields.into()).limited(ARRAY_DEPTH - 1));
        }
        array
    }

    /// Those that every array among these values has.
    pub fn fields(&self) -> Option<&Fields> {
        self.contents.as_ref()?.fields.as_ref()
    }

    /// What the arrays among these values are after their elements are moved or removed.
    pub fn rearranged(self) -> Type {
        match self.fields() {
            Some(_) => self.join(&Type::list(Type::NEVER)),
            None => self,
        }
    }
}
