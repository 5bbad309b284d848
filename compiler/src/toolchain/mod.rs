//! From generated Rust to an executable: cargo builds the runtime once, and rustc each program.

mod build;
mod cache;
mod checkup;
mod crates;
mod link;
mod runtime;
mod size;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fmt, io};

pub use build::Build;
pub use cache::{Cache, Key};
pub use checkup::{Finding, check_up};
pub use runtime::Runtime;
pub use size::Sizes;

/// PHP's branches on tags, classes and data are hard to predict: a few comparisons beat a jump through a table, and a
/// conditional move beats the branch that LLVM would turn it back into.
const TUNING: [&str; 2] = ["-Cllvm-args=--min-jump-table-entries=12", "-Cllvm-args=--x86-cmov-converter=false"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Profile {
    /// Quick to build.
    #[default]
    Quick,
    Optimized,
}

impl Profile {
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Quick => &["-Copt-level=1", "-Clto=off"],
            Self::Optimized => &["-Copt-level=3"],
        }
    }

    fn flags_of_units(self) -> &'static [&'static str] {
        match self {
            // Level 1 takes as long as level 3. This takes half of that, and gives code of about half the speed.
            Self::Quick => &[
                "-Copt-level=0",
                "-Cdebug-assertions=off",
                "-Cpasses=cgscc(inline,function(sroa,early-cse,simplifycfg)),globaldce",
            ],
            Self::Optimized => self.flags(),
        }
    }
}

#[derive(Debug)]
pub enum Error {
    MissingRust {
        program: PathBuf,
        cause: String,
    },
    OldRust {
        found: String,
    },
    MissingCc,
    MissingWrapper {
        program: PathBuf,
        cause: io::Error,
    },
    NoCacheFolder,
    RuntimeBuild,
    /// cargo cannot have the runtime's dependencies, from the folder or else from its registry.
    NoCrates {
        vendored: Option<PathBuf>,
        output: String,
    },
    NotANumber {
        variable: &'static str,
    },
    /// rustc could not finish, through no fault of the code.
    Rustc {
        output: String,
    },
    /// rustc refused the generated code, which is kept at `source`.
    Generated {
        source: PathBuf,
        output: String,
    },
    Io {
        action: String,
        source: io::Error,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = env!("CARGO_PKG_RUST_VERSION");
        match self {
            Self::MissingRust { program, cause } => write!(
                out,
                "cannot run {}: {cause}\nTine builds programs with Rust {version} or newer; install it from https://rustup.rs",
                program.display()
            ),
            Self::OldRust { found } => write!(
                out,
                "Rust {found} is too old\nTine needs {version} or newer; run `rustup update`, or name another rustc in RUSTC"
            ),
            Self::MissingWrapper { program, cause } => {
                write!(out, "cannot run {}, which RUSTC_WRAPPER names: {cause}", program.display())
            }
            Self::MissingCc => out.write_str("cannot find `cc`\nTine needs a C compiler to link; install gcc or clang"),
            Self::NoCacheFolder => out.write_str("there is no folder for the cache; set TINE_CACHE_DIR or HOME"),
            Self::RuntimeBuild => {
                out.write_str("cannot build Tine's runtime; cargo's messages are above, and `tine doctor` may explain")
            }
            Self::NoCrates { vendored: Some(folder), output } => write!(
                out,
                "cannot use the crates in {}:\n{output}\nUnpack the release archive again, or run `tine vendor`",
                folder.display()
            ),
            Self::NoCrates { vendored: None, output } => write!(
                out,
                "cannot download the crates of Tine's runtime:\n{output}\n\
                 Let cargo reach crates.io or a mirror, or install the release archive, which has them"
            ),
            Self::NotANumber { variable } => write!(out, "{variable} must be a whole number above 0"),
            Self::Rustc { output } => write!(out, "rustc could not finish the build:\n{}", output.trim_end()),
            Self::Generated { source, output } => write!(
                out,
                "Tine generated Rust that does not compile. This is a bug in Tine, not in your program.\n\
                 Please report it with {} and this output:\n{}",
                source.display(),
                output.trim_end()
            ),
            Self::Io { action, source } => write!(out, "cannot {action}: {source}"),
        }
    }
}

