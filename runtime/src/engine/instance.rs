//! `new`, `clone`, `instanceof` and the object cast, for classes known only at run time.

use super::callable::can_call;
use super::class::{scope_name, visibility_name};
use super::object::GENERATOR;
use super::property::Reinitializable;
use crate::convert::{type_name, value_name};
use crate::{Arr, Class, Context, Obj, Property, Result, Scope, Str, Throw, Value, View};

/// `new` up to the constructor: the checks, the defaults, and a `Throwable`'s position.
pub fn instantiate(cx: &Context, class: &'static Class) -> Result<Obj> {
    if class.is(Class::INTERFACE | Class::TRAIT | Class::ENUM) {
        return Err(cx.error(format_args!("Cannot instantiate {} {class}", class.kind_name())));
    }
    if class.is(Class::ABSTRACT) {
        return Err(cx.error(format_args!("Cannot instantiate abstract class {class}")));
    }
    match class.name.as_bytes() {
        b"Closure" => return Err(cx.error("Instantiation of class Closure is not allowed")),
        b"Generator" => {
            return Err(
                cx.error("The \"Generator\" class is reserved for internal use and cannot be manually instantiated")
            );
        }
        _ => {}
    }
    let object = Obj::blank(cx, class);
    if let Some(init) = class.init {
        cx.keeping_position(|| init(cx, &object)).inspect_err(|_| object.cancel_destructor())?;
    }
    if class.is_throwable() {
        cx.init_throwable(&object);
    }
    Ok(object)
}

/// Completes a new object whose constructor will not run: the defaults leave its promoted properties to that.
pub fn unconstructed(object: Obj) -> Obj {
    let promoted = object.class().properties.iter().filter(|it| it.is(Property::PROMOTED) && !it.is(Property::VIRTUAL));
    promoted.filter(|it| !it.hint.is_declared()).for_each(|it| object.slot(it.slot as usize).set(Value::NULL));
    object
}

/// An object that has its defaults, and no destructor.
pub(super) fn sample(cx: &Context, class: &'static Class) -> Result<Obj> {
    let sample = Obj::blank(cx, class);
    sample.cancel_destructor();
    class.init.filter(|_| class.slot_count > 0).map_or(Ok(()), |init| init(cx, &sample)).map(|()| unconstructed(sample))
}

/// The class in `new $value`, `$value::name()` and the like.
pub fn class_of(cx: &Context, value: &Value) -> Result<&'static Class> {
    match value.view() {
        View::Obj(object) => Ok(object.class().reported()),
        View::Str(name) => cx.class_named(&name.clone()),
        _ => value.as_class().ok_or_else(|| cx.error("Class name must be a valid object or a string")),
    }
}

/// `$value::class`.
pub fn class_name_of(cx: &Context, value: &Value) -> Result<Str> {
    match value.as_obj() {
        Some(object) => Ok(object.class().name.clone()),
        None => Err(cx.type_error(format_args!("Cannot use \"::class\" on {}", value_name(value)))),
    }
}

/// `$value instanceof $class`.
pub fn instance_of(cx: &Context, value: &Value, class: &Value) -> Result<bool> {
    let object = value.as_obj();
    match class.as_str() {
        Some(name) => {
            let is_named = |class: &'static Class| {
                class.is_named(name.strip_prefix(b"\\").unwrap_or(name))
                    || cx.find_alias(name).is_some_and(|it| class.is_a(it))
            };
            Ok(object.is_some_and(|object| is_named(object.class())))
        }
        None => class_of(cx, class).map(|class| object.is_some_and(|object| object.class().is_a(class))),
    }
}

/// `clone $value`.
pub fn clone_object(cx: &Context, value: &Value, scope: Scope) -> Result<Obj> {
    let Some(object) = value.as_obj() else {
        let given = value_name(value);
        return Err(cx.type_error(format_args!("clone(): Argument #1 ($object) must be of type object, {given} given")));
    };
    let class = object.class();
    let hook = class.tables().clone;
    // A prelude class refuses cloning with a private `__clone`.
    let refuses = hook.is_some_and(|hook| hook.is_internal() && !can_call(hook, None));
    if refuses || class.is(Class::ENUM) || class.is_throwable() || object.has_flag(GENERATOR) {
        return Err(cx.error(format_args!("Trying to clone an uncloneable object of class {class}")));
    }
    if object.is_lazy()
        && let Some(instance) = Some(object.initialized(cx)?).filter(|instance| !instance.same(object))
    {
        return object.proxy_for(cx, || clone_object(cx, &instance.into(), scope));
    }
    let Some(hook) = hook else { return Ok(object.shallow_copy(cx)) };
    if !can_call(hook, scope) {
        return Err(cx.error(format_args!(
            "Call to {} method {hook}() from {}",
            visibility_name(hook.flags),
            scope_name(scope)
        )));
    }
    let copy = object.shallow_copy(cx);
    reinitializing(cx, &copy, || copy.call_method(cx, hook, []).map(drop))?;
    Ok(copy)
}

