//! Sleeping, and the deadlines and shields that apply to every wait inside a closure.

use std::cell::Cell;
use std::time::{Duration, Instant};

use crate::local::Locals;
use crate::park::{Reason, park_until};
use crate::thread::{Thread, thread};
use crate::timers::{NEVER, Tick};
use crate::{Error, Result};

/// What each fork and each `Fiber` carries along its own stack.
pub(crate) struct Ambient {
    pub deadline: Cell<Tick>,
    shielded: Cell<bool>,
    pub locals: Locals,
}

impl Ambient {
    pub const fn new() -> Self {
        Self { deadline: Cell::new(NEVER), shielded: Cell::new(false), locals: Locals::new() }
    }

    pub fn unshield(&self) {
        self.shielded.set(false);
    }

    /// That of the innermost running `Fiber`, or else of the fork. `action` must not switch: a suspended `Fiber`
    /// may move.
    #[inline]
    pub fn with_current<R>(action: impl FnOnce(&Self) -> R) -> R {
        let thread = thread();
        // SAFETY: a running `Fiber` is borrowed by its `resume` call.
        action(unsafe { thread.fiber.get().as_ref() }.map_or(&thread.flow().ambient, |fiber| &fiber.ambient))
    }
}

/// What may end the running code's waits.
pub(crate) struct Limits {
    pub deadline: Tick,
    pub cancellable: bool,
}

impl Limits {
    /// Gathers deadlines from the innermost `Fiber` out to the fork, stopping at a shield.
    #[inline(always)]
    pub fn current(thread: &'static Thread) -> Self {
        let mut deadline = NEVER;
        let mut next = thread.fiber.get();
        // SAFETY: the chain holds running `Fiber`s, each borrowed by its `resume` call.
        while let Some(fiber) = unsafe { next.as_ref() } {
            deadline = deadline.min(fiber.ambient.deadline.get());
            if fiber.ambient.shielded.get() {
                return Self { deadline, cancellable: false };
            }
            next = fiber.resumer.get();
        }
        let ambient = &thread.flow().ambient;
        Self { deadline: deadline.min(ambient.deadline.get()), cancellable: !ambient.shielded.get() }
    }
}

/// Fails if the running fork is cancelled or past its deadline. For long computations that never wait.
#[inline(always)]
pub fn check_interrupt() -> Result<()> {
    #[cold]
    fn check_fully(thread: &'static Thread) -> Result<()> {
        let limits = Limits::current(thread);
        if limits.cancellable && thread.flow().cancelled.get() {
            Err(crate::lifecycle::cancellation())
        } else if limits.deadline != NEVER && limits.deadline <= thread.timers.now() {
            Err(Error::TimedOut)
        } else {
            Ok(())
        }
    }
    let thread = thread();
    let flow = thread.flow();
    if flow.cancelled.get() || flow.ambient.deadline.get() != NEVER || !thread.fiber.get().is_null() {
        return check_fully(thread);
    }
    Ok(())
}

/// The deadline `timeout` from now, in the form that waits take: `None` if it is too far off to represent.
#[inline]
pub fn deadline_after(timeout: Duration) -> Option<Instant> {
    Instant::now().checked_add(timeout)
}

/// Lets other fibers run for at least `duration`.
///
/// Fails early if the fork is cancelled or an enclosing deadline comes first.
pub fn sleep(duration: Duration) -> Result<()> {
    sleep_to(thread().timers.tick_of(deadline_after(duration)))
}

/// Like [`sleep`], up to a point in time.
pub fn sleep_until(time: Instant) -> Result<()> {
    sleep_to(thread().timers.tick_of(Some(time)))
}

fn sleep_to(end: Tick) -> Result<()> {
    // Even an endless sleep is a timer, not a deadlock.
    let end = end.min(NEVER - 1);
    loop {
        match park_until(&Reason { what: "a timer", fork: None }, end) {
            Ok(()) => {}
            Err(Error::TimedOut) if end <= Limits::current(thread()).deadline => return Ok(()),
            Err(error) => return Err(error),
        }
    }
}

/// Runs `body` so that its waits fail with [`Error::TimedOut`] once `deadline` has passed.
///
/// Forks started inside inherit the deadline for their whole life, so it bounds the whole tree. Nested deadlines
/// can only shorten it. Code that never waits is not stopped.
pub fn with_deadline<R>(deadline: Instant, body: impl FnOnce() -> R) -> R {
    let deadline = thread().timers.tick_of(Some(deadline));
    let saved = Saved::current();
    Ambient::with_current(|ambient| ambient.deadline.set(deadline.min(saved.deadline)));
    body()
}

/// [`with_deadline`], `timeout` from now.
///
/// ```
/// use std::time::Duration;
/// use tine_fibers::{Error, sleep, with_timeout};
///
/// let result = with_timeout(Duration::from_millis(1), || sleep(Duration::from_secs(60)));
/// assert!(matches!(result, Err(Error::TimedOut)));
/// ```
pub fn with_timeout<R>(timeout: Duration, body: impl FnOnce() -> R) -> R {
    match deadline_after(timeout) {
        Some(deadline) => with_deadline(deadline, body),
        None => body(),
    }
}

/// Runs `body` out of reach of cancellation and of enclosing deadlines. For clean-up that has to wait.
pub fn shield<R>(body: impl FnOnce() -> R) -> R {
    let _saved = Saved::current();
    Ambient::with_current(|ambient| {
        ambient.deadline.set(NEVER);
        ambient.shielded.set(true);
    });
    body()
}

/// Puts the deadline and the shield back when dropped.
struct Saved {
    deadline: Tick,
    shielded: bool,
}

impl Saved {
    #[inline]
    fn current() -> Self {
        Ambient::with_current(|ambient| Self { deadline: ambient.deadline.get(), shielded: ambient.shielded.get() })
    }
}

impl Drop for Saved {
    #[inline]
    fn drop(&mut self) {
        Ambient::with_current(|ambient| {
            ambient.deadline.set(self.deadline);
            ambient.shielded.set(self.shielded);
        });
    }
}
