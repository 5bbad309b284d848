//! The optional fields of requests and responses. Most are for VK's proxy and engines.

use tine_tl_wire::codec::{Codec, Plain, Vector};
use tine_tl_wire::{ByteString, Reader, Value, Writer};

use crate::Pid;

/// Request flags that carry no data. The `RETURN_` ones ask for fields of the [`ResponseExtra`].
pub mod flag {
    pub const RETURN_BINLOG_POS: u32 = 1 << 0;
    pub const RETURN_BINLOG_TIME: u32 = 1 << 1;
    pub const RETURN_PID: u32 = 1 << 2;
    pub const RETURN_REQUEST_SIZES: u32 = 1 << 3;
    pub const RETURN_FAILED_SUBQUERIES: u32 = 1 << 4;
    pub const RETURN_QUERY_STATS: u32 = 1 << 6;
    /// The server runs the call and sends nothing, not even an error.
    pub const NO_RESULT: u32 = 1 << 7;
    pub const MUST_BE_MASTER: u32 = 1 << 8;
    pub const RETURN_SHARDS_BINLOG_POS: u32 = 1 << 14;
    pub const RETURN_VIEW_NUMBER: u32 = 1 << 27;
}

/// Declares a struct whose fields are each present under one bit of a mask.
macro_rules! masked_struct {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $bit:literal => $field:ident: $type:ty = $codec:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: Option<$type>,)*
        }

        impl $name {
            /// The bits of all the fields.
            pub const BITS: u32 = 0 $(| 1 << $bit)*;

            /// The bits of the fields that are present.
            pub fn mask(&self) -> u32 {
                0 $(| u32::from(self.$field.is_some()) << $bit)*
            }

            pub(crate) fn read_fields(&mut self, reader: &mut Reader<'_>, mask: u32) {
                $(reader.masked(stringify!($field), mask, $bit, &mut self.$field, $codec);)*
            }

            pub(crate) fn write_fields(&self, writer: &mut Writer, mask: u32) {
                $(if mask & 1 << $bit != 0 {
                    writer.optional(stringify!($field), &self.$field, $codec);
                })*
            }
        }
    };
}

masked_struct! {
    /// The fields of a request's extra, but for the timeout.
    RequestExtra {
        9 => requester_id: i64 = Plain,
        15 => wait_shards_binlog_pos: Vec<(ByteString, i64)> = Vector(Pair),
        16 => wait_binlog_pos: i64 = Plain,
        18 => string_forward_keys: Vec<ByteString> = Vector(Plain),
        19 => int_forward_keys: Vec<i64> = Vector(Plain),
        20 => string_forward: ByteString = Plain,
        21 => int_forward: i64 = Plain,
        25 => supported_compression_version: i32 = Plain,
        26 => random_delay: f64 = Plain,
        28 => persistent_query: PersistentQuery = Plain,
        29 => trace_context: TraceContext = Plain,
        30 => execution_context: ByteString = Plain,
    }
}

masked_struct! {
    /// What a server tells beside the result. It sends only the fields that the request's flags ask for.
    ResponseExtra {
        0 => binlog_pos: i64 = Plain,
        1 => binlog_time: i64 = Plain,
        2 => pid: Pid = Plain,
        /// Of the request, then of the response.
        3 => sizes: (i32, i32) = Pair,
        4 => failed_subqueries: i32 = Plain,
        5 => compression_version: i32 = Plain,
        6 => stats: Vec<(ByteString, ByteString)> = Vector(Pair),
        14 => shards_binlog_pos: Vec<(ByteString, i64)> = Vector(Pair),
        /// The epoch number, then the view number.
        27 => view: (i64, i64) = Pair,
    }
}

#[derive(Clone, Copy)]
struct Pair;

impl<A: Value, B: Value> Codec<(A, B)> for Pair {
    fn fill(self, reader: &mut Reader<'_>, (first, second): &mut (A, B)) {
        first.fill(reader);
        second.fill(reader);
    }

    fn write(self, writer: &mut Writer, (first, second): &(A, B)) {
        writer.write(first);
        writer.write(second);
    }
}

impl Value for Pid {
    fn fill(&mut self, reader: &mut Reader<'_>) {
        *self = Self::from_array(reader.array());
    }

    fn write_to(&self, writer: &mut Writer) {
        writer.raw(&self.to_array());
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PersistentQuery {
    pub query_uuid: u128,
    pub slot_uuid: Option<u128>,
}

impl PersistentQuery {
    const WITHOUT_SLOT: u32 = 0xc8d7_1b66;
    const WITH_SLOT: u32 = 0x6836_b983;
}

impl Value for PersistentQuery {
    fn fill(&mut self, reader: &mut Reader<'_>) {
        match reader.nat() {
            tag @ (Self::WITHOUT_SLOT | Self::WITH_SLOT) => {
                self.query_uuid = u128::from_le_bytes(reader.array());
                self.slot_uuid = (tag == Self::WITH_SLOT).then(|| u128::from_le_bytes(reader.array()));
            }
            tag => reader.unknown_tag("PersistentQuery", tag),
        }
    }

    fn write_to(&self, writer: &mut Writer) {
        writer.nat(if self.slot_uuid.is_some() { Self::WITH_SLOT } else { Self::WITHOUT_SLOT });
        for uuid in std::iter::once(self.query_uuid).chain(self.slot_uuid) {
            writer.raw(&uuid.to_le_bytes());
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TraceContext {
    /// Bits 0 and 1 are a status (0 drop, 1 record, 2 defer), 4 to 6 a level, and 7 asks for debugging.
    pub flags: u32,
    pub trace_id: u128,
    pub parent_id: Option<i64>,
    pub source_id: Option<ByteString>,
}

impl TraceContext {
    const PARENT_BIT: u32 = 2;
    const SOURCE_BIT: u32 = 3;
    const FIELD_BITS: u32 = 1 << Self::PARENT_BIT | 1 << Self::SOURCE_BIT;
}

impl Value for TraceContext {
    fn fill(&mut self, reader: &mut Reader<'_>) {
        let mask = reader.nat();
        self.flags = mask & !Self::FIELD_BITS;
        self.trace_id = u128::from_le_bytes(reader.array());
        reader.masked("parent_id", mask, Self::PARENT_BIT, &mut self.parent_id, Plain);
        reader.masked("source_id", mask, Self::SOURCE_BIT, &mut self.source_id, Plain);
    }

    fn write_to(&self, writer: &mut Writer) {
        let parent = u32::from(self.parent_id.is_some()) << Self::PARENT_BIT;
        let source = u32::from(self.source_id.is_some()) << Self::SOURCE_BIT;
        writer.nat(self.flags & !Self::FIELD_BITS | parent | source);
        writer.raw(&self.trace_id.to_le_bytes());
        writer.optional("parent_id", &self.parent_id, Plain);
        writer.optional("source_id", &self.source_id, Plain);
    }
}
