//! The per-user cache. Entries are named by a hash of all that went into them and appear by a rename, so builds
//! may run at once or be interrupted.

use std::fs::{self, File, TryLockError};
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fmt, io, process, thread};

use xxhash_rust::xxh3::Xxh3;

use super::{Error, failed_to};
use crate::inputs::Inputs;

const LOCK: &str = "lock";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key(u128);

impl Key {
    const DIGITS: usize = 32;

    pub fn of(value: impl Hash) -> Self {
        let mut hasher = Xxh3::new();
        value.hash(&mut hasher);
        Self(hasher.digest128())
    }

    fn parse(text: &str) -> Option<Self> {
        u128::from_str_radix(text, 16).ok().filter(|_| text.len() == Self::DIGITS).map(Self)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Area {
    /// For each toolchain, the cargo workspace in which runtimes are built.
    Workspaces,
    Runtimes,
    /// The compiled crates of split programs.
    Units,
    Programs,
    /// For each job, its program and the state of its inputs.
    Jobs,
    Scratch,
}

impl Area {
    const ALL: [Self; 6] = [Self::Jobs, Self::Programs, Self::Units, Self::Runtimes, Self::Workspaces, Self::Scratch];

    /// With how many bytes it may hold.
    fn folder(self) -> (&'static str, u64) {
        match self {
            Self::Workspaces => ("workspaces", 2 << 30),
            Self::Runtimes => ("runtimes", 512 << 20),
            Self::Units => ("units", 3 << 30),
            Self::Programs => ("programs", 1 << 30),
            Self::Jobs => ("jobs", 32 << 20),
            Self::Scratch => ("scratch", 64 << 20),
        }
    }

    /// An entry used this recently may still be in use, and is never evicted.
    fn grace(self) -> Duration {
        Duration::from_secs(match self {
            Self::Units | Self::Programs | Self::Jobs => 60,
            Self::Workspaces | Self::Runtimes | Self::Scratch => 3600,
        })
    }
}

pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// In `TINE_CACHE_DIR`, or else in the user's cache folder.
    pub fn of_user() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let shared = || variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let root = variable("TINE_CACHE_DIR").or_else(|| Some(shared()?.join("tine"))).ok_or(Error::NoCacheFolder)?;
        Ok(Self { root: std::path::absolute(&root).map_err(failed_to("find", &root))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Removes every entry, and nothing that is not one. Returns the bytes freed.
    pub fn clean(&self) -> Result<u64, Error> {
        let mut freed = 0;
        for entry in Area::ALL.into_iter().flat_map(|area| self.entries(area)) {
            freed += size(&entry);
            self.discard(&entry)?;
        }
        Ok(freed)
    }

    /// The executable that `job` gave, unless an input has changed since.
    pub fn recall(&self, job: Key) -> Option<PathBuf> {
        let record = fs::read(self.find(Area::Jobs, job)?).ok()?;
        let (program, inputs) = record.split_at_checked(Key::DIGITS)?;
        let program = Key::parse(str::from_utf8(program).ok()?)?;
        self.find(Area::Programs, program).filter(|_| Inputs::are_unchanged(inputs))
    }

    /// Returns the path of `program`.
    pub fn remember(&self, job: Key, program: Key, inputs: &Inputs) -> Result<PathBuf, Error> {
        if let Some(inputs) = inputs.record() {
            let draft = self.scratch_name()?;
            fs::write(&draft, [program.to_string().into_bytes(), inputs].concat())
                .map_err(failed_to("write", &draft))?;
            self.store(Area::Jobs, job, &draft)?;
        }
        [Area::Jobs, Area::Programs, Area::Units, Area::Runtimes, Area::Scratch]
            .into_iter()
            .for_each(|area| self.trim(area));
        Ok(self.path(Area::Programs, program))
    }

    fn path(&self, area: Area, key: Key) -> PathBuf {
        self.root.join(area.folder().0).join(key.to_string())
    }

    /// Marks the entry as used.
    pub(super) fn find(&self, area: Area, key: Key) -> Option<PathBuf> {
        let path = self.path(area, key);
        _ = File::open(&path).ok()?.set_modified(SystemTime::now());
        Some(path)
    }

    /// An entry that is a folder, to be changed in place.
    pub(super) fn open(&self, area: Area, key: Key) -> Result<PathBuf, Error> {
        let path = self.path(area, key);
        create_folder(&path)?;
        self.find(area, key);
        Ok(path)
    }

    /// Moves `finished`, from the scratch area, into place.
    pub(super) fn store(&self, area: Area, key: Key, finished: &Path) -> Result<PathBuf, Error> {
        let path = self.path(area, key);
        create_folder(&self.root.join(area.folder().0))?;
        fs::rename(finished, &path).map_err(failed_to("write", &path))?;
        Ok(path)
    }

    /// A scratch folder that is named by `key`, with its lock. Whoever holds that may discard it.
    pub(super) fn workshop(&self, key: Key) -> Result<(PathBuf, File), Error> {
        loop {
            let folder = self.open(Area::Scratch, key)?;
            let identity = |found: io::Result<fs::Metadata>| found.ok().map(|file| file.ino());
            match lock(&folder, &mut || ()) {
                Ok(held) if identity(held.metadata()) == identity(folder.join(LOCK).metadata()) => {
                    return Ok((folder, held));
                }
                Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::NotFound => {}
                Err(other) => return Err(other),
                Ok(_) => {}
            }
        }
    }

    pub(super) fn scratch(&self) -> Result<PathBuf, Error> {
        let path = self.scratch_name()?;
        create_folder(&path).map(|()| path)
    }

    fn scratch_name(&self) -> Result<PathBuf, Error> {
        create_folder(&self.root.join(Area::Scratch.folder().0))?;
        Ok(self.path(Area::Scratch, Key::of((process::id(), thread::current().id(), SystemTime::now()))))
    }

    fn entries(&self, area: Area) -> Vec<PathBuf> {
        let listed = fs::read_dir(self.root.join(area.folder().0)).into_iter().flatten().flatten();
        listed
            .filter(|entry| entry.file_name().to_str().and_then(Key::parse).is_some())
            .map(|entry| entry.path())
            .collect()
    }

    /// Evicts the entries used longest ago, until the area is within its limit.
    pub(super) fn trim(&self, area: Area) {
        let age = |entry: &Path| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let mut entries: Vec<_> =
            self.entries(area).into_iter().map(|entry| (age(&entry).unwrap_or_default(), entry)).collect();
        entries.sort();
        if entries.last().is_none_or(|(age, _)| *age < area.grace()) {
            return;
        }
        let mut kept = 0;
        for (age, entry) in entries {
            kept += size(&entry);
            if kept > area.folder().1 && age > area.grace() {
                _ = self.discard(&entry);
            }
        }
    }

    /// By way of a rename, so that half an entry is never found.
    pub(super) fn discard(&self, entry: &Path) -> Result<(), Error> {
        let doomed = self.scratch_name()?;
        let remove = |()| if doomed.is_dir() { fs::remove_dir_all(&doomed) } else { fs::remove_file(&doomed) };
        fs::rename(entry, &doomed).and_then(remove).map_err(failed_to("remove", entry))
    }
}

pub(super) fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(failed_to("create", path))
}

/// Locks a folder, until the result is dropped or the process ends.
pub(super) fn lock(folder: &Path, before_waiting: &mut dyn FnMut()) -> Result<File, Error> {
    let path = folder.join(LOCK);
    let file = File::create(&path).map_err(failed_to("create", &path))?;
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        before_waiting();
    }
    file.lock().map_err(failed_to("lock", &path))?;
    Ok(file)
}

fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(folder) if folder.is_dir() => {
            fs::read_dir(path).into_iter().flatten().flatten().map(|it| size(&it.path())).sum()
        }
        other => other.map_or(0, |file| file.len()),
    }
}
