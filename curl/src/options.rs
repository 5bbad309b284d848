//! Checking and storing options.

use tine_http::request::has_line_break;
use tine_runtime::convert::{to_bool, to_int, to_str};
use tine_runtime::library::files::stream::stream_argument;
use tine_runtime::library::invalid;
use tine_runtime::{Arr, Callable, Context, Obj, Result, Scope, Value};

use crate::constants::*;
use crate::form;
use crate::handle::{Handle, Settings, Verb, state_of};

enum Kind {
    Int,
    /// An int of which only some values are supported.
    Choice(fn(i64) -> bool),
    Text,
    /// Text that goes into the request's head.
    Line,
    Lines,
    Stream,
    Callback,
    Fields,
    Any,
}

#[rustfmt::skip]
fn kind_of(option: i64) -> Option<Kind> {
    Some(match option {
        CURLINFO_HEADER_OUT | CURLOPT_AUTOREFERER | CURLOPT_BINARYTRANSFER | CURLOPT_CONNECTTIMEOUT
        | CURLOPT_CONNECTTIMEOUT_MS | CURLOPT_FAILONERROR | CURLOPT_FORBID_REUSE | CURLOPT_FRESH_CONNECT
        | CURLOPT_HEADER | CURLOPT_HTTPGET | CURLOPT_INFILESIZE | CURLOPT_MAXFILESIZE | CURLOPT_MAXREDIRS
        | CURLOPT_NOBODY | CURLOPT_NOPROGRESS | CURLOPT_NOSIGNAL | CURLOPT_POST | CURLOPT_POSTREDIR | CURLOPT_PROTOCOLS
        | CURLOPT_PUT | CURLOPT_REDIR_PROTOCOLS | CURLOPT_RETURNTRANSFER | CURLOPT_SSL_VERIFYHOST
        | CURLOPT_SSL_VERIFYPEER | CURLOPT_TCP_KEEPALIVE | CURLOPT_TCP_NODELAY | CURLOPT_TIMEOUT | CURLOPT_TIMEOUT_MS
        | CURLOPT_UNRESTRICTED_AUTH | CURLOPT_UPLOAD => Kind::Int,
        CURLOPT_FOLLOWLOCATION => Kind::Choice(|mode| mode <= 1),
        CURLOPT_HTTPAUTH => Kind::Choice(|method| matches!(method, CURLAUTH_NONE | CURLAUTH_BASIC | CURLAUTH_BEARER)),
        CURLOPT_HTTP_VERSION => Kind::Choice(|version| (0..=CURL_HTTP_VERSION_1_1).contains(&version)),
        CURLOPT_IPRESOLVE => Kind::Choice(|family| (0..=CURL_IPRESOLVE_V6).contains(&family)),
        CURLOPT_PORT | CURLOPT_PROXYPORT => Kind::Choice(|port| u16::try_from(port).is_ok()),
        CURLOPT_PROXYTYPE | CURLOPT_VERBOSE => Kind::Choice(|value| value == 0),
        CURLOPT_SAFE_UPLOAD => Kind::Choice(|value| value != 0),
        CURLOPT_SSLVERSION => Kind::Choice(|range| matches!((range & 0xffff, range >> 16), (0 | 1 | 4..=7, 0 | 1 | 6 | 7))),
        CURLOPT_CAINFO | CURLOPT_CAPATH | CURLOPT_COOKIEFILE | CURLOPT_COOKIEJAR | CURLOPT_NOPROXY | CURLOPT_PASSWORD
        | CURLOPT_PROXY | CURLOPT_PROXYUSERPWD | CURLOPT_SSLCERT | CURLOPT_SSLKEY | CURLOPT_UNIX_SOCKET_PATH
        | CURLOPT_URL | CURLOPT_USERNAME | CURLOPT_USERPWD => Kind::Text,
        CURLOPT_COOKIE | CURLOPT_CUSTOMREQUEST | CURLOPT_ENCODING | CURLOPT_RANGE | CURLOPT_REFERER | CURLOPT_USERAGENT
        | CURLOPT_XOAUTH2_BEARER => Kind::Line,
        CURLOPT_HTTPHEADER | CURLOPT_RESOLVE => Kind::Lines,
        CURLOPT_FILE | CURLOPT_INFILE | CURLOPT_WRITEHEADER => Kind::Stream,
        CURLOPT_HEADERFUNCTION | CURLOPT_PROGRESSFUNCTION | CURLOPT_READFUNCTION | CURLOPT_WRITEFUNCTION
        | CURLOPT_XFERINFOFUNCTION => Kind::Callback,
        CURLOPT_POSTFIELDS => Kind::Fields,
        CURLOPT_PRIVATE => Kind::Any,
        _ => return None,
    })
}

fn name_of(option: i64) -> &'static str {
    let has_value = |value| matches!(value, tine_runtime::builtins::Constant::Int(value) if value == option);
    let found =
        crate::builtins::CONSTANTS.iter().find(|(name, value)| name.starts_with("CURLOPT_") && has_value(*value));
    found.map_or("this option", |(name, _)| name)
}

