//! A server of VK's TL RPC.
//!
//! Each worker thread has its own scheduler and its own handler. Each call runs in a fork, so a handler may wait and
//! fork; one that does neither costs little more than a function call.
//!
//! ```
//! use tine_rpc_server::{Address, Config, Server, handler_fn};
//!
//! // A generated `Dispatcher` is the usual handler. This one answers each call with its own bytes.
//! let mirror = || handler_fn(|_context, call, result| Ok(result.extend_from_slice(call)));
//! let server = Server::start(&Address::loopback(0), Config::default(), mirror)?;
//! println!("listening on {}", server.address());
//! server.shutdown();
//! # Ok::<(), std::io::Error>(())
//! ```

mod call;
mod config;
mod connection;
mod context;
mod embedded;
mod listener;
mod server;
mod stats;
mod worker;

pub use config::Config;
pub use context::{Context, handler_fn, interrupted};
pub use embedded::Embedded;
pub use listener::{Accepted, Listener};
pub use server::{Server, check_keys};
pub use stats::Stats;
pub use tine_rpc_link::{Address, AddressError, LinkConfig, Security, Subnet};
pub use tine_rpc_wire::{Key, Pid, RequestExtra, ResponseExtra, code, flag};
pub use tine_tl_wire::{CallError, Dispatch};
