//! `tine init`, `doctor` and `completions`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::php_commands::Folder;

#[test]
fn a_new_project_runs() {
    let folder = Folder::new(&[]);
    assert_eq!(folder.tine("init new/shop").status, Some(0));
    let ran = folder.tine("run -W new/shop/main.php");
    assert_eq!(ran.stdout, "Hello, world!\nHello, Tine!\n", "{}", ran.stderr);
}

#[test]
fn init_writes_nothing_if_a_file_or_a_link_is_in_its_way() {
    let folder = Folder::new(&[("tine.toml", "mine")]);
    let path = |name: &str| folder.0.path().join(name);
    folder.tine("init").fails_with(&["tine.toml` exists"]);
    assert_eq!(fs::read_to_string(path("tine.toml")).unwrap(), "mine");
    fs::remove_file(path("tine.toml")).unwrap();
    symlink("elsewhere", path("main.php")).unwrap();
    folder.tine("init").fails_with(&["main.php` exists"]);
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 1);
}

#[test]
fn the_doctor_passes_a_working_toolchain() {
    let checked = Folder::new(&[]).tine("doctor");
    assert_eq!(checked.status, Some(0), "{}", checked.stdout);
    assert_eq!(checked.stdout.lines().filter(|line| line.starts_with("ok ")).count(), 5, "{}", checked.stdout);
}

#[test]
fn the_doctor_names_each_fault_and_its_cure() {
    let old = "#!/bin/sh\necho 'release: 1.9.0'";
    let folder = Folder::new(&[("old/rustc", old), ("file", ""), ("main.php", "<?php")]);
    let path = |name: &str| folder.0.path().join(name).into_os_string().into_string().unwrap();
    fs::set_permissions(path("old/rustc"), Permissions::from_mode(0o755)).unwrap();
    let finds = |variables: &[(&str, &str)], parts: &[&str]| {
        let checked = folder.tine_each(variables, ["doctor"]);
        assert_eq!(checked.status, Some(1), "{}", checked.stdout);
        assert!(parts.iter().all(|part| checked.stdout.contains(part)), "{}", checked.stdout);
    };
    finds(&[("PATH", &path("none")), ("RUSTC", "rustc")], &["cannot run rustc", "rustup.rs", "cannot find `cc`"]);
    finds(&[("RUSTC", &path("old/rustc"))], &["Rust 1.9.0 is too old", "ok      cc"]);
    folder.tine_each(&[("RUSTC", &path("old/rustc"))], ["run", "main.php"]).fails_with(&["1.9.0 is too old"]);
    finds(&[("TINE_CACHE_DIR", "file/cache")], &["FAILED  cache", "that you can write to"]);
    finds(&[("TINE_CACHE_DIR", "a:b")], &["FAILED  cache", "has no `:`"]);
    let cut_off = [("CARGO_HOME", &*path("empty")), ("CARGO_NET_OFFLINE", "true"), ("TINE_RUSTFLAGS", "-lnowhere")];
    finds(&cut_off, &["FAILED  linking", "nowhere", "FAILED  crates", "release archive"]);
}

#[test]
fn completions_know_the_commands() {
    let folder = Folder::new(&[]);
    for shell in ["zsh", "fish"] {
        assert!(folder.tine(&format!("completions {shell}")).stdout.contains("composer-root"));
    }
    let ask = "COMP_WORDS=(tine tl ch) COMP_CWORD=2; _tine tine ch tl; echo ${COMPREPLY[@]}";
    folder.write("ask", &(folder.tine("completions bash").stdout + ask));
    assert_eq!(Command::new("bash").arg(folder.0.path().join("ask")).output().unwrap().stdout, b"check\n");
    assert_eq!(folder.tine("completions cmd").status, Some(2));
}
