//! The built-ins about classes and objects.

use std::collections::HashMap;

use super::callable::can_call;
use super::class::is_visible;
use super::declare::Declarations;
use super::include::Included;
use super::lookup::folded;
use crate::convert::value_name;
use crate::{
    Arr, Callable, Class, Context, Function, Obj, Property, Result, Scope, Str, Value, View, static_property_slot,
};

/// The class of an object, or the class that a string names.
fn subject(cx: &Context, value: &Value, autoload: bool) -> Result<Scope> {
    match value.view() {
        View::Obj(object) => Ok(Some(object.class().reported())),
        View::Str(name) if autoload => cx.load_class(&name.clone()),
        View::Str(name) => Ok(cx.find_class(name)),
        _ => Err(cx.argument_error(
            "TypeError",
            1,
            format_args!("must be of type object|string, {} given", value_name(value)),
        )),
    }
}

fn valid_subject(cx: &Context, value: &Value) -> Result<&'static Class> {
    let found = if value.is_obj() || value.is_str() { subject(cx, value, true)? } else { None };
    let problem = || format!("must be an object or a valid class name, {} given", value_name(value));
    found.ok_or_else(|| cx.argument_error("TypeError", 1, problem()))
}

fn exists(cx: &Context, name: &Str, autoload: bool, test: fn(&Class) -> bool) -> Result<bool> {
    Ok(subject(cx, &name.into(), autoload)?.is_some_and(test))
}

fn is_class(class: &Class) -> bool {
    !class.is(Class::INTERFACE | Class::TRAIT)
}

/// @php class_exists(string $class, bool $autoload = true): bool
/// @effects user any_class
pub fn class_exists(cx: &Context, class: &Str, autoload: bool) -> Result<bool> {
    exists(cx, class, autoload, is_class)
}

/// @php interface_exists(string $interface, bool $autoload = true): bool
/// @effects user any_class
pub fn interface_exists(cx: &Context, interface: &Str, autoload: bool) -> Result<bool> {
    exists(cx, interface, autoload, |class| class.is(Class::INTERFACE))
}

/// @php trait_exists(string $trait, bool $autoload = true): bool
/// @effects user any_class
pub fn trait_exists(cx: &Context, name: &Str, autoload: bool) -> Result<bool> {
    exists(cx, name, autoload, |class| class.is(Class::TRAIT))
}

/// @php enum_exists(string $enum, bool $autoload = true): bool
/// @effects user any_class
pub fn enum_exists(cx: &Context, name: &Str, autoload: bool) -> Result<bool> {
    exists(cx, name, autoload, |class| class.is(Class::ENUM))
}

fn declared(cx: &Context, test: fn(&Class) -> bool) -> Arr {
    let is_listed = |class: &Class| cx.is_declared(class) && test(class) && !class.name.lossy().contains("__Tine");
    let files = cx.state::<Included>().paths.borrow();
    let ranks: HashMap<&[u8], usize> = files.iter().map(|path| path.as_bytes()).zip(1..).collect();
    // PHP lists classes in the order in which it compiled them.
    let rank = |class: &Class| {
        if class.is(Class::PRELUDE) { Some(0) } else { ranks.get(cx.file_name(class.at).as_bytes()).copied() }
    };
    let listed = cx.program().classes.iter().filter(|class| is_listed(class));
    let mut classes: Vec<_> = listed
        .map(|class| (rank(class), class))
        .filter(|(rank, class)| rank.is_some() || !class.is(Class::ANONYMOUS))
        .collect();
    classes.sort_by_key(|(rank, _)| rank.unwrap_or(usize::MAX));
    let aliases = cx.state::<Declarations>().aliases.borrow();
    let mut aliases: Vec<_> = aliases.iter().filter(|(_, class)| test(class)).map(|(alias, _)| alias).collect();
    aliases.sort();
    classes.into_iter().map(|(_, class)| class.name.clone()).chain(aliases.into_iter().map(|it| Str::new(it))).collect()
}

