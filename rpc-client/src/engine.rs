//! The state that a client's handles and background fibers share, and the life of a call in it.
//!
//! A call is queued, routed to a connection, and finished exactly once, by [`Engine::finish`]. No method here waits,
//! but for the timer's loop, and none runs the user's code.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::sync::Mutex;
use tine_fibers::{Builder, Future, WaitList};
use tine_rpc_link::{Address, Buffer, random};
use tine_rpc_wire::{Wrappers, packet};

use crate::calls::{Calls, Outcome, Request};
use crate::connection::Connection;
use crate::endpoint::Endpoint;
use crate::{Config, Error, ErrorKind, Options, Stats};

/// What the wire can say; a longer timeout is cut to this, some 24 days.
const MAX_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);
/// The pause after a search for expired calls, for each slot searched. It keeps the search to a few percent of the time.
const SWEEP_PAUSE_PER_SLOT: Duration = Duration::from_nanos(100);

pub(crate) struct Engine {
    pub config: Config,
    pub endpoints: Vec<Endpoint>,
    pub calls: RefCell<Calls>,
    /// Calls without a connection, oldest first. Those that finish meanwhile are skipped later.
    pub queue: RefCell<VecDeque<i64>>,
    /// Those that take calls, and those that only wait for their last answers.
    pub connections: RefCell<Vec<Rc<Connection>>>,
    pub stats: RefCell<Stats>,
    /// Fibers that got their answer and have yet to run. Their next calls will share a write.
    pub woken: Cell<usize>,
    /// Woken when a call finishes that has several waiters or ignores its answer.
    pub progress: WaitList,
    /// Held by the caller that waits for `room`, which is woken when a call finishes.
    pub line: Mutex<()>,
    pub room: WaitList,
    /// Endpoints that will connect once there is a call to make.
    pub demand: WaitList,
    timer: WaitList,
    next_sweep: Cell<Option<Instant>>,
    next_endpoint: Cell<usize>,
    fibers: RefCell<Vec<Future<()>>>,
    /// The user has let go of the client.
    orphaned: Cell<bool>,
}

impl Engine {
    pub fn new(addresses: Vec<Address>, config: Config) -> Self {
        // Random ids and first endpoints are a courtesy, so the client works without them too.
        let seed = random().map_or(0, i64::from_le_bytes) & i64::MAX;
        Self {
            config,
            next_endpoint: Cell::new(seed as usize % addresses.len().max(1)),
            endpoints: addresses.into_iter().map(Endpoint::new).collect(),
            calls: RefCell::new(Calls::new(seed)),
            queue: RefCell::default(),
            connections: RefCell::default(),
            stats: RefCell::default(),
            woken: Cell::new(0),
            progress: WaitList::new("RPC calls"),
            line: Mutex::new(()),
            room: WaitList::new("room in the RPC client's queue"),
            demand: WaitList::new("an RPC call to make"),
            timer: WaitList::new("an RPC call to time"),
            next_sweep: Cell::new(None),
            fibers: RefCell::default(),
            orphaned: Cell::new(false),
        }
    }

    /// Starts those of the background fibers that are not running yet: the timer, then one for each endpoint.
    #[inline]
    pub fn start(self: &Rc<Self>) -> tine_fibers::Result<()> {
        loop {
            let started = self.fibers.borrow().len();
            if started > self.endpoints.len() {
                return Ok(());
            }
            let engine = self.clone();
            let fiber = service("RPC client").fork(move || {
                // These loops end only by cancellation.
                let _ = match started.checked_sub(1) {
                    None => engine.keep_time(),
                    Some(index) => engine.endpoints[index].keep_connected(&engine, index),
                };
            })?;
            self.fibers.borrow_mut().push(fiber);
        }
    }

    #[inline]
    pub fn prepare(&self, mut call: Buffer, options: &Options, now: Instant) -> Result<Request, Error> {
        let mut wrappers = Wrappers {
            actor_id: options.actor_id.unwrap_or(self.config.actor_id),
            flags: options.flags,
            timeout_ms: None,
            extra: options.extra.clone(),
            tl2: options.tl2,
        };
        if call.len() < 4 || Wrappers::lead(&call) {
            absorb_wrappers(&mut call, &mut wrappers)?;
        }
        if call.len() > packet::MAX_BODY {
            return Err(Error::bad_request(tine_rpc_wire::BodyError::TooLarge(call.len())));
        }
        let deadline = now + options.timeout.unwrap_or(self.config.timeout).min(MAX_TIMEOUT);
        Ok(Request { call, wrappers, deadline, retries: options.retries, sent_before: false, route: None })
    }

