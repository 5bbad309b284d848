//! KPHP's functions on single values and objects.

use std::collections::HashSet;

use crate::engine::diagnostics::E_WARNING;
use crate::{Arr, Context, Obj, Property, Result, Str, Value};

/// @php likely(bool $value): bool
/// @alias unlikely
#[inline(always)]
pub fn likely(value: bool) -> bool {
    value
}

/// @php not_null(mixed $value): mixed
/// @returns $value
#[inline]
pub fn not_null(cx: &Context, value: Value) -> Result<Value> {
    if value.is_null() {
        cx.report(E_WARNING, Str::from("null was passed to not_null()"))?;
    }
    Ok(value)
}

/// @php not_false(mixed $value): mixed
/// @returns $value
#[inline]
pub fn not_false(cx: &Context, value: Value) -> Result<Value> {
    if value.is_false() {
        cx.report(E_WARNING, Str::from("false was passed to not_false()"))?;
    }
    Ok(value)
}

/// @php to_mixed(?object $instance): mixed
/// @returns $instance
#[inline]
pub fn to_mixed(instance: Option<Obj>) -> Option<Obj> {
    instance
}

/// @php classof(object $instance): string
pub fn classof(instance: &Obj) -> Str {
    instance.class().reported().name.clone()
}

/// @php instance_cast(?object $instance, string $class): ?object
/// @returns $instance|null
pub fn instance_cast(instance: Option<Obj>, class: &Str) -> Option<Obj> {
    instance.filter(|instance| instance.class().is_named(class.strip_prefix(b"\\").unwrap_or(class)))
}

/// @php to_array_debug(array|object|null $instance, bool $with_class_names = false, bool $public_members_only = false): array
/// @alias instance_to_array
/// @effects objects
pub fn to_array_debug(cx: &Context, instance: &Value, with_class_names: bool, only_public: bool) -> Result<Arr> {
    let mut flattener = Flattener { cx, with_class_names, only_public, open: HashSet::new() };
    Ok(flattener.value(instance)?.into_arr().unwrap_or_default())
}

struct Flattener<'a> {
    cx: &'a Context,
    with_class_names: bool,
    only_public: bool,
    /// The addresses of the objects and arrays that the current value is inside.
    open: HashSet<u64>,
}

impl Flattener<'_> {
    fn value(&mut self, value: &Value) -> Result<Value> {
        let (cx, value) = (self.cx, value.plain());
        if !value.is_arr() && !value.is_obj() {
            return Ok(value.clone());
        }
        if !self.open.insert(value.bits()) {
            return Err(cx.error("to_array_debug(): the value contains itself"));
        }
        let mut members = value.as_obj().map_or_else(|| value.as_arr().cloned(), |it| Some(self.members(it)));
        let members = members.get_or_insert_default();
        let mut flat = Arr::new();
        cx.deeper(|| members.iter().try_for_each(|(key, member)| self.value(member).map(|it| flat.insert(key, it))))?;
        self.open.remove(&value.bits());
        Ok(flat.into())
    }

    fn members(&self, object: &Obj) -> Arr {
        let is_hidden = |property: &Property| self.only_public && property.is(Property::PRIVATE | Property::PROTECTED);
        let mut members = Arr::new();
        for entry in object.properties(self.cx) {
            if !entry.value.is_undef() && !entry.declared.is_some_and(is_hidden) {
                members.insert((&entry.name).into(), entry.value);
            }
        }
        if self.with_class_names {
            members.put("__class_name", classof(object));
        }
        members
    }
}
