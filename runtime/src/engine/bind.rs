//! Making a dynamic call: binding arguments to parameters.

use super::exception::argument_name;
use crate::{Arr, At, Callable, Context, Function, Key, Obj, Parameter, Ref, Result, Scope, Str, Throw, Value};

impl Function {
    /// The number of arguments that can go to the entry as they are, or `usize::MAX`.
    #[inline]
    pub(super) fn plain_arity(&self) -> usize {
        let special = |parameter: &Parameter| parameter.is(Parameter::BY_REF | Parameter::VARIADIC);
        let is_special = self.is(Function::BUILTIN | Function::USES_FUNC_ARGS) || self.parameters.iter().any(special);
        if is_special { usize::MAX } else { self.parameters.len() }
    }

    /// The index of the parameter that a named argument goes to.
    pub(super) fn position_of(&self, name: &[u8]) -> Option<usize> {
        self.parameters
            .iter()
            .position(|parameter| parameter.name.as_bytes() == name && !parameter.is(Parameter::VARIADIC))
    }
}

/// `$callee(arguments)` at `at`, for plain arguments that are not variables, or a callee known to take them by value.
/// The result is a `Ref` if the callee returns by reference.
#[inline]
pub fn call_value(cx: &Context, at: At, callee: &Value, scope: Scope, arguments: &mut [Value]) -> Result<Value> {
    if let Some(body) = callee.as_obj().and_then(|object| object.class().closure)
        && let Some(entry) = body.entry
        && body.plain_arity() == arguments.len()
    {
        return entry(cx, at, callee, arguments);
    }
    resolve_and_call(cx, at, callee, scope, arguments)
}

#[inline(never)]
fn resolve_and_call(cx: &Context, at: At, callee: &Value, scope: Scope, arguments: &mut [Value]) -> Result<Value> {
    Callable::from_value(cx.at(at), callee, scope)?.invoke(cx, at, arguments)
}

impl Callable {
    /// Calls it as a built-in calls a callback, then runs the destructors that are due. The result is plain.
    #[inline(always)]
    pub fn call<const N: usize>(&self, cx: &Context, arguments: [Value; N]) -> Result<Value> {
        self.call_at(cx, At::INTERNAL, arguments)
    }

    #[inline(always)]
    fn call_at<const N: usize>(&self, cx: &Context, caller: At, mut arguments: [Value; N]) -> Result<Value> {
        let result = cx.keeping_position(|| self.invoke(cx, caller, &mut arguments));
        drop(arguments);
        cx.settle().and(result).map(Value::into_plain)
    }

    /// [`Callable::call`] with any number of arguments; string keys name them.
    pub fn call_with(&self, cx: &Context, arguments: Arr) -> Result<Value> {
        self.call_from(cx, At::INTERNAL, arguments)
    }

    /// [`Callable::call_with`], as if the code at `caller` made the call.
    pub fn call_from(&self, cx: &Context, caller: At, arguments: Arr) -> Result<Value> {
        let result = cx.keeping_position(|| self.invoke_with(cx, caller, arguments));
        cx.settle().and(result).map(Value::into_plain)
    }

    /// A call at `caller`. An argument is a `Ref` only where [`Callable::takes_by_ref`] says so; they may be moved
    /// out. The result is a `Ref` if the function returns by reference.
    #[inline]
    pub fn invoke(&self, cx: &Context, caller: At, arguments: &mut [Value]) -> Result<Value> {
        match self.function.entry {
            Some(entry) if self.plain_arity == arguments.len() => entry(cx, caller, &self.receiver, arguments),
            _ => self.bind_listed(cx, caller, arguments),
        }
    }

    /// Compiled code does not ask whether a built-in that it never names wants a reference in place of a value.
    #[inline(never)]
    fn bind_listed(&self, cx: &Context, caller: At, arguments: &mut [Value]) -> Result<Value> {
        let wants_variable =
            |parameter: &Parameter| parameter.is(Parameter::BY_REF) && !parameter.is(Parameter::PREFERS_REF);
        let is_refused =
            |(parameter, argument): (&Parameter, &Value)| wants_variable(parameter) && !argument.is_reference();
        if self.function.is_internal()
            && let Some(index) = self.function.parameters.iter().zip(&*arguments).position(is_refused)
            && !caller.is_internal()
        {
            let name = argument_name(self.function, index);
            return Err(cx.at(caller).error(format_args!("{name} could not be passed by reference")));
        }
        self.bind_and_enter(cx, caller, arguments, &Arr::new())
    }

