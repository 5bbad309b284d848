//! Generates random PHP programs, compares what they print under PHP and under Tine, and reduces those that differ.

mod batch;
mod builtins;
mod calls;
mod grammar;
mod mode;
mod reduce;
mod tree;

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use batch::{Runner, Verdict};
use clap::{Parser, ValueEnum};
use grammar::Grammar;
use mode::Mode;
use tine_bench_php::{Outcome, Tools};
use tree::Node;

/// Compares Tine with PHP on random programs
#[derive(Parser)]
struct Options {
    #[command(flatten)]
    tools: Tools,
    /// The seed of the first program; each further one has the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many programs to compare
    #[arg(long, default_value_t = 720)]
    count: usize,
    /// The kinds of program, which take turns by batch [default: all]
    #[arg(long, value_delimiter = ',')]
    mode: Vec<Mode>,
    /// How many of the programs that differ to reduce
    #[arg(long, default_value_t = 3)]
    reduce: usize,
    /// Where the programs that differ are written
    #[arg(long, value_name = "DIR", default_value = "target/php-differences")]
    output: PathBuf,
    /// In place of programs, make this many calls by name of each pure built-in
    #[arg(long, value_name = "COUNT", conflicts_with_all = ["count", "mode"])]
    calls: Option<u64>,
    /// Call only the built-ins whose names have one of these in them
    #[arg(requires = "calls")]
    filters: Vec<String>,
}

fn main() -> ExitCode {
    tine_bench_php::exit(fuzz(Options::parse()))
}

fn fuzz(options: Options) -> Outcome<bool> {
    let (grammar, scratch, version) = (Grammar::new(), tempfile::tempdir()?, options.tools.php_version()?);
    if let Some(count) = options.calls {
        return calls::compare(&options.tools, scratch.path(), options.seed, count, &options.filters);
    }
    let file = scratch.path().canonicalize()?.join("batch.php");
    let runner =
        Runner { tine: options.tools.tine()?, php: options.tools.php, tine_flags: options.tools.tine_flags, file };
    let modes = if options.mode.is_empty() { Mode::value_variants() } else { &options.mode };
    let (mut same, mut different, mut dropped, mut next_seed) = (0, 0, 0, options.seed);
    for mode in modes.iter().cycle() {
        let size = (options.count - same - different).min(mode.batch_size());
        if size == 0 || dropped > options.count {
            break;
        }
        let seeds = next_seed..next_seed + size as u64;
        next_seed = seeds.end;
        let programs: Vec<Node> = seeds.clone().map(|seed| mode.program(&grammar, seed)).collect();
        let name = format!("{mode:?}").to_lowercase();
        for ((verdict, mut program), seed) in runner.compare(&programs)?.into_iter().zip(programs).zip(seeds) {
            match verdict {
                Verdict::Same => same += 1,
                Verdict::Dropped => dropped += 1,
                Verdict::Different(how) => {
                    let path = options.output.join(format!("{name}-{seed}.php"));
                    println!("{}\n{how}\n", path.display());
                    if different < options.reduce {
                        let differs = |verdict| matches!(verdict, Verdict::Different(_));
                        program =
                            reduce::reduce(program, |all| Ok(runner.compare(all)?.into_iter().map(differs).collect()))?;
                    }
                    fs::create_dir_all(&options.output)?;
                    fs::write(path, batch::source(&[&program]))?;
                    different += 1;
                }
            }
        }
        eprintln!("{same} same, {different} different, after a batch of {name}");
    }
    println!(
        "{same} same as PHP {version}, {different} different; {dropped} more were dropped because PHP cannot finish them"
    );
    Ok(same == options.count)
}
