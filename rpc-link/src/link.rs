//! One established connection.

use std::cell::{Cell, OnceCell, RefCell, RefMut};
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use tine_fibers::{Interest, WaitList, deadline_after, yield_until_poll};
use tine_rpc_wire::{Agreement, Decoder, Encoder, Handshake, Keepalive, Packet, Pid, Role, packet};

use crate::{LinkConfig, Socket};

/// Buffers that hold more than this together are cut down to size every `TRIM_PERIOD`.
const UNTRIMMED_BYTES: usize = 32 << 10;
const TRIM_PERIOD: Duration = Duration::from_millis(500);

/// A socket with its framing, encryption and pings.
///
/// One fiber alternates [`receive`](Self::receive) and [`for_each_packet`](Self::for_each_packet); another runs
/// [`write_in_background`](Self::write_in_background). Any fiber may push to the [`encoder`](Self::encoder) and then
/// [`flush`](Self::flush), neither of which waits.
pub struct Link {
    pub agreement: Agreement,
    /// What this side called itself in the handshake.
    pub pid: Pid,
    stream: Stream,
    keepalive: RefCell<Keepalive>,
    silence_limit: Duration,
    /// When the last packet came, or the last ping went.
    heard: Cell<Instant>,
    next_trim: Cell<Instant>,
    /// The socket's buffer is full, so only the background writer writes.
    congested: Cell<bool>,
    has_output: WaitList,
    has_written: WaitList,
    failure: OnceCell<io::Error>,
}

struct Stream {
    socket: Socket,
    decoder: RefCell<Decoder>,
    encoder: RefCell<Encoder>,
}

impl Stream {
    fn read_now(&self) -> io::Result<()> {
        let mut decoder = self.decoder.borrow_mut();
        match self.socket.read_now(decoder.space())? {
            0 => return Err(io::Error::new(ErrorKind::UnexpectedEof, "the peer closed the connection")),
            count => decoder.filled(count),
        }
        Ok(())
    }

    fn write_now(&self) -> io::Result<()> {
        let mut encoder = self.encoder.borrow_mut();
        let count = self.socket.write_now(encoder.pending())?;
        encoder.advance(count);
        Ok(())
    }

    fn shake_hands(&self, mut handshake: Handshake) -> io::Result<Agreement> {
        loop {
            let agreement = handshake.advance(&mut self.decoder.borrow_mut(), &mut self.encoder.borrow_mut())?;
            while self.encoder.borrow().backlog() > 0 {
                self.socket.persist(Interest::Write, None, || self.write_now())?;
            }
            match agreement {
                Some(agreement) => return Ok(agreement),
                None => self.socket.persist(Interest::Read, None, || self.read_now())?,
            }
        }
    }
}

impl Link {
    /// Does the handshake. The caller bounds it with a timeout.
    pub fn establish(socket: Socket, role: Role, config: &LinkConfig) -> io::Result<Self> {
        let ends = socket.prepare()?;
        let setup = config.setup(role, &ends)?;
        let pid = setup.pid;
        let stream = Stream { socket, decoder: RefCell::default(), encoder: RefCell::default() };
        let handshake = Handshake::start(setup, &mut stream.encoder.borrow_mut())?;
        let agreement = stream.shake_hands(handshake)?;
        let now = Instant::now();
        Ok(Self {
            agreement,
            pid,
            stream,
            keepalive: RefCell::default(),
            silence_limit: config.silence_limit,
            heard: Cell::new(now),
            next_trim: Cell::new(now),
            congested: Cell::new(false),
            has_output: WaitList::new("packets to write"),
            has_written: WaitList::new("the peer to take packets"),
            failure: OnceCell::new(),
        })
    }