/// `clone($value, $properties)`.
pub fn clone_with(cx: &Context, value: &Value, properties: &Arr, scope: Scope) -> Result<Obj> {
    if properties.slots().any(|(_, slot)| slot.copy_slot().is_reference()) {
        return Err(cx.error("Cannot assign by reference when cloning with updated properties"));
    }
    let copy = clone_object(cx, value, scope)?;
    let write = |(key, value): (crate::Key<'_>, &Value)| {
        crate::write_property(cx, &(&copy).into(), &key.to_str(), scope, value.clone()).map(drop)
    };
    reinitializing(cx, &copy, || properties.iter().try_for_each(write))?;
    Ok(copy)
}

/// While `body` runs, each readonly property can be written once more.
fn reinitializing(cx: &Context, object: &Obj, body: impl FnOnce() -> Result<()>) -> Result<()> {
    let open = &cx.state::<Reinitializable>().0;
    let readonly = object.class().properties.iter().filter(|property| property.is(Property::READONLY));
    open.borrow_mut().extend(readonly.map(|property| (object.id(), property.slot)));
    let result = body();
    open.borrow_mut().retain(|(id, _)| *id != object.id());
    result
}

/// `(object)$value`.
pub fn to_object(cx: &Context, value: &Value) -> Result<Obj> {
    let mut properties = Arr::new();
    match value.view() {
        View::Obj(object) => return Ok(object.clone()),
        View::Arr(array) => properties = array.clone(),
        View::Null => {}
        View::Float(number) if number.is_nan() => {
            crate::convert::warn_nan(cx, "object")?;
            properties.put("scalar", number)
        }
        _ => properties.put("scalar", value),
    }
    Obj::from_array(cx, properties)
}

/// No arm of a `match` took `value`.
#[cold]
pub fn unhandled_match(cx: &Context, value: &Value) -> Throw {
    let is_case = value.as_obj().is_some_and(|object| object.class().is(Class::ENUM));
    let is_shown = (is_case || value.tag() <= crate::Tag::Str) && !cx.ini_flag("zend.exception_ignore_args");
    let shown = if is_shown {
        super::recorded::abbreviated(cx, value).to_string()
    } else {
        format!("of type {}", type_name(value))
    };
    cx.throw("UnhandledMatchError", format_args!("Unhandled match case {shown}"))
}

impl Obj {
    /// A `stdClass` with these properties.
    pub fn from_array(cx: &Context, properties: Arr) -> Result<Obj> {
        let object = Obj::blank(cx, cx.class_named(b"stdClass")?);
        if !properties.is_empty() {
            object.change_dynamic(|dynamic| *dynamic = properties);
        }
        Ok(object)
    }

    /// `new Class(arguments)` for a built-in.
    pub fn create<const N: usize>(cx: &Context, class: &str, arguments: [Value; N]) -> Result<Obj> {
        let object = instantiate(cx, cx.class_named(class.as_bytes())?)?;
        if let Some(constructor) = object.class().tables().construct {
            object.call_method(cx, constructor, arguments).inspect_err(|_| object.cancel_destructor())?;
        }
        Ok(object)
    }

    /// `clone`, without the checks and `__clone`.
    pub fn shallow_copy(&self, cx: &Context) -> Obj {
        let copy = Obj::blank(cx, self.class());
        for (index, (to, from)) in copy.slots().iter().zip(self.slots()).enumerate() {
            if from.peek().is_reference() {
                copy.copy_reference(index, from.peek());
            } else {
                to.set(from.peek().clone());
            }
        }
        if let Some(dynamic) = self.dynamic() {
            copy.change_dynamic(|own| *own = dynamic.clone());
        }
        copy
    }

    #[cold]
    fn copy_reference(&self, index: usize, original: &Value) {
        let mut copy = original.copy_slot();
        match self.class().property_at(index) {
            Some(property) => _ = copy.as_reference().inspect(|shared| shared.add_guard(property)),
            // A closure's variable stays a reference, if only one of its own.
            None => drop(copy.make_reference()),
        }
        self.slot(index).set(copy);
    }
}
