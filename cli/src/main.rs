//! The `tine` binary: arguments and printing only.

mod tl;

use std::process::ExitCode;

use clap::Parser;

/// Compile PHP to native programs, check TL schemas and call TL RPC.
#[derive(Parser)]
#[command(name = "tine", version, arg_required_else_help = true)]
enum Command {
    /// Check, compile and use TL schemas
    #[command(subcommand)]
    Tl(tl::Command),
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Tl(command) => command.run(),
    }
}
