//! Compound assignment, `++` and `--`, on a place that is not just a value inside plain arrays.

use super::element::array_access;
use super::guards::{coerce_guarded, misfit};
use super::place::{Place, Root, Take, read_operand};
use super::property::{Purpose, check_set_visibility, define_property, plain_property, plain_slot};
use super::statics::{find_static_property, static_property_slot};
use super::walk::{End, Walk, notice_if_copy};
use crate::{Context, Hint, Key, Property, Ref, Result, Slot, Value, convert, no_object, ops, property_overflow};

#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Pow,
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Step { increment: bool, prefix: bool },
}

impl Update {
    fn apply(self, cx: &Context, old: &Value, operand: &Value) -> Result<Value> {
        match self {
            Update::Add => ops::add(cx, old, operand),
            Update::Sub => ops::sub(cx, old, operand),
            Update::Mul => ops::mul(cx, old, operand),
            Update::Div => ops::div(cx, old, operand),
            Update::Mod => ops::overloaded::rem(cx, old, operand),
            Update::Pow => ops::pow(cx, old, operand),
            Update::Concat => ops::concat(cx, old, operand).map(Value::from),
            Update::BitAnd => ops::bit_and(cx, old, operand),
            Update::BitOr => ops::bit_or(cx, old, operand),
            Update::BitXor => ops::bit_xor(cx, old, operand),
            Update::ShiftLeft => ops::overloaded::shift_left(cx, old, operand),
            Update::ShiftRight => ops::overloaded::shift_right(cx, old, operand),
            Update::Step { increment: true, .. } => ops::increment(cx, old),
            Update::Step { .. } => ops::decrement(cx, old),
        }
    }
}

/// What binds the type of a place.
enum Bound<'a> {
    Not,
    Property(&'static Property, &'a Slot),
    Shared(Ref),
}

impl<'a> Bound<'a> {
    fn of_slot(slot: &Value) -> Bound<'a> {
        slot.as_reference().filter(|it| it.is_guarded()).cloned().map_or(Bound::Not, Bound::Shared)
    }

    fn of_property(property: &'static Property, slot: &'a Slot) -> Bound<'a> {
        match Bound::of_slot(slot.peek()) {
            Bound::Not if property.hint.is_declared() && !slot.peek().is_undef() => Bound::Property(property, slot),
            bound => bound,
        }
    }

    fn of_root(cx: &'a Context, root: &Root<'a>) -> Result<Bound<'a>> {
        Ok(match *root {
            Root::Variable(ref slot) => Bound::of_slot(slot),
            Root::Property(object, name, scope) => match object.as_obj() {
                Some(object) if let Some(property) = plain_property(object, name, scope) => {
                    Bound::of_property(property, object.slot(property.slot as usize))
                }
                // SAFETY: no user code runs before the slot is read.
                object => (object.and_then(|object| plain_slot(object, name, scope)))
                    .map_or(Bound::Not, |slot| Bound::of_slot(unsafe { &*slot })),
            },
            Root::Static(class, name, scope) => {
                let property = find_static_property(cx, class, name, scope)?;
                check_set_visibility(cx, property, scope, "indirectly modify")?;
                Bound::of_property(property, static_property_slot(cx, property)?)
            }
        })
    }

    /// The value that the place is to get.
    fn updated(&self, cx: &Context, update: Update, old: &Value, operand: &Value) -> Result<Value> {
        let new = update.apply(cx, old, operand).inspect_err(|_| self.reset(cx, update))?;
        if let (Update::Step { increment, .. }, true) = (update, old.is_int() && new.is_float()) {
            let is_narrow = |property: &&Property| !property.hint.has(Hint::FLOAT);
            let narrow = match self {
                Bound::Not => None,
                Bound::Property(property, _) => Some(*property).filter(is_narrow),
                Bound::Shared(reference) => reference.guards().find(is_narrow),
            };
            if let Some(property) = narrow {
                return Err(property_overflow(cx, property, matches!(self, Bound::Shared(_)), increment));
            }
        }
        match self {
            Bound::Shared(reference) => coerce_guarded(cx, new, reference),
            _ => Ok(new),
        }
    }

    /// After an operator has thrown, PHP still assigns its missing result, which passes for a zero.
    #[cold]
    fn reset(&self, cx: &Context, update: Update) {
        let zero = |property: &Property| match property.hint {
            _ if cx.position().is_strict() => None,
            hint if hint.has(Hint::INT) => Some(Value::int(0)),
            hint => hint.has(Hint::FLOAT).then(|| 0.0.into()),
        };
        match self {
            _ if matches!(update, Update::Step { .. }) || !cx.is_throwing() => {}
            Bound::Not => {}
            Bound::Property(property, slot) => zero(property).into_iter().for_each(|zero| slot.assign(zero)),
            Bound::Shared(reference) => match reference.guards().find(|guard| zero(guard).is_none()) {
                Some(guard) => drop(misfit(cx, &Value::NULL, guard)),
                None => {
                    reference.guards().next().and_then(zero).into_iter().for_each(|it| _ = reference.assign(cx, it))
                }
            },
        }
    }
}

