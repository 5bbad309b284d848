//! Channels, a mutex and a semaphore for the fibers of one thread. Waiters are served in order of arrival.
//!
//! None of them uses atomics. To reach another thread, see [`remote`](crate::remote).

mod channel;
mod mutex;
mod semaphore;

pub use channel::{Receiver, SendError, Sender, channel, unbounded};
pub use mutex::{Mutex, MutexGuard};
pub use semaphore::{Permit, Semaphore};
