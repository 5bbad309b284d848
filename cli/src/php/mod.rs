//! `tine run`, `build`, `check` and `clean`.

pub mod config;
mod explain;
mod init;
mod inspect;
mod kphp;
mod library;
mod output;
mod setup;

use std::ffi::OsString;
use std::io::{Write, stderr, stdout};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::Duration;

use clap::error::ErrorKind;
pub use explain::Explain;
pub use init::Init;
pub use inspect::{Size, Why};
pub use setup::{completions, doctor, vendor};
use tine_compiler::toolchain::{Cache, Profile};
use tine_compiler::world::Library;
use tine_compiler::{Failure, Job, Observer};
use tine_diagnostics::{Diagnostic, Format, Report};

/// What `run`, `build` and `check` share.
#[derive(clap::Args)]
struct Program {
    /// The PHP file that the program starts in
    #[arg(value_name = "FILE")]
    entry: PathBuf,
    /// A TL schema whose classes the program may use (repeatable)
    #[arg(long = "tl", value_name = "FILE")]
    schemas: Vec<PathBuf>,
    /// Where to find classes by PSR-4, and files included by a relative path (repeatable)
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// The folder with composer.json, if the program does not require vendor/autoload.php
    #[arg(long, value_name = "DIR")]
    composer_root: Option<PathBuf>,
    /// Follow KPHP where it conflicts with PHP
    #[arg(long)]
    kphp: bool,
    /// Make a server, which runs the script for each HTTP or RPC request
    #[arg(long, conflicts_with = "lib")]
    server: bool,
    /// Make a C library of the functions marked #[Tine\Export]: libNAME.so or libNAME.a, and NAME.h
    #[arg(long)]
    lib: bool,
    /// A data file, or a folder of them, for the binary to hold (repeatable)
    #[arg(long = "embed", value_name = "PATH")]
    embedded: Vec<PathBuf>,
    /// A PHP file whose functions and methods replace those of the same names (repeatable)
    #[arg(long = "substitute", value_name = "FILE")]
    substitutes: Vec<PathBuf>,
    /// Only warn of code that cannot be compiled, even if it is sure to run
    #[arg(long)]
    defer_unsupported: bool,
    /// Fail on any warning
    #[arg(short = 'W', long)]
    deny_warnings: bool,
    /// A php.ini setting (repeatable)
    #[arg(short = 'd', value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<String>,
    /// Infer no types: slower, with the same behaviour
    #[arg(long)]
    no_inference: bool,
    /// Also write the generated Rust
    #[arg(long, value_name = "FILE")]
    emit_rust: Option<PathBuf>,
    /// Print how long each phase takes
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    kphp_flags: kphp::Flags,
}

#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    program: Program,
    /// Optimise as `build` does
    #[arg(short = 'O', long)]
    release: bool,
    /// For the program
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Build {
    #[command(flatten)]
    program: Program,
    /// The executable or library to write
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    program: Program,
    /// human (to stderr), or json, github or sarif (to stdout)
    #[arg(long, default_value = "human")]
    format: Format,
}

impl Run {
    pub fn run(self) -> ExitCode {
        let profile = if self.release { Profile::Optimized } else { Profile::Quick };
        if self.program.lib {
            clap::Error::raw(ErrorKind::ArgumentConflict, "a library cannot be run; use `tine build --lib`\n").exit()
        }
        finish(self.program.job(profile).and_then(|job| self.program.executable(&job)).and_then(|executable| {
            let cause = Command::new(&executable).arg0(&self.program.entry).args(&self.arguments).exec();
            Err(error("unrunnable", format!("cannot run {}: {cause}", executable.display())))
        }))
    }
}

impl Build {
    pub fn run(mut self) -> ExitCode {
        let flags = self.program.kphp_flags.with_settings(&self.program.settings).0;
        // KPHP's default mode.
        let is_as_kphp = flags.are_given() || self.program.kphp && self.output.is_none();
        self.program.server |= is_as_kphp && flags.mode.is_none() && !self.program.lib;
        if flags.no_make {
            return Check { program: self.program, format: Format::Human }.run();
        }
        let path = match self.output {
            Some(path) => Ok(path),
            None if self.program.kphp || flags.are_given() => output::with_folder(flags.output()),
            None => {
                clap::Error::raw(ErrorKind::MissingRequiredArgument, "name the executable with --output <OUT>\n").exit()
            }
        };
        finish(path.and_then(|path| {
            output::check_replaceable(&path)?;
            let job = self.program.job(Profile::Optimized)?;
            match self.program.lib {
                true => library::install(job, &path, |job| self.program.executable(job)),
                false => output::install(&self.program.executable(&job)?, &path),
            }
        }))
    }
}

