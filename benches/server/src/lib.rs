//! Servers on loopback and a plain HTTP client, for the benchmark and for the tests of `tine build --server`.

pub mod client;
pub mod parity;
pub mod servers;

/// The folder of the PHP pages.
pub const PAGES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pages");
