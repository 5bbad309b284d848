//! Whole files at once.

use std::io::SeekFrom;

use super::device::Request;
use super::handles::{LOCK_EX, SEEK_END, fclose, flock, fpassthru, fseek, ftruncate, pump};
use super::stream::{Pace, checked, write_to};
use super::{as_path, check_name, open, with_file};
use crate::convert::to_str;
use crate::library::strings::split::join;
use crate::library::{failed, hash, invalid, non_negative};
use crate::{Arr, Context, Obj, Result, Str, Value};

constants! {
    FILE_USE_INCLUDE_PATH = 1, FILE_IGNORE_NEW_LINES = 2, FILE_SKIP_EMPTY_LINES = 4, FILE_APPEND = 8, FILE_NO_DEFAULT_CONTEXT = 16,
}

fn in_include_path(cx: &Context, name: &Str) -> Option<Str> {
    let folders = cx.ini("include_path").filter(|_| !name.starts_with(b"/"))?;
    folders
        .split(|&byte| byte == b':')
        .map(|folder| Str::new(&[folder, b"/", name].concat()))
        .find(|path| as_path(path).exists() || super::held::embedded(cx, path).is_some())
}

pub(super) fn located(cx: &Context, name: &Str, use_include_path: bool) -> Str {
    use_include_path.then(|| in_include_path(cx, name)).flatten().unwrap_or_else(|| name.clone())
}

/// @php file_get_contents(string $filename, bool $use_include_path = false, $context = null, int $offset = 0, ?int $length = null): string|false
/// @effects user
pub fn file_get_contents(
    cx: &Context,
    filename: &Str,
    use_include_path: bool,
    context: &Value,
    offset: i64,
    length: Option<i64>,
) -> Result<Value> {
    let limit = length.map_or(Ok(usize::MAX), |length| non_negative(cx, 5, length))?;
    let Some(stream) = open(cx, 1, &located(cx, filename, use_include_path), b"rb", context)? else {
        return Ok(Value::FALSE);
    };
    if offset != 0
        && !stream.seek(cx, if offset > 0 { SeekFrom::Start(offset as u64) } else { SeekFrom::End(offset) })?
    {
        return failed(cx, format_args!("Failed to seek to position {offset} in the stream"));
    }
    if stream.pace == Pace::Chunked {
        // PHP asks for the size first, which a wrapper can see.
        stream.control(cx, Request::Size)?;
    }
    let contents = checked(cx, "Read", 8192, stream.read(cx, limit, true))?;
    stream.close(cx).map(|()| contents.unwrap_or_default().into())
}

/// `change` of the file's contents, or false.
fn from_contents<T: Into<Value>>(
    cx: &Context,
    filename: &Str,
    context: &Value,
    change: impl FnOnce(&Str) -> Result<T>,
) -> Result<Value> {
    let contents = file_get_contents(cx, filename, false, context, 0, None)?;
    contents.as_str().map(change).transpose().map(Value::or_false)
}

/// @php file(string $filename, int $flags = 0, $context = null): array|false
/// @returns list<string>|false
/// @effects user
pub fn file(cx: &Context, filename: &Str, flags: i64, context: &Value) -> Result<Value> {
    if flags & !(FILE_USE_INCLUDE_PATH | FILE_IGNORE_NEW_LINES | FILE_SKIP_EMPTY_LINES | FILE_NO_DEFAULT_CONTEXT) != 0 {
        return Err(invalid(cx, 2, "must be a valid flag value"));
    }
    from_contents(cx, &located(cx, filename, flags & FILE_USE_INCLUDE_PATH != 0), context, |contents| {
        let lines = contents.split_inclusive(|&byte| byte == b'\n').map(|line| match line {
            [bare @ .., b'\r', b'\n'] | [bare @ .., b'\n'] if flags & FILE_IGNORE_NEW_LINES != 0 => bare,
            _ => line,
        });
        Ok(lines.filter(|line| !line.is_empty() || flags & FILE_SKIP_EMPTY_LINES == 0).collect::<Arr>())
    })
}

/// @php file_put_contents(string $filename, mixed $data, int $flags = 0, $context = null): int|false
/// @effects user
pub fn file_put_contents(cx: &Context, filename: &Str, data: &Value, flags: i64, context: &Value) -> Result<Value> {
    let (append, lock) = (flags & FILE_APPEND != 0, flags & LOCK_EX != 0);
    let mode = if append {
        b"ab"
    } else if lock {
        b"cb"
    } else {
        b"wb"
    };
    let write = |stream: &Value| {
        if lock
            && !(flock(cx, stream, LOCK_EX, None)?
                && if append { fseek(cx, stream, 0, SEEK_END)? == 0 } else { ftruncate(cx, stream, 0)? })
        {
            return failed(cx, "Exclusive locks are not supported for this stream");
        }
        let bytes = match data.as_arr() {
            Some(pieces) => join(cx, &Str::empty(), pieces)?,
            None if data.is_resource() => return pump(cx, data, usize::MAX, &|piece| write_all(cx, stream, piece)),
            None => to_str(cx, data)?,
        };
        Ok(Value::or_false(write_all(cx, stream, &bytes)?.then_some(bytes.len())))
    };
    with_file(cx, filename, mode, context, write).map(Value::or_false)
}

