//! Builds the runtime from the sources embedded here.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::Value as Json;

use super::cache::{Area, create_folder, lock};
use super::{Cache, Error, Key, Toolchain, crates, failed_to, missing};

/// A cargo workspace: each file's path and contents.
pub(super) const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

const PROFILE: [&str; 2] = ["--config=profile.release.panic='abort'", "--config=profile.release.lto=false"];

/// A folder with the libraries that programs link.
pub struct Runtime {
    pub(super) key: Key,
    folder: PathBuf,
    /// The crates that generated code names.
    libraries: Vec<&'static str>,
}

impl Runtime {
    /// For rustc.
    pub(super) fn arguments(&self) -> impl Iterator<Item = OsString> {
        let joined = |flag: &str, path: &Path| OsString::from_iter([flag.as_ref(), path.as_os_str()]);
        let named = move |name| joined(&format!("--extern={name}="), &self.folder.join(format!("lib{name}.rlib")));
        self.libraries.iter().map(named).chain([joined("-Ldependency=", &self.folder)])
    }
}

impl Toolchain {
    /// Builds it if the cache does not have it, with cargo's progress on stderr.
    pub fn runtime(
        &self,
        cache: &Cache,
        extensions: &[&'static str],
        progress: &mut dyn FnMut(&str),
    ) -> Result<Runtime, Error> {
        let toolchain = Key::of((&self.version, &self.flags, PROFILE));
        let libraries = [&["tine_runtime"], extensions].concat();
        let key = Key::of((toolchain, env!("TINE_RUNTIME_HASH"), &libraries));
        let cached =
            || cache.find(Area::Runtimes, key).map(|folder| Runtime { key, folder, libraries: libraries.clone() });
        if let Some(runtime) = cached() {
            return Ok(runtime);
        }
        // Runtimes of other versions share the workspace, and so the dependencies built in it.
        let workspace = cache.open(Area::Workspaces, toolchain)?;
        cache.trim(Area::Workspaces);
        let _lock = lock(&workspace, &mut || progress("waiting for another tine, which is building the runtime"))?;
        if let Some(runtime) = cached() {
            return Ok(runtime);
        }
        progress("building the runtime, which is done once");
        let sources = workspace.join("sources");
        write_sources(&sources)?;
        let scratch = cache.scratch()?;
        for library in self.build(&sources, &libraries, &workspace.join("target"))? {
            fs::copy(&library, scratch.join(library.file_name().unwrap_or_default()))
                .map_err(failed_to("copy", &library))?;
        }
        Ok(Runtime { key, folder: cache.store(Area::Runtimes, key, &scratch)?, libraries })
    }

    /// Returns the libraries that rustc reads when it links a program.
    fn build(&self, sources: &Path, libraries: &[&str], target: &Path) -> Result<Vec<PathBuf>, Error> {
        let host = self.fact("host");
        let mut cargo = self.cargo(sources, crates::vendored().as_deref(), &["build", "--release", "--lib"]);
        cargo.env("PCRE2_SYS_STATIC", "1").env("CARGO_ENCODED_RUSTFLAGS", self.flags.join("\x1f"));
        cargo.envs(self.wrapper.iter().map(|wrapper| ("RUSTC_WRAPPER", wrapper)));
        cargo.arg("--message-format=json-render-diagnostics");
        cargo.args(libraries.iter().map(|name| format!("--package={}", name.replace('_', "-"))));
        cargo.args(PROFILE).args(["--target", host, "--target-dir"]).arg(target);
        let output = cargo.stderr(Stdio::inherit()).output().map_err(|error| missing(&self.cargo, error))?;
        if !output.status.success() {
            return Err(Error::RuntimeBuild);
        }
        let for_host = target.join(host);
        let is_linked = |file: &PathBuf| match file.extension() {
            Some(extension) if extension == "rlib" => file.starts_with(&for_host),
            other => other.is_some_and(|extension| extension == std::env::consts::DLL_EXTENSION),
        };
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Json>().map_while(Result::ok);
        let files = messages.filter_map(|message| message["filenames"].as_array().cloned()).flatten();
        Ok(files.filter_map(|file| file.as_str().map(PathBuf::from)).filter(is_linked).collect())
    }
}

/// Leaves alone the files that are right, since cargo goes by their times.
pub(super) fn write_sources(folder: &Path) -> Result<(), Error> {
    remove_strangers(folder, folder)?;
    for (name, contents) in SOURCES {
        let path = folder.join(name);
        if !fs::read(&path).is_ok_and(|found| found == *contents) {
            create_folder(path.parent().unwrap_or(folder))?;
            fs::write(&path, contents).map_err(failed_to("write", &path))?;
        }
    }
    Ok(())
}

fn remove_strangers(root: &Path, folder: &Path) -> Result<(), Error> {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            remove_strangers(root, &path)?;
        } else if !SOURCES.iter().any(|(name, _)| path.strip_prefix(root).is_ok_and(|inner| inner == *name)) {
            fs::remove_file(&path).map_err(failed_to("remove", &path))?;
        }
    }
    Ok(())
}
