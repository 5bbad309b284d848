//! Reused buffers, so that a call allocates nothing in the steady state.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// What a thread keeps for reuse on each shelf, however large its bursts were.
const MAX_KEPT_BYTES: usize = 16 << 20;
/// Large buffers have a shelf of their own, so that a small call that waits long does not pin one.
const LARGE: usize = 4 << 10;
const SMALLEST: usize = 128;

struct Shelf {
    buffers: Vec<Vec<u8>>,
    bytes: usize,
}

thread_local! {
    static SHELVES: RefCell<[Shelf; 2]> = const { RefCell::new([const { Shelf { buffers: Vec::new(), bytes: 0 } }; 2]) };
}

/// At the end of a thread the shelves may be gone already; then this does nothing.
#[inline]
fn with_shelf<R>(size: usize, action: impl FnOnce(&mut Shelf) -> R) -> Option<R> {
    SHELVES.try_with(|shelves| action(&mut shelves.borrow_mut()[usize::from(size > LARGE)])).ok()
}

/// A `Vec<u8>` that goes back to its thread's pool when dropped.
#[derive(Debug, Default)]
pub struct Buffer(Vec<u8>);

impl Buffer {
    /// An empty buffer, if possible one that has held about `size` bytes.
    #[inline]
    pub fn for_size(size: usize) -> Self {
        let reused = with_shelf(size, |shelf| shelf.buffers.pop().inspect(|buffer| shelf.bytes -= buffer.capacity()));
        Self(reused.flatten().unwrap_or_else(|| Vec::with_capacity(SMALLEST)))
    }

    #[inline]
    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut buffer = Self::for_size(bytes.len());
        buffer.extend_from_slice(bytes);
        buffer
    }

    pub fn into_vec(mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        let capacity = self.0.capacity();
        if capacity == 0 {
            return;
        }
        with_shelf(capacity, |shelf| {
            if shelf.bytes + capacity <= MAX_KEPT_BYTES {
                shelf.bytes += capacity;
                self.0.clear();
                shelf.buffers.push(std::mem::take(&mut self.0));
            }
        });
    }
}

impl Deref for Buffer {
    type Target = Vec<u8>;

    #[inline]
    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
