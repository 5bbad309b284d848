//! The Composer package: a program with forks prints the same under PHP as compiled.

use std::process::Command;

const LIBRARY: &str = "tests/php/kphp/library";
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
fn under_php_programs_print_the_same() {
    let php = std::env::var_os("PHP").unwrap_or("php".into());
    let has = |id| Command::new(&php).args(["-r", &format!("exit((int)(PHP_VERSION_ID < {id}));")]).status();
    // An older PHP cannot switch fibers in a destructor.
    for (program, version) in [("tests/php/engine_forks/forks", 80100), (LIBRARY, 80100), (CALLS, 80400)] {
        if has(version).is_ok_and(|status| status.success()) {
            check(Command::new(&php).args(["-ddisable_functions=array_find", "../composer/bin/tine-php"]), program);
        } else {
            eprintln!("skipped {program}: it needs PHP {version}, as `php` or named by the variable PHP");
        }
    }
}
