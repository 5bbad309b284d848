//! Queries and their replies.

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind};
use std::rc::Rc;
use std::time::Duration;

use bytes::{BufMut, BytesMut};
use postgres_protocol::message::frontend;
use tine_pdo::driver::{Column, InsertIds, Name, Parameter};
use tine_pdo::error::{Outcome, SqlError};
use tine_pdo::placeholders::{Charset, Dialect, Template};
use tine_pdo::remote::{Answer, Prepared, Remote, Reply, Rows, Server, Status};
use tine_pdo::target::{Target, seconds};
use tine_pdo::wire::{Fields, Wire, garbage, integer};
use tine_runtime::{Arr, Context, Value};

use crate::login::{self, Route};
use crate::notice::{FATAL_ERROR, Notice};
use crate::settings::Settings;
use crate::{extras, values};

pub const HUNG_UP: &str = "server closed the connection unexpectedly\n\tThis probably means the server terminated \
                           abnormally\n\tbefore or while processing the request.";
const MOST_PARAMETERS: usize = u16::MAX as usize;
const LONGEST_MESSAGE: usize = 1 << 30;
/// For the kinds of message that carry no user data.
const LONGEST_SHORT_MESSAGE: usize = 30_000;

pub struct Notification {
    pub pid: i32,
    pub channel: Vec<u8>,
    pub payload: Vec<u8>,
}

pub struct Session {
    wire: Wire,
    out: BytesMut,
    pub route: Route,
    /// The process id, and the key for cancelling.
    pub backend: (i32, i32),
    /// `I` when idle, `T` in a transaction, `E` in one that has failed.
    state: u8,
    dialect: Dialect,
    pub parameters: HashMap<Vec<u8>, Vec<u8>>,
    pub notifications: VecDeque<Notification>,
    /// Kept only while PHP code listens.
    pub notices: Option<Vec<Vec<u8>>>,
    /// What `COPY FROM STDIN` is to read, and what `COPY TO STDOUT` has written.
    pub copy_input: Option<Vec<u8>>,
    pub copy_output: Option<Vec<Vec<u8>>>,
    unused: Rc<RefCell<Vec<u32>>>,
    last_statement: u32,
    /// A cancellation has failed the transaction, which its other users have not been told.
    is_spoilt: bool,
    fork: i64,
    has_inserted: bool,
    insert_ids: InsertIds,
}

#[inline]
pub fn read_message(wire: &mut Wire) -> io::Result<(u8, &[u8])> {
    let [kind, length @ ..] = wire.take_array::<5>()?;
    let longest = if b"DTtENAd".contains(&kind) { LONGEST_MESSAGE } else { LONGEST_SHORT_MESSAGE };
    let length = (u32::from_be_bytes(length) as usize).checked_sub(4).filter(|length| *length <= longest);
    Ok((kind, wire.take(length.filter(|_| b"DTtENAdRKSZCIGHcn123".contains(&kind)).ok_or_else(garbage)?)?))
}

/// The protocol crate takes only UTF-8, and SQL may be in any encoding.
fn write_message(out: &mut BytesMut, kind: u8, body: impl FnOnce(&mut BytesMut)) {
    let start = out.len() + 1;
    out.put_slice(&[kind, 0, 0, 0, 0]);
    body(out);
    let length = (out.len() - start) as u32;
    out[start..start + 4].copy_from_slice(&length.to_be_bytes());
}

fn put_text(out: &mut BytesMut, text: &[u8]) {
    out.put_slice(text);
    out.put_u8(0);
}

fn statement_name(id: u32) -> String {
    format!("pdo_stmt_{id:08x}")
}

fn unsendable(sql: &[u8], values: &[Parameter]) -> Option<SqlError> {
    let (state, message) = match () {
        _ if sql.contains(&0) => ("22021", "the SQL has a zero byte, which PostgreSQL does not take"),
        _ if values.len() > MOST_PARAMETERS => ("HY000", "number of parameters must be between 0 and 65535"),
        _ if sql.len() + values.iter().map(|value| values::text(value).len()).sum::<usize>() > LONGEST_MESSAGE => {
            ("54000", "the query is longer than the 1 GB that PostgreSQL takes")
        }
        _ => return None,
    };
    Some(SqlError::new(state, FATAL_ERROR, message))
}

