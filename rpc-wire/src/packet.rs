//! Packet types and the sizes that framing fixes.

use crc_fast::{CrcAlgorithm, Digest};

pub const NONCE: u32 = 0x7acb_87aa;
pub const HANDSHAKE: u32 = 0x7682_eef5;
/// Only KPHP sends it, just before it closes.
pub const HANDSHAKE_ERROR: u32 = 0x6a27_beda;
pub const PING: u32 = 0x5730_a2df;
pub const PONG: u32 = 0x8430_eaa7;
pub const REQUEST: u32 = 0x2374_df3d;
pub const RESPONSE: u32 = 0x63ae_da4e;
/// KPHP's form of an error response.
pub const ERROR_RESPONSE: u32 = 0x7ae4_32f5;
pub const CANCEL: u32 = 0x193f_1b22;
pub const SERVER_WANTS_FIN: u32 = 0xa8dd_bc46;
pub const CLIENT_WANTS_FIN: u32 = 0x0b73_429e;

/// The largest body of a packet, query id and wrappers included.
pub const MAX_BODY: usize = (1 << 24) - 1 - OVERHEAD;

/// Length, sequence number and type.
pub(crate) const HEADER: usize = 12;
/// The header and the checksum.
pub(crate) const OVERHEAD: usize = HEADER + 4;
/// The word that completes an AES block. No packet is this short.
pub(crate) const FILLER: u32 = 4;
pub(crate) const FIRST_SEQUENCE: u32 = -2i32 as u32;

/// A packet whose sequence number and checksum were right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet<'a> {
    pub kind: u32,
    pub body: &'a [u8],
}

impl Packet<'_> {
    /// The body of a ping, pong or cancel.
    pub fn id(&self) -> Result<i64, crate::Error> {
        let bytes = self.body.try_into().map_err(|_| self.malformed())?;
        Ok(i64::from_le_bytes(bytes))
    }

    pub(crate) fn malformed(&self) -> crate::Error {
        crate::Error::Body { kind: self.kind, size: self.body.len() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checksum {
    Crc32,
    Crc32c,
}

impl Checksum {
    #[inline]
    pub(crate) fn of(self, bytes: &[u8]) -> u32 {
        match self {
            Self::Crc32 => crc_fast::crc32_iso_hdlc(bytes),
            Self::Crc32c => crc_fast::crc32_iscsi(bytes),
        }
    }

    /// The checksum of the bytes that gave `so_far`, followed by `bytes`.
    pub(crate) fn extend(self, so_far: u32, bytes: &[u8]) -> u32 {
        let algorithm = if self == Self::Crc32 { CrcAlgorithm::Crc32IsoHdlc } else { CrcAlgorithm::Crc32Iscsi };
        let mut digest = Digest::new_with_init_state(algorithm, u64::from(!so_far));
        digest.update(bytes);
        digest.finalize() as u32
    }
}