    #[inline]
    pub fn has_room_for(&self, request: &Request) -> bool {
        let calls = self.calls.borrow();
        let within_limits = calls.unfinished < self.config.max_calls
            && calls.request_bytes + request.call.len() <= self.config.max_bytes;
        (within_limits || calls.unfinished == 0) && !calls.is_full()
    }

    /// Takes a call for which there is room, and writes it now if it can.
    #[inline]
    pub fn submit(&self, request: Request, more: bool, now: Instant) -> i64 {
        if self.next_sweep.get().is_none_or(|sweep| request.deadline < sweep) {
            self.next_sweep.set(Some(request.deadline));
            self.timer.wake_one();
        }
        let id = self.calls.borrow_mut().insert(request);
        self.stats.borrow_mut().calls += 1;
        self.demand.wake_all();
        if self.queue.borrow().is_empty()
            && let Some(connection) = self.choose_connection(now)
            && self.queue.borrow().is_empty()
        {
            connection.push(self, id, now);
            connection.flush_or_gather(self, more, now);
        } else {
            self.enqueue(id, now);
        }
        id
    }

    #[cold]
    fn enqueue(&self, id: i64, now: Instant) {
        let (mut queue, mut calls) = (self.queue.borrow_mut(), self.calls.borrow_mut());
        if queue.len() > 2 * calls.unfinished + 64 {
            queue.retain(|&id| calls.open(id).is_some());
        }
        queue.push_back(id);
        // The timer fails the call, not we: a caller that tries again in a loop then lets other fibers run.
        if self.is_unreachable(now) {
            self.timer.wake_one();
        }
    }

    /// Moves queued calls to connections that have room, or fails them if no server can be reached.
    pub fn route_queue(&self) {
        while !self.queue.borrow().is_empty() {
            let now = Instant::now();
            self.demand.wake_all();
            let Some(connection) = self.choose_connection(now) else { return self.fail_if_unreachable(now) };
            let Some(id) = self.queue.borrow_mut().pop_front() else { return };
            let deadline = self.calls.borrow_mut().open(id).map(|request| request.deadline);
            match deadline {
                Some(deadline) if deadline <= now => self.expire(id),
                Some(_) => connection.push(self, id, now),
                None => {}
            }
            connection.link.flush_soon();
        }
    }

    /// The least loaded connection with room. Equals take turns.
    #[inline]
    fn choose_connection(&self, now: Instant) -> Option<Rc<Connection>> {
        loop {
            let (before, after) = self.endpoints.split_at(self.next_endpoint.get());
            let usable = after.iter().chain(before).filter_map(Endpoint::connection).filter(|it| it.has_room());
            let connection = usable.min_by_key(|connection| connection.load())?;
            if connection.catch_up_if_stale(self, now) {
                continue;
            }
            let next = connection.endpoint + 1;
            self.next_endpoint.set(if next == self.endpoints.len() { 0 } else { next });
            return Some(connection);
        }
    }

    fn is_unreachable(&self, now: Instant) -> bool {
        !self.config.wait_for_server && self.endpoints.iter().all(|endpoint| endpoint.is_down(now))
    }

    fn fail_if_unreachable(&self, now: Instant) {
        if self.is_unreachable(now) {
            let reason = self.why_unconnected().unwrap_or_else(|| "the client has no address to connect to".into());
            for id in self.queue.take() {
                self.fail(id, ErrorKind::Connection, &reason);
            }
        }
    }

    fn why_unconnected(&self) -> Option<String> {
        self.endpoints.iter().filter_map(Endpoint::last_error).reduce(|all, next| format!("{all}; {next}"))
    }

    /// Fails a call, unless it has finished.
    pub fn fail(&self, id: i64, kind: ErrorKind, reason: &str) {
        let may_have_run = self.calls.borrow_mut().open(id).map(|request| request.may_have_run());
        if let Some(may_have_run) = may_have_run {
            self.finish(id, Err(Error::new(kind, may_have_run, reason)));
        }
    }

    /// Ends an open call.
    #[inline]
    pub fn finish(&self, id: i64, outcome: Outcome) {
        if let Err(error) = &outcome {
            self.note_failure(id, error);
        }
        let mut calls = self.calls.borrow_mut();
        let request = calls.finish(id, outcome);
        let slot = calls.slot(id);
        if let Some(waiter) = slot.waiter {
            waiter.wake();
            self.woken.update(|woken| woken + 1);
        }
        if slot.crowded || request.ignores_answer() {
            self.progress.wake_all();
        }
        if slot.detached {
            drop(calls.take(id));
        }
        drop(calls);
        self.room.wake_one();
        if let Some(route) = &request.route {
            route.connection.on_call_finished();
        }
        self.stop_if_done();
    }

