//! The callbacks through which SQLite lets other forks run.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_int, c_void};
use std::ptr;
use std::sync::Once;
use std::time::Duration;

use corosensei::stack::DefaultStack;
use libsqlite3_sys as ffi;
use tine_runtime::{Context, Result};

const FILE_SYSTEM: &CStr = c"tine";
/// SQLite recurses on expressions, views and JSON, and counts on a thread's stack. Only touched pages take memory.
const STACK_SIZE: usize = 8 << 20;
const MOST_IDLE_STACKS: usize = 8;

/// A call into SQLite.
pub struct Visit<'a> {
    cx: &'a Context,
    pub has_thrown: Cell<bool>,
    /// Whether stopping it leaves any transaction as it was.
    pub can_stop: Cell<bool>,
}

thread_local! {
    /// The visit of the running fiber, whenever that is inside SQLite; otherwise null.
    static CURRENT: Cell<*const Visit<'static>> = const { Cell::new(ptr::null()) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

impl<'a> Visit<'a> {
    pub fn new(cx: &'a Context) -> Visit<'a> {
        Visit { cx, has_thrown: Cell::new(false), can_stop: Cell::new(true) }
    }

    /// `work` switches fibers only through [`step_out`].
    #[inline]
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> std::io::Result<T> {
        let mut stack = STACKS.with_borrow_mut(Vec::pop).map_or_else(|| DefaultStack::new(STACK_SIZE), Ok)?;
        CURRENT.set(ptr::from_ref(self).cast());
        let result = corosensei::on_stack(&mut stack, work);
        forget_visit();
        STACKS.with_borrow_mut(|idle| (idle.len() < MOST_IDLE_STACKS).then(|| idle.push(stack)));
        Ok(result)
    }
}

/// Comes before calls into SQLite outside a visit too, since a fork that is halted never ends its own.
#[inline]
pub fn forget_visit() {
    CURRENT.set(ptr::null());
}

/// Runs what may wait or throw, from one of SQLite's callbacks. `None` if something has thrown.
pub fn step_out<T>(work: impl FnOnce(&Context, &Visit) -> Result<T>) -> Option<T> {
    let current = CURRENT.replace(ptr::null());
    // SAFETY: the pointer is set only while `during` is on the running stack.
    let visit = unsafe { current.as_ref() }.filter(|visit| !visit.has_thrown.get());
    let result = visit.and_then(|visit| {
        // PHP code needs a stack whose end the scheduler knows.
        visit.cx.on_new_stack(|| work(visit.cx, visit)).inspect_err(|_| visit.has_thrown.set(true)).ok()
    });
    CURRENT.set(current);
    result
}

/// The name of a file system that is the usual one, except that it sleeps as a fiber. A busy handler would not do:
/// `PRAGMA busy_timeout` replaces it.
pub fn file_system() -> &'static CStr {
    static REGISTERED: Once = Once::new();
    // SAFETY: Unix builds always have a default file system, whose methods do not depend on its name or address.
    REGISTERED.call_once(|| unsafe {
        let usual = *ffi::sqlite3_vfs_find(ptr::null());
        let own =
            ffi::sqlite3_vfs { zName: FILE_SYSTEM.as_ptr(), pNext: ptr::null_mut(), xSleep: Some(sleep), ..usual };
        ffi::sqlite3_vfs_register(Box::leak(Box::new(own)), 0);
    });
    FILE_SYSTEM
}

/// Once the fork is cancelled this returns at once, so SQLite soon counts its time as up.
extern "C" fn sleep(_: *mut ffi::sqlite3_vfs, microseconds: c_int) -> c_int {
    step_out(|cx, _| cx.waiting(|| tine_fibers::sleep(Duration::from_micros(microseconds as u64))));
    microseconds
}

/// The progress handler. Anything but zero stops the statement.
pub extern "C" fn pause(_: *mut c_void) -> c_int {
    let paused = step_out(|cx, visit| match visit.can_stop.get() {
        true => cx.waiting(tine_fibers::yield_now),
        false => cx.waiting(|| tine_fibers::shield(tine_fibers::yield_now)),
    });
    // SAFETY: as in `step_out`.
    (paused.is_none() && unsafe { CURRENT.get().as_ref() }.is_some_and(|visit| visit.can_stop.get())).into()
}
