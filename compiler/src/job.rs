//! Runs the stages in turn, unless the cache has their result.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fmt, fs, thread};

use tine_diagnostics::{Diagnostic, Report};

use crate::inputs::{self, Inputs};
use crate::toolchain::{self, Build, Cache, Key, Profile, Toolchain};
use crate::world::{self, Project};
use crate::{Inferred, Options, Splitting};

/// Enough for every stage to recurse over a tree [`crate::syntax::MAX_DEPTH`] deep. Only what is used takes memory.
const STACK_SIZE: usize = 1 << 30;

/// In bytes of Rust. Each unit has a fixed cost, and an edit costs a unit or two.
const UNIT_SIZE: usize = 400_000;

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

    /// So many units of a split program were not in the cache.
    fn units_compiled(&mut self, _compiled: usize, _all: usize) {}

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
    /// Only finds the errors and warnings. It is meant to end the process, and saves the time of freeing the types.
    pub fn check(&self, observer: &mut dyn Observer) -> Result<(), Failure> {
        self.analyze(observer, |program, _| std::mem::forget(program)).map(drop)
    }

    /// The program as Rust, in one crate however large it is. Needs no toolchain.
    pub fn rust(&self, observer: &mut dyn Observer) -> Result<String, Failure> {
        Ok(self.analyze(observer, |program, observer| timed(observer, "generate", || program.generate(None)))?.0.source)
    }

    /// The C header of a library.
    pub fn header(&self) -> Result<String, Failure> {
        with_deep_stack(|| {
            let world = world::load(&self.project).map_err(Failure::Program)?;
            Ok(world.library.iter().map(|library| library.header(&world)).collect())
        })?
    }

    /// The path of the executable or library, which is in the cache.
    pub fn executable(&self, cache: &Cache, observer: &mut dyn Observer) -> Result<PathBuf, Failure> {
        let compiler = inputs::stamp(&env::current_exe().and_then(fs::metadata));
        let unit_size = toolchain::number_variable("TINE_UNIT_SIZE")?.unwrap_or(UNIT_SIZE);
        let key = Key::of((self, unit_size, compiler, env::current_dir().ok(), Toolchain::environment()));
        if let Some(executable) = timed(observer, "cache", || cache.recall(key)) {
            return Ok(executable);
        }
        let splitting = Splitting { unit_size, copies_small_functions: self.profile == Profile::Optimized };
        let (generated, inputs) = self.analyze(observer, |program, observer| {
            let program = self.precompute(program, cache, observer)?;
            Ok::<_, Failure>(timed(observer, "generate", || program.generate(Some(splitting))))
        })?;
        let (generated, toolchain) = (generated?, Toolchain::find()?.for_library(self.project.library.as_ref()));
        let started = Instant::now();
        let runtime = toolchain.runtime(cache, &generated.extensions, &mut |message| observer.progress(message))?;
        observer.phase_done("runtime", started.elapsed());
        let build = Build { toolchain: &toolchain, cache, runtime: &runtime, profile: self.profile };
        Ok(cache.remember(key, build.program(&generated, observer)?, &inputs)?)
    }

    /// Loads and infers, reports what is wrong and, unless that is an error, goes on with `finish`.
    fn analyze<T: Send>(
        &self,
        observer: &mut dyn Observer,
        finish: impl FnOnce(Inferred, &mut dyn Observer) -> T + Send,
    ) -> Result<(T, Inputs), Failure> {
        with_deep_stack(|| {
            let world = timed(observer, "load", || world::load(&self.project)).map_err(Failure::Program)?;
            let program = timed(observer, "infer", || Inferred::new(&world, &self.options));
            let diagnostics = [world.warnings.clone(), program.problems()].concat();
            let mut report = Report { diagnostics, ..Report::default() };
            if !report.diagnostics.is_empty() {
                report.sources = world.sources.clone();
                if !report.has_errors() && self.warnings_fail {
                    report.diagnostics.push(Diagnostic::error("warnings", "warnings fail the build, because of -W"));
                }
            }
            if report.has_errors() {
                return Err(Failure::Program(report));
            }
            observer.warnings(&report);
            Ok((finish(program, observer), world.inputs))
        })?
    }
}

pub(crate) fn timed<T>(observer: &mut dyn Observer, name: &'static str, phase: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let result = phase();
    observer.phase_done(name, started.elapsed());
    result
}
