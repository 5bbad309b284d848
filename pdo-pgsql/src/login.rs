//! Connecting, TLS and authentication.

use std::io::{self, ErrorKind};

use bytes::BytesMut;
use postgres_protocol::authentication::md5_hash;
use postgres_protocol::authentication::sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256};
use postgres_protocol::message::frontend;
use tine_connections::{Connection, TlsOptions, Unresolved, reason};
use tine_pdo::error::SqlError;
use tine_pdo::remote::Answer;
use tine_pdo::target::Target;
use tine_pdo::wire::{Fields, Wire, garbage};

use crate::notice::{FATAL_ERROR, Notice};
use crate::session::{HUNG_UP, Session, read_message};
use crate::settings::{Place, Settings};

pub fn refusal(message: impl Into<Vec<u8>>) -> SqlError {
    SqlError::new("08006", FATAL_ERROR, message)
}

/// How to reach the server again, to cancel a query.
#[derive(Clone)]
pub struct Route {
    pub place: Place,
    tls: Option<TlsOptions>,
}

impl Route {
    /// Forgets TLS if the server has none and it is not `required`.
    pub fn open(&mut self, requires_tls: bool) -> io::Result<Wire> {
        if let Some(path) = self.place.socket() {
            self.tls = None;
            return Connection::unix(path, None).map(Wire::new);
        }
        let mut wire = Wire::new(Connection::tcp(&self.place.address, self.place.port, None)?);
        let Some(options) = &self.tls else { return Ok(wire) };
        let mut request = BytesMut::new();
        frontend::ssl_request(&mut request);
        wire.send(&request)?;
        match wire.take_array()? {
            // What came before the handshake must not pass for encrypted.
            [b'S'] if !wire.has_buffered() => tine_tls::connect(&wire.connection, &self.place.host, options)?,
            [b'N'] if requires_tls => {
                return Err(io::Error::other("server does not support SSL, but SSL was required"));
            }
            [b'N'] => self.tls = None,
            _ => return Err(garbage()),
        }
        Ok(wire)
    }
}

pub fn connect(target: &Target) -> Answer<Session> {
    let (places, settings) = match Settings::of(target).and_then(|settings| Ok((settings.places()?, settings))) {
        Ok(found) => found,
        Err(message) => return Ok(Err(refusal(message))),
    };
    let (attempts, requires_tls): (&[bool], _) = match settings.ssl_mode() {
        "disable" => (&[false], false),
        "allow" => (&[false, true], false),
        "prefer" => (&[true, false], false),
        _ => (&[true], true),
    };
    let (mut failures, mut has_answered) = (Vec::new(), false);
    for place in places {
        for &with_tls in attempts {
            let mut route = Route { place: place.clone(), tls: with_tls.then(|| settings.tls()) };
            match route.open(requires_tls).and_then(|wire| log_in(wire, &route, &settings)) {
                Ok(Ok(session)) => return Ok(Ok(session)),
                Ok(Err(error)) => {
                    failures.push(place.failed(&String::from_utf8_lossy(&error.message)));
                    has_answered = true;
                    // The server's rules may admit us with the other choice of TLS.
                    if !error.state.starts_with("28") || with_tls != route.tls.is_some() {
                        break;
                    }
                }
                Err(error) => {
                    failures.push(explain(&place, &error));
                    if tine_tls::cause(&error).is_none() {
                        break;
                    }
                }
            }
        }
        if has_answered {
            return Ok(Err(refusal(failures.join("\n"))));
        }
    }
    Err(io::Error::other(failures.join("\n")))
}

fn explain(place: &Place, error: &io::Error) -> String {
    if let Some(cause) = Unresolved::of(error) {
        return format!("could not translate host name \"{}\" to address: {cause}", place.host);
    }
    let advice = match place.socket() {
        Some(_) => "locally and accepting connections on that socket",
        None => "on that host and accepting TCP/IP connections",
    };
    place.failed(&match error.kind() {
        ErrorKind::TimedOut => "timeout expired".into(),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => HUNG_UP.into(),
        _ if error.raw_os_error().is_some() => format!("{}\n\tIs the server running {advice}?", reason(error)),
        _ => reason(error),
    })
}

fn log_in(mut wire: Wire, route: &Route, settings: &Settings) -> Answer<Session> {
    let mut out = BytesMut::new();
    let names = [("user", "user"), ("database", "dbname")];
    let names = names.into_iter().chain(["options", "application_name", "client_encoding"].map(|key| (key, key)));
    frontend::startup_message(names.filter_map(|(name, key)| Some((name, settings.text(key)?))), &mut out)?;
    let password = || settings.bytes("password").ok_or_else(|| io::Error::other("fe_sendauth: no password supplied"));
    let mut scram: Option<ScramSha256> = None;
    loop {
        wire.send(&out.split())?;
        let mut request = match read_message(&mut wire)? {
            (b'R', body) => Fields(body),
            (b'E', body) => return Ok(Err(Notice::parse(body)?.error(b""))),
            _ => return Err(garbage()),
        };
        match (u32::from_be_bytes(request.array()?), &mut scram) {
            // A server that has begun SCRAM must finish proving that it knows the password.
            (0, None) => return Session::start(wire, route.clone()),
            (3, None) => frontend::password_message(password()?, &mut out)?,
            (5, None) => {
                let hash = md5_hash(settings.bytes("user").unwrap_or_default(), password()?, request.array()?);
                frontend::password_message(hash.as_bytes(), &mut out)?;
            }
            (10, None) => {
                let begun = scram.insert(ScramSha256::new(password()?, ChannelBinding::unsupported()));
                frontend::sasl_initial_response(SCRAM_SHA_256, begun.message(), &mut out)?;
            }
            (11, Some(begun)) => {
                begun.update(request.0)?;
                frontend::sasl_response(begun.message(), &mut out)?;
            }
            (12, Some(begun)) => {
                begun.finish(request.0)?;
                scram = None;
            }
            (method, _) => return Err(io::Error::other(format!("authentication method {method} not supported"))),
        }
    }
}
