//! Finding what a name, a value or a method call refers to.

use super::class::{is_visible, scope_name, visibility_name};
use super::closure;
use super::exception::argument_name;
use super::incomplete::incomplete;
use crate::convert::type_name;
use crate::{Arr, At, Class, Context, Function, Hint, Obj, Parameter, Result, Scope, Str, Throw, Value, View};

/// A function with its receiver: resolved once, then called any number of times.
#[derive(Clone)]
pub struct Callable {
    pub(super) function: &'static Function,
    /// `$this`, the called class, the closure, or null.
    pub(super) receiver: Value,
    /// If `function` is `__call` or `__callStatic`: the method that was asked for.
    pub(super) magic: Option<Str>,
    /// The number of arguments that need no binding at all, or `usize::MAX`.
    pub(super) plain_arity: usize,
}

/// Why a value is not callable. A call and a callback word it differently.
pub enum NotCallable {
    NoFunction(Str),
    NoClass(Str),
    NoScope(Str),
    NoParent,
    Unrelated(&'static Class, &'static Class),
    NoMethod(&'static Class, Str),
    Invisible(&'static Function, &'static Class, Scope),
    NotStatic(&'static Function),
    Abstract(&'static Function),
    ArrayLength,
    ArrayKeys,
    FirstMember,
    SecondMember,
    Kind(String, bool),
}

type Found<T> = std::result::Result<T, NotCallable>;
type Resolved = Found<Callable>;

impl NotCallable {
    /// The wording after "must be a valid callback, ".
    pub fn reason(&self) -> String {
        match self {
            Self::NoFunction(name) => {
                let name = Str::new(crate::library::strings::before_nul(name));
                format!("function \"{name}\" not found or invalid function name")
            }
            Self::NoClass(name) => format!("class \"{name}\" not found"),
            Self::NoScope(keyword) => format!("cannot access \"{keyword}\" when no class scope is active"),
            Self::NoParent => "cannot access \"parent\" when current class scope has no parent".into(),
            Self::Unrelated(class, other) => format!("class {class} is not a subclass of {other}"),
            Self::NoMethod(class, name) => format!("class {class} does not have a method \"{name}\""),
            Self::Invisible(method, class, _) => {
                format!("cannot access {} method {class}::{}()", visibility_name(method.flags), method.name)
            }
            Self::NotStatic(method) => format!("non-static method {method}() cannot be called statically"),
            Self::Abstract(method) => format!("cannot call abstract method {method}()"),
            Self::ArrayLength => "array callback must have exactly two members".into(),
            Self::ArrayKeys => "array callback has to contain indices 0 and 1".into(),
            Self::FirstMember => "first array member is not a valid class name or object".into(),
            Self::SecondMember => "second array member is not a valid method".into(),
            Self::Kind(..) => "no array or string given".into(),
        }
    }

    #[cold]
    fn throw(self, cx: &Context) -> Throw {
        cx.error(match self {
            Self::NoFunction(name) => format!("Call to undefined function {name}()"),
            Self::NoClass(name) => format!("Class \"{name}\" not found"),
            Self::NoMethod(class, name) => format!("Call to undefined method {class}::{name}()"),
            Self::Invisible(method, _, scope) => {
                format!("Call to {} method {method}() from {}", visibility_name(method.flags), scope_name(scope))
            }
            Self::ArrayLength => "Array callback must have exactly two elements".into(),
            Self::Kind(name, true) => format!("Object of type {name} is not callable"),
            Self::Kind(name, false) => format!("Value of type {name} is not callable"),
            other => other.capitalized(),
        })
    }

    pub(super) fn capitalized(&self) -> String {
        let reason = self.reason();
        reason[..1].to_ascii_uppercase() + &reason[1..]
    }
}

impl Callable {
    /// `receiver` is what the function's [`Entry`](crate::Entry) expects.
    #[inline]
    pub fn new(function: &'static Function, receiver: Value) -> Callable {
        Callable { function, receiver, magic: None, plain_arity: function.plain_arity() }
    }

    fn magic(function: &'static Function, receiver: Value, name: &Str) -> Callable {
        Callable { function, receiver, magic: Some(name.clone()), plain_arity: usize::MAX }
    }

    /// `$value(...)`.
    #[inline(always)]
    pub fn from_value(cx: &Context, value: &Value, scope: Scope) -> Result<Callable> {
        match common_target(cx, value, scope) {
            Some((function, receiver)) => Ok(Callable::new(function, receiver.clone())),
            None => Callable::from_rare_value(cx, value, scope),
        }
    }

    fn from_rare_value(cx: &Context, value: &Value, scope: Scope) -> Result<Callable> {
        Callable::search(cx, value, scope, Use::Call)?.map_err(|why| why.throw(cx))
    }

    /// The argument at `index` (from 0) of a built-in.
    pub fn from_argument(
        cx: &Context,
        value: &Value,
        function: &'static Function,
        index: usize,
        scope: Scope,
    ) -> Result<Callable> {
        // What the prelude passes on came from the user's code, and may name what only that can see.
        let scope = if scope.is_some_and(|class| class.is(Class::PRELUDE)) { cx.calling_scope() } else { scope };
        Callable::resolve(cx, value, scope)?.map_err(|why| {
            let nullable =
                function.parameter_at(index).is_some_and(|it| it.hint.is_declared() && it.hint.has(Hint::NULL));
            let (name, or_null) = (argument_name(function, index), if nullable { " or null" } else { "" });
            cx.type_error(format_args!("{name} must be a valid callback{or_null}, {}", why.reason()))
        })
    }

    /// [`Callable::from_argument`], for the built-in that is running.
    pub fn from_running_argument(cx: &Context, value: &Value, index: usize, scope: Scope) -> Result<Callable> {
        match cx.current_call() {
            Some(call) => Callable::from_argument(cx, value, call.function, index, scope),
            None => Callable::from_value(cx, value, scope),
        }
    }

    /// `name(...)`; in a namespace, `fallback` is the global name.
    pub fn function(cx: &Context, name: &Str, fallback: Option<&Str>) -> Result<Callable> {
        match cx.find_function(name).or_else(|| cx.find_function(fallback?)) {
            Some(function) => Ok(Callable::new(function, Value::NULL)),
            None => Err(NotCallable::NoFunction(name.clone()).throw(cx)),
        }
    }

    /// `$object->name(...)`.
    #[inline(always)]
    pub fn method(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<Callable> {
        match common_method(object, name, scope) {
            Some(method) => Ok(Callable::new(method, object.clone())),
            None => Callable::rare_method(cx, object, name, scope),
        }
    }

    fn rare_method(cx: &Context, object: &Value, name: &Str, scope: Scope) -> Result<Callable> {
        match object.as_obj() {
            Some(object) if object.class().is_incomplete() => Err(incomplete(cx, object, "call a method")),
            Some(object) => on_object(object, name, scope).map_err(|why| why.throw(cx)),
            None => Err(
                cx.error(format_args!("Call to a member function {name}() on {}", crate::convert::value_name(object)))
            ),
        }
    }

    /// `Class::name(...)` in code whose `$this` is `this`. For `self::`, `parent::` and `static::`, `forwarded` is
    /// the caller's own called class.
    pub fn static_method(
        cx: &Context,
        class: &'static Class,
        name: &Str,
        scope: Scope,
        this: Option<&Obj>,
        forwarded: Scope,
    ) -> Result<Callable> {
        if name.eq_ignore_ascii_case(b"__construct") && class.tables().construct.is_none() {
            return Err(cx.error("Cannot call constructor"));
        }
        on_class(class, name, scope, this, forwarded).map_err(|why| match why {
            NotCallable::Invisible(..) if this.is_some() && name.eq_ignore_ascii_case(b"__construct") => {
                cx.error(format_args!("Cannot call private {class}::__construct()"))
            }
            why => why.throw(cx),
        })
    }

    /// The constructor of a fresh object, if its class has one.
    pub fn constructor(cx: &Context, object: &Obj, scope: Scope) -> Result<Option<Callable>> {
        let Some(method) = object.class().tables().construct else { return Ok(None) };
        if !can_call(method, scope) {
            object.cancel_destructor();
            let visibility = visibility_name(method.flags);
            return Err(cx.error(format_args!("Call to {visibility} {method}() from {}", scope_name(scope))));
        }
        Ok(Some(Callable::new(method, object.into())))
    }

    /// What the callback `value` calls, or why it is not callable. Only an autoloader or an error handler can throw.
    pub fn resolve(cx: &Context, value: &Value, scope: Scope) -> Result<Resolved> {
        match common_target(cx, value, scope) {
            Some((function, receiver)) => Ok(Ok(Callable::new(function, receiver.clone()))),
            None => Callable::search(cx, value, scope, Use::Callback { this: None, called: None }),
        }
    }

    fn search(cx: &Context, value: &Value, scope: Scope, using: Use) -> Result<Resolved> {
        match value.view() {
            View::Obj(object) => {
                Ok(invocation(object).ok_or_else(|| NotCallable::Kind(object.class().to_string(), true)))
            }
            View::Str(name) => match split_method(name) {
                Some((class, method)) => on_member(cx, &class.into(), &method, scope, using),
                None => {
                    let function = cx.find_function(name).ok_or_else(|| NotCallable::NoFunction(name.clone()));
                    Ok(function.map(|function| Callable::new(function, Value::NULL)))
                }
            },
            View::Arr(pair) => on_pair(cx, &pair.clone(), scope, using),
            _ => Ok(Err(NotCallable::Kind(type_name(value).into(), false))),
        }
    }

    /// The function that runs.
    pub fn target(&self) -> &'static Function {
        self.function
    }

    /// Whether the argument at `index` (from 0) is to be passed as a `Ref`.
    #[inline]
    pub fn takes_by_ref(&self, index: usize) -> bool {
        self.function.parameter_at(index).is_some_and(|parameter| parameter.is(Parameter::BY_REF))
    }

    /// Whether the argument with this name is to be passed as a `Ref`.
    pub fn takes_named_by_ref(&self, name: &[u8]) -> bool {
        self.takes_by_ref(self.function.position_of(name).unwrap_or(self.function.parameters.len()))
    }

    /// Whether both call the same thing.
    pub fn same(&self, other: &Callable) -> bool {
        std::ptr::eq(self.function, other.function)
            && self.receiver.bits() == other.receiver.bits()
            && self.magic == other.magic
    }

    /// Shows the cycle collector what this holds.
    pub fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.receiver);
    }

    /// A PHP value that calls the same thing.
    pub fn to_value(&self) -> Value {
        let name = self.magic.clone().unwrap_or_else(|| self.function.name.into()).into();
        match (self.receiver.as_obj(), self.receiver.as_class()) {
            (Some(object), _) if self.function.is(Function::CLOSURE) || self.function.name == "__invoke" => {
                object.into()
            }
            (Some(object), _) => Arr::list([object.into(), name]).into(),
            (_, Some(class)) => Arr::list([class.name.into(), name]).into(),
            _ => name,
        }
    }
}

/// The function and receiver of the commonest callables, found with no copying.
fn common_target<'a>(cx: &Context, value: &'a Value, scope: Scope) -> Option<(&'static Function, &'a Value)> {
    match value.view() {
        View::Obj(object) => match closure::wrapped(object) {
            Some(inner) => inner.magic.is_none().then_some((inner.function, &inner.receiver)),
            None => Some((object.class().closure?, value.plain())),
        },
        View::Str(name) => Some((cx.known.functions.get(name)?, &crate::NULL)),
        View::Arr(pair) if let [object, name] = pair.list_slots() => {
            Some((common_method(object, name.as_str()?, scope)?, object))
        }
        _ => None,
    }
}

