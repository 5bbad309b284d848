//! Leaving the running stack: for a wait, another fiber, or a further segment.

use std::cell::Cell;

use tine_fibers::{Error, WaitList};

use super::exception::Pending;
use crate::{Context, Result, Slot, Throw};

/// With the default size of a stack this allows 512 MB.
const MAX_SEGMENTS: u64 = 2048;
const SEGMENT_SIZE: usize = 256 << 10;

/// Who is running. The fork, the fiber and the segments are put back after every switch.
#[derive(Default)]
pub(super) struct Flow {
    /// The future of the running fork; 0 in the main flow.
    pub fork: Cell<i64>,
    /// The object id of the running `Fiber`, or 0; negated while it is being destroyed.
    pub fiber: Cell<i64>,
    /// How many further stacks its recursion fills.
    pub segments: Cell<u64>,
    /// The value that is crossing to or from a `Fiber`. `Undef` leaves what is pending to the other side.
    pub transfer: Slot,
    /// The fork that is in [`Context::alone`].
    alone: Cell<Option<i64>>,
    pub stage: Cell<Stage>,
    pub has_failed: Cell<bool>,
}

impl Flow {
    pub fn begin(&self, fork: i64) {
        self.fork.set(fork);
        self.fiber.set(0);
        self.segments.set(0);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Running,
    /// On the command line, a fork has called `exit`: the main flow never goes on.
    MainIsAbandoned,
    /// An isolate's script is over, and its forks only have to get off their stacks.
    Over,
}

/// The forks that woke while another was waiting alone.
struct HeldBack(WaitList);

impl Default for HeldBack {
    fn default() -> Self {
        Self(WaitList::new("a synchronous wait"))
    }
}

impl Context {
    /// Everything that can run another fiber goes through here.
    #[inline(always)]
    pub fn switching<T>(&self, body: impl FnOnce() -> T) -> T {
        let result = self.switching_forks(body);
        if self.flow.stage.get() != Stage::Running && self.is_left_behind() {
            self.halt();
        }
        result
    }

    #[inline(always)]
    fn switching_forks<T>(&self, body: impl FnOnce() -> T) -> T {
        let fork = self.flow.fork.get();
        let result = self.switching_within_fork(|| {
            let result = body();
            if self.flow.alone.get().is_some() {
                self.stand_still(fork);
            }
            result
        });
        self.flow.fork.set(fork);
        result
    }

    /// Whether the running flow must run no more PHP code.
    #[cold]
    fn is_left_behind(&self) -> bool {
        if self.flow.stage.get() == Stage::MainIsAbandoned && self.flow.fork.get() == 0 {
            park_for_ever();
        }
        self.is_over()
    }

    /// A wait during which the context's other forks stand still, so that PHP code cannot tell that it happened.
    /// Cancellation and deadlines do not reach it.
    pub fn waiting_alone<T>(&self, wait: impl FnOnce() -> T) -> T {
        match self.shell {
            Some(shell) => shell.group.alone(|| tine_fibers::shield(wait)),
            None => wait(),
        }
    }

    /// Runs slow work that cannot give way. In a server it runs on another thread, while other requests go on.
    pub fn off_thread<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        if !self.host().is_some_and(|host| host.shares_thread()) {
            return Ok(work());
        }
        self.waiting_alone(|| tine_fibers::unblock(work)).map_err(|error| self.error(error))
    }

    /// No other fork runs PHP code during the waits in `body`.
    pub fn alone<T>(&self, body: impl FnOnce() -> T) -> T {
        let outer = self.flow.alone.replace(Some(self.flow.fork.get()));
        let result = body();
        self.flow.alone.set(outer);
        self.state::<HeldBack>().0.wake_all();
        result
    }

    #[cold]
    #[inline(never)]
    fn stand_still(&self, fork: i64) {
        while !self.is_over() && self.flow.alone.get().is_some_and(|alone| alone != fork) {
            let _ = tine_fibers::shield(|| self.state::<HeldBack>().0.wait(None));
        }
    }

