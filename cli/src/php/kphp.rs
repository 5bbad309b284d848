//! The flags and environment variables of KPHP's compiler. Any of them implies `--kphp`.

use std::path::PathBuf;

use clap::builder::FalseyValueParser;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "KPHP's flags (each implies --kphp)")]
pub struct Flags {
    /// What `build` makes
    #[arg(short = 'M', long, env = "KPHP_MODE", value_parser = mode)]
    pub mode: Option<Mode>,
    /// The same as -o
    #[arg(long, value_name = "OUT", env = "KPHP_USER_BINARY_PATH")]
    output_file: Option<PathBuf>,
    /// Without -o, `build` writes DIR/cli or DIR/server [default: kphp_out]
    #[arg(long, value_name = "DIR", env = "KPHP_DEST_DIR")]
    destination_directory: Option<PathBuf>,
    /// The same as --tl
    #[arg(short = 'T', long, value_name = "FILE", env = "KPHP_TL_SCHEMA")]
    pub tl_schema: Option<PathBuf>,
    /// The same as -W
    #[arg(long = "Werror", env = "KPHP_ERROR_ON_WARNINGS", value_parser = FalseyValueParser::new())]
    pub warnings_fail: bool,
    /// `build` only checks the program
    #[arg(long, env = "KPHP_NO_MAKE", value_parser = FalseyValueParser::new())]
    pub no_make: bool,
    /// Also use the `autoload-dev` section of composer.json
    #[arg(long, env = "KPHP_COMPOSER_AUTOLOAD_DEV", value_parser = FalseyValueParser::new())]
    pub composer_autoload_dev: bool,
    #[arg(long = "kphp-include-dir", hide = true, env = "KPHP_INCLUDE_DIR", value_delimiter = ':')]
    pub kphp_include_folders: Vec<PathBuf>,
    #[arg(long, hide = true, env = "KPHP_COMPOSER_ROOT")]
    pub kphp_composer_root: Option<PathBuf>,
    /// These steer KPHP's C++ build or its reports, and have no effect.
    #[arg(
        short = 'j', short_aliases = ['t', 'v', 'g'], long = "jobs-num", aliases = IDLE_OPTIONS,
        hide = true, allow_hyphen_values = true,
    )]
    idle_options: Vec<String>,
    #[arg(short = 'F', long = "force-make", aliases = IDLE_SWITCHES, hide = true, action = clap::ArgAction::Count)]
    idle_switches: u8,
}

const IDLE_OPTIONS: [&str; 12] = [
    "threads-count",
    "verbosity",
    "profiler",
    "php-code-version",
    "php-code-commit-hash",
    "cxx",
    "cxx-toolchain-dir",
    "extra-cxx-flags",
    "extra-linker-flags",
    "debug-level",
    "warnings-level",
    "colorize",
];

const IDLE_SWITCHES: [&str; 7] = [
    "require-functions-typing",
    "require-class-typing",
    "show-all-type-errors",
    "show-progress",
    "no-pch",
    "no-index-file",
    "dynamic-incremental-linkage",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Server,
    Cli,
}

fn mode(name: &str) -> Result<Mode, &'static str> {
    match name {
        "server" => Ok(Mode::Server),
        "cli" => Ok(Mode::Cli),
        _ => Err("the modes are server and cli; KPHP's lib and k2 modes are not supported"),
    }
}

impl Flags {
    pub fn are_given(&self) -> bool {
        let paths = [&self.output_file, &self.destination_directory, &self.tl_schema, &self.kphp_composer_root];
        paths.iter().any(|path| path.is_some())
            || self.mode.is_some()
            || self.warnings_fail
            || self.no_make
            || self.composer_autoload_dev
            || !self.kphp_include_folders.is_empty()
            || !self.idle_options.is_empty()
            || self.idle_switches > 0
    }

    /// Sorts the values of `-d`, which is both KPHP's destination folder and PHP's setting, where a name alone means 1.
    pub fn with_settings(&self, values: &[String]) -> (Self, Vec<(String, String)>) {
        let (mut flags, mut settings) = (self.clone(), Vec::new());
        for text in values {
            match text.split_once('=') {
                Some((name, value)) => settings.push((name.into(), value.into())),
                None if self.are_given() || text.contains('/') => flags.destination_directory = Some(text.into()),
                None => settings.push((text.clone(), "1".into())),
            }
        }
        (flags, settings)
    }

    /// Where the executable goes without `-o`.
    pub fn output(&self) -> PathBuf {
        self.output_file.clone().unwrap_or_else(|| {
            let folder = self.destination_directory.clone().unwrap_or_else(|| "kphp_out".into());
            folder.join(if self.mode == Some(Mode::Cli) { "cli" } else { "server" })
        })
    }
}
