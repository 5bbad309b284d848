//! The RPC crates together.

mod recording;
mod wire_replay;
mod wire_rules;
