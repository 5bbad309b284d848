//! Assigning, creating and unsetting a property: readonly, set visibility and types.

use std::cell::RefCell;

use super::read::{notice_if_copy, read_property, stored_value};
use super::{
    Found, Use, behind_proxy, call_hook, call_magic, can_see, check_dynamic_name, find, find_to_use, invisible,
    is_in_own_hook, is_uninitialized, uninitialized_property, unset_marker,
};
use crate::convert::value_name;
use crate::engine::class::{scope_name, visibility_name};
use crate::engine::guards::coerce_guarded;
use crate::{Class, Context, Obj, Property, Result, Scope, Slot, Str, Throw, Value, coerce_property};

/// Readonly properties that a running `__clone` may still write once, by object id and slot.
#[derive(Default)]
pub(in crate::engine) struct Reinitializable(pub RefCell<Vec<(i64, u32)>>);

impl Reinitializable {
    fn has(&self, object: &Obj, property: &Property) -> bool {
        self.0.borrow().contains(&(object.id(), property.slot))
    }
}

/// `verb` is `modify`, `indirectly modify` or `unset`.
fn check_writable(cx: &Context, object: &Obj, property: &'static Property, scope: Scope, verb: &str) -> Result<()> {
    if property.is(Property::READONLY)
        && !object.slot(property.slot as usize).peek().is_undef()
        && !cx.state::<Reinitializable>().has(object, property)
    {
        return Err(cx.error(format_args!("Cannot {verb} readonly property {property}")));
    }
    check_set_visibility(cx, property, scope, verb)
}

fn set_visibility(property: &Property) -> u32 {
    match property {
        _ if property.is(Property::PRIVATE_SET) => Property::PRIVATE,
        _ if property.is(Property::PROTECTED_SET | Property::READONLY) => Property::PROTECTED,
        _ => 0,
    }
}

pub(super) fn can_set(property: &'static Property, scope: Scope) -> bool {
    set_visibility(property) == 0 || can_see(property, set_visibility(property), scope)
}

pub(in crate::engine) fn check_set_visibility(
    cx: &Context,
    property: &'static Property,
    scope: Scope,
    verb: &str,
) -> Result<()> {
    if can_set(property, scope) {
        return Ok(());
    }
    let flags = set_visibility(property);
    let readonly = if property.is(Property::READONLY) && flags == Property::PROTECTED { " readonly" } else { "" };
    let (visibility, scope) = (visibility_name(flags), scope_name(scope));
    Err(cx.error(format_args!("Cannot {verb} {visibility}(set){readonly} property {property} from {scope}")))
}

/// Coerces `value` to the property's type and stores it in its slot, through a `Ref`; gives the value stored.
/// This is also `$this->name = ...` inside the property's own hook.
pub fn store_property(cx: &Context, slot: &Slot, property: &'static Property, value: Value) -> Result<Value> {
    let value = coerce_property(cx, value, property, cx.position())?;
    let value = through_guard(cx, slot.peek(), value)?;
    slot.assign(value.clone());
    Ok(value)
}

/// `value`, coerced for the typed property that shares the `Ref` in `slot`, if any.
fn through_guard(cx: &Context, slot: &Value, value: Value) -> Result<Value> {
    match slot.as_reference().filter(|it| it.is_guarded()) {
        Some(reference) => coerce_guarded(cx, value, &reference.clone()),
        None => Ok(value),
    }
}

pub(super) fn object_to_change<'a>(cx: &Context, object: &'a Value, name: &Str, verb: &str) -> Result<&'a Obj> {
    object.as_obj().ok_or_else(|| no_object(cx, object, name, verb))
}

#[cold]
pub fn no_object(cx: &Context, value: &Value, name: &Str, verb: &str) -> Throw {
    cx.error(format_args!("Attempt to {verb} property \"{name}\" on {}", value_name(value)))
}

