//! A first-in, first-out list of parked flows, linked through nodes that the waiters own.
//!
//! # Invariants
//! A linked node borrows its list, does not move, and unlinks itself when dropped. A stack that is never unwound is
//! never freed either, so every pointer in a list is valid.

use std::cell::Cell;
use std::time::Instant;
use std::{fmt, ptr};

use crate::park::{Reason, park_until};
use crate::thread::thread;
use crate::timers::Tick;
use crate::worker::{Cause, State, Worker};
use crate::{ForkId, Result};

/// A condition variable for the fibers of one thread. It allocates nothing, and wakes in order of arrival.
///
/// ```
/// use std::cell::Cell;
/// use tine_fibers::{WaitList, scope};
///
/// let (open, gate) = (Cell::new(false), WaitList::new("the gate"));
/// scope(|scope| {
///     scope.fork(|| while !open.get() { gate.wait(None).unwrap() }).unwrap();
///     open.set(true);
///     assert_eq!(gate.wake_all(), 1);
/// })?;
/// # Ok::<(), tine_fibers::Error>(())
/// ```
pub struct WaitList {
    waiters: Waiters,
    waits_for: &'static str,
}

impl WaitList {
    /// An empty list. Deadlock reports show its waiters as waiting for `waits_for`.
    pub const fn new(waits_for: &'static str) -> Self {
        Self { waiters: Waiters::new(), waits_for }
    }

    /// Parks until woken through this list; there are no spurious wake-ups. A waiter that was woken gets `Ok` even
    /// if it was also cancelled or timed out, so a [`wake_one`](Self::wake_one) is never lost.
    #[inline(always)]
    pub fn wait(&self, deadline: Option<Instant>) -> Result<()> {
        self.waiters.wait(self.waits_for, None, thread().timers.tick_of(deadline))
    }

    pub(crate) fn wait_any(lists: &[&Self], waits_for: &'static str, deadline: Option<Instant>) -> Result<()> {
        let lists: Vec<_> = lists.iter().map(|list| &list.waiters).collect();
        Waiters::wait_any(&lists, waits_for, thread().timers.tick_of(deadline))
    }

    /// Wakes the longest waiter, and tells whether there was one. Never switches.
    #[inline]
    pub fn wake_one(&self) -> bool {
        self.waiters.wake_one()
    }

    /// Wakes every waiter, and tells how many there were. Never switches.
    #[inline]
    pub fn wake_all(&self) -> usize {
        self.waiters.wake_all()
    }

    /// Whether nobody waits.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.waiters.first.get().is_null()
    }
}

impl fmt::Debug for WaitList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WaitList").field("waits_for", &self.waits_for).finish_non_exhaustive()
    }
}

/// The list itself.
pub(crate) struct Waiters {
    first: Cell<*const Node>,
    last: Cell<*const Node>,
}

struct Node {
    flow: &'static Worker,
    /// Null while not linked.
    list: Cell<*const Waiters>,
    previous: Cell<*const Node>,
    next: Cell<*const Node>,
}

impl Waiters {
    pub const fn new() -> Self {
        Self { first: Cell::new(ptr::null()), last: Cell::new(ptr::null()) }
    }

    #[inline(always)]
    pub fn wait(&self, what: &'static str, fork: Option<ForkId>, deadline: Tick) -> Result<()> {
        let node = Node::new();
        // SAFETY: `node` stays in this frame, which borrows `self`.
        unsafe { self.link(&node) };
        park_while(&Reason { what, fork }, deadline, || node.is_linked())
    }

    /// Parks until woken through any of `lists`.
    pub fn wait_any(lists: &[&Self], what: &'static str, deadline: Tick) -> Result<()> {
        let nodes: Vec<_> = lists.iter().map(|_| Node::new()).collect();
        for (list, node) in lists.iter().zip(&nodes) {
            // SAFETY: the vector is not changed again, and is dropped while `lists` is borrowed.
            unsafe { list.link(node) };
        }
        park_while(&Reason { what, fork: None }, deadline, || nodes.iter().all(Node::is_linked))
    }

    /// # Safety
    /// Neither `node` nor `self` may move or go away until `node` is dropped.
    #[inline]
    unsafe fn link(&self, node: &Node) {
        node.list.set(self);
        node.previous.set(self.last.replace(node));
        // SAFETY: the module's invariant.
        unsafe { node.previous.get().as_ref() }.map_or(&self.first, |previous| &previous.next).set(node);
    }

    #[inline]
    pub fn wake_one(&self) -> bool {
        // SAFETY: the module's invariant.
        while let Some(node) = unsafe { self.first.get().as_ref() } {
            node.unlink();
            if node.flow.state.get() != State::Abandoned {
                thread().scheduler.wake(node.flow, Cause::Woken);
                return true;
            }
        }
        false
    }

    #[inline]
    pub fn wake_all(&self) -> usize {
        std::iter::from_fn(|| self.wake_one().then_some(())).count()
    }
}

#[inline(always)]
fn park_while(reason: &Reason, deadline: Tick, waiting: impl Fn() -> bool) -> Result<()> {
    loop {
        let outcome = park_until(reason, deadline);
        if !waiting() {
            return Ok(());
        }
        outcome?;
    }
}

impl Node {
    #[inline]
    fn new() -> Self {
        let null = || Cell::new(ptr::null());
        Self { flow: thread().flow(), list: Cell::new(ptr::null()), previous: null(), next: null() }
    }

    #[inline]
    fn is_linked(&self) -> bool {
        !self.list.get().is_null()
    }

    #[inline]
    fn unlink(&self) {
        let (previous, next) = (self.previous.get(), self.next.get());
        // SAFETY: the module's invariant.
        unsafe {
            let Some(list) = self.list.replace(ptr::null()).as_ref() else { return };
            previous.as_ref().map_or(&list.first, |node| &node.next).set(next);
            next.as_ref().map_or(&list.last, |node| &node.previous).set(previous);
        }
    }
}

impl Drop for Node {
    #[inline]
    fn drop(&mut self) {
        self.unlink();
    }
}
