//! A client of VK's TL RPC.
//!
//! A [`Client`] belongs to one thread, and a call blocks only the fiber that makes it. It needs no setting up: from a
//! plain `main` it is simply a blocking client. A [`SharedClient`] serves many threads, and `async` code on any executor.
//!
//! ```no_run
//! use tine_rpc_client::{Client, Options};
//!
//! let client = Client::connect("127.0.0.1:2398")?;
//! let engine_pid = 0x559d_6e36_u32.to_le_bytes();
//! let pending = client.send_raw(&engine_pid, &Options::default())?;
//! // Other work goes here.
//! println!("{:x?}", pending.wait()?.bytes());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod client;
mod config;
mod connection;
mod endpoint;
mod engine;
mod error;
mod pending;
mod shared;

pub use client::{Client, Stats};
pub use config::{Config, Options};
pub use error::{Error, ErrorKind};
pub use pending::{Call, Pending, Reply};
pub use shared::{SharedCall, SharedClient};
pub use tine_rpc_link::{Address, AddressError, LinkConfig, Security, Subnet};
pub use tine_rpc_wire::{Key, PersistentQuery, RequestExtra, ResponseExtra, TraceContext, code, flag};
