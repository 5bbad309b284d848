//! A connection.
//!
//! # Safety
//! `raw` is open for as long as the `Database` lives. A call that can run SQL is made only within [`Database::enter`].

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;
use std::rc::Rc;
use std::time::Duration;

use libsqlite3_sys as ffi;
use tine_fibers::WaitList;
use tine_pdo::driver::{Connection, InsertIds, Preparation, Statement, Transaction, running_fork, unknown_call};
use tine_pdo::error::{Failure, Outcome, SqlError};
use tine_pdo::target::{ATTR_CLIENT_VERSION, ATTR_SERVER_VERSION, ATTR_TIMEOUT, Target};
use tine_runtime::{Context, Str, Value, convert};

use crate::functions;
use crate::statement::Prepared;
use crate::waiting::{self, Visit};

const ATTR_OPEN_FLAGS: i64 = 1000;
const ATTR_EXTENDED_RESULT_CODES: i64 = 1002;
const ATTR_TRANSACTION_MODE: i64 = 1005;
const BEGINNINGS: [&str; 3] = ["BEGIN DEFERRED", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"];

const BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// Some milliseconds of work.
const STEPS_BETWEEN_PAUSES: c_int = 200_000;

pub struct Database {
    pub raw: *mut ffi::sqlite3,
    /// The fork that is inside or was there last, and how deep it is: its SQL functions may run queries too.
    visitor: Cell<(i64, usize)>,
    turn: WaitList,
    /// Statements that were dropped during a visit.
    orphans: RefCell<Vec<*mut ffi::sqlite3_stmt>>,
    insert_ids: RefCell<InsertIds>,
    transaction_mode: Cell<usize>,
    /// What removes the functions and collations that PHP code has defined.
    pub definitions: RefCell<Vec<functions::Definition>>,
}

/// # Safety
/// `text` is null or a C string that stays as it is for `'a`.
pub unsafe fn c_bytes<'a>(text: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if text.is_null() { b"" } else { unsafe { CStr::from_ptr(text) }.to_bytes() }
}

pub fn connect(_: &Context, target: &Rc<Target>) -> Outcome<Box<dyn Connection>> {
    let path = CString::new(&target.source[..]).map_err(|_| SqlError::new("HY000", 14, "the path has a zero byte"))?;
    let asked = target.option(ATTR_OPEN_FLAGS).and_then(|flags| flags.parse().ok());
    let flags = asked.unwrap_or(ffi::SQLITE_OPEN_READWRITE | ffi::SQLITE_OPEN_CREATE);
    let (flags, mut raw) = (flags | ffi::SQLITE_OPEN_URI | ffi::SQLITE_OPEN_NOMUTEX, ptr::null_mut());
    // SAFETY: the strings are valid. SQLite gives a handle even when it fails, or null, which it accepts for errors.
    let status = unsafe { ffi::sqlite3_open_v2(path.as_ptr(), &raw mut raw, flags, waiting::file_system().as_ptr()) };
    let (visitor, orphans, insert_ids, transaction_mode, definitions) = Default::default();
    let turn = WaitList::new("a SQLite connection");
    let database = Database { raw, visitor, turn, orphans, insert_ids, transaction_mode, definitions };
    if status != ffi::SQLITE_OK {
        return Err(database.error().into());
    }
    // SAFETY: it is open, and the option takes an int and a pointer.
    unsafe {
        // As in PHP, whatever the library was compiled with.
        ffi::sqlite3_db_config(raw, ffi::SQLITE_DBCONFIG_ENABLE_FKEY, 0, ptr::null_mut::<c_int>());
        database.set_timeout(BUSY_TIMEOUT.as_secs_f64());
        // A shared cache is guarded by locks that take all the fibers of a thread for one.
        if !String::from_utf8_lossy(&target.source).contains("cache=shared") {
            ffi::sqlite3_progress_handler(raw, STEPS_BETWEEN_PAUSES, Some(waiting::pause), ptr::null_mut());
        }
    }
    Ok(Box::new(Shared(Rc::new(database))))
}

