//! Listing and changing directories.

use std::cell::RefCell;
use std::fs::{self, DirBuilder, OpenOptions, Permissions};
use std::io::{self, SeekFrom};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::rc::Rc;

use super::contexts::context_argument;
use super::device::{Device, Io, Request};
use super::paths::{basename, c_path};
use super::scripted::{STREAM_META_ACCESS, STREAM_META_TOUCH, STREAM_REPORT_ERRORS};
use super::stream::{Pace, Stream, stream_argument};
use super::wrappers::{delegated, wrapper_for};
use super::{attempted, describe, path_argument, path_text, tried};
use crate::library::random::secure_bytes;
use crate::library::strings::encode::hex;
use crate::library::{invalid, non_empty, notice};
use crate::{Arr, Context, Result, Str, Value};

constants! {
    SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2,
}

fn succeeded(cx: &Context, subject: &[u8], outcome: io::Result<()>) -> Result<bool> {
    super::status::forget(cx);
    attempted(cx, subject, "", outcome).map(|done| done.is_some())
}

/// The names in a directory that have not been given yet.
struct Listing {
    directory: Str,
    names: RefCell<std::vec::IntoIter<Str>>,
}

impl Device for Listing {
    fn seek(&self, cx: &Context, _: SeekFrom) -> Io<u64> {
        if let Some(pattern) = self.directory.strip_prefix(b"glob://") {
            let paths = super::paths::glob(cx, &Str::new(pattern), 0)?.into_arr().unwrap_or_default();
            let name = |path: &Str| Str::new(path.rsplit(|byte| *byte == b'/').next().unwrap_or_default());
            self.names.replace(paths.values().filter_map(Value::as_str).map(name).collect::<Vec<_>>().into_iter());
            return Ok(0);
        }
        let (held, mut names) = (super::held::names_in(cx, &self.directory), vec![".".into(), "..".into()]);
        match super::as_path(&self.directory).read_dir() {
            Err(_) if held.is_some() => {}
            entries => entries?.try_for_each(|entry| entry.map(|it| names.push(path_text(it.file_name().as_ref()))))?,
        }
        let on_disk: std::collections::HashSet<Vec<u8>> =
            held.iter().flat_map(|_| &names).map(|it| it.to_vec()).collect();
        names.extend(held.into_iter().flatten().filter(|name| !on_disk.contains(&name[..])));
        self.names.replace(names.into_iter());
        Ok(0)
    }

    fn control(&self, _: &Context, request: Request) -> Result<Value> {
        Ok(match request {
            Request::NextEntry => Value::or_false(self.names.borrow_mut().next()),
            Request::IsSeekable => Value::TRUE,
            _ => Value::NULL,
        })
    }
}

/// The directory or, after a warning, the system's number for the failure.
fn open_directory(cx: &Context, directory: &Str, context: &Value) -> Result<std::result::Result<Stream, i32>> {
    path_argument(cx, 1, directory)?;
    let opened = match wrapper_for(cx, directory) {
        Some(wrapper) => wrapper.open(cx, directory, None, &context_argument(cx, context)?),
        None => {
            let listing = Rc::new(Listing { directory: directory.clone(), names: RefCell::default() });
            listing
                .seek(cx, SeekFrom::Start(0))
                .map(|_| Stream::new(listing, ["plainfile", "dir"], Pace::Whole, b"", b"r"))
        }
    };
    let number = if let Err(super::Fault::System(error)) = &opened { error.raw_os_error() } else { None };
    Ok(tried(cx, directory, "Failed to open directory: ", opened)?.ok_or(number.unwrap_or(0)))
}

fn directory_argument<'a>(cx: &Context, handle: &'a Value) -> Result<&'a Stream> {
    let stream = Some(stream_argument(cx, 1, handle)?).filter(|stream| stream.labels[1].ends_with("dir"));
    stream.ok_or_else(|| cx.argument_error("TypeError", 1, "must be a valid Directory resource"))
}

/// @php scandir(string $directory, int $sorting_order = SCANDIR_SORT_ASCENDING, $context = null): array|false
/// @returns list<string>|false
/// @effects user
pub fn scandir(cx: &Context, directory: &Str, order: i64, context: &Value) -> Result<Value> {
    non_empty(cx, 1, directory)?;
    let stream = match open_directory(cx, directory, context)? {
        Ok(stream) => stream,
        Err(number) => {
            let reason = describe(&io::Error::from_raw_os_error(number));
            return crate::library::failed(cx, format_args!("(errno {number}): {reason}"));
        }
    };
    let mut names = Vec::new();
    while let Ok(name) = stream.control(cx, Request::NextEntry)?.into_str() {
        names.push(name);
    }
    stream.close(cx)?;
    if order != SCANDIR_SORT_NONE {
        names.sort_unstable_by(|a, b| if order == SCANDIR_SORT_ASCENDING { a[..].cmp(b) } else { b[..].cmp(a) });
    }
    Ok(names.into_iter().collect::<Arr>().into())
}

/// @php opendir(string $directory, $context = null)
/// @returns resource|false
/// @effects user
pub fn opendir(cx: &Context, directory: &Str, context: &Value) -> Result<Value> {
    Ok(Value::or_false(open_directory(cx, directory, context)?.ok().map(|stream| stream.into_value(cx))))
}

