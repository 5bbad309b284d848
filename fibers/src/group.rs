//! Forks that belong to one piece of work, such as a request, and share thread-local state of its own.
//!
//! # Invariant
//! A worker's `group` is null or points to a live [`Group`], unless the worker is idle.

use std::cell::{Cell, RefCell};
use std::ptr;
use std::time::Instant;

use crate::fork::{launch, retire};
use crate::future::Status;
use crate::scheduler::switch_out;
use crate::thread::{Thread, thread};
use crate::worker::{Role, State, Worker};
use crate::{Builder, Future, Result, WaitList, Waker};

/// Equal to no worker's group, so that the scheduler asks the group about every flow.
const ASK: *const Group = ptr::dangling();

/// A set of forks: those started by [`Group::fork`], and all that they start, [background](Builder::background) ones
/// aside. Each time the thread starts to run one of them after something else it calls the group's hook with its
/// data, and when it goes on to something else, with null. The hook must not wait.
pub struct Group {
    hook: fn(*const ()),
    data: *const (),
    /// Members that have waited and not finished.
    members: RefCell<Vec<&'static Worker>>,
    /// How many of those are not in the background.
    workers: Cell<usize>,
    changed: WaitList,
    hold: Cell<Option<Hold>>,
    held: RefCell<Vec<&'static Worker>>,
}

/// Members whose job is no later than `up_to` do not run, except `holder`.
#[derive(Clone, Copy)]
struct Hold {
    holder: u64,
    up_to: u64,
}

impl Group {
    /// An empty group.
    pub const fn new(hook: fn(*const ()), data: *const ()) -> Self {
        Self {
            hook,
            data,
            members: RefCell::new(Vec::new()),
            workers: Cell::new(0),
            changed: WaitList::new("a group of forks"),
            hold: Cell::new(None),
            held: RefCell::new(Vec::new()),
        }
    }

    /// Starts a member, as [`fork`](crate::fork) does. It inherits no deadline.
    ///
    /// # Safety
    /// The group must stay where it is until it [is empty](Self::is_empty), and its members' `Fiber`s have ended or
    /// been [discarded](Self::discard_stacks). What `body` borrows must last until it ends or [halts](halt).
    #[track_caller]
    pub unsafe fn fork<T>(&self, body: impl FnOnce() -> T) -> Result<Future<T>> {
        // SAFETY: the caller's promise.
        unsafe { launch(Builder::member(), self, body, |_| ()) }
    }

    /// Runs `body` on the caller's stack, with the group's hook in force.
    ///
    /// # Safety
    /// As for [`Group::fork`], if `body` forks.
    pub unsafe fn within<T>(&self, body: impl FnOnce() -> T) -> T {
        /// Goes back even if `body` unwinds, since the group may then be dropped.
        struct Outer(*const Group);
        impl Drop for Outer {
            fn drop(&mut self) {
                thread().flow().group.set(self.0);
                enter(thread(), self.0);
            }
        }
        let _outer = Outer(thread().flow().group.replace(self));
        enter(thread(), self);
        body()
    }

