//! `include` and `require`, through the table of files that were compiled in.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::{At, Context, File, Function, Result, Str, Value, convert};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Include {
    Include,
    IncludeOnce,
    Require,
    RequireOnce,
}

static FRAMES: [Function; 4] = [
    Function::named("include"),
    Function::named("include_once"),
    Function::named("require"),
    Function::named("require_once"),
];

#[derive(Default)]
pub(super) struct Included {
    keys: RefCell<HashSet<u32>>,
    pub paths: RefCell<Vec<Str>>,
}

/// `path` without `.` and `..`, so that a program finds its files where their sources are absent.
fn simplified(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            other => result.push(other),
        }
    }
    result
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

impl Context {
    /// `include $path` at `at`, in the symbol table `scope`.
    pub fn include(&self, at: At, kind: Include, path: &Value, scope: &Value) -> Result<Value> {
        let path = convert::to_str(self.at(at), path)?;
        if path.is_empty() {
            return Err(self.value_error("Path must not be empty"));
        }
        for candidate in self.include_candidates(at, &path) {
            if let Some(file) = self.compiled_file(&candidate) {
                return self.include_file(at, kind, file, scope);
            }
            if candidate.is_file() {
                return Err(self.not_compiled(candidate.display()));
            }
        }
        let (name, include_path) = (FRAMES[kind as usize].name, self.ini("include_path").unwrap_or_default());
        self.warn(format_args!("{name}({path}): Failed to open stream: No such file or directory"))?;
        if matches!(kind, Include::Require | Include::RequireOnce) {
            return Err(self.error(format_args!("Failed opening required '{path}' (include_path='{include_path}')")));
        }
        self.warn(format_args!("{name}(): Failed opening '{path}' for inclusion (include_path='{include_path}')"))?;
        Ok(Value::FALSE)
    }

    fn not_compiled(&self, path: impl std::fmt::Display) -> crate::Throw {
        self.fatal(format_args!("{path} was not compiled into this program; name its folder with -I"))
    }

    /// The compiled file at this absolute path, whether or not its source is still there.
    pub fn compiled_file(&self, path: &Path) -> Option<&'static File> {
        let find = |path: PathBuf| self.program().file_at(path.as_os_str().as_bytes());
        path.canonicalize().ok().and_then(find).or_else(|| find(simplified(path)))
    }

    /// PHP's order: the include path, then the including file's folder, unless the path says where it starts.
    pub(super) fn include_candidates(&self, at: At, path: &[u8]) -> Vec<PathBuf> {
        let (path, current) =
            (as_path(path.strip_prefix(b"file://").unwrap_or(path)), std::env::current_dir().unwrap_or_default());
        if !matches!(path.components().next(), Some(Component::Normal(_))) {
            return vec![current.join(path)];
        }
        let (include_path, includer) = (self.ini("include_path").unwrap_or_default(), self.file_name(at));
        let folders = include_path.split(|byte| *byte == b':').map(as_path).chain(as_path(&includer).parent());
        folders.map(|folder| current.join(folder).join(path)).collect()
    }

    /// [`Context::include`] of a file known at compile time.
    pub fn include_file(&self, at: At, kind: Include, file: &'static File, scope: &Value) -> Result<Value> {
        if !self.mark_included(file) && matches!(kind, Include::IncludeOnce | Include::RequireOnce) {
            return Ok(Value::TRUE);
        }
        let body = file.body.ok_or_else(|| self.at(at).not_compiled(file.path))?;
        self.in_frame(at, &FRAMES[kind as usize], || self.deeper(|| body(self, at, scope)))
    }

    /// True the first time.
    pub(super) fn mark_included(&self, file: &File) -> bool {
        let included = self.state::<Included>();
        let is_new = included.keys.borrow_mut().insert(file.key);
        // The compiler makes up the files in this folder.
        if is_new && !file.path.starts_with(b"/(startup)/") {
            included.paths.borrow_mut().push(file.path.clone());
        }
        is_new
    }
}
