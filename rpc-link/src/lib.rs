//! What the RPC client and server share: addresses, keys, and one connection on fibers.

mod address;
mod link;
mod pool;
mod security;
mod setup;
mod socket;

use std::thread::JoinHandle;
use std::{fmt, io};

use tine_fibers::remote;

pub use address::{Address, AddressError};
pub use link::Link;
pub use pool::Buffer;
pub use security::{Security, Subnet};
pub use setup::{LinkConfig, random};
pub use socket::Socket;

/// Puts `context` before an error's text, and keeps its kind.
pub fn explain(error: io::Error, context: impl fmt::Display) -> io::Error {
    io::Error::new(error.kind(), format!("{context}: {error}"))
}

/// Starts a thread whose fibers take commands from other threads.
pub fn spawn<T: Send + 'static>(
    name: &str,
    body: impl FnOnce(remote::Receiver<T>) + Send + 'static,
) -> io::Result<(remote::Sender<T>, JoinHandle<()>)> {
    let (report, started) = std::sync::mpsc::channel();
    let thread = std::thread::Builder::new().name(name.into()).spawn(move || match remote::channel() {
        Ok((sender, inbox)) => report.send(Ok(sender)).map_or((), |()| body(inbox)),
        Err(error) => drop(report.send(Err(error))),
    })?;
    Ok((started.recv().map_err(io::Error::other)??, thread))
}
