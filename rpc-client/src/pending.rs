//! Handles of calls that have been sent, and their replies.

use std::fmt;
use std::time::Instant;

use tine_fibers::{Waker, park};
use tine_rpc_link::Buffer;
use tine_rpc_wire::ResponseExtra;
use tine_tl_wire::{Codec, Function};

use crate::{Client, Error, ErrorKind};

/// A call whose reply can be waited for later, from any fiber of the thread. Dropping it gives the call up.
#[must_use = "dropping it gives the call up"]
pub struct Pending {
    client: Client,
    id: i64,
    taken: bool,
}

/// A [`Pending`] call that knows the type of its result.
#[must_use = "dropping it gives the call up"]
pub struct Call<F: Function> {
    pub(crate) pending: Pending,
    pub(crate) codec: F::ResultCodec,
}

/// A successful answer, not yet decoded.
#[derive(Debug, Default)]
pub struct Reply {
    pub(crate) bytes: Buffer,
    pub(crate) extra: Option<Box<ResponseExtra>>,
    pub(crate) tl2: bool,
}

impl Pending {
    #[inline]
    pub(crate) fn new(client: Client, id: i64) -> Self {
        Self { client, id, taken: false }
    }

    /// The id on the wire: positive, and different for each call of the client.
    pub fn query_id(&self) -> i64 {
        self.id
    }

    /// Whether [`wait`](Self::wait) would return at once.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.client.0.calls.borrow_mut().open(self.id).is_none()
    }

    /// Waits for the reply, until the call's timeout at most. If the fiber is cancelled or an enclosing deadline
    /// passes first, the call is given up.
    #[inline]
    pub fn wait(mut self) -> Result<Reply, Error> {
        if let Err(cause) = self.wait_finished(None) {
            self.give_up(|may_have_run| Error::interrupted(&cause, may_have_run));
        }
        self.taken = true;
        self.client.0.calls.borrow_mut().take(self.id)
    }

    /// Waits for the call to finish, and leaves the reply in place. Any number of fibers may wait. An interrupted wait
    /// does not affect the call.
    #[inline]
    pub fn wait_finished(&self, deadline: Option<Instant>) -> tine_fibers::Result<()> {
        let engine = &self.client.0;
        let mut interruption = Ok(());
        while !self.is_finished() {
            interruption?;
            let mut calls = engine.calls.borrow_mut();
            let slot = calls.slot(self.id);
            if slot.waiter.is_some() {
                slot.crowded = true;
                drop(calls);
                interruption = engine.progress.wait(deadline);
                continue;
            }
            slot.waiter = Some(Waker::current());
            drop(calls);
            interruption = park("an RPC answer", deadline);
            engine.calls.borrow_mut().slot(self.id).waiter = None;
            if self.is_finished() {
                engine.woken.update(|woken| woken - 1);
                break;
            }
        }
        Ok(())
    }

    #[cold]
    fn give_up(&self, error: impl FnOnce(bool) -> Error) {
        let engine = &self.client.0;
        let mut calls = engine.calls.borrow_mut();
        let Some(request) = calls.open(self.id) else { return };
        if let Some(route) = &request.route {
            route.connection.cancel(self.id);
        }
        let error = error(request.may_have_run());
        drop(calls);
        engine.finish(self.id, Err(error));
    }

    #[cold]
    fn abandon(&self) {
        let calls = &self.client.0.calls;
        if calls.borrow_mut().open(self.id).is_some_and(|request| request.ignores_answer()) {
            calls.borrow_mut().slot(self.id).detached = true;
            return;
        }
        self.give_up(|may_have_run| Error::new(ErrorKind::Cancelled, may_have_run, "the call's handle was dropped"));
        drop(calls.borrow_mut().take(self.id));
    }
}

impl Drop for Pending {
    #[inline]
    fn drop(&mut self) {
        if !self.taken {
            self.abandon();
        }
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").field("query_id", &self.id).field("finished", &self.is_finished()).finish()
    }
}

impl<F: Function> Call<F> {
    /// See [`Pending::wait`].
    #[inline]
    pub fn wait(self) -> Result<F::Output, Error> {
        self.pending.wait()?.decode::<F>(self.codec)
    }

    /// Also gives what the server sent beside the result.
    pub fn wait_with_extra(self) -> Result<(F::Output, ResponseExtra), Error> {
        let reply = self.pending.wait()?;
        Ok((reply.decode::<F>(self.codec)?, reply.extra.map_or_else(ResponseExtra::default, |extra| *extra)))
    }

    pub fn pending(&self) -> &Pending {
        &self.pending
    }
}

impl Reply {
    /// The result, in the function's declared type.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into_vec()
    }

    pub fn extra(&self) -> Option<&ResponseExtra> {
        self.extra.as_deref()
    }

    pub fn is_tl2(&self) -> bool {
        self.tl2
    }

    #[inline]
    pub(crate) fn decode<F: Function>(&self, codec: F::ResultCodec) -> Result<F::Output, Error> {
        if self.bytes.is_empty() {
            return Err(Error::bad_response("the call asked for none"));
        }
        codec.decode(&self.bytes).map_err(|error| Error::bad_response(format_args!("{}: {error}", F::NAME)))
    }
}
