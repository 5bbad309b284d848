//! One connection of a server: reading requests, starting their calls, and holding the client back when needed.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::{Builder, Future, Waker, yield_now};
use tine_rpc_link::{Address, Buffer, Link};
use tine_rpc_wire::{Packet, Wrappers, code, packet, split_query_id};
use tine_tl_wire::CallError;

use crate::Context;
use crate::worker::Worker;

/// While more than this is unwritten, no further request of the connection is started.
pub(crate) const MAX_BACKLOG: usize = 256 << 10;
/// A request above this size is kept only if it fits the server's byte limit.
const LARGE_REQUEST: usize = 128 << 10;
/// Gathered answers are written after this long, so that the client works on them while we make the rest.
const MAX_GATHER: Duration = Duration::from_micros(50);
/// The most time that one connection's requests take before other fibers get a turn.
const MAX_TURN: Duration = Duration::from_micros(500);

pub(crate) struct Connection {
    pub worker: Rc<Worker>,
    pub link: Link,
    pub peer: Address,
    /// Calls whose handler has waited, by serial number.
    waiting: RefCell<HashMap<u64, Waiting>>,
    last_serial: Cell<u64>,
    /// The handler of the last call has not waited yet, so the reader is still to resume and write its answer.
    inline: Cell<bool>,
    /// Handlers that are in a long poll, by query id.
    pub polls: RefCell<HashMap<i64, LongPoll>>,
    /// The client has been asked to leave.
    pub leaving: Cell<bool>,
    pub last_result_size: Cell<usize>,
    /// This connection's shares of the server's buffered bytes.
    incoming: Cell<usize>,
    outgoing: Cell<usize>,
    /// The next packet found no room, and is only a query id.
    skipped: Cell<bool>,
}

struct Waiting {
    fork: Future<()>,
    bytes: usize,
    wants_answer: bool,
}

pub(crate) struct LongPoll {
    pub waker: Waker,
    /// The client has cancelled it, and gets no answer.
    pub cancelled: bool,
}

/// When the requests at hand were read, and when the reader last wrote and last yielded.
struct Pace {
    arrival: Instant,
    flushed: Instant,
    yielded: Instant,
}

impl Connection {
    pub fn start(worker: Rc<Worker>, link: Link, peer: Address) -> io::Result<Rc<Self>> {
        let connection = Rc::new(Self {
            worker,
            link,
            peer,
            waiting: RefCell::default(),
            last_serial: Cell::new(0),
            inline: Cell::new(false),
            polls: RefCell::default(),
            leaving: Cell::new(false),
            last_result_size: Cell::new(0),
            incoming: Cell::new(0),
            outgoing: Cell::new(0),
            skipped: Cell::new(false),
        });
        let writer = connection.clone();
        Builder::new().name("RPC writer").fork(move || writer.link.write_in_background(|| writer.count_backlog()))?;
        Ok(connection)
    }

    /// Runs until the connection ends.
    pub fn serve(self: &Rc<Self>) {
        tracing::debug!(peer = %self.peer, agreement = ?self.link.agreement, "connected");
        let error = loop {
            if let Err(error) = self.take_turn() {
                break error;
            }
        };
        self.link.close(error);
        if let Some(cause) = self.link.failure() {
            match cause.kind() {
                ErrorKind::InvalidData | ErrorKind::TimedOut => tracing::warn!(peer = %self.peer, %cause, "dropped"),
                _ => tracing::debug!(peer = %self.peer, %cause, "connection closed"),
            }
        }
        // A client that wants no answer has no reason to stay, so its calls run on.
        self.waiting.borrow().values().filter(|call| call.wants_answer).for_each(|call| call.fork.cancel());
        self.end_long_polls();
        self.hold(&self.incoming, 0);
        self.count_backlog();
    }

    fn take_turn(self: &Rc<Self>) -> io::Result<()> {
        let now = Instant::now();
        let mut pace = Pace { arrival: now, flushed: now, yielded: now };
        self.link.for_each_packet(|packet| self.on_packet(packet, &mut pace))?;
        self.link.flush();
        self.count_backlog();
        self.claim_room();
        yield_now()?;
        self.link.receive()
    }

    #[inline]
    fn on_packet(self: &Rc<Self>, packet: Packet<'_>, pace: &mut Pace) -> io::Result<()> {
        if self.link.backlog() > MAX_BACKLOG {
            self.count_backlog();
            self.link.drain_to(MAX_BACKLOG)?;
        }
        self.hold(&self.incoming, 0);
        let skipped = self.skipped.take();
        match packet.kind {
            packet::REQUEST if skipped => {
                self.worker.counters().calls.increment();
                let refusal = self.overload("there is no room for so large a request");
                Context::new(self.clone(), packet.id()?, Wrappers::default(), pace.arrival).answer(Err(refusal));
            }
            packet::REQUEST => {
                let now = Instant::now();
                if now > pace.flushed + MAX_GATHER {
                    self.pause(pace, now)?;
                }
                let (query_id, body) = split_query_id(packet)?;
                self.on_request(query_id, body, pace.arrival, now);
            }
            packet::CANCEL => {
                // Only a long poll is dropped. An ordinary call runs on and is answered, as the protocol has it.
                if let Some(poll) = self.polls.borrow_mut().get_mut(&packet.id()?) {
                    poll.cancelled = true;
                    poll.waker.cancel();
                }
            }
            packet::CLIENT_WANTS_FIN => self.ask_to_leave(),
            _ => {}
        }
        Ok(())
    }

