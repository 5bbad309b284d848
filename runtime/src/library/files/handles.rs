//! Functions on open streams.

use std::cell::{OnceCell, RefCell};
use std::io::{IsTerminal, SeekFrom};
use std::os::fd::AsRawFd;

use super::stream::{Backend, Handle, Stream, new_resource, reading, with_stream, write_to};
use crate::library::strings::format::{formatted, vsprintf};
use crate::library::strings::scan::sscanf;
use crate::library::{failed, invalid, non_negative, output, positive, record, resource_argument};
use crate::{Arr, Context, Native, Resource, Result, Str, Value};

constants! {
    SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2, LOCK_SH = 1, LOCK_EX = 2, LOCK_UN = 3, LOCK_NB = 4,
}

#[derive(Default)]
struct StandardStreams([OnceCell<Value>; 3]);

fn standard(cx: &Context, index: usize, uri: &str, mode: &str) -> Value {
    let open = || {
        Resource::with_id(
            index as u32 + 1,
            Box::new(Handle(RefCell::new(Stream::open(uri.as_bytes(), mode.as_bytes()).ok()))),
        )
    };
    cx.state::<StandardStreams>().0[index].get_or_init(|| open().into()).clone()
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
/// @effects sees_lifetimes
pub fn fopen(cx: &Context, filename: &Str, mode: &Str, use_include_path: bool, _context: &Value) -> Result<Value> {
    let filename = super::contents::located(cx, filename, use_include_path);
    Ok(Value::or_false(super::open(cx, 1, &filename, mode)?.map(|stream| stream.into_value(cx))))
}

/// @php tmpfile()
/// @returns resource|false
/// @effects sees_lifetimes
pub fn tmpfile(cx: &Context) -> Result<Value> {
    let Ok(name) = super::directories::tempnam(cx, &Str::empty(), &"php".into())?.into_str() else {
        return Ok(Value::FALSE);
    };
    let Ok(mut stream) = Stream::open(&name, b"r+b") else { return Ok(Value::FALSE) };
    stream.temporary = true;
    Ok(stream.into_value(cx))
}

/// @php fclose($stream): bool
pub fn fclose(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |_| ())?;
    Ok(stream.as_resource().and_then(Resource::downcast::<Handle>).and_then(|handle| handle.0.take()).is_some())
}

/// @php fread($stream, int $length): string|false
pub fn fread(cx: &Context, stream: &Value, length: i64) -> Result<Value> {
    with_stream(cx, stream, |_| ())?;
    let length = positive(cx, 2, length)?;
    reading(cx, stream, |stream| stream.read(length, false)).map(Value::or_false)
}

/// @php fgetc($stream): string|false
pub fn fgetc(cx: &Context, stream: &Value) -> Result<Value> {
    Ok(Value::or_false(reading(cx, stream, |stream| stream.read_through(b"", 1))?.flatten()))
}

/// @php fgets($stream, ?int $length = null): string|false
pub fn fgets(cx: &Context, stream: &Value, length: Option<i64>) -> Result<Value> {
    let limit = length.map_or(Ok(usize::MAX), |length| positive(cx, 2, length))? - 1;
    Ok(Value::or_false(reading(cx, stream, |stream| stream.read_through(b"\n", limit))?.flatten()))
}

/// @php stream_get_line($stream, int $length, string $ending = ""): string|false
pub fn stream_get_line(cx: &Context, stream: &Value, length: i64, ending: &Str) -> Result<Value> {
    let limit = if length == 0 { 8192 } else { non_negative(cx, 2, length)? };
    let line = reading(cx, stream, |stream| stream.read_through(ending, limit))?.flatten();
    Ok(Value::or_false(line.as_ref().map(|line| line.strip_suffix(&ending[..]).unwrap_or(line))))
}

/// @php fscanf($stream, string $format, mixed &...$vars): array|int|false|null
pub fn fscanf(cx: &Context, stream: &Value, format: &Str, vars: &mut [Value]) -> Result<Value> {
    fgets(cx, stream, None)?.into_str().map_or_else(Ok, |line| sscanf(cx, &line, format, vars))
}

