//! Stackful fibers for Linux: concurrent code that reads as blocking code.
//!
//! Every thread has a scheduler, which needs no setting up. It runs whenever the thread's *main flow* (the code
//! that is in no fork) waits for something. A function that waits is an ordinary function.
//!
//! ```
//! use std::time::Duration;
//! use tine_fibers::{fork, sleep};
//!
//! let slow = fork(|| sleep(Duration::from_millis(2)).map(|()| 40))?;
//! let quick = fork(|| 2)?;
//! assert_eq!(slow.wait()?? + quick.wait()?, 42);
//! # Ok::<(), tine_fibers::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | run things concurrently | [`fork`], [`scope`], [`Future`], [`wait_all`], [`wait_any`], [`WaitQueue`] |
//! | pass control back and forth by hand | [`Fiber`] |
//! | keep time | [`sleep`], [`with_timeout`], [`with_deadline`], [`yield_now`] |
//! | talk between forks | [`sync`] |
//! | do I/O | [`net`], [`Pollable`], [`Signals`] |
//! | work with other threads | [`unblock`], [`remote`] |
//! | build a new kind of wait | [`WaitList`], [`park`], [`Waker`], [`defer`] |
//! | recurse without bound | [`stack_is_low`], [`on_new_stack`] |
//!
//! # How a wait can fail
//!
//! Any call that waits returns [`Error::Cancelled`] in a cancelled fork, [`Error::TimedOut`] once its own deadline
//! or an enclosing one has passed, and [`Error::Deadlock`] in the main flow if nothing could ever wake it. I/O calls
//! wrap these in [`std::io::Error`]. Nothing here needs unwinding, so the crate works with `panic = "abort"`.
//!
//! A fiber never changes thread. Thread-locals and [`std::thread::panicking`] are shared by a thread's fibers.
//! Forks that are left when their thread ends are leaked, unless it calls [`drop_forks`] first.
//!
//! As with any stackful coroutine, the compiler cannot see a borrow of a thread-local that lasts across a switch.
//! If a fiber waits or suspends inside a thread-local's `with`, do not resume or drop it from another
//! thread-local's destructor, and do not wait there.

#![deny(missing_docs)]

mod blocking;
mod context;
mod deadline;
mod descriptors;
mod error;
mod fiber;
mod fork;
mod future;
mod group;
mod lifecycle;
mod local;
pub mod net;
mod overflow;
mod park;
mod pollable;
mod pool;
mod reactor;
pub mod remote;
mod scheduler;
mod scope;
mod segment;
mod signals;
mod stack;
pub mod sync;
mod thread;
mod timers;
mod valgrind;
mod wait_list;
mod wait_many;
mod worker;

pub use blocking::unblock;
pub use deadline::{check_interrupt, deadline_after, shield, sleep, sleep_until, with_deadline, with_timeout};
pub use descriptors::poll_descriptors;
pub use error::{BlockedFiber, Deadlock, Error, Panic, Result};
pub use fiber::{Fiber, FiberError, FiberId, FiberStatus, current_fiber, suspend};
pub use fork::{Builder, defer, fork};
pub use future::Future;
pub use group::{Group, halt};
pub use lifecycle::{abandon_forks, cancel_forks, drop_forks, finish_forks, unfinished_forks};
pub use local::FiberLocal;
pub use overflow::leave_signals_alone;
pub use park::{ForkId, Waker, current_fork, park, yield_now, yield_until_poll};
pub use pollable::{Interest, Pollable};
pub use pool::{StackConfig, configure_stacks, release_idle_stacks, stacks_in_use};
pub use scope::{Scope, scope};
pub use segment::{on_new_stack, stack_is_low};
pub use signals::Signals;
pub use stack::{Guard, RED_ZONE};
pub use wait_list::WaitList;
pub use wait_many::{WaitQueue, wait_all, wait_any};
