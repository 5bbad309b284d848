//! What the file system says about a file.

use std::cell::RefCell;
use std::ffi::CString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use super::device::Request;
use super::scripted::{STREAM_URL_STAT_LINK, STREAM_URL_STAT_QUIET};
use super::stream::stream_argument;
use super::wrappers::{delegated, wrapper_for};
use super::{as_path, held};
use crate::library::failed;
use crate::{Arr, Context, Result, Str, Value};

const FIELDS: [&str; 13] =
    ["dev", "ino", "mode", "nlink", "uid", "gid", "rdev", "size", "atime", "mtime", "ctime", "blksize", "blocks"];

/// By [`FIELDS`].
#[derive(Clone, Copy)]
pub struct Status(pub(super) [i64; 13]);

/// As in PHP, the latest status that was found is kept with its name: one for following links, and one for not.
#[derive(Default)]
struct Latest(RefCell<[Option<(Str, Status)>; 2]>);

/// For whatever may have changed a file, or what a name means.
#[inline]
pub fn forget(cx: &Context) {
    cx.existing_state::<Latest>().inspect(|latest| drop(latest.0.take()));
}

impl Status {
    pub fn of(data: &Metadata) -> Status {
        let [dev, ino, nlink, rdev, size, blksize, blocks] =
            [data.dev(), data.ino(), data.nlink(), data.rdev(), data.size(), data.blksize(), data.blocks()]
                .map(|field| field as i64);
        let [mode, uid, gid] = [data.mode(), data.uid(), data.gid()].map(i64::from);
        Status([dev, ino, mode, nlink, uid, gid, rdev, size, data.atime(), data.mtime(), data.ctime(), blksize, blocks])
    }

    /// From what a device or wrapper says; the fields that it leaves out are 0.
    fn from_answer(cx: &Context, answer: &Value) -> Result<Option<Status>> {
        let (Some(array), mut fields) = (answer.as_arr(), [0; 13]) else { return Ok(None) };
        for (field, name) in fields.iter_mut().zip(FIELDS) {
            *field = array.lookup(name).map_or(Ok(0), |value| crate::convert::to_int(cx, value))?;
        }
        Ok(Some(Status(fields)))
    }

    /// `flags` are those of `url_stat`.
    fn find(cx: &Context, filename: &Str, flags: i64) -> Result<Option<Status>> {
        let (latest, is_of_link) = (&cx.state::<Latest>().0, flags & STREAM_URL_STAT_LINK != 0);
        if let Some((_, status)) = latest.borrow()[usize::from(is_of_link)].as_ref().filter(|it| it.0 == *filename) {
            return Ok(Some(*status));
        }
        Ok(Status::look_up(cx, filename, flags)?.inspect(|&status| {
            let is_for = [!is_of_link || status.kind() != libc::S_IFLNK, is_of_link];
            for (entry, _) in latest.borrow_mut().iter_mut().zip(is_for).filter(|it| it.1) {
                *entry = Some((filename.clone(), status));
            }
        }))
    }

    fn look_up(cx: &Context, filename: &Str, flags: i64) -> Result<Option<Status>> {
        if let Some(answer) = delegated(cx, "url_stat", filename, &[flags.into()], &crate::NULL)? {
            return Status::from_answer(cx, &answer);
        }
        if let Some(contents) = held::embedded(cx, filename) {
            return Ok(Some(held::Held::Embedded(contents).status()));
        }
        let path = as_path(filename);
        let data = if flags & STREAM_URL_STAT_LINK == 0 { path.metadata() } else { path.symlink_metadata() };
        Ok(data.ok().as_ref().map(Status::of).or_else(|| Some(held::find(cx, filename)?.0.status())))
    }

    fn field(self, name: &str) -> i64 {
        FIELDS.into_iter().zip(self.0).find(|field| field.0 == name).map_or(0, |field| field.1)
    }

    fn kind(self) -> u32 {
        self.field("mode") as u32 & libc::S_IFMT
    }

    pub fn array(self) -> Arr {
        let mut array: Arr = self.0.into_iter().collect();
        FIELDS.into_iter().zip(self.0).for_each(|(name, field)| array.put(name, field));
        array
    }
}

/// `describe` of the file or, unless `follow`, the link; or a warning and false.
fn examined<T: Into<Value>>(
    cx: &Context,
    filename: &Str,
    follow: bool,
    describe: impl FnOnce(Status) -> T,
) -> Result<Value> {
    match Status::find(cx, filename, if follow { 0 } else { STREAM_URL_STAT_LINK })? {
        Some(status) => Ok(describe(status).into()),
        None if filename.is_empty() => Ok(Value::FALSE),
        None => failed(cx, format_args!("{} failed for {filename}", if follow { "stat" } else { "Lstat" })),
    }
}

