//! Functions on open streams. Under a `__tine_` alias, their notices name the prelude's method that called them.

use std::cell::OnceCell;
use std::io::{IsTerminal, SeekFrom};
use std::rc::Rc;

use super::device::{PlainFile, Request};
use super::stream::{Pace, Stream, reading, stream_argument, write_to};
use super::wrappers::{open_file, open_php};
use crate::library::strings::format::{formatted, vsprintf};
use crate::library::strings::scan::sscanf;
use crate::library::{failed, invalid, non_negative, output, positive, record};
use crate::{Arr, Context, Resource, Result, Str, Value};

constants! {
    SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2, LOCK_SH = 1, LOCK_EX = 2, LOCK_UN = 3, LOCK_NB = 4,
}

#[derive(Default)]
struct StandardStreams([OnceCell<Value>; 3]);

fn standard(cx: &Context, index: usize, uri: &str, mode: &str) -> Value {
    let open = || {
        let stream = open_php(cx, uri.as_bytes(), mode.as_bytes()).ok();
        Value::or_false(stream.map(|stream| Resource::with_id(index as u32 + 1, Box::new(stream))))
    };
    cx.state::<StandardStreams>().0[index].get_or_init(open).clone()
}

/// Asks the stream that is argument 1.
fn control(cx: &Context, stream: &Value, request: Request) -> Result<Value> {
    stream_argument(cx, 1, stream)?.control(cx, request)
}

/// @php __tine_stdin(): resource
/// @php-const STDIN
pub fn stdin(cx: &Context) -> Value {
    standard(cx, 0, "php://stdin", "rb")
}

/// @php __tine_stdout(): resource
/// @php-const STDOUT
pub fn stdout(cx: &Context) -> Value {
    standard(cx, 1, "php://stdout", "wb")
}

/// @php __tine_stderr(): resource
/// @php-const STDERR
pub fn stderr(cx: &Context) -> Value {
    standard(cx, 2, "php://stderr", "wb")
}

/// @php fopen(string $filename, string $mode, bool $use_include_path = false, $context = null)
/// @returns resource|false
/// @effects user sees_lifetimes
pub fn fopen(cx: &Context, filename: &Str, mode: &Str, use_include_path: bool, context: &Value) -> Result<Value> {
    let filename = super::contents::located(cx, filename, use_include_path);
    Ok(Value::or_false(super::open(cx, 1, &filename, mode, context)?.map(|stream| stream.into_value(cx))))
}

/// @php tmpfile()
/// @returns resource|false
/// @effects sees_lifetimes
pub fn tmpfile(cx: &Context) -> Result<Value> {
    let Ok(name) = super::directories::tempnam(cx, &Str::empty(), &"php".into())?.into_str() else {
        return Ok(Value::FALSE);
    };
    let Ok(file) = open_file(&name, b"r+b") else { return Ok(Value::FALSE) };
    let device = Rc::new(PlainFile::new(file, Some(super::as_path(&name).into())));
    Ok(Stream::new(device, ["plainfile", "STDIO"], Pace::Whole, &name, b"r+b").into_value(cx))
}

/// @php fclose($stream): bool
/// @alias gzclose
/// @effects user
pub fn fclose(cx: &Context, stream: &Value) -> Result<bool> {
    stream_argument(cx, 1, stream)?.close(cx).map(|()| true)
}

/// @php fread($stream, int $length): string|false
/// @alias gzread __tine_fread
/// @effects user
pub fn fread(cx: &Context, stream: &Value, length: i64) -> Result<Value> {
    stream_argument(cx, 1, stream)?;
    let length = positive(cx, 2, length)?;
    reading(cx, stream, |stream| stream.read(cx, length, false)).map(Value::or_false)
}

/// @php fgetc($stream): string|false
/// @alias gzgetc __tine_fgetc
/// @effects user
pub fn fgetc(cx: &Context, stream: &Value) -> Result<Value> {
    Ok(Value::or_false(reading(cx, stream, |stream| stream.read_through(cx, b"", 1))?.flatten()))
}

/// @php fgets($stream, ?int $length = null): string|false
/// @alias gzgets __tine_fgets
/// @effects user
pub fn fgets(cx: &Context, stream: &Value, length: Option<i64>) -> Result<Value> {
    let limit = length.map_or(Ok(usize::MAX), |length| positive(cx, 2, length))? - 1;
    Ok(Value::or_false(reading(cx, stream, |stream| stream.read_through(cx, b"\n", limit))?.flatten()))
}

/// @php stream_get_line($stream, int $length, string $ending = ""): string|false
/// @effects user
pub fn stream_get_line(cx: &Context, stream: &Value, length: i64, ending: &Str) -> Result<Value> {
    let limit = if length == 0 { 8192 } else { non_negative(cx, 2, length)? };
    let line = reading(cx, stream, |stream| stream.read_record(cx, ending, limit))?.flatten();
    Ok(Value::or_false(line.as_ref().map(|line| line.strip_suffix(&ending[..]).unwrap_or(line))))
}