/// `$object->name` where something inside it is about to be written: null, without a word, if it has no value.
pub fn read_property_to_enter(cx: &Context, value: &Value, name: &Str, scope: Scope) -> Result<Value> {
    let object = object_to_change(cx, value, name, "modify")?;
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Get)? {
        return read_property_to_enter(cx, &real, name, scope);
    }
    let found = find(object.class(), name, scope);
    match stored_value(cx, object, name, &found)? {
        Some(held) => Ok(held),
        None if matches!(found, Found::Invisible(_)) || object.class().tables().get.is_some() => {
            let found = read_property(cx, value, name, scope)?;
            notice_if_copy(cx, object, name, &found).map(|()| found)
        }
        None => create_property(cx, object, name, &found).map(|_| Value::NULL),
    }
}

/// Gives a property that is missing, and has no type, the value null. Tells whether it did.
fn create_property(cx: &Context, object: &Obj, name: &Str, found: &Found) -> Result<bool> {
    match found {
        Found::Declared(property) if !property.hint.is_declared() && property.get.or(property.set).is_none() => {
            let slot = object.slot(property.slot as usize);
            let is_missing = slot.peek().is_undef() && slot.peek().bits() != 0;
            if is_missing {
                slot.set(Value::NULL);
            }
            Ok(is_missing)
        }
        Found::Dynamic if !object.dynamic().is_some_and(|dynamic| dynamic.contains(name.into())) => {
            allow_dynamic(cx, object, name)?;
            object.change_dynamic(|dynamic| _ = dynamic.slot_str(name));
            Ok(true)
        }
        _ => Ok(false),
    }
}

/// What a compound assignment does first to a property that is missing, unless the class has `__get`. The inner
/// error is one that an error handler has thrown, after which PHP still finishes the assignment.
pub(in crate::engine) fn define_property(cx: &Context, value: &Value, name: &Str, scope: Scope) -> Result<Result<()>> {
    let Some(object) = value.as_obj().filter(|it| it.class().tables().get.is_none()) else { return Ok(Ok(())) };
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Get)? {
        return define_property(cx, &real, name, scope);
    }
    match find(object.class(), name, scope) {
        Found::Declared(property) if property.hint.is_declared() && property.get.or(property.set).is_none() => {
            let is_missing = object.slot(property.slot as usize).peek().is_undef();
            if is_missing { Err(uninitialized_property(cx, property)) } else { Ok(Ok(())) }
        }
        found if create_property(cx, object, name, &found)? => {
            Ok(cx.warn(format_args!("Undefined property: {}::${name}", object.class())))
        }
        _ => Ok(Ok(())),
    }
}

/// `$object->name` on the left of a compound assignment.
pub fn read_property_to_update(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<Value> {
    define_property(cx, object, name, scope)??;
    read_property(cx, object, name, scope)
}

/// `$object->name = $value`; gives the value of the expression.
pub fn write_property(cx: &Context, object: &Value, name: &Str, scope: Scope, value: Value) -> Result<Value> {
    let object = object_to_change(cx, object, name, "assign")?;
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Set)? {
        return write_property(cx, &real, name, scope, value);
    }
    let found = find_to_use(cx, object, name, scope, Use::Set)?;
    let existing = match found {
        Found::Declared(property)
            if let Some(hook) = property.set
                && !is_in_own_hook(cx, object, property) =>
        {
            check_set_visibility(cx, property, scope, "modify")?;
            return call_hook(cx, object, property, hook, [value.clone()]).map(|_| value);
        }
        Found::Declared(property) if property.is(Property::VIRTUAL) => {
            return Err(cx.error(format_args!("Property {property} is read-only")));
        }
        Found::Declared(property) => {
            let slot = object.slot(property.slot as usize);
            Some(slot.peek()).filter(|value| !value.is_undef() || is_uninitialized(property, slot))
        }
        Found::Dynamic => object.dynamic().and_then(|dynamic| dynamic.get_str(name)),
        Found::Invisible(_) => None,
    };
    let setter = object.class().tables().set.filter(|_| existing.is_none());
    if setter.is_some() && call_magic(cx, object, setter, name, [name.into(), value.clone()])?.is_some() {
        return Ok(value);
    }
    let value = match (found, existing) {
        (Found::Invisible(property), _) => return Err(invisible(cx, object, property)),
        (Found::Declared(property), _) => return write_slot(cx, object, property, scope, value),
        (Found::Dynamic, Some(existing)) => through_guard(cx, existing, value)?,
        (Found::Dynamic, None) => {
            refuse_dynamic(cx, object, name)?;
            // The write is finished even if an error handler throws.
            let (object, warned) = (object.clone(), deprecate_dynamic(cx, object, name));
            object.change_dynamic(|dynamic| dynamic.slot_str(name).assign(value.clone()));
            return warned.map(|()| value);
        }
    };
    object.change_dynamic(|dynamic| dynamic.slot_str(name).assign(value.clone()));
    Ok(value)
}