    /// A switch to or from a `Fiber`, which belongs to whichever fork resumes it.
    #[inline(always)]
    pub(super) fn switching_within_fork<T>(&self, body: impl FnOnce() -> T) -> T {
        let (frames, position, error_reporting) = (self.frames.0.get(), self.position(), self.error_reporting.get());
        let (fiber, segments) = (self.flow.fiber.get(), self.flow.segments.get());
        let result = body();
        self.frames.0.set(frames);
        self.position.set(position);
        self.error_reporting.set(error_reporting);
        self.flow.fiber.set(fiber);
        self.flow.segments.set(segments);
        result
    }

    /// A wait of `tine-fibers`. `None` if its own deadline passed; cancellation, an enclosing deadline and deadlock
    /// are thrown.
    #[inline(always)]
    pub fn waiting<T>(&self, wait: impl FnOnce() -> tine_fibers::Result<T>) -> Result<Option<T>> {
        self.flush_output();
        let outcome = self.switching_forks(wait);
        if self.flow.stage.get() != Stage::Running && self.is_left_behind() {
            // Unwinding, unlike halting, gives back the locks and connections that the callers hold.
            return Err(self.raise(Pending::Exit(0)));
        }
        outcome.map(Some).or_else(|error| self.wait_failed(error).map(|()| None))
    }

    #[cold]
    fn wait_failed(&self, error: Error) -> Result<()> {
        let error = if matches!(error, Error::TimedOut) { tine_fibers::check_interrupt() } else { Err(error) };
        error.map_err(|error| self.interrupted(error))
    }

    /// Throws for a fork or a wait that failed.
    #[cold]
    pub fn interrupted(&self, error: Error) -> Throw {
        match error {
            Error::Cancelled => self.throw("ForkCancelledException", "The fork was cancelled"),
            Error::TimedOut => self.throw("ForkTimeoutException", "The time given to fork_with_timeout() has run out"),
            Error::Deadlock(_) => self.error("Deadlock: every fork is waiting, and nothing can wake one"),
            Error::OutOfStacks(cause) => self.error(format_args!("No stack for another fork or fiber: {cause}")),
            other => self.error(other),
        }
    }

    /// Whether a recursive function should go on with [`Context::on_new_stack`].
    #[inline(always)]
    pub fn stack_is_low(&self) -> bool {
        tine_fibers::stack_is_low()
    }

    /// Runs `body` on a further stack, or throws if the recursion has used too many.
    #[cold]
    #[inline(never)]
    pub fn on_new_stack<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let (mut body, mut result) = (Some(body), Err(Throw));
        self.run_on_segment(&mut || result = body.take().map_or(Err(Throw), |body| body()))?;
        result
    }

    fn run_on_segment(&self, body: &mut dyn FnMut()) -> Result<()> {
        let segments = self.flow.segments.get();
        // The error's own initialiser needs a stack too.
        let most = self.shell.map_or(u64::MAX, |_| (crate::alloc::limit() / SEGMENT_SIZE) as u64).min(MAX_SEGMENTS);
        let is_too_deep = segments == most;
        self.flow.segments.set(segments + 1);
        let result = tine_fibers::on_new_stack(|| {
            if is_too_deep {
                let size = most as usize * SEGMENT_SIZE;
                let message = format!("Maximum call stack size of {size} bytes reached. Infinite recursion?");
                // An exception's trace would take more memory than the stack, and hold up other requests meanwhile.
                return Err(if self.shell.is_some() { self.fatal_for_limit(&message) } else { self.error(message) });
            }
            body();
            Ok(())
        });
        self.flow.segments.set(segments);
        result.map_err(|error| self.interrupted(error))?
    }

    /// Guards one level of recursion.
    #[inline(always)]
    pub fn deeper<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.stack_is_low() { self.on_new_stack(body) } else { body() }
    }
}

#[cold]
fn park_for_ever() -> ! {
    loop {
        let _ = tine_fibers::shield(|| tine_fibers::park("the end of the script", None));
    }
}
