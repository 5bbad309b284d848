//! Follows docs/tutorial.md in a copy of examples/shop.
//!
//! One shell runs the commands of the `console` blocks, and each must print what the page shows, where `...` stands for
//! any text. Every other block but `sh` must be an excerpt of the example.

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::{env, fs};

use libtest_mimic::{Arguments, Trial};
use tine_bench_server::servers::free_ports;

const TUTORIAL: &str = include_str!("../../docs/tutorial.md");
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/shop");
const FILES: [&str; 6] = ["shop.tl", "tine.toml", "catalog.php", "web.php", "client/build.rs", "client/src/lib.rs"];
const PORTS: [&str; 2] = ["2398", "8080"];
const SEPARATOR: &str = "=== next command ===\n";
/// Only against a hang: the first build may have to make the runtime.
const SECONDS_ALLOWED: &str = "900";

fn main() -> ExitCode {
    // Cargo builds no other package's binary for a test, so this one stands in for the client.
    if env::args().next().is_some_and(|name| name.ends_with("shop-client")) {
        return tine_shop_client::run();
    }
    let trial = Trial::test("the_tutorial_works_as_written", || {
        check_excerpts();
        check_commands();
        Ok(())
    });
    libtest_mimic::run(&Arguments::from_args(), vec![trial]).exit_code()
}

/// The language and text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

fn check_excerpts() {
    let unindented = |text: &str| text.lines().map(str::trim_start).collect::<Vec<_>>().join("\n");
    let sources = FILES.map(|file| unindented(&fs::read_to_string(Path::new(EXAMPLE).join(file)).unwrap()));
    for (_, text) in blocks(TUTORIAL).filter(|(language, _)| !["console", "sh"].contains(language)) {
        assert!(sources.iter().any(|source| source.contains(&unindented(text))), "not in the example:\n{text}");
    }
}

fn check_commands() {
    let page = with_free_ports(TUTORIAL);
    let session: String = blocks(&page).filter(|(language, _)| *language == "console").map(|(_, text)| text).collect();
    let mut steps: Vec<(&str, String)> = Vec::new();
    for line in session.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => steps.push((command, String::new())),
            None => steps.last_mut().unwrap().1 += &format!("{line}\n"),
        }
    }
    // `separate` leaves `$?` as it was, and `sleep` ends an `until` that has polled in vain for a minute.
    let script = steps.iter().map(|(command, _)| format!("{command}\nseparate\n")).collect::<String>();
    let transcript = run_shell(&format!(
        "exec 2>&1; trap 'kill $(jobs -p) 2>/dev/null' EXIT
        sleep() {{ ((++naps < 3000)) || exit; command sleep 0.02; }}
        separate() {{ local status=$?; printf '{SEPARATOR}'; return $status; }}
        {script}"
    ));
    let outputs: Vec<_> = transcript.split_terminator(SEPARATOR).collect();
    for ((command, shown), printed) in steps.iter().zip(&outputs) {
        assert!(fits(shown, printed), "$ {command}\nprinted:\n{printed}\nbut the tutorial shows:\n{shown}");
    }
    assert_eq!(outputs.len(), steps.len(), "the shell ended early:\n{transcript}");
}

fn with_free_ports(page: &str) -> String {
    // In two steps, since a free port may have the digits of one on the page.
    let marked =
        PORTS.iter().zip('a'..).fold(page.to_owned(), |page, (port, mark)| page.replace(port, &format!("\0{mark}")));
    let ports = free_ports(PORTS.len()).unwrap().into_iter().zip('a'..);
    ports.fold(marked, |page, (port, mark)| page.replace(&format!("\0{mark}"), &port.to_string()))
}

fn run_shell(script: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (shop, programs) = (folder.path().join("shop"), folder.path().join("bin"));
    assert!(Command::new("cp").args(["-R", EXAMPLE]).arg(&shop).status().unwrap().success());
    fs::create_dir(&programs).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tine"), programs.join("tine")).unwrap();
    std::os::unix::fs::symlink(env::current_exe().unwrap(), programs.join("shop-client")).unwrap();
    let path = env::var_os("PATH").unwrap();
    let cache = env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let mut shell = Command::new("timeout");
    shell.args([SECONDS_ALLOWED, "bash", "-c", script]).current_dir(shop).stdin(Stdio::null());
    shell.env("PATH", env::join_paths([programs].into_iter().chain(env::split_paths(&path))).unwrap());
    shell.env("TINE_CACHE_DIR", cache).env("no_proxy", "127.0.0.1").env("NO_COLOR", "1");
    shell.env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
    // Whether a build reports its progress depends on the cache and the clock.
    printed.split_inclusive('\n').filter(|line| !is_progress(line)).collect()
}

fn is_progress(line: &str) -> bool {
    line.starts_with("tine: ")
        || ["Compiling ", "Finished ", "Download", "Updating ", "Locking ", "Blocking "]
            .iter()
            .any(|word| line.trim_start().starts_with(word))
}

fn fits(shown: &str, printed: &str) -> bool {
    let Some((start, rest)) = shown.split_once("...") else { return shown == printed };
    let Some(printed) = printed.strip_prefix(start) else { return false };
    printed.char_indices().any(|(index, _)| fits(rest, &printed[index..]))
}
