//! Files, directories and streams.

pub mod contents;
pub mod csv;
pub mod directories;
pub mod handles;
pub mod paths;
pub mod status;
mod stream;

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use stream::Stream;

use super::invalid;
use crate::{Context, Result, Str};

pub(super) fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name.strip_prefix(b"file://").unwrap_or(name)))
}

fn path_text(path: &Path) -> Str {
    Str::new(path.as_os_str().as_bytes())
}

pub(super) fn path_argument<'a>(cx: &Context, position: usize, name: &'a [u8]) -> Result<&'a Path> {
    if name.contains(&0) { Err(invalid(cx, position, "must not contain any null bytes")) } else { Ok(as_path(name)) }
}

/// The system's wording, without Rust's addition of the number.
pub(super) fn describe(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// On failure warns `function(subject): prefix reason`.
pub(super) fn attempted<T>(cx: &Context, subject: &[u8], prefix: &str, outcome: io::Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| {
        let (function, subject) = (cx.function_name(), String::from_utf8_lossy(subject));
        cx.warn(format_args!("{function}({subject}): {prefix}{}", describe(&error))).map(|()| None)
    })
}

/// Opens the argument at `position`, or warns.
fn open(cx: &Context, position: usize, name: &Str, mode: &[u8]) -> Result<Option<Stream>> {
    path_argument(cx, position, name)?;
    if name.is_empty() {
        return Err(cx.value_error("Path must not be empty"));
    }
    attempted(cx, name, "Failed to open stream: ", Stream::open(name, mode))
}