/// `$object->$name(arguments)` at `at`, for plain arguments.
#[inline(never)]
pub fn call_by_name(
    cx: &Context,
    at: At,
    object: &Value,
    name: &Str,
    scope: Scope,
    arguments: &mut [Value],
) -> Result<Value> {
    if let Some(method) = common_method(object, name, scope)
        && let Some(entry) = method.entry
        && method.plain_arity() == arguments.len()
    {
        return entry(cx.at(at), at, object, arguments);
    }
    Callable::rare_method(cx.at(at), object, name, scope)?.invoke(cx, at, arguments)
}

/// An instance method that is spelled as declared, and that no private method of the scope can hide.
fn common_method(object: &Value, name: &Str, scope: Scope) -> Option<&'static Function> {
    let class = object.as_obj()?.class();
    let method = class.method_as_spelled(name).filter(|method| !method.is(Function::STATIC))?;
    let is_open = !method.is(Function::PRIVATE | Function::PROTECTED) && scope.is_none_or(|scope| !class.is_a(scope));
    (is_open || (scope.is_some() && method.class == scope)).then_some(method)
}

pub(crate) fn split_method(name: &[u8]) -> Option<(Str, Str)> {
    let colons = name.windows(2).rposition(|pair| pair == b"::")?;
    Some((Str::new(&name[..colons]), Str::new(&name[colons + 2..])))
}

