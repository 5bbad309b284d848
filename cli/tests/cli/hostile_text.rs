//! Odd paths work, and what users write stays text in the generated Rust.

use std::fs;
use std::process::Command;

use crate::php_commands::Folder;

/// It would end a string or a comment of Rust, C, PHP, assembly or the shell, or fill a hole of the code generator.
const HOSTILE: &str = "é 'ж' \"# \\\"; compile_error!(\"x\"); {0} $(a) `b` \u{1}0\u{1} \u{202e} ?> \r\n*/ /* \\";

const PROGRAM: &str = include_str!("hostile_text.php");

const SCHEMA: &str = "// \"] compile_error!(\"x\"); */ echo 'escaped'; ?> \u{202e} \\
self.type#00000001 fn:int crate:string self:int class:int = self.Type;
---functions---
@read self.fn#00000002 = self.Type;";

/// With the folder's name, which is also a file's stem.
fn project() -> (Folder, String) {
    let name = HOSTILE.replace('/', "|");
    let literal = HOSTILE.replace('\\', "\\\\").replace('\'', "\\'");
    let program = PROGRAM.replace("@TEXT@", &literal).replace("@COMMENT@", &HOSTILE.replace("*/", ""));
    let program = program.replace("@BIDI@", "\u{202e}");
    let folder = Folder::new(&[
        (&format!("{name}/{name}.php"), &program),
        (&format!("{name}/{name}.tl"), SCHEMA),
        (&format!("{name}/{name}.txt"), HOSTILE),
    ]);
    (folder, name)
}

fn tine(folder: &Folder, name: &str, variables: &[(&str, &str)], command: &[&str]) -> String {
    let [entry, schema, data] = ["php", "tl", "txt"].map(|extension| format!("{name}/{name}.{extension}"));
    let setting = format!("user_agent={HOSTILE}");
    let options = [&entry, "--tl", &schema, "-I", name, "--embed", &data, "-d", &setting];
    let outcome = folder.tine_each(variables, command.iter().copied().chain(options));
    assert_eq!(outcome.status, Some(0), "{}{}", outcome.stdout, outcome.stderr);
    outcome.stdout
}

fn expected(name: &str) -> String {
    format!("{name}.php|{}fn|Ж\u{202e}\\é|match\u{202e}", format!("{HOSTILE}|").repeat(11))
}

#[test]
fn a_program_runs_and_builds() {
    let (folder, name) = project();
    // Split, since units declare and export names as well.
    assert_eq!(tine(&folder, &name, &[("TINE_UNIT_SIZE", "30000")], &["run"]), expected(&name));
    let output = format!("{name}/{name}");
    tine(&folder, &name, &[], &["build", "-o", &output]);
    fs::remove_file(folder.0.path().join(format!("{output}.txt"))).unwrap();
    let ran = Command::new(folder.0.path().join(output)).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&ran.stdout), expected(&name));
}

#[test]
fn a_library_and_its_header_compile() {
    let (folder, name) = project();
    tine(&folder, &name, &[], &["build", "--lib", "-o", &format!("{name}/libodd.a")]);
    folder.write(&format!("{name}/host.c"), include_str!("hostile_text.c"));
    let inside = folder.0.path().join(&name);
    let cc = Command::new("cc").current_dir(&inside).args(["-pthread", "host.c", "libodd.a", "-lm"]).output().unwrap();
    assert!(cc.status.success(), "{}", String::from_utf8_lossy(&cc.stderr));
    let ran = Command::new(inside.join("a.out")).output().unwrap();
    assert!(String::from_utf8_lossy(&ran.stdout).ends_with(&format!("<{HOSTILE}>")), "{ran:?}");
}
