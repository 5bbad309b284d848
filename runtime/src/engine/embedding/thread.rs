//! The host's threads, which come and go. What one has made for good, such as shared key tables, goes to the next.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use tine_fibers::{Guard, StackConfig};

use crate::alloc::{self, Heap};
use crate::array::shapes::{self, Shapes};

/// Holds only immortal values.
struct Estate {
    heap: &'static Heap,
    shapes: Option<&'static Shapes>,
}

// SAFETY: one thread at a time has it, and others only read the immortal values in it.
unsafe impl Send for Estate {}

static UNCLAIMED: Mutex<Vec<Estate>> = Mutex::new(Vec::new());

struct Tenant(&'static Heap);

thread_local! {
    static ID: Cell<u64> = const { Cell::new(0) };
    static ISOLATES: Cell<usize> = const { Cell::new(0) };
    static TENANT: OnceCell<Tenant> = const { OnceCell::new() };
}

/// 0 for a thread that has made no isolate. No two threads ever have another one in common.
pub(super) fn id() -> u64 {
    ID.get()
}

/// Gives the thread's [`id`].
pub(super) fn add_isolate() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    if ID.get() == 0 {
        ID.set(NEXT.fetch_add(1, Ordering::Relaxed));
        tine_fibers::leave_signals_alone();
        // Tools that read the host's memory, such as valgrind, fault on guards that are not mappings of their own.
        _ = tine_fibers::configure_stacks(StackConfig { guard: Guard::Mprotect, ..StackConfig::default() });
        _ = TENANT.try_with(|tenant| _ = tenant.get_or_init(Tenant::move_in));
    }
    ISOLATES.set(ISOLATES.get() + 1);
    ID.get()
}

pub(super) fn remove_isolate() {
    ISOLATES.set(ISOLATES.get() - 1);
}

impl Tenant {
    fn move_in() -> Tenant {
        let unclaimed = UNCLAIMED.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let estate = unclaimed.unwrap_or_else(|| Estate { heap: Box::leak(Box::new(Heap::new())), shapes: None });
        alloc::keep_lasting_in(Some(estate.heap));
        shapes::replace(estate.shapes);
        Tenant(estate.heap)
    }
}

impl Drop for Tenant {
    fn drop(&mut self) {
        // The main thread gets here before the handlers of `atexit`, which may still use an isolate.
        if ISOLATES.get() == 0 {
            // SAFETY: a library has no other contexts than its isolates'.
            unsafe { crate::engine::isolate::drop_worker_states() };
            alloc::keep_lasting_in(None);
            crate::reference::shrink_watched();
            let estate = Estate { heap: self.0, shapes: shapes::replace(None) };
            UNCLAIMED.lock().unwrap_or_else(PoisonError::into_inner).push(estate);
        }
    }
}
