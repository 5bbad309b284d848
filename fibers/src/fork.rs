//! Starting forks.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};
use std::ptr;
use std::rc::Rc;

use crate::deadline::Limits;
use crate::future::{Completion, Shared, Status};
use crate::group::{self, Group};
use crate::thread::thread;
use crate::timers::NEVER;
use crate::worker::{Role, Worker};
use crate::{Error, Future, Result, Waker, yield_until_poll};

/// Runs `body` on a stack of its own, at once, until it first waits or ends; then returns its [`Future`].
///
/// From then on the fork advances whenever the main flow waits. It inherits the enclosing
/// [deadline](crate::with_deadline). The only error is [`Error::OutOfStacks`], and then `body` has not run.
///
/// ```
/// use tine_fibers::{fork, yield_now};
///
/// let sum = fork(|| {
///     yield_now().unwrap();
///     1 + 2
/// })?;
/// assert!(!sum.is_finished());
/// assert_eq!(sum.wait()?, 3);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[inline]
#[track_caller]
pub fn fork<T: 'static>(body: impl FnOnce() -> T + 'static) -> Result<Future<T>> {
    Builder::new().fork(body)
}

/// Runs `work` once the fibers that are ready have run, before the scheduler next polls. Use it to send many small
/// writes as one. `work` runs in a [background](Builder::background) fork, so it may wait.
#[track_caller]
pub fn defer(work: impl FnOnce() + 'static) -> Result<()> {
    let deferred = Builder::new().background().fork(move || {
        if yield_until_poll().is_ok() {
            work();
        }
    });
    deferred.map(drop)
}

/// A [`fork`] with options.
#[derive(Clone, Copy, Default, Debug)]
pub struct Builder {
    name: Option<&'static str>,
    role: Role,
    escapes_deadline: bool,
    drops_with_thread: bool,
    leaves_group: bool,
}

impl Builder {
    /// The options of a plain [`fork`].
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// A scoped fork is part of its forker's work, so a service's are services too.
    pub(crate) fn scoped() -> Self {
        let forker = thread().flow();
        let role = if forker.role.get() == Role::BackgroundFork { Role::BackgroundFork } else { Role::ScopedFork };
        Self { role, drops_with_thread: forker.drops_with_thread.get(), ..Self::new() }
    }

    pub(crate) fn member() -> Self {
        Self { escapes_deadline: true, ..Self::new() }
    }

    /// Names the fork in reports of deadlock and stack overflow.
    #[inline]
    pub fn name(self, name: &'static str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// Makes the fork a service, such as a connection's reader, rather than part of the caller's work. It inherits
    /// no deadline, and [`finish_forks`](crate::finish_forks), [`cancel_forks`](crate::cancel_forks) and
    /// [`abandon_forks`](crate::abandon_forks) pass it by, and its scoped forks too.
    #[inline]
    pub fn background(self) -> Self {
        Self { role: Role::BackgroundFork, escapes_deadline: true, leaves_group: true, ..self }
    }

    /// Like [`background`](Self::background), but the fork stays in the caller's [`Group`].
    #[inline]
    pub fn attached(self) -> Self {
        Self { leaves_group: false, ..self.background() }
    }

    /// Has the fork dropped, as by [`drop_forks`](crate::drop_forks), if its thread ends first. Others are leaked.
    ///
    /// # Safety
    /// The fork and its scoped forks must never wait while they borrow from a thread-local that has a destructor,
    /// such as inside its `with`: it may have been destroyed by the time they are unwound.
    #[inline]
    pub unsafe fn drop_with_thread(self) -> Self {
        Self { drops_with_thread: true, ..self }
    }

    /// Starts the fork, as [`fork`] does.
    #[inline]
    #[track_caller]
    pub fn fork<T: 'static>(self, body: impl FnOnce() -> T + 'static) -> Result<Future<T>> {
        let group = if self.leaves_group { ptr::null() } else { thread().flow().group.get() };
        // SAFETY: nothing is borrowed.
        unsafe { launch(self, group, body, |_| ()) }
    }
}

