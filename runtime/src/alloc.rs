//! Memory for PHP values: free lists by size class for small blocks, the global allocator for the rest.
//!
//! Every block is 16-byte aligned and is freed with the size it was asked for, while the heap that it came from is the
//! current one. That is the thread's own, or a [`Heap`] that is released whole. The current heap's accounts are copied
//! into a thread-local, so that allocating follows no pointer.

use std::alloc::Layout;
use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, NonNull};

#[cfg(not(any(tine_malloc, fuzzing)))]
pub use crate::global_allocator::Global;
#[cfg(any(tine_malloc, fuzzing))]
pub use std::alloc::System as Global;

const GRAIN: usize = 16;
/// With `--cfg=tine_malloc` each block comes from `malloc`, where valgrind can follow it.
const MAX_SMALL: usize = if cfg!(any(tine_malloc, fuzzing)) { 0 } else { 512 };
/// With its header, a chunk is one of mimalloc's sizes.
const CHUNK: usize = 16 * 1024 - size_of::<Large>();
const NO_LIMIT: usize = isize::MAX as usize;

struct Accounts {
    /// By size / GRAIN: the first free block, whose first word points to the next.
    free: [Cell<*mut u8>; MAX_SMALL / GRAIN + 1],
    used: Cell<usize>,
    peak: Cell<usize>,
    limit: Cell<usize>,
    /// The start and size of what is left of the newest chunk.
    spare: Cell<(*mut u8, usize)>,
}

impl Accounts {
    const fn new() -> Accounts {
        Accounts {
            free: [const { Cell::new(ptr::null_mut()) }; _],
            used: Cell::new(0),
            peak: Cell::new(0),
            limit: Cell::new(NO_LIMIT),
            spare: Cell::new((ptr::null_mut(), 0)),
        }
    }
}

thread_local! {
    static HEAP: Accounts = const { Accounts::new() };
    /// Null for the thread's own heap, whose accounts are otherwise in `OWN`.
    static CURRENT: Cell<*const Heap> = const { Cell::new(ptr::null()) };
    static ALL_HEAPS: Cell<usize> = const { Cell::new(0) };
    /// Where [`lasting`] allocates, in the same way.
    static LASTING: Cell<*const Heap> = const { Cell::new(ptr::null()) };
    static OWN: UnsafeCell<Accounts> = const { UnsafeCell::new(Accounts::new()) };
}

/// A place in a list, which it can leave without knowing the list.
pub(crate) struct Link {
    next: Cell<*const Link>,
    /// What points here; null if nothing does.
    back: Cell<*const Cell<*const Link>>,
}

impl Link {
    pub(crate) const fn new() -> Link {
        Link { next: Cell::new(ptr::null()), back: Cell::new(ptr::null()) }
    }

    /// # Safety
    /// `link` is in no list. It and `list` stay where they are until it is removed.
    #[inline]
    unsafe fn push(link: *const Link, list: &Cell<*const Link>) {
        // SAFETY: the caller's contract, for every link in the list.
        unsafe {
            (*link).next.set(list.replace(link));
            (*link).back.set(list);
            (*link).next.get().as_ref().inspect(|next| next.back.set(&raw const (*link).next));
        }
    }

    #[inline]
    pub(crate) fn remove(&self) {
        // SAFETY: the contract of `push`.
        unsafe {
            if let Some(back) = self.back.replace(ptr::null()).as_ref() {
                back.set(self.next.get());
                self.next.get().as_ref().inspect(|next| next.back.set(back));
            }
        }
    }
}

/// Comes before a large block or a chunk.
#[repr(C, align(16))]
struct Large {
    link: Link,
    size: usize,
}

/// Memory with a limit of its own. Dropping it frees every block in it, so it must not be the current one.
pub(crate) struct Heap {
    /// Out of date while it is the current one.
    accounts: UnsafeCell<Accounts>,
    blocks: Cell<*const Link>,
    resources: Cell<*const Link>,
}

impl Heap {
    pub(crate) const fn new() -> Heap {
        Heap {
            accounts: UnsafeCell::new(Accounts::new()),
            blocks: Cell::new(ptr::null()),
            resources: Cell::new(ptr::null()),
        }
    }

    pub(crate) fn take_resource(&self) -> Option<NonNull<Link>> {
        // SAFETY: the contract of `Link::push`.
        NonNull::new(self.resources.get().cast_mut()).inspect(|link| unsafe { link.as_ref() }.remove())
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        ALL_HEAPS.set(ALL_HEAPS.get() - self.accounts.get_mut().used.get());
        let mut next = self.blocks.get();
        while let Some(header) = NonNull::new(next.cast::<Large>().cast_mut()) {
            // SAFETY: the list holds live blocks; by the contract of `switch_to` they are not used again.
            unsafe {
                next = header.as_ref().link.next.get();
                std::alloc::dealloc(header.cast().as_ptr(), layout(header.as_ref().size));
            }
        }
    }
}

/// Makes `heap` the current one, or the thread's own if it is null. Gives the one that was.
///
/// # Safety
/// The heap does not move again. Its values are used only while it lives, and freed only while it is current.
pub(crate) unsafe fn switch_to(heap: *const Heap) -> *const Heap {
    let previous = CURRENT.replace(heap);
    if previous != heap {
        // SAFETY: both heaps are alive, and no borrow of any accounts lasts across a switch.
        HEAP.with(|current| unsafe {
            let home =
                |heap: *const Heap| heap.as_ref().map_or_else(|| OWN.with(UnsafeCell::get), |it| it.accounts.get());
            home(previous).copy_from_nonoverlapping(current, 1);
            ptr::from_ref(current).cast_mut().copy_from_nonoverlapping(home(heap), 1);
        });
        crate::string::twins::forget();
    }
    previous
}

