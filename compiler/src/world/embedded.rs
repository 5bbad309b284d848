//! The data files that a project embeds.

use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::World;
use super::load::unreadable;

/// In all.
const MAX_SIZE: u64 = 512 << 20;

impl World {
    /// A file, or all under a folder that is not hidden. Below `named`, paths keep the names of links.
    pub(super) fn embed(&mut self, named: &Path) -> Result<(), String> {
        self.inputs.metadata(named).map_err(|error| unreadable(named, error))?;
        let real = |path: &Path| path.canonicalize().map_err(|error| unreadable(path, error));
        let whole = std::path::absolute(named).map_err(|error| unreadable(named, error))?;
        let start = match (whole.parent(), whole.file_name()) {
            (Some(folder), Some(name)) => real(folder)?.join(name),
            _ => real(&whole)?,
        };
        let mut size: u64 = self.embedded.values().map(|contents| contents.len() as u64).sum();
        let mut pending: Vec<(PathBuf, HashSet<PathBuf>)> = vec![(start, HashSet::new())];
        while let Some((path, mut above)) = pending.pop() {
            let failed = |error| unreadable(&path, error);
            let found = self.inputs.metadata(&path).map_err(failed)?;
            if found.is_dir() && above.insert(real(&path)?) {
                let entries = self.inputs.list(&path).map_err(failed)?;
                let shown = entries.iter().filter(|entry| !entry.file_name().as_bytes().starts_with(b"."));
                pending.extend(shown.map(|entry| (entry.path(), above.clone())));
            } else if found.is_file() && !self.embedded.contains_key(&path) {
                size += found.len();
                if size > MAX_SIZE {
                    return Err(format!("with {}, over {} MiB would be embedded", path.display(), MAX_SIZE >> 20));
                }
                let contents = self.inputs.read(&path).map_err(failed)?;
                self.embedded.insert(path, contents.into());
            }
        }
        Ok(())
    }
}
