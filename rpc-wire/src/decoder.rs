//! Turns a received byte stream into packets.

use crate::Error;
use crate::crypto::{BLOCK, Decryptor, StreamKey};
use crate::packet::{Checksum, FILLER, FIRST_SEQUENCE, HEADER, MAX_BODY, OVERHEAD, Packet};

const SETUP_MAX_BODY: usize = 1023 - OVERHEAD;
const MAX_FILLER_WORDS: u8 = 3;
const SMALLEST_BUFFER: usize = 4 << 10;
/// A busy stream's buffer grows to this size. Only a larger packet grows it further.
const BUSY_BUFFER: usize = 128 << 10;

/// Read into [`space`](Self::space), report the count to [`filled`](Self::filled), then take packets until there are none.
///
/// ```text
/// 0          start             readable             end          buffer.len()
/// | consumed | plaintext       | part of an AES block | free space |
/// ```
pub struct Decoder {
    buffer: Vec<u8>,
    start: usize,
    readable: usize,
    end: usize,
    /// The size on the wire of the packet at `start`, once its header has come; else 0.
    awaited: usize,
    /// The last read took all the space, so more was probably waiting.
    crowded: bool,
    sequence: u32,
    filler_allowed: u8,
    max_body: usize,
    whole_words: bool,
    checksum: Checksum,
    cipher: Option<Decryptor>,
}

impl Default for Decoder {
    fn default() -> Self {
        Self {
            buffer: Vec::new(),
            start: 0,
            readable: 0,
            end: 0,
            awaited: 0,
            crowded: false,
            sequence: FIRST_SEQUENCE,
            filler_allowed: 0,
            max_body: SETUP_MAX_BODY,
            whole_words: true,
            checksum: Checksum::Crc32,
            cipher: None,
        }
    }
}

impl Decoder {
    /// Room for the next read; never empty. It grows with the bytes that arrive, not with the lengths that they claim.
    pub fn space(&mut self) -> &mut [u8] {
        let size = self.buffer.len();
        if self.start + self.awaited > size || size - self.end <= size / 2 || self.start == self.end {
            self.compact();
        }
        if self.end == size || (self.crowded && size < BUSY_BUFFER) {
            let enough = BUSY_BUFFER.max(self.awaited.max(self.end) + SMALLEST_BUFFER);
            let size = (size * 4).clamp(SMALLEST_BUFFER, enough);
            self.buffer.reserve_exact(size - self.buffer.len());
            self.buffer.resize(size, 0);
            self.crowded = false;
        }
        &mut self.buffer[self.end..]
    }

    /// Accepts the first `count` bytes of the last [`space`](Self::space).
    pub fn filled(&mut self, count: usize) {
        self.end += count;
        self.crowded = self.end == self.buffer.len();
        self.decrypt();
    }

    /// Accepts bytes that were read elsewhere.
    pub fn feed(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let space = self.space();
            let count = space.len().min(bytes.len());
            space[..count].copy_from_slice(&bytes[..count]);
            self.filled(count);
            bytes = &bytes[count..];
        }
    }

    /// The next packet, if all of it has come. After an error the stream is useless.
    #[inline]
    pub fn next_packet(&mut self) -> Result<Option<Packet<'_>>, Error> {
        let length = loop {
            let Some(word) = self.buffer[self.start..self.readable].first_chunk() else { return Ok(None) };
            match u32::from_le_bytes(*word) {
                FILLER => {
                    self.filler_allowed = self.filler_allowed.checked_sub(1).ok_or(Error::Padding)?;
                    self.start += 4;
                }
                length => break length,
            }
        };
        let size = length as usize;
        if size.wrapping_sub(OVERHEAD) > self.max_body || (self.whole_words && !size.is_multiple_of(4)) {
            return Err(Error::Length(length));
        }
        let bytes = &self.buffer[self.start..self.readable];
        if bytes.len() < HEADER {
            return Ok(None);
        }
        let word = |at: usize| u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]);
        if word(4) != self.sequence {
            return Err(Error::Sequence { expected: self.sequence, found: word(4) });
        }
        let aligned = if self.cipher.is_some() { size.next_multiple_of(4) } else { size };
        if bytes.len() < aligned {
            self.awaited = aligned;
            return Ok(None);
        }
        if word(size - 4) != self.checksum.of(&bytes[..size - 4]) {
            return Err(Error::Checksum);
        }
        if bytes[size..aligned].iter().any(|&byte| byte != 0) {
            return Err(Error::Padding);
        }
        self.start += aligned;
        self.awaited = 0;
        self.sequence = self.sequence.wrapping_add(1);
        self.filler_allowed = MAX_FILLER_WORDS;
        Ok(Some(Packet { kind: word(8), body: &bytes[HEADER..size - 4] }))
    }

    /// The size of the packet that has begun to arrive, or 0.
    pub fn awaited(&self) -> usize {
        self.awaited
    }

    /// How many packets have been taken, modulo 2^32.
    pub fn packets(&self) -> u32 {
        self.sequence.wrapping_sub(FIRST_SEQUENCE)
    }

    /// The memory held.
    pub fn capacity(&self) -> usize {
        self.buffer.len()
    }

    /// Gives back the memory that the bytes at hand do not need.
    pub fn shrink(&mut self) {
        self.compact();
        self.buffer.truncate(SMALLEST_BUFFER.max(self.end + BLOCK));
        self.buffer.shrink_to_fit();
    }

    pub(crate) fn after_nonce(&mut self, version: u8, key: Option<&StreamKey>) {
        self.whole_words = version == 0;
        self.cipher = key.map(Decryptor::new);
        self.readable = self.start;
        self.decrypt();
    }

    pub(crate) fn after_handshake(&mut self, checksum: Checksum) {
        self.checksum = checksum;
        self.max_body = MAX_BODY;
    }

    fn decrypt(&mut self) {
        match &mut self.cipher {
            Some(cipher) => self.readable += cipher.apply(&mut self.buffer[self.readable..self.end]),
            None => self.readable = self.end,
        }
    }

    fn compact(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.readable -= self.start;
            self.end -= self.start;
            self.start = 0;
        }
    }
}
