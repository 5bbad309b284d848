//! What the prelude's Reflection classes ask of the compiled descriptors. Classes are passed by name.

use super::classes::{default_properties, is_listed};
use super::closure;
use crate::{
    Arr, At, Callable, Class, ClassConstant, Context, Function, Obj, Parameter, Property, Result, Str, Value, View,
    instantiate, read_property, read_static_property, write_property,
};
use crate::{Place, Root};

/// The flags that have the values of Reflection's `IS_` constants.
const MEMBER_MODIFIERS: u32 = 0xff;
const IS_PUBLIC: u32 = 1;

fn record<const N: usize>(fields: [(&str, Value); N]) -> Arr {
    let mut array = Arr::hash_with_capacity(N);
    fields.into_iter().for_each(|(name, value)| array.put(name, value));
    array
}

fn modifiers(flags: u32) -> Value {
    i64::from(if flags & (Property::PROTECTED | Property::PRIVATE) == 0 { flags | IS_PUBLIC } else { flags }).into()
}

fn file(cx: &Context, at: At) -> Value {
    Value::or_false((!at.is_internal()).then(|| cx.file_name(at)))
}

fn line(at: At) -> Value {
    Value::or_false((!at.is_internal()).then(|| i64::from(at.line())))
}

fn failure(cx: &Context, message: String) -> crate::Throw {
    cx.throw("ReflectionException", message)
}

fn describe_property(property: &Property) -> Arr {
    let shown = MEMBER_MODIFIERS | Property::VIRTUAL | Property::PROTECTED_SET | Property::PRIVATE_SET;
    let is_public_readonly = property.is(Property::READONLY)
        && !property.is(Property::PROTECTED | Property::PRIVATE | Property::PRIVATE_SET);
    let implied = if is_public_readonly { Property::PROTECTED_SET } else { 0 };
    let implied = implied | if property.is(Property::PRIVATE_SET) { Property::FINAL } else { 0 };
    let is_abstract = [property.get, property.set].iter().flatten().any(|hook| hook.is(Function::ABSTRACT));
    let implied = implied | if is_abstract { Function::ABSTRACT } else { 0 };
    let hooks =
        [("get", property.get), ("set", property.set)].into_iter().filter_map(|(kind, hook)| hook.map(|_| kind));
    record([
        ("class", property.class.name.into()),
        ("modifiers", modifiers(property.flags & shown | implied)),
        ("type", property.hint.text.into()),
        ("promoted", property.is(Property::PROMOTED).into()),
        ("hooks", hooks.collect::<Arr>().into()),
    ])
}

/// @php __tine_reflect_class(object|string $class): array
/// @effects user any_class lists_methods any_constant
/// @uses ReflectionException
pub fn reflect_class(cx: &Context, subject: &Value) -> Result<Arr> {
    let class = match subject.view() {
        View::Str(name) => {
            let missing = || {
                cx.throw_with_code(
                    "ReflectionException",
                    Str::message(format_args!("Class \"{name}\" does not exist")),
                    -1,
                )
            };
            cx.load_class(name)?.ok_or_else(missing)?
        }
        _ => crate::class_of(cx, subject)?,
    };
    let is_inherited_private = |flags: u32, owner: &Class| flags & Property::PRIVATE != 0 && owner != class;
    let (mut methods, mut properties, mut constants) = (Arr::new(), Arr::new(), Arr::new());
    for method in class.methods.iter().filter(|method| is_listed(method)) {
        let is_inherited = method.is(Function::PRIVATE) && method.class != Some(class);
        // No filter matches 0, but the method can still be asked for by name.
        let flags = if is_inherited { 0i64.into() } else { modifiers(method.flags & MEMBER_MODIFIERS) };
        methods.put(&method.name.to_ascii_lowercase(), flags);
    }
    for owner in class.lineage() {
        for property in
            class.properties.iter().chain(class.static_properties).filter(|property| property.class == owner)
        {
            if !property.is(Property::HIDDEN) && !is_inherited_private(property.flags, owner) {
                properties.insert(property.name.into(), describe_property(property).into());
            }
        }
    }
    for constant in class.constants.iter().filter(|constant| !is_inherited_private(constant.flags, constant.class)) {
        let (flags, is_case) = (constant.flags & !ClassConstant::CASE, constant.flags & ClassConstant::CASE != 0);
        let fields = [("class", constant.class.name.into()), ("modifiers", modifiers(flags)), ("case", is_case.into())];
        constants.put(constant.name, record(fields));
    }
    let traits = class.traits.iter().filter(|_| !class.is(Class::PRELUDE));
    Ok(record([
        ("name", class.name.into()),
        ("kind", class.kind_name().into()),
        ("abstract", class.is(Class::ABSTRACT).into()),
        ("final", class.is(Class::FINAL | Class::ENUM).into()),
        ("readonly", class.is(Class::READONLY).into()),
        ("anonymous", class.is(Class::ANONYMOUS).into()),
        ("internal", class.is(Class::PRELUDE).into()),
        ("file", file(cx, class.at)),
        ("line", line(class.at)),
        ("parent", class.parent.map(|parent| parent.name).into()),
        ("interfaces", class.interfaces.iter().map(|interface| interface.name).collect::<Arr>().into()),
        ("traits", traits.copied().collect::<Arr>().into()),
        ("methods", methods.into()),
        ("properties", properties.into()),
        ("constants", constants.into()),
    ]))
}

