//! Measures compiled servers with wrk, on loopback.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{env, io, thread};

use tine_bench_server::client::{self, Client};
use tine_bench_server::servers::{Backend, Process, eventually, find_program, signal};
use tine_bench_server::{PAGES, parity};
use tine_bench_table::{Cell, Table};

const USAGE: &str = "usage: tine-bench-server missing                     name the programs that are needed and not installed
       tine-bench-server build TINE FOLDER           compile the pages into FOLDER
       tine-bench-server speed FOLDER HYPER ROUNDS   CPU per request against php-fpm, rate against hyper-hello, and forks
       tine-bench-server parity FOLDER               responses against php-fpm's
       tine-bench-server chaos FOLDER                5 million requests among failing ones, then ten restarts";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["build", tine, folder] => build(tine, folder.as_ref()),
        ["missing"] => {
            let missing = ["wrk", "nginx", "php-fpm"].into_iter().filter(|name| find_program(name).is_none());
            missing.for_each(|name| print!("{name} "));
            Ok(())
        }
        ["speed", folder, hyper, rounds] if let Ok(rounds @ 1..) = rounds.parse() => {
            speed(folder.as_ref(), hyper.as_ref(), rounds)
        }
        ["parity", folder] => compare(folder.as_ref()),
        ["chaos", folder] => chaos(folder.as_ref()),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn ensure(holds: bool, problem: impl Into<String>) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(problem.into())) }
}

fn needed(name: &str) -> io::Result<PathBuf> {
    find_program(name).ok_or_else(|| io::Error::other(format!("{name} is not installed")))
}

fn build(tine: &str, folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for page in ["hello", "json", "forks", "index"] {
        let schema = (page == "forks").then(|| format!("--tl={PAGES}/../../../examples/demo-server/demo.tl"));
        let mut command = Command::new(tine);
        command.args(["build", "--server", &format!("{PAGES}/{page}.php"), "-o"]).arg(folder.join(page)).args(schema);
        ensure(command.status()?.success(), format!("cannot build {page}.php"))?;
    }
    Ok(())
}

/// What wrk printed.
struct Load(String);

impl Load {
    /// Fails if any request did.
    fn run(port: u16, target: &str, options: &str) -> io::Result<Load> {
        let mut command = Command::new(needed("wrk")?);
        command.current_dir(PAGES).args(["-t1", "--latency", "--timeout=10s"]).args(options.split(' '));
        let output = command.arg(format!("http://127.0.0.1:{port}{target}")).output()?;
        let load = Load(String::from_utf8_lossy(&output.stdout).into());
        let is_clean = !load.0.contains("Socket errors")
            && !load.0.contains("Non-2xx")
            && load.after("Wrong:").is_none_or(|it| it == "0");
        ensure(is_clean && load.requests() > 0.0, format!("requests failed:\n{}", load.0)).map(|()| load)
    }

    fn after(&self, label: &str) -> Option<&str> {
        self.0.split_once(label)?.1.split_whitespace().next()
    }

    fn requests(&self) -> f64 {
        self.0
            .split_once(" requests in")
            .and_then(|(before, _)| before.split_whitespace().last()?.parse().ok())
            .unwrap_or(0.0)
    }

    fn rate(&self) -> f64 {
        self.after("Requests/sec:").and_then(|rate| rate.parse().ok()).unwrap_or(0.0)
    }
}

/// The medians of rounds in turn: of requests a second, and of the server's seconds for each.
fn contest<const N: usize>(
    entrants: [(&Process, u16); N],
    target: &str,
    options: &str,
    rounds: usize,
) -> io::Result<[[f64; 2]; N]> {
    let mut results = [(); N].map(|()| [Vec::new(), Vec::new()]);
    for _ in 0..rounds {
        for ((server, port), [rates, costs]) in entrants.iter().zip(&mut results) {
            let before = server.processor_time();
            let load = Load::run(*port, target, options)?;
            rates.push(load.rate());
            costs.push((server.processor_time() - before).as_secs_f64() / load.requests());
        }
    }
    Ok(results.map(|series| {
        series.map(|mut values| {
            values.sort_by(f64::total_cmp);
            values[rounds / 2]
        })
    }))
}

