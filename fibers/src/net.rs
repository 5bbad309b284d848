//! TCP, Unix and UDP sockets. Each is a [`Pollable`] around the standard type, so timeouts, deadlines,
//! [`get_ref`](Pollable::get_ref), `Read` and `Write` are documented there, and [`Pollable::new`] adopts a standard
//! socket. To bound a connection attempt, wrap it in [`with_timeout`](crate::with_timeout).
//!
//! ```
//! use std::io::{Read, Write};
//! use tine_fibers::fork;
//! use tine_fibers::net::{TcpListener, TcpStream};
//!
//! let listener = TcpListener::bind("127.0.0.1:0")?;
//! let address = listener.local_addr()?;
//! fork(move || listener.accept()?.0.write_all(b"hello"))?;
//!
//! let mut greeting = String::new();
//! TcpStream::connect(address)?.read_to_string(&mut greeting)?;
//! assert_eq!(greeting, "hello");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::io;
use std::net::{self, IpAddr, Shutdown, SocketAddr, ToSocketAddrs};
use std::os::fd::AsRawFd;
use std::os::unix::net as unix;
use std::path::Path;
use std::time::Duration;

use crate::{Error, Interest, Pollable, sleep, unblock};

/// A TCP connection.
pub type TcpStream = Pollable<net::TcpStream>;
/// A TCP socket that accepts connections.
pub type TcpListener = Pollable<net::TcpListener>;
/// A connection over a Unix socket.
pub type UnixStream = Pollable<unix::UnixStream>;
/// A Unix socket that accepts connections.
pub type UnixListener = Pollable<unix::UnixListener>;
/// A UDP socket.
pub type UdpSocket = Pollable<net::UdpSocket>;

/// Something that names socket addresses: a `SocketAddr`, `"host:port"` or `(host, port)`.
pub trait Resolve {
    /// The addresses. A host name is looked up on the [blocking pool](unblock); a numeric address is only parsed.
    fn resolve(&self) -> io::Result<Vec<SocketAddr>>;
}

impl Resolve for SocketAddr {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        Ok(vec![*self])
    }
}

impl Resolve for [SocketAddr] {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        Ok(self.to_vec())
    }
}

impl Resolve for (IpAddr, u16) {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        SocketAddr::from(*self).resolve()
    }
}

impl Resolve for str {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        self.parse().map_or_else(|_| look_up(self.to_owned(), self), |address| Ok(vec![address]))
    }
}

impl Resolve for String {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        self.as_str().resolve()
    }
}

impl Resolve for (&str, u16) {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        let &(host, port) = self;
        host.parse().map_or_else(|_| look_up((host.to_owned(), port), host), |ip: IpAddr| (ip, port).resolve())
    }
}

impl<T: Resolve + ?Sized> Resolve for &T {
    fn resolve(&self) -> io::Result<Vec<SocketAddr>> {
        (**self).resolve()
    }
}

fn look_up(query: impl ToSocketAddrs + Send + 'static, name: &str) -> io::Result<Vec<SocketAddr>> {
    unblock(move || query.to_socket_addrs().map(Iterator::collect))?
        .map_err(|error| io::Error::new(error.kind(), format!("cannot resolve {name:?}: {error}")))
}

/// Tries each address until one works or the fiber is interrupted.
fn first_working<T>(address: &dyn Resolve, attempt: impl Fn(SocketAddr) -> io::Result<T>) -> io::Result<T> {
    let mut outcome = Err(io::Error::new(io::ErrorKind::InvalidInput, "there is no address to try"));
    for address in address.resolve()? {
        outcome = attempt(address);
        if outcome.as_ref().err().is_none_or(|error| Error::from_io(error).is_some()) {
            break;
        }
    }
    outcome
}

impl TcpStream {
    /// Connects to the first of the addresses that accepts.
    pub fn connect(address: impl Resolve) -> io::Result<Self> {
        first_working(&address, |address| {
            let stream = Self::from_nonblocking(mio::net::TcpStream::connect(address)?.into(), true);
            stream.io(Interest::Write, |socket| match (socket.peer_addr(), socket.take_error()?) {
                (Ok(_), None) => Ok(()),
                (_, Some(error)) => Err(error),
                (Err(error), _) if error.kind() == io::ErrorKind::NotConnected => Err(io::ErrorKind::WouldBlock.into()),
                (Err(error), _) => Err(error),
            })?;
            Ok(stream)
        })
    }

