//! The files that the binary holds: embedded ones, which hide those on disk, and compiled ones and the folders of
//! both, which seem to be there where the disk lacks them.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::status::Status;
use super::{as_path, path_text};
use crate::{Arr, Context, Str, Value, View};

pub(super) enum Held {
    Embedded(Str),
    Compiled,
    /// With the names in it.
    Folder(Arr),
}

fn at(cx: &Context, path: &Path) -> Option<Held> {
    Some(match (cx.program().held_files)().lookup(path.as_os_str().as_bytes()).map(Value::view)? {
        View::Str(contents) => Held::Embedded(contents.clone()),
        View::Arr(names) => Held::Folder(names.clone()),
        _ => Held::Compiled,
    })
}

/// What a name means, and its real path.
pub(super) fn find(cx: &Context, name: &[u8]) -> Option<(Held, PathBuf)> {
    let mut path = PathBuf::new();
    for component in std::path::absolute(as_path(name)).ok()?.components() {
        if component != Component::ParentDir {
            path.push(component);
        } else {
            if !matches!(at(cx, &path), Some(Held::Folder(_))) {
                path = path.canonicalize().ok().filter(|real| real.is_dir())?;
            }
            path.pop();
        }
    }
    let names_folder = name.ends_with(b"/") || name.ends_with(b"/.");
    at(cx, &path).filter(|held| !names_folder || matches!(held, Held::Folder(_))).map(|held| (held, path))
}

/// The contents of an embedded file.
pub(super) fn embedded(cx: &Context, name: &[u8]) -> Option<Str> {
    match cx.program().embeds_files.then(|| find(cx, name))?? {
        (Held::Embedded(contents), _) => Some(contents),
        _ => None,
    }
}

pub(super) fn names_in(cx: &Context, folder: &[u8]) -> Option<Vec<Str>> {
    let (Held::Folder(names), _) = find(cx, folder)? else { return None };
    Some(names.values().filter_map(Value::as_str).cloned().collect())
}

impl Held {
    /// It is read-only. Its times are 1, since 0 would pass for a failure.
    pub(super) fn status(&self) -> Status {
        let (mode, size) = match self {
            Held::Embedded(contents) => (libc::S_IFREG | 0o444, contents.len() as i64),
            Held::Compiled => (libc::S_IFREG | 0o444, 0),
            Held::Folder(_) => (libc::S_IFDIR | 0o555, 0),
        };
        Status([0, 0, mode.into(), 1, 0, 0, 0, size, 1, 1, 1, 4096, (size + 511) / 512])
    }
}

/// The names that match a pattern of `glob`, in no order, each with whether it is a folder's.
pub(super) fn matching(cx: &Context, pattern: &[u8], has_braces: bool) -> Vec<(Str, bool)> {
    if let Some(close) = memchr::memchr(b'}', pattern).filter(|_| has_braces)
        && let Some(open) = memchr::memrchr(b'{', &pattern[..close])
    {
        let with = |choice: &[u8]| matching(cx, &[&pattern[..open], choice, &pattern[close + 1..]].concat(), true);
        return pattern[open + 1..close].split(|&byte| byte == b',').flat_map(with).collect();
    }
    let mut paths = vec![PathBuf::new()];
    for part in as_path(pattern).iter() {
        if !part.as_bytes().iter().any(|byte| b"*?[".contains(byte)) {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        let wanted = CString::new(part.as_bytes()).unwrap_or_default();
        let is_wanted = |name: &Str| {
            // SAFETY: both are C strings.
            CString::new(&name[..])
                .is_ok_and(|it| unsafe { libc::fnmatch(wanted.as_ptr(), it.as_ptr(), libc::FNM_PERIOD) } == 0)
        };
        let inside = |folder: PathBuf| {
            let names = names_in(cx, folder.join(".").as_os_str().as_bytes()).unwrap_or_default();
            names.into_iter().filter(is_wanted).map(move |name| folder.join(as_path(&name)))
        };
        paths = paths.into_iter().flat_map(inside).collect();
    }
    let end = |path: PathBuf| if pattern.ends_with(b"/") { path.join("") } else { path };
    let found = |name: Str| find(cx, &name).map(|(held, _)| (name, matches!(held, Held::Folder(_))));
    paths.into_iter().filter_map(|path| found(path_text(&end(path)))).collect()
}
