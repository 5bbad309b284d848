//! `tine why` and `tine size`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use tine_compiler::toolchain::{Profile, Sizes};

use super::{Program, finish, print_result};

#[derive(clap::Args)]
pub struct Why {
    #[command(flatten)]
    program: Program,
    /// A function, Class::method, class, built-in function or file
    name: String,
}

#[derive(clap::Args)]
pub struct Size {
    /// An executable or shared library from `tine build`, not stripped
    binary: PathBuf,
    /// How many of the largest PHP functions to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,
}

impl Why {
    pub fn run(self) -> ExitCode {
        finish(self.program.job(Profile::Quick).and_then(|job| print_result(&job.why(&self.name)?)))
    }
}

impl Size {
    pub fn run(self) -> ExitCode {
        finish(Sizes::of(&self.binary).map_err(Into::into).and_then(|sizes| {
            if sizes.functions.is_empty() {
                let message = format!("`{}` is stripped, or Tine did not build it", self.binary.display());
                return Err(super::error("no-symbols", message));
            }
            let row = |name: &str, size: u64| {
                format!("{size:>11} {:>5.1}%  {name}\n", size as f64 * 100.0 / sizes.total as f64)
            };
            let rows = |table: &BTreeMap<String, u64>, count: usize| {
                let mut rows: Vec<_> = table.iter().collect();
                rows.sort_by_key(|&(_, size)| Reverse(size));
                rows.into_iter().take(count).map(|(name, &size)| row(name, size)).collect::<String>()
            };
            let (total, parts) = (row("bytes in all", sizes.total), rows(&sizes.parts, usize::MAX));
            print_result(&format!("{total}{parts}\nThe largest of the PHP code:\n{}", rows(&sizes.functions, self.top)))
        }))
    }
}
