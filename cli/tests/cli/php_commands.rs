//! `tine run`, `build`, `check` and `clean`.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

pub struct Folder(pub TempDir);

pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    pub fn tine(&self, arguments: &str) -> Outcome {
        self.tine_with(&[], arguments)
    }

    fn tine_with(&self, variables: &[(&str, &str)], arguments: &str) -> Outcome {
        self.tine_each(variables, arguments.split(' '))
    }

    pub fn tine_each<'a>(&self, variables: &[(&str, &str)], arguments: impl IntoIterator<Item = &'a str>) -> Outcome {
        let cache = std::env::var_os("TINE_CACHE_DIR").unwrap_or(concat!(env!("CARGO_TARGET_TMPDIR"), "/cache").into());
        let mut command = Command::new(env!("CARGO_BIN_EXE_tine"));
        command.current_dir(self.0.path()).env("TINE_CACHE_DIR", cache).envs(variables.iter().copied());
        let output = command.args(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn fails_with(&self, parts: &[&str]) {
        assert_eq!((self.status, &*self.stdout), (Some(1), ""), "{}", self.stderr);
        assert!(parts.iter().all(|part| self.stderr.contains(part)), "{}", self.stderr);
    }
}

#[test]
fn a_syntax_error_has_its_place_and_an_excerpt() {
    let folder = Folder::new(&[("main.php", "<?php\n$total = 1 +;\n")]);
    for command in ["run main.php", "check main.php", "build main.php -o out"] {
        folder.tine(command).fails_with(&["syntax error", "main.php:2:13", "$total = 1 +;"]);
    }
    let checked = folder.tine("check --format github main.php");
    assert_eq!(checked.status, Some(1));
    assert!(checked.stdout.starts_with("::error file=main.php,line=2"), "{}", checked.stdout);
}

#[test]
fn what_is_missing_is_named() {
    let folder = Folder::new(&[("main.php", "<?php"), ("bad.tl", "point x:itn = Point;")]);
    folder.tine("run gone.php").fails_with(&["cannot read gone.php"]);
    folder.tine("run -I gone main.php").fails_with(&["cannot read gone"]);
    folder.tine("run --composer-root . main.php").fails_with(&["composer.json"]);
    folder.tine("run --tl bad.tl main.php").fails_with(&["bad.tl:1:9", "itn"]);
    assert_eq!(folder.tine("build main.php").status, Some(2));
}

#[test]
fn members_that_the_schema_lacks_are_warned_of() {
    let schema = "item#1 m:# price:int = Item; ---functions--- @read get#2 = Item;";
    let folder = Folder::new(&[("a.tl", schema)]);
    let check = |code: &str| {
        folder.write("main.php", &format!(r"<?php use VK\TL\_common\Types\item; $it = new item(); {code};"));
        folder.tine("check -W --tl a.tl main.php")
    };
    check("$it->cents = 1").fails_with(&["item has no field `cents`", "it has m, price"]);
    check("echo $it->cents").fails_with(&["has no field `cents`"]);
    check("echo item::BIT_CENTS_0").fails_with(&["has no constant `BIT_CENTS_0`"]);
    check("$it->calculateM()").fails_with(&["has no method `calculateM`"]);
    check(r"VK\TL\_common\Functions\get::gone()").fails_with(&["has no method `gone`"]);
    let sound = check("$it->price = $it->cents ?? 1; $any = $argc > 1 ? $it : new stdClass(); echo $any->cents");
    assert_eq!(sound.status, Some(0), "{}", sound.stderr);
}

#[test]
fn the_configuration_is_found_above_the_entry_and_checked() {
    let folder = Folder::new(&[
        ("app/main.php", "<?php"),
        ("tine.toml", "tl = 'api/bad.tl'"),
        ("api/bad.tl", "point x:itn = Point;"),
    ]);
    folder.tine("check app/main.php").fails_with(&["bad.tl:1:9"]);
    folder.write("tine.toml", "kphp = true\ninclude-dirs = ['lib']");
    folder.tine("check app/main.php").fails_with(&["tine.toml:2:1", "did you mean `include-dir`"]);
    folder.write("tine.toml", "kphp = 'yes'");
    folder.tine("check app/main.php").fails_with(&["tine.toml:1:8", "true or false"]);
}

#[test]
fn kphps_flags_and_variables_are_taken_and_imply_its_dialect() {
    let folder = Folder::new(&[
        ("main.php", "<?php\n#ifndef KPHP\nnot PHP\n#endif\n"),
        ("bad.tl", "point x:itn = Point;"),
        ("out/cli", "text"),
    ]);
    folder.tine("check main.php").fails_with(&["syntax error"]);
    for flags in ["-M cli", "-j 4 -t 2 --extra-cxx-flags -O3", "--require-class-typing -F", "-d ./out", "--Werror"] {
        let checked = folder.tine(&format!("check {flags} main.php"));
        assert_eq!(checked.status, Some(0), "{flags}: {}", checked.stderr);
    }
    assert_eq!(folder.tine_with(&[("KPHP_NO_MAKE", "1")], "build main.php").status, Some(0));
    folder.tine_with(&[("KPHP_TL_SCHEMA", "bad.tl")], "check main.php").fails_with(&["bad.tl:1:9"]);
    folder.tine_with(&[("KPHP_INCLUDE_DIR", "out:gone")], "check main.php").fails_with(&["cannot read gone"]);
    folder.tine("build -M cli -d out main.php").fails_with(&["`out/cli` exists"]);
    assert_eq!(folder.tine("build -M k2-cli main.php").status, Some(2));
}

#[test]
fn a_source_file_is_never_overwritten() {
    let folder = Folder::new(&[("main.php", "<?php")]);
    folder.tine("build main.php -o main.php").fails_with(&["left as it is"]);
    assert_eq!(fs::read(folder.0.path().join("main.php")).unwrap(), b"<?php");
}

#[test]
fn clean_removes_only_cache_entries() {
    let entry = "cache/programs/0123456789abcdef0123456789abcdef";
    let folder = Folder::new(&[(entry, "x"), ("cache/programs/mine", "x"), ("cache/notes", "x")]);
    assert_eq!(folder.tine_with(&[("TINE_CACHE_DIR", "cache")], "clean").status, Some(0));
    assert_eq!([entry, "cache/programs/mine", "cache/notes"].map(|name| folder.has(name)), [false, true, true]);
}

#[test]
fn a_run_has_its_arguments_settings_and_status() {
    let program = "<?php echo implode('|', array_slice($argv, 1)), ' ', ini_get('precision'), ' ', ini_get('memory_limit'); exit(3);";
    let folder = Folder::new(&[("main.php", program), ("tine.toml", "[ini]\nprecision = 5\nmemory_limit = '64M'")]);
    let run = folder.tine("run -d precision=7 main.php -- a --b");
    assert_eq!((run.status, &*run.stdout), (Some(3), "a|--b 7 64M"), "{}", run.stderr);
}

#[test]
fn an_edit_is_never_missed_and_an_unchanged_program_needs_no_rustc() {
    let folder = Folder::new(&[("main.php", "<?php require 'part.php';")]);
    for text in ["one", "two"] {
        folder.write("part.php", text);
        assert_eq!(folder.tine("run main.php").stdout, text);
    }
    // A file that was written a moment before the first run is trusted only from the second.
    folder.tine("run main.php");
    assert_eq!(folder.tine_with(&[("PATH", "")], "run main.php").stdout, "two");
    folder.write("part.php", "six");
    folder.tine_with(&[("PATH", "")], "run main.php").fails_with(&["cannot run rustc", "rustup.rs"]);
}

#[test]
fn builds_at_once_each_give_a_program_that_needs_no_source() {
    let folder = Folder::new(&[("main.php", "<?php echo 6 * 7;")]);
    std::thread::scope(|scope| {
        for command in ["build main.php -o first", "build main.php -o second --emit-rust main.rs"] {
            scope.spawn(|| assert_eq!(folder.tine(command).status, Some(0)));
        }
    });
    fs::remove_file(folder.0.path().join("main.php")).unwrap();
    for name in ["first", "second"] {
        assert_eq!(Command::new(folder.0.path().join(name)).output().unwrap().stdout, b"42");
    }
    assert!(folder.has("main.rs"));
}

/// Small enough to split the program below.
const SPLIT: (&str, &str) = ("TINE_UNIT_SIZE", "3000");

fn split_project() -> Folder {
    let main = "<?php require 'shape.php'; $shapes = [new Square(3), new Line(), new Square(4)];
        foreach (array_map(fn (Shape $it) => ['area' => $it->area()], $shapes) as $row) { echo $row['area'], ' '; }
        try { new Square(-1); } catch (Error $error) { echo $error->getLine(), ' ', Square::$made; }";
    Folder::new(&[("main.php", main), ("shape.php", &shapes("$this->side ** 2"))])
}

fn shapes(area: &str) -> String {
    format!(
        "<?php interface Shape {{ function area(); }} class Line implements Shape {{ function area() {{ return 0; }} }}
         class Square implements Shape {{
             static int $made = 0;
             function __construct(private int $side) {{ $side > 0 ? self::$made++ : throw new Error(); }}
             function area() {{ return {area}; }}
         }}"
    )
}

#[test]
fn a_split_program_is_built_twice_at_once_and_an_edit_goes_through_the_wrapper_for_few_units() {
    let folder = split_project();
    std::thread::scope(|scope| {
        let runs = [(); 2].map(|()| scope.spawn(|| folder.tine_with(&[SPLIT], "run main.php")));
        for run in runs.map(|run| run.join().unwrap()) {
            assert_eq!(run.stdout, "9 0 16 4 2", "{}", run.stderr);
        }
    });
    let log = folder.0.path().join("log");
    folder.write("wrap", &format!("#!/bin/sh\necho \"$*\" >> '{}'\nexec \"$@\"\n", log.display()));
    assert!(Command::new("chmod").arg("+x").arg(folder.0.path().join("wrap")).status().unwrap().success());
    folder.write("shape.php", &shapes("$this->side / 2"));
    let run = folder.tine_with(&[SPLIT, ("RUSTC_WRAPPER", "./wrap")], "run --timings main.php");
    assert_eq!(run.stdout, "1.5 0 2 4 2", "{}", run.stderr);
    let compiled = fs::read_to_string(log).unwrap().matches("--crate-type=rlib").count();
    let row = run.stderr.split_once(&format!(" {compiled} of ")).and_then(|(_, rest)| rest.split_once(" compiled"));
    assert!(row.is_some_and(|(all, _)| (1..all.parse::<usize>().unwrap() / 2).contains(&compiled)), "{}", run.stderr);
}

#[test]
fn warnings_fail_only_on_request() {
    let folder = Folder::new(&[("main.php", "\u{feff}<?php")]);
    let checked = folder.tine("check main.php");
    assert!(checked.status == Some(0) && checked.stderr.contains("byte order mark"), "{}", checked.stderr);
    folder.tine("check -W main.php").fails_with(&["byte order mark", "-W"]);
}

#[test]
fn an_unknown_function_and_an_unsupported_construct_have_their_place() {
    let folder = Folder::new(&[("typo.php", "<?php\necho strlne('a');\n"), ("eval.php", "<?php\n\neval('1;');\n")]);
    folder.tine("run typo.php").fails_with(&["undefined function strlne()", "typo.php:2:6", "`strlen`"]);
    folder.tine("run eval.php").fails_with(&["eval() is not supported", "eval.php:3:1", "eval('1;');"]);
}

#[test]
fn the_example_compiles_without_a_warning() {
    let (page, schema) =
        (include_str!("../../../examples/feed/page.php"), include_str!("../../../examples/feed/feed.tl"));
    let checked = Folder::new(&[("page.php", page), ("feed.tl", schema)]).tine("check -W --tl feed.tl page.php");
    assert_eq!(checked.status, Some(0), "{}", checked.stderr);
}
