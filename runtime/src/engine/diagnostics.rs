//! Warnings and fatal errors, their handlers, and `@`.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::io::Write;

use super::exception::Pending;
use super::trace;
use crate::{Arr, Callable, Context, Result, Str, Throw, Value};

/// @php-const
pub const E_ERROR: i64 = 1;
/// @php-const
pub const E_WARNING: i64 = 2;
/// @php-const
pub const E_PARSE: i64 = 4;
/// @php-const
pub const E_NOTICE: i64 = 8;
/// @php-const
pub const E_CORE_ERROR: i64 = 16;
/// @php-const
pub const E_CORE_WARNING: i64 = 32;
/// @php-const
pub const E_COMPILE_ERROR: i64 = 64;
/// @php-const
pub const E_COMPILE_WARNING: i64 = 128;
/// @php-const
pub const E_USER_ERROR: i64 = 256;
/// @php-const
pub const E_USER_WARNING: i64 = 512;
/// @php-const
pub const E_USER_NOTICE: i64 = 1024;
/// @php-const
pub const E_STRICT: i64 = 2048;
/// @php-const
pub const E_RECOVERABLE_ERROR: i64 = 4096;
/// @php-const
pub const E_DEPRECATED: i64 = 8192;
/// @php-const
pub const E_USER_DEPRECATED: i64 = 16384;
/// @php-const
pub const E_ALL: i64 = 30719;

/// The levels that `@` does not silence.
const FATAL: i64 = E_ERROR | E_PARSE | E_CORE_ERROR | E_COMPILE_ERROR | E_USER_ERROR | E_RECOVERABLE_ERROR;

#[derive(Default)]
pub(super) struct Handlers {
    /// With the levels that each takes. The last is in force.
    errors: RefCell<Vec<Option<(Callable, i64)>>>,
    pub exceptions: RefCell<Vec<Option<Callable>>>,
    last_error: RefCell<Option<Arr>>,
    /// The frame that drops the result of the call that it is making.
    discarding: Cell<Option<usize>>,
    used_classes: RefCell<HashSet<i64>>,
}

impl Context {
    #[cold]
    pub fn warn(&self, message: impl Display) -> Result<()> {
        self.report(E_WARNING, Str::message(message))
    }

    #[cold]
    pub fn notice(&self, message: impl Display) -> Result<()> {
        self.report(E_NOTICE, Str::message(message))
    }

    #[cold]
    pub fn deprecated(&self, message: impl Display) -> Result<()> {
        self.report(E_DEPRECATED, Str::message(message))
    }

    /// From a built-in: a warning that starts with `name(): `.
    #[cold]
    pub fn warn_in_function(&self, message: impl Display) -> Result<()> {
        self.report_in_function(E_WARNING, &message)
    }

    pub fn report_in_function(&self, level: i64, message: &dyn Display) -> Result<()> {
        self.report(level, Str::message(format_args!("{}(): {message}", self.function_name())))
    }

    /// Reports an error that ends the script: no handler sees it, and no destructor runs after it.
    #[cold]
    pub fn fatal(&self, message: impl Display) -> Throw {
        let at = self.user_position();
        self.fatal_at(E_ERROR, &Str::message(message), &self.file_name(at), at.line().into(), self.fatal_trace())
    }

    fn fatal_trace(&self) -> Option<Arr> {
        self.ini_flag("fatal_error_backtraces").then(|| trace::of_fatal_error(self))
    }

    pub(super) fn fatal_at(&self, level: i64, message: &Str, file: &Str, line: i64, trace: Option<Arr>) -> Throw {
        self.objects.get().cancel_all_destructors();
        self.flow.has_failed.set(true);
        let _ = self.display(level, message, file, line, trace);
        self.raise(Pending::Exit(255))
    }

    /// Gives a diagnostic to the error handler or, failing that, shows it.
    pub fn report(&self, level: i64, message: Str) -> Result<()> {
        if self.is_throwing() && get_error_handler(self).is_set() && level & FATAL == 0 {
            // PHP finishes an operation after its handler has thrown, but calls nothing more.
            return Ok(());
        }
        let at = self.user_position();
        let (file, line) = (if at.is_internal() { "Unknown".into() } else { self.file_name(at) }, i64::from(at.line()));
        let handlers = &self.state::<Handlers>().errors;
        let handler = handlers
            .borrow_mut()
            .last_mut()
            .and_then(|last| last.take_if(|(_, levels)| *levels & level & !E_COMPILE_WARNING != 0));
        if let Some(handler) = handler {
            let depth = handlers.borrow().len();
            let mut arguments = [level.into(), (&message).into(), (&file).into(), line.into()];
            let mut is_handled = true;
            let result = self.aside_from_pending(|| {
                let answer = self.keeping_position(|| handler.0.invoke(self, self.position(), &mut arguments));
                answer.map(|answer| is_handled = !answer.plain().is_false())
            });
            if let Some(entry @ None) = handlers.borrow_mut().get_mut(depth - 1) {
                *entry = Some(handler);
            }
            if is_handled {
                return result;
            }
        }
        if level & FATAL != 0 {
            Err(self.fatal_at(level, &message, &file, line, self.fatal_trace()))
        } else {
            self.display(level, &message, &file, line, None)
        }
    }

