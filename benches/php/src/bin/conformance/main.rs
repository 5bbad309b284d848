//! Runs a folder of outside tests under PHP and under Tine, and counts where they agree.

mod kphp;
mod phpt;
mod verdict;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;
use phpt::Phpt;
use tine_bench_php::{Finished, Outcome, Tools, files_under, is_selected, run, target_folder};
use verdict::{FATAL_STATUS, Verdict};

/// For both sides. Warnings go to stdout, so that they are compared too.
const SETTINGS: [&str; 5] =
    ["include_path=.", "display_errors=1", "log_errors=0", "html_errors=0", "error_reporting=-1"];

/// By default our traces show no arguments. Whether PHP passes a test is decided without this.
const AS_TINE: &str = "-dzend.exception_ignore_args=1";

/// Compare Tine with PHP on each .phpt test under a folder or, if there are none, on each .php file.
/// The tests run in a copy of the folder, with your permissions. Fails if any is silently different.
#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    /// Only the tests with one of these in their path
    filters: Vec<String>,
    #[command(flatten)]
    tools: Tools,
    /// Tests at a time [default: the number of cores]
    #[arg(short, long)]
    jobs: Option<NonZero<usize>>,
    /// Seconds for one test, with its build
    #[arg(long, default_value_t = 60)]
    timeout: u64,
    /// The folder is KPHP's tests/phpt, and this is its polyfill package, with vendor/autoload.php
    #[arg(long, value_name = "DIR")]
    kphp_polyfills: Option<PathBuf>,
    /// PHP 7.4, for which KPHP's tests are written. A test also passes if it prints what this prints
    #[arg(long, value_name = "FILE", requires = "kphp_polyfills")]
    older_php: Option<PathBuf>,
    /// Take KPHP's tests that passed last time as passing
    #[arg(long, requires = "kphp_polyfills")]
    resume: bool,
}

struct Test {
    name: String,
    program: PathBuf,
    phpt: Option<Phpt>,
}

fn main() -> ExitCode {
    tine_bench_php::exit(Arguments::parse().run())
}

