//! Reading and writing a connection, within the limits on size and time.

use std::io::{self, IoSlice, Read, Write};
use std::net::{Shutdown, SocketAddr};
use std::time::{Duration, Instant};

use http::StatusCode;
use tine_fibers::Pollable;
use tine_fibers::net::{TcpStream, UnixStream};
use tine_rpc_server::Accepted;

use super::Refusal;
use super::chunked::Decoder;
use super::head::{Framing, Head};
use crate::worker::Worker;

/// A client has the client timeout for each piece of this size.
const PIECE: usize = 64 << 10;
const FIRST_BUFFER: usize = 2048;
/// How long a worker that stops waits for the next request on a connection. Closing at once would lose one that is on
/// its way.
const PARTING: Duration = Duration::from_secs(1);

enum Stream {
    Tcp(TcpStream),
    Unix(UnixStream),
}

macro_rules! either {
    ($stream:expr, $name:pat => $body:expr) => {
        match $stream {
            Stream::Tcp($name) => $body,
            Stream::Unix($name) => $body,
        }
    };
}

/// An address, with the text of its two parts.
pub struct End {
    pub address: SocketAddr,
    pub ip: String,
    pub port: String,
}

impl From<SocketAddr> for End {
    fn from(address: SocketAddr) -> End {
        End { address, ip: address.ip().to_canonical().to_string(), port: address.port().to_string() }
    }
}

pub struct Connection {
    pub worker: &'static Worker,
    stream: Stream,
    /// The client's and the server's; `None` for a Unix socket.
    pub ends: Option<[End; 2]>,
}

impl Connection {
    pub fn new(worker: &'static Worker, accepted: Accepted) -> io::Result<Connection> {
        let (stream, ends) = match accepted {
            Accepted::Tcp(stream) => {
                stream.set_nodelay(true)?;
                stream.set_nonblocking(true)?;
                let ends = [stream.peer_addr()?.into(), stream.local_addr()?.into()];
                (Stream::Tcp(Pollable::from_nonblocking(stream, true)), Some(ends))
            }
            Accepted::Unix(stream) => {
                stream.set_nonblocking(true)?;
                (Stream::Unix(Pollable::from_nonblocking(stream, true)), None)
            }
        };
        worker.place.connections.add(1);
        Ok(Connection { worker, stream, ends })
    }

    fn read(&self, buffer: &mut [u8], deadline: Instant) -> io::Result<usize> {
        either!(&self.stream, stream => {
            stream.set_read_deadline(Some(deadline));
            { stream }.read(buffer)
        })
    }

    pub fn send(&self, first: &[u8], second: &[u8]) -> io::Result<()> {
        self.send_by(&mut [IoSlice::new(first), IoSlice::new(second)], None)
    }

