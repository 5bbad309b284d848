//! HTTP/1.1: a fork for each connection, which reads a request, runs the script, and writes the response.

pub mod chunked;
mod connection;
pub(crate) mod exchange;
pub mod head;
mod response;
mod variables;

use std::io;
use std::rc::Rc;

use http::StatusCode;
use tine_rpc_server::Accepted;

use self::connection::{Connection, Input};
use self::exchange::Http;
use self::head::Head;
use crate::config::Protocol;
use crate::request::Request;
use crate::worker::Worker;

pub(crate) fn start_connection(worker: &'static Worker, protocol: Protocol, accepted: Accepted) -> io::Result<()> {
    // It fails only if the client has gone.
    let Ok(connection) = Connection::new(worker, accepted).map(Rc::new) else { return Ok(()) };
    tine_fibers::Builder::new().name("HTTP connection").fork(move || {
        let mut input = Input::default();
        let refusal = match protocol {
            Protocol::Http if worker.place.connections.get() as usize > worker.config.max_connections => {
                worker.place.overloads.add(1);
                Some(StatusCode::SERVICE_UNAVAILABLE)
            }
            _ => serve(protocol, &connection, &mut input).err().flatten(),
        };
        if let Some(status) = refusal {
            worker.place.count_answer(protocol, status.as_u16().into());
            _ = connection.send(&response::plain(status, &format!("{status}\n"), false), &[]);
        }
        connection.close(refusal.is_some() || input.has_more());
    })?;
    Ok(())
}

/// Why a connection ends: with the status to tell the client, unless that has gone or has nothing to ask.
type Refusal = Option<StatusCode>;

fn serve(protocol: Protocol, connection: &Rc<Connection>, input: &mut Input) -> Result<(), Refusal> {
    let (worker, mut head) = (connection.worker, Head::default());
    loop {
        input.read_head(connection, &mut head)?;
        if protocol == Protocol::Admin {
            return connection.send(&admin_page(worker, &head), &[]).map_err(|_| None);
        }
        if !worker.admits_request() {
            return Err(Some(StatusCode::SERVICE_UNAVAILABLE));
        }
        let body = input.read_body(connection, &head)?;
        // Others may have taken the room while the body arrived.
        if !body.bytes.is_empty() && !worker.admits_request() {
            return Err(Some(StatusCode::SERVICE_UNAVAILABLE));
        }
        let request = Request::run(worker, Http::new(connection.clone(), head, body));
        let sent = request.exchange.send_rest();
        request.count(request.exchange.status().into(), request.exchange.body_size());
        if !sent.is_ok_and(|keeps_alive| keeps_alive) {
            return Ok(());
        }
        head = Rc::into_inner(request).map(|request| request.exchange.head).unwrap_or_default();
    }
}

fn admin_page(worker: &Worker, head: &Head) -> Vec<u8> {
    let is_head = head.method() == b"HEAD";
    match head.path() {
        b"/health" if worker.place.running.get() as usize >= worker.config.max_requests => {
            response::plain(StatusCode::SERVICE_UNAVAILABLE, "overloaded\n", is_head)
        }
        b"/health" => response::plain(StatusCode::OK, "ok\n", is_head),
        b"/metrics" => response::plain(StatusCode::OK, &worker.metrics.render(), is_head),
        _ => response::plain(StatusCode::NOT_FOUND, "there are /health and /metrics\n", is_head),
    }
}
