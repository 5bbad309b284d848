//! Waiting for several forks.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Instant;

use crate::thread::thread;
use crate::wait_list::Waiters;
use crate::{Future, Result, WaitList};

/// Waits until all of `futures` have finished, then takes their results in order.
///
/// If the wait is interrupted, no result has been taken. If a fork panicked, that is the error.
///
/// ```
/// use tine_fibers::{fork, wait_all};
///
/// let squares = [fork(|| 1)?, fork(|| 4)?, fork(|| 9)?];
/// assert_eq!(wait_all(&squares, None)?, [1, 4, 9]);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
pub fn wait_all<T>(futures: &[Future<T>], deadline: Option<Instant>) -> Result<Vec<T>> {
    futures.iter().try_for_each(|future| future.wait_finished(deadline))?;
    futures.iter().map(Future::wait).collect()
}

/// Waits until one of `futures` has finished, and returns the lowest index of a finished one; `None` if there are
/// no futures. Its result stays in place. Each call looks at every future: to drain many, use a [`WaitQueue`].
pub fn wait_any<T>(futures: &[Future<T>], deadline: Option<Instant>) -> Result<Option<usize>> {
    let lists: Option<Vec<_>> = futures.iter().map(|future| Some(&future.pending()?.waiters)).collect();
    if let Some(lists) = lists.filter(|lists| !lists.is_empty()) {
        Waiters::wait_any(&lists, "any of several forks", thread().timers.tick_of(deadline))?;
    }
    Ok(futures.iter().position(Future::is_finished))
}

/// Hands futures back in the order in which they finish, at a constant cost each.
///
/// ```
/// use std::time::Duration;
/// use tine_fibers::{WaitQueue, fork, sleep};
///
/// let queue = WaitQueue::new();
/// queue.push(fork(|| sleep(Duration::from_millis(1)).map(|()| "slow"))?);
/// queue.push(fork(|| Ok("quick"))?);
/// let mut order = Vec::new();
/// while let Some(finished) = queue.next(None)? {
///     order.push(finished.wait()??);
/// }
/// assert_eq!(order, ["quick", "slow"]);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
pub struct WaitQueue<T> {
    members: RefCell<Vec<Option<Future<T>>>>,
    vacant: RefCell<Vec<usize>>,
    arrivals: Rc<Arrivals>,
}

/// The places of a queue's finished members.
pub(crate) struct Arrivals {
    places: RefCell<VecDeque<usize>>,
    waiters: WaitList,
}

impl Arrivals {
    pub fn push(&self, place: usize) {
        self.places.borrow_mut().push_back(place);
        self.waiters.wake_one();
    }
}

impl<T> WaitQueue<T> {
    /// An empty queue.
    pub fn new() -> Self {
        let arrivals = Rc::new(Arrivals { places: RefCell::default(), waiters: WaitList::new("a wait queue") });
        Self { members: RefCell::default(), vacant: RefCell::default(), arrivals }
    }

    /// Adds a future, finished or not.
    pub fn push(&self, future: Future<T>) {
        let mut members = self.members.borrow_mut();
        let place = self.vacant.borrow_mut().pop().unwrap_or_else(|| {
            members.push(None);
            members.len() - 1
        });
        match future.pending() {
            Some(completion) => completion.queue.set(Some((self.arrivals.clone(), place))),
            None => self.arrivals.push(place),
        }
        members[place] = Some(future);
    }

    /// Waits for a member to finish and removes it; `None` once the queue is empty. Several fibers may wait.
    pub fn next(&self, deadline: Option<Instant>) -> Result<Option<Future<T>>> {
        while !self.is_empty() {
            let arrived = self.arrivals.places.borrow_mut().pop_front();
            if let Some(place) = arrived {
                self.vacant.borrow_mut().push(place);
                if self.is_empty() {
                    self.arrivals.waiters.wake_all();
                }
                return Ok(self.members.borrow_mut()[place].take());
            }
            self.arrivals.waiters.wait(deadline)?;
        }
        Ok(None)
    }

    /// [Cancels](Future::cancel) every member. They stay in the queue.
    pub fn cancel_all(&self) {
        self.members.borrow().iter().flatten().for_each(Future::cancel);
    }

    /// How many members there are, finished or not.
    pub fn len(&self) -> usize {
        self.members.borrow().len() - self.vacant.borrow().len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<T> Default for WaitQueue<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> FromIterator<Future<T>> for WaitQueue<T> {
    fn from_iter<I: IntoIterator<Item = Future<T>>>(futures: I) -> Self {
        let queue = Self::new();
        futures.into_iter().for_each(|future| queue.push(future));
        queue
    }
}
