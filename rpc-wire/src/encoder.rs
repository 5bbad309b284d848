//! Turns packets into the byte stream to send.

use std::fmt;

use crate::crypto::{BLOCK, Encryptor, StreamKey};
use crate::packet::{Checksum, FILLER, FIRST_SEQUENCE, HEADER, MAX_BODY, OVERHEAD};

/// Push packets, write [`pending`](Self::pending) to the socket, and report the count to [`advance`](Self::advance).
///
/// ```text
/// 0         sent               sealed      buffer.len()
/// | written | ready for the wire | plaintext |
/// ```
pub struct Encoder {
    buffer: Vec<u8>,
    sent: usize,
    sealed: usize,
    /// The position of `buffer[0]` in the stream.
    origin: u64,
    sequence: u32,
    whole_words: bool,
    checksum: Checksum,
    cipher: Option<Encryptor>,
}

/// A body that the connection cannot carry. Nothing was added to the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyError {
    TooLarge(usize),
    /// Protocol version 0 carries whole 4-byte words only.
    Unaligned(usize),
}

impl Default for Encoder {
    fn default() -> Self {
        Self {
            buffer: Vec::new(),
            sent: 0,
            sealed: 0,
            origin: 0,
            sequence: FIRST_SEQUENCE,
            whole_words: true,
            checksum: Checksum::Crc32,
            cipher: None,
        }
    }
}

impl Encoder {
    /// Adds a packet whose body is `parts`, joined.
    #[inline]
    pub fn push(&mut self, kind: u32, parts: &[&[u8]]) -> Result<(), BodyError> {
        let size = parts.iter().map(|part| part.len()).sum();
        if size > MAX_BODY {
            return Err(BodyError::TooLarge(size));
        }
        if self.whole_words && !size.is_multiple_of(4) {
            return Err(BodyError::Unaligned(size));
        }
        self.frame(kind, size, parts);
        Ok(())
    }

    /// Adds a packet of the protocol's own, whose body is a few whole words.
    pub fn push_control<const SIZE: usize>(&mut self, kind: u32, body: [u8; SIZE]) {
        const { assert!(SIZE.is_multiple_of(4) && SIZE <= MAX_BODY) };
        self.frame(kind, SIZE, &[&body]);
    }

    #[inline]
    pub(crate) fn frame(&mut self, kind: u32, size: usize, parts: &[&[u8]]) {
        // Moving the rest only when it is the smaller half keeps the cost per byte constant.
        if self.sent > self.backlog() {
            self.compact();
        }
        let start = self.buffer.len();
        let mut header = [0; HEADER];
        header[..4].copy_from_slice(&((size + OVERHEAD) as u32).to_le_bytes());
        header[4..8].copy_from_slice(&self.sequence.to_le_bytes());
        header[8..].copy_from_slice(&kind.to_le_bytes());
        self.buffer.reserve(size + OVERHEAD + BLOCK);
        self.buffer.extend_from_slice(&header);
        for part in parts {
            self.buffer.extend_from_slice(part);
        }
        let checksum = self.checksum.of(&self.buffer[start..]);
        self.buffer.extend_from_slice(&checksum.to_le_bytes());
        if self.cipher.is_some() && !size.is_multiple_of(4) {
            self.buffer.extend_from_slice(&[0; 3][size % 4 - 1..]);
        }
        self.sequence = self.sequence.wrapping_add(1);
    }

    /// The bytes to write next. On an encrypted stream this completes the last block with filler.
    pub fn pending(&mut self) -> &[u8] {
        if let Some(cipher) = &mut self.cipher {
            while !(self.buffer.len() - self.sealed).is_multiple_of(BLOCK) {
                self.buffer.extend_from_slice(&FILLER.to_le_bytes());
            }
            cipher.apply(&mut self.buffer[self.sealed..]);
        }
        self.sealed = self.buffer.len();
        &self.buffer[self.sent..]
    }

    /// Drops the first `count` bytes of the last [`pending`](Self::pending).
    pub fn advance(&mut self, count: usize) {
        self.sent += count;
        assert!(self.sent <= self.sealed, "advanced past the pending bytes");
        if self.backlog() == 0 {
            self.compact();
        }
    }

    fn compact(&mut self) {
        self.buffer.drain(..self.sent);
        self.origin += self.sent as u64;
        self.sealed -= self.sent;
        self.sent = 0;
    }

    /// The bytes pushed and not yet written.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.buffer.len() - self.sent
    }

    /// The length of the stream so far, written or not.
    #[inline]
    pub fn pushed(&self) -> u64 {
        self.origin + self.buffer.len() as u64
    }

    /// How much of the stream has been written.
    #[inline]
    pub fn written(&self) -> u64 {
        self.origin + self.sent as u64
    }

    /// The memory held.
    pub fn capacity(&self) -> usize {
        self.buffer.capacity()
    }

    /// Gives back the memory that the bytes at hand do not need.
    pub fn shrink(&mut self) {
        self.compact();
        self.buffer.shrink_to_fit();
    }

    pub(crate) fn after_nonce(&mut self, version: u8, key: Option<&StreamKey>) {
        self.whole_words = version == 0;
        self.sealed = self.buffer.len();
        self.cipher = key.map(Encryptor::new);
    }

    pub(crate) fn after_handshake(&mut self, checksum: Checksum) {
        self.checksum = checksum;
    }
}

impl fmt::Display for BodyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(size) => write!(f, "a message of {size} bytes is over the protocol's limit of {MAX_BODY}"),
            Self::Unaligned(size) => write!(f, "protocol version 0 cannot carry {size} bytes, not a multiple of 4"),
        }
    }
}

impl std::error::Error for BodyError {}
