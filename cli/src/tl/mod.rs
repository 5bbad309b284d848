//! `tine tl`: commands on TL schemas.

mod check;
mod compile;
mod convert;
mod generate;
mod revision;
mod tags;

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use tine_diagnostics::{Diagnostic, Format, Report};
use tine_tl_schema::{Dialect, Schema};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report errors, lints and breaks of compatibility
    Check(check::Arguments),
    /// Print each combinator's name and tag
    Tags(tags::Arguments),
    /// Write a .tlo file for KPHP's tools
    Compile(compile::Arguments),
    /// Generate Rust stubs or PHP classes
    Gen(generate::Arguments),
    /// Turn JSON on stdin into TL bytes on stdout
    Encode(convert::Arguments),
    /// Turn TL bytes on stdin into JSON on stdout
    Decode(convert::Arguments),
}

impl Command {
    pub fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Check(arguments) => arguments.run(),
            Self::Tags(arguments) => arguments.run(),
            Self::Compile(arguments) => arguments.run(),
            Self::Gen(arguments) => arguments.run(),
            Self::Encode(arguments) => arguments.encode(),
            Self::Decode(arguments) => arguments.decode(),
        };
        outcome.unwrap_or_else(|report| {
            print_message(&report.render(Format::Human.colored_for_stderr()));
            ExitCode::FAILURE
        })
    }
}

/// The arguments that name a schema.
#[derive(clap::Args)]
pub struct SchemaArguments {
    /// The schema: .tl files, .tlo files or folders
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// vk, telegram, td or ton [default: inferred]
    #[arg(long)]
    pub dialect: Option<Dialect>,
}

impl SchemaArguments {
    pub fn load(&self) -> Result<Schema, Report> {
        Schema::load(&self.files, self.dialect)
    }
}

/// Writes to stdout. A reader that has gone, such as `head`, is no failure.
pub fn print_output(bytes: &[u8]) -> Result<(), Report> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(unwritable(format!("cannot write output: {error}"))),
        _ => Ok(()),
    }
}

/// Writes to stderr. If that fails, there is nowhere to say so.
pub fn print_message(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn unwritable(message: String) -> Report {
    Diagnostic::error("unwritable", message).into()
}
