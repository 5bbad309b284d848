//! The first process: it opens the sockets, keeps the workers alive, and hands over to a new binary.
//!
//! It has one thread and no fibers, so that it can fork. To hand over it executes the new binary in its own place. That
//! inherits the sockets and the old workers, starts its own, and asks the old ones to stop once those are ready.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, io};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, pid_t};
use tine_rpc_server::Address;

use crate::config::{Config, Protocol};
use crate::listener::Listener;
use crate::metrics::{Metrics, PLACES};
use crate::system::{self, Blocked, Identity};
use crate::{cache, log, worker};

/// The descriptors of the sockets, a semicolon, and the ids of the old workers.
const HANDOVER: &str = "TINE_SERVER_HANDOVER";
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// A worker that dies sooner is not replaced before this has passed.
const SHORTEST_LIFE: Duration = Duration::from_secs(1);

struct Child {
    id: pid_t,
    /// `None` for a worker of the binary before.
    place: Option<usize>,
    started: Instant,
    asked_to_stop: Option<Instant>,
}

struct Supervisor {
    config: &'static Config,
    metrics: &'static Metrics,
    binary: PathBuf,
    identity: Identity,
    signals: Blocked,
    listeners: Vec<Listener>,
    children: Vec<Child>,
    next_start: Instant,
    is_stopping: bool,
}

pub fn run(config: &'static Config) -> io::Result<()> {
    let signals = Blocked::new(&[SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]);
    system::raise_descriptor_limit();
    let (mut inherited, children) = take_handover()?;
    let mut listeners = Vec::new();
    for (protocol, address) in &config.listen {
        let socket = (!inherited.is_empty()).then(|| inherited.remove(0));
        let listener = Listener::open(*protocol, address, socket, config.backlog)?;
        if *protocol == Protocol::Rpc {
            tine_rpc_server::check_keys(&listener.address, &config.security)?;
        }
        listeners.push(listener);
    }
    // SAFETY: no thread has been started.
    let identity = unsafe { Identity::find(config.user.as_deref(), config.group.as_deref()) }?;
    let (metrics, binary) = (Metrics::new()?, own_path()?);
    cache::create(config.cache_size).map_err(|error| system::explain(error, "cannot make the instance cache"))?;
    log::open(config)?;
    for Listener { protocol, address, .. } in &listeners {
        let protocol = format!("{protocol:?}").to_lowercase();
        log::line("info", "listening").text("protocol", protocol).text("address", address.to_string()).write();
    }
    let (next_start, is_stopping) = (Instant::now(), false);
    Supervisor { config, metrics, binary, identity, signals, listeners, children, next_start, is_stopping }.supervise()
}

/// The path as it was typed, so that a link that has been pointed elsewhere leads to the new binary.
fn own_path() -> io::Result<PathBuf> {
    let real = env::current_exe()?;
    let typed =
        env::args_os().next().map(PathBuf::from).filter(|typed| typed.canonicalize().is_ok_and(|it| it == real));
    std::path::absolute(typed.unwrap_or(real))
}

fn take_handover() -> io::Result<(Vec<OwnedFd>, Vec<Child>)> {
    let text = env::var(HANDOVER).unwrap_or_default();
    // SAFETY: no thread has been started.
    unsafe { env::remove_var(HANDOVER) };
    let (sockets, workers) = text.split_once(';').unwrap_or_default();
    let numbers =
        |list: &str| list.split(',').filter_map(|it| it.parse().ok()).filter(|it| *it > 0).collect::<Vec<i32>>();
    let adopted = |id| Child { id, place: None, started: Instant::now(), asked_to_stop: None };
    // SAFETY: the binary before left them open for this one.
    let sockets = numbers(sockets).into_iter().map(|socket| unsafe { system::inherit(socket) });
    Ok((sockets.collect::<io::Result<_>>()?, numbers(workers).into_iter().map(adopted).collect()))
}

impl Child {
    fn ask_to_stop(&mut self) {
        if self.asked_to_stop.is_none() {
            self.asked_to_stop = Some(Instant::now());
            system::signal(self.id, SIGTERM);
        }
    }
}

impl Supervisor {
    fn supervise(mut self) -> io::Result<()> {
        loop {
            while let Some((id, status)) = system::reap() {
                self.bury(id, status);
            }
            if self.is_stopping && self.children.is_empty() {
                log::line("info", "stopped").write();
                return Ok(());
            }
            self.look_at_workers();
            self.start_workers();
            if cache::tidy().is_err() && !self.is_stopping {
                log::line("error", "a worker died while it changed the instance cache; starting afresh").write();
                self.hand_over();
            }
            match self.signals.next(LOOK_EVERY) {
                Some(SIGTERM | SIGINT | SIGQUIT) => self.stop(),
                Some(SIGHUP | SIGUSR2) if !self.is_stopping => self.hand_over(),
                Some(SIGUSR1) => {
                    _ = log::open(self.config).inspect_err(|error| log::line("error", error.to_string()).write());
                    self.children.iter().for_each(|child| system::signal(child.id, SIGUSR1));
                }
                _ => {}
            }
        }
    }

