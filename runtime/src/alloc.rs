//! Memory for PHP values: per-thread free lists by size class for small blocks, mimalloc for the rest.
//!
//! Every block is 16-byte aligned and is freed with the size it was asked for, on the thread that allocated it.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::{self, NonNull};

#[global_allocator]
static GLOBAL: mimalloc::MiMalloc = mimalloc::MiMalloc;

const GRAIN: usize = 16;
const MAX_SMALL: usize = 512;
const CHUNK: usize = 16 * 1024;

/// Ends the program when `requested` more bytes would pass `limit`.
pub type ExhaustionHandler = fn(limit: usize, requested: usize) -> !;

struct Heap {
    /// By size / GRAIN: the first free block, whose first word points to the next.
    free: [Cell<*mut u8>; MAX_SMALL / GRAIN + 1],
    used: Cell<usize>,
    peak: Cell<usize>,
    limit: Cell<usize>,
    on_exhausted: Cell<ExhaustionHandler>,
}

thread_local! {
    static HEAP: Heap = const {
        Heap {
            free: [const { Cell::new(ptr::null_mut()) }; MAX_SMALL / GRAIN + 1],
            used: Cell::new(0),
            peak: Cell::new(0),
            limit: Cell::new(isize::MAX as usize),
            on_exhausted: Cell::new(report_exhaustion),
        }
    };
}

/// The size of the block that a request for `size` bytes really gets.
#[inline(always)]
pub const fn rounded(size: usize) -> usize {
    (size + GRAIN - 1) & !(GRAIN - 1)
}

/// An uninitialised block of `size` bytes, which is not 0.
#[inline(always)]
pub fn allocate(size: usize) -> NonNull<u8> {
    debug_assert!(size > 0);
    if size > MAX_SMALL {
        return allocate_large(size);
    }
    let class = rounded(size) / GRAIN;
    HEAP.with(|heap| {
        let block = NonNull::new(heap.free[class].get()).unwrap_or_else(|| carve_chunk(class));
        // SAFETY: a free block starts with the address of the next.
        heap.free[class].set(unsafe { block.cast::<*mut u8>().read() });
        block
    })
}

/// # Safety
/// `block` came from this module with a size that rounds as `size` does, and is not used again.
#[inline(always)]
pub unsafe fn free(block: NonNull<u8>, size: usize) {
    if size > MAX_SMALL {
        // SAFETY: the caller's contract.
        return unsafe { free_large(block, size) };
    }
    HEAP.with(|heap| {
        let list = &heap.free[rounded(size) / GRAIN];
        // SAFETY: the block is ours, aligned, and at least one word long.
        unsafe { block.cast::<*mut u8>().write(list.replace(block.as_ptr())) };
    });
}

/// Moves a block's contents to one of `new_size` bytes.
///
/// # Safety
/// As for [`free`].
pub unsafe fn resize(block: NonNull<u8>, old_size: usize, new_size: usize) -> NonNull<u8> {
    // SAFETY: the caller's contract; the copy stays within both blocks.
    unsafe {
        if old_size > MAX_SMALL && new_size > MAX_SMALL {
            refund(rounded(old_size));
            charge(rounded(new_size));
            let moved = std::alloc::realloc(block.as_ptr(), layout(old_size), rounded(new_size));
            return NonNull::new(moved).unwrap_or_else(|| exhausted(new_size));
        }
        let moved = allocate(new_size);
        moved.copy_from_nonoverlapping(block, old_size.min(new_size));
        free(block, old_size);
        moved
    }
}

#[cold]
#[inline(never)]
fn carve_chunk(class: usize) -> NonNull<u8> {
    let size = class * GRAIN;
    let chunk = allocate_large(CHUNK);
    let mut next = ptr::null_mut();
    for index in (0..CHUNK / size).rev() {
        // SAFETY: the block lies within the fresh chunk.
        unsafe {
            let block = chunk.add(index * size);
            block.cast::<*mut u8>().write(next);
            next = block.as_ptr();
        }
    }
    chunk
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(rounded(size), GRAIN).unwrap_or_else(|_| exhausted(size))
}

#[inline(never)]
fn allocate_large(size: usize) -> NonNull<u8> {
    charge(rounded(size));
    // SAFETY: the size is not 0.
    NonNull::new(unsafe { std::alloc::alloc(layout(size)) }).unwrap_or_else(|| exhausted(size))
}

#[inline(never)]
unsafe fn free_large(block: NonNull<u8>, size: usize) {
    refund(rounded(size));
    // SAFETY: the block was allocated with this layout.
    unsafe { std::alloc::dealloc(block.as_ptr(), layout(size)) };
}

fn charge(size: usize) {
    HEAP.with(|heap| {
        let used = heap.used.get().saturating_add(size);
        if used > heap.limit.get() {
            exhausted(size);
        }
        heap.used.set(used);
        heap.peak.set(heap.peak.get().max(used));
    });
}

fn refund(size: usize) {
    HEAP.with(|heap| heap.used.set(heap.used.get() - size));
}

/// Reports that `requested` bytes cannot be had. The limit is lifted so that the handler can allocate.
#[cold]
pub fn exhausted(requested: usize) -> ! {
    let (handler, limit) = HEAP.with(|heap| (heap.on_exhausted.get(), heap.limit.replace(isize::MAX as usize)));
    handler(limit, requested)
}

/// PHP's wording for exhausted memory.
pub fn exhaustion_message(limit: usize, requested: usize) -> String {
    if limit == isize::MAX as usize {
        return format!("Out of memory (allocated {} bytes) (tried to allocate {requested} bytes)", bytes_in_use());
    }
    format!("Allowed memory size of {limit} bytes exhausted (tried to allocate {requested} bytes)")
}

fn report_exhaustion(limit: usize, requested: usize) -> ! {
    eprintln!("PHP Fatal error:  {}", exhaustion_message(limit, requested));
    std::process::exit(255)
}

/// Bytes held for this thread's values; small blocks count by the chunk.
pub fn bytes_in_use() -> usize {
    HEAP.with(|heap| heap.used.get())
}

pub fn peak_bytes() -> usize {
    HEAP.with(|heap| heap.peak.get())
}

pub fn reset_peak() {
    HEAP.with(|heap| heap.peak.set(heap.used.get()));
}

pub fn set_limit(bytes: Option<usize>) {
    HEAP.with(|heap| heap.limit.set(bytes.unwrap_or(isize::MAX as usize)));
}

pub fn set_exhaustion_handler(handler: ExhaustionHandler) {
    HEAP.with(|heap| heap.on_exhausted.set(handler));
}
