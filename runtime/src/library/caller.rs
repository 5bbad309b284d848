//! The functions that are part of the language. The compiler lowers their calls itself, so these serve calls by name,
//! which PHP refuses for those that look at their caller.

use crate::{Arr, Callable, Context, Obj, Result, Scope, Str, Value, clone_with};

#[cold]
fn refuse<T>(cx: &Context) -> Result<T> {
    let name = cx.current_call().map_or("", |call| call.function.name);
    Err(cx.error(format_args!("Cannot call {name}() dynamically")))
}

/// @php func_get_args(): array
/// @alias get_defined_vars
pub fn func_get_args(cx: &Context) -> Result<Arr> {
    refuse(cx)
}

/// @php func_num_args(): int
pub fn func_num_args(cx: &Context) -> Result<i64> {
    refuse(cx)
}

/// @php func_get_arg(int $position): mixed
pub fn func_get_arg(cx: &Context, _position: i64) -> Result<Value> {
    refuse(cx)
}

/// @php compact(mixed $var_name, mixed ...$var_names): array
pub fn compact(cx: &Context, _name: &Value, _names: &[Value]) -> Result<Arr> {
    refuse(cx)
}

/// @php extract(array $array, int $flags = 0, string $prefix = ""): int
pub fn extract(cx: &Context, _array: &Arr, _flags: i64, _prefix: &Str) -> Result<i64> {
    refuse(cx)
}

/// @php get_called_class(): string
pub fn get_called_class(cx: &Context) -> Result<Str> {
    refuse(cx)
}

/// @php forward_static_call(callable $callback, mixed ...$args): mixed
pub fn forward_static_call(cx: &Context, _callback: &Callable, _arguments: &Arr) -> Result<Value> {
    refuse(cx)
}

/// @php forward_static_call_array(callable $callback, array $args): mixed
pub fn forward_static_call_array(cx: &Context, _callback: &Callable, _arguments: &Arr) -> Result<Value> {
    refuse(cx)
}

/// The argument of `func_get_arg`, among those that were passed.
///
/// @php __tine_passed_argument(array $passed, int $position): mixed
pub fn passed_argument(cx: &Context, passed: &Arr, position: i64) -> Result<Value> {
    let problem = "func_get_arg(): Argument #1 ($position) must be";
    match passed.get_int(position) {
        Some(value) => Ok(value.into()),
        None if position < 0 => Err(cx.value_error(format_args!("{problem} greater than or equal to 0"))),
        None => Err(cx.value_error(format_args!(
            "{problem} less than the number of the arguments passed to the currently executed function"
        ))),
    }
}

/// A reference to each element, for `extract` with `EXTR_REFS`.
///
/// @php __tine_share_all(array $array): array
pub fn share_all(array: &Arr) -> Arr {
    let mut shared = array.clone();
    array.slots().for_each(|(key, slot)| shared.insert(key, crate::compiled::boxed(slot.clone())));
    shared
}

/// @php exit(string|int $status = 0): never
/// @alias die
pub fn exit(cx: &Context, status: &Value) -> Result<()> {
    Err(cx.exit(status))
}

/// @php clone(object $object, array $withProperties = []): object
/// @effects user writes_properties
pub fn clone(cx: &Context, scope: Scope, object: &Obj, properties: &Arr) -> Result<Obj> {
    clone_with(cx, &object.into(), properties, scope)
}
