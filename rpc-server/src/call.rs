//! Running one call and writing its answer.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tine_fibers::with_deadline;
use tine_rpc_link::Buffer;
use tine_rpc_wire::{BodyError, Outcome, Response, code};
use tine_tl_wire::{CallError, DispatchError, Reader};

use crate::Context;
use crate::connection::MAX_BACKLOG;

/// `engine.pid`, the health check of VK's tools, and the tag of its result.
const ENGINE_PID: u32 = 0x559d_6e36;
const PID_RESULT: u32 = 0x4640_9ccf;

impl Context {
    #[inline]
    pub(crate) fn run(mut self, call: &[u8], serial: u64) {
        let connection = self.connection.clone();
        let mut result = Buffer::for_size(connection.last_result_size.get());
        let deadline = self.deadline();
        let mut dispatch = || connection.worker.handler.dispatch(&mut self, &mut Reader::new(call), &mut result);
        let outcome = catch_unwind(AssertUnwindSafe(|| match deadline {
            Some(deadline) => with_deadline(deadline, dispatch),
            None => dispatch(),
        }));
        let outcome = match outcome {
            Ok(outcome) => outcome.or_else(|error| self.recover(error, call, &mut result)),
            Err(_) => Err(self.note_panic()),
        };
        connection.last_result_size.set(result.len());
        self.answer(outcome.map(|()| &result[..]));
        connection.on_call_finished(serial);
    }

    /// Answers a built-in call, or gives the error the code that VK's servers do.
    #[cold]
    fn recover(&self, error: DispatchError, call: &[u8], result: &mut Vec<u8>) -> Result<(), CallError> {
        let code = match error {
            DispatchError::UnknownFunction { .. }
            | DispatchError::Failed(CallError { code: code::UNKNOWN_FUNCTION, .. })
                if call == ENGINE_PID.to_le_bytes() && !self.is_tl2() =>
            {
                result.extend(PID_RESULT.to_le_bytes().into_iter().chain(self.connection.link.pid.to_array()));
                return Ok(());
            }
            DispatchError::Failed(error) if error.code != 0 => return Err(error),
            DispatchError::Failed(error) => return Err(CallError { code: code::UNKNOWN, ..error }),
            DispatchError::UnknownFunction { .. } => code::UNKNOWN_FUNCTION,
            DispatchError::BadRequest { .. } => code::UNKNOWN,
            DispatchError::BadResult { .. } => code::INTERNAL,
        };
        Err(CallError::new(code, error.to_string()))
    }

    /// The panic's own text may hold anything, so it stays on the server, where the panic hook has printed it.
    #[cold]
    fn note_panic(&self) -> CallError {
        tracing::error!(peer = %self.peer(), query_id = self.query_id(), "a handler panicked");
        self.connection.worker.counters().panics.increment();
        CallError::new(code::INTERNAL, "the handler panicked")
    }

    #[inline]
    pub(crate) fn answer(mut self, outcome: Result<&[u8], CallError>) {
        if let Err(error) = outcome.and_then(|bytes| self.push_result(bytes)) {
            self.push_error(&error);
        }
    }

    #[inline]
    fn push_result(&mut self, bytes: &[u8]) -> Result<(), CallError> {
        let worker = &self.connection.worker;
        // Handlers that finish together must not pile up answers without bound for a client that does not read.
        if self.connection.link.backlog() > MAX_BACKLOG
            && worker.shared.buffered_bytes.get() > worker.config().max_bytes
        {
            return Err(CallError::new(code::OUT_OF_MEMORY, "the call ran, but there is no room for its result"));
        }
        self.push(Outcome::Result { bytes, tl2: self.is_tl2() }).map_err(unsendable)
    }

    #[cold]
    fn push_error(&mut self, error: &CallError) {
        tracing::debug!(peer = %self.peer(), query_id = self.query_id(), %error, "call failed");
        self.connection.worker.counters().errors.increment();
        if let Err(fault) = self.push(Outcome::Error { code: error.code, text: error.message.as_bytes() }) {
            // Pushing has dropped the extra, so this short answer fits.
            self.push_error(&unsendable(fault));
        }
    }

    #[inline]
    fn push(&mut self, outcome: Outcome<'_>) -> Result<(), BodyError> {
        if !self.wants_answer() || self.connection.link.is_closed() {
            return Ok(());
        }
        let response = Response { extra: self.response_extra.take(), outcome };
        response.push(&mut self.connection.link.encoder(), self.query_id(), self.flags())
    }
}

#[cold]
fn unsendable(fault: BodyError) -> CallError {
    let code = if matches!(fault, BodyError::TooLarge(_)) { code::RESULT_TOO_LARGE } else { code::INTERNAL };
    CallError::new(code, format!("cannot send the answer: {fault}"))
}
