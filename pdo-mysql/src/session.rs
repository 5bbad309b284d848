//! Commands and their replies.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::rc::Rc;

use tine_connections::Unresolved;
use tine_pdo::driver::{Column, InsertIds, Name, Parameter, unknown_call};
use tine_pdo::error::{Outcome, SqlError};
use tine_pdo::placeholders::{Charset, Dialect, Template};
use tine_pdo::remote::{Answer, Manner, Prepared, Remote, Reply, Rows, Server, Status};
use tine_pdo::target::{ATTR_AUTOCOMMIT, ATTR_CONNECTION_STATUS, ATTR_SERVER_INFO, ATTR_SERVER_VERSION, Target};
use tine_pdo::wire::{Fields, Wire, garbage};
use tine_runtime::{Arr, Context, Str, Value};

use crate::login::{self, ATTR_INIT_COMMAND, Greeting, setting};
use crate::packets::{END, ERROR, OK, Packets, counted, farewell, number, server_error};
use crate::{quoting, values};

const QUIT: u8 = 1;
const INIT_DB: u8 = 2;
const QUERY: u8 = 3;
const STATISTICS: u8 = 9;
const PING: u8 = 14;
const STMT_PREPARE: u8 = 22;
const STMT_EXECUTE: u8 = 23;
const STMT_CLOSE: u8 = 25;
const RESET_CONNECTION: u8 = 31;

// The server's status.
const IN_TRANSACTION: u16 = 1;
const AUTOCOMMIT: u16 = 2;
const MORE_RESULTS: u16 = 8;
const NO_BACKSLASH_ESCAPES: u16 = 1 << 9;
const STATE_CHANGED: u16 = 1 << 14;

const UNSUPPORTED_STATEMENT: i64 = 1295;
/// After these the server hangs up: it shuts down, the packet is too large, or the connection was killed.
const FAREWELLS: [i64; 4] = [1053, 1153, 1927, 4031];

pub struct Session {
    packets: Packets,
    target: Rc<Target>,
    greeting: Greeting,
    flags: u16,
    charset: Charset,
    unused: Rc<RefCell<Vec<u32>>>,
    fork: i64,
    insert_id: i64,
    insert_ids: InsertIds,
}

impl Session {
    fn open(target: &Rc<Target>) -> Answer<Session> {
        let (packets, greeting, ok) = match login::log_in(target)? {
            Ok(admitted) => admitted,
            Err(error) => return Ok(Err(SqlError { state: "HY000".into(), ..error })),
        };
        let (flags, charset, unused, fork, insert_id, insert_ids) = Default::default();
        let target = target.clone();
        let mut session = Session { packets, target, greeting, flags, charset, unused, fork, insert_id, insert_ids };
        session.take_ok(&ok).map(|_| Ok(session))
    }

