//! The system calls that the standard library lacks.

use std::ffi::CString;
use std::fmt::Display;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{self, NonNull};
use std::time::Duration;
use std::{io, mem};

use libc::{c_int, pid_t};

pub fn explain(error: io::Error, what: impl Display) -> io::Error {
    io::Error::new(error.kind(), format!("{what}: {error}"))
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Zeroed memory that forked processes share, and that is never unmapped. Only touched pages count.
pub fn map_shared(size: usize) -> io::Result<NonNull<u8>> {
    let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the kernel chooses a free place.
    mapped(unsafe { libc::mmap(ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) })
}

/// A second, read-only view of memory from [`map_shared`].
pub fn map_again_read_only(start: NonNull<u8>, size: usize) -> io::Result<NonNull<u8>> {
    // SAFETY: with an old size of 0 the first mapping stays as it is, and only the new one is protected.
    unsafe {
        let view = mapped(libc::mremap(start.as_ptr().cast(), 0, size, libc::MREMAP_MAYMOVE))?;
        checked(libc::mprotect(view.as_ptr().cast(), size, libc::PROT_READ)).map(|_| view)
    }
}

fn mapped(address: *mut libc::c_void) -> io::Result<NonNull<u8>> {
    NonNull::new(address.cast()).filter(|_| address != libc::MAP_FAILED).ok_or_else(io::Error::last_os_error)
}

/// Milliseconds on a clock that all processes share. It is cheap, and a few milliseconds coarse.
pub fn milliseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, &mut time) };
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

pub fn make_stderr(file: BorrowedFd) -> io::Result<()> {
    // SAFETY: descriptor 2 stays open throughout.
    checked(unsafe { libc::dup2(file.as_raw_fd(), 2) }).map(drop)
}

pub fn set_backlog(socket: BorrowedFd, backlog: usize) -> io::Result<()> {
    // SAFETY: it touches no memory.
    checked(unsafe { libc::listen(socket.as_raw_fd(), backlog.try_into().unwrap_or(c_int::MAX)) }).map(drop)
}

pub fn keep_across_exec(descriptor: BorrowedFd, keep: bool) -> io::Result<()> {
    let flags = if keep { 0 } else { libc::FD_CLOEXEC };
    // SAFETY: it touches no memory.
    checked(unsafe { libc::fcntl(descriptor.as_raw_fd(), libc::F_SETFD, flags) }).map(drop)
}

/// # Safety
/// Nothing else in the process owns the descriptor.
pub unsafe fn inherit(descriptor: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the first call shows that it is open.
    unsafe {
        checked(libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC)).map(|_| OwnedFd::from_raw_fd(descriptor))
    }
}

pub fn raise_descriptor_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: they write and read one `rlimit`. If that fails, the old limit stays.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            libc::setrlimit(libc::RLIMIT_NOFILE, &libc::rlimit { rlim_cur: limit.rlim_max, ..limit });
        }
    }
}

/// Gives the child's id in the parent, and `None` in the child.
///
/// # Safety
/// The process has one thread.
pub unsafe fn fork() -> io::Result<Option<pid_t>> {
    // SAFETY: the caller's contract.
    checked(unsafe { libc::fork() }).map(|child| (child != 0).then_some(child))
}

pub fn stop_with_parent(parent: pid_t) {
    // SAFETY: they touch no memory.
    unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM);
        if libc::getppid() != parent {
            libc::raise(libc::SIGTERM);
        }
    }
}

pub fn signal(process: pid_t, signal: c_int) {
    // SAFETY: it touches no memory. A process that has gone needs no signal.
    unsafe { libc::kill(process, signal) };
}

/// A child that has ended.
pub fn reap() -> Option<(pid_t, ExitStatus)> {
    let mut status = 0;
    // SAFETY: it writes one int.
    let child = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) };
    (child > 0).then(|| (child, ExitStatus::from_raw(status)))
}

/// Signals that are held back, to be taken one by one.
pub struct Blocked(libc::sigset_t);

impl Blocked {
    pub fn new(signals: &[c_int]) -> Blocked {
        // SAFETY: all zeroes is the empty set.
        unsafe {
            let mut set = mem::zeroed();
            signals.iter().for_each(|&signal| _ = libc::sigaddset(&mut set, signal));
            libc::sigprocmask(libc::SIG_BLOCK, &set, ptr::null_mut());
            Blocked(set)
        }
    }

    pub fn next(&self, timeout: Duration) -> Option<c_int> {
        let timeout = libc::timespec { tv_sec: timeout.as_secs() as _, tv_nsec: timeout.subsec_nanos().into() };
        // SAFETY: it only reads its arguments.
        checked(unsafe { libc::sigtimedwait(&self.0, ptr::null_mut(), &timeout) }).ok()
    }

    pub fn unblock(&self) {
        // SAFETY: it only reads the set.
        unsafe { libc::sigprocmask(libc::SIG_UNBLOCK, &self.0, ptr::null_mut()) };
    }
}

#[derive(Clone, Copy)]
pub struct Identity {
    user: Option<libc::uid_t>,
    group: Option<libc::gid_t>,
}

impl Identity {
    /// # Safety
    /// The process has one thread.
    pub unsafe fn find(user: Option<&str>, group: Option<&str>) -> io::Result<Identity> {
        let mut identity = Identity { user: None, group: None };
        let missing = |kind, name| io::Error::other(format!("there is no {kind} {name}"));
        if let Some(name) = user {
            // SAFETY: the entry is read before the next look-up.
            let entry =
                unsafe { libc::getpwnam(CString::new(name)?.as_ptr()).as_ref() }.ok_or(missing("user", name))?;
            identity = Identity { user: Some(entry.pw_uid), group: Some(entry.pw_gid) };
        }
        if let Some(name) = group {
            // SAFETY: as above.
            let entry = unsafe { libc::getgrnam(CString::new(name)?.as_ptr()).as_ref() };
            identity.group = Some(entry.ok_or(missing("group", name))?.gr_gid);
        }
        Ok(identity)
    }

    pub fn assume(self) -> io::Result<()> {
        // SAFETY: `setgroups` reads one id; the others touch no memory.
        unsafe {
            if let Some(group) = self.group.filter(|group| *group != libc::getegid()) {
                checked(libc::setgroups(1, &group))?;
                checked(libc::setgid(group))?;
            }
            self.user.map_or(Ok(()), |user| checked(libc::setuid(user)).map(drop))
        }
    }
}

/// The bytes that a process has in memory and shares with no other.
pub fn private_memory() -> u64 {
    let text = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let pages = |field| text.split(' ').nth(field).and_then(|count| count.parse::<u64>().ok()).unwrap_or(0);
    // SAFETY: it touches no memory.
    pages(1).saturating_sub(pages(2)) * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64
}
