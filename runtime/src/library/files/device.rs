//! What a stream reads from and writes to. Other crates add kinds by implementing [`Device`].

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;
use std::time::Duration;

use super::handles::{LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN};
use super::status::{self, Status};
use crate::{Arr, Context, Result, Str, Throw, Value};

pub enum Fault {
    /// The function that met it reports it.
    System(io::Error),
    /// It has been reported, or needs no report.
    Quiet,
    /// An exception is pending.
    Thrown,
}

pub type Io<T> = std::result::Result<T, Fault>;

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Fault {
        Fault::System(error)
    }
}

impl From<Throw> for Fault {
    fn from(_: Throw) -> Fault {
        Fault::Thrown
    }
}

fn bad_descriptor() -> Fault {
    io::Error::from_raw_os_error(libc::EBADF).into()
}

/// The rarer operations. Each is answered with a bool unless stated, and with null if the device does not have it.
#[derive(Clone, Copy)]
pub enum Request {
    Flush,
    Sync,
    /// It comes before the device is dropped, unless the script merely lets go of the stream.
    Close,
    /// Asked by `feof` while no read has met the end.
    IsAtEnd,
    IsSeekable,
    Truncate(usize),
    /// PHP's `LOCK_` flags, or 0 to ask if locks work. The answer 0 says that it would block.
    Lock(i64),
    /// An array like `stat`'s.
    Status,
    /// The same, asked in passing before a whole file is read; a device may ignore it.
    Size,
    SetBlocking(bool),
    /// Seconds and microseconds.
    SetTimeout(i64, i64),
    /// The next name in a directory, or false.
    NextEntry,
}

/// Any method may wait or run user code, and so be entered again: none may hold a borrow meanwhile.
pub trait Device: std::any::Any {
    /// Appends what one read gives, best `wanted` bytes, and says whether the end has been met.
    fn read(&self, _cx: &Context, _into: &mut Vec<u8>, _wanted: usize) -> Io<bool> {
        Ok(true)
    }

    /// How many bytes were written; fewer than all only if it would block.
    fn write(&self, _cx: &Context, _bytes: &[u8]) -> Io<usize> {
        Err(bad_descriptor())
    }

    /// The new position.
    fn seek(&self, _cx: &Context, _target: SeekFrom) -> Io<u64> {
        Err(Fault::Quiet)
    }

    fn control(&self, _cx: &Context, _request: Request) -> Result<Value> {
        Ok(Value::NULL)
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        None
    }

    /// Comes before `stream_select` polls the descriptor. True if there is data that the descriptor does not show.
    fn prepare_to_poll(&self) -> bool {
        false
    }

    /// Changes or adds to what `stream_get_meta_data` starts with: `timed_out`, `blocked` and `eof`.
    fn describe(&self, _cx: &Context, _data: &mut Arr) -> Result<()> {
        Ok(())
    }

    /// Shows the cycle collector every value held.
    fn trace(&self, _visit: &mut dyn FnMut(&Value)) {}
}

/// Appends one read of up to `wanted` bytes, as [`Device::read`] does.
pub fn read_once(mut source: impl Read, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
    let len = into.len();
    into.resize(len + wanted, 0);
    let outcome = loop {
        match source.read(&mut into[len..]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            outcome => break outcome,
        }
    };
    into.truncate(len + outcome.as_ref().unwrap_or(&0));
    match outcome {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(false),
        outcome => Ok(outcome? == 0),
    }
}

/// A file, pipe or terminal.
pub struct PlainFile {
    file: File,
    /// It is no regular file, so the fiber waits until it is ready. The descriptor, which other processes may share,
    /// stays a blocking one.
    can_stall: bool,
    is_blocking: Cell<bool>,
    /// Deleted when the stream is closed.
    temporary: Option<PathBuf>,
}

impl PlainFile {
    pub(super) fn new(file: File, temporary: Option<PathBuf>) -> PlainFile {
        PlainFile { file, can_stall: false, is_blocking: Cell::new(true), temporary }
    }

    pub fn pipe(descriptor: OwnedFd) -> PlainFile {
        PlainFile { file: descriptor.into(), can_stall: true, is_blocking: Cell::new(true), temporary: None }
    }

    /// Lets go of the pipe while the device lives on, by putting `/dev/null` in its place.
    pub fn hang_up(&self) {
        if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
            // SAFETY: both descriptors are ours and open, and the second stays so.
            unsafe { libc::dup3(null.as_raw_fd(), self.file.as_raw_fd(), libc::O_CLOEXEC) };
        }
    }

    /// Whether it had to be asked.
    fn wait_for(&self, cx: &Context, events: i16) -> Result<bool> {
        let must_ask = self.can_stall && self.is_blocking.get();
        if must_ask {
            cx.waiting(|| tine_fibers::poll_descriptors(&mut [(self.file.as_fd(), events)], None))?;
        }
        Ok(must_ask)
    }

    fn lock(&self, cx: &Context, operation: i64) -> Result<Value> {
        let action = match operation & LOCK_UN {
            LOCK_SH => libc::LOCK_SH,
            LOCK_EX => libc::LOCK_EX,
            LOCK_UN => libc::LOCK_UN,
            _ => return Ok(Value::TRUE),
        };
        // No event tells that a lock is free, and the holder may be another fork of this thread.
        let mut pause = Duration::from_micros(50);
        // SAFETY: the descriptor is open.
        while unsafe { libc::flock(self.file.as_raw_fd(), action | libc::LOCK_NB) } != 0 {
            if io::Error::last_os_error().kind() != ErrorKind::WouldBlock {
                return Ok(Value::FALSE);
            } else if operation & LOCK_NB != 0 {
                return Ok(Value::int(0));
            }
            cx.waiting(|| tine_fibers::sleep(pause))?;
            pause = (pause * 2).min(Duration::from_millis(5));
        }
        Ok(Value::TRUE)
    }
}

