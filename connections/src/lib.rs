//! Connections whose waits suspend only their fiber. `tine-tls` adds TLS to one.
//!
//! ```
//! use std::io::{Read, Write};
//! use std::time::Duration;
//! use tine_connections::Connection;
//!
//! let listener = tine_fibers::net::TcpListener::bind("127.0.0.1:0")?;
//! let port = listener.local_addr()?.port();
//! tine_fibers::fork(move || listener.accept()?.0.write_all(b"hello"))?;
//!
//! let mut connection = Connection::tcp("127.0.0.1", port, Some(Duration::from_secs(5)))?;
//! connection.set_timeout(Some(Duration::from_secs(5)));
//! let mut greeting = String::new();
//! connection.read_to_string(&mut greeting)?;
//! assert_eq!(greeting, "hello");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! A wait that outlasts its timeout fails with [`ErrorKind::TimedOut`](std::io::ErrorKind::TimedOut). One in a fork that is
//! cancelled, or past an enclosing deadline, fails with an error that [`interruption`] recognises. Either way the
//! call has transferred nothing, but `write_all` and `read_exact` may have got part of the way.

mod connection;
mod dial;

use std::io;
use std::path::PathBuf;

pub use connection::{Cipher, Connection, receive, send};
pub use dial::{Dialer, Unresolved, resolve};
pub use socket2::{self, Socket};
pub use tine_fibers::Interest;

/// Why the fork must stop, if that is what ended a wait. `None` for a failure or timeout of the connection itself.
pub fn interruption(error: &io::Error) -> Option<tine_fibers::Error> {
    match tine_fibers::Error::from_io(error)? {
        tine_fibers::Error::TimedOut => tine_fibers::check_interrupt().err(),
        tine_fibers::Error::System(_) => None,
        other => Some(other.clone()),
    }
}

/// The system's wording of an error, as C's `strerror` gives it.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::TimedOut => "Connection timed out".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_owned(),
    }
}

/// The `errno` of an error, or 0.
pub fn error_number(error: &io::Error) -> i32 {
    error.raw_os_error().unwrap_or(if error.kind() == io::ErrorKind::TimedOut { libc::ETIMEDOUT } else { 0 })
}

/// What TLS checks and presents. The default verifies the peer and its name against the system's authorities.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TlsOptions {
    /// A server with this asks clients for no certificate.
    pub accept_any_certificate: bool,
    pub accept_any_name: bool,
    pub accept_self_signed: bool,
    /// A PEM file of authorities, in place of the system's.
    pub authority_file: Option<PathBuf>,
    /// A folder of such files.
    pub authority_folder: Option<PathBuf>,
    /// A PEM file with our own chain, and with its key unless `key_file` is given.
    pub certificate_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub without_tls12: bool,
    pub without_tls13: bool,
    pub without_sni: bool,
    /// For ALPN.
    pub protocols: Vec<Vec<u8>>,
}