impl Database {
    /// Runs `work` when no other fork is inside.
    #[inline]
    pub fn enter<T>(&self, cx: &Context, work: impl FnOnce(&Visit) -> Result<T, SqlError>) -> Outcome<T> {
        let fork = running_fork(cx);
        if self.visitor.get().0 != fork {
            self.take_over(cx, fork)?;
        }
        let (depth, visit) = (self.visitor.get().1, Visit::new(cx));
        self.visitor.set((fork, depth + 1));
        let result = visit.during(|| work(&visit)).unwrap_or_else(|_| Err(SqlError::new("HY000", 7, "out of memory")));
        self.visitor.update(|(fork, depth)| (fork, depth - 1));
        if self.visitor.get().1 == 0 {
            self.finalize_orphans();
            self.turn.wake_all();
        }
        if visit.has_thrown.get() { Err(Failure::Thrown) } else { Ok(result?) }
    }

    /// Each fork sees its own last row id.
    #[cold]
    fn take_over(&self, cx: &Context, fork: i64) -> Outcome<()> {
        while self.visitor.get().1 > 0 {
            cx.waiting(|| self.turn.wait(None).and_then(|()| tine_fibers::check_interrupt()))?;
        }
        let mut ids = self.insert_ids.borrow_mut();
        // SAFETY: the module's invariant.
        unsafe {
            ids.set(self.visitor.replace((fork, 0)).0, ffi::sqlite3_last_insert_rowid(self.raw));
            ids.get(fork).inspect(|&id| ffi::sqlite3_set_last_insert_rowid(self.raw, id));
        }
        Ok(())
    }

    /// # Safety
    /// The statement is this connection's, and is not used again.
    pub unsafe fn discard(&self, statement: *mut ffi::sqlite3_stmt) {
        self.orphans.borrow_mut().push(statement);
        if self.visitor.get().1 == 0 {
            self.finalize_orphans();
        }
    }

    #[inline]
    fn finalize_orphans(&self) {
        waiting::forget_visit();
        while let Some(statement) = { self.orphans.borrow_mut().pop() } {
            // SAFETY: the contract of `discard`.
            unsafe { ffi::sqlite3_finalize(statement) };
        }
    }

    pub fn error(&self) -> SqlError {
        // SAFETY: the module's invariant. The message is copied at once.
        let (code, message) = unsafe { (ffi::sqlite3_errcode(self.raw), c_bytes(ffi::sqlite3_errmsg(self.raw))) };
        let state = match code & 0xff {
            ffi::SQLITE_NOTFOUND => "42S02",
            ffi::SQLITE_INTERRUPT => "01002",
            ffi::SQLITE_NOLFS => "HYC00",
            ffi::SQLITE_TOOBIG => "22001",
            ffi::SQLITE_CONSTRAINT => "23000",
            _ => "HY000",
        };
        SqlError::new(state, code.into(), message)
    }

    pub fn check(&self, status: c_int) -> Result<(), SqlError> {
        if status == ffi::SQLITE_OK { Ok(()) } else { Err(self.error()) }
    }

    pub fn in_transaction(&self) -> bool {
        // SAFETY: the module's invariant.
        unsafe { ffi::sqlite3_get_autocommit(self.raw) == 0 }
    }

    pub fn changes(&self) -> i64 {
        // SAFETY: the module's invariant.
        unsafe { ffi::sqlite3_changes(self.raw) }.into()
    }

    fn set_timeout(&self, seconds: f64) {
        // SAFETY: the module's invariant.
        unsafe { ffi::sqlite3_busy_timeout(self.raw, (seconds * 1000.0) as c_int) };
    }

    fn run(&self, sql: &[u8]) -> Result<(), SqlError> {
        let sql = [sql, &[0]].concat();
        // SAFETY: the module's invariant, and the text ends with a zero.
        self.check(unsafe { ffi::sqlite3_exec(self.raw, sql.as_ptr().cast(), None, ptr::null_mut(), ptr::null_mut()) })
    }

    /// If its fork is cancelled, a transaction stays as it was, and none is left that nobody knows of.
    fn run_in(&self, visit: &Visit, sql: &[u8]) -> Result<(), SqlError> {
        let was_in_transaction = self.in_transaction();
        visit.can_stop.set(!was_in_transaction);
        let outcome = self.run(sql);
        if visit.has_thrown.get() && !was_in_transaction && self.in_transaction() {
            visit.can_stop.set(false);
            self.run(b"ROLLBACK")?;
        }
        outcome
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.finalize_orphans();
        // SAFETY: it is not used again. Any transaction is rolled back.
        unsafe { ffi::sqlite3_close(self.raw) };
    }
}

