//! Forks that borrow.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::thread::thread;
use crate::worker::{Cause, State};
use crate::{Builder, Error, ForkId, Future, Result, WaitList, Waker, current_fork, shield};

/// Starts forks that may borrow from outside a [`scope`].
pub struct Scope<'scope, 'env: 'scope> {
    /// The forks that have waited and not ended. One that has not waited yet is still inside `Scope::fork`.
    running: RefCell<BTreeMap<Option<ForkId>, Waker>>,
    all_ended: WaitList,
    cancelled: Cell<bool>,
    panics: RefCell<Vec<Error>>,
    invariant: PhantomData<(&'scope mut &'scope (), &'env mut &'env ())>,
}

/// Runs `body`, then waits for every fork that was started through its [`Scope`], whatever became of the futures.
///
/// If `body` panics, or the final wait is cancelled or times out, the forks are cancelled, and still waited for;
/// then the panic goes on, or the error is returned. A fork's panic that no waiter received is the scope's error.
///
/// ```
/// use std::cell::Cell;
///
/// let total = Cell::new(0);
/// tine_fibers::scope(|scope| {
///     for part in [1, 2, 3] {
///         let total = &total;
///         scope.fork(move || total.set(total.get() + part)).unwrap();
///     }
/// })?;
/// assert_eq!(total.get(), 6);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
///
/// A fork cannot borrow what dies before the scope does:
///
/// ```compile_fail,E0373
/// tine_fibers::scope(|scope| {
///     let short_lived = 1;
///     scope.fork(|| short_lived + 1).unwrap();
/// });
/// ```
pub fn scope<'env, R>(body: impl for<'scope> FnOnce(&'scope Scope<'scope, 'env>) -> R) -> Result<R> {
    let scope = Scope {
        running: RefCell::default(),
        all_ended: WaitList::new("the forks of a scope"),
        cancelled: Cell::new(false),
        panics: RefCell::default(),
        invariant: PhantomData,
    };
    // The first wait is inside too, because `drop_forks` unwinds it.
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        let value = body(&scope);
        scope.wait().map(|()| value)
    }));
    scope.wind_down();
    let value = outcome.unwrap_or_else(|panic| resume_unwind(panic))?;
    scope.panics.take().into_iter().find(is_undelivered).map_or(Ok(value), Err)
}

fn is_undelivered(error: &Error) -> bool {
    matches!(error, Error::Panicked(panic) if !panic.was_delivered())
}

impl<'scope> Scope<'scope, '_> {
    /// Like [`fork`](crate::fork), but `body` may borrow.
    #[track_caller]
    pub fn fork<T: 'scope>(&'scope self, body: impl FnOnce() -> T + 'scope) -> Result<Future<T>> {
        // SAFETY: `scope` does not return or unwind until `running` is empty, and only `ended` removes a fork.
        let future = unsafe {
            crate::fork::launch(Builder::scoped(), crate::thread::thread().flow().group.get(), body, |panic| {
                self.ended(panic)
            })
        }?;
        if let Some(fork) = future.waker() {
            self.running.borrow_mut().insert(fork.fork_id(), fork);
            if self.cancelled.get() {
                fork.cancel();
            }
        }
        Ok(future)
    }

    /// [Cancels](Future::cancel) the scope's forks, present and future.
    pub fn cancel(&self) {
        self.cancelled.set(true);
        self.running.borrow().values().for_each(|fork| fork.cancel());
    }

    fn ended(&self, panic: Option<Error>) {
        if let Some(panic) = panic {
            // Only the first undelivered panic is reported, so delivered ones need not pile up.
            let mut panics = self.panics.borrow_mut();
            if panics.len().is_power_of_two() {
                panics.retain(is_undelivered);
            }
            panics.push(panic);
        }
        let mut running = self.running.borrow_mut();
        running.remove(&current_fork());
        if running.is_empty() {
            self.all_ended.wake_all();
        }
    }

    fn wait(&self) -> Result<()> {
        while !self.running.borrow().is_empty() {
            self.all_ended.wait(None)?;
        }
        Ok(())
    }

    fn wind_down(&self) {
        self.cancel();
        // Behind a shield only a deadlock ends a wait. The scope cannot leave, so its forks get the error instead.
        while shield(|| self.wait()).is_err() {
            for fork in self.running.borrow().values().filter_map(|fork| fork.flow()) {
                if fork.state.get() == State::Abandoned {
                    eprintln!("a scope was resumed after its thread had ended, and its forks can never finish");
                    std::process::abort();
                }
                thread().scheduler.wake(fork, Cause::Deadlock);
            }
        }
    }
}
