//! Declared types, and the coercions that PHP allows towards them.

use super::exception::argument_name;
use crate::convert::{self, Number, value_name};
use crate::{At, Callable, Class, Context, Function, Property, Result, Scope, Tag, Throw, Value, View};

/// Written as `Hint::new(Hint::INT | Hint::NULL, "?int")` or `Hint { classes: &[..], ..Hint::new(0, "A") }`.
#[derive(Clone, Copy)]
pub struct Hint {
    pub kinds: u32,
    /// An instance of any of these passes. `self` and `parent` are resolved.
    pub classes: &'static [ClassRef],
    /// So does an instance of all the classes of any of these.
    pub intersections: &'static [&'static [ClassRef]],
    /// As PHP prints it; empty if no type is declared.
    pub text: &'static str,
}

#[derive(Clone, Copy)]
pub enum ClassRef {
    Known(&'static Class),
    Named(&'static str),
}

impl ClassRef {
    fn includes(self, class: &'static Class) -> bool {
        match self {
            ClassRef::Known(known) => class.is_a(known),
            ClassRef::Named(name) => class.is_named(name),
        }
    }
}

impl Hint {
    pub const NULL: u32 = 1 << Tag::Null as u32;
    pub const FALSE: u32 = 1 << Tag::False as u32;
    pub const TRUE: u32 = 1 << Tag::True as u32;
    pub const BOOL: u32 = Hint::FALSE | Hint::TRUE;
    pub const INT: u32 = 1 << Tag::Int as u32;
    pub const FLOAT: u32 = 1 << Tag::Float as u32;
    pub const STRING: u32 = 1 << Tag::Str as u32;
    pub const ARRAY: u32 = 1 << Tag::Arr as u32;
    pub const OBJECT: u32 = 1 << Tag::Obj as u32;
    pub const RESOURCE: u32 = 1 << Tag::Resource as u32;
    const SCALAR: u32 = Hint::BOOL | Hint::INT | Hint::FLOAT | Hint::STRING;
    pub const MIXED: u32 = Hint::NULL | Hint::SCALAR | Hint::ARRAY | Hint::OBJECT | Hint::RESOURCE;
    pub const CALLABLE: u32 = 1 << 16;
    pub const ITERABLE: u32 = 1 << 17;
    pub const STATIC: u32 = 1 << 18;
    pub const VOID: u32 = 1 << 19;
    pub const NEVER: u32 = 1 << 20;

    /// No declared type.
    pub const NONE: Hint = Hint::new(Hint::MIXED, "");

    pub const fn new(kinds: u32, text: &'static str) -> Hint {
        Hint { kinds, classes: &[], intersections: &[], text }
    }

    pub const fn is_declared(&self) -> bool {
        !self.text.is_empty()
    }

    /// Whether any of `kinds` is allowed.
    #[inline(always)]
    pub const fn has(&self, kinds: u32) -> bool {
        self.kinds & kinds != 0
    }

    #[inline(always)]
    fn has_tag(&self, value: &Value) -> bool {
        self.has(1 << value.tag() as u32)
    }

    /// Whether the value passes as it is, `callable` and `static` aside.
    pub fn accepts(&self, value: &Value) -> bool {
        let Some(class) = value.as_obj().map(|object| object.class()) else {
            return self.has_tag(value) || (value.is_arr() && self.has(Hint::ITERABLE));
        };
        self.has(Hint::OBJECT)
            || self.classes.iter().any(|allowed| allowed.includes(class))
            || self.intersections.iter().any(|all| all.iter().all(|allowed| allowed.includes(class)))
            || (self.has(Hint::ITERABLE) && class.is_traversable())
    }

    /// The value as this type, if PHP lets it be.
    pub(super) fn coerce(&self, cx: &Context, value: &Value, strict: bool, scope: Scope) -> Result<Option<Value>> {
        if self.accepts(value) || (self.has(Hint::CALLABLE) && Callable::resolve(cx, value, scope)?.is_ok()) {
            return Ok(Some(value.clone()));
        }
        match value.view() {
            View::Int(number) if self.has(Hint::FLOAT) => Ok(Some((number as f64).into())),
            _ if strict => Ok(None),
            View::Obj(object) if self.has(Hint::STRING) => Ok(object.to_str(cx)?.map(Value::from)),
            View::Bool(_) | View::Int(_) | View::Float(_) | View::Str(_) => self.coerce_scalar(cx, value),
            _ => Ok(None),
        }
    }

    /// PHP tries int, float, string and bool, in that order.
    fn coerce_scalar(&self, cx: &Context, value: &Value) -> Result<Option<Value>> {
        let number = match value.view() {
            View::Str(text) => convert::parse_numeric(text),
            View::Float(number) => Some(Number::Float(number)),
            _ => Some(Number::Int(value.bits() as i64)),
        };
        Ok(Some(match number {
            Some(Number::Int(number)) if self.has(Hint::INT) => number.into(),
            Some(number) if self.has(Hint::FLOAT) => number.to_f64().into(),
            Some(Number::Float(number)) if self.has(Hint::INT) && convert::fits_int(number) => match value.as_str() {
                Some(text) if number.fract() != 0.0 => {
                    cx.deprecated(format_args!(
                        "Implicit conversion from float-string \"{text}\" to int loses precision"
                    ))?;
                    (number as i64).into()
                }
                _ => convert::implicit_int(cx, number)?.into(),
            },
            _ if self.has(Hint::STRING) => convert::to_str(cx, value)?.into(),
            _ if self.kinds & Hint::BOOL == Hint::BOOL => convert::cast_to_bool(cx, cx.position(), value)?.into(),
            _ => return Ok(None),
        }))
    }
}

/// Checks and converts the plain value of the argument at `index` (from 0; past the last for a variadic's elements).
/// `caller` decides strictness. `callable` is only checked.
#[inline(always)]
pub fn coerce_argument(
    cx: &Context,
    value: Value,
    function: &'static Function,
    index: usize,
    caller: At,
) -> Result<Value> {
    match function.parameters.get(index) {
        Some(parameter) if parameter.hint.has_tag(&value) => Ok(value),
        _ => convert_argument(cx, value, function, index, caller),
    }
}

#[inline(never)]
fn convert_argument(
    cx: &Context,
    value: Value,
    function: &'static Function,
    index: usize,
    caller: At,
) -> Result<Value> {
    let Some(parameter) = function.parameter_at(index).filter(|parameter| !parameter.hint.accepts(&value)) else {
        return Ok(value);
    };
    let (hint, internal) = (&parameter.hint, function.is_internal());
    cx.at(if internal { caller } else { function.at });
    if internal && hint.kinds & !Hint::NULL == Hint::CALLABLE {
        return Callable::from_argument(cx, &value, function, index, cx.calling_scope()).map(|_| value);
    }
    if let Some(coerced) = hint.coerce(cx, &value, caller.is_strict(), function.class)? {
        return Ok(coerced);
    }
    if internal && value.is_null() && !caller.is_strict() && hint.has(Hint::SCALAR & !Hint::FALSE) {
        let name = if index < function.parameters.len() - usize::from(function.variadic().is_some()) {
            format!(" (${})", parameter.name)
        } else {
            String::new()
        };
        let (position, text) = (index + 1, hint.text);
        cx.deprecated(format_args!(
            "{function}(): Passing null to parameter #{position}{name} of type {text} is deprecated"
        ))?;
        return Ok(hint.coerce_scalar(cx, &Value::FALSE)?.unwrap_or(Value::FALSE));
    }
    Err(refuse_argument(cx, &value, function, index, caller))
}

/// The error for an argument that is not of its parameter's type.
#[cold]
pub fn refuse_argument(cx: &Context, value: &Value, function: &'static Function, index: usize, caller: At) -> Throw {
    let (hint, internal) = (function.parameter_at(index).map_or(&Hint::NONE, |it| &it.hint), function.is_internal());
    // PHP words these by what its built-ins parse, and not by what they declare.
    let expected = match hint.text {
        "array|object" if internal => "array",
        "float" if hint.has(Hint::INT) => "int|float",
        text => text,
    };
    let mut message =
        format!("{} must be of type {expected}, {} given", argument_name(function, index), value_name(value));
    if !internal && !caller.is_internal() {
        message += &format!(", called in {} on line {}", cx.file_name(caller), caller.line());
    }
    cx.type_error(message)
}

/// Checks and converts the plain value of a `return` at `at`. `called` is the class that `static` means.
#[inline(always)]
pub fn coerce_return(cx: &Context, value: Value, function: &'static Function, called: Scope, at: At) -> Result<Value> {
    if function.returns.has_tag(&value) { Ok(value) } else { convert_return(cx.at(at), value, function, called) }
}

#[inline(never)]
fn convert_return(cx: &Context, value: Value, function: &'static Function, called: Scope) -> Result<Value> {
    let hint = &function.returns;
    let called = called.filter(|_| hint.has(Hint::STATIC));
    if value.as_obj().zip(called).is_some_and(|(object, called)| object.class().is_a(called)) {
        return Ok(value);
    }
    // What a coercion throws becomes the previous exception.
    hint.coerce(cx, &value, cx.position().is_strict(), function.class).ok().flatten().ok_or_else(|| {
        let text = called.map_or(hint.text.to_owned(), |called| hint.text.replace("static", &called.to_string()));
        cx.type_error(format_args!(
            "{function}(): Return value must be of type {text}, {} returned",
            value_name(&value)
        ))
    })
}

/// The end of a function that had to return a value, or never to return.
#[cold]
pub fn missing_return(cx: &Context, function: &'static Function) -> Throw {
    if function.returns.has(Hint::NEVER) {
        let kind = if function.class.is_some() { "method" } else { "function" };
        return cx.type_error(format_args!("{function}(): never-returning {kind} must not implicitly return"));
    }
    cx.type_error(format_args!("{function}(): Return value must be of type {}, none returned", function.returns.text))
}

/// Checks and converts a plain value that code at `at` assigns to `property`.
#[inline(always)]
pub fn coerce_property(cx: &Context, value: Value, property: &'static Property, at: At) -> Result<Value> {
    if property.hint.has_tag(&value) { Ok(value) } else { convert_property(cx.at(at), value, property) }
}

#[inline(never)]
fn convert_property(cx: &Context, value: Value, property: &'static Property) -> Result<Value> {
    property.hint.coerce(cx, &value, cx.position().is_strict(), None)?.ok_or_else(|| {
        let (given, text) = (value_name(&value), property.hint.text);
        cx.type_error(format_args!("Cannot assign {given} to property {property} of type {text}"))
    })
}

/// `++` or `--` (`increment` false) has overflowed an int, and the property's type does not allow a float.
#[cold]
pub fn property_overflow(cx: &Context, property: &Property, is_shared: bool, increment: bool) -> Throw {
    let (verb, limit) = if increment { ("increment", "maximal") } else { ("decrement", "minimal") };
    let (holder, text) = (if is_shared { "a reference held by " } else { "" }, property.hint.text);
    cx.type_error(format_args!("Cannot {verb} {holder}property {property} of type {text} past its {limit} value"))
}
