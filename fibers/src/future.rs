//! The result of a fork.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::thread::thread;
use crate::wait_list::Waiters;
use crate::wait_many::Arrivals;
use crate::{Error, ForkId, Result, Waker, deadline_after};

/// The result of a [`fork`](crate::fork), now or later. It has nothing to do with `async`.
///
/// Dropping it lets the fork run on unobserved. For several waiters, share it by reference or in an `Rc`.
pub struct Future<T>(Inner<T>);

enum Inner<T> {
    /// The fork never waited, so nothing was allocated.
    Immediate(Cell<Option<T>>),
    Shared(Rc<Shared<T>>),
}

/// A pointer to this is also a pointer to its `completion`.
#[repr(C)]
pub(crate) struct Shared<T> {
    pub completion: Completion,
    pub result: Cell<Option<Result<T>>>,
}

/// The part of a fork's outcome that does not depend on its type.
pub(crate) struct Completion {
    status: Cell<Status>,
    fork: Waker,
    pub waiters: Waiters,
    /// The `WaitQueue` that owns the future, and its place there.
    pub queue: Cell<Option<(Rc<Arrivals>, usize)>>,
    /// Gives up one count of the `Shared` that this is part of.
    pub release: unsafe fn(*const Completion),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Running,
    Finished,
    Abandoned,
}

impl<T> Shared<T> {
    pub fn new(fork: Waker) -> Rc<Self> {
        unsafe fn release<T>(completion: *const Completion) {
            // SAFETY: the caller owns a count, and `Shared` starts with its completion.
            unsafe { Rc::decrement_strong_count(completion.cast::<Shared<T>>()) }
        }
        let (status, queue) = (Cell::new(Status::Running), Cell::new(None));
        let completion = Completion { status, fork, waiters: Waiters::new(), queue, release: release::<T> };
        Rc::new(Self { completion, result: Cell::new(None) })
    }
}

impl Completion {
    pub fn end(&self, status: Status) {
        self.status.set(status);
        self.waiters.wake_all();
        if let Some((arrivals, place)) = self.queue.take() {
            arrivals.push(place);
        }
    }

    fn wait(&self, deadline: Option<Instant>) -> Result<()> {
        if self.status.get() == Status::Running {
            self.waiters.wait("a fork", self.fork.fork_id(), thread().timers.tick_of(deadline))?;
        }
        Ok(())
    }

    fn why_no_result(&self) -> Error {
        if self.status.get() == Status::Abandoned { Error::Abandoned } else { Error::Taken }
    }
}

impl<T> Future<T> {
    /// A future that is finished from the start.
    #[inline]
    pub fn ready(value: T) -> Self {
        Self(Inner::Immediate(Cell::new(Some(value))))
    }

    pub(crate) fn shared(shared: Rc<Shared<T>>) -> Self {
        Self(Inner::Shared(shared))
    }

    /// Waits for the fork to finish and takes its result; a second call gets [`Error::Taken`].
    ///
    /// If the fork panicked, the error is [`Error::Panicked`]. If the wait itself is interrupted, the fork runs on
    /// and can be waited for again. A finished fork's result is returned without a switch.
    #[inline]
    pub fn wait(&self) -> Result<T> {
        self.wait_deadline(None)
    }

    /// [`wait`](Self::wait), giving up with [`Error::TimedOut`] after `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<T> {
        self.wait_deadline(if self.is_finished() { None } else { deadline_after(timeout) })
    }

    /// [`wait`](Self::wait), giving up with [`Error::TimedOut`] at `deadline`.
    #[inline]
    pub fn wait_deadline(&self, deadline: Option<Instant>) -> Result<T> {
        match &self.0 {
            Inner::Immediate(value) => value.take().ok_or_else(taken),
            Inner::Shared(shared) => Self::wait_shared(shared, deadline),
        }
    }

    #[inline(never)]
    fn wait_shared(shared: &Shared<T>, deadline: Option<Instant>) -> Result<T> {
        shared.completion.wait(deadline)?;
        let result = shared.result.take().ok_or_else(|| shared.completion.why_no_result())?;
        if let Err(Error::Panicked(panic)) = &result {
            panic.mark_delivered();
        }
        result
    }

    /// Waits like [`wait`](Self::wait), but leaves the result in place, so that any number of waiters get it.
    pub fn wait_cloned(&self) -> Result<T>
    where
        T: Clone,
    {
        self.wait_finished(None)?;
        let result = self.wait();
        match &self.0 {
            Inner::Immediate(value) => value.set(result.clone().ok()),
            Inner::Shared(shared) => shared.result.set(Some(result.clone())),
        }
        result
    }

    /// Waits for the fork to end, in whatever way, without taking its result. Any number may wait.
    pub fn wait_finished(&self, deadline: Option<Instant>) -> Result<()> {
        self.pending().map_or(Ok(()), |completion| completion.wait(deadline))
    }

    /// Whether [`wait`](Self::wait) would return without waiting.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.pending().is_none()
    }

    /// Asks the fork to stop: its present wait and every later one fail with [`Error::Cancelled`].
    ///
    /// The fork still ends by returning, and [`wait`](Self::wait) gives what it returned. Its scoped forks are
    /// cancelled with it; its other forks are not. Does nothing to a finished fork, and never switches.
    pub fn cancel(&self) {
        if let Some(completion) = self.pending() {
            completion.fork.cancel();
        }
    }

    /// The fork's id, while it is unfinished.
    pub fn id(&self) -> Option<ForkId> {
        self.waker()?.fork_id()
    }

    pub(crate) fn waker(&self) -> Option<Waker> {
        Some(self.pending()?.fork)
    }

    #[inline]
    pub(crate) fn pending(&self) -> Option<&Completion> {
        match &self.0 {
            Inner::Shared(shared) if shared.completion.status.get() == Status::Running => Some(&shared.completion),
            _ => None,
        }
    }
}

#[inline]
fn taken() -> Error {
    Error::Taken
}

impl<T> fmt::Debug for Future<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Future").field("finished", &self.is_finished()).finish_non_exhaustive()
    }
}
