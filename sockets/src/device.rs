//! A socket under a stream.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::rc::Rc;
use std::time::Duration;

use tine_connections::{Connection, error_number, reason};
use tine_runtime::library::files::device::{Device, Fault, Io, Request};
use tine_runtime::library::files::status::Status;
use tine_runtime::library::files::stream::{Pace, Stream, stream_argument};
use tine_runtime::library::notice;
use tine_runtime::{Arr, Context, Result, Value};

use crate::address::Transport;
use crate::crypto::Crypto;
use crate::waiting;

pub struct SocketDevice {
    pub connection: Connection,
    /// The name that it was opened with.
    pub host: String,
    pub(crate) transport: Transport,
    pub(crate) is_listening: bool,
    /// A TLS handshake that would have blocked.
    pub handshake: RefCell<Option<Rc<dyn Any>>>,
    timeout: Cell<Option<Duration>>,
    has_timed_out: Cell<bool>,
    has_ended: Cell<bool>,
    is_being_read: Cell<bool>,
    /// A reply may be on its way that no fork will read, and that the next request would take for its own.
    is_out_of_step: Cell<bool>,
    waits: Cell<u32>,
}

impl SocketDevice {
    pub(crate) fn new(cx: &Context, connection: Connection, transport: Transport, host: String) -> SocketDevice {
        let timeout = crate::timeout(cx, None);
        connection.set_timeout(timeout);
        SocketDevice {
            connection,
            host,
            transport,
            is_listening: false,
            handshake: RefCell::default(),
            timeout: timeout.into(),
            has_timed_out: false.into(),
            has_ended: false.into(),
            is_being_read: false.into(),
            is_out_of_step: false.into(),
            waits: 0.into(),
        }
    }

    pub(crate) fn into_stream(self, cx: &Context, label: &'static str, uri: &[u8], context: Value) -> Value {
        let stream = Stream::new(Rc::new(self), ["", label], Pace::Interactive, uri, b"r+");
        stream.set_context(context);
        stream.into_value(cx)
    }

    /// The socket of the stream that is argument 1, if it has one.
    pub fn of(cx: &Context, stream: &Value) -> Result<Option<Rc<SocketDevice>>> {
        Ok(stream_argument(cx, 1, stream)?.device().and_then(|device| (device as Rc<dyn Any>).downcast().ok()))
    }

    /// Runs I/O on the connection, which `fclose` in another fork ends.
    pub fn waiting<T>(&self, cx: &Context, action: impl FnOnce(&Connection) -> io::Result<T>) -> Result<io::Result<T>> {
        self.waits.update(|waits| waits + 1);
        let outcome = waiting(cx, || action(&self.connection));
        self.waits.update(|waits| waits - 1);
        if outcome.is_err() && self.is_conversation() {
            self.is_out_of_step.set(true);
            self.has_ended.set(true);
            _ = self.connection.socket().shutdown(Shutdown::Both);
        }
        outcome
    }

    /// Runs `action` with another timeout than the stream's.
    pub(crate) fn within<T>(&self, timeout: Option<Duration>, action: impl FnOnce() -> T) -> T {
        self.connection.set_timeout(None);
        let result = tine_fibers::with_timeout(timeout.unwrap_or(Duration::MAX), action);
        self.connection.set_timeout(self.timeout.get());
        result
    }

    fn is_conversation(&self) -> bool {
        !self.is_listening && !self.transport.has_datagrams
    }

    fn send(&self, cx: &Context, bytes: &[u8], sent: &mut usize) -> Result<io::Result<()>> {
        if self.is_out_of_step.get() {
            return Ok(Err(io::Error::from_raw_os_error(libc::EPIPE)));
        }
        self.waiting(cx, |mut connection| {
            while *sent < bytes.len() {
                *sent += connection.write(&bytes[*sent..])?;
            }
            Ok(())
        })
    }
}

