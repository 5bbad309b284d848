//! Keeps idle workers for reuse, and gives their memory back once a burst is over.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::io;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::stack::{Guard, RED_ZONE, StackAllocator};
use crate::thread::thread;
use crate::timers::{NEVER, Tick};
use crate::worker::{Role, Worker};
use crate::{Error, Result};

/// Idle stacks that are never given back.
const ALWAYS_KEPT: usize = 16;
/// With this many idle stacks, half go back at once, even if the scheduler never runs again.
const MOST_IDLE: usize = 16 << 10;
/// Other idle stacks go back after a whole period without use.
const TRIM_PERIOD: Tick = 500_000_000;
/// Bounds the pause that trimming causes.
const TRIM_BATCH: usize = 512;
/// Beyond this many stacks no cache holds them all, and colouring would only cost memory.
const COLOURED: usize = 4096;

/// The size, number and guards of a thread's stacks.
#[derive(Clone, Copy, Debug)]
pub struct StackConfig {
    /// Bytes of address space per stack, from 128 KB to 1 GB; only touched pages take memory. Default: 256 KB.
    pub size: usize,
    /// How many stacks the thread may have. Default: 2,097,152.
    pub limit: usize,
    /// How stacks are guarded.
    pub guard: Guard,
}

impl StackConfig {
    const DEFAULT: Self = Self { size: 256 << 10, limit: 1 << 21, guard: Guard::Auto };
}

impl Default for StackConfig {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Sets up this thread's stacks. Call it before forking: it fails while any stack is in use, or if the size is out
/// of range.
///
/// ```
/// use tine_fibers::{StackConfig, configure_stacks};
///
/// configure_stacks(StackConfig { size: 1 << 20, ..StackConfig::default() })?;
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn configure_stacks(config: StackConfig) -> io::Result<()> {
    if !(2 * RED_ZONE..=1 << 30).contains(&config.size) {
        let message = format!("a stack size of {} bytes is not between 128 KB and 1 GB", config.size);
        return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
    }
    if stacks_in_use() > 0 {
        return Err(io::Error::new(io::ErrorKind::ResourceBusy, "stacks cannot be configured while some are in use"));
    }
    release_idle_stacks();
    thread().pool.config.set(config);
    Ok(())
}

/// How many stacks this thread's forks, `Fiber`s and segments hold.
pub fn stacks_in_use() -> usize {
    let pool = &thread().pool;
    pool.count.get() - pool.idle_count()
}

/// Gives all idle stacks back to the system now. The scheduler does so by itself after about a second.
pub fn release_idle_stacks() {
    let pool = &thread().pool;
    pool.destroy_oldest(pool.idle_count());
}

pub(crate) struct Pool {
    /// Least recently used first.
    idle: UnsafeCell<Vec<&'static Worker>>,
    last_job: Cell<u64>,
    most_idle: Cell<usize>,
    /// Owns every worker, by its index.
    table: RefCell<Vec<Option<NonNull<Worker>>>>,
    vacant: RefCell<Vec<u32>>,
    count: Cell<usize>,
    config: Cell<StackConfig>,
    stacks: RefCell<StackAllocator>,
    /// When to trim next, and the last job that had started when that was planned.
    planned_trim: Cell<(Tick, u64)>,
}

impl Pool {
    pub const fn new() -> Self {
        Self {
            idle: UnsafeCell::new(Vec::new()),
            last_job: Cell::new(0),
            most_idle: Cell::new(MOST_IDLE),
            table: RefCell::new(Vec::new()),
            vacant: RefCell::new(Vec::new()),
            count: Cell::new(0),
            config: Cell::new(StackConfig::DEFAULT),
            stacks: RefCell::new(StackAllocator::new()),
            planned_trim: Cell::new((NEVER, 0)),
        }
    }

    #[inline(always)]
    fn with_idle<R>(&self, action: impl FnOnce(&mut Vec<&'static Worker>) -> R) -> R {
        // SAFETY: every action in this module is a plain vector operation, so none re-enters.
        action(unsafe { &mut *self.idle.get() })
    }

    fn idle_count(&self) -> usize {
        self.with_idle(|idle| idle.len())
    }

    #[inline(always)]
    pub fn acquire(&self, role: Role, origin: &'static Location<'static>) -> Result<&'static Worker> {
        let worker = match self.with_idle(Vec::pop) {
            Some(worker) => worker,
            None => self.create()?,
        };
        self.last_job.set(self.last_job.get() + 1);
        worker.job.set(self.last_job.get());
        worker.role.set(role);
        worker.group.set(thread().flow().group.get());
        worker.origin.set(Some(origin));
        Ok(worker)
    }

