//! PHP's socket streams, `stream_select` and name look-ups.

mod address;
pub mod crypto;
pub mod device;
pub mod messages;
pub mod names;
pub mod open;
pub mod select;

use std::io;
use std::time::Duration;

use tine_runtime::convert::{to_bool, to_float, to_str};
use tine_runtime::library::files::contexts::StreamContext;
use tine_runtime::{Context, Result, Str, Value};

pub mod builtins {
    tine_runtime::declare_builtins!();
}

/// Runs I/O that may suspend the fork. If the fork is interrupted, that is thrown.
pub fn waiting<T>(cx: &Context, action: impl FnOnce() -> io::Result<T>) -> Result<io::Result<T>> {
    let outcome = cx.waiting(|| match action() {
        Err(error) if let Some(interruption) = tine_connections::interruption(&error) => Err(interruption),
        outcome => Ok(outcome),
    })?;
    Ok(outcome.unwrap_or_else(|| Err(io::ErrorKind::TimedOut.into())))
}

/// A timeout in seconds, by default `default_socket_timeout`. A negative one never passes.
pub fn timeout(cx: &Context, seconds: Option<f64>) -> Option<Duration> {
    let default = || cx.ini("default_socket_timeout")?.lossy().trim().parse().ok();
    Duration::try_from_secs_f64(seconds.or_else(default)?).ok()
}

/// A stream context's options for one wrapper. Null counts as absent.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub context: &'a Value,
    pub wrapper: &'a str,
}

impl Options<'_> {
    pub fn get(self, name: &str) -> Option<Value> {
        StreamContext::of(self.context)?.option(self.wrapper, name).filter(|value| !value.is_null())
    }

    pub fn flag(self, name: &str) -> Option<bool> {
        self.get(name).map(|value| to_bool(&value))
    }

    pub fn text(self, cx: &Context, name: &str) -> Result<Option<Str>> {
        self.get(name).map(|value| to_str(cx, &value)).transpose()
    }

    pub fn number(self, cx: &Context, name: &str) -> Result<Option<f64>> {
        self.get(name).map(|value| to_float(cx, &value)).transpose()
    }
}
