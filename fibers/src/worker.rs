//! A worker is a pooled stack with a coroutine that runs one job after another: a fork, a `Fiber` or a segment.
//! Starting a job is therefore a single switch.
//!
//! # Invariants
//! - A `&'static Worker` is valid until the pool destroys the worker, which it does only to idle ones. So such a
//!   reference is kept only while the worker has a job; anything longer-lived holds a [`Waker`](crate::Waker).
//! - A job that is never finished keeps its worker for good: a stack with live frames is never reused or unmapped,
//!   short of the unsafe [`Group::discard_stacks`].

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::panic::Location;
use std::ptr::{self, NonNull};

use crate::context::{Context, JobEntry, Message};
use crate::deadline::Ambient;
use crate::future::Completion;
use crate::group::Group;
use crate::park::Reason;
use crate::stack::{CACHE_LINE, RED_ZONE, Stack};
use crate::timers::TimerSlot;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    /// Pooled, a `Fiber`, a segment, or a fork that is running or has just started another.
    Unscheduled,
    Ready,
    Parked,
    Abandoned,
}

/// Why a parked flow was made ready.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    Woken,
    TimedOut,
    Deadlock,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Fork,
    ScopedFork,
    BackgroundFork,
    Fiber,
    Segment,
}

// What a switch touches comes first.
#[repr(C)]
pub(crate) struct Worker {
    pub state: Cell<State>,
    pub cause: Cell<Cause>,
    pub cancelled: Cell<bool>,
    pub role: Cell<Role>,
    /// Its place in the pool's table.
    pub index: u32,
    context: Context,
    pub group: Cell<*const Group>,
    pub ambient: Ambient,
    pub stack_limit: usize,
    /// Numbers the thread's jobs from 1; 0 is the main flow.
    pub job: Cell<u64>,
    /// Where a fork's result goes. Null until it first waits, and again once it has finished.
    pub completion: Cell<*const Completion>,
    pub origin: Cell<Option<&'static Location<'static>>>,
    pub name: Cell<Option<&'static str>>,
    /// Points into the parked stack; valid while the state is `Parked`.
    pub reason: Cell<*const Reason>,
    /// It is counted in the scheduler's `outside_waits`.
    pub waits_outside: Cell<bool>,
    /// It may still run while its thread's thread-locals are being destroyed.
    pub drops_with_thread: Cell<bool>,
    /// Its position among its group's members, once it has waited.
    pub place_in_group: Cell<u32>,
    pub timer: TimerSlot,
    stack: Option<Stack>,
}

#[repr(C)]
struct Job<F> {
    run: JobEntry,
    body: ManuallyDrop<F>,
}

impl Worker {
    pub const MAIN_INDEX: u32 = u32::MAX;

    pub const fn main_flow() -> Self {
        Self::blank(Self::MAIN_INDEX, 0, None)
    }

    const fn blank(index: u32, stack_limit: usize, stack: Option<Stack>) -> Self {
        Self {
            state: Cell::new(State::Unscheduled),
            cause: Cell::new(Cause::Woken),
            cancelled: Cell::new(false),
            role: Cell::new(Role::Fork),
            index,
            context: Context::new(),
            group: Cell::new(ptr::null()),
            ambient: Ambient::new(),
            stack_limit,
            job: Cell::new(0),
            completion: Cell::new(ptr::null()),
            origin: Cell::new(None),
            name: Cell::new(None),
            reason: Cell::new(ptr::null()),
            waits_outside: Cell::new(false),
            drops_with_thread: Cell::new(false),
            place_in_group: Cell::new(0),
            timer: TimerSlot::new(),
            stack,
        }
    }

    /// Makes a worker at the top of its own stack, where it shares a page with the first frames.
    pub fn create(index: u32, stack: Stack) -> NonNull<Self> {
        let frames = stack.bottom()..stack.top() - size_of::<Self>().next_multiple_of(CACHE_LINE);
        let place = ptr::with_exposed_provenance_mut::<Self>(frames.end);
        // SAFETY: the stack is ours and aligned to a cache line. The worker lies above the frames, and stays there.
        unsafe {
            place.write(Self::blank(index, frames.start + RED_ZONE, Some(stack)));
            (*place).context.attach(frames);
            NonNull::new_unchecked(place)
        }
    }

    /// Runs `body` on this worker until it ends or suspends.
    ///
    /// # Safety
    /// The worker must be fresh from the pool. `body` must not unwind, and what it borrows must outlive its use.
    #[inline(always)]
    pub unsafe fn start<F: FnOnce()>(&self, body: F) -> Message {
        unsafe fn run<F: FnOnce()>(job: Message) {
            // SAFETY: `start` is blocked in `resume`, and does not touch the body again.
            unsafe { ManuallyDrop::take(&mut (*job.cast::<Job<F>>()).body)() }
        }
        let mut job = Job { run: run::<F>, body: ManuallyDrop::new(body) };
        crate::thread::thread().stack_limit.set(self.stack_limit);
        // SAFETY: an idle worker is suspended, and expects a job.
        unsafe { self.resume((&raw mut job).cast()) }
    }

    /// # Safety
    /// The worker must be suspended, and `message` must be what its `suspend` call expects.
    #[inline(always)]
    pub unsafe fn resume(&self, message: Message) -> Message {
        // SAFETY: the caller's promise.
        unsafe { self.context.resume(message) }
    }

    /// Returns to whoever resumed this worker, together with any workers that it has resumed in turn.
    ///
    /// # Safety
    /// The caller must be running on this worker or on one nested in it. `message` must not be null.
    #[inline(always)]
    pub unsafe fn suspend(&self, message: Message) -> Message {
        // SAFETY: the caller's promise.
        unsafe { self.context.suspend(message) }
    }

    pub fn into_stack(self) -> Stack {
        self.stack.expect("pooled workers have a stack")
    }
}