/// @php get_declared_classes(): array
/// @returns array<int, string>
/// @effects any_class
pub fn get_declared_classes(cx: &Context) -> Arr {
    declared(cx, is_class)
}

/// @php get_declared_interfaces(): array
/// @returns array<int, string>
/// @effects any_class
pub fn get_declared_interfaces(cx: &Context) -> Arr {
    declared(cx, |class| class.is(Class::INTERFACE))
}

/// @php get_declared_traits(): array
/// @returns array<int, string>
/// @effects any_class
pub fn get_declared_traits(cx: &Context) -> Arr {
    declared(cx, |class| class.is(Class::TRAIT))
}

/// @php class_alias(string $class, string $alias, bool $autoload = true): bool
/// @effects user any_class
pub fn class_alias(cx: &Context, name: &Str, alias: &Str, autoload: bool) -> Result<bool> {
    let Some(class) = subject(cx, &name.into(), autoload)? else {
        return cx.warn(format_args!("Class \"{name}\" not found")).map(|()| false);
    };
    if let Some(earlier) = cx.find_class(alias) {
        let (kind, place) = (earlier.kind_name(), cx.earlier_place(earlier.at));
        return cx.warn(format_args!("Cannot redeclare {kind} {alias}{place}")).map(|()| false);
    }
    cx.state::<Declarations>().aliases.borrow_mut().insert(folded(alias), class);
    Ok(true)
}

/// @php get_class(object $object = UNKNOWN): string
pub fn get_class(cx: &Context, scope: Scope, object: Option<&Value>) -> Result<Str> {
    if let Some(object) = object.and_then(Value::as_obj) {
        return Ok(object.class().name.clone());
    }
    let class = scope.ok_or_else(|| cx.error("get_class() without arguments must be called from within a class"))?;
    cx.deprecated("Calling get_class() without arguments is deprecated").map(|()| class.name.clone())
}

/// @php get_parent_class(mixed $object_or_class = UNKNOWN): string|false
/// @effects user any_class
pub fn get_parent_class(cx: &Context, scope: Scope, value: Option<&Value>) -> Result<Value> {
    let class = match value {
        Some(value) => Some(valid_subject(cx, value)?),
        None => cx.deprecated("Calling get_parent_class() without arguments is deprecated").map(|()| scope)?,
    };
    Ok(Value::or_false(class.and_then(|class| class.parent).map(|parent| parent.name)))
}

/// The classes of both arguments of `is_a`.
fn relatives(
    cx: &Context,
    value: &Value,
    other: &Str,
    allow_string: bool,
) -> Result<Option<(&'static Class, &'static Class)>> {
    let class = if value.is_obj() || (allow_string && value.is_str()) { subject(cx, value, true)? } else { None };
    Ok(class.zip(cx.find_class(other)))
}

/// @php is_a(mixed $object_or_class, string $class, bool $allow_string = false): bool
/// @effects user any_class
pub fn is_a(cx: &Context, value: &Value, class: &Str, allow_string: bool) -> Result<bool> {
    Ok(relatives(cx, value, class, allow_string)?.is_some_and(|(class, other)| class.is_a(other)))
}

/// @php is_subclass_of(mixed $object_or_class, string $class, bool $allow_string = true): bool
/// @effects user any_class
pub fn is_subclass_of(cx: &Context, value: &Value, class: &Str, allow_string: bool) -> Result<bool> {
    Ok(relatives(cx, value, class, allow_string)?.is_some_and(|(class, other)| class != other && class.is_a(other)))
}

