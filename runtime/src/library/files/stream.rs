//! A stream: a read buffer and a position over a [`Device`].
//!
//! A device may wait or run user code, which may use or close the same stream. So all state is in cells, no borrow
//! lasts across a call of the device, and each call holds the device by a count of its own.

use std::cell::{Cell, RefCell};
use std::io::SeekFrom;
use std::rc::Rc;

use super::describe;
use super::device::{Device, Fault, Io, Request};
use crate::library::strings::find;
use crate::library::{notice, resource_argument};
use crate::{Context, Native, Resource, Result, Str, Throw, Value};

const CHUNK: usize = 8192;

/// How far `fread` goes for the bytes that it is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Until it has them all, as from a file.
    Whole,
    /// It reads one chunk at most.
    Chunked,
    /// It waits only if it has nothing. The output is flushed first, since the other side may be waiting for it.
    Interactive,
}

/// What `stream_get_meta_data` calls the wrapper (empty if there is none) and the kind of stream.
pub type Labels = [&'static str; 2];

pub struct Stream {
    /// `None` once it is closed.
    pub(super) device: RefCell<Option<Rc<dyn Device>>>,
    pub(super) labels: Labels,
    pub(super) pace: Pace,
    pub(super) uri: Str,
    pub(super) mode: Str,
    pub(super) context: RefCell<Value>,
    pub(super) position: Cell<u64>,
    pub(super) chunk_size: Cell<usize>,
    buffer: RefCell<Buffer>,
    at_end: Cell<bool>,
}

/// Read ahead: the bytes from `start` on have not been handed out.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    start: usize,
}

impl Native for Stream {
    fn type_name(&self) -> &'static str {
        if self.device.borrow().is_some() { "stream" } else { Resource::CLOSED }
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.context.borrow());
        self.device.borrow().iter().for_each(|device| device.trace(visit));
    }
}

/// How many resources have been made, beyond the three standard streams and the default context.
#[derive(Default)]
struct Made(Cell<u32>);

pub fn new_resource(cx: &Context, native: Box<dyn Native>) -> Value {
    let made = &cx.state::<Made>().0;
    made.set(made.get().wrapping_add(1));
    Resource::with_id(made.get().wrapping_add(4), native).into()
}

/// The open stream that is the argument at `position`.
pub fn stream_argument<'a>(cx: &Context, position: usize, value: &'a Value) -> Result<&'a Stream> {
    let stream = resource_argument(cx, position, value)?.downcast::<Stream>();
    let open = stream.filter(|stream| stream.device.borrow().is_some());
    open.ok_or_else(|| cx.argument_error("TypeError", position, "must be an open stream resource"))
}

/// Reports a failed read or write of `size` bytes.
pub(super) fn checked<T>(cx: &Context, verb: &str, size: usize, outcome: Io<T>) -> Result<Option<T>> {
    match outcome {
        Ok(result) => Ok(Some(result)),
        Err(Fault::Quiet) => Ok(None),
        Err(Fault::Thrown) => Err(Throw),
        Err(Fault::System(error)) => {
            let number = error.raw_os_error().unwrap_or(libc::EBADF);
            notice(cx, format_args!("{verb} of {size} bytes failed with errno={number} {}", describe(&error)))
                .map(|()| None)
        }
    }
}

/// Reads from the stream that is argument 1; `None` after a failure.
pub(super) fn reading<T>(cx: &Context, stream: &Value, read: impl FnOnce(&Stream) -> Io<T>) -> Result<Option<T>> {
    checked(cx, "Read", CHUNK, read(stream_argument(cx, 1, stream)?))
}

/// Writes to the stream that is argument 1; the count, or false.
pub(super) fn write_to(cx: &Context, stream: &Value, bytes: &[u8]) -> Result<Value> {
    checked(cx, "Write", bytes.len(), stream_argument(cx, 1, stream)?.write(cx, bytes)).map(Value::or_false)
}

