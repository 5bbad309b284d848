//! Parking, waking and yielding: what every wait is made of.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::time::Instant;

use crate::deadline::{Limits, check_interrupt};
use crate::scheduler::switch_out;
use crate::thread::thread;
use crate::timers::{NEVER, Tick};
use crate::worker::{Cause, State, Worker};
use crate::{Error, Result};

/// Tells one of a thread's forks from all its others, past and present. Later forks compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ForkId(NonZeroU64);

impl ForkId {
    #[inline]
    pub(crate) fn of(flow: &Worker) -> Option<Self> {
        NonZeroU64::new(flow.job.get()).map(Self)
    }

    /// The id as a number, never zero.
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for ForkId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fork {}", self.0)
    }
}

/// The running fork, or `None` in the main flow.
#[inline]
pub fn current_fork() -> Option<ForkId> {
    ForkId::of(thread().fork.get()?)
}

/// Names a fork, or the main flow, so that another can end its [`park`]. It may outlive the fork.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waker {
    job: u64,
    index: u32,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Waker {
    /// The waker of the running fork, or of the main flow.
    #[inline]
    pub fn current() -> Self {
        Self::of(thread().flow())
    }

    /// Puts the fork at the back of the ready queue if it is parked, and otherwise does nothing. Never switches.
    #[inline]
    pub fn wake(self) {
        if let Some(flow) = self.flow() {
            thread().scheduler.wake(flow, Cause::Woken);
        }
    }

    /// Cancels the fork, as [`Future::cancel`](crate::Future::cancel) does. The main flow cannot be cancelled.
    pub fn cancel(self) {
        if let Some(fork) = self.flow().filter(|_| self.job != 0) {
            fork.cancelled.set(true);
            thread().scheduler.wake(fork, Cause::Woken);
        }
    }

    #[inline]
    pub(crate) fn of(flow: &Worker) -> Self {
        Self { job: flow.job.get(), index: flow.index, stays_on_its_thread: PhantomData }
    }

    pub(crate) fn fork_id(self) -> Option<ForkId> {
        NonZeroU64::new(self.job).map(ForkId)
    }

    /// Its worker, unless that has had another job since.
    #[inline]
    pub(crate) fn flow(self) -> Option<&'static Worker> {
        flow_at(self.index).filter(|flow| flow.job.get() == self.job)
    }
}

#[inline]
pub(crate) fn flow_at(index: u32) -> Option<&'static Worker> {
    if index == Worker::MAIN_INDEX { Some(&thread().main) } else { thread().pool.get(index) }
}

/// What a parked flow waits for, for deadlock reports.
pub(crate) struct Reason {
    pub what: &'static str,
    pub fork: Option<ForkId>,
}

/// Blocks the running fork, or the main flow, until its [`Waker`] is woken or `deadline` passes. `waits_for` is
/// shown in deadlock reports.
///
/// Call it in a loop that tests the real condition: a waker kept from an earlier wait also ends this one, and a wake
/// is not remembered if the fork was not parked. Nothing else runs between the test and the call, so none is lost.
/// A deadline in the past still lets descriptors be polled once.
///
/// ```
/// use std::{cell::Cell, rc::Rc};
/// use tine_fibers::{Waker, fork, park, yield_now};
///
/// let reply = Rc::new(Cell::new(None));
/// let (slot, waker) = (reply.clone(), Waker::current());
/// fork(move || {
///     yield_now().unwrap();
///     slot.set(Some(7));
///     waker.wake();
/// })?;
/// while reply.get().is_none() {
///     park("a reply", None)?;
/// }
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[inline]
pub fn park(waits_for: &'static str, deadline: Option<Instant>) -> Result<()> {
    park_until(&Reason { what: waits_for, fork: None }, thread().timers.tick_of(deadline))
}

#[inline(always)]
pub(crate) fn park_until(reason: &Reason, deadline: Tick) -> Result<()> {
    let thread = thread();
    let flow = thread.flow();
    let limits = Limits::current(thread);
    if flow.cancelled.get() && limits.cancellable {
        // Yielding keeps a fork that ignores the error from stalling the others.
        return yield_when_cancelled();
    }
    let deadline = deadline.min(limits.deadline);
    if deadline != NEVER {
        thread.timers.arm(flow, deadline);
    }
    flow.reason.set(reason);
    flow.state.set(State::Parked);
    switch_out(thread);
    match flow.cause.get() {
        _ if flow.cancelled.get() && limits.cancellable => Err(crate::lifecycle::cancellation()),
        Cause::Woken => Ok(()),
        Cause::TimedOut => Err(Error::TimedOut),
        Cause::Deadlock => Err(last_deadlock()),
    }
}

#[cold]
fn yield_when_cancelled() -> Result<()> {
    yield_now()
}

#[cold]
fn last_deadlock() -> Error {
    Error::Deadlock(thread().scheduler.last_deadlock.borrow().clone().expect("a deadlock was reported"))
}

/// Goes to the back of the ready queue. Works in the main flow too.
///
/// Fails, after yielding, if the fork is cancelled or past its deadline.
#[inline(always)]
pub fn yield_now() -> Result<()> {
    let thread = thread();
    thread.scheduler.enqueue(thread.flow());
    switch_out(thread);
    check_interrupt()
}

/// Waits until the fibers that are ready have run, and returns before the scheduler next polls. A fork that writes
/// for many others calls this to gather a batch. See also [`defer`](crate::defer).
pub fn yield_until_poll() -> Result<()> {
    thread().scheduler.deferred.wait(None)
}
