//! One address of a client: connecting to it, and again after a loss.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::{WaitList, check_interrupt, deadline_after, sleep_until, with_timeout};
use tine_rpc_link::{Address, Link, LinkConfig, Socket, explain, random};
use tine_rpc_wire::Role;

use crate::connection::Connection;
use crate::engine::Engine;

const FIRST_BACKOFF: Duration = Duration::from_millis(10);
/// A timer that fires later than this shows that the thread was not waiting.
const TIMER_SLACK: Duration = Duration::from_millis(100);

pub(crate) struct Endpoint {
    pub address: Address,
    /// The connection that takes new calls.
    current: RefCell<Option<Rc<Connection>>>,
    vacated: WaitList,
    /// Why the last attempt to connect failed, if it did.
    last_error: RefCell<Option<String>>,
    /// After a failed attempt, the time of the next.
    down_until: Cell<Option<Instant>>,
    /// The server announced its shutdown, and is expected back until then.
    restarting_until: Cell<Option<Instant>>,
}

impl Endpoint {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            current: RefCell::default(),
            vacated: WaitList::new("an RPC connection to end"),
            last_error: RefCell::default(),
            down_until: Cell::new(None),
            restarting_until: Cell::new(None),
        }
    }

    #[inline]
    pub fn connection(&self) -> Option<Rc<Connection>> {
        self.current.borrow().clone()
    }

    /// Whether a call has nothing to hope for from this endpoint.
    pub fn is_down(&self, now: Instant) -> bool {
        self.down_until.get() > Some(now) && self.restarting_until.get() <= Some(now)
    }

    pub fn last_error(&self) -> Option<String> {
        self.last_error.borrow().clone()
    }

    pub fn expect_restart(&self, within: Duration) {
        self.restarting_until.set(deadline_after(within));
    }

    /// Stops giving calls to `connection`.
    pub fn retire(&self, connection: &Connection) {
        self.current.borrow_mut().take_if(|current| std::ptr::eq(&**current, connection));
        self.vacated.wake_all();
    }

    /// Connects whenever there are calls to make. Connecting ahead would leave a handshake half done, for the server to
    /// time out, if the thread did not wait soon.
    pub fn keep_connected(&self, engine: &Rc<Engine>, index: usize) -> tine_fibers::Result<()> {
        let mut bound = FIRST_BACKOFF;
        loop {
            if engine.queue.borrow().is_empty() {
                engine.demand.wait(None)?;
            }
            let started = Instant::now();
            let attempt = self.connect(&engine.config.link).and_then(|link| Connection::start(engine, index, link));
            check_interrupt()?;
            let pause = jitter(bound.min(engine.config.max_backoff));
            let next_attempt = Instant::now() + pause;
            bound = bound.saturating_mul(2);
            match attempt {
                Ok(connection) => {
                    self.serve(engine, &connection)?;
                    // A server that accepts and then drops us must not be dialled in a tight loop.
                    if connection.has_answered() || next_attempt <= Instant::now() {
                        bound = FIRST_BACKOFF;
                    } else {
                        sleep_until(next_attempt)?;
                    }
                }
                // The thread was computing in mid-handshake, so the failure says nothing about the server.
                Err(_) if started.elapsed() > engine.config.link.setup_timeout.saturating_add(TIMER_SLACK) => {}
                Err(error) => {
                    tracing::warn!(address = %self.address, %error, "cannot connect");
                    engine.stats.borrow_mut().failed_connections += 1;
                    self.last_error.replace(Some(format!("cannot connect to {}: {error}", self.address)));
                    self.down_until.set(Some(next_attempt));
                    engine.route_queue();
                    sleep_until(next_attempt)?;
                }
            }
        }
    }

    fn serve(&self, engine: &Engine, connection: &Rc<Connection>) -> tine_fibers::Result<()> {
        self.last_error.take();
        self.down_until.set(None);
        if connection.takes_calls() {
            self.restarting_until.set(None);
            self.current.replace(Some(connection.clone()));
            engine.route_queue();
            connection.flush(engine);
        }
        while self.current.borrow().is_some() {
            self.vacated.wait(None)?;
        }
        Ok(())
    }

    fn connect(&self, config: &LinkConfig) -> io::Result<Link> {
        let link = with_timeout(config.setup_timeout, || {
            Link::establish(Socket::connect(&self.address)?, Role::Client, config).map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset => io::Error::new(
                    error.kind(),
                    "the server closed the connection during the handshake, as it does when keys or clocks differ",
                ),
                _ => explain(error, "handshake"),
            })
        })?;
        tracing::debug!(address = %self.address, agreement = ?link.agreement, "connected");
        Ok(link)
    }
}

/// Between half of `bound` and all of it, so that clients do not come back in step.
fn jitter(bound: Duration) -> Duration {
    let [share] = random().unwrap_or([u8::MAX]);
    bound / 512 * (257 + u32::from(share))
}
