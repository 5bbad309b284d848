//! Recursion that is bound by memory and not by the size of one stack.

use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};

use crate::Result;
use crate::stack::RED_ZONE;
use crate::thread::thread;
use crate::worker::Role;

/// Whether less than [`RED_ZONE`] is left of the running stack, be it a thread's, a fork's, a `Fiber`'s or a
/// segment. It costs one thread-local load and a comparison.
#[inline(always)]
pub fn stack_is_low() -> bool {
    stack_pointer() < thread().stack_limit.get() && is_really_low()
}

#[inline(always)]
fn stack_pointer() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        let address;
        // SAFETY: it only reads a register. Taking a local's address instead would force a stack frame.
        unsafe { std::arch::asm!("mov {}, rsp", out(reg) address, options(nomem, nostack, preserves_flags)) };
        address
    }
    #[cfg(not(target_arch = "x86_64"))]
    {
        let marker = MaybeUninit::<u8>::uninit();
        marker.as_ptr().addr()
    }
}

#[cold]
fn is_really_low() -> bool {
    let limit = &thread().stack_limit;
    if limit.get() == usize::MAX {
        limit.set(thread_stack_bottom().map_or(0, |bottom| bottom + RED_ZONE));
        thread().own_stack_limit.set(limit.get());
    }
    stack_pointer() < limit.get()
}

fn thread_stack_bottom() -> Option<usize> {
    let mut attributes = MaybeUninit::uninit();
    let (mut bottom, mut size) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only after they were filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
    }
    Some(bottom.addr())
}

/// Calls `body` on a further pooled stack. It is still the same fork and the same `Fiber`: it can wait and suspend,
/// and a panic passes through. The only error is [`Error::OutOfStacks`](crate::Error::OutOfStacks).
///
/// Every segment that recursion fills is resident memory, so bound the depth of untrusted input yourself.
///
/// ```
/// use tine_fibers::{Result, on_new_stack, stack_is_low};
///
/// fn sum(n: u64) -> Result<u64> {
///     if stack_is_low() {
///         return on_new_stack(|| sum(n))?;
///     }
///     Ok(if n == 0 { 0 } else { n + sum(n - 1)? })
/// }
/// assert_eq!(sum(200_000)?, 20_000_100_000);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[track_caller]
pub fn on_new_stack<R>(body: impl FnOnce() -> R) -> Result<R> {
    let (mut body, mut result) = (Some(body), None);
    run_on_segment(&mut || result = body.take().map(|body| body()))?;
    Ok(result.expect("the body has run"))
}

#[track_caller]
fn run_on_segment(body: &mut dyn FnMut()) -> Result<()> {
    let thread = thread();
    let worker = thread.pool.acquire(Role::Segment, Location::caller())?;
    let limit = thread.stack_limit.get();
    let mut outcome = Ok(());
    // SAFETY: nothing suspends a segment's own worker (waits and `suspend` use the fork's or the `Fiber`'s), so the
    // job has ended when `start` returns. It catches panics.
    unsafe {
        worker.start(|| outcome = catch_unwind(AssertUnwindSafe(body)));
        thread.pool.release(worker);
    }
    thread.stack_limit.set(limit);
    outcome.map_err(|panic| resume_unwind(panic))
}