    /// # Safety
    /// The worker's job must have ended, and the caller must not use the reference again.
    #[inline(always)]
    pub unsafe fn release(&self, worker: &'static Worker) {
        let idle = self.with_idle(|idle| {
            idle.push(worker);
            idle.len()
        });
        if idle > self.most_idle.get() {
            self.destroy_oldest(idle.div_ceil(2));
        }
    }

    /// The worker at `index`. If it is idle, the reference must not be kept.
    #[inline]
    pub fn get(&self, index: u32) -> Option<&'static Worker> {
        // SAFETY: the table holds only live workers.
        self.table.borrow().get(index as usize).copied().flatten().map(|worker| unsafe { worker.as_ref() })
    }

    /// The forks that have waited and not finished, oldest first.
    pub fn forks(&self) -> Vec<&'static Worker> {
        let indices = 0..self.table.borrow().len() as u32;
        let mut forks: Vec<_> = indices.filter_map(|i| self.get(i)).filter(|w| !w.completion.get().is_null()).collect();
        forks.sort_unstable_by_key(|worker| worker.job.get());
        forks
    }

    pub fn last_job(&self) -> u64 {
        self.last_job.get()
    }

    /// Destroys workers whose jobs have not ended.
    ///
    /// # Safety
    /// Those that are chosen must never run again, and nothing may refer to them or to their stacks.
    pub unsafe fn discard(&self, is_chosen: impl Fn(&Worker) -> bool) {
        self.with_idle(|idle| idle.iter().for_each(|worker| worker.group.set(std::ptr::null())));
        let indices = 0..self.table.borrow().len() as u32;
        let chosen: Vec<_> = indices.filter_map(|index| self.get(index)).filter(|worker| is_chosen(worker)).collect();
        let count = chosen.len();
        self.with_idle(|idle| drop(idle.splice(..0, chosen)));
        self.destroy_oldest(count);
    }

    pub fn worker_count(&self) -> usize {
        self.count.get()
    }

    #[cold]
    fn create(&self) -> Result<&'static Worker> {
        let out_of_stacks = |cause| Error::OutOfStacks(Arc::new(cause));
        let (config, count) = (self.config.get(), self.count.get());
        if count >= config.limit.min(Worker::MAIN_INDEX as usize) {
            return Err(out_of_stacks(io::Error::other(format!("the thread's limit of {count} is reached"))));
        }
        crate::overflow::install_handler();
        crate::lifecycle::clean_up_at_thread_end();
        let colour = if count < COLOURED { count % 24 } else { 0 };
        let stack = self.stacks.borrow_mut().allocate(config.size, config.guard, colour).map_err(out_of_stacks)?;
        let mut table = self.table.borrow_mut();
        let index = self.vacant.borrow_mut().pop().unwrap_or_else(|| {
            table.push(None);
            table.len() as u32 - 1
        });
        let worker = Worker::create(index, stack);
        table[index as usize] = Some(worker);
        self.count.set(count + 1);
        // SAFETY: just allocated.
        Ok(unsafe { worker.as_ref() })
    }

    #[cold]
    fn destroy_oldest(&self, count: usize) {
        let mut indices: Vec<_> = self.with_idle(|idle| idle.drain(..count).map(|worker| worker.index).collect());
        // Neighbours in the table are mostly neighbours in a slab.
        indices.sort_unstable();
        let stacks = indices.iter().map(|&index| {
            let worker = self.table.borrow_mut()[index as usize].take().expect("idle workers are in the table");
            // SAFETY: the table owned the worker, and an idle worker is referred to only by index.
            unsafe { worker.read().into_stack() }
        });
        // SAFETY: idle stacks hold no live frames.
        stacks.for_each(|stack| unsafe { self.stacks.borrow_mut().free(stack) });
        self.vacant.borrow_mut().extend(indices.iter().rev());
        self.count.set(self.count.get() - count);
        if self.count.get() == 0 {
            self.with_idle(std::mem::take);
            self.table.take();
            self.vacant.take();
            self.stacks.replace(StackAllocator::new());
        }
    }

    /// Destroys workers that have not been used for a while. Returns when to call again.
    pub fn trim(&self, now: Tick) -> Tick {
        let (due, last_job) = self.planned_trim.get();
        if due != NEVER && now < due {
            return due;
        }
        let spare = self.idle_count().saturating_sub(ALWAYS_KEPT).min(TRIM_BATCH);
        let unused = self.with_idle(|idle| idle[..spare].iter().take_while(|w| w.job.get() <= last_job).count());
        if unused > 0 {
            self.destroy_oldest(unused);
        }
        if unused < TRIM_BATCH {
            let more = self.idle_count() > ALWAYS_KEPT;
            self.planned_trim.set(if more { (now + TRIM_PERIOD, self.last_job.get()) } else { (NEVER, 0) });
        }
        self.planned_trim.get().0
    }

    /// From now on every released worker is destroyed.
    pub fn close(&self) {
        self.most_idle.set(0);
        self.destroy_oldest(self.idle_count());
    }
}
