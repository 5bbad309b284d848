//! The calls that go past a stream's buffer to its socket.

use std::io::ErrorKind;
use std::mem::MaybeUninit;
use std::net::Shutdown;

use tine_connections::socket2::SockAddr;
use tine_connections::{Interest, reason};
use tine_runtime::library::files::stream::stream_argument;
use tine_runtime::library::{failed, invalid, output};
use tine_runtime::{Context, Result, Str, Value};

use crate::address::{local_addresses, text_of};
use crate::device::SocketDevice;
use crate::waiting;

tine_runtime::constants! {
    STREAM_OOB = 1, STREAM_PEEK = 2, STREAM_SHUT_RD = 0, STREAM_SHUT_WR = 1, STREAM_SHUT_RDWR = 2,
}

/// More than one call of the system gives.
const MOST_RECEIVED: i64 = 8 << 20;

/// @php stream_socket_recvfrom($socket, int $length, int $flags = 0, &$address = null): string|false
/// @effects user
pub fn stream_socket_recvfrom(
    cx: &Context,
    socket: &Value,
    length: i64,
    flags: i64,
    address: Option<&mut Value>,
) -> Result<Value> {
    let device = SocketDevice::of(cx, socket)?;
    if length <= 0 {
        return Err(invalid(cx, 2, "must be greater than 0"));
    }
    let Some(device) = device else { return Ok(Value::FALSE) };
    // PHP's flags have the system's values.
    let (mut buffer, flags) =
        (vec![0; length.min(MOST_RECEIVED) as usize], (flags & (STREAM_OOB | STREAM_PEEK)) as i32);
    // SAFETY: the layouts are the same, and `recvfrom` writes only initialised bytes.
    let room = unsafe { &mut *(&raw mut buffer[..] as *mut [MaybeUninit<u8>]) };
    let received = device
        .waiting(cx, |connection| connection.io(Interest::Read, |socket| socket.recv_from_with_flags(room, flags)))?;
    output(address, received.as_ref().ok().map(|(_, sender)| text_of(sender)));
    Ok(Value::or_false(received.ok().map(|(len, _)| Str::new(&buffer[..len]))))
}

/// @php stream_socket_sendto($socket, string $data, int $flags = 0, string $address = ""): int|false
/// @effects user
pub fn stream_socket_sendto(cx: &Context, socket: &Value, data: &Str, flags: i64, address: &Str) -> Result<Value> {
    let Some(device) = SocketDevice::of(cx, socket)? else { return Ok(Value::int(-1)) };
    let mut target = None;
    if !address.is_empty() {
        target =
            waiting(cx, || local_addresses(address))?.ok().and_then(|found| found.first().copied().map(SockAddr::from));
        if target.is_none() {
            return failed(cx, format_args!("Failed to parse `{address}' into a valid network address"));
        }
    }
    let flags = (flags & STREAM_OOB) as i32 | libc::MSG_NOSIGNAL;
    let sent = device.waiting(cx, |connection| {
        connection.io(Interest::Write, |socket| match &target {
            Some(target) => socket.send_to_with_flags(data, target, flags),
            None => socket.send_with_flags(data, flags),
        })
    })?;
    match sent {
        Ok(len) => Ok(len.into()),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Value::int(-1)),
        Err(error) => cx.warn_in_function(format_args!("{}\n", reason(&error))).map(|()| Value::int(-1)),
    }
}

/// @php stream_socket_shutdown($stream, int $mode): bool
pub fn stream_socket_shutdown(cx: &Context, stream: &Value, mode: i64) -> Result<bool> {
    stream_argument(cx, 1, stream)?;
    let how = match mode {
        STREAM_SHUT_RD => Shutdown::Read,
        STREAM_SHUT_WR => Shutdown::Write,
        STREAM_SHUT_RDWR => Shutdown::Both,
        _ => return Err(invalid(cx, 2, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR")),
    };
    Ok(SocketDevice::of(cx, stream)?.is_some_and(|device| device.connection.socket().shutdown(how).is_ok()))
}

/// @php stream_socket_get_name($socket, bool $remote): string|false
pub fn stream_socket_get_name(cx: &Context, socket: &Value, remote: bool) -> Result<Value> {
    let address = SocketDevice::of(cx, socket)?.and_then(|device| {
        let socket = device.connection.socket();
        if remote { socket.peer_addr() } else { socket.local_addr() }.ok()
    });
    Ok(Value::or_false(address.map(|address| text_of(&address)).filter(|name| !name.is_empty())))
}
