//! `tine tl check`, `tags` and `compile`.

use std::fs;
use std::process::Command;

const POINT: &str = "point#00000001 x:int y:int = Point;\n";
const CALL: &str = "---functions---\n@read locate#00000002 = Point;\n";

struct Project(tempfile::TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("schema/point.tl", POINT);
        project.write("schema/call.tl", CALL);
        project
    }

    fn committed() -> Self {
        let project = Self::new();
        for arguments in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"] {
            assert_eq!(project.run("git", arguments).status, 0);
        }
        project
    }

    fn write(&self, file: &str, text: &str) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn run(&self, program: &str, arguments: &str) -> Outcome {
        let mut command = Command::new(program);
        // No repository or settings of whoever runs the tests.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let output = command.args(arguments.split(' ')).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn tl(&self, arguments: &str) -> Outcome {
        self.run(env!("CARGO_BIN_EXE_tine"), &format!("tl {arguments}"))
    }

    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, message: &str) {
        let outcome = self.tl(arguments);
        assert!(outcome.status == status && outcome.stderr.contains(message), "{}: {}", outcome.status, outcome.stderr);
    }
}

#[test]
fn statuses_tell_errors_from_warnings_and_wrong_usage() {
    let project = Project::new();
    project.expect("check schema schema/point.tl", 0, "checked 1 constructor and 1 function (vk): 0 errors");
    project.expect("check schema/call.tl", 1, "unknown type `Point`");
    project.expect("check missing.tl", 1, "cannot read `missing.tl`");
    project.expect("check schema --allow masked-bol", 2, "did you mean `masked-bool`?");
    project.write("schema/more/flag.tl", "flag m:# on:m.0?Bool = Flag;");
    project.expect("check schema", 0, "warning[masked-bool]");
    project.expect("check schema -W", 1, "warning[masked-bool]");
    project.expect("check schema -W --allow masked-bool", 0, "0 warnings");
    let annotations = project.tl("check schema --format github").stdout;
    assert!(annotations.starts_with("::warning file=schema/more/flag.tl,line=1,col=10,"), "{annotations}");
}

#[test]
fn a_revision_stands_for_the_same_files() {
    let project = Project::committed();
    project.expect("check schema --against HEAD", 0, "0 errors");
    project.write("schema/point.tl", &POINT.replace("y:int", "z:int"));
    project.expect("check schema --against HEAD", 0, "warning[renamed]");
    project.write("schema/point.tl", &POINT.replace("y:int", "y:long"));
    project.expect("check schema --against HEAD", 1, "1 wire break");
    project.expect("check . --against HEAD", 1, "HEAD:schema/point.tl:1:22");
    project.expect("check schema --against nowhere", 1, "cannot read `nowhere` as a file, a folder or a git revision");
}

#[test]
fn deleting_or_moving_files_hides_no_break() {
    let project = Project::committed();
    fs::remove_file(project.0.path().join("schema/call.tl")).unwrap();
    project.expect("check schema/point.tl --against HEAD", 1, "error[removed-function]");
    fs::rename(project.0.path().join("schema"), project.0.path().join("api")).unwrap();
    project.expect("check api --against HEAD", 1, "error[no-old-schema]");
    project.expect("check api --against HEAD:schema", 1, "error[removed-function]");
    project.expect("check api --against HEAD:schema/point.tl", 0, "0 errors");
}

#[test]
fn a_compiled_schema_stands_for_its_source() {
    let project = Project::new();
    project.expect("compile schema -o out.tlo", 0, "");
    project.expect("compile schema -o out.tlo", 0, "");
    assert_eq!(project.tl("tags schema").stdout, "locate\t00000002\npoint\t00000001\n");
    assert_eq!(project.tl("tags out.tlo").stdout, "int\ta8509bda\npoint\t00000001\nlocate\t00000002\n");
    project.expect("check schema/point.tl --against out.tlo", 1, "error[removed-function]");
    project.expect("compile schema -o schema/point.tl", 1, "left as it is");
    assert_eq!(fs::read_to_string(project.0.path().join("schema/point.tl")).unwrap(), POINT);
}
