//! Runs the stages in turn, unless the cache has their result.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use tine_diagnostics::{Diagnostic, Report};

use crate::inputs::{self, Inputs};
use crate::toolchain::{self, Cache, Key, Profile, Toolchain};
use crate::world::{self, Project};
use crate::{Generated, Options, generate};

/// Enough for every stage to recurse over a tree [`crate::syntax::MAX_DEPTH`] deep. Only what is used takes memory.
const STACK_SIZE: usize = 1 << 30;

#[derive(Clone, Debug, Default, Hash)]
pub struct Job {
    pub project: Project,
    pub options: Options,
    pub profile: Profile,
    pub warnings_fail: bool,
}

/// Told what a job does, as it goes.
pub trait Observer: Send {
    fn warnings(&mut self, _report: &Report) {}

    /// Something slow starts.
    fn progress(&mut self, _message: &str) {}

    fn phase_done(&mut self, _name: &'static str, _took: Duration) {}
}

impl Observer for () {}

#[derive(Debug)]
pub enum Failure {
    /// The program has errors.
    Program(Report),
    Toolchain(toolchain::Error),
    /// The compiler panicked.
    Crashed,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Program(report) => report.fmt(out),
            Self::Toolchain(error) => write!(out, "error: {error}"),
            Self::Crashed => out.write_str("error: the compiler crashed. This is a bug in Tine, not in your program"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<toolchain::Error> for Failure {
    fn from(error: toolchain::Error) -> Self {
        Self::Toolchain(error)
    }
}

/// Runs `work` on a stack that fits the deepest program.
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Failure> {
    thread::scope(|scope| {
        let spawned = thread::Builder::new().name("compiler".into()).stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let thread =
            spawned.map_err(|source| toolchain::Error::Io { action: "reserve the compiler's stack".into(), source })?;
        thread.join().map_err(|_| Failure::Crashed)
    })
}

impl Job {
    /// The program as Rust. Needs no toolchain.
    pub fn rust(&self, observer: &mut dyn Observer) -> Result<String, Failure> {
        Ok(self.translate(observer)?.0.source)
    }

    /// The path of the executable, which is in the cache.
    pub fn executable(&self, cache: &Cache, observer: &mut dyn Observer) -> Result<PathBuf, Failure> {
        let compiler = inputs::stamp(&env::current_exe().and_then(fs::metadata));
        let key = Key::of((self, compiler, env::current_dir().ok(), Toolchain::environment()));
        if let Some(executable) = timed(observer, "cache", || cache.recall(key)) {
            return Ok(executable);
        }
        let (Generated { source, extensions }, inputs) = self.translate(observer)?;
        let toolchain = Toolchain::find()?;
        let started = Instant::now();
        let runtime = toolchain.runtime(cache, &extensions, &mut |message| observer.progress(message))?;
        observer.phase_done("runtime", started.elapsed());
        let program = timed(observer, "rustc", || toolchain.compile(cache, &runtime, &source, self.profile))?;
        Ok(cache.remember(key, program, &inputs)?)
    }

    fn translate(&self, observer: &mut dyn Observer) -> Result<(Generated, Inputs), Failure> {
        with_deep_stack(|| {
            let world = timed(observer, "load", || world::load(&self.project)).map_err(Failure::Program)?;
            let (generated, problems) = timed(observer, "generate", || generate(&world, &self.options));
            let mut report = Report { sources: world.sources, diagnostics: [world.warnings, problems].concat() };
            if !report.has_errors() && self.warnings_fail && !report.diagnostics.is_empty() {
                report.diagnostics.push(Diagnostic::error("warnings", "warnings fail the build, because of -W"));
            }
            if !report.has_errors() {
                observer.warnings(&report);
                return Ok((generated, world.inputs));
            }
            Err(Failure::Program(report))
        })?
    }
}

fn timed<T>(observer: &mut dyn Observer, name: &'static str, phase: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = phase();
    observer.phase_done(name, started.elapsed());
    result
}
