//! A connection that forks share, and that outlasts their cancellation.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use tine_fibers::sync::Mutex;
use tine_fibers::{Builder, Future, WaitList, check_interrupt, with_timeout};
use tine_runtime::{Context, Str, Value};

use super::statement::RemoteStatement;
use super::{Answer, Server, Status};
use crate::driver::{Connection, Preparation, Statement, Transaction, running_fork};
use crate::error::{Failure, Outcome, SqlError};
use crate::target::Target;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Servers ignore a cancellation that overtakes its query, so one that has no effect is repeated after these times.
const CANCEL_PAUSES_MS: [u64; 5] = [100, 400, 2_000, 10_000, 0];
const STALL_TIMEOUT: Duration = Duration::from_secs(120);

/// What becomes of an exchange whose fork stops waiting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    /// It is not started, or else the server is asked to stop it.
    Cancelled,
    /// It is not started, or else runs to its end.
    Finished,
    /// It runs in any case.
    Certain,
}

struct Link<S> {
    /// `None` once it is lost.
    server: Mutex<Option<S>>,
    status: Cell<Status>,
    /// Exchanges that run or wait for their turn.
    pending: Cell<usize>,
    needs_reset: Cell<bool>,
    cancel: Rc<dyn Fn()>,
    timeout: Duration,
}

struct Ticket {
    is_running: Cell<bool>,
    is_abandoned: Cell<bool>,
    cancellation: Cell<Option<Future<()>>>,
    ended: WaitList,
}

impl Default for Ticket {
    fn default() -> Ticket {
        let ended = WaitList::new("a cancelled query");
        Ticket { is_running: false.into(), is_abandoned: false.into(), cancellation: None.into(), ended }
    }
}

impl Ticket {
    fn cancel_until_ended(&self, cancel: impl Fn()) {
        for pause in CANCEL_PAUSES_MS {
            if self.is_running.get() {
                cancel();
            }
            if self.is_running.get() {
                _ = self.ended.wait(Some(Instant::now() + Duration::from_millis(pause)));
            }
        }
    }
}

impl<S: Server> Link<S> {
    fn serve<T>(&self, ticket: &Ticket, manner: Manner, work: impl FnOnce(&mut S) -> Answer<T>) -> Result<T, SqlError> {
        let mut held = self.server.lock().map_err(|_| S::lost(None))?;
        let is_wanted = !ticket.is_abandoned.get() || manner == Manner::Certain;
        let server = held.as_mut().filter(|_| is_wanted).ok_or_else(|| S::lost(None))?;
        let outcome = self.clean(server).and_then(|()| {
            let was_in_transaction = server.status().in_transaction;
            ticket.is_running.set(true);
            let answer = work(server);
            ticket.is_running.set(false);
            ticket.ended.wake_all();
            // Otherwise it could stop the next query.
            if let Some(cancellation) = ticket.cancellation.take() {
                cancellation.wait()?;
                answer.as_ref().map_or(Ok(()), |_| server.after_cancelling())?;
            }
            // Nobody knows of this transaction, so nobody would end it.
            if answer.is_ok() && ticket.is_abandoned.get() && !was_in_transaction && server.status().in_transaction {
                server.query(b"ROLLBACK")?;
            }
            self.status.set(server.status());
            answer
        });
        outcome.unwrap_or_else(|cause| {
            *held = None;
            Err(S::lost(Some(&cause)))
        })
    }

    fn clean(&self, server: &mut S) -> std::io::Result<()> {
        if !self.needs_reset.take() {
            return Ok(());
        }
        with_timeout(self.timeout, || {
            if server.status().in_transaction {
                server.query(b"ROLLBACK")?;
            }
            server.reset()?.map_err(|_| std::io::Error::other("the session could not be reset"))
        })
    }
}

pub struct Remote<S> {
    link: Rc<Link<S>>,
    pub(super) unused: Rc<RefCell<Vec<u32>>>,
}

impl<S> Clone for Remote<S> {
    fn clone(&self) -> Self {
        Remote { link: self.link.clone(), unused: self.unused.clone() }
    }
}

/// Whether the server answers at all, even with a refusal. It tells a long query from a stalled server.
fn answers<S: Server>(target: &Rc<Target>) -> bool {
    S::connect(target).is_ok_and(|admitted| admitted.map_or(true, |mut server| server.query(b"SELECT 1").is_ok()))
}

