//! Turns epoll events, and rings from other threads, into wake-ups.

use std::cell::Cell;
use std::collections::HashMap;
use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::rc::Rc;
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};

use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Token};

use crate::thread::thread;
use crate::{Result, WaitList};

/// Other tokens are descriptor numbers.
const INBOX: Token = Token(usize::MAX);

pub(crate) struct Reactor {
    poll: Poll,
    events: Events,
    sources: Vec<Option<Rc<Source>>>,
    source_count: usize,
    inbox: Option<Arc<Inbox>>,
    bells: HashMap<u64, Rc<WaitList>>,
    last_bell: u64,
}

/// What is known of one descriptor. Events are edge-triggered.
pub(crate) struct Source {
    pub read: Direction,
    pub write: Direction,
}

pub(crate) struct Direction {
    /// False from when a call would block until the next event.
    pub maybe_ready: Cell<bool>,
    /// It has hung up or failed, so no further event will come.
    pub closed: Cell<bool>,
    pub waiters: WaitList,
}

impl Source {
    pub fn new() -> Self {
        let direction =
            |what| Direction { maybe_ready: Cell::new(true), closed: Cell::new(false), waiters: WaitList::new(what) };
        Self { read: direction("a descriptor to be readable"), write: direction("a descriptor to be writable") }
    }
}

impl Direction {
    fn signal(&self, ready: bool, closed: bool) {
        if ready || closed {
            self.maybe_ready.set(true);
            self.closed.set(closed);
            self.waiters.wake_all();
        }
    }
}

/// The bells that other threads have rung.
struct Inbox {
    rung: Mutex<Vec<u64>>,
    waker: mio::Waker,
}

/// Wakes one wait list from any thread.
pub(crate) struct Bell {
    inbox: Arc<Inbox>,
    pub id: u64,
}

impl Bell {
    pub fn ring(&self) {
        let mut rung = self.inbox.rung.lock().unwrap_or_else(PoisonError::into_inner);
        rung.push(self.id);
        let is_first = rung.len() == 1;
        drop(rung);
        if is_first {
            self.inbox.waker.wake().expect("writing to our own eventfd works");
        }
    }
}

/// Calls `action` with the thread's reactor, which is made on first use.
pub(crate) fn with_reactor<R>(action: impl FnOnce(&mut Reactor) -> io::Result<R>) -> io::Result<R> {
    let mut slot = thread().reactor.borrow_mut();
    let reactor = match &mut *slot {
        Some(reactor) => reactor,
        None => slot.insert(Reactor::new()?),
    };
    reactor.part_from_parent()?;
    action(reactor)
}

/// Takes something out of the reactor, and lets the reactor go with its last user if the thread is ending.
pub(crate) fn remove_from_reactor(action: impl FnOnce(&mut Reactor)) {
    thread().reactor.borrow_mut().as_mut().map(action);
    if thread().ending.get() {
        close_if_unused();
    }
}

pub(crate) fn close_if_unused() {
    thread().reactor.borrow_mut().take_if(|reactor| reactor.source_count == 0 && reactor.bells.is_empty());
}

/// Waits on a list that the reactor wakes. While anyone does, the scheduler polls, and sees no deadlock.
#[inline]
pub(crate) fn wait_outside(list: &WaitList, deadline: Option<Instant>) -> Result<()> {
    counted_as_outside(|| list.wait(deadline))
}

pub(crate) fn wait_outside_for_any(lists: &[&WaitList], deadline: Option<Instant>) -> Result<()> {
    counted_as_outside(|| WaitList::wait_any(lists, "one of several descriptors", deadline))
}

#[inline]
fn counted_as_outside(wait: impl FnOnce() -> Result<()>) -> Result<()> {
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            thread().flow().waits_outside.set(false);
            thread().scheduler.outside_waits.update(|count| count - 1);
        }
    }
    thread().flow().waits_outside.set(true);
    thread().scheduler.outside_waits.update(|count| count + 1);
    let _counted = Counted;
    wait()
}

