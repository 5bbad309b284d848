//! The switch on every processor that corosensei supports.

use std::cell::{Cell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

use corosensei::stack::{Stack, StackPointer};
use corosensei::{Coroutine, Yielder};

use super::{Message, serve};
use crate::stack::MIN_GUARD_SIZE;

pub(crate) struct Context {
    /// Never dropped: between jobs it owns nothing, and during one it must not be unwound.
    coroutine: ManuallyDrop<UnsafeCell<Option<Coroutine<Message, Message, (), Bounds>>>>,
    yielder: Cell<*const Yielder<Message, Message>>,
}

struct Bounds {
    base: StackPointer,
    limit: StackPointer,
}

// SAFETY: `attach`'s caller promises a guarded, aligned, writable range.
unsafe impl Stack for Bounds {
    #[inline]
    fn base(&self) -> StackPointer {
        self.base
    }

    fn limit(&self) -> StackPointer {
        self.limit
    }
}

impl Context {
    pub const fn new() -> Self {
        Self { coroutine: ManuallyDrop::new(UnsafeCell::new(None)), yielder: Cell::new(ptr::null()) }
    }

    /// # Safety
    /// `stack` must be writable, guarded, 16-byte aligned and used for nothing else. `self` must not move again.
    pub unsafe fn attach(&self, stack: Range<usize>) {
        let pointer = |address| StackPointer::new(address).expect("mappings are above address zero");
        let bounds = Bounds { base: pointer(stack.end), limit: pointer(stack.start - MIN_GUARD_SIZE) };
        // SAFETY: `self` stays in place for as long as the coroutine can be resumed, and nothing borrows it yet.
        unsafe {
            *self.coroutine.get() = Some(Coroutine::with_stack_unchecked(bounds, |yielder, job| {
                self.yielder.set(yielder);
                serve(job, self)
            }));
        }
    }

    /// # Safety
    /// The coroutine must be attached and suspended, and `message` must be what it expects.
    #[inline(always)]
    pub unsafe fn resume(&self, message: Message) -> Message {
        // SAFETY: nobody else borrows a suspended coroutine, and `serve` never returns.
        unsafe { (*self.coroutine.get()).as_mut().unwrap_unchecked().resume(message).as_yield().unwrap_unchecked() }
    }

    /// # Safety
    /// The caller must be running inside this coroutine.
    #[inline(always)]
    pub unsafe fn suspend(&self, message: Message) -> Message {
        // SAFETY: the yielder lives at the top of the stack. It saves whichever stack pointer is current.
        unsafe { (*self.yielder.get()).suspend(message) }
    }
}
