//! Counted native state: PHP resources, and the hidden state of built-in classes.

use std::any::Any;
use std::ptr::NonNull;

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
}

#[repr(transparent)]
pub struct Resource(NonNull<Block>);

#[repr(C)]
struct Block {
    count: Count,
    id: u32,
    native: Box<dyn Native>,
}

impl Resource {
    pub const CLOSED: &str = "Unknown";

    /// Hidden state, which PHP code never sees; its id is 0.
    #[inline]
    pub fn new(native: impl Native) -> Resource {
        Resource::with_id(0, Box::new(native))
    }

    pub fn with_id(id: u32, native: Box<dyn Native>) -> Resource {
        Resource(NonNull::from(Box::leak(Box::new(Block { count: Count::one(), id, native }))))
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
        (self.native() as &dyn Any).downcast_ref()
    }

    pub fn is_closed(&self) -> bool {
        self.native().type_name() == Resource::CLOSED
    }
}

/// # Safety
/// `block` is a Resource's, and its last reference is gone.
pub(crate) unsafe fn free(block: NonNull<Count>) {
    // SAFETY: the block was leaked from a box.
    drop(unsafe { Box::from_raw(block.cast::<Block>().as_ptr()) });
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
