//! Why a call has no result.

use std::fmt;

use tine_rpc_wire::{ResponseExtra, code};
use tine_tl_wire::{ByteString, CallError};

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    may_have_run: bool,
    text: ByteString,
    extra: Option<Box<ResponseExtra>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The server answered with this error code.
    Remote(i32),
    Timeout,
    /// No server could be reached, or the connection was lost.
    Connection,
    /// The client's limit of calls or bytes is reached.
    QueueFull,
    /// The request cannot be encoded, or is too large.
    BadRequest,
    /// The answer cannot be decoded.
    BadResponse,
    /// The waiting fiber was cancelled.
    Cancelled,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, may_have_run: bool, text: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, may_have_run, text: text.to_string().into(), extra: None }))
    }

    pub(crate) fn remote(code: i32, text: &[u8], extra: Option<Box<ResponseExtra>>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Remote(code), may_have_run: true, text: text.into(), extra }))
    }

    pub(crate) fn bad_request(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadRequest, false, format_args!("cannot send the request: {cause}"))
    }

    pub(crate) fn bad_response(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadResponse, true, format_args!("cannot read the answer: {cause}"))
    }

    pub(crate) fn interrupted(cause: &tine_fibers::Error, may_have_run: bool) -> Self {
        let kind = match cause {
            tine_fibers::Error::TimedOut => ErrorKind::Timeout,
            tine_fibers::Error::OutOfStacks(_) => ErrorKind::QueueFull,
            _ => ErrorKind::Cancelled,
        };
        Self::new(kind, may_have_run, cause)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// `false` promises that no server has got the call or ever will, so it is safe to make again.
    pub fn may_have_run(&self) -> bool {
        self.0.may_have_run
    }

    /// The server's [`code`], or the one that KPHP gives for the same local failure.
    pub fn code(&self) -> i32 {
        match self.kind() {
            ErrorKind::Remote(code) => code,
            ErrorKind::Timeout => code::CLIENT_TIMEOUT,
            ErrorKind::Connection => code::NO_CONNECTION,
            ErrorKind::QueueFull => code::BUSY,
            ErrorKind::BadRequest => code::SYNTAX,
            ErrorKind::BadResponse => code::RESPONSE_SYNTAX,
            ErrorKind::Cancelled => code::UNKNOWN,
        }
    }

    /// The server's text, byte for byte, or a description of the local failure.
    pub fn text(&self) -> &ByteString {
        &self.0.text
    }

    /// What the server sent beside its error.
    pub fn extra(&self) -> Option<&ResponseExtra> {
        self.0.extra.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.may_have_run()) {
            (ErrorKind::Remote(code), _) => write!(f, "error {code}: {}", self.text()),
            (_, true) => write!(f, "{} (the call may have run)", self.text()),
            (_, false) => write!(f, "{} (the call was never sent)", self.text()),
        }
    }
}

impl std::error::Error for Error {}

/// Lets a handler pass on, with `?`, the failure of a call that it made.
impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::new(error.code(), error.text().to_string())
    }
}
