//! Runs rustc: on each unit that the cache lacks, several at once, and then on the program itself.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, mpsc};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::cache::Area;
use super::{Cache, Error, Key, Profile, Runtime, Toolchain, failed_to, missing, number_variable};
use crate::job::timed;
use crate::{Generated, Observer};

/// The least time between two reports of progress.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);

/// In bytes. Only a very long function makes a unit this large, and rustc then shares its parts among threads.
const HUGE_UNIT: usize = 1 << 20;

const SOURCE: &str = "main.rs";

pub struct Build<'a> {
    pub toolchain: &'a Toolchain,
    pub cache: &'a Cache,
    pub runtime: &'a Runtime,
    pub profile: Profile,
}

#[derive(Clone, Copy)]
struct Unit<'a> {
    key: Key,
    source: &'a str,
}

impl Unit<'_> {
    fn library(&self) -> String {
        format!("libunit_{}.rlib", self.key)
    }
}

impl Build<'_> {
    /// Returns the program's key in the cache.
    pub fn program(&self, generated: &Generated, observer: &mut dyn Observer) -> Result<Key, Error> {
        let key_of =
            |source: &str| Key::of((source, self.runtime.key, self.profile.flags(), self.profile.flags_of_units()));
        let units: Vec<Unit> = generated.units.iter().map(|source| Unit { key: key_of(source), source }).collect();
        let key = Key::of((
            key_of(&generated.source),
            &generated.product,
            units.iter().map(|unit| unit.key).collect::<Vec<_>>(),
        ));
        if self.cache.find(Area::Programs, key).is_some() {
            return Ok(key);
        }
        let mut arguments = vec![OsString::from("--crate-name=program"), "-Cstrip=debuginfo".into()];
        arguments.extend(self.profile.flags().iter().map(Into::into));
        let link = |arguments: &[OsString]| self.link(key, generated, arguments);
        if units.is_empty() {
            return timed(observer, "rustc", || link(&arguments)).map(|_| key);
        }
        // The build keeps its own links to the units, so that they can be evicted at any time.
        let folder = self.cache.scratch()?;
        let started = Instant::now();
        let outcome = self.gather(&units, &folder, observer).and_then(|()| {
            observer.phase_done("rustc", started.elapsed());
            arguments.extend(["-L".into(), folder.clone().into()]);
            // Whole, since units name each other and some linkers go through archives only once.
            let library = |unit: &Unit| format!("-lstatic:+whole-archive,+verbatim={}", unit.library()).into();
            arguments.extend(units.iter().map(library));
            timed(observer, "link", || link(&arguments))
        });
        _ = fs::remove_dir_all(folder);
        outcome.map(|_| key)
    }

    /// Puts the library of each unit into `folder`.
    fn gather(&self, units: &[Unit], folder: &Path, observer: &mut dyn Observer) -> Result<(), Error> {
        let keep = |unit: &Unit, entry: PathBuf| {
            let kept = folder.join(unit.library());
            // Some file systems have no links.
            fs::hard_link(&entry, &kept)
                .or_else(|_| fs::copy(&entry, &kept).map(drop))
                .map_err(failed_to("copy", &entry))
        };
        let is_kept = |unit: &&Unit| self.cache.find(Area::Units, unit.key).is_some_and(|it| keep(unit, it).is_ok());
        let mut lacking: Vec<&Unit> = units.iter().filter(|unit| !is_kept(unit)).collect();
        lacking.sort_by_key(|unit| Reverse(unit.source.len()));
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let workers = number_variable("TINE_JOBS")?.unwrap_or_else(cores).min(lacking.len());
        let (queue, (sender, finished)) = (Mutex::new(lacking.iter()), mpsc::channel());
        let next = || queue.lock().ok()?.next();
        thread::scope(|scope| {
            for sender in vec![sender; workers] {
                scope.spawn(move || {
                    while let Some(unit) = next() {
                        let outcome = self.unit(unit).and_then(|entry| keep(unit, entry));
                        // After a failure nobody listens.
                        if sender.send(outcome.map(|()| unit.source.len())).is_err() {
                            break;
                        }
                    }
                });
            }
            let total: usize = lacking.iter().map(|unit| unit.source.len()).sum();
            let (mut done, mut reported) = (0, Instant::now());
            for size in finished {
                done += size?;
                if reported.elapsed() > PROGRESS_INTERVAL && done < total {
                    observer.progress(&format!(
                        "compiling {} of {} units: {}%",
                        lacking.len(),
                        units.len(),
                        done * 100 / total
                    ));
                    reported = Instant::now();
                }
            }
            observer.units_compiled(lacking.len(), units.len());
            Ok(())
        })
    }

    fn unit(&self, unit: &Unit) -> Result<PathBuf, Error> {
        // These are all in the forms that sccache can cache.
        let name = format!("--crate-name=unit_{}", unit.key);
        let parts = if unit.source.len() > HUGE_UNIT { "-Ccodegen-units=16" } else { "-Ccodegen-units=1" };
        let arguments = [&name, "--crate-type=rlib", "--emit=link", parts, "-Clto=off", "-Cembed-bitcode=no"];
        let arguments: Vec<OsString> = arguments.iter().chain(self.profile.flags_of_units()).map(Into::into).collect();
        self.compile(Area::Units, unit.key, unit.source, &arguments, &unit.library())
    }

    /// Stores what rustc writes as `output`, and returns the entry.
    pub(super) fn compile(
        &self,
        area: Area,
        key: Key,
        source: &str,
        arguments: &[OsString],
        output: &str,
    ) -> Result<PathBuf, Error> {
        // The working folder depends on the key alone, since it is part of sccache's. Builds at once take turns in it.
        let (folder, _lock) = self.cache.workshop(key)?;
        let entry = match self.cache.find(area, key) {
            Some(entry) => entry,
            None => {
                // The rustc of a build that was killed may still be writing, so each has its own folder for that.
                let written = self.cache.scratch()?;
                let outcome = self.rustc(&folder, source, arguments, &written);
                let entry = outcome.and_then(|()| self.cache.store(area, key, &written.join(output)));
                _ = fs::remove_dir_all(written);
                entry?
            }
        };
        _ = self.cache.discard(&folder);
        Ok(entry)
    }

    fn rustc(&self, folder: &Path, source: &str, arguments: &[OsString], written: &Path) -> Result<(), Error> {
        let Toolchain { wrapper, rustc, flags, .. } = self.toolchain;
        let main = folder.join(SOURCE);
        fs::write(&main, source).map_err(failed_to("write", &main))?;
        let mut command = Command::new(wrapper.as_ref().unwrap_or(rustc));
        command.args(wrapper.as_ref().map(|_| rustc));
        // Deeply nested PHP makes deeply nested Rust.
        command.env("RUST_MIN_STACK", (256 << 20).to_string());
        command.current_dir(folder).args([SOURCE, "--edition=2024", "--out-dir"]).arg(written).args(arguments);
        command.args(flags).args(self.runtime.arguments());
        let output = command.output().map_err(|cause| match wrapper {
            Some(program) => Error::MissingWrapper { program: program.clone(), cause },
            None => missing(rustc, cause),
        })?;
        if output.status.success() { Ok(()) } else { Err(blame(&output, main)) }
    }
}

fn blame(rustc: &Output, source: PathBuf) -> Error {
    const SHOWN_LINES: usize = 60;
    const SHOWN_COLUMNS: usize = 300;
    let messages = String::from_utf8_lossy(&rustc.stderr);
    let lines = messages.lines().take(SHOWN_LINES).map(|line| &line[..line.floor_char_boundary(SHOWN_COLUMNS)]);
    let output = lines.collect::<Vec<_>>().join("\n");
    if messages.contains("--> main.rs") || messages.contains("error[E") {
        Error::Generated { source, output }
    } else {
        Error::Rustc { output: format!("{output}\n({})", rustc.status) }
    }
}
