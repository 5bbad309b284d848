//! Blocking-style I/O on any descriptor that epoll can watch.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, PipeReader, PipeWriter, Read, Write};
use std::net::TcpStream;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::reactor::{Direction, Source, remove_from_reactor, wait_outside, with_reactor};
use crate::{deadline_after, yield_now};

/// A descriptor that is always ready yields once in this many calls, so that it starves nobody.
const CALLS_PER_TURN: u8 = 128;

/// A direction of I/O.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// Reading, or accepting a connection.
    Read,
    /// Writing, or connecting.
    Write,
}

/// A socket, pipe, terminal or other descriptor whose calls park the fiber instead of blocking the thread.
///
/// For sockets, pipes and files, [`Read`] and [`Write`] also work through `&`, so one fork can read while another
/// writes. A call that times out or is cancelled has transferred nothing, and leaves the descriptor usable. Regular
/// files are always ready and so block the thread; use [`unblock`](crate::unblock) for slow ones.
///
/// ```
/// use std::io::{Read, Write};
/// use tine_fibers::{Pollable, fork};
///
/// let (reader, mut writer) = std::io::pipe()?;
/// let mut reader = Pollable::new(reader)?;
/// let text = fork(move || std::io::read_to_string(&mut reader))?;
/// writer.write_all(b"hello")?;
/// drop(writer);
/// assert_eq!(text.wait()??, "hello");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Pollable<T> {
    // Declared first: it must leave epoll before the descriptor is closed.
    watch: Watch,
    inner: T,
}

struct Watch {
    fd: RawFd,
    source: Rc<Source>,
    /// Registration waits until a call would block. Regular files, which epoll refuses, never get there.
    registered: Cell<bool>,
    /// A short read shows that the buffer is drained, which saves the call that would say so.
    is_byte_stream: bool,
    calls: Cell<u8>,
    patience: [Patience; 2],
}

#[derive(Default)]
struct Patience {
    timeout: Cell<Option<Duration>>,
    deadline: Cell<Option<Instant>>,
}

impl<T: AsFd> Pollable<T> {
    /// Wraps `inner` and makes its descriptor non-blocking, for every holder of a duplicate too.
    pub fn new(inner: T) -> io::Result<Self> {
        let mut enable: libc::c_int = 1;
        // SAFETY: the descriptor is open, and `FIONBIO` reads one int.
        if unsafe { libc::ioctl(inner.as_fd().as_raw_fd(), libc::FIONBIO, &mut enable) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self::from_nonblocking(inner, false))
    }

    /// Wraps a descriptor that is non-blocking already. `is_byte_stream` is for TCP, where a short read shows that
    /// nothing more has arrived.
    pub fn from_nonblocking(inner: T, is_byte_stream: bool) -> Self {
        let watch = Watch {
            fd: inner.as_fd().as_raw_fd(),
            source: Rc::new(Source::new()),
            registered: Cell::new(false),
            is_byte_stream,
            calls: Cell::new(0),
            patience: Default::default(),
        };
        Self { watch, inner }
    }
}

impl<T> Pollable<T> {
    /// The wrapped value, for its options and for calls that must not wait: they fail with `WouldBlock`.
    pub fn get_ref(&self) -> &T {
        &self.inner
    }

    /// Unwraps the value, which stays non-blocking. It can then go to another thread.
    pub fn into_inner(self) -> T {
        self.inner
    }

    /// Calls `operation` until it does not fail with `WouldBlock`, parking in between.
    pub fn io<R>(&self, interest: Interest, mut operation: impl FnMut(&T) -> io::Result<R>) -> io::Result<R> {
        self.watch.retry(interest, || operation(&self.inner))
    }

    /// [`io`](Self::io) for a read into `room` bytes. On TCP, a short one saves the next call a try that would block.
    pub fn read_with(&self, room: usize, mut read: impl FnMut(&T) -> io::Result<usize>) -> io::Result<usize> {
        self.watch.read_up_to(room, || read(&self.inner))
    }

    /// Has the scheduler watch it from now on, as its first wait would.
    pub fn watch(&self) -> io::Result<()> {
        self.watch.register()
    }

    pub(crate) fn watched_source(&self) -> io::Result<Rc<Source>> {
        self.watch().map(|()| self.watch.source.clone())
    }

    /// Makes each later read or accept fail with `TimedOut` after waiting this long.
    pub fn set_read_timeout(&self, timeout: Option<Duration>) {
        self.watch.patience[Interest::Read as usize].timeout.set(timeout);
    }

    /// Makes each later write fail with `TimedOut` after waiting this long.
    pub fn set_write_timeout(&self, timeout: Option<Duration>) {
        self.watch.patience[Interest::Write as usize].timeout.set(timeout);
    }