impl Drop for PlainFile {
    fn drop(&mut self) {
        let _ = self.temporary.as_ref().map(std::fs::remove_file);
    }
}

impl Device for PlainFile {
    fn read(&self, cx: &Context, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
        self.wait_for(cx, libc::POLLIN)?;
        status::forget(cx);
        read_once(&self.file, into, wanted)
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        let mut written = 0;
        while written < bytes.len() {
            // A pipe that is ready has room for this much.
            let end = if self.wait_for(cx, libc::POLLOUT)? { written + libc::PIPE_BUF } else { bytes.len() };
            match (&self.file).write(&bytes[written..end.min(bytes.len())]) {
                Ok(0) => break,
                Ok(len) => written += len,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Err(error) => return Err(error.into()),
            }
        }
        status::forget(cx);
        Ok(written)
    }

    fn seek(&self, _: &Context, target: SeekFrom) -> Io<u64> {
        Ok((&self.file).seek(target)?)
    }

    fn control(&self, cx: &Context, request: Request) -> Result<Value> {
        Ok(match request {
            Request::Sync => {
                let file = self.file.try_clone();
                cx.off_thread(|| file?.sync_all())?.is_ok().into()
            }
            Request::IsSeekable => (&self.file).stream_position().is_ok().into(),
            Request::Truncate(size) => self.file.set_len(size as u64).is_ok().into(),
            Request::Lock(operation) => self.lock(cx, operation)?,
            Request::Status => Value::or_false(self.file.metadata().ok().map(|data| Status::of(&data).array())),
            Request::SetBlocking(enable) => {
                self.is_blocking.set(enable);
                // SAFETY: the descriptor is open, and the request reads one int.
                (unsafe { libc::ioctl(self.file.as_raw_fd(), libc::FIONBIO, &libc::c_int::from(!enable)) } == 0).into()
            }
            _ => Value::NULL,
        })
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.file.as_fd())
    }

    fn describe(&self, _: &Context, data: &mut Arr) -> Result<()> {
        data.put("blocked", self.is_blocking.get());
        Ok(())
    }
}

pub(super) struct Memory {
    pub(super) bytes: RefCell<Cursor<Vec<u8>>>,
    /// `r`, `w` or `a`.
    pub(super) access: u8,
    /// What the head of a `data:` URL says.
    pub(super) details: Arr,
}

impl Device for Memory {
    fn read(&self, _: &Context, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
        let mut bytes = self.bytes.borrow_mut();
        let start = bytes.position();
        let rest = bytes.get_ref().get(start as usize..).unwrap_or_default();
        let len = rest.len().min(wanted);
        into.extend_from_slice(&rest[..len]);
        bytes.set_position(start + len as u64);
        Ok(len == 0)
    }

    fn write(&self, _: &Context, data: &[u8]) -> Io<usize> {
        let mut bytes = self.bytes.borrow_mut();
        match self.access {
            b'a' => bytes.seek(SeekFrom::End(0)).and_then(|_| bytes.write_all(data))?,
            b'r' => return Err(Fault::Quiet),
            b'w' if bytes.position() <= Str::MAX_LEN as u64 => bytes.write_all(data)?,
            _ => return Err(bad_descriptor()),
        }
        Ok(data.len())
    }

    fn describe(&self, _: &Context, data: &mut Arr) -> Result<()> {
        if !self.details.is_empty() {
            *data = self.details.clone();
        }
        Ok(())
    }

    fn seek(&self, _: &Context, target: SeekFrom) -> Io<u64> {
        Ok(self.bytes.borrow_mut().seek(target)?)
    }

    fn control(&self, _: &Context, request: Request) -> Result<Value> {
        let mut bytes = self.bytes.borrow_mut();
        Ok(match request {
            Request::IsSeekable => Value::TRUE,
            Request::Truncate(size) if self.access != b'r' && size <= Str::MAX_LEN => {
                bytes.get_mut().resize(size, 0);
                Value::TRUE
            }
            Request::Status => {
                let mode = if self.access == b'r' { 0o100444 } else { 0o100666 };
                Status([12, 0, mode, 1, 0, 0, -1, bytes.get_ref().len() as i64, 0, 0, 0, -1, -1]).array().into()
            }
            _ => Value::NULL,
        })
    }
}

/// `php://output`
pub(super) struct Output;

impl Device for Output {
    fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        Ok(cx.echo(bytes).map(|()| bytes.len())?)
    }
}
