//! Reading and assigning properties, static properties and constants.

use std::hint::cold_path;

use super::{Access, NOTHING, Name, Then, is, is_guarded_number, known, still_held, tag};
use crate::{
    At, Class, Context, Lent, Obj, Property, Result, Scope, Site, Slot, Str, Value, isset_property, no_object,
    property_overflow, read_property, read_property_quietly, static_property_slot, store_property,
    uninitialized_property, write_property,
};

/// `$object->name` as seen from a scope, for the engine to look up.
pub struct Member<'a>(pub Lent<Value>, pub &'a Str, pub Scope);

/// The index of an object's class; for any other value, one that no class has.
#[inline(always)]
pub fn class_index(value: &Value) -> u32 {
    value.as_obj().map_or(u32::MAX, |object| object.class().index)
}

#[inline]
pub fn is_instance(value: &Value, class: &Class) -> bool {
    value.as_obj().is_some_and(|object| object.class().is_a(class))
}

#[inline(always)]
pub unsafe fn slot<'a>(object: &Obj, index: Option<usize>) -> Option<&'a Slot> {
    index.map(|index| &*std::ptr::from_ref(object.slot_unchecked(index)))
}

#[inline(always)]
pub unsafe fn slot_of_value<'a>(value: &Value, index: Option<usize>) -> Option<&'a Slot> {
    slot(value.as_obj()?, index)
}

/// For reading: a property of an object whose class declares none.
#[inline(always)]
pub unsafe fn dynamic_slot<'a>(value: &Value, Name(name, site): Name<'_>) -> Option<&'a Slot> {
    let found = value.as_obj().filter(|object| object.class().properties.is_empty())?.dynamic()?.get_at(name, site)?;
    Some(&*std::ptr::from_ref(found).cast::<Slot>())
}

/// `$object->name = $value`, where no class declares that name, and the object has no `__set`.
#[inline(never)]
pub unsafe fn assign_dynamic(cx: &Context, at: At, member: Member, site: &Site, value: Value) -> Result<()> {
    let Member(object, name, scope) = member;
    let is_open = |class: &Class| {
        class.is(Class::DYNAMIC_PROPERTIES) && class.properties.is_empty() && class.static_properties.is_empty()
    };
    let open = object.as_obj().filter(|object| is_open(object.class()));
    let slot = open.map(|object| object.change_dynamic(|dynamic| std::ptr::from_mut(dynamic.slot_of(name, site))));
    match slot.filter(|&slot| !(*slot).is_reference()) {
        Some(slot) => drop(slot.replace(value)),
        None => drop(write_property(cx.at(at), &object, name, scope, value)?),
    }
    Ok(())
}

#[inline(always)]
fn initialized(slot: Option<&Slot>) -> Option<&Value> {
    slot.map(Slot::peek).filter(|value| !value.is_undef())
}

#[inline(never)]
fn read(cx: &Context, at: At, access: Access, object: Lent<Value>, name: &Str, scope: Scope) -> Result<Value> {
    let cx = cx.at(at);
    match access {
        Access::Read => read_property(cx, &object, name, scope),
        Access::Change(Then::Compute, _) if !object.is_obj() => Err(no_object(cx, &object, name, "assign")),
        Access::Change(Then::Step, _) if !object.is_obj() => Err(no_object(cx, &object, name, "increment/decrement")),
        Access::Change(..) if !object.is_obj() => Err(no_object(cx, &object, name, "modify")),
        Access::Change(_, true) => crate::read_property_to_update(cx, &object, name, scope),
        Access::Change(_, false) => crate::read_property_to_enter(cx, &object, name, scope),
        _ => read_property_quietly(cx, &object, name, scope),
    }
}

#[cold]
#[inline(never)]
unsafe fn read_lent(
    cx: &Context,
    at: At,
    access: Access,
    object: Lent<Value>,
    name: &Str,
    scope: Scope,
) -> Result<Lent<Value>> {
    still_held(read(cx, at, access, object, name, scope))
}

/// No hook or `__get` can run.
#[inline(always)]
pub unsafe fn property<const TAGS: u32>(
    cx: &Context,
    at: At,
    access: Access,
    slot: Option<&Slot>,
    member: Member,
) -> Result<Lent<Value>> {
    match initialized(slot) {
        Some(value) => Ok(known::<TAGS>(value)),
        None => read_lent(cx, at, access, member.0, member.1, member.2),
    }
}

/// Null for a property that has no plain slot or was unset, and where [`is_guarded_number`].
#[inline(always)]
pub unsafe fn plain_property<const TAGS: u32>(
    cx: &Context,
    at: At,
    slot: Option<&Slot>,
    member: Member,
) -> Result<Lent<Value>> {
    match slot.filter(|slot| !slot.peek().is_undef() || slot.peek().bits() == 0) {
        Some(slot) if const { TAGS & tag::REF != 0 } && is_guarded_number(slot.peek()) => Ok(NOTHING),
        Some(slot) => property::<TAGS>(cx, at, Access::Read, Some(slot), member),
        None => Ok(NOTHING),
    }
}

/// Reads a property whose type has `TAGS`, and which may be a reference. No hook or `__get` can run.
#[inline(always)]
pub unsafe fn guarded_property<const TAGS: u32>(
    cx: &Context,
    at: At,
    slot: Option<&Slot>,
    Member(object, name, scope): Member,
) -> Result<Lent<Value>> {
    let Some(held) = slot.map(Slot::peek) else { return read_lent(cx, at, Access::Read, object, name, scope) };
    match held {
        _ if is::<TAGS>(held) => Ok(known::<TAGS>(held)),
        _ if const { TAGS & tag::ARRAY != 0 } && held.plain().is_arr() => Ok(known::<TAGS>(held.plain())),
        _ => read_guarded(cx, at, held, object),
    }
}