impl Stream {
    pub fn new(device: Rc<dyn Device>, labels: Labels, pace: Pace, uri: &[u8], mode: &[u8]) -> Stream {
        Stream {
            device: RefCell::new(Some(device)),
            labels,
            pace,
            uri: uri.into(),
            mode: mode.into(),
            context: RefCell::new(Value::NULL),
            position: Cell::new(0),
            chunk_size: Cell::new(CHUNK),
            buffer: RefCell::default(),
            at_end: Cell::new(false),
        }
    }

    pub fn into_value(self, cx: &Context) -> Value {
        new_resource(cx, Box::new(self))
    }

    /// `None` once it is closed. Cast it to `Rc<dyn Any>` to get at a kind of your own.
    pub fn device(&self) -> Option<Rc<dyn Device>> {
        self.device.borrow().clone()
    }

    /// Its `stream_type`.
    pub fn kind(&self) -> &str {
        self.labels[1]
    }

    pub fn context(&self) -> Value {
        self.context.borrow().clone()
    }

    pub fn set_context(&self, context: Value) {
        self.context.replace(context);
    }

    /// Puts `device` on top, and gives a stream of the former one with what had been read ahead.
    pub fn cover(&self, device: Rc<dyn Device>) -> Stream {
        let below = Stream::new(device, self.labels, self.pace, &self.uri, &self.mode);
        below.device.swap(&self.device);
        below.buffer.swap(&self.buffer);
        below.at_end.swap(&self.at_end);
        below.position.set(self.position.get());
        below
    }

    fn ready_device(&self, cx: &Context) -> Io<Rc<dyn Device>> {
        if self.pace == Pace::Interactive {
            cx.flush_output();
        }
        self.device().ok_or(Fault::Quiet)
    }

    pub fn control(&self, cx: &Context, request: Request) -> Result<Value> {
        self.ready_device(cx).map_or(Ok(Value::NULL), |device| device.control(cx, request))
    }

    pub fn close(&self, cx: &Context) -> Result<()> {
        let closed = self.control(cx, Request::Close);
        self.device.take();
        self.buffer.take();
        cx.settle().and(closed).map(drop)
    }

    /// How many bytes have been read ahead.
    pub fn unread(&self) -> usize {
        let buffer = self.buffer.borrow();
        buffer.bytes.len() - buffer.start
    }

    pub(super) fn is_at_end(&self, cx: &Context) -> Result<bool> {
        if self.unread() > 0 {
            return Ok(false);
        }
        if !self.at_end.get() && self.pace != Pace::Whole {
            self.at_end.set(self.control(cx, Request::IsAtEnd)?.is_true());
        }
        Ok(self.at_end.get())
    }

    /// Reads more into the buffer; false if nothing came.
    fn fill(&self, cx: &Context, wanted: usize) -> Io<bool> {
        let device = self.ready_device(cx)?;
        // The buffer is taken out while the device has it; what another reader leaves meanwhile comes after it.
        let Buffer { mut bytes, start } = self.buffer.take();
        bytes.drain(..start);
        let len = bytes.len();
        let size =
            if self.pace == Pace::Chunked { self.chunk_size.get() } else { wanted.clamp(CHUNK, len.max(1 << 16)) };
        let outcome = device.read(cx, &mut bytes, size);
        let has_grown = bytes.len() > len;
        let other = self.buffer.take();
        bytes.extend_from_slice(&other.bytes[other.start..]);
        self.buffer.replace(Buffer { bytes, start: 0 });
        self.at_end.set(outcome?);
        Ok(has_grown)
    }

    /// Hands out up to `limit` bytes that have been read ahead.
    fn take<T>(&self, limit: usize, with: impl FnOnce(&[u8]) -> T) -> T {
        let buffer = &mut *self.buffer.borrow_mut();
        let (start, len) = (buffer.start, limit.min(buffer.bytes.len() - buffer.start));
        buffer.start += len;
        self.position.set(self.position.get() + len as u64);
        with(&buffer.bytes[start..start + len])
    }

