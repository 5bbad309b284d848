//! Values of which each fiber has its own.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use crate::deadline::Ambient;

/// Declares a [`FiberLocal`], as `thread_local!` declares a thread-local.
///
/// ```
/// use std::cell::Cell;
///
/// tine_fibers::fiber_local!(static REQUEST: Cell<u32> = Cell::new(0));
///
/// REQUEST.with(|request| request.set(7));
/// assert_eq!(tine_fibers::fork(|| REQUEST.with(Cell::get))?.wait()?, 0);
/// # Ok::<(), tine_fibers::Error>(())
/// ```
#[macro_export]
macro_rules! fiber_local {
    ($($(#[$attribute:meta])* $visibility:vis static $name:ident: $type:ty = $initial:expr);+ $(;)?) => {$(
        $(#[$attribute])*
        $visibility static $name: $crate::FiberLocal<$type> = $crate::FiberLocal::new(|| $initial);
    )+};
}

/// A value of which each fork, each [`Fiber`](crate::Fiber) and the main flow has its own. It is made on first use
/// and dropped when that fiber ends. Declare one with [`fiber_local!`].
#[derive(Debug)]
pub struct FiberLocal<T> {
    initial: fn() -> T,
}

impl<T: 'static> FiberLocal<T> {
    /// A key whose values start as `initial()`. Its address is its identity, so it belongs in a `static`.
    pub const fn new(initial: fn() -> T) -> Self {
        Self { initial }
    }

    /// Calls `action`, which may wait, with the running fiber's value.
    pub fn with<R>(&'static self, action: impl FnOnce(&T) -> R) -> R {
        let key = std::ptr::from_ref(self).addr();
        let value = Ambient::with_current(|ambient| ambient.locals.find(key)).unwrap_or_else(|| {
            let value: Rc<dyn Any> = Rc::new((self.initial)());
            crate::lifecycle::clean_up_at_thread_end();
            Ambient::with_current(|ambient| ambient.locals.insert(key, value.clone()));
            value
        });
        action(value.downcast_ref().expect("a key has one type"))
    }
}

/// One fiber's values, newest first.
pub(crate) struct Locals(Cell<Option<Box<Entry>>>);

struct Entry {
    key: usize,
    value: Rc<dyn Any>,
    next: Option<Box<Entry>>,
}

impl Locals {
    pub const fn new() -> Self {
        Self(Cell::new(None))
    }

    fn find(&self, key: usize) -> Option<Rc<dyn Any>> {
        let first = self.0.take();
        let mut entries = std::iter::successors(first.as_deref(), |entry| entry.next.as_deref());
        let value = entries.find(|entry| entry.key == key).map(|entry| entry.value.clone());
        self.0.set(first);
        value
    }

    fn insert(&self, key: usize, value: Rc<dyn Any>) {
        self.0.set(Some(Box::new(Entry { key, value, next: self.0.take() })));
    }
}

/// Drops the running fiber's values, and any that their destructors make. They may wait or suspend.
#[inline(always)]
pub(crate) fn drop_locals() {
    #[cold]
    fn discard(entries: Box<Entry>) {
        drop(catch_unwind(AssertUnwindSafe(|| drop(entries))));
    }
    while let Some(entries) = Ambient::with_current(|ambient| ambient.locals.0.take()) {
        discard(entries);
    }
}
