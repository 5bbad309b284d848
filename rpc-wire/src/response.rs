//! The body of a response packet: a query id, perhaps an extra, and a result or an error.

use tine_tl_wire::{DecodeError, DecodeErrorKind, Reader, Writer};

use crate::request::TL2_MARKER;
use crate::{BodyError, Encoder, ResponseExtra, packet};

const EXTRA: u32 = 0x8cc8_4ce1;
/// The form that everyone understands. The query id follows it again.
const ERROR: u32 = 0x7ae4_32f5;
const PLANNED_ERROR: u32 = 0xb527_877d;
const LEGACY_ERROR: u32 = 0x7ae4_32f6;

#[derive(Clone, Debug, PartialEq)]
pub struct Response<'a> {
    pub extra: Option<Box<ResponseExtra>>,
    pub outcome: Outcome<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome<'a> {
    Result { bytes: &'a [u8], tl2: bool },
    Error { code: i32, text: &'a [u8] },
}

impl<'a> Response<'a> {
    /// Reads what follows the query id in a packet of type [`RESPONSE`](packet::RESPONSE) or
    /// [`ERROR_RESPONSE`](packet::ERROR_RESPONSE). A fault fails that call, not the connection.
    #[inline]
    pub fn read(kind: u32, bytes: &'a [u8]) -> Result<Self, DecodeError> {
        let mut reader = Reader::new(bytes);
        let mut extra = None;
        if kind == packet::RESPONSE && reader.tag_among(&[EXTRA]).is_some() {
            let mask = reader.nat();
            extra.insert(Box::<ResponseExtra>::default()).read_fields(&mut reader, mask);
        }
        let outcome = match reader.peek_nat() {
            _ if kind == packet::ERROR_RESPONSE => read_error(&mut reader, 0),
            Some(ERROR) => read_error(&mut reader, 12),
            Some(PLANNED_ERROR | LEGACY_ERROR) => read_error(&mut reader, 4),
            Some(TL2_MARKER) => Outcome::Result { bytes: &reader.rest()[4..], tl2: true },
            Some(EXTRA) => {
                let kind = DecodeErrorKind::UnknownTag { type_name: "a result".into(), found: EXTRA };
                return Err(DecodeError::new(kind, reader.offset()));
            }
            Some(_) => Outcome::Result { bytes: reader.rest(), tl2: false },
            // Too short for a result: let the reader say so.
            None => Outcome::Result { bytes: reader.raw(4), tl2: false },
        };
        reader.status()?;
        Ok(Self { extra, outcome })
    }

    /// Adds the packet, with the fields of the extra that `request_mask` asked for.
    #[inline]
    pub fn push(&self, encoder: &mut Encoder, query_id: i64, request_mask: u32) -> Result<(), BodyError> {
        let id = query_id.to_le_bytes();
        match self {
            Self { extra: None, outcome: Outcome::Result { bytes, tl2: false } } => {
                encoder.push(packet::RESPONSE, &[&id, bytes])
            }
            _ => self.push_wrapped(encoder, id, request_mask),
        }
    }

    fn push_wrapped(&self, encoder: &mut Encoder, id: [u8; 8], request_mask: u32) -> Result<(), BodyError> {
        let mut writer = Writer::new();
        if let Some(extra) = &self.extra
            && let mask @ 1.. = extra.mask() & request_mask
        {
            extra.write_header(&mut writer, mask);
        }
        let result = match self.outcome {
            Outcome::Result { bytes, tl2 } => {
                if tl2 {
                    writer.nat(TL2_MARKER);
                }
                bytes
            }
            Outcome::Error { code, text } => {
                writer.nat(ERROR);
                writer.raw(&id);
                writer.write(&code);
                writer.string(text);
                &[]
            }
        };
        // Only a list of 2^32 items makes the writer refuse.
        let head = writer.finish().map_err(|_| BodyError::TooLarge(usize::MAX))?;
        encoder.push(packet::RESPONSE, &[&id, &head, result])
    }
}

impl ResponseExtra {
    /// The tag of `reqResultHeader`.
    pub const HEADER_TAG: u32 = EXTRA;

    /// What stands before the result on the wire: the tag, the mask and the fields.
    pub fn to_header(&self) -> Vec<u8> {
        let mut writer = Writer::new();
        self.write_header(&mut writer, self.mask());
        writer.finish().expect("no list has 2^32 items")
    }

    fn write_header(&self, writer: &mut Writer, mask: u32) {
        writer.nat(EXTRA);
        writer.nat(mask);
        self.write_fields(writer, mask);
    }
}

fn read_error<'a>(reader: &mut Reader<'a>, skip: usize) -> Outcome<'a> {
    reader.raw(skip);
    Outcome::Error { code: i32::from_le_bytes(reader.array()), text: reader.string() }
}
