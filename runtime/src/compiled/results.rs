//! The elements of a small array that a function returns without making it.

use std::cell::Cell;
use std::mem::MaybeUninit;

use crate::{Context, Value};

/// A place holds a value only from just before a function returns to just after, when no other code can run.
pub struct Passed([Cell<MaybeUninit<Value>>; 8]);

impl Default for Passed {
    fn default() -> Passed {
        Passed([const { Cell::new(MaybeUninit::uninit()) }; _])
    }
}

#[inline(always)]
pub fn pass_result(cx: &Context, index: usize, value: Value) {
    cx.passed.0[index].set(MaybeUninit::new(value));
}

/// # Safety
/// The call that has just returned passed a value at this index, which has not been taken yet.
#[inline(always)]
pub unsafe fn passed_result(cx: &Context, index: usize) -> Value {
    // SAFETY: the caller's promise.
    unsafe { cx.passed.0[index].as_ptr().read().assume_init() }
}
