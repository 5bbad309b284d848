//! `tine explain`.

use std::io::{Write, stdout};
use std::process::ExitCode;

use tine_compiler::toolchain::Profile;

use super::{Program, error, finish};

#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    program: Program,
    /// Only this function or Class::method
    function: Option<String>,
}

impl Explain {
    pub fn run(self) -> ExitCode {
        let text = self.program.job(Profile::Quick).and_then(|job| job.explain(self.function.as_deref()));
        finish(text.and_then(|text| {
            stdout()
                .write_all(text.as_bytes())
                .map_err(|cause| error("unwritable", format!("cannot write output: {cause}")))
        }))
    }
}
