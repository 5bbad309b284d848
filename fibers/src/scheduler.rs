//! The ready queue, and the loop that the main flow runs while it is blocked.
//!
//! The loop works in rounds: a round runs the flows that were ready when it began. Between rounds, if nothing is
//! ready or the time slice is used up, it runs the deferred flows and then polls descriptors and timers.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::VecDeque;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use crate::error::{BlockedFiber, Deadlock};
use crate::thread::{Thread, thread};
use crate::timers::{NEVER, Tick};
use crate::worker::{Cause, State, Worker};
use crate::{ForkId, WaitList};

/// How long ready flows may keep sockets and timers waiting, give or take a round.
const SLICE: Tick = 100_000;
/// The clock is read at least once in this many turns; more often while turns are long.
const MOST_TURNS_PER_CHECK: usize = 256;

pub(crate) struct Scheduler {
    ready: UnsafeCell<VecDeque<&'static Worker>>,
    left_in_round: Cell<usize>,
    turns_until_check: Cell<usize>,
    turns_per_check: Cell<usize>,
    last_check: Cell<Tick>,
    last_poll: Cell<Tick>,
    /// The deferred flows have had their round, and a poll comes next.
    poll_is_next: Cell<bool>,
    pub deferred: WaitList,
    /// Flows that a descriptor or another thread may wake.
    pub outside_waits: Cell<usize>,
    /// Forks that have waited and not finished, background ones aside.
    pub unfinished: Cell<usize>,
    pub all_finished: WaitList,
    pub last_deadlock: RefCell<Option<Arc<Deadlock>>>,
}

impl Scheduler {
    pub const fn new() -> Self {
        Self {
            ready: UnsafeCell::new(VecDeque::new()),
            left_in_round: Cell::new(0),
            turns_until_check: Cell::new(0),
            turns_per_check: Cell::new(1),
            last_check: Cell::new(0),
            last_poll: Cell::new(0),
            poll_is_next: Cell::new(false),
            deferred: WaitList::new("the ready fibers to run"),
            outside_waits: Cell::new(0),
            unfinished: Cell::new(0),
            all_finished: WaitList::new("all forks to finish"),
            last_deadlock: RefCell::new(None),
        }
    }

