//! One HTTP request and its response, as the script sees them.

use std::cell::{Cell, RefCell};
use std::io::{self, IoSlice};
use std::rc::Rc;

use http::StatusCode;
use tine_runtime::library::response::Response;
use tine_runtime::{Context, Result};

use super::connection::{Body, Connection};
use super::head::Head;
use super::response::{self, push_number};
use crate::config::Protocol;
use crate::input::Uploads;
use crate::log::Line;
use crate::request::Exchange;

/// A shorter body is copied behind its head, which is cheaper than a vectored write.
const SHORT_BODY: usize = 4096;

/// How the rest of the body is sent.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sending {
    /// The head has not been made.
    NotYet,
    /// This many bytes are owed.
    Counted(usize),
    Chunked,
    UntilClose,
    /// The response has no body.
    Nothing,
}

pub struct Http {
    pub(super) connection: Rc<Connection>,
    pub head: Head,
    pub(super) body: Body,
    pub uploads: Uploads,
    /// The client has gone, or reads too slowly.
    is_aborted: Cell<bool>,
    sending: Cell<Sending>,
    status: Cell<u16>,
    body_size: Cell<usize>,
    keeps_alive: Cell<bool>,
    /// The end of the response, in two parts, for the connection's fork to send.
    rest: RefCell<Option<[Vec<u8>; 2]>>,
}

impl Http {
    pub(super) fn new(connection: Rc<Connection>, head: Head, body: Body) -> Http {
        let (uploads, is_aborted, body_size, keeps_alive, rest) = Default::default();
        let (sending, status) = (Cell::new(Sending::NotYet), Cell::new(500));
        Http { connection, head, body, uploads, is_aborted, sending, status, body_size, keeps_alive, rest }
    }

    pub(super) fn status(&self) -> u16 {
        self.status.get()
    }

    pub(super) fn body_size(&self) -> usize {
        self.body_size.get()
    }

    /// Gives whether the connection can take another request.
    pub(super) fn send_rest(&self) -> io::Result<bool> {
        match self.rest.take() {
            _ if self.is_aborted.get() => Ok(false),
            Some([first, second]) => self.connection.send(&first, &second).map(|()| self.keeps_alive.get()),
            None if self.sending.get() != Sending::NotYet => Ok(false),
            None => self
                .connection
                .send(&response::plain(StatusCode::INTERNAL_SERVER_ERROR, "", false), &[])
                .map(|()| false),
        }
    }

    /// `whole` is the size of the body, if that is known.
    fn push_head(&self, cx: &Context, out: &mut Vec<u8>, whole: Option<usize>) {
        let wishes = response::push_head(cx, out);
        let (is_head, is_empty) = (self.head.method() == b"HEAD", matches!(wishes.status, 204 | 304));
        let length = if is_head { wishes.length.or(whole) } else { whole.or(wishes.length) };
        if let Some(length) = length.filter(|_| !is_empty) {
            out.extend_from_slice(b"Content-Length: ");
            push_number(out, length);
            out.extend_from_slice(b"\r\n");
        }
        let sending = match length {
            _ if is_head || is_empty => Sending::Nothing,
            Some(length) => Sending::Counted(length),
            None if self.head.is_old => Sending::UntilClose,
            None => Sending::Chunked,
        };
        if sending == Sending::Chunked {
            out.extend_from_slice(b"Transfer-Encoding: chunked\r\n");
        }
        let closes = wishes.closes || sending == Sending::UntilClose || self.connection.worker.stopping.get().is_some();
        self.keeps_alive.set(self.head.keeps_alive && !closes);
        out.extend_from_slice(match self.keeps_alive.get() {
            false => b"Connection: close\r\n\r\n",
            true if self.head.is_old => b"Connection: keep-alive\r\n\r\n",
            true => b"\r\n",
        });
        self.sending.set(sending);
        self.status.set(wishes.status);
    }

    /// Writes what goes before `size` bytes of the body. Gives how many of them to send, and what goes after them.
    fn frame(&self, cx: &Context, out: &mut Vec<u8>, size: usize, is_last: bool) -> (usize, &'static [u8]) {
        if self.sending.get() == Sending::NotYet {
            self.push_head(cx, out, is_last.then_some(size));
        }
        let (size, after): (usize, &[u8]) = match self.sending.get() {
            Sending::Counted(owed) => {
                self.sending.set(Sending::Counted(owed.saturating_sub(size)));
                (size.min(owed), b"")
            }
            Sending::Chunked if size > 0 => {
                out.extend_from_slice(format!("{size:x}\r\n").as_bytes());
                (size, b"\r\n")
            }
            Sending::UntilClose => (size, b""),
            _ => (0, b""),
        };
        self.body_size.update(|total| total + size);
        (size, after)
    }
}

impl Exchange for Http {
    const PROTOCOL: Protocol = Protocol::Http;

    fn prepare(&self, cx: &Context) -> Result<()> {
        let response = cx.state::<Response>();
        response.is_served.set(true);
        response.status.set(200);
        self.set_superglobals(cx)
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> io::Result<()> {
        let mut before = Vec::new();
        let (size, after) = self.frame(cx, &mut before, bytes.len(), false);
        let mut parts = [&before[..], &bytes[..size], after].map(IoSlice::new);
        let sent = match self.is_aborted.get() {
            true => Err(io::ErrorKind::BrokenPipe.into()),
            false => cx.waiting_alone(|| self.connection.send_by(&mut parts, cx.deadline())),
        };
        self.is_aborted.set(sent.is_err());
        sent.or_else(|error| if cx.ini_flag("ignore_user_abort") { Ok(()) } else { Err(error) })
    }

    fn finish(&self, cx: &Context, mut rest: Vec<u8>) {
        let was_started = self.sending.get() != Sending::NotYet;
        let mut first = Vec::with_capacity(256 + if rest.len() < SHORT_BODY { rest.len() } else { 0 });
        let (size, after) = self.frame(cx, &mut first, rest.len(), true);
        rest.truncate(size);
        rest.extend_from_slice(after);
        match self.sending.get() {
            // The status has gone, so only a missing end can tell the client that the script failed.
            Sending::Chunked if was_started && cx.has_failed() => self.keeps_alive.set(false),
            Sending::Chunked => rest.extend_from_slice(b"0\r\n\r\n"),
            Sending::Counted(1..) => self.keeps_alive.set(false),
            _ => {}
        }
        if rest.len() < SHORT_BODY {
            first.append(&mut rest);
        }
        self.rest.replace(Some([first, rest]));
    }

    fn input(&self) -> &[u8] {
        if self.form_boundary().is_some() { &[] } else { &self.body.bytes }
    }

    fn is_aborted(&self) -> bool {
        self.is_aborted.get()
    }

    fn describe(&self, line: Line) -> Line {
        // The query may hold secrets.
        line.text("method", self.head.method()).text("path", self.head.path()).text("client", &*self.client())
    }
}
