//! Compound assignment, `++` and `--`, on a place that is not just a value inside plain arrays.

use super::element::array_access;
use super::place::{Place, Root, Take, read_operand};
use super::property::{Purpose, define_property};
use super::walk::{End, Walk};
use crate::{Context, Key, Result, Value, convert, ops};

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

impl Place<'_> {
    /// Gives the value of the expression. An unset root variable gets no warning here.
    pub fn update(mut self, cx: &Context, update: Update, operand: &Value) -> Result<Value> {
        if self.keys.is_empty() {
            let operand = read_operand(cx, operand)?;
            let old = self.read_root(cx)?;
            let new = match old.into_str() {
                Ok(mut text) if update == Update::Concat => {
                    let more = convert::to_str(cx, operand)?;
                    // With the place's copy gone, the string grows where it is.
                    drop(self.move_out(cx, Take::Str));
                    text.append(&more);
                    text.into()
                }
                old => update.apply(cx, &old.map_or_else(|other| other, Value::from), operand)?,
            };
            return self.assign(cx, new);
        }
        if let Root::Property(object, name, scope) = self.root {
            define_property(cx, object, name, scope)?;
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
                    cx.notice(format_args!("Indirect modification of overloaded element of {class} has no effect"))?;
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
        let old = held(&mut walk, key);
        if let (Update::Concat, true) = (update, old.is_str()) {
            let more = walk.aside(|cx| convert::to_str(cx, operand))?;
            walk.enter(end())?;
            walk.value().as_str_mut().map(std::mem::take);
            let mut text = old.into_str().unwrap_or_default();
            text.append(&more);
            return walk.assign(End::Slot, text.into());
        }
        let new = update.apply(cx, &old, operand);
        walk.retrace()?;
        // The element is there by now in PHP, even if the operator has thrown.
        walk.enter(end())?;
        walk.assign(End::Slot, new?).map(|new| result(update, old, new))
    }
}

/// What the walk's slot holds, or else its element with this key.
fn held(walk: &mut Walk, key: Option<Option<Key>>) -> Value {
    match key {
        Some(key) => walk.value().as_arr().zip(key).and_then(|(array, key)| array.get(key)).into(),
        None => walk.value().clone(),
    }
}

fn result(update: Update, old: Value, new: Value) -> Value {
    if matches!(update, Update::Step { prefix: false, .. }) { old } else { new }
}
