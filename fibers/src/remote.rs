//! Sending to a thread's fibers, and so waking them, from other threads.

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use crate::reactor::{Bell, remove_from_reactor, wait_outside, with_reactor};
use crate::sync::SendError;
use crate::{Error, Result, WaitList};

/// An unbounded channel whose receiver belongs to this thread and whose senders can go to any.
/// Fails with [`Error::System`] if the thread's two descriptors for polling cannot be opened.
///
/// ```
/// let (sender, receiver) = tine_fibers::remote::channel()?;
/// std::thread::spawn(move || sender.send(42));
/// assert_eq!(receiver.recv()?, 42);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
pub fn channel<T>() -> Result<(Sender<T>, Receiver<T>)> {
    let waiters = Rc::new(WaitList::new("another thread"));
    let bell = with_reactor(|reactor| reactor.add_bell(waiters.clone())).map_err(Error::system)?;
    let state = State { queue: VecDeque::new(), senders: 1, receiver_gone: false, awaited: false };
    let shared = Arc::new(Shared { state: Mutex::new(state), bell });
    Ok((Sender(shared.clone()), Receiver { shared, waiters }))
}

/// The sending side of a [`channel`]. It can be cloned and moved to any thread.
pub struct Sender<T>(Arc<Shared<T>>);

/// The receiving side of a [`channel`]. Several fibers may share it.
pub struct Receiver<T> {
    shared: Arc<Shared<T>>,
    waiters: Rc<WaitList>,
}

struct Shared<T> {
    state: Mutex<State<T>>,
    bell: Bell,
}

struct State<T> {
    queue: VecDeque<T>,
    senders: usize,
    receiver_gone: bool,
    /// A fiber found the queue empty, so the next change must ring.
    awaited: bool,
}

impl<T> Shared<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn announce(&self, mut state: MutexGuard<'_, State<T>>) {
        if std::mem::take(&mut state.awaited) {
            drop(state);
            self.bell.ring();
        }
    }
}

impl<T> Sender<T> {
    /// Queues `value` without waiting. Fails with [`Error::Closed`] if the receiver is gone.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        let mut state = self.0.lock();
        if state.receiver_gone {
            return Err(SendError { value, cause: Error::Closed });
        }
        state.queue.push_back(value);
        self.0.announce(state);
        Ok(())
    }
}

impl<T> Clone for Sender<T> {
    fn clone(&self) -> Self {
        self.0.lock().senders += 1;
        Self(self.0.clone())
    }
}

impl<T> Drop for Sender<T> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.senders -= 1;
        if state.senders == 0 {
            self.0.announce(state);
        }
    }
}

impl<T> Receiver<T> {
    /// Waits for a value. Fails with [`Error::Closed`] once the queue is empty and every sender is gone.
    pub fn recv(&self) -> Result<T> {
        self.recv_deadline(None)
    }

    /// [`recv`](Self::recv), giving up with [`Error::TimedOut`] at `deadline`.
    pub fn recv_deadline(&self, deadline: Option<Instant>) -> Result<T> {
        loop {
            let mut state = self.shared.lock();
            match state.queue.pop_front() {
                Some(value) => return Ok(value),
                None if state.senders == 0 => return Err(Error::Closed),
                None => state.awaited = true,
            }
            drop(state);
            wait_outside(&self.waiters, deadline)?;
        }
    }

    /// A value, if one is queued.
    pub fn try_recv(&self) -> Option<T> {
        self.shared.lock().queue.pop_front()
    }
}

impl<T> Drop for Receiver<T> {
    fn drop(&mut self) {
        remove_from_reactor(|reactor| reactor.remove_bell(self.shared.bell.id));
        let mut state = self.shared.lock();
        state.receiver_gone = true;
        let unread = std::mem::take(&mut state.queue);
        // Their destructors may use a sender.
        drop(state);
        drop(unread);
    }
}
