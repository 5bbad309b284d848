//! One thread of a server.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tine_fibers::{Builder, cancel_forks, finish_forks, remote, with_timeout};
use tine_rpc_link::Link;
use tine_rpc_wire::Role;
use tine_tl_wire::Dispatch;

use crate::connection::Connection;
use crate::listener::Accepted;
use crate::server::Shared;
use crate::stats::Counters;
use crate::{Config, Context};

/// What handlers get for cleaning up once they have been cancelled.
const CLEAN_UP_TIME: Duration = Duration::from_secs(1);

pub(crate) enum Command {
    Serve(Accepted),
    Stop { grace: Duration },
}

pub(crate) struct Worker {
    pub shared: Arc<Shared>,
    index: usize,
    pub handler: Box<dyn Dispatch<Context>>,
    connections: RefCell<HashMap<*const Connection, Rc<Connection>>>,
    stopping: Cell<bool>,
}

impl Worker {
    pub fn new(shared: Arc<Shared>, index: usize, handler: Box<dyn Dispatch<Context>>) -> Rc<Self> {
        Rc::new(Self { shared, index, handler, connections: RefCell::default(), stopping: Cell::new(false) })
    }

    #[inline]
    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    #[inline]
    pub fn counters(&self) -> &Counters {
        &self.shared.workers[self.index]
    }

    pub fn run(self: Rc<Self>, inbox: &remote::Receiver<Command>) {
        let grace = loop {
            match inbox.recv() {
                Ok(Command::Serve(accepted)) => self.adopt(accepted),
                Ok(Command::Stop { grace }) => break grace,
                Err(_) => break Duration::ZERO,
            }
        };
        if !grace.is_zero() {
            self.drain(grace, inbox);
        }
        for connection in self.connections.take().into_values() {
            connection.link.close(io::Error::other("the server stopped"));
        }
        cancel_forks();
        let _ = with_timeout(CLEAN_UP_TIME, finish_forks);
    }

    /// Lets connections and calls end by themselves, until the time is up or another stop is ordered.
    fn drain(&self, grace: Duration, inbox: &remote::Receiver<Command>) {
        const LOOK_EVERY: Duration = Duration::from_millis(20);
        self.ask_to_leave();
        let started = std::time::Instant::now();
        while with_timeout(LOOK_EVERY.min(grace), finish_forks).is_err() {
            if started.elapsed() >= grace || inbox.try_recv().is_some() {
                return tracing::warn!(connections = self.connections.borrow().len(), "the shutdown was cut short");
            }
        }
    }

    pub fn ask_to_leave(&self) {
        self.stopping.set(true);
        self.connections.borrow().values().for_each(|connection| connection.ask_to_leave());
    }

    pub fn adopt(self: &Rc<Self>, accepted: Accepted) {
        let worker = self.clone();
        let started = Builder::new().name("RPC connection").fork(move || {
            worker.serve(accepted).unwrap_or_else(|error| worker.note_refusal(&error));
            worker.counters().connections.adjust(1, 0);
        });
        if let Err(error) = started {
            self.note_refusal(&error.into());
            self.counters().connections.adjust(1, 0);
        }
    }

    fn note_refusal(&self, error: &io::Error) {
        tracing::warn!(%error, "connection refused");
        self.counters().refused.increment();
    }

    fn serve(self: &Rc<Self>, accepted: Accepted) -> io::Result<()> {
        let (config, socket) = (&self.config().link, accepted.into_socket()?);
        let peer = socket.peer()?;
        let link = with_timeout(config.setup_timeout, || Link::establish(socket, Role::Server, config))
            .map_err(|error| tine_rpc_link::explain(error, format_args!("handshake with {peer}")))?;
        let connection = Connection::start(self.clone(), link, peer)?;
        self.connections.borrow_mut().insert(Rc::as_ptr(&connection), connection.clone());
        if self.stopping.get() {
            connection.ask_to_leave();
        }
        connection.serve();
        self.connections.borrow_mut().remove(&Rc::as_ptr(&connection));
        Ok(())
    }
}