fn is_of_kind(cx: &Context, filename: &Str, kind: u32) -> Result<bool> {
    let flags = STREAM_URL_STAT_QUIET | if kind == libc::S_IFLNK { STREAM_URL_STAT_LINK } else { 0 };
    Ok(Status::find(cx, filename, flags)?.is_some_and(|status| status.kind() == kind))
}

/// @php stat(string $filename): array|false
/// @effects user
pub fn stat(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, Status::array)
}

/// @php lstat(string $filename): array|false
/// @effects user
pub fn lstat(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, false, Status::array)
}

/// @php fstat($stream): array|false
/// @effects user
pub fn fstat(cx: &Context, stream: &Value) -> Result<Value> {
    let answer = stream_argument(cx, 1, stream)?.control(cx, Request::Status)?;
    Ok(Value::or_false(Status::from_answer(cx, &answer)?.map(Status::array)))
}

/// @php filetype(string $filename): string|false
/// @effects user
pub fn filetype(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, false, |data| match data.kind() {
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
pub fn clearstatcache(cx: &Context, _clear_realpath_cache: bool, _filename: &Str) {
    forget(cx);
}

fn permits(cx: &Context, filename: &Str, access: i32) -> Result<bool> {
    if wrapper_for(cx, filename).is_some() {
        // SAFETY: the calls take nothing.
        let (user, group): (i64, i64) = unsafe { (libc::getuid().into(), libc::getgid().into()) };
        return Ok(Status::find(cx, filename, STREAM_URL_STAT_QUIET)?.is_some_and(|status| {
            let shift = if status.field("uid") == user {
                6
            } else if status.field("gid") == group {
                3
            } else {
                0
            };
            (status.field("mode") >> shift) as i32 & access == access
        }));
    }
    if held::embedded(cx, filename).is_some() {
        return Ok(access & !libc::R_OK == 0);
    }
    let name = CString::new(as_path(filename).as_os_str().as_encoded_bytes());
    // SAFETY: the name is a C string.
    let is_on_disk = name.is_ok_and(|name| unsafe { libc::access(name.as_ptr(), access) } == 0);
    Ok(is_on_disk || access & !libc::R_OK == 0 && held::find(cx, filename).is_some())
}

/// @php file_exists(string $filename): bool
/// @effects user
pub fn file_exists(cx: &Context, filename: &Str) -> Result<bool> {
    permits(cx, filename, libc::F_OK)
}

/// @php is_readable(string $filename): bool
/// @effects user
pub fn is_readable(cx: &Context, filename: &Str) -> Result<bool> {
    permits(cx, filename, libc::R_OK)
}

/// @php is_writable(string $filename): bool
/// @alias is_writeable
/// @effects user
pub fn is_writable(cx: &Context, filename: &Str) -> Result<bool> {
    permits(cx, filename, libc::W_OK)
}

/// @php is_executable(string $filename): bool
/// @effects user
pub fn is_executable(cx: &Context, filename: &Str) -> Result<bool> {
    permits(cx, filename, libc::X_OK)
}

/// @php is_file(string $filename): bool
/// @effects user
pub fn is_file(cx: &Context, filename: &Str) -> Result<bool> {
    is_of_kind(cx, filename, libc::S_IFREG)
}

/// @php is_dir(string $filename): bool
/// @effects user
pub fn is_dir(cx: &Context, filename: &Str) -> Result<bool> {
    is_of_kind(cx, filename, libc::S_IFDIR)
}

/// @php is_link(string $filename): bool
/// @effects user
pub fn is_link(cx: &Context, filename: &Str) -> Result<bool> {
    is_of_kind(cx, filename, libc::S_IFLNK)
}

/// @php filesize(string $filename): int|false
/// @effects user
pub fn filesize(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("size"))
}

/// @php fileatime(string $filename): int|false
/// @effects user
pub fn fileatime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("atime"))
}

/// @php filemtime(string $filename): int|false
/// @effects user
pub fn filemtime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("mtime"))
}

/// @php filectime(string $filename): int|false
/// @effects user
pub fn filectime(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("ctime"))
}

/// @php fileinode(string $filename): int|false
/// @effects user
pub fn fileinode(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("ino"))
}

/// @php fileowner(string $filename): int|false
/// @effects user
pub fn fileowner(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("uid"))
}

/// @php filegroup(string $filename): int|false
/// @effects user
pub fn filegroup(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("gid"))
}

/// @php fileperms(string $filename): int|false
/// @effects user
pub fn fileperms(cx: &Context, filename: &Str) -> Result<Value> {
    examined(cx, filename, true, |status| status.field("mode"))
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
