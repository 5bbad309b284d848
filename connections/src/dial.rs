//! Finding a host and connecting to it.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use socket2::{Domain, SockAddr, Socket, Type};
use tine_fibers::{Error, Interest, sleep, unblock, with_timeout};

use crate::Connection;

/// A name that has no address. It displays as the resolver's reason.
#[derive(Debug)]
pub struct Unresolved(String);

impl Unresolved {
    pub fn of(error: &io::Error) -> Option<&Unresolved> {
        error.get_ref()?.downcast_ref()
    }
}

impl fmt::Display for Unresolved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unresolved {}

/// The addresses of a host, which the system's resolver looks up on another thread. IPv6 may stand in brackets.
pub fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let host = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    if let Ok(address) = host.parse() {
        return Ok(vec![SocketAddr::new(address, port)]);
    }
    let query = (host.to_owned(), port);
    unblock(move || query.to_socket_addrs().map(Iterator::collect))?.map_err(|error| {
        let reason = error.to_string().replace("failed to lookup address information: ", "");
        io::Error::new(io::ErrorKind::NotFound, Unresolved(reason))
    })
}

/// How to connect, where [`Connection::tcp`] and [`Connection::unix`] do not do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialer {
    /// For the look-up and all the addresses together.
    pub timeout: Option<Duration>,
    pub local_address: Option<SocketAddr>,
    /// UDP, or a Unix datagram socket.
    pub datagrams: bool,
    pub broadcasts: bool,
    /// Return while the connection is still being made.
    pub asynchronous: bool,
}

impl Dialer {
    /// Connects to the first of the host's addresses that accepts.
    pub fn host(&self, host: &str, port: u16) -> io::Result<Connection> {
        self.bounded(|| self.any_of(&resolve(host, port)?))
    }

    pub fn addresses(&self, addresses: &[SocketAddr]) -> io::Result<Connection> {
        self.bounded(|| self.any_of(addresses))
    }

    /// A path that starts with a zero byte is in Linux's abstract namespace.
    pub fn path(&self, path: &Path) -> io::Result<Connection> {
        self.bounded(|| self.one(&SockAddr::unix(path)?))
    }

    fn bounded(&self, dial: impl FnOnce() -> io::Result<Connection>) -> io::Result<Connection> {
        with_timeout(self.timeout.unwrap_or(Duration::MAX), dial)
    }

    fn any_of(&self, addresses: &[SocketAddr]) -> io::Result<Connection> {
        let mut outcome = Err(io::Error::from_raw_os_error(libc::EAFNOSUPPORT));
        let fits = |address: &&SocketAddr| self.local_address.is_none_or(|own| own.is_ipv4() == address.is_ipv4());
        for &address in addresses.iter().filter(fits) {
            outcome = self.one(&address.into());
            if outcome.as_ref().err().is_none_or(|error| Error::from_io(error).is_some()) {
                break;
            }
        }
        outcome
    }

    fn one(&self, address: &SockAddr) -> io::Result<Connection> {
        let kind = if self.datagrams { Type::DGRAM } else { Type::STREAM };
        let socket = Socket::new(address.domain(), kind.nonblocking(), None)?;
        let is_unix = address.domain() == Domain::UNIX;
        let is_tcp = !is_unix && !self.datagrams;
        if is_tcp {
            socket.set_tcp_nodelay(true)?;
        }
        if self.broadcasts {
            socket.set_broadcast(true)?;
        }
        if let Some(own) = self.local_address.filter(|_| !is_unix) {
            socket.bind(&own.into())?;
        }
        let is_pending = loop {
            match socket.connect(address) {
                Ok(()) => break false,
                Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => break true,
                // No event tells of room in a Unix socket's backlog.
                Err(error) if is_unix && error.kind() == io::ErrorKind::WouldBlock => sleep(Duration::from_millis(1))?,
                Err(error) => return Err(error),
            }
        };
        let connection = Connection::from_nonblocking(socket, is_tcp);
        if is_pending && !self.asynchronous {
            connection.io(Interest::Write, |socket| match (socket.peer_addr(), socket.take_error()?) {
                (_, Some(error)) => Err(error),
                (Err(error), _) if error.kind() == io::ErrorKind::NotConnected => Err(io::ErrorKind::WouldBlock.into()),
                (peer, None) => peer.map(drop),
            })?;
        }
        Ok(connection)
    }
}
