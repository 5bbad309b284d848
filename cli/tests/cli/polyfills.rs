//! The Composer package: a program with forks prints the same under PHP as compiled.

use std::process::Command;

const CALLS: &str = "tests/polyfills/calls";

fn check(command: &mut Command, program: &str) {
    let run = command.arg(format!("{program}.php")).output().unwrap();
    let expected = std::fs::read_to_string(format!("{program}.out")).unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stdout), expected, "{}", String::from_utf8_lossy(&run.stderr));
}

#[test]
fn compiled_the_package_is_left_out() {
    let cache = std::env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
    check(Command::new(env!("CARGO_BIN_EXE_tine")).env("TINE_CACHE_DIR", cache).arg("run"), CALLS);
}

#[test]
fn under_php_forks_run_in_the_same_order() {
    let php = std::env::var_os("PHP").unwrap_or("php".into());
    if Command::new(&php).arg("--version").output().is_err() {
        return eprintln!("skipped: there is no `php` on the path, and PHP names none");
    }
    for program in [CALLS, "tests/php/engine_forks/forks"] {
        check(Command::new(&php).arg("../composer/bin/tine-php"), program);
    }
}
