//! The TL binary format: what generated code calls. This crate knows no schemas and no I/O.
//!
//! - [`Value`] is a Rust type with one natural wire form; [`Codec`] is any other form.
//! - [`Function`] is a request that knows its result.
//! - [`Transport`] and [`Dispatch`] are what generated clients and servers rest on.
//!
//! ```
//! use tine_tl_wire::{ByteString, Reader, Writer};
//!
//! let mut bytes = Vec::new();
//! Writer::append(&mut bytes, |writer| {
//!     writer.write(&7_i64);
//!     writer.string(b"seven");
//! })?;
//!
//! let mut reader = Reader::new(&bytes);
//! assert_eq!(reader.read::<i64>()?, 7);
//! assert_eq!(reader.read::<ByteString>()?, "seven");
//! reader.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod buffer;
mod call;
pub mod codec;
mod error;
mod in_place;
mod reader;
mod short;
mod string;
mod value;
mod writer;

pub use bytes::Bytes;
pub use call::{CallError, Dispatch, DispatchError, Function, Raw, Transport, serve};
pub use codec::{Codec, Dictionary, Heap, Maybe, Nested, Plain, RetaggedBool, RetaggedMaybe, Tagged, Tuple, Vector};
pub use error::{DecodeError, DecodeErrorKind, EncodeError, EncodeErrorKind, Path, Step};
pub use in_place::overwrite;
pub use reader::{DEFAULT_MAX_DEPTH, Reader, SPARE_ELEMENTS};
pub use string::ByteString;
pub use value::Value;
pub use writer::Writer;

/// Tags that every dialect agrees on.
pub mod tags {
    pub const INT: u32 = 0xa850_9bda;
    pub const LONG: u32 = 0x2207_6cba;
    pub const FLOAT: u32 = 0x824d_ab22;
    pub const DOUBLE: u32 = 0x2210_c154;
    pub const STRING: u32 = 0xb528_6e24;
    pub const VECTOR: u32 = 0x1cb5_c415;
    pub const TUPLE: u32 = 0x9770_768a;
    pub const TRUE: u32 = 0x3fed_d339;
    pub const BOOL_FALSE: u32 = 0xbc79_9737;
    pub const BOOL_TRUE: u32 = 0x9972_75b5;
    pub const MAYBE_NONE: u32 = 0x2793_0a7b;
    pub const MAYBE_SOME: u32 = 0x3f9c_8ef8;
}
