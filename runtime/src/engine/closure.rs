//! Closures that the runtime makes from other callables, and rebinding.

use crate::{
    Arr, At, Callable, Class, Context, Function, Hint, Native, Obj, Parameter, Resource, Result, Scope, Str, Value,
    View,
};

/// The state of a closure made from a function or method.
struct Wrapped(Callable);

impl Native for Wrapped {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.0.trace(visit);
    }
}

static WRAPPER: Function = Function {
    flags: Function::CLOSURE,
    parameters: &[Parameter::new("arguments", Parameter::VARIADIC, Hint::NONE)],
    entry: Some(enter_wrapper),
    ..Function::named("{closure}")
};

fn enter_wrapper(cx: &Context, caller: At, closure: &Value, arguments: &mut [Value]) -> Result<Value> {
    let callable = Callable::from_value(cx, closure, None)?;
    callable.invoke_with(cx, caller, arguments[0].take().into_arr().unwrap_or_default())
}

/// What a closure made from a function or method calls.
pub(super) fn wrapped(closure: &Obj) -> Option<&Callable> {
    closure.class().closure.filter(|body| std::ptr::eq(*body, &WRAPPER))?;
    Some(&closure.slot(Class::CLOSURE_SLOTS).peek().as_resource()?.downcast::<Wrapped>()?.0)
}

/// The function that a closure runs.
pub(super) fn body(closure: &Obj) -> Option<&'static Function> {
    wrapped(closure).map(|callable| callable.function).or(closure.class().closure)
}

impl Callable {
    /// `f(...)`. The object's class is one of the runtime's own, with the `index` of the prelude's `Closure`.
    pub fn to_closure(&self, cx: &Context) -> Result<Obj> {
        if let Some(closure) = self.receiver.as_obj().filter(|_| self.function.is(Function::CLOSURE)) {
            return Ok(closure.clone());
        }
        let base = cx.class_named(b"Closure")?;
        let class = cx.program().tables().wrapper_closure.get(|| Class {
            flags: Class::FINAL | Class::PRELUDE,
            parent: Some(base),
            methods: base.methods,
            slot_count: Class::CLOSURE_SLOTS as u32 + 1,
            closure: Some(&WRAPPER),
            ..Class::named(base.name, base.index)
        });
        let this = self.receiver.as_obj();
        let called = this.map(Obj::class).or(self.receiver.as_class());
        let state = Resource::new(Wrapped(self.clone())).into();
        let slots = [this.into(), class_value(called), class_value(self.function.class), state];
        // SAFETY: the class has four slots.
        Ok(unsafe { Obj::with_slots(cx, class, slots) })
    }
}

fn class_value(class: Scope) -> Value {
    class.map_or(Value::NULL, Value::class)
}

/// @php __tine_closure_from(mixed $callback): Closure
/// @effects user any_function any_class any_method
pub fn closure_from(cx: &Context, callback: &Value) -> Result<Obj> {
    match (callback.as_obj(), Callable::resolve(cx, callback, cx.calling_scope())?) {
        (Some(closure), _) if closure.class().closure.is_some() => Ok(closure.clone()),
        (_, Ok(callable)) => callable.to_closure(cx),
        (_, Err(why)) => Err(cx.type_error(format_args!("Failed to create closure from callable: {}", why.reason()))),
    }
}

/// Why PHP refuses this binding.
fn refusal(closure: &Obj, this: Option<&Obj>, scope: Scope) -> Option<String> {
    let (function, is_wrapper) = (body(closure)?, wrapped(closure).is_some());
    let method_of = function.class.filter(|_| is_wrapper);
    let old_scope = closure.slot(Class::CLOSURE_SCOPE).peek().as_class();
    let had_this = closure.slot(Class::CLOSURE_THIS).peek().is_obj();
    Some(match this {
        Some(_) if function.is(Function::STATIC) => "Cannot bind an instance to a static closure".into(),
        Some(this) if method_of.is_some_and(|class| !this.class().is_a(class)) => {
            format!("Cannot bind method {function}() to object of class {}", this.class())
        }
        None if method_of.is_some() && !function.is(Function::STATIC) => "Cannot unbind $this of method".into(),
        None if had_this && function.is(Function::USES_THIS) => "Cannot unbind $this of closure using $this".into(),
        _ if scope == old_scope => return None,
        _ if let Some(class) = scope.filter(|class| class.is(Class::PRELUDE)) => {
            format!("Cannot bind closure to scope of internal class {class}")
        }
        _ if method_of.is_some() => "Cannot rebind scope of closure created from method".into(),
        _ if is_wrapper => "Cannot rebind scope of closure created from function".into(),
        _ => return None,
    })
}

