//! Runs the contenders in turn and prints the table.

use std::ffi::OsString;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use clap::ValueEnum;
use tine_bench_table::{Cell, Table};

use crate::{Contender, Result};

struct Case {
    name: &'static str,
    bytes: usize,
    in_flight: usize,
    connections: usize,
    encrypted: bool,
}

const SMALL: Case = Case { name: "64B", bytes: 64, in_flight: 256, connections: 1, encrypted: false };
const CASES: [Case; 7] = [
    SMALL,
    Case { name: "64B-aes", encrypted: true, ..SMALL },
    Case { name: "64B-single", in_flight: 1, ..SMALL },
    Case { name: "16KB", bytes: 16 << 10, in_flight: 64, ..SMALL },
    Case { name: "16KB-aes", bytes: 16 << 10, in_flight: 64, encrypted: true, ..SMALL },
    Case { name: "1MB", bytes: 1 << 20, in_flight: 4, ..SMALL },
    Case { name: "1000-connections", in_flight: 1000, connections: 1000, ..SMALL },
];

#[derive(clap::Args)]
pub struct Comparison {
    /// The cases to run [default: all]
    #[arg(value_parser = CASES.map(|case| case.name))]
    cases: Vec<String>,
    /// The built-in contenders to run [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Contender>,
    /// Another contender's program, with the commands `serve` and `load` (repeatable)
    #[arg(long)]
    peer: Vec<PathBuf>,
    /// The contenders take turns this many times, and the median counts
    #[arg(long, default_value = "3")]
    rounds: std::num::NonZeroUsize,
    #[arg(long, default_value_t = 1000)]
    milliseconds: u64,
}

struct Program {
    name: String,
    command: Vec<OsString>,
}

impl Comparison {
    pub fn run(&self) -> Result<()> {
        let key = tempfile::NamedTempFile::new()?;
        std::fs::write(&key, "a benchmark's key, which protects nothing")?;
        let mut table = Table::new("Calls");
        for case in CASES.iter().filter(|case| self.cases.is_empty() || self.cases.iter().any(|it| it == case.name)) {
            let programs = self.programs(case)?;
            let mut samples = vec![Vec::new(); programs.len()];
            for _ in 0..self.rounds.get() {
                for (program, samples) in programs.iter().zip(&mut samples) {
                    samples.push(self.measure(program, case, case.encrypted.then_some(key.path()))?);
                }
            }
            let row = format!("{}, {} in flight", case.name, case.in_flight);
            for (program, mut samples) in programs.iter().zip(samples) {
                samples.sort_by(|a, b| a[0].total_cmp(&b[0]));
                let [rate, p50, p99] = samples[samples.len() / 2];
                match program.name.as_str() {
                    "tine" => {
                        table.ours(&row, Cell::PerSecond(rate));
                        table.aside(&row, "p50", Cell::Seconds(p50 / 1e6));
                        table.aside(&row, "p99", Cell::Seconds(p99 / 1e6));
                    }
                    name @ ("tine-bytes" | "tine-shared" | "raw-tcp") => table.aside(&row, name, Cell::PerSecond(rate)),
                    name => table.peer(&row, name, Cell::PerSecond(rate)),
                }
            }
        }
        print!("{table}");
        Ok(())
    }

    fn programs(&self, case: &Case) -> Result<Vec<Program>> {
        let can_run = |contender: &&Contender| match contender {
            Contender::RawTcp => case.in_flight == 1,
            Contender::TineShared => case.connections == 1,
            #[cfg(feature = "tarpc")]
            Contender::Tarpc => !case.encrypted,
            _ => true,
        };
        let chosen = if self.only.is_empty() { Contender::value_variants() } else { &self.only };
        let this = std::env::current_exe()?;
        let built_in = chosen.iter().filter(can_run).filter_map(Contender::to_possible_value).map(|value| {
            let name = value.get_name();
            Program { name: name.into(), command: vec![this.clone().into(), "play".into(), name.into()] }
        });
        let peers = self.peer.iter().map(|path| Program {
            name: path.file_name().unwrap_or_default().to_string_lossy().into(),
            command: vec![path.into()],
        });
        Ok(built_in.chain(peers).collect())
    }

    /// The rate, p50 and p99 of one run on fresh processes.
    fn measure(&self, program: &Program, case: &Case, key_file: Option<&Path>) -> Result<[f64; 3]> {
        let on_core = |core: &str| {
            let mut command = Command::new("taskset");
            command.args(["-c", core]).args(&program.command).stdout(Stdio::piped()).stderr(Stdio::inherit());
            command
        };
        let mut server = on_core("0").args(["serve", "127.0.0.1:0"]).args(key_file).stdin(Stdio::piped()).spawn()?;
        let mut address = String::new();
        BufReader::new(server.stdout.as_mut().ok_or("no stdout")?).read_line(&mut address)?;
        let numbers =
            [case.bytes, case.in_flight, case.connections, self.milliseconds as usize].map(|it| it.to_string());
        let output = on_core("1").args(["load", address.trim()]).args(numbers).args(key_file).output()?;
        // Waiting closes its stdin.
        server.wait()?;
        let figures = str::from_utf8(&output.stdout)?.split_whitespace().map(str::parse);
        let figures: Vec<f64> = figures.collect::<std::result::Result<_, _>>()?;
        Ok(figures.try_into().map_err(|_| format!("{} failed on {}", program.name, case.name))?)
    }
}