    /// Waits for data and copies it without consuming it.
    pub fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.io(Interest::Read, |socket| socket.peek(buffer))
    }

    /// Turns Nagle's algorithm off or on.
    pub fn set_nodelay(&self, nodelay: bool) -> io::Result<()> {
        self.get_ref().set_nodelay(nodelay)
    }

    /// Closes one or both directions, which ends the wait of any fiber that is reading or writing in them.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.get_ref().shutdown(how)
    }

    /// The address of this end.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.get_ref().local_addr()
    }

    /// The address of the other end.
    pub fn peer_addr(&self) -> io::Result<SocketAddr> {
        self.get_ref().peer_addr()
    }
}

impl TcpListener {
    /// Listens on the first of the addresses that is free, with the longest backlog that the system allows.
    pub fn bind(address: impl Resolve) -> io::Result<Self> {
        let listener = first_working(&address, net::TcpListener::bind)?;
        // SAFETY: the descriptor is open. Listening again only changes the backlog, which the kernel caps.
        unsafe { libc::listen(listener.as_raw_fd(), libc::c_int::MAX) };
        Self::new(listener)
    }

    /// Waits for a connection. After an error, such as running out of descriptors, the listener is still usable.
    pub fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let (socket, peer) = self.io(Interest::Read, net::TcpListener::accept)?;
        socket.set_nonblocking(true)?;
        Ok((TcpStream::from_nonblocking(socket, true), peer))
    }

    /// The address it listens on.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.get_ref().local_addr()
    }
}

impl UnixStream {
    /// Connects to the socket at `path`, waiting while its backlog is full.
    pub fn connect(path: impl AsRef<Path>) -> io::Result<Self> {
        loop {
            match mio::net::UnixStream::connect(path.as_ref()) {
                // No event tells of room in a Unix socket's backlog.
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => sleep(Duration::from_millis(1))?,
                outcome => return Ok(Self::from_nonblocking(outcome?.into(), false)),
            }
        }
    }

    /// Two sockets that are connected to each other.
    pub fn pair() -> io::Result<(Self, Self)> {
        let (one, other) = unix::UnixStream::pair()?;
        Ok((Self::new(one)?, Self::new(other)?))
    }

    /// Closes one or both directions, which ends the wait of any fiber that is reading or writing in them.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.get_ref().shutdown(how)
    }
}

impl UnixListener {
    /// Listens at `path`, which must not exist. The file is not removed afterwards.
    pub fn bind(path: impl AsRef<Path>) -> io::Result<Self> {
        Self::new(unix::UnixListener::bind(path)?)
    }

    /// Waits for a connection.
    pub fn accept(&self) -> io::Result<(UnixStream, unix::SocketAddr)> {
        let (socket, peer) = self.io(Interest::Read, unix::UnixListener::accept)?;
        Ok((UnixStream::new(socket)?, peer))
    }
}

impl UdpSocket {
    /// Binds to the first of the addresses that is free.
    pub fn bind(address: impl Resolve) -> io::Result<Self> {
        Self::new(first_working(&address, net::UdpSocket::bind)?)
    }

    /// Fixes the peer for [`send`](Self::send) and [`recv`](Self::recv).
    pub fn connect(&self, address: impl Resolve) -> io::Result<()> {
        first_working(&address, |address| self.get_ref().connect(address))
    }

    /// Sends one datagram to the connected peer.
    pub fn send(&self, datagram: &[u8]) -> io::Result<usize> {
        self.io(Interest::Write, |socket| socket.send(datagram))
    }

    /// Waits for one datagram from the connected peer. What does not fit in `buffer` is lost.
    pub fn recv(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.io(Interest::Read, |socket| socket.recv(buffer))
    }

    /// Sends one datagram to `address`.
    pub fn send_to(&self, datagram: &[u8], address: SocketAddr) -> io::Result<usize> {
        self.io(Interest::Write, |socket| socket.send_to(datagram, address))
    }

    /// Waits for one datagram, and tells who sent it. What does not fit in `buffer` is lost.
    pub fn recv_from(&self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        self.io(Interest::Read, |socket| socket.recv_from(buffer))
    }

    /// The address it is bound to.
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        self.get_ref().local_addr()
    }
}
