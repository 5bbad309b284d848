//! The server that `tine build --server` links: a supervisor, and workers that run the script once for each HTTP or
//! RPC request, each in an [`Isolate`](tine_runtime::Isolate). It also has the built-ins that only a server needs.

pub mod cache;
mod config;
pub mod functions;
pub mod http;
pub mod input;
mod listener;
mod log;
mod metrics;
mod request;
pub mod rpc;
pub mod session;
mod supervisor;
mod system;
mod worker;

pub mod builtins {
    tine_runtime::declare_builtins!();
}

use std::process::ExitCode;

use config::{Config, Task};
use tine_runtime::Program;

/// What `--check` prints. A supervisor hands over only to a binary that does.
const CHECKED: &str = "the options are valid\n";

/// A server's `main`. `variables` are those of `_SERVER`, `_ENV` and `_REQUEST` that the program names: as in PHP, the
/// others are not filled. With `filter_input` among them, the input is kept for that function.
pub fn serve(program: &'static Program, variables: &'static [&'static str]) -> ExitCode {
    let config = match Config::from_arguments(program, variables, std::env::args_os().skip(1)) {
        Ok(config) => &*Box::leak(Box::new(config)),
        Err(problem) => {
            eprintln!("error: {problem}; --help lists the options");
            return ExitCode::from(2);
        }
    };
    match config.task {
        Task::Help => print!("{}", config::help()),
        Task::Check => print!("{CHECKED}"),
        Task::Once => return tine_runtime::engine::script::run_with_settings(program, config.given_settings()),
        Task::Serve => {
            if let Err(error) = supervisor::run(config) {
                eprintln!("error: {error}");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}
