//! All the state of one thread's scheduler.

use std::cell::{Cell, RefCell};
use std::mem::ManuallyDrop;
use std::ptr;

use crate::fiber::FiberCore;
use crate::group::Group;
use crate::pool::Pool;
use crate::reactor::Reactor;
use crate::scheduler::Scheduler;
use crate::timers::Timers;
use crate::worker::Worker;

pub(crate) struct Thread {
    /// The running stack is low below this address. `usize::MAX` until the thread's own stack has been measured.
    pub stack_limit: Cell<usize>,
    /// What `stack_limit` is on the thread's own stack.
    pub own_stack_limit: Cell<usize>,
    /// The running fork; `None` in the main flow.
    pub fork: Cell<Option<&'static Worker>>,
    /// The innermost running `Fiber` of that fork, or null. The `resume` call that set it keeps it borrowed.
    pub fiber: Cell<*const FiberCore>,
    /// The running flow's group, unless that holds some of its members back.
    pub entered: Cell<*const Group>,
    /// The hook of the running flow's group.
    pub leave_group: Cell<Option<fn(*const ())>>,
    pub scheduler: Scheduler,
    pub pool: Pool,
    /// Stands for the main flow wherever a fork could wait. It has no stack of its own.
    pub main: Worker,
    pub timers: Timers,
    pub reactor: RefCell<Option<Reactor>>,
    /// The process has forked, and the reactor's descriptors are still the parent's.
    pub reactor_is_inherited: Cell<bool>,
    /// Cancelled forks unwind instead of getting an error.
    pub dropping_forks: Cell<bool>,
    /// The thread is ending: nothing is kept for later any more.
    pub ending: Cell<bool>,
}

thread_local! {
    // Having no destructor makes access a plain load, and keeps it valid in other thread-locals' destructors.
    // `lifecycle` cleans up instead.
    static THREAD: ManuallyDrop<Thread> = const {
        ManuallyDrop::new(Thread {
            stack_limit: Cell::new(usize::MAX),
            own_stack_limit: Cell::new(usize::MAX),
            fork: Cell::new(None),
            fiber: Cell::new(ptr::null()),
            entered: Cell::new(ptr::null()),
            leave_group: Cell::new(None),
            scheduler: Scheduler::new(),
            pool: Pool::new(),
            main: Worker::main_flow(),
            timers: Timers::new(),
            reactor: RefCell::new(None),
            reactor_is_inherited: Cell::new(false),
            dropping_forks: Cell::new(false),
            ending: Cell::new(false),
        })
    };
}

#[inline(always)]
pub(crate) fn thread() -> &'static Thread {
    // SAFETY: the value lives as long as the thread, and `Thread` is not `Sync`, so the reference cannot leave it.
    THREAD.with(|thread| unsafe { &*ptr::from_ref::<Thread>(thread) })
}

impl Thread {
    /// The running fork, or the main flow.
    #[inline]
    pub fn flow(&'static self) -> &'static Worker {
        self.fork.get().unwrap_or(&self.main)
    }

    /// Runs `switch`, which leaves this stack and comes back, and then restores what the other side changed.
    #[inline(always)]
    pub fn keeping_place<R>(&self, switch: impl FnOnce() -> R) -> R {
        let place = (self.stack_limit.get(), self.fiber.get());
        let result = switch();
        self.stack_limit.set(place.0);
        self.fiber.set(place.1);
        result
    }
}
