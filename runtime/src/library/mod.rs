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
//! | `@after $name TYPE` | What a by-reference parameter holds after the call (by default `mixed`, or its hint if not `&mut Value`). |
//! | `@effects WORD...` | `objects` or `user` (implied by a `Callable`); `sees_lifetimes`, `writes_properties`, `any_class`, `any_function`, `any_method`, `any_constant`. |
//! | `@uses CLASS...` | Classes that it creates by name, other than `Error` and its subclasses. |
//! | `@php-const` | On `pub const NAME: i64`, `f64`, `bool` or `&str` whose value names no Rust item but other such constants. `constants! { A = 1, ... }` declares ints without it. |
//! | `@php-const NAME` | Beside `@php`, on `fn(&Context) -> Value`: a constant computed at run time. |
//! | `@special SIGNATURE` | In place of `@php`: a cheaper form of that function for these exact argument types. |
//!
//! The Rust parameters are `cx: &Context` if needed, `scope: Scope` if the caller's class is needed, then one for each
//! of PHP's: `i64`, `f64`, `bool`, `&Str`, `&Arr`, `&Obj`, `&Callable`, `&Value` (unions, mixed, resources), owned
//! `Str`, `Arr`, `Obj` or `Value`, `Option` of those, `&mut Value` or `&mut Arr` (by reference; `Option<&mut Value>`
//! is `None` when omitted), `Ref` (by reference, shared with user code), `&[Value]` (variadic), `&mut [Value]`
//! (variadic by reference), `&Arr` (variadic that keeps named arguments). `Option<&Value>` with the default `UNKNOWN` is `None` only when omitted.