impl Reactor {
    fn new() -> io::Result<Self> {
        extern "C" fn in_child_process() {
            thread().reactor_is_inherited.set(true);
        }
        static HOOK: Once = Once::new();
        // SAFETY: the handler only sets a flag.
        HOOK.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child_process)) });
        thread().reactor_is_inherited.set(false);
        crate::lifecycle::clean_up_at_thread_end();
        Ok(Self {
            poll: Poll::new()?,
            events: Events::with_capacity(1024),
            sources: Vec::new(),
            source_count: 0,
            inbox: None,
            bells: HashMap::new(),
            last_bell: 0,
        })
    }

    /// In a child process, moves to an epoll instance of its own. Sharing one would steal the parent's events.
    fn part_from_parent(&mut self) -> io::Result<()> {
        if thread().reactor_is_inherited.get() {
            let poll = Poll::new()?;
            (0..self.sources.len())
                .filter(|&fd| self.sources[fd].is_some())
                .try_for_each(|fd| watch(&poll, fd as RawFd))?;
            (self.poll, self.inbox) = (poll, None);
            thread().reactor_is_inherited.set(false);
        }
        Ok(())
    }

    pub fn register(&mut self, fd: RawFd, source: Rc<Source>) -> io::Result<()> {
        let place = fd as usize;
        watch(&self.poll, fd)?;
        if self.sources.len() <= place {
            self.sources.resize(place + 1, None);
        }
        self.sources[place] = Some(source);
        self.source_count += 1;
        Ok(())
    }

    pub fn source(&self, fd: RawFd) -> Option<Rc<Source>> {
        self.sources.get(fd as usize)?.clone()
    }

    pub fn deregister(&mut self, fd: RawFd) {
        if !thread().reactor_is_inherited.get() {
            // It fails only if the descriptor was closed behind our back, which has removed it too.
            _ = self.poll.registry().deregister(&mut SourceFd(&fd));
        }
        self.sources[fd as usize] = None;
        self.source_count -= 1;
    }

    pub fn add_bell(&mut self, waiters: Rc<WaitList>) -> io::Result<Bell> {
        let inbox = match &self.inbox {
            Some(inbox) => inbox,
            None => {
                let waker = mio::Waker::new(self.poll.registry(), INBOX)?;
                self.inbox.insert(Arc::new(Inbox { rung: Mutex::default(), waker }))
            }
        };
        self.last_bell += 1;
        self.bells.insert(self.last_bell, waiters);
        Ok(Bell { inbox: inbox.clone(), id: self.last_bell })
    }

    pub fn remove_bell(&mut self, id: u64) {
        self.bells.remove(&id);
    }

    /// Waits for events for at most `timeout`, and wakes their waiters. It may return early.
    pub fn poll(&mut self, timeout: Option<Duration>) {
        self.part_from_parent().expect("a child process can open an epoll descriptor");
        // epoll counts in milliseconds: wait for the whole ones now, and for the rest in a later call.
        let whole = timeout.map(|timeout| Duration::new(timeout.as_secs(), timeout.subsec_millis() * 1_000_000));
        if let Some(rest) = timeout.filter(|timeout| !timeout.is_zero() && whole == Some(Duration::ZERO)) {
            self.wait_precisely(rest);
        }
        match self.poll.poll(&mut self.events, whole) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return,
            outcome => outcome.expect("the scheduler's epoll descriptor is open"),
        }
        for event in &self.events {
            if let Some(Some(source)) = self.sources.get(event.token().0) {
                source.read.signal(event.is_readable(), event.is_read_closed() || event.is_error());
                source.write.signal(event.is_writable(), event.is_write_closed() || event.is_error());
            } else if let (INBOX, Some(inbox)) = (event.token(), &self.inbox) {
                let rung = std::mem::take(&mut *inbox.rung.lock().unwrap_or_else(PoisonError::into_inner));
                rung.iter().filter_map(|id| self.bells.get(id)).for_each(|waiters| _ = waiters.wake_all());
            }
        }
    }

    fn wait_precisely(&self, under_a_second: Duration) {
        let mut epoll = libc::pollfd { fd: self.poll.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        let timeout = libc::timespec { tv_sec: 0, tv_nsec: under_a_second.subsec_nanos() as _ };
        // SAFETY: the pointers are to the locals above.
        unsafe { libc::ppoll(&mut epoll, 1, &timeout, std::ptr::null()) };
    }
}

fn watch(poll: &Poll, fd: RawFd) -> io::Result<()> {
    poll.registry().register(&mut SourceFd(&fd), Token(fd as usize), Interest::READABLE | Interest::WRITABLE)
}
