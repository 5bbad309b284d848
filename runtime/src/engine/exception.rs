//! Throwing and catching. What is in flight lives in the context; the `Err` that carries it is empty.

use std::fmt::Display;

use super::trace;
use crate::{At, Call, Context, Function, Obj, Parameter, Str, Value, View, convert, instantiate};

/// Proof that something is pending in the context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Throw;

pub type Result<T> = std::result::Result<T, Throw>;

#[derive(Default)]
pub(super) enum Pending {
    #[default]
    Nothing,
    Exception(Obj),
    /// An exception that the runtime made, whose trace still lacks the functions that link no frame.
    Fresh(Obj),
    /// `exit`, or a fatal error that has been reported, with the status.
    Exit(u8),
    /// A suspended fiber or generator is being destroyed: only `finally` blocks run.
    Destroy,
    /// An error whose class is not in the program.
    Unlinked(Str),
}

impl Context {
    /// Throws a new exception of a prelude class, at the current position.
    #[cold]
    pub fn throw(&self, class: &str, message: impl Display) -> Throw {
        self.throw_with_code(class, Str::message(message), 0)
    }

    #[cold]
    pub fn throw_with_code(&self, class: &str, message: impl Into<Str>, code: i64) -> Throw {
        self.throw_new(class, message.into(), code)
    }

    fn throw_new(&self, class: &str, message: Str, code: i64) -> Throw {
        let Some(found) = self.find_class(class.as_bytes()) else {
            return self.raise(Pending::Unlinked(format!("{class}: {message}").into()));
        };
        let Ok(exception) = instantiate(self, found) else { return Throw };
        exception.slot(trace::MESSAGE).set(message.into());
        exception.slot(trace::CODE).set(code.into());
        self.raise(Pending::Fresh(exception))
    }

    #[cold]
    pub fn error(&self, message: impl Display) -> Throw {
        self.throw("Error", message)
    }

    #[cold]
    pub fn type_error(&self, message: impl Display) -> Throw {
        self.throw("TypeError", message)
    }

    #[cold]
    pub fn value_error(&self, message: impl Display) -> Throw {
        self.throw("ValueError", message)
    }

    /// From a built-in: `name(): Argument #2 ($times) PROBLEM`. `position` counts from 1.
    #[cold]
    pub fn argument_error(&self, class: &str, position: usize, problem: impl Display) -> Throw {
        match self.current_call() {
            Some(call) => self.throw(class, format_args!("{} {problem}", argument_name(call.function, position - 1))),
            None => self.throw(class, format_args!("Argument #{position} {problem}")),
        }
    }

    /// `throw $value`.
    pub fn throw_value(&self, value: Value) -> Throw {
        match value.into_obj() {
            Ok(object) if object.class().is_throwable() => self.throw_object(object),
            Ok(_) => self.error("Cannot throw objects that do not implement Throwable"),
            Err(_) => self.error("Can only throw objects"),
        }
    }

    /// Throws, or throws again, an object known to be a `Throwable`.
    pub fn throw_object(&self, exception: Obj) -> Throw {
        self.raise(Pending::Exception(exception))
    }

    /// `exit(status)`: prints a string, or takes an int as the status.
    pub fn exit(&self, status: &Value) -> Throw {
        let is_lenient = !self.position().is_strict();
        let code = match status.view() {
            View::Int(code) => Ok(code),
            View::Null | View::Bool(_) | View::Float(_) if is_lenient => convert::to_int(self, status),
            View::Str(text) => self.echo(text).map(|()| 0),
            View::Obj(object) if is_lenient && object.class().tables().to_string.is_some() => {
                self.echo_value(status).map(|()| 0)
            }
            _ => {
                let given = convert::value_name(status);
                Err(self.type_error(format_args!(
                    "exit(): Argument #1 ($status) must be of type string|int, {given} given"
                )))
            }
        };
        code.map_or(Throw, |code| self.raise(Pending::Exit(code as u8)))
    }

