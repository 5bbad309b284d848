//! The built-ins as dynamic functions: a descriptor `PHP_NAME` for each, and lookups by name.

use crate::{Arr, At, Context, Entry, Function, Hint, Parameter, Result, Value, coerce_argument};

/// Defines a crate's descriptors and lookups from what `runtime/build` has written for it. An extension has
/// `pub mod builtins { tine_runtime::declare_builtins!(); }`.
#[macro_export]
macro_rules! declare_builtins {
    () => {
        #[allow(unused, non_snake_case, clippy::all, clippy::undocumented_unsafe_blocks)]
        mod generated {
            use $crate::builtins::{ByReference, Constant, builtin, prepare};
            use $crate::{Arr, At, Callable, ClassRef, Context, Function, Hint, Parameter, Result, Value};

            include!(concat!(env!("OUT_DIR"), "/builtins.rs"));
        }

        pub use generated::*;

        /// Finds a built-in function by its lower-case name. Referring to this links all of them.
        pub fn builtin_by_name(name: &[u8]) -> Option<&'static $crate::Function> {
            let found = FUNCTIONS.binary_search_by_key(&name, |function| function.name.as_bytes());
            found.ok().map(|index| FUNCTIONS[index])
        }

        pub fn builtin_constant(cx: &$crate::Context, name: &[u8]) -> Option<$crate::Value> {
            let found = CONSTANTS.binary_search_by_key(&name, |(name, _)| name.as_bytes());
            found.ok().map(|index| CONSTANTS[index].1.value(cx))
        }
    };
}

declare_builtins!();

#[derive(Clone, Copy)]
pub enum Constant {
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'static str),
    Call(fn(&Context) -> Value),
}

impl Constant {
    pub fn value(self, cx: &Context) -> Value {
        match self {
            Constant::Bool(value) => value.into(),
            Constant::Int(value) => value.into(),
            Constant::Float(value) => value.into(),
            Constant::Str(value) => value.into(),
            Constant::Call(get) => get(cx),
        }
    }
}

pub const fn builtin(name: &'static str, parameters: &'static [Parameter], returns: Hint, entry: Entry) -> Function {
    Function { flags: Function::BUILTIN, parameters, returns, entry: Some(entry), ..Function::named(name) }
}

/// Fills in defaults and coerces, leaving every argument of its parameter's type. Undef stays only for an omitted
/// argument that is by reference or has no default value.
#[inline]
pub fn prepare<'a, const N: usize>(
    cx: &Context,
    caller: At,
    function: &'static Function,
    keeps_names: bool,
    arguments: &'a mut [Value],
) -> Result<&'a mut [Value; N]> {
    coerce_all(cx, caller, function, keeps_names, arguments)?;
    Ok(arguments.first_chunk_mut().expect("one argument per parameter"))
}

#[inline(never)]
fn coerce_all(
    cx: &Context,
    caller: At,
    function: &'static Function,
    keeps_names: bool,
    arguments: &mut [Value],
) -> Result<()> {
    for (index, (parameter, argument)) in function.parameters.iter().zip(arguments).enumerate() {
        let coerce = |slot: &mut Value, index: usize| {
            if slot.is_reference() {
                return coerce_argument(cx, slot.plain().clone(), function, index, caller).map(drop);
            }
            coerce_argument(cx, slot.take(), function, index, caller).map(|value| *slot = value)
        };
        if parameter.is(Parameter::VARIADIC) {
            let rest = argument.as_arr_mut().expect("variadic arguments come as an array");
            if !keeps_names {
                if !rest.is_list() {
                    let message = format_args!("{function}() does not accept unknown named parameters");
                    return Err(cx.throw("ArgumentCountError", message));
                }
                rest.renumber();
            }
            for (offset, slot) in rest.raw_slots_mut().iter_mut().filter(|slot| !slot.is_undef()).enumerate() {
                coerce(slot, index + offset)?;
            }
        } else if argument.is_undef() {
            if let Some(default) = parameter.default.filter(|_| !parameter.is(Parameter::BY_REF)) {
                *argument = default(cx)?;
            }
        // The entry resolves a callback; it is checked here only so that its error comes before a later argument's.
        } else if !(parameter.hint.text.ends_with("callable")
            && (argument.as_obj().is_some_and(|it| it.class().closure.is_some())
                || index + 1 == function.parameters.len()))
        {
            coerce(argument, index)?;
        }
    }
    Ok(())
}

/// The values of by-reference arguments, out of their Refs for the length of a call.
pub struct ByReference(Vec<Value>);

impl ByReference {
    /// The Refs of one parameter: its own, or those in a variadic's list.
    fn slots(argument: &Value) -> &[Value] {
        argument.as_arr().map_or(std::slice::from_ref(argument), Arr::list_slots)
    }

    #[inline(never)]
    pub fn take(argument: &Value) -> ByReference {
        // An array leaves an empty one behind, so that it is changed in place.
        let take = |slot: &Value| match slot.as_reference() {
            Some(reference) if reference.peek().is_arr() => reference.replace(Arr::new().into()),
            _ if slot.plain().is_undef() => Value::NULL,
            _ => slot.into(),
        };
        ByReference(ByReference::slots(argument).iter().map(take).collect())
    }

    pub fn values(&mut self) -> &mut [Value] {
        &mut self.0
    }

    pub fn value(&mut self) -> &mut Value {
        &mut self.0[0]
    }

    pub fn arr(&mut self) -> &mut Arr {
        self.0[0].as_arr_mut().expect("checked against the hint")
    }

    #[inline(never)]
    pub fn store(self, cx: &Context, argument: &Value) -> Result<()> {
        for (slot, value) in ByReference::slots(argument).iter().zip(self.0) {
            if let Some(reference) = slot.as_reference() {
                reference.assign(cx, value)?;
            }
        }
        Ok(())
    }
}
