//! Connecting, listening and accepting.

use std::io::{self, ErrorKind};
use std::time::Duration;

use tine_connections::socket2::{Domain, SockAddr, Type};
use tine_connections::{Connection, Dialer, Interest, Socket, error_number, reason};
use tine_runtime::engine::signals::Waited;
use tine_runtime::library::files::as_path;
use tine_runtime::library::files::contexts::context_argument;
use tine_runtime::library::files::device::Device;
use tine_runtime::library::files::stream::stream_argument;
use tine_runtime::library::{failed, output};
use tine_runtime::{Arr, Context, Result, Str, Value};

use crate::address::{TCP, TRANSPORTS, Transport, host_and_port, local_addresses, naming, text_of};

use crate::crypto::{Crypto, Handshake, Versions, report};
use crate::device::SocketDevice;
use crate::{Options, timeout, waiting};

tine_runtime::constants! {
    STREAM_CLIENT_PERSISTENT = 1, STREAM_CLIENT_ASYNC_CONNECT = 2, STREAM_CLIENT_CONNECT = 4,
    STREAM_SERVER_BIND = 4, STREAM_SERVER_LISTEN = 8,
    STREAM_PF_UNIX = 1, STREAM_PF_INET = 2, STREAM_PF_INET6 = 10,
    STREAM_SOCK_STREAM = 1, STREAM_SOCK_DGRAM = 2, STREAM_SOCK_RAW = 3, STREAM_SOCK_RDM = 4, STREAM_SOCK_SEQPACKET = 5,
    STREAM_IPPROTO_IP = 0, STREAM_IPPROTO_ICMP = 1, STREAM_IPPROTO_TCP = 6, STREAM_IPPROTO_UDP = 17,
    STREAM_IPPROTO_IPV6 = 41, STREAM_IPPROTO_RAW = 255,
}

/// Connects to a host as the context's `socket` options ask.
pub fn dial(
    cx: &Context,
    mut dialer: Dialer,
    host: &str,
    port: u16,
    context: &Value,
) -> Result<io::Result<Connection>> {
    let socket = Options { context, wrapper: "socket" };
    let (own, keeps_alive) = (socket.text(cx, "bindto")?, socket.flag("so_keepalive") == Some(true));
    let broadcasts = socket.flag("so_broadcast") == Some(true);
    let outcome = waiting(cx, || {
        dialer.local_address = own.map(|own| local_addresses(&own)).transpose()?.and_then(|own| own.first().copied());
        dialer.broadcasts = broadcasts;
        let connection = dialer.host(host, port).map_err(|error| naming(host, error))?;
        if keeps_alive { connection.socket().set_keepalive(true).map(|()| connection) } else { Ok(connection) }
    })?;
    warn_if_unresolved(cx, outcome)
}

fn warn_if_unresolved<T>(cx: &Context, outcome: io::Result<T>) -> Result<io::Result<T>> {
    match &outcome {
        Err(error) if error.kind() == ErrorKind::HostUnreachable && error.raw_os_error().is_none() => {
            cx.warn_in_function(error).map(|()| outcome)
        }
        _ => Ok(outcome),
    }
}

/// Shakes hands if the transport has TLS. A failure has been warned of.
fn secure(
    cx: &Context,
    device: SocketDevice,
    is_client: bool,
    limit: Option<Duration>,
    context: &Value,
) -> Result<io::Result<SocketDevice>> {
    let Some(versions) = device.transport.tls else { return Ok(Ok(device)) };
    let (crypto, versions) = (Crypto::required(cx)?, Some(versions).filter(|&it| it != Versions::ANY));
    let handshake = Handshake::new(cx, context, is_client.then_some(&device.host), versions)?;
    let outcome = waiting(cx, || device.within(limit, || (crypto.shake_hands)(&device.connection, &handshake?)))?;
    let Err(error) = outcome else { return Ok(Ok(device)) };
    report(cx, &error)?;
    cx.warn_in_function("Failed to enable crypto").map(|()| Err(io::Error::other("")))
}

fn connect(cx: &Context, address: &[u8], mut dialer: Dialer, context: &Value) -> Result<io::Result<SocketDevice>> {
    let parsed = Transport::of(address).and_then(|(transport, rest)| {
        Ok((transport, rest, if transport.is_unix { Default::default() } else { host_and_port(rest)? }))
    });
    let (transport, path, (host, port)) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return Ok(Err(error)),
    };
    transport.tls.map(|_| Crypto::required(cx)).transpose()?;
    dialer.datagrams = transport.has_datagrams;
    let dialed = match transport.is_unix {
        true => waiting(cx, || dialer.path(as_path(path)))?,
        false => dial(cx, dialer, &host, port, context)?,
    };
    match dialed {
        Ok(connection) => secure(cx, SocketDevice::new(cx, connection, transport, host), true, dialer.timeout, context),
        Err(error) => Ok(Err(error)),
    }
}

