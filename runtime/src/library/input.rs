//! `filter_input`: the variables of a request as they came, whatever the program has since done to the superglobals.

use std::cell::RefCell;

use super::filter::{FILTER_NULL_ON_FAILURE, FILTER_THROW_ON_FAILURE, exists, filter_var, filter_var_array};
use super::{failed, invalid};
use crate::convert::to_int;
use crate::{Arr, Context, Key, Result, Scope, Str, Value, symbol};

constants! {
    INPUT_POST = 0, INPUT_GET = 1, INPUT_COOKIE = 2, INPUT_ENV = 4, INPUT_SERVER = 5,
}

const SOURCES: [(i64, &str); 5] = [
    (INPUT_POST, "_POST"),
    (INPUT_GET, "_GET"),
    (INPUT_COOKIE, "_COOKIE"),
    (INPUT_ENV, "_ENV"),
    (INPUT_SERVER, "_SERVER"),
];

/// By [`SOURCES`].
#[derive(Default)]
struct Original(RefCell<[Arr; 5]>);

/// Takes the superglobals as they are now for the input.
pub fn keep(cx: &Context) {
    let now = SOURCES.map(|(_, name)| symbol(cx.globals(), &name.into()).get().into_arr().unwrap_or_default());
    cx.state::<Original>().0.replace(now);
}

fn source(cx: &Context, kind: i64) -> Result<Arr> {
    const OF_COMMAND: [&str; 5] = ["PHP_SELF", "SCRIPT_NAME", "SCRIPT_FILENAME", "PATH_TRANSLATED", "DOCUMENT_ROOT"];
    let index = SOURCES.iter().position(|source| source.0 == kind);
    let index = index.ok_or_else(|| invalid(cx, 1, "must be an INPUT_* constant"))?;
    let all = cx.state::<Original>().0.borrow()[index].clone();
    if kind != INPUT_SERVER {
        return Ok(all);
    }
    // What PHP adds itself, such as the time, is no input.
    let is_input =
        |key: Key<'_>| cx.host().is_some() || OF_COMMAND.iter().any(|name| *key.to_str() == *name.as_bytes());
    let mut given = Arr::new();
    all.iter()
        .filter(|(key, value)| value.is_str() && is_input(*key))
        .for_each(|(key, it)| given.insert(key, it.clone()));
    Ok(given)
}

/// @php filter_has_var(int $input_type, string $var_name): bool
pub fn filter_has_var(cx: &Context, kind: i64, name: &Str) -> Result<bool> {
    Ok(source(cx, kind)?.contains(Key::Str(name)))
}

/// @php filter_input(int $type, string $var_name, int $filter = FILTER_DEFAULT, array|int $options = 0): mixed
/// @effects user, any_function, any_method
/// @uses Filter\FilterFailedException
pub fn filter_input(cx: &Context, scope: Scope, kind: i64, name: &Str, id: i64, options: &Value) -> Result<Value> {
    if !exists(id) {
        return failed(cx, format_args!("Unknown filter with ID {id}"));
    }
    if let Some(value) = source(cx, kind)?.get(Key::Str(name)) {
        return filter_var(cx, scope, value, id, options);
    }
    let field = |name: &str| options.as_arr()?.lookup(name);
    let flags = field("flags").map_or(Ok(options.as_int().unwrap_or(0)), |flags| to_int(cx, flags))?;
    if let Some(default) = field("options").and_then(|options| options.as_arr()?.lookup("default")) {
        return Ok(default.clone());
    }
    match (flags & FILTER_NULL_ON_FAILURE != 0, flags & FILTER_THROW_ON_FAILURE != 0) {
        (true, true) => Err(invalid(cx, 4, "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE")),
        (_, true) => Err(cx.throw("Filter\\FilterFailedException", format_args!("input value '{name}' not found"))),
        // Where null means failure, false means absence.
        (is_null_on_failure, _) => Ok(is_null_on_failure.then_some(false).into()),
    }
}

/// Plain flags name no callback, so nothing has to be kept callable by name.
///
/// @special filter_input(int $type, string $var_name, int $filter = FILTER_DEFAULT, int $options = 0): mixed
/// @uses Filter\FilterFailedException
pub fn input_with_flags(cx: &Context, kind: i64, name: &Str, id: i64, flags: i64) -> Result<Value> {
    filter_input(cx, None, kind, name, id, &flags.into())
}

/// @php filter_input_array(int $type, array|int $options = FILTER_DEFAULT, bool $add_empty = true): array|false|null
/// @effects user, any_function, any_method
/// @uses Filter\FilterFailedException
pub fn filter_input_array(cx: &Context, scope: Scope, kind: i64, options: &Value, add_empty: bool) -> Result<Value> {
    if let Some(id) = options.as_int().filter(|&id| !exists(id)) {
        return failed(cx, format_args!("Unknown filter with ID {id}"));
    }
    let all = source(cx, kind)?;
    if all.is_empty() { Ok(Value::NULL) } else { filter_var_array(cx, scope, &all, options, add_empty) }
}
