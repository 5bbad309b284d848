//! Times compiled PHP programs beside PHP's tracing JIT and other compilers' binaries.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::Parser;
use tine_bench_php::{Outcome, Tools, files_under, is_selected, run, succeed, target_folder};
use tine_bench_table::{self as table, Table};

const JIT: [&str; 4] =
    ["-dopcache.enable_cli=1", "-dopcache.jit=tracing", "-dopcache.jit_buffer_size=128M", "-dmemory_limit=-1"];
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Time each NAME.php that has a NAME.out: CPU time, the best of several runs, with every output checked.
#[derive(Parser)]
struct Arguments {
    /// The programs
    #[arg(required_unless_present = "packages")]
    folder: Option<PathBuf>,
    /// Only the programs with one of these in their name
    filters: Vec<String>,
    #[command(flatten)]
    tools: Tools,
    /// A folder of executables named as the programs are, or of such folders, one for each peer (repeatable)
    #[arg(long, value_name = "DIR")]
    peers: Vec<PathBuf>,
    /// A folder whose main.php repeats its work as often as its argument says, or a folder of such (repeatable)
    #[arg(long, value_name = "DIR")]
    packages: Vec<PathBuf>,
    /// A package's argument is doubled until PHP takes this long
    #[arg(long, default_value_t = 0.8)]
    package_seconds: f64,
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Subtract the time of a run with this argument, such as a size of 1, to leave out start-up
    #[arg(long, value_name = "ARG")]
    baseline: Option<String>,
    /// Build the programs, and stop
    #[arg(long)]
    build_only: bool,
}

struct Program {
    name: String,
    source: PathBuf,
    /// `None` for a package, which must print what PHP prints.
    expected: Option<Vec<u8>>,
    /// A package's `lib` folder.
    include_path: Option<PathBuf>,
    /// `None` if it does not build.
    executable: Option<PathBuf>,
}

#[derive(Clone, Copy)]
enum Cell {
    Absent,
    /// As PHP does on a program that forks.
    Fails,
    Wrong,
    /// The best times of a full run and of a baseline run.
    Timed(Duration, Duration),
}

impl Cell {
    fn shown(self) -> Option<table::Cell> {
        match self {
            Cell::Absent => None,
            Cell::Fails => Some(table::Cell::Text("fails".into())),
            Cell::Wrong => Some(table::Cell::Text("wrong".into())),
            Cell::Timed(full, baseline) => {
                Some(table::Cell::Seconds(full.saturating_sub(baseline).as_secs_f64().max(1e-4)))
            }
        }
    }
}

fn main() -> ExitCode {
    tine_bench_php::exit(Arguments::parse().run())
}

impl Arguments {
    /// Returns whether all of Tine's programs are right.
    fn run(&self) -> Outcome<bool> {
        let programs = self.build()?;
        if self.build_only {
            return Ok(programs.iter().all(|program| program.executable.is_some()));
        }
        let (php, peers) = (self.jit()?, self.peer_folders()?);
        let peer_names = peers.iter().map(|peer| peer.file_name().unwrap_or_default().to_string_lossy().into_owned());
        let titles: Vec<String> = [php].into_iter().chain(peer_names).collect();
        let (mut table, mut are_right) = (Table::new("Program").with_mean(), true);
        for program in &programs {
            let (name, row) = (format!("`{}`", program.name), self.measure(program, &peers)?);
            are_right &= matches!(row[0], Cell::Timed(..));
            table.ours(&name, row[0].shown().unwrap_or(table::Cell::Text("does not build".into())));
            for (title, cell) in titles.iter().zip(&row[1..]) {
                cell.shown().into_iter().for_each(|cell| table.peer(&name, title, cell));
            }
        }
        print!("{table}");
        Ok(are_right)
    }

    fn find(&self) -> Outcome<Vec<Program>> {
        let entries = |folder: &PathBuf| -> Outcome<Vec<PathBuf>> {
            let listing = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
            let mut paths = listing.map(|entry| Ok(entry?.path())).collect::<Outcome<Vec<_>>>()?;
            paths.sort();
            Ok(paths)
        };
        let name = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut programs = Vec::new();
        for source in self.folder.as_ref().map(entries).transpose()?.into_iter().flatten() {
            if let (true, Ok(expected)) =
                (source.extension() == Some("php".as_ref()), fs::read(source.with_extension("out")))
            {
                programs.push(Program {
                    name: name(&source),
                    source,
                    expected: Some(expected),
                    include_path: None,
                    executable: None,
                });
            }
        }
        for given in &self.packages {
            let folders = if given.join("main.php").is_file() { vec![given.clone()] } else { entries(given)? };
            for folder in folders.into_iter().filter(|folder| folder.join("main.php").is_file()) {
                let folder = folder.canonicalize()?;
                let (source, include_path) =
                    (folder.join("main.php"), Some(folder.join("lib")).filter(|it| it.is_dir()));
                programs.push(Program { name: name(&folder), source, expected: None, include_path, executable: None });
            }
        }
        programs.retain(|program| is_selected(&program.name, &self.filters));
        if programs.is_empty() {
            Err("no NAME.php with a NAME.out, nor a package, was found".into())
        } else {
            Ok(programs)
        }
    }

