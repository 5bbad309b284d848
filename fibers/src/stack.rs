//! Guarded stacks, cut from slabs so that a million of them need only a few mappings.
//!
//! ```text
//! slab: | guard | stack 0 | guard | stack 1 | ... | guard | stack 63 |
//!
//! slot: | guard | red zone |      grows down  <---  | colour |
//!               ^ bottom                            ^ top
//! ```

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::{io, ptr};

use crate::valgrind::{self, KnownStack};

/// How many bytes are left on a stack when [`stack_is_low`](crate::stack_is_low) turns true.
pub const RED_ZONE: usize = 64 << 10;

/// More than a page, because C code does not probe its large frames.
pub(crate) const MIN_GUARD_SIZE: usize = 16 << 10;
pub(crate) const CACHE_LINE: usize = 64;
const SLOTS_PER_SLAB: usize = 64;
const MADV_GUARD_INSTALL: libc::c_int = 102;

/// How the memory below each stack is made to fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Guard {
    /// `MADV_GUARD_INSTALL` where the kernel has it (Linux 6.13), which costs no mapping; otherwise `mprotect`.
    #[default]
    Auto,
    /// Always `mprotect`. Each stack then takes two mappings, so `vm.max_map_count` bounds their number.
    Mprotect,
}

/// One mapping, unmapped when its last stack goes.
struct Slab {
    start: usize,
    guard_size: usize,
    slot_size: usize,
    slots: RefCell<Slots>,
}

#[derive(Default)]
struct Slots {
    known: Vec<KnownStack>,
    /// Slots below this have their guard.
    guarded: usize,
    mprotected: usize,
    free: Vec<usize>,
}

/// The right to use one guarded slot.
pub(crate) struct Stack {
    top: usize,
    slab: Rc<Slab>,
}

/// Hands out stacks of one size.
pub(crate) struct StackAllocator {
    with_room: Vec<Weak<Slab>>,
}

impl StackAllocator {
    pub const fn new() -> Self {
        Self { with_room: Vec::new() }
    }

    /// The top is lowered by `colour` cache lines, so that the hot ends of different stacks fall in different cache sets.
    pub fn allocate(&mut self, size: usize, guard: Guard, colour: usize) -> io::Result<Stack> {
        let slab = loop {
            match self.with_room.last().map(Weak::upgrade) {
                Some(Some(slab)) if slab.has_room() => break slab,
                Some(_) => drop(self.with_room.pop()),
                None => {
                    let slab = Rc::new(Slab::map(size)?);
                    self.with_room.push(Rc::downgrade(&slab));
                    break slab;
                }
            }
        };
        let slot = slab.take_slot(guard)?;
        Ok(Stack { top: slab.start + (slot + 1) * slab.slot_size - colour * CACHE_LINE, slab })
    }

    /// Gives the stack's pages back to the system.
    ///
    /// # Safety
    /// Nothing may point into the stack.
    pub unsafe fn free(&mut self, stack: Stack) {
        let slab = &stack.slab;
        if Rc::strong_count(slab) == 1 {
            return;
        }
        // SAFETY: the range is this stack's own, and unused. Guards survive `MADV_DONTNEED`.
        unsafe { libc::madvise(stack.bottom() as *mut _, slab.slot_size - slab.guard_size, libc::MADV_DONTNEED) };
        valgrind::mark_zeroed(stack.bottom(), slab.slot_size - slab.guard_size);
        if !slab.has_room() {
            self.with_room.push(Rc::downgrade(slab));
        }
        slab.slots.borrow_mut().free.push(stack.slot());
    }
}

impl Stack {
    /// The lowest usable address.
    pub fn bottom(&self) -> usize {
        self.slab.start + self.slot() * self.slab.slot_size + self.slab.guard_size
    }

    pub fn top(&self) -> usize {
        self.top
    }

    fn slot(&self) -> usize {
        (self.top - 1 - self.slab.start) / self.slab.slot_size
    }
}

