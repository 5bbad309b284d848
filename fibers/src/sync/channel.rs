use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;
use std::time::Instant;

use crate::{Error, Result, WaitList};

/// A channel that holds up to `capacity` values, and at least one. Both ends can be cloned.
///
/// ```
/// use tine_fibers::{fork, sync::channel};
///
/// let (sender, receiver) = channel(1);
/// fork(move || (1..=3).try_for_each(|n| sender.send(n)))?;
/// let mut sum = 0;
/// while let Ok(n) = receiver.recv() {
///     sum += n;
/// }
/// assert_eq!(sum, 6);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
pub fn channel<T>(capacity: usize) -> (Sender<T>, Receiver<T>) {
    let shared = Rc::new(Shared {
        queue: RefCell::default(),
        sending: Side::new(capacity.max(1), "room in a channel"),
        receiving: Side::new(0, "a value from a channel"),
    });
    (Sender(shared.clone()), Receiver(shared))
}

/// A [`channel`] whose senders never wait.
pub fn unbounded<T>() -> (Sender<T>, Receiver<T>) {
    channel(usize::MAX)
}

/// The sending side of a [`channel`].
pub struct Sender<T>(Rc<Shared<T>>);

/// The receiving side of a [`channel`]. Each value goes to one receiver.
pub struct Receiver<T>(Rc<Shared<T>>);

struct Shared<T> {
    queue: RefCell<VecDeque<T>>,
    sending: Side,
    receiving: Side,
}

struct Side {
    /// Free places for senders, or queued values for receivers, that are not promised to a woken waiter.
    unclaimed: Cell<usize>,
    waiters: WaitList,
    handles: Cell<usize>,
}

impl Side {
    fn new(unclaimed: usize, waits_for: &'static str) -> Self {
        Self { unclaimed: Cell::new(unclaimed), waiters: WaitList::new(waits_for), handles: Cell::new(1) }
    }

    #[inline]
    fn try_claim(&self) -> bool {
        self.unclaimed.get().checked_sub(1).map(|rest| self.unclaimed.set(rest)).is_some()
    }

    #[inline]
    fn offer(&self) {
        if !self.waiters.wake_one() {
            self.unclaimed.update(|count| count.saturating_add(1));
        }
    }

    #[inline]
    fn is_gone(&self) -> bool {
        self.handles.get() == 0
    }

    /// Drops one handle. After the last, nobody on the `other` side waits any more.
    fn leave(&self, other: &Side) {
        self.handles.update(|count| count - 1);
        if self.is_gone() {
            other.unclaimed.set(usize::MAX);
            other.waiters.wake_all();
        }
    }
}

/// A value that could not be sent, and why.
pub struct SendError<T> {
    /// The value, handed back.
    pub value: T,
    /// [`Error::Closed`], or what interrupted the wait for room.
    pub cause: Error,
}

impl<T> Sender<T> {
    /// Queues `value`, waiting for room if need be. Fails with [`Error::Closed`] if every receiver is gone.
    #[inline]
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        let side = &self.0.sending;
        if !side.try_claim()
            && let Err(cause) = side.waiters.wait(None)
        {
            return Err(SendError { value, cause });
        }
        self.push(value)
    }

    /// Queues `value` if there is room now; a full channel gives [`Error::TimedOut`].
    pub fn try_send(&self, value: T) -> Result<(), SendError<T>> {
        if self.0.sending.try_claim() { self.push(value) } else { Err(SendError { value, cause: Error::TimedOut }) }
    }

    #[inline]
    fn push(&self, value: T) -> Result<(), SendError<T>> {
        if self.is_closed() {
            return Err(SendError { value, cause: Error::Closed });
        }
        self.0.queue.borrow_mut().push_back(value);
        self.0.receiving.offer();
        Ok(())
    }

    /// Whether every receiver is gone.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.0.receiving.is_gone()
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails with [`Error::Closed`] once the channel is empty and every sender is gone. An
    /// interrupted wait loses no value.
    #[inline]
    pub fn recv(&self) -> Result<T> {
        self.recv_deadline(None)
    }

    /// [`recv`](Self::recv), giving up with [`Error::TimedOut`] at `deadline`.
    #[inline]
    pub fn recv_deadline(&self, deadline: Option<Instant>) -> Result<T> {
        if !self.0.receiving.try_claim() {
            self.0.receiving.waiters.wait(deadline)?;
        }
        self.pop().ok_or(Error::Closed)
    }

    /// A value, if one can be had now.
    pub fn try_recv(&self) -> Option<T> {
        if self.0.receiving.try_claim() { self.pop() } else { None }
    }

    #[inline]
    fn pop(&self) -> Option<T> {
        let value = self.0.queue.borrow_mut().pop_front()?;
        self.0.sending.offer();
        Some(value)
    }

    /// How many values are queued.
    pub fn len(&self) -> usize {
        self.0.queue.borrow().len()
    }

    /// Whether no value is queued.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        self.0.sending.handles.update(|count| count + 1);
        Self(self.0.clone())
    }
}

impl<T> Clone for Receiver<T> {
    fn clone(&self) -> Self {
        self.0.receiving.handles.update(|count| count + 1);
        Self(self.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        self.0.sending.leave(&self.0.receiving);
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        self.0.receiving.leave(&self.0.sending);
        if self.0.receiving.is_gone() {
            // Unread values may hold senders of other channels, whose receivers should not wait for them.
            drop(self.0.queue.take());
        }
    }
}

impl<T> fmt::Debug for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SendError").field("cause", &self.cause).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for SendError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

impl<T> std::error::Error for SendError<T> {}

impl<T> From<SendError<T>> for Error {
    fn from(error: SendError<T>) -> Self {
        error.cause
    }
}
