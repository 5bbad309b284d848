//! `$object->name` for any value: visibility, hooks, magic methods, readonly and types.

use std::cell::RefCell;

use super::class::{is_visible, scope_name, visibility_name};
use super::guards::coerce_guarded;
use super::incomplete::{incomplete, warn_incomplete};
use super::lookup::Method;
use crate::convert::{self, value_name};
use crate::{
    Class, Context, Function, Hint, Obj, Property, Ref, Result, Scope, Slot, Str, Throw, Value, coerce_property,
};

/// `Undef` with its bits set: what `unset` leaves. Only then is `__get` asked for a typed property.
fn unset_marker() -> Value {
    // SAFETY: a value is a tag and 64 bits, and tag 0 is `Undef`, which owns nothing.
    unsafe { std::mem::transmute::<[u64; 2], Value>([0, 1]) }
}

enum Found {
    Declared(&'static Property),
    Invisible(&'static Property),
    Dynamic,
}

fn find(class: &'static Class, name: &Str, scope: Scope) -> Found {
    if class.properties.is_empty() {
        return Found::Dynamic;
    }
    if let Some(scope) = scope.filter(|scope| *scope != class && class.is_a(scope))
        && let Some(own) = scope.property(name).filter(|own| own.is(Property::PRIVATE))
    {
        return Found::Declared(own);
    }
    match class.property(name) {
        Some(property) if can_see(property, property.flags, scope) => Found::Declared(property),
        Some(property) if !property.is(Property::HIDDEN) => Found::Invisible(property),
        _ => Found::Dynamic,
    }
}

/// A protected property is visible to all relatives of the class that first declared it.
pub(super) fn can_see(property: &'static Property, flags: u32, scope: Scope) -> bool {
    let declares =
        |class: &&'static Class| class.property(property.name).is_some_and(|found| !found.is(Property::PRIVATE));
    is_visible(flags, property.class, scope)
        || (flags & Property::PRIVATE == 0
            && property.class.lineage().take_while(declares).any(|root| is_visible(flags, root, scope)))
}

/// Calls of magic methods in progress: inside one, the same access to the same property is a plain one.
#[derive(Default)]
struct MagicCalls(RefCell<Vec<CallsOnObject>>);

/// At the index of the object's id.
type CallsOnObject = Vec<(Str, *const Function)>;

impl MagicCalls {
    /// False if that call is running already.
    fn begin(&self, id: usize, name: &Str, method: *const Function) -> bool {
        let mut all = self.0.borrow_mut();
        if id >= all.len() {
            all.resize_with(id + 1, Vec::new);
        }
        let is_new = !all[id].iter().any(|call| call.1 == method && call.0 == *name);
        if is_new {
            all[id].push((name.clone(), method));
        }
        is_new
    }

    fn has(&self, object: &Obj, name: &Str, method: *const Function) -> bool {
        let all = self.0.borrow();
        all.get(object.id() as usize).is_some_and(|calls| calls.iter().any(|call| call.1 == method && call.0 == *name))
    }

    fn end(&self, id: usize, name: &Str, method: *const Function) {
        let calls = &mut self.0.borrow_mut()[id];
        if let Some(index) = calls.iter().rposition(|call| call.1 == method && call.0 == *name) {
            calls.swap_remove(index);
        }
    }
}

/// `None` if there is no such method, or it is running for this property.
fn call_magic<const N: usize>(
    cx: &Context,
    object: &Obj,
    method: Method,
    name: &Str,
    arguments: [Value; N],
) -> Result<Option<Value>> {
    let Some(method) = method else { return Ok(None) };
    let (calls, object, name) = (cx.state::<MagicCalls>(), object.clone(), name.clone());
    if !calls.begin(object.id() as usize, &name, method) {
        return Ok(None);
    }
    let result = object.call_raw(cx, method, arguments);
    calls.end(object.id() as usize, &name, method);
    result.map(Some)
}

/// Inside one of its own hooks, a property is its slot.
fn is_in_own_hook(cx: &Context, object: &Obj, property: &Property) -> bool {
    let Some(running) = cx.frames.calls().next().map(|call| call.function) else { return false };
    let name = running.name.strip_prefix('$').and_then(|name| name.rsplit_once("::"));
    let is_on_object = || cx.state::<MagicCalls>().has(object, property.name, std::ptr::null());
    name.is_some_and(|(name, _)| name.as_bytes() == property.name.as_bytes())
        && (!running.is(Function::VISITS_OTHERS) || is_on_object())
}

pub(super) fn call_hook<const N: usize>(
    cx: &Context,
    object: &Obj,
    property: &Property,
    hook: &'static Function,
    arguments: [Value; N],
) -> Result<Value> {
    if !hook.is(Function::VISITS_OTHERS) {
        return object.call_raw(cx, hook, arguments);
    }
    let (calls, object) = (cx.state::<MagicCalls>(), object.clone());
    let is_outermost = calls.begin(object.id() as usize, property.name, std::ptr::null());
    let result = object.call_raw(cx, hook, arguments);
    if is_outermost {
        calls.end(object.id() as usize, property.name, std::ptr::null());
    }
    result
}

fn magic_get(cx: &Context, object: &Obj, name: &Str) -> Result<Option<Value>> {
    call_magic(cx, object, object.class().tables().get, name, [name.into()])
}

fn is_uninitialized(property: &Property, slot: &Slot) -> bool {
    property.hint.is_declared() && slot.peek().is_undef() && slot.peek().bits() == 0
}

#[cold]
fn invisible(cx: &Context, object: &Obj, property: &Property) -> Throw {
    let visibility = visibility_name(property.flags);
    cx.error(format_args!("Cannot access {visibility} property {}::${}", object.class(), property.name))
}

/// The error for reading a typed property, static or not, that has no value.
#[cold]
pub fn uninitialized_property(cx: &Context, property: &Property) -> Throw {
    let kind = if property.is(Property::STATIC) { "static " } else { "" };
    cx.error(format_args!("Typed {kind}property {property} must not be accessed before initialization"))
}

fn check_dynamic_name(cx: &Context, name: &Str) -> Result<()> {
    if name.first() == Some(&0) { Err(cx.error("Cannot access property starting with \"\\0\"")) } else { Ok(()) }
}

/// [`find`], with PHP's complaints about a static property, which it keeps to itself if `magic` may answer.
fn find_to_use(cx: &Context, object: &Obj, name: &Str, scope: Scope, using: Use) -> Result<Found> {
    let class = object.class();
    if class.is_incomplete() {
        return Err(incomplete(cx, object, "modify a property"));
    }
    let found = find(class, name, scope);
    let is_meant = |it: &&Property| magic(class, using).is_none() && (!it.is(Property::PRIVATE) || it.class == class);
    match matches!(found, Found::Dynamic).then(|| class.static_property(name).filter(is_meant)).flatten() {
        Some(property) if !can_see(property, property.flags, scope) => return Err(invisible(cx, object, property)),
        Some(_) => cx.notice(format_args!("Accessing static property {class}::${name} as non static"))?,
        None => {}
    }
    Ok(found)
}

fn magic(class: &'static Class, using: Use) -> Method {
    let tables = class.tables();
    [tables.get, tables.set, tables.isset, tables.unset][using as usize]
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Get,
    Set,
    Isset,
    Unset,
}

/// Initialises a lazy object if this use of a property calls for that. Gives the instance, if that is another object.
#[inline(always)]
fn behind_proxy(cx: &Context, object: &Obj, name: &Str, scope: Scope, using: Use) -> Result<Option<Value>> {
    if object.is_lazy() { awaken(cx, object, name, scope, using) } else { Ok(None) }
}

#[cold]
fn awaken(cx: &Context, object: &Obj, name: &Str, scope: Scope, using: Use) -> Result<Option<Value>> {
    let is_needed = match find(object.class(), name, scope) {
        Found::Declared(property) => {
            let hook = if using == Use::Set { property.set } else { property.get };
            let is_refused = using == Use::Set && !can_set(property, scope);
            !(is_refused || property.is(Property::VIRTUAL))
                && (hook.is_none() || is_in_own_hook(cx, object, property))
                && super::lazy::is_lazy(object.slot(property.slot as usize))
        }
        Found::Invisible(_) => false,
        Found::Dynamic => {
            let magic = magic(object.class(), using);
            crate::integer_key(name).is_some() || magic.is_none_or(|it| cx.state::<MagicCalls>().has(object, name, it))
        }
    };
    let instance = is_needed.then(|| object.initialized(cx)).transpose()?;
    Ok(instance.filter(|instance| !instance.same(object)).map(Value::from))
}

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
fn notice_if_copy(cx: &Context, object: &Obj, name: &Str, value: &Value) -> Result<()> {
    if value.is_reference() || value.is_obj() {
        return Ok(());
    }
    cx.notice(format_args!("Indirect modification of overloaded property {}::${name} has no effect", object.class()))
}

/// The value without `__get`.
fn stored_value(cx: &Context, object: &Obj, name: &Str, found: &Found) -> Result<Option<Value>> {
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

/// Readonly properties that a running `__clone` may still write once, by object id and slot.
#[derive(Default)]
pub(super) struct Reinitializable(pub RefCell<Vec<(i64, u32)>>);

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

fn can_set(property: &'static Property, scope: Scope) -> bool {
    set_visibility(property) == 0 || can_see(property, set_visibility(property), scope)
}

pub(super) fn check_set_visibility(cx: &Context, property: &'static Property, scope: Scope, verb: &str) -> Result<()> {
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

fn object_to_change<'a>(cx: &Context, object: &'a Value, name: &Str, verb: &str) -> Result<&'a Obj> {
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
pub(super) fn define_property(cx: &Context, value: &Value, name: &Str, scope: Scope) -> Result<Result<()>> {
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
pub(super) fn write_slot(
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

fn allow_dynamic(cx: &Context, object: &Obj, name: &Str) -> Result<()> {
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

/// Where a write that goes further than the property itself starts.
pub(super) enum Location {
    /// Valid until user code runs.
    Slot(*mut Value, Option<&'static Property>),
    /// A `Ref` that a getter returned, or a copy.
    Temporary(Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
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

pub(super) fn locate(cx: &Context, object: &Value, name: &Str, scope: Scope, purpose: Purpose) -> Result<Location> {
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

pub(super) fn check_sharable(cx: &Context, slot: &Value, property: Option<&'static Property>) -> Result<()> {
    match property.filter(|it| slot.is_undef() && it.hint.is_declared() && !it.hint.has(Hint::NULL)) {
        Some(it) => Err(cx.error(format_args!("Cannot access uninitialized non-nullable property {it} by reference"))),
        None => Ok(()),
    }
}

/// Makes `slot` a reference, guarded by the type of the property that it belongs to.
pub(super) fn share_slot(cx: &Context, slot: &mut Value, property: Option<&'static Property>) -> Result<Ref> {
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
    pub(super) fn is_plainly_writable(&'static self, scope: Scope) -> bool {
        let restricted = self.is(Property::PRIVATE_SET | Property::PROTECTED_SET) && scope != Some(self.class);
        !restricted
            && !self.is(Property::READONLY)
            && self.get.or(self.set).is_none()
            && can_see(self, self.flags, scope)
    }
}

/// The slot of an existing property that [`Property::is_plainly_writable`]. Valid until user code runs.
pub(super) fn plain_slot(object: &Obj, name: &Str, scope: Scope) -> Option<*mut Value> {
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
pub(super) fn plain_property(object: &Obj, name: &Str, scope: Scope) -> Option<&'static Property> {
    match find(object.class(), name, scope) {
        Found::Declared(property) if property.is_plainly_writable(scope) => Some(property),
        _ => None,
    }
}

/// Whether `$object->name` in `scope` means this property.
pub(super) fn resolves_to(object: &Obj, property: &Property, scope: Scope) -> bool {
    matches!(find(object.class(), property.name, scope), Found::Declared(found) if std::ptr::eq(found, property))
}