    /// [`Callable::invoke`] with named arguments under string keys, after the others. Any of them may be a `Ref`.
    pub fn invoke_with(&self, cx: &Context, caller: At, arguments: Arr) -> Result<Value> {
        let (mut few, slots) = ([const { Value::UNDEF }; 4], arguments.list_slots());
        if let Some(few) =
            few.get_mut(..slots.len()).filter(|_| arguments.is_packed() && self.plain_arity == slots.len())
        {
            few.iter_mut().zip(slots).for_each(|(argument, slot)| *argument = slot.into());
            drop(arguments);
            return self.invoke(cx, caller, few);
        }
        let (mut positional, mut named) = (Vec::with_capacity(arguments.len()), Arr::new());
        for (key, slot) in arguments.slots() {
            match key {
                Key::Str(_) => named.insert(key, slot.clone()),
                Key::Int(_) if named.is_empty() => positional.push(slot.clone()),
                Key::Int(_) => return Err(cx.error("Cannot use positional argument after named argument")),
            }
        }
        drop(arguments);
        self.bind_and_enter(cx, caller, &mut positional, &named)
    }

    #[inline(never)]
    fn bind_and_enter(&self, cx: &Context, caller: At, positional: &mut [Value], named: &Arr) -> Result<Value> {
        let function = self.function;
        let Some(entry) = function.entry else {
            return Err(
                cx.error(format_args!("{function}() was not compiled for calls by name; this is a bug in Tine"))
            );
        };
        if let Some(name) = &self.magic {
            let mut all: Arr = positional.iter_mut().map(|argument| argument.take().into_plain()).collect();
            named.iter().for_each(|(key, value)| all.insert(key, value.clone()));
            return Callable::new(function, self.receiver.clone()).invoke(cx, caller, &mut [name.into(), all.into()]);
        }
        let mut inline = [const { Value::UNDEF }; 6];
        let mut spilled = Vec::new();
        let count = function.parameters.len() + usize::from(function.is(Function::USES_FUNC_ARGS));
        let bound = inline.get_mut(..count).unwrap_or_else(|| {
            spilled.resize(count, Value::UNDEF);
            &mut spilled
        });
        bind(cx, function, caller, positional, named, bound)?;
        if function.is(Function::BUILTIN) {
            let position = if caller.is_internal() { cx.position() } else { caller };
            return cx.in_frame(caller, function, || entry(cx.at(position), caller, &self.receiver, bound));
        }
        entry(cx, caller, &self.receiver, bound)
    }
}

fn bind(
    cx: &Context,
    function: &'static Function,
    caller: At,
    positional: &mut [Value],
    named: &Arr,
    bound: &mut [Value],
) -> Result<()> {
    let is_variadic = function.variadic().is_some();
    let fixed = function.parameters.len() - usize::from(is_variadic);
    let passed = positional.len();
    if passed > fixed && !is_variadic && function.is_internal() && !function.is(Function::CLOSURE) {
        return Err(wrong_argument_count(cx, function, passed, caller));
    }
    let pass = |index: usize, value: Value| match function.parameter_at(index) {
        Some(parameter) if parameter.is(Parameter::BY_REF) && !value.is_reference() => {
            if !parameter.is(Parameter::PREFERS_REF) {
                cx.warn(format_args!("{} must be passed by reference, value given", argument_name(function, index)))?;
            }
            Ok(Ref::new(value).into())
        }
        Some(parameter) if parameter.is(Parameter::BY_REF) => Ok(value),
        _ => Ok(value.into_plain()),
    };
    let mut rest = Arr::new();
    for (index, argument) in positional.iter_mut().enumerate() {
        if index < fixed {
            bound[index] = pass(index, argument.take())?;
        } else if is_variadic || function.is(Function::USES_FUNC_ARGS) {
            rest.push(pass(index, argument.take())?);
        }
    }
    let extra = rest.len();
    for (key, slot) in named.slots() {
        let name = key.to_str();
        match function.position_of(&name) {
            Some(index) if bound[index].is_undef() => bound[index] = pass(index, slot.clone())?,
            Some(_) => return Err(cx.error(format_args!("Named parameter ${name} overwrites previous argument"))),
            None if is_variadic => rest.insert(key, pass(fixed, slot.clone())?),
            None => return Err(cx.error(format_args!("Unknown named parameter ${name}"))),
        }
    }
    let given = bound[..fixed].iter().rposition(|value| !value.is_undef()).map_or(0, |last| last + 1);
    match bound[..function.required_count()].iter().position(Value::is_undef) {
        Some(index) if index < given => {
            let message = format!("{} not passed", argument_name(function, index));
            return Err(cx.in_frame(caller, function, || cx.at(function.at).throw("ArgumentCountError", message)));
        }
        Some(_) => return Err(wrong_argument_count(cx, function, given, caller)),
        None => {}
    }
    if function.is(Function::USES_FUNC_ARGS) {
        let all: Arr = std::iter::repeat_n(Value::NULL, given).chain(rest.values().take(extra).cloned()).collect();
        bound[function.parameters.len()] = all.into();
    }
    if is_variadic {
        bound[fixed] = rest.into();
    }
    Ok(())
}

