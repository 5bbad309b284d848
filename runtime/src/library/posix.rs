//! Users, groups and process ids.

use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;

use super::files::handles::stream_isatty;
use super::files::stream::{Stream, stream_argument};
use super::files::{as_path, attempted, describe, path_argument};
use super::{record, system};
use crate::convert::to_int;
use crate::{Arr, Context, Result, Str, Value};

constants! {
    POSIX_F_OK = 0, POSIX_X_OK = 1, POSIX_W_OK = 2, POSIX_R_OK = 4,
}

#[derive(Default)]
struct LastError(Cell<i32>);

/// Whether a call that returned `status` succeeded; if not, keeps its `errno`.
pub(super) fn succeeded(cx: &Context, status: i32) -> bool {
    if status < 0 {
        cx.state::<LastError>().0.set(io::Error::last_os_error().raw_os_error().unwrap_or(0));
    }
    status >= 0
}

/// @php posix_get_last_error(): int
/// @alias posix_errno
pub fn posix_get_last_error(cx: &Context) -> i64 {
    cx.state::<LastError>().0.get().into()
}

/// @php posix_strerror(int $error_code): string
pub fn posix_strerror(error_code: i64) -> Str {
    describe(&io::Error::from_raw_os_error(error_code as i32)).into()
}

/// @php posix_kill(int $process_id, int $signal): bool
/// @effects user
pub fn posix_kill(cx: &Context, process_id: i64, signal: i64) -> Result<bool> {
    cx.flush_output();
    // SAFETY: the call takes no pointer.
    let is_sent = process_id.try_into().is_ok_and(|id| succeeded(cx, unsafe { libc::kill(id, signal as i32) }));
    crate::engine::signals::run_if_async(cx).map(|_| is_sent)
}

/// @php posix_access(string $filename, int $flags = 0): bool
pub fn posix_access(cx: &Context, filename: &Str, flags: i64) -> Result<bool> {
    let name = super::files::paths::c_path(cx, 1, filename)?;
    // SAFETY: the name is a C string.
    Ok(succeeded(cx, unsafe { libc::access(name.as_ptr(), flags as i32) }))
}

/// @php posix_eaccess(string $filename, int $flags = 0): bool
pub fn posix_eaccess(cx: &Context, filename: &Str, flags: i64) -> Result<bool> {
    let name = super::files::paths::c_path(cx, 1, filename)?;
    // SAFETY: the name is a C string.
    Ok(succeeded(cx, unsafe { libc::eaccess(name.as_ptr(), flags as i32) }))
}

/// @php posix_ttyname($file_descriptor): string|false
pub fn posix_ttyname(cx: &Context, descriptor: &Value) -> Result<Value> {
    let device =
        descriptor.is_resource().then(|| stream_argument(cx, 1, descriptor)).transpose()?.and_then(Stream::device);
    let number = match &device {
        Some(device) => device.descriptor().map_or(-1, |descriptor| descriptor.as_raw_fd()),
        None => to_int(cx, descriptor)? as i32,
    };
    let mut name = [0; 256];
    // SAFETY: there is as much room as the call is told, and on success it holds a C string.
    unsafe {
        let error = libc::ttyname_r(number, name.as_mut_ptr(), name.len());
        Ok(if succeeded(cx, -error) { owned(name.as_ptr()) } else { Value::FALSE })
    }
}

/// @php ftok(string $filename, string $project_id): int
pub fn ftok(cx: &Context, filename: &Str, project: &Str) -> Result<i64> {
    let name = super::files::paths::c_path(cx, 1, filename)?;
    super::non_empty(cx, 1, filename)?;
    let [project] = project[..] else { return cx.warn_in_function("Project identifier is invalid").map(|()| -1) };
    // SAFETY: the name is a C string.
    let key = unsafe { libc::ftok(name.as_ptr(), project.into()) };
    if key == -1 {
        cx.warn_in_function(format_args!("ftok() failed - {}", describe(&io::Error::last_os_error())))?;
    }
    Ok(key.into())
}

/// @php posix_mkfifo(string $filename, int $permissions): bool
pub fn posix_mkfifo(cx: &Context, filename: &Str, permissions: i64) -> Result<bool> {
    let name = super::files::paths::c_path(cx, 1, filename)?;
    // SAFETY: the name is a C string.
    Ok(succeeded(cx, unsafe { libc::mkfifo(name.as_ptr(), permissions as libc::mode_t) }))
}

/// @php posix_isatty($file_descriptor): bool
pub fn posix_isatty(cx: &Context, descriptor: &Value) -> Result<bool> {
    // SAFETY: any number may be asked about.
    let is_terminal = |number: i64| unsafe { libc::isatty(number as i32) == 1 };
    if descriptor.is_resource() { stream_isatty(cx, descriptor) } else { to_int(cx, descriptor).map(is_terminal) }
}

/// @php posix_uname(): array|false
pub fn posix_uname() -> Value {
    let [sysname, nodename, release, version, machine, domainname] = system::system_names();
    record([
        ("sysname", sysname),
        ("nodename", nodename),
        ("release", release),
        ("version", version),
        ("machine", machine),
        ("domainname", domainname),
    ])
    .into()
}

/// # Safety
/// `text` is a C string.
unsafe fn owned(text: *const c_char) -> Value {
    // SAFETY: the caller's contract.
    unsafe { CStr::from_ptr(text) }.to_bytes().into()
}

