//! Calls each pure built-in by name from one compiled program, which is thousands of times cheaper than a program each.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use tine_bench_php::{Outcome, Tools, is_selected, run};

use crate::builtins::pure_functions;

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/calls/main.php");
const SETTINGS: [&str; 3] = ["-ddisplay_errors=stderr", "-dlog_errors=0", "-dmemory_limit=64M"];
const LIMIT: Duration = Duration::from_secs(60);
/// Calls in one process, which keeps its output within bounds.
const BATCH: u64 = 10_000;
const SHOWN: usize = 3;

/// Compares `count` calls of each function that `filters` selects, and prints the shortest that differ.
pub fn compare(tools: &Tools, scratch: &Path, seed: u64, count: u64, filters: &[String]) -> Outcome<bool> {
    let binary = scratch.join("calls");
    let mut build = Command::new(tools.tine()?);
    if !build.args(["build", PROGRAM, "-o"]).arg(&binary).args(SETTINGS).args(&tools.tine_flags).status()?.success() {
        return Err(format!("cannot build {PROGRAM}").into());
    }
    let (mut functions, mut same, mut different) = (0, 0, 0);
    for name in pure_functions()
        .map(|function| function.name)
        .chain(other_functions())
        .filter(|name| is_selected(name, filters))
    {
        let (mut next, mut differences) = (seed, Vec::new());
        while next < seed + count {
            let end = (next + BATCH).min(seed + count);
            let (theirs, _) = lines(Command::new(&tools.php).arg("-n").args(SETTINGS).arg(PROGRAM), name, next, end)?;
            let (ours, last) = lines(&mut Command::new(&binary), name, next, next + theirs.len() as u64)?;
            for (expected, actual) in theirs.iter().zip(ours.iter().chain([&last])) {
                if expected == actual {
                    same += 1;
                } else {
                    differences.push(contrast(expected, actual));
                }
            }
            // A call that PHP cannot finish, mostly for want of memory, is dropped.
            next = end.min(next + theirs.len().min(ours.len()) as u64 + 1);
        }
        if !differences.is_empty() {
            differences.sort_by_key(String::len);
            differences.dedup();
            println!(
                "{name}: {} differ\n{}",
                differences.len(),
                differences[..differences.len().min(SHOWN)].join("\n")
            );
        }
        (functions, different) = (functions + 1, different + differences.len());
    }
    println!("{same} calls of {functions} functions same as PHP {}, {different} different", tools.php_version()?);
    Ok(different == 0)
}

/// The built-ins that a program must spell to have them, and the functions that stand for classes.
fn other_functions() -> impl Iterator<Item = &'static str> {
    let text = include_str!("../calls/others.php");
    let spelled = text.split_once("];").map_or("", |(list, _)| list).split('\'').skip(1).step_by(2);
    spelled.chain(text.lines().filter_map(|line| line.strip_prefix("function ")?.split('(').next()))
}

/// The call once, and both results.
fn contrast(expected: &str, actual: &str) -> String {
    match [expected, actual].map(|line| line.split_once(") => ")) {
        [Some((call, php)), Some((ours, tine))] if call == ours => {
            format!("  {call})\n    php:  {php}\n    tine: {tine}")
        }
        _ => format!("  php:  {expected}\n  tine: {actual}"),
    }
}

/// The line of each call that finished, and what is known of the one that ended the process.
fn lines(command: &mut Command, name: &str, first: u64, end: u64) -> Outcome<(Vec<String>, String)> {
    let finished = run(command.args([name, &first.to_string(), &end.to_string()]), LIMIT)?;
    let mut lines: Vec<String> = String::from_utf8_lossy(&finished.stdout).split('\n').map(String::from).collect();
    let last = format!("{} [{}] {}", lines.pop().unwrap_or_default(), finished.status, finished.stderr.trim());
    Ok((lines, last))
}
