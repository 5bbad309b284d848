use std::cell::{RefCell, RefMut};
use std::ops::{Deref, DerefMut};

use super::{Permit, Semaphore};
use crate::Result;

/// A lock that may be held across a wait. A panic releases it and does not poison it.
///
/// ```
/// let log = tine_fibers::sync::Mutex::new(Vec::new());
/// let mut guard = log.lock()?;
/// tine_fibers::yield_now()?;
/// guard.push("still mine");
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[derive(Debug)]
pub struct Mutex<T> {
    turn: Semaphore,
    value: RefCell<T>,
}

/// Access to the value in a [`Mutex`], which is unlocked when this is dropped.
#[derive(Debug)]
#[must_use = "the mutex is unlocked when the guard is dropped"]
pub struct MutexGuard<'a, T> {
    value: RefMut<'a, T>,
    _turn: Permit<'a>,
}

impl<T> Mutex<T> {
    /// An unlocked mutex.
    pub const fn new(value: T) -> Self {
        Self { turn: Semaphore::named(1, "a mutex"), value: RefCell::new(value) }
    }

    /// Waits for the lock. Locking it twice in one fiber is a deadlock.
    pub fn lock(&self) -> Result<MutexGuard<'_, T>> {
        self.turn.acquire().map(|turn| self.guard(turn))
    }

    /// The lock, if it is free.
    pub fn try_lock(&self) -> Option<MutexGuard<'_, T>> {
        self.turn.try_acquire().map(|turn| self.guard(turn))
    }

    fn guard<'a>(&'a self, turn: Permit<'a>) -> MutexGuard<'a, T> {
        MutexGuard { value: self.value.borrow_mut(), _turn: turn }
    }

    /// The value, which needs no lock when the mutex is not shared.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    /// Unwraps the value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