fn rebound(cx: &Context, closure: &Obj, this: Option<&Obj>, scope: Scope) -> Result<Option<Obj>> {
    if let Some(problem) = refusal(closure, this, scope) {
        return cx.warn(format_args!("{problem}, this will be an error in PHP 9")).map(|()| None);
    }
    if let Some(mut callable) = wrapped(closure).cloned() {
        if let Some(this) = this.filter(|_| callable.receiver.is_obj()) {
            callable.receiver = this.into();
        }
        return callable.to_closure(cx).map(Some);
    }
    // An object needs a scope, if only one that can see nothing.
    let scope = if this.is_some() { scope.or(Some(closure.class().reported())) } else { scope };
    let copy = closure.shallow_copy(cx);
    copy.slot(Class::CLOSURE_THIS).set(this.into());
    copy.slot(Class::CLOSURE_CALLED).set(class_value(this.map(Obj::class).or(scope)));
    copy.slot(Class::CLOSURE_SCOPE).set(class_value(scope));
    Ok(Some(copy))
}

/// @php __tine_closure_bind(Closure $closure, ?object $this, mixed $scope): ?Closure
/// @effects user any_class
pub fn closure_bind(cx: &Context, closure: &Obj, this: Option<&Obj>, scope: &Value) -> Result<Option<Obj>> {
    let scope = match scope.view() {
        View::Obj(object) => Some(object.class().reported()),
        View::Str(name) if name.as_bytes() == b"static" => closure.slot(Class::CLOSURE_SCOPE).peek().as_class(),
        View::Str(name) => match cx.load_class(name)? {
            None => return cx.warn(format_args!("Class \"{name}\" not found")).map(|()| None),
            class => class,
        },
        _ => None,
    };
    rebound(cx, closure, this, scope)
}

/// @php __tine_closure_call(Closure $closure, object $this, array $arguments): mixed
/// @effects user
pub fn closure_call(cx: &Context, closure: &Obj, this: &Obj, arguments: &Arr) -> Result<Value> {
    let Some(bound) = rebound(cx, closure, Some(this), Some(this.class().reported()))? else { return Ok(Value::NULL) };
    // The call has the closure's own static variables, which it may be the first to make.
    let share = |from: &Obj, to: &Obj| {
        let slots = from.slots().iter().zip(to.slots()).skip(Class::CLOSURE_SLOTS);
        slots.filter(|(from, _)| from.peek().is_reference()).for_each(|(from, to)| to.set(from.peek().clone()));
    };
    share(closure, &bound);
    let result = Callable::from_value(cx, &(&bound).into(), None)?.call_with(cx, arguments.clone());
    share(&bound, closure);
    result
}

/// The captured and static variables of a closure, by name.
pub(super) fn variables(closure: &Obj) -> Arr {
    let mut variables = Arr::new();
    for (name, slot) in closure.class().captures.iter().zip(&closure.slots()[Class::CLOSURE_SLOTS..]) {
        if !slot.peek().plain().is_undef() {
            variables.put(name, slot.peek().copy_slot());
        }
    }
    variables
}

/// What `var_dump` shows of a closure.
pub(super) fn debug_properties(cx: &Context, closure: &Obj, function: &'static Function) -> Arr {
    let (mut shown, magic) = (Arr::new(), wrapped(closure).and_then(|callable| callable.magic.as_ref()));
    if function.is(Function::CLOSURE) {
        shown.put("name", function.name);
        shown.put("file", cx.file_name(function.at));
        shown.put("line", i64::from(function.at.line()));
    } else if let Some(name) = magic {
        shown.put("function", format!("{}::{name}", function.class.unwrap_or(closure.class())));
    } else {
        shown.put("function", function.to_string());
    }
    let (function, mut parameters) = (if magic.is_some() { &WRAPPER } else { function }, Arr::new());
    for (index, parameter) in function.parameters.iter().enumerate() {
        let name = format!("{}${}", if parameter.is(Parameter::BY_REF) { "&" } else { "" }, parameter.name);
        parameters.put(&name, Str::from(if index < function.required_count() { "<required>" } else { "<optional>" }));
    }
    let this = closure.slot(Class::CLOSURE_THIS).get();
    for (key, value) in [("static", variables(closure).into()), ("this", this), ("parameter", parameters.into())] {
        if crate::convert::to_bool(&value) {
            shown.put(key, value);
        }
    }
    shown
}
