//! Where a server listens.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::{fmt, str::FromStr};

/// | Written | Means |
/// |---|---|
/// | `2398`, `:2398` | that port on 127.0.0.1 |
/// | `10.0.0.7:2398`, `[::1]:2398` | that IP address and port |
/// | `users.internal:2398` | a name, looked up for each connection |
/// | `unix:users.sock`, `/run/users.sock` | a Unix socket |
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    Ip(SocketAddr),
    Name { host: String, port: u16 },
    Unix(PathBuf),
}

impl Address {
    /// From a name or an IP address, and a port.
    pub fn new(host: &str, port: u16) -> Self {
        match host.trim_start_matches('[').trim_end_matches(']').parse() {
            Ok(ip) => Self::Ip(SocketAddr::new(ip, port)),
            Err(_) if host.is_empty() => Self::loopback(port),
            Err(_) => Self::Name { host: host.into(), port },
        }
    }

    pub fn loopback(port: u16) -> Self {
        Self::Ip((Ipv4Addr::LOCALHOST, port).into())
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self::Ip(address)
    }
}

impl FromStr for Address {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let refuse = |reason| AddressError { text: text.into(), reason };
        if let Some(path) = text.strip_prefix("unix:").or(text.starts_with('/').then_some(text)) {
            return if path.is_empty() { Err(refuse("the path is empty")) } else { Ok(Self::Unix(path.into())) };
        }
        if let Ok(address) = text.parse() {
            return Ok(Self::Ip(address));
        }
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let port = port.parse().map_err(|_| refuse("it does not end in a port from 0 to 65535"))?;
        if host.contains(|c: char| c.is_whitespace() || ":/[]".contains(c)) {
            return Err(refuse("the host is not a name, an IPv4 address or an IPv6 address in brackets"));
        }
        Ok(Self::new(host, port))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(address) => address.fmt(f),
            Self::Name { host, port } => write!(f, "{host}:{port}"),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AddressError {
    text: String,
    reason: &'static str,
}

impl fmt::Display for AddressError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not an address: {}; write PORT, HOST:PORT or unix:PATH", self.text, self.reason)
    }
}

impl std::error::Error for AddressError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms() {
        let shown = |text: &str| text.parse::<Address>().map(|address| address.to_string()).ok();
        for (text, expected) in [("80", "127.0.0.1:80"), (":80", "127.0.0.1:80"), ("/a.sock", "unix:/a.sock")] {
            assert_eq!(shown(text).as_deref(), Some(expected));
        }
        for text in ["[::1]:80", "192.0.2.1:80", "example.com:80", "unix:a.sock"] {
            assert_eq!(shown(text).as_deref(), Some(text));
        }
        for text in ["", "example.com", "::1", "a:65536", "tcp://a:80", "unix:", "a b:80"] {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
