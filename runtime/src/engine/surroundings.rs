//! The working directory and the umask. They are the process's, so those of an isolate that has changed them are put in
//! place whenever it runs.

use std::cell::{Cell, RefCell};
use std::env;
use std::path::PathBuf;
use std::rc::Rc;

use crate::Context;

/// Those that are not in force: the isolate's own while it waits, and the process's while it runs.
pub(super) struct Surroundings {
    directory: RefCell<PathBuf>,
    mask: Cell<libc::mode_t>,
}

thread_local! {
    static IN_FORCE: RefCell<Option<Rc<Surroundings>>> = const { RefCell::new(None) };
    static IS_IN_FORCE: Cell<bool> = const { Cell::new(false) };
}

fn exchange_mask(mask: libc::mode_t) -> libc::mode_t {
    // SAFETY: the call cannot fail.
    unsafe { libc::umask(mask) }
}

impl Surroundings {
    fn exchange(&self) {
        let directory = self.directory.replace(env::current_dir().unwrap_or_default());
        // If it has been removed, relative paths must not lead into another request's directory.
        _ = env::set_current_dir(directory).or_else(|_| env::set_current_dir("/"));
        self.mask.set(exchange_mask(self.mask.get()));
    }
}

#[inline]
pub(super) fn switch_to(next: Option<Rc<Surroundings>>) {
    if IS_IN_FORCE.replace(next.is_some()) || next.is_some() {
        IN_FORCE.replace(next.clone()).into_iter().chain(next).for_each(|surroundings| surroundings.exchange());
    }
}

impl Context {
    /// Call it before changing the working directory or the umask.
    pub fn keep_surroundings_apart(&self) {
        if let Some(shell) = self.shell.filter(|shell| shell.surroundings.borrow().is_none()) {
            let mask = exchange_mask(0o77);
            exchange_mask(mask);
            let own =
                Rc::new(Surroundings { directory: env::current_dir().unwrap_or_default().into(), mask: mask.into() });
            shell.surroundings.replace(Some(own.clone()));
            switch_to(Some(own));
        }
    }
}