/// @php fscanf($stream, string $format, mixed &...$vars): array|int|false|null
/// @effects user
pub fn fscanf(cx: &Context, stream: &Value, format: &Str, vars: &mut [Value]) -> Result<Value> {
    fgets(cx, stream, None)?.into_str().map_or_else(Ok, |line| sscanf(cx, &line, format, vars))
}

/// @php stream_get_contents($stream, ?int $length = null, int $offset = -1): string|false
/// @effects user
pub fn stream_get_contents(cx: &Context, stream: &Value, length: Option<i64>, offset: i64) -> Result<Value> {
    if length.is_some_and(|length| length < -1) {
        return Err(invalid(cx, 2, "must be greater than or equal to -1"));
    }
    if offset >= 0 && fseek(cx, stream, offset, SEEK_SET)? != 0 {
        return failed(cx, format_args!("Failed to seek to position {offset} in the stream"));
    }
    Ok(reading(cx, stream, |stream| stream.read(cx, length.unwrap_or(-1) as usize, true))?.unwrap_or_default().into())
}

/// @php stream_copy_to_stream($from, $to, ?int $length = null, int $offset = 0): int|false
/// @effects user
pub fn stream_copy_to_stream(
    cx: &Context,
    from: &Value,
    to: &Value,
    length: Option<i64>,
    offset: i64,
) -> Result<Value> {
    stream_argument(cx, 2, to)?;
    if offset > 0 && fseek(cx, from, offset, SEEK_SET)? != 0 {
        return failed(cx, format_args!("Failed to seek to position {offset} in the stream"));
    }
    pump(cx, from, length.unwrap_or(-1) as usize, &|piece| super::contents::write_all(cx, to, piece))
}

/// Hands up to `limit` bytes to `sink` piece by piece; the count, or false if either side fails.
pub(super) fn pump(cx: &Context, from: &Value, limit: usize, sink: &dyn Fn(&[u8]) -> Result<bool>) -> Result<Value> {
    let mut total = 0;
    loop {
        match reading(cx, from, |stream| stream.read(cx, (limit - total).min(1 << 16), false))? {
            Some(piece) if piece.is_empty() => return Ok(total.into()),
            Some(piece) if sink(&piece)? => total += piece.len(),
            _ => return Ok(Value::FALSE),
        }
    }
}

/// @php fpassthru($stream): int
/// @alias gzpassthru
/// @effects user
pub fn fpassthru(cx: &Context, stream: &Value) -> Result<i64> {
    Ok(pump(cx, stream, usize::MAX, &|piece| cx.echo(piece).map(|()| true))?.as_int().unwrap_or(-1))
}

/// @php fwrite($stream, string $data, ?int $length = null): int|false
/// @alias fputs gzwrite gzputs __tine_fwrite
/// @effects user
pub fn fwrite(cx: &Context, stream: &Value, data: &Str, length: Option<i64>) -> Result<Value> {
    write_to(cx, stream, &data[..length.map_or(data.len(), |length| data.len().min(length.max(0) as usize))])
}

/// @php fprintf($stream, string $format, mixed ...$values): int
/// @effects user
pub fn fprintf(cx: &Context, stream: &Value, format: &Str, values: &[Value]) -> Result<i64> {
    let text = formatted(cx, format, values, Some(2))?;
    write_to(cx, stream, &text).map(|_| text.len() as i64)
}

/// @php vfprintf($stream, string $format, array $values): int
/// @effects user
pub fn vfprintf(cx: &Context, stream: &Value, format: &Str, values: &Arr) -> Result<i64> {
    let text = vsprintf(cx, format, values)?;
    write_to(cx, stream, &text).map(|_| text.len() as i64)
}

/// @php feof($stream): bool
/// @alias gzeof
/// @effects user
pub fn feof(cx: &Context, stream: &Value) -> Result<bool> {
    stream_argument(cx, 1, stream)?.is_at_end(cx)
}

/// @php fflush($stream): bool
/// @effects user
pub fn fflush(cx: &Context, stream: &Value) -> Result<bool> {
    Ok(!control(cx, stream, Request::Flush)?.is_false())
}

/// @php fsync($stream): bool
/// @alias fdatasync
/// @effects user
pub fn fsync(cx: &Context, stream: &Value) -> Result<bool> {
    let answer = control(cx, stream, Request::Sync)?;
    if answer.is_null() {
        cx.warn_in_function("Can't fsync this stream!")?;
    }
    Ok(answer.is_true())
}

/// @php fseek($stream, int $offset, int $whence = SEEK_SET): int
/// @alias gzseek
/// @effects user
pub fn fseek(cx: &Context, stream: &Value, offset: i64, whence: i64) -> Result<i64> {
    let stream = stream_argument(cx, 1, stream)?;
    let target = match whence {
        SEEK_SET => offset.try_into().ok().map(SeekFrom::Start),
        SEEK_CUR => stream.position.get().checked_add_signed(offset).map(SeekFrom::Start),
        SEEK_END => Some(SeekFrom::End(offset)),
        _ => None,
    };
    let is_done = match target {
        Some(SeekFrom::Start(position)) if stream.skip_to(position) => true,
        Some(target) => stream.seek(cx, target)?,
        None => false,
    };
    Ok(if is_done { 0 } else { -1 })
}

