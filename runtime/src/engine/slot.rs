//! A mutable value behind a shared reference.

use std::cell::UnsafeCell;

use crate::Value;

/// A property, a static variable or the like. It may hold `Undef` or a `Ref`.
#[repr(transparent)]
pub struct Slot(UnsafeCell<Value>);

impl Slot {
    #[inline(always)]
    pub const fn new(value: Value) -> Slot {
        Slot(UnsafeCell::new(value))
    }

    /// Borrows the contents as they are. The borrow must end before the slot is written, so before user code runs.
    #[inline(always)]
    pub fn peek(&self) -> &Value {
        // SAFETY: nobody holds a borrow across a write.
        unsafe { &*self.0.get() }
    }

    /// For changes in place, under the same rule as [`Slot::peek`].
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut Value {
        self.0.get()
    }

    /// A copy of the value, seen through a `Ref`. `Undef` stays `Undef`.
    #[inline(always)]
    pub fn get(&self) -> Value {
        self.peek().plain().clone()
    }

    /// Replaces the contents, a `Ref` included.
    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        // SAFETY: as for `peek`.
        unsafe { self.0.get().replace(value) }
    }

    /// Replaces the contents, a `Ref` included.
    #[inline(always)]
    pub fn set(&self, value: Value) {
        drop(self.replace(value));
    }

    /// Stores the value, through a `Ref` if there is one. No type is checked.
    #[inline(always)]
    pub fn assign(&self, value: Value) {
        match self.peek().as_reference() {
            Some(reference) => reference.set(value),
            None => self.set(value),
        }
    }

    #[inline(always)]
    pub fn take(&self) -> Value {
        self.replace(Value::NULL)
    }
}

impl Default for Slot {
    fn default() -> Slot {
        Slot::new(Value::NULL)
    }
}