/// The stream, or a warning and false.
fn opened(
    cx: &Context,
    outcome: io::Result<SocketDevice>,
    [address, shown]: [&[u8]; 2],
    context: Value,
    [code, message]: [Option<&mut Value>; 2],
) -> Result<Value> {
    let (number, text) = outcome.as_ref().err().map(|error| (error_number(error), reason(error))).unwrap_or_default();
    output(code, i64::from(number));
    output(message, text.as_str());
    match outcome {
        Ok(device) => {
            let label = device.transport.label();
            Ok(device.into_stream(cx, label, address, context))
        }
        Err(_) => {
            let (shown, text) = (String::from_utf8_lossy(shown), if text.is_empty() { "Unknown error" } else { &text });
            failed(cx, format_args!("Unable to connect to {shown} ({text})"))
        }
    }
}

/// @php stream_socket_client(string $address, &$error_code = null, &$error_message = null, ?float $timeout = null, int $flags = STREAM_CLIENT_CONNECT, $context = null)
/// @returns resource|false
/// @after $error_code int
/// @after $error_message string
/// @effects user sees_lifetimes
pub fn stream_socket_client(
    cx: &Context,
    address: &Str,
    code: Option<&mut Value>,
    message: Option<&mut Value>,
    seconds: Option<f64>,
    flags: i64,
    context: &Value,
) -> Result<Value> {
    let context = context_argument(cx, context)?;
    let asynchronous = flags & STREAM_CLIENT_ASYNC_CONNECT != 0;
    let dialer = Dialer { timeout: timeout(cx, seconds), asynchronous, ..Dialer::default() };
    opened(cx, connect(cx, address, dialer, &context)?, [address, address], context, [code, message])
}

/// @php fsockopen(string $hostname, int $port = -1, &$error_code = null, &$error_message = null, ?float $timeout = null)
/// @alias pfsockopen
/// @returns resource|false
/// @after $error_code int
/// @after $error_message string
/// @effects user sees_lifetimes
pub fn fsockopen(
    cx: &Context,
    hostname: &Str,
    port: i64,
    code: Option<&mut Value>,
    message: Option<&mut Value>,
    seconds: Option<f64>,
) -> Result<Value> {
    let shown = [hostname, format!(":{port}").as_bytes()].concat();
    let address = if port > 0 { &shown[..] } else { hostname };
    let dialer = Dialer { timeout: timeout(cx, seconds), ..Dialer::default() };
    opened(cx, connect(cx, address, dialer, &Value::NULL)?, [address, &shown], Value::NULL, [code, message])
}

fn listen(address: &SockAddr, transport: Transport, flags: i64, options: Options<'_>) -> io::Result<Socket> {
    let kind = if transport.has_datagrams { Type::DGRAM } else { Type::STREAM };
    let socket = Socket::new(address.domain(), kind.nonblocking(), None)?;
    if !transport.is_unix {
        socket.set_reuse_address(true)?;
        options.flag("so_reuseport").map(|enable| socket.set_reuse_port(enable)).transpose()?;
        options.flag("so_broadcast").map(|enable| socket.set_broadcast(enable)).transpose()?;
        options.flag("so_keepalive").map(|enable| socket.set_keepalive(enable)).transpose()?;
        options.flag("ipv6_v6only").filter(|_| address.is_ipv6()).map(|only| socket.set_only_v6(only)).transpose()?;
    }
    if !transport.is_unix && !transport.has_datagrams {
        socket.set_tcp_nodelay(true)?;
    }
    if flags & STREAM_SERVER_BIND != 0 {
        socket.bind(address)?;
    }
    if flags & STREAM_SERVER_LISTEN != 0 {
        let backlog = options.get("backlog").and_then(|backlog| backlog.as_int()?.try_into().ok());
        socket.listen(backlog.unwrap_or(i32::MAX))?;
    }
    Ok(socket)
}