/// Whether every byte was written.
pub(super) fn write_all(cx: &Context, stream: &Value, bytes: &[u8]) -> Result<bool> {
    match write_to(cx, stream, bytes)?.as_int() {
        Some(count) if (count as usize) < bytes.len() => {
            let problem =
                format_args!("Only {count} of {} bytes written, possibly out of free disk space", bytes.len());
            cx.warn_in_function(problem).map(|()| false)
        }
        count => Ok(count.is_some()),
    }
}

/// @php readfile(string $filename, bool $use_include_path = false, $context = null): int|false
/// @effects user
pub fn readfile(cx: &Context, filename: &Str, use_include_path: bool, context: &Value) -> Result<Value> {
    with_file(cx, &located(cx, filename, use_include_path), b"rb", context, |stream| fpassthru(cx, stream))
        .map(Value::or_false)
}

/// @php copy(string $from, string $to, $context = null): bool
/// @effects user
pub fn copy(cx: &Context, from: &Str, to: &Str, context: &Value) -> Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let identity = |name: &Str| as_path(name).metadata().ok().map(|data| (data.dev(), data.ino()));
    if let Some(index) = [from, to].iter().position(|name| as_path(name).is_dir()) {
        let which = ["first", "second"][index];
        return cx
            .warn_in_function(format_args!("The {which} argument to copy() function cannot be a directory"))
            .map(|()| false);
    }
    if identity(from).is_some() && identity(from) == identity(to) {
        return Ok(false);
    }
    let Some(source) = open(cx, 1, from, b"rb", context)?.map(|stream| stream.into_value(cx)) else { return Ok(false) };
    check_name(cx, 2, to)?;
    let copy = |target: &Value| {
        let count = pump(cx, &source, usize::MAX, &|piece| write_all(cx, target, piece))?;
        fclose(cx, &source).map(|_| count.is_int())
    };
    Ok(with_file(cx, to, b"wb", context, copy)? == Some(true))
}

/// @php md5_file(string $filename, bool $binary = false): string|false
/// @effects user
pub fn md5_file(cx: &Context, filename: &Str, binary: bool) -> Result<Value> {
    from_contents(cx, filename, &crate::NULL, |contents| Ok(hash::md5(contents, binary)))
}

/// @php sha1_file(string $filename, bool $binary = false): string|false
/// @effects user
pub fn sha1_file(cx: &Context, filename: &Str, binary: bool) -> Result<Value> {
    from_contents(cx, filename, &crate::NULL, |contents| Ok(hash::sha1(contents, binary)))
}

/// @php hash_file(string $algo, string $filename, bool $binary = false, array $options = []): string|false
/// @effects user
pub fn hash_file(cx: &Context, algo: &Str, filename: &Str, binary: bool, options: &Arr) -> Result<Value> {
    from_contents(cx, filename, &crate::NULL, |contents| hash::hash(cx, algo, contents, binary, options))
}

/// @php hash_hmac_file(string $algo, string $filename, string $key, bool $binary = false): string|false
/// @effects user
pub fn hash_hmac_file(cx: &Context, algo: &Str, filename: &Str, key: &Str, binary: bool) -> Result<Value> {
    from_contents(cx, filename, &crate::NULL, |contents| hash::hash_hmac(cx, algo, contents, key, binary))
}

/// @php hash_update_stream(HashContext $context, $stream, int $length = -1): int
/// @effects user
pub fn hash_update_stream(cx: &Context, context: &Obj, stream: &Value, length: i64) -> Result<i64> {
    Ok(pump(cx, stream, length as usize, &|piece| hash::hash_update(cx, context, &piece.into()))?.as_int().unwrap_or(0))
}

/// @php hash_update_file(HashContext $context, string $filename, $stream_context = null): bool
/// @effects user
pub fn hash_update_file(cx: &Context, context: &Obj, filename: &Str, stream_context: &Value) -> Result<bool> {
    Ok(from_contents(cx, filename, stream_context, |contents| hash::hash_update(cx, context, contents))?.is_true())
}

/// For the prelude: a warning names the function that called this one.
///
/// @php __tine_read_file(string $filename): string|false
/// @effects user
pub fn read_file(cx: &Context, filename: &Str) -> Result<Value> {
    file_get_contents(cx, filename, false, &crate::NULL, 0, None)
}
