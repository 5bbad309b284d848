//! Reading a property, and `isset`.

use super::{
    Found, Use, behind_proxy, call_hook, call_magic, check_dynamic_name, find, find_to_use, invisible, is_in_own_hook,
    is_uninitialized, magic_get, uninitialized_property,
};
use crate::convert::value_name;
use crate::engine::incomplete::warn_incomplete;
use crate::{Context, Obj, Property, Result, Scope, Str, Value, convert};

/// `$object->name`.
pub fn read_property(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<Value> {
    let Some(object) = object.as_obj() else {
        return cx.warn(format_args!("Attempt to read property \"{name}\" on {}", value_name(object))).map(Value::from);
    };
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Get)? {
        return read_property(cx, &real, name, scope);
    }
    if object.class().is_incomplete() {
        return warn_incomplete(cx, object).map(Value::from);
    }
    let found = find_to_use(cx, object, name, scope, Use::Get)?;
    if let Some(value) = stored_value(cx, object, name, &found)? {
        return Ok(value);
    }
    if !matches!(found, Found::Declared(property) if is_uninitialized(property, object.slot(property.slot as usize)))
        && let Some(value) = magic_get(cx, object, name)?
    {
        return match found {
            Found::Declared(property) if property.hint.is_declared() => fit_to_unset(cx, object, property, value),
            _ => Ok(value.into_plain()),
        };
    }
    match found {
        Found::Invisible(property) => return Err(invisible(cx, object, property)),
        Found::Declared(property) if property.hint.is_declared() => return Err(uninitialized_property(cx, property)),
        Found::Declared(_) => {}
        Found::Dynamic => check_dynamic_name(cx, name)?,
    }
    cx.warn(format_args!("Undefined property: {}::${name}", object.class())).map(Value::from)
}

/// What `__get` gave for a typed property that was unset, as that type.
fn fit_to_unset(cx: &Context, object: &Obj, property: &Property, value: Value) -> Result<Value> {
    let is_strict = object.class().tables().get.is_some_and(|getter| getter.at.is_strict());
    let fitted = property.hint.coerce(cx, value.plain(), is_strict, None)?.ok_or_else(|| {
        cx.type_error(format_args!(
            "Value of type {} returned from {}::__get() must be compatible with unset property {property} of type {}",
            convert::type_name(&value),
            object.class(),
            property.hint.text
        ))
    })?;
    value.as_reference().map_or(Ok(()), |shared| shared.assign(cx, fitted.clone())).map(|()| fitted)
}

/// For what `__get` gave to a write.
pub(super) fn notice_if_copy(cx: &Context, object: &Obj, name: &Str, value: &Value) -> Result<()> {
    if value.is_reference() || value.is_obj() {
        return Ok(());
    }
    cx.notice(format_args!("Indirect modification of overloaded property {}::${name} has no effect", object.class()))
}

/// The value without `__get`.
pub(super) fn stored_value(cx: &Context, object: &Obj, name: &Str, found: &Found) -> Result<Option<Value>> {
    match found {
        Found::Declared(property)
            if let Some(hook) = property.get
                && !is_in_own_hook(cx, object, property) =>
        {
            call_hook(cx, object, property, hook, []).map(|value| Some(value.into_plain()))
        }
        Found::Declared(property) if property.is(Property::VIRTUAL) => {
            Err(cx.error(format_args!("Property {property} is write-only")))
        }
        Found::Declared(property) => {
            Ok(Some(object.slot(property.slot as usize).get()).filter(|value| !value.is_undef()))
        }
        Found::Dynamic => Ok(object.dynamic().and_then(|dynamic| dynamic.get_str(name)).map(Value::from)),
        Found::Invisible(_) => Ok(None),
    }
}

/// The value, if there is one; else what `__isset` says, if it may be asked.
fn probe(cx: &Context, object: &Obj, name: &Str, scope: Scope) -> Result<std::result::Result<Value, Option<bool>>> {
    if let Some(real) = behind_proxy(cx, object, name, scope, Use::Isset)?.and_then(|it| it.into_obj().ok()) {
        return probe(cx, &real, name, scope);
    }
    if object.class().is_incomplete() {
        return warn_incomplete(cx, object).map(|()| Err(Some(false)));
    }
    let found = find(object.class(), name, scope);
    if let Some(value) = stored_value(cx, object, name, &found)? {
        return Ok(Ok(value));
    }
    if matches!(found, Found::Declared(property) if is_uninitialized(property, object.slot(property.slot as usize))) {
        return Ok(Err(Some(false)));
    }
    let answer = call_magic(cx, object, object.class().tables().isset, name, [name.into()])?;
    Ok(Err(answer.map(|answer| convert::to_bool(answer.plain()))))
}

/// `$object->name` under `??`, or on the way to an `isset`: null if it is missing.
pub fn read_property_quietly(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<Value> {
    let Some(object) = object.as_obj() else { return Ok(Value::NULL) };
    match probe(cx, object, name, scope)? {
        Ok(value) => Ok(value),
        Err(Some(false)) => Ok(Value::NULL),
        Err(_) => Ok(magic_get(cx, object, name)?.unwrap_or_default().into_plain()),
    }
}

/// `isset($object->name)`.
pub fn isset_property(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<bool> {
    let Some(object) = object.as_obj() else { return Ok(false) };
    Ok(probe(cx, object, name, scope)?.map_or_else(|answer| answer == Some(true), |value| value.is_set()))
}

impl Obj {
    /// The property's value, null included, if it exists or `__isset` says so.
    pub fn existing_property(&self, cx: &Context, name: &Str, scope: Scope) -> Result<Option<Value>> {
        match probe(cx, self, name, scope)? {
            Ok(value) => Ok(Some(value)),
            Err(Some(true)) => Ok(magic_get(cx, self, name)?.map(Value::into_plain)),
            Err(_) => Ok(None),
        }
    }
}