    /// Makes reads and accepts, including one that is waiting now, fail with `TimedOut` rather than wait past this.
    pub fn set_read_deadline(&self, deadline: Option<Instant>) {
        self.watch.set_deadline(Interest::Read, deadline);
    }

    /// Makes writes, including one that is waiting now, fail with `TimedOut` rather than wait past this.
    pub fn set_write_deadline(&self, deadline: Option<Instant>) {
        self.watch.set_deadline(Interest::Write, deadline);
    }
}

impl Watch {
    fn retry<R>(&self, interest: Interest, mut operation: impl FnMut() -> io::Result<R>) -> io::Result<R> {
        let direction = self.direction(interest);
        self.share_the_thread()?;
        let mut deadline = None;
        loop {
            if direction.maybe_ready.get() {
                match operation() {
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => direction.maybe_ready.set(false),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    outcome => return outcome,
                }
            }
            self.wait(interest, &mut deadline)?;
        }
    }

    fn read_up_to(&self, room: usize, read: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
        if room == 0 {
            return Ok(0);
        }
        let count = self.retry(Interest::Read, read)?;
        let direction = &self.source.read;
        if self.is_byte_stream && 0 < count && count < room && !direction.closed.get() {
            direction.maybe_ready.set(false);
        }
        Ok(count)
    }

    #[inline]
    fn direction(&self, interest: Interest) -> &Direction {
        match interest {
            Interest::Read => &self.source.read,
            Interest::Write => &self.source.write,
        }
    }

    fn share_the_thread(&self) -> io::Result<()> {
        self.calls.update(|calls| calls + 1);
        if self.calls.get() >= CALLS_PER_TURN {
            self.calls.set(0);
            yield_now()?;
        }
        Ok(())
    }

    fn set_deadline(&self, interest: Interest, deadline: Option<Instant>) {
        self.patience[interest as usize].deadline.set(deadline);
        self.direction(interest).waiters.wake_all();
    }

    fn register(&self) -> io::Result<()> {
        if !self.registered.get() {
            with_reactor(|reactor| reactor.register(self.fd, self.source.clone()))?;
            self.registered.set(true);
        }
        Ok(())
    }

    /// `timeout_ends` is filled in at a call's first wait, so that later ones do not start the timeout afresh.
    fn wait(&self, interest: Interest, timeout_ends: &mut Option<Instant>) -> io::Result<()> {
        self.register()?;
        let patience = &self.patience[interest as usize];
        *timeout_ends = timeout_ends.or_else(|| deadline_after(patience.timeout.get()?));
        let deadline = timeout_ends.iter().copied().chain(patience.deadline.get()).min();
        self.calls.set(0);
        Ok(wait_outside(&self.direction(interest).waiters, deadline)?)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if self.registered.get() {
            remove_from_reactor(|reactor| reactor.deregister(self.fd));
        }
    }
}

/// The methods of `Read` and `Write`, given how to reach the wrapped value from `self`.
macro_rules! methods {
    (Read, $($borrow:tt)+) => {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.watch.read_up_to(buffer.len(), || ($($borrow)+ self.inner).read(buffer))
        }

        fn read_vectored(&mut self, buffers: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
            // The kernel takes only so many buffers, so a short count proves nothing here.
            self.watch.retry(Interest::Read, || ($($borrow)+ self.inner).read_vectored(buffers))
        }
    };
    (Write, $($borrow:tt)+) => {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.watch.retry(Interest::Write, || ($($borrow)+ self.inner).write(bytes))
        }

        fn write_vectored(&mut self, buffers: &[IoSlice<'_>]) -> io::Result<usize> {
            self.watch.retry(Interest::Write, || ($($borrow)+ self.inner).write_vectored(buffers))
        }

        fn flush(&mut self) -> io::Result<()> {
            // Most writers buffer nothing, and then a full socket is no reason to wait.
            match ($($borrow)+ self.inner).flush() {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => return outcome,
            }
            self.watch.retry(Interest::Write, || ($($borrow)+ self.inner).flush())
        }
    };
}

impl<T: Read> Read for Pollable<T> {
    methods!(Read, &mut);
}

impl<T: Write> Write for Pollable<T> {
    methods!(Write, &mut);
}

// A blanket impl over `&T: Read` would send type inference into endless recursion in users' code.
macro_rules! through_shared_reference {
    ($trait:ident: $($type:ty),+) => {$(
        impl $trait for &Pollable<$type> {
            methods!($trait, &);
        }
    )+};
}

through_shared_reference!(Read: TcpStream, UnixStream, File, PipeReader);
through_shared_reference!(Write: TcpStream, UnixStream, File, PipeWriter);

impl<T: AsFd> AsFd for Pollable<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.inner.as_fd()
    }
}

impl<T> AsRawFd for Pollable<T> {
    fn as_raw_fd(&self) -> RawFd {
        self.watch.fd
    }
}

impl<T: fmt::Debug> fmt::Debug for Pollable<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
