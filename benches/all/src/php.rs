//! The sections that time PHP programs and the compiler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use tine_bench_php::{Outcome, succeed};
use tine_bench_table::{Cell, Table};

use crate::tools::{Bench, Server, Stop, in_repository, output_of, repeated, scratch, shared};

/// A command of `benches/php`, told where the tools are.
fn driver(bench: &Bench, binary: &str) -> Result<Command, Stop> {
    let php = bench.php()?;
    let mut command = Command::new(bench.build("benches/php", binary, &[])?);
    command.arg("--php").arg(php).arg("--tine").arg(bench.tine()?);
    Ok(command)
}

fn race(bench: &Bench, add_programs: impl FnOnce(&mut Command) -> &mut Command) -> Result<String, Stop> {
    let mut command = driver(bench, "php-speed")?;
    command.args(bench.build_only.then_some("--build-only")).args(bench.quick.then_some("--runs=1"));
    let table = output_of(add_programs(&mut command))?;
    bench.start_timing().map(|()| table)
}

/// With `--quick`, only the program `sample` runs.
fn folder(bench: &Bench, folder: &Path, sample: &str, options: &[&str]) -> Result<String, Stop> {
    let peers = repeated("--peers", &bench.php_peers);
    race(bench, |command| command.args(options).args(peers).arg(folder).args(bench.quick.then_some(sample)))
}

pub fn programs(bench: &Bench) -> Result<String, Stop> {
    let table = folder(bench, &shared("php-bench")?, "heat_sim", &["--baseline=1"])?;
    Ok(if bench.php_peers.is_empty() { table + "\nSkipped: other compilers (`--php-peers`)." } else { table })
}

pub fn more_programs(bench: &Bench) -> Result<String, Stop> {
    folder(bench, &in_repository("benches/php/programs"), "ray_tracer", &[])
}

pub fn forks(bench: &Bench) -> Result<String, Stop> {
    folder(bench, &shared("php-bench/forks")?, "fork_yield_many", &["--baseline=1"])
}

pub fn packages(bench: &Bench) -> Result<String, Stop> {
    if bench.packages.is_empty() {
        return Err(Stop::Skipped("no --packages were given".into()));
    }
    let length = bench.size("--package-seconds=0.8", "--package-seconds=0");
    race(bench, |command| command.arg(length).args(repeated("--packages", &bench.packages)))
}

pub fn builtins(bench: &Bench) -> Result<String, Stop> {
    let (php, script, source) = (bench.php()?, in_repository("benches/php/builtins.php"), scratch("builtins.php")?);
    fs::write(&source, output_of(Command::new(php).arg(&script))?)?;
    let binary = bench.compile(&source, &[])?;
    bench.measure(Command::new(php).args([script, source, binary]))
}

pub fn start_up(bench: &Bench) -> Result<String, Stop> {
    bench.measure(driver(bench, "php-startup")?.arg(bench.size("--runs=500", "--runs=2")))
}

pub fn large_builds(bench: &Bench) -> Result<String, Stop> {
    bench.measure(driver(bench, "php-scale")?.arg(bench.size("--lines=100000", "--lines=500")))
}

pub fn small_builds(bench: &Bench) -> Result<String, Stop> {
    let (tine, original) = (bench.tine()?, shared("php-bench/html_render.php")?);
    bench.compile(&original, &[])?;
    bench.start_timing()?;
    // Paths are part of a program, so nothing in the cache fits a new folder.
    let folder = tempfile::tempdir()?;
    let source = folder.path().join("page.php");
    let mut table = Table::new("Command");
    let mut time = |title: &str, arguments: &[&str]| -> Outcome {
        let started = Instant::now();
        output_of(Command::new(&tine).current_dir(&folder).args(arguments))?;
        table.ours(title, Cell::Seconds(started.elapsed().as_secs_f64()));
        Ok(())
    };
    let (text, run) = (fs::read_to_string(original)?, ["run", "page.php", "--", "1"]);
    fs::write(&source, &text)?;
    time("`tine build`", &["build", "page.php", "-o", "page"])?;
    time("`tine run`", &run)?;
    fs::write(&source, text + "echo 'edited';\n")?;
    time("`tine run` after an edit of one line", &run)?;
    // The first run after an edit cannot trust so fresh a timestamp, and reads the sources again.
    time("`tine run` once more", &run)?;
    time("`tine run` with no change", &run)?;
    Ok(table.to_string())
}

/// The lines `LABEL MICROSECONDS` that our PHP scripts print, as labels and seconds.
fn timings(bench: &Bench, command: &mut Command) -> Result<Vec<(String, f64)>, Stop> {
    let read = |line: &str| {
        let (label, microseconds) = line.rsplit_once(' ')?;
        Some((label.trim().to_owned(), microseconds.parse::<f64>().ok()? / 1e6))
    };
    bench.measure(command)?.lines().map(|line| Ok(read(line).ok_or(format!("not a timing: {line}"))?)).collect()
}

