//! The `tine` binary: arguments and printing only.

use clap::Parser;

/// Compile PHP to native programs, check TL schemas and call TL RPC.
#[derive(Parser)]
#[command(name = "tine", version, arg_required_else_help = true)]
struct Arguments {}

fn main() {
    Arguments::parse();
}