    #[cold]
    fn note_failure(&self, query_id: i64, error: &Error) {
        tracing::debug!(query_id, code = error.code(), %error, "call failed");
        let mut stats = self.stats.borrow_mut();
        match error.kind() {
            ErrorKind::Remote(_) => stats.remote_errors += 1,
            ErrorKind::Timeout => stats.timeouts += 1,
            _ => stats.local_errors += 1,
        }
    }

    pub fn expire(&self, id: i64) {
        let Some(route) = self.calls.borrow_mut().open(id).map(|it| it.route.as_ref().map(|it| it.connection.clone()))
        else {
            return;
        };
        let reason = match route {
            Some(connection) => {
                connection.on_timeout();
                format!("timed out waiting for an answer from {}", self.endpoints[connection.endpoint].address)
            }
            None => {
                let addresses: Vec<_> = self.endpoints.iter().map(|endpoint| endpoint.address.to_string()).collect();
                let cause = self.why_unconnected().map(|cause| format!(": {cause}")).unwrap_or_default();
                format!("timed out waiting to send to {}{cause}", addresses.join(", "))
            }
        };
        self.fail(id, ErrorKind::Timeout, &reason);
    }

    /// One timer for all calls: it sleeps until the earliest deadline seen, so a call that is answered costs nothing.
    fn keep_time(&self) -> tine_fibers::Result<()> {
        loop {
            match self.timer.wait(self.next_sweep.get()) {
                Ok(()) | Err(tine_fibers::Error::TimedOut) => {}
                Err(error) => return Err(error),
            }
            let now = Instant::now();
            if self.next_sweep.get().is_some_and(|sweep| sweep <= now) {
                self.sweep(now);
            }
            self.route_queue();
        }
    }

    fn sweep(&self, now: Instant) {
        // An answer that came in time counts, even if this thread was too busy to read it.
        for connection in self.all_connections() {
            connection.catch_up_if_stale(self, now);
        }
        let calls = self.calls.borrow();
        let expired: Vec<_> = calls.all_open().filter(|(_, it)| it.deadline <= now).map(|(id, _)| id).collect();
        let earliest = calls.all_open().map(|(_, it)| it.deadline).filter(|&deadline| deadline > now).min();
        let pause = SWEEP_PAUSE_PER_SLOT * calls.capacity() as u32;
        self.next_sweep.set(earliest.map(|deadline| deadline.max(now + pause)));
        drop(calls);
        expired.into_iter().for_each(|id| self.expire(id));
    }

    /// A copy, since a connection that fails leaves the list.
    fn all_connections(&self) -> Vec<Rc<Connection>> {
        self.connections.borrow().clone()
    }

    pub fn flush(&self) {
        for connection in self.all_connections() {
            connection.flush(self);
        }
    }

    /// The last handle is gone. Calls that ignore their answer may still be on their way.
    pub fn orphan(&self) {
        self.flush();
        self.orphaned.set(true);
        self.stop_if_done();
    }

    #[inline]
    fn stop_if_done(&self) {
        if self.orphaned.get() && self.calls.borrow().unfinished == 0 {
            self.fibers.borrow().iter().for_each(Future::cancel);
            self.connections.borrow().iter().for_each(|connection| connection.close("the client was dropped"));
        }
    }
}

/// A caller may wrap its call itself, as KPHP programs do. A server takes only one wrapper of each kind, so ours and
/// the caller's are merged, and the caller's win.
#[cold]
fn absorb_wrappers(call: &mut Buffer, wrappers: &mut Wrappers) -> Result<(), Error> {
    let (own, rest) = Wrappers::read(call).map_err(Error::bad_request)?;
    let wrapped = call.len() - rest.len();
    call.drain(..wrapped);
    *wrappers = Wrappers {
        actor_id: if own.actor_id == 0 { wrappers.actor_id } else { own.actor_id },
        flags: own.flags | wrappers.flags,
        timeout_ms: own.timeout_ms,
        extra: own.extra.or(wrappers.extra.take()),
        tl2: own.tl2 || wrappers.tl2,
    };
    Ok(())
}

/// A fork that serves a client, and that goes, with its socket, if the thread ends first.
pub(crate) fn service(name: &'static str) -> Builder {
    // SAFETY: these forks run only the client's own code, which never waits inside a thread-local's `with`.
    unsafe { Builder::new().background().name(name).drop_with_thread() }
}