/// @php stream_get_contents($stream, ?int $length = null, int $offset = -1): string|false
pub fn stream_get_contents(cx: &Context, stream: &Value, length: Option<i64>, offset: i64) -> Result<Value> {
    if length.is_some_and(|length| length < -1) {
        return Err(invalid(cx, 2, "must be greater than or equal to -1"));
    }
    if offset >= 0 && fseek(cx, stream, offset, SEEK_SET)? != 0 {
        return failed(cx, format_args!("Failed to seek to position {offset} in the stream"));
    }
    Ok(reading(cx, stream, |stream| stream.read(length.unwrap_or(-1) as usize, true))?.unwrap_or_default().into())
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
    resource_argument(cx, 2, to)?;
    if offset > 0 && fseek(cx, from, offset, SEEK_SET)? != 0 {
        return failed(cx, format_args!("Failed to seek to position {offset} in the stream"));
    }
    pump(cx, from, length.unwrap_or(-1) as usize, &|piece| Ok(write_to(cx, to, piece)?.is_int()))
}

/// Hands up to `limit` bytes to `sink` piece by piece; the count, or false if either side fails.
pub(super) fn pump(cx: &Context, from: &Value, limit: usize, sink: &dyn Fn(&[u8]) -> Result<bool>) -> Result<Value> {
    let mut total = 0;
    loop {
        match reading(cx, from, |stream| stream.read((limit - total).min(1 << 16), false))? {
            Some(piece) if piece.is_empty() => return Ok(total.into()),
            Some(piece) if sink(&piece)? => total += piece.len(),
            _ => return Ok(Value::FALSE),
        }
    }
}

/// @php fpassthru($stream): int
/// @effects user
pub fn fpassthru(cx: &Context, stream: &Value) -> Result<i64> {
    Ok(pump(cx, stream, usize::MAX, &|piece| cx.echo(piece).map(|()| true))?.as_int().unwrap_or(-1))
}

/// @php fwrite($stream, string $data, ?int $length = null): int|false
/// @alias fputs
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
pub fn feof(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |stream| stream.is_at_end())
}

/// Writes are not buffered.
///
/// @php fflush($stream): bool
pub fn fflush(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |_| true)
}

/// @php fsync($stream): bool
/// @alias fdatasync
pub fn fsync(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |stream| stream.file().is_some_and(|file| file.sync_all().is_ok()))
}

/// @php fseek($stream, int $offset, int $whence = SEEK_SET): int
pub fn fseek(cx: &Context, stream: &Value, offset: i64, whence: i64) -> Result<i64> {
    with_stream(cx, stream, |stream| {
        let target = match whence {
            SEEK_SET => offset.try_into().ok().map(SeekFrom::Start),
            SEEK_CUR => stream.position.checked_add_signed(offset).map(SeekFrom::Start),
            SEEK_END => Some(SeekFrom::End(offset)),
            _ => None,
        };
        if target.is_some_and(|target| stream.seek(target).is_ok()) { 0 } else { -1 }
    })
}

/// @php rewind($stream): bool
pub fn rewind(cx: &Context, stream: &Value) -> Result<bool> {
    fseek(cx, stream, 0, SEEK_SET).map(|status| status == 0)
}

/// @php ftell($stream): int|false
pub fn ftell(cx: &Context, stream: &Value) -> Result<Value> {
    with_stream(cx, stream, |stream| Value::int(stream.position as i64))
}

/// @php ftruncate($stream, int $size): bool
pub fn ftruncate(cx: &Context, stream: &Value, size: i64) -> Result<bool> {
    let size = non_negative(cx, 2, size)?;
    with_stream(cx, stream, |stream| {
        let done = match &mut stream.backend {
            Backend::File(file) => file.set_len(size as u64).is_ok(),
            Backend::Memory(memory) if !stream.mode.starts_with(b"r") && size <= Str::MAX_LEN => {
                memory.get_mut().resize(size, 0);
                true
            }
            _ => false,
        };
        done && stream.seek(SeekFrom::Start(stream.position)).is_ok()
    })
}

/// @php flock($stream, int $operation, &$would_block = null): bool
/// @after $would_block int<0,1>
pub fn flock(cx: &Context, stream: &Value, operation: i64, would_block: Option<&mut Value>) -> Result<bool> {
    let action = match operation & LOCK_UN {
        LOCK_SH => libc::LOCK_SH,
        LOCK_EX => libc::LOCK_EX,
        LOCK_UN => libc::LOCK_UN,
        _ => return Err(invalid(cx, 2, "must be one of LOCK_SH, LOCK_EX, or LOCK_UN")),
    };
    let flags = action | if operation & LOCK_NB != 0 { libc::LOCK_NB } else { 0 };
    // SAFETY: the descriptor is open.
    let status =
        with_stream(cx, stream, |stream| stream.file().map(|file| unsafe { libc::flock(file.as_raw_fd(), flags) }))?;
    output(
        would_block,
        i64::from(status == Some(-1) && std::io::Error::last_os_error().raw_os_error() == Some(libc::EWOULDBLOCK)),
    );
    Ok(status == Some(0))
}

