//! The deadlines of parked flows.
//!
//! Nearly every timeout is cancelled, and the next one set by the same worker is later. So cancelling leaves the
//! heap entry where it is, and setting reuses an entry that is not too late. An entry that comes up early is moved
//! to its worker's real deadline. Both common operations are then a few stores, however many timers are pending.

use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::{Duration, Instant};

use crate::thread::thread;
use crate::worker::{Cause, Worker};

/// Nanoseconds since the thread first looked at the clock.
pub(crate) type Tick = u64;
pub(crate) const NEVER: Tick = Tick::MAX;

/// A worker's part of the timer state.
pub(crate) struct TimerSlot {
    wake_at: Cell<Tick>,
    /// The key of its one current entry; its other entries are stale.
    entry: Cell<Key>,
}

/// When, and a serial number that keeps equal times in order.
type Key = (Tick, u64);
const NO_ENTRY: Key = (NEVER, 0);

impl TimerSlot {
    pub const fn new() -> Self {
        Self { wake_at: Cell::new(NEVER), entry: Cell::new(NO_ENTRY) }
    }
}

pub(crate) struct Timers {
    epoch: OnceCell<Instant>,
    heap: RefCell<BinaryHeap<Reverse<(Key, u32)>>>,
    serial: Cell<u64>,
    armed: Cell<usize>,
}

impl Timers {
    pub const fn new() -> Self {
        Self {
            epoch: OnceCell::new(),
            heap: RefCell::new(BinaryHeap::new()),
            serial: Cell::new(0),
            armed: Cell::new(0),
        }
    }

    #[inline]
    pub fn tick_of(&self, deadline: Option<Instant>) -> Tick {
        let Some(deadline) = deadline else { return NEVER };
        ticks(deadline.saturating_duration_since(*self.epoch.get_or_init(Instant::now)))
    }

    pub fn now(&self) -> Tick {
        ticks(self.epoch.get_or_init(Instant::now).elapsed())
    }

    #[inline]
    pub fn arm(&self, worker: &Worker, at: Tick) {
        worker.timer.wake_at.set(at);
        self.armed.set(self.armed.get() + 1);
        if at < worker.timer.entry.get().0 {
            self.insert(worker, at);
        }
    }

    #[inline]
    pub fn disarm(&self, worker: &Worker) {
        if worker.timer.wake_at.replace(NEVER) != NEVER {
            self.armed.set(self.armed.get() - 1);
        }
    }

    fn insert(&self, worker: &Worker, at: Tick) {
        crate::lifecycle::clean_up_at_thread_end();
        self.serial.set(self.serial.get() + 1);
        let key = (at, self.serial.get());
        worker.timer.entry.set(key);
        let mut heap = self.heap.borrow_mut();
        heap.push(Reverse((key, worker.index)));
        if heap.len() > 2 * thread().pool.worker_count() + 64 {
            heap.retain(|&Reverse((key, index))| owner(key, index).is_some());
        }
    }

    /// No flow's deadline is earlier than this.
    pub fn next_due(&self) -> Tick {
        match self.heap.borrow().peek() {
            Some(&Reverse(((at, _), _))) if self.armed.get() > 0 => at,
            _ => NEVER,
        }
    }

    /// Wakes the flows whose deadlines have passed, earliest first.
    pub fn fire(&self, now: Tick) {
        while self.next_due() <= now {
            let Reverse((key, index)) = self.heap.borrow_mut().pop().expect("something is due");
            let Some(worker) = owner(key, index) else { continue };
            worker.timer.entry.set(NO_ENTRY);
            match worker.timer.wake_at.get() {
                NEVER => {}
                at if at > key.0 => self.insert(worker, at),
                _ => thread().scheduler.wake(worker, Cause::TimedOut),
            }
        }
    }

    /// Frees the heap. No flow may be waiting for a deadline.
    pub fn clear(&self) {
        for Reverse((key, index)) in self.heap.take() {
            if let Some(worker) = owner(key, index) {
                worker.timer.entry.set(NO_ENTRY);
            }
        }
    }
}

fn ticks(duration: Duration) -> Tick {
    duration.as_secs().saturating_mul(1_000_000_000).saturating_add(duration.subsec_nanos().into())
}

fn owner(key: Key, index: u32) -> Option<&'static Worker> {
    crate::park::flow_at(index).filter(|worker| worker.timer.entry.get() == key)
}
