//! The standard library.
//!
//! A built-in is a `pub fn` anywhere in this crate (in `pub` modules) whose doc comment has an `@php` line. The build
//! script reads those lines and derives the dynamic entries and the compiler's table (`tine-builtins`) from them:
//!
//! ```text
//! /// @php preg_grep(string $pattern, array $array, int $flags = 0): array|false
//! /// @returns array<key($array), elem($array)>|false
//! /// @effects objects
//! pub fn preg_grep(cx: &Context, pattern: &Str, array: &Arr, flags: i64) -> Result<Value>
//!
//! /// @php-const
//! pub const PREG_GREP_INVERT: i64 = 1;
//! ```
//!
//! | Line | Meaning |
//! |---|---|
//! | `@php SIGNATURE` | PHP's signature. A default is a literal, `[]`, or constants joined by `\|`. |
//! | `@alias NAME...` | Other names of the function. |
//! | `@returns TYPE` | A sound result type sharper than the hint; see `tine_builtins::Type`. |
//! | `@accepts $name TYPE` | What callers check and coerce an argument to, where PHP does not go by the hint. |
//! | `@after $name TYPE` | What a by-reference parameter holds after the call (by default `mixed`, or its hint if not `&mut Value`). |
//! | `@passes $name TYPE...` | The arguments of a callback that is taken as `&impl Callback<N>`, which compiled code may then call directly. |
//! | `@effects WORD...` | `objects` or `user` (implied by a `Callable`); `sees_lifetimes`, `writes_properties`, `shares_members`, `any_class`, `any_function`, `any_method`, `lists_methods`, `any_constant`. |
//! | `@prefers-ref` | Its by-reference parameters accept plain values too. |
//! | `@uses CLASS...` | Classes that it creates by name, other than `Error` and its subclasses. |
//! | `@php-const` | On `pub const NAME: i64`, `f64`, `bool` or `&str` whose value names no Rust item but other such constants. `constants! { A = 1, ... }` declares ints without it. |
//! | `@php-const NAME` | Beside `@php`, on `fn(&Context) -> Value`: a constant computed at run time. |
//! | `@special SIGNATURE` | In place of `@php`: a cheaper form of that function for these exact argument types. With `@effects declines` it needs no `cx`, and gives `None` for what the general one must do. |
//!
//! The Rust parameters are `cx: &Context` if needed, `scope: Scope` if the caller's class is needed, then one for each
//! of PHP's: `i64`, `f64`, `bool`, `&Str`, `&Arr`, `&Obj`, `&Callable`, `&Value` (unions, mixed, resources), owned
//! `Str`, `Arr`, `Obj` or `Value`, `Option` of those, `&mut Value` or `&mut Arr` (by reference; `Option<&mut Value>`
//! is `None` when omitted), `Ref` (by reference, shared with user code), `&[Value]` (variadic), `&mut [Value]`
//! (variadic by reference), `&Arr` (variadic that keeps named arguments). `Option<&Value>` with the default `UNKNOWN` is `None` only when omitted.
//! The result is `()`, `bool`, `i64`, `f64`, `Str`, `Arr`, `Obj`, `Value` or an `Option` (nullable) of them, in a
//! `Result` if the function can throw or warn.
//!
//! A part of the library with heavy dependencies is an *extension*: a crate that is listed in `build/extensions.rs`,
//! has `build = "../runtime/build/main.rs"`, and calls [`declare_builtins!`](crate::declare_builtins). A default
//! there can name only the extension's own constants.

/// Declares PHP's int constants, which are Rust constants too.
#[macro_export]
macro_rules! constants {
    ($($name:ident = $value:expr),* $(,)?) => { $(pub const $name: i64 = $value;)* };
}

pub mod arrays;
pub mod bases;
pub mod bcmath;
pub mod caller;
pub mod child;
pub mod clock;
pub mod compression;
pub mod ctype;
pub mod date;
pub mod dump;
pub mod files;
pub mod filter;
pub mod hash;
pub mod images;
pub mod ini_file;
pub mod input;
pub mod ip;
pub mod json;
pub mod kphp;
pub mod locale;
pub mod math;
pub mod multibyte;
pub mod pack;
pub mod pcre;
pub mod posix;
pub mod process;
pub mod quantity;
pub mod query;
pub mod random;
pub mod references;
pub mod response;
pub mod rounding;
pub mod serialize;
mod shapes;
pub mod shell;
pub mod strings;
pub mod syslog;
pub mod system;
pub mod tokenizer;
pub mod url;
pub mod variables;
pub mod zlib;

use std::cell::Cell;
use std::fmt::Display;
use std::ops::Range;

use crate::engine::diagnostics::{E_DEPRECATED, E_NOTICE, get_error_handler};
use crate::{Context, Result, Str, Throw, Value, View, convert};

/// The `ValueError` for the argument at `position`, counted from 1.
#[cold]
pub fn invalid(cx: &Context, position: usize, problem: impl Display) -> Throw {
    cx.argument_error("ValueError", position, problem)
}

/// The `TypeError` for an argument that is not of the `expected` type.
#[cold]
pub fn mistyped(cx: &Context, position: usize, expected: &str, given: &Value) -> Throw {
    cx.argument_error(
        "TypeError",
        position,
        format_args!("must be of type {expected}, {} given", convert::value_name(given)),
    )
}

/// Warns, and gives PHP's usual failure result.
#[cold]
pub fn failed(cx: &Context, warning: impl Display) -> Result<Value> {
    cx.warn_in_function(warning).map(|()| Value::FALSE)
}

