//! `tine tl compile`

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use tine_diagnostics::Report;
use tine_tl_schema::is_tlo;

use super::{SchemaArguments, unwritable};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    schema: SchemaArguments,
    /// The .tlo file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode, Report> {
        let tlo = self.schema.load()?.to_tlo()?;
        let path = self.output.display();
        // `-o *.tl` with the output's name forgotten must not cost a schema.
        if self.output.is_file() && fs::read(&self.output).is_ok_and(|old| !old.is_empty() && !is_tlo(&old)) {
            return Err(unwritable(format!("`{path}` exists and is not a `.tlo` file, so it was left as it is")));
        }
        fs::write(&self.output, tlo).map_err(|error| unwritable(format!("cannot write `{path}`: {error}")))?;
        Ok(ExitCode::SUCCESS)
    }
}
