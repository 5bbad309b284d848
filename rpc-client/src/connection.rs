//! One connection of a client: writing requests, matching answers, and what becomes of its calls when it ends.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::yield_now;
use tine_rpc_link::{Buffer, Link};
use tine_rpc_wire::{Outcome, Packet, Response, code, packet, split_query_id};
use tine_tl_wire::Writer;

use crate::calls::Route;
use crate::engine::{Engine, service};
use crate::{Error, ErrorKind, Reply};

/// Past this many unwritten bytes, calls stay in the queue, where they can still go elsewhere or be withdrawn.
const MAX_BACKLOG: usize = 256 << 10;
/// Calls that share a write wait no longer than this, and for no more bytes.
const MAX_GATHER_TIME: Duration = Duration::from_micros(50);
const MAX_GATHER_BYTES: usize = 64 << 10;
/// A write costs about as much as making this many small calls.
const MIN_BATCH: usize = 32;
/// With this many batches going round, we and the server each have one to work on while another travels.
const BATCHES: usize = 3;

/// A socket that has not been read for this long may hold news that a call should not be sent.
const STALE_AFTER: Duration = Duration::from_millis(1);
/// Bounds the catching up with a peer that never stops sending.
const MAX_CATCH_UP_READS: usize = 256;

pub(crate) struct Connection {
    pub link: Link,
    pub endpoint: usize,
    in_flight: Cell<usize>,
    /// Calls that timed out since the last packet. They count as load, which steers calls off a stalled server.
    timeouts: Cell<usize>,
    answered: Cell<bool>,
    /// The server wants to shut down, and we have said that no more requests will come.
    draining: Cell<bool>,
    ended: Cell<bool>,
    last_read: Cell<Instant>,
    /// The calls pushed since the last write, and when the first was.
    gathered: Cell<Option<(usize, Instant)>>,
    /// Calls that ignore their answer, in stream order. They finish when they have been written.
    unanswerable: RefCell<VecDeque<(u64, i64)>>,
    /// Scratch space for a request's query id and wrappers.
    head: RefCell<Vec<u8>>,
}

impl Connection {
    pub fn start(engine: &Rc<Engine>, endpoint: usize, link: Link) -> io::Result<Rc<Self>> {
        let connection = Rc::new(Self {
            link,
            endpoint,
            in_flight: Cell::new(0),
            timeouts: Cell::new(0),
            answered: Cell::new(false),
            draining: Cell::new(false),
            ended: Cell::new(false),
            last_read: Cell::new(Instant::now()),
            gathered: Cell::new(None),
            unanswerable: RefCell::default(),
            head: RefCell::default(),
        });
        engine.connections.borrow_mut().push(connection.clone());
        engine.stats.borrow_mut().connections += 1;
        for job in [Self::write, Self::read] {
            let (own_engine, own_connection) = (engine.clone(), connection.clone());
            let fiber = service("RPC connection").fork(move || job(&own_connection, &own_engine));
            fiber.inspect_err(|error| connection.end(engine, error.clone().into()))?;
        }
        Ok(connection)
    }

    fn write(&self, engine: &Engine) {
        self.link.write_in_background(|| {
            self.after_write(engine);
            engine.route_queue();
        });
    }

    fn read(&self, engine: &Engine) {
        let step = || {
            self.link.for_each_packet(|packet| self.on_packet(engine, packet))?;
            // The callers go first, so that their next calls are on the way while we read.
            yield_now()?;
            self.link.receive()?;
            self.last_read.set(Instant::now());
            io::Result::Ok(())
        };
        let error = loop {
            if let Err(error) = step() {
                break error;
            }
        };
        self.end(engine, error);
        engine.route_queue();
    }

    /// Reads what came while the thread was not waiting, and tells whether it had to look.
    #[inline]
    pub fn catch_up_if_stale(&self, engine: &Engine, now: Instant) -> bool {
        let stale = now > self.last_read.get() + STALE_AFTER;
        if stale {
            self.last_read.set(now);
            self.catch_up(engine).unwrap_or_else(|error| self.end(engine, error));
        }
        stale
    }

