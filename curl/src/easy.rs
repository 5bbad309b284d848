//! One transfer at a time.

use tine_runtime::library::record;
use tine_runtime::library::strings::encode::{rawurldecode, rawurlencode};
use tine_runtime::{Arr, Context, Obj, Resource, Result, Str, Value};

use crate::constants::*;
use crate::failure::Failure;
use crate::handle::{Handle, new_object, state_of};
use crate::transfer::{Step, Transfer};

/// @php curl_init(?string $url = null): CurlHandle|false
/// @returns CurlHandle
/// @uses CurlHandle
pub fn curl_init(cx: &Context, url: Option<&Str>) -> Result<Obj> {
    let handle = Handle::default();
    url.map(|url| crate::options::set(cx, None, &handle, CURLOPT_URL, &url.into())).transpose()?;
    new_object(cx, b"CurlHandle", handle)
}

/// @php __tine_curl_state(CurlHandle $handle): mixed
pub fn copied_state(cx: &Context, handle: &Obj) -> Result<Value> {
    state_of(cx, handle).map(|handle| Resource::new(Handle::duplicate(handle)).into())
}

/// @php curl_copy_handle(CurlHandle $handle): CurlHandle|false
/// @returns CurlHandle
/// @uses CurlHandle
pub fn curl_copy_handle(cx: &Context, handle: &Obj) -> Result<Obj> {
    new_object(cx, b"CurlHandle", Handle::duplicate(state_of(cx, handle)?))
}

/// @php curl_reset(CurlHandle $handle): void
/// @effects user
pub fn curl_reset(cx: &Context, handle: &Obj) -> Result<()> {
    let handle: &Handle = state_of(cx, handle)?;
    drop((handle.settings.take(), handle.info.take()));
    Ok(())
}

/// @php curl_close(CurlHandle $handle): void
pub fn curl_close(cx: &Context, _handle: &Obj) -> Result<()> {
    cx.deprecated("Function curl_close() is deprecated since 8.5, as it has no effect since PHP 8.0")
}

fn run(cx: &Context, object: &Obj, handle: &Handle) -> Result<Option<Failure>> {
    let mut transfer = match Transfer::begin(cx, object, handle, &handle.pool)? {
        Ok(transfer) => transfer,
        Err(failure) => return Ok(Some(failure)),
    };
    loop {
        match cx.waiting(|| transfer.next())? {
            Some(Step::Event(event)) => {
                if let Some(failure) = handle.deliver(cx, object, &event)? {
                    return Ok(Some(failure));
                }
            }
            Some(Step::End(failure)) => return Ok(failure),
            None => return Ok(Some(Failure::plain(CURLE_OPERATION_TIMEDOUT))),
        }
    }
}

/// @php curl_exec(CurlHandle $handle): string|bool
/// @effects user
pub fn curl_exec(cx: &Context, object: &Obj) -> Result<Value> {
    let handle: &Handle = state_of(cx, object)?;
    let in_use = || cx.error("curl_exec(): The handle is in use by another fork, a callback or a multi handle");
    let _claim = handle.claim().ok_or_else(in_use)?;
    handle.finish(cx, run(cx, object, handle)?)?;
    if handle.failure.borrow().code != CURLE_OK {
        return Ok(Value::FALSE);
    }
    Ok(curl_multi_getcontent(cx, object)?.map_or(Value::TRUE, Value::from))
}

/// @php curl_multi_getcontent(CurlHandle $handle): ?string
pub fn curl_multi_getcontent(cx: &Context, handle: &Obj) -> Result<Option<Str>> {
    let handle: &Handle = state_of(cx, handle)?;
    Ok((handle.settings.borrow().body_sink == CURLOPT_RETURNTRANSFER).then(|| handle.content.borrow().clone()))
}

/// @php curl_errno(CurlHandle $handle): int
pub fn curl_errno(cx: &Context, handle: &Obj) -> Result<i64> {
    state_of(cx, handle).map(|handle: &Handle| handle.failure.borrow().code)
}

/// @php curl_error(CurlHandle $handle): string
pub fn curl_error(cx: &Context, handle: &Obj) -> Result<Str> {
    state_of(cx, handle).map(|handle: &Handle| handle.failure.borrow().message.as_str().into())
}

/// @php curl_escape(CurlHandle $handle, string $string): string|false
/// @returns string
pub fn curl_escape(_handle: &Obj, string: &Str) -> Str {
    rawurlencode(string)
}

/// @php curl_unescape(CurlHandle $handle, string $string): string|false
/// @returns string
pub fn curl_unescape(_handle: &Obj, string: &Str) -> Str {
    rawurldecode(string)
}

/// The version is that of the libcurl whose behaviour is followed. Libraries compare it.
///
/// @php curl_version(): array|false
/// @returns array
pub fn curl_version() -> Arr {
    let features =
        CURL_VERSION_IPV6 | CURL_VERSION_SSL | CURL_VERSION_LIBZ | CURL_VERSION_ASYNCHDNS | CURL_VERSION_UNIX_SOCKETS;
    record([
        ("version_number", Value::int(0x07_58_01)),
        ("features", features.into()),
        ("ssl_version_number", Value::int(0)),
        ("version", "7.88.1".into()),
        ("host", "tine".into()),
        ("ssl_version", "rustls".into()),
        ("libz_version", "".into()),
        ("protocols", Arr::list(["http".into(), "https".into()]).into()),
    ])
}
