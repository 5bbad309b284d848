//! A buffered stream over a file, memory, the output or a directory listing.

use std::cell::{Cell, RefCell};
use std::fs::{File, OpenOptions};
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::BorrowedFd;

use super::{as_path, describe};
use crate::library::strings::encode::{base64_decode, rawurldecode};
use crate::library::strings::find;
use crate::library::{notice, resource_argument};
use crate::{Context, Native, Resource, Result, Str, Value};

const CHUNK: usize = 8192;

pub(super) enum Backend {
    File(File),
    Memory(Cursor<Vec<u8>>),
    /// `php://output`
    Output,
    Directory(Vec<Str>),
}

pub(super) struct Stream {
    pub(super) backend: Backend,
    pub(super) uri: Str,
    pub(super) mode: Str,
    /// Not a regular file: it may block, and share a terminal or pipe with the output.
    pub(super) interactive: bool,
    /// The file is deleted when the stream is closed.
    pub(super) temporary: bool,
    /// Read ahead: the bytes from `start` on have not been handed out.
    buffer: Vec<u8>,
    start: usize,
    pub(super) position: u64,
    at_end: bool,
}

/// The resource; `None` once it is closed.
pub(super) struct Handle(pub(super) RefCell<Option<Stream>>);

impl Native for Handle {
    fn type_name(&self) -> &'static str {
        if self.0.borrow().is_some() { "stream" } else { Resource::CLOSED }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if self.temporary {
            let _ = std::fs::remove_file(as_path(&self.uri));
        }
    }
}

/// How many resources have been made, beyond the three standard streams and the default context.
#[derive(Default)]
struct Made(Cell<u32>);

pub(super) fn new_resource(cx: &Context, native: impl Native) -> Value {
    let made = &cx.state::<Made>().0;
    made.set(made.get().wrapping_add(1));
    Resource::with_id(made.get().wrapping_add(4), Box::new(native)).into()
}

/// Runs `action`, which must not run user code, on the open stream that is argument 1.
pub(super) fn with_stream<T>(cx: &Context, stream: &Value, action: impl FnOnce(&mut Stream) -> T) -> Result<T> {
    let handle = resource_argument(cx, 1, stream)?.downcast::<Handle>();
    let result = handle.and_then(|handle| {
        handle.0.borrow_mut().as_mut().map(|stream| {
            if stream.interactive {
                cx.flush_output();
            }
            action(stream)
        })
    });
    result.ok_or_else(|| cx.argument_error("TypeError", 1, "must be an open stream resource"))
}

/// Reports a failed read or write of `size` bytes.
pub(super) fn checked<T>(cx: &Context, verb: &str, size: usize, outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Ok(result) => Ok(Some(result)),
        Err(error) => {
            let number = error.raw_os_error().unwrap_or(libc::EBADF);
            notice(cx, format_args!("{verb} of {size} bytes failed with errno={number} {}", describe(&error)))
                .map(|()| None)
        }
    }
}

/// [`with_stream`] for reading; `None` after a failure.
pub(super) fn reading<T>(
    cx: &Context,
    stream: &Value,
    read: impl FnOnce(&mut Stream) -> io::Result<T>,
) -> Result<Option<T>> {
    checked(cx, "Read", CHUNK, with_stream(cx, stream, read)?)
}

/// Writes everything; the count, or false.
pub(super) fn write_to(cx: &Context, stream: &Value, bytes: &[u8]) -> Result<Value> {
    let outcome =
        with_stream(cx, stream, |stream| (!matches!(stream.backend, Backend::Output)).then(|| stream.write(bytes)))?;
    let written = match outcome {
        Some(outcome) => checked(cx, "Write", bytes.len(), outcome)?,
        None => Some(cx.echo(bytes)?),
    };
    Ok(Value::or_false(written.map(|()| bytes.len())))
}

impl Stream {
    pub(super) fn new(backend: Backend, uri: &[u8], mode: &[u8]) -> Stream {
        let interactive = matches!(&backend, Backend::File(file) if uri.starts_with(b"php:") || !file.metadata().is_ok_and(|data| data.is_file()));
        Stream {
            backend,
            uri: uri.into(),
            mode: mode.into(),
            interactive,
            temporary: false,
            buffer: Vec::new(),
            start: 0,
            position: 0,
            at_end: false,
        }
    }

    pub(super) fn open(uri: &[u8], mode: &[u8]) -> io::Result<Stream> {
        let memory = |bytes: Vec<u8>| Backend::Memory(Cursor::new(bytes));
        let memory_mode: &[u8] = if mode.contains(&b'a') {
            b"a+b"
        } else if mode.iter().any(|byte| b"w+".contains(byte)) {
            b"w+b"
        } else {
            b"rb"
        };
        let standard = |descriptor| {
            // SAFETY: the standard descriptors stay open for the life of the process.
            let copy = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
            Ok(Stream::new(Backend::File(copy.into()), uri, mode))
        };
        match uri {
            b"php://stdin" => standard(0),
            b"php://stdout" => standard(1),
            b"php://stderr" => standard(2),
            b"php://output" => Ok(Stream::new(Backend::Output, uri, b"wb")),
            b"php://input" => Ok(Stream::new(memory(Vec::new()), uri, b"rb")),
            _ if uri == b"php://memory" || uri.starts_with(b"php://temp") => {
                Ok(Stream::new(memory(Vec::new()), uri, memory_mode))
            }
            _ if uri.starts_with(b"data:") => {
                let comma = find(uri, b",").ok_or_else(|| io::Error::other("rfc2397: no comma in URL"))?;
                let data = Str::new(&uri[comma + 1..]);
                let data = if uri[..comma].ends_with(b";base64") {
                    base64_decode(&data, true).into_str().ok()
                } else {
                    Some(rawurldecode(&data))
                };
                Ok(Stream::new(
                    memory(data.ok_or_else(|| io::Error::other("rfc2397: unable to decode"))?.to_vec()),
                    uri,
                    b"rb",
                ))
            }
            _ if find(uri, b"://").is_some_and(|end| uri[..end].iter().all(u8::is_ascii_alphanumeric))
                && !uri.starts_with(b"file://") =>
            {
                Err(io::Error::other("Tine does not support this wrapper"))
            }
            _ => Stream::open_file(uri, mode),
        }
    }

