//! Times `tine check`, first builds and builds after an edit, on a made-up project. Every result is compared with PHP's.

mod project;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Instant;

use clap::Parser;
use project::{AUTOLOADER, EDITS, ENTRY, Project};
use tine_bench_php::{Finished, Outcome, Tools, exit, is_selected, succeed};
use tine_bench_table::{Cell, Table};

/// Times the compiler on a made-up project. The runtime is built first, and not counted.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    tools: Tools,
    /// The size of the project
    #[arg(long, default_value_t = 100_000)]
    lines: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Only write the project, into this new folder
    #[arg(long, value_name = "DIR")]
    write: Option<PathBuf>,
    /// Any of check, run and build [default: all]
    steps: Vec<String>,
}

struct Bench<'a> {
    tools: &'a Tools,
    tine: PathBuf,
    folder: &'a Path,
    table: RefCell<Table>,
}

fn main() -> ExitCode {
    exit(measure(&Arguments::parse()).map(|()| true))
}

fn measure(arguments: &Arguments) -> Outcome {
    let mut project = Project::new(arguments.seed, arguments.lines);
    let table = Table::new(&format!("{} lines in {} files", project.lines(), project.file_count())).into();
    if let Some(folder) = &arguments.write {
        std::fs::create_dir(folder).map_err(|error| format!("cannot create {}: {error}", folder.display()))?;
        return Ok(project.write(folder)?);
    }
    // Paths are part of a program, so nothing in the cache fits a new folder.
    let folder = tempfile::tempdir()?;
    project.write(folder.path())?;
    let bench = Bench { tools: &arguments.tools, tine: arguments.tools.tine()?, folder: folder.path(), table };
    let wants = |step| is_selected(step, &arguments.steps);
    if wants("run") || wants("build") {
        bench.tine(&["run", AUTOLOADER])?;
    }
    if wants("check") {
        bench.timed("check", &["check", ENTRY])?;
    }
    if wants("build") {
        bench.timed("first build", &["build", ENTRY, "-o", "program"])?;
        bench.compare(&succeed(&mut Command::new(bench.folder.join("program")))?)?;
    }
    if wants("run") {
        bench.compare(&bench.timed("first run", &["run", ENTRY])?)?;
        for edit in &EDITS {
            project.apply(edit, bench.folder)?;
            bench.compare(&bench.timed(&format!("run after {}", edit.name), &["run", ENTRY])?)?;
        }
        bench.compare(&bench.timed("run with no change", &["run", ENTRY])?)?;
    }
    print!("{}", bench.table.borrow());
    Ok(())
}

impl Bench<'_> {
    fn tine(&self, arguments: &[&str]) -> Outcome<Finished> {
        succeed(Command::new(&self.tine).current_dir(self.folder).args(arguments).args(&self.tools.tine_flags))
    }

    fn timed(&self, name: &str, arguments: &[&str]) -> Outcome<Finished> {
        let started = Instant::now();
        let finished = self.tine(arguments)?;
        let mut table = self.table.borrow_mut();
        table.aside(name, "Elapsed", Cell::Seconds(started.elapsed().as_secs_f64()));
        table.aside(name, "CPU", Cell::Seconds(finished.cpu.as_secs_f64()));
        table.aside(name, "Largest process", Cell::Bytes(finished.memory as f64));
        if self.tools.tine_flags.iter().any(|flag| flag == "--timings") {
            eprint!("{name}:\n{}", finished.stderr);
        }
        Ok(finished)
    }

    fn compare(&self, ours: &Finished) -> Outcome {
        let mut php = Command::new(&self.tools.php);
        php.current_dir(self.folder).args(["-n", "-dmemory_limit=-1", &format!("-dauto_prepend_file={AUTOLOADER}")]);
        let [expected, found] = [&succeed(php.arg(ENTRY))?, ours].map(|it| it.stdout.escape_ascii().to_string());
        if expected == found { Ok(()) } else { Err(format!("PHP prints {expected}, and Tine {found}").into()) }
    }
}
