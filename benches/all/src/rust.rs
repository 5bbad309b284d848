//! The sections whose benchmarks are written in Rust.

use std::process::Command;

use tine_bench_php::{Outcome, succeed};
use tine_bench_table::{Cell, Table};

use crate::criterion;
use crate::tools::{Bench, Stop, in_repository, output_of, repeated, scratch, shared};

pub fn server(bench: &Bench) -> Result<String, Stop> {
    let (driver, pages) = (bench.build("benches/server", "tine-bench-server", &[])?, scratch("pages")?);
    let missing = Command::new(&driver).arg("missing").output()?.stdout;
    if !missing.is_empty() {
        return Err(Stop::Skipped(format!("not installed: {}", String::from_utf8(missing)?.trim())));
    }
    let hyper = bench.hyper.clone().map_or_else(|| bench.build("benches/server/hyper", "hyper-hello", &[]), Ok)?;
    output_of(Command::new(&driver).arg("build").arg(bench.tine()?).arg(&pages))?;
    bench.measure(Command::new(&driver).arg("speed").args([pages, hyper]).arg(bench.size("3", "1")))
}

pub fn fibers(bench: &Bench) -> Result<String, Stop> {
    let cargo = || bench.cargo("bench", "benches/fibers");
    output_of(cargo()?.arg("--no-run"))?;
    let table = criterion::measure(bench, cargo()?.arg("--bench=compare"), &["tokio", "may"])?;
    let memory = bench.measure(cargo()?.args(["--bench=parked", "--", bench.size("1000000", "1000")]))?;
    Ok(format!("{table}\n{memory}"))
}

pub fn rpc(bench: &Bench) -> Result<String, Stop> {
    let mut command = Command::new(bench.build("benches/rpc", "rpc-bench", &["--features=tarpc"])?);
    command.arg("--only=tine,tine-shared,tarpc,raw-tcp").args(repeated("--peer", &bench.rpc_peer));
    let table = bench
        .measure(command.args(bench.size(["--rounds=3", "--milliseconds=600"], ["--rounds=1", "--milliseconds=80"])))?;
    Ok(if bench.rpc_peer.is_empty() { table + "\nSkipped: VK's Go package (`--rpc-peer`)." } else { table })
}

pub fn tl_schema(bench: &Bench) -> Result<String, Stop> {
    let corpus = shared("tl-corpus")?;
    let mut command = Command::new(bench.build("benches/tl-schema", "tine-bench-tl-schema", &[])?);
    command.arg(corpus).arg("--tine").arg(bench.tine()?).args(repeated("--tl2gen", bench.tl2gen.as_slice()));
    let table = bench.measure(command.args(bench.quick.then_some("--once")))?;
    Ok(if bench.tl2gen.is_none() { table + "\nSkipped: `tl2gen` (`--tl2gen`)." } else { table })
}

pub fn tl_codec(bench: &Bench) -> Result<String, Stop> {
    shared("tl-vectors")?;
    let cargo = || bench.cargo("bench", "benches/tl-codec");
    output_of(cargo()?.args(["--bench=codec", "--no-run"]))?;
    Ok(criterion::measure(bench, cargo()?.arg("--bench=codec"), &["grammers", "tl-proto"])?.to_string())
}

pub fn stub_builds(bench: &Bench) -> Result<String, Stop> {
    shared("tl-corpus")?;
    let mut table = Table::new("Profile");
    for profile in bench.size(&["dev", "release"][..], &["dev"]) {
        let cargo = |verb: &str, package: &str| -> Outcome<Command> {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.current_dir(in_repository("benches/tl-codec")).env("CARGO_INCREMENTAL", "0");
            cargo.args([verb, "--quiet", "--profile", profile, "-p", package, "--target-dir"]).arg(scratch("stubs")?);
            Ok(cargo)
        };
        let rebuild = |package: &str| -> Result<Cell, Stop> {
            // Naming the benchmark lets its features be turned off, which leaves grammers as its users get it.
            let mut build = cargo("build", package)?;
            output_of(build.args(["--no-default-features", "-p", "tine-bench-tl-codec"]))?;
            bench.start_timing()?;
            output_of(&mut cargo("clean", package)?)?;
            Ok(Cell::Seconds(succeed(&mut build)?.cpu.as_secs_f64()))
        };
        table.ours(profile, rebuild("tine-bench-telegram")?);
        table.peer(profile, "grammers", rebuild("grammers-tl-types")?);
    }
    Ok(table.to_string())
}
