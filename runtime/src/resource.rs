//! Counted native state: PHP resources, and the hidden state of built-in classes.

use std::any::{Any, TypeId};
use std::ptr::NonNull;

use crate::alloc::{self, Link};
use crate::counted::{self, Count};
use crate::{Tag, Value};

/// Rust state that PHP values can hold. It is shared, so what changes sits in cells. Its `Drop` runs no user code.
pub trait Native: Any {
    /// What `get_resource_type` says; [`Resource::CLOSED`] once closed.
    fn type_name(&self) -> &'static str {
        "internal"
    }

    /// Shows the cycle collector every value held, each exactly once.
    fn trace(&self, _visit: &mut dyn FnMut(&Value)) {}

    fn as_numeric(&self) -> Option<&dyn crate::ops::overloaded::Numeric> {
        None
    }
}

#[repr(transparent)]
pub struct Resource(NonNull<Block>);

#[repr(C)]
struct Block {
    count: Count,
    id: u32,
    native: Box<dyn Native>,
    /// The type of `native`, which saves a virtual call at each use.
    kind: TypeId,
    /// In its heap's list, so that it is dropped even if the heap is released whole.
    link: Link,
}

impl Resource {
    pub const CLOSED: &str = "Unknown";

    /// Hidden state, which PHP code never sees; its id is 0.
    #[inline]
    pub fn new(native: impl Native) -> Resource {
        Resource::with_id(0, Box::new(native))
    }

    pub fn with_id(id: u32, native: Box<dyn Native>) -> Resource {
        let block = alloc::allocate(size_of::<Block>()).cast();
        // SAFETY: the block is fresh, and stays where it is until `free` has unlinked it.
        unsafe {
            block.write(Block {
                count: Count::one(),
                id,
                kind: (&*native as &dyn Any).type_id(),
                native,
                link: Link::new(),
            });
            alloc::add_resource(&raw const (*block.as_ptr()).link);
        }
        Resource(block)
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

    pub fn id(&self) -> i64 {
        self.block().id.into()
    }

    #[inline(always)]
    pub fn native(&self) -> &dyn Native {
        &*self.block().native
    }

    #[inline]
    pub fn downcast<T: Native>(&self) -> Option<&T> {
        // SAFETY: our reference keeps the block alive, and `kind` is the type of what `native` points to.
        unsafe { (self.0.as_ref().kind == TypeId::of::<T>()).then(|| &*std::ptr::from_ref(self.native()).cast::<T>()) }
    }

    pub fn is_closed(&self) -> bool {
        self.native().type_name() == Resource::CLOSED
    }
}

/// # Safety
/// `block` is a Resource's, and its last reference is gone.
pub(crate) unsafe fn free(block: NonNull<Count>) {
    // SAFETY: nothing else refers to the block.
    unsafe {
        block.cast::<Block>().as_ref().link.remove();
        let native = block.cast::<Block>().read().native;
        alloc::free(block.cast(), size_of::<Block>());
        drop(native);
    }
}

/// Drops the native state of all a heap's resources, newest first, whoever still holds them.
///
/// # Safety
/// The heap is the current one, and no borrow of such a state is used again.
pub(crate) unsafe fn drop_all(heap: &alloc::Heap) {
    struct Gone;
    impl Native for Gone {}
    while let Some(link) = heap.take_resource() {
        // SAFETY: only blocks are linked. Being immortal, this one outlasts the drop of what it holds.
        unsafe {
            let block = link.byte_sub(std::mem::offset_of!(Block, link)).cast::<Block>().as_ptr();
            (*block).count.set(Count::IMMORTAL);
            (*block).kind = TypeId::of::<Gone>();
            drop((&raw mut (*block).native).replace(Box::new(Gone)));
        }
    }
}

impl Clone for Resource {
    #[inline(always)]
    fn clone(&self) -> Resource {
        self.count().retain();
        Resource(self.0)
    }
}

impl Drop for Resource {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: we own one reference.
        unsafe { counted::release(Tag::Resource, self.0.cast()) };
    }
}
