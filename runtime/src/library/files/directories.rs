//! Listing and changing directories.

use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};

use super::paths::{basename, c_path};
use super::stream::{Backend, Stream, with_stream};
use super::{attempted, describe, path_argument, path_text};
use crate::library::random::secure_bytes;
use crate::library::strings::encode::hex;
use crate::library::{invalid, non_empty, notice};
use crate::{Arr, Context, Result, Str, Value};

constants! {
    SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2,
}

fn succeeded(cx: &Context, subject: &[u8], outcome: io::Result<()>) -> Result<bool> {
    attempted(cx, subject, "", outcome).map(|done| done.is_some())
}

fn listing(cx: &Context, directory: &Str) -> Result<io::Result<Vec<Str>>> {
    let names = path_argument(cx, 1, directory)?.read_dir().and_then(|entries| {
        let names = entries.map(|entry| entry.map(|entry| path_text(entry.file_name().as_ref())));
        [".", ".."].into_iter().map(|name| Ok(name.into())).chain(names).collect()
    });
    if let Err(error) = &names {
        cx.warn(format_args!("{}({directory}): Failed to open directory: {}", cx.function_name(), describe(error)))?;
    }
    Ok(names)
}

/// @php scandir(string $directory, int $sorting_order = SCANDIR_SORT_ASCENDING, $context = null): array|false
/// @returns list<string>|false
pub fn scandir(cx: &Context, directory: &Str, order: i64, _context: &Value) -> Result<Value> {
    non_empty(cx, 1, directory)?;
    let names = listing(cx, directory)?;
    let prefix = format!("(errno {}): ", names.as_ref().err().and_then(io::Error::raw_os_error).unwrap_or(0));
    let Some(mut names) = attempted(cx, b"", &prefix, names)? else { return Ok(Value::FALSE) };
    if order != SCANDIR_SORT_NONE {
        names.sort_unstable_by(|a, b| if order == SCANDIR_SORT_ASCENDING { a[..].cmp(b) } else { b[..].cmp(a) });
    }
    Ok(names.into_iter().collect::<Arr>().into())
}

/// @php opendir(string $directory, $context = null)
/// @returns resource|false
pub fn opendir(cx: &Context, directory: &Str, _context: &Value) -> Result<Value> {
    let names = listing(cx, directory)?.ok();
    Ok(Value::or_false(names.map(|names| Stream::new(Backend::Directory(names), directory, b"r").into_value(cx))))
}

/// @php readdir($dir_handle): string|false
pub fn readdir(cx: &Context, handle: &Value) -> Result<Value> {
    with_stream(cx, handle, |stream| {
        let Backend::Directory(names) = &stream.backend else { return Value::FALSE };
        stream.position += 1;
        Value::or_false(names.get(stream.position as usize - 1))
    })
}

/// @php rewinddir($dir_handle): void
pub fn rewinddir(cx: &Context, handle: &Value) -> Result<()> {
    let directory = with_stream(cx, handle, |stream| stream.uri.clone())?;
    let names = listing(cx, &directory)?.unwrap_or_default();
    with_stream(cx, handle, |stream| (stream.backend, stream.position) = (Backend::Directory(names), 0))
}

/// @php closedir($dir_handle): void
pub fn closedir(cx: &Context, handle: &Value) -> Result<()> {
    super::handles::fclose(cx, handle).map(drop)
}

/// @php mkdir(string $directory, int $permissions = 0777, bool $recursive = false, $context = null): bool
pub fn mkdir(cx: &Context, directory: &Str, permissions: i64, recursive: bool, _context: &Value) -> Result<bool> {
    let path = path_argument(cx, 1, directory)?;
    succeeded(cx, b"", DirBuilder::new().mode(permissions as u32).recursive(recursive && !path.exists()).create(path))
}

/// @php rmdir(string $directory, $context = null): bool
pub fn rmdir(cx: &Context, directory: &Str, _context: &Value) -> Result<bool> {
    succeeded(cx, directory, fs::remove_dir(path_argument(cx, 1, directory)?))
}

/// @php unlink(string $filename, $context = null): bool
pub fn unlink(cx: &Context, filename: &Str, _context: &Value) -> Result<bool> {
    succeeded(cx, filename, fs::remove_file(path_argument(cx, 1, filename)?))
}

