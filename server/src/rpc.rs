//! Answering TL RPC. The typed calls are in prelude/rpc_server.php.

use std::cell::RefCell;
use std::io;

use tine_rpc_server::{Address, CallError, Embedded, code, handler_fn};
use tine_runtime::rpc::buffer;
use tine_runtime::{Arr, Context, Result, Str, Value, php_str};

use crate::config::Protocol;
use crate::log::Line;
use crate::request::{self, Exchange, Request, put, set_variable};
use crate::worker::Worker;

struct Call {
    bytes: Vec<u8>,
    query_id: i64,
    actor_id: i64,
    flags: u32,
    timeout_ms: Option<i32>,
    peer: Address,
    answer: RefCell<Option<std::result::Result<Vec<u8>, CallError>>>,
}

pub(crate) fn server(worker: &'static Worker) -> Embedded {
    let mut config = tine_rpc_server::Config::default();
    config.link.security = worker.config.security.clone();
    (config.max_connections, config.max_bytes) = (worker.config.max_connections, worker.config.max_buffered);
    let handler = handler_fn(move |context, bytes, result| {
        if !worker.admits_request() {
            return Err(CallError::new(code::TOO_MANY_REQUESTS, "the server is overloaded"));
        }
        let call = Call {
            bytes: bytes.into(),
            query_id: context.query_id(),
            actor_id: context.actor_id(),
            flags: context.flags(),
            timeout_ms: context.timeout_ms(),
            peer: context.peer().clone(),
            answer: RefCell::default(),
        };
        let request = Request::run(worker, call);
        let answer = request.exchange.answer.take().unwrap_or_else(|| Err(failure()));
        request.count(answer.as_ref().map_or_else(|error| error.code, |_| 0), answer.as_ref().map_or(0, Vec::len));
        answer.map(|bytes| result.extend_from_slice(&bytes))
    });
    Embedded::new(config, handler)
}

/// The cause is in the log, and not for the client.
fn failure() -> CallError {
    CallError::new(code::INTERNAL, "the script failed")
}

impl Exchange for Call {
    const PROTOCOL: Protocol = Protocol::Rpc;

    fn prepare(&self, cx: &Context) -> Result<()> {
        let mut server = request::server_variables(cx);
        put(&mut server, php_str!(b"RPC_REQUEST_ID"), self.query_id);
        put(&mut server, php_str!(b"RPC_ACTOR_ID"), self.actor_id);
        put(&mut server, php_str!(b"RPC_EXTRA_FLAGS"), i64::from(self.flags));
        if let Some(timeout) = self.timeout_ms {
            put(&mut server, php_str!(b"RPC_EXTRA_CUSTOM_TIMEOUT_MS"), i64::from(timeout));
        }
        if let Address::Ip(peer) = self.peer {
            put(&mut server, php_str!(b"REMOTE_ADDR"), peer.ip().to_canonical().to_string());
            put(&mut server, php_str!(b"RPC_REMOTE_PORT"), i64::from(peer.port()));
        }
        set_variable(cx, php_str!(b"_SERVER"), server);
        for name in
            [php_str!(b"_GET"), php_str!(b"_POST"), php_str!(b"_COOKIE"), php_str!(b"_FILES"), php_str!(b"_REQUEST")]
        {
            set_variable(cx, name, Arr::new());
        }
        buffer::read_from(cx, &self.bytes);
        Ok(())
    }

    fn write(&self, _: &Context, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn finish(&self, cx: &Context, _: Vec<u8>) {
        let silence = || CallError::new(code::INTERNAL, "the script stored no response");
        self.answer.borrow_mut().get_or_insert_with(|| Err(if cx.has_failed() { failure() } else { silence() }));
    }

    fn input(&self) -> &[u8] {
        &self.bytes
    }

    fn describe(&self, line: Line) -> Line {
        let tag = self.bytes.first_chunk().map_or(0, |tag| u32::from_le_bytes(*tag));
        line.text("function", format!("{tag:08x}"))
            .number("query_id", self.query_id)
            .text("client", self.peer.to_string())
    }
}

fn request(cx: &Context) -> Result<&Request<Call>> {
    cx.host_as().ok_or_else(|| cx.error(format_args!("{}(): This is not an RPC request", cx.function_name())))
}

/// The first answer counts, and this tells if it is the first. It is sent as soon as the script waits or ends.
fn answer(cx: &Context, answer: std::result::Result<Vec<u8>, CallError>) -> Result<bool> {
    let request = request(cx)?;
    let is_first = !cx.state::<HasAnswered>().0.replace(true);
    request.exchange.answer.borrow_mut().get_or_insert(answer);
    tine_runtime::Host::finish(request, cx, Vec::new());
    Ok(is_first)
}

#[derive(Default)]
struct HasAnswered(std::cell::Cell<bool>);

/// Makes the request the input of the `fetch_` functions again.
///
/// @php __tine_rpc_server_rewind(): void
pub fn rewind(cx: &Context) -> Result<()> {
    request(cx).map(|request| buffer::read_from(cx, &request.exchange.bytes))
}

/// Answers with what the `store_` functions have written. False if there has been an answer.
///
/// @php store_finish(): bool
pub fn store_finish(cx: &Context) -> Result<bool> {
    answer(cx, Ok(buffer::take_stored(cx)))
}

/// Answers with an error, and ends the script.
///
/// @php store_error(int $error_code, string $error_text): bool
/// @effects user
pub fn store_error(cx: &Context, code: i64, text: &Str) -> Result<bool> {
    let code = code.try_into().map_err(|_| cx.argument_error("ValueError", 1, "must fit 32 bits"))?;
    answer(cx, Err(CallError::new(code, text.lossy())))?;
    Err(cx.exit(&Value::int(0)))
}
