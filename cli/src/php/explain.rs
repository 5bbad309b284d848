//! `tine explain`.

use std::process::ExitCode;

use tine_compiler::toolchain::Profile;

use super::{Program, finish, print_result};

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
        finish(text.and_then(|text| print_result(&text)))
    }
}
