//! `tine tl tags`

use std::process::ExitCode;

use tine_diagnostics::Report;

use super::{SchemaArguments, print_output};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    schema: SchemaArguments,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode, Report> {
        let schema = self.schema.load()?;
        let declared = schema.combinators().map(|(_, combinator)| combinator).filter(|found| !found.built_in);
        let lines: String = declared.map(|found| format!("{}\t{:08x}\n", found.name, found.tag)).collect();
        print_output(lines.as_bytes())?;
        Ok(ExitCode::SUCCESS)
    }
}