impl std::error::Error for Error {}

/// For `map_err`: `failed_to("write", path)`.
fn failed_to(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Io { action: format!("{verb} {}", path.display()), source }
}

/// The value of an environment variable, unless it is unset or empty.
pub fn number_variable(variable: &'static str) -> Result<Option<usize>, Error> {
    let number = |text: OsString| text.to_str()?.parse().ok().filter(|&number| number > 0);
    env::var_os(variable)
        .filter(|it| !it.is_empty())
        .map(|it| number(it).ok_or(Error::NotANumber { variable }))
        .transpose()
}

pub struct Toolchain {
    /// Runs rustc, as sccache does.
    wrapper: Option<PathBuf>,
    rustc: PathBuf,
    cargo: PathBuf,
    /// What `rustc -vV` prints.
    version: String,
    /// For the runtime and for programs.
    flags: Vec<String>,
}

impl Toolchain {
    /// The variables that choose the toolchain and its flags.
    pub fn environment() -> [Option<OsString>; 3] {
        ["RUSTC", "RUSTUP_TOOLCHAIN", "TINE_RUSTFLAGS"].map(env::var_os)
    }

    /// Code for a shared library reaches thread-local data more slowly, so it has a runtime of its own.
    pub fn for_library(mut self, library: Option<&crate::world::Library>) -> Self {
        self.flags.extend(library.filter(|it| !it.is_static).map(|_| "-Crelocation-model=pic".into()));
        self
    }

    pub fn find() -> Result<Self, Error> {
        let toolchain = Self::find_rust()?;
        find_cc().map(|_| toolchain)
    }

    fn find_rust() -> Result<Self, Error> {
        let named = PathBuf::from(env::var_os("RUSTC").unwrap_or("rustc".into()));
        // Past rustup's proxy, which is slow, and away from any `rust-toolchain.toml`.
        let tools = Path::new(ask(&named, "--print=sysroot")?.trim_end()).join("bin");
        let tool = |name: &str| Some(tools.join(name)).filter(|path| path.is_file());
        let rustc = tool("rustc").filter(|_| env::var_os("RUSTC").is_none()).unwrap_or(named);
        let extra = env::var("TINE_RUSTFLAGS").unwrap_or_default();
        let flags = ["-Cpanic=abort", "-Crelocation-model=pie", "--cap-lints=allow"]
            .into_iter()
            .chain(TUNING)
            .chain(extra.split_whitespace())
            .map(Into::into)
            .collect();
        let cargo = tool("cargo").unwrap_or("cargo".into());
        let toolchain = Self { wrapper: wrapper(), version: ask(&rustc, "-vV")?, rustc, cargo, flags };
        let numbers = |release: &str| release.split(['.', '-']).map_while(|it| it.parse().ok()).collect::<Vec<u32>>();
        match toolchain.fact("release") {
            "" => Err(missing(&toolchain.rustc, "it does not answer as rustc does")),
            found if numbers(found) < numbers(env!("CARGO_PKG_RUST_VERSION")) => {
                Err(Error::OldRust { found: found.to_owned() })
            }
            _ => Ok(toolchain),
        }
    }

    /// A line of `rustc -vV`.
    fn fact(&self, name: &str) -> &str {
        self.version.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }
}

fn find_cc() -> Result<PathBuf, Error> {
    on_path("cc").ok_or(Error::MissingCc)
}

fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// `RUSTC_WRAPPER`, in a form that holds in any working folder.
fn wrapper() -> Option<PathBuf> {
    let named = PathBuf::from(env::var_os("RUSTC_WRAPPER").filter(|name| !name.is_empty())?);
    if named.components().count() > 1 { std::path::absolute(named).ok() } else { Some(named) }
}

fn missing(program: &Path, cause: impl fmt::Display) -> Error {
    Error::MissingRust { program: program.to_owned(), cause: cause.to_string() }
}

fn ask(rustc: &Path, question: &str) -> Result<String, Error> {
    let output = Command::new(rustc).arg(question).current_dir("/").output().map_err(|error| missing(rustc, error))?;
    if !output.status.success() {
        return Err(missing(rustc, String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
