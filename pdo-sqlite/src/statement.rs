//! A statement, whose rows are made as they are fetched.
//!
//! # Safety
//! `raw` is a live statement of the database, or null for empty SQL, which SQLite accepts as one that does nothing or
//! as a misuse. It is stepped or reset only within [`Database::enter`], and never from within its own step.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{CString, c_int};
use std::ptr;
use std::rc::Rc;

use libsqlite3_sys as ffi;
use tine_pdo::cursor::{PARAM_INT, PARAM_NULL, PARAM_STR};
use tine_pdo::driver::{Bound, Column, Name, Parameter, Statement};
use tine_pdo::error::{Outcome, SqlError};
use tine_runtime::{Arr, Context, Str, Value};

use crate::database::{Database, c_bytes};
use crate::functions::php_value;
use crate::waiting::Visit;

const ATTR_READONLY_STATEMENT: i64 = 1001;
const ATTR_BUSY_STATEMENT: i64 = 1003;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Done,
    Stepping,
    /// It stands on a row that has not been fetched.
    Unread,
    Read,
}

pub struct Prepared {
    raw: *mut ffi::sqlite3_stmt,
    database: Rc<Database>,
    state: Cell<State>,
    changes: Cell<i64>,
    /// With the number of times that SQLite had compiled it again when they were read.
    columns: RefCell<(Rc<[Column]>, Option<c_int>)>,
    /// SQLite points into these.
    bound: RefCell<Bound>,
    /// The rows of a statement that writes. It runs to its end at once, since only then can its commit wait or fail.
    returned: RefCell<VecDeque<Arr>>,
}

impl Prepared {
    pub fn new(database: &Rc<Database>, sql: &[u8]) -> Result<Prepared, SqlError> {
        let (mut raw, length) = (ptr::null_mut(), sql.len().min(c_int::MAX as usize) as c_int);
        // SAFETY: the text is valid for that length.
        database.check(unsafe {
            ffi::sqlite3_prepare_v2(database.raw, sql.as_ptr().cast(), length, &raw mut raw, ptr::null_mut())
        })?;
        let (state, changes, columns, bound, returned) = Default::default();
        Ok(Prepared { raw, database: database.clone(), state, changes, columns, bound, returned })
    }

    #[inline]
    fn enter<T>(&self, cx: &Context, work: impl FnOnce(&Visit) -> Result<T, SqlError>) -> Outcome<T> {
        self.database.enter(cx, |visit| match self.state.get() {
            State::Stepping => Err(SqlError::own("HY010", "the statement is used by one of its own functions")),
            _ => work(visit),
        })
    }

    fn bind(&self, name: &Name, value: &Parameter) -> c_int {
        // SAFETY: the module's invariant; SQLite checks the index. The bytes stay in `bound` until bindings are cleared.
        unsafe {
            let index = match name {
                Name::Position(position) => c_int::try_from(position.saturating_add(1)).unwrap_or(0),
                Name::Named(name) => {
                    CString::new(&name[..]).map_or(0, |name| ffi::sqlite3_bind_parameter_index(self.raw, name.as_ptr()))
                }
            };
            match value {
                Parameter::Null => ffi::sqlite3_bind_null(self.raw, index),
                Parameter::Bool(truth) => ffi::sqlite3_bind_int64(self.raw, index, (*truth).into()),
                Parameter::Int(number) => ffi::sqlite3_bind_int64(self.raw, index, *number),
                Parameter::Text(text) => {
                    let (start, encoding) = (text.as_ptr().cast(), ffi::SQLITE_UTF8 as u8);
                    ffi::sqlite3_bind_text64(self.raw, index, start, text.len() as u64, None, encoding)
                }
                Parameter::Blob(bytes) => {
                    ffi::sqlite3_bind_blob64(self.raw, index, bytes.as_ptr().cast(), bytes.len() as u64, None)
                }
            }
        }
    }

    /// Whether there is a row.
    #[inline]
    fn advance(&self, step: impl FnOnce() -> c_int) -> Result<bool, SqlError> {
        self.state.set(State::Stepping);
        let outcome = match step() {
            ffi::SQLITE_ROW => Ok(true),
            ffi::SQLITE_DONE => Ok(false),
            _ => Err(self.database.error()),
        };
        if matches!(outcome, Ok(true)) {
            self.state.set(State::Unread)
        } else {
            _ = self.reset()
        }
        outcome
    }

    #[inline]
    fn read_row(&self) -> Result<Option<Arr>, SqlError> {
        // SAFETY: the module's invariant. It stands on a row, whose values are copied at once.
        unsafe {
            if self.state.get() == State::Read {
                self.advance(|| ffi::sqlite3_step(self.raw))?;
            }
            if self.state.get() == State::Done {
                return Ok(None);
            }
            self.state.set(State::Read);
            let count = ffi::sqlite3_data_count(self.raw);
            let mut row = Arr::with_capacity(count as usize);
            (0..count).for_each(|index| row.push(php_value(ffi::sqlite3_column_value(self.raw, index))));
            Ok(Some(row))
        }
    }

