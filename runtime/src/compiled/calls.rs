//! Calls that go through the runtime, and the checks of declared types.

use crate::engine::callable::split_method;
use crate::engine::exception::argument_name;
use crate::{
    Arr, At, Callable, Class, Context, Function, Key, Lent, Obj, Result, Scope, Str, Throw, Value, clone_object,
    clone_with, coerce_argument, convert,
};

/// Goes on with a recursion that has used up its stack.
#[cold]
#[inline(never)]
pub fn on_new_stack<T>(cx: &Context, caller: At, body: impl FnOnce() -> Result<T>) -> Result<T> {
    cx.at(caller).on_new_stack(body)
}

#[inline(always)]
pub fn invoke(cx: &Context, at: At, callee: Result<Callable>, arguments: &mut [Value]) -> Result<Value> {
    callee?.invoke(cx.at(at), at, arguments)
}

pub fn invoke_with(cx: &Context, at: At, callee: Result<Callable>, arguments: Arr) -> Result<Value> {
    callee?.invoke_with(cx.at(at), at, arguments)
}

/// The error of a callee that inference has shown not to exist.
#[cold]
pub fn refused<T>(callee: Result<Callable>) -> Result<T> {
    callee.map(|_| super::never())
}

static NO_CONSTRUCTOR: Function =
    Function { entry: Some(|_, _, _, _| Ok(Value::NULL)), ..Function::named("__construct") };

pub fn constructor(cx: &Context, object: &Obj, scope: Scope) -> Result<Callable> {
    Ok(Callable::constructor(cx, object, scope)?.unwrap_or_else(|| Callable::new(&NO_CONSTRUCTOR, Value::NULL)))
}

/// `None` unless the callee is a closure that was written as one, with a parameter at this position.
#[inline(always)]
pub fn closure_takes_by_ref(callee: &Value, position: usize) -> Option<bool> {
    let parameter = callee.as_obj()?.class().closure?.parameters.get(position)?;
    (!parameter.is(crate::Parameter::VARIADIC)).then(|| parameter.is(crate::Parameter::BY_REF))
}

/// `callable(...)`, in code whose `$this` is `this`. A static method gets `called` as its class, if that inherits it.
pub fn make_closure(cx: &Context, callable: &Value, this: &Value, called: &Value, scope: Scope) -> Result<Obj> {
    let part = |index: i64| callable.as_arr()?.get_int(index)?.as_str().cloned();
    match part(0).zip(part(1)).or_else(|| split_method(callable.as_str().filter(|_| called.is_set())?)) {
        Some((class, name)) => {
            let class = match (&class.to_ascii_lowercase()[..], scope) {
                (b"self", Some(scope)) => scope,
                (b"parent", Some(scope)) => parent_of(cx, scope)?,
                _ => cx.class_named(&class)?,
            };
            Callable::static_method(cx, class, &name, scope, this.as_obj(), called.as_class())?
        }
        None => Callable::from_value(cx, callable, scope)?,
    }
    .to_closure(cx)
}

/// Only whether there is such a callee.
#[inline(never)]
pub fn found(callee: Result<Callable>) -> Result<()> {
    callee.map(drop)
}

/// An argument that the callee takes by reference is no variable.
#[cold]
pub fn not_referable(cx: &Context, callee: Result<Callable>, position: usize, name: Option<&str>) -> Throw {
    let Ok(function) = callee.map(|callee| callee.target()) else { return Throw };
    let position = function.parameters.iter().position(|it| Some(it.name) == name).unwrap_or(position);
    cx.error(format_args!("{} could not be passed by reference", argument_name(function, position)))
}

/// `source` with references for the elements that the callee takes so when it is spread after `earlier`; or else null.
pub fn share_elements(callee: Result<Callable>, earlier: &Arr, source: &Value) -> Result<Value> {
    let callee = callee?;
    let has_references = callee.target().parameters.iter().any(|parameter| parameter.is(crate::Parameter::BY_REF));
    let Some(source) = source.as_arr().filter(|_| has_references) else { return Ok(Value::NULL) };
    let mut shared = source.clone();
    for (position, (key, slot)) in (earlier.len()..).zip(source.slots()) {
        let is_wanted = match key {
            Key::Str(name) => callee.takes_named_by_ref(name),
            Key::Int(_) => callee.takes_by_ref(position),
        };
        if is_wanted {
            shared.insert(key, super::boxed(slot.clone()));
        }
    }
    Ok(shared.into())
}

pub fn is_asserting(cx: &Context) -> bool {
    cx.ini("zend.assertions").is_none_or(|mode| &*mode == b"1")
}

/// Takes the place of the defaults of a class of which the compiler saw no object being made.
pub fn uncompiled_class(cx: &Context, object: &Obj) -> Result<()> {
    let class = object.class();
    Err(cx
        .fatal(format_args!("Class {class} was not compiled into this program; write {class}::class somewhere in it")))
}

/// The name of the function that a call means now.
pub fn function_name(cx: &Context, name: &Str, fallback: Option<&Str>) -> Result<Str> {
    Callable::function(cx, name, fallback)?;
    Ok(fallback.filter(|_| cx.find_function(name).is_none()).unwrap_or(name).clone())
}

pub fn global_constant(cx: &Context, name: &Str, fallback: Option<&Str>) -> Result<Value> {
    cx.constant(name, fallback.map(Str::as_bytes))
}

pub fn parent_of(cx: &Context, class: &'static Class) -> Result<&'static Class> {
    class.parent.ok_or_else(|| cx.error("Cannot access \"parent\" when current class scope has no parent"))
}

/// `clone`, with null for `properties` if there are none.
pub fn clone(cx: &Context, object: &Value, properties: &Value, scope: Scope) -> Result<Obj> {
    match properties.as_arr() {
        Some(properties) => clone_with(cx, object, properties, scope),
        None if properties.is_null() => clone_object(cx, object, scope),
        None => {
            let given = convert::value_name(properties);
            Err(cx.type_error(format_args!(
                "clone(): Argument #2 ($withProperties) must be of type array, {given} given"
            )))
        }
    }
}

#[inline]
pub fn closure_scope(closure: &Obj) -> Scope {
    closure.slot(Class::CLOSURE_SCOPE).peek().as_class()
}

/// What `static` means for this receiver.
#[inline]
pub fn called_class(receiver: &Value) -> Scope {
    match receiver.as_obj() {
        Some(closure) if closure.class().closure.is_some() => closure.slot(Class::CLOSURE_CALLED).peek().as_class(),
        Some(object) => Some(object.class()),
        None => receiver.as_class(),
    }
}

/// The variadic arguments of a built-in.
#[inline(always)]
pub fn values(lent: &[Lent<Value>]) -> &[Value] {
    unsafe { &*(std::ptr::from_ref(lent) as *const [Value]) }
}

pub fn coerce_variadic(
    cx: &Context,
    mut rest: Arr,
    function: &'static Function,
    first: usize,
    caller: At,
) -> Result<Arr> {
    for (offset, slot) in rest.raw_slots_mut().iter_mut().filter(|slot| !slot.is_undef()).enumerate() {
        let value = coerce_argument(cx, slot.plain().clone(), function, first + offset, caller)?;
        slot.assign(value);
    }
    Ok(rest)
}
