//! Moves bytes between rustls and a socket.

use std::cell::{Ref, RefCell};
use std::io::{self, ErrorKind, Read, Write};
use std::rc::Rc;

use tine_connections::{Cipher, Connection, Interest, Socket, send};

use crate::failure;

/// The most that one write encrypts: less than rustls will hold.
const WRITE_SIZE: usize = 48 << 10;

pub struct Session(RefCell<State>);

struct State {
    tls: rustls::Connection,
    /// What a write has encrypted but could not send. The caller has been told that it would block, and offers it again.
    unconfirmed: Vec<u8>,
    unread: usize,
    has_ended: bool,
    /// Met while looking ahead, and kept for the read that gets there.
    error: Option<io::Error>,
}

impl Session {
    pub(crate) fn new(tls: rustls::Connection) -> Rc<Session> {
        Rc::new(Session(RefCell::new(State { tls, unconfirmed: Vec::new(), unread: 0, has_ended: false, error: None })))
    }

    /// Shakes hands and becomes the connection's cipher. If the connection is not blocking, call it again after
    /// `WouldBlock`.
    pub fn establish(self: Rc<Self>, connection: &Connection) -> io::Result<()> {
        loop {
            connection.io(Interest::Write, |socket| self.0.borrow_mut().send_all(socket))?;
            if !self.details().is_handshaking() {
                connection.set_cipher(Some(self));
                return Ok(());
            }
            if self.0.borrow().has_ended {
                return Err(io::Error::new(ErrorKind::UnexpectedEof, "the peer hung up during the TLS handshake"));
            }
            connection.io(Interest::Read, |socket| self.0.borrow_mut().receive(socket))?;
        }
    }

    /// The version, cipher suite and certificates. Let go of it before the connection is next used.
    pub fn details(&self) -> Ref<'_, rustls::CommonState> {
        Ref::map(self.0.borrow(), |state| &*state.tls)
    }
}

struct Sender<'a>(&'a Socket);

impl Write for Sender<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        send(self.0, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl State {
    fn send_all(&mut self, socket: &Socket) -> io::Result<()> {
        while self.tls.wants_write() {
            self.tls.write_tls(&mut Sender(socket))?;
        }
        Ok(())
    }

    fn receive(&mut self, mut socket: &Socket) -> io::Result<()> {
        let len = self.tls.read_tls(&mut socket)?;
        let state = self.tls.process_new_packets().map_err(|error| {
            // The alert that tells the peer why.
            _ = self.send_all(socket);
            failure(error)
        })?;
        self.unread = state.plaintext_bytes_to_read();
        self.has_ended = len == 0 || state.peer_has_closed();
        Ok(())
    }

    fn fill(&mut self, socket: &Socket) -> io::Result<()> {
        while self.unread == 0 && !self.has_ended {
            self.error.take().map_or_else(|| self.receive(socket), Err)?;
        }
        Ok(())
    }
}

impl Cipher for Session {
    /// A peer that hangs up without TLS's goodbye gives `UnexpectedEof`, since the data may have been cut short.
    fn read(&self, socket: &Socket, buffer: &mut [u8]) -> io::Result<usize> {
        let state = &mut *self.0.borrow_mut();
        state.fill(socket)?;
        state.tls.reader().read(buffer).inspect(|len| state.unread -= len)
    }

    fn write(&self, socket: &Socket, bytes: &[u8]) -> io::Result<usize> {
        let state = &mut *self.0.borrow_mut();
        state.send_all(socket)?;
        let earlier = std::mem::take(&mut state.unconfirmed);
        let len = earlier.len().min(bytes.len());
        if len > 0 && earlier[..len] == bytes[..len] {
            state.unconfirmed = earlier[len..].to_vec();
            return Ok(len);
        }
        let len = state.tls.writer().write(&bytes[..bytes.len().min(WRITE_SIZE)])?;
        state.send_all(socket).inspect_err(|_| state.unconfirmed = bytes[..len].to_vec()).map(|()| len)
    }

    fn is_readable(&self, socket: &Socket) -> bool {
        let state = &mut *self.0.borrow_mut();
        match state.fill(socket) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            Err(error) => state.error = Some(error),
            Ok(()) => {}
        }
        true
    }

    fn has_unread(&self) -> bool {
        self.0.borrow().unread > 0
    }

    fn close(&self, socket: &Socket) {
        let state = &mut *self.0.borrow_mut();
        state.tls.send_close_notify();
        _ = state.send_all(socket);
    }
}