/// Throws for a call at `caller` with too few arguments or, to a built-in, too many.
#[cold]
pub fn wrong_argument_count(cx: &Context, function: &'static Function, passed: usize, caller: At) -> Throw {
    let (required, is_variadic) = (function.required_count(), function.variadic().is_some());
    let is_exact = required == function.parameters.len() - usize::from(is_variadic);
    cx.in_frame(caller, function, || {
        if function.is_internal() {
            let (bound, count) = match passed < required {
                _ if is_exact && !is_variadic => ("exactly", required),
                true => ("at least", required),
                false => ("at most", function.parameters.len()),
            };
            let plural = if count == 1 { "" } else { "s" };
            let message = format!("{function}() expects {bound} {count} argument{plural}, {passed} given");
            return cx.throw("ArgumentCountError", message);
        }
        let place = format!(" in {} on line {}", cx.file_name(caller), caller.line());
        let place = if caller.is_internal() { "" } else { &place };
        let bound = if is_exact { "exactly" } else { "at least" };
        let message = format!(
            "Too few arguments to function {function}(), {passed} passed{place} and {bound} {required} expected"
        );
        cx.at(function.at).throw("ArgumentCountError", message)
    })
}

impl Obj {
    /// Calls the public method of this name, as the engine calls those of an interface.
    pub fn call<const N: usize>(&self, cx: &Context, name: &str, arguments: [Value; N]) -> Result<Value> {
        match self.class().method(name) {
            Some(method) => self.call_method(cx, method, arguments),
            None => Callable::method(cx, &self.into(), &name.into(), None)?.call(cx, arguments),
        }
    }

    /// Calls one of this object's methods, from the current position. The result is plain.
    pub fn call_method<const N: usize>(
        &self,
        cx: &Context,
        method: &'static Function,
        arguments: [Value; N],
    ) -> Result<Value> {
        self.call_raw(cx, method, arguments).map(Value::into_plain)
    }

    /// [`Obj::call_method`], keeping a returned `Ref`.
    pub(super) fn call_raw<const N: usize>(
        &self,
        cx: &Context,
        method: &'static Function,
        mut arguments: [Value; N],
    ) -> Result<Value> {
        self.call_slice(cx, method, &mut arguments)
    }

    fn call_slice(&self, cx: &Context, method: &'static Function, arguments: &mut [Value]) -> Result<Value> {
        match method.entry {
            Some(entry)
                if !method.is(Function::STATIC) && method.plain_arity() == arguments.len() && !cx.stack_is_low() =>
            {
                cx.keeping_position(|| entry(cx, cx.position(), &self.into(), arguments))
            }
            _ => self.bind_and_call(cx, method, arguments),
        }
    }

    #[inline(never)]
    fn bind_and_call(&self, cx: &Context, method: &'static Function, arguments: &mut [Value]) -> Result<Value> {
        let callable =
            Callable::new(method, if method.is(Function::STATIC) { Value::class(self.class()) } else { self.into() });
        cx.keeping_position(|| cx.deeper(|| callable.invoke(cx, cx.position(), arguments)))
    }

    /// The result of `__toString`, if the class has one.
    pub fn to_str(&self, cx: &Context) -> Result<Option<Str>> {
        let Some(method) = self.class().tables().to_string else { return Ok(None) };
        crate::convert::to_str(cx, &self.call_method(cx, method, [])?).map(Some)
    }
}
