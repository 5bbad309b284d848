//! What the file system says about a file. Nothing is cached.

use std::ffi::CString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use super::as_path;
use super::stream::{Backend, with_stream};
use crate::library::failed;
use crate::{Arr, Context, Result, Str, Value};

/// `describe` of the file or, unless `follow`, the link; or a warning and false.
fn examined<T: Into<Value>>(
    cx: &Context,
    filename: &Str,
    follow: bool,
    describe: impl FnOnce(&Metadata) -> T,
) -> Result<Value> {
    match if follow { as_path(filename).metadata() } else { as_path(filename).symlink_metadata() } {
        Ok(data) => Ok(describe(&data).into()),
        Err(_) if filename.is_empty() => Ok(Value::FALSE),
        Err(_) => failed(cx, format_args!("{} failed for {filename}", if follow { "stat" } else { "Lstat" })),
    }
}

fn status_array(fields: [i64; 13]) -> Arr {
    let mut array: Arr = fields.into_iter().collect();
    let names = "dev ino mode nlink uid gid rdev size atime mtime ctime blksize blocks".split(' ');
    names.zip(fields).for_each(|(name, field)| array.put(name, field));
    array
}

fn status(data: &Metadata) -> Arr {
    let [dev, ino, nlink, rdev, size, blksize, blocks] =
        [data.dev(), data.ino(), data.nlink(), data.rdev(), data.size(), data.blksize(), data.blocks()]
            .map(|field| field as i64);
    let [mode, uid, gid] = [data.mode(), data.uid(), data.gid()].map(i64::from);
    status_array([
        dev,
        ino,
        mode,
        nlink,
        uid,
        gid,
        rdev,
        size,
        data.atime(),
        data.mtime(),
        data.ctime(),
        blksize,
        blocks,
    ])
}

/// @php stat(string $filename): array|false
pub fn stat(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, status)
}

/// @php lstat(string $filename): array|false
pub fn lstat(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, false, status)
}

/// @php fstat($stream): array|false
pub fn fstat(cx: &Context, stream: &Value) -> Result<Value> {
    let found = with_stream(cx, stream, |stream| match &stream.backend {
        Backend::File(file) => file.metadata().ok().as_ref().map(status),
        Backend::Memory(memory) => {
            Some(status_array([12, 0, 0o100666, 1, 0, 0, -1, memory.get_ref().len() as i64, 0, 0, 0, -1, -1]))
        }
        _ => None,
    });
    found.map(Value::or_false)
}

/// @php filetype(string $filename): string|false
pub fn filetype(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, false, |data| match data.mode() & libc::S_IFMT {
        libc::S_IFREG => "file",
        libc::S_IFDIR => "dir",
        libc::S_IFLNK => "link",
        libc::S_IFIFO => "fifo",
        libc::S_IFCHR => "char",
        libc::S_IFBLK => "block",
        _ => "socket",
    })
}

/// @php clearstatcache(bool $clear_realpath_cache = false, string $filename = ""): void
pub fn clearstatcache(_clear_realpath_cache: bool, _filename: &Str) {}

fn permits(filename: &Str, access: i32) -> bool {
    // SAFETY: the name is a C string.
    CString::new(as_path(filename).as_os_str().as_encoded_bytes())
        .is_ok_and(|name| unsafe { libc::access(name.as_ptr(), access) } == 0)
}

/// @php file_exists(string $filename): bool
pub fn file_exists(filename: &Str) -> bool {
    permits(filename, libc::F_OK)
}

/// @php is_readable(string $filename): bool
pub fn is_readable(filename: &Str) -> bool {
    permits(filename, libc::R_OK)
}

/// @php is_writable(string $filename): bool
/// @alias is_writeable
pub fn is_writable(filename: &Str) -> bool {
    permits(filename, libc::W_OK)
}

/// @php is_executable(string $filename): bool
pub fn is_executable(filename: &Str) -> bool {
    permits(filename, libc::X_OK)
}

/// @php is_file(string $filename): bool
pub fn is_file(filename: &Str) -> bool {
    as_path(filename).is_file()
}

/// @php is_dir(string $filename): bool
pub fn is_dir(filename: &Str) -> bool {
    as_path(filename).is_dir()
}

/// @php is_link(string $filename): bool
pub fn is_link(filename: &Str) -> bool {
    as_path(filename).is_symlink()
}

/// @php filesize(string $filename): int|false
pub fn filesize(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |data| data.size() as i64)
}

/// @php fileatime(string $filename): int|false
pub fn fileatime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, Metadata::atime)
}

/// @php filemtime(string $filename): int|false
pub fn filemtime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, Metadata::mtime)
}

/// @php filectime(string $filename): int|false
pub fn filectime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, Metadata::ctime)
}

/// @php fileinode(string $filename): int|false
pub fn fileinode(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |data| data.ino() as i64)
}

/// @php fileowner(string $filename): int|false
pub fn fileowner(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |data| i64::from(data.uid()))
}

/// @php filegroup(string $filename): int|false
pub fn filegroup(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |data| i64::from(data.gid()))
}

/// @php fileperms(string $filename): int|false
pub fn fileperms(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |data| i64::from(data.mode()))
}

fn disk_space(cx: &Context, directory: &Str, blocks: fn(&libc::statvfs) -> u64) -> Result<Value> {
    let name = super::paths::c_path(cx, 1, directory)?;
    // SAFETY: the name is a C string, and zeroes are a valid `statvfs`.
    let outcome = unsafe {
        let mut volume: libc::statvfs = std::mem::zeroed();
        if libc::statvfs(name.as_ptr(), &mut volume) == 0 { Ok(volume) } else { Err(std::io::Error::last_os_error()) }
    };
    Ok(Value::or_false(
        super::attempted(cx, b"", "", outcome)?.map(|volume| blocks(&volume) as f64 * volume.f_frsize as f64),
    ))
}

/// @php disk_free_space(string $directory): float|false
/// @alias diskfreespace
pub fn disk_free_space(cx: &Context, directory: &Str) -> Result<Value> {
    disk_space(cx, directory, |volume| volume.f_bavail)
}

/// @php disk_total_space(string $directory): float|false
pub fn disk_total_space(cx: &Context, directory: &Str) -> Result<Value> {
    disk_space(cx, directory, |volume| volume.f_blocks)
}
