//! References that typed properties share. What such a reference holds must fit each of those types.

use super::hint::coerce_property;
use crate::convert::value_name;
use crate::{At, Context, Property, Ref, Result, Throw, Value, ops};

/// Assigns a plain value through a reference, which typed properties may guard.
#[inline(always)]
pub fn assign_reference(cx: &Context, at: At, reference: &Ref, value: Value) -> Result<()> {
    let value = if reference.is_guarded() { coerce_guarded(cx.at(at), value, reference)? } else { value };
    reference.set(value);
    Ok(())
}

impl Ref {
    /// [`assign_reference`] at the current position.
    pub fn assign(&self, cx: &Context, value: Value) -> Result<()> {
        assign_reference(cx, cx.position(), self, value)
    }

    /// Checks and converts what it holds for a property that is about to share it.
    pub fn fit(&self, cx: &Context, property: &'static Property) -> Result<()> {
        let held = self.get();
        let converted = coerce_property(cx, held.clone(), property, cx.position())?;
        if let Some(guard) = self.guards().next().filter(|_| converted.tag() != held.tag()) {
            return Err(cx.type_error(format_args!(
                "Reference with value of type {} held by property {guard} of type {} is not compatible with \
                 property {property} of type {}",
                crate::convert::type_name(&held),
                guard.hint.text,
                property.hint.text
            )));
        }
        self.set(converted);
        Ok(())
    }
}

/// The value as all the guards of `reference` would store it.
#[cold]
pub(super) fn coerce_guarded(cx: &Context, value: Value, reference: &Ref) -> Result<Value> {
    let mut first: Option<(&Property, Value)> = None;
    for guard in reference.guards() {
        let converted = guard.hint.coerce(cx, &value, cx.position().is_strict(), None)?;
        let converted = converted.ok_or_else(|| misfit(cx, &value, guard))?;
        let (other, agreed) = first.get_or_insert_with(|| (guard, converted.clone()));
        if (agreed.tag(), converted.tag()) != (value.tag(), value.tag()) && !ops::identical(agreed, &converted) {
            return Err(cx.type_error(format_args!(
                "Cannot assign {} to reference held by property {other} of type {} and property {guard} of type {}, \
                 as this would result in an inconsistent type conversion",
                crate::convert::type_name(&value),
                other.hint.text,
                guard.hint.text
            )));
        }
    }
    Ok(first.map_or(value, |(_, agreed)| agreed))
}

pub(super) fn misfit(cx: &Context, value: &Value, guard: &Property) -> Throw {
    let (given, text) = (value_name(value), guard.hint.text);
    cx.type_error(format_args!("Cannot assign {given} to reference held by property {guard} of type {text}"))
}
