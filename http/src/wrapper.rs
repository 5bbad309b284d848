//! `http://` and `https://` as streams.

use std::cell::{Cell, RefCell};
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd};
use std::rc::Rc;
use std::time::Duration;

use tine_connections::{Connection, Dialer, reason};
use tine_runtime::convert::to_str;
use tine_runtime::library::files::contexts::context_argument;
use tine_runtime::library::files::describe;
use tine_runtime::library::files::device::{Device, Fault, Io, Request as Control};
use tine_runtime::library::files::stream::{Pace, Stream};
use tine_runtime::library::files::wrappers::{HttpWrapper, LAST_RESPONSE, Wrapper};
use tine_runtime::library::{failed, notice};
use tine_runtime::{Arr, Context, Key, Result, Str, Throw, Value};
use tine_sockets::crypto::{Handshake, report};
use tine_sockets::open::dial;
use tine_sockets::{Options, waiting};

use crate::request::{Headers, Request, basic, tunnel};
use crate::response::{Head, Reader};
use crate::url::{BadUrl, Url, split_scheme};

/// @php __tine_install_http(): void
pub fn install(cx: &Context) {
    _ = cx.state::<HttpWrapper>().0.set(Rc::new(Http));
}

struct Http;

impl Wrapper for Http {
    fn open(&self, cx: &Context, uri: &Str, mode: Option<&[u8]>, context: &Value) -> Io<Stream> {
        let mode = mode.ok_or_else(|| refusal("not implemented"))?;
        if mode.iter().any(|byte| b"awx+".contains(byte)) {
            return Err(refusal("HTTP wrapper does not support writeable connections"));
        }
        let mut lines = Vec::new();
        let outcome = fetch(cx, uri, context, &mut lines);
        let listed: Arr = lines.iter().map(|line| Str::new(line)).collect();
        LAST_RESPONSE.with(|last| last.record(lines));
        let (head, mut body) = outcome?;
        if head.status >= 400 && (Options { context, wrapper: "http" }).flag("ignore_errors") != Some(true) {
            return Err(refusal(format!("HTTP request failed! {}", String::from_utf8_lossy(head.status_line()))));
        }
        body.headers = listed.into();
        Ok(Stream::new(Rc::new(body), ["http", "tcp_socket/ssl"], Pace::Interactive, uri, mode))
    }
}

fn refusal(problem: impl Into<String>) -> Fault {
    io::Error::other(problem.into()).into()
}

/// One request, before the headers that go without saying are added.
struct Wish {
    url: Url,
    method: Str,
    headers: Headers,
    content: Str,
}

fn given_headers(cx: &Context, given: Option<Value>) -> Io<Headers> {
    let lines = match given.as_ref().map(|given| (given.as_arr(), given.as_str())) {
        Some((Some(list), _)) => list.values().map(|line| to_str(cx, line)).collect::<Result<Vec<_>>>()?,
        Some((_, Some(text))) => text.trim_ascii().split(|&byte| byte == b'\n').map(Str::new).collect(),
        _ => Vec::new(),
    };
    let lines: Vec<_> = lines.iter().map(|line| line.trim_ascii_end().to_vec()).collect();
    if lines.len() > 1 && lines.iter().any(Vec::is_empty) && given.is_some_and(|given| given.is_str()) {
        return Err(refusal("The header option holds an empty line"));
    }
    let headers = Headers(lines.into_iter().filter(|line| !line.is_empty()).collect());
    if headers.has("Transfer-Encoding") {
        Err(refusal("Tine does not support Transfer-Encoding here"))
    } else {
        Ok(headers)
    }
}

/// Follows redirections, and collects the lines of each head.
fn fetch(cx: &Context, uri: &[u8], context: &Value, lines: &mut Vec<Vec<u8>>) -> Io<(Head, Body)> {
    let http = Options { context, wrapper: "http" };
    let mut wish = Wish {
        url: Url::parse(uri).map_err(|_| refusal("The URL is malformed"))?,
        method: http.text(cx, "method")?.filter(|method| !method.is_empty()).unwrap_or_else(|| "GET".into()),
        headers: given_headers(cx, http.get("header"))?,
        content: http.text(cx, "content")?.unwrap_or_default(),
    };
    let mut requests_left = http.number(cx, "max_redirects")?.unwrap_or(20.0);
    loop {
        let (head, body) = exchange(cx, &wish, http)?;
        let mut shown = head.headers.clone();
        shown.remove(&["Transfer-Encoding"]);
        lines.push(head.status_line().trim_ascii_end().to_vec());
        lines.append(&mut shown.0);
        let location = head.redirection().filter(|_| http.flag("follow_location") != Some(false));
        requests_left -= 1.0;
        let location = match location {
            Some(location) if requests_left >= 1.0 => location,
            Some(_) if http.flag("ignore_errors") != Some(true) => {
                return Err(refusal("Redirection limit reached, aborting"));
            }
            _ => return Ok((head, body)),
        };
        let invalid = |_: BadUrl| refusal(format!("Invalid redirect URL! {}", location.escape_ascii()));
        let next = wish.url.join(location).map_err(invalid)?;
        if !next.has_origin_of(&wish.url) {
            wish.headers.remove_secrets();
        }
        if head.status < 307 {
            wish.headers.remove_body();
            wish.content = Str::empty();
            wish.method = if &wish.method[..] == b"HEAD" { "HEAD" } else { "GET" }.into();
        }
        wish.url = next;
    }
}