impl<'a> Place<'a> {
    /// Gives the value of the expression. An unset root variable gets no warning here.
    pub fn update(self, cx: &'a Context, update: Update, operand: &Value) -> Result<Value> {
        if self.keys.is_empty() {
            self.update_root(cx, update, operand)
        } else {
            self.update_element(cx, update, operand)
        }
    }

    fn update_root(mut self, cx: &'a Context, update: Update, operand: &Value) -> Result<Value> {
        let operand = read_operand(cx, operand)?;
        let warned = match (&self.root, update) {
            (&Root::Property(object, name, _), Update::Step { .. }) if !object.is_obj() => {
                return Err(no_object(cx, object, name, "increment/decrement"));
            }
            (&Root::Property(object, name, scope), _) => define_property(cx, object, name, scope)?,
            _ => Ok(()),
        };
        let bound = Bound::of_root(cx, &self.root)?;
        let old = self.read_root(cx)?;
        let stored = if update == Update::Concat && old.is_str() {
            let (more, mut text) = (convert::to_str(cx, operand)?, old.into_str().unwrap_or_default());
            // With the place's copy gone, the string grows where it is.
            drop(self.move_out(cx, Take::Str));
            text.append(&more);
            self.assign(cx, text.into())
        } else {
            self.assign(cx, bound.updated(cx, update, &old, operand)?).map(|new| result(update, old, new))
        };
        warned.and(stored)
    }

    fn update_element(self, cx: &Context, update: Update, operand: &Value) -> Result<Value> {
        if let Root::Property(object, name, scope) = self.root {
            define_property(cx, object, name, scope)??;
        }
        let is_step = matches!(update, Update::Step { .. });
        let mut walk = Walk::new(cx, self.root, self.keys, Purpose::Update);
        walk.ends_in_fetch = is_step;
        let key = match walk.follow()? {
            End::StringOffset(key) if is_step => {
                return Err(walk.refuse_string_offset(key, "Cannot increment/decrement string offsets"));
            }
            End::StringOffset(key) => {
                return Err(walk.refuse_string_offset(key, "Cannot use assign-op operators with string offsets"));
            }
            // PHP does not hand the result of `++` or `--` to the `offsetSet` of a program, or of SPL's structures.
            End::Offset(object, key) if !is_step || array_access(cx, &object)?.get.is_internal() => {
                let key = key.map(|key| read_operand(cx, key)).transpose()?;
                let operand = read_operand(cx, operand)?;
                let class = object.class();
                let refuse = |throw| match is_step {
                    true => throw,
                    false => cx.error(format_args!("Cannot use object of type {class} as array")),
                };
                let old = object.call_method(cx, array_access(cx, &object)?.get, [key.into()]).map_err(refuse)?;
                if is_step && array_access(cx, &object)?.get.class.is_some_and(|owner| owner.name.starts_with(b"Spl")) {
                    notice_if_copy(cx, &object, &Value::NULL)?;
                    return update.apply(cx, &old, operand).map(|new| result(update, old, new));
                }
                let new = update.apply(cx, &old, operand)?;
                return walk.assign(End::Offset(object, key), new).map(|new| result(update, old, new));
            }
            End::Element(key) => Some(key),
            end => walk.enter(end).map(|()| None)?,
        };
        let end = || key.map_or(End::Slot, End::Element);
        let operand = walk.operand(operand)?;
        let (old, bound) = held(&mut walk, key);
        if let (Update::Concat, true) = (update, old.is_str()) {
            let more = walk.aside(|cx| convert::to_str(cx, operand))?;
            walk.enter(end())?;
            walk.value().as_str_mut().map(std::mem::take);
            let mut text = old.into_str().unwrap_or_default();
            text.append(&more);
            return walk.assign(End::Slot, text.into());
        }
        let new = bound.updated(cx, update, &old, operand);
        walk.retrace()?;
        // The element is there by now in PHP, even if the operator has thrown.
        walk.enter(end())?;
        walk.assign(End::Slot, new?).map(|new| result(update, old, new))
    }
}

/// What the walk's slot holds, or else its element with this key.
fn held<'a>(walk: &mut Walk, key: Option<Option<Key>>) -> (Value, Bound<'a>) {
    let slot = match key {
        Some(key) => walk.value().as_arr().zip(key).and_then(|(array, key)| array.get(key)),
        None => Some(&*walk.slot()),
    };
    (slot.into(), slot.map_or(Bound::Not, Bound::of_slot))
}

fn result(update: Update, old: Value, new: Value) -> Value {
    if matches!(update, Update::Step { prefix: false, .. }) { old } else { new }
}