/// Looks an account up by id or by name with the C library's re-entrant pair of functions, and describes it.
macro_rules! account {
    ($key:expr, $by_id:ident, $by_name:ident, |$entry:ident: $kind:ident| $description:expr) => {{
        let mut buffer = vec![0; 1 << 16];
        // SAFETY: zeroes are a valid entry; when one is found, its C strings point into the buffer.
        unsafe {
            let (mut $entry, mut found): (libc::$kind, _) = (std::mem::zeroed(), std::ptr::null_mut());
            match $key.as_str().map(|name| CString::new(&name[..])) {
                Some(name) => {
                    libc::$by_name(name.ok()?.as_ptr(), &mut $entry, buffer.as_mut_ptr(), buffer.len(), &mut found)
                }
                None => libc::$by_id(
                    $key.as_int()?.try_into().ok()?,
                    &mut $entry,
                    buffer.as_mut_ptr(),
                    buffer.len(),
                    &mut found,
                ),
            };
            (!found.is_null()).then(|| $description)
        }
    }};
}

fn user(key: &Value) -> Option<Arr> {
    account!(key, getpwuid_r, getpwnam_r, |entry: passwd| record([
        ("name", owned(entry.pw_name)),
        ("passwd", owned(entry.pw_passwd)),
        ("uid", Value::int(entry.pw_uid.into())),
        ("gid", Value::int(entry.pw_gid.into())),
        ("gecos", owned(entry.pw_gecos)),
        ("dir", owned(entry.pw_dir)),
        ("shell", owned(entry.pw_shell)),
    ]))
}

fn group(key: &Value) -> Option<Arr> {
    account!(key, getgrgid_r, getgrnam_r, |entry: group| {
        let members = (0..).map(|index| *entry.gr_mem.add(index)).take_while(|name| !name.is_null());
        let members: Arr = members.map(|name| owned(name)).collect();
        let (name, passwd) = (owned(entry.gr_name), owned(entry.gr_passwd));
        record([
            ("name", name),
            ("passwd", passwd),
            ("members", members.into()),
            ("gid", Value::int(entry.gr_gid.into())),
        ])
    })
}

/// @php get_current_user(): string
pub fn get_current_user() -> Str {
    user(&getmyuid()).and_then(|user| user.lookup("name")?.as_str().cloned()).unwrap_or_default()
}

/// Of the executable, which stands for the script.
fn own_file<T: Into<i64>>(field: fn(&std::fs::Metadata) -> T) -> Value {
    Value::or_false(std::env::current_exe().and_then(|path| path.metadata()).ok().map(|data| field(&data).into()))
}

fn change_owner(cx: &Context, filename: &Str, owner: &Value, field: &str, follow: bool) -> Result<bool> {
    path_argument(cx, 1, filename)?;
    let id =
        owner.as_int().or_else(|| if field == "uid" { user(owner) } else { group(owner) }?.lookup(field)?.as_int());
    let Some(id) = id.map(|id| id as u32) else {
        return cx
            .warn_in_function(format_args!("Unable to find {field} for {}", crate::convert::to_str(cx, owner)?))
            .map(|()| false);
    };
    super::files::status::forget(cx);
    let change = if follow { std::os::unix::fs::chown } else { std::os::unix::fs::lchown };
    let outcome = change(as_path(filename), (field == "uid").then_some(id), (field == "gid").then_some(id));
    attempted(cx, b"", "", outcome).map(|done| done.is_some())
}

/// @php chown(string $filename, string|int $user): bool
pub fn chown(cx: &Context, filename: &Str, user: &Value) -> Result<bool> {
    change_owner(cx, filename, user, "uid", true)
}

/// @php chgrp(string $filename, string|int $group): bool
pub fn chgrp(cx: &Context, filename: &Str, group: &Value) -> Result<bool> {
    change_owner(cx, filename, group, "gid", true)
}

/// @php lchown(string $filename, string|int $user): bool
pub fn lchown(cx: &Context, filename: &Str, user: &Value) -> Result<bool> {
    change_owner(cx, filename, user, "uid", false)
}

/// @php lchgrp(string $filename, string|int $group): bool
pub fn lchgrp(cx: &Context, filename: &Str, group: &Value) -> Result<bool> {
    change_owner(cx, filename, group, "gid", false)
}

/// @php getmyuid(): int|false
pub fn getmyuid() -> Value {
    own_file(MetadataExt::uid)
}

/// @php getmygid(): int|false
pub fn getmygid() -> Value {
    own_file(MetadataExt::gid)
}

/// @php getmyinode(): int|false
pub fn getmyinode() -> Value {
    own_file(|data| data.ino() as i64)
}

/// @php getlastmod(): int|false
pub fn getlastmod() -> Value {
    own_file(MetadataExt::mtime)
}

/// @php posix_getpwuid(int $user_id): array|false
pub fn posix_getpwuid(user_id: &Value) -> Value {
    Value::or_false(user(user_id))
}

/// @php posix_getpwnam(string $username): array|false
pub fn posix_getpwnam(username: &Value) -> Value {
    Value::or_false(user(username))
}

/// @php posix_getgrgid(int $group_id): array|false
pub fn posix_getgrgid(group_id: &Value) -> Value {
    Value::or_false(group(group_id))
}

/// @php posix_getgrnam(string $name): array|false
pub fn posix_getgrnam(name: &Value) -> Value {
    Value::or_false(group(name))
}

/// @php posix_getpid(): int
pub fn posix_getpid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getpid() }.into()
}

/// @php posix_getppid(): int
pub fn posix_getppid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getppid() }.into()
}

/// @php posix_getpgrp(): int
pub fn posix_getpgrp() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getpgrp() }.into()
}

/// @php posix_getuid(): int
pub fn posix_getuid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getuid() }.into()
}

/// @php posix_geteuid(): int
pub fn posix_geteuid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::geteuid() }.into()
}

/// @php posix_getgid(): int
pub fn posix_getgid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getgid() }.into()
}

/// @php posix_getegid(): int
pub fn posix_getegid() -> i64 {
    // SAFETY: the call cannot fail.
    unsafe { libc::getegid() }.into()
}
