//! The `tine` binary: arguments and printing only.

mod php;
mod rpc;
mod tl;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

/// The compiler spends a fifth of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compile PHP to native programs, check TL schemas and call TL RPC.
#[derive(Parser)]
#[command(name = "tine", version, arg_required_else_help = true)]
enum Command {
    /// Start a PHP project
    Init(php::Init),
    /// Compile a PHP program, unless it is cached, and run it
    Run(php::Run),
    /// Compile a PHP program to an optimised executable
    Build(php::Build),
    /// Report a PHP program's errors without building it
    Check(php::Check),
    /// Show the types inferred for a PHP program, and why some are dynamic
    Explain(php::Explain),
    /// Show the call path that keeps a function, class or file in a PHP program
    Why(php::Why),
    /// Show what takes the room in a built program
    Size(php::Size),
    /// Empty the cache of builds
    Clean,
    /// Check, compile and use TL schemas
    #[command(subcommand)]
    Tl(tl::Command),
    /// Call and measure TL RPC servers
    #[command(subcommand)]
    Rpc(rpc::Command),
    /// Try the toolchain and the cache, and explain what is wrong
    Doctor,
    /// Download the runtime's crates beside this tine, so that it builds offline
    Vendor,
    /// Print the script that completes tine's commands in a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    match Command::parse() {
        Command::Init(command) => command.run(),
        Command::Run(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Check(command) => command.run(),
        Command::Explain(command) => command.run(),
        Command::Why(command) => command.run(),
        Command::Size(command) => command.run(),
        Command::Clean => php::clean(),
        Command::Tl(command) => command.run(),
        Command::Rpc(command) => command.run(),
        Command::Doctor => php::doctor(),
        Command::Vendor => php::vendor(),
        Command::Completions { shell } => php::completions(shell, Command::command()),
    }
}
