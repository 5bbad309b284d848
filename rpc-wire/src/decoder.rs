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
    skipping: Option<Skipping>,
    skipped_id: [u8; 8],
}

/// A packet that is checked as it streams past, and of which only the query id is kept.
#[derive(Clone, Copy)]
struct Skipping {
    kind: u32,
    checksum: u32,
    /// Of the body.
    left: usize,
    alignment: usize,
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
            skipping: None,
            skipped_id: [0; 8],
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
        if let Some(skipping) = self.skipping {
            return self.skip_on(skipping);
        }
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
        let (sequence, kind) = (word_at(bytes, 4), word_at(bytes, 8));
        if sequence != self.sequence {
            return Err(Error::Sequence { expected: self.sequence, found: sequence });
        }
        let aligned = if self.cipher.is_some() { size.next_multiple_of(4) } else { size };
        if bytes.len() < aligned {
            self.awaited = aligned;
            return Ok(None);
        }
        check_trailer(&bytes[size - 4..aligned], self.checksum.of(&bytes[..size - 4]))?;
        let start = self.start;
        self.pass(aligned);
        Ok(Some(Packet { kind, body: &self.buffer[start + HEADER..start + size - 4] }))
    }

    #[inline]
    fn pass(&mut self, rest_of_packet: usize) {
        self.start += rest_of_packet;
        self.awaited = 0;
        self.sequence = self.sequence.wrapping_add(1);
        self.filler_allowed = MAX_FILLER_WORDS;
    }

    /// Has the body of the [`awaited`](Self::awaited) packet cut to its query id, so that it takes no memory. Tells
    /// whether it could: the query id must have come.
    pub fn skip_awaited(&mut self) -> bool {
        let head = self.buffer[self.start..self.readable].first_chunk::<{ HEADER + 8 }>();
        let Some(head) = head.filter(|head| self.awaited >= head.len() + 8) else { return false };
        let size = word_at(head, 0) as usize;
        self.skipping = Some(Skipping {
            kind: word_at(head, 8),
            checksum: self.checksum.of(head),
            left: size - head.len() - 4,
            alignment: self.awaited - size,
        });
        self.skipped_id.copy_from_slice(&head[HEADER..]);
        self.start += head.len();
        self.awaited = 0;
        true
    }

    #[cold]
    fn skip_on(&mut self, mut skipping: Skipping) -> Result<Option<Packet<'_>>, Error> {
        let bytes = &self.buffer[self.start..self.readable];
        let (body, rest) = bytes.split_at(skipping.left.min(bytes.len()));
        skipping.checksum = self.checksum.extend(skipping.checksum, body);
        skipping.left -= body.len();
        self.start += body.len();
        let Some(trailer) = rest.get(..4 + skipping.alignment) else {
            self.skipping = Some(skipping);
            return Ok(None);
        };
        check_trailer(trailer, skipping.checksum)?;
        self.skipping = None;
        self.pass(4 + skipping.alignment);
        Ok(Some(Packet { kind: skipping.kind, body: &self.skipped_id }))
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

#[inline]
fn word_at(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
}

/// What follows a body: its checksum, and any alignment.
#[inline]
fn check_trailer(trailer: &[u8], checksum: u32) -> Result<(), Error> {
    if word_at(trailer, 0) != checksum {
        return Err(Error::Checksum);
    }
    if trailer[4..].iter().any(|&byte| byte != 0) { Err(Error::Padding) } else { Ok(()) }
}
