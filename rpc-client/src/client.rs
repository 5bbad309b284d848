//! The client of one thread.

use std::cell::Cell;
use std::fmt;
use std::ops::Deref;
use std::rc::Rc;
use std::time::Instant;

use tine_fibers::with_deadline;
use tine_rpc_link::{Address, AddressError, Buffer};
use tine_tl_wire::{Function, Transport, Writer};

use crate::calls::Request;
use crate::engine::Engine;
use crate::{Call, Config, Error, ErrorKind, Options, Pending, Reply};

/// Connections to the servers of one service, and the calls on them. Clones share both.
///
/// It connects at the first call, and works while its thread waits, in any fiber or in the main flow.
///
/// | | Typed | Bytes | When the queue is full |
/// |---|---|---|---|
/// | send and wait | [`call`](Self::call), [`call_with`](Self::call_with) | [`call_raw`](Self::call_raw) | waits |
/// | send now, wait later | [`send`](Self::send), [`send_with`](Self::send_with) | [`send_raw`](Self::send_raw) | fails |
#[derive(Clone)]
pub struct Client(pub(crate) Rc<Owner>);

/// Counts the user's handles apart from the background fibers, which hold the engine too.
pub(crate) struct Owner(Rc<Engine>);

/// Counters since the client was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    pub calls: u64,
    /// Calls that are queued or in flight now.
    pub unfinished_calls: u64,
    pub remote_errors: u64,
    pub timeouts: u64,
    /// Calls that failed in any other way, or were given up.
    pub local_errors: u64,
    /// Calls that were repeated because of [`Options::retries`].
    pub retries: u64,
    pub connections: u64,
    pub failed_connections: u64,
}

impl Client {
    /// A client with the default [`Config`]. Only a malformed address is an error; a dead server fails calls.
    pub fn connect(address: &str) -> Result<Self, AddressError> {
        Ok(Self::new([address.parse()?], Config::default()))
    }

    /// A client that spreads calls over interchangeable servers. It never waits.
    pub fn new(addresses: impl IntoIterator<Item = Address>, config: Config) -> Self {
        Self(Rc::new(Owner(Rc::new(Engine::new(addresses.into_iter().collect(), config)))))
    }

    /// Makes a call and waits for its result.
    #[inline]
    pub fn call<F: Function>(&self, function: &F) -> Result<F::Output, Error> {
        self.call_with(function, &Options::default())
    }

    #[inline]
    pub fn call_with<F: Function>(&self, function: &F, options: &Options) -> Result<F::Output, Error> {
        self.call_encoded(encode(function)?, options)?.decode::<F>(function.result_codec())
    }

    /// Makes a call from its TL bytes, function tag first.
    pub fn call_raw(&self, call: &[u8], options: &Options) -> Result<Reply, Error> {
        self.call_encoded(Buffer::copy_of(call), options)
    }

    /// Starts a call without waiting or switching fibers. On an established connection it is written before this
    /// returns, unless other fibers have just got answers: then they run first, and all their calls share a write.
    #[inline]
    pub fn send<F: Function>(&self, function: &F) -> Result<Call<F>, Error> {
        self.send_with(function, &Options::default())
    }

    #[inline]
    pub fn send_with<F: Function>(&self, function: &F, options: &Options) -> Result<Call<F>, Error> {
        Ok(Call { pending: self.send_encoded(encode(function)?, options)?, codec: function.result_codec() })
    }

    /// [`send`](Self::send) for TL bytes, function tag first.
    pub fn send_raw(&self, call: &[u8], options: &Options) -> Result<Pending, Error> {
        self.send_encoded(Buffer::copy_of(call), options)
    }

    /// Writes the calls held back by [`Options::more`], without waiting.
    pub fn flush(&self) {
        self.0.flush();
    }

    /// Waits until every call that [ignores its answer](Options::ignore_answer) is written or has failed, which takes no
    /// longer than their timeouts. Call it before the program ends.
    pub fn wait_until_sent(&self) -> tine_fibers::Result<()> {
        self.flush();
        loop {
            let unsent = self.0.calls.borrow().all_open().filter(|(_, it)| it.ignores_answer()).map(|(id, _)| id).max();
            let Some(id) = unsent else { return Ok(()) };
            while self.0.calls.borrow_mut().open(id).is_some() {
                self.0.progress.wait(None)?;
            }
        }
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    pub fn stats(&self) -> Stats {
        Stats { unfinished_calls: self.0.calls.borrow().unfinished as u64, ..*self.0.stats.borrow() }
    }

    fn send_encoded(&self, call: Buffer, options: &Options) -> Result<Pending, Error> {
        let now = Instant::now();
        let request = self.0.prepare(call, options, now)?;
        if !self.0.has_room_for(&request) {
            let Config { max_calls, max_bytes, .. } = self.config();
            let text =
                format_args!("the client's limit of {max_calls} unfinished calls or {max_bytes} bytes is reached");
            return Err(Error::new(ErrorKind::QueueFull, false, text));
        }
        self.submit(request, options, now)
    }

    pub(crate) fn call_encoded(&self, call: Buffer, options: &Options) -> Result<Reply, Error> {
        let mut now = Instant::now();
        let request = self.0.prepare(call, options, now)?;
        if !self.0.has_room_for(&request) || self.0.line.try_lock().is_none() {
            self.wait_for_room(&request).map_err(|cause| match cause {
                tine_fibers::Error::TimedOut => {
                    Error::new(ErrorKind::Timeout, false, "timed out in the client's full queue")
                }
                _ => Error::interrupted(&cause, false),
            })?;
            now = Instant::now();
        }
        self.submit(request, options, now)?.wait()
    }

    /// Callers are let in by order of arrival, so one that has just been answered cannot starve the others.
    #[cold]
    fn wait_for_room(&self, request: &Request) -> tine_fibers::Result<()> {
        let engine = &self.0;
        with_deadline(request.deadline, || {
            let _first_in_line = engine.line.lock()?;
            while !engine.has_room_for(request) {
                engine.room.wait(None)?;
            }
            Ok(())
        })
    }

    #[inline]
    fn submit(&self, request: Request, options: &Options, now: Instant) -> Result<Pending, Error> {
        self.0.0.start().map_err(|cause| Error::interrupted(&cause, false))?;
        Ok(Pending::new(self.clone(), self.0.submit(request, options.more, now)))
    }
}

#[inline]
pub(crate) fn encode<F: Function>(function: &F) -> Result<Buffer, Error> {
    thread_local!(static LAST_SIZE: Cell<usize> = const { Cell::new(0) });
    let mut call = Buffer::for_size(LAST_SIZE.get());
    let written = Writer::append(&mut call, |writer| writer.write(function));
    written.map_err(|error| Error::bad_request(format_args!("{}: {error}", F::NAME)))?;
    LAST_SIZE.set(call.len());
    Ok(call)
}

impl Transport for Client {
    type Error = Error;

    fn call<F: Function>(&self, function: &F) -> Result<F::Output, Error> {
        Self::call(self, function)
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Client")?;
        f.debug_list().entries(self.0.endpoints.iter().map(|endpoint| &endpoint.address)).finish()
    }
}

impl Deref for Owner {
    type Target = Engine;

    #[inline]
    fn deref(&self) -> &Engine {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.orphan();
    }
}