/// `$object(...)`.
fn invocation(object: &Obj) -> Option<Callable> {
    match object.class().closure {
        Some(body) => Some(closure::wrapped(object).cloned().unwrap_or_else(|| Callable::new(body, object.into()))),
        None => Some(Callable::new(object.class().tables().invoke?, object.into())),
    }
}

/// How a value is called.
#[derive(Clone, Copy)]
enum Use<'a> {
    /// As `$value()`, which takes every name as it is.
    Call,
    /// By a built-in, for which names can be relative to the calling code's `$this` and called class.
    Callback { this: Option<&'a Obj>, called: Scope },
}

fn on_pair(cx: &Context, pair: &Arr, scope: Scope, using: Use) -> Result<Resolved> {
    let (2, Some(first), Some(second)) = (pair.len(), pair.get_int(0), pair.get_int(1)) else {
        return Ok(Err(if pair.len() == 2 { NotCallable::ArrayKeys } else { NotCallable::ArrayLength }));
    };
    match (Value::from(first), Value::from(second).as_str()) {
        (first, _) if !first.is_obj() && !first.is_str() => Ok(Err(NotCallable::FirstMember)),
        (first, Some(name)) => on_member(cx, &first, name, scope, using),
        _ => Ok(Err(NotCallable::SecondMember)),
    }
}

