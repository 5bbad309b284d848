//! The temporary files of a request's uploads.

use std::cell::RefCell;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// Dropping it removes those that the script has not moved.
#[derive(Default)]
pub struct Uploads(RefCell<Vec<PathBuf>>);

impl Uploads {
    pub fn add(&self, folder: &Path, contents: &[u8]) -> io::Result<PathBuf> {
        let path = folder.join(format!("php{:016x}", RandomState::new().hash_one(std::process::id())));
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        self.0.borrow_mut().push(path.clone());
        file.write_all(contents).map(|()| path)
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.borrow().iter().any(|known| known.as_os_str() == path.as_os_str())
    }

    pub fn forget(&self, path: &Path) {
        self.0.borrow_mut().retain(|known| known != path);
    }
}

impl Drop for Uploads {
    fn drop(&mut self) {
        // The script may have removed it.
        self.0.get_mut().iter().for_each(|path| _ = fs::remove_file(path));
    }
}