struct Shared(Rc<Database>);

impl Connection for Shared {
    fn prepare(&self, cx: &Context, sql: &[u8], _: Preparation) -> Outcome<Box<dyn Statement>> {
        Ok(Box::new(self.0.enter(cx, |_| Prepared::new(&self.0, sql))?))
    }

    fn exec(&self, cx: &Context, sql: &[u8]) -> Outcome<i64> {
        self.0.enter(cx, |visit| self.0.run_in(visit, sql).map(|()| self.0.changes()))
    }

    fn transact(&self, cx: &Context, step: Transaction) -> Outcome<()> {
        // A cancelled fork must be able to roll back, even if it has to wait for its turn.
        if step == Transaction::RollBack && self.0.visitor.get().0 != running_fork(cx) {
            tine_fibers::shield(|| self.0.take_over(cx, running_fork(cx)))?;
        }
        self.0.enter(cx, |visit| {
            let sql = step.sql(self.0.in_transaction())?;
            self.0.run_in(
                visit,
                if step == Transaction::Begin { BEGINNINGS[self.0.transaction_mode.get()] } else { sql }.as_bytes(),
            )
        })
    }

    fn in_transaction(&self) -> bool {
        self.0.in_transaction()
    }

    fn quote(&self, text: &[u8], _: bool) -> Outcome<Vec<u8>> {
        if text.contains(&0) {
            return Err(SqlError::misuse("SQLite PDO::quote does not support null bytes").into());
        }
        Ok([b"'", &Vec::from_iter(text.split(|&byte| byte == b'\'')).join(&b"''"[..])[..], b"'"].concat())
    }

    fn last_insert_id(&self, cx: &Context, _: Option<&[u8]>) -> Outcome<Str> {
        // SAFETY: the module's invariant.
        self.0.enter(cx, |_| Ok(unsafe { ffi::sqlite3_last_insert_rowid(self.0.raw) }.into()))
    }

    fn call(&self, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value> {
        let database = &*self.0;
        match (name, arguments.first().and_then(Value::as_int)) {
            (b"get", Some(ATTR_SERVER_VERSION | ATTR_CLIENT_VERSION)) => {
                // SAFETY: it is a static string.
                return Ok(Str::new(unsafe { c_bytes(ffi::sqlite3_libversion()) }).into());
            }
            (b"get", Some(ATTR_TRANSACTION_MODE)) => return Ok(Value::int(database.transaction_mode.get() as i64)),
            (b"set", Some(ATTR_TRANSACTION_MODE)) => match convert::to_int(cx, &arguments[1])? as usize {
                mode if mode < BEGINNINGS.len() => database.transaction_mode.set(mode),
                _ => return Ok(Value::FALSE),
            },
            (b"set", Some(ATTR_TIMEOUT)) => database.set_timeout(convert::to_float(cx, &arguments[1])?),
            (b"set", Some(ATTR_EXTENDED_RESULT_CODES)) => {
                // SAFETY: the module's invariant.
                unsafe { ffi::sqlite3_extended_result_codes(database.raw, convert::to_bool(&arguments[1]).into()) };
            }
            (b"define", _) => return database.enter(cx, |_| Ok(functions::define(database, arguments).into())),
            _ => return Err(unknown_call(name).into()),
        }
        Ok(Value::TRUE)
    }

    fn release(&self) -> bool {
        let database = &*self.0;
        waiting::forget_visit();
        database.insert_ids.take();
        database.transaction_mode.take();
        database.visitor.take().1 == 0
            && Rc::strong_count(&self.0) == 1
            && database.definitions.take().iter().all(|definition| definition.remove(database))
            && (!database.in_transaction() || database.run(b"ROLLBACK").is_ok())
    }

    fn resume(&self, _: &Context) -> Outcome<bool> {
        self.0.set_timeout(BUSY_TIMEOUT.as_secs_f64());
        Ok(true)
    }
}