/// By its name, as `$total::get`.
fn find_hook(class: &'static Class, name: &[u8]) -> Option<&'static Function> {
    let mut hooks = class.properties.iter().flat_map(|property| [property.get, property.set]).flatten();
    hooks.find(|hook| hook.name.as_bytes() == name)
}

/// `function` is a closure, a name, or `[class, method]`.
fn find_function(cx: &Context, function: &Value) -> Result<&'static Function> {
    let text = |index| function.as_arr()?.get_int(index)?.as_str().cloned();
    match (function.view(), text(0).zip(text(1))) {
        (View::Obj(object), _) if let Some(body) = closure::body(object) => Ok(body),
        (View::Str(name), _) => {
            cx.find_function(name).ok_or_else(|| failure(cx, format!("Function {name}() does not exist")))
        }
        (_, Some((class, name))) => {
            let class =
                cx.load_class(&class)?.ok_or_else(|| failure(cx, format!("Class \"{class}\" does not exist")))?;
            class
                .method(&name)
                .filter(|method| is_listed(method))
                .or_else(|| find_hook(class, &name))
                .ok_or_else(|| failure(cx, format!("Method {class}::{name}() does not exist")))
        }
        _ => Err(failure(cx, "Expected a function or a method".into())),
    }
}

/// @php __tine_reflect_function(mixed $function): array
/// @effects user any_class lists_methods any_function
/// @uses ReflectionException
pub fn reflect_function(cx: &Context, subject: &Value) -> Result<Arr> {
    let function = find_function(cx, subject)?;
    let describe = |parameter: &Parameter| {
        record([
            ("name", parameter.name.into()),
            ("type", parameter.hint.text.into()),
            ("by_ref", parameter.is(Parameter::BY_REF).into()),
            ("variadic", parameter.is(Parameter::VARIADIC).into()),
            ("promoted", parameter.is(Parameter::PROMOTED).into()),
        ])
    };
    let closure = subject.as_obj();
    let slot = |index| closure.map(|closure| closure.slot(index).get()).unwrap_or_default();
    Ok(record([
        ("name", function.name.into()),
        ("class", function.class.map(|class| class.name).into()),
        ("modifiers", modifiers(function.flags & MEMBER_MODIFIERS)),
        ("internal", function.is_internal().into()),
        ("closure", function.is(Function::CLOSURE).into()),
        ("generator", function.is(Function::GENERATOR).into()),
        ("returns_ref", function.is(Function::RETURNS_REF).into()),
        ("returns", if function.name.ends_with("::set") { "void" } else { function.returns.text }.into()),
        ("file", file(cx, function.at)),
        ("line", line(function.at)),
        ("required", function.required_count().into()),
        ("parameters", function.parameters.iter().map(describe).collect::<Arr>().into()),
        ("this", slot(Class::CLOSURE_THIS)),
        ("scope", slot(Class::CLOSURE_SCOPE).as_class().map(|class| class.name).into()),
        ("called", slot(Class::CLOSURE_CALLED).as_class().map(|class| class.name).into()),
        ("variables", closure.map(closure::variables).unwrap_or_default().into()),
    ]))
}

/// @php __tine_reflect_default(mixed $function, int $position): mixed
/// @effects user
/// @uses ReflectionException
pub fn reflect_default(cx: &Context, function: &Value, position: i64) -> Result<Value> {
    let default =
        find_function(cx, function)?.parameters.get(position as usize).and_then(|parameter| parameter.default);
    default.ok_or_else(|| failure(cx, "Internal error: Failed to retrieve the default value".into()))?(cx)
}

/// A closure of exactly this method, whatever its visibility.
///
/// @php __tine_reflect_closure(string $class, string $method, ?object $object): Closure
/// @effects user any_class any_method
/// @uses ReflectionException
pub fn reflect_closure(cx: &Context, class: &Str, name: &Str, object: Option<&Obj>) -> Result<Obj> {
    let method = find_function(cx, &Arr::list([class.into(), name.into()]).into())?;
    let receiver = match object {
        _ if method.is(Function::ABSTRACT) => {
            return Err(failure(cx, format!("Trying to invoke abstract method {method}()")));
        }
        _ if method.is(Function::STATIC) => Value::class(cx.class_named(class)?),
        Some(object) if method.class.is_some_and(|owner| object.class().is_a(owner)) => object.into(),
        Some(_) => {
            return Err(failure(cx, "Given object is not an instance of the class this method was declared in".into()));
        }
        None => return Err(failure(cx, format!("Trying to invoke non static method {method}() without an object"))),
    };
    Callable::new(method, receiver).to_closure(cx)
}