/// @php stream_isatty($stream): bool
pub fn stream_isatty(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |stream| stream.file().is_some_and(IsTerminal::is_terminal))
}

/// @php stream_set_blocking($stream, bool $enable): bool
/// @alias socket_set_blocking
pub fn stream_set_blocking(cx: &Context, stream: &Value, enable: bool) -> Result<bool> {
    let flag = libc::c_int::from(!enable);
    // SAFETY: the descriptor is open, and the request reads one int.
    let apply = |file: &std::fs::File| unsafe { libc::ioctl(file.as_raw_fd(), libc::FIONBIO, &flag) == 0 };
    with_stream(cx, stream, |stream| stream.file().is_none_or(apply))
}

/// @php stream_get_meta_data($stream): array
/// @alias socket_get_status
pub fn stream_get_meta_data(cx: &Context, stream: &Value) -> Result<Arr> {
    with_stream(cx, stream, |stream| {
        let kind = match stream.backend {
            Backend::File(_) => "STDIO",
            Backend::Memory(_) if stream.uri.starts_with(b"php://temp") => "TEMP",
            Backend::Memory(_) => "MEMORY",
            Backend::Output => "Output",
            Backend::Directory(_) => "dir",
        };
        let mut data = if kind == "TEMP" {
            Arr::new()
        } else {
            record([("timed_out", false), ("blocked", true), ("eof", stream.is_at_end())])
        };
        data.put("wrapper_type", if stream.uri.starts_with(b"php://") { "PHP" } else { "plainfile" });
        data.put("stream_type", kind);
        data.put("mode", &stream.mode);
        data.put("unread_bytes", stream.file().map_or(0, |_| stream.unread().len()));
        data.put(
            "seekable",
            kind != "Output" && stream.file().is_none_or(|mut file| std::io::Seek::stream_position(&mut file).is_ok()),
        );
        data.put("uri", &stream.uri);
        data
    })
}

/// @php stream_supports_lock($stream): bool
pub fn stream_supports_lock(cx: &Context, stream: &Value) -> Result<bool> {
    with_stream(cx, stream, |stream| stream.file().is_some())
}

/// @php stream_is_local($stream): bool
pub fn stream_is_local(cx: &Context, stream: &Value) -> Result<bool> {
    let uri =
        stream.as_str().map_or_else(|| with_stream(cx, stream, |stream| stream.uri.clone()), |uri| Ok(uri.clone()))?;
    Ok(!["http://", "https://", "ftp://", "ftps://", "data:"].iter().any(|scheme| uri.starts_with(scheme.as_bytes())))
}

/// Writes are never buffered, so as for PHP's own files this fails.
///
/// @php stream_set_write_buffer($stream, int $size): int
/// @alias set_file_buffer
pub fn stream_set_write_buffer(cx: &Context, stream: &Value, _size: i64) -> Result<i64> {
    with_stream(cx, stream, |_| -1)
}

/// @php stream_get_wrappers(): array
pub fn stream_get_wrappers() -> Arr {
    ["php", "file", "data"].into_iter().collect()
}

/// No wrapper here has options, so a context only keeps them.
struct StreamContext(Value);

impl Native for StreamContext {
    fn type_name(&self) -> &'static str {
        "stream-context"
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        visit(&self.0);
    }
}

/// @php stream_context_create(?array $options = null, ?array $params = null)
/// @returns resource
pub fn stream_context_create(cx: &Context, options: Option<&Arr>, _params: Option<&Arr>) -> Value {
    new_resource(cx, StreamContext(options.cloned().unwrap_or_default().into()))
}

/// @php stream_context_get_options($stream_or_context): array
pub fn stream_context_get_options(cx: &Context, context: &Value) -> Result<Arr> {
    let context = resource_argument(cx, 1, context)?.downcast::<StreamContext>();
    Ok(context.and_then(|context| context.0.as_arr()).cloned().unwrap_or_default())
}
