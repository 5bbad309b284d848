//! What writing to a place does to the type of its root.

use super::{Fact, Program, Reach, State, operators};
use crate::ir::*;
use crate::syntax::{BinaryOp, Hint, Kinds};
use crate::types::{Cell, Range, Tags, Type};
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
        let keys = key_types(write, types);
        let mut value = types.last().filter(|_| write.action.has_value()).cloned().unwrap_or(Type::NULL);
        let name = operands.get(1).and_then(Operand::as_name);
        if write.root == Root::Property && matches!(write.action, Action::Update(_) | Action::Take(Taken::String)) {
            self.define_properties(&types[0], name);
        }
        let mut old = Type::NEVER;
        if let Action::Update(update) = write.action {
            let root = match write.root {
                Root::Variable(var) => self.read(&state.get(var)),
                Root::Property => self.property(body, &types[0], name, Access::Plain),
                Root::StaticProperty => self.result(body, &Op::StaticProperty(Access::Read), operands, types),
            };
            old = keys.iter().fold(root, |container, _| self.element(&container, Access::Destructure));
            // For a variable that is no reference, `note_failure` sees to this.
            let is_own = matches!(write.root, Root::Variable(var) if !state.get(var).may_be(Tags::REF));
            let is_left_null = !is_own && !keys.is_empty() && may_fail(update, &value);
            value = match update {
                Update::Binary(op) => self.binary(op, &old, &value),
                Update::Step { increment, .. } => self.overloaded(operators::step(&old, increment), &[&old]),
            }
            .or_rarely(if is_left_null { Tags::NULL } else { Tags::empty() });
        }
        if let (Action::Update(Update::Binary(_)), true) = (write.action, keys.is_empty()) {
            self.note_reset(body, write.root, &types[0], name);
        }
        let action = match write.action {
            Action::Take(Taken::Array | Taken::Nothing) if !keys.is_empty() => Action::Create(Creation::Quiet),
            action => action,
        };
        let change = |held: &Type| changed(held, &keys, &write.keys, action, &value);
        let change_all = |properties: Option<Vec<PropertyId>>| match properties {
            Some(properties) => properties
                .into_iter()
                .for_each(|id: PropertyId| self.store(id, &change(&self.slot(id).or_rarely(Tags::UNDEF)))),
            None => self.store_in_visible(body, &change(&Type::of(Tags::MIXED | Tags::UNDEF)).join(&Type::MIXED)),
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
                match action {
                    Action::Reference if keys.is_empty() => {
                        state.set(var, self.shared(&held, Cell::of((body.key, var))));
                        return state.get(var);
                    }
                    Action::Bind | Action::Unset if keys.is_empty() => state.set(var, self.blurred(change(&held))),
                    Action::Take(_) => {}
                    _ => {
                        // An update that fails may leave null in place of nothing.
                        let is_defined = |held: &Type| matches!(action, Action::Update(_)) && held.may_be(Tags::UNDEF);
                        let left = |held: &Type| if is_defined(held) { Tags::NULL } else { Tags::empty() };
                        self.change_cells(&held, |held| change(held).or_rarely(left(held)));
                        state.set(var, self.blurred(change(&held)));
                    }
                }
                (self.read(&held), if self.may_convert(&held) { Type::MIXED } else { value.clone() })
            }
            Root::Property => {
                if !matches!(action, Action::Take(_)) {
                    change_all(self.written_properties(&types[0], name));
                }
                let assigned =
                    name.map_or(Type::MIXED, |name| assigned_to(self.properties(body, &types[0], name, true)));
                (self.property(body, &types[0], name, Access::Read), assigned)
            }
            Root::StaticProperty => {
                let found = self.static_properties(body, &types[0], name, true);
                if !matches!(action, Action::Take(_)) {
                    change_all((!found.is_partial).then(|| found.direct.iter().map(|(id, _)| *id).collect()));
                }
                (self.result(body, &Op::StaticProperty(Access::Read), operands, types), assigned_to(found))
            }
        };
        let container = || (1..keys.len()).fold(root.clone(), |outer, _| outer.element());
        match write.action {
            Action::Update(Update::Step { prefix: false, .. }) => old,
            Action::Assign | Action::Update(_) if keys.is_empty() => assigned,
            Action::Update(_) if self.may_convert(&container().element_slot()) => Type::MIXED,
            Action::Assign if container().may_be(Tags::STRING) || self.may_convert(&container().element_slot()) => {
                Type::MIXED
            }
            Action::Assign | Action::Update(_) => value,
            Action::Bind | Action::Unset | Action::Create(_) => Type::NULL,
            Action::Reference => Type::REF,
            Action::Take(taken) => {
                let root = if taken == Taken::String || matches!(write.root, Root::Variable(_)) {
                    root
                } else {
                    root.or_rarely(Tags::NULL)
                };
                let found = keys.iter().fold(root, |container, _| self.element(&container, Access::Destructure));
                let is_variable = matches!(write.root, Root::Variable(_)) && keys.is_empty();
                // What a getter gives can be anything.
                let may_be_overloaded = taken != Taken::String && !is_variable && found.tags.contains(Tags::MIXED);
                if may_be_overloaded { found.join(&Type::REF) } else { found }
            }
        }
    }

    /// An operator that throws leaves a zero in a property whose type has one.
    fn note_reset(&self, body: &Body, root: Root, holder: &Type, name: Option<&str>) {
        let properties = match root {
            Root::Variable(_) => Vec::new(),
            Root::Property => self.written_properties(holder, name).unwrap_or_default(),
            Root::StaticProperty => {
                self.static_properties(body, holder, name, true).direct.iter().map(|it| it.0).collect()
            }
        };
        let has_zero = |hint: &Hint| hint.kinds.intersects(Kinds::INT | Kinds::FLOAT | Kinds::MIXED);
        for id in properties.into_iter().filter(|&id| self.world[id].syntax.hint.as_ref().is_some_and(has_zero)) {
            self.store(id, &Type::literal(&Literal::Int(0)).rarely());
        }
    }

    /// Adds what an instruction that throws may leave in a variable, and one that finishes does not.
    pub(super) fn note_failure(&self, body: &Body, instruction: &Instruction, state: &mut State) {
        if let Op::Write(write @ Write { root: Root::Variable(var), action: Action::Update(_), .. }) = &instruction.op {
            let types: Vec<Type> =
                instruction.operands.iter().map(|operand| self.operand(body, operand, state)).collect();
            let left = changed(&state.get(*var), &key_types(write, &types), &write.keys, write.action, &Type::NULL);
            state.set(*var, self.blurred(left));
        }
    }

    /// A property that was unset becomes null on the way to a write.
    pub(super) fn define_properties(&self, object: &Type, name: Option<&str>) {
        let unset = |id: &PropertyId| self.slot(*id).may_be(Tags::UNDEF) && self.world[*id].syntax.hint.is_none();
        let properties = self.written_properties(object, name).unwrap_or_default();
        properties.into_iter().filter(unset).for_each(|id| self.store(id, &Type::NULL.rarely()));
    }

    /// Whether a slot may be a reference that a typed property shares, which converts what is assigned to it.
    pub fn may_convert(&self, slot: &Type) -> bool {
        let is_let_out = || self.read(&slot.only(Tags::REF)).tags.contains(Tags::MIXED);
        slot.may_be(Tags::REF)
            && is_let_out()
            && (self.reaches(Reach::TypedReferences) || self.fact(Fact::AnySlot).may_be(Tags::REF))
    }
}