    fn build(&self) -> Outcome<Vec<Program>> {
        let (tine, out, mut programs) = (self.tools.tine()?, target_folder()?.join("php-speed-programs"), self.find()?);
        fs::create_dir_all(&out)?;
        for program in &mut programs {
            let (mut build, executable) = (Command::new(&tine), out.join(&program.name));
            build.arg("build").args(&self.tools.tine_flags).arg(&program.source).arg("-o").arg(&executable);
            if let Some(folder) = &program.include_path {
                build.arg("-I").arg(folder);
            }
            program.executable = build.status()?.success().then_some(executable);
        }
        Ok(programs)
    }

    /// The argument with which the command `php` takes long enough, and what it then prints.
    fn calibrate(&self, php: &[OsString]) -> Outcome<(Option<String>, Vec<u8>)> {
        for rounds in (0..20).map(|power| (1 << power).to_string()) {
            let finished = succeed(Command::new(&php[0]).args(&php[1..]).arg(&rounds))?;
            if finished.cpu.as_secs_f64() >= self.package_seconds {
                return Ok((Some(rounds), finished.stdout));
            }
        }
        Err(format!("{php:?} takes no longer with a greater argument").into())
    }

    /// The title of PHP's column, once its JIT is seen to be on.
    fn jit(&self) -> Outcome<String> {
        let version = self.tools.php_version()?;
        let state =
            Command::new(&self.tools.php).args(JIT).args(["-r", "echo opcache_get_status()['jit']['on'];"]).output()?;
        if state.stdout == b"1" {
            Ok(format!("PHP {version} JIT"))
        } else {
            Err(format!("PHP {version} has no working JIT").into())
        }
    }

    fn peer_folders(&self) -> Outcome<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for given in &self.peers {
            folders.extend(
                files_under(&given.canonicalize()?)?.iter().filter_map(|file| file.parent()).map(Path::to_owned),
            );
        }
        folders.sort();
        folders.dedup();
        Ok(folders)
    }

    /// The contenders take turns, so that a slow moment of the machine hits them alike.
    fn measure(&self, program: &Program, peers: &[PathBuf]) -> Outcome<Vec<Cell>> {
        let alone = |executable: Option<PathBuf>| {
            executable.filter(|path| path.is_file()).map(|path| vec![OsString::from(path)])
        };
        let mut php = vec![OsString::from(&self.tools.php)];
        php.extend(JIT.into_iter().chain(["-ddisplay_errors=stderr"]).map(OsString::from));
        php.extend(program.include_path.iter().map(|folder| format!("-dinclude_path=.:{}", folder.display()).into()));
        php.push(program.source.clone().into());
        let (rounds, expected) = program.expected.clone().map_or_else(|| self.calibrate(&php), |it| Ok((None, it)))?;
        let mut commands = vec![alone(program.executable.clone()), Some(php)];
        commands.extend(peers.iter().map(|peer| alone(Some(peer.join(&program.name)))));

        let mut row = vec![Cell::Absent; commands.len()];
        for _ in 0..self.runs {
            for (cell, command) in row.iter_mut().zip(&commands) {
                let (Some(command), Cell::Absent | Cell::Timed(..)) = (command, *cell) else { continue };
                let with = |argument: Option<&String>| {
                    run(Command::new(&command[0]).args(&command[1..]).args(argument), TIME_LIMIT)
                };
                let full = with(rounds.as_ref())?;
                let baseline = self.baseline.as_ref().map(|argument| with(Some(argument))).transpose()?;
                let baseline = baseline.map_or(Duration::ZERO, |finished| finished.cpu);
                *cell = match *cell {
                    _ if !full.status.success() => Cell::Fails,
                    _ if full.stdout != expected => Cell::Wrong,
                    Cell::Timed(best, best_baseline) => Cell::Timed(best.min(full.cpu), best_baseline.min(baseline)),
                    _ => Cell::Timed(full.cpu, baseline),
                };
            }
        }
        Ok(row)
    }
}
