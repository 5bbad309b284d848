//! Listening sockets.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net as unix;
use std::path::{Path, PathBuf};
use std::{fs, net};

use tine_fibers::net::{TcpListener, UnixListener};
use tine_fibers::{Interest, Pollable};
use tine_rpc_link::{Address, Socket, explain};

/// A bound socket. Binding apart from [starting](crate::Server::start_on) lets a program report a taken port early,
/// or adopt a socket that it inherited.
#[derive(Debug)]
pub struct Listener {
    socket: Listening,
    address: Address,
    /// Dropped after the socket has been closed.
    file: Option<SocketFile>,
}

#[derive(Debug)]
enum Listening {
    Tcp(net::TcpListener),
    Unix(unix::UnixListener),
}

/// A connection on its way to whoever serves it.
#[derive(Debug)]
pub enum Accepted {
    Tcp(net::TcpStream),
    Unix(unix::UnixStream),
}

/// Removes the file of a Unix socket, unless a successor has replaced it.
#[derive(Debug)]
struct SocketFile {
    path: PathBuf,
    identity: (u64, i64, i64),
}

impl Listener {
    /// Port 0 takes any free port. A Unix socket's file is replaced only if it is a socket that nobody listens on.
    pub fn bind(address: &Address) -> io::Result<Self> {
        match address {
            Address::Ip(address) => TcpListener::bind(address).and_then(|tcp| Self::from_tcp(tcp.into_inner())),
            Address::Name { host, port } => {
                TcpListener::bind((host.as_str(), *port)).and_then(|tcp| Self::from_tcp(tcp.into_inner()))
            }
            Address::Unix(path) => Self::bind_unix(path),
        }
        .map_err(|error| explain(error, format_args!("cannot listen on {address}")))
    }

    pub fn from_tcp(listener: net::TcpListener) -> io::Result<Self> {
        Ok(Self { address: listener.local_addr()?.into(), socket: Listening::Tcp(listener), file: None })
    }

    fn bind_unix(path: &Path) -> io::Result<Self> {
        let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
        if is_socket && unix::UnixStream::connect(path).is_err_and(|it| it.kind() == ErrorKind::ConnectionRefused) {
            fs::remove_file(path)?;
        }
        let socket = Listening::Unix(UnixListener::bind(path)?.into_inner());
        let file = SocketFile { path: std::path::absolute(path)?, identity: identity(path)? };
        Ok(Self { socket, address: Address::Unix(path.into()), file: Some(file) })
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Gives `handle` each connection, or the error of accepting one, until it fails.
    pub(crate) fn accept_each(self, mut handle: impl FnMut(io::Result<Accepted>) -> io::Result<()>) -> io::Result<()> {
        let _file = self.file;
        match self.socket {
            Listening::Tcp(listener) => {
                let listener = Pollable::new(listener)?;
                loop {
                    handle(listener.io(Interest::Read, |it| Ok(Accepted::Tcp(it.accept()?.0))))?;
                }
            }
            Listening::Unix(listener) => {
                let listener = Pollable::new(listener)?;
                loop {
                    handle(listener.io(Interest::Read, |it| Ok(Accepted::Unix(it.accept()?.0))))?;
                }
            }
        }
    }
}

/// A Unix socket's file is then the caller's to remove.
impl From<Listener> for OwnedFd {
    fn from(listener: Listener) -> Self {
        std::mem::forget(listener.file);
        match listener.socket {
            Listening::Tcp(socket) => socket.into(),
            Listening::Unix(socket) => socket.into(),
        }
    }
}

impl Accepted {
    pub(crate) fn into_socket(self) -> io::Result<Socket> {
        match self {
            Self::Tcp(stream) => Pollable::new(stream).map(Socket::Tcp),
            Self::Unix(stream) => Pollable::new(stream).map(Socket::Unix),
        }
    }
}

/// Inode numbers are reused at once, so the time of making is part of it.
fn identity(path: &Path) -> io::Result<(u64, i64, i64)> {
    fs::symlink_metadata(path).map(|file| (file.ino(), file.mtime(), file.mtime_nsec()))
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if identity(&self.path).is_ok_and(|identity| identity == self.identity) {
            // A file left behind is replaced by the next server.
            let _ = fs::remove_file(&self.path);
        }
    }
}
