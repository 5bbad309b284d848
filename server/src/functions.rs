//! The built-ins that ask about the HTTP request, or end it. Outside one they give false, or nothing.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fs, io};

use tine_runtime::library::files::directories::umask;
use tine_runtime::{Arr, Context, Result, Str};

use crate::http::exchange::Http;
use crate::request::Request;

fn http(cx: &Context) -> Option<&Http> {
    cx.host_as::<Request<Http>>().map(|request| &request.exchange)
}

fn path(text: &Str) -> &Path {
    OsStr::from_bytes(text).as_ref()
}

/// @php getallheaders(): array
/// @alias apache_request_headers
/// @returns array<int|string, string>
pub fn getallheaders(cx: &Context) -> Arr {
    http(cx).map(Http::all_headers).unwrap_or_default()
}

/// Sends the response, and lets the script go on.
///
/// @php fastcgi_finish_request(): bool
/// @effects user
pub fn fastcgi_finish_request(cx: &Context) -> Result<bool> {
    if http(cx).is_none() {
        return Ok(false);
    }
    cx.finish_output()?;
    _ = cx.waiting_alone(tine_fibers::yield_now);
    Ok(true)
}

/// @php is_uploaded_file(string $filename): bool
pub fn is_uploaded_file(cx: &Context, filename: &Str) -> bool {
    http(cx).is_some_and(|http| http.uploads.contains(path(filename)))
}

/// @php move_uploaded_file(string $from, string $to): bool
pub fn move_uploaded_file(cx: &Context, from: &Str, to: &Str) -> Result<bool> {
    let Some(http) = http(cx).filter(|http| http.uploads.contains(path(from))) else { return Ok(false) };
    let moved = fs::rename(path(from), path(to)).or_else(|error| match error.kind() {
        io::ErrorKind::CrossesDevices => fs::copy(path(from), path(to)).and_then(|_| fs::remove_file(path(from))),
        _ => Err(error),
    });
    if let Err(error) = moved {
        return cx.warn_in_function(format_args!("Unable to move \"{from}\" to \"{to}\": {error}")).map(|()| false);
    }
    http.uploads.forget(path(from));
    // As in PHP, the move counts even if this fails.
    _ = fs::set_permissions(path(to), fs::Permissions::from_mode(0o666 & !umask(cx, None) as u32));
    Ok(true)
}