fn speed(folder: &Path, hyper: &Path, rounds: usize) -> io::Result<()> {
    let mut table = Table::new("Page");
    for (page, target) in [("hello", "/"), ("json", "/api/shops/7/products?page=2&max_price=18000")] {
        let (tine, fpm) = (Process::tine(&folder.join(page), "")?, Process::fpm(&needed("php-fpm")?, 64)?);
        let backend = |socket| Backend::Fpm(&fpm, format!("{PAGES}/{page}.php").into(), socket);
        let nginx = Process::nginx(&needed("nginx")?, &[Backend::Tine(&tine), backend("single"), backend("pool")])?;
        let ports = &nginx.ports;
        ensure(client::get(ports[0], target)?.body == client::get(ports[1], target)?.body, "the pages differ")?;
        let [[_, ours], [_, single], [_, pool]] =
            contest([(&tine, ports[0]), (&fpm, ports[1]), (&fpm, ports[2])], target, "-c32 -d1s", rounds)?;
        let row = format!("`{page}` behind nginx: CPU for a request");
        table.ours(&row, Cell::Seconds(ours));
        table.peer(&row, "php-fpm", Cell::Seconds(single.min(pool)));
    }

    let (tine, hyper) = (Process::tine(&folder.join("hello"), "")?, Process::hyper(hyper)?);
    let [[ours, _], [theirs, _]] =
        contest([(&tine, tine.ports[0]), (&hyper, hyper.ports[0])], "/", "-c64 -d2s", rounds)?;
    let row = "`hello`, direct: requests";
    table.ours(row, Cell::PerSecond(ours));
    table.peer(row, "hyper", Cell::PerSecond(theirs));
    println!("{table}");
    forks(folder, rounds)
}

fn forks(folder: &Path, rounds: usize) -> io::Result<()> {
    let config = tine_rpc_server::Config { workers: std::num::NonZero::<usize>::MIN, ..Default::default() };
    let demo = tine_demo_server::start(&tine_rpc_server::Address::loopback(0), config)?;
    let port = demo.address().to_string().rsplit(':').next().unwrap_or_default().to_owned();
    let tine = Process::tine(&folder.join("forks"), &format!("-D demo.port={port}"))?;
    let load = Load::run(tine.ports[0], "/", &format!("-c1000 -d{}s", 3 * rounds))?;
    println!(
        "With 1,000 requests at once, each with five forked RPC calls of 10 ms: {}, {} of CPU for each,\np99 {}, at most {:.0} MB.",
        Cell::PerSecond(load.rate()),
        Cell::Seconds(tine.processor_time().as_secs_f64() / load.requests()),
        load.after(" 99%").unwrap_or_default(),
        tine.memory("VmHWM"),
    );
    Ok(())
}

fn compare(folder: &Path) -> io::Result<()> {
    let compared = parity::compare(&Process::tine(&folder.join("index"), "")?)?;
    let (count, differences) = compared.ok_or_else(|| io::Error::other("nginx or php-fpm is not installed"))?;
    println!("{} of {count} responses are the same as php-fpm's", count - differences.len());
    ensure(differences.is_empty(), differences.join("\n"))
}

/// Sends failing requests in turn, with good ones between them, until told to stop. Gives how many failed.
fn misbehave(port: u16, stop: &AtomicBool) -> io::Result<usize> {
    let (mut client, mut count) = (Client::connect(port)?, 0);
    while !stop.load(Relaxed) {
        let how = ["throw", "loop", "recurse", "memory"][count % 4];
        ensure(client.get(&format!("/bad/{how}"))?.status == 500, format!("/bad/{how} did not fail"))?;
        ensure(
            client.get(&format!("/good/t{count}"))?.body == format!("t{count} t{count} 111"),
            "a good request failed",
        )?;
        count += 1;
        thread::sleep(Duration::from_millis(if how == "loop" { 500 } else { 10 }));
    }
    Ok(count)
}

fn chaos(folder: &Path) -> io::Result<()> {
    let tine = Process::tine(&folder.join("index"), "-t 0.25 -m 8M")?;
    let (port, stop, workers) = (tine.ports[0], AtomicBool::new(false), tine.family());
    let (mut total, mut sizes) = (0.0, Vec::new());
    let failed = thread::scope(|scope| {
        let bad = scope.spawn(|| misbehave(port, &stop));
        let mut load = || {
            while total < 5e6 {
                total += Load::run(port, "/", "-c64 -d5s -sgood.lua")?.requests();
                sizes.push(format!("{:.1}", tine.memory("VmRSS")));
            }
            io::Result::Ok(())
        };
        let loaded = load();
        stop.store(true, Relaxed);
        loaded.and(bad.join().expect("it does not panic"))
    })?;
    ensure(tine.family() == workers, "the worker was replaced")?;
    println!("{total} good requests, none wrong, among {failed} failing ones; MB every 5 s: {}", sizes.join(" "));
    let load = thread::scope(|scope| {
        let load = scope.spawn(|| Load::run(port, "/", "-c64 -d8s -sgood.lua"));
        for _ in 0..10 {
            let before = client::get(port, "/pid")?.body;
            thread::sleep(Duration::from_millis(300));
            signal(tine.id(), "HUP")?;
            eventually("a new worker", || (!tine.family().iter().any(|id| id.to_string() == before)).then_some(()))?;
        }
        ensure(!load.is_finished(), "the restarts outlasted the load")?;
        load.join().expect("it does not panic")
    })?;
    println!("ten restarts during {} requests: none lost", load.requests());
    Ok(())
}
