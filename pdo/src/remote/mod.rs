//! What the drivers for servers share.
//!
//! Each exchange with the server runs in a background fork that holds the connection's lock and reads the whole reply.
//! So forks cannot take each other's replies, and one that is cancelled only stops waiting: the exchange still ends
//! properly, and the server is asked to hurry.

mod link;
mod statement;

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

pub use link::{Manner, Remote};
use tine_runtime::{Arr, Context, Value};

use crate::driver::{Column, Name, Parameter};
use crate::error::{Outcome, SqlError};
use crate::placeholders::{Dialect, Template};
use crate::target::Target;
use crate::wire::Wire;

/// The outer error means that the connection is lost. The inner one is the server's answer.
pub type Answer<T> = io::Result<Result<T, SqlError>>;

#[derive(Clone, Copy, Default)]
pub struct Status {
    pub in_transaction: bool,
    pub dialect: Dialect,
}

/// A protocol, as plain blocking code. It holds no PHP value.
pub trait Server: Sized + 'static {
    /// Whether a statement can give several results.
    const HAS_ROWSETS: bool;

    fn connect(target: &Rc<Target>) -> Answer<Self>;

    fn connect_timeout(target: &Target) -> Option<Duration> {
        target.timeout()
    }

    fn unreachable(target: &Target, error: &io::Error) -> SqlError;

    /// There is no cause if the connection was lost earlier.
    fn lost(cause: Option<&io::Error>) -> SqlError;

    fn wire(&mut self) -> &mut Wire;

    fn status(&self) -> Status;

    fn query(&mut self, sql: &[u8]) -> io::Result<Reply>;

    /// Appends the server's own placeholder.
    fn placeholder(slot: usize, out: &mut Vec<u8>);

    /// `None` if that is left to the first execution.
    const PREPARE: Option<fn(&mut Self, &Prepared) -> Answer<()>>;

    fn execute(
        &mut self,
        statement: &Prepared,
        template: &Template,
        values: Vec<Option<Parameter>>,
    ) -> io::Result<Reply>;

    /// The statements that the next exchange should close.
    fn unused(&self) -> Rc<RefCell<Vec<u32>>>;

    /// PHP's wording for a value that has no placeholder.
    fn undefined(name: &Name) -> SqlError;

    /// Gives what stops the running query, through a connection of its own.
    fn canceller(&self) -> Rc<dyn Fn()>;

    /// Called when a query that was cancelled has ended.
    fn after_cancelling(&mut self) -> io::Result<()>;

    /// Makes the session as it was after connecting. No transaction is open.
    fn reset(&mut self) -> Answer<()>;

    /// Called at the start of each exchange, with the fork that it is for.
    fn serve(&mut self, fork: i64) -> io::Result<()>;

    fn last_insert_id(&mut self, sequence: Option<&[u8]>) -> Answer<Vec<u8>>;

    /// Appends a literal that is this value however the server reads it. `is_certain`: the dialect cannot be stale.
    fn literal(value: &Parameter, dialect: Dialect, is_certain: bool, out: &mut Vec<u8>) -> Result<(), SqlError>;

    fn quote(text: &[u8], is_binary: bool, dialect: Dialect) -> Result<Vec<u8>, SqlError>;

    fn decode(cx: &Context, rows: &Rows, row: &[u8]) -> Outcome<Arr>;

    fn describe(remote: &Remote<Self>, cx: &Context, column: &Column) -> Outcome<Arr>;

    /// See [`Connection::call`](crate::driver::Connection::call).
    fn call(remote: &Remote<Self>, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value>;
}

/// The results that came before the error, if any.
#[derive(Default)]
pub struct Reply {
    pub results: Vec<Rows>,
    pub error: Option<SqlError>,
}

impl Reply {
    pub fn failed(error: SqlError) -> Reply {
        Reply { results: Vec::new(), error: Some(error) }
    }

    pub fn first(self) -> Result<Rows, SqlError> {
        self.error.map_or_else(|| Ok(self.results.into_iter().next().unwrap_or_default()), Err)
    }
}

/// One result, with its rows as the server sent them.
#[derive(Default)]
pub struct Rows {
    pub columns: Rc<[Column]>,
    pub is_binary: bool,
    /// What `rowCount` gives.
    pub affected: i64,
    pub insert_id: i64,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Rows {
    pub fn new(columns: Rc<[Column]>, is_binary: bool) -> Rows {
        Rows { columns, is_binary, ..Rows::default() }
    }

    #[inline]
    pub fn push(&mut self, row: &[u8]) {
        self.bytes.extend_from_slice(row);
        self.ends.push(self.bytes.len());
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&[u8]> {
        let end = *self.ends.get(index)?;
        Some(&self.bytes[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }
}

/// A statement with the server's own placeholders.
pub struct Prepared {
    pub sql: Vec<u8>,
    pub is_transient: bool,
    /// What the server knows it by, if it does.
    pub id: Cell<Option<u32>>,
    /// What the driver remembers between executions.
    pub memo: RefCell<Option<Vec<u32>>>,
    pub columns: RefCell<Option<Rc<[Column]>>>,
    unused: Rc<RefCell<Vec<u32>>>,
}

impl Drop for Prepared {
    fn drop(&mut self) {
        self.unused.borrow_mut().extend(self.id.get());
    }
}
