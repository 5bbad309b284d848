//! The settings of a client and of one call.

use std::sync::Arc;
use std::time::Duration;

use tine_rpc_link::LinkConfig;
use tine_rpc_wire::{RequestExtra, flag};

#[derive(Clone, Debug)]
pub struct Config {
    pub link: LinkConfig,
    /// For calls that name none. It covers queueing, connecting and the answer.
    pub timeout: Duration,
    /// For calls that name none; 0 sends none.
    pub actor_id: i64,
    /// Tell the server how much time a call has left, so that it can give up too.
    pub send_timeout: bool,
    /// The most unfinished calls.
    pub max_calls: usize,
    /// The most bytes in the requests of unfinished calls. A single request is always let in.
    pub max_bytes: usize,
    /// The pause between failed attempts to connect is random, below a bound that doubles from 10 ms up to this.
    pub max_backoff: Duration,
    /// For this long after a server has announced its shutdown, calls wait for it to come back.
    pub restart_wait: Duration,
    /// While no server can be reached, let calls wait for their timeout instead of failing at once.
    pub wait_for_server: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            link: LinkConfig::default(),
            timeout: Duration::from_secs(10),
            actor_id: 0,
            send_timeout: true,
            max_calls: 1 << 20,
            max_bytes: 256 << 20,
            max_backoff: Duration::from_secs(2),
            restart_wait: Duration::from_secs(10),
            wait_for_server: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Instead of [`Config::timeout`].
    pub timeout: Option<Duration>,
    /// Instead of [`Config::actor_id`].
    pub actor_id: Option<i64>,
    /// A set of [`flag`]s.
    pub flags: u32,
    pub extra: Option<Arc<RequestExtra>>,
    /// How many times the call may be repeated after losing the connection that it was sent on. Only for functions
    /// that are safe to run twice. A call that was never sent always moves to the next connection.
    pub retries: u32,
    /// More calls follow at once, so this one may wait to share their write. It goes with the next call that lacks this
    /// option, at [`Client::flush`](crate::Client::flush), or when the thread next waits.
    pub more: bool,
    /// The bytes of a raw call are TL2.
    pub tl2: bool,
}

impl Options {
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    pub fn actor_id(self, actor_id: i64) -> Self {
        Self { actor_id: Some(actor_id), ..self }
    }

    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Asks the server to send nothing. The call goes out even if its handle is dropped, and finishes, with an empty
    /// reply, once it has been written.
    pub fn ignore_answer(self) -> Self {
        Self { flags: self.flags | flag::NO_RESULT, ..self }
    }
}
