//! Starting and stopping: one thread accepts connections and deals them to the workers.

use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;
use std::{fmt, io};

use tine_fibers::{Signals, check_interrupt, fork, remote, sleep, unblock};
use tine_rpc_link::{Address, Security, spawn};
use tine_tl_wire::Dispatch;

use crate::listener::Accepted;
use crate::stats::{Counters, Gauge};
use crate::worker::{Command, Worker};
use crate::{Config, Context, Listener, Stats};

/// After a failure to accept, which usually means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A running server. Dropping it closes its connections at once; [`shutdown`](Self::shutdown) is the graceful way.
#[must_use = "dropping it stops the server"]
pub struct Server {
    address: Address,
    shared: Arc<Shared>,
    acceptor: Option<(remote::Sender<()>, JoinHandle<()>)>,
    workers: Vec<(remote::Sender<Command>, JoinHandle<()>)>,
}

pub(crate) struct Shared {
    pub config: Config,
    pub waiting_calls: Gauge,
    pub buffered_bytes: Gauge,
    pub workers: Vec<Counters>,
    acceptor: Counters,
}

impl Server {
    /// Listens, and serves on threads of its own. `make_handler` runs once on each, so handlers need not be `Send`.
    pub fn start<H: Dispatch<Context> + 'static>(
        address: &Address,
        config: Config,
        make_handler: impl Fn() -> H + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::start_on(Listener::bind(address)?, config, make_handler)
    }

    /// Fails if the address is open to other machines and there is no key.
    pub fn start_on<H: Dispatch<Context> + 'static>(
        listener: Listener,
        config: Config,
        make_handler: impl Fn() -> H + Send + Sync + 'static,
    ) -> io::Result<Self> {
        Self::launch(listener, config, Arc::new(move || Box::new(make_handler())))
    }

    fn launch(
        listener: Listener,
        config: Config,
        make_handler: Arc<dyn Fn() -> Box<dyn Dispatch<Context>> + Send + Sync>,
    ) -> io::Result<Self> {
        check_keys(listener.address(), &config.link.security)?;
        let shared = Arc::new(Shared::new(config));
        let mut server = Self { address: listener.address().clone(), shared, acceptor: None, workers: Vec::new() };
        let (report, ready) = std::sync::mpsc::channel();
        for index in 0..server.shared.workers.len() {
            let (shared, make_handler, report) = (server.shared.clone(), make_handler.clone(), report.clone());
            server.workers.push(spawn("rpc-worker", move |inbox| {
                let worker = Worker::new(shared, index, make_handler());
                let _ = report.send(());
                drop(report);
                worker.run(&inbox);
            })?);
        }
        drop(report);
        if ready.iter().count() < server.workers.len() {
            return Err(io::Error::other("making the handler panicked"));
        }
        let inboxes: Vec<_> = server.workers.iter().map(|(inbox, _)| inbox.clone()).collect();
        let shared = server.shared.clone();
        server.acceptor = Some(spawn("rpc-acceptor", move |stop| {
            match fork(move || listener.accept_each(|accepted| shared.deal(accepted, &inboxes))) {
                Ok(accepting) => {
                    let _ = stop.recv();
                    accepting.cancel();
                    let _ = accepting.wait();
                }
                Err(error) => tracing::error!(%error, "cannot accept connections"),
            }
        })?);
        tracing::info!(address = %server.address, "listening");
        Ok(server)
    }

    /// Where it listens, with the port that it got.
    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn stats(&self) -> Stats {
        let shared = &self.shared;
        let sum = |read: fn(&Counters) -> u64| shared.workers.iter().chain([&shared.acceptor]).map(read).sum();
        Stats {
            calls: sum(|it| it.calls.get()),
            errors: sum(|it| it.errors.get()),
            overloads: sum(|it| it.overloads.get()),
            panics: sum(|it| it.panics.get()),
            accepted_connections: sum(|it| it.accepted.get()),
            refused_connections: sum(|it| it.refused.get()),
            open_connections: sum(|it| it.connections.get() as u64),
            waiting_calls: shared.waiting_calls.get() as u64,
            buffered_bytes: shared.buffered_bytes.get() as u64,
        }
    }

    /// Serves until SIGTERM or SIGINT, and then shuts down gracefully. A second signal cuts that short.
    pub fn run(self) -> io::Result<()> {
        let signals = Signals::new(&[libc::SIGTERM, libc::SIGINT])?;
        signals.wait()?;
        let inboxes: Vec<_> = self.workers.iter().map(|(inbox, _)| inbox.clone()).collect();
        let impatience = fork(move || {
            if signals.wait().is_ok() {
                inboxes.iter().for_each(|inbox| drop(inbox.send(Command::Stop { grace: Duration::ZERO })));
            }
        })?;
        self.shutdown();
        impatience.cancel();
        Ok(impatience.wait()?)
    }

    /// Frees the address, asks the clients to leave, and waits until they have and every call has finished, for
    /// [`Config::shutdown_timeout`] at most. Only the calling fiber waits.
    pub fn shutdown(mut self) {
        let threads = self.stop(self.shared.config.shutdown_timeout);
        // If the wait is interrupted, the workers finish on their own.
        let _ = unblock(move || threads.into_iter().for_each(|thread| drop(thread.join())));
    }

    fn stop(&mut self, grace: Duration) -> Vec<JoinHandle<()>> {
        // First, so that a client that is asked to leave cannot come straight back.
        if let Some((stop, thread)) = self.acceptor.take() {
            drop(stop);
            let _ = thread.join();
            tracing::info!(address = %self.address, "shutting down");
        }
        let stop = |(inbox, thread): (remote::Sender<_>, _)| {
            let _ = inbox.send(Command::Stop { grace });
            thread
        };
        self.workers.drain(..).map(stop).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop(Duration::ZERO).into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Shared {
    pub fn new(config: Config) -> Self {
        let workers = (0..config.workers.get()).map(|_| Counters::default()).collect();
        let (waiting_calls, buffered_bytes, acceptor) = Default::default();
        Self { config, waiting_calls, buffered_bytes, workers, acceptor }
    }

    /// Gives a connection to the worker that has the fewest.
    fn deal(&self, accepted: io::Result<Accepted>, inboxes: &[remote::Sender<Command>]) -> io::Result<()> {
        check_interrupt()?;
        let accepted = match accepted {
            Ok(accepted) => accepted,
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => return Ok(()),
            Err(error) => {
                tracing::error!(%error, "cannot accept a connection");
                return Ok(sleep(ACCEPT_PAUSE)?);
            }
        };
        self.acceptor.accepted.increment();
        let loads = || self.workers.iter().map(|worker| &worker.connections);
        let open: usize = loads().map(Gauge::get).sum();
        match loads().zip(inboxes).min_by_key(|(load, _)| load.get()) {
            Some((load, inbox)) if open < self.config.max_connections => {
                load.adjust(0, 1);
                let _ = inbox.send(Command::Serve(accepted));
            }
            _ => {
                tracing::warn!(open, "too many connections; closing a new one");
                self.acceptor.refused.increment();
            }
        }
        Ok(())
    }
}

/// Fails if the keys cannot be told apart, or if the address is open to other machines and there is none.
pub fn check_keys(address: &Address, security: &Security) -> io::Result<()> {
    let keys = &security.keys;
    if keys.iter().any(|key| keys.iter().any(|other| key.id() == other.id() && key != other)) {
        return Err(io::Error::other("two different keys start with the same four bytes, so clients cannot name one"));
    }
    let local = !matches!(address, Address::Ip(address) if !address.ip().to_canonical().is_loopback());
    let some_link_is_plain = !security.force_encryption && (local || !security.trusted_subnet_groups.is_empty());
    if keys.is_empty() && !some_link_is_plain {
        return Err(io::Error::other(format!("cannot serve {address} without a key: its links must be encrypted")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_local_addresses_are_served_without_a_key() {
        let allowed = |address: &str| check_keys(&address.parse().unwrap(), &Security::default()).is_ok();
        assert_eq!(["1", "[::1]:1", "unix:a"].map(allowed), [true; 3]);
        assert_eq!(["0.0.0.0:1", "[::]:1", "192.0.2.1:1"].map(allowed), [false; 3]);
    }
}
