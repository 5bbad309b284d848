//! Tries each thing that a build needs by itself, so that a failure has one cause.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::link::run;
use super::{Cache, Error, Toolchain, failed_to, find_cc, on_path};

/// The runtime's C libraries need `ar`, and a static library all three.
const BINUTILS: [&str; 3] = ["ar", "ld", "objcopy"];

pub struct Finding {
    pub subject: &'static str,
    /// What was found, or else what is wrong and how to mend it.
    pub outcome: Result<String, String>,
}

/// Leaves out what cannot be tried because of an earlier finding.
pub fn check_up(report: &mut dyn FnMut(Finding)) {
    let rust = Toolchain::find_rust().map_err(|error| error.to_string());
    let rust = told(report, "rustc", rust, |it| format!("{} for {}", it.fact("release"), it.fact("host")));
    let cc = told(report, "cc", c_toolchain(), |path| path.display().to_string());
    let cache = told(report, "cache", working_cache(), |(cache, _)| cache.root().display().to_string());
    let Some((_, scratch)) = cache else { return };
    if let Some(rust) = rust {
        if let Some(cc) = cc {
            told(report, "linking", link(&rust, &cc, &scratch), |()| "Rust and C compile, link and run".into());
        }
        told(report, "crates", crates(&rust, &scratch), String::clone);
    }
    _ = fs::remove_dir_all(scratch);
}

fn told<T>(
    report: &mut dyn FnMut(Finding),
    subject: &'static str,
    outcome: Result<T, String>,
    describe: impl FnOnce(&T) -> String,
) -> Option<T> {
    report(Finding { subject, outcome: outcome.as_ref().map(describe).map_err(String::clone) });
    outcome.ok()
}

fn c_toolchain() -> Result<PathBuf, String> {
    let cc = find_cc().map_err(|error| error.to_string())?;
    match BINUTILS.into_iter().find(|tool| on_path(tool).is_none()) {
        Some(tool) => Err(format!("cannot find `{tool}`\nInstall binutils")),
        None => Ok(cc),
    }
}

/// With a scratch folder in it.
fn working_cache() -> Result<(Cache, PathBuf), String> {
    let cache = Cache::of_user().map_err(|error| error.to_string())?;
    let advise = |problem: String, which: &str| format!("{problem}\nSet TINE_CACHE_DIR to a folder {which}");
    let root = cache.root().display();
    if cache.root().to_str().is_none_or(|path| path.contains(':')) {
        return Err(advise(format!("cargo cannot build in {root}"), "whose path is UTF-8 and has no `:`"));
    }
    let unwritable = |error: Error| advise(error.to_string(), "that you can write to");
    let scratch = cache.scratch().map_err(unwritable)?;
    let probe = scratch.join("probe");
    let written =
        fs::write(&probe, "#!/bin/sh\n").and_then(|()| fs::set_permissions(&probe, Permissions::from_mode(0o700)));
    let outcome = written.map_err(failed_to("write", &probe)).map_err(unwritable).and_then(|()| {
        let problem = |cause| format!("cannot run programs in {root}: {cause}");
        Command::new(&probe).status().map_err(|cause| advise(problem(cause), "that is not mounted `noexec`"))
    });
    if outcome.is_err() {
        _ = fs::remove_dir_all(&scratch);
    }
    outcome.map(|_| (cache, scratch))
}

/// Where they come from.
fn crates(rust: &Toolchain, scratch: &Path) -> Result<String, String> {
    let vendored = rust.fetch(&scratch.join("sources")).map_err(|error| error.to_string())?;
    match vendored.map(|folder| folder.display().to_string()) {
        // It writes a source's path beside inline assembly, without escaping it.
        Some(folder) if folder.contains('"') => {
            Err(format!("GCC cannot compile the crates in {folder}\nInstall Tine in a folder whose path has no `\"`"))
        }
        found => Ok(found.unwrap_or("downloaded by cargo".into())),
    }
}

/// Builds a program from both languages, as the runtime is, and runs it.
fn link(rust: &Toolchain, cc: &Path, folder: &Path) -> Result<(), String> {
    let compile = |command: &mut Command, name: &str, source: &str| {
        let path = folder.join(name);
        fs::write(&path, source).map_err(failed_to("write", &path))?;
        run(command.current_dir(folder).arg(name))
    };
    let source = "#include <stdlib.h>\nint answer(void) { return EXIT_SUCCESS; }\n";
    compile(Command::new(cc).args(["-c", "-fPIC"]), "answer.c", source).map_err(|error| {
        format!("{error}\nInstall a C compiler with the C library's headers, such as build-essential")
    })?;
    let mut rustc = Command::new(rust.wrapper.as_ref().unwrap_or(&rust.rustc));
    rustc.args(rust.wrapper.as_ref().map(|_| &rust.rustc)).args(&rust.flags).arg("-Clink-arg=answer.o");
    let source = "unsafe extern \"C\" { safe fn answer() -> i32; }\nfn main() { std::process::exit(answer()) }\n";
    let outcome = compile(&mut rustc, "linked.rs", source).and_then(|_| run(&mut Command::new(folder.join("linked"))));
    outcome
        .map(drop)
        .map_err(|error| format!("{error}\nCheck TINE_RUSTFLAGS and RUSTC_WRAPPER, and that `cc` can link"))
}
