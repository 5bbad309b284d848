//! Servers, clients and hand-driven peers for tests. All are on loopback.

use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use tine_demo_server::stubs::demo;
use tine_fibers::net::{TcpListener, TcpStream};
use tine_fibers::{sleep, with_timeout};
use tine_rpc_client::{Address, Client, Error, ErrorKind, Options};
use tine_rpc_server::Server;
use tine_rpc_wire::{Decoder, Encoder, Handshake, Outcome, Packet, Response, Role, Setup, packet, split_query_id};
use tine_tl_wire::Value;

/// Far longer than anything should take, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(20);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn within(millis: u64) -> Options {
    Options::default().timeout(ms(millis))
}

pub fn server_config() -> tine_rpc_server::Config {
    tine_rpc_server::Config { workers: NonZeroUsize::MIN, ..Default::default() }
}

pub fn demo_server(adjust: impl FnOnce(&mut tine_rpc_server::Config)) -> Server {
    let mut config = server_config();
    adjust(&mut config);
    tine_demo_server::start(&Address::loopback(0), config).unwrap()
}

pub fn client_of(address: &Address, adjust: impl FnOnce(&mut tine_rpc_client::Config)) -> Client {
    let mut config = tine_rpc_client::Config { timeout: PATIENCE, ..Default::default() };
    adjust(&mut config);
    Client::new([address.clone()], config)
}

/// An address where nothing listens, and where no other test can start to.
pub fn vacant_address() -> (tempfile::TempDir, Address) {
    let folder = tempfile::tempdir().unwrap();
    let address = Address::Unix(folder.path().join("rpc.sock"));
    (folder, address)
}

pub fn echo(data: impl AsRef<[u8]>) -> demo::Echo {
    demo::Echo { data: data.as_ref().into() }
}

/// The kind of a call's error, and whether the call may have run.
#[track_caller]
pub fn failure<T: std::fmt::Debug>(outcome: Result<T, Error>) -> (ErrorKind, bool) {
    let error = outcome.unwrap_err();
    (error.kind(), error.may_have_run())
}

#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "the condition never held");
        sleep(ms(2)).unwrap();
    }
}

pub fn listen() -> (TcpListener, Address) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().into();
    (listener, address)
}

pub fn dial(address: &Address) -> TcpStream {
    TcpStream::connect(address.to_string()).unwrap()
}

/// A client or server whose every packet is up to the test.
pub struct Peer {
    pub socket: TcpStream,
    decoder: Decoder,
    pub encoder: Encoder,
}

impl Peer {
    pub fn client(address: &Address) -> Self {
        Self::shake_hands(dial(address), crate::wire_rules::setup(Role::Client)).unwrap()
    }

    pub fn server(listener: &TcpListener) -> Self {
        Self::shake_hands(listener.accept().unwrap().0, crate::wire_rules::setup(Role::Server)).unwrap()
    }

    pub fn shake_hands(socket: TcpStream, setup: Setup) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        let (local, peer) = (socket.local_addr()?.into(), socket.peer_addr()?.into());
        let mut this = Self { socket, decoder: Decoder::default(), encoder: Encoder::default() };
        let mut handshake = Handshake::start(Setup { local, peer, ..setup }, &mut this.encoder)?;
        loop {
            let agreement = handshake.advance(&mut this.decoder, &mut this.encoder)?;
            this.flush()?;
            if agreement.is_some() {
                return Ok(this);
            }
            this.fill()?;
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        let pending = self.encoder.pending();
        let count = pending.len();
        self.socket.write_all(pending)?;
        self.encoder.advance(count);
        Ok(())
    }

    fn fill(&mut self) -> io::Result<()> {
        match with_timeout(PATIENCE, || self.socket.read(self.decoder.space()))? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => self.decoder.filled(count),
        }
        Ok(())
    }

    pub fn send(&mut self, kind: u32, parts: &[&[u8]]) {
        self.encoder.push(kind, parts).unwrap();
        self.flush().unwrap();
    }

    pub fn request(&mut self, id: i64, call: &impl Value) {
        self.send(packet::REQUEST, &[&id.to_le_bytes(), &call.to_bytes().unwrap()]);
    }

    /// The type and body of the next packet, or `None` once the other side has closed.
    pub fn receive(&mut self) -> Option<(u32, Vec<u8>)> {
        loop {
            if let Some(packet) = self.decoder.next_packet().unwrap() {
                return Some((packet.kind, packet.body.to_vec()));
            }
            if let Err(error) = self.fill() {
                assert_ne!(error.kind(), io::ErrorKind::TimedOut);
                return None;
            }
        }
    }

    /// The query id of the next packet, which must be of this type.
    #[track_caller]
    pub fn expect(&mut self, expected: u32) -> i64 {
        let (kind, body) = self.receive().unwrap();
        assert_eq!(kind, expected);
        split_query_id(Packet { kind, body: &body }).unwrap().0
    }

    /// The query id of the next response, and its error code or 0.
    pub fn response(&mut self) -> (i64, i32) {
        let (kind, body) = self.receive().unwrap();
        let (id, rest) = split_query_id(Packet { kind, body: &body }).unwrap();
        match Response::read(kind, rest).unwrap().outcome {
            Outcome::Result { .. } => (id, 0),
            Outcome::Error { code, .. } => (id, code),
        }
    }

    /// Answers with the boxed int 7.
    pub fn answer(&mut self, id: i64) {
        self.send(packet::RESPONSE, &[&id.to_le_bytes(), &tine_tl_wire::tags::INT.to_le_bytes(), &[7, 0, 0, 0]]);
    }
}
