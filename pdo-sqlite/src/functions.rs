//! SQL functions, aggregates and collations that are written in PHP.
//!
//! The prelude passes one closure for each. An aggregate's gets the number of its group and the row, or null at the end.

use std::cell::Cell;
use std::ffi::{CString, c_int, c_void};
use std::{ptr, slice};

use libsqlite3_sys as ffi;
use tine_runtime::{Arr, Callable, Str, Value, View, convert};

use crate::database::Database;
use crate::waiting::step_out;

const FUNCTION: i64 = 0;
const COLLATION: i64 = 2;

pub struct Definition {
    kind: i64,
    name: CString,
    arity: c_int,
    flags: c_int,
    /// SQLite points to it.
    body: Box<Body>,
}

struct Body {
    closure: Value,
    groups: Cell<i64>,
}

/// The arguments are the kind, name, number of arguments, flags and closure.
pub fn define(database: &Database, arguments: &[Value]) -> bool {
    let [kind, name, arity, flags, closure] = arguments else { return false };
    let Some(name) = name.as_str().and_then(|name| CString::new(name.as_bytes()).ok()) else { return false };
    let [kind, arity, flags] = [kind, arity, flags].map(|number| number.as_int().unwrap_or_default());
    let body = Box::new(Body { closure: closure.clone(), groups: Cell::new(0) });
    let definition = Definition { kind, name, arity: arity as c_int, flags: flags as c_int, body };
    definition.register(database, true).then(|| database.definitions.borrow_mut().push(definition)).is_some()
}

impl Definition {
    pub fn remove(&self, database: &Database) -> bool {
        self.register(database, false)
    }

    fn register(&self, database: &Database, is_on: bool) -> bool {
        let (raw, name, body) = (database.raw, self.name.as_ptr(), ptr::from_ref(&*self.body).cast_mut().cast());
        let (is_function, is_aggregate) = (is_on && self.kind == FUNCTION, is_on && self.kind != FUNCTION);
        // SAFETY: the database keeps the definition until it is removed or the connection is closed.
        let status = unsafe {
            if self.kind == COLLATION {
                ffi::sqlite3_create_collation_v2(raw, name, ffi::SQLITE_UTF8, body, is_on.then_some(compare), None)
            } else {
                ffi::sqlite3_create_function_v2(
                    raw,
                    name,
                    self.arity,
                    ffi::SQLITE_UTF8 | self.flags,
                    body,
                    is_function.then_some(apply),
                    is_aggregate.then_some(step),
                    is_aggregate.then_some(finish),
                    None,
                )
            }
        };
        status == ffi::SQLITE_OK
    }
}

impl Body {
    /// The result is null, an int, a float or a string. `None` if it has thrown.
    fn call(&self, arguments: Arr) -> Option<Value> {
        step_out(|cx, _| {
            let result = Callable::from_value(cx, &self.closure, None)?.call_with(cx, arguments)?;
            match result.view() {
                View::Null | View::Int(_) | View::Float(_) => Ok(result.into_plain()),
                _ => convert::to_str(cx, &result).map(Value::from),
            }
        })
    }
}

/// # Safety
/// `start` is valid for `length` bytes, or that is 0.
unsafe fn copied(start: *const c_void, length: c_int) -> Value {
    if length <= 0 || start.is_null() {
        return Str::empty().into();
    }
    // SAFETY: the caller's contract.
    Str::new(unsafe { slice::from_raw_parts(start.cast(), length as usize) }).into()
}

/// # Safety
/// `value` is live, and no other thread uses its connection.
#[inline]
pub unsafe fn php_value(value: *mut ffi::sqlite3_value) -> Value {
    // SAFETY: the caller's contract. The length is asked for after the bytes, as SQLite requires.
    unsafe {
        match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_NULL => Value::NULL,
            ffi::SQLITE_INTEGER => Value::int(ffi::sqlite3_value_int64(value)),
            ffi::SQLITE_FLOAT => Value::float(ffi::sqlite3_value_double(value)),
            ffi::SQLITE_TEXT => copied(ffi::sqlite3_value_text(value).cast(), ffi::sqlite3_value_bytes(value)),
            _ => copied(ffi::sqlite3_value_blob(value), ffi::sqlite3_value_bytes(value)),
        }
    }
}

/// # Safety
/// These are the arguments that SQLite gave a callback.
unsafe fn row(count: c_int, values: *mut *mut ffi::sqlite3_value) -> Arr {
    // SAFETY: the caller's contract.
    (0..count as usize).map(|index| unsafe { php_value(*values.add(index)) }).collect()
}

/// Calls the closure, and makes its result that of the SQL function.
///
/// # Safety
/// SQLite gave `call` to a callback of a [`Definition`].
unsafe fn answer(call: *mut ffi::sqlite3_context, arguments: Arr, has_result: bool) {
    // SAFETY: the caller's contract. SQLite copies the text.
    unsafe {
        let result = (*ffi::sqlite3_user_data(call).cast::<Body>()).call(arguments);
        match result.as_ref().map(Value::view) {
            None => ffi::sqlite3_result_error(call, c"the PHP function has thrown".as_ptr(), -1),
            Some(View::Int(number)) if has_result => ffi::sqlite3_result_int64(call, number),
            Some(View::Float(number)) if has_result => ffi::sqlite3_result_double(call, number),
            Some(View::Str(text)) if has_result => {
                let (start, encoding) = (text.as_ptr().cast(), ffi::SQLITE_UTF8 as u8);
                ffi::sqlite3_result_text64(call, start, text.len() as u64, ffi::SQLITE_TRANSIENT(), encoding);
            }
            Some(_) => {}
        }
    }
}

/// # Safety
/// As for [`answer`].
unsafe fn group(call: *mut ffi::sqlite3_context) -> Value {
    // SAFETY: the caller's contract. SQLite gives each group its own zeroed, aligned bytes.
    unsafe {
        let Some(number) = ffi::sqlite3_aggregate_context(call, 8).cast::<i64>().as_mut() else { return Value::int(0) };
        if *number == 0 {
            let groups = &(*ffi::sqlite3_user_data(call).cast::<Body>()).groups;
            *number = groups.get() + 1;
            groups.set(*number);
        }
        Value::int(*number)
    }
}

unsafe extern "C" fn apply(call: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
    // SAFETY: only SQLite calls this.
    unsafe { answer(call, row(count, values), true) }
}

unsafe extern "C" fn step(call: *mut ffi::sqlite3_context, count: c_int, values: *mut *mut ffi::sqlite3_value) {
    // SAFETY: only SQLite calls this.
    unsafe { answer(call, Arr::list([group(call), row(count, values).into()]), false) }
}

unsafe extern "C" fn finish(call: *mut ffi::sqlite3_context) {
    // SAFETY: only SQLite calls this.
    unsafe { answer(call, Arr::list([group(call), Value::NULL]), true) }
}

unsafe extern "C" fn compare(
    body: *mut c_void,
    a_length: c_int,
    a: *const c_void,
    b_length: c_int,
    b: *const c_void,
) -> c_int {
    // SAFETY: only SQLite calls this, with the pointer that `register` gave it.
    let order = unsafe { (*body.cast::<Body>()).call(Arr::list([copied(a, a_length), copied(b, b_length)])) };
    order.and_then(|order| order.as_int()).map_or(0, |order| order.signum() as c_int)
}
