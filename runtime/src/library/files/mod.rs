//! Files, directories and streams.
//!
//! A new kind of stream is a [`device::Device`] in a [`stream::Stream`]; a new kind of URL is a [`wrappers::Wrapper`].

pub mod contents;
pub mod contexts;
pub mod csv;
pub mod device;
pub mod directories;
pub mod handles;
mod held;
pub mod paths;
pub mod scripted;
pub mod status;
pub mod stream;
pub mod wrappers;

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use device::{Fault, Io};
use stream::{Stream, stream_argument};

use super::invalid;
use crate::{Context, Result, Str, Throw, Value};

pub fn as_path(name: &[u8]) -> &Path {
    let after = |start: &[u8]| name.get(..start.len()).filter(|it| it.eq_ignore_ascii_case(start)).map(<[u8]>::len);
    let skipped = after(b"file://localhost/").map(|len| len - 1).or_else(|| after(b"file://")).unwrap_or(0);
    Path::new(OsStr::from_bytes(&name[skipped..]))
}

fn path_text(path: &Path) -> Str {
    Str::new(path.as_os_str().as_bytes())
}

pub fn path_argument<'a>(cx: &Context, position: usize, name: &'a [u8]) -> Result<&'a Path> {
    if name.contains(&0) { Err(invalid(cx, position, "must not contain any null bytes")) } else { Ok(as_path(name)) }
}

/// The system's wording, without Rust's addition of the number.
pub fn describe(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// On failure warns `function(subject): prefix reason`.
pub(super) fn attempted<T>(cx: &Context, subject: &[u8], prefix: &str, outcome: io::Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| {
        let (function, subject) = (cx.function_name(), crate::Shown(subject));
        cx.warn(format_args!("{function}({subject}): {prefix}{}", describe(&error))).map(|()| None)
    })
}

/// [`attempted`] for what a device or wrapper does.
fn tried<T>(cx: &Context, subject: &[u8], prefix: &str, outcome: Io<T>) -> Result<Option<T>> {
    match outcome {
        Ok(result) => Ok(Some(result)),
        Err(Fault::System(error)) => attempted(cx, subject, prefix, Err(error)),
        Err(Fault::Quiet) => Ok(None),
        Err(Fault::Thrown) => Err(Throw),
    }
}

fn check_name(cx: &Context, position: usize, name: &Str) -> Result<()> {
    path_argument(cx, position, name)?;
    if name.is_empty() { Err(cx.value_error("Path must not be empty")) } else { Ok(()) }
}

/// Opens the argument at `position`, or warns.
fn open(cx: &Context, position: usize, name: &Str, mode: &[u8], context: &Value) -> Result<Option<Stream>> {
    check_name(cx, position, name)?;
    let stream = tried(cx, name, "Failed to open stream: ", wrappers::open(cx, name, mode, context))?;
    Ok(stream.inspect(|stream| _ = stream.context.replace(context.clone())))
}

/// Runs `action` on the file, if it opens, and closes it.
fn with_file<T>(
    cx: &Context,
    name: &Str,
    mode: &[u8],
    context: &Value,
    action: impl FnOnce(&Value) -> Result<T>,
) -> Result<Option<T>> {
    let Some(stream) = open(cx, 1, name, mode, context)?.map(|stream| stream.into_value(cx)) else { return Ok(None) };
    let result = action(&stream)?;
    handles::fclose(cx, &stream).map(|_| Some(result))
}