impl Check {
    pub fn run(self) -> ExitCode {
        let mut printer = Printer { timings: self.program.timings, kept: Some(Report::default()) };
        let outcome = self.program.job(Profile::Quick).and_then(|job| self.program.translate(&job, &mut printer));
        let report = match outcome {
            Ok(()) => printer.kept.unwrap_or_default(),
            Err(Failure::Program(report)) => report,
            Err(other) => return finish(Err(other)),
        };
        let printed = match self.format {
            Format::Human => {
                print_report(&report);
                Ok(())
            }
            format => print_result(&report.render(format)),
        };
        if printed.is_ok() && report.has_errors() { ExitCode::FAILURE } else { finish(printed) }
    }
}

pub fn clean() -> ExitCode {
    finish(Cache::of_user().map_err(Failure::from).and_then(|cache| {
        let freed = cache.clean()?;
        print_message(&format!(
            "removed {:.1} MiB from {}\n",
            freed as f64 / f64::from(1 << 20),
            cache.root().display()
        ));
        Ok(())
    }))
}

impl Program {
    /// The command line adds to what `tine.toml` says.
    fn job(&self, profile: Profile) -> Result<Job, Failure> {
        let mut job = config::load(&self.entry).map_err(Failure::Program)?;
        let (flags, settings) = self.kphp_flags.with_settings(&self.settings);
        job.project.entry = self.entry.clone();
        job.project.schemas.extend(self.schemas.iter().chain(&flags.tl_schema).cloned());
        job.project
            .include_folders
            .splice(..0, self.include_folders.iter().chain(&flags.kphp_include_folders).cloned());
        job.project.composer_root =
            self.composer_root.clone().or(flags.kphp_composer_root.clone()).or(job.project.composer_root);
        job.project.composer_dev = flags.composer_autoload_dev;
        job.project.kphp |= self.kphp || flags.are_given();
        job.project.embedded.extend(self.embedded.iter().cloned());
        job.project.substitutes.extend(self.substitutes.iter().cloned());
        // Only `build` needs its name and kind, and sets them.
        job.project.library = self.lib.then(|| Library { name: "library".into(), is_static: false });
        job.options.defers_unsupported |= self.defer_unsupported;
        job.project.server |= self.server || flags.mode == Some(kphp::Mode::Server);
        job.options.kphp = job.project.kphp;
        job.options.settings.extend(settings);
        job.options.inference &= !self.no_inference;
        job.warnings_fail |= self.deny_warnings || flags.warnings_fail;
        Ok(Job { profile, ..job })
    }

    fn translate(&self, job: &Job, observer: &mut dyn Observer) -> Result<(), Failure> {
        match &self.emit_rust {
            Some(path) => output::write_rust(path, &job.rust(observer)?),
            None => job.check(observer),
        }
    }

    fn executable(&self, job: &Job) -> Result<PathBuf, Failure> {
        if self.emit_rust.is_some() {
            self.translate(job, &mut ())?;
        }
        job.executable(&Cache::of_user()?, &mut Printer { timings: self.timings, kept: None })
    }
}

struct Printer {
    timings: bool,
    /// If set, it takes the warnings, which are then not printed.
    kept: Option<Report>,
}

impl Observer for Printer {
    fn warnings(&mut self, report: &Report) {
        match &mut self.kept {
            Some(kept) => kept.clone_from(report),
            None => print_report(report),
        }
    }

    fn progress(&mut self, message: &str) {
        print_message(&format!("tine: {message}\n"));
    }

    fn units_compiled(&mut self, compiled: usize, all: usize) {
        if self.timings {
            print_message(&format!("{:<10}{compiled:>10} of {all} compiled\n", "units"));
        }
    }

    fn phase_done(&mut self, name: &'static str, took: Duration) {
        if self.timings {
            print_message(&format!("{name:<10}{:>10.1} ms\n", took.as_secs_f64() * 1000.0));
        }
    }
}

fn setting(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.starts_with('=') { Err("the setting has no name") } else { Ok(text.into()) }
}

fn error(code: &'static str, message: String) -> Failure {
    Failure::Program(Diagnostic::error(code, message).into())
}

fn print_result(text: &str) -> Result<(), Failure> {
    stdout().write_all(text.as_bytes()).map_err(|cause| error("unwritable", format!("cannot write output: {cause}")))
}

fn print_message(text: &str) {
    _ = stderr().write_all(text.as_bytes());
}

fn print_report(report: &Report) {
    print_message(&report.render(Format::Human.colored_for_stderr()));
}

fn finish(outcome: Result<(), Failure>) -> ExitCode {
    match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Program(report)) => print_report(&report),
        Err(other) => print_message(&format!("{other}\n")),
    }
    ExitCode::FAILURE
}
