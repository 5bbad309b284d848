//! TCP and Unix streams as one type.

use std::io::{self, Read, Write};
use std::net::{IpAddr, Shutdown};
use std::time::Instant;

use tine_fibers::Interest;
use tine_fibers::net::{TcpStream, UnixStream};
use tine_rpc_wire::Endpoint;

use crate::Address;

pub enum Socket {
    Tcp(TcpStream),
    Unix(UnixStream),
}

/// The two ends of a socket, as the handshake needs them.
pub(crate) struct Ends {
    pub local: Endpoint,
    pub peer: Endpoint,
    pub ips: Option<[IpAddr; 2]>,
}

macro_rules! either {
    ($socket:expr, $stream:ident => $body:expr) => {
        match $socket {
            Socket::Tcp($stream) => $body,
            Socket::Unix($stream) => $body,
        }
    };
}

impl Socket {
    pub fn connect(address: &Address) -> io::Result<Self> {
        match address {
            Address::Ip(address) => TcpStream::connect(address).map(Self::Tcp),
            Address::Name { host, port } => TcpStream::connect((host.as_str(), *port)).map(Self::Tcp),
            Address::Unix(path) => UnixStream::connect(path).map(Self::Unix),
        }
    }

    /// The other end. For a Unix socket, whose clients have no names, the path of this end.
    pub fn peer(&self) -> io::Result<Address> {
        match self {
            Self::Tcp(stream) => stream.peer_addr().map(Address::Ip),
            Self::Unix(stream) => {
                Ok(Address::Unix(stream.get_ref().local_addr()?.as_pathname().unwrap_or("".as_ref()).into()))
            }
        }
    }

    pub(crate) fn prepare(&self) -> io::Result<Ends> {
        match self {
            Self::Tcp(stream) => {
                stream.set_nodelay(true)?;
                let (local, peer) = (stream.local_addr()?, stream.peer_addr()?);
                let ips = Some([local.ip(), peer.ip()]);
                Ok(Ends { local: local.into(), peer: peer.into(), ips })
            }
            Self::Unix(stream) => {
                let (local, peer) = (stream.get_ref().local_addr()?, stream.get_ref().peer_addr()?);
                let [local, peer] = [&local, &peer].map(|end| end.as_pathname().unwrap_or("".as_ref()));
                Ok(Ends { local: local.into(), peer: peer.into(), ips: None })
            }
        }
    }

    /// Fails with `WouldBlock` instead of waiting.
    pub(crate) fn read_now(&self, buffer: &mut [u8]) -> io::Result<usize> {
        either!(self, stream => stream.get_ref().read(buffer))
    }

    /// Fails with `WouldBlock` instead of waiting.
    pub(crate) fn write_now(&self, bytes: &[u8]) -> io::Result<usize> {
        either!(self, stream => stream.get_ref().write(bytes))
    }

    /// Repeats `attempt` while it fails with `WouldBlock`, parking in between.
    pub(crate) fn persist(
        &self,
        interest: Interest,
        deadline: Option<Instant>,
        mut attempt: impl FnMut() -> io::Result<()>,
    ) -> io::Result<()> {
        either!(self, stream => {
            match interest {
                Interest::Read => stream.set_read_deadline(deadline),
                Interest::Write => stream.set_write_deadline(deadline),
            }
            stream.io(interest, |_| attempt())
        })
    }

    pub(crate) fn shutdown(&self) {
        // It fails only if the peer has reset the connection already.
        let _ = either!(self, stream => stream.shutdown(Shutdown::Both));
    }
}