/// In PHP's order.
fn all_headers(
    cx: &Context,
    Wish { url, method, headers: given, content }: &Wish,
    http: Options<'_>,
) -> Result<Headers> {
    let mut headers = Headers::default();
    let agent = http.text(cx, "user_agent")?.or_else(|| cx.ini("user_agent")).filter(|agent| !agent.is_empty());
    let has_body = !content.is_empty() || matches!(&method[..], b"POST" | b"PUT" | b"PATCH");
    let defaults = [
        ("Authorization", url.login().map(|login| basic(&login).into())),
        ("Host", Some(url.authority().into())),
        ("Connection", Some("close".into())),
        ("User-Agent", agent),
        ("Content-Length", has_body.then(|| content.len().to_string().into())),
    ];
    for (name, value) in defaults {
        value.filter(|_| !given.has(name)).inspect(|value: &Str| headers.add(name, &value[..]));
    }
    headers.0.extend_from_slice(&given.0);
    if !content.is_empty() && !given.has("Content-Type") {
        notice(cx, "Content-type not specified assuming application/x-www-form-urlencoded")?;
        headers.add("Content-Type", "application/x-www-form-urlencoded");
    }
    Ok(headers)
}

fn connect(cx: &Context, url: &Url, proxy: Option<&Str>, headers: &Headers, http: Options<'_>) -> Io<Connection> {
    let timeout = tine_sockets::timeout(cx, http.number(cx, "timeout")?);
    let proxy = proxy.map(|proxy| match split_scheme(proxy).unwrap_or((b"tcp", proxy)) {
        (b"tcp", address) => Url::parse(&[b"http://", address].concat()).map_err(|_| refusal("The proxy is malformed")),
        _ => Err(refusal("The proxy must be given as tcp://host:port")),
    });
    let proxy = proxy.transpose()?;
    let first = proxy.as_ref().unwrap_or(url);
    let dialed = dial(cx, Dialer { timeout, ..Dialer::default() }, &first.host, first.port, http.context)?;
    let connection = dialed.map_err(|error| refusal(reason(&error)))?;
    connection.set_timeout(timeout);
    if !url.is_secure {
        return Ok(connection);
    }
    if proxy.is_some()
        && waiting(cx, || tunnel(&connection, url, headers.get("Proxy-Authorization")))?.ok() != Some(200)
    {
        return Err(refusal("Cannot connect to HTTPS server through proxy"));
    }
    let handshake = Handshake::new(cx, http.context, Some(&url.host), None)?;
    let secure = |Handshake { options, peer }| tine_tls::connect(&connection, &peer.unwrap_or_default(), &options);
    if let Err(error) = waiting(cx, || secure(handshake?))? {
        report(cx, &error)?;
        cx.warn_in_function("Failed to enable crypto")?;
        return Err(refusal("operation failed"));
    }
    Ok(connection)
}

fn exchange(cx: &Context, wish: &Wish, http: Options<'_>) -> Io<(Head, Body)> {
    let (url, given) = (&wish.url, all_headers(cx, wish, http)?);
    let (proxy, mut headers) = (http.text(cx, "proxy")?.filter(|proxy| !proxy.is_empty()), given.clone());
    if proxy.is_some() && url.is_secure {
        headers.remove(&["Proxy-Authorization"]);
    }
    let target = if http.flag("request_fulluri") == Some(true) { url.absolute() } else { url.target.clone() };
    let is_http10 = http.number(cx, "protocol_version")? == Some(1.0);
    let request = Request { method: &wish.method, target: &target, is_http10, headers: &headers, body: &wish.content };
    let request = request.encode()?;
    let (connection, mut reader) = (connect(cx, url, proxy.as_ref(), &given, http)?, Reader::default());
    let head = waiting(cx, || {
        // A server that refuses a body may answer and hang up before it has all been sent.
        if let Err(error) = request.send(&connection)
            && error.raw_os_error().is_none()
        {
            return Err(error);
        }
        loop {
            match reader.head(&connection, &wish.method[..] == b"HEAD")? {
                head if head.is_interim() => {}
                head => return Ok(head),
            }
        }
    })?;
    let head = head.map_err(|_| refusal("HTTP request failed!"))?;
    let (has_timed_out, has_failed) = Default::default();
    Ok((head, Body { connection, reader: Some(reader).into(), headers: Value::NULL, has_timed_out, has_failed }))
}

