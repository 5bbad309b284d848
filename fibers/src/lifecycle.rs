//! What happens to all of a thread's forks at once: at the end of a program, or of the thread.

use std::panic::resume_unwind;

use crate::fork::retire;
use crate::future::Status;
use crate::thread::thread;
use crate::worker::{Role, State, Worker};
use crate::{Error, Result, Waker, shield, yield_now, yield_until_poll};

/// Dropping forks gives up after this many rounds in which none of them ended.
const MOST_FRUITLESS_ROUNDS: usize = 64;

/// How many forks have waited and not yet finished, [background](crate::Builder::background) ones aside.
pub fn unfinished_forks() -> usize {
    thread().scheduler.unfinished.get()
}

/// Runs every fork to its end, [background](crate::Builder::background) ones aside, and gives
/// [deferred](crate::defer) work its turn. Call it from the main flow: a fork would wait for itself.
pub fn finish_forks() -> Result<()> {
    let scheduler = &thread().scheduler;
    loop {
        if !scheduler.deferred.is_empty() {
            yield_until_poll()?;
        }
        if unfinished_forks() == 0 {
            return Ok(());
        }
        scheduler.all_finished.wait(None)?;
    }
}

/// [Cancels](crate::Future::cancel) every waiting fork, [background](crate::Builder::background) ones aside.
/// Follow it with [`finish_forks`] to let them clean up.
pub fn cancel_forks() {
    waiting_forks().filter(|fork| fork.role.get() != Role::BackgroundFork).for_each(|fork| Waker::of(fork).cancel());
}

/// Ends every waiting fork, background ones included, by unwinding its stack, so that its destructors run. With
/// `panic = "abort"` its waits fail with [`Error::Cancelled`] instead. It never blocks, so a fork that waits behind a
/// [`shield`] is left cancelled.
///
/// Call it last in a thread that may have forks left. A thread that just ends leaks them, because their frames may
/// borrow thread-locals that have been destroyed by then.
///
/// ```
/// let thread = std::thread::spawn(|| {
///     let (_sender, receiver) = tine_fibers::sync::channel::<u8>(1);
///     tine_fibers::fork(move || receiver.recv()).unwrap();
///     tine_fibers::drop_forks();
///     tine_fibers::stacks_in_use()
/// });
/// assert_eq!(thread.join().unwrap(), 0);
/// ```
pub fn drop_forks() {
    let scheduler = &thread().scheduler;
    let was_dropping = thread().dropping_forks.replace(true);
    waiting_forks().for_each(|fork| Waker::of(fork).cancel());
    // Each level of nested scopes takes a round, so go on for as long as forks keep ending.
    let mut fruitless_rounds = 0;
    while scheduler.ready_count() > 0 && fruitless_rounds < MOST_FRUITLESS_ROUNDS {
        let before = crate::stacks_in_use();
        _ = shield(yield_now);
        fruitless_rounds += usize::from(crate::stacks_in_use() >= before);
    }
    thread().dropping_forks.set(was_dropping);
}

/// Makes sure that no waiting fork ever runs again, [background](crate::Builder::background) ones aside. Their
/// waiters get [`Error::Abandoned`].
///
/// Nothing is unwound: their stacks, and all they own, are leaked. So this suits a process that is about to exit;
/// one that goes on should use [`cancel_forks`]. Scoped forks are cancelled instead, as their scope must see them end.
pub fn abandon_forks() {
    for fork in waiting_forks() {
        match fork.role.get() {
            Role::Fork => abandon(fork),
            Role::ScopedFork => Waker::of(fork).cancel(),
            _ => {}
        }
    }
    thread().scheduler.forget_abandoned();
}

fn waiting_forks() -> impl Iterator<Item = &'static Worker> {
    thread().pool.forks().into_iter().filter(|fork| matches!(fork.state.get(), State::Ready | State::Parked))
}

fn abandon(fork: &'static Worker) {
    let thread = thread();
    thread.timers.disarm(fork);
    if fork.waits_outside.replace(false) {
        thread.scheduler.outside_waits.update(|count| count - 1);
    }
    fork.state.set(State::Abandoned);
    // SAFETY: the worker holds a count of its completion, which is now leaked with it.
    retire(fork, unsafe { &*fork.completion.get() }, Status::Abandoned);
}

/// The error for a cancelled fork's wait. During [`drop_forks`], unwinds the fork instead if that is possible.
#[cold]
pub(crate) fn cancellation() -> Error {
    if thread().dropping_forks.get() {
        unwind_if_possible();
    }
    Error::Cancelled
}

/// The panic payload that unwinds a dropped fiber.
pub(crate) struct Dropped;

/// Unwinds the running stack quietly, unless panics abort or this may be a destructor called by unwinding.
pub(crate) fn unwind_if_possible() {
    if cfg!(panic = "unwind") && !std::thread::panicking() {
        resume_unwind(Box::new(Dropped));
    }
}

pub(crate) fn clean_up_at_thread_end() {
    thread_local!(static END: ThreadEnd = const { ThreadEnd });
    // This fails only once the clean-up has begun.
    _ = END.try_with(|_| ());
}

struct ThreadEnd;

impl Drop for ThreadEnd {
    fn drop(&mut self) {
        let thread = thread();
        // SAFETY: neither call has preconditions.
        let is_main_thread = unsafe { libc::syscall(libc::SYS_gettid) == libc::getpid().into() };
        // These destructors also run inside `exit`, where the whole process is about to go.
        if is_main_thread || thread.fork.get().is_some() || !thread.fiber.get().is_null() {
            return;
        }
        thread.ending.set(true);
        waiting_forks().filter(|fork| !fork.drops_with_thread.get()).for_each(abandon);
        thread.scheduler.forget_abandoned();
        crate::local::drop_locals();
        drop_forks();
        waiting_forks().for_each(abandon);
        thread.scheduler.forget_abandoned();
        thread.scheduler.shrink();
        thread.scheduler.last_deadlock.take();
        thread.timers.clear();
        thread.pool.close();
        crate::reactor::close_if_unused();
    }
}
