//! What `proc_open`'s child gets as its descriptors.

use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::rc::Rc;

use tine_runtime::convert::to_str;
use tine_runtime::library::files::describe;
use tine_runtime::library::files::device::PlainFile;
use tine_runtime::library::files::handles::fopen;
use tine_runtime::library::files::stream::{Pace, Stream};
use tine_runtime::library::invalid;
use tine_runtime::{Arr, Context, Resource, Result, Value, convert};

pub struct Descriptor {
    pub number: RawFd,
    theirs: OwnedFd,
    /// Our end of a pipe.
    pub ours: Option<Stream>,
}

/// `None` after a warning.
pub fn read_all(cx: &Context, specification: &Arr) -> Result<Option<Vec<Descriptor>>> {
    let mut descriptors = Vec::new();
    for (key, item) in specification.iter() {
        let number = key.to_value().as_int().and_then(|number| RawFd::try_from(number).ok()).filter(|it| *it >= 0);
        let number = number.ok_or_else(|| invalid(cx, 2, "must be an integer indexed array only"))?;
        let ends = match item.as_arr() {
            Some(parts) => described(cx, parts, &descriptors)?,
            None if item.as_resource().is_some() => copy_of(cx, item)?.map(|theirs| (theirs, None)),
            None => return Err(invalid(cx, 2, "must only contain arrays and streams")),
        };
        match ends {
            Ok((theirs, ours)) => descriptors.push(Descriptor { number, theirs, ours }),
            Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(None),
            Err(error) => return cx.warn_in_function(describe(&error)).map(|()| None),
        }
    }
    Ok(Some(descriptors))
}

fn copy_of(cx: &Context, stream: &Value) -> Result<io::Result<OwnedFd>> {
    let stream = stream.as_resource().and_then(Resource::downcast::<Stream>);
    let Some((stream, device)) = stream.and_then(|stream| Some((stream, stream.device()?))) else {
        return Err(cx.type_error("proc_open(): supplied resource is not a valid stream resource"));
    };
    let unfit =
        || io::Error::other(format!("Cannot represent a stream of type {} as a File Descriptor", stream.kind()));
    Ok(device.descriptor().ok_or_else(unfit).and_then(|descriptor| descriptor.try_clone_to_owned()))
}

/// `Unsupported` stands for a failure that has been warned of.
fn described(cx: &Context, parts: &Arr, earlier: &[Descriptor]) -> Result<io::Result<(OwnedFd, Option<Stream>)>> {
    let part = |index, name: &str| parts.get_int(index).ok_or_else(|| cx.value_error(format_args!("Missing {name}")));
    let stream = |end: OwnedFd, mode: &[u8]| {
        Some(Stream::new(Rc::new(PlainFile::pipe(end)), ["", "STDIO"], Pace::Interactive, b"", mode))
    };
    let kind = to_str(cx, part(0, "handle qualifier in array")?)?;
    Ok(match &kind[..] {
        b"pipe" => {
            let child_writes = to_str(cx, part(1, "mode parameter for 'pipe'")?)?.starts_with(b"w");
            io::pipe().map(|(reader, writer)| match child_writes {
                true => (writer.into(), stream(reader.into(), b"r")),
                false => (reader.into(), stream(writer.into(), b"w")),
            })
        }
        b"socket" => UnixStream::pair().map(|(theirs, ours)| (theirs.into(), stream(ours.into(), b"r+"))),
        b"file" => {
            let path = to_str(cx, part(1, "file name parameter for 'file'")?)?;
            let file = fopen(cx, &path, &to_str(cx, part(2, "mode parameter for 'file'")?)?, false, &Value::NULL)?;
            if file.is_false() {
                Err(io::ErrorKind::Unsupported.into())
            } else {
                copy_of(cx, &file)?.map(|it| (it, None))
            }
        }
        b"null" => std::fs::File::options().read(true).write(true).open("/dev/null").map(|null| (null.into(), None)),
        b"redirect" => {
            let target = part(1, "redirection target")?;
            let Some(target) = target.as_int() else {
                let given = convert::value_name(target);
                return Err(cx.type_error(format_args!("Redirection target must be of type int, {given} given")));
            };
            let copy = match earlier.iter().find(|descriptor| i64::from(descriptor.number) == target) {
                Some(descriptor) => descriptor.theirs.try_clone(),
                None if target == 1 => io::stdout().as_fd().try_clone_to_owned(),
                None if target == 2 => io::stderr().as_fd().try_clone_to_owned(),
                None => Err(io::Error::other(format!("Redirection target {target} not found"))),
            };
            copy.map(|copy| (copy, None))
        }
        b"pty" => Err(io::Error::other("PTY (pseudoterminal) not supported on this system")),
        _ => Err(io::Error::other(format!("{kind} is not a valid descriptor spec/mode"))),
    })
}

/// Hands the child's ends to the command, and gives ours.
pub fn attach(command: &mut Command, descriptors: Vec<Descriptor>) -> io::Result<Vec<(RawFd, Stream)>> {
    let above_all = descriptors.iter().map(|descriptor| descriptor.number.saturating_add(1)).max().unwrap_or(0);
    let mut streams = Vec::new();
    for Descriptor { number, theirs, ours } in descriptors {
        streams.extend(ours.map(|ours| (number, ours)));
        match number {
            0 => command.stdin(theirs),
            1 => command.stdout(theirs),
            2 => command.stderr(theirs),
            // SAFETY: `fcntl` gives a new descriptor, which no other can overwrite; `dup2` is safe after a fork.
            _ => unsafe {
                let moved =
                    OwnedFd::from_raw_fd(checked(libc::fcntl(theirs.as_raw_fd(), libc::F_DUPFD_CLOEXEC, above_all))?);
                command.pre_exec(move || checked(libc::dup2(moved.as_raw_fd(), number)).map(drop))
            },
        };
    }
    Ok(streams)
}

fn checked(descriptor: RawFd) -> io::Result<RawFd> {
    if descriptor < 0 { Err(io::Error::last_os_error()) } else { Ok(descriptor) }
}