/// @php readdir($dir_handle): string|false
/// @effects user
pub fn readdir(cx: &Context, handle: &Value) -> Result<Value> {
    Ok(Value::or_false(directory_argument(cx, handle)?.control(cx, Request::NextEntry)?.into_str().ok()))
}

/// @php rewinddir($dir_handle): void
/// @effects user
pub fn rewinddir(cx: &Context, handle: &Value) -> Result<()> {
    directory_argument(cx, handle)?.seek(cx, SeekFrom::Start(0)).map(drop)
}

/// @php closedir($dir_handle): void
/// @effects user
pub fn closedir(cx: &Context, handle: &Value) -> Result<()> {
    directory_argument(cx, handle)?.close(cx)
}

/// @php mkdir(string $directory, int $permissions = 0777, bool $recursive = false, $context = null): bool
/// @effects user
pub fn mkdir(cx: &Context, directory: &Str, permissions: i64, recursive: bool, context: &Value) -> Result<bool> {
    if let Some(answer) = delegated(
        cx,
        "mkdir",
        directory,
        &[permissions.into(), (STREAM_REPORT_ERRORS | i64::from(recursive)).into()],
        context,
    )? {
        return Ok(answer.is_true());
    }
    let path = path_argument(cx, 1, directory)?;
    succeeded(cx, b"", DirBuilder::new().mode(permissions as u32).recursive(recursive && !path.exists()).create(path))
}

/// @php rmdir(string $directory, $context = null): bool
/// @effects user
pub fn rmdir(cx: &Context, directory: &Str, context: &Value) -> Result<bool> {
    if let Some(answer) = delegated(cx, "rmdir", directory, &[STREAM_REPORT_ERRORS.into()], context)? {
        return Ok(answer.is_true());
    }
    succeeded(cx, directory, fs::remove_dir(path_argument(cx, 1, directory)?))
}

/// @php unlink(string $filename, $context = null): bool
/// @effects user
pub fn unlink(cx: &Context, filename: &Str, context: &Value) -> Result<bool> {
    if let Some(answer) = delegated(cx, "unlink", filename, &[], context)? {
        return Ok(answer.is_true());
    }
    succeeded(cx, filename, fs::remove_file(path_argument(cx, 1, filename)?))
}

/// @php rename(string $from, string $to, $context = null): bool
/// @effects user
pub fn rename(cx: &Context, from: &Str, to: &Str, context: &Value) -> Result<bool> {
    if wrapper_for(cx, from).map(|wrapper| Rc::as_ptr(&wrapper).addr())
        != wrapper_for(cx, to).map(|wrapper| Rc::as_ptr(&wrapper).addr())
    {
        return cx.warn_in_function("Cannot rename a file across wrapper types").map(|()| false);
    }
    if let Some(answer) = delegated(cx, "rename", from, &[to.into()], context)? {
        return Ok(answer.is_true());
    }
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
/// @effects user
pub fn chmod(cx: &Context, filename: &Str, permissions: i64) -> Result<bool> {
    if let Some(answer) =
        delegated(cx, "stream_metadata", filename, &[STREAM_META_ACCESS.into(), permissions.into()], &crate::NULL)?
    {
        return Ok(answer.is_true());
    }
    succeeded(cx, b"", fs::set_permissions(path_argument(cx, 1, filename)?, Permissions::from_mode(permissions as u32)))
}

/// @php touch(string $filename, ?int $mtime = null, ?int $atime = null): bool
/// @effects user
pub fn touch(cx: &Context, filename: &Str, mtime: Option<i64>, atime: Option<i64>) -> Result<bool> {
    let given: Arr = mtime.into_iter().chain(atime.or(mtime)).collect();
    if let Some(answer) =
        delegated(cx, "stream_metadata", filename, &[STREAM_META_TOUCH.into(), given.into()], &crate::NULL)?
    {
        return Ok(answer.is_true());
    }
    let (path, name) = (path_argument(cx, 1, filename)?, c_path(cx, 1, filename)?);
    if mtime.is_none() && atime.is_some() {
        return Err(invalid(cx, 2, "cannot be null when argument #3 ($atime) is an integer"));
    }
    let prefix = format!("Unable to create file {filename} because ");
    if !path.exists() && attempted(cx, b"", &prefix, OpenOptions::new().append(true).create(true).open(path))?.is_none()
    {
        return Ok(false);
    }
    super::status::forget(cx);
    let times = mtime.map(|modtime| libc::utimbuf { actime: atime.unwrap_or(modtime), modtime });
    // SAFETY: the name is a C string, and the times are null or valid.
    let status = unsafe { libc::utime(name.as_ptr(), times.as_ref().map_or(std::ptr::null(), |times| times)) };
    attempted(cx, b"", "Utime failed: ", if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) })
        .map(|done| done.is_some())
}

/// @php umask(?int $mask = null): int
pub fn umask(cx: &Context, mask: Option<i64>) -> i64 {
    mask.inspect(|_| cx.keep_surroundings_apart());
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
    cx.keep_surroundings_apart();
    super::status::forget(cx);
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