/// What `self`, `parent` or `static` means.
pub(super) fn relative_class(keyword: &[u8], scope: Scope, called: Scope) -> Found<&'static Class> {
    let scope = scope.ok_or_else(|| NotCallable::NoScope(Str::new(keyword)))?;
    match keyword {
        b"parent" => scope.parent.ok_or(NotCallable::NoParent),
        b"static" => Ok(called.unwrap_or(scope)),
        _ => Ok(scope),
    }
}

/// The class that a callback names, and whether it does so by a keyword.
fn callback_class(cx: &Context, name: &Str, scope: Scope, called: Scope) -> Result<Found<(&'static Class, bool)>> {
    Ok(match &name.to_ascii_lowercase()[..] {
        keyword @ (b"self" | b"static" | b"parent") => relative_class(keyword, scope, called).map(|it| (it, true)),
        _ => cx.load_class(name)?.map(|class| (class, false)).ok_or_else(|| NotCallable::NoClass(name.clone())),
    })
}

/// `owner` is an object or the name of a class.
fn on_member(cx: &Context, owner: &Value, name: &Str, scope: Scope, using: Use) -> Result<Resolved> {
    let written = || owner.as_str().cloned().unwrap_or_default();
    let (class, this, called) = match (owner.as_obj(), using) {
        (Some(object), Use::Callback { .. }) if split_method(name).is_some() => {
            (object.class(), Some(object), Some(object.class()))
        }
        (Some(object), _) => return Ok(on_object(object, name, scope)),
        (None, Use::Call) => {
            let class = cx.load_class(&written())?.ok_or_else(|| NotCallable::NoClass(written()));
            return Ok(class.and_then(|class| on_class(class, name, scope, None, None)));
        }
        (None, Use::Callback { this, called }) => match callback_class(cx, &written(), scope, called)? {
            Ok((class, true)) => {
                let keyword = Str::new(&written().to_ascii_lowercase());
                cx.deprecated(format_args!("Use of \"{keyword}\" in callables is deprecated"))?;
                (class, this, called)
            }
            Ok((class, false)) => {
                let this = this.filter(|_| scope.is_some_and(|scope| scope.is_a(class)));
                (class, this, this.map(Obj::class).or(Some(class)))
            }
            Err(why) => return Ok(Err(why)),
        },
    };
    let Some((inner, method)) = split_method(name) else { return Ok(on_class(class, name, scope, this, called)) };
    match callback_class(cx, &inner, Some(class), called)? {
        Ok((inner, _)) if class.is_a(inner) => {
            cx.deprecated(format_args!("Callables of the form [\"{class}\", \"{name}\"] are deprecated"))?;
            Ok(on_class(inner, &method, scope, this, called))
        }
        other => Ok(other.and_then(|(inner, _)| Err(NotCallable::Unrelated(class, inner)))),
    }
}

