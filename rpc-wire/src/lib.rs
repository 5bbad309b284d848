//! VK's RPC protocol as state machines. This crate does no I/O and reads no clock.
//!
//! A connection is a [`Decoder`] and an [`Encoder`]. A [`Handshake`] takes them through the setup; after that they carry
//! requests ([`Wrappers`] and a call), [`Response`]s, and the pings of a [`Keepalive`].

pub mod code;
mod crypto;
mod decoder;
mod encoder;
mod error;
mod extra;
mod handshake;
mod keepalive;
pub mod packet;
mod pid;
mod request;
mod response;

pub use crypto::{Contribution, Key, KeyError, KeyInputs, StreamKey};
pub use decoder::Decoder;
pub use encoder::{BodyError, Encoder};
pub use error::Error;
pub use extra::{PersistentQuery, RequestExtra, ResponseExtra, TraceContext, flag};
pub use handshake::{Agreement, Handshake, MAX_VERSION, Role, Setup};
pub use keepalive::Keepalive;
pub use packet::Packet;
pub use pid::{Endpoint, Pid};
pub use request::{WrapperError, Wrappers, split_query_id};
pub use response::{Outcome, Response};
