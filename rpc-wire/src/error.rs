//! Reasons to close a connection.

use std::fmt;

/// A fault of the peer or of the stream. The protocol has no way to report one but to close the socket.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    Length(u32),
    Sequence { expected: u32, found: u32 },
    Checksum,
    Padding,
    Body { kind: u32, size: usize },
    UnexpectedPacket(u32),
    UnexpectedPong(i64),
    Silent,
    Version { offered: u8, answered: u8 },
    Scheme(u8),
    KeyRequired,
    EncryptionRefused,
    UnknownKey,
    KeyMismatch,
    ClockSkew { seconds: u32 },
    WeakPublicKey,
    Refused { code: i32 },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Length(length) => {
                write!(f, "a packet length of {length} is not valid; the stream is damaged or is not TL RPC")
            }
            Self::Sequence { expected, found } => {
                write!(f, "expected packet number {}, got {}", *expected as i32, *found as i32)
            }
            Self::Checksum => f.write_str("a packet has a wrong checksum"),
            Self::Padding => f.write_str("the padding between packets is not valid"),
            Self::Body { kind, size } => write!(f, "a packet of type {kind:#010x} cannot have a body of {size} bytes"),
            Self::UnexpectedPacket(kind) => write!(f, "a packet of type {kind:#010x} came during the handshake"),
            Self::UnexpectedPong(id) => write!(f, "the peer answered ping {id}, which was not sent"),
            Self::Silent => f.write_str("the peer did not answer a ping"),
            Self::Version { offered, answered } => {
                write!(f, "the server chose protocol version {answered}, above the {offered} offered")
            }
            Self::Scheme(scheme) => write!(f, "the server chose the unknown encryption scheme {scheme}"),
            Self::KeyRequired => f.write_str("this link must be encrypted, and no key is set"),
            Self::EncryptionRefused => f.write_str("this link must be encrypted, and the peer would not encrypt it"),
            Self::UnknownKey => f.write_str("the peer's key is not one of ours"),
            Self::KeyMismatch => f.write_str("the peer's key starts like ours but differs later"),
            Self::ClockSkew { seconds } => write!(f, "the peer's clock is {seconds} s off; encryption allows 30 s"),
            Self::WeakPublicKey => f.write_str("the peer's X25519 key gives an all-zero secret"),
            Self::Refused { code } => write!(f, "the peer refused the handshake with code {code}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::new(std::io::ErrorKind::InvalidData, error)
    }
}
