//! What a driver provides. Any call may come from any of the forks that share a connection.

use std::collections::BTreeMap;
use std::rc::Rc;

use tine_runtime::{Arr, Context, Native, Resource, Str, Value};

use crate::error::{Outcome, SqlError};
use crate::target::Target;

pub struct Driver {
    pub name: &'static str,
    pub connect: fn(&Context, &Rc<Target>) -> Outcome<AnyConnection>,
}

pub type AnyConnection = Box<dyn Connection>;

impl Native for Driver {}

impl From<Driver> for Value {
    fn from(driver: Driver) -> Value {
        Resource::new(driver).into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transaction {
    Begin,
    Commit,
    RollBack,
}

impl Transaction {
    /// The statement for this step, if it can be taken.
    pub fn sql(self, is_open: bool) -> Result<&'static str, SqlError> {
        match (self, is_open) {
            (Transaction::Begin, false) => Ok("BEGIN"),
            (Transaction::Begin, true) => Err(SqlError::misuse("There is already an active transaction")),
            (_, false) => Err(SqlError::misuse("There is no active transaction")),
            (Transaction::Commit, true) => Ok("COMMIT"),
            (Transaction::RollBack, true) => Ok("ROLLBACK"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preparation {
    Native,
    /// Values are sent apart from the SQL, but the server keeps nothing between executions.
    Transient,
    /// Values are written into the SQL.
    Emulated,
}

pub trait Connection {
    fn prepare(&self, cx: &Context, sql: &[u8], way: Preparation) -> Outcome<Box<dyn Statement>>;

    /// Gives the number of rows changed.
    fn exec(&self, cx: &Context, sql: &[u8]) -> Outcome<i64>;

    fn transact(&self, cx: &Context, step: Transaction) -> Outcome<()>;

    /// It does not wait, so that a cancelled fork can ask.
    fn in_transaction(&self) -> bool;

    fn quote(&self, text: &[u8], is_binary: bool) -> Outcome<Vec<u8>>;

    fn last_insert_id(&self, cx: &Context, sequence: Option<&[u8]>) -> Outcome<Str>;

    /// What only this driver has: `get` and `set` for its attributes, and the methods of its subclass of PDO.
    fn call(&self, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value>;

    /// Forgets its user, with any transaction and all PHP values, without waiting. False if it must not be pooled.
    fn release(&self) -> bool;

    /// Whether a connection from the pool is clean and alive.
    fn resume(&self, cx: &Context) -> Outcome<bool>;
}

pub trait Statement {
    fn execute(&self, cx: &Context, bound: Bound) -> Outcome<()>;

    /// Whether a value that is bound as an integer is cast to one, or left for the server to judge.
    fn casts_integers(&self) -> bool;

    fn columns(&self) -> Rc<[Column]>;

    /// A list of the next row's values.
    fn next_row(&self, cx: &Context) -> Outcome<Option<Arr>>;

    fn row_count(&self) -> i64;

    fn next_rowset(&self) -> Outcome<bool>;

    fn close_cursor(&self, cx: &Context) -> Outcome<()>;

    /// The driver's part of `getColumnMeta`.
    fn describe(&self, cx: &Context, column: usize) -> Outcome<Arr>;

    /// Makes the row that an orientation and offset give the next one.
    fn scroll(&self, _orientation: i64, _offset: i64) {}

    fn attribute(&self, _attribute: i64) -> Option<Value> {
        None
    }
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Column {
    pub name: Vec<u8>,
    pub table: Vec<u8>,
    /// These are the protocol's own numbers.
    pub kind: u32,
    pub flags: u32,
    pub length: i64,
    pub precision: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    Null,
    Bool(bool),
    Int(i64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// From 0.
    Position(usize),
    /// With its colon.
    Named(Vec<u8>),
}

pub type Bound = Vec<(Name, Parameter)>;

/// The id of the last row that each fork has inserted through one connection.
#[derive(Default)]
pub struct InsertIds(BTreeMap<i64, i64>);

impl InsertIds {
    const MOST_FORKS: usize = 65_536;

    pub fn set(&mut self, fork: i64, id: i64) {
        self.0.insert(fork, id);
        // The main flow is first, and then the oldest fork.
        if self.0.len() > Self::MOST_FORKS
            && let Some(&oldest) = self.0.keys().nth(1)
        {
            self.0.remove(&oldest);
        }
    }

    pub fn forget(&mut self, fork: i64) {
        self.0.remove(&fork);
    }

    pub fn get(&self, fork: i64) -> Option<i64> {
        self.0.get(&fork).copied()
    }
}

pub use tine_runtime::engine::fork::get_running_fork_id as running_fork;

pub fn unknown_call(name: &[u8]) -> SqlError {
    SqlError::unsupported(match name {
        b"get" | b"set" => "driver does not support that attribute",
        _ => "driver does not support this function",
    })
}
