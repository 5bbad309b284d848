//! The settings of a server.

use std::num::NonZeroUsize;
use std::time::Duration;

use tine_rpc_link::LinkConfig;

#[derive(Clone, Debug)]
pub struct Config {
    pub link: LinkConfig,
    /// Threads, each with a scheduler. A connection stays on one. The default is one for each core.
    pub workers: NonZeroUsize,
    /// Further connections are closed at once.
    pub max_connections: usize,
    /// While this many handlers are waiting, further calls get [`TOO_MANY_REQUESTS`](crate::code::TOO_MANY_REQUESTS).
    pub max_calls: usize,
    /// The same for the bytes of those calls, of large requests on their way in, and of answers on their way out.
    pub max_bytes: usize,
    /// For calls that bring none.
    pub default_timeout: Option<Duration>,
    /// How long a graceful shutdown waits for calls to finish and clients to leave.
    pub shutdown_timeout: Duration,
    /// Give TL2 calls to the handler, which must then look at [`Context::is_tl2`](crate::Context::is_tl2). Generated
    /// dispatchers read only TL1, so by default such calls get [`UNKNOWN_FUNCTION`](crate::code::UNKNOWN_FUNCTION).
    pub accept_tl2: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            link: LinkConfig::default(),
            workers: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            max_connections: 1 << 16,
            max_calls: 1 << 17,
            max_bytes: 1 << 30,
            default_timeout: None,
            shutdown_timeout: Duration::from_secs(30),
            accept_tl2: false,
        }
    }
}