    fn open_file(uri: &[u8], mode: &[u8]) -> io::Result<Stream> {
        let kind = mode
            .first()
            .copied()
            .filter(|kind| b"rwaxc".contains(kind))
            .ok_or_else(|| io::Error::from_raw_os_error(libc::EINVAL))?;
        let both = mode.contains(&b'+');
        let mut options = OpenOptions::new();
        options.read(kind == b'r' || both).write(kind != b'r' || both).append(kind == b'a');
        options.create(kind != b'r').truncate(kind == b'w').create_new(kind == b'x');
        Ok(Stream::new(Backend::File(options.open(as_path(uri))?), uri, mode))
    }

    pub(super) fn unread(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at_end && self.unread().is_empty()
    }

    /// Reads more into the buffer; false at the end.
    fn fill(&mut self, wanted: usize) -> io::Result<bool> {
        self.buffer.drain(..std::mem::take(&mut self.start));
        let len = self.buffer.len();
        self.buffer.resize(len + wanted.clamp(CHUNK, len.max(1 << 16)), 0);
        let outcome = loop {
            match &mut self.backend {
                Backend::File(file) => match file.read(&mut self.buffer[len..]) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    outcome => break outcome,
                },
                Backend::Memory(memory) => break memory.read(&mut self.buffer[len..]),
                _ => break Ok(0),
            }
        };
        self.buffer.truncate(len + outcome.as_ref().unwrap_or(&0));
        let outcome = outcome
            .map(Some)
            .or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(None) } else { Err(error) })?;
        self.at_end = outcome == Some(0);
        Ok(self.buffer.len() > len)
    }

    fn take(&mut self, len: usize) -> Str {
        let taken = Str::new(&self.unread()[..len]);
        self.start += len;
        self.position += len as u64;
        taken
    }

    /// Up to `limit` bytes. Unless `fully`, an interactive stream gives what it has.
    pub(super) fn read(&mut self, limit: usize, fully: bool) -> io::Result<Str> {
        let mut out = Str::empty();
        while out.len() < limit && (!self.unread().is_empty() || self.fill(limit - out.len())?) {
            let piece = self.take(self.unread().len().min(limit - out.len()));
            if out.is_empty() {
                out = piece
            } else {
                out.append(&piece)
            }
            if self.interactive && !fully {
                break;
            }
        }
        Ok(out)
    }

    /// Up to and with the next `ending`, but at most `limit` bytes; `None` at the end.
    pub(super) fn read_through(&mut self, ending: &[u8], limit: usize) -> io::Result<Option<Str>> {
        let mut searched = 0;
        let len = loop {
            let window = &self.unread()[..self.unread().len().min(limit)];
            if let Some(at) = find(&window[searched..], ending).filter(|_| !ending.is_empty()) {
                break searched + at + ending.len();
            }
            let len = window.len();
            searched = len.saturating_sub(ending.len());
            if len == limit || !self.fill(0)? {
                break len;
            }
        };
        Ok((len > 0).then(|| self.take(len)))
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        if !self.unread().is_empty() && !self.interactive {
            self.seek(SeekFrom::Start(self.position))?;
        }
        match &mut self.backend {
            Backend::File(file) => file.write_all(bytes)?,
            Backend::Memory(memory) if self.mode.starts_with(b"a") => memory.get_mut().extend(bytes),
            Backend::Memory(memory) if self.mode.starts_with(b"w") => memory.write_all(bytes)?,
            _ => return Err(io::Error::from_raw_os_error(libc::EBADF)),
        }
        self.position += bytes.len() as u64;
        Ok(())
    }

    pub(super) fn seek(&mut self, target: SeekFrom) -> io::Result<()> {
        self.position = match &mut self.backend {
            Backend::File(file) => file.seek(target)?,
            Backend::Memory(memory) => memory.seek(target)?,
            Backend::Directory(_) => 0,
            Backend::Output => return Err(ErrorKind::Unsupported.into()),
        };
        self.buffer.clear();
        (self.start, self.at_end) = (0, false);
        Ok(())
    }

    pub(super) fn file(&self) -> Option<&File> {
        if let Backend::File(file) = &self.backend { Some(file) } else { None }
    }

    pub(super) fn into_value(self, cx: &Context) -> Value {
        new_resource(cx, Handle(RefCell::new(Some(self))))
    }
}
