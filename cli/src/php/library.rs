//! `tine build --lib`.

use std::path::Path;

use tine_compiler::world::{Library, is_c_name};
use tine_compiler::{Failure, Job};

use super::{error, output};

/// `libshop.so` is the shared library `shop`, and `libshop.a` the static one.
fn named_by(path: &Path) -> Result<Library, Failure> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.strip_prefix("lib").unwrap_or(&stem);
    let refused = |problem: &str| Err(error("library-name", format!("`{}` {problem}", path.display())));
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("so" | "a") if name == "tine" => refused("has the name that the header keeps for its own types"),
        Some(kind @ ("so" | "a")) if is_c_name(name) => Ok(Library { name: name.to_owned(), is_static: kind == "a" }),
        Some("so" | "a") => refused("gives the library its name in C, so it can have only letters, digits and `_`"),
        _ => refused("is not named as a library is: libNAME.so, or libNAME.a for a static one"),
    }
}

/// Writes the library that `build` gives to `path`, and its header beside it.
pub fn install(
    mut job: Job,
    path: &Path,
    build: impl FnOnce(&Job) -> Result<std::path::PathBuf, Failure>,
) -> Result<(), Failure> {
    let library = named_by(path)?;
    let header = path.with_file_name(&library.name).with_extension("h");
    output::check_header_replaceable(&header)?;
    job.project.library = Some(library);
    output::install(&build(&job)?, path)?;
    output::write_header(&header, &job.header()?)
}
