//! What the sections share: the options, and building and running programs.

use std::error::Error;
use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tine_bench_php::{Outcome, target_folder};

#[derive(clap::Args)]
pub struct Bench {
    /// Only try the command: unoptimised, with tiny sizes, and writing the page to Cargo's target folder
    #[arg(long)]
    pub quick: bool,
    /// Build what the sections need, and time nothing
    #[arg(long)]
    pub build_only: bool,
    /// The tine binary [default: built from this workspace]
    #[arg(long, value_name = "FILE")]
    tine: Option<PathBuf>,
    /// PHP 8.5, with its JIT
    #[arg(long, value_name = "FILE", default_value = "php")]
    php: PathBuf,
    /// A PHP with PDO's drivers and curl, for databases and network [default: --php]
    #[arg(long, value_name = "FILE")]
    client_php: Option<PathBuf>,
    /// A folder whose main.php repeats its work as often as its argument says, or a folder of such (repeatable)
    #[arg(long, value_name = "DIR")]
    pub packages: Vec<PathBuf>,
    /// Another compiler's executables, named as the PHP programs are, or a folder of such folders (repeatable)
    #[arg(long, value_name = "DIR")]
    pub php_peers: Vec<PathBuf>,
    /// An RPC echo program, as benches/rpc/src/main.rs describes it (repeatable)
    #[arg(long, value_name = "FILE")]
    pub rpc_peer: Vec<PathBuf>,
    /// VK's tl2gen
    #[arg(long, value_name = "FILE")]
    pub tl2gen: Option<PathBuf>,
    /// hyper-hello [default: built from benches/server/hyper]
    #[arg(long, value_name = "FILE")]
    pub hyper: Option<PathBuf>,
}

/// Why a section has no new figures.
pub enum Stop {
    Built,
    Skipped(String),
    Failed(Box<dyn Error + Send + Sync>),
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for Stop {
    fn from(error: E) -> Stop {
        Stop::Failed(error.into())
    }
}

impl Bench {
    /// `full`, or `tiny` with `--quick`.
    pub fn size<T>(&self, full: T, tiny: T) -> T {
        if self.quick { tiny } else { full }
    }

    pub fn cargo(&self, verb: &str, folder: &str) -> Outcome<Command> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([verb, "--quiet", "--profile", self.size("release", "dev"), "--target-dir"]).arg(target_folder()?);
        cargo.arg("--manifest-path").arg(in_repository(folder).join("Cargo.toml"));
        Ok(cargo)
    }

    /// Builds a binary of the crate in `folder`.
    pub fn build(&self, folder: &str, binary: &str, options: &[&str]) -> Outcome<PathBuf> {
        output_of(self.cargo("build", folder)?.args(["--bin", binary]).args(options))?;
        Ok(target_folder()?.join(self.size("release", "debug")).join(binary))
    }

    pub fn tine(&self) -> Outcome<PathBuf> {
        self.tine.as_ref().map_or_else(|| self.build("cli", "tine", &[]), |given| Ok(std::path::absolute(given)?))
    }

    pub fn compile(&self, source: &Path, options: &[&OsStr]) -> Outcome<PathBuf> {
        let binary = scratch(source.file_stem().unwrap_or_default())?;
        output_of(Command::new(self.tine()?).arg("build").args(options).arg(source).arg("-o").arg(&binary))?;
        Ok(binary)
    }

    pub fn php(&self) -> Result<&Path, Stop> {
        installed(&self.php, "--php")
    }

    pub fn client_php(&self) -> Result<&Path, Stop> {
        self.client_php.as_ref().map_or_else(|| self.php(), |given| installed(given, "--client-php"))
    }

    /// A section calls this, or [`Bench::measure`], when it has built all that it needs.
    pub fn start_timing(&self) -> Result<(), Stop> {
        if self.build_only { Err(Stop::Built) } else { Ok(()) }
    }

    /// What `command` prints.
    pub fn measure(&self, command: &mut Command) -> Result<String, Stop> {
        self.start_timing()?;
        Ok(output_of(command)?)
    }
}

fn installed<'a>(program: &'a Path, option: &str) -> Result<&'a Path, Stop> {
    let tried = Command::new(program).arg("--version").output();
    tried.map(|_| program).map_err(|error| Stop::Skipped(format!("{} ({option}): {error}", program.display())))
}

pub fn output_of(command: &mut Command) -> Outcome<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| format!("{name}: {error}"))?;
    let text = String::from_utf8(output.stdout)?;
    if output.status.success() { Ok(text) } else { Err(format!("{name} ended with {}\n{text}", output.status).into()) }
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is two folders down").join(path)
}

pub fn shared(path: &str) -> Result<PathBuf, Stop> {
    let found = in_repository("../shared").join(path).canonicalize();
    found.map_err(|error| Stop::Skipped(format!("../shared/{path}: {error}")))
}

pub fn scratch(name: impl AsRef<Path>) -> Outcome<PathBuf> {
    let folder = target_folder()?.join("bench");
    std::fs::create_dir_all(&folder)?;
    Ok(folder.join(name))
}

/// `option` before each of `paths`.
pub fn repeated<'a>(option: &'a str, paths: &'a [PathBuf]) -> impl Iterator<Item = &'a OsStr> {
    paths.iter().flat_map(move |path| [option.as_ref(), path.as_os_str()])
}

/// A sentence on the hardware.
pub fn machine() -> Outcome<String> {
    let processors = std::fs::read_to_string("/proc/cpuinfo")?;
    let models: Vec<&str> =
        processors.lines().filter_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1)).collect();
    let kind = if processors.contains(" hypervisor") { " virtual" } else { "" };
    Ok(format!("On a {}-core {}{kind} machine.", models.len(), models.first().unwrap_or(&std::env::consts::ARCH)))
}

/// A server that has printed a line to say that it is ready. It is stopped when this is dropped.
pub struct Server {
    child: Child,
    pub line: String,
}

impl Server {
    pub fn start(command: &mut Command) -> Outcome<Server> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut server = Server { child, line: String::new() };
        BufReader::new(server.child.stdout.as_mut().ok_or("no stdout")?).read_line(&mut server.line)?;
        if server.line.is_empty() { Err("a server did not start".into()) } else { Ok(server) }
    }

    /// Those of `.ci/servers`, whose [`Server::variables`] say where they listen.
    pub fn of_tests(names: &str) -> Result<Server, Stop> {
        let mut command = Command::new(in_repository(".ci/servers"));
        command.args(["--only", names, "sh", "-c", "env | grep ^TINE_TEST_ | paste -s; cat"]);
        Server::start(&mut command).map_err(|_| Stop::Skipped(format!("{names} did not start: see .ci/servers")))
    }

    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.line.trim_end().split('\t').filter_map(|variable| variable.split_once('='))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status();
        // Waiting closes its stdin.
        _ = self.child.wait();
    }
}
