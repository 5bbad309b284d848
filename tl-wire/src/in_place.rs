//! Returns a value from where it was filled.
//!
//! Moving a struct just after its fields were stored one by one stalls the processor for longer than a small message
//! takes to decode. Rust has no way to name a function's return slot, but LLVM passes that slot to a call whose output
//! is only copied into it, if the function does nothing else.

use std::mem::MaybeUninit;

/// Gives `Ok` of a default value that `fill` has filled, or its error.
#[inline]
pub fn filled<T: Default, E>(fill: impl FnOnce(&mut T) -> Result<(), E>) -> Result<T, E> {
    if size_of::<T>() > 16 {
        return in_return_slot(fill);
    }
    let mut value = T::default();
    fill(&mut value).map(|()| value)
}

#[inline(never)]
fn in_return_slot<T: Default, E>(fill: impl FnOnce(&mut T) -> Result<(), E>) -> Result<T, E> {
    let mut slot = MaybeUninit::uninit();
    initialise(&mut slot, fill);
    // SAFETY: `initialise` begins by writing the slot.
    unsafe { slot.assume_init() }
}

#[inline(never)]
fn initialise<T: Default, E>(slot: &mut MaybeUninit<Result<T, E>>, fill: impl FnOnce(&mut T) -> Result<(), E>) {
    let result = slot.write(Ok(T::default()));
    if let Ok(value) = result
        && let Err(error) = fill(value)
    {
        *result = Err(error);
    }
}

/// Assigns over a value that owns nothing, such as most defaults. Not dropping it saves a call, and the code for one.
#[inline(always)]
pub fn overwrite<T>(empty: &mut T, value: T) {
    std::mem::forget(std::mem::replace(empty, value));
}
