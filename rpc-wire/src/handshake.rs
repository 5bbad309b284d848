//! The setup of a connection: nonces, the choice of version and encryption, and the handshake packets.

use crate::crypto::{BASE_POINT, Contribution, KEY_EXCHANGE, Key, KeyInputs};
use crate::packet::{self, Checksum, Packet};
use crate::{Decoder, Encoder, Endpoint, Error, Pid};

/// The highest protocol version that this build speaks.
pub const MAX_VERSION: u8 = if KEY_EXCHANGE.is_some() { 2 } else { 1 };

const PLAIN: u8 = 0;
const AES: u8 = 1;
const EITHER: u8 = 2;
const FLAG_CRC32C: u32 = 0x800;
const FLAG_CANCEL: u32 = 0x1000;
const MAX_CLOCK_SKEW: u32 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Client,
    Server,
}

/// One side's inputs. The clock and the randomness are among them, so a recording can be replayed.
#[derive(Clone)]
pub struct Setup {
    pub role: Role,
    /// A client uses the first; a server, the one that the client names.
    pub keys: Vec<Key>,
    pub require_encryption: bool,
    pub max_version: u8,
    pub crc32c: bool,
    pub local: Endpoint,
    pub peer: Endpoint,
    pub pid: Pid,
    /// In Unix seconds.
    pub time: u32,
    /// Random, and new for each connection.
    pub nonce: [u8; 16],
    /// Random, and new for each connection.
    pub private_key: [u8; 32],
}

/// What the two sides agreed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Agreement {
    pub version: u8,
    pub encrypted: bool,
    pub crc32c: bool,
    pub peer_pid: Pid,
}

/// Takes a new [`Decoder`] and [`Encoder`] through the setup, and leaves them ready for calls.
pub struct Handshake {
    setup: Setup,
    /// The version and whether the stream is encrypted, once the nonces have been exchanged.
    chosen: Option<(u8, bool)>,
}

impl Handshake {
    pub fn start(mut setup: Setup, encoder: &mut Encoder) -> Result<Self, Error> {
        setup.max_version = setup.max_version.min(MAX_VERSION);
        if setup.role == Role::Client {
            let scheme = match (setup.require_encryption, setup.keys.first()) {
                (true, None) => return Err(Error::KeyRequired),
                (true, Some(_)) => AES,
                (false, Some(_)) => EITHER,
                (false, None) => PLAIN,
            };
            setup.nonce_packet(setup.keys.first(), scheme, setup.max_version).push(encoder);
        }
        Ok(Self { setup, chosen: None })
    }

    /// Consumes what has arrived and pushes the replies. `None` means: write, read, and call again.
    pub fn advance(&mut self, decoder: &mut Decoder, encoder: &mut Encoder) -> Result<Option<Agreement>, Error> {
        loop {
            let packet = match decoder.next_packet() {
                Ok(Some(packet)) => packet,
                Ok(None) => return Ok(None),
                // Another key turns the first encrypted header into noise.
                Err(Error::Length(_) | Error::Sequence { .. }) if matches!(self.chosen, Some((_, true))) => {
                    return Err(Error::KeyMismatch);
                }
                Err(error) => return Err(error),
            };
            match (packet.kind, self.chosen) {
                (packet::NONCE, None) => {
                    let nonce = Nonce::parse(packet.body).ok_or(packet.malformed())?;
                    self.chosen = Some(self.on_nonce(&nonce, decoder, encoder)?);
                }
                (packet::HANDSHAKE, Some((version, encrypted))) => {
                    let (crc32c, peer_pid) = self.on_handshake(packet, encoder)?;
                    let checksum = if crc32c { Checksum::Crc32c } else { Checksum::Crc32 };
                    decoder.after_handshake(checksum);
                    encoder.after_handshake(checksum);
                    return Ok(Some(Agreement { version, encrypted, crc32c, peer_pid }));
                }
                (packet::HANDSHAKE_ERROR, _) => {
                    let code = packet.body.first_chunk().ok_or(packet.malformed())?;
                    return Err(Error::Refused { code: i32::from_le_bytes(*code) });
                }
                (kind, _) => return Err(Error::UnexpectedPacket(kind)),
            }
        }
    }

    fn on_nonce(&self, theirs: &Nonce, decoder: &mut Decoder, encoder: &mut Encoder) -> Result<(u8, bool), Error> {
        let setup = &self.setup;
        let version = theirs.version.min(setup.max_version);
        let key = match setup.role {
            Role::Client => setup.accept_choice(theirs)?,
            Role::Server => setup.choose(theirs)?,
        };
        let inputs = key.map(|key| setup.key_inputs(key, version, theirs)).transpose()?;
        let streams = inputs.map(|inputs| match setup.role {
            Role::Client => (inputs.client_sends(), inputs.server_sends()),
            Role::Server => (inputs.server_sends(), inputs.client_sends()),
        });
        if setup.role == Role::Server {
            match key {
                Some(_) => setup.nonce_packet(key, AES, version).push(encoder),
                None => Nonce { version, ..Nonce::default() }.push(encoder),
            }
        }
        encoder.after_nonce(version, streams.as_ref().map(|(sending, _)| sending));
        decoder.after_nonce(version, streams.as_ref().map(|(_, receiving)| receiving));
        if setup.role == Role::Client {
            push_handshake(encoder, setup.flags(), setup.pid, Pid::default());
        }
        Ok((version, key.is_some()))
    }

