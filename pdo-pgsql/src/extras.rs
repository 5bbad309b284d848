//! Attributes, column details, and the methods of `Pdo\Pgsql`.

use std::time::{Duration, Instant};

use tine_pdo::driver::{Column, unknown_call};
use tine_pdo::error::Outcome;
use tine_pdo::remote::{Manner, Remote, Server};
use tine_pdo::target::{ATTR_CONNECTION_STATUS, ATTR_SERVER_INFO, ATTR_SERVER_VERSION};
use tine_runtime::{Arr, Context, Str, Value};

use crate::session::Session;
use crate::values;

/// A wait for a notification lets other forks use the connection this often.
const LISTENING_TURN: Duration = Duration::from_millis(20);

pub fn describe(remote: &Remote<Session>, cx: &Context, column: &Column) -> Outcome<Arr> {
    const NAMES: &str = "SELECT (SELECT relname FROM pg_catalog.pg_class WHERE oid = $1), \
                         (SELECT typname FROM pg_catalog.pg_type WHERE oid = $2)";
    let [table, kind] = [column.flags, column.kind].map(|oid| oid.to_string());
    let names = remote.exchange(cx, Manner::Finished, move |it| it.ask(NAMES, &[table.as_bytes(), kind.as_bytes()]))?;
    let mut meta = Arr::new();
    meta.put("pgsql:oid", i64::from(column.kind));
    meta.put("pgsql:table_oid", i64::from(column.flags));
    for (key, name) in ["table", "native_type"].into_iter().zip(names).filter(|(_, name)| !name.is_empty()) {
        meta.put(key, Str::new(&name));
    }
    meta.put("pdo_type", values::pdo_type(column.kind));
    Ok(meta)
}

pub fn call(remote: &Remote<Session>, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value> {
    let text = |index: usize| arguments.get(index).and_then(Value::as_str).map_or(Vec::new(), |text| text.to_vec());
    let number = arguments.first().and_then(Value::as_int).unwrap_or_default();
    let strings = |lines: Vec<Vec<u8>>| Value::from(Arr::from_iter(lines.iter().map(|line| Str::new(line))));
    Ok(match (name, number) {
        (b"get", ATTR_SERVER_VERSION) => Str::from(look(remote, cx, |it| parameter(it, "server_version"))?).into(),
        (b"get", ATTR_SERVER_INFO) => Str::from(look(remote, cx, information)?).into(),
        (b"get", ATTR_CONNECTION_STATUS) => match remote.run(cx, Vec::new()) {
            Ok(_) => "Connection OK; waiting to send.".into(),
            Err(tine_pdo::error::Failure::Sql(_)) => "Bad connection.".into(),
            Err(thrown) => return Err(thrown),
        },
        (b"getPid", _) => i64::from(look(remote, cx, |it| it.backend.0)?).into(),
        (b"getNotify", _) => notification(remote, cx, Duration::from_millis(number as u64))?,
        (b"takeNotices", _) => {
            let listens = arguments[0].is_true();
            strings(
                look(remote, cx, move |it| std::mem::replace(&mut it.notices, listens.then(Vec::new)))?
                    .unwrap_or_default(),
            )
        }
        (b"escapeIdentifier", _) => {
            let mut quoted = Vec::new();
            values::enclose(&text(0), b'"', &mut quoted);
            Str::new(&quoted).into()
        }
        (b"copy", _) => {
            let (sql, input) = (text(0), text(1));
            strings(remote.exchange(cx, Manner::Cancelled, move |it| {
                (it.copy_input, it.copy_output) = (Some(input), Some(Vec::new()));
                let reply = it.query(&sql)?;
                it.copy_input = None;
                let lines = it.copy_output.take().unwrap_or_default();
                Ok(reply.first().map(|_| lines))
            })?)
        }
        _ => return Err(unknown_call(name).into()),
    })
}

fn look<T: 'static>(
    remote: &Remote<Session>,
    cx: &Context,
    read: impl FnOnce(&mut Session) -> T + 'static,
) -> Outcome<T> {
    remote.exchange(cx, Manner::Finished, |session| Ok(Ok(read(session))))
}

fn parameter(session: &Session, name: &str) -> String {
    session.parameters.get(name.as_bytes()).map_or(String::new(), |value| String::from_utf8_lossy(value).into())
}

fn information(session: &mut Session) -> String {
    let [encoding, is_superuser, user, dates] =
        ["client_encoding", "is_superuser", "session_authorization", "DateStyle"].map(|name| parameter(session, name));
    format!(
        "PID: {}; Client Encoding: {encoding}; Is Superuser: {is_superuser}; Session Authorization: {user}; \
         Date Style: {dates}",
        session.backend.0
    )
}

/// The channel, process id and payload. One is taken off the queue only by an exchange that does not wait, so a fork
/// that is cancelled loses none.
fn notification(remote: &Remote<Session>, cx: &Context, patience: Duration) -> Outcome<Value> {
    let start = Instant::now();
    loop {
        let turn = patience.saturating_sub(start.elapsed()).min(LISTENING_TURN);
        remote.exchange(cx, Manner::Finished, move |session| session.listen(turn).map(Ok))?;
        if let Some(found) = look(remote, cx, |session| session.notifications.pop_front())? {
            let [channel, payload] = [found.channel, found.payload].map(|text| Str::new(&text).into());
            return Ok(Arr::list([channel, i64::from(found.pid).into(), payload]).into());
        }
        if start.elapsed() >= patience {
            return Ok(Value::FALSE);
        }
    }
}