fn columns(body: &[u8]) -> io::Result<Rc<[Column]>> {
    let mut fields = Fields(body);
    let count = u16::from_be_bytes(fields.array()?);
    let column = |_| {
        let name = fields.terminated()?.to_vec();
        let (table, _, kind) = (fields.array()?, fields.take(2)?, u32::from_be_bytes(fields.array()?));
        let (length, precision) =
            (i16::from_be_bytes(fields.array()?).into(), i32::from_be_bytes(fields.array()?).into());
        fields.take(2)?;
        Ok(Column { name, kind, flags: u32::from_be_bytes(table), length, precision, ..Column::default() })
    };
    (0..count).map(column).collect()
}

impl Session {
    pub fn start(wire: Wire, route: Route) -> Answer<Session> {
        let mut session = Session {
            wire,
            out: BytesMut::new(),
            route,
            backend: (0, 0),
            state: b'I',
            dialect: Dialect::default(),
            parameters: HashMap::new(),
            notifications: VecDeque::new(),
            notices: None,
            copy_input: None,
            copy_output: None,
            unused: Rc::default(),
            last_statement: 0,
            is_spoilt: false,
            fork: 0,
            has_inserted: false,
            insert_ids: InsertIds::default(),
        };
        match session.converse(b"", None, &mut false) {
            Ok(reply) => Ok(reply.first().map(|_| session)),
            Err(error) if error.kind() == ErrorKind::ConnectionAborted => Ok(Err(login::refusal(error.to_string()))),
            Err(error) => Err(error),
        }
    }