    /// Waits for bytes, and pings a silent peer meanwhile.
    pub fn receive(&self) -> io::Result<()> {
        loop {
            let silent_at = self.heard.get().checked_add(self.silence_limit);
            let deadline = silent_at.into_iter().chain(self.trim()).min();
            match self.stream.socket.persist(Interest::Read, deadline, || self.stream.read_now()) {
                Err(error) if is_deadline(&error) => {
                    let now = Instant::now();
                    if self.heard.get().checked_add(self.silence_limit).is_some_and(|silent_at| silent_at <= now) {
                        self.heard.set(now);
                        self.keepalive.borrow_mut().on_silence(&mut self.encoder())?;
                        self.flush();
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Reads once without waiting, and tells whether bytes came.
    pub fn receive_now(&self) -> io::Result<bool> {
        match self.stream.read_now() {
            Err(error) if is_transient(&error) => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Gives `handle` each packet that has arrived. Pings and pongs have been dealt with by then.
    #[inline]
    pub fn for_each_packet(&self, mut handle: impl FnMut(Packet<'_>) -> io::Result<()>) -> io::Result<()> {
        let mut decoder = self.stream.decoder.borrow_mut();
        let before = decoder.packets();
        while let Some(packet) = decoder.next_packet()? {
            if matches!(packet.kind, packet::PING | packet::PONG) {
                self.keepalive.borrow_mut().on_packet(packet, &mut self.encoder())?;
                self.flush_soon();
            }
            handle(packet)?;
        }
        if decoder.packets() != before {
            self.heard.set(Instant::now());
        }
        Ok(())
    }

    /// Do not hold it across a wait, or ask for it while handling a packet.
    pub fn decoder(&self) -> RefMut<'_, Decoder> {
        self.stream.decoder.borrow_mut()
    }

    /// Do not hold it across a wait.
    #[inline]
    pub fn encoder(&self) -> RefMut<'_, Encoder> {
        self.stream.encoder.borrow_mut()
    }

    /// The bytes pushed and not yet written.
    #[inline]
    pub fn backlog(&self) -> usize {
        self.stream.encoder.borrow().backlog()
    }

    /// Writes what the socket takes now, and leaves the rest to the background writer.
    pub fn flush(&self) {
        if self.congested.get() || self.backlog() == 0 || self.is_closed() {
            return;
        }
        match self.stream.write_now() {
            Err(error) if !is_transient(&error) => self.close(error),
            _ if self.backlog() > 0 => {
                self.congested.set(true);
                self.flush_soon();
            }
            _ => {}
        }
    }

    /// Has the background writer flush once the fibers that are ready have run, so that their packets share a write.
    #[inline]
    pub fn flush_soon(&self) {
        self.has_output.wake_one();
    }

    /// Waits until at most `bytes` are unwritten.
    pub fn drain_to(&self, bytes: usize) -> io::Result<()> {
        self.flush();
        while self.backlog() > bytes {
            if self.is_closed() {
                return Err(ErrorKind::BrokenPipe.into());
            }
            self.has_written.wait(None)?;
        }
        Ok(())
    }

    /// Writes what [`flush`](Self::flush) could not, until the link is closed. `after_turn` may push more.
    pub fn write_in_background(&self, mut after_turn: impl FnMut()) {
        while !self.is_closed() {
            match self.write_turn() {
                Ok(()) => after_turn(),
                Err(error) if is_deadline(&error) => {
                    self.close(io::Error::new(ErrorKind::TimedOut, "the peer stopped reading"));
                }
                Err(error) => self.close(error),
            }
        }
    }

    fn write_turn(&self) -> io::Result<()> {
        if self.backlog() == 0 {
            self.has_output.wait(None)?;
        }
        if !self.congested.get() {
            yield_until_poll()?;
        }
        if self.backlog() > 0 && !self.is_closed() {
            self.congested.set(true);
            let deadline = deadline_after(self.silence_limit.saturating_mul(2));
            self.stream.socket.persist(Interest::Write, deadline, || self.stream.write_now())?;
            self.congested.set(self.backlog() > 0);
        }
        self.has_written.wake_all();
        Ok(())
    }

    /// Ends both directions, and the waits on them. Nothing is written afterwards. The first reason given is kept.
    pub fn close(&self, reason: io::Error) {
        if self.failure.set(reason).is_ok() {
            self.stream.socket.shutdown();
            self.has_output.wake_all();
            self.has_written.wake_all();
        }
    }

    #[inline]
    pub fn is_closed(&self) -> bool {
        self.failure.get().is_some()
    }

    /// Why the link was closed.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// Frees oversized buffers when it is time, and tells when to look again.
    fn trim(&self) -> Option<Instant> {
        let (mut decoder, mut encoder) = (self.stream.decoder.borrow_mut(), self.encoder());
        if decoder.capacity() + encoder.capacity() <= UNTRIMMED_BYTES {
            return None;
        }
        let now = Instant::now();
        if self.next_trim.get() <= now {
            self.next_trim.set(now + TRIM_PERIOD);
            decoder.shrink();
            encoder.shrink();
        }
        Some(self.next_trim.get())
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Our own deadline, as opposed to the kernel's `ETIMEDOUT`.
fn is_deadline(error: &io::Error) -> bool {
    matches!(tine_fibers::Error::from_io(error), Some(tine_fibers::Error::TimedOut))
}
