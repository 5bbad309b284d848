//! Runs PHP programs through `tine run`, with inference on and off, and compares them with what PHP prints.
//!
//! A case is `NAME.php` with `NAME.out`, here or one folder down. It must exit with 0, unless it has a `NAME.err`:
//! then each line of that must be in its stderr, and it must exit with 255 if one says "Fatal error".
//! The programs in `../shared` are a long suite: `cargo test -p tine-cli --test php -- --ignored`.
//! With `TINE_TEST_VALGRIND` set, each runs under valgrind, on a runtime that pools no memory.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};

const SHARED_SUITES: [&str; 2] = ["php-cases", "php-bench"];

fn main() {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = suite("own", &package.join("tests/php"));
    for name in SHARED_SUITES {
        let found = suite(name, &package.join("../../shared").join(name));
        if found.is_empty() {
            _ = writeln!(std::io::stderr(), "skipped {name}: ../shared/{name} is not there");
        }
        trials.extend(found.into_iter().map(|trial| trial.with_ignored_flag(true)));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn suite(name: &str, folder: &Path) -> Vec<Trial> {
    let files = entries(folder).into_iter().flat_map(|path| if path.is_dir() { entries(&path) } else { vec![path] });
    let mut trials = Vec::new();
    for expected in files.filter(|path| path.extension().is_some_and(|extension| extension == "out")) {
        let case = expected.strip_prefix(folder).unwrap().with_extension("");
        for (mode, flags) in [("inferred", &[][..]), ("dynamic", &["--no-inference"])] {
            let program = expected.with_extension("php");
            trials.push(Trial::test(format!("{name}::{}::{mode}", case.display()), move || check(&program, flags)));
        }
    }
    trials
}

fn run(program: &Path, flags: &[&str]) -> std::io::Result<Output> {
    let cache = env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let mut tine = Command::new(env!("CARGO_BIN_EXE_tine"));
    tine.env("TINE_CACHE_DIR", cache);
    if env::var_os("TINE_TEST_VALGRIND").is_none() {
        return tine.arg("run").args(flags).arg(program).output();
    }
    let folder = tempfile::tempdir()?;
    let binary = folder.path().join("program");
    tine.env("TINE_RUSTFLAGS", "-Copt-level=0 -Cdebug-assertions=on --cfg=tine_malloc");
    let built = tine.arg("build").args(flags).arg(program).arg("-o").arg(&binary).output()?;
    if !built.status.success() {
        return Ok(built);
    }
    let options = ["--quiet", "--error-exitcode=99", "--leak-check=no"];
    let mut run = Command::new("valgrind").args(options).arg(binary).output()?;
    run.stderr.splice(..0, built.stderr);
    Ok(run)
}

fn check(program: &Path, flags: &[&str]) -> Result<(), Failed> {
    let run = run(program, flags)?;
    let stderr = String::from_utf8_lossy(&run.stderr);
    let messages = fs::read_to_string(program.with_extension("err")).unwrap_or_default();
    let status = if messages.contains("Fatal error") { 255 } else { 0 };

    let mut faults = Vec::from_iter(first_difference(&fs::read(program.with_extension("out"))?, &run.stdout));
    faults.extend(messages.lines().filter(|line| !stderr.contains(line)).map(|line| format!("not in stderr: {line}")));
    if run.status.code() != Some(status) {
        faults.push(format!("{}, not {status}", run.status));
    }
    if faults.is_empty() { Ok(()) } else { Err(format!("{}\n{stderr}", faults.join("\n")).into()) }
}

fn first_difference(expected: &[u8], found: &[u8]) -> Option<String> {
    let lines = |text: &[u8]| -> Vec<String> {
        let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string());
        lines.chain(["(the end)".to_owned()]).collect()
    };
    let (line, (expected, found)) =
        (1..).zip(lines(expected).into_iter().zip(lines(found))).find(|(_, (left, right))| left != right)?;
    Some(format!("line {line} of the output differs\n   PHP: {expected}\n  Tine: {found}"))
}
