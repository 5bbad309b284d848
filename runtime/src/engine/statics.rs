//! Static properties, class constants and enum cases, found by name.

use super::class::{is_visible, visibility_name};
use crate::{Class, ClassConstant, Context, Property, Result, Scope, Slot, Str, Value, uninitialized_property};

pub(super) fn find_static_property(
    cx: &Context,
    class: &'static Class,
    name: &Str,
    scope: Scope,
) -> Result<&'static Property> {
    match class.static_property(name) {
        Some(property) if is_visible(property.flags, property.class, scope) => Ok(property),
        Some(property) => {
            Err(cx.error(format_args!("Cannot access {} property {class}::${name}", visibility_name(property.flags))))
        }
        None => Err(cx.error(format_args!("Access to undeclared static property {class}::${name}"))),
    }
}

/// The slot of a static property, with its default in it. It is still `Undef` if it has a type and no default.
#[inline(always)]
pub fn static_property_slot<'a>(cx: &'a Context, property: &'static Property) -> Result<&'a Slot> {
    match property.init {
        Some(init) => cx.lazy_slot(property.slot, init),
        None if property.hint.is_declared() => Ok(cx.static_slot(property.slot)),
        None => cx.lazy_slot(property.slot, |_| Ok(Value::NULL)),
    }
}

/// `Class::$name`.
pub fn read_static_property(cx: &Context, class: &'static Class, name: &Str, scope: Scope) -> Result<Value> {
    let property = find_static_property(cx, class, name, scope)?;
    let value = static_property_slot(cx, property)?.get();
    if value.is_undef() { Err(uninitialized_property(cx, property)) } else { Ok(value) }
}

/// `Class::$name` under `??`, `isset` or `empty`: null if it is missing.
pub fn read_static_property_quietly(cx: &Context, class: &'static Class, name: &Str, scope: Scope) -> Result<Value> {
    match class.static_property(name).filter(|property| is_visible(property.flags, property.class, scope)) {
        Some(property) => Ok(Some(static_property_slot(cx, property)?.get()).filter(Value::is_set).into()),
        None => Ok(Value::NULL),
    }
}

impl ClassConstant {
    #[inline(always)]
    pub fn value(&self, cx: &Context) -> Result<Value> {
        cx.lazy_slot(self.slot, self.init).map(Slot::get)
    }
}

impl Class {
    pub fn constant(&self, name: &[u8]) -> Option<&'static ClassConstant> {
        self.constants.iter().copied().find(|constant| constant.name.as_bytes() == name)
    }

    pub fn cases(&self) -> impl Iterator<Item = &'static ClassConstant> {
        self.constants.iter().copied().filter(|constant| constant.flags & ClassConstant::CASE != 0)
    }
}

/// `Class::NAME`.
pub fn class_constant(cx: &Context, class: &'static Class, name: &[u8], scope: Scope) -> Result<Value> {
    let shown = crate::Shown(name);
    match class.constant(name) {
        _ if class.is(Class::TRAIT) && !name.eq_ignore_ascii_case(b"class") => {
            Err(cx.error(format_args!("Cannot access trait constant {class}::{shown} directly")))
        }
        Some(constant) if is_visible(constant.flags, constant.class, scope) => constant.value(cx),
        Some(constant) => {
            Err(cx.error(format_args!("Cannot access {} constant {class}::{shown}", visibility_name(constant.flags))))
        }
        None if name.eq_ignore_ascii_case(b"class") => Ok(class.name.into()),
        None => Err(cx.error(format_args!("Undefined constant {class}::{shown}"))),
    }
}