fn checked(cx: &Context, option: i64, kind: &Kind, value: &Value) -> Result<Value> {
    let refuse =
        |problem: &str| cx.value_error(format_args!("{}(): {} {problem}", cx.function_name(), name_of(option)));
    let text = |value: &Value| match to_str(cx, value)? {
        text if text.contains(&0) => {
            Err(cx.value_error(format_args!("{}(): cURL option must not contain any null bytes", cx.function_name())))
        }
        text if matches!(kind, Kind::Text) => Ok(Value::from(text)),
        text if has_line_break(text.trim_ascii_end()) => Err(refuse("must not contain a line break")),
        text => Ok(text.trim_ascii_end().into()),
    };
    Ok(match kind {
        Kind::Int => to_int(cx, value)?.into(),
        Kind::Choice(is_supported) => match to_int(cx, value)? {
            choice if is_supported(choice) => choice.into(),
            choice => return Err(refuse(&format!("cannot be {choice} in Tine"))),
        },
        Kind::Lines => {
            let lines = value.as_arr().ok_or_else(|| {
                cx.type_error(format_args!("The {} option must have an array value", name_of(option)))
            })?;
            lines.values().map(text).collect::<Result<Arr>>()?.into()
        }
        Kind::Fields => form::checked(cx, value)?,
        Kind::Callback => Value::NULL,
        _ if value.is_null() => Value::NULL,
        Kind::Text | Kind::Line => text(value)?,
        Kind::Stream => stream_argument(cx, 3, value).map(|_| value.clone())?,
        Kind::Any => value.clone(),
    })
}

pub(crate) fn set(cx: &Context, scope: Scope, handle: &Handle, option: i64, given: &Value) -> Result<()> {
    let unknown = || invalid(cx, 2, format_args!("is not a cURL option that Tine supports ({option})"));
    let kind = kind_of(option).ok_or_else(unknown)?;
    let (value, mut callback) = (checked(cx, option, &kind, given)?, None);
    if matches!(kind, Kind::Callback) && !given.is_null() {
        callback = Some(Callable::resolve(cx, given, scope)?.map_err(|why| {
            let problem = format_args!("must be a valid callback for option {}, {}", name_of(option), why.reason());
            cx.argument_error("TypeError", 3, problem)
        })?);
    }
    if let Some(path) = value.as_str().filter(|_| option == CURLOPT_COOKIEFILE) {
        handle.jar.borrow_mut().load(path);
    }
    let is_on = callback.is_some() || to_bool(&value);
    let settings = &mut *handle.settings.borrow_mut();
    settings.callbacks.retain(|(known, _)| *known != option);
    settings.callbacks.extend(callback.map(|callback| (option, callback)));
    settings.store(option, value, is_on);
    Ok(())
}

impl Settings {
    /// Where options contradict each other, the last counts.
    fn store(&mut self, option: i64, value: Value, is_on: bool) {
        let verb = |verb| if is_on { verb } else { Verb::Get };
        let sink = if is_on { option } else { 0 };
        match option {
            CURLOPT_HTTPGET if is_on => self.verb = Verb::Get,
            CURLOPT_NOBODY if is_on || self.verb == Verb::Head => self.verb = verb(Verb::Head),
            CURLOPT_POST => self.verb = verb(Verb::Post),
            CURLOPT_POSTFIELDS => self.verb = Verb::Post,
            CURLOPT_PUT | CURLOPT_UPLOAD => self.verb = verb(Verb::Put),
            CURLOPT_RETURNTRANSFER | CURLOPT_FILE | CURLOPT_WRITEFUNCTION => self.body_sink = sink,
            CURLOPT_WRITEHEADER | CURLOPT_HEADERFUNCTION => self.header_sink = sink,
            _ => {}
        }
        let milliseconds = || Value::int(value.as_int().unwrap_or(0).saturating_mul(1000));
        let (option, value) = match option {
            CURLOPT_TIMEOUT => (CURLOPT_TIMEOUT_MS, milliseconds()),
            CURLOPT_CONNECTTIMEOUT => (CURLOPT_CONNECTTIMEOUT_MS, milliseconds()),
            _ => (option, value),
        };
        let mut values = self.values.take().into_arr().unwrap_or_default();
        *values.slot_int(option) = value;
        self.values = values.into();
    }
}

/// @php curl_setopt(CurlHandle $handle, int $option, mixed $value): bool
/// @effects user
pub fn curl_setopt(cx: &Context, scope: Scope, handle: &Obj, option: i64, value: &Value) -> Result<bool> {
    set(cx, scope, state_of(cx, handle)?, option, value).map(|()| true)
}

/// @php curl_setopt_array(CurlHandle $handle, array $options): bool
/// @effects user
pub fn curl_setopt_array(cx: &Context, scope: Scope, handle: &Obj, options: &Arr) -> Result<bool> {
    for (option, value) in options.iter() {
        let option = option.to_value().as_int().ok_or_else(|| invalid(cx, 2, "contains an invalid cURL option"))?;
        set(cx, scope, state_of(cx, handle)?, option, value)?;
    }
    Ok(true)
}
