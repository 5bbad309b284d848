//! Times parsing and checking TL schemas. Rivals take turns within one run, and each figure is a median.

mod convert;

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use clap::Parser;
use convert::in_vk_dialect;
use tine_tl_schema::{Check, Inputs, Syntax};

#[derive(Parser)]
struct Arguments {
    /// The folder of public schemas, with telegram/, ton/ and vk/
    corpus: PathBuf,
    /// A release build of tine, to time the whole command
    #[arg(long)]
    tine: Option<PathBuf>,
    /// VK's tl2gen, to time its lint beside tine's check
    #[arg(long, requires = "tine")]
    tl2gen: Option<PathBuf>,
}

const TELEGRAM: &str = "telegram/tdlib/telegram_api.tl";

fn main() -> Result<(), Box<dyn Error>> {
    let Arguments { corpus, tine, tl2gen } = Arguments::parse();
    let read = |file: &str| std::fs::read_to_string(corpus.join(file));

    for file in ["telegram/grammers/api.tl", "ton/ton_api.tl", "ton/lite_api.tl"] {
        let text = read(file)?;
        assert!(Syntax::parse(&text).errors().is_empty());
        let [ours, theirs] = race([&|| drop(black_box(Syntax::parse(&text))), &|| {
            drop(black_box(grammers_tl_parser::parse_tl_file(&text).collect::<Vec<_>>()));
        }]);
        println!("parse {file}: tine {ours:.3} ms, grammers-tl-parser {theirs:.3} ms, {:.1}x", theirs / ours);
    }

    let telegram = read(TELEGRAM)?;
    let (small, large) = (in_vk_dialect(&telegram, 1), in_vk_dialect(&telegram, 10));
    let [once, tenfold] = race([&|| check(&small, None), &|| check(&large, None)]);
    println!("check 1 and 10 copies of the API: {once:.2} ms, {tenfold:.2} ms, {:.1}x", tenfold / once);
    let [once, tenfold] = race([&|| check(&small, Some(&small)), &|| check(&large, Some(&large))]);
    println!("the same against itself: {once:.2} ms, {tenfold:.2} ms, {:.1}x", tenfold / once);

    let Some(tine) = tine else { return Ok(()) };
    let tine_check = |file: &Path| run(Command::new(&tine).args(["tl", "check"]).arg(file));
    for file in [TELEGRAM, "telegram/tdlib/td_api.tl", "ton/ton_api.tl", "vk/tlgen/rpc.tl"] {
        let [whole] = race([&|| tine_check(&corpus.join(file))]);
        println!("tine tl check {file}: {whole:.2} ms");
    }

    let folder = tempfile::tempdir()?;
    let (small_file, large_file) = (folder.path().join("small.tl"), folder.path().join("large.tl"));
    std::fs::write(&small_file, &small)?;
    std::fs::write(&large_file, &large)?;
    let [once, tenfold] = race([&|| tine_check(&small_file), &|| tine_check(&large_file)]);
    println!("tine tl check on 1 and 10 copies: {once:.2} ms, {tenfold:.2} ms, {:.1}x", tenfold / once);

    let Some(tl2gen) = tl2gen else { return Ok(()) };
    let lint = |file: &Path| run(Command::new(&tl2gen).arg("--language=lint").arg(file));
    for (name, file) in [("the API in VK's dialect", &small_file), ("schema.tl", &corpus.join("vk/tlgen/schema.tl"))] {
        let [ours, theirs] = race([&|| tine_check(file), &|| lint(file)]);
        println!("whole process on {name}: tine {ours:.2} ms, tl2gen {theirs:.2} ms, {:.1}x", theirs / ours);
    }
    Ok(())
}

/// The median time of each, in milliseconds.
fn race<const N: usize>(rivals: [&dyn Fn(); N]) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    let start = Instant::now();
    while times[0].len() < 7 || start.elapsed() < Duration::from_millis(500) {
        for (rival, times) in rivals.iter().zip(&mut times) {
            let start = Instant::now();
            rival();
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    })
}

fn check(new: &str, old: Option<&str>) {
    let inputs = |text: &str| {
        let mut inputs = Inputs::default();
        inputs.add("schema.tl", text);
        inputs
    };
    let report = Check::default().run(inputs(new), old.map(inputs)).report;
    assert!(report.diagnostics.is_empty(), "{report:?}");
}

fn run(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?}: {status:?}");
}
