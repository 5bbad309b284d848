//! The body of a request packet: a query id, wrappers, and the call.

use std::{fmt, sync::Arc};

use tine_tl_wire::{DecodeError, Reader, Writer};

use crate::packet::Packet;
use crate::{Error, RequestExtra};

const ACTOR: u32 = 0x7568_aabd;
const EXTRA: u32 = 0xe352_035e;
const ACTOR_AND_EXTRA: u32 = 0xf0a5_acf7;
pub(crate) const TL2_MARKER: u32 = 0x3032_4c54;
const TIMEOUT_BIT: u32 = 1 << 23;
const BEFORE_TIMEOUT: u32 = TIMEOUT_BIT - 1;

/// What stands between a request's query id and its call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Wrappers {
    /// Tells a proxy which cluster is meant; 0 for none.
    pub actor_id: i64,
    /// The [`flag`](crate::flag)s without data. The bits of the fields below follow from those fields.
    pub flags: u32,
    /// Counted from arrival. A value that is not positive means the server's default.
    pub timeout_ms: Option<i32>,
    pub extra: Option<Arc<RequestExtra>>,
    /// The call and its result are in TL2.
    pub tl2: bool,
}

/// Why a request's wrappers cannot be read. It fails that call, not the connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WrapperError {
    Repeated(&'static str),
    AfterTl2Marker,
    NoCall,
    Decode(DecodeError),
}

/// Splits the body of a request or a response into the query id and the rest.
#[inline]
pub fn split_query_id(packet: Packet<'_>) -> Result<(i64, &[u8]), Error> {
    let (id, rest) = packet.body.split_first_chunk().ok_or_else(|| packet.malformed())?;
    Ok((i64::from_le_bytes(*id), rest))
}

impl Wrappers {
    /// Whether `bytes` start with a wrapper, not with a function's tag.
    #[inline]
    pub fn lead(bytes: &[u8]) -> bool {
        let tag = bytes.first_chunk().copied().map(u32::from_le_bytes);
        matches!(tag, Some(ACTOR | EXTRA | ACTOR_AND_EXTRA | TL2_MARKER))
    }

    /// Reads the wrappers at the start of `bytes`, and returns the call that follows them.
    #[inline]
    pub fn read(bytes: &[u8]) -> Result<(Self, &[u8]), WrapperError> {
        let (mut wrappers, mut reader) = (Self::default(), Reader::new(bytes));
        let (mut seen_actor, mut seen_extra) = (false, false);
        while Self::lead(reader.rest()) {
            if wrappers.tl2 {
                return Err(WrapperError::AfterTl2Marker);
            }
            let tag = reader.nat();
            wrappers.tl2 = tag == TL2_MARKER;
            if matches!(tag, ACTOR | ACTOR_AND_EXTRA) {
                if std::mem::replace(&mut seen_actor, true) {
                    return Err(WrapperError::Repeated("actor ids"));
                }
                wrappers.actor_id = i64::from_le_bytes(reader.array());
            }
            if matches!(tag, EXTRA | ACTOR_AND_EXTRA) {
                if std::mem::replace(&mut seen_extra, true) {
                    return Err(WrapperError::Repeated("extras"));
                }
                wrappers.read_extra(&mut reader);
            }
        }
        reader.status().map_err(WrapperError::Decode)?;
        if reader.rest().len() < 4 {
            return Err(WrapperError::NoCall);
        }
        Ok((wrappers, reader.rest()))
    }

    #[inline]
    fn read_extra(&mut self, reader: &mut Reader<'_>) {
        let mask = reader.nat();
        self.flags = mask & !(RequestExtra::BITS | TIMEOUT_BIT);
        // Most requests carry only a timeout, and need no allocation.
        let mut extra = (mask & RequestExtra::BITS != 0).then(Box::<RequestExtra>::default);
        if let Some(extra) = &mut extra {
            extra.read_fields(reader, mask & BEFORE_TIMEOUT);
        }
        self.timeout_ms = (mask & TIMEOUT_BIT != 0).then(|| i32::from_le_bytes(reader.array()));
        if let Some(extra) = &mut extra {
            extra.read_fields(reader, mask & !BEFORE_TIMEOUT);
        }
        self.extra = extra.map(Arc::from);
    }

    /// The flags as they are on the wire, with the bits of the fields that are present.
    #[inline]
    pub fn mask(&self) -> u32 {
        let timeout = if self.timeout_ms.is_some() { TIMEOUT_BIT } else { 0 };
        self.flags & !(RequestExtra::BITS | TIMEOUT_BIT) | timeout | self.extra.as_ref().map_or(0, |extra| extra.mask())
    }

    #[inline]
    pub fn write(&self, writer: &mut Writer) {
        let mask = self.mask();
        match (self.actor_id != 0, mask != 0) {
            (false, false) => {}
            (true, false) => writer.nat(ACTOR),
            (false, true) => writer.nat(EXTRA),
            (true, true) => writer.nat(ACTOR_AND_EXTRA),
        }
        if self.actor_id != 0 {
            writer.write(&self.actor_id);
        }
        if mask != 0 {
            writer.nat(mask);
            if let Some(extra) = &self.extra {
                extra.write_fields(writer, BEFORE_TIMEOUT);
            }
            if let Some(timeout) = &self.timeout_ms {
                writer.write(timeout);
            }
            if let Some(extra) = &self.extra {
                extra.write_fields(writer, !BEFORE_TIMEOUT);
            }
        }
        if self.tl2 {
            writer.nat(TL2_MARKER);
        }
    }
}

impl fmt::Display for WrapperError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Repeated(what) => write!(f, "the request has two {what}"),
            Self::AfterTl2Marker => f.write_str("the request has a wrapper after the TL2 marker"),
            Self::NoCall => f.write_str("the request is too short to hold a function's tag"),
            Self::Decode(error) => write!(f, "cannot read the request's wrappers: {error}"),
        }
    }
}

impl std::error::Error for WrapperError {}