    #[cold]
    fn catch_up(&self, engine: &Engine) -> io::Result<()> {
        for _ in 0..MAX_CATCH_UP_READS {
            if !self.link.receive_now()? {
                break;
            }
            self.link.for_each_packet(|packet| self.on_packet(engine, packet))?;
        }
        Ok(())
    }

    #[inline]
    fn on_packet(&self, engine: &Engine, packet: Packet<'_>) -> io::Result<()> {
        self.timeouts.set(0);
        match packet.kind {
            packet::RESPONSE | packet::ERROR_RESPONSE => {
                let (id, body) = split_query_id(packet)?;
                self.answered.set(true);
                self.on_answer(engine, id, packet.kind, body);
            }
            packet::SERVER_WANTS_FIN if !self.draining.replace(true) => self.on_server_shutdown(engine),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn on_answer(&self, engine: &Engine, id: i64, kind: u32, body: &[u8]) {
        let deadline = engine.calls.borrow_mut().open(id).filter(|it| it.is_on(self)).map(|it| it.deadline);
        let Some(deadline) = deadline else { return };
        let outcome = match Response::read(kind, body) {
            Ok(Response { extra, outcome: Outcome::Result { bytes, tl2 } }) => {
                Ok(Reply { bytes: Buffer::copy_of(bytes), extra, tl2 })
            }
            // The server's timer and ours race; the caller should see the same error whichever wins.
            Ok(Response { outcome: Outcome::Error { code: code::TIMEOUT, .. }, .. }) if deadline <= Instant::now() => {
                return engine.expire(id);
            }
            Ok(Response { extra, outcome: Outcome::Error { code, text } }) => Err(Error::remote(code, text, extra)),
            Err(error) => Err(Error::bad_response(error)),
        };
        engine.finish(id, outcome);
    }

    #[cold]
    fn on_server_shutdown(&self, engine: &Engine) {
        let endpoint = &engine.endpoints[self.endpoint];
        tracing::info!(address = %endpoint.address, "the server is shutting down");
        endpoint.expect_restart(engine.config.restart_wait);
        endpoint.retire(self);
        if self.in_flight.get() == 0 {
            return self.close("the server shut down");
        }
        self.link.encoder().push_control(packet::CLIENT_WANTS_FIN, []);
        self.link.flush_soon();
    }

    /// Adds a queued call to the stream.
    #[inline]
    pub fn push(self: &Rc<Self>, engine: &Engine, id: i64, now: Instant) {
        let mut calls = engine.calls.borrow_mut();
        let Some(request) = calls.open(id) else { return };
        let chosen_timeout = request.wrappers.timeout_ms;
        // A call that nobody waits for should not be cut short.
        if engine.config.send_timeout && chosen_timeout.is_none() && !request.ignores_answer() {
            let left = request.deadline.saturating_duration_since(now);
            let millis = left.as_secs() * 1000 + u64::from(left.subsec_nanos().div_ceil(1_000_000));
            request.wrappers.timeout_ms = Some(millis.clamp(1, i32::MAX as u64) as i32);
        }
        let (mut head, mut encoder) = (self.head.borrow_mut(), self.link.encoder());
        head.clear();
        let pushed = Writer::append(&mut head, |writer| {
            writer.write(&id);
            request.wrappers.write(writer);
        })
        .map_err(Error::bad_request)
        .and_then(|()| encoder.push(packet::REQUEST, &[&head, &request.call]).map_err(Error::bad_request));
        request.wrappers.timeout_ms = chosen_timeout;
        if let Err(error) = pushed {
            drop((calls, encoder));
            return engine.fail(id, error.kind(), &error.text().to_string_lossy());
        }
        request.route = Some(Route { connection: self.clone(), end: encoder.pushed() });
        self.in_flight.update(|count| count + 1);
        if request.ignores_answer() {
            self.unanswerable.borrow_mut().push_back((encoder.pushed(), id));
        }
    }

    /// Writes the call just pushed, unless more are about to come and can share the write.
    #[inline]
    pub fn flush_or_gather(&self, engine: &Engine, more: bool, now: Instant) {
        let (count, since) = self.gathered.get().map_or((1, now), |(count, since)| (count + 1, since));
        let coming = engine.woken.get();
        let batch = MIN_BATCH.max((self.in_flight.get() + coming) / BATCHES);
        let enough = (count >= batch && coming >= batch / 2)
            || self.link.backlog() >= MAX_GATHER_BYTES
            || now >= since + MAX_GATHER_TIME;
        if (more || coming > 0) && !enough {
            self.gathered.set(Some((count, since)));
            self.link.flush_soon();
        } else {
            self.flush(engine);
        }
    }

    pub fn flush(&self, engine: &Engine) {
        self.link.flush();
        self.after_write(engine);
    }

    fn after_write(&self, engine: &Engine) {
        self.gathered.set(None);
        let written = self.link.encoder().written();
        loop {
            let Some((_, id)) = self.unanswerable.borrow_mut().pop_front_if(|(end, _)| *end <= written) else { break };
            if engine.calls.borrow_mut().open(id).is_some_and(|request| request.is_on(self)) {
                engine.finish(id, Ok(Reply::default()));
            }
        }
    }

    /// Tells the server that the caller has gone. After our FIN that is not allowed.
    pub fn cancel(&self, id: i64) {
        if !self.draining.get() {
            self.link.encoder().push_control(packet::CANCEL, id.to_le_bytes());
            self.link.flush_soon();
        }
    }

    #[inline]
    pub fn on_call_finished(&self) {
        self.in_flight.update(|count| count - 1);
        if self.draining.get() && self.in_flight.get() == 0 {
            self.close("the server shut down");
        }
    }

    pub fn on_timeout(&self) {
        self.timeouts.update(|count| count + 1);
    }

    pub fn close(&self, reason: &str) {
        self.link.close(io::Error::other(reason));
    }

    /// Puts the calls that may be sent again back in the queue, and fails the rest.
    #[cold]
    fn end(&self, engine: &Engine, error: io::Error) {
        if self.ended.replace(true) {
            return;
        }
        self.link.close(error);
        self.after_write(engine);
        let endpoint = &engine.endpoints[self.endpoint];
        endpoint.retire(self);
        engine.connections.borrow_mut().retain(|connection| !std::ptr::eq(&**connection, self));
        let cause = self.link.failure().map(ToString::to_string).unwrap_or_default();
        if self.in_flight.get() == 0 {
            return tracing::debug!(address = %endpoint.address, cause, "connection closed");
        }
        tracing::warn!(address = %endpoint.address, cause, calls = self.in_flight.get(), "connection lost");
        let reason = format!("lost the connection to {}: {cause}", endpoint.address);
        let mut calls = engine.calls.borrow_mut();
        let own = calls.all_open().filter(|(_, request)| request.is_on(self));
        let mut stranded: Vec<_> = own.filter_map(|(id, request)| Some((request.route.as_ref()?.end, id))).collect();
        stranded.sort_unstable();
        let written = self.link.encoder().written();
        let mut lost = Vec::new();
        for &(end, id) in stranded.iter().rev() {
            let Some(request) = calls.open(id) else { continue };
            // Without its last byte a packet has no valid checksum, so it cannot have run.
            if end <= written {
                let Some(retries) = request.retries.checked_sub(1) else {
                    lost.push(id);
                    continue;
                };
                (request.retries, request.sent_before) = (retries, true);
                engine.stats.borrow_mut().retries += 1;
            }
            request.route = None;
            self.in_flight.update(|count| count - 1);
            engine.queue.borrow_mut().push_front(id);
        }
        drop(calls);
        lost.into_iter().rev().for_each(|id| engine.fail(id, ErrorKind::Connection, &reason));
    }

    #[inline]
    pub fn takes_calls(&self) -> bool {
        !self.draining.get() && !self.link.is_closed()
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.takes_calls() && self.link.backlog() < MAX_BACKLOG
    }

    #[inline]
    pub fn load(&self) -> usize {
        self.in_flight.get() + self.timeouts.get()
    }

    pub fn has_answered(&self) -> bool {
        self.answered.get()
    }
}
