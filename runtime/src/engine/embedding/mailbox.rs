//! Keeps what an isolate prints and reports until the host's own stack runs again.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::io::{self, Write};

use super::{Failure, Status};
use crate::{Context, Host, Program};

type Callback = unsafe extern "C" fn(user: *mut c_void, data: *const u8, size: usize);

/// `tine_options`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Options {
    output: Option<Callback>,
    log: Option<Callback>,
    user: *mut c_void,
}

/// The script waits for the host once this many bytes are undelivered.
const BACKLOG: usize = 16 << 10;

enum Channel {
    Output,
    Log,
}

pub(super) struct Mailbox {
    program: &'static Program,
    options: Options,
    letters: RefCell<Vec<(Channel, Vec<u8>)>>,
    backlog: Cell<usize>,
    fatal_error: RefCell<Option<Failure>>,
    logs_fatal_errors: Cell<bool>,
    exit_status: Cell<u8>,
}

impl Mailbox {
    pub fn new(program: &'static Program, options: Options) -> Mailbox {
        let (letters, backlog, fatal_error, logs_fatal_errors, exit_status) = Default::default();
        Mailbox { program, options, letters, backlog, fatal_error, logs_fatal_errors, exit_status }
    }

    /// For when the host will not be able to ask for the error.
    pub fn log_fatal_errors(&self) {
        self.logs_fatal_errors.set(true);
    }

    /// How the script has ended.
    pub fn ending(&self) -> (Status, Failure) {
        let status = self.exit_status.get();
        match self.fatal_error.take() {
            Some(error) => (Status::Fatal, error),
            None => (Status::Exit, Failure::new(b"exit", format!("exit({status})").as_bytes(), None, status.into())),
        }
    }

    pub fn deliver(&self) {
        self.backlog.set(0);
        for (channel, bytes) in self.letters.take() {
            match (channel, self.options) {
                (Channel::Output, Options { output: Some(callback), user, .. })
                | (Channel::Log, Options { log: Some(callback), user, .. }) => {
                    // SAFETY: the host gave both.
                    unsafe { callback(user, bytes.as_ptr(), bytes.len()) }
                }
                (Channel::Output, _) => _ = io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush()),
                (Channel::Log, _) => _ = io::stderr().write_all(&[&bytes[..], b"\n"].concat()),
            }
        }
    }

    fn post(&self, cx: &Context, channel: Channel, bytes: Vec<u8>) {
        if bytes.is_empty() {
            return;
        }
        self.backlog.update(|size| size + bytes.len());
        self.letters.borrow_mut().push((channel, bytes));
        cx.notify_owner();
        if self.backlog.get() > BACKLOG && !cx.has_failed() {
            _ = cx.waiting_alone(tine_fibers::yield_now);
        }
    }
}

impl Host for Mailbox {
    fn settings(&self) -> &'static [(&'static str, &'static str)] {
        self.program.ini
    }

    fn write(&self, cx: &Context, bytes: &[u8]) -> io::Result<()> {
        self.post(cx, Channel::Output, bytes.to_vec());
        Ok(())
    }

    fn finish(&self, cx: &Context, rest: Vec<u8>) {
        self.exit_status.set(cx.exit_status());
        if cx.has_failed() {
            // `error_reporting` may have hidden it.
            self.fatal_error.borrow_mut().get_or_insert_with(|| last_error(cx));
        }
        self.post(cx, Channel::Output, rest);
    }

    fn report(&self, cx: &Context, label: &str, message: &[u8], place: Option<(&[u8], i64)>) {
        if cx.has_failed() && self.fatal_error.borrow().is_none() {
            self.fatal_error.replace(Some(last_error(cx)));
            if !self.logs_fatal_errors.get() && label.ends_with("error") {
                return;
            }
        }
        let line = match place {
            Some((file, line)) => {
                [b"PHP ", label.as_bytes(), b":  ", message, b" in ", file, format!(" on line {line}").as_bytes()]
                    .concat()
            }
            None => message.to_vec(),
        };
        self.post(cx, Channel::Log, line);
    }
}

fn last_error(cx: &Context) -> Failure {
    let error = crate::engine::diagnostics::error_get_last(cx).unwrap_or_default();
    let text = |key| error.lookup(key).and_then(|value| value.as_str()).map_or(&[][..], |text| text);
    let line = error.lookup("line").and_then(|line| line.as_int()).unwrap_or(0);
    Failure::new(b"Fatal error", text("message"), Some((text("file"), line)), 255)
}
