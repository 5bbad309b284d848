//! File names.

use std::ffi::{CStr, CString};

use super::{path_argument, path_text};
use crate::library::strings::trim_end_by;
use crate::library::{failed, invalid};
use crate::{Arr, Context, Result, Str, Value};

constants! {
    PATHINFO_DIRNAME = 1, PATHINFO_BASENAME = 2, PATHINFO_EXTENSION = 4, PATHINFO_FILENAME = 8, PATHINFO_ALL = 15,
    FNM_PATHNAME = 1, FNM_NOESCAPE = 2, FNM_PERIOD = 4, FNM_CASEFOLD = 16,
    GLOB_ERR = 4, GLOB_MARK = 8, GLOB_NOCHECK = 16, GLOB_NOSORT = 32, GLOB_BRACE = 128, GLOB_NOESCAPE = 4096,
    GLOB_ONLYDIR = 1 << 30,
}

fn without_slashes(path: &[u8]) -> &[u8] {
    trim_end_by(path, |byte| byte == b'/')
}

/// @php basename(string $path, string $suffix = ""): string
pub fn basename(path: &Str, suffix: &Str) -> Str {
    let name = without_slashes(path).rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    path.share_or_copy(name.strip_suffix(&suffix[..]).filter(|stem| !stem.is_empty()).unwrap_or(name))
}

fn parent(path: &[u8]) -> &[u8] {
    let name_dropped = trim_end_by(without_slashes(path), |byte| byte != b'/');
    match without_slashes(name_dropped) {
        [] if path.starts_with(b"/") => b"/",
        [] if !path.is_empty() => b".",
        parent => parent,
    }
}

/// @php dirname(string $path, int $levels = 1): string
pub fn dirname(cx: &Context, path: &Str, levels: i64) -> Result<Str> {
    if levels < 1 {
        return Err(invalid(cx, 2, "must be greater than or equal to 1"));
    }
    Ok(Str::new((0..levels.min(path.len() as i64)).fold(path.as_bytes(), |path, _| parent(path))))
}

/// @php pathinfo(string $path, int $flags = PATHINFO_ALL): array|string
/// @returns array<string,string>|string
pub fn pathinfo(path: &Str, flags: i64) -> Value {
    let name = basename(path, &Str::empty());
    let dot = memchr::memrchr(b'.', &name);
    let parts = [
        ("dirname", Some(parent(path)).filter(|parent| !parent.is_empty())),
        ("basename", Some(&name[..])),
        ("extension", dot.map(|dot| &name[dot + 1..])),
        ("filename", Some(&name[..dot.unwrap_or(name.len())])),
    ];
    let mut wanted = parts
        .into_iter()
        .enumerate()
        .filter(|(bit, _)| flags >> bit & 1 != 0)
        .filter_map(|(_, (key, part))| Some((key, part?)));
    if flags != PATHINFO_ALL {
        return wanted.next().map_or(&[][..], |(_, part)| part).into();
    }
    let mut info = Arr::new();
    wanted.for_each(|(key, part)| info.put(key, part));
    info.into()
}

/// @php realpath(string $path): string|false
pub fn realpath(cx: &Context, path: &Str) -> Result<Value> {
    let name: &[u8] = if path.is_empty() { b"." } else { path };
    let real = path_argument(cx, 1, name)?.canonicalize().ok().or_else(|| Some(super::held::find(cx, name)?.1));
    Ok(Value::or_false(real.map(|path| path_text(&path))))
}

pub(crate) fn c_path(cx: &Context, position: usize, name: &[u8]) -> Result<CString> {
    path_argument(cx, position, name).map(|path| CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default())
}

/// Warns if so. The C library recurses on patterns, and a fiber's stack is small.
fn is_too_long(cx: &Context, what: &str, text: &CStr) -> Result<bool> {
    let is_too_long = text.count_bytes() >= 4096;
    if is_too_long {
        cx.warn_in_function(format_args!("{what} exceeds the maximum allowed length of 4096 characters"))?;
    }
    Ok(is_too_long)
}

/// @php fnmatch(string $pattern, string $filename, int $flags = 0): bool
pub fn fnmatch(cx: &Context, pattern: &Str, filename: &Str, flags: i64) -> Result<bool> {
    let (pattern, filename) = (c_path(cx, 1, pattern)?, c_path(cx, 2, filename)?);
    if is_too_long(cx, "Filename", &filename)? || is_too_long(cx, "Pattern", &pattern)? {
        return Ok(false);
    }
    // SAFETY: both are C strings.
    Ok(unsafe { libc::fnmatch(pattern.as_ptr(), filename.as_ptr(), flags as i32) } == 0)
}

/// Adds the matches that only the binary holds.
fn with_held(cx: &Context, mut names: Vec<Str>, pattern: &[u8], flags: i64) -> Arr {
    let mut held = super::held::matching(cx, pattern, flags & GLOB_BRACE != 0);
    held.retain(|(name, is_folder)| (*is_folder || flags & GLOB_ONLYDIR == 0) && !super::as_path(name).exists());
    if !held.is_empty() {
        let marked = |(name, is_folder): (Str, bool)| match is_folder && flags & GLOB_MARK != 0 {
            true => path_text(&super::as_path(&name).join("")),
            false => name,
        };
        names.retain(|name| name[..] != *pattern);
        names.extend(held.into_iter().map(marked));
        names.sort_unstable_by(|a, b| a[..].cmp(b));
    }
    names.into_iter().collect()
}

/// @php glob(string $pattern, int $flags = 0): array|false
/// @returns list<string>|false
pub fn glob(cx: &Context, pattern: &Str, flags: i64) -> Result<Value> {
    const FLAGS: [(i64, i32); 7] = [
        (GLOB_ERR, libc::GLOB_ERR),
        (GLOB_MARK, libc::GLOB_MARK),
        (GLOB_NOCHECK, libc::GLOB_NOCHECK),
        (GLOB_NOSORT, libc::GLOB_NOSORT),
        (GLOB_BRACE, libc::GLOB_BRACE),
        (GLOB_NOESCAPE, libc::GLOB_NOESCAPE),
        (GLOB_ONLYDIR, 0),
    ];
    let pattern = c_path(cx, 1, pattern)?;
    if is_too_long(cx, "Pattern", &pattern)? {
        return Ok(Value::FALSE);
    }
    let given = FLAGS.iter().filter(|(flag, _)| flags & flag != 0);
    if given.clone().map(|flag| flag.0).sum::<i64>() != flags {
        return failed(cx, "At least one of the passed flags is invalid or not supported on this platform");
    }
    // SAFETY: zeroes are a valid `glob_t`, and `glob` leaves `gl_pathc` C strings in it.
    unsafe {
        let mut found: libc::glob_t = std::mem::zeroed();
        let status = libc::glob(pattern.as_ptr(), given.map(|flag| flag.1).sum(), None, &mut found);
        let names = (0..found.gl_pathc).map(|index| CStr::from_ptr(*found.gl_pathv.add(index)).to_bytes());
        let names = names.filter(|name| flags & GLOB_ONLYDIR == 0 || super::as_path(name).is_dir());
        let names = with_held(cx, names.map(Str::new).collect(), pattern.as_bytes(), flags);
        libc::globfree(&mut found);
        Ok(Value::or_false(matches!(status, 0 | libc::GLOB_NOMATCH).then_some(names)))
    }
}
