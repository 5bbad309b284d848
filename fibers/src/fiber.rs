//! Fibers that are driven by hand, after PHP 8.1's `Fiber`.
//!
//! Values cross a switch as a pointer to a `ManuallyDrop` in the sender's frame, which the receiver reads at once.
//! A null message to the fiber means that `FiberCore::interruption` is set; from it, that it has ended.

use std::any::{Any, TypeId};
use std::cell::Cell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fmt, ptr};

use crate::Error;
use crate::context::Message;
use crate::deadline::Ambient;
use crate::thread::thread;
use crate::worker::{Role, Worker};

/// A dropped fiber that suspends this many more times is not going to end, and is leaked.
const MOST_SUSPENSIONS_WHILE_DROPPED: usize = 1000;

/// A function with its own stack that can [`suspend`] at any depth and be resumed later.
///
/// It takes `In` at its start and at each resumption, gives `Out` at each suspension, and returns `Return`. The
/// scheduler does not run it: it is part of whichever fork resumes it, and if it waits, that whole fork waits.
/// A panic in it goes on in the resumer.
///
/// ```
/// use tine_fibers::{Fiber, FiberError, suspend};
///
/// let totals = Fiber::<u32, u32, &str>::new(|mut total| {
///     while let Ok(more @ 1..) = suspend::<u32, u32>(total) {
///         total += more;
///     }
///     "done"
/// });
/// assert_eq!(totals.start(1)?, Some(1));
/// assert_eq!(totals.resume(2)?, Some(3));
/// assert_eq!(totals.resume(0)?, None);
/// assert_eq!(totals.take_return()?, "done");
/// # Ok::<(), FiberError>(())
/// ```
///
/// # Dropping
/// Dropping a suspended fiber runs its destructors by unwinding its stack. Where that is impossible (with
/// `panic = "abort"`, or during another panic), [`suspend`] returns [`FiberError::Dropped`] and the fiber should
/// return. `std::mem::forget` leaks the stack instead, which is sound.
#[repr(C)] // The running fiber finds its `Fiber` through a pointer to `core`.
pub struct Fiber<In, Out, Return = ()> {
    core: FiberCore,
    body: Cell<Option<Body<In, Return>>>,
    outcome: Cell<Option<std::thread::Result<Return>>>,
    invariant: PhantomData<Cell<Out>>,
}

type Body<In, Return> = Box<dyn FnOnce(In) -> Return>;

pub(crate) struct FiberCore {
    status: Cell<FiberStatus>,
    /// Set while it is running or suspended.
    worker: Cell<Option<&'static Worker>>,
    /// The `Fiber` that resumed it, or null; valid while it is running.
    pub resumer: Cell<*const FiberCore>,
    /// Of `(In, Out)`.
    types: TypeId,
    interruption: Cell<Option<FiberError>>,
    pub ambient: Ambient,
    id: FiberId,
    pub origin: &'static Location<'static>,
}

/// Where a [`Fiber`] is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FiberStatus {
    /// Created, and not started.
    NotStarted,
    /// Started or resumed, and not back yet. It may be waiting, or have resumed another fiber.
    Running,
    /// Inside [`suspend`].
    Suspended,
    /// It has returned.
    Returned,
    /// It has ended by a panic.
    Panicked,
}

/// Tells one [`Fiber`] from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FiberId(u64);

/// A misuse of a [`Fiber`], or the reason why [`suspend`] has no value to return.
#[derive(Debug)]
#[non_exhaustive]
pub enum FiberError {
    /// `start` on a fiber that has been started.
    AlreadyStarted,
    /// `resume` or `throw` on a fiber in this other state.
    NotSuspended(FiberStatus),
    /// `take_return` on a fiber in this other state.
    NotReturned(FiberStatus),
    /// A second `take_return`.
    ReturnTaken,
    /// `suspend` outside any fiber. A fork started inside a fiber is outside it.
    NotInFiber,
    /// `suspend` with other types than the running fiber's `In` and `Out`.
    WrongTypes,
    /// From `suspend`: the resumer called [`Fiber::throw`] with this.
    Thrown(Box<dyn Any + Send + Sync>),
    /// From `suspend`: the fiber is being dropped, and should return.
    Dropped,
    /// `start` could not get a stack. It may be tried again.
    NoStack(Error),
}

