//! Failures, and their way to the prelude, which reports them as the error mode says.

use std::cell::Cell;

use tine_runtime::{Arr, Context, Result, Str, Throw, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SqlError {
    pub state: String,
    /// `None` for an error that PDO itself has found, and 0 for one that the driver has.
    pub code: Option<i64>,
    pub message: Vec<u8>,
}

impl SqlError {
    pub fn new(state: &str, code: i64, message: impl Into<Vec<u8>>) -> SqlError {
        SqlError { state: state.into(), code: Some(code), message: message.into() }
    }

    pub fn own(state: &str, message: impl Into<Vec<u8>>) -> SqlError {
        SqlError { state: state.into(), code: None, message: message.into() }
    }

    pub fn unsupported(message: &str) -> SqlError {
        SqlError::own("IM001", message)
    }

    /// Thrown with just this message, whatever the error mode.
    pub fn misuse(message: &str) -> SqlError {
        SqlError::own("", message)
    }
}

pub enum Failure {
    Thrown,
    Sql(SqlError),
}

pub type Outcome<T> = std::result::Result<T, Failure>;

impl From<Throw> for Failure {
    fn from(_: Throw) -> Failure {
        Failure::Thrown
    }
}

impl From<SqlError> for Failure {
    fn from(error: SqlError) -> Failure {
        Failure::Sql(error)
    }
}

#[derive(Default)]
struct Unreported(Cell<Option<SqlError>>);

/// A built-in's result, which is `false` after an error. The prelude then takes that at once.
pub(crate) fn reported<T: Into<Value>>(cx: &Context, work: impl FnOnce() -> Outcome<T>) -> Result<Value> {
    match work() {
        Ok(value) => Ok(value.into()),
        Err(Failure::Thrown) => Err(Throw),
        Err(Failure::Sql(error)) => {
            cx.state::<Unreported>().0.set(Some(error));
            Ok(Value::FALSE)
        }
    }
}

/// The state, code and message of the error that made a call give `false`.
///
/// @php __tine_pdo_error(): ?array
/// @returns list<int|string|null>|null
pub fn take(cx: &Context) -> Option<Arr> {
    let SqlError { state, code, message } = cx.state::<Unreported>().0.take()?;
    Some(Arr::list([Str::from(state).into(), code.into(), Str::new(&message).into()]))
}

/// @php __tine_pdo_describe(string $state): string
pub fn describe(state: &Str) -> Str {
    let mut rows = include_str!("states.txt").lines().filter_map(|line| line.split_once(' '));
    rows.find(|(known, _)| known.as_bytes() == state.as_bytes()).map_or("<<Unknown error>>", |(_, text)| text).into()
}
