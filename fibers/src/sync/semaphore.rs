use std::cell::Cell;

use crate::{Result, WaitList};

/// Limits how many fibers do something at once.
///
/// ```
/// let connections = tine_fibers::sync::Semaphore::new(1);
/// let permit = connections.acquire()?;
/// assert!(connections.try_acquire().is_none());
/// drop(permit);
/// assert_eq!(connections.available(), 1);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[derive(Debug)]
pub struct Semaphore {
    /// Zero while anyone waits: a freed permit goes straight to the first waiter, so nobody can jump the queue.
    available: Cell<usize>,
    waiters: WaitList,
}

/// One unit of a [`Semaphore`], given back when dropped.
#[derive(Debug)]
#[must_use = "the permit is given back when dropped"]
pub struct Permit<'a>(&'a Semaphore);

impl Semaphore {
    /// A semaphore with this many permits.
    pub const fn new(permits: usize) -> Self {
        Self::named(permits, "a semaphore")
    }

    pub(super) const fn named(permits: usize, waits_for: &'static str) -> Self {
        Self { available: Cell::new(permits), waiters: WaitList::new(waits_for) }
    }

    /// Waits for a permit. An interrupted wait takes none.
    #[inline]
    pub fn acquire(&self) -> Result<Permit<'_>> {
        self.try_acquire().map_or_else(|| self.waiters.wait(None).map(|()| Permit(self)), Ok)
    }

    /// A permit, if one is free.
    #[inline]
    pub fn try_acquire(&self) -> Option<Permit<'_>> {
        self.available.set(self.available.get().checked_sub(1)?);
        Some(Permit(self))
    }

    /// Adds permits: new ones, or ones that were [forgotten](Permit::forget).
    #[inline]
    pub fn add_permits(&self, mut count: usize) {
        while count > 0 && self.waiters.wake_one() {
            count -= 1;
        }
        self.available.update(|available| available.saturating_add(count));
    }

    /// How many permits are free.
    pub fn available(&self) -> usize {
        self.available.get()
    }
}

impl Permit<'_> {
    /// Keeps the permit out of the semaphore, until [`Semaphore::add_permits`] makes up for it.
    pub fn forget(self) {
        std::mem::forget(self);
    }
}

impl Drop for Permit<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.add_permits(1);
    }
}
