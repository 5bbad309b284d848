//! Shared keys, the derivation of a connection's AES keys, and the CBC streams.

use std::{fmt, sync::Arc};

use aes::cipher::{Array, BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use md5::{Digest, Md5};
use sha1::Sha1;

use crate::Endpoint;

pub(crate) const BLOCK: usize = 16;

/// The secret that a client and a server share. It never prints.
#[derive(Clone, PartialEq, Eq)]
pub struct Key(Arc<[u8]>);

impl Key {
    pub const MIN_SIZE: usize = 32;

    /// Takes the bytes as they are, as VK's Go package and KPHP do: a final newline is part of the key.
    pub fn new(bytes: &[u8]) -> Result<Self, KeyError> {
        match bytes {
            _ if bytes.len() < Self::MIN_SIZE => Err(KeyError::TooShort(bytes.len())),
            [0, 0, 0, 0, ..] => Err(KeyError::ZeroId),
            _ => Ok(Self(bytes.into())),
        }
    }

    /// The first four bytes, which travel in the clear and tell a server's keys apart.
    pub fn id(&self) -> [u8; 4] {
        [self.0[0], self.0[1], self.0[2], self.0[3]]
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Key(..)")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyError {
    TooShort(usize),
    ZeroId,
}

impl fmt::Display for KeyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort(size) => write!(f, "a key needs at least {} bytes, and this one has {size}", Key::MIN_SIZE),
            Self::ZeroId => f.write_str("a key must not start with four zero bytes"),
        }
    }
}

impl std::error::Error for KeyError {}

/// What one side contributes to the keys of a connection.
#[derive(Clone, Copy)]
pub struct Contribution {
    pub nonce: [u8; 16],
    pub time: u32,
    pub endpoint: Endpoint,
}

/// Everything that the keys of a connection depend on.
pub struct KeyInputs<'a> {
    pub version: u8,
    pub key: &'a Key,
    pub client: Contribution,
    pub server: Contribution,
    /// The X25519 secret, in version 2.
    pub shared_secret: Option<[u8; 32]>,
}

/// The AES key and IV of one direction.
pub struct StreamKey {
    pub key: [u8; 32],
    pub iv: [u8; 16],
}

impl KeyInputs<'_> {
    pub fn client_sends(&self) -> StreamKey {
        self.derive(b"CLIENT")
    }

    pub fn server_sends(&self) -> StreamKey {
        self.derive(b"SERVER")
    }

    fn derive(&self, sender: &[u8; 6]) -> StreamKey {
        let Self { client, server, .. } = self;
        // From version 1 on, the server's time replaces the addresses, which NAT changes.
        let (server_word, client_end, server_port) = match self.version {
            0 => (server.endpoint.ip, client.endpoint, server.endpoint.port),
            _ => (server.time, Endpoint::default(), 0),
        };
        let message = [
            &server.nonce[..],
            &client.nonce,
            &client.time.to_le_bytes(),
            &server_word.to_le_bytes(),
            &client_end.port.to_le_bytes(),
            sender,
            &client_end.ip.to_le_bytes(),
            &server_port.to_le_bytes(),
            &self.key.0,
            &server.nonce,
            &client.nonce,
            self.shared_secret.as_ref().map_or(&[], |secret| secret),
        ]
        .concat();
        let mut key = [0; 32];
        key[..12].copy_from_slice(&Md5::digest(&message[1..])[..12]);
        key[12..].copy_from_slice(&Sha1::digest(&message));
        StreamKey { key, iv: Md5::digest(&message[2..]).into() }
    }
}

/// X25519, or nothing in a build that stops at version 1.
pub(crate) const KEY_EXCHANGE: Option<KeyExchange> = cfg_select! {
    feature = "x25519" => Some(x25519_dalek::x25519),
    _ => None,
};

/// Multiplies a point, the second argument, by a private key.
pub(crate) type KeyExchange = fn([u8; 32], [u8; 32]) -> [u8; 32];

/// Multiplying it gives a public key (RFC 7748).
pub(crate) const BASE_POINT: [u8; 32] = {
    let mut point = [0; 32];
    point[0] = 9;
    point
};

pub(crate) struct Encryptor(Box<cbc::Encryptor<aes::Aes256Enc>>);

impl Encryptor {
    pub(crate) fn new(stream: &StreamKey) -> Self {
        Self(Box::new(cbc::Encryptor::new(&stream.key.into(), &stream.iv.into())))
    }

    /// Encrypts the whole blocks of `bytes` and returns their size.
    pub(crate) fn apply(&mut self, bytes: &mut [u8]) -> usize {
        let (blocks, _) = Array::slice_as_chunks_mut(bytes);
        self.0.encrypt_blocks(blocks);
        blocks.len() * BLOCK
    }
}

pub(crate) struct Decryptor(Box<cbc::Decryptor<aes::Aes256Dec>>);

impl Decryptor {
    pub(crate) fn new(stream: &StreamKey) -> Self {
        Self(Box::new(cbc::Decryptor::new(&stream.key.into(), &stream.iv.into())))
    }

    /// Decrypts the whole blocks of `bytes` and returns their size.
    pub(crate) fn apply(&mut self, bytes: &mut [u8]) -> usize {
        let (blocks, _) = Array::slice_as_chunks_mut(bytes);
        self.0.decrypt_blocks(blocks);
        blocks.len() * BLOCK
    }
}
