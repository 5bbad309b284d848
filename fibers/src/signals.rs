//! Waiting for Unix signals.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook_registry::{FORBIDDEN, SigId};

use crate::net::UnixStream;

/// Catches signals so that a fiber can wait for them.
///
/// Every `Signals` for a signal gets it, on whichever thread. Once a signal has been caught, its default action
/// does not come back, even after the drop.
///
/// ```no_run
/// let signals = tine_fibers::Signals::new(&[libc::SIGTERM, libc::SIGINT])?;
/// println!("stopping on signal {}", signals.wait()?);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Signals {
    caught: Vec<Caught>,
    doorbell: UnixStream,
}

#[derive(Debug)]
struct Caught {
    signal: i32,
    pending: Arc<AtomicBool>,
    action: SigId,
}

impl Signals {
    /// Starts catching `signals`. Fails for one that cannot be caught, or that reports a fault.
    pub fn new(signals: &[i32]) -> io::Result<Self> {
        if let Some(signal) = signals.iter().find(|signal| FORBIDDEN.contains(signal)) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, format!("signal {signal} cannot be waited for")));
        }
        let (doorbell, ringer) = UnixStream::pair()?;
        let ringer = Arc::new(ringer.into_inner());
        let mut this = Self { caught: Vec::new(), doorbell };
        for &signal in signals {
            let pending = Arc::new(AtomicBool::new(false));
            let (flag, ringer) = (pending.clone(), ringer.clone());
            // SAFETY: the action is async-signal-safe: an atomic swap and a non-blocking `send` of one valid byte.
            let action = unsafe {
                signal_hook_registry::register(signal, move || {
                    if !flag.swap(true, Ordering::SeqCst) {
                        libc::send(ringer.as_raw_fd(), b"!".as_ptr().cast(), 1, libc::MSG_NOSIGNAL);
                    }
                })
            }?;
            this.caught.push(Caught { signal, pending, action });
        }
        Ok(this)
    }

    /// Waits for one of the signals and returns its number. Repeats that arrive before it is taken count as one.
    pub fn wait(&self) -> io::Result<i32> {
        // Each byte stands for one raised flag.
        (&self.doorbell).read_exact(&mut [0])?;
        let caught = self.caught.iter().find(|caught| caught.pending.swap(false, Ordering::SeqCst));
        Ok(caught.expect("a flag is raised before its byte is sent").signal)
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        self.caught.iter().for_each(|caught| _ = signal_hook_registry::unregister(caught.action));
    }
}
