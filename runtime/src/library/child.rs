//! Child processes whose waits suspend only their fiber.

use std::cell::{Cell, RefCell};
use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::time::Duration;

use super::system::getenv;
use crate::convert::to_str;
use crate::{Arr, Context, Result};

thread_local! {
    /// Children that nobody waits for. They are collected when the next one starts.
    static ORPHANS: RefCell<Vec<libc::pid_t>> = const { RefCell::new(Vec::new()) };
}

/// A command with this environment, or else the script's.
pub fn command(cx: &Context, program: &[u8], environment: Option<&Arr>) -> Result<Command> {
    let (mut command, own) = (Command::new(OsStr::from_bytes(program)), getenv(cx, None, false));
    command.env_clear();
    for (name, value) in environment.or(own.as_arr()).into_iter().flat_map(Arr::iter) {
        command.env(OsStr::from_bytes(&name.to_str()), OsStr::from_bytes(&to_str(cx, value)?));
    }
    Ok(command)
}

pub fn shell_command(cx: &Context, line: &[u8], environment: Option<&Arr>) -> Result<Command> {
    let mut shell = command(cx, b"/bin/sh", environment)?;
    shell.arg("-c").arg(OsStr::from_bytes(line));
    Ok(shell)
}

/// Dropping it lets the process run on.
pub struct Child {
    pub id: libc::pid_t,
    /// As `waitpid` gives it, once the process has ended.
    ending: Cell<Option<i32>>,
}

impl Child {
    /// Takes the command, so that the child's ends of its pipes are closed here.
    pub fn spawn(cx: &Context, mut command: Command) -> io::Result<Child> {
        ORPHANS.with_borrow_mut(|orphans| orphans.retain(|&id| status_of(id, 0).is_none()));
        cx.flush_output();
        Ok(Child { id: command.spawn()?.id() as libc::pid_t, ending: Cell::new(None) })
    }

    /// `waitpid`'s status if the process has ended, or has newly stopped. It never waits.
    pub fn status(&self) -> Option<i32> {
        let status = self.ending.get().or_else(|| status_of(self.id, libc::WUNTRACED));
        self.ending.set(status.filter(|&status| !libc::WIFSTOPPED(status)));
        status
    }

    /// Whether its end has been seen, after which its id may be another's.
    pub fn has_ended(&self) -> bool {
        self.ending.get().is_some()
    }

    /// The exit code, or the number of the signal that ended it.
    pub fn wait(&self, cx: &Context) -> Result<i64> {
        loop {
            self.status();
            if let Some(status) = self.ending.get() {
                return Ok(if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { status }.into());
            }
            // SAFETY: the call takes no pointer, and gives a new descriptor or -1.
            let handle = unsafe {
                let handle = libc::syscall(libc::SYS_pidfd_open, self.id, 0);
                (handle >= 0).then(|| OwnedFd::from_raw_fd(handle as i32))
            };
            cx.waiting(|| match &handle {
                Some(handle) => tine_fibers::poll_descriptors(&mut [(handle.as_fd(), libc::POLLIN)], None),
                None => tine_fibers::sleep(Duration::from_millis(2)),
            })?;
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.has_ended() && status_of(self.id, 0).is_none() {
            _ = ORPHANS.try_with(|orphans| orphans.borrow_mut().push(self.id));
        }
    }
}

/// -1 if it is not to be had.
fn status_of(id: libc::pid_t, flags: i32) -> Option<i32> {
    let mut status = -1;
    // SAFETY: the pointer is to the local.
    (unsafe { libc::waitpid(id, &mut status, libc::WNOHANG | flags) } != 0).then_some(status)
}