impl Slab {
    fn map(stack_size: usize) -> io::Result<Self> {
        // SAFETY: `sysconf` has no preconditions.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let guard_size = MIN_GUARD_SIZE.next_multiple_of(page);
        let slot_size = stack_size.next_multiple_of(page) + guard_size;
        let length = slot_size * SLOTS_PER_SLAB;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: a new anonymous mapping aliases nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: advice on our own mapping. A huge page would make every stack in it fully resident.
        unsafe { libc::madvise(start, length, libc::MADV_NOHUGEPAGE) };
        Ok(Self { start: start as usize, guard_size, slot_size, slots: RefCell::default() })
    }

    fn has_room(&self) -> bool {
        let slots = self.slots.borrow();
        slots.guarded < SLOTS_PER_SLAB || !slots.free.is_empty()
    }

    fn take_slot(&self, guard: Guard) -> io::Result<usize> {
        let mut slots = self.slots.borrow_mut();
        if let Some(slot) = slots.free.pop() {
            return Ok(slot);
        }
        let slot = slots.guarded;
        let address = (self.start + slot * self.slot_size) as *mut libc::c_void;
        // Valgrind does not know of markers, and crashes on them.
        let guard = if valgrind::is_watching() { Guard::Mprotect } else { guard };
        // SAFETY: the range is the guard area of a slot of this slab that was never handed out.
        unsafe {
            if guard == Guard::Mprotect || !install_guard_marker(address, self.guard_size) {
                protect(address, self.guard_size)?;
                slots.mprotected += 1;
            }
        }
        slots.guarded += 1;
        slots.known.extend(KnownStack::new(address.addr() + self.guard_size..address.addr() + self.slot_size));
        Ok(slot)
    }
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: every `Stack` holds the slab, so none is left.
        unsafe { libc::munmap(self.start as *mut _, self.slot_size * SLOTS_PER_SLAB) };
        MPROTECTED.fetch_sub(self.slots.get_mut().mprotected, Ordering::Relaxed);
    }
}

/// # Safety
/// The range must be mapped and unused.
unsafe fn install_guard_marker(address: *mut libc::c_void, length: usize) -> bool {
    static MARKERS_FAULT: OnceLock<bool> = OnceLock::new();
    // Emulators accept advice that they ignore, so have the kernel read the first guard.
    let faults = || {
        // SAFETY: the kernel checks the pointer.
        unsafe { libc::access(address.cast(), libc::F_OK) };
        io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
    };
    // SAFETY: the caller's promise.
    unsafe { libc::madvise(address, length, MADV_GUARD_INSTALL) == 0 && *MARKERS_FAULT.get_or_init(faults) }
}

/// Guards made by `mprotect` in the whole process.
static MPROTECTED: AtomicUsize = AtomicUsize::new(0);

/// # Safety
/// The range must be mapped and unused.
unsafe fn protect(address: *mut libc::c_void, length: usize) -> io::Result<()> {
    // Stop short of the kernel's limit: at it `malloc` fails too, and the error could not be handled.
    static MOST: LazyLock<usize> = LazyLock::new(|| {
        let setting = std::fs::read_to_string("/proc/sys/vm/max_map_count").ok();
        let mappings: usize = setting.and_then(|text| text.trim().parse().ok()).unwrap_or(65530);
        (mappings - mappings / 16) / 2
    });
    if MPROTECTED.load(Ordering::Relaxed) >= *MOST {
        return Err(io::Error::other(format!(
            "{} stacks use up the process's mappings; raise vm.max_map_count or use Linux 6.13 or later",
            *MOST
        )));
    }
    // SAFETY: the caller's promise.
    if unsafe { libc::mprotect(address, length, libc::PROT_NONE) } != 0 {
        return Err(io::Error::last_os_error());
    }
    MPROTECTED.fetch_add(1, Ordering::Relaxed);
    Ok(())
}
