//! Times parsing and checking TL schemas. Rivals take turns within one run, and each figure is a median.

mod convert;

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use convert::in_vk_dialect;
use tine_bench_table::{Cell, Table};
use tine_tl_schema::{Check, Inputs, Syntax};

#[derive(Parser)]
struct Arguments {
    /// The folder of public schemas, with telegram/, ton/ and vk/
    corpus: PathBuf,
    /// A release build of tine, to time the whole command
    #[arg(long)]
    tine: PathBuf,
    /// VK's tl2gen, to time its lint beside tine's check
    #[arg(long)]
    tl2gen: Option<PathBuf>,
    /// Run each job only once
    #[arg(long)]
    once: bool,
}

const TELEGRAM: &str = "telegram/tdlib/telegram_api.tl";

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { corpus, tine, tl2gen, once } = Arguments::parse();
    let read = |file: &str| std::fs::read_to_string(corpus.join(file));
    let mut table = Table::new("Job");

    let (folder, telegram) = (tempfile::tempdir()?, read(TELEGRAM)?);
    let (small, large) = (folder.path().join("small.tl"), folder.path().join("large.tl"));
    std::fs::write(&small, in_vk_dialect(&telegram, 1))?;
    std::fs::write(&large, in_vk_dialect(&telegram, 10))?;
    let check = |file: &Path| run(Command::new(&tine).args(["tl", "check"]).arg(file));
    for (job, file, suits_tl2gen) in [
        ("Check `telegram_api.tl`", &corpus.join(TELEGRAM), false),
        ("Check the same API rewritten for `tl2gen`", &small, true),
        ("Check ten copies of that", &large, false),
        ("Check VK's `schema.tl`", &corpus.join("vk/tlgen/schema.tl"), true),
    ] {
        let Some(tl2gen) = tl2gen.as_ref().filter(|_| suits_tl2gen) else {
            let [ours] = race(once, [&|| check(file)]);
            table.ours(job, ours);
            continue;
        };
        let [ours, theirs] =
            race(once, [&|| check(file), &|| run(Command::new(tl2gen).arg("--language=lint").arg(file))]);
        table.ours(job, ours);
        table.peer(job, "tl2gen", theirs);
    }

    for (job, file) in [("Check the API against itself", &small), ("The same with ten copies", &large)] {
        let text = std::fs::read_to_string(file)?;
        let [ours] = race(once, [&|| check_against_itself(&text)]);
        table.ours(job, ours);
    }

    for file in ["telegram/grammers/api.tl", "ton/ton_api.tl", "ton/lite_api.tl"] {
        let (job, text) = (format!("Parse `{file}`"), read(file)?);
        assert!(Syntax::parse(&text).errors().is_empty());
        let parse_as_grammers = || drop(black_box(grammers_tl_parser::parse_tl_file(&text).collect::<Vec<_>>()));
        let [ours, theirs] = race(once, [&|| drop(black_box(Syntax::parse(&text))), &parse_as_grammers]);
        table.ours(&job, ours);
        table.peer(&job, "grammers", theirs);
    }
    print!("{table}");
    Ok(())
}

/// The median time of each.
fn race<const N: usize>(once: bool, rivals: [&dyn Fn(); N]) -> [Cell; N] {
    let mut times = [const { Vec::new() }; N];
    let start = Instant::now();
    while times[0].is_empty() || !once && (times[0].len() < 7 || start.elapsed() < Duration::from_millis(500)) {
        for (rival, times) in rivals.iter().zip(&mut times) {
            let start = Instant::now();
            rival();
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| {
        times.sort();
        Cell::Seconds(times[times.len() / 2].as_secs_f64())
    })
}

fn check_against_itself(text: &str) {
    let inputs = || {
        let mut inputs = Inputs::default();
        inputs.add("schema.tl", text);
        inputs
    };
    let report = Check::default().run(inputs(), [inputs()]).report;
    assert!(report.diagnostics.is_empty(), "{report:?}");
}

fn run(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?}: {status:?}");
}
