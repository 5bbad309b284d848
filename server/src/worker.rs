//! A worker process: it accepts connections until it is told to stop, and then lets its requests finish.

use std::cell::Cell;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, pid_t};
use tine_fibers::{Signals, check_interrupt, fork, sleep, with_timeout};
use tine_rpc_server::{Accepted, Embedded};
use tine_runtime::engine::limits;

use crate::config::{Config, Protocol};
use crate::listener::Listener;
use crate::metrics::{Metrics, Place};
use crate::system::{self, Blocked};
use crate::{cache, http, log, rpc};

pub const HEARTBEAT: Duration = Duration::from_millis(250);
/// After a failure to accept, which usually means that descriptors have run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub struct Worker {
    pub config: &'static Config,
    pub metrics: &'static Metrics,
    pub place: &'static Place,
    /// Since when it has been stopping.
    pub stopping: Cell<Option<Instant>>,
    /// The bytes of request bodies and of responses that wait for their clients.
    pub buffered: Cell<usize>,
    /// A request has been stopped in a way that can lose memory.
    pub may_have_leaked: Cell<bool>,
}

pub fn run(
    config: &'static Config,
    metrics: &'static Metrics,
    index: usize,
    supervisor: pid_t,
    listeners: Vec<Listener>,
    blocked: &Blocked,
) -> io::Result<()> {
    let signals = Signals::new(&[SIGTERM, SIGINT, SIGQUIT, SIGUSR1, SIGHUP, SIGUSR2])?;
    blocked.unblock();
    cache::join(index);
    limits::start_ticker();
    let place = &metrics.places[index];
    fail_requests_on_panic(place);
    let (stopping, buffered, may_have_leaked) = Default::default();
    let worker = &*Box::leak(Box::new(Worker { config, metrics, place, stopping, buffered, may_have_leaked }));
    let rpc = Rc::new(rpc::server(worker));
    let mut acceptors = Vec::new();
    for listener in listeners {
        let (protocol, accept, rpc) = (listener.protocol, listener.into_acceptor()?, rpc.clone());
        acceptors.push(fork(move || worker.accept_all(protocol, &accept, &rpc))?);
    }
    place.is_accepting.set(1);
    system::signal(supervisor, SIGCHLD);
    loop {
        let is_stopping = worker.stopping.get().is_some();
        if is_stopping && place.connections.get() + place.running.get() == 0 && rpc.is_idle() {
            return Ok(());
        }
        worker.beat();
        match with_timeout(if is_stopping { HEARTBEAT / 25 } else { HEARTBEAT }, || signals.wait()) {
            Ok(SIGTERM | SIGINT | SIGQUIT) if !is_stopping => {
                place.is_accepting.set(0);
                place.is_leaving.set(1);
                worker.stopping.set(Some(Instant::now()));
                acceptors.iter().for_each(|acceptor| acceptor.cancel());
                rpc.ask_to_leave();
            }
            Ok(SIGUSR1) => _ = log::open(config).inspect_err(|error| log::line("error", error.to_string()).write()),
            _ => {}
        }
    }
}

/// Panics abort, so the hook is the only place to save the other requests. It does not return, which leaves the
/// process unable to take a second one.
fn fail_requests_on_panic(place: &'static Place) {
    std::panic::set_hook(Box::new(move |panic| {
        log::line("error", format!("Tine has a bug: {panic}")).write();
        place.is_leaving.set(1);
        limits::abort_script("Internal error of the runtime");
    }));
}

impl Worker {
    fn beat(&self) {
        self.place.heartbeat.set(system::milliseconds());
        let memory = system::private_memory();
        self.place.memory.set(memory);
        // Running requests may hold any amount by right, so their heaps are left out.
        let allowed = self.config.max_worker_memory as u64 + tine_runtime::alloc::bytes_in_all_heaps() as u64;
        if self.may_have_leaked.get() && memory > allowed && self.place.is_leaving.get() == 0 {
            log::line("warning", "replacing a worker that holds too much memory").number("bytes", memory).write();
            self.place.is_leaving.set(1);
        }
    }

    fn accept_all(&'static self, protocol: Protocol, accept: &dyn Fn() -> io::Result<Accepted>, rpc: &Embedded) {
        while check_interrupt().is_ok() {
            let served = accept().and_then(|accepted| match protocol {
                Protocol::Rpc => {
                    rpc.serve(accepted);
                    Ok(())
                }
                _ => http::start_connection(self, protocol, accepted),
            });
            match served {
                Ok(()) if self.is_ahead() || protocol == Protocol::Rpc && self.config.workers > 1 => {
                    _ = sleep(Duration::from_micros(200));
                }
                Err(error) if check_interrupt().is_ok() && error.kind() != io::ErrorKind::ConnectionAborted => {
                    log::line("error", format!("cannot accept a connection: {error}")).write();
                    _ = sleep(ACCEPT_PAUSE);
                }
                _ => {}
            }
        }
    }

    /// Whether another worker has fewer connections. The first to wake would otherwise take a whole burst of them.
    fn is_ahead(&self) -> bool {
        let mut others = self.metrics.used_places().iter().filter(|place| place.is_accepting.get() == 1);
        others.any(|other| other.connections.get() * 9 / 8 + 1 < self.place.connections.get())
    }
}
