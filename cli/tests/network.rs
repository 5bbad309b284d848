//! Runs the programs in `tests/network`. Each must print its `.out`, which PHP made, except for `forks.out`.
//! Those that need a server are skipped unless the tests run under `.ci/servers`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

fn tine(program: &Path) -> Output {
    let cache = env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    let mut command = Command::new(env!("CARGO_BIN_EXE_tine"));
    command.env("TINE_CACHE_DIR", cache).arg("run").arg(program).output().unwrap()
}

fn check(name: &str, server: Option<&str>) {
    if server.is_some_and(|variable| env::var_os(variable).is_none()) {
        _ = writeln!(std::io::stderr(), "skipped {name}: it needs a server; run `.ci/servers cargo test`");
        return;
    }
    let program = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/network/{name}.php"));
    let run = tine(&program);
    let (printed, errors) = (String::from_utf8_lossy(&run.stdout), String::from_utf8_lossy(&run.stderr));
    let expected = fs::read_to_string(program.with_extension("out")).unwrap();
    printed.lines().zip(expected.lines()).for_each(|(printed, expected)| assert_eq!(printed, expected, "{errors}"));
    assert!(run.status.success() && printed == expected, "{printed}{errors}");
}

#[test]
fn sockets_and_processes_behave_as_in_php() {
    check("sockets", None);
}

#[test]
fn waits_and_faults_stay_in_their_fork() {
    check("forks", None);
}

#[test]
fn http_clients_behave_as_in_php() {
    check("nginx", Some("TINE_TEST_HTTP_PORT"));
}

#[test]
fn predis_behaves_as_in_php() {
    check("predis/redis", Some("TINE_TEST_REDIS_PORT"));
}

#[test]
fn a_program_without_the_wrapper_says_how_to_get_it() {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("computed-url.php");
    fs::write(&program, "<?php @file_get_contents(strrev('/1:1.0.0.721//:ptth'));").unwrap();
    let run = tine(&program);
    assert!(String::from_utf8_lossy(&run.stderr).contains("build it with -d allow_url_fopen=1"), "{run:?}");
}
