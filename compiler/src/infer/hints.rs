//! What a declared type does to a value.

use super::Program;
use crate::syntax::{ClassName, Hint, Kinds};
use crate::types::{Classes, Tags, Type};
use crate::world::ClassId;

pub struct Coercion {
    /// What comes out when nothing is thrown.
    pub result: Type,
    /// The values that are sure to pass unchanged.
    pub accepted: Type,
    /// The values that have to be looked at.
    pub doubtful: Type,
}

const KINDS: [(Kinds, Tags); 11] = [
    (Kinds::NULL, Tags::NULL),
    (Kinds::VOID, Tags::NULL),
    (Kinds::FALSE, Tags::FALSE),
    (Kinds::TRUE, Tags::TRUE),
    (Kinds::INT, Tags::INT),
    (Kinds::FLOAT, Tags::FLOAT),
    (Kinds::STRING, Tags::STRING),
    (Kinds::ARRAY, Tags::ARRAY),
    (Kinds::ITERABLE, Tags::ARRAY),
    (Kinds::OBJECT, Tags::OBJECT),
    (Kinds::MIXED, Tags::MIXED),
];

impl Program<'_> {
    /// The classes that a name in a hint can mean.
    pub fn hinted_classes(&self, name: &ClassName, scope: Option<ClassId>) -> Vec<ClassId> {
        match name {
            ClassName::Named(name) => self.world.classes_meant_by(name).to_vec(),
            ClassName::SelfClass | ClassName::Static => scope.into_iter().collect(),
            ClassName::Parent => scope.and_then(|scope| self.world[scope].parent).into_iter().collect(),
        }
    }

    pub fn coerce(&self, value: &Type, hint: &Hint, scope: Option<ClassId>) -> Coercion {
        let tags =
            KINDS.iter().filter(|(kind, _)| hint.kinds.contains(*kind)).fold(Tags::empty(), |all, it| all | it.1);
        let objects = value.only(Tags::OBJECT - tags);
        let of_class = |objects: &Type, name: &ClassName| -> Type {
            self.hinted_classes(name, scope).into_iter().map(|class| self.instances(objects, class)).collect()
        };
        let builtin = |name: &str| of_class(&objects, &ClassName::Named(name.into()));
        let alternatives =
            hint.classes.iter().map(|all| all.iter().fold(objects.clone(), |it, name| of_class(&it, name)));
        let mut passing: Type = alternatives.collect();
        let mut possible = Type::NEVER;
        if hint.kinds.contains(Kinds::ITERABLE) {
            passing = passing.join(&builtin("Traversable"));
        }
        if hint.kinds.contains(Kinds::CALLABLE) {
            passing = passing.join(&builtin("Closure"));
            possible = value.only(Tags::STRING | Tags::ARRAY | Tags::OBJECT);
            self.name_callables(value);
        }
        if hint.kinds.contains(Kinds::STATIC) {
            possible = possible.join(&scope.map_or(objects.clone(), |scope| self.instances(&objects, scope)));
        }
        // Among unknown objects, the closures cannot be listed.
        let certain = if passing.classes == Classes::Any { Type::NEVER } else { passing.clone() };
        let doubtful = value.without(tags);
        let doubtful = doubtful.with_classes(doubtful.classes.without(&certain.classes));
        let converted = match doubtful.tags & (Tags::SCALAR | Tags::OBJECT) {
            Tags::INT if tags.contains(Tags::FLOAT) => Tags::FLOAT,
            Tags::OBJECT => tags & Tags::STRING,
            from if from.is_empty() => from,
            _ => tags & (Tags::SCALAR - Tags::NULL),
        };
        let accepted = value.only(tags).join(&certain);
        Coercion { result: accepted.join(&passing).join(&possible).join(&Type::of(converted)), accepted, doubtful }
    }
}
