//! The file system as a build sees it, with a record that tells later whether it has changed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Every file and folder whose contents, or absence, was looked at.
#[derive(Debug, Default)]
pub struct Inputs {
    /// Each as it was before it was first read.
    stamps: BTreeMap<PathBuf, String>,
    /// Something had changed so recently that a further change might leave the same time on it.
    unsettled: bool,
}

impl Inputs {
    /// Follows links.
    pub fn metadata(&mut self, path: &Path) -> io::Result<Metadata> {
        let metadata = fs::metadata(path);
        self.unsettled |= metadata.as_ref().is_ok_and(changed_just_now);
        self.stamps.entry(path.to_owned()).or_insert_with(|| stamp(&metadata));
        metadata
    }

    pub fn is_file(&mut self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_file())
    }

    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.metadata(path)?;
        fs::read(path)
    }

    /// The entries of a folder, sorted.
    pub fn list(&mut self, folder: &Path) -> io::Result<Vec<fs::DirEntry>> {
        self.metadata(folder)?;
        let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        Ok(entries)
    }

    /// For a file or folder that something else reads.
    pub fn watch_all(&mut self, path: &Path) {
        for entry in self.list(path).unwrap_or_default() {
            if !entry.file_name().as_bytes().starts_with(b".") {
                self.watch_all(&entry.path());
            }
        }
    }

    /// The record for [`Inputs::are_unchanged`], if it can be trusted.
    pub fn record(&self) -> Option<Vec<u8>> {
        let fields = self.stamps.iter().flat_map(|(path, stamp)| [path.as_os_str().as_bytes(), stamp.as_bytes()]);
        (!self.unsettled).then(|| fields.collect::<Vec<_>>().join(&0))
    }

    pub fn are_unchanged(record: &[u8]) -> bool {
        let fields: Vec<&[u8]> = record.split(|&byte| byte == 0).collect();
        let (pairs, rest) = fields.as_chunks();
        rest.is_empty()
            && pairs.iter().all(|[path, was]| stamp(&fs::metadata(OsStr::from_bytes(path))).as_bytes() == *was)
    }
}

/// The change time cannot be set back, as the modification time can.
pub fn stamp(metadata: &io::Result<Metadata>) -> String {
    match metadata {
        Ok(found) => {
            format!("{} {} {} {}.{}", found.dev(), found.ino(), found.size(), found.ctime(), found.ctime_nsec())
        }
        Err(_) => String::new(),
    }
}

fn changed_just_now(metadata: &Metadata) -> bool {
    // Linux takes file times from a clock that ticks at least every 10 ms; some file systems keep only seconds.
    let resolution = Duration::from_millis(if metadata.ctime_nsec() == 0 { 2000 } else { 20 });
    let changed = UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    changed + resolution > SystemTime::now()
}
