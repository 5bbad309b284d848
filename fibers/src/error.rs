//! The ways a fork or a wait can fail.

use std::any::Any;
use std::panic::Location;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

use crate::ForkId;

/// A result whose error is [`Error`] unless stated.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fork could not start, or a wait ended without what it waited for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The waiting fork was cancelled, or the awaited one was unwound by [`drop_forks`](crate::drop_forks).
    Cancelled,
    /// The wait's own deadline, or an enclosing one, has passed.
    TimedOut,
    /// Every fiber of the thread is blocked, and no timer, descriptor or other thread could wake one.
    Deadlock(Arc<Deadlock>),
    /// No stack could be had; the cause says which limit was met.
    OutOfStacks(Arc<io::Error>),
    /// The awaited fork or blocking job panicked.
    Panicked(Arc<Panic>),
    /// The awaited fork was abandoned and will never finish.
    Abandoned,
    /// The awaited fork's result has been handed over already.
    Taken,
    /// The other side of the channel is gone.
    Closed,
    /// The system refused a descriptor or a thread that the wait needs.
    System(Arc<io::Error>),
}

impl Error {
    /// The error inside an I/O error, if that came from an interrupted wait.
    pub fn from_io(error: &io::Error) -> Option<&Error> {
        error.get_ref()?.downcast_ref()
    }

    pub(crate) fn system(cause: io::Error) -> Self {
        Self::System(Arc::new(cause))
    }

    #[cold]
    pub(crate) fn panicked(payload: Box<dyn Any + Send>) -> Self {
        if payload.is::<crate::lifecycle::Dropped>() {
            return Self::Cancelled;
        }
        let text = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        let message = text.unwrap_or("(not a string)").to_owned();
        Self::Panicked(Arc::new(Panic { message, delivered: AtomicBool::new(false) }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cancelled => f.write_str("the fork was cancelled"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Deadlock(report) => report.fmt(f),
            Self::OutOfStacks(cause) => write!(f, "out of fiber stacks: {cause}"),
            Self::Panicked(panic) => write!(f, "the awaited work panicked: {}", panic.message),
            Self::Abandoned => f.write_str("the awaited fork was abandoned"),
            Self::Taken => f.write_str("the fork's result was already taken"),
            Self::Closed => f.write_str("the channel is closed"),
            Self::System(cause) => cause.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        // Cancellation must not be `Interrupted`: `read_exact` and its kin would retry it forever.
        let kind = match &error {
            Error::TimedOut => io::ErrorKind::TimedOut,
            Error::Deadlock(_) => io::ErrorKind::Deadlock,
            Error::OutOfStacks(_) => io::ErrorKind::OutOfMemory,
            Error::Closed => io::ErrorKind::BrokenPipe,
            Error::System(cause) => cause.kind(),
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

/// A panic that ended a fork.
#[derive(Debug)]
pub struct Panic {
    message: String,
    delivered: AtomicBool,
}

impl Panic {
    /// The text given to `panic!`.
    pub fn message(&self) -> &str {
        &self.message
    }

    pub(crate) fn mark_delivered(&self) {
        self.delivered.store(true, Ordering::Relaxed);
    }

    pub(crate) fn was_delivered(&self) -> bool {
        self.delivered.load(Ordering::Relaxed)
    }
}

/// Who was blocked on what when a deadlock was found.
#[derive(Debug)]
pub struct Deadlock {
    /// The main flow, then the forks from oldest to newest.
    pub blocked: Vec<BlockedFiber>,
}

/// One line of a [`Deadlock`] report.
#[derive(Debug)]
#[non_exhaustive]
pub struct BlockedFiber {
    /// The fork, or `None` for the main flow.
    pub fork: Option<ForkId>,
    /// The name given to [`Builder::name`](crate::Builder::name).
    pub name: Option<&'static str>,
    /// Where it was forked; `None` for the main flow.
    pub forked_at: Option<&'static Location<'static>>,
    /// What it waits for, such as `"a mutex"`.
    pub waits_for: &'static str,
    /// The fork it waits for, if it waits for a single one.
    pub awaited_fork: Option<ForkId>,
}

impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("deadlock: every fiber is blocked")?;
        self.blocked.iter().try_for_each(|fiber| write!(f, "\n  {fiber}"))
    }
}

impl fmt::Display for BlockedFiber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fork {
            Some(fork) => write!(f, "{fork}")?,
            None => f.write_str("the main flow")?,
        }
        if let Some(name) = self.name {
            write!(f, " {name:?}")?;
        }
        if let Some(place) = self.forked_at {
            write!(f, " (forked at {place})")?;
        }
        match self.awaited_fork {
            Some(fork) => write!(f, " waits for {fork}"),
            None => write!(f, " waits for {}", self.waits_for),
        }
    }
}
