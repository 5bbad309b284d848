//! `$object->name` for any value: which property, hook or magic method a name means from a scope.

mod locate;
mod read;
mod write;

use std::cell::RefCell;

pub(super) use locate::*;
pub use read::*;
pub use write::*;

use crate::engine::class::{is_visible, visibility_name};
use crate::engine::incomplete::incomplete;
use crate::engine::lookup::Method;
use crate::{Class, Context, Function, Obj, Property, Result, Scope, Slot, Str, Throw, Value};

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
pub(in crate::engine) fn can_see(property: &'static Property, flags: u32, scope: Scope) -> bool {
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

pub(in crate::engine) fn call_hook<const N: usize>(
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
                && crate::engine::lazy::is_lazy(object.slot(property.slot as usize))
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
