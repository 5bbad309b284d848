//! The reference count at offset 0 of every heap value, and freeing with bounded recursion.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::Tag;

/// A reference count (4 bytes). A negative one is immortal and never written; one that overflows becomes so.
#[repr(transparent)]
pub struct Count(Cell<i32>);

impl Count {
    pub(crate) const IMMORTAL: i32 = -1;

    #[inline(always)]
    pub const fn one() -> Count {
        Count(Cell::new(1))
    }

    #[inline(always)]
    pub fn get(&self) -> i32 {
        self.0.get()
    }

    #[inline(always)]
    pub(crate) fn set(&self, count: i32) {
        self.0.set(count);
    }

    #[inline(always)]
    pub fn is_unique(&self) -> bool {
        self.get() == 1
    }

    #[inline(always)]
    pub fn is_immortal(&self) -> bool {
        self.get() < 0
    }

    #[inline(always)]
    pub(crate) fn retain(&self) {
        let count = self.get();
        if count >= 0 {
            self.set(count.wrapping_add(1));
        }
    }

    /// Gives up one reference. True if it was the last: the count is then left at 1, and the caller frees the block.
    #[inline(always)]
    pub(crate) fn release(&self) -> bool {
        let count = self.get();
        if count > 1 {
            self.set(count - 1);
            return false;
        }
        count == 1
    }
}

/// An uncounted bit copy of a counted value.
pub type Lent<T> = ManuallyDrop<T>;

/// Copies `value` without counting.
///
/// # Safety
/// The copy may be used only while some counted owner keeps the value alive and unchanged, and must not be written
/// through or taken out of its wrapper.
#[inline(always)]
pub unsafe fn lend<T>(value: &T) -> Lent<T> {
    // SAFETY: the copy is never dropped, and the caller keeps the original alive.
    ManuallyDrop::new(unsafe { std::ptr::read(value) })
}

/// Gives up one reference to `block`.
///
/// # Safety
/// The caller owns that reference, and `block` is a live heap value of kind `tag`.
#[inline(always)]
pub(crate) unsafe fn release(tag: Tag, block: NonNull<Count>) {
    // SAFETY: the caller's contract.
    unsafe {
        if block.as_ref().release() {
            destroy(tag, block);
        }
    }
}

const MAX_FREE_DEPTH: u32 = 48;
/// Added to the depth while frees are put off, so that all later ones are put off too and the order is kept.
const DEFERRING: u32 = 1 << 16;

type Dead = (Tag, NonNull<Count>);

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static DEFERRED: RefCell<ManuallyDrop<Vec<Dead>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

/// Frees a block whose last reference is gone (its count still reads 1), depth first, in constant stack space.
#[inline(never)]
unsafe fn destroy(tag: Tag, block: NonNull<Count>) {
    if tag == Tag::Str {
        // SAFETY: the block is a dead string.
        return unsafe { crate::string::free(block) };
    }
    let depth = DEPTH.get();
    if depth >= MAX_FREE_DEPTH {
        return defer((tag, block));
    }
    DEPTH.set(depth + 1);
    // SAFETY: the block is dead and of this kind.
    unsafe { free_container((tag, block)) };
    let depth = DEPTH.get() - 1;
    DEPTH.set(depth);
    if depth == DEFERRING {
        free_deferred();
    }
}

#[inline(always)]
unsafe fn free_container((tag, block): Dead) {
    // SAFETY: the block is dead and of this kind.
    unsafe {
        match tag {
            Tag::Arr => crate::array::free(block),
            Tag::Obj => crate::Obj::free(block),
            Tag::Ref => crate::reference::free(block),
            _ => crate::resource::free(block),
        }
    }
}

#[cold]
fn defer(dead: Dead) {
    DEPTH.set(DEPTH.get() | DEFERRING);
    DEFERRED.with_borrow_mut(|deferred| deferred.push(dead));
}

#[cold]
fn free_deferred() {
    let mut stack = Vec::new();
    loop {
        DEFERRED.with_borrow_mut(|deferred| stack.extend(deferred.drain(..).rev()));
        let Some(dead) = stack.pop() else { break };
        DEPTH.set(1);
        // SAFETY: only dead blocks are deferred, each once.
        unsafe { free_container(dead) };
    }
    DEPTH.set(0);
}
