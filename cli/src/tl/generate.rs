//! `tine tl gen`

use std::path::PathBuf;
use std::process::ExitCode;

use tine_diagnostics::{Diagnostic, Report};
use tine_tl_codegen::{Error, output, php, rust};
use tine_tl_schema::Schema;

use super::SchemaArguments;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("language").required(true))]
pub struct Arguments {
    /// Rust stubs, in one file
    #[arg(long, group = "language")]
    rust: bool,
    /// PHP classes for editors and static analysers, in a folder
    #[arg(long, group = "language")]
    php: bool,
    /// For Rust a .rs file, or a folder that gets a mod.rs; for PHP a folder
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Only this namespace, function or type, and what it refers to (repeatable)
    #[arg(long, value_name = "NAME")]
    select: Vec<String>,
    /// Leave out Rust's Client
    #[arg(long, conflicts_with = "php")]
    no_client: bool,
    /// Leave out Rust's Service and Dispatcher
    #[arg(long, conflicts_with = "php")]
    no_server: bool,
    #[command(flatten)]
    schema: SchemaArguments,
}

impl Arguments {
    pub fn run(self) -> Result<ExitCode, Report> {
        let written = self.write(&self.schema.load()?);
        written
            .map(|()| ExitCode::SUCCESS)
            .map_err(|error| Diagnostic::error("cannot-generate", error.to_string()).into())
    }

    fn write(&self, schema: &Schema) -> Result<(), Error> {
        if self.php {
            return php::Classes::for_editors(schema, &self.select)?.write_to(&self.output);
        }
        let config = rust::Config::new().client(!self.no_client).server(!self.no_server);
        let source = self.select.iter().fold(config, rust::Config::select).generate(schema)?;
        let is_folder = self.output.is_dir() || self.output.extension().is_none();
        output::write_file(&if is_folder { self.output.join("mod.rs") } else { self.output.clone() }, &source)
    }
}