    /// Sends what is written, and reads until the server is ready again. Only the last result is kept.
    fn converse(&mut self, sql: &[u8], known: Option<Rc<[Column]>>, is_parsed: &mut bool) -> io::Result<Reply> {
        let is_extended = self.out.ends_with(b"S\0\0\0\x04");
        self.flush()?;
        let (mut rows, mut last, mut error) = (known.map(|columns| Rows::new(columns, false)), Rows::default(), None);
        loop {
            match read_message(&mut self.wire)? {
                (b'D', row) => rows.as_mut().ok_or_else(garbage)?.push(row),
                (b'T', body) => rows = Some(Rows::new(columns(body)?, false)),
                (b'C', body) => {
                    let tag = Fields(body).terminated()?;
                    last = rows.take().unwrap_or_default();
                    last.affected = tag.rsplit(|&byte| byte == b' ').next().and_then(integer).unwrap_or(0);
                    self.has_inserted |= tag.starts_with(b"INSERT");
                    if tag == b"ROLLBACK" && self.is_spoilt && sql.eq_ignore_ascii_case(b"COMMIT") {
                        let message = "the transaction was rolled back, since one of its queries was cancelled";
                        error = Some(SqlError::new("25P02", FATAL_ERROR, message));
                    }
                }
                (b'1', _) => *is_parsed = true,
                (b'2' | b'3' | b'n' | b'I' | b'H' | b'c', _) => {}
                (b'E', body) => match Notice::parse(body)? {
                    notice if notice.is_fatal() => return Err(farewell(&notice)),
                    notice => error = error.or(Some(notice.error(sql))),
                },
                (b'G', _) => self.feed_copy(is_extended)?,
                (b'd', line) => self.copy_output.iter_mut().for_each(|lines| lines.push(line.to_vec())),
                (b'Z', &[state @ (b'I' | b'T' | b'E')]) => {
                    self.state = state;
                    self.is_spoilt &= state == b'E';
                    return Ok(error.map_or_else(|| Reply { results: vec![last], error: None }, Reply::failed));
                }
                (kind, body) => {
                    let body = body.to_vec();
                    self.take_note(kind, &body)?;
                }
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let sent = self.wire.send(&self.out);
        if self.out.len() > 1 << 16 {
            self.out = BytesMut::new()
        } else {
            self.out.clear()
        }
        sent
    }

    fn feed_copy(&mut self, is_extended: bool) -> io::Result<()> {
        match self.copy_input.take() {
            Some(input) => {
                input.chunks(1 << 16).for_each(|chunk| write_message(&mut self.out, b'd', |out| out.put_slice(chunk)));
                frontend::copy_done(&mut self.out);
            }
            None => frontend::copy_fail("use copyFromArray() or copyFromFile()", &mut self.out)?,
        }
        // The server has skipped the first one.
        if is_extended {
            frontend::sync(&mut self.out);
        }
        self.flush()
    }

    /// The messages that can come at any time.
    fn take_note(&mut self, kind: u8, body: &[u8]) -> io::Result<()> {
        let mut fields = Fields(body);
        match kind {
            b'K' => self.backend = (i32::from_be_bytes(fields.array()?), i32::from_be_bytes(fields.array()?)),
            b'S' => {
                let (name, value) = (fields.terminated()?, fields.terminated()?);
                match name {
                    b"standard_conforming_strings" => self.dialect.backslash_escapes = value == b"off",
                    b"client_encoding" => self.dialect.charset = Charset::named(value),
                    _ => {}
                }
                self.parameters.insert(name.to_vec(), value.to_vec());
            }
            b'A' => self.notifications.push_back(Notification {
                pid: i32::from_be_bytes(fields.array()?),
                channel: fields.terminated()?.to_vec(),
                payload: fields.terminated()?.to_vec(),
            }),
            b'N' => self.notices.iter_mut().try_for_each(|notices| {
                Notice::parse(body).map(|notice| notices.push([&notice.text(b"", false)[..], b"\n"].concat()))
            })?,
            b'E' => return Err(farewell(&Notice::parse(body)?)),
            _ => return Err(garbage()),
        }
        Ok(())
    }

    /// Takes in what the server has sent unasked, waiting that long for a notification.
    pub fn listen(&mut self, patience: Duration) -> io::Result<()> {
        let deadline = std::time::Instant::now() + patience;
        while self.notifications.is_empty() {
            if !self.wire.is_readable() {
                let connection = &self.wire.connection;
                let arrival = || {
                    connection.io(tine_connections::Interest::Read, |_| match connection.is_readable() {
                        true => Ok(()),
                        false => Err(ErrorKind::WouldBlock.into()),
                    })
                };
                if patience.is_zero() || tine_fibers::with_deadline(deadline, arrival).is_err() {
                    break;
                }
            }
            let (kind, body) = read_message(&mut self.wire).map(|(kind, body)| (kind, body.to_vec()))?;
            self.take_note(kind, &body)?;
        }
        Ok(())
    }

    /// The values of a query's first row.
    pub fn ask(&mut self, sql: &str, parameters: &[&[u8]]) -> Answer<Vec<Vec<u8>>> {
        let parameters = Vec::from_iter(parameters.iter().map(|text| Parameter::Text(text.to_vec())));
        self.write_parse("", sql.as_bytes(), &vec![0; parameters.len()]);
        self.write_execute("", &parameters, true)?;
        match self.converse(sql.as_bytes(), None, &mut false)?.first() {
            Ok(rows) => rows.get(0).map_or(Ok(Vec::new()), values::texts).map(Ok),
            Err(error) => Ok(Err(error)),
        }
    }

    fn write_parse(&mut self, name: &str, sql: &[u8], types: &[u32]) {
        write_message(&mut self.out, b'P', |out| {
            put_text(out, name.as_bytes());
            put_text(out, sql);
            out.put_u16(types.len() as u16);
            types.iter().for_each(|kind| out.put_u32(*kind));
        });
    }

    fn write_execute(&mut self, name: &str, parameters: &[Parameter], describes: bool) -> io::Result<()> {
        write_message(&mut self.out, b'B', |out| {
            put_text(out, b"");
            put_text(out, name.as_bytes());
            out.put_u16(parameters.len() as u16);
            parameters.iter().for_each(|value| out.put_u16(matches!(value, Parameter::Blob(_)).into()));
            out.put_u16(parameters.len() as u16);
            for value in parameters {
                let text = values::text(value);
                out.put_i32(if *value == Parameter::Null { -1 } else { text.len() as i32 });
                out.put_slice(&text);
            }
            out.put_u16(0);
        });
        if describes {
            frontend::describe(b'P', "", &mut self.out)?;
        }
        frontend::execute("", 0, &mut self.out)?;
        frontend::sync(&mut self.out);
        Ok(())
    }

    /// `lastval()`, without failing a transaction if there is none.
    fn peek_last_value(&mut self) -> io::Result<Option<i64>> {
        let in_transaction = self.state == b'T';
        if in_transaction {
            self.query(b"SAVEPOINT pdo_lastval")?;
        }
        let found = self.ask("SELECT LASTVAL()", &[])?;
        if in_transaction {
            self.query(b"ROLLBACK TO pdo_lastval; RELEASE pdo_lastval")?;
        }
        Ok(found.ok().and_then(|row| integer(row.first()?)))
    }
}

fn farewell(notice: &Notice) -> io::Error {
    io::Error::new(ErrorKind::ConnectionAborted, String::from_utf8_lossy(&notice.text(b"", true)).into_owned())
}

impl Drop for Session {
    fn drop(&mut self) {
        self.out.clear();
        frontend::terminate(&mut self.out);
        self.wire.say_goodbye(&self.out);
    }
}

impl Server for Session {
    const HAS_ROWSETS: bool = false;
    const PREPARE: Option<fn(&mut Self, &Prepared) -> Answer<()>> = None;

    fn connect(target: &Rc<Target>) -> Answer<Session> {
        login::connect(target)
    }

    fn connect_timeout(target: &Target) -> Option<Duration> {
        target.timeout().or_else(|| seconds(Settings::of(target).ok()?.text("connect_timeout")?))
    }

    fn unreachable(_: &Target, error: &io::Error) -> SqlError {
        login::refusal(error.to_string())
    }

    fn lost(cause: Option<&io::Error>) -> SqlError {
        let message = cause.map_or("no connection to the server".into(), |error| match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => HUNG_UP.into(),
            ErrorKind::ConnectionAborted => format!("{error}\n{HUNG_UP}"),
            _ => format!("could not receive data from server: {}", tine_connections::reason(error)),
        });
        SqlError::new("HY000", FATAL_ERROR, message)
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.wire
    }

    fn status(&self) -> Status {
        Status { in_transaction: self.state != b'I', dialect: self.dialect }
    }

    fn query(&mut self, sql: &[u8]) -> io::Result<Reply> {
        if let Some(error) = unsendable(sql, &[]) {
            return Ok(Reply::failed(error));
        }
        write_message(&mut self.out, b'Q', |out| put_text(out, sql));
        self.converse(sql, None, &mut false)
    }

    fn placeholder(slot: usize, out: &mut Vec<u8>) {
        out.extend(format!("${}", slot + 1).bytes());
    }

    /// One round trip each time. A statement gets a name only when it runs again, since most never do.
    fn execute(&mut self, statement: &Prepared, _: &Template, values: Vec<Option<Parameter>>) -> io::Result<Reply> {
        let values = Vec::from_iter(values.into_iter().map_while(|value| value));
        if let Some(error) = unsendable(&statement.sql, &values) {
            return Ok(Reply::failed(error));
        }
        for id in self.unused.take() {
            frontend::close(b'S', &statement_name(id), &mut self.out)?;
        }
        let types = Vec::from_iter(values.iter().map(values::declared_type));
        let has_run = statement.memo.replace(Some(types.clone())).is_some_and(|former| former == types);
        if !has_run {
            self.unused.borrow_mut().extend(statement.id.take());
        }
        let (known, mut is_parsed) = (statement.id.get(), false);
        let id = known.or((has_run && !statement.is_transient).then(|| {
            self.last_statement = self.last_statement.wrapping_add(u32::from(known.is_none()));
            self.last_statement
        }));
        let name = id.map(statement_name).unwrap_or_default();
        if known.is_none() {
            self.write_parse(&name, &statement.sql, &types);
        }
        // The server refuses to change the columns of a named statement.
        let columns = statement.columns.take().filter(|_| known.is_some());
        self.write_execute(&name, &values, columns.is_none())?;
        let reply = self.converse(&statement.sql, columns, &mut is_parsed)?;
        statement.id.set(id.filter(|_| is_parsed || known.is_some()));
        statement.columns.replace(reply.results.first().map(|rows| rows.columns.clone()));
        Ok(reply)
    }

    fn unused(&self) -> Rc<RefCell<Vec<u32>>> {
        self.unused.clone()
    }

    fn undefined(name: &Name) -> SqlError {
        match name {
            Name::Named(name) => SqlError::new("HY093", 0, name.clone()),
            Name::Position(_) => SqlError::new("HY093", 0, "parameter was not defined"),
        }
    }

    fn canceller(&self) -> Rc<dyn Fn()> {
        let (route, mut request) = (self.route.clone(), BytesMut::new());
        frontend::cancel_request(self.backend.0, self.backend.1, &mut request);
        // The server hangs up once it has passed the request on.
        Rc::new(move || {
            _ = route.clone().open(true).and_then(|mut wire| wire.send(&request).and_then(|()| wire.take_array::<1>()))
        })
    }

    fn after_cancelling(&mut self) -> io::Result<()> {
        self.is_spoilt = self.state == b'E';
        Ok(())
    }

    fn reset(&mut self) -> Answer<()> {
        let reply = self.query(b"DISCARD ALL")?;
        self.unused.take();
        self.notifications.clear();
        (self.notices, self.has_inserted, self.insert_ids) = Default::default();
        Ok(reply.first().map(drop))
    }

    /// Saves a fork's insert id before another can overwrite it.
    fn serve(&mut self, fork: i64) -> io::Result<()> {
        if self.has_inserted && fork == self.fork {
            self.insert_ids.forget(fork);
        } else if std::mem::take(&mut self.has_inserted)
            && let Some(id) = self.peek_last_value()?
        {
            self.insert_ids.set(self.fork, id);
        }
        self.fork = fork;
        Ok(())
    }

    fn last_insert_id(&mut self, sequence: Option<&[u8]>) -> Answer<Vec<u8>> {
        let saved = self.insert_ids.get(self.fork);
        let is_overtaken = saved.is_some() && saved != self.peek_last_value()?;
        let row = match (saved.filter(|_| is_overtaken), sequence) {
            (Some(id), None) => return Ok(Ok(id.to_string().into())),
            (Some(_), Some(_)) => {
                let message = "another fork has inserted since; leave out the sequence's name, or use RETURNING";
                return Ok(Err(SqlError::own("55000", message)));
            }
            (None, None) => self.ask("SELECT LASTVAL()", &[])?,
            (None, Some(name)) => self.ask("SELECT CURRVAL($1)", &[name])?,
        };
        Ok(row.map(|row| row.concat()))
    }

    fn literal(value: &Parameter, dialect: Dialect, _: bool, out: &mut Vec<u8>) -> Result<(), SqlError> {
        values::literal(value, dialect, out)
    }

    fn quote(text: &[u8], is_binary: bool, dialect: Dialect) -> Result<Vec<u8>, SqlError> {
        let (value, mut out) = (if is_binary { Parameter::Blob } else { Parameter::Text }(text.to_vec()), Vec::new());
        values::literal(&value, dialect, &mut out).map(|()| out)
    }

    fn decode(cx: &Context, rows: &Rows, row: &[u8]) -> Outcome<Arr> {
        values::decode(cx, &rows.columns, row)
    }

    fn describe(remote: &Remote<Self>, cx: &Context, column: &Column) -> Outcome<Arr> {
        extras::describe(remote, cx, column)
    }

    fn call(remote: &Remote<Self>, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value> {
        extras::call(remote, cx, name, arguments)
    }
}