    fn bury(&mut self, id: pid_t, status: ExitStatus) {
        let Some(index) = self.children.iter().position(|child| child.id == id) else { return };
        let child = self.children.swap_remove(index);
        if let Some(place) = child.place {
            self.metrics.places[place].vacate();
            cache::release_place(place);
        }
        if !status.success() {
            self.metrics.deaths.add(1);
            log::line("error", "a worker died").number("worker", id).text("cause", status.to_string()).write();
            self.next_start = child.started + SHORTEST_LIFE;
        }
    }

    fn look_at_workers(&mut self) {
        let (config, places) = (self.config, &self.metrics.places);
        let ready =
            places.iter().take(self.metrics.used.get() as usize).filter(|it| it.is_accepting.get() == 1).count();
        for child in &mut self.children {
            let place = child.place.map(|place| &places[place]);
            if place.map_or(ready >= config.workers, |place| place.is_leaving.get() == 1) {
                child.ask_to_stop();
            }
            let silence = place.map_or(0, |place| system::milliseconds().saturating_sub(place.heartbeat.get()));
            let is_stuck = Duration::from_millis(silence) > config.stall_timeout + worker::HEARTBEAT;
            if is_stuck || child.asked_to_stop.is_some_and(|when| when.elapsed() > config.stop_timeout) {
                let reason =
                    if is_stuck { "killing a worker that is stuck" } else { "killing a worker that did not stop" };
                log::line("error", reason).number("worker", child.id).write();
                system::signal(child.id, SIGKILL);
            }
        }
    }

    fn start_workers(&mut self) {
        let serving = self.children.iter().filter(|it| it.place.is_some() && it.asked_to_stop.is_none()).count();
        if self.is_stopping || Instant::now() < self.next_start {
            return;
        }
        for _ in serving..self.config.workers {
            if let Err(error) = self.start_worker() {
                self.next_start = Instant::now() + SHORTEST_LIFE;
                return log::line("error", format!("cannot start a worker: {error}")).write();
            }
        }
    }

    fn start_worker(&mut self) -> io::Result<()> {
        let free = (0..PLACES).find(|place| self.children.iter().all(|child| child.place != Some(*place)));
        let place = free.ok_or_else(|| io::Error::other("too many are still stopping"))?;
        self.metrics.used.set(self.metrics.used.get().max(place as u64 + 1));
        self.metrics.places[place].heartbeat.set(system::milliseconds());
        let parent = std::process::id() as pid_t;
        // SAFETY: the supervisor starts no thread.
        if let Some(id) = unsafe { system::fork() }? {
            self.children.push(Child { id, place: Some(place), started: Instant::now(), asked_to_stop: None });
            return Ok(());
        }
        let outcome =
            self.identity.assume().map_err(|error| system::explain(error, "cannot change user")).and_then(|()| {
                system::stop_with_parent(parent);
                worker::run(
                    self.config,
                    self.metrics,
                    place,
                    parent,
                    std::mem::take(&mut self.listeners),
                    &self.signals,
                )
            });
        std::process::exit(outcome.inspect_err(|error| log::line("error", error.to_string()).write()).map_or(1, |()| 0))
    }

    /// The second time it does not wait for requests.
    fn stop(&mut self) {
        if std::mem::replace(&mut self.is_stopping, true) {
            return self.children.iter().for_each(|child| system::signal(child.id, SIGKILL));
        }
        log::line("info", "stopping").write();
        for listener in self.listeners.drain(..) {
            if let Address::Unix(path) = listener.address {
                // A file left behind is replaced by the next server.
                _ = std::fs::remove_file(path);
            }
        }
        self.children.iter_mut().for_each(Child::ask_to_stop);
    }

    /// Returns only if the new binary is unfit.
    fn hand_over(&self) {
        let Err(error) = self.try_to_hand_over();
        self.listeners.iter().for_each(|it| _ = system::keep_across_exec(it.socket.as_fd(), false));
        log::line("error", format!("cannot go over to {}: {error}", self.binary.display())).write();
    }

    fn try_to_hand_over(&self) -> io::Result<std::convert::Infallible> {
        let command = || {
            let mut command = Command::new(&self.binary);
            command.args(env::args_os().skip(1));
            command
        };
        // Any other program would leave the workers without a supervisor.
        let mut check = command().arg("--check").stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let started = Instant::now();
        while check.try_wait()?.is_none() && started.elapsed() < Duration::from_secs(5) {
            std::thread::sleep(Duration::from_millis(2));
        }
        _ = check.kill();
        let answer = check.wait_with_output()?;
        if !answer.status.success() || answer.stdout != crate::CHECKED.as_bytes() {
            return Err(io::Error::other("it is not a server that accepts these options"));
        }
        log::line("info", "going over to the new binary").write();
        self.listeners.iter().try_for_each(|it| system::keep_across_exec(it.socket.as_fd(), true))?;
        let sockets: Vec<String> = self.listeners.iter().map(|it| it.socket.as_raw_fd().to_string()).collect();
        let workers: Vec<String> = self.children.iter().map(|child| child.id.to_string()).collect();
        Err(command().env(HANDOVER, format!("{};{}", sockets.join(","), workers.join(","))).exec())
    }
}
