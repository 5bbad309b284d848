//! Times compiled PHP programs beside PHP's tracing JIT and other compilers' binaries.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::Parser;
use tine_bench_php::{Outcome, Tools, files_under, is_selected, run, target_folder};

const JIT: [&str; 4] =
    ["-dopcache.enable_cli=1", "-dopcache.jit=tracing", "-dopcache.jit_buffer_size=128M", "-dmemory_limit=-1"];
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// Time each NAME.php that has a NAME.out: CPU milliseconds, the best of several runs, with every output checked.
#[derive(Parser)]
struct Arguments {
    /// The programs
    folder: PathBuf,
    /// Only the programs with one of these in their name
    filters: Vec<String>,
    #[command(flatten)]
    tools: Tools,
    /// A folder of executables named as the programs are, or of such folders, one for each peer (repeatable)
    #[arg(long, value_name = "DIR")]
    peers: Vec<PathBuf>,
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
    expected: Vec<u8>,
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
    fn milliseconds(self) -> Option<f64> {
        let Self::Timed(full, baseline) = self else { return None };
        Some(full.saturating_sub(baseline).as_secs_f64().max(1e-4) * 1000.0)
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
        let titles: Vec<String> = ["Tine".into(), php].into_iter().chain(peer_names).collect();
        println!("| Program | {} | vs JIT | vs fastest other |", titles.join(" | "));
        println!("|---|{}", "---:|".repeat(titles.len() + 2));

        let (mut are_right, mut ratios) = (true, [Vec::new(), Vec::new()]);
        for program in &programs {
            let row = self.measure(program, &peers)?;
            let ours = row[0].milliseconds();
            are_right &= ours.is_some();
            let fastest = row[1..].iter().filter_map(|cell| cell.milliseconds()).reduce(f64::min);
            let ahead = [row[1].milliseconds(), fastest].map(|other| Some(other? / ours?));
            ratios.iter_mut().zip(ahead).for_each(|(all, ratio)| all.extend(ratio));
            let cells = row.iter().map(|cell| match (cell, cell.milliseconds()) {
                (_, Some(time)) => format!("{time:.1}"),
                (Cell::Fails, _) => "fails".into(),
                (Cell::Wrong, _) => "wrong".into(),
                _ => "-".into(),
            });
            println!("| `{}` | {} |", program.name, cells.chain(ahead.map(show_ratio)).collect::<Vec<_>>().join(" | "));
        }
        let [jit, fastest] = ratios.map(|all| show_ratio(geometric_mean(&all)));
        println!("| geometric mean |{} {jit} | {fastest} |", " |".repeat(titles.len()));
        Ok(are_right)
    }

    fn build(&self) -> Outcome<Vec<Program>> {
        let (tine, out) = (self.tools.tine()?, target_folder()?.join("php-speed"));
        fs::create_dir_all(&out)?;
        let mut programs = Vec::new();
        for source in
            files_under(&self.folder)?.into_iter().filter(|path| path.extension().is_some_and(|end| end == "php"))
        {
            let name = source.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let Ok(expected) = fs::read(source.with_extension("out")) else { continue };
            if is_selected(&name, &self.filters) {
                let executable =
                    out.join(source.strip_prefix(&self.folder)?.with_extension("").to_string_lossy().replace('/', "-"));
                let mut build = Command::new(&tine);
                build.arg("build").args(&self.tools.tine_flags).arg(&source).arg("-o").arg(&executable);
                programs.push(Program {
                    name,
                    source,
                    expected,
                    executable: build.status()?.success().then_some(executable),
                });
            }
        }
        if programs.is_empty() { Err("no NAME.php with a NAME.out was found".into()) } else { Ok(programs) }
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
        let php = [self.tools.php.clone().into()]
            .into_iter()
            .chain(JIT.map(OsString::from))
            .chain([program.source.clone().into()]);
        let mut commands = vec![alone(program.executable.clone()), Some(php.collect())];
        commands.extend(peers.iter().map(|peer| alone(Some(peer.join(&program.name)))));

        let mut row = vec![Cell::Absent; commands.len()];
        for _ in 0..self.runs {
            for (cell, command) in row.iter_mut().zip(&commands) {
                let (Some(command), Cell::Absent | Cell::Timed(..)) = (command, *cell) else { continue };
                let with = |argument: Option<&String>| {
                    run(Command::new(&command[0]).args(&command[1..]).args(argument), TIME_LIMIT)
                };
                let full = with(None)?;
                let baseline = self.baseline.as_ref().map(|argument| with(Some(argument))).transpose()?;
                let baseline = baseline.map_or(Duration::ZERO, |finished| finished.cpu);
                *cell = match *cell {
                    _ if !full.status.success() => Cell::Fails,
                    _ if full.stdout != program.expected => Cell::Wrong,
                    Cell::Timed(best, best_baseline) => Cell::Timed(best.min(full.cpu), best_baseline.min(baseline)),
                    _ => Cell::Timed(full.cpu, baseline),
                };
            }
        }
        Ok(row)
    }
}

fn show_ratio(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.2}x"))
}

fn geometric_mean(ratios: &[f64]) -> Option<f64> {
    (!ratios.is_empty()).then(|| (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp())
}