struct Body {
    connection: Connection,
    /// Taken out while a fork reads.
    reader: RefCell<Option<Reader>>,
    headers: Value,
    has_timed_out: Cell<bool>,
    has_failed: Cell<bool>,
}

impl Device for Body {
    fn read(&self, cx: &Context, into: &mut Vec<u8>, _wanted: usize) -> Io<bool> {
        if self.has_failed.get() {
            return Ok(true);
        }
        let mut reader = self.reader.take().ok_or_else(|| cx.error("Another fork is reading from this stream"))?;
        let outcome =
            waiting(cx, || reader.body(&self.connection, usize::MAX).map(|piece| into.extend_from_slice(piece)));
        let is_at_end = reader.is_at_end();
        self.reader.replace(Some(reader));
        self.has_timed_out.set(matches!(&outcome, Ok(Err(error)) if error.kind() == ErrorKind::TimedOut));
        match outcome? {
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                self.has_failed.set(!self.has_timed_out.get());
                // These may be called again after a timeout. The others would pass a part off as the whole.
                if self.has_failed.get()
                    || !["fread", "fgets", "fgetc", "stream_get_line"].contains(&&*cx.function_name())
                {
                    cx.warn_in_function(format_args!("The HTTP response is incomplete: {}", reason(&error)))?;
                }
                if self.has_failed.get() { Ok(true) } else { Err(Fault::Quiet) }
            }
            _ => Ok(is_at_end),
        }
    }

    fn control(&self, _: &Context, request: Control) -> Result<Value> {
        match request {
            Control::SetBlocking(enable) => self.connection.set_blocking(enable),
            Control::SetTimeout(seconds, microseconds) => {
                self.connection
                    .set_timeout(Duration::try_from_secs_f64(seconds as f64 + microseconds as f64 / 1e6).ok());
            }
            Control::Status => return Ok(Value::FALSE),
            _ => return Ok(Value::NULL),
        }
        Ok(Value::TRUE)
    }

    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.connection.as_fd())
    }

    fn prepare_to_poll(&self) -> bool {
        self.reader.borrow().as_ref().is_some_and(Reader::has_unread)
            || self.connection.cipher().is_some_and(|cipher| cipher.has_unread())
    }

    fn describe(&self, _: &Context, data: &mut Arr) -> Result<()> {
        data.put("timed_out", self.has_timed_out.get());
        data.put("blocked", self.connection.is_blocking());
        data.put("wrapper_data", self.headers.clone());
        Ok(())
    }
}

/// @php get_headers(string $url, bool $associative = false, $context = null): array|false
/// @effects user
pub fn get_headers(cx: &Context, url: &Str, associative: bool, context: &Value) -> Result<Value> {
    if !matches!(Url::parse(url), Ok(_) | Err(BadUrl::Malformed)) || split_scheme(url).is_none() {
        return failed(cx, "This function may only be used against URLs");
    }
    if !cx.ini_flag("allow_url_fopen") {
        return failed(cx, "http:// wrapper is disabled in the server configuration by allow_url_fopen=0");
    }
    let mut lines = Vec::new();
    match fetch(cx, url, &context_argument(cx, context)?, &mut lines) {
        Ok(_) => {}
        Err(Fault::System(error)) => {
            let message = format_args!("get_headers({url}): Failed to open stream: {}", describe(&error));
            return cx.warn(message).map(|()| Value::FALSE);
        }
        Err(Fault::Quiet) => return Ok(Value::FALSE),
        Err(Fault::Thrown) => return Err(Throw),
    }
    let mut headers = Arr::new();
    for line in &lines {
        let Some(colon) = memchr::memchr(b':', line).filter(|_| associative) else {
            headers.push(Str::new(line).into());
            continue;
        };
        let (name, value) = (Str::new(&line[..colon]), Str::new(line[colon + 1..].trim_ascii_start()));
        tine_runtime::library::shell::add_repeated(headers.slot(Key::from(&name)), value.into());
    }
    Ok(headers.into())
}
