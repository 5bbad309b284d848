//! The table of a client's calls. A query id holds its call's place in the table, so finding a call takes no hashing.

use std::rc::Rc;
use std::time::Instant;

use tine_fibers::Waker;
use tine_rpc_link::Buffer;
use tine_rpc_wire::{Wrappers, flag};

use crate::connection::Connection;
use crate::{Error, Reply};

const INDEX_BITS: u32 = 24;
const INDEX_MASK: i64 = (1 << INDEX_BITS) - 1;

pub(crate) type Outcome = Result<Reply, Error>;

pub(crate) struct Calls {
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The rest of a query id. It keeps a late answer from reaching the next call in the same slot.
    serial: i64,
    pub unfinished: usize,
    pub request_bytes: usize,
}

pub(crate) struct Slot {
    id: i64,
    pub state: State,
    pub waiter: Option<Waker>,
    /// More fibers than `waiter` wait for it.
    pub crowded: bool,
    /// It has no handle, so the slot is freed as soon as the call finishes.
    pub detached: bool,
}

pub(crate) enum State {
    Free,
    Open(Request),
    Finished(Outcome),
}

pub(crate) struct Request {
    pub call: Buffer,
    pub wrappers: Wrappers,
    pub deadline: Instant,
    pub retries: u32,
    /// It was written to a connection that has since been lost.
    pub sent_before: bool,
    /// `None` while it is in the queue.
    pub route: Option<Route>,
}

pub(crate) struct Route {
    pub connection: Rc<Connection>,
    /// Where the request ends in the connection's stream.
    pub end: u64,
}

impl Request {
    pub fn may_have_run(&self) -> bool {
        self.sent_before || self.route.is_some()
    }

    pub fn ignores_answer(&self) -> bool {
        self.wrappers.flags & flag::NO_RESULT != 0
    }

    pub fn is_on(&self, connection: &Connection) -> bool {
        self.route.as_ref().is_some_and(|route| std::ptr::eq(&*route.connection, connection))
    }
}

impl Calls {
    pub fn new(seed: i64) -> Self {
        Self { slots: Vec::new(), free: Vec::new(), serial: seed & !INDEX_MASK, unfinished: 0, request_bytes: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.free.is_empty() && self.slots.len() > INDEX_MASK as usize
    }

    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub fn insert(&mut self, request: Request) -> i64 {
        let index = self.free.pop().unwrap_or_else(|| {
            self.slots.push(Slot { id: 0, state: State::Free, waiter: None, crowded: false, detached: false });
            self.slots.len() as u32 - 1
        });
        self.serial = self.serial.wrapping_add(1 << INDEX_BITS).max(1 << INDEX_BITS);
        self.unfinished += 1;
        self.request_bytes += request.call.len();
        let id = self.serial | i64::from(index);
        self.slots[index as usize] =
            Slot { id, state: State::Open(request), waiter: None, crowded: false, detached: false };
        id
    }

    /// The slot of a call that is known to be in the table.
    #[inline]
    pub fn slot(&mut self, id: i64) -> &mut Slot {
        &mut self.slots[(id & INDEX_MASK) as usize]
    }

    /// The call with this id, unless it has finished.
    #[inline]
    pub fn open(&mut self, id: i64) -> Option<&mut Request> {
        match self.slots.get_mut((id & INDEX_MASK) as usize)? {
            Slot { id: own, state: State::Open(request), .. } if *own == id => Some(request),
            _ => None,
        }
    }

    pub fn all_open(&self) -> impl Iterator<Item = (i64, &Request)> {
        self.slots.iter().filter_map(|slot| match &slot.state {
            State::Open(request) => Some((slot.id, request)),
            _ => None,
        })
    }

    /// Gives an open call its outcome, and returns what was kept for sending it.
    #[inline]
    pub fn finish(&mut self, id: i64, outcome: Outcome) -> Request {
        let State::Open(request) = std::mem::replace(&mut self.slot(id).state, State::Finished(outcome)) else {
            unreachable!("a call finishes once");
        };
        self.unfinished -= 1;
        self.request_bytes -= request.call.len();
        request
    }

    /// Frees the slot of a finished call.
    #[inline]
    pub fn take(&mut self, id: i64) -> Outcome {
        let State::Finished(outcome) = std::mem::replace(&mut self.slot(id).state, State::Free) else {
            unreachable!("only a finished call is taken");
        };
        self.free.push((id & INDEX_MASK) as u32);
        outcome
    }
}
