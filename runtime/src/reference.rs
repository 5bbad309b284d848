//! PHP references: a counted cell that several slots share.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use crate::counted::{self, Count};
use crate::{Property, Tag, Value, alloc};

/// A shared cell. It never holds another Ref; in a symbol table it may hold Undef.
#[repr(transparent)]
pub struct Ref(NonNull<Block>);

#[repr(C)]
struct Block {
    count: Count,
    guard: Cell<Option<&'static Property>>,
    value: UnsafeCell<Value>,
}

impl Ref {
    #[inline]
    pub fn new(value: Value) -> Ref {
        debug_assert!(!value.is_reference());
        let block = alloc::allocate(size_of::<Block>()).cast();
        // SAFETY: the block is fresh and large enough.
        unsafe { block.write(Block { count: Count::one(), guard: Cell::new(None), value: UnsafeCell::new(value) }) };
        Ref(block)
    }

    #[inline(always)]
    fn block(&self) -> &Block {
        // SAFETY: our reference keeps the block alive.
        unsafe { self.0.as_ref() }
    }

    #[inline(always)]
    pub fn count(&self) -> &Count {
        &self.block().count
    }

    #[inline(always)]
    pub fn get(&self) -> Value {
        self.peek().clone()
    }

    /// Borrows the value. The borrow must end before anything can write the cell, so before any user code runs.
    #[inline(always)]
    pub fn peek(&self) -> &Value {
        // SAFETY: the cell is initialised, and nobody holds a borrow across a write.
        unsafe { &*self.as_ptr() }
    }

    /// The cell's address, for changes in place, under the same rule as [`Ref::peek`].
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut Value {
        self.block().value.get()
    }

    /// Stores `value` without consulting the guard, and returns the old one.
    #[inline(always)]
    pub fn replace(&self, value: Value) -> Value {
        debug_assert!(!value.is_reference());
        // SAFETY: as for `peek`.
        unsafe { self.as_ptr().replace(value) }
    }

    /// Stores `value` without consulting the guard.
    #[inline(always)]
    pub fn set(&self, value: Value) {
        drop(self.replace(value));
    }

    /// The typed property whose type writes must satisfy.
    #[inline(always)]
    pub fn guard(&self) -> Option<&'static Property> {
        self.block().guard.get()
    }

    #[inline(always)]
    pub fn set_guard(&self, property: Option<&'static Property>) {
        self.block().guard.set(property);
    }

    #[inline(always)]
    pub fn same(&self, other: &Ref) -> bool {
        self.0 == other.0
    }
}

/// # Safety
/// `block` is a Ref's, and its last reference is gone.
pub(crate) unsafe fn free(block: NonNull<Count>, mut release: impl FnMut(Value)) {
    // SAFETY: the caller's contract.
    unsafe {
        let contents = block.cast::<Block>().read();
        alloc::free(block.cast(), size_of::<Block>());
        release(contents.value.into_inner());
    }
}

impl Clone for Ref {
    #[inline(always)]
    fn clone(&self) -> Ref {
        self.count().retain();
        Ref(self.0)
    }
}

impl Drop for Ref {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Ref, self.0.cast()) };
    }
}