impl Arguments {
    fn run(&self) -> Outcome<bool> {
        let (tine, version) = (self.tools.tine()?, self.tools.php_version()?);
        let folder = self.folder.canonicalize().map_err(|error| format!("{}: {error}", self.folder.display()))?;
        // The same place each time, since a program's path is part of its cached build.
        let work = target_folder()?
            .join(format!("php-conformance/{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(&folder)));
        let tests = self.copy_tests(&folder, &work)?;
        build_runtime(&tine, &work.with_extension("php"))?;

        if let Some(polyfills) = &self.kphp_polyfills {
            let (polyfills, includes) = (polyfills.canonicalize()?, folder.with_file_name("php_include"));
            return kphp::Suite { arguments: self, tine: &tine, polyfills: &polyfills, includes: &includes }
                .run(&tests);
        }

        let started = Instant::now();
        let results = self.each(&tests, |test| self.compare(&tine, test))?;
        let count = |wanted| results.iter().filter(|(verdict, _)| *verdict == wanted).count();
        let counted = results.len() - count(Verdict::PhpFails);
        let share = 100.0 * count(Verdict::Same) as f64 / counted.max(1) as f64;
        let both_reject = results.iter().filter(|(_, both_reject)| *both_reject).count();
        println!(
            "{} tests in {:.0} s; PHP {version} passes {counted}. Of those:",
            results.len(),
            started.elapsed().as_secs_f64()
        );
        println!("same {} ({share:.1}%)", count(Verdict::Same));
        println!("refused {} ({both_reject} at build time, where PHP ends in a fatal error)", count(Verdict::Refused));
        println!("different {}", count(Verdict::Different));
        println!("Each side's output is beside the test's copy, in {}", work.display());
        Ok(count(Verdict::Different) == 0)
    }

    /// The results are in any order.
    fn each<T: Send>(&self, tests: &[Test], work: impl Fn(&Test) -> Outcome<T> + Sync) -> Outcome<Vec<T>> {
        let queue = Mutex::new(tests.iter());
        let worker = || -> Outcome<Vec<T>> {
            std::iter::from_fn(|| queue.lock().expect("no worker panics with it").next()).map(&work).collect()
        };
        let jobs = self.jobs.map_or_else(thread::available_parallelism, Ok)?.get();
        let results = thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(worker)).collect();
            workers.into_iter().map(|worker| worker.join().expect("a worker panicked")).collect::<Outcome<Vec<_>>>()
        })?;
        Ok(results.into_iter().flatten().collect())
    }

    fn copy_tests(&self, folder: &Path, work: &Path) -> Outcome<Vec<Test>> {
        let files = files_under(folder)?;
        let has = |path: &Path, extension: &str| path.extension().is_some_and(|found| found == extension);
        let kind = if files.iter().any(|file| has(file, "phpt")) { "phpt" } else { "php" };
        let mut tests = Vec::new();
        for file in &files {
            let (name, bytes) = (file.strip_prefix(folder)?, fs::read(file)?);
            let is_kphp = self.kphp_polyfills.is_some();
            let is_test = if is_kphp { kphp::is_test(name, &bytes) } else { has(file, kind) };
            let phpt = (has(file, "phpt") && !is_kphp).then(|| Phpt::parse(&bytes));
            let program = if phpt.is_some() { work.join(name).with_extension("php") } else { work.join(name) };
            if phpt.is_some() || !file.with_extension("phpt").is_file() || !has(file, "php") {
                write_if_changed(&program, phpt.as_ref().map_or(&bytes, |phpt| phpt.program().unwrap_or_default()))?;
            }
            let name = name.to_string_lossy().into_owned();
            if is_test && is_selected(&name, &self.filters) {
                tests.push(Test { name, program, phpt });
            }
        }
        if tests.is_empty() { Err("no tests were found".into()) } else { Ok(tests) }
    }

    /// Also returns whether we refused to build a program that is a fatal error in PHP.
    fn compare(&self, tine: &Path, test: &Test) -> Outcome<(Verdict, bool)> {
        let run_php = |flags: &[&str]| self.execute(Command::new(&self.tools.php).args(flags), test, "php-out");
        let is_expected = |output: &[u8]| test.phpt.as_ref().is_none_or(|phpt| phpt.expects(output));
        let plain = run_php(&[])?;
        if plain.status.code().is_none() || !is_expected(&plain.stdout) {
            return Ok((Verdict::PhpFails, false));
        }
        let php = run_php(&[AS_TINE])?;
        let ours = self.execute(Command::new(tine).arg("run").args(&self.tools.tine_flags), test, "tine-out")?;
        let (mut verdict, reason) = verdict::judge(&php, &ours);
        // Where PHP differs from itself, only the test's own expectation can judge.
        if verdict == Verdict::Different && run_php(&[AS_TINE])?.stdout != php.stdout {
            if test.phpt.is_none() {
                verdict = Verdict::PhpFails;
            } else if ours.status == php.status && is_expected(&ours.stdout) {
                verdict = Verdict::Same;
            }
        }
        if matches!(verdict, Verdict::Refused | Verdict::Different) {
            println!("{verdict:?} {}: {reason}", test.name);
        }
        Ok((verdict, verdict::build_error(&ours).is_some() && php.status.code() == Some(FATAL_STATUS)))
    }

    fn execute(&self, command: &mut Command, test: &Test, extension: &str) -> Outcome<Finished> {
        let settings = SETTINGS.map(String::from).into_iter().chain(test.phpt.iter().flat_map(Phpt::settings));
        command.args(settings.flat_map(|setting| ["-d".into(), setting])).arg(&test.program);
        let finished = run(
            command.current_dir(test.program.parent().unwrap_or(&test.program)),
            Duration::from_secs(self.timeout),
        )?;
        write_if_changed(
            &test.program.with_extension(extension),
            &[&finished.stdout, finished.stderr.as_bytes()].concat(),
        )?;
        Ok(finished)
    }
}

/// Outside any test's time limit.
fn build_runtime(tine: &Path, empty: &Path) -> Outcome {
    write_if_changed(empty, b"<?php\n")?;
    if Command::new(tine).arg("run").arg(empty).status()?.success() {
        Ok(())
    } else {
        Err("tine cannot run an empty program".into())
    }
}

fn write_if_changed(path: &Path, contents: &[u8]) -> Outcome {
    if !fs::read(path).is_ok_and(|old| old == contents) {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, contents)?;
    }
    Ok(())
}
