//! Rust types that have one natural wire form.

use bytes::Bytes;

use crate::buffer::{put_each, put_prefix};
use crate::codec::Plain;
use crate::{ByteString, DecodeError, EncodeError, Reader, Writer, tags};

/// A type with a natural wire form.
///
/// That form is bare for primitives and structs, and starts with the tag for unions and functions.
/// A [`Codec`](crate::Codec) gives any other.
///
/// | TL | Rust |
/// |---|---|
/// | `#`, `int`, `long`, `float`, `double` | `u32`, `i32`, `i64`, `f32`, `f64` |
/// | `int128`, `int256` | `[u8; 16]`, `[u8; 32]` |
/// | `string`, `bytes` | [`ByteString`] |
/// | `Bool`, `true` | `bool`, `()` |
pub trait Value: Default {
    /// Reads a value into `self`, which must be `Self::default()`, or leaves an error in `reader`.
    /// Callers want [`Reader::read`].
    fn fill(&mut self, reader: &mut Reader<'_>);

    /// Writes the value, or leaves an error in `writer`.
    fn write_to(&self, writer: &mut Writer);

    /// Decodes all of `bytes`.
    #[inline]
    fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        Reader::new(bytes).read_to_end(Plain)
    }

    /// Decodes all of `bytes`; long strings point into them instead of being copied.
    #[inline]
    fn from_shared(bytes: &Bytes) -> Result<Self, DecodeError> {
        Reader::shared(bytes).read_to_end(Plain)
    }

    #[inline]
    fn to_bytes(&self) -> Result<Vec<u8>, EncodeError> {
        let mut writer = Writer::new();
        self.write_to(&mut writer);
        writer.finish()
    }

    #[doc(hidden)]
    const CAN_REFUSE: bool = true;

    #[doc(hidden)]
    #[inline]
    fn fill_field(&mut self, reader: &mut Reader<'_>, name: &'static str) {
        let failed_before = reader.failed();
        self.fill(reader);
        reader.end_field(name, failed_before);
    }

    #[doc(hidden)]
    fn fill_many(reader: &mut Reader<'_>, count: u32, values: &mut Vec<Self>) {
        reader.elements(count, values, Plain);
    }

    #[doc(hidden)]
    fn write_many(writer: &mut Writer, values: &[Self]) {
        writer.elements(values, Plain);
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Value for $number {
            const CAN_REFUSE: bool = false;

            #[inline]
            fn fill(&mut self, reader: &mut Reader<'_>) {
                *self = Self::from_le_bytes(reader.array());
            }

            #[inline]
            fn write_to(&self, writer: &mut Writer) {
                writer.raw(&self.to_le_bytes());
            }

            #[inline]
            fn fill_field(&mut self, reader: &mut Reader<'_>, name: &'static str) {
                *self = Self::from_le_bytes(reader.array_field(name));
            }

            fn fill_many(reader: &mut Reader<'_>, count: u32, values: &mut Vec<Self>) {
                let bytes = reader.raw((count as usize).saturating_mul(size_of::<Self>()));
                *values = bytes.as_chunks().0.iter().map(|chunk| Self::from_le_bytes(*chunk)).collect();
            }

            fn write_many(writer: &mut Writer, values: &[Self]) {
                put_each(writer.buffer(), values, Self::to_le_bytes);
            }
        }
    )*};
}

numbers!(u32, i32, i64, f32, f64);

impl<const N: usize> Value for [u8; N]
where
    Self: Default,
{
    const CAN_REFUSE: bool = false;

    #[inline]
    fn fill(&mut self, reader: &mut Reader<'_>) {
        *self = reader.array();
    }

    #[inline]
    fn write_to(&self, writer: &mut Writer) {
        writer.raw(self);
    }
}

impl Value for ByteString {
    const CAN_REFUSE: bool = false;

    fn fill(&mut self, reader: &mut Reader<'_>) {
        reader.fill_string(self);
    }

    fn write_to(&self, writer: &mut Writer) {
        match self.as_short() {
            Some(short) => put_prefix(writer.buffer(), short.wire(), short.wire_size()),
            None => writer.string(self),
        }
    }
}

impl Value for bool {
    const CAN_REFUSE: bool = false;

    #[inline]
    fn fill(&mut self, reader: &mut Reader<'_>) {
        *self = reader.either_tag("Bool", tags::BOOL_FALSE, tags::BOOL_TRUE);
    }

    #[inline]
    fn write_to(&self, writer: &mut Writer) {
        writer.nat(if *self { tags::BOOL_TRUE } else { tags::BOOL_FALSE });
    }
}

impl Value for () {
    const CAN_REFUSE: bool = false;

    #[inline]
    fn fill(&mut self, _: &mut Reader<'_>) {}

    #[inline]
    fn write_to(&self, _: &mut Writer) {}
}
