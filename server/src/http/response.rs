//! A response's status line and headers, from what the script has set.

use std::cell::RefCell;
use std::time::{Duration, UNIX_EPOCH};

use http::StatusCode;
use tine_runtime::library::clock;
use tine_runtime::library::response::Response;
use tine_runtime::{Context, Str};

use super::head::{decimal, items};

/// What the script has asked for, besides the lines that are passed on.
pub struct Wishes {
    pub status: u16,
    pub length: Option<usize>,
    pub closes: bool,
}

pub fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

fn push_all<const N: usize>(out: &mut Vec<u8>, parts: [&[u8]; N]) {
    parts.into_iter().for_each(|part| out.extend_from_slice(part));
}

fn push_status(out: &mut Vec<u8>, status: u16, reason: &[u8]) {
    out.extend_from_slice(b"HTTP/1.1 ");
    push_number(out, status);
    let known = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason());
    push_all(out, [b" ", if reason.is_empty() { known.unwrap_or_default().as_bytes() } else { reason }, b"\r\n"]);
}

fn push_date(out: &mut Vec<u8>) {
    thread_local!(static LAST: RefCell<(i64, String)> = const { RefCell::new((0, String::new())) });
    LAST.with_borrow_mut(|(second, line)| {
        let now = clock::time();
        if std::mem::replace(second, now) != now {
            *line = format!("Date: {}\r\n", httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(now as u64)));
        }
        out.extend_from_slice(line.as_bytes());
    });
}

/// A whole response of the server's own, after which the connection closes.
pub fn plain(status: StatusCode, text: &str, is_head: bool) -> Vec<u8> {
    let mut out = Vec::new();
    push_status(&mut out, status.as_u16(), b"");
    push_date(&mut out);
    if status == StatusCode::SERVICE_UNAVAILABLE {
        out.extend_from_slice(b"Retry-After: 1\r\n");
    }
    out.extend_from_slice(b"Content-Type: text/plain; charset=utf-8\r\nConnection: close\r\nContent-Length: ");
    push_number(&mut out, text.len());
    push_all(&mut out, [b"\r\n\r\n", if is_head { b"" } else { text.as_bytes() }]);
    out
}

/// Splits `404 Not Found`.
fn status_and_reason(text: &[u8]) -> (i64, &[u8]) {
    let (digits, reason) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    (decimal(digits).unwrap_or(0) as i64, reason.trim_ascii())
}

/// The name and value of a line that can be sent. `header` has refused line breaks already.
fn field(line: &Str) -> Option<(&[u8], &[u8])> {
    let (name, value) = line.split_at(memchr::memchr(b':', line)?);
    let is_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_!#$%&'*+.^`|~".contains(byte);
    (!name.is_empty() && name.iter().all(is_token)).then(|| (name, value[1..].trim_ascii()))
}

fn push_type(cx: &Context, out: &mut Vec<u8>, kind: &[u8]) {
    if kind.is_empty() {
        return;
    }
    push_all(out, [b"Content-Type: ", kind]);
    if kind.starts_with(b"text/") && memchr::memmem::find(kind, b"charset=").is_none() {
        let charset = cx.ini("default_charset").unwrap_or_default();
        push_all(out, [if charset.is_empty() { b"" } else { b"; charset=" }, printable(&charset)]);
    }
    out.extend_from_slice(b"\r\n");
}

/// A setting is not checked when it is set.
fn printable(text: &[u8]) -> &[u8] {
    &text[..text.iter().take_while(|byte| !byte.is_ascii_control()).count()]
}

/// Writes all of the head but the headers that frame the body, which are the server's.
pub fn push_head(cx: &Context, out: &mut Vec<u8>) -> Wishes {
    let response = cx.state::<Response>();
    let (lines, status_line) = (response.headers.borrow(), response.status_line.borrow());
    let fields = || lines.iter().filter_map(field);
    let stated =
        status_line.as_ref().and_then(|line| Some(status_and_reason(line[memchr::memchr(b' ', line)?..].trim_ascii())));
    let by_header =
        fields().find(|(name, _)| name.eq_ignore_ascii_case(b"status")).map(|(_, it)| status_and_reason(it));
    let (status, reason) = match by_header.or(stated).unwrap_or((response.status.get(), b"")) {
        (0 | 200, _) if cx.has_failed() => (500, &b""[..]),
        (0, _) => (200, &b""[..]),
        (status @ 200..1000, reason) => (status as u16, reason),
        _ => (500, &b""[..]),
    };
    push_status(out, status, reason);
    let (mut wishes, mut has_type, mut has_date) = (Wishes { status, length: None, closes: false }, false, false);
    for (name, value) in fields() {
        let is = |wanted: &str| name.eq_ignore_ascii_case(wanted.as_bytes());
        if is("content-type") {
            has_type = true;
            push_type(cx, out, value);
        } else if is("content-length") {
            wishes.length = decimal(value);
        } else if is("connection") {
            wishes.closes |= items(value).any(|option| option.eq_ignore_ascii_case(b"close"));
        } else if !is("status") && !is("transfer-encoding") {
            has_date |= is("date");
            push_all(out, [name, b": ", value, b"\r\n"]);
        }
    }
    if !has_type && status != 304 {
        push_type(cx, out, printable(&cx.ini("default_mimetype").unwrap_or_default()));
    }
    if !has_date {
        push_date(out);
    }
    wishes
}