fn key_types(write: &Write, types: &[Type]) -> Vec<Type> {
    let mut present = types[write.root.operand_count()..].iter();
    let key = |&has_key: &bool| if has_key { present.next().map_or(Type::NEVER, operators::key) } else { Type::INT };
    write.keys.iter().map(key).collect()
}

/// Whether updating null with this operand may warn or throw, and so leave the null.
fn may_fail(update: Update, operand: &Type) -> bool {
    use BinaryOp::*;
    let is_positive = operand.is(Tags::INT) && operand.range.low > 0;
    !match update {
        Update::Step { .. } => true,
        Update::Binary(Add | Sub | Mul) => operand.is(Tags::NUMERIC),
        Update::Binary(BitAnd | BitOr | BitXor) => operand.is(Tags::INT | Tags::NULL | Tags::BOOL),
        Update::Binary(Concat) => operand.is(Tags::KEY | Tags::NULL | Tags::BOOL),
        Update::Binary(_) => is_positive,
    }
}

/// What a slot holds after an action on the place that `keys` lead to from it.
fn changed(held: &Type, keys: &[Type], has_key: &[bool], action: Action, value: &Type) -> Type {
    let Some((key, deeper)) = keys.split_first() else {
        return match action {
            Action::Assign | Action::Update(_) if held.is(Tags::REF) => held.clone(),
            Action::Create(_) if held.may_be(Tags::UNDEF) => held.without(Tags::UNDEF).or_rarely(Tags::NULL),
            Action::Create(_) => held.clone(),
            Action::Assign | Action::Update(_) => held.only(Tags::REF).join(value),
            Action::Bind => value.clone(),
            Action::Unset => Type::UNDEF,
            // It likely goes on holding what it held.
            Action::Reference if held.without(Tags::UNDEF | Tags::NULL | Tags::REF).likely.is_empty() => Type::REF,
            Action::Reference => Type::REF.rarely(),
            Action::Take(_) => held.clone(),
        };
    };
    let inner = changed(&held.element_slot().or_rarely(Tags::UNDEF), deeper, &has_key[1..], action, value);
    let elements = held.element_slot().join(&inner.without(Tags::UNDEF));
    // An appended key is one past the largest.
    let key = if has_key[0] {
        key.clone()
    } else {
        Type::index(
            held.key().range.join(Range::SIZE).plus(Range::exactly(1)).map_or(Range::FULL, |it| it.join(Range::SIZE)),
        )
    };
    let kept = held.only(Tags::REF | Tags::OBJECT).join(&held.only(Tags::STRING).any_of_its_tags());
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