    /// Applies the DSN's charset and the options.
    fn set_up(&mut self, is_fresh: bool) -> Answer<()> {
        let (target, mut commands) = (self.target.clone(), Vec::new());
        let charset = setting(&target, "charset").filter(|name| !name.is_empty());
        if let Some(name) = charset.filter(|name| !(is_fresh && name.eq_ignore_ascii_case(b"utf8mb4"))) {
            if !name.iter().all(u8::is_ascii_alphanumeric) {
                return Ok(Err(SqlError::new("HY000", 2019, "Unknown character set")));
            }
            // The collation that logging in gives, which is not MySQL 8's default.
            let collation =
                if name.eq_ignore_ascii_case(b"utf8mb4") { &b" COLLATE utf8mb4_general_ci"[..] } else { b"" };
            commands.push([b"SET NAMES ", name, collation].concat());
            self.charset = Charset::named(name);
        }
        commands.extend(target.option(ATTR_INIT_COMMAND).filter(|sql| !sql.is_empty()).map(Vec::from));
        let autocommits = target.flag(ATTR_AUTOCOMMIT) != Some(false);
        if !autocommits || self.flags & AUTOCOMMIT == 0 {
            commands.push(format!("SET AUTOCOMMIT={}", u8::from(autocommits)).into());
        }
        for sql in commands {
            if let Some(error) = self.query(&sql)?.error {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    }

    fn send(&mut self, command: u8, body: &[u8]) -> io::Result<()> {
        let mut out = Vec::with_capacity(body.len() + 5);
        // These get no reply.
        for id in self.unused.take() {
            self.packets.frame_command(&[&[STMT_CLOSE], &id.to_le_bytes()], &mut out);
        }
        self.packets.frame_command(&[&[command], body], &mut out);
        self.packets.wire.send(&out)
    }

    fn command(&mut self, command: u8, body: &[u8]) -> io::Result<Reply> {
        self.send(command, body)?;
        let mut reply = Reply::default();
        loop {
            match self.read_result(command == STMT_EXECUTE)? {
                Ok(rows) => reply.results.push(rows),
                Err(error) if error.code.is_some_and(|code| FAREWELLS.contains(&code)) => return Err(farewell(error)),
                Err(error) => {
                    // An error carries no status, although a deadlock, for one, ends the transaction.
                    if command != PING && self.flags & (IN_TRANSACTION | AUTOCOMMIT) != AUTOCOMMIT {
                        self.send(PING, b"")?;
                        _ = self.read_result(false)?;
                    }
                    return Ok(Reply { error: Some(error), ..reply });
                }
            }
            if self.flags & MORE_RESULTS == 0 {
                return Ok(reply);
            }
        }
    }

    fn read_result(&mut self, is_binary: bool) -> Answer<Rows> {
        let head = self.packets.read()?.into_owned();
        let count = match &head[..] {
            [OK, ..] => return self.take_ok(&head).map(Ok),
            [ERROR, ..] => return server_error(&head).map(Err),
            _ => number(&mut Fields(&head))?,
        };
        let mut rows = Rows::new(self.read_columns(count)?, is_binary);
        loop {
            match &*self.packets.read()? {
                &[END, _, _, low, high] => {
                    self.flags = u16::from_le_bytes([low, high]);
                    rows.affected = rows.count() as i64;
                    return Ok(Ok(rows));
                }
                message @ [ERROR, ..] => return server_error(message).map(Err),
                row => rows.push(row),
            }
        }
    }

    fn read_columns(&mut self, count: u64) -> io::Result<Rc<[Column]>> {
        let columns = (0..count).map(|_| values::column(&self.packets.read()?)).collect::<io::Result<Vec<_>>>()?;
        if count == 0 || self.packets.read()?.starts_with(&[END]) { Ok(columns.into()) } else { Err(garbage()) }
    }

    fn take_ok(&mut self, message: &[u8]) -> io::Result<Rows> {
        let (mut fields, mut rows) = (Fields(&message[1..]), Rows::default());
        rows.affected = number(&mut fields)? as i64;
        rows.insert_id = number(&mut fields)? as i64;
        self.flags = u16::from_le_bytes(fields.array()?);
        if self.flags & STATE_CHANGED != 0
            && let Ok(changes) = fields.take(2).and_then(|_| counted(&mut fields)).and_then(|_| counted(&mut fields))
        {
            let mut changes = Fields(changes);
            while let Ok(kind) = changes.byte() {
                let mut change = Fields(counted(&mut changes)?);
                if kind == 0 && counted(&mut change)? == b"character_set_client" {
                    self.charset = Charset::named(counted(&mut change)?);
                }
            }
        }
        Ok(rows)
    }

    fn run(&mut self, command: u8, body: &[u8]) -> io::Result<Reply> {
        let reply = self.command(command, body)?;
        if let Some(rows) = reply.results.first() {
            self.insert_id = rows.insert_id;
            self.insert_ids.set(self.fork, rows.insert_id);
        }
        Ok(reply)
    }

    fn prepare(&mut self, statement: &Prepared) -> Answer<()> {
        self.send(STMT_PREPARE, &statement.sql)?;
        let head = self.packets.read()?;
        if head.starts_with(&[ERROR]) {
            let error = server_error(&head)?;
            return Ok(if error.code == Some(UNSUPPORTED_STATEMENT) { Ok(()) } else { Err(error) });
        }
        let [OK, a, b, c, d, e, f, g, h] = Fields(&head).array()? else { return Err(garbage()) };
        statement.id.set(Some(u32::from_le_bytes([a, b, c, d])));
        let [columns, parameters] = [[e, f], [g, h]].map(u16::from_le_bytes);
        statement.memo.replace(Some(vec![parameters.into()]));
        self.read_columns(parameters.into())?;
        self.read_columns(columns.into()).map(|_| Ok(()))
    }

    fn attribute(&mut self, attribute: i64) -> io::Result<Vec<u8>> {
        Ok(match attribute {
            ATTR_SERVER_VERSION => self.greeting.version.clone(),
            ATTR_SERVER_INFO => self.send(STATISTICS, b"").and_then(|()| self.packets.read())?.into_owned(),
            _ if login::socket(&self.target).is_some() => b"Localhost via UNIX socket".into(),
            _ => format!("{} via TCP/IP", login::host(&self.target)).into(),
        })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.packets.wire.say_goodbye(&[1, 0, 0, 0, QUIT]);
    }
}

impl Server for Session {
    const HAS_ROWSETS: bool = true;
    const PREPARE: Option<fn(&mut Self, &Prepared) -> Answer<()>> = Some(Session::prepare);

    fn connect(target: &Rc<Target>) -> Answer<Session> {
        match Session::open(target)? {
            Ok(mut session) => Ok(session.set_up(true)?.map(|()| session)),
            refused => Ok(refused),
        }
    }

    fn unreachable(target: &Target, error: &io::Error) -> SqlError {
        let message = match Unresolved::of(error) {
            Some(cause) => format!("php_network_getaddresses: getaddrinfo for {} failed: {cause}", login::host(target)),
            None if matches!(error.kind(), ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset) => {
                return Self::lost(None);
            }
            None => tine_connections::reason(error),
        };
        SqlError::new("HY000", 2002, message)
    }

    fn lost(cause: Option<&io::Error>) -> SqlError {
        let is_telling = |error: &&io::Error| {
            matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::TimedOut | ErrorKind::ConnectionAborted)
        };
        let detail =
            cause.filter(is_telling).map_or(String::new(), |error| format!(" ({})", tine_connections::reason(error)));
        SqlError::new("HY000", 2006, format!("MySQL server has gone away{detail}"))
    }

    fn wire(&mut self) -> &mut Wire {
        &mut self.packets.wire
    }

    fn status(&self) -> Status {
        let backslash_escapes = self.flags & NO_BACKSLASH_ESCAPES == 0;
        let dialect = Dialect { is_mysql: true, backslash_escapes, charset: self.charset };
        Status { in_transaction: self.flags & IN_TRANSACTION != 0, dialect }
    }

    fn query(&mut self, sql: &[u8]) -> io::Result<Reply> {
        self.run(QUERY, sql)
    }

    fn placeholder(_: usize, out: &mut Vec<u8>) {
        out.push(b'?');
    }

    fn execute(
        &mut self,
        statement: &Prepared,
        template: &Template,
        values: Vec<Option<Parameter>>,
    ) -> io::Result<Reply> {
        let values: Option<Vec<_>> = template.uses().map(|slot| values[slot].as_ref()).collect();
        let is_expected = |values: &Vec<_>| statement.memo.borrow().as_deref() == Some(&[values.len() as u32]);
        let (Some(id), Some(values)) = (statement.id.get(), values.filter(is_expected)) else {
            return Ok(Reply::failed(SqlError::new("HY093", 0, "")));
        };
        // No cursor, and one iteration.
        let mut body = [&id.to_le_bytes()[..], &[0, 1, 0, 0, 0]].concat();
        values::encode(&values, &mut body);
        self.run(STMT_EXECUTE, &body)
    }

    fn unused(&self) -> Rc<RefCell<Vec<u32>>> {
        self.unused.clone()
    }

    fn undefined(name: &Name) -> SqlError {
        match name {
            Name::Named(_) => SqlError::own("HY093", "parameter was not defined"),
            Name::Position(_) => SqlError::new("HY093", 0, ""),
        }
    }

    fn canceller(&self) -> Rc<dyn Fn()> {
        let (target, sql) = (self.target.clone(), format!("KILL QUERY {}", self.greeting.id));
        Rc::new(move || {
            if let Ok(Ok(mut session)) = Session::open(&target) {
                _ = session.query(sql.as_bytes());
            }
        })
    }

    /// A kill that came too late is spent on this.
    fn after_cancelling(&mut self) -> io::Result<()> {
        self.command(QUERY, b"DO 0").map(drop)
    }

    fn reset(&mut self) -> Answer<()> {
        let target = self.target.clone();
        let database = setting(&target, "dbname").filter(|name| !name.is_empty());
        for (command, body) in [(RESET_CONNECTION, &b""[..])].into_iter().chain(database.map(|name| (INIT_DB, name))) {
            if let Some(error) = self.command(command, body)?.error {
                return Ok(Err(error));
            }
        }
        (self.insert_id, self.insert_ids, self.charset) = Default::default();
        self.set_up(false)
    }

    fn serve(&mut self, fork: i64) -> io::Result<()> {
        self.fork = fork;
        Ok(())
    }

    fn last_insert_id(&mut self, _: Option<&[u8]>) -> Answer<Vec<u8>> {
        Ok(Ok((self.insert_ids.get(self.fork).unwrap_or(self.insert_id) as u64).to_string().into()))
    }

    fn literal(value: &Parameter, dialect: Dialect, is_certain: bool, out: &mut Vec<u8>) -> Result<(), SqlError> {
        quoting::literal(value, dialect.backslash_escapes, is_certain, out);
        Ok(())
    }

    fn quote(text: &[u8], is_binary: bool, dialect: Dialect) -> Result<Vec<u8>, SqlError> {
        let mut out = if is_binary { b"_binary".to_vec() } else { Vec::new() };
        quoting::quote(text, dialect.backslash_escapes, &mut out);
        Ok(out)
    }

    fn decode(_: &Context, rows: &Rows, row: &[u8]) -> Outcome<Arr> {
        let values = if rows.is_binary {
            values::decode_binary(&rows.columns, row)
        } else {
            values::decode_text(&rows.columns, row)
        };
        Ok(values.map_err(|_| SqlError::new("HY000", 2027, "Malformed packet"))?)
    }

    fn describe(_: &Remote<Self>, _: &Context, column: &Column) -> Outcome<Arr> {
        Ok(values::describe(column))
    }

    fn call(remote: &Remote<Self>, cx: &Context, name: &[u8], arguments: &[Value]) -> Outcome<Value> {
        Ok(match (name, arguments.first().and_then(Value::as_int)) {
            (b"get", Some(attribute @ (ATTR_SERVER_VERSION | ATTR_SERVER_INFO | ATTR_CONNECTION_STATUS))) => {
                Str::new(&remote.exchange(cx, Manner::Finished, move |it| it.attribute(attribute).map(Ok))?).into()
            }
            (b"get", Some(ATTR_AUTOCOMMIT)) => {
                remote.exchange(cx, Manner::Finished, |it| Ok(Ok(it.flags & AUTOCOMMIT != 0)))?.into()
            }
            (b"set", Some(ATTR_AUTOCOMMIT)) => {
                let sql = format!("SET AUTOCOMMIT={}", u8::from(tine_runtime::convert::to_bool(&arguments[1])));
                remote.run(cx, sql.into()).map(|_| Value::TRUE)?
            }
            (b"getWarningCount", _) => {
                let rows = remote
                    .exchange(cx, Manner::Finished, |it| Ok(it.command(QUERY, b"SELECT @@warning_count")?.first()))?;
                Self::decode(cx, &rows, rows.get(0).unwrap_or_default())?.pop().into()
            }
            _ => return Err(unknown_call(name).into()),
        })
    }
}
