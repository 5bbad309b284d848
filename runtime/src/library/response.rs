//! The status and headers of the HTTP response. On the command line they are checked, and never sent.

use std::cell::{Cell, RefCell};

use super::date::gmdate;
use super::strings::encode::rawurlencode;
use super::{clock, invalid, non_empty, output};
use crate::convert::{is_space, str_to_int, to_bool, to_int, to_str};
use crate::{Arr, Callable, Context, Result, Str, Value};

/// A server finds it with `cx.state::<Response>()`.
#[derive(Default)]
pub struct Response {
    /// Set by a server. Without it no header is kept, as in PHP's CLI.
    pub is_served: Cell<bool>,
    /// 0 until it is set.
    pub status: Cell<i64>,
    /// What `header("HTTP/...")` gave.
    pub status_line: RefCell<Option<Str>>,
    /// Whole lines without line ends, in order.
    pub headers: RefCell<Vec<Str>>,
}

impl Response {
    fn set_status(&self, status: i64) {
        if self.status.replace(status) != status {
            self.status_line.take();
        }
    }

    fn remove(&self, name: &[u8]) {
        self.headers.borrow_mut().retain(|line| !name_of(line).eq_ignore_ascii_case(name));
    }
}

fn name_of(line: &[u8]) -> &[u8] {
    line.split(|&byte| byte == b':').next().unwrap_or_default()
}

/// The file and line at which output began, if it has.
fn output_start(cx: &Context) -> Option<(Str, i64)> {
    cx.output_start().map(|at| (cx.file_name(at), at.line().into()))
}

/// The response, unless it is too late to change it.
fn unsent(cx: &Context) -> Result<Option<&Response>> {
    let Some((file, line)) = output_start(cx) else { return Ok(Some(cx.state())) };
    cx.warn(format_args!(
        "Cannot modify header information - headers already sent by (output started at {file}:{line})"
    ))
    .map(|()| None)
}

fn add_header(cx: &Context, line: &[u8], replace: bool, status: i64) -> Result<bool> {
    let Some(response) = unsent(cx)?.filter(|_| !line.is_empty()) else { return Ok(false) };
    let line = &line[..line.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)];
    match line.iter().find(|byte| b"\r\n\0".contains(byte)) {
        Some(0) => return cx.warn("Header may not contain NUL bytes").map(|()| false),
        Some(_) => {
            return cx.warn("Header may not contain more than a single header, new line detected").map(|()| false);
        }
        None => {}
    }
    if line.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"HTTP/")) {
        let stated = line.iter().position(|&byte| byte == b' ').map_or(200, |space| str_to_int(&line[space..]));
        response.status.set(if status == 0 { stated } else { status });
        response.status_line.replace(Some(line.into()));
        return Ok(true);
    }
    let name = Some(name_of(line)).filter(|name| name.len() < line.len());
    let is = |wanted: &[u8]| name.is_some_and(|name| name.eq_ignore_ascii_case(wanted));
    match status {
        0 if is(b"Location") && !matches!(response.status.get(), 201 | 300..400) => response.set_status(302),
        0 if is(b"WWW-Authenticate") => response.set_status(401),
        0 => {}
        _ => response.set_status(status),
    }
    name.filter(|_| replace).inspect(|name| response.remove(name));
    response.headers.borrow_mut().extend(response.is_served.get().then(|| line.into()));
    Ok(true)
}

/// @php header(string $header, bool $replace = true, int $response_code = 0): void
pub fn header(cx: &Context, header: &Str, replace: bool, response_code: i64) -> Result<()> {
    add_header(cx, header, replace, response_code).map(drop)
}

/// @php header_remove(?string $name = null): void
pub fn header_remove(cx: &Context, name: Option<&Str>) -> Result<()> {
    match (unsent(cx)?, name) {
        (Some(_), Some(name)) if name.contains(&b':') => cx.warn("Header to delete may not contain colon.")?,
        (Some(response), Some(name)) => response.remove(name.trim_ascii_end()),
        (Some(response), None) => response.headers.borrow_mut().clear(),
        (None, _) => {}
    }
    Ok(())
}

