//! TLS 1.2 and 1.3 over a [`Connection`], which then reads and writes as before.
//!
//! ```no_run
//! use tine_connections::{Connection, TlsOptions};
//!
//! let connection = Connection::tcp("db.example.com", 5432, None)?;
//! tine_tls::connect(&connection, "db.example.com", &TlsOptions::default())?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod config;
mod session;
mod verifier;

use std::any::Any;
use std::io;
use std::rc::Rc;

pub use rustls;
use rustls::pki_types::ServerName;
use rustls::{ClientConnection, ServerConnection};
pub use session::Session;
use tine_connections::Connection;
pub use tine_connections::TlsOptions;

/// Shakes hands as the client of `host`, within the connection's timeout for each wait. After a failure the
/// connection is of no more use.
pub fn connect(connection: &Connection, host: &str, options: &TlsOptions) -> io::Result<()> {
    client(host, options)?.establish(connection)
}

/// A client's session, for [`Session::establish`].
pub fn client(host: &str, options: &TlsOptions) -> io::Result<Rc<Session>> {
    let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, format!("{host:?} is not a host name")))?;
    Ok(Session::new(ClientConnection::new(config::client(options)?, name).map_err(failure)?.into()))
}

/// A server's session, for [`Session::establish`].
pub fn server(options: &TlsOptions) -> io::Result<Rc<Session>> {
    Ok(Session::new(ServerConnection::new(config::server(options)?).map_err(failure)?.into()))
}

/// The session of a connection that has one.
pub fn session_of(connection: &Connection) -> Option<Rc<Session>> {
    (connection.cipher()? as Rc<dyn Any>).downcast().ok()
}

/// What TLS itself found wrong, if it is not the socket that failed.
pub fn cause(error: &io::Error) -> Option<&rustls::Error> {
    error.get_ref()?.downcast_ref()
}

fn failure(error: rustls::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error)
}