    fn on_handshake(&self, packet: Packet<'_>, encoder: &mut Encoder) -> Result<(bool, Pid), Error> {
        let fields = || {
            let mut body = packet.body;
            let (flags, sender, _receiver) = (take(&mut body)?, take(&mut body)?, take::<12>(&mut body)?);
            Some((u32::from_le_bytes(flags), Pid::from_array(sender)))
        };
        let (flags, peer_pid) = fields().ok_or(packet.malformed())?;
        let common = flags & self.setup.flags();
        if self.setup.role == Role::Server {
            push_handshake(encoder, common, self.setup.pid, peer_pid);
        }
        Ok((common & FLAG_CRC32C != 0, peer_pid))
    }
}

impl Setup {
    /// The server's choice: the key to encrypt with, if any.
    fn choose(&self, offer: &Nonce) -> Result<Option<&Key>, Error> {
        match (offer.scheme, self.require_encryption) {
            (PLAIN, true) => Err(Error::EncryptionRefused),
            (AES, _) | (_, true) => {
                self.keys.iter().find(|key| key.id() == offer.key_id).map(Some).ok_or(Error::UnknownKey)
            }
            _ => Ok(None),
        }
    }

    /// The client's check of the server's choice.
    fn accept_choice(&self, answer: &Nonce) -> Result<Option<&Key>, Error> {
        if answer.version > self.max_version {
            return Err(Error::Version { offered: self.max_version, answered: answer.version });
        }
        match answer.scheme {
            PLAIN if self.require_encryption => Err(Error::EncryptionRefused),
            PLAIN => Ok(None),
            AES => self.keys.first().map(Some).ok_or(Error::KeyRequired),
            scheme => Err(Error::Scheme(scheme)),
        }
    }

    fn key_inputs<'a>(&self, key: &'a Key, version: u8, theirs: &Nonce) -> Result<KeyInputs<'a>, Error> {
        let seconds = self.time.abs_diff(theirs.time);
        if seconds > MAX_CLOCK_SKEW {
            return Err(Error::ClockSkew { seconds });
        }
        let shared_secret = self.multiply(version, theirs.public_key);
        if shared_secret == Some([0; 32]) {
            return Err(Error::WeakPublicKey);
        }
        let ours = Contribution { nonce: self.nonce, time: self.time, endpoint: self.local };
        let theirs = Contribution { nonce: theirs.nonce, time: theirs.time, endpoint: self.peer };
        let (client, server) = if self.role == Role::Client { (ours, theirs) } else { (theirs, ours) };
        Ok(KeyInputs { version, key, client, server, shared_secret })
    }

    fn multiply(&self, version: u8, point: [u8; 32]) -> Option<[u8; 32]> {
        KEY_EXCHANGE.filter(|_| version >= 2).map(|x25519| x25519(self.private_key, point))
    }

    fn nonce_packet(&self, key: Option<&Key>, scheme: u8, version: u8) -> Nonce {
        let key_id = key.map_or([0; 4], Key::id);
        let public_key = self.multiply(version, BASE_POINT).unwrap_or_default();
        Nonce { key_id, scheme, version, time: self.time, nonce: self.nonce, public_key }
    }

    fn flags(&self) -> u32 {
        FLAG_CANCEL | if self.crc32c { FLAG_CRC32C } else { 0 }
    }
}

#[derive(Default)]
struct Nonce {
    key_id: [u8; 4],
    scheme: u8,
    version: u8,
    time: u32,
    nonce: [u8; 16],
    /// On the wire from version 2 on.
    public_key: [u8; 32],
}

impl Nonce {
    fn parse(mut body: &[u8]) -> Option<Self> {
        let body = &mut body;
        let (key_id, [scheme, version, _, _]) = (take(body)?, take(body)?);
        let (time, nonce) = (u32::from_le_bytes(take(body)?), take(body)?);
        let public_key = if version >= 2 { take(body)? } else { [0; 32] };
        Some(Self { key_id, scheme, version, time, nonce, public_key })
    }

    fn push(&self, encoder: &mut Encoder) {
        let public_key = if self.version >= 2 { &self.public_key[..] } else { &[] };
        let choice = [self.scheme, self.version, 0, 0];
        let parts = [&self.key_id[..], &choice, &self.time.to_le_bytes(), &self.nonce, public_key];
        encoder.frame(packet::NONCE, 28 + public_key.len(), &parts);
    }
}

fn push_handshake(encoder: &mut Encoder, flags: u32, sender: Pid, receiver: Pid) {
    encoder.frame(packet::HANDSHAKE, 28, &[&flags.to_le_bytes(), &sender.to_array(), &receiver.to_array()]);
}

fn take<const SIZE: usize>(bytes: &mut &[u8]) -> Option<[u8; SIZE]> {
    let (head, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*head)
}