    /// Up to `limit` bytes: at the stream's [`Pace`], unless `fully`.
    pub fn read(&self, cx: &Context, limit: usize, fully: bool) -> Io<Str> {
        let mut out = self.take(limit, Str::new);
        let is_enough = !fully && self.pace == Pace::Interactive && !out.is_empty();
        while out.len() < limit && !is_enough {
            match self.fill(cx, limit - out.len()) {
                Ok(true) => self.take(limit - out.len(), |piece| out.append(piece)),
                Err(Fault::Quiet) if !out.is_empty() => break,
                outcome => return outcome.map(|_| out),
            }
            if !fully && self.pace != Pace::Whole {
                break;
            }
        }
        Ok(out)
    }

    /// Up to and with the next `ending`, but at most `limit` bytes; `None` at the end.
    pub fn read_through(&self, cx: &Context, ending: &[u8], limit: usize) -> Io<Option<Str>> {
        let (len, _) = self.measure_through(cx, ending, limit)?;
        Ok((len > 0).then(|| self.take(len, Str::new)))
    }

    /// The same, but a part whose rest may yet come is left unread.
    pub fn read_record(&self, cx: &Context, ending: &[u8], limit: usize) -> Io<Option<Str>> {
        let (len, is_whole) = self.measure_through(cx, ending, limit)?;
        let may_grow = !is_whole && self.pace == Pace::Interactive && !self.at_end.get();
        Ok((len > 0 && !may_grow).then(|| self.take(len, Str::new)))
    }

    /// Reads ahead; how many bytes there are, and whether they reach the ending or the limit.
    fn measure_through(&self, cx: &Context, ending: &[u8], limit: usize) -> Io<(usize, bool)> {
        // Reading a line from these, PHP meets the end as soon as it is less than a chunk away.
        let looks_ahead = limit > 0 && !ending.is_empty() && matches!(self.labels[1], "TEMP" | "RFC2397");
        while looks_ahead && !self.at_end.get() && self.unread() < CHUNK && self.fill(cx, 0)? {}
        let mut searched = 0;
        loop {
            let buffer = self.buffer.borrow();
            let window = &buffer.bytes[buffer.start..];
            let (window, len) = (&window[..window.len().min(limit)], window.len().min(limit));
            if let Some(at) = find(&window[searched.min(len)..], ending).filter(|_| !ending.is_empty()) {
                return Ok((searched.min(len) + at + ending.len(), true));
            }
            drop(buffer);
            searched = len.saturating_sub(ending.len());
            // A file that has grown gives no more lines until a seek, or another kind of read.
            let stays_at_end =
                self.pace == Pace::Chunked || self.pace == Pace::Whole && self.kind() == "STDIO" && ending == b"\n";
            if len == limit || stays_at_end && self.at_end.get() {
                return Ok((len, len == limit));
            }
            match self.fill(cx, 0) {
                Ok(true) => {}
                // Another fork may have read meanwhile.
                Ok(false) | Err(Fault::Quiet) => return Ok((len.min(self.unread()), false)),
                Err(fault) => return Err(fault),
            }
        }
    }

    pub fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        if bytes.is_empty() {
            return Ok(0);
        }
        if self.unread() > 0 && self.pace != Pace::Interactive {
            self.seek(cx, SeekFrom::Start(self.position.get()))?;
        }
        let written = self.ready_device(cx)?.write(cx, bytes)?;
        self.position.set(self.position.get() + written as u64);
        Ok(written)
    }

    /// Whether it worked.
    pub fn seek(&self, cx: &Context, target: SeekFrom) -> Result<bool> {
        match self.ready_device(cx).and_then(|device| device.seek(cx, target)) {
            Ok(position) => self.position.set(position),
            Err(Fault::Thrown) => return Err(Throw),
            Err(_) => return Ok(false),
        }
        let buffer = &mut *self.buffer.borrow_mut();
        buffer.bytes.clear();
        buffer.start = 0;
        self.at_end.set(false);
        Ok(true)
    }

    /// Moves forwards without the device, if the place has been read ahead.
    pub(super) fn skip_to(&self, position: u64) -> bool {
        let distance = position.saturating_sub(self.position.get()) as usize;
        let is_near = (1..=self.unread()).contains(&distance);
        if is_near {
            self.take(distance, |_| ());
            self.at_end.set(self.at_end.get() && self.pace == Pace::Chunked && self.unread() > 0);
        }
        is_near
    }
}
