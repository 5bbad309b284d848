//! A stream to or from a command.

use std::any::Any;
use std::cell::RefCell;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::rc::Rc;

use tine_runtime::library::child::{Child, shell_command};
use tine_runtime::library::files::device::{Device, Io, PlainFile, Request};
use tine_runtime::library::files::stream::{Pace, Stream, stream_argument};
use tine_runtime::library::files::{describe, path_argument};
use tine_runtime::library::invalid;
use tine_runtime::{Arr, Context, Result, Str, Value};

struct CommandPipe {
    pipe: PlainFile,
    /// Taken by whoever is to wait for it.
    child: RefCell<Option<Child>>,
}

impl Device for CommandPipe {
    fn read(&self, cx: &Context, into: &mut Vec<u8>, wanted: usize) -> Io<bool> {
        self.pipe.read(cx, into, wanted)
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> Io<usize> {
        self.pipe.write(cx, bytes)
    }

    fn control(&self, cx: &Context, request: Request) -> Result<Value> {
        let Request::Close = request else { return self.pipe.control(cx, request) };
        self.pipe.hang_up();
        self.child.take().map(|child| child.wait(cx)).transpose().map(|_| Value::TRUE)
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.descriptor()
    }

    fn describe(&self, cx: &Context, data: &mut Arr) -> Result<()> {
        self.pipe.describe(cx, data)
    }
}

/// @php popen(string $command, string $mode)
/// @returns resource|false
/// @effects sees_lifetimes
pub fn popen(cx: &Context, command: &Str, mode: &Str) -> Result<Value> {
    path_argument(cx, 1, command)?;
    let is_reading = match &mode[..] {
        b"r" | b"rb" | b"re" => true,
        b"w" | b"wb" | b"we" => false,
        _ => return Err(invalid(cx, 2, r#"must be one of "r", "rb", "w", or "wb""#)),
    };
    let mut shell = shell_command(cx, command, None)?;
    let started = std::io::pipe().and_then(|(reader, writer)| {
        let ours: OwnedFd = if is_reading {
            shell.stdout(writer);
            reader.into()
        } else {
            shell.stdin(reader);
            writer.into()
        };
        Ok(CommandPipe { pipe: PlainFile::pipe(ours), child: Some(Child::spawn(cx, shell)?).into() })
    });
    match started {
        Ok(device) => Ok(Stream::new(Rc::new(device), ["", "STDIO"], Pace::Interactive, b"", mode).into_value(cx)),
        Err(error) => cx.warn(format_args!("popen({command},{mode}): {}", describe(&error))).map(|()| Value::FALSE),
    }
}

/// @php pclose($handle): int
/// @effects user
pub fn pclose(cx: &Context, handle: &Value) -> Result<i64> {
    let stream = stream_argument(cx, 1, handle)?;
    let device = stream.device().and_then(|device| (device as Rc<dyn Any>).downcast::<CommandPipe>().ok());
    let child = device.and_then(|device| device.child.take());
    stream.close(cx)?;
    child.map_or(Ok(0), |child| child.wait(cx))
}