pub fn kphp_additions(bench: &Bench) -> Result<String, Stop> {
    let binary = bench.compile(&in_repository("benches/php/kphp.php"), &[])?;
    let mut table = Table::new("Work");
    for (label, seconds) in timings(bench, Command::new(binary).arg(bench.size("10", "1")))? {
        table.ours(&label, Cell::Seconds(seconds));
    }
    Ok(table.to_string())
}

/// A script that runs under PHP and Tine alike, against the servers of the tests.
struct Clients<'a> {
    bench: &'a Bench,
    source: PathBuf,
    binary: PathBuf,
    servers: Server,
    table: Table,
    skipped: String,
}

impl<'a> Clients<'a> {
    fn start(bench: &'a Bench, script: &str, servers: &str) -> Result<Self, Stop> {
        bench.client_php()?;
        let source = in_repository(script);
        let binary = bench.compile(&source, &[])?;
        bench.start_timing()?;
        let servers = Server::of_tests(servers)?;
        Ok(Clients { bench, source, binary, servers, table: Table::new("Work"), skipped: String::new() })
    }

    /// Each figure is the best of several alternating runs. PHP runs only if it has `extension`.
    fn compare(&mut self, prefix: &str, arguments: &[&str], extension: &str) -> Result<(), Stop> {
        let php = self.bench.client_php()?;
        let version = output_of(Command::new(php).args(["-r", &format!("echo phpversion('{extension}');")]))?;
        let mut commands = vec![Command::new(&self.binary)];
        if version.is_empty() {
            self.skipped += &format!("\nSkipped: PHP, where it needs `{extension}` (`--client-php`).");
        } else {
            commands.push(Command::new(php));
            commands[1].args(["-dopcache.enable_cli=1", "-dmemory_limit=-1"]).arg(&self.source);
        }
        for command in &mut commands {
            command.args(arguments).envs(self.servers.variables());
        }
        let mut best: Vec<Vec<(String, f64)>> = Vec::new();
        for turn in 0..commands.len() * self.bench.size(3, 1) {
            let index = turn % commands.len();
            let found = timings(self.bench, &mut commands[index])?;
            match best.get_mut(index) {
                Some(best) => best.iter_mut().zip(found).for_each(|(best, found)| best.1 = best.1.min(found.1)),
                None => best.push(found),
            }
        }
        for (index, timings) in best.into_iter().enumerate() {
            for (label, seconds) in timings {
                match index {
                    0 => self.table.ours(&format!("{prefix}{label}"), Cell::Seconds(seconds)),
                    _ => {
                        self.table.peer(&format!("{prefix}{label}"), &format!("PHP {version}"), Cell::Seconds(seconds))
                    }
                }
            }
        }
        Ok(())
    }

    fn figures(self) -> String {
        format!("{}{}", self.table, self.skipped)
    }
}

pub fn databases(bench: &Bench) -> Result<String, Stop> {
    let mut clients = Clients::start(bench, "benches/databases/speed.php", "postgres,mysql")?;
    for (name, driver) in [("PostgreSQL: ", "pgsql"), ("MariaDB: ", "mysql"), ("SQLite: ", "sqlite")] {
        clients.compare(name, &[driver, bench.size("5", "1")], &format!("pdo_{driver}"))?;
    }
    Ok(clients.figures())
}

pub fn network(bench: &Bench) -> Result<String, Stop> {
    if !Path::new("/usr/share/php/Predis").is_dir() {
        return Err(Stop::Skipped("Predis is not installed: see .ci/servers".into()));
    }
    let mut clients = Clients::start(bench, "benches/network/clients.php", "redis,nginx")?;
    clients.compare("", &[bench.size("5", "1")], "curl")?;
    Ok(clients.figures())
}

pub fn rpc(bench: &Bench) -> Result<String, Stop> {
    let schema = in_repository("examples/demo-server/demo.tl");
    let compile = |source: &Path| bench.compile(source, &["--tl".as_ref(), schema.as_ref()]);
    let (fan_out, waiting) =
        (compile(&shared("php-rpc/fan_out.php")?)?, compile(&in_repository("benches/rpc/waiting_forks.php"))?);
    let demo = bench.build("examples/demo-server", "demo-server", &[])?;
    bench.start_timing()?;
    let server = Server::start(Command::new(demo).arg("0"))?;
    let port = server.line.trim().rsplit(':').next().unwrap_or_default();
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();

    let mut table = Table::new("Work");
    let calls = bench.size(1000, 10);
    let mut least = f64::INFINITY;
    for _ in 0..3 {
        least = least.min(succeed(Command::new(&fan_out).args([port, "256", &calls.to_string()]))?.cpu.as_secs_f64());
    }
    let rate = Cell::PerSecond(f64::from(256 * calls) / least);
    table.ours("256 forks make typed calls: calls for each second of the client's CPU", rate);
    let forks = bench.size("100000", "100");
    let finished = succeed(Command::new(waiting).args([port, &closed_port, forks]))?;
    if !String::from_utf8(finished.stdout)?.contains(&format!("answered: {forks}\n")) {
        return Err("some of the waiting forks got no answer".into());
    }
    table.ours(&format!("{forks} forks wait on RPC at once: peak memory"), Cell::Bytes(finished.memory as f64));
    Ok(table.to_string())
}