    fn reset(&self) -> c_int {
        // SAFETY: the module's invariant.
        let status = unsafe { ffi::sqlite3_reset(self.raw) };
        self.state.set(State::Done);
        status
    }

    fn is_read_only(&self) -> bool {
        // SAFETY: the module's invariant.
        unsafe { ffi::sqlite3_stmt_readonly(self.raw) != 0 }
    }

    fn read_columns(&self) {
        let mut columns = self.columns.borrow_mut();
        // SAFETY: the module's invariant; `raw` is not null, and the names are copied at once.
        unsafe {
            let version = Some(ffi::sqlite3_stmt_status(self.raw, ffi::SQLITE_STMTSTATUS_REPREPARE, 0));
            let name = |index| c_bytes(ffi::sqlite3_column_name(self.raw, index)).to_vec();
            let column = |index| Column { name: name(index), length: -1, ..Column::default() };
            if columns.1 != version {
                *columns = ((0..ffi::sqlite3_column_count(self.raw)).map(column).collect(), version);
            }
        }
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        // SAFETY: it is never stepped again, so the bound bytes are not read either.
        unsafe { self.database.discard(self.raw) };
    }
}

impl Statement for Prepared {
    fn execute(&self, cx: &Context, bound: Bound) -> Outcome<()> {
        if self.raw.is_null() {
            return Ok(());
        }
        self.enter(cx, |visit| {
            self.reset();
            self.returned.take();
            // SAFETY: the module's invariant.
            unsafe { ffi::sqlite3_clear_bindings(self.raw) };
            self.bound.replace(bound);
            self.bound.borrow().iter().try_for_each(|(name, value)| self.database.check(self.bind(name, value)))?;
            // Stopping a write would roll back the whole transaction.
            visit.can_stop.set(self.is_read_only() || !self.database.in_transaction());
            // SAFETY: the module's invariant.
            let has_row = self.advance(|| unsafe { ffi::sqlite3_step(self.raw) })?;
            self.changes.set(if has_row { 0 } else { self.database.changes() });
            self.read_columns();
            if has_row && !self.is_read_only() {
                self.returned.replace(std::iter::from_fn(|| self.read_row().transpose()).collect::<Result<_, _>>()?);
            }
            Ok(())
        })
    }

    fn casts_integers(&self) -> bool {
        true
    }

    fn columns(&self) -> Rc<[Column]> {
        self.columns.borrow().0.clone()
    }

    fn next_row(&self, cx: &Context) -> Outcome<Option<Arr>> {
        if self.state.get() == State::Done {
            return Ok(self.returned.borrow_mut().pop_front());
        }
        self.enter(cx, |_| self.read_row())
    }

    fn row_count(&self) -> i64 {
        self.changes.get()
    }

    fn next_rowset(&self) -> Outcome<bool> {
        Err(SqlError::unsupported("driver does not support multiple rowsets").into())
    }

    fn close_cursor(&self, cx: &Context) -> Outcome<()> {
        self.returned.take();
        self.enter(cx, |_| self.database.check(self.reset()))
    }

    fn describe(&self, cx: &Context, column: usize) -> Outcome<Arr> {
        // SAFETY: the module's invariant; SQLite checks the index, and the names are copied at once.
        self.enter(cx, |_| unsafe {
            let (index, mut meta) = (column as c_int, Arr::new());
            let kind = ffi::sqlite3_column_type(self.raw, index);
            let (name, pdo_type) = match kind {
                ffi::SQLITE_NULL => ("null", PARAM_NULL),
                ffi::SQLITE_INTEGER => ("integer", PARAM_INT),
                ffi::SQLITE_FLOAT => ("double", PARAM_STR),
                _ => ("string", PARAM_STR),
            };
            meta.put("native_type", name);
            meta.put("pdo_type", pdo_type);
            let declared = c_bytes(ffi::sqlite3_column_decltype(self.raw, index));
            let table = c_bytes(ffi::sqlite3_column_table_name(self.raw, index));
            for (key, text) in [("sqlite:decl_type", declared), ("table", table)] {
                if !text.is_empty() {
                    meta.put(key, Str::new(text));
                }
            }
            meta.put("flags", Arr::from_iter((kind == ffi::SQLITE_BLOB).then_some("blob")));
            Ok(meta)
        })
    }

    fn attribute(&self, attribute: i64) -> Option<Value> {
        match attribute {
            ATTR_READONLY_STATEMENT => Some(self.is_read_only().into()),
            ATTR_BUSY_STATEMENT => Some((self.state.get() != State::Done).into()),
            _ => None,
        }
    }
}
