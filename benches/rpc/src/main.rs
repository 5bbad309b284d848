//! Echo calls side by side: each contender's server is pinned to one core and its client to another.
//!
//! A contender is a program with two commands, and this program plays the built-in ones:
//!
//! - `serve ADDRESS [KEY_FILE]` prints the address that it got, and echoes until stdin closes.
//! - `load ADDRESS BYTES IN_FLIGHT CONNECTIONS MILLISECONDS [KEY_FILE]` warms up for a quarter of that time, measures,
//!   and prints calls a second, p50 and p99 in microseconds.

mod compare;
mod raw_tcp;
#[cfg(feature = "tarpc")]
mod tarpc_echo;
mod tine;

use std::path::PathBuf;
use std::time::Duration;

use clap::Parser;
use tine_rpc_load::Load;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Times echo calls through Tine and its peers.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    #[command(flatten)]
    comparison: compare::Comparison,
    #[command(subcommand)]
    role: Option<Role>,
}

#[derive(clap::Subcommand)]
enum Role {
    /// Be one side of a built-in contender
    Play {
        contender: Contender,
        #[command(subcommand)]
        side: Side,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Contender {
    /// Generated stubs
    Tine,
    /// `call_raw` and `handler_fn`
    TineBytes,
    /// `SharedClient`, with its thread on the caller's core
    TineShared,
    #[cfg(feature = "tarpc")]
    Tarpc,
    /// Blocking sockets with no protocol
    RawTcp,
}

#[derive(clap::Subcommand)]
enum Side {
    Serve { address: String, key_file: Option<PathBuf> },
    Load(Job),
}

#[derive(clap::Args)]
struct Job {
    address: String,
    bytes: usize,
    in_flight: usize,
    connections: usize,
    milliseconds: u64,
    key_file: Option<PathBuf>,
}

impl Job {
    fn load(&self) -> Load {
        let duration = Duration::from_millis(self.milliseconds);
        Load { in_flight: self.in_flight, warm_up: duration / 4, duration, rate: None }
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    match arguments.role {
        None => arguments.comparison.run(),
        Some(Role::Play { contender, side: Side::Serve { address, key_file } }) => {
            std::thread::spawn(|| std::process::exit(std::io::read_to_string(std::io::stdin()).map_or(1, |_| 0)));
            match contender {
                Contender::RawTcp => raw_tcp::serve(&address),
                #[cfg(feature = "tarpc")]
                Contender::Tarpc => tarpc_echo::serve(&address),
                _ => tine::serve(contender, &address, key_file.as_deref()),
            }
        }
        Some(Role::Play { contender, side: Side::Load(job) }) => {
            let meter = match contender {
                Contender::RawTcp => raw_tcp::load(&job),
                #[cfg(feature = "tarpc")]
                Contender::Tarpc => tarpc_echo::load(&job),
                _ => tine::load(contender, &job),
            }?;
            println!("{} {} {}", meter.calls_per_second(), meter.microseconds(50.0), meter.microseconds(99.0));
            Ok(())
        }
    }
}
