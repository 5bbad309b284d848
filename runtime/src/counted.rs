//! The reference count at offset 0 of every heap value, and freeing with bounded recursion.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

use crate::engine::object::Queue;
use crate::{Tag, Value};

/// A reference count (4 bytes). A negative one is immortal and never written; one that overflows becomes so.
#[repr(transparent)]
pub struct Count(Cell<i32>);

impl Count {
    pub(crate) const IMMORTAL: i32 = -1;
    /// Immortal only for as long as the request that sees it: see [`crate::frozen`].
    pub(crate) const FROZEN: i32 = -2;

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

    /// Immortal for the life of the process, so that its address may be remembered.
    #[inline(always)]
    pub(crate) fn is_permanent(&self) -> bool {
        self.get() == Count::IMMORTAL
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
            destroy(tag, block, 0);
        }
    }
}

/// Below this depth, freeing goes on without recursion.
const MAX_FREE_DEPTH: u32 = 48;

/// The block of a counted value, if the value was its last reference.
#[inline(always)]
fn released(value: Value) -> Option<(Tag, NonNull<Count>)> {
    let value = ManuallyDrop::new(value);
    value.count()?.release().then_some(())?;
    // SAFETY: the bits of a counted value are the address of its block.
    Some((value.tag(), unsafe { NonNull::new_unchecked(value.bits() as *mut Count) }))
}

/// Frees a block whose last reference is gone (its count still reads 1), depth first, in bounded stack space.
/// Once a destructor is due, all that is left waits behind it in the queue, which is then the result.
#[inline(always)]
unsafe fn destroy(tag: Tag, block: NonNull<Count>, depth: u32) -> Option<Queue> {
    // SAFETY: the block is dead, and of this kind.
    unsafe {
        match tag {
            Tag::Str => destroy_kind::<{ Tag::Str as u64 }>(block, depth),
            Tag::Arr => destroy_kind::<{ Tag::Arr as u64 }>(block, depth),
            Tag::Obj => destroy_kind::<{ Tag::Obj as u64 }>(block, depth),
            Tag::Ref => destroy_kind::<{ Tag::Ref as u64 }>(block, depth),
            _ => destroy_kind::<{ Tag::Resource as u64 }>(block, depth),
        }
    }
}

/// [`release`] for a kind that is known only now. Its tests stand once, and cost less than a jump through a table.
///
/// # Safety
/// As for [`release`].
#[inline(always)]
pub(crate) unsafe fn release_any(tag: Tag, block: NonNull<Count>) {
    #[inline(never)]
    unsafe fn destroy_any(block: NonNull<Count>, tag: Tag) {
        // SAFETY: the last reference is gone.
        unsafe { if tag == Tag::Str { crate::string::free(block) } else { _ = destroy(tag, block, 0) } }
    }
    // SAFETY: the caller's contract.
    unsafe {
        if block.as_ref().release() {
            destroy_any(block, tag);
        }
    }
}

#[inline(never)]
unsafe fn destroy_kind<const TAG: u64>(block: NonNull<Count>, depth: u32) -> Option<Queue> {
    let due: Cell<Option<Queue>> = Cell::new(None);
    // SAFETY: `TAG` is that of the block, which is dead; so is a child whose last reference it held.
    unsafe {
        take_apart(
            std::mem::transmute::<u64, Tag>(TAG),
            block,
            &due,
            #[inline(always)]
            |child| match due.get() {
                Some(queue) => queue.push(child),
                None => match released(child) {
                    Some((Tag::Str, block)) => crate::string::free(block),
                    Some((tag, block)) if depth < MAX_FREE_DEPTH => due.set(destroy(tag, block, depth + 1)),
                    Some((tag, block)) => due.set(destroy_deep(tag, block)),
                    None => {}
                },
            },
        );
    }
    due.get()
}

#[cold]
unsafe fn destroy_deep(tag: Tag, block: NonNull<Count>) -> Option<Queue> {
    let due = Cell::new(None);
    let (mut pending, mut dead) = (Vec::new(), Some((tag, block)));
    while let Some((tag, block)) = dead {
        let first = pending.len();
        // SAFETY: only dead blocks get here, each once.
        unsafe { take_apart(tag, block, &due, |child| pending.push(child)) };
        pending[first..].reverse();
        if let Some(queue) = due.get() {
            pending.drain(..).rev().for_each(|child| queue.push(child));
        }
        dead = std::iter::from_fn(|| pending.pop()).find_map(released);
    }
    due.get()
}

/// Frees a dead block, giving the counted values in it to `release`, in order.
#[inline(always)]
unsafe fn take_apart(tag: Tag, block: NonNull<Count>, due: &Cell<Option<Queue>>, release: impl FnMut(Value)) {
    // SAFETY: the block is dead and of this kind.
    unsafe {
        match tag {
            Tag::Str => crate::string::free(block),
            Tag::Arr => crate::array::free(block, release),
            Tag::Obj => crate::Obj::free(block, release, due),
            Tag::Ref => crate::reference::free(block, release),
            _ => free_resource(block),
        }
    }
}

thread_local! {
    /// While a resource is being freed: those that died meanwhile.
    static DEAD_RESOURCES: RefCell<ManuallyDrop<Option<VecDeque<NonNull<Count>>>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Native state releases its values through `Drop`, which knows no depth, so resources are freed one at a time.
#[inline(never)]
unsafe fn free_resource(block: NonNull<Count>) {
    let is_nested = DEAD_RESOURCES.with_borrow_mut(|dead| match &mut **dead {
        Some(waiting) => {
            waiting.push_back(block);
            true
        }
        idle => idle.replace(VecDeque::new()).is_some(),
    });
    let mut next = (!is_nested).then_some(block);
    while let Some(block) = next {
        // SAFETY: only dead resources get here, each once.
        unsafe { crate::resource::free(block) };
        next = DEAD_RESOURCES.with_borrow_mut(|dead| dead.as_mut()?.pop_front().or_else(|| dead.take().and(None)));
    }
}
