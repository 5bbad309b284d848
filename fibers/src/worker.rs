//! A worker is a pooled stack with a coroutine that runs one job after another: a fork, a `Fiber` or a segment.
//! Starting a job is therefore a single switch, and the coroutine code is instantiated only once.
//!
//! # Invariants
//! - A `&'static Worker` is valid until the pool destroys the worker, which it does only to idle ones. So such a
//!   reference is kept only while the worker has a job; anything longer-lived holds a [`Waker`](crate::Waker).
//! - A job that is never finished keeps its worker for good: a stack with live frames is never reused or unmapped.

use std::cell::{Cell, UnsafeCell};
use std::panic::Location;
use std::ptr;

use corosensei::{Coroutine, CoroutineResult, Yielder};

use crate::deadline::Ambient;
use crate::future::Completion;
use crate::park::Reason;
use crate::stack::{RED_ZONE, Stack};
use crate::timers::TimerSlot;

/// The word that crosses a switch. From a worker, null means that its job has ended.
pub(crate) type Message = *mut ();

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

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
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
    yielder: Cell<*const Yielder<Message, Message>>,
    coroutine: UnsafeCell<Option<Coroutine<Message, Message, (), Stack>>>,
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
    pub timer: TimerSlot,
}

#[repr(C)]
struct Job<F> {
    run: unsafe fn(Message),
    body: std::mem::ManuallyDrop<F>,
}

impl Worker {
    pub const MAIN_INDEX: u32 = u32::MAX;

    pub const fn main_flow() -> Self {
        Self::blank(Self::MAIN_INDEX, 0)
    }

    const fn blank(index: u32, stack_limit: usize) -> Self {
        Self {
            state: Cell::new(State::Unscheduled),
            cause: Cell::new(Cause::Woken),
            cancelled: Cell::new(false),
            role: Cell::new(Role::Fork),
            index,
            yielder: Cell::new(ptr::null()),
            coroutine: UnsafeCell::new(None),
            ambient: Ambient::new(),
            stack_limit,
            job: Cell::new(0),
            completion: Cell::new(ptr::null()),
            origin: Cell::new(None),
            name: Cell::new(None),
            reason: Cell::new(ptr::null()),
            waits_outside: Cell::new(false),
            timer: TimerSlot::new(),
        }
    }

    pub fn new(index: u32, stack: Stack) -> Box<Self> {
        let mut worker = Box::new(Self::blank(index, stack.bottom() + RED_ZONE));
        *worker.coroutine.get_mut() = Some(Coroutine::with_stack(stack, move |yielder, mut job: Message| {
            crate::thread::thread().pool.get(index).expect("a running worker is in the table").yielder.set(yielder);
            loop {
                // SAFETY: between jobs only `start` resumes a worker, and passes a `Job`, whose first field is `run`.
                unsafe { (*job.cast::<unsafe fn(Message)>())(job) };
                job = yielder.suspend(ptr::null_mut());
            }
        }));
        worker
    }

    /// Runs `body` on this worker until it ends or suspends.
    ///
    /// # Safety
    /// The worker must be fresh from the pool. `body` must not unwind, and what it borrows must outlive its use.
    #[inline(always)]
    pub unsafe fn start<F: FnOnce()>(&self, body: F) -> Message {
        unsafe fn run<F: FnOnce()>(job: Message) {
            // SAFETY: `start` is blocked in `resume`, and does not touch the body again.
            unsafe { std::mem::ManuallyDrop::take(&mut (*job.cast::<Job<F>>()).body)() }
        }
        let mut job = Job { run: run::<F>, body: std::mem::ManuallyDrop::new(body) };
        crate::thread::thread().stack_limit.set(self.stack_limit);
        // SAFETY: an idle worker is suspended, and expects a job.
        unsafe { self.resume((&raw mut job).cast()) }
    }

    /// # Safety
    /// The worker must be suspended, and `message` must be what its `suspend` call expects.
    #[inline(always)]
    pub unsafe fn resume(&self, message: Message) -> Message {
        // SAFETY: a suspended worker has a coroutine that nobody else borrows, and whose loop never ends.
        unsafe {
            let coroutine = (*self.coroutine.get()).as_mut().unwrap_unchecked();
            std::hint::assert_unchecked(!coroutine.done());
            match coroutine.resume(message) {
                CoroutineResult::Yield(reply) => reply,
                CoroutineResult::Return(()) => std::hint::unreachable_unchecked(),
            }
        }
    }

    /// Returns to whoever resumed this worker, together with any workers that it has resumed in turn.
    ///
    /// # Safety
    /// The caller must be running on this worker or on one nested in it. `message` must not be null.
    #[inline(always)]
    pub unsafe fn suspend(&self, message: Message) -> Message {
        // SAFETY: the yielder lives at the top of the worker's stack. It saves whichever stack pointer is current.
        unsafe { (*self.yielder.get()).suspend(message) }
    }

    /// # Safety
    /// The worker must be idle.
    pub unsafe fn into_stack(self) -> Stack {
        let mut coroutine = self.coroutine.into_inner().expect("pooled workers have a stack");
        // SAFETY: between jobs the stack holds nothing that needs dropping.
        unsafe { coroutine.force_reset() };
        coroutine.into_stack()
    }
}
