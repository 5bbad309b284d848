//! What the speed and conformance commands share: finding the tools and running a program within limits.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The most that is kept of each output stream. A program that prints more is stopped.
const MAX_OUTPUT: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Tools {
    /// The tine binary [default: built from this workspace]
    #[arg(long, value_name = "FILE")]
    tine: Option<PathBuf>,
    /// PHP 8.5
    #[arg(long, value_name = "FILE", default_value = "php")]
    pub php: PathBuf,
    /// Passed to tine, such as --no-inference (repeatable)
    #[arg(long = "tine-flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub tine_flags: Vec<String>,
}

impl Tools {
    pub fn tine(&self) -> Outcome<PathBuf> {
        if let Some(given) = &self.tine {
            return Ok(given.canonicalize().map_err(|error| format!("{}: {error}", given.display()))?);
        }
        let target = target_folder()?;
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--package=tine-cli", "--target-dir"]).arg(&target);
        if !cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status()?.success() {
            return Err("cannot build tine".into());
        }
        Ok(target.join("release/tine"))
    }

    pub fn php_version(&self) -> Outcome<String> {
        let asked = Command::new(&self.php).args(["-r", "echo PHP_VERSION;"]).output();
        let answer =
            asked.map_err(|error| format!("cannot run {}: {error}; name PHP with --php", self.php.display()))?;
        Ok(String::from_utf8(answer.stdout)?)
    }
}

/// Cargo's, in which this program was built.
pub fn target_folder() -> Outcome<PathBuf> {
    Ok(std::env::current_exe()?.ancestors().nth(2).ok_or("not in a target folder")?.to_owned())
}

/// The files under `folder`, sorted, except hidden ones.
pub fn files_under(folder: &Path) -> Outcome<Vec<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_visible);
    let paths = entries.map(|entry| entry.map(walkdir::DirEntry::into_path)).collect::<Result<Vec<_>, _>>()?;
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}

/// Whether `name` has one of `filters` in it, or there are none.
pub fn is_selected(name: &str, filters: &[String]) -> bool {
    filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
}

pub fn exit(outcome: Outcome<bool>) -> ExitCode {
    let is_fine = outcome.inspect_err(|error| eprintln!("error: {error}")).unwrap_or(false);
    if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

pub struct Finished {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: String,
    /// User and system time, with that of its children.
    pub cpu: Duration,
    /// The most that it, or any one of its children, had resident, in bytes.
    pub memory: u64,
}

/// Kills the command, and what it started, after `limit`.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.process_group(0).stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let (id, started) = (command.spawn()?.id() as libc::pid_t, Instant::now());
    // SAFETY: all zeroes is a valid `rusage`.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    loop {
        // SAFETY: both pointers are to live locals.
        match unsafe { libc::wait4(id, &mut status, libc::WNOHANG, &mut usage) } {
            0 => std::thread::sleep(Duration::from_millis(5)),
            -1 => return Err(io::Error::last_os_error()),
            _ => break,
        }
        if started.elapsed() > limit || stdout.metadata()?.len().max(stderr.metadata()?.len()) > MAX_OUTPUT {
            // SAFETY: takes no pointers. The child has not been reaped, so the group is still its own.
            unsafe { libc::killpg(id, libc::SIGKILL) };
        }
    }
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    Ok(Finished {
        status: ExitStatus::from_raw(status),
        stdout: contents(stdout)?,
        stderr: String::from_utf8_lossy(&contents(stderr)?).into_owned(),
        cpu: duration(usage.ru_utime) + duration(usage.ru_stime),
        memory: usage.ru_maxrss as u64 * 1024,
    })
}

/// Runs a command that must succeed within an hour.
pub fn succeed(command: &mut Command) -> Outcome<Finished> {
    let finished =
        run(command, Duration::from_secs(3600)).map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !finished.status.success() {
        let stdout = String::from_utf8_lossy(&finished.stdout);
        return Err(format!("{command:?} ended with {}\n{stdout}{}", finished.status, finished.stderr).into());
    }
    Ok(finished)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes).map(|_| bytes)
}
