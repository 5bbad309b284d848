//! Getting a connection: an idle one, or a new one, directly or through a proxy.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use tine_connections::{Connection, Dialer, TlsOptions, error_number, resolve};
use tine_http::request::{basic, tunnel};
use tine_http::response::Reader;
use tine_http::url::Url;

use crate::constants::*;
use crate::cookies::is_within;
use crate::failure::{Failure, Stop};
use crate::info::Info;

pub struct Route {
    pub tls: TlsOptions,
    pub socket_path: Option<PathBuf>,
    /// For http and for https. One that is malformed fails only the transfers that would use it.
    pub proxies: [Result<Option<Url>, Failure>; 2],
    pub unproxied: String,
    pub pinned: Vec<(String, u16, Vec<IpAddr>)>,
    pub family: i64,
    pub timeout: Duration,
    pub keeps_alive: bool,
    pub delays: bool,
    pub is_fresh: bool,
    pub is_single_use: bool,
}

/// All that two requests must agree in to share a connection.
#[derive(PartialEq)]
struct Destination {
    origin: (bool, String, u16),
    tls: TlsOptions,
    socket_path: Option<PathBuf>,
    proxy: Option<Url>,
    pinned: Vec<(String, u16, Vec<IpAddr>)>,
    family: i64,
}

pub struct Link {
    destination: Destination,
    pub connection: Connection,
    pub reader: Reader,
    pub is_reused: bool,
    /// The peer's address and ours.
    pub ends: [Option<SocketAddr>; 2],
}

/// Idle connections, oldest first. Each has had its last response read to the end.
pub struct Pool {
    idle: RefCell<VecDeque<Link>>,
    pub capacity: Cell<usize>,
}

impl Default for Pool {
    fn default() -> Pool {
        Pool { idle: RefCell::default(), capacity: Cell::new(5) }
    }
}

impl Pool {
    pub fn keep(&self, link: Link) {
        let mut idle = self.idle.borrow_mut();
        idle.push_back(Link { is_reused: true, ..link });
        let excess = idle.len().saturating_sub(self.capacity.get());
        idle.drain(..excess);
    }

    fn take(&self, destination: &Destination) -> Option<Link> {
        let mut idle = self.idle.borrow_mut();
        let mut next = || idle.iter().rposition(|link| link.destination == *destination).and_then(|at| idle.remove(at));
        std::iter::from_fn(&mut next).find(|link| !link.connection.is_readable())
    }
}

/// Whether an entry of `no_proxy`, which is a domain, an address or a network, covers the host.
fn covers(entry: &str, host: &str) -> bool {
    let host = host.trim_matches(['[', ']']);
    let bits = |address| match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    };
    let (network, prefix) = entry.split_once('/').unwrap_or((entry, "128"));
    match (host.parse::<IpAddr>(), network.parse::<IpAddr>(), prefix.parse()) {
        (Ok(host), Ok(network), Ok(prefix)) => {
            host.is_ipv4() == network.is_ipv4() && (bits(host) ^ bits(network)).leading_zeros() >= prefix
        }
        _ => entry == "*" || is_within(host, entry.trim_start_matches('.')),
    }
}

impl Route {
    pub fn proxy_for(&self, url: &Url) -> Result<Option<&Url>, Failure> {
        let is_exempt = || self.unproxied.split([',', ' ']).any(|entry| covers(entry, &url.host));
        match &self.proxies[usize::from(url.is_secure)] {
            Ok(None) => Ok(None),
            _ if self.socket_path.is_some() || is_exempt() => Ok(None),
            proxy => proxy.as_ref().map(Option::as_ref).map_err(Failure::clone),
        }
    }

    pub fn link(&self, url: &Url, pool: Option<&Pool>, info: &RefCell<Info>) -> Result<Link, Stop> {
        let proxy = self.proxy_for(url)?;
        let destination = Destination {
            origin: (url.is_secure, url.host.clone(), url.port),
            tls: self.tls.clone(),
            socket_path: self.socket_path.clone(),
            proxy: proxy.cloned(),
            pinned: self.pinned.clone(),
            family: self.family,
        };
        if let Some(link) = pool.filter(|_| !self.is_fresh).and_then(|pool| pool.take(&destination)) {
            return Ok(link);
        }
        let connection = tine_fibers::with_timeout(self.timeout, || self.connect(url, proxy, info))?;
        let ends = [connection.socket().peer_addr(), connection.socket().local_addr()].map(|end| end.ok()?.as_socket());
        Ok(Link { destination, connection, reader: Reader::default(), is_reused: false, ends })
    }

    fn addresses(&self, Url { host, port, .. }: &Url, is_proxy: bool) -> Result<Vec<SocketAddr>, Stop> {
        let unresolved = || match is_proxy {
            true => Failure::new(CURLE_COULDNT_RESOLVE_PROXY, format!("Could not resolve proxy: {host}")),
            false => Failure::new(CURLE_COULDNT_RESOLVE_HOST, format!("Could not resolve host: {host}")),
        };
        let pinned = self.pinned.iter().rfind(|it| (it.0 == "*" || it.0.eq_ignore_ascii_case(host)) && it.1 == *port);
        let mut addresses = match pinned {
            Some((.., addresses)) => addresses.iter().map(|&address| SocketAddr::new(address, *port)).collect(),
            None => resolve(host, *port).map_err(|error| Stop::unless_interrupted(error, |_| unresolved()))?,
        };
        addresses
            .retain(|address| self.family != if address.is_ipv4() { CURL_IPRESOLVE_V6 } else { CURL_IPRESOLVE_V4 });
        if addresses.is_empty() { Err(unresolved().into()) } else { Ok(addresses) }
    }

    fn connect(&self, url: &Url, proxy: Option<&Url>, info: &RefCell<Info>) -> Result<Connection, Stop> {
        let first = proxy.unwrap_or(url);
        let dialed = match &self.socket_path {
            Some(path) => Connection::unix(path, None),
            None => {
                let addresses = self.addresses(first, proxy.is_some())?;
                Info::mark(info, |info| &mut info.resolved);
                Dialer::default().addresses(&addresses).and_then(|connection| {
                    self.keeps_alive.then(|| connection.socket().set_keepalive(true)).transpose()?;
                    self.delays.then(|| connection.socket().set_tcp_nodelay(false)).transpose().map(|_| connection)
                })
            }
        };
        let refused = |error: &std::io::Error| {
            info.borrow_mut().error_number = error_number(error);
            let (Url { host, port, .. }, time) = (first, info.borrow().elapsed().as_millis());
            let message =
                format!("Failed to connect to {host} port {port} after {time} ms: Couldn't connect to server");
            Failure::new(CURLE_COULDNT_CONNECT, message)
        };
        let connection = dialed.map_err(|error| Stop::unless_interrupted(error, refused))?;
        Info::mark(info, |info| &mut info.connected);
        info.borrow_mut().connections += 1;
        if !url.is_secure {
            return Ok(connection);
        }
        if let Some(proxy) = proxy {
            let login = proxy.login().map(|login| basic(&login).into_bytes());
            let answer = tunnel(&connection, url, login.as_deref());
            let status = answer.map_err(|error| Stop::unless_interrupted(error, Failure::receiving))?;
            if status / 100 != 2 {
                return Err(Failure::new(CURLE_RECV_ERROR, format!("CONNECT tunnel failed, response {status}")).into());
            }
        }
        tine_tls::connect(&connection, &url.host, &self.tls)
            .map_err(|error| Stop::unless_interrupted(error, |error| Failure::shaking_hands(error, &url.host)))?;
        Info::mark(info, |info| &mut info.secured);
        Ok(connection)
    }
}