/// @php rewind($stream): bool
/// @alias gzrewind
/// @effects user
pub fn rewind(cx: &Context, stream: &Value) -> Result<bool> {
    fseek(cx, stream, 0, SEEK_SET).map(|status| status == 0)
}

/// @php ftell($stream): int|false
/// @alias gztell
pub fn ftell(cx: &Context, stream: &Value) -> Result<Value> {
    Ok(Value::int(stream_argument(cx, 1, stream)?.position.get() as i64))
}

/// @php ftruncate($stream, int $size): bool
/// @effects user
pub fn ftruncate(cx: &Context, stream: &Value, size: i64) -> Result<bool> {
    let (size, stream) = (non_negative(cx, 2, size)?, stream_argument(cx, 1, stream)?);
    let is_done = stream.control(cx, Request::Truncate(size))?.is_true();
    // What has been read ahead of a file stays, as in PHP, whose streams in memory read nothing ahead.
    if is_done && stream.unread() > 0 && stream.kind() != "STDIO" {
        stream.seek(cx, SeekFrom::Start(stream.position.get()))?;
    }
    Ok(is_done)
}

/// @php flock($stream, int $operation, &$would_block = null): bool
/// @after $would_block int<0,1>
/// @effects user
pub fn flock(cx: &Context, stream: &Value, operation: i64, would_block: Option<&mut Value>) -> Result<bool> {
    if operation & LOCK_UN == 0 {
        return Err(invalid(cx, 2, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN"));
    }
    let answer = control(cx, stream, Request::Lock(operation))?;
    output(would_block, i64::from(answer.is_int()));
    Ok(answer.is_true())
}

/// @php stream_isatty($stream): bool
pub fn stream_isatty(cx: &Context, stream: &Value) -> Result<bool> {
    let device = stream_argument(cx, 1, stream)?.device();
    Ok(device.is_some_and(|device| device.descriptor().is_some_and(|descriptor| descriptor.is_terminal())))
}

/// @php stream_set_blocking($stream, bool $enable): bool
/// @alias socket_set_blocking
/// @effects user
pub fn stream_set_blocking(cx: &Context, stream: &Value, enable: bool) -> Result<bool> {
    Ok(!control(cx, stream, Request::SetBlocking(enable))?.is_false())
}

/// @php stream_get_meta_data($stream): array
/// @alias socket_get_status
/// @effects user
pub fn stream_get_meta_data(cx: &Context, stream: &Value) -> Result<Arr> {
    let stream = stream_argument(cx, 1, stream)?;
    let [wrapper, kind] = stream.labels;
    let mut data = Arr::new();
    if kind != "TEMP" {
        data = record([("timed_out", false), ("blocked", true), ("eof", stream.is_at_end(cx)?)]);
    }
    stream.device().map(|device| device.describe(cx, &mut data)).transpose()?;
    if !wrapper.is_empty() {
        data.put("wrapper_type", wrapper);
    }
    data.put("stream_type", kind);
    data.put("mode", &stream.mode);
    data.put("unread_bytes", if matches!(kind, "MEMORY" | "TEMP") { 0 } else { stream.unread() });
    data.put("seekable", stream.control(cx, Request::IsSeekable)?.is_true());
    if !stream.uri.is_empty() {
        data.put("uri", &stream.uri);
    }
    Ok(data)
}

/// @php stream_supports_lock($stream): bool
/// @effects user
pub fn stream_supports_lock(cx: &Context, stream: &Value) -> Result<bool> {
    Ok(control(cx, stream, Request::Lock(0))?.is_true())
}

/// Writes are never buffered, so as for PHP's own files this fails.
///
/// @php stream_set_write_buffer($stream, int $size): int
/// @alias set_file_buffer
pub fn stream_set_write_buffer(cx: &Context, stream: &Value, _size: i64) -> Result<i64> {
    stream_argument(cx, 1, stream).map(|_| -1)
}

/// @php stream_set_read_buffer($stream, int $size): int
pub fn stream_set_read_buffer(cx: &Context, stream: &Value, _size: i64) -> Result<i64> {
    stream_argument(cx, 1, stream).map(|_| 0)
}

/// @php stream_set_chunk_size($stream, int $size): int
pub fn stream_set_chunk_size(cx: &Context, stream: &Value, size: i64) -> Result<i64> {
    if size > i32::MAX.into() {
        return Err(invalid(cx, 2, "is too large"));
    }
    Ok(stream_argument(cx, 1, stream)?.chunk_size.replace(positive(cx, 2, size)?) as i64)
}

/// @php stream_set_timeout($stream, int $seconds, int $microseconds = 0): bool
/// @alias socket_set_timeout
/// @effects user
pub fn stream_set_timeout(cx: &Context, stream: &Value, seconds: i64, microseconds: i64) -> Result<bool> {
    let request = Request::SetTimeout(seconds.saturating_add(microseconds / 1_000_000), microseconds % 1_000_000);
    Ok(control(cx, stream, request)?.is_true())
}