    pub fn send_by(&self, mut parts: &mut [IoSlice<'_>], limit: Option<Instant>) -> io::Result<()> {
        let _held = Buffered::new(self.worker, parts.iter().map(|part| part.len()).sum());
        let mut pace = Pace::new(self.worker);
        IoSlice::advance_slices(&mut parts, 0);
        while !parts.is_empty() {
            let written = either!(&self.stream, stream => {
                stream.set_write_deadline(limit.into_iter().chain([pace.deadline]).min());
                let is_single = parts[1..].iter().all(|part| part.is_empty());
                if is_single { { stream }.write(&parts[0]) } else { { stream }.write_vectored(parts) }
            })?;
            pace.advance(written);
            IoSlice::advance_slices(&mut parts, written);
        }
        Ok(())
    }

    /// With `lingers`, reads on for a while: closing with unread input would destroy the response on its way.
    pub fn close(&self, lingers: bool) {
        _ = either!(&self.stream, stream => stream.shutdown(Shutdown::Write));
        let deadline = Instant::now() + PARTING;
        while lingers && Instant::now() < deadline && self.read(&mut [0; 4096], deadline).is_ok_and(|count| count > 0) {
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.place.connections.add(-1);
    }
}

/// A deadline that moves on with each piece transferred, so that a trickle does not hold a connection.
struct Pace {
    timeout: Duration,
    deadline: Instant,
    transferred: usize,
}

impl Pace {
    fn new(worker: &Worker) -> Pace {
        let timeout = worker.config.client_timeout;
        Pace { timeout, deadline: Instant::now() + timeout, transferred: 0 }
    }

    fn advance(&mut self, count: usize) {
        self.transferred += count;
        if self.transferred >= PIECE {
            (self.deadline, self.transferred) = (Instant::now() + self.timeout, 0);
        }
    }
}

/// Bytes that count towards the worker's limit.
struct Buffered(&'static Worker, usize);

impl Buffered {
    fn new(worker: &'static Worker, size: usize) -> Buffered {
        worker.buffered.update(|total| total + size);
        Buffered(worker, size)
    }
}

impl Drop for Buffered {
    fn drop(&mut self) {
        self.0.buffered.update(|total| total - self.1);
    }
}

pub struct Body {
    pub bytes: Vec<u8>,
    held: Buffered,
}

/// What has been read and not yet used.
#[derive(Default)]
pub struct Input {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl Input {
    fn unused(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn has_more(&self) -> bool {
        self.start < self.end
    }

    /// Reads more, with room for at least `room` bytes.
    fn fill(&mut self, connection: &Connection, room: usize, deadline: Instant) -> Result<usize, Refusal> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        self.buffer.resize(self.buffer.len().max(self.end + room), 0);
        match connection.read(&mut self.buffer[self.end..], deadline) {
            Ok(count @ 1..) => {
                self.end += count;
                Ok(count)
            }
            Err(error) if error.kind() == io::ErrorKind::TimedOut => Err(Some(StatusCode::REQUEST_TIMEOUT)),
            _ => Err(None),
        }
    }

    fn wait_for_request(&mut self, connection: &Connection) -> Result<(), Refusal> {
        if self.buffer.len() > 4 * FIRST_BUFFER {
            *self = Input::default();
        }
        let (worker, since) = (connection.worker, Instant::now());
        let mut now = since;
        loop {
            let parting = worker.stopping.get().map(|stop| stop.max(since) + PARTING);
            let end = parting.into_iter().fold(since + worker.config.keep_alive, Instant::min);
            match self.fill(connection, FIRST_BUFFER, end.min(now + PARTING)) {
                Ok(_) => return Ok(()),
                Err(Some(_)) if now + PARTING < end => now = Instant::now(),
                Err(_) => return Err(None),
            }
        }
    }

    pub fn read_head(&mut self, connection: &Connection, head: &mut Head) -> Result<(), Refusal> {
        if !self.has_more() {
            self.wait_for_request(connection)?;
        }
        let (config, mut deadline, mut seen) = (connection.worker.config, None, 0usize);
        loop {
            let text = &self.unused()[..self.unused().len().min(config.max_head)];
            // Parsing again for every byte that trickles in would take quadratic time.
            let may_be_whole = seen == 0 || text[seen - 1..].contains(&b'\n');
            if let Some(length) = if may_be_whole { head.parse(text)? } else { None } {
                self.start += length;
                return Ok(());
            }
            if text.len() == config.max_head {
                let has_line = text.contains(&b'\n');
                return Err(Some(if has_line {
                    StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE
                } else {
                    StatusCode::URI_TOO_LONG
                }));
            }
            seen = text.len();
            let deadline = *deadline.get_or_insert_with(|| Instant::now() + config.client_timeout);
            self.fill(connection, seen.max(FIRST_BUFFER), deadline)?;
        }
    }

    pub fn read_body(&mut self, connection: &Connection, head: &Head) -> Result<Body, Refusal> {
        let (worker, limit) = (connection.worker, connection.worker.config.max_body);
        let mut body = Body { bytes: Vec::new(), held: Buffered::new(worker, 0) };
        let length = match head.framing {
            Framing::None | Framing::Length(0) => return Ok(body),
            Framing::Length(length) if length > limit => return Err(Some(StatusCode::PAYLOAD_TOO_LARGE)),
            Framing::Length(length) => Some(length),
            Framing::Chunked => None,
        };
        if head.expects_continue && !self.has_more() {
            connection.send(b"HTTP/1.1 100 Continue\r\n\r\n", &[]).map_err(|_| None)?;
        }
        let (mut decoder, mut pace) = (Decoder::default(), Pace::new(worker));
        loop {
            self.start += match length {
                Some(length) => {
                    let data = &self.unused()[..self.unused().len().min(length - body.bytes.len())];
                    body.bytes.extend_from_slice(data);
                    data.len()
                }
                None => decoder.decode(self.unused(), &mut body.bytes, limit)?,
            };
            body.held = Buffered::new(worker, body.bytes.len());
            if decoder.is_done() || length == Some(body.bytes.len()) {
                return Ok(body);
            }
            if worker.buffered.get() > worker.config.max_buffered {
                worker.place.overloads.add(1);
                return Err(Some(StatusCode::SERVICE_UNAVAILABLE));
            }
            pace.advance(self.fill(connection, body.bytes.len().clamp(FIRST_BUFFER, PIECE), pace.deadline)?);
        }
    }
}