/// The closure for a callback that depends on the `$this` or the called class of the caller; any other as it is.
///
/// @php __tine_relative_callback(mixed $callback, mixed $object, string $called): mixed
/// @returns $callback|Closure
/// @effects user any_function any_method
pub fn relative_callback(cx: &Context, scope: Scope, callback: &Value, this: &Value, called: &Str) -> Result<Value> {
    let first = callback.as_arr().and_then(|pair| pair.get_int(0)?.plain().as_str().cloned());
    let Some(written) = first.or_else(|| Some(split_method(callback.as_str()?)?.0)) else {
        return Ok(callback.clone());
    };
    let (this, called) = (this.as_obj(), this.as_obj().map(Obj::class).or_else(|| cx.find_class(called)));
    let is_keyword = [&b"self"[..], b"static", b"parent"].iter().any(|keyword| written.eq_ignore_ascii_case(keyword));
    if !is_keyword && !cx.find_class(&written).zip(this).is_some_and(|(class, this)| this.class().is_a(class)) {
        return Ok(callback.clone());
    }
    match Callable::search(cx, callback, scope, Use::Callback { this, called })? {
        Ok(found) => found.to_closure(cx).map(Value::from),
        // It is about to fail again, which must not repeat the deprecation.
        Err(NotCallable::NoMethod(class, name)) => Ok(Arr::list([class.name.into(), name.into()]).into()),
        Err(_) => Ok(callback.clone()),
    }
}

/// A protected method is visible to all relatives of the class that first declared it.
pub(super) fn can_call(method: &'static Function, scope: Scope) -> bool {
    let Some(owner) = method.class else { return true };
    let declares = |class: &&'static Class| class.method(method.name).is_some_and(|found| !found.is(Function::PRIVATE));
    is_visible(method.flags, owner, scope)
        || (method.is(Function::PROTECTED)
            && owner.lineage().take_while(declares).any(|root| is_visible(method.flags, root, scope)))
}

fn on_object(object: &Obj, name: &Str, scope: Scope) -> Resolved {
    let class = object.class();
    let own_private = scope.filter(|scope| *scope != class && class.is_a(scope)).and_then(|scope| {
        scope.method_by_str(name).filter(|found| found.is(Function::PRIVATE) && found.class == Some(scope))
    });
    match (own_private.or_else(|| class.method_by_str(name)), class.tables().call) {
        (Some(method), _) if can_call(method, scope) => {
            Ok(Callable::new(method, if method.is(Function::STATIC) { Value::class(class) } else { object.into() }))
        }
        (_, Some(call)) => Ok(Callable::magic(call, object.into(), name)),
        (Some(method), None) => Err(NotCallable::Invisible(method, class, scope)),
        (None, None) => invocation(object)
            .filter(|_| name.eq_ignore_ascii_case(b"__invoke"))
            .ok_or_else(|| NotCallable::NoMethod(class, name.clone())),
    }
}

fn on_class(class: &'static Class, name: &Str, scope: Scope, this: Option<&Obj>, forwarded: Scope) -> Resolved {
    let this = this.filter(|this| this.class().is_a(class));
    let called = Value::class(forwarded.filter(|called| called.is_a(class)).unwrap_or(class));
    let found = class.method_by_str(name);
    match found.filter(|method| can_call(method, scope)) {
        Some(method) if method.is(Function::ABSTRACT) => Err(NotCallable::Abstract(method)),
        Some(method) if method.is(Function::STATIC) => Ok(Callable::new(method, called)),
        Some(method) => this.map(|this| Callable::new(method, this.into())).ok_or(NotCallable::NotStatic(method)),
        None => match (this.filter(|_| class.tables().call.is_some()), class.tables().call_static, found) {
            (Some(this), ..) if let Some(call) = this.class().tables().call => {
                Ok(Callable::magic(call, this.into(), name))
            }
            (_, Some(call_static), _) => Ok(Callable::magic(call_static, called, name)),
            (.., Some(method)) => Err(NotCallable::Invisible(method, class, scope)),
            _ => Err(NotCallable::NoMethod(class, name.clone())),
        },
    }
}
