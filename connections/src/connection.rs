//! Reading and writing, in the clear or through a cipher.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use socket2::Socket;
use tine_fibers::{Interest, Pollable};

use crate::Dialer;

/// Stands between a connection and its socket. No method waits: it fails with `WouldBlock`, and is called again.
pub trait Cipher: std::any::Any {
    fn read(&self, socket: &Socket, buffer: &mut [u8]) -> io::Result<usize>;

    /// What it counts as written has reached the socket.
    fn write(&self, socket: &Socket, bytes: &[u8]) -> io::Result<usize>;

    /// Takes in what has arrived, and tells whether a read would now give data, the end or an error.
    fn is_readable(&self, socket: &Socket) -> bool;

    /// Whether it holds data that the socket no longer shows.
    fn has_unread(&self) -> bool;

    /// Says goodbye, if the socket has room.
    fn close(&self, socket: &Socket);
}

/// A socket. `Read` and `Write` work through `&` too, so one fork can read while another writes. Nothing is buffered,
/// and TCP sends at once.
pub struct Connection {
    socket: Pollable<Socket>,
    cipher: RefCell<Option<Rc<dyn Cipher>>>,
    is_blocking: Cell<bool>,
}

/// One `recv`.
pub fn receive(mut socket: &Socket, buffer: &mut [u8]) -> io::Result<usize> {
    socket.read(buffer)
}

/// One `send`, which raises no SIGPIPE.
pub fn send(socket: &Socket, bytes: &[u8]) -> io::Result<usize> {
    socket.send_with_flags(bytes, libc::MSG_NOSIGNAL)
}

impl Connection {
    /// `timeout` bounds the look-up and the connecting, and nothing later.
    pub fn tcp(host: &str, port: u16, timeout: Option<Duration>) -> io::Result<Connection> {
        Dialer { timeout, ..Dialer::default() }.host(host, port)
    }

    pub fn unix(path: impl AsRef<Path>, timeout: Option<Duration>) -> io::Result<Connection> {
        Dialer { timeout, ..Dialer::default() }.path(path.as_ref())
    }

    /// Adopts any socket, even one that listens.
    pub fn from_nonblocking(socket: Socket, is_tcp: bool) -> Connection {
        let socket = Pollable::from_nonblocking(socket, is_tcp);
        Connection { socket, cipher: RefCell::new(None), is_blocking: Cell::new(true) }
    }

    /// How long each later read or write may wait. At first there is no limit.
    pub fn set_timeout(&self, timeout: Option<Duration>) {
        self.socket.set_read_timeout(timeout);
        self.socket.set_write_timeout(timeout);
    }

    /// Without blocking, a call that would wait fails with `WouldBlock`.
    pub fn set_blocking(&self, is_blocking: bool) {
        self.is_blocking.set(is_blocking);
    }

    pub fn is_blocking(&self) -> bool {
        self.is_blocking.get()
    }

    /// For its addresses and options, and for `shutdown`.
    pub fn socket(&self) -> &Socket {
        self.socket.get_ref()
    }

    pub fn pollable(&self) -> &Pollable<Socket> {
        &self.socket
    }

    pub fn cipher(&self) -> Option<Rc<dyn Cipher>> {
        self.cipher.borrow().clone()
    }

    /// Closes the former one, if any.
    pub fn set_cipher(&self, cipher: Option<Rc<dyn Cipher>>) {
        self.cipher.replace(cipher).inspect(|former| former.close(self.socket()));
    }

    /// Calls `operation` on the socket until it does not fail with `WouldBlock`; just once if not blocking.
    pub fn io<R>(&self, interest: Interest, mut operation: impl FnMut(&Socket) -> io::Result<R>) -> io::Result<R> {
        if self.is_blocking.get() { self.socket.io(interest, operation) } else { operation(self.socket()) }
    }

    /// Whether a read would give data, the end or an error at once. A connection that should be idle is then of no
    /// more use. It never waits.
    pub fn is_readable(&self) -> bool {
        match self.cipher() {
            Some(cipher) => cipher.is_readable(self.socket()),
            None => !self.peek().is_err_and(|error| error.kind() == ErrorKind::WouldBlock),
        }
    }

    /// Whether the peer has hung up and everything it sent has been read. It never waits.
    pub fn is_at_end(&self) -> bool {
        match self.cipher() {
            Some(cipher) => cipher.is_readable(self.socket()) && !cipher.has_unread(),
            None => self.peek().map_or_else(|error| error.kind() != ErrorKind::WouldBlock, |len| len == 0),
        }
    }

    fn peek(&self) -> io::Result<usize> {
        self.socket().peek(&mut [MaybeUninit::uninit()])
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.set_cipher(None);
    }
}

impl AsFd for Connection {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Read for &Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.cipher() {
            Some(cipher) if cipher.has_unread() => cipher.read(self.socket(), buffer),
            Some(cipher) => self.io(Interest::Read, |socket| cipher.read(socket, buffer)),
            None if self.is_blocking.get() => self.socket.read_with(buffer.len(), |socket| receive(socket, buffer)),
            None => receive(self.socket(), buffer),
        }
    }
}

impl Write for &Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.cipher() {
            Some(cipher) => self.io(Interest::Write, |socket| cipher.write(socket, bytes)),
            None => self.io(Interest::Write, |socket| send(socket, bytes)),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