/// Past any hook and `__set`.
pub(in crate::engine) fn write_slot(
    cx: &Context,
    object: &Obj,
    property: &'static Property,
    scope: Scope,
    value: Value,
) -> Result<Value> {
    check_writable(cx, object, property, scope, "modify")?;
    let stored = store_property(cx, object.slot(property.slot as usize), property, value)?;
    if let Some(open) = cx.existing_state::<Reinitializable>().filter(|_| property.is(Property::READONLY)) {
        open.0.borrow_mut().retain(|entry| *entry != (object.id(), property.slot));
    }
    Ok(stored)
}

pub(super) fn allow_dynamic(cx: &Context, object: &Obj, name: &Str) -> Result<()> {
    refuse_dynamic(cx, object, name)?;
    deprecate_dynamic(cx, object, name)
}

fn deprecate_dynamic(cx: &Context, object: &Obj, name: &Str) -> Result<()> {
    match object.class() {
        class if class.is(Class::DYNAMIC_PROPERTIES) => Ok(()),
        class => cx.deprecated(format_args!("Creation of dynamic property {class}::${name} is deprecated")),
    }
}

fn refuse_dynamic(cx: &Context, object: &Obj, name: &Str) -> Result<()> {
    check_dynamic_name(cx, name)?;
    let class = object.class();
    let is_sealed = class.is(Class::PRELUDE) && class.is(Class::FINAL);
    let is_closed = is_sealed || class.is(Class::ENUM | Class::READONLY) || class.closure.is_some();
    if is_closed && !class.is(Class::DYNAMIC_PROPERTIES) {
        return Err(cx.error(format_args!("Cannot create dynamic property {class}::${name}")));
    }
    Ok(())
}

/// `unset($object->name)`.
pub fn unset_property(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<()> {
    let Some(object) = object.as_obj() else { return Ok(()) };
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Unset)? {
        return unset_property(cx, &real, name, scope);
    }
    let found = find_to_use(cx, object, name, scope, Use::Unset)?;
    match found {
        Found::Declared(property) if property.get.or(property.set).is_some() => {
            return Err(cx.error(format_args!("Cannot unset hooked property {property}")));
        }
        Found::Declared(property) => {
            let slot = object.slot(property.slot as usize);
            if !slot.peek().is_undef() || is_uninitialized(property, slot) {
                check_writable(cx, object, property, scope, "unset")?;
                object.release_guard(property.slot as usize);
                slot.set(unset_marker());
                return Ok(());
            }
        }
        Found::Dynamic if object.dynamic().is_some_and(|dynamic| dynamic.contains(name.into())) => {
            drop(object.change_dynamic(|dynamic| dynamic.remove(name.into())));
            return Ok(());
        }
        _ => {}
    }
    match (call_magic(cx, object, object.class().tables().unset, name, [name.into()])?, found) {
        (None, Found::Invisible(property)) => Err(invisible(cx, object, property)),
        _ => Ok(()),
    }
}
