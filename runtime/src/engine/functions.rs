//! The built-ins about functions, constants, included files and iterators.

use std::os::unix::ffi::OsStrExt;

use super::callable::relative_class;
use super::include::Included;
use crate::{
    Arr, At, Callable, Context, Function, Obj, Result, Scope, Str, Value, View, class_constant, convert, for_each,
    iter_next, iter_start,
};

/// @php call_user_func(callable $callback, mixed ...$args): mixed
/// @returns result($callback)
/// @effects user
pub fn call_user_func(cx: &Context, callback: &Callable, arguments: &Arr) -> Result<Value> {
    call_user_func_array(cx, callback, arguments)
}

/// @php call_user_func_array(callable $callback, array $args): mixed
/// @returns result($callback)
/// @effects user
pub fn call_user_func_array(cx: &Context, callback: &Callable, arguments: &Arr) -> Result<Value> {
    let site = cx.position();
    let caller = if site.is_instruction() { site.of_call() } else { At::INTERNAL };
    cx.deeper(|| callback.call_from(cx, caller, arguments.clone()))
}

/// @php function_exists(string $function): bool
/// @effects any_function
pub fn function_exists(cx: &Context, name: &Str) -> bool {
    cx.find_function(name).is_some()
}

/// @php is_callable(mixed $value, bool $syntax_only = false, mixed &$callable_name = null): bool
/// @after $callable_name string
/// @effects user any_function any_class any_method
pub fn is_callable(
    cx: &Context,
    scope: Scope,
    value: &Value,
    syntax_only: bool,
    name: Option<&mut Value>,
) -> Result<bool> {
    let member = |index| value.as_arr().filter(|pair| pair.len() == 2)?.get_int(index).map(Value::plain);
    let owner = member(0).and_then(|first| first.as_str().or(first.as_obj().map(|object| object.class().name)));
    let method = owner.zip(member(1).and_then(Value::as_str));
    if let Some(name) = name {
        *name =
            match (value.view(), method) {
                (_, Some((owner, method))) => Str::new(&[&owner[..], b"::", method].concat()),
                (View::Arr(_), None) => "Array".into(),
                (View::Obj(object), _) if let Some(body) = super::closure::body(object) => {
                    if body.is(Function::CLOSURE) { body.name.into() } else { body.to_string().into() }
                }
                (View::Obj(object), _) => Str::from_slices(&[object.class().name, b"::__invoke"]),
                _ => convert::to_str(cx, value)?,
            }
            .into();
    }
    if syntax_only && !value.is_obj() {
        return Ok(value.is_str() || method.is_some());
    }
    Ok(Callable::resolve(cx, value, scope)?.is_ok())
}

/// @php define(string $constant_name, mixed $value, bool $case_insensitive = false): bool
/// @effects user any_constant
pub fn define(cx: &Context, name: &Str, value: &Value, case_insensitive: bool) -> Result<bool> {
    if split_constant(name).is_some() {
        return Err(cx.argument_error("ValueError", 1, "cannot be a class constant"));
    }
    if case_insensitive {
        cx.warn_in_function(
            "Argument #3 ($case_insensitive) is ignored since declaration of case-insensitive constants is no longer supported",
        )?;
    }
    cx.define_constant(name, value.clone())
}

fn split_constant(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let colons = memchr::memmem::rfind(name, b"::")?;
    Some((&name[..colons], &name[colons + 2..]))
}

fn owner(cx: &Context, class: &[u8], scope: Scope) -> Result<Scope> {
    match &class.to_ascii_lowercase()[..] {
        keyword @ (b"self" | b"static" | b"parent") => {
            relative_class(keyword, scope, None).map(Some).map_err(|why| cx.error(why.capitalized()))
        }
        _ => cx.load_class(class),
    }
}

/// The name of a constant, with the called class in place of `static`.
///
/// @php __tine_late_constant(mixed $name, string $called): mixed
/// @returns $name|string
pub fn late_constant(name: &Value, called: &Str) -> Value {
    match name.as_str().and_then(|name| split_constant(name)) {
        Some((class, rest)) if class.eq_ignore_ascii_case(b"static") => Str::from_slices(&[called, b"::", rest]).into(),
        _ => name.clone(),
    }
}

