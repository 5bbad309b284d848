//! The files that the PHP commands write. A slip on the command line must not cost a source file.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use tine_compiler::Failure;

use super::error;

const EXECUTABLE_MAGIC: &[u8] = b"\x7fELF";

pub fn check_replaceable(path: &Path) -> Result<(), Failure> {
    let mut start = Vec::new();
    let is_executable = path.is_file()
        && File::open(path).and_then(|file| file.take(EXECUTABLE_MAGIC.len() as u64).read_to_end(&mut start)).is_ok()
        && EXECUTABLE_MAGIC.starts_with(&start);
    if path.exists() && !is_executable { Err(left_alone(path, "an executable")) } else { Ok(()) }
}

/// Makes the folder that `path` is in.
pub fn with_folder(path: PathBuf) -> Result<PathBuf, Failure> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|cause| unwritable(&path, cause))?;
    Ok(path)
}

/// By a rename, which also replaces a program that is running.
pub fn install(executable: &Path, path: &Path) -> Result<(), Failure> {
    let draft = path.with_added_extension(format!("tine-{}", std::process::id()));
    fs::copy(executable, &draft).and_then(|_| fs::rename(&draft, path)).map_err(|cause| {
        _ = fs::remove_file(&draft);
        unwritable(path, cause)
    })
}

pub fn write_rust(path: &Path, source: &str) -> Result<(), Failure> {
    let has_contents = path.metadata().is_ok_and(|old| old.is_file() && old.len() > 0);
    if has_contents && path.extension().is_none_or(|extension| extension != "rs") {
        return Err(left_alone(path, "a `.rs` file"));
    }
    fs::write(path, source).map_err(|cause| unwritable(path, cause))
}

fn left_alone(path: &Path, kind: &str) -> Failure {
    error("unwritable", format!("`{}` exists and is not {kind}, so it was left as it is", path.display()))
}

fn unwritable(path: &Path, cause: std::io::Error) -> Failure {
    error("unwritable", format!("cannot write `{}`: {cause}", path.display()))
}
