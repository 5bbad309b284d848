//! What a handler knows about its call.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::{Waker, with_deadline};
use tine_rpc_link::Address;
use tine_rpc_wire::{RequestExtra, ResponseExtra, Wrappers, code, flag};
use tine_tl_wire::{CallError, Dispatch, DispatchError, Reader};

use crate::connection::{Connection, LongPoll};

/// One call, as its handler sees it.
///
/// The handler's waits fail with [`TimedOut`](tine_fibers::Error::TimedOut) once the call's time is up, as do those of
/// its forks, and with [`Cancelled`](tine_fibers::Error::Cancelled) once the client has disconnected.
/// [`tine_fibers::shield`] protects work that must finish.
pub struct Context {
    pub(crate) connection: Rc<Connection>,
    query_id: i64,
    wrappers: Wrappers,
    arrival: Instant,
    deadline: Option<Instant>,
    cancelled: bool,
    pub(crate) response_extra: Option<Box<ResponseExtra>>,
}

impl Context {
    #[inline]
    pub(crate) fn new(connection: Rc<Connection>, query_id: i64, wrappers: Wrappers, arrival: Instant) -> Self {
        let own = wrappers.timeout_ms.filter(|&millis| millis > 0).map(|millis| Duration::from_millis(millis as u64));
        let deadline = own.or(connection.worker.config().default_timeout).and_then(|it| arrival.checked_add(it));
        Self { connection, query_id, wrappers, arrival, deadline, cancelled: false, response_extra: None }
    }

    pub fn query_id(&self) -> i64 {
        self.query_id
    }

    /// 0 if the request has none.
    pub fn actor_id(&self) -> i64 {
        self.wrappers.actor_id
    }

    /// The flags of the request's extra as they were on the wire, with the bits of its fields.
    #[inline]
    pub fn flags(&self) -> u32 {
        self.wrappers.mask()
    }

    /// The timeout that the request brought.
    pub fn timeout_ms(&self) -> Option<i32> {
        self.wrappers.timeout_ms
    }

    #[inline]
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// The other fields of the request's extra, if it has any.
    pub fn extra(&self) -> Option<&RequestExtra> {
        self.wrappers.extra.as_deref()
    }

    /// What to send beside the result or error. Only the fields that the request's flags ask for go out.
    pub fn response_extra(&mut self) -> &mut ResponseExtra {
        self.response_extra.get_or_insert_default()
    }

    /// The call is in TL2, and its result must be. See [`Config::accept_tl2`](crate::Config::accept_tl2).
    #[inline]
    pub fn is_tl2(&self) -> bool {
        self.wrappers.tl2
    }

    pub fn peer(&self) -> &Address {
        &self.connection.peer
    }

    /// Whether the link is encrypted, which also shows that the client has one of the server's keys.
    pub fn is_encrypted(&self) -> bool {
        self.connection.link.agreement.encrypted
    }

    #[inline]
    pub(crate) fn wants_answer(&self) -> bool {
        self.wrappers.flags & flag::NO_RESULT == 0 && !self.cancelled
    }

    /// Runs `wait`, which waits for an event, as a long poll. `None` means that nothing happened, and the handler should
    /// return its empty result without waiting again.
    ///
    /// That is so at 7/8 of the call's timeout, which gets the answer there before the client gives up; when either
    /// side begins to shut down; and when the client cancels the call, which then gets no answer.
    pub fn long_poll<T>(&mut self, wait: impl FnOnce() -> tine_fibers::Result<T>) -> Result<Option<T>, CallError> {
        struct Registration<'a>(&'a mut Context);

        impl Drop for Registration<'_> {
            fn drop(&mut self) {
                let poll = self.0.connection.polls.borrow_mut().remove(&self.0.query_id);
                self.0.cancelled |= poll.is_some_and(|poll| poll.cancelled);
            }
        }

        if self.connection.leaving.get() {
            return Ok(None);
        }
        match self.connection.polls.borrow_mut().entry(self.query_id) {
            Entry::Vacant(place) => place.insert(LongPoll { waker: Waker::current(), cancelled: false }),
            Entry::Occupied(_) => return Err(CallError::new(code::INTERNAL, "a long poll has this query id already")),
        };
        let end = self.deadline.map(|deadline| deadline - (deadline - self.arrival) / 8);
        let _registration = Registration(self);
        let outcome = match end {
            Some(end) => with_deadline(end, wait),
            None => wait(),
        };
        match outcome {
            Err(tine_fibers::Error::TimedOut | tine_fibers::Error::Cancelled) => Ok(None),
            outcome => outcome.map(Some).map_err(interrupted),
        }
    }
}

/// The answer for a handler whose wait or fork failed: `sleep(pause).map_err(interrupted)?`.
pub fn interrupted(error: tine_fibers::Error) -> CallError {
    match error {
        tine_fibers::Error::TimedOut => CallError::new(code::TIMEOUT, "the call's time ran out"),
        tine_fibers::Error::Panicked(_) => CallError::new(code::INTERNAL, "a fork of the handler panicked"),
        error => CallError::new(code::INTERNAL, error.to_string()),
    }
}

/// A handler that works on bytes: it gets the call, function tag first, and appends the result.
pub fn handler_fn(
    handler: impl Fn(&mut Context, &[u8], &mut Vec<u8>) -> Result<(), CallError>,
) -> impl Dispatch<Context> {
    struct Bytes<F>(F);

    impl<F: Fn(&mut Context, &[u8], &mut Vec<u8>) -> Result<(), CallError>> Dispatch<Context> for Bytes<F> {
        fn dispatch(
            &self,
            context: &mut Context,
            call: &mut Reader<'_>,
            result: &mut Vec<u8>,
        ) -> Result<(), DispatchError> {
            let size = result.len();
            (self.0)(context, call.raw(call.rest().len()), result).map_err(|error| {
                result.truncate(size);
                DispatchError::Failed(error)
            })
        }
    }

    Bytes(handler)
}