#[derive(Default)]
struct BeforeSending(Cell<Option<Callable>>);

/// @php header_register_callback(callable $callback): bool
pub fn header_register_callback(cx: &Context, callback: &Callable) -> bool {
    cx.state::<BeforeSending>().0.set(cx.output_start().is_none().then(|| callback.clone()));
    true
}

/// The last chance to change the headers.
pub(crate) fn before_sending(cx: &Context) -> Result<()> {
    let callback = cx.existing_state::<BeforeSending>().and_then(|state| state.0.take());
    callback.map_or(Ok(()), |callback| cx.keeping_position(|| callback.call(cx, [])).map(drop))
}

/// @php headers_list(): array
/// @returns list<string>
pub fn headers_list(cx: &Context) -> Arr {
    cx.state::<Response>().headers.borrow().iter().collect()
}

/// @php headers_sent(&$filename = null, &$line = null): bool
/// @after $filename string
/// @after $line int
pub fn headers_sent(cx: &Context, filename: Option<&mut Value>, line: Option<&mut Value>) -> bool {
    let (file, number) = output_start(cx).unwrap_or_default();
    output(filename, file);
    output(line, number);
    cx.output_start().is_some()
}

/// @php http_response_code(int $response_code = 0): int|bool
pub fn http_response_code(cx: &Context, code: i64) -> Result<Value> {
    let response = cx.state::<Response>();
    let previous = Some(response.status.get()).filter(|&status| status != 0);
    if code == 0 {
        return Ok(Value::or_false(previous));
    }
    if let Some((file, line)) = output_start(cx) {
        return super::failed(
            cx,
            format_args!("Cannot set response code - headers already sent (output started at {file}:{line})"),
        );
    }
    if response.status_line.borrow().is_some() {
        cx.warn_in_function("Calling http_response_code() after header('HTTP/...') has no effect")?;
    }
    response.status.set(code);
    Ok(previous.map_or(Value::TRUE, Value::int))
}

#[derive(Default)]
struct CookieOptions {
    expires: i64,
    path: Str,
    domain: Str,
    secure: bool,
    http_only: bool,
    same_site: Str,
    partitioned: bool,
}

impl CookieOptions {
    fn from_array(cx: &Context, array: &Arr) -> Result<CookieOptions> {
        let mut options = CookieOptions::default();
        for (key, value) in array.iter() {
            let Ok(name) = key.to_value().into_str() else {
                return Err(cookie_error(cx, "option array cannot have numeric keys"));
            };
            match &name.to_ascii_lowercase()[..] {
                b"expires" => options.expires = to_int(cx, value)?,
                b"path" => options.path = to_str(cx, value)?,
                b"domain" => options.domain = to_str(cx, value)?,
                b"secure" => options.secure = to_bool(value),
                b"httponly" => options.http_only = to_bool(value),
                b"samesite" => options.same_site = to_str(cx, value)?,
                b"partitioned" => options.partitioned = to_bool(value),
                _ => return Err(cookie_error(cx, &format!("option \"{name}\" is invalid"))),
            }
        }
        Ok(options)
    }
}

fn cookie_error(cx: &Context, problem: &str) -> crate::Throw {
    cx.value_error(format_args!("{}(): {problem}", cx.function_name()))
}

