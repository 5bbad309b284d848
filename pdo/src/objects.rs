//! Objects that PDO makes of classes named at run time. The compiler knows these functions by name.

use tine_runtime::{Arr, Callable, Class, Context, Obj, Result, Str, instantiate, write_property};

/// An object on which no constructor has run.
///
/// @php __tine_pdo_new_row(string $class): object
/// @effects user
pub fn new_row(cx: &Context, class: &Str) -> Result<Obj> {
    let class = cx.class_named(class)?;
    // The compiler has not allowed for these.
    if class.is(Class::PRELUDE) || class.lineage().any(|ancestor| ancestor.is_named("PDO")) {
        return Err(cx.error(format_args!("Rows cannot be fetched into objects of the class {class}")));
    }
    instantiate(cx, class)
}

/// @php __tine_pdo_new_statement(string $class): object
/// @effects user
pub fn new_statement(cx: &Context, class: &Str) -> Result<Obj> {
    instantiate(cx, cx.class_named(class)?)
}

/// Writes properties, private ones too, of an object from [`new_row`].
///
/// @php __tine_pdo_fill(object $object, array $row): void
/// @effects user
pub fn fill(cx: &Context, object: &Obj, row: &Arr) -> Result<()> {
    let (scope, object) = (Some(object.class()), object.into());
    row.iter().try_for_each(|(name, value)| write_property(cx, &object, &name.to_str(), scope, value.clone()).map(drop))
}

/// Runs the constructor, even a private one, of an object from this module. False if there is none.
///
/// @php __tine_pdo_construct(object $object, array $arguments): bool
/// @effects user
pub fn construct(cx: &Context, object: &Obj, arguments: &Arr) -> Result<bool> {
    let Some(function) = object.class().method("__construct") else { return Ok(false) };
    let outcome = Callable::new(function, object.into()).call_with(cx, arguments.clone());
    outcome.inspect_err(|_| object.cancel_destructor()).map(|_| true)
}