    /// Makes `new` pending. An exception that was pending becomes its `previous`; nothing overrides an exit.
    pub(super) fn raise(&self, new: Pending) -> Throw {
        let earlier = self.pending.replace(new);
        self.chain(earlier);
        Throw
    }

    fn chain(&self, earlier: Pending) {
        let later = self.pending.take();
        self.pending.set(match (earlier, later) {
            (earlier, Pending::Nothing) | (earlier @ Pending::Exit(_), _) => earlier,
            (Pending::Exception(earlier) | Pending::Fresh(earlier), later) => {
                if let Pending::Exception(exception) | Pending::Fresh(exception) = &later {
                    trace::set_previous(exception, earlier);
                }
                later
            }
            (_, later) => later,
        });
    }

    pub(crate) fn is_throwing(&self) -> bool {
        self.thrown().is_some()
    }

    /// The exception that is pending.
    pub(super) fn thrown(&self) -> Option<Obj> {
        let pending = self.pending.take();
        let exception =
            if let Pending::Exception(it) | Pending::Fresh(it) = &pending { Some(it.clone()) } else { None };
        self.pending.set(pending);
        exception
    }

    /// Runs user code while something may be pending. If something is, the caller is unwinding already: what
    /// `body` throws then takes its place, and the result is `Ok`.
    pub(super) fn aside_from_pending(&self, body: impl FnOnce() -> Result<()>) -> Result<()> {
        let earlier = self.pending.take();
        let result = body().or_else(|throw| if matches!(earlier, Pending::Nothing) { Err(throw) } else { Ok(()) });
        self.chain(earlier);
        result
    }

    /// At a `catch`: takes the pending exception. `Err` if what is pending cannot be caught.
    /// If no clause matches, give it back with [`Context::throw_object`].
    pub fn catch(&self) -> Result<Obj> {
        // What the unwinding has released goes first; an exception from that takes the place of the pending one.
        let _ = self.settle();
        match self.pending.take() {
            Pending::Exception(exception) | Pending::Fresh(exception) => Ok(exception),
            other => {
                self.pending.set(other);
                Err(Throw)
            }
        }
    }

    /// At a `finally` reached by an `Err`: takes what is pending, as a value. `Err` if the block must not run (`exit`).
    pub fn enter_finally(&self) -> Result<Value> {
        self.catch().map(Value::from).or_else(|_| if self.end_destroy() { Ok(Value::TRUE) } else { Err(Throw) })
    }

    /// After the `finally` block, whether it ended normally or threw: `held`, from [`Context::enter_finally`], is
    /// thrown again, or becomes the `previous` of what the block threw.
    pub fn leave_finally(&self, held: Value) -> Throw {
        self.chain(held.into_obj().map_or(Pending::Destroy, Pending::Exception));
        Throw
    }

    /// If a fiber's or generator's destruction is what is pending, ends it.
    pub(super) fn end_destroy(&self) -> bool {
        match self.pending.take() {
            Pending::Destroy => true,
            other => {
                self.pending.set(other);
                false
            }
        }
    }

    /// The error exit of a function that links no frame: adds its call to the trace of an error made below it.
    #[cold]
    pub fn unwound(&self, caller: At, function: &'static Function) -> Throw {
        let pending = self.pending.take();
        if let Pending::Fresh(exception) = &pending {
            trace::insert_call(self, exception, Call { caller, function });
        }
        self.pending.set(pending);
        Throw
    }
}

/// `name(): Argument #2 ($times)`.
pub(crate) fn argument_name(function: &Function, index: usize) -> String {
    match function.parameters.get(index).filter(|parameter| !parameter.is(Parameter::VARIADIC)) {
        Some(parameter) => format!("{function}(): Argument #{} (${})", index + 1, parameter.name),
        None => format!("{function}(): Argument #{}", index + 1),
    }
}