/// @php rename(string $from, string $to, $context = null): bool
pub fn rename(cx: &Context, from: &Str, to: &Str, _context: &Value) -> Result<bool> {
    let (source, target) = (path_argument(cx, 1, from)?, path_argument(cx, 2, to)?);
    let outcome = fs::rename(source, target).or_else(|error| match error.kind() {
        io::ErrorKind::CrossesDevices => fs::copy(source, target).and_then(|_| fs::remove_file(source)),
        _ => Err(error),
    });
    succeeded(cx, &[from, &b","[..], to].concat(), outcome)
}

/// @php symlink(string $target, string $link): bool
pub fn symlink(cx: &Context, target: &Str, link: &Str) -> Result<bool> {
    succeeded(cx, b"", std::os::unix::fs::symlink(path_argument(cx, 1, target)?, path_argument(cx, 2, link)?))
}

/// @php link(string $target, string $link): bool
pub fn link(cx: &Context, target: &Str, link: &Str) -> Result<bool> {
    succeeded(cx, b"", fs::hard_link(path_argument(cx, 1, target)?, path_argument(cx, 2, link)?))
}

/// @php readlink(string $path): string|false
pub fn readlink(cx: &Context, path: &Str) -> Result<Value> {
    Ok(Value::or_false(
        attempted(cx, b"", "", path_argument(cx, 1, path)?.read_link())?.map(|target| path_text(&target)),
    ))
}

/// @php chmod(string $filename, int $permissions): bool
pub fn chmod(cx: &Context, filename: &Str, permissions: i64) -> Result<bool> {
    succeeded(cx, b"", fs::set_permissions(path_argument(cx, 1, filename)?, Permissions::from_mode(permissions as u32)))
}

/// @php touch(string $filename, ?int $mtime = null, ?int $atime = null): bool
pub fn touch(cx: &Context, filename: &Str, mtime: Option<i64>, atime: Option<i64>) -> Result<bool> {
    let (path, name) = (path_argument(cx, 1, filename)?, c_path(cx, 1, filename)?);
    if mtime.is_none() && atime.is_some() {
        return Err(invalid(cx, 2, "cannot be null when argument #3 ($atime) is an integer"));
    }
    let prefix = format!("Unable to create file {filename} because ");
    if !path.exists() && attempted(cx, b"", &prefix, OpenOptions::new().append(true).create(true).open(path))?.is_none()
    {
        return Ok(false);
    }
    let times = mtime.map(|modtime| libc::utimbuf { actime: atime.unwrap_or(modtime), modtime });
    // SAFETY: the name is a C string, and the times are null or valid.
    let status = unsafe { libc::utime(name.as_ptr(), times.as_ref().map_or(std::ptr::null(), |times| times)) };
    attempted(cx, b"", "Utime failed: ", if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) })
        .map(|done| done.is_some())
}

/// @php umask(?int $mask = null): int
pub fn umask(mask: Option<i64>) -> i64 {
    // SAFETY: the call cannot fail.
    let exchange = |mask: i64| i64::from(unsafe { libc::umask(mask as libc::mode_t) });
    let old = exchange(0o77);
    exchange(mask.unwrap_or(old));
    old
}

/// @php getcwd(): string|false
/// @alias posix_getcwd
pub fn getcwd() -> Value {
    Value::or_false(std::env::current_dir().ok().map(|path| path_text(&path)))
}

/// @php chdir(string $directory): bool
pub fn chdir(cx: &Context, directory: &Str) -> Result<bool> {
    let Err(error) = std::env::set_current_dir(path_argument(cx, 1, directory)?) else { return Ok(true) };
    cx.warn_in_function(format_args!("{} (errno {})", describe(&error), error.raw_os_error().unwrap_or(0)))
        .map(|()| false)
}

/// @php sys_get_temp_dir(): string
pub fn sys_get_temp_dir() -> Str {
    path_text(std::env::temp_dir().components().as_path())
}

/// @php tempnam(string $directory, string $prefix): string|false
pub fn tempnam(cx: &Context, directory: &Str, prefix: &Str) -> Result<Value> {
    let (folder, mut name, mut random) = (path_argument(cx, 1, directory)?, basename(prefix, &Str::empty()), [0; 10]);
    secure_bytes(&mut random);
    name.truncate(63);
    name.append(&hex(&random)[..19]);
    let name = path_argument(cx, 2, &name)?;
    let create = |folder: &std::path::Path| {
        let path = folder.canonicalize().ok()?.join(name);
        OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path).ok().map(|_| path_text(&path))
    };
    let mut created = create(folder);
    if created.is_none() {
        if !directory.is_empty() {
            notice(cx, "file created in the system's temporary directory")?;
        }
        created = create(&std::env::temp_dir());
    }
    Ok(Value::or_false(created))
}