impl<In: 'static, Out: 'static, Return: 'static> Fiber<In, Out, Return> {
    /// A fiber that will run `body`. It takes no stack until it is started.
    #[track_caller]
    pub fn new(body: impl FnOnce(In) -> Return + 'static) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let core = FiberCore {
            status: Cell::new(FiberStatus::NotStarted),
            worker: Cell::new(None),
            resumer: Cell::new(ptr::null()),
            types: TypeId::of::<(In, Out)>(),
            interruption: Cell::new(None),
            ambient: Ambient::new(),
            id: FiberId(NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            origin: Location::caller(),
        };
        Self { core, body: Cell::new(Some(Box::new(body))), outcome: Cell::new(None), invariant: PhantomData }
    }

    /// Runs the fiber with `argument` until it suspends, giving `Some`, or returns, giving `None`.
    pub fn start(&self, argument: In) -> Result<Option<Out>, FiberError> {
        if self.status() != FiberStatus::NotStarted {
            return Err(FiberError::AlreadyStarted);
        }
        let worker = thread().pool.acquire(Role::Fiber, self.core.origin).map_err(FiberError::NoStack)?;
        self.core.worker.set(Some(worker));
        let body = self.body.take().expect("a fiber keeps its body until it starts");
        let job = move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| body(argument)));
            crate::local::drop_locals();
            // SAFETY: this is the running fiber, wherever its handle has moved to since the start.
            unsafe { &*thread().fiber.get().cast::<Self>() }.outcome.set(Some(outcome));
        };
        // SAFETY: the worker is fresh, and the job catches panics and borrows nothing.
        Ok(self.step(|| unsafe { worker.start(job) }))
    }

    /// Makes the fiber's [`suspend`] return `value`, and runs it until it suspends again, giving `Some`, or
    /// returns, giving `None`.
    #[inline(always)]
    pub fn resume(&self, value: In) -> Result<Option<Out>, FiberError> {
        let worker = self.suspended_worker()?;
        let mut value = ManuallyDrop::new(value);
        // SAFETY: the fiber is in `suspend`, which has checked that it expects an `In`.
        Ok(self.step(|| unsafe { worker.resume((&raw mut value).cast()) }))
    }

    /// Like [`resume`](Self::resume), but [`suspend`] fails with [`FiberError::Thrown`]. To throw something that is
    /// not `Send`, make `In` a `Result` and resume with its `Err`.
    pub fn throw(&self, error: impl Any + Send + Sync) -> Result<Option<Out>, FiberError> {
        let worker = self.suspended_worker()?;
        self.core.interruption.set(Some(FiberError::Thrown(Box::new(error))));
        // SAFETY: the fiber is in `suspend`, and the interruption is set.
        Ok(self.step(|| unsafe { worker.resume(ptr::null_mut()) }))
    }

    /// Takes what the fiber returned.
    pub fn take_return(&self) -> Result<Return, FiberError> {
        match self.status() {
            FiberStatus::Returned => self.outcome.take().and_then(Result::ok).ok_or(FiberError::ReturnTaken),
            status => Err(FiberError::NotReturned(status)),
        }
    }
}

impl<In, Out, Return> Fiber<In, Out, Return> {
    /// Where the fiber is in its life.
    #[inline]
    pub fn status(&self) -> FiberStatus {
        self.core.status.get()
    }

    /// What [`current_fiber`] gives inside this fiber.
    pub fn id(&self) -> FiberId {
        self.core.id
    }

    #[inline(always)]
    fn suspended_worker(&self) -> Result<&'static Worker, FiberError> {
        match self.status() {
            // SAFETY: a suspended fiber has a worker.
            FiberStatus::Suspended => Ok(unsafe { self.core.worker.get().unwrap_unchecked() }),
            status => Err(FiberError::NotSuspended(status)),
        }
    }

    /// Makes this the running fiber for the length of `switch`, which must start or resume its worker.
    #[inline(always)]
    fn step(&self, switch: impl FnOnce() -> Message) -> Option<Out> {
        let thread = thread();
        self.core.status.set(FiberStatus::Running);
        let reply = thread.keeping_place(|| {
            self.core.resumer.set(thread.fiber.replace(ptr::from_ref(self).cast()));
            switch()
        });
        if reply.is_null() {
            self.finish();
            return None;
        }
        self.core.status.set(FiberStatus::Suspended);
        // SAFETY: `suspend` has checked that it sends an `Out`, and will not drop it.
        Some(unsafe { reply.cast::<Out>().read() })
    }

    #[cold]
    fn finish(&self) {
        // SAFETY: the job has ended, and this was the only reference.
        unsafe { thread().pool.release(self.core.worker.take().expect("a running fiber has a worker")) };
        self.core.status.set(FiberStatus::Returned);
        match self.outcome.take() {
            Some(Err(panic)) => {
                self.core.status.set(FiberStatus::Panicked);
                resume_unwind(panic)
            }
            returned => self.outcome.set(returned),
        }
    }
}

