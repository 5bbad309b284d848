//! The crates that the runtime depends on: from a folder beside `tine` if there is one, or else from cargo's registry.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value as Json;

use super::cache::create_folder;
use super::runtime::{SOURCES, write_sources};
use super::{Cache, Error, Key, Toolchain, failed_to, missing};

/// For `PREFIX/bin/tine` it is in `PREFIX/share/tine`. It is named by the lock file, so that the crates of another
/// version of Tine are never taken.
fn folder() -> Result<PathBuf, Error> {
    let program = env::current_exe().map_err(failed_to("find", "tine".as_ref()))?;
    let lock = Key::of(SOURCES.iter().find(|(name, _)| *name == "Cargo.lock"));
    let prefix = program.ancestors().nth(2).unwrap_or("/".as_ref());
    Ok(prefix.join(format!("share/tine/crates-{lock}")))
}

pub(super) fn vendored() -> Option<PathBuf> {
    folder().ok().filter(|folder| folder.is_dir())
}

impl Toolchain {
    /// For the runtime's workspace, which is at `sources`.
    pub(super) fn cargo(&self, sources: &Path, vendored: Option<&Path>, arguments: &[&str]) -> Command {
        let mut cargo = Command::new(&self.cargo);
        // The subcommand comes first, since any `--config` after it would replace all of those before it.
        cargo.args(arguments).current_dir(sources).env("RUSTC", &self.rustc).stdin(Stdio::null());
        if let Some(folder) = vendored {
            cargo.args(["--offline", "--config=source.crates-io.replace-with='tine'"]);
            // TOML reads JSON's strings.
            cargo.arg(format!("--config=source.tine.directory={}", Json::from(folder.to_string_lossy())));
        }
        cargo
    }

    /// Has every crate that a runtime may need at hand, and returns their folder if they are vendored.
    pub(super) fn fetch(&self, sources: &Path) -> Result<Option<PathBuf>, Error> {
        let vendored = vendored();
        write_sources(sources)?;
        self.ask_cargo(sources, vendored.as_deref(), &["fetch", "--target", self.fact("host")])?;
        Ok(vendored)
    }

    /// Downloads the crates to where this `tine` looks for them, and returns that folder.
    pub fn vendor(&self, cache: &Cache) -> Result<PathBuf, Error> {
        let folder = folder()?;
        let draft = folder.with_extension("partial");
        create_folder(&draft)?;
        let sources = cache.scratch()?;
        let outcome = self.download(&sources, &draft).and_then(|()| {
            _ = fs::remove_dir_all(&folder);
            fs::rename(&draft, &folder).map_err(failed_to("write", &folder))
        });
        _ = (fs::remove_dir_all(sources), fs::remove_dir_all(draft));
        outcome.map(|()| folder)
    }

    fn download(&self, sources: &Path, folder: &Path) -> Result<(), Error> {
        write_sources(sources)?;
        let vendor = ["vendor", "--versioned-dirs", "--respect-source-config", &folder.to_string_lossy()];
        self.ask_cargo(sources, None, &vendor)?;
        let tree = ["tree", "--workspace", "--prefix=none", "--target", self.fact("host")];
        let used = self.ask_cargo(sources, Some(folder), &tree)?;
        let folder_of = |line: &str| Some(line.replacen(" v", "-", 1).split(' ').next()?.to_owned());
        let used: Vec<String> = used.lines().filter_map(folder_of).collect();
        for entry in fs::read_dir(folder).map_err(failed_to("read", folder))?.flatten() {
            if !used.iter().any(|name| entry.file_name() == name.as_str()) {
                hollow(&entry.path()).map_err(failed_to("write", &entry.path()))?;
            }
        }
        Ok(())
    }

    fn ask_cargo(&self, sources: &Path, vendored: Option<&Path>, arguments: &[&str]) -> Result<String, Error> {
        let output = self.cargo(sources, vendored, arguments).args(["--quiet", "--color=never"]).output();
        let output = output.map_err(|error| missing(&self.cargo, error))?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
        match output.status.success() {
            true => Ok(text(&output.stdout)),
            false => Err(Error::NoCrates { vendored: vendored.map(Into::into), output: text(&output.stderr) }),
        }
    }
}

/// Of a crate for another platform, cargo needs only the manifest. The rest is most of what it vendors.
fn hollow(package: &Path) -> std::io::Result<()> {
    let (manifest, checksums) = (package.join("Cargo.toml"), package.join(".cargo-checksum.json"));
    let (kept, mut sums) = (fs::read(&manifest)?, serde_json::from_slice::<Json>(&fs::read(&checksums)?)?);
    sums["files"] = serde_json::json!({});
    fs::remove_dir_all(package)?;
    fs::create_dir_all(package.join("src"))?;
    fs::write(package.join("src/lib.rs"), "")?;
    fs::write(manifest, kept)?;
    fs::write(checksums, sums.to_string())
}