#[inline]
pub fn non_negative(cx: &Context, position: usize, value: i64) -> Result<usize> {
    value.try_into().map_err(|_| invalid(cx, position, "must be greater than or equal to 0"))
}

#[inline]
pub(crate) fn positive(cx: &Context, position: usize, value: i64) -> Result<usize> {
    if value > 0 { Ok(value as usize) } else { Err(invalid(cx, position, "must be greater than 0")) }
}

pub fn non_empty(cx: &Context, position: usize, value: &[u8]) -> Result<()> {
    if value.is_empty() { Err(invalid(cx, position, "must not be empty")) } else { Ok(()) }
}

/// Holds back the first throw. PHP finishes a built-in after a conversion or a callback has thrown, without running more
/// user code, and that shows in arguments by reference.
#[derive(Default)]
pub(crate) struct Deferred(Cell<bool>);

impl Deferred {
    /// `None` if it throws, or if something has.
    #[inline(always)]
    pub(crate) fn attempt<T>(&self, step: impl FnOnce() -> Result<T>) -> Option<T> {
        if self.has_thrown() { None } else { step().inspect_err(|_| self.0.set(true)).ok() }
    }

    #[inline(always)]
    pub(crate) fn has_thrown(&self) -> bool {
        self.0.get()
    }

    #[inline]
    pub(crate) fn text(&self, cx: &Context, value: &Value) -> Str {
        value.as_str().cloned().unwrap_or_else(|| self.converted_text(cx, value.plain()))
    }

    fn converted_text(&self, cx: &Context, value: &Value) -> Str {
        self.attempt(|| convert::to_str(cx, value)).unwrap_or_else(|| match value.view() {
            View::Obj(_) => Str::empty(),
            // A warning is still shown, unless it is a handler's to take.
            View::Arr(_) if get_error_handler(cx).is_null() => convert::to_str(cx, value).unwrap_or_default(),
            View::Arr(_) => "Array".into(),
            View::Float(number) => convert::format_float(number, cx.precision()),
            _ => convert::to_str(cx, value).unwrap_or_default(),
        })
    }

    #[inline(always)]
    pub(crate) fn finish<T>(&self, result: T) -> Result<T> {
        if self.has_thrown() { Err(Throw) } else { Ok(result) }
    }
}

/// Stores into an optional by-reference parameter.
#[inline]
pub fn output(target: Option<&mut Value>, value: impl Into<Value>) {
    if let Some(target) = target {
        *target = value.into();
    }
}

/// The part of `len` items that `substr` and `array_slice` take: negative numbers count from the end, and both are clamped.
#[inline]
pub fn span(len: usize, offset: i64, length: Option<i64>) -> Range<usize> {
    let clamp = |value: i64, len: usize| match usize::try_from(value) {
        Ok(value) => value.min(len),
        Err(_) => len.saturating_sub(value.unsigned_abs() as usize),
    };
    let start = clamp(offset, len);
    start..length.map_or(len, |length| start + clamp(length, len - start))
}

/// An offset into `len` items, from the end if negative; `None` if it is outside them.
#[inline]
pub(crate) fn offset_within(len: usize, offset: i64) -> Option<usize> {
    usize::try_from(if offset < 0 { offset + len as i64 } else { offset }).ok().filter(|&start| start <= len)
}

/// A deprecation that names the running function.
#[cold]
pub(crate) fn deprecated(cx: &Context, message: impl Display) -> Result<()> {
    cx.report_in_function(E_DEPRECATED, &message)
}

/// A notice that names the running function.
#[cold]
pub fn notice(cx: &Context, message: impl Display) -> Result<()> {
    cx.report_in_function(E_NOTICE, &message)
}

/// Coerces an argument that was accepted as it came, because its type depends on the others.
pub(crate) fn string_argument(cx: &Context, position: usize, value: &Value) -> Result<Str> {
    let is_strict = cx.position().is_strict();
    match value.view() {
        View::Str(text) => Ok(text.clone()),
        View::Obj(object) if !is_strict && let Some(text) = object.to_str(cx)? => Ok(text),
        View::Bool(_) | View::Int(_) | View::Float(_) if !is_strict => convert::to_str(cx, value),
        View::Null if !is_strict && let Some(call) = cx.current_call() => {
            let crate::Parameter { name, hint, .. } = &call.function.parameters[position - 1];
            let message =
                format_args!("Passing null to parameter #{position} (${name}) of type {} is deprecated", hint.text);
            deprecated(cx, message).map(|()| Str::empty())
        }
        _ => Err(mistyped(cx, position, "string", value)),
    }
}

pub fn resource_argument<'a>(cx: &Context, position: usize, value: &'a Value) -> Result<&'a crate::Resource> {
    value.as_resource().ok_or_else(|| mistyped(cx, position, "resource", value))
}

/// An array with these string keys.
pub fn record<T: Into<Value>, const N: usize>(fields: [(&str, T); N]) -> crate::Arr {
    let mut array = crate::Arr::hash_with_capacity(N);
    fields.into_iter().for_each(|(name, value)| array.put(name, value));
    array
}

/// Calls the built-in that installs an optional part of the library, if the compiler has linked it.
pub fn install(cx: &Context, installer: &str) -> Result<()> {
    let found = cx.program().functions.iter().find(|function| function.name == installer);
    found.map_or(Ok(()), |function| crate::Callable::new(function, Value::NULL).call(cx, []).map(drop))
}