/// Built-ins can write to a reference past its guards.
#[cold]
#[inline(never)]
unsafe fn read_guarded(cx: &Context, at: At, held: &Value, object: Lent<Value>) -> Result<Lent<Value>> {
    let object = object.obj_unchecked();
    let is_held =
        |it: &&&Property| !it.is(Property::VIRTUAL) && std::ptr::eq(object.slot(it.slot as usize).peek(), held);
    let property = object.class().properties.iter().find(is_held).unwrap_unchecked();
    match held.plain() {
        value if value.is_undef() => Err(uninitialized_property(cx.at(at), property)),
        value if property.hint.accepts(value) => Ok(crate::lend(value)),
        value => {
            let (given, text) = (crate::convert::value_name(value), property.hint.text);
            Err(cx.at(at).type_error(format_args!("Property {property} of type {text} holds {given} by reference")))
        }
    }
}

#[inline(always)]
pub fn owned_property(cx: &Context, at: At, access: Access, slot: Option<&Slot>, member: Member) -> Result<Value> {
    initialized(slot).map_or_else(|| read(cx, at, access, member.0, member.1, member.2), |value| Ok(value.into()))
}

#[inline(always)]
pub fn has_property(cx: &Context, at: At, slot: Option<&Slot>, Member(object, name, scope): Member) -> Result<bool> {
    initialized(slot)
        .map_or_else(|| isset_property(cx.at(at), &object, name, scope), |value| Ok(value.plain().is_set()))
}

/// Overwrites a slot that holds no reference, and whose value, if it has one, has `TAGS`.
#[inline(always)]
pub unsafe fn store<const TAGS: u32>(slot: &Slot, value: Value) {
    if const { TAGS & tag::COUNTED == 0 } { slot.as_ptr().write(value) } else { slot.set(value) }
}

/// [`store`], giving the value too if that is `WANTED`.
#[inline(always)]
unsafe fn stored<const TAGS: u32, const WANTED: bool>(slot: &Slot, value: Value) -> Result<Value> {
    let result = if WANTED { value.clone() } else { Value::NULL };
    store::<TAGS>(slot, value);
    Ok(result)
}

/// The result of a general assignment, as [`stored`] would give it.
#[inline(always)]
fn wanted<const WANTED: bool>(assign: impl FnOnce() -> Result<Value>) -> Result<Value> {
    cold_path();
    assign().map(|value| if WANTED { value } else { Value::NULL })
}

/// `fits`: the property's type takes the value as it is.
#[inline(always)]
pub unsafe fn assign_property<const TAGS: u32, const READONLY: bool, const WANTED: bool>(
    cx: &Context,
    at: At,
    slot: Option<&Slot>,
    fits: bool,
    Member(object, name, scope): Member,
    value: Value,
) -> Result<Value> {
    // One that was unset may have to go to `__set`.
    let is_plain = |held: &Value| match held.is_undef() {
        true => (const { TAGS & tag::UNDEF == 0 }) || held.bits() == 0,
        false => !READONLY && (const { TAGS & tag::REF == 0 } || !held.is_reference()),
    };
    match slot {
        Some(slot) if fits && is_plain(slot.peek()) => stored::<TAGS, WANTED>(slot, value),
        _ => wanted::<WANTED>(|| write_property(cx.at(at), &object, name, scope, value)),
    }
}

#[inline(always)]
pub unsafe fn static_property<const TAGS: u32>(
    cx: &Context,
    at: At,
    access: Access,
    property: &'static Property,
) -> Result<Lent<Value>> {
    match initialized(Some(static_property_slot(cx, property)?)) {
        Some(value) if const { TAGS & tag::REF != 0 } && access == Access::Plain && is_guarded_number(value) => {
            Ok(NOTHING)
        }
        Some(value) => Ok(known::<TAGS>(value)),
        None if access == Access::Quiet => Ok(NOTHING),
        None => Err(uninitialized_property(cx.at(at), property)),
    }
}

#[inline(always)]
pub unsafe fn assign_static<const TAGS: u32, const WANTED: bool>(
    cx: &Context,
    at: At,
    property: &'static Property,
    fits: bool,
    value: Value,
) -> Result<Value> {
    let slot = static_property_slot(cx, property)?;
    if fits && (const { TAGS & tag::REF == 0 } || !is::<{ tag::REF }>(slot.peek())) {
        return stored::<TAGS, WANTED>(slot, value);
    }
    wanted::<WANTED>(|| store_property(cx.at(at), slot, property, value))
}

#[inline(always)]
pub unsafe fn constant<const TAGS: u32>(slot: Result<&Slot>) -> Result<Lent<Value>> {
    slot.map(|slot| known::<TAGS>(slot.peek()))
}

/// After `++` or `--` on a property of an object or a class has left the range of integers.
#[cold]
pub fn refuse_overflow(cx: &Context, holder: Lent<Value>, name: &Str, increment: bool) -> Result<()> {
    let property = match holder.as_obj() {
        Some(object) => object.class().properties.iter().copied().rfind(|property| property.name == name),
        None => holder.as_class().and_then(|class| class.static_property(name)),
    };
    property
        .filter(|property| !property.hint.has(tag::FLOAT))
        .map_or(Ok(()), |it| Err(property_overflow(cx, it, false, increment)))
}