fn cookie_line(cx: &Context, name: &Str, value: &Str, options: &CookieOptions) -> Result<Str> {
    const SEPARATORS: &str = r#"",", ";", " ", "\t", "\r", "\n", "\013", or "\014""#;
    let has_separator = |text: &Str| text.iter().any(|byte| b",; \t\r\n\x0b\x0c".contains(byte));
    non_empty(cx, 1, name)?;
    if has_separator(name) || name.contains(&b'=') {
        return Err(invalid(cx, 1, format_args!("cannot contain \"=\", {SEPARATORS}")));
    }
    if has_separator(value) {
        return Err(invalid(cx, 2, format_args!("cannot contain {SEPARATORS}")));
    }
    for (option, text) in [("path", &options.path), ("domain", &options.domain)] {
        if has_separator(text) {
            return Err(cookie_error(cx, &format!("\"{option}\" option cannot contain {SEPARATORS}")));
        }
    }
    if options.expires >= 253_402_300_800 {
        return Err(cookie_error(cx, "\"expires\" option cannot have a year greater than 9999"));
    }
    if options.partitioned && !options.secure {
        return Err(cookie_error(cx, "\"partitioned\" option cannot be used without \"secure\" option"));
    }
    let (value, expires) = if value.is_empty() { (&b"deleted"[..], 1) } else { (&value[..], options.expires) };
    let mut line = Str::new(&[&b"Set-Cookie: "[..], name, b"=", value].concat());
    if expires > 0 {
        let date = gmdate(&r"D, d M Y H:i:s \G\M\T".into(), Some(expires));
        write!(line, "; expires={date}; Max-Age={}", (expires - clock::time()).max(0));
    }
    let mut attribute = |is_present: bool, label: &str, text: &[u8]| {
        if is_present {
            line.append(&[b"; ", label.as_bytes(), text].concat());
        }
    };
    attribute(!options.path.is_empty(), "path=", &options.path);
    attribute(!options.domain.is_empty(), "domain=", &options.domain);
    attribute(options.secure, "secure", b"");
    attribute(options.http_only, "HttpOnly", b"");
    attribute(!options.same_site.is_empty(), "SameSite=", &options.same_site);
    attribute(options.partitioned, "Partitioned", b"");
    Ok(line)
}

/// @php setrawcookie(string $name, string $value = "", array|int $expires_or_options = 0, string $path = "", string $domain = "", bool $secure = false, bool $httponly = false): bool
/// @effects objects
#[allow(clippy::too_many_arguments)]
pub fn setrawcookie(
    cx: &Context,
    name: &Str,
    value: &Str,
    expires: &Value,
    path: Str,
    domain: Str,
    secure: bool,
    http_only: bool,
) -> Result<bool> {
    let options = match expires.as_arr() {
        Some(array) if path.is_empty() && domain.is_empty() && !secure && !http_only => {
            CookieOptions::from_array(cx, array)?
        }
        Some(_) => {
            let problem = "Expects exactly 3 arguments when argument #3 ($expires_or_options) is an array";
            return Err(cx.throw("ArgumentCountError", format_args!("{}(): {problem}", cx.function_name())));
        }
        None => {
            CookieOptions { expires: to_int(cx, expires)?, path, domain, secure, http_only, ..CookieOptions::default() }
        }
    };
    add_header(cx, &cookie_line(cx, name, value, &options)?, false, 0)
}

/// @php setcookie(string $name, string $value = "", array|int $expires_or_options = 0, string $path = "", string $domain = "", bool $secure = false, bool $httponly = false): bool
/// @effects objects
#[allow(clippy::too_many_arguments)]
pub fn setcookie(
    cx: &Context,
    name: &Str,
    value: &Str,
    expires: &Value,
    path: Str,
    domain: Str,
    secure: bool,
    http_only: bool,
) -> Result<bool> {
    setrawcookie(cx, name, &rawurlencode(value), expires, path, domain, secure, http_only)
}

constants! {
    CONNECTION_NORMAL = 0, CONNECTION_ABORTED = 1, CONNECTION_TIMEOUT = 2,
}

/// @php connection_aborted(): int
/// @alias connection_status
pub fn connection_aborted(cx: &Context) -> i64 {
    cx.host().is_some_and(|host| host.is_aborted()).into()
}

/// @php ignore_user_abort(?bool $enable = null): int
pub fn ignore_user_abort(cx: &Context, enable: Option<bool>) -> i64 {
    let previous = cx.ini_flag("ignore_user_abort");
    enable.inspect(|enable| _ = cx.set_ini("ignore_user_abort", i64::from(*enable).into()));
    previous.into()
}
