//! The RPC crates together.

mod allocations;
mod client;
mod conformance;
mod faults;
mod live_replay;
mod proxy;
mod recording;
mod server;
mod support;
mod wire_replay;
mod wire_rules;