    pub(super) fn display(&self, level: i64, message: &Str, file: &Str, line: i64, trace: Option<Arr>) -> Result<()> {
        let mut last = Arr::new();
        last.put("type", level);
        last.put("message", message);
        last.put("file", file);
        last.put("line", line);
        trace.iter().for_each(|trace| last.put("trace", trace));
        self.state::<Handlers>().last_error.replace(Some(last));
        if self.error_reporting.get() & level == 0 {
            return Ok(());
        }
        let label = match level {
            E_NOTICE | E_USER_NOTICE => "Notice",
            E_DEPRECATED | E_USER_DEPRECATED => "Deprecated",
            E_PARSE => "Parse error",
            _ if level & FATAL != 0 => "Fatal error",
            _ => "Warning",
        };
        let trace = trace.map(|trace| format!("\nStack trace:\n{}", trace::text_of(self, &trace))).unwrap_or_default();
        let rest = [&message[..], format!(" in {file} on line {line}{trace}").as_bytes()].concat();
        if self.ini_flag("log_errors")
            && (self.host().is_none() || self.ini("error_log").is_some_and(|it| !it.is_empty()))
        {
            self.log(&[format!("PHP {label}:  ").as_bytes(), &rest].concat());
        }
        if let Some(host) = self.host() {
            host.report(self, label, &[message, trace.as_bytes()].concat(), Some((file, line)));
            return Ok(());
        }
        let text = [label.as_bytes(), b": ", &rest, b"\n"].concat();
        match &self.ini("display_errors").unwrap_or_default().to_ascii_lowercase()[..] {
            b"stderr" | b"2" => self.write_stderr(&text),
            setting if setting == b"stdout" || self.ini_flag("display_errors") => {
                self.echo(&[b"\n", &text[..]].concat())?
            }
            _ => {}
        }
        Ok(())
    }

    /// After what has been echoed, so that a terminal shows both in order.
    pub fn write_stderr(&self, bytes: &[u8]) {
        self.flush_output();
        // With stderr closed there is nobody left to tell.
        let _ = std::io::stderr().write_all(bytes);
    }

    /// Writes a line to the file that `error_log` names, or to stderr.
    pub fn log(&self, message: &[u8]) {
        let line = [message, b"\n"].concat();
        if self.ini("error_log").is_none_or(|path| append_to(&path, &line).is_err()) {
            match self.host() {
                Some(host) => host.report(self, "Log", message, None),
                None => self.write_stderr(&line),
            }
        }
    }

    /// Enters `@`. Give the result to [`Context::end_silence`] on every way out.
    #[inline]
    pub fn begin_silence(&self) -> i64 {
        self.error_reporting.replace(self.error_reporting.get() & FATAL)
    }

    #[inline]
    pub fn end_silence(&self, saved: i64) {
        // A level that the silenced code has set stays.
        if self.is_silenced() && saved & !FATAL != 0 {
            self.error_reporting.set(saved);
        }
    }

    #[inline]
    pub(super) fn is_silenced(&self) -> bool {
        self.error_reporting.get() & !FATAL == 0
    }
}

fn append_to(path: &Str, bytes: &[u8]) -> std::io::Result<()> {
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(path);
    std::fs::OpenOptions::new().append(true).create(true).open(path)?.write_all(bytes)
}

/// @php error_reporting(?int $error_level = null): int
pub fn error_reporting(cx: &Context, level: Option<i64>) -> i64 {
    let previous = cx.error_reporting.get();
    level.filter(|level| *level != previous).inspect(|level| _ = cx.set_ini("error_reporting", (*level).into()));
    previous
}

/// @php set_error_handler(?callable $callback, int $error_levels = E_ALL): mixed
/// @effects user
pub fn set_error_handler(cx: &Context, callback: Option<&Callable>, levels: i64) -> Value {
    let previous = get_error_handler(cx);
    cx.state::<Handlers>().errors.borrow_mut().push(callback.map(|callback| (callback.clone(), levels)));
    previous
}

/// @php get_error_handler(): mixed
pub fn get_error_handler(cx: &Context) -> Value {
    cx.state::<Handlers>().errors.borrow().last().and_then(Option::as_ref).map(|(handler, _)| handler.to_value()).into()
}

/// @php restore_error_handler(): true
pub fn restore_error_handler(cx: &Context) -> bool {
    cx.state::<Handlers>().errors.borrow_mut().pop();
    true
}

