//! Finding where a property is stored, to change it in place or to take a reference.

use super::read::{notice_if_copy, stored_value};
use super::write::{allow_dynamic, check_set_visibility, object_to_change};
use super::{
    Found, Use, behind_proxy, call_hook, can_see, find, find_to_use, invisible, is_in_own_hook, is_uninitialized,
    magic_get,
};
use crate::{Context, Hint, Obj, Property, Ref, Result, Scope, Str, Value};

/// Where a write that goes further than the property itself starts.
pub(in crate::engine) enum Location {
    /// Valid until user code runs.
    Slot(*mut Value, Option<&'static Property>),
    /// A `Ref` that a getter returned, or a copy.
    Temporary(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::engine) enum Purpose {
    /// Writing inside it, or taking a reference: a missing property is created.
    Modify,
    /// The same, for a compound assignment, which warns of missing elements.
    Update,
    /// The same, without a word and without calling `offsetGet`.
    Create,
    /// Unsetting inside it.
    Unset,
    /// Replacing it by a reference.
    Rebind,
}

pub(in crate::engine) fn locate(
    cx: &Context,
    object: &Value,
    name: &Str,
    scope: Scope,
    purpose: Purpose,
) -> Result<Location> {
    if purpose == Purpose::Unset && !object.is_obj() {
        return Ok(Location::Temporary(Value::NULL));
    }
    let object = object_to_change(cx, object, name, "modify")?;
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Get)? {
        return locate(cx, &real, name, scope, purpose);
    }
    let found = find_to_use(cx, object, name, scope, Use::Get)?;
    let exists = match found {
        Found::Declared(property)
            if property.get.or(property.set).is_some() && !is_in_own_hook(cx, object, property) =>
        {
            return locate_hooked(cx, object, property, purpose);
        }
        Found::Declared(property) => {
            let slot = object.slot(property.slot as usize);
            !slot.peek().is_undef() || is_uninitialized(property, slot)
        }
        Found::Dynamic => object.dynamic().is_some_and(|dynamic| dynamic.contains(name.into())),
        Found::Invisible(_) => false,
    };
    if !exists && let Some(value) = magic_get(cx, object, name)? {
        return notice_if_copy(cx, object, name, &value).map(|()| Location::Temporary(value));
    }
    match found {
        Found::Invisible(property) => Err(invisible(cx, object, property)),
        Found::Declared(property) => {
            let slot = object.slot(property.slot as usize);
            if property.is(Property::READONLY | Property::PRIVATE_SET | Property::PROTECTED_SET) {
                if slot.peek().is_undef() && purpose == Purpose::Unset {
                    return Ok(Location::Temporary(Value::NULL));
                }
                if slot.peek().is_obj() && purpose != Purpose::Rebind {
                    return Ok(Location::Temporary(slot.get()));
                }
                if property.is(Property::READONLY) {
                    return Err(cx.error(format_args!("Cannot indirectly modify readonly property {property}")));
                }
                check_set_visibility(cx, property, scope, "indirectly modify")?;
            }
            Ok(Location::Slot(slot.as_ptr(), Some(property)))
        }
        Found::Dynamic if !exists && purpose == Purpose::Unset => Ok(Location::Temporary(Value::NULL)),
        Found::Dynamic => {
            if !exists {
                allow_dynamic(cx, object, name)?;
            }
            Ok(Location::Slot(object.change_dynamic(|dynamic| std::ptr::from_mut(dynamic.slot_str(name))), None))
        }
    }
}

fn locate_hooked(cx: &Context, object: &Obj, property: &'static Property, purpose: Purpose) -> Result<Location> {
    let value = match property.get {
        _ if purpose == Purpose::Rebind => return Ok(Location::Temporary(Value::NULL)),
        Some(hook) => call_hook(cx, object, property, hook, [])?,
        None => stored_value(cx, object, property.name, &Found::Declared(property))?.unwrap_or_default(),
    };
    if value.is_reference() || value.is_obj() {
        return Ok(Location::Temporary(value));
    }
    Err(cx.error(format_args!("Indirect modification of {property} is not allowed")))
}

pub(in crate::engine) fn check_sharable(cx: &Context, slot: &Value, property: Option<&'static Property>) -> Result<()> {
    match property.filter(|it| slot.is_undef() && it.hint.is_declared() && !it.hint.has(Hint::NULL)) {
        Some(it) => Err(cx.error(format_args!("Cannot access uninitialized non-nullable property {it} by reference"))),
        None => Ok(()),
    }
}

/// Makes `slot` a reference, guarded by the type of the property that it belongs to.
pub(in crate::engine) fn share_slot(
    cx: &Context,
    slot: &mut Value,
    property: Option<&'static Property>,
) -> Result<Ref> {
    check_sharable(cx, slot, property)?;
    let joining = property.filter(|_| !slot.is_reference());
    let reference = slot.make_reference();
    if reference.peek().is_undef() {
        reference.set(Value::NULL);
    }
    joining.inspect(|property| reference.add_guard(property));
    Ok(reference)
}

impl Property {
    /// Whether code in `scope` can change the slot with no further check than its type's.
    pub(in crate::engine) fn is_plainly_writable(&'static self, scope: Scope) -> bool {
        let restricted = self.is(Property::PRIVATE_SET | Property::PROTECTED_SET) && scope != Some(self.class);
        !restricted
            && !self.is(Property::READONLY)
            && self.get.or(self.set).is_none()
            && can_see(self, self.flags, scope)
    }
}

/// The slot of an existing property that [`Property::is_plainly_writable`]. Valid until user code runs.
pub(in crate::engine) fn plain_slot(object: &Obj, name: &Str, scope: Scope) -> Option<*mut Value> {
    match find(object.class(), name, scope) {
        Found::Declared(property) if property.is_plainly_writable(scope) => {
            Some(object.slot(property.slot as usize).as_ptr())
        }
        Found::Dynamic if object.listed_dynamic().is_some() => {
            object.change_dynamic(|dynamic| dynamic.get_mut(name.into()).map(std::ptr::from_mut))
        }
        _ => None,
    }
}

/// The declared property that `$object->name` means, if it [`Property::is_plainly_writable`].
pub(in crate::engine) fn plain_property(object: &Obj, name: &Str, scope: Scope) -> Option<&'static Property> {
    match find(object.class(), name, scope) {
        Found::Declared(property) if property.is_plainly_writable(scope) => Some(property),
        _ => None,
    }
}

/// Whether `$object->name` in `scope` means this property.
pub(in crate::engine) fn resolves_to(object: &Obj, property: &Property, scope: Scope) -> bool {
    matches!(find(object.class(), property.name, scope), Found::Declared(found) if std::ptr::eq(found, property))
}