    /// Whether no member is waiting or ready.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.members.borrow().is_empty()
    }

    /// How many members have waited and not finished, background ones aside.
    pub fn unfinished(&self) -> usize {
        self.workers.get()
    }

    /// Waits until a member ends, or [`Group::notify`] is called.
    pub fn wait_for_change(&self, deadline: Option<Instant>) -> Result<()> {
        self.changed.wait(deadline)
    }

    /// Ends every [`Group::wait_for_change`].
    #[inline]
    pub fn notify(&self) {
        self.changed.wake_all();
    }

    /// Runs `body`, in a member. While it waits, no other member runs.
    pub fn alone<T>(&self, body: impl FnOnce() -> T) -> T {
        let earlier = self.set_hold(u64::MAX);
        let result = body();
        self.hold.set(earlier);
        self.release_held();
        result
    }

    /// Keeps the other members that exist now from running, until [`Group::cancel`].
    pub fn freeze_others(&self) {
        self.set_hold(thread().pool.last_job());
    }

    /// Whether a member is in [`Group::alone`].
    pub fn is_held(&self) -> bool {
        self.hold.get().is_some_and(|hold| hold.up_to == u64::MAX)
    }

    /// Lets all members run again, and cancels those that wait, even behind a [`shield`](crate::shield).
    pub fn cancel(&self) {
        self.hold.set(None);
        self.release_held();
        for fork in self.members.borrow().iter().filter(|fork| !ptr::eq(**fork, thread().flow())) {
            fork.ambient.unshield();
            Waker::of(fork).cancel();
        }
    }

    /// Frees the stacks that are left: those of [halted](halt) members and of suspended `Fiber`s. Nothing is dropped.
    ///
    /// # Safety
    /// The group is empty, no member is running, nothing points into those stacks, and no such `Fiber` is resumed or
    /// dropped while suspended.
    pub unsafe fn discard_stacks(&self) {
        // SAFETY: the caller's promise.
        unsafe { thread().pool.discard(|worker| ptr::eq(worker.group.get(), self)) };
    }

    fn set_hold(&self, up_to: u64) -> Option<Hold> {
        let thread = thread();
        thread.entered.set(ASK);
        self.hold.replace(Some(Hold { holder: thread.flow().job.get(), up_to }))
    }

    fn release_held(&self) {
        // One that was abandoned meanwhile has no place for its result any more.
        let held = self.held.take().into_iter().filter(|flow| flow.state.get() != State::Abandoned);
        held.for_each(|flow| thread().scheduler.enqueue(flow));
    }

    pub(crate) fn join(&self, member: &'static Worker) {
        member.place_in_group.set(self.members.borrow().len() as u32);
        self.members.borrow_mut().push(member);
        self.workers.update(|count| count + usize::from(member.role.get() != Role::BackgroundFork));
    }

    pub(crate) fn leave(&self, member: &Worker) {
        let (mut members, place) = (self.members.borrow_mut(), member.place_in_group.get());
        members.swap_remove(place as usize);
        members.get(place as usize).inspect(|moved| moved.place_in_group.set(place));
        self.workers.update(|count| count - usize::from(member.role.get() != Role::BackgroundFork));
        self.notify();
    }
}

/// Stops the running fork for good, without unwinding it. Its stack stays until [`Group::discard_stacks`].
pub fn halt() -> ! {
    let thread = thread();
    let fork = thread.fork.get().expect("only a fork can halt");
    // A fork gets its completion when it first leaves the processor.
    if fork.completion.get().is_null() {
        thread.scheduler.enqueue(fork);
        switch_out(thread);
    }
    let completion = fork.completion.get();
    fork.state.set(State::Abandoned);
    // SAFETY: the worker holds a count of its completion, which it gives up.
    unsafe {
        retire(fork, &*completion, Status::Abandoned);
        ((*completion).release)(completion);
    }
    switch_out(thread);
    unreachable!("a halted fork is never queued")
}

/// Calls the hooks for going over to `group`, which may be null.
#[inline(never)]
pub(crate) fn enter(thread: &Thread, group: *const Group) {
    // SAFETY: the module's invariant.
    let Some(entered) = (unsafe { group.as_ref() }) else {
        thread.entered.set(group);
        return thread.leave_group.take().into_iter().for_each(|hook| hook(ptr::null()));
    };
    thread.entered.set(if entered.hold.get().is_some() { ASK } else { group });
    thread.leave_group.set(Some(entered.hook));
    (entered.hook)(entered.data);
}

/// Enters the group of a flow that is about to go on. If the group holds it back instead, it gives false.
#[inline(never)]
pub(crate) fn admit(thread: &Thread, flow: &'static Worker) -> bool {
    // SAFETY: the module's invariant.
    if let Some(group) = unsafe { flow.group.get().as_ref() }
        && group.hold.get().is_some_and(|hold| flow.job.get() <= hold.up_to && flow.job.get() != hold.holder)
    {
        flow.state.set(State::Ready);
        group.held.borrow_mut().push(flow);
        return false;
    }
    enter(thread, flow.group.get());
    true
}