    fn pause(&self, pace: &mut Pace, now: Instant) -> io::Result<()> {
        self.link.flush();
        if now > pace.yielded + MAX_TURN {
            yield_now()?;
            pace.yielded = Instant::now();
        }
        pace.flushed = Instant::now();
        Ok(())
    }

    #[inline]
    fn on_request(self: &Rc<Self>, query_id: i64, body: &[u8], arrival: Instant, now: Instant) {
        self.worker.counters().calls.increment();
        let (wrappers, call) = match Wrappers::read(body) {
            Ok(parts) => parts,
            Err(error) => {
                let context = Context::new(self.clone(), query_id, Wrappers::default(), arrival);
                return context.answer(Err(CallError::new(code::UNKNOWN, error.to_string())));
            }
        };
        let context = Context::new(self.clone(), query_id, wrappers, arrival);
        if let Err(refusal) = self.admit(&context, now) {
            return context.answer(Err(refusal));
        }
        let (call, bytes, wants_answer) = (Buffer::copy_of(call), body.len(), context.wants_answer());
        let serial = self.last_serial.get() + 1;
        self.last_serial.set(serial);
        self.inline.set(true);
        let started = Builder::new().name("RPC call").fork(move || context.run(&call, serial));
        self.inline.set(false);
        match started {
            Ok(fork) if fork.is_finished() => {}
            Ok(fork) => {
                self.worker.shared.waiting_calls.adjust(0, 1);
                self.worker.shared.buffered_bytes.adjust(0, bytes);
                self.waiting.borrow_mut().insert(serial, Waiting { fork, bytes, wants_answer });
            }
            Err(error) => {
                let wrappers = Wrappers::read(body).map(|(wrappers, _)| wrappers).unwrap_or_default();
                Context::new(self.clone(), query_id, wrappers, arrival).answer(Err(self.overload(error)));
            }
        }
    }

    #[inline]
    fn admit(&self, context: &Context, now: Instant) -> Result<(), CallError> {
        let (shared, config) = (&self.worker.shared, self.worker.config());
        if shared.waiting_calls.get() >= config.max_calls {
            Err(self.overload(format_args!("{} calls are running", config.max_calls)))
        } else if shared.buffered_bytes.get() >= config.max_bytes {
            Err(self.overload(format_args!("{} bytes are buffered", config.max_bytes)))
        } else if context.deadline().is_some_and(|deadline| deadline <= now) {
            Err(CallError::new(code::TIMEOUT, "the call's time ran out before it started"))
        } else if context.is_tl2() && !config.accept_tl2 {
            Err(CallError::new(code::UNKNOWN_FUNCTION, "this server takes no TL2 calls"))
        } else {
            Ok(())
        }
    }

    #[cold]
    fn overload(&self, cause: impl std::fmt::Display) -> CallError {
        self.worker.counters().overloads.increment();
        CallError::new(code::TOO_MANY_REQUESTS, format!("the server is overloaded: {cause}"))
    }

    /// Settles the account of a call whose answer has been pushed.
    #[inline]
    pub fn on_call_finished(&self, serial: u64) {
        if self.inline.get() && serial == self.last_serial.get() {
            return;
        }
        if let Some(call) = self.waiting.borrow_mut().remove(&serial) {
            self.worker.shared.waiting_calls.adjust(1, 0);
            self.worker.shared.buffered_bytes.adjust(call.bytes, 0);
        }
        self.count_backlog();
        self.link.flush_soon();
    }

    /// Claims room for the whole of a large packet before reading on, or else has it skipped.
    fn claim_room(&self) {
        let mut decoder = self.link.decoder();
        let size = decoder.awaited();
        if size > LARGE_REQUEST && self.incoming.get() == 0 {
            if self.worker.shared.buffered_bytes.get() + size <= self.worker.config().max_bytes {
                self.hold(&self.incoming, size);
            } else {
                self.skipped.set(decoder.skip_awaited());
            }
        }
    }

    fn count_backlog(&self) {
        self.hold(&self.outgoing, if self.link.is_closed() { 0 } else { self.link.backlog() });
    }

    #[inline]
    fn hold(&self, share: &Cell<usize>, bytes: usize) {
        self.worker.shared.buffered_bytes.adjust(share.replace(bytes), bytes);
    }

    /// Begins a graceful end: the client sends no new calls, and closes once it has its answers.
    pub fn ask_to_leave(&self) {
        if !self.leaving.replace(true) {
            self.link.encoder().push_control(packet::SERVER_WANTS_FIN, []);
            self.link.flush_soon();
            self.end_long_polls();
        }
    }

    fn end_long_polls(&self) {
        self.polls.borrow().values().for_each(|poll| poll.waker.cancel());
    }
}