impl Device for SocketDevice {
    fn read(&self, cx: &Context, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
        if self.is_out_of_step.get() && self.has_ended.get() {
            return Ok(true);
        }
        if self.is_conversation() && self.is_being_read.replace(true) {
            self.is_out_of_step.set(true);
            return Err(cx
                .error("Another fork is reading from this socket; give each fork a connection of its own")
                .into());
        }
        let len = into.len();
        into.resize(len + if self.transport.has_datagrams { 1 << 16 } else { wanted }, 0);
        let outcome = self.waiting(cx, |mut connection| connection.read(&mut into[len..]));
        self.is_being_read.set(false);
        into.truncate(len + if let Ok(Ok(count)) = outcome { count } else { 0 });
        let outcome = outcome?.map_err(|error| error.kind());
        self.has_timed_out.set(outcome == Err(ErrorKind::TimedOut));
        match outcome {
            Ok(0) | Err(ErrorKind::UnexpectedEof) if self.is_conversation() => self.has_ended.set(true),
            Ok(_) | Err(ErrorKind::WouldBlock) => {}
            Err(ErrorKind::TimedOut) => return Err(Fault::Quiet),
            Err(kind) => {
                self.has_ended.set(self.is_conversation());
                if kind == ErrorKind::InvalidData {
                    cx.warn_in_function("SSL operation failed: the peer sent an alert or damaged data")?;
                }
                return Err(Fault::Quiet);
            }
        }
        Ok(self.has_ended.get())
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        let mut sent = 0;
        match self.send(cx, bytes, &mut sent)? {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                self.has_timed_out.set(error.kind() == ErrorKind::TimedOut);
                let error = if self.has_timed_out.get() { io::Error::from_raw_os_error(libc::EAGAIN) } else { error };
                let (rest, number) = (bytes.len() - sent, error_number(&error));
                notice(cx, format_args!("Send of {rest} bytes failed with errno={number} {}", reason(&error)))?;
                if sent > 0 { Ok(sent) } else { Err(Fault::Quiet) }
            }
            _ => Ok(sent),
        }
    }

    fn control(&self, _: &Context, request: Request) -> Result<Value> {
        match request {
            Request::IsAtEnd => {
                return Ok((self.has_ended.get() || self.is_conversation() && self.connection.is_at_end()).into());
            }
            Request::Status => {
                let data =
                    self.connection.as_fd().try_clone_to_owned().and_then(|it| std::fs::File::from(it).metadata());
                return Ok(Value::or_false(data.ok().map(|data| Status::of(&data).array())));
            }
            Request::SetBlocking(enable) => self.connection.set_blocking(enable),
            Request::SetTimeout(seconds, microseconds) => {
                let whole = u64::try_from(seconds).ok().map(Duration::from_secs);
                self.timeout.set(whole.map(|whole| whole + Duration::from_micros(microseconds.max(0) as u64)));
                self.connection.set_timeout(self.timeout.get());
                self.has_timed_out.set(false);
            }
            Request::Close if self.waits.get() > 0 => _ = self.connection.socket().shutdown(Shutdown::Both),
            _ => return Ok(Value::NULL),
        }
        Ok(Value::TRUE)
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.connection.as_fd())
    }

    fn prepare_to_poll(&self) -> bool {
        // Failing that, the poll watches a copy.
        _ = self.connection.pollable().watch();
        self.connection.cipher().is_some_and(|cipher| cipher.has_unread())
    }

    fn describe(&self, cx: &Context, data: &mut Arr) -> Result<()> {
        let is_drained = std::mem::take(data).lookup("eof").is_some_and(Value::is_true);
        if let Some(details) = Crypto::linked(cx).and_then(|crypto| (crypto.describe)(&self.connection)) {
            data.put("crypto", details);
        }
        data.put("timed_out", self.has_timed_out.get());
        data.put("blocked", self.connection.is_blocking());
        data.put("eof", self.has_ended.get() && is_drained);
        Ok(())
    }
}
