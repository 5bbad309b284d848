//! Addresses as PHP writes them.

use std::io;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;

use tine_connections::socket2::SockAddr;
use tine_connections::{Unresolved, reason, resolve};
use tine_runtime::Str;

use crate::crypto::Versions;

#[derive(Clone, Copy)]
pub struct Transport {
    pub is_unix: bool,
    pub has_datagrams: bool,
    pub tls: Option<Versions>,
}

pub const TCP: Transport = Transport { is_unix: false, has_datagrams: false, tls: None };

pub const TRANSPORTS: [(&str, Transport); 8] = [
    ("tcp", TCP),
    ("udp", Transport { has_datagrams: true, ..TCP }),
    ("unix", Transport { is_unix: true, ..TCP }),
    ("udg", Transport { is_unix: true, has_datagrams: true, ..TCP }),
    ("ssl", Transport { tls: Some(Versions::ANY), ..TCP }),
    ("tls", Transport { tls: Some(Versions::ANY), ..TCP }),
    ("tlsv1.2", Transport { tls: Some(Versions::TLS12), ..TCP }),
    ("tlsv1.3", Transport { tls: Some(Versions::TLS13), ..TCP }),
];

impl Transport {
    /// Also gives what follows the scheme.
    pub fn of(address: &[u8]) -> io::Result<(Transport, &[u8])> {
        let len = address.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        let Some(rest) = address[len..].strip_prefix(b"://").filter(|_| len > 1) else { return Ok((TCP, address)) };
        let found = TRANSPORTS.iter().find(|(name, _)| name.as_bytes() == &address[..len]);
        found.map(|&(_, transport)| (transport, rest)).ok_or_else(|| {
            io::Error::other(format!(
                "Unable to find the socket transport \"{}\" - did you forget to enable it when you configured PHP?",
                address[..len].escape_ascii()
            ))
        })
    }

    pub fn label(self) -> &'static str {
        match (self.is_unix, self.has_datagrams) {
            (false, false) => "tcp_socket/ssl",
            (false, true) => "udp_socket",
            (true, false) => "unix_socket",
            (true, true) => "udg_socket",
        }
    }
}

/// As in PHP, what follows the port's digits is passed over.
pub fn host_and_port(address: &[u8]) -> io::Result<(String, u16)> {
    let text = String::from_utf8_lossy(address);
    let parts = match text.strip_prefix('[') {
        Some(rest) => rest.split_once("]:"),
        None => text.split_once(':').filter(|(_, port)| !port.is_empty()),
    };
    let parsed = parts.and_then(|(host, port)| match port.split(|it: char| !it.is_ascii_digit()).next()? {
        "" => Some((host.to_owned(), 0)),
        digits => Some((host.to_owned(), digits.parse().ok()?)),
    });
    let kind = if text.starts_with('[') { "IPv6 address" } else { "address" };
    parsed.ok_or_else(|| io::Error::other(format!("Failed to parse {kind} \"{text}\"")))
}

/// An address of this machine, where the host `0` stands for any.
pub fn local_addresses(address: &[u8]) -> io::Result<Vec<SocketAddr>> {
    let (host, port) = host_and_port(address)?;
    resolve(if host == "0" { "0.0.0.0" } else { &host }, port).map_err(|error| naming(&host, error))
}

/// Puts a failed look-up in PHP's words.
pub fn naming(host: &str, error: io::Error) -> io::Error {
    match Unresolved::of(&error) {
        Some(_) => io::Error::new(
            io::ErrorKind::HostUnreachable,
            format!("php_network_getaddresses: getaddrinfo for {host} failed: {}", reason(&error)),
        ),
        None => error,
    }
}

/// Empty for a socket that has no name.
pub fn text_of(address: &SockAddr) -> Str {
    match (address.as_socket(), address.as_pathname(), address.as_abstract_namespace()) {
        (Some(address), ..) => address.to_string().into(),
        (_, Some(path), _) => Str::new(path.as_os_str().as_bytes()),
        (.., Some(name)) => Str::new(&[b"\0", name].concat()),
        _ => Str::empty(),
    }
}