/// @php __tine_reflect_instance(string $class): object
/// @effects user any_class
pub fn reflect_instance(cx: &Context, class: &Str) -> Result<Obj> {
    instantiate(cx, cx.class_named(class)?).map(super::instance::unconstructed)
}

/// @php __tine_reflect_defaults(string $class): array
/// @effects user any_class
pub fn reflect_defaults(cx: &Context, class: &Str) -> Result<Arr> {
    let class = cx.class_named(class)?;
    default_properties(cx, class, &Value::UNDEF, &|property| property.class == class || !property.is(Property::PRIVATE))
}

/// @php __tine_reflect_constant(string $class, string $name): mixed
/// @effects user any_class any_constant
pub fn reflect_constant(cx: &Context, class: &Str, name: &Str) -> Result<Value> {
    let class = cx.class_named(class)?;
    crate::class_constant(cx, class, name, Some(class))
}

/// The class itself, except that the hidden state of the prelude stays out of reach.
fn scope_for(class: &'static Class, name: &Str) -> crate::Scope {
    Some(class).filter(|_| !class.property(name).is_some_and(|property| property.is(Property::HIDDEN)))
}

/// Reads a property as its own class would; with no object, a static one.
///
/// @php __tine_reflect_read(string $class, string $name, ?object $object): mixed
/// @effects user any_class
pub fn reflect_read(cx: &Context, class: &Str, name: &Str, object: Option<&Obj>) -> Result<Value> {
    let class = cx.class_named(class)?;
    match object {
        Some(object) => read_property(cx, &object.settle_trace(cx).into(), name, scope_for(class, name)),
        None => read_static_property(cx, class, name, Some(class)),
    }
}

/// @php __tine_reflect_write(string $class, string $name, ?object $object, mixed $value): void
/// @effects user any_class
pub fn reflect_write(cx: &Context, class: &Str, name: &Str, object: Option<&Obj>, value: Value) -> Result<()> {
    let class = cx.class_named(class)?;
    match object {
        Some(object) => write_property(cx, &object.settle_trace(cx).into(), name, scope_for(class, name), value),
        None => Place::new(Root::Static(class, name, Some(class)), &[]).assign(cx, value),
    }
    .map(drop)
}

/// A property that has a slot, with the object that has the slot.
fn backed(cx: &Context, class: &Str, name: &Str, object: &Obj) -> Result<(Obj, &'static Property)> {
    let found =
        cx.class_named(class)?.property(name).filter(|property| object.settle_trace(cx).class().is_a(property.class));
    let missing = || failure(cx, "Given object is not an instance of the class this property was declared in".into());
    let property = found.filter(|property| !property.is(Property::VIRTUAL)).ok_or_else(missing)?;
    let is_lazy = super::lazy::is_lazy(object.slot(property.slot as usize));
    Ok((if is_lazy { object.initialized(cx)? } else { object.clone() }, property))
}

/// @php __tine_reflect_raw_read(string $class, string $name, object $object): mixed
/// @effects user any_class
/// @uses ReflectionException
pub fn reflect_raw_read(cx: &Context, class: &Str, name: &Str, object: &Obj) -> Result<Value> {
    let (object, property) = backed(cx, class, name, object)?;
    let value = object.slot(property.slot as usize).get();
    if value.is_undef() { Err(crate::uninitialized_property(cx, property)) } else { Ok(value) }
}

/// @php __tine_reflect_raw_write(string $class, string $name, object $object, mixed $value): void
/// @effects user any_class
/// @uses ReflectionException
pub fn reflect_raw_write(cx: &Context, class: &Str, name: &Str, object: &Obj, value: Value) -> Result<()> {
    let (object, property) = backed(cx, class, name, object)?;
    super::property::write_slot(cx, &object, property, Some(property.class), value).map(drop)
}

/// @php __tine_reflect_initialized(string $class, string $name, ?object $object): bool
/// @effects user any_class
pub fn reflect_initialized(cx: &Context, class: &Str, name: &Str, object: Option<&Obj>) -> Result<bool> {
    let class = cx.class_named(class)?;
    let is_lazy = |object: &&Obj| {
        let declared = class.property(name).filter(|it| !it.is(Property::VIRTUAL) && object.class().is_a(class));
        declared.is_none_or(|it| super::lazy::is_lazy(object.slot(it.slot as usize)))
    };
    let real = object.filter(is_lazy).map(|object| object.initialized(cx)).transpose()?;
    let object = real.as_ref().or(object);
    Ok(
        match (
            object.filter(|object| object.class().is_a(class) || real.is_some()),
            class.property(name),
            class.static_property(name),
        ) {
            (_, _, Some(property)) => !crate::static_property_slot(cx, property)?.peek().is_undef(),
            (Some(object), Some(property), _) => {
                property.is(Property::VIRTUAL) || !object.slot(property.slot as usize).peek().is_undef()
            }
            (object, ..) => object.and_then(Obj::listed_dynamic).is_some_and(|dynamic| dynamic.contains(name.into())),
        },
    )
}