/// Runs `build` on the thread's own heap, for values that outlive a request. It must make them immortal, and must not
/// keep or free a value from outside that is not. It must not wait.
pub(crate) fn lasting<T>(build: impl FnOnce() -> T) -> T {
    // SAFETY: the rule above, which all callers in this crate follow.
    let heap = unsafe { switch_to(LASTING.get()) };
    let built = build();
    // SAFETY: it was current before.
    unsafe { switch_to(heap) };
    built
}

/// Gives [`lasting`] a heap other than the thread's own, so that another thread can take it over.
pub(crate) fn keep_lasting_in(heap: Option<&'static Heap>) {
    LASTING.set(heap.map_or(ptr::null(), ptr::from_ref));
}

/// # Safety
/// `link` is in no list, and stays where it is until it is removed.
#[inline]
pub(crate) unsafe fn add_resource(link: *const Link) {
    // SAFETY: the current heap is alive, and does not move.
    unsafe { CURRENT.get().as_ref().inspect(|heap| Link::push(link, &heap.resources)) };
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
            charge(rounded(new_size), rounded(old_size));
            let (header, new_layout) = (block.cast::<Large>().sub(1), layout(new_size));
            header.as_ref().link.remove();
            return adopt(std::alloc::realloc(header.cast().as_ptr(), layout(old_size), new_layout.size()), new_size);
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
    // A short script takes little of each size, so that it touches little memory.
    let count = ((bytes_in_use() / 16).min(CHUNK) / size).max(1);
    let (mut start, mut left) = HEAP.with(|heap| heap.spare.get());
    if left < size {
        (start, left) = (allocate_large(CHUNK).as_ptr(), CHUNK);
    }
    let count = count.min(left / size);
    HEAP.with(|heap| heap.spare.set((start.wrapping_add(count * size), left - count * size)));
    let (chunk, mut next) = (NonNull::new(start).expect("a chunk has room"), ptr::null_mut());
    for index in (0..count).rev() {
        // SAFETY: the block lies within the unused part of the chunk.
        unsafe {
            let block = chunk.add(index * size);
            block.cast::<*mut u8>().write(next);
            next = block.as_ptr();
        }
    }
    chunk
}

fn layout(size: usize) -> Layout {
    Layout::from_size_align(rounded(size).saturating_add(size_of::<Large>()), GRAIN).unwrap_or_else(|_| exhausted(size))
}

#[inline(never)]
fn allocate_large(size: usize) -> NonNull<u8> {
    charge(rounded(size), 0);
    // SAFETY: the size is not 0.
    unsafe { adopt(std::alloc::alloc(layout(size)), size) }
}

/// # Safety
/// `memory` is null, or has just been allocated with the layout for `size`.
unsafe fn adopt(memory: *mut u8, size: usize) -> NonNull<u8> {
    let header = NonNull::new(memory.cast::<Large>()).unwrap_or_else(|| exhausted(size));
    // SAFETY: the memory starts with room for the header, which is unlinked before the block moves or is freed.
    unsafe {
        header.write(Large { link: Link::new(), size });
        CURRENT.get().as_ref().inspect(|heap| Link::push(header.cast().as_ptr(), &heap.blocks));
        header.add(1).cast()
    }
}

#[inline(never)]
unsafe fn free_large(block: NonNull<u8>, size: usize) {
    HEAP.with(|heap| heap.used.update(|used| used - rounded(size)));
    ALL_HEAPS.set(ALL_HEAPS.get() - rounded(size));
    // SAFETY: the block was allocated with this layout, after its header.
    unsafe {
        let header = block.cast::<Large>().sub(1);
        header.as_ref().link.remove();
        std::alloc::dealloc(header.cast().as_ptr(), layout(size));
    }
}

fn charge(size: usize, refund: usize) {
    HEAP.with(|heap| {
        let used = (heap.used.get() - refund).saturating_add(size);
        if used > heap.limit.get() {
            exhausted(size);
        }
        heap.used.set(used);
        ALL_HEAPS.set(ALL_HEAPS.get() + size - refund);
        heap.peak.set(heap.peak.get().max(used));
    });
}

/// Applies the limit to a buffer of `size` bytes that is kept outside the heap.
pub fn check_room(size: usize) {
    if bytes_in_use().saturating_add(size) > limit() {
        exhausted(size);
    }
}

/// Ends the script because `requested` bytes cannot be had.
#[cold]
pub fn exhausted(requested: usize) -> ! {
    crate::engine::limits::out_of_memory(exhaustion_message(limit(), requested))
}

/// PHP's wording for exhausted memory.
fn exhaustion_message(limit: usize, requested: usize) -> String {
    if limit == NO_LIMIT {
        return format!("Out of memory (allocated {} bytes) (tried to allocate {requested} bytes)", bytes_in_use());
    }
    format!("Allowed memory size of {limit} bytes exhausted (tried to allocate {requested} bytes)")
}

/// Bytes held for the current heap's values; small blocks count by the chunk.
pub fn bytes_in_use() -> usize {
    HEAP.with(|heap| heap.used.get())
}

/// The same for all of this thread's heaps.
pub fn bytes_in_all_heaps() -> usize {
    ALL_HEAPS.get()
}

pub fn peak_bytes() -> usize {
    HEAP.with(|heap| heap.peak.get())
}

pub fn reset_peak() {
    HEAP.with(|heap| heap.peak.set(heap.used.get()));
}

pub fn set_limit(bytes: Option<usize>) {
    HEAP.with(|heap| heap.limit.set(bytes.unwrap_or(NO_LIMIT)));
}

pub fn limit() -> usize {
    HEAP.with(|heap| heap.limit.get())
}