/// Starts a fork. `at_end` gets its panic, if any, and runs last of all; it must neither wait nor panic.
///
/// # Safety
/// What the closures and `T` borrow must stay valid until `at_end` has run.
#[inline(always)]
#[track_caller]
pub(crate) unsafe fn launch<T>(
    Builder { name, role, escapes_deadline, drops_with_thread, .. }: Builder,
    group: *const Group,
    body: impl FnOnce() -> T,
    at_end: impl FnOnce(Option<Error>),
) -> Result<Future<T>> {
    let thread = thread();
    // A body that may be dropped here stays in memory, and copying it from there stalls the processor.
    let body = ManuallyDrop::new(body);
    let worker = match thread.pool.acquire(role, Location::caller()) {
        Ok(worker) => worker,
        Err(error) => {
            drop(ManuallyDrop::into_inner(body));
            return Err(error);
        }
    };
    let body = ManuallyDrop::into_inner(body);
    worker.name.set(name);
    worker.cancelled.set(false);
    worker.group.set(group);
    worker.drops_with_thread.set(drops_with_thread);
    worker.ambient.deadline.set(if escapes_deadline { NEVER } else { Limits::current(thread).deadline });

    let mut immediate = MaybeUninit::<Result<T>>::uninit();
    let immediate_slot = immediate.as_mut_ptr();
    let job = move || {
        let result = catch_unwind(AssertUnwindSafe(body)).map_err(Error::panicked);
        let panic = result.as_ref().err().cloned();
        let worker = crate::thread::thread().flow();
        crate::local::drop_locals();
        // SAFETY: a fork that has never waited has no completion, and `launch` is still blocked in `start`. For one
        // that has, `launch` has set a `Shared<T>`.
        unsafe {
            if worker.completion.get().is_null() { immediate_slot.write(result) } else { deliver(worker, result) }
        }
        at_end(panic);
    };

    if group != thread.entered.get() {
        group::enter(thread, group);
    }
    let forker = thread.fork.replace(Some(worker));
    let reply = thread.keeping_place(|| {
        thread.fiber.set(ptr::null());
        // SAFETY: the worker is fresh, the job catches panics, and the caller answers for what is borrowed.
        unsafe { worker.start(job) }
    });
    thread.fork.set(forker);
    let future = if reply.is_null() {
        // SAFETY: the job has ended without waiting, so it has written its result here.
        unsafe {
            thread.pool.release(worker);
            immediate.assume_init().map_or_else(failed, Future::ready)
        }
    } else {
        adopt(worker)
    };
    if thread.flow().group.get() != thread.entered.get() && !group::admit(thread, thread.flow()) {
        crate::scheduler::switch_out(thread);
    }
    Ok(future)
}

/// Gives a fork that has begun to wait a place for its result.
#[inline(never)]
fn adopt<T>(worker: &'static Worker) -> Future<T> {
    let shared = Shared::new(Waker::of(worker));
    worker.completion.set(Rc::into_raw(shared.clone()).cast());
    if worker.role.get() != Role::BackgroundFork {
        thread().scheduler.unfinished.update(|count| count + 1);
    }
    // SAFETY: a group outlives its members.
    unsafe { worker.group.get().as_ref() }.inspect(|group| group.join(worker));
    Future::shared(shared)
}

#[cold]
fn failed<T>(panic: Error) -> Future<T> {
    let shared = Shared::new(Waker::current());
    shared.result.set(Some(Err(panic)));
    shared.completion.end(Status::Finished);
    Future::shared(shared)
}

/// # Safety
/// `worker` must be the running fork, adopted with the same `T`.
#[inline(never)]
unsafe fn deliver<T>(worker: &Worker, result: Result<T>) {
    // SAFETY: this takes back the count that `adopt` gave to the worker.
    let shared = unsafe { Rc::from_raw(worker.completion.get().cast::<Shared<T>>()) };
    if Rc::strong_count(&shared) == 1 {
        // The destructor may wait, so it has to run while this is still a fork like any other.
        drop(catch_unwind(AssertUnwindSafe(|| drop(result))));
        crate::local::drop_locals();
    } else {
        shared.result.set(Some(result));
    }
    retire(worker, &shared.completion, Status::Finished);
}

/// Tells everyone who waits for an adopted fork that it is over.
pub(crate) fn retire(worker: &Worker, completion: &Completion, status: Status) {
    worker.completion.set(ptr::null());
    completion.end(status);
    // SAFETY: a group outlives its members.
    unsafe { worker.group.get().as_ref() }.inspect(|group| group.leave(worker));
    if worker.role.get() != Role::BackgroundFork {
        let scheduler = &thread().scheduler;
        scheduler.unfinished.update(|count| count - 1);
        if scheduler.unfinished.get() == 0 {
            scheduler.all_finished.wake_all();
        }
    }
}