/// @php set_exception_handler(?callable $callback): mixed
/// @effects user
pub fn set_exception_handler(cx: &Context, callback: Option<&Callable>) -> Value {
    let previous = get_exception_handler(cx);
    cx.state::<Handlers>().exceptions.borrow_mut().push(callback.cloned());
    previous
}

/// @php get_exception_handler(): mixed
pub fn get_exception_handler(cx: &Context) -> Value {
    cx.state::<Handlers>().exceptions.borrow().last().and_then(Option::as_ref).map(Callable::to_value).into()
}

/// @php restore_exception_handler(): true
pub fn restore_exception_handler(cx: &Context) -> bool {
    cx.state::<Handlers>().exceptions.borrow_mut().pop();
    true
}

/// @php trigger_error(string $message, int $error_level = E_USER_NOTICE): true
/// @alias user_error
/// @effects user
pub fn trigger_error(cx: &Context, message: &Str, level: i64) -> Result<bool> {
    match level {
        E_USER_ERROR => cx.deprecated(
            "Passing E_USER_ERROR to trigger_error() is deprecated since 8.4, throw an exception or call exit with a string message instead",
        )?,
        E_USER_WARNING | E_USER_NOTICE | E_USER_DEPRECATED => {}
        _ => {
            let problem = "must be one of E_USER_ERROR, E_USER_WARNING, E_USER_NOTICE, or E_USER_DEPRECATED";
            return Err(cx.argument_error("ValueError", 2, problem));
        }
    }
    cx.report(level, message.clone()).map(|()| true)
}

/// @php __tine_report(int $level, string $message): void
/// @effects user
pub fn report(cx: &Context, level: i64, message: &Str) -> Result<()> {
    cx.report(level, message.clone())
}

/// Says whether the result of the caller's next call is dropped, for `#[\NoDiscard]`.
///
/// @php __tine_discard(bool $isDiscarded): void
/// @effects user
pub fn discard(cx: &Context, is_discarded: bool) {
    cx.state::<Handlers>().discarding.set(is_discarded.then(|| cx.frames.address(1)));
}

/// @php __tine_is_discarded(): bool
/// @effects user
pub fn is_discarded(cx: &Context) -> bool {
    cx.state::<Handlers>().discarding.take() == Some(cx.frames.address(2))
}

/// @php __tine_is_first_use(int $class): bool
pub fn is_first_use(cx: &Context, class: i64) -> bool {
    cx.state::<Handlers>().used_classes.borrow_mut().insert(class)
}

/// @php error_get_last(): ?array
pub fn error_get_last(cx: &Context) -> Option<Arr> {
    cx.state::<Handlers>().last_error.borrow().clone()
}

/// @php error_clear_last(): void
pub fn error_clear_last(cx: &Context) {
    cx.state::<Handlers>().last_error.take();
}

/// @php error_log(string $message, int $message_type = 0, ?string $destination = null, ?string $additional_headers = null): bool
pub fn error_log(
    cx: &Context,
    message: &Str,
    kind: i64,
    destination: Option<&Str>,
    _headers: Option<&Str>,
) -> Result<bool> {
    match (kind, destination) {
        (1, _) => return Err(cx.argument_error("ValueError", 2, "cannot be 1: mail is not supported")),
        (3, destination) => return Ok(destination.is_some_and(|path| append_to(path, message).is_ok())),
        (4, _) => cx.write_stderr(&Str::from_slices(&[message, b"\n"])),
        _ => cx.log(message),
    }
    Ok(true)
}

/// Throws without running the class's constructor.
///
/// @php __tine_throw(string $class, string $message): never
/// @effects user
pub fn throw(cx: &Context, class: &Str, message: &Str) -> Result<()> {
    Err(cx.throw_with_code(&class.lossy(), message.clone(), 0))
}

/// KPHP's way to raise a warning.
///
/// @php warning(string $message): void
/// @effects user
pub fn warning(cx: &Context, message: &Str) -> Result<()> {
    cx.report(E_WARNING, message.clone())
}

/// KPHP's way to stop with a fatal error.
///
/// @php critical_error(string $message): never
/// @effects user
pub fn critical_error(cx: &Context, message: &Str) -> Result<()> {
    Err(cx.fatal(message))
}

/// The compiler passes the source text as the description if there is none.
///
/// @php assert(mixed $assertion, Throwable|string|null $description = null): bool
/// @effects user
/// @uses AssertionError
pub fn assert(cx: &Context, assertion: &Value, description: &Value) -> Result<bool> {
    if crate::convert::to_bool(assertion) || cx.ini("zend.assertions").is_some_and(|mode| &*mode != b"1") {
        return Ok(true);
    }
    Err(match description.as_obj() {
        Some(exception) => cx.throw_object(exception.clone()),
        None => cx.throw_with_code("AssertionError", description.as_str().cloned().unwrap_or_default(), 1),
    })
}
