//! How the protocol names sockets and processes.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

/// One end of a connection. The protocol knows only IPv4; other addresses count as 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Endpoint {
    pub ip: u32,
    pub port: u16,
}

impl From<SocketAddr> for Endpoint {
    fn from(address: SocketAddr) -> Self {
        let ip = match address.ip().to_canonical() {
            IpAddr::V4(ip) => ip.to_bits(),
            IpAddr::V6(_) => 0,
        };
        Self { ip, port: address.port() }
    }
}

impl From<&Path> for Endpoint {
    /// A Unix socket whose name is a number has that number as its port.
    fn from(path: &Path) -> Self {
        let port = path.file_name().and_then(|name| name.to_str()?.parse().ok());
        Self { ip: 0, port: port.unwrap_or(0) }
    }
}

/// The identity of a process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pid {
    pub endpoint: Endpoint,
    /// The low half of the operating system's process id.
    pub process: u16,
    /// In Unix seconds.
    pub start_time: u32,
}

impl Pid {
    pub fn to_array(self) -> [u8; 12] {
        let mut bytes = [0; 12];
        bytes[..4].copy_from_slice(&self.endpoint.ip.to_le_bytes());
        bytes[4..6].copy_from_slice(&self.endpoint.port.to_le_bytes());
        bytes[6..8].copy_from_slice(&self.process.to_le_bytes());
        bytes[8..].copy_from_slice(&self.start_time.to_le_bytes());
        bytes
    }

    pub fn from_array(b: [u8; 12]) -> Self {
        let endpoint =
            Endpoint { ip: u32::from_le_bytes([b[0], b[1], b[2], b[3]]), port: u16::from_le_bytes([b[4], b[5]]) };
        let (process, start_time) = (u16::from_le_bytes([b[6], b[7]]), u32::from_le_bytes([b[8], b[9], b[10], b[11]]));
        Self { endpoint, process, start_time }
    }
}