/// The names that `list` gives for the class, each under itself.
fn related(cx: &Context, value: &Value, autoload: bool, list: fn(&'static Class) -> Vec<Str>) -> Result<Value> {
    let Some(class) = subject(cx, value, autoload)? else {
        let (name, loaded) =
            (value.as_str().cloned().unwrap_or_default(), if autoload { " and could not be loaded" } else { "" });
        return cx.warn_in_function(format_args!("Class {name} does not exist{loaded}")).map(|()| Value::FALSE);
    };
    let mut names = Arr::new();
    list(class).iter().for_each(|name| names.insert(name.into(), name.into()));
    Ok(names.into())
}

/// @php class_implements(mixed $object_or_class, bool $autoload = true): array|false
/// @returns array<string, string>|false
/// @effects user any_class
pub fn class_implements(cx: &Context, value: &Value, autoload: bool) -> Result<Value> {
    related(cx, value, autoload, |class| class.interfaces.iter().map(|interface| interface.name.clone()).collect())
}

/// @php class_parents(mixed $object_or_class, bool $autoload = true): array|false
/// @returns array<string, string>|false
/// @effects user any_class
pub fn class_parents(cx: &Context, value: &Value, autoload: bool) -> Result<Value> {
    related(cx, value, autoload, |class| class.lineage().skip(1).map(|parent| parent.name.clone()).collect())
}

/// @php class_uses(mixed $object_or_class, bool $autoload = true): array|false
/// @returns array<string, string>|false
/// @effects user any_class
pub fn class_uses(cx: &Context, value: &Value, autoload: bool) -> Result<Value> {
    related(cx, value, autoload, |class| {
        class.traits.iter().filter(|_| !class.is(Class::PRELUDE)).map(|name| (*name).into()).collect()
    })
}

/// Whether PHP's own class would have this method too.
pub(super) fn is_listed(method: &Function) -> bool {
    let is_hook =
        matches!(method.name, "__toArray" | "__compare" | "__offsetRef" | "__foreach" | "__destruct" | "__call");
    !method.is_internal() || !(is_hook || method.is(Function::PRIVATE) || method.name.starts_with("__tine"))
}

/// @php method_exists(mixed $object_or_class, string $method): bool
/// @effects user any_class lists_methods
pub fn method_exists(cx: &Context, value: &Value, name: &Str) -> Result<bool> {
    let Some(class) = subject(cx, value, true)? else { return Ok(false) };
    Ok(match class.method_by_str(name) {
        Some(method) => {
            is_listed(method) && (value.is_obj() || !method.is(Function::PRIVATE) || method.class == Some(class))
        }
        None => name.eq_ignore_ascii_case(b"__invoke") && class.is_named("Closure"),
    })
}

/// @php get_class_methods(mixed $object_or_class): array
/// @returns array<int, string>
/// @effects user any_class lists_methods
pub fn get_class_methods(cx: &Context, scope: Scope, value: &Value) -> Result<Arr> {
    let methods = valid_subject(cx, value)?.methods.iter();
    Ok(methods.filter(|method| is_listed(method) && can_call(method, scope)).map(|method| method.name).collect())
}

/// @php property_exists(mixed $object_or_class, string $property): bool
/// @effects user any_class
pub fn property_exists(cx: &Context, value: &Value, name: &Str) -> Result<bool> {
    let Some(class) = subject(cx, value, true)? else { return Ok(false) };
    let is_own = |property: &Property| {
        !property.is(Property::HIDDEN) && (!property.is(Property::PRIVATE) || property.class == class)
    };
    Ok(class.property(name).or(class.static_property(name)).is_some_and(is_own)
        || value.as_obj().and_then(Obj::listed_dynamic).is_some_and(|dynamic| dynamic.contains(name.into())))
}

/// @php get_object_vars(object $object): array
/// @effects objects
pub fn get_object_vars(cx: &Context, scope: Scope, object: &Obj) -> Result<Arr> {
    object.visible_properties(cx, scope)
}

/// @php get_mangled_object_vars(object $object): array
/// @effects objects
pub fn get_mangled_object_vars(cx: &Context, object: &Obj) -> Arr {
    object.mangled_properties(cx)
}

/// The defaults of the instance and static properties that `wanted` picks. One with no default gets
/// `uninitialized`, unless that is `Undef`.
pub(super) fn default_properties(
    cx: &Context,
    class: &'static Class,
    uninitialized: &Value,
    wanted: &dyn Fn(&Property) -> bool,
) -> Result<Arr> {
    let (sample, mut defaults) = (super::instance::sample(cx, class)?, Arr::new());
    for property in class.properties.iter().chain(class.static_properties) {
        let value = match property.init {
            _ if property.is(Property::HIDDEN | Property::VIRTUAL) || !wanted(property) => continue,
            _ if !property.is(Property::STATIC) => sample.slot(property.slot as usize).get(),
            Some(init) => static_property_slot(cx, property).and_then(|_| init(cx))?,
            None if property.hint.is_declared() => Value::UNDEF,
            None => Value::NULL,
        };
        let value = if value.is_undef() { uninitialized.clone() } else { value };
        if !value.is_undef() {
            defaults.insert(property.name.into(), value);
        }
    }
    Ok(defaults)
}

/// @php get_class_vars(string $class): array
/// @effects user any_class
pub fn get_class_vars(cx: &Context, scope: Scope, name: &Str) -> Result<Arr> {
    let invalid = || cx.argument_error("TypeError", 1, format_args!("must be a valid class name, {name} given"));
    let class = cx.load_class(name)?.ok_or_else(invalid)?;
    let is_shadowed = |property: &Property| class.property(property.name).is_some_and(|it| !std::ptr::eq(it, property));
    default_properties(cx, class, &Value::NULL, &|property| {
        is_visible(property.flags, property.class, scope) && !is_shadowed(property)
    })
}

/// @php spl_object_id(object $object): int
/// @returns int<1, 536870912>
/// @effects sees_lifetimes
#[inline]
pub fn spl_object_id(object: &Obj) -> i64 {
    object.id()
}

/// @php spl_object_hash(object $object): string
/// @effects sees_lifetimes
pub fn spl_object_hash(object: &Obj) -> Str {
    format!("{:016x}{:016x}", object.id(), 0).into()
}

/// @php spl_autoload_register(?callable $callback = null, bool $throw = true, bool $prepend = false): bool
/// @effects user
pub fn spl_autoload_register(cx: &Context, callback: Option<&Callable>, throw: bool, prepend: bool) -> Result<bool> {
    if !throw {
        let ignored = "Argument #2 ($do_throw) has been ignored, spl_autoload_register() will always throw";
        cx.report_in_function(super::diagnostics::E_NOTICE, &ignored)?;
    }
    if callback.is_some_and(|it| it.target().is_internal() && it.target().name == "spl_autoload_call") {
        return Err(cx.argument_error("ValueError", 1, "must not be the spl_autoload_call() function"));
    }
    let callback = callback
        .ok_or_else(|| cx.argument_error("ValueError", 1, "cannot be null: spl_autoload() is not supported"))?;
    let mut autoloaders = cx.state::<Declarations>().autoloaders.borrow_mut();
    if !autoloaders.iter().any(|known| known.same(callback)) {
        let index = if prepend { 0 } else { autoloaders.len() };
        autoloaders.insert(index, callback.clone());
    }
    Ok(true)
}

/// @php __tine_autoload_last(callable $callback): void
/// @effects user
pub fn autoload_last(cx: &Context, callback: &Callable) {
    cx.state::<Declarations>().last_autoloader.replace(Some(callback.clone()));
}

/// @php __tine_require_class(string $class): void
/// @effects user
pub fn require_class(cx: &Context, class: &Str) -> Result<()> {
    cx.class_named(class).map(drop)
}

/// @php spl_autoload_unregister(callable $callback): bool
/// @effects user
pub fn spl_autoload_unregister(cx: &Context, callback: &Callable) -> bool {
    let mut autoloaders = cx.state::<Declarations>().autoloaders.borrow_mut();
    autoloaders.iter().position(|known| known.same(callback)).map(|index| autoloaders.remove(index)).is_some()
}

/// @php spl_autoload_functions(): array
pub fn spl_autoload_functions(cx: &Context) -> Arr {
    cx.state::<Declarations>().autoloaders.borrow().iter().map(Callable::to_value).collect()
}

/// @php spl_autoload_call(string $class): void
/// @effects user any_class
pub fn spl_autoload_call(cx: &Context, class: &Str) -> Result<()> {
    cx.run_autoloaders(class).map(drop)
}
