//! The checks of declared types.

use super::still_held;
use crate::{At, Context, Function, Lent, Result, Scope, Value, coerce_argument, coerce_return};

/// Where a type is declared. The position that goes with it is the caller's, or that of the `return`.
#[derive(Clone, Copy)]
pub enum Declared {
    Parameter(&'static Function, usize),
    Builtin(&'static Function, usize),
    /// With the class that `static` means.
    Result(&'static Function, Scope),
}

#[inline(always)]
fn coerce(cx: &Context, value: Value, declared: Declared, at: At) -> Result<Value> {
    #[cold]
    #[inline(never)]
    fn argument(cx: &Context, value: Value, function: &'static Function, index: usize, at: At) -> Result<Value> {
        coerce_argument(cx, value, function, index, at)
    }
    #[cold]
    #[inline(never)]
    fn of_builtin(cx: &Context, value: Value, builtin: &'static Function, index: usize, at: At) -> Result<Value> {
        cx.in_frame(at, builtin, || coerce_argument(cx, value, builtin, index, at))
    }
    #[cold]
    #[inline(never)]
    fn result(cx: &Context, value: Value, function: &'static Function, called: Scope, at: At) -> Result<Value> {
        coerce_return(cx, value, function, called, at)
    }
    match declared {
        Declared::Parameter(function, index) => argument(cx, value, function, index, at),
        Declared::Builtin(builtin, index) => of_builtin(cx, value, builtin, index, at),
        Declared::Result(function, called) => result(cx, value, function, called, at),
    }
}

/// A value that `fits`, or else what its declared type makes of it.
#[inline(always)]
pub fn converted(cx: &Context, fits: bool, value: Value, declared: Declared, at: At) -> Result<Value> {
    if fits { Ok(value) } else { coerce(cx, value, declared, at) }
}

/// [`converted`], where the outcome is the same value or is not counted.
#[inline(always)]
pub unsafe fn checked(cx: &Context, fits: bool, value: Lent<Value>, declared: Declared, at: At) -> Result<Lent<Value>> {
    #[cold]
    #[inline(never)]
    unsafe fn slowly(cx: &Context, value: Lent<Value>, declared: &Declared, at: At) -> Result<Lent<Value>> {
        still_held(coerce(cx, Value::clone(&value), *declared, at))
    }
    if fits { Ok(value) } else { slowly(cx, value, &declared, at) }
}
