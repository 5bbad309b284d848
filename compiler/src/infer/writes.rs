//! What writing to a place does to the type of its root.

use super::{Fact, Program, Reach, State, operators};
use crate::ir::*;
use crate::types::{Range, Tags, Type};
use crate::world::PropertyId;

impl Program<'_> {
    pub(super) fn write(
        &self,
        body: &Body,
        write: &Write,
        operands: &[Operand],
        types: &[Type],
        state: &mut State,
    ) -> Type {
        let mut key_types = types[write.root.operand_count()..].iter();
        let keys: Vec<Type> = write
            .keys
            .iter()
            .map(|&has_key| if has_key { key_types.next().map_or(Type::NEVER, operators::key) } else { Type::INT })
            .collect();
        let value = types.last().filter(|_| write.action.has_value()).cloned().unwrap_or(Type::NULL);
        let name = operands.get(1).and_then(Operand::as_name);
        let change = |held: &Type| changed(held, &keys, &write.keys, write.action, &value);
        let change_all = |properties: Option<Vec<PropertyId>>| match properties {
            Some(properties) => properties
                .into_iter()
                .for_each(|id: PropertyId| self.store(id, &change(&self.slot(id).or_rarely(Tags::UNDEF)))),
            None => self.add(Fact::AnySlot, &change(&Type::of(Tags::MIXED | Tags::UNDEF)).join(&Type::MIXED)),
        };
        let assigned_to = |found: super::Found<PropertyId>| -> Type {
            let stored = found.direct.iter().map(|(id, _)| {
                if self.slot(*id).may_be(Tags::REF | Tags::UNDEF) { Type::MIXED } else { self.stored(*id, &value) }
            });
            stored.chain(found.is_partial.then_some(Type::MIXED)).collect()
        };
        let (root, assigned) = match write.root {
            Root::Variable(var) => {
                let held = state.get(var);
                if !matches!(write.action, Action::Take(_)) {
                    state.set(var, self.blurred(change(&held)));
                }
                (held.read(), if self.may_convert(&held) { Type::MIXED } else { value.clone() })
            }
            Root::Property => {
                if !matches!(write.action, Action::Take(_)) {
                    change_all(self.written_properties(&types[0], name));
                }
                let assigned =
                    name.map_or(Type::MIXED, |name| assigned_to(self.properties(body, &types[0], name, true)));
                (self.property(body, &types[0], name, Access::Read), assigned)
            }
            Root::StaticProperty => {
                let found = self.static_properties(body, &types[0], name, true);
                if !matches!(write.action, Action::Take(_)) {
                    change_all((!found.is_partial).then(|| found.direct.iter().map(|(id, _)| *id).collect()));
                }
                (self.result(body, &Op::StaticProperty(Access::Read), operands, types), assigned_to(found))
            }
        };
        let container = || (1..keys.len()).fold(root.clone(), |outer, _| outer.element());
        match write.action {
            Action::Assign if keys.is_empty() => assigned,
            Action::Assign if container().may_be(Tags::STRING) || self.may_convert(&container().element_slot()) => {
                Type::MIXED
            }
            Action::Assign => value,
            Action::Bind | Action::Unset => Type::NULL,
            Action::Reference => Type::REF,
            Action::Take(taken) => {
                let root = if taken == Taken::String || matches!(write.root, Root::Variable(_)) {
                    root
                } else {
                    root.or_rarely(Tags::NULL)
                };
                keys.iter().fold(root, |container, _| {
                    self.element(&container, Access::Destructure).join(&container.only(Tags::STRING).read())
                })
            }
        }
    }

    /// Whether a slot may be a reference that a typed property shares, which converts what is assigned to it.
    pub fn may_convert(&self, slot: &Type) -> bool {
        slot.may_be(Tags::REF) && (self.reaches(Reach::TypedReferences) || self.fact(Fact::AnySlot).may_be(Tags::REF))
    }
}

/// What a slot holds after an action on the place that `keys` lead to from it.
fn changed(held: &Type, keys: &[Type], has_key: &[bool], action: Action, value: &Type) -> Type {
    let Some((key, deeper)) = keys.split_first() else {
        return match action {
            Action::Assign if held.is(Tags::REF) => Type::REF,
            Action::Assign => held.only(Tags::REF).join(value),
            Action::Bind => value.clone(),
            Action::Unset => Type::UNDEF,
            Action::Reference => Type::REF,
            Action::Take(_) => held.clone(),
        };
    };
    let inner = changed(&held.element_slot().or_rarely(Tags::UNDEF), deeper, &has_key[1..], action, value);
    let elements = held.element_slot().join(&inner.without(Tags::UNDEF));
    // An appended key is one past the largest.
    let key = if has_key[0] {
        key.clone()
    } else {
        Type::int(
            held.key().range.join(Range::SIZE).plus(Range::exactly(1)).map_or(Range::FULL, |it| it.join(Range::SIZE)),
        )
    };
    let kept = held.only(Tags::REF | Tags::OBJECT).join(&Type::of(held.tags & Tags::STRING));
    match action {
        Action::Unset if held.may_be(Tags::ARRAY) => {
            held.without(Tags::UNDEF).join(&Type::array(held.key(), elements)).join(&held.only(Tags::UNDEF))
        }
        Action::Unset => held.clone(),
        _ if held.may_be(Tags::ARRAY | Tags::UNDEF | Tags::NULL | Tags::FALSE) => {
            kept.join(&Type::array(held.key().join(&key), elements))
        }
        // The write throws.
        _ if kept.is_never() => held.clone(),
        _ => kept,
    }
}
