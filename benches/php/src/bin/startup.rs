//! What a compiled program costs before it does anything, beside `php`.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use tine_bench_php::{Outcome, Tools, run, succeed};
use tine_bench_table::{Cell, Table};

const ENTRIES: usize = 100_000;
/// PHP takes long to compile the map, so it is run in one round of this many.
const SLOW_ROUNDS: usize = 25;

/// Measure hello world, and a lookup in a large constant map: size, memory, and the median time from start to exit.
#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    tools: Tools,
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

struct Row {
    title: &'static str,
    line: Vec<std::ffi::OsString>,
    /// That of a binary of Tine's, or `None` for PHP.
    size: Option<u64>,
    resident: u64,
    every: usize,
    times: Vec<Duration>,
}

impl Row {
    fn new(title: &'static str, line: &[&Path], size: Option<u64>, every: usize) -> Outcome<Row> {
        let line = line.iter().map(|word| word.into()).collect();
        let row = Row { title, line, size, resident: 0, every, times: Vec::new() };
        let mut command = row.command();
        // SAFETY: the hook does nothing. It makes the child a copy, whose peak does not count this program's code.
        unsafe { command.pre_exec(|| Ok(())) };
        let finished = run(&mut command, Duration::from_secs(60))?;
        if finished.stdout != b"hello 777\n" {
            return Err(format!("{} printed something else: {}", row.title, finished.stderr).into());
        }
        Ok(Row { resident: finished.memory, ..row })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.line[0]);
        command.args(&self.line[1..]).stdout(Stdio::null());
        command
    }
}

fn map_program(entries: usize) -> String {
    let map: String = (0..entries).map(|index| format!("'key{}' => 'hello {0}',\n", index + 777)).collect();
    format!("<?php const MAP = [{map}]; echo MAP['key' . $argc * 777], \"\\n\";")
}

fn main() -> ExitCode {
    tine_bench_php::exit(Arguments::parse().run())
}

impl Arguments {
    fn run(&self) -> Outcome<bool> {
        let (tine, version, folder) = (self.tools.tine()?, self.tools.php_version()?, tempfile::tempdir()?);
        let programs = [
            ("Hello world", 0),
            ("A lookup in a constant map of one entry", 1),
            ("The same with 100,000 entries", ENTRIES),
        ];
        let mut rows = Vec::new();
        for (title, entries) in programs {
            let binary = folder.path().join(format!("map{entries}"));
            let source = binary.with_extension("php");
            fs::write(
                &source,
                if entries == 0 { "<?php echo \"hello 777\\n\";".into() } else { map_program(entries) },
            )?;
            succeed(Command::new(&tine).arg("build").args(&self.tools.tine_flags).arg(&source).arg("-o").arg(&binary))?;
            succeed(Command::new("strip").arg(&binary))?;
            rows.push(Row::new(title, &[&binary], Some(binary.metadata()?.len()), 1)?);
            let every = if entries == ENTRIES { SLOW_ROUNDS } else { 1 };
            rows.push(Row::new(title, &[&self.tools.php, &source], None, every)?);
        }
        for round in 0..self.runs as usize {
            // PHP leaves the processor's caches cold, so what follows it changes from round to round.
            let mut order: Vec<&mut Row> = rows.iter_mut().filter(|row| round % row.every == 0).collect();
            fastrand::Rng::with_seed(round as u64).shuffle(&mut order);
            for row in order {
                let (mut command, started) = (row.command(), Instant::now());
                command.status()?;
                row.times.push(started.elapsed());
            }
        }
        let mut table = Table::new("Start to exit");
        for Row { title, size, resident, mut times, .. } in rows {
            times.sort();
            let (median, resident) =
                (Cell::Seconds(times[times.len() / 2].as_secs_f64()), Cell::Bytes(resident as f64));
            if let Some(size) = size {
                table.ours(title, median);
                table.aside(title, "Stripped", Cell::Bytes(size as f64));
                table.aside(title, "Resident", resident);
            } else {
                table.peer(title, &format!("PHP {version}"), median);
                table.aside(title, "PHP: resident", resident);
            }
        }
        print!("{table}");
        Ok(true)
    }
}