/// @php defined(string $constant_name): bool
/// @effects user any_constant any_class
pub fn defined(cx: &Context, scope: Scope, name: &Str) -> Result<bool> {
    let Some((class, name)) = split_constant(name) else { return Ok(cx.find_constant(name)?.is_some()) };
    let constant = owner(cx, class, scope)?.and_then(|class| class.constant(name));
    Ok(constant.is_some_and(|constant| super::class::is_visible(constant.flags, constant.class, scope)))
}

/// @php constant(string $name): mixed
/// @effects user any_constant any_class
pub fn constant(cx: &Context, scope: Scope, name: &Str) -> Result<Value> {
    let Some((class, name)) = split_constant(name) else { return cx.constant(name, None) };
    let missing = || cx.error(format_args!("Class \"{}\" not found", crate::Shown(class)));
    class_constant(cx, owner(cx, class, scope)?.ok_or_else(missing)?, name, scope)
}

/// @php get_included_files(): array
/// @alias get_required_files
/// @returns array<int, string>
pub fn get_included_files(cx: &Context) -> Arr {
    cx.state::<Included>().paths.borrow().iter().collect()
}

/// @php stream_resolve_include_path(string $filename): string|false
pub fn stream_resolve_include_path(cx: &Context, name: &Str) -> Value {
    Value::or_false(cx.include_candidates(cx.user_position(), name).into_iter().find_map(|path| {
        let compiled = cx.compiled_file(&path).map(|file| file.path.clone());
        compiled.or_else(|| Some(Str::new(path.canonicalize().ok()?.as_os_str().as_bytes())))
    }))
}

/// @php iterator_to_array(Traversable|array $iterator, bool $preserve_keys = true): array
/// @effects user
pub fn iterator_to_array(cx: &Context, iterable: &Value, preserve_keys: bool) -> Result<Arr> {
    let mut array = Arr::new();
    if preserve_keys {
        for_each(cx, iterable, &mut |key, value| {
            convert::to_key(cx, &key).map(|key| array.insert(key, value)).map(|()| true)
        })?;
        return Ok(array);
    }
    let (iterator, mut position) = (iter_start(cx, iterable.clone(), None)?, 0);
    loop {
        match iter_next(cx, &iterator, &mut position)? {
            value if value.is_undef() => return Ok(array),
            value => array.push(value),
        }
    }
}

/// Calls `visit` at each element, without asking for its key or value, until it returns false. Gives the count.
fn step_through(cx: &Context, iterable: &Obj, visit: &dyn Fn() -> Result<bool>) -> Result<i64> {
    let Ok(iterator) = iter_start(cx, iterable.into(), None)?.into_obj() else { return Ok(0) };
    let Some(methods) = &iterator.class().tables().iterator else { return Ok(0) };
    let mut count = 0;
    iterator.call_method(cx, methods.rewind, [])?;
    while convert::to_bool(&iterator.call_method(cx, methods.valid, [])?) {
        count += 1;
        if !visit()? {
            break;
        }
        iterator.call_method(cx, methods.next, [])?;
    }
    Ok(count)
}

/// @php iterator_count(Traversable|array $iterator): int
/// @effects user
pub fn iterator_count(cx: &Context, iterable: &Value) -> Result<i64> {
    match iterable.as_obj() {
        Some(object) => step_through(cx, object, &|| Ok(true)),
        None => Ok(iterable.as_arr().map_or(0, Arr::len) as i64),
    }
}

/// @php iterator_apply(Traversable $iterator, callable $callback, ?array $args = null): int
/// @effects user
pub fn iterator_apply(cx: &Context, iterator: &Obj, callback: &Callable, arguments: Option<&Arr>) -> Result<i64> {
    step_through(cx, iterator, &|| {
        Ok(convert::to_bool(&callback.call_with(cx, arguments.cloned().unwrap_or_default())?))
    })
}