/// @php stream_socket_server(string $address, &$error_code = null, &$error_message = null, int $flags = STREAM_SERVER_BIND | STREAM_SERVER_LISTEN, $context = null)
/// @returns resource|false
/// @after $error_code int
/// @after $error_message string
/// @effects user sees_lifetimes
pub fn stream_socket_server(
    cx: &Context,
    address: &Str,
    code: Option<&mut Value>,
    message: Option<&mut Value>,
    flags: i64,
    context: &Value,
) -> Result<Value> {
    let context = context_argument(cx, context)?;
    let found = waiting(cx, || match Transport::of(address)? {
        (transport, path) if transport.is_unix => Ok((transport, vec![SockAddr::unix(as_path(path))?])),
        (transport, rest) => Ok((transport, local_addresses(rest)?.into_iter().map(SockAddr::from).collect())),
    })?;
    found.as_ref().ok().and_then(|(transport, _)| transport.tls).map(|_| Crypto::required(cx)).transpose()?;
    let outcome = warn_if_unresolved(cx, found)?.and_then(|(transport, addresses)| {
        let attempt = |address| listen(address, transport, flags, Options { context: &context, wrapper: "socket" });
        let none = Err(ErrorKind::AddrNotAvailable.into());
        let socket = addresses.iter().fold(none, |earlier, address| earlier.or_else(|_| attempt(address)));
        // PHP gives no number for these.
        let connection = Connection::from_nonblocking(socket.map_err(|error| io::Error::other(reason(&error)))?, false);
        let mut device = SocketDevice::new(cx, connection, transport, String::new());
        device.is_listening = !transport.has_datagrams;
        // Each accept has a timeout of its own.
        device.is_listening.then(|| device.connection.set_timeout(None));
        Ok(device)
    });
    opened(cx, outcome, [address, address], context, [code, message])
}

/// @php stream_socket_accept($socket, ?float $timeout = null, &$peer_name = null)
/// @returns resource|false
/// @effects user sees_lifetimes
pub fn stream_socket_accept(
    cx: &Context,
    socket: &Value,
    seconds: Option<f64>,
    peer_name: Option<&mut Value>,
) -> Result<Value> {
    let Some(server) = SocketDevice::of(cx, socket)? else { return failed(cx, "Accept failed: Unknown error") };
    let (limit, context) = (timeout(cx, seconds), stream_argument(cx, 1, socket)?.context());
    if cx.takes_signals() {
        let mut listener = server.descriptor().map(|it| (it, libc::POLLIN)).into_iter().collect();
        match cx.poll_or_signal(&mut listener, limit.and_then(tine_fibers::deadline_after))? {
            Waited::Ready => {}
            Waited::TimedOut => return failed(cx, "Accept failed: Connection timed out"),
            Waited::Interrupted => return failed(cx, "Accept failed: Interrupted system call"),
        }
    }
    // As in PHP, it waits even on a stream that is not blocking.
    let accepted = server.waiting(cx, |listener| {
        let accept = |socket: &Socket| socket.accept4(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC);
        match accept(listener.socket()) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                tine_fibers::with_timeout(limit.unwrap_or(Duration::MAX), || {
                    listener.pollable().io(Interest::Read, accept)
                })
            }
            outcome => outcome,
        }
    })?;
    let (socket, peer) = match accepted {
        Ok(accepted) => accepted,
        Err(error) => return failed(cx, format_args!("Accept failed: {}", reason(&error))),
    };
    let connection = Connection::from_nonblocking(socket, !server.transport.is_unix);
    let device = SocketDevice::new(cx, connection, server.transport, String::new());
    match secure(cx, device, false, limit.filter(|limit| !limit.is_zero()).or(timeout(cx, None)), &context)? {
        Ok(device) => {
            output(peer_name, text_of(&peer));
            Ok(device.into_stream(cx, server.transport.label(), b"", context))
        }
        Err(_) => failed(cx, "Accept failed: Cannot enable crypto"),
    }
}

/// @php stream_socket_pair(int $domain, int $type, int $protocol): array|false
/// @returns list<resource>|false
/// @effects sees_lifetimes
pub fn stream_socket_pair(cx: &Context, domain: i64, kind: i64, protocol: i64) -> Result<Value> {
    let transport = Transport { is_unix: true, has_datagrams: kind == STREAM_SOCK_DGRAM, ..TCP };
    let stream = |socket| {
        let device = SocketDevice::new(cx, Connection::from_nonblocking(socket, false), transport, String::new());
        device.into_stream(cx, "generic_socket", b"", Value::NULL)
    };
    let (domain, kind) = (Domain::from(domain as i32), Type::from(kind as i32).nonblocking());
    match Socket::pair(domain, kind, Some((protocol as i32).into())) {
        Ok((one, other)) => Ok(Arr::list([stream(one), stream(other)]).into()),
        Err(error) => {
            failed(cx, format_args!("Failed to create sockets: [{}]: {}", error_number(&error), reason(&error)))
        }
    }
}

/// @php stream_get_transports(): array
/// @returns list<string>
pub fn stream_get_transports() -> Arr {
    TRANSPORTS.iter().map(|(name, _)| *name).collect()
}
