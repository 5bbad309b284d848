//! Listening sockets, which the supervisor opens and all workers accept from.

use std::io;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixListener;

use tine_fibers::{Interest, Pollable};
use tine_rpc_server::{Accepted, Address};

use crate::config::Protocol;
use crate::system;

pub struct Listener {
    pub protocol: Protocol,
    /// With the port that it got.
    pub address: Address,
    pub socket: OwnedFd,
}

impl Listener {
    /// Takes `inherited` in place of binding anew.
    pub fn open(protocol: Protocol, address: &Address, inherited: Option<OwnedFd>, backlog: usize) -> io::Result<Self> {
        let socket = inherited.map_or_else(|| tine_rpc_server::Listener::bind(address).map(OwnedFd::from), Ok)?;
        system::set_backlog(socket.as_fd(), backlog)?;
        if let Address::Unix(_) = address {
            return Ok(Listener { protocol, address: address.clone(), socket });
        }
        let socket = TcpListener::from(socket);
        Ok(Listener { protocol, address: socket.local_addr()?.into(), socket: socket.into() })
    }

    /// Gives a function that waits for the next connection. Dropping that closes the socket.
    pub fn into_acceptor(self) -> io::Result<Box<dyn Fn() -> io::Result<Accepted>>> {
        if let Address::Unix(_) = self.address {
            let socket = Pollable::new(UnixListener::from(self.socket))?;
            return Ok(Box::new(move || socket.io(Interest::Read, |it| Ok(Accepted::Unix(it.accept()?.0)))));
        }
        let socket = Pollable::new(TcpListener::from(self.socket))?;
        Ok(Box::new(move || socket.io(Interest::Read, |it| Ok(Accepted::Tcp(it.accept()?.0)))))
    }
}
