//! The `tls://` transport, and turning TLS on in the middle of a stream.

use std::io::{self, ErrorKind};
use std::rc::Rc;

use tine_connections::Connection;
use tine_runtime::library::files::stream::stream_argument;
use tine_runtime::library::{failed, invalid};
use tine_runtime::{Arr, Context, Result, Value};
use tine_sockets::Options;
use tine_sockets::crypto::{Crypto, Handshake, Versions, report};
use tine_sockets::device::SocketDevice;
use tine_tls::Session;
use tine_tls::rustls::ProtocolVersion;

/// @php __tine_install_tls(): void
pub fn install(cx: &Context) {
    Crypto { shake_hands: |connection, handshake| session(handshake)?.establish(connection), describe }.install(cx);
}

fn session(Handshake { options, peer }: &Handshake) -> io::Result<Rc<Session>> {
    peer.as_ref().map_or_else(|| tine_tls::server(options), |peer| tine_tls::client(peer, options))
}

fn describe(connection: &Connection) -> Option<Arr> {
    let session = tine_tls::session_of(connection)?;
    let (details, mut data) = (session.details(), Arr::new());
    let version = if details.protocol_version()? == ProtocolVersion::TLSv1_3 { "TLSv1.3" } else { "TLSv1.2" };
    let cipher = details.negotiated_cipher_suite()?.suite().as_str()?.replace("TLS13_", "TLS_");
    data.put("protocol", version);
    data.put("cipher_name", cipher.as_str());
    data.put("cipher_bits", if cipher.contains("AES_128") { 128_i64 } else { 256 });
    data.put("cipher_version", version);
    details.alpn_protocol().inspect(|&protocol| data.put("alpn_protocol", protocol));
    Some(data)
}

/// @php stream_socket_enable_crypto($stream, bool $enable, ?int $crypto_method = null, $session_stream = null): int|bool
/// @effects user
pub fn stream_socket_enable_crypto(
    cx: &Context,
    stream: &Value,
    enable: bool,
    method: Option<i64>,
    _session_stream: &Value,
) -> Result<Value> {
    install(cx);
    let (context, unread) = stream_argument(cx, 1, stream).map(|stream| (stream.context(), stream.unread()))?;
    let method = method.or_else(|| Options { context: &context, wrapper: "ssl" }.get("crypto_method")?.as_int());
    if enable && method.is_none() {
        return Err(invalid(cx, 3, "must be specified when enabling encryption"));
    }
    let Some(device) = SocketDevice::of(cx, stream)? else {
        return failed(cx, "This stream does not support SSL/crypto");
    };
    let Some(method) = method.filter(|_| enable) else {
        device.connection.set_cipher(None);
        return Ok(Value::TRUE);
    };
    if device.connection.cipher().is_some() {
        return failed(cx, "SSL/TLS already set-up for this stream");
    }
    if unread > 0 {
        // It would be read later as if it had been encrypted.
        return failed(cx, "SSL operation failed: the peer has sent data in the clear that is not yet read");
    }
    let is_client = method & 1 != 0;
    let session = match device.handshake.take().and_then(|begun| begun.downcast().ok()) {
        Some(session) => Ok(session),
        None => Handshake::new(cx, &context, is_client.then_some(&device.host), Some(Versions(method)))?
            .and_then(|handshake| session(&handshake)),
    };
    let outcome = device.waiting(cx, |connection| {
        let session = session?;
        session.clone().establish(connection).inspect_err(|error| {
            device.handshake.replace((error.kind() == ErrorKind::WouldBlock).then_some(session));
        })
    })?;
    match outcome {
        Ok(()) => Ok(Value::TRUE),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Value::int(0)),
        Err(error) => report(cx, &error).map(|()| Value::FALSE),
    }
}