impl<In, Out, Return> Drop for Fiber<In, Out, Return> {
    fn drop(&mut self) {
        // Dropped by a thread-local's destructor: its frames may borrow from ones that are gone.
        if thread().ending.get() && thread().fork.get().is_none() {
            return;
        }
        for _ in 0..MOST_SUSPENSIONS_WHILE_DROPPED {
            let Ok(worker) = self.suspended_worker() else { return };
            self.core.interruption.set(Some(FiberError::Dropped));
            // SAFETY: the fiber is in `suspend`, and the interruption is set.
            let resume = || self.step(|| unsafe { worker.resume(ptr::null_mut()) });
            drop(catch_unwind(AssertUnwindSafe(resume)));
        }
    }
}

/// Suspends the innermost running [`Fiber`], from any depth. Its resumer gets `value`, and the call returns what the
/// fiber is next resumed with. `In` and `Out` must be that fiber's types.
#[inline(always)]
pub fn suspend<In: 'static, Out: 'static>(value: Out) -> Result<In, FiberError> {
    let thread = thread();
    // SAFETY: a running `Fiber` is borrowed by its `resume` call. The reference is not used after the switch.
    let Some(fiber) = (unsafe { thread.fiber.get().as_ref() }) else { return Err(FiberError::NotInFiber) };
    if fiber.types != TypeId::of::<(In, Out)>() {
        return Err(FiberError::WrongTypes);
    }
    let mut value = ManuallyDrop::new(value);
    let stack_limit = thread.stack_limit.get();
    // SAFETY: a running fiber has a worker, and this code is on it or on one of its segments.
    let message = unsafe { fiber.worker.get().unwrap_unchecked().suspend((&raw mut value).cast()) };
    thread.stack_limit.set(stack_limit);
    if message.is_null() {
        return Err(interruption());
    }
    // SAFETY: `resume` sends an `In`, and will not drop it.
    Ok(unsafe { message.cast::<In>().read() })
}

#[cold]
fn interruption() -> FiberError {
    // SAFETY: called by the fiber that has just been resumed.
    let error = unsafe { &*thread().fiber.get() }.interruption.take().expect("a null message has an interruption");
    if matches!(error, FiberError::Dropped) {
        crate::lifecycle::unwind_if_possible();
    }
    error
}

/// The innermost running [`Fiber`] of the running fork or main flow.
#[inline]
pub fn current_fiber() -> Option<FiberId> {
    // SAFETY: a running `Fiber` is borrowed by its `resume` call.
    unsafe { thread().fiber.get().as_ref() }.map(|fiber| fiber.id)
}

impl<In, Out, Return> fmt::Debug for Fiber<In, Out, Return> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fiber").field("id", &self.id()).field("status", &self.status()).finish_non_exhaustive()
    }
}

impl fmt::Display for FiberStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotStarted => "has not been started",
            Self::Running => "is running",
            Self::Suspended => "is suspended",
            Self::Returned => "has returned",
            Self::Panicked => "has panicked",
        })
    }
}

impl fmt::Display for FiberError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AlreadyStarted => f.write_str("cannot start a fiber that has already been started"),
            Self::NotSuspended(status) => write!(f, "cannot resume a fiber that {status}"),
            Self::NotReturned(status) => write!(f, "cannot take the return value of a fiber that {status}"),
            Self::ReturnTaken => f.write_str("the fiber's return value was already taken"),
            Self::NotInFiber => f.write_str("cannot suspend outside a fiber"),
            Self::WrongTypes => f.write_str("suspend was called with other types than the running fiber's"),
            Self::Thrown(_) => f.write_str("an error was thrown into the fiber"),
            Self::Dropped => f.write_str("the fiber is being dropped"),
            Self::NoStack(cause) => cause.fmt(f),
        }
    }
}

impl std::error::Error for FiberError {}
