//! A server without threads or a listener, for a program that has its own.

use std::num::NonZeroUsize;
use std::rc::Rc;
use std::sync::Arc;

use tine_tl_wire::Dispatch;

use crate::server::Shared;
use crate::worker::Worker;
use crate::{Accepted, Config, Context};

/// Serves the connections that it is given, in forks of the calling thread. [`Config::workers`] and
/// [`Config::shutdown_timeout`] mean nothing to it; see also [`check_keys`](crate::check_keys).
pub struct Embedded(Rc<Worker>);

impl Embedded {
    pub fn new(config: Config, handler: impl Dispatch<Context> + 'static) -> Self {
        let shared = Shared::new(Config { workers: NonZeroUsize::MIN, ..config });
        Self(Worker::new(Arc::new(shared), 0, Box::new(handler)))
    }

    /// Closes the connection if there are too many.
    pub fn serve(&self, accepted: Accepted) {
        let open = &self.0.counters().connections;
        if open.get() < self.0.config().max_connections {
            open.adjust(0, 1);
            self.0.adopt(accepted);
        }
    }

    /// Asks the clients, and those that come later, to finish their calls and leave.
    pub fn ask_to_leave(&self) {
        self.0.ask_to_leave();
    }

    /// Whether it has no connection.
    pub fn is_idle(&self) -> bool {
        self.0.counters().connections.get() == 0
    }
}
