//! `tine why` and `size`, substitutes, images, embedded files and C libraries.

use std::fs;
use std::path::Path;
use std::process::Command;

use tine_rpc_server::{Address, Config};

use crate::php_commands::Folder;

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli");
const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/library");

const APPLICATION: [(&str, &str); 2] = [
    ("main.php", "<?php\nrequire 'lib.php';\nrun($argv[1]);\n"),
    (
        "lib.php",
        "<?php\nfunction run(string $action) {\n  (new Mailer)->$action();\n  apcu_store('k');\n}\nfunction unused() {}
class Mailer {\n  function send() {\n    echo md5('x' . time()), imap_open();\n  }\n}",
    ),
];

/// Runs it in the folder, and gives its output.
#[track_caller]
fn output_of(folder: &Folder, line: &[&str]) -> String {
    let output = Command::new("env").args(line).current_dir(folder.0.path()).output().unwrap();
    assert!(output.status.success(), "{line:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn tine(folder: &Folder, arguments: &str) -> String {
    let outcome = folder.tine(arguments);
    assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn why_gives_the_path_from_the_entry_file() {
    let folder = Folder::new(&APPLICATION);
    let path = "  main.php:3, in {main}: `run($argv[1])`
  lib.php:3, in run: `(new Mailer)->$action()`, which may call any method by name\n";
    assert_eq!(tine(&folder, "why main.php send"), format!("Mailer::send is kept by\n{path}"));
    let last = "  lib.php:9, in Mailer::send: `md5('x' . time())`\n";
    assert_eq!(tine(&folder, "why main.php md5"), format!("md5 is kept by\n{path}{last}"));
    assert!(tine(&folder, "why main.php lib.php").contains("main.php:2, in {main}: `require 'lib.php'`"));
    folder.write("main.php", "<?php require 'lib.php'; (new Mailer)->send();");
    for name in ["unused", "sha1", "SplHeap"] {
        assert!(tine(&folder, &format!("why main.php {name}")).starts_with(&format!("{name} is left out")));
    }
    folder.tine("why main.php unusde").fails_with(&["did you mean `unused`"]);
}

#[test]
fn all_that_is_unsupported_comes_with_its_path_and_can_be_deferred_or_substituted() {
    let folder = Folder::new(&APPLICATION);
    let path = ["apcu_store", "imap_open", "reached from {main} at main.php:3", "reached from run at lib.php:3, which"];
    folder.tine("check main.php").fails_with(&path);
    let deferred = folder.tine("check --defer-unsupported main.php");
    assert!(deferred.status == Some(0) && path.iter().all(|part| deferred.stderr.contains(part)));

    folder.write("fix.php", "<?php class Mailer { function sned() {} } class Mail {} echo 1;");
    folder.tine("check --substitute fix.php main.php").fails_with(&[
        "did you mean `send`",
        "no class Mail",
        "holds only",
    ]);
    folder.write("tine.toml", "substitute = 'fix.php'");
    folder.write(
        "fix.php",
        "<?php class Mailer { function send() { echo static::class, time(), array_map('time', [0])[0]; } }
        function apcu_store(string $key) { echo $key; unused(); }
        function unused() { echo ' used'; }
        function time() { return 5; }",
    );
    let run = folder.tine("run -W main.php -- send");
    assert_eq!(run.stdout, "Mailer55k used", "{}", run.stderr);
}

#[test]
fn a_binary_holds_its_files_and_tables_and_needs_no_source() {
    let folder = Folder::new(&[
        ("app/main.php", include_str!("held.php")),
        ("app/lib/part.php", "<?php return __FILE__;"),
        ("app/data/a.txt", "first\nsecond\n"),
        ("app/data/.hidden", ""),
        ("app/data/deep/big.txt", &"0123456789".repeat(10_000)),
        ("app/tine.toml", "embed = 'data'"),
    ]);
    let entry =
        |n: i64| format!("'k{n}' => ['id' => {n}, 'tags' => [-1.5, null, true, '', []]], {} => 'v{n}',", n * -7919);
    folder.write("app/table.php", &format!("<?php const TABLE = [{}];", (0..700).map(entry).collect::<String>()));
    tine(&folder, "build app/main.php -o program");
    let expected = include_str!("held.out");
    assert_eq!(output_of(&folder, &["./program"]), expected);
    fs::remove_dir_all(folder.0.path().join("app")).unwrap();
    assert_eq!(output_of(&folder, &["./program"]), expected);
    // An embedded file hides what another machine has at its path.
    folder.write("app/data/a.txt", "other");
    assert_eq!(output_of(&folder, &["./program"]), expected);
    assert_eq!(output_of(&folder, &["./program", "write"]), "Read-only file system");

    let sizes = tine(&folder, "size program");
    assert!(["large constant arrays", "built-ins: files", "file_main_"].iter().all(|it| sizes.contains(it)), "{sizes}");
}

#[test]
fn only_pure_initializers_are_computed_by_the_build() {
    let folder = Folder::new(&[("main.php", include_str!("initializers.php"))]);
    tine(&folder, "build main.php -o program");
    assert_eq!(output_of(&folder, &["./program"]), include_str!("initializers.out"));
    let binary = fs::read(folder.0.path().join("program")).unwrap();
    let holds = |text: &str| binary.windows(text.len()).any(|window| window == text.as_bytes());
    assert!(holds("n4999") && holds("a+b+nul"));
}

#[test]
fn what_c_cannot_call_is_refused() {
    let folder = Folder::new(&[
        (
            "bad.php",
            "<?php use Tine\\Export;
            #[Export] function a(array $list, $any, int &$out) {}
            #[Export] function create(): void {}
            #[Export('c')] function b(): void {}
            #[Export] function c(): void {}
            #[Export('d(){')] function d(): void {}
            class E { #[Export] static function f(): void {} }",
        ),
        ("none.php", "<?php"),
        ("mine.h", "int mine;"),
    ]);
    let problems =
        ["type array", "$any has no", "pass $out", "result of a()", "`create`", "as c", "not a name", "a method"];
    folder.tine("check --lib bad.php").fails_with(&problems);
    folder.tine("build --lib none.php -o libnone.so").fails_with(&["no function"]);
    folder.tine("build --lib none.php -o none").fails_with(&["libNAME.so"]);
    folder.tine("build --lib none.php -o libmine.a").fails_with(&["`mine.h` exists"]);
}

fn build_library(folder: &Folder, source: &str, output: &str) {
    let built = folder.tine_each(&[], ["build", "--lib", source, "-o", output]);
    assert_eq!(built.status, Some(0), "{}", built.stderr);
}

fn compile_c(folder: &Folder, source: &str, libraries: &[&str]) {
    output_of(
        folder,
        &[&["cc", "-Wall", "-Werror", "-I.", "-pthread", "-ohost", source], libraries, &["-lm"]].concat(),
    );
}

/// Runs the C example, with the demo server for its calls.
fn run_example(folder: &Folder, line: &[&str]) {
    let server = tine_demo_server::start(&Address::loopback(0), Config::default()).unwrap();
    let address = server.address().to_string();
    let printed = output_of(folder, &[line, &["./host", "1000", address.rsplit(':').next().unwrap()]].concat());
    let start =
        "OutOfBoundsException: We have no soup (404)\n[{\"item\":\"tea\",\"count\":2},{\"item\":\"cake\",\"count\":1}]";
    assert_eq!(printed, format!("{start}\nuser1\n1000 isolates\n"));
}

#[test]
fn static_libraries_serve_c() {
    let folder = Folder::new(&[]);
    build_library(&folder, &format!("{EXAMPLE}/shop.php"), "libshop.a");
    compile_c(&folder, &format!("{EXAMPLE}/main.c"), &["libshop.a"]);
    run_example(&folder, &[]);

    build_library(&folder, &format!("{HERE}/library_edges.php"), "libedge.a");
    compile_c(&folder, &format!("{HERE}/library_edges.c"), &["libshop.a", "libedge.a"]);
    assert_eq!(output_of(&folder, &["./host"]), fs::read_to_string(Path::new(HERE).join("library_edges.out")).unwrap());
}

#[test]
#[ignore = "builds a second runtime, and needs valgrind and python3"]
fn a_shared_library_serves_python_and_leaks_nothing() {
    let folder = Folder::new(&[]);
    build_library(&folder, &format!("{EXAMPLE}/shop.php"), "libshop.so");
    let printed = output_of(&folder, &["python3", &format!("{EXAMPLE}/main.py"), "./libshop.so"]);
    assert_eq!(printed, "700 420 [{'item': 'tea', 'count': 2}]\nWe have no soup\n");
    compile_c(&folder, &format!("{EXAMPLE}/main.c"), &["./libshop.so"]);
    run_example(
        &folder,
        &["valgrind", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect", "--error-exitcode=1"],
    );
}