    #[inline(always)]
    fn with_ready<R>(&self, action: impl FnOnce(&mut VecDeque<&'static Worker>) -> R) -> R {
        // SAFETY: every action in this module is a plain queue operation, so none re-enters.
        action(unsafe { &mut *self.ready.get() })
    }

    pub fn ready_count(&self) -> usize {
        self.with_ready(|ready| ready.len())
    }

    /// Queues a flow that is parked, or is running and about to switch out.
    #[inline(always)]
    pub fn enqueue(&self, flow: &'static Worker) {
        flow.state.set(State::Ready);
        self.with_ready(|ready| ready.push_back(flow));
    }

    /// Makes a parked flow ready. Any other is left alone, so no flow is ever queued twice.
    #[inline]
    pub fn wake(&self, flow: &'static Worker, cause: Cause) {
        if flow.state.get() == State::Parked {
            thread().timers.disarm(flow);
            flow.cause.set(cause);
            self.enqueue(flow);
        }
    }

    /// Takes abandoned forks out of the queue.
    pub fn forget_abandoned(&self) {
        self.with_ready(|ready| ready.retain(|flow| flow.state.get() != State::Abandoned));
        self.left_in_round.set(0);
    }

    /// Frees the queue's memory, if it is empty.
    pub fn shrink(&self) {
        self.with_ready(VecDeque::shrink_to_fit);
    }

    /// Runs forks until it is the main flow's turn.
    #[inline(never)]
    fn run(&self, thread: &'static Thread) {
        loop {
            while self.left_in_round.get() == 0 {
                self.begin_round(thread);
            }
            self.left_in_round.set(self.left_in_round.get() - 1);
            let flow = self.with_ready(VecDeque::pop_front).expect("a round counts only queued flows");
            if flow.group.get() != thread.entered.get() && !crate::group::admit(thread, flow) {
                continue;
            }
            flow.state.set(State::Unscheduled);
            if ptr::eq(flow, &thread.main) {
                thread.fork.set(None);
                return;
            }
            thread.fork.set(Some(flow));
            // SAFETY: a queued fork is suspended in `switch_out`. Null says that it has ended.
            unsafe {
                if flow.resume(ptr::null_mut()).is_null() {
                    thread.pool.release(flow);
                }
            }
        }
    }

    #[inline]
    fn begin_round(&self, thread: &'static Thread) {
        let ready = self.ready_count();
        if ready == 0 || self.turns_until_check.get() == 0 {
            self.look_outside(thread);
        }
        let ready = self.ready_count();
        self.turns_until_check.set(self.turns_until_check.get().saturating_sub(ready));
        self.left_in_round.set(ready);
    }

    #[inline(never)]
    fn look_outside(&self, thread: &'static Thread) {
        if !self.poll_is_next.replace(false) {
            if self.ready_count() > 0 && !self.slice_is_over(thread.timers.now()) {
                return;
            }
            if self.deferred.wake_all() > 0 {
                self.poll_is_next.set(true);
                self.turns_until_check.set(0);
                return;
            }
        }
        self.poll(thread);
    }

    fn slice_is_over(&self, now: Tick) -> bool {
        let turns_are_long = now - self.last_check.replace(now) > SLICE;
        let turns = if turns_are_long { 1 } else { (2 * self.turns_per_check.get()).min(MOST_TURNS_PER_CHECK) };
        self.turns_per_check.set(turns);
        self.turns_until_check.set(turns);
        now - self.last_poll.get() > SLICE
    }

    fn poll(&self, thread: &'static Thread) {
        let idle = self.ready_count() == 0 && self.deferred.is_empty();
        let watching = self.outside_waits.get() > 0;
        let next_timer = thread.timers.next_due();
        if idle && !watching && next_timer == NEVER {
            return self.report_deadlock(thread);
        }
        let mut now = thread.timers.now();
        let wake_at = next_timer.min(thread.pool.trim(now));
        let pause = match wake_at {
            _ if !idle => Some(Duration::ZERO),
            NEVER => None,
            _ => Some(Duration::from_nanos(wake_at.saturating_sub(now))),
        };
        match (thread.reactor.borrow_mut().as_mut(), pause) {
            (Some(reactor), _) if watching => reactor.poll(pause),
            (_, pause) => std::thread::sleep(pause.unwrap_or_default()),
        }
        if idle {
            now = thread.timers.now();
        }
        thread.timers.fire(now);
        self.last_poll.set(now);
        self.last_check.set(now);
        self.turns_until_check.set(self.turns_per_check.get());
    }

    #[cold]
    fn report_deadlock(&self, thread: &'static Thread) {
        let flows = [&thread.main].into_iter().chain(thread.pool.forks());
        let blocked = flows.filter(|flow| flow.state.get() == State::Parked).map(|flow| {
            // SAFETY: the flow is parked.
            let reason = unsafe { &*flow.reason.get() };
            BlockedFiber {
                fork: ForkId::of(flow),
                name: flow.name.get(),
                forked_at: flow.origin.get(),
                waits_for: reason.what,
                awaited_fork: reason.fork,
            }
        });
        self.last_deadlock.replace(Some(Arc::new(Deadlock { blocked: blocked.collect() })));
        self.wake(&thread.main, Cause::Deadlock);
    }
}

/// Lets other flows run until the current one, which is queued or parked, has its turn again.
#[inline(always)]
pub(crate) fn switch_out(thread: &'static Thread) {
    thread.keeping_place(|| match thread.fork.get() {
        // SAFETY: this code runs on the current fork's worker, or on one nested in it.
        Some(fork) => _ = unsafe { fork.suspend(ptr::dangling_mut()) },
        None => thread.scheduler.run(thread),
    });
}
