//! What a built-in calls for each element. Where the compiler knows which closure that is, the call is a direct one.

use std::borrow::Cow;

use crate::{Callable, Context, Result, Value};

/// A slot, which may be a reference, or a value that is handed over.
pub type Argument<'a> = Cow<'a, Value>;

pub trait Callback<const N: usize> {
    /// As [`Callable::call`].
    fn ask(&self, cx: &Context, arguments: [Argument<'_>; N]) -> Result<Value>;
}

impl<const N: usize> Callback<N> for Callable {
    #[inline(always)]
    fn ask(&self, cx: &Context, arguments: [Argument<'_>; N]) -> Result<Value> {
        self.call(cx, arguments.map(plain_argument))
    }
}

/// Generated code that calls one closure's body, and gives a plain value.
pub struct Direct<F>(F);

#[inline(always)]
pub fn direct<const N: usize, F: Fn([Argument<'_>; N]) -> Result<Value>>(call: F) -> Direct<F> {
    Direct(call)
}

impl<const N: usize, F: Fn([Argument<'_>; N]) -> Result<Value>> Callback<N> for Direct<F> {
    #[inline(always)]
    fn ask(&self, cx: &Context, arguments: [Argument<'_>; N]) -> Result<Value> {
        let position = cx.position();
        let result = self.0(arguments);
        cx.at(position).settle().and(result)
    }
}

#[inline(always)]
pub fn plain_argument(argument: Argument<'_>) -> Value {
    match argument {
        Cow::Borrowed(slot) => slot.into(),
        Cow::Owned(value) => value,
    }
}