impl<S: Server> Remote<S> {
    pub fn connect(cx: &Context, target: &Rc<Target>) -> Outcome<Box<dyn Connection>> {
        let timeout = S::connect_timeout(target).unwrap_or(CONNECT_TIMEOUT);
        let connected = cx.waiting(|| {
            let answer = with_timeout(timeout, || S::connect(target));
            if answer.is_err() { check_interrupt().map(|()| answer) } else { Ok(answer) }
        })?;
        let answer = connected.unwrap_or_else(|| Err(std::io::ErrorKind::TimedOut.into()));
        let mut server = answer.map_err(|error| S::unreachable(target, &error))??;
        let (half, target) = (target.timeout().unwrap_or(STALL_TIMEOUT) / 2, target.clone());
        server.wire().watch(half, move || with_timeout(half, || answers::<S>(&target)));
        let (status, cancel, unused) = (Cell::new(server.status()), server.canceller(), server.unused());
        let (pending, needs_reset) = Default::default();
        let link = Link { server: Mutex::new(Some(server)), status, pending, needs_reset, cancel, timeout };
        Ok(Box::new(Remote { link: Rc::new(link), unused }))
    }

    pub fn status(&self) -> Status {
        self.link.status.get()
    }

    /// Runs `work` when it is this fork's turn. It must hold no PHP value.
    pub fn exchange<T: 'static>(
        &self,
        cx: &Context,
        manner: Manner,
        work: impl FnOnce(&mut S) -> Answer<T> + 'static,
    ) -> Outcome<T> {
        let (ticket, fork) = (Rc::new(Ticket::default()), running_fork(cx));
        let answer = cx.waiting(|| {
            if manner != Manner::Certain {
                check_interrupt()?;
            }
            let (link, own_ticket) = (self.link.clone(), ticket.clone());
            let exchange = Builder::new().background().fork(move || {
                link.pending.update(|count| count + 1);
                let answer = link.serve(&own_ticket, manner, |server| server.serve(fork).and_then(|()| work(server)));
                link.pending.update(|count| count - 1);
                answer
            })?;
            let answer =
                exchange.wait().or_else(|error| if exchange.is_finished() { exchange.wait() } else { Err(error) });
            answer.inspect_err(|_| self.abandon(&ticket, manner))
        })?;
        answer.unwrap_or_else(|| Err(S::lost(None))).map_err(Failure::Sql)
    }

    fn abandon(&self, ticket: &Rc<Ticket>, manner: Manner) {
        ticket.is_abandoned.set(true);
        if ticket.is_running.get() && manner == Manner::Cancelled {
            let (cancel, timeout, own_ticket) = (self.link.cancel.clone(), self.link.timeout, ticket.clone());
            let stop = move || own_ticket.cancel_until_ended(|| with_timeout(timeout, &*cancel));
            ticket.cancellation.set(Builder::new().background().fork(stop).ok());
        }
    }

    pub fn run(&self, cx: &Context, sql: Vec<u8>) -> Outcome<super::Rows> {
        self.exchange(cx, Manner::Cancelled, move |server| Ok(server.query(&sql)?.first()))
    }
}

impl<S: Server> Connection for Remote<S> {
    fn prepare(&self, cx: &Context, sql: &[u8], way: Preparation) -> Outcome<Box<dyn Statement>> {
        Ok(Box::new(RemoteStatement::new(cx, self, sql, way)?))
    }

    fn exec(&self, cx: &Context, sql: &[u8]) -> Outcome<i64> {
        self.run(cx, sql.to_vec()).map(|rows| if rows.columns.is_empty() { rows.affected } else { 0 })
    }

    fn transact(&self, cx: &Context, step: Transaction) -> Outcome<()> {
        let manner = if step == Transaction::RollBack { Manner::Certain } else { Manner::Finished };
        self.exchange(cx, manner, move |server| match step.sql(server.status().in_transaction) {
            Ok(sql) => Ok(server.query(sql.as_bytes())?.first().map(drop)),
            Err(error) => Ok(Err(error)),
        })
    }

    fn in_transaction(&self) -> bool {
        self.status().in_transaction
    }

    fn quote(&self, text: &[u8], is_binary: bool) -> Outcome<Vec<u8>> {
        Ok(S::quote(text, is_binary, self.status().dialect)?)
    }

    fn last_insert_id(&self, cx: &Context, sequence: Option<&[u8]>) -> Outcome<Str> {
        let sequence = sequence.map(<[u8]>::to_vec);
        Ok(Str::new(&self.exchange(cx, Manner::Finished, move |server| server.last_insert_id(sequence.as_deref()))?))
    }

    fn call(&self, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value> {
        S::call(self, cx, name, arguments)
    }

    fn release(&self) -> bool {
        let link = self.link.clone();
        if link.pending.get() > 0 || link.server.try_lock().is_none_or(|server| server.is_none()) {
            return false;
        }
        // Whichever exchange is next resets it; this one sees to it that locks are soon given up.
        link.needs_reset.set(true);
        tine_fibers::defer(move || _ = link.serve(&Ticket::default(), Manner::Certain, |_| Ok(Ok(())))).is_ok()
    }

    fn resume(&self, cx: &Context) -> Outcome<bool> {
        let is_clean = |server: &mut S| Ok(Ok(!server.status().in_transaction && !server.wire().is_readable()));
        match self.exchange(cx, Manner::Finished, is_clean) {
            Err(Failure::Sql(_)) => Ok(false),
            outcome => outcome,
        }
    }
}
