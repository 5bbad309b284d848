//! `tine rpc`: commands that call a server.

mod bench;

use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use tine_diagnostics::{Diagnostic, Format, Report};
use tine_rpc_client::{Address, Client, Config, Options, Security};
use tine_tl_json::JsonCodec;
use tine_tl_schema::{Dialect, Schema};

use crate::php::config;
use crate::tl::{print_message, print_output};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Call a function with JSON arguments, and print its result as JSON
    Call(CallArguments),
    /// Make one call over and over, and print the rate and latency percentiles
    Bench(bench::Arguments),
}

#[derive(clap::Args)]
pub struct CallArguments {
    /// The schema: a .tl file, a .tlo file or a folder (repeatable) [default: `tl` of the nearest tine.toml]
    #[arg(long = "tl", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// vk, telegram, td or ton [default: inferred]
    #[arg(long)]
    dialect: Option<Dialect>,
    /// PORT on loopback, HOST:PORT or unix:PATH
    address: Address,
    /// The function's name in the schema
    function: String,
    /// Its arguments, or - to read them from stdin
    #[arg(default_value = "{}")]
    json: String,
    /// The time that a call may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// The actor id, which tells a proxy where the call goes
    #[arg(long, value_name = "ID", default_value_t = 0, allow_negative_numbers = true)]
    actor: i64,
    /// The file that holds the shared key; needed beyond loopback and Unix sockets
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Encrypt a local link too
    #[arg(long, requires = "key_file")]
    encrypt: bool,
    /// The highest protocol version to offer; 2 adds forward secrecy
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(0..=2))]
    protocol: u8,
}

impl Command {
    pub fn run(self) -> ExitCode {
        let outcome = match self {
            Self::Call(arguments) => arguments.call(),
            Self::Bench(arguments) => arguments.run(),
        };
        let outcome = outcome.inspect_err(|report| print_message(&report.render(Format::Human.colored_for_stderr())));
        outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    }
}

impl CallArguments {
    fn call(&self) -> Result<(), Report> {
        let schema = self.schema()?;
        let codec = JsonCodec::new(&schema);
        let request = self.request(&schema, &codec)?;
        let result_type = codec.result_of(&request).map_err(error("bad-input"))?;
        let reply = self.client()?.call_raw(&request, &Options::default()).map_err(error("call-failed"))?;
        let json = codec.decode(&result_type, reply.bytes()).map_err(|cause| {
            Diagnostic::error("bad-answer", format!("cannot read the answer: {cause}"))
                .help("the server may have another version of the schema")
        })?;
        print_output((json + "\n").as_bytes())
    }

    fn schema(&self) -> Result<Schema, Report> {
        let mut files = self.files.clone();
        if files.is_empty() {
            files = config::load_nearest(&std::env::current_dir().map_err(error("config"))?)?.project.schemas;
        }
        if files.is_empty() {
            let missing = Diagnostic::error("no-schema", "there is no schema");
            return Err(missing.help("name it with --tl, or as `tl` in tine.toml").into());
        }
        Schema::load(&files, self.dialect)
    }

    fn request(&self, schema: &Schema, codec: &JsonCodec) -> Result<Vec<u8>, Report> {
        let name = &self.function;
        if !schema.combinator_named(name).is_some_and(|id| schema[id].is_function()) {
            let functions = schema.combinators().filter(|(_, it)| it.is_function()).map(|(_, it)| it.name.as_str());
            let message = format!("the schema has no function `{name}`");
            return Err(Diagnostic::error("unknown-function", message).suggest(name, functions).into());
        }
        let json = match self.json.as_str() {
            "-" => std::io::read_to_string(std::io::stdin()).map_err(|cause| format!("cannot read stdin: {cause}")),
            json => Ok(json.to_owned()),
        };
        let request = codec.encode(&codec.target(name)?, &json.map_err(error("bad-input"))?);
        request.map_err(|cause| format!("the arguments of {name}: {cause}")).map_err(error("bad-input"))
    }

    fn client(&self) -> Result<Client, Report> {
        let mut config = Config { timeout: self.timeout, actor_id: self.actor, ..Config::default() };
        config.link.max_version = Some(self.protocol);
        if let Some(path) = &self.key_file {
            let security = Security { force_encryption: self.encrypt, ..Security::default() };
            config.link.security = security.with_key_file(path).map_err(error("bad-key"))?;
        }
        Ok(Client::new([self.address.clone()], config))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    const MOST: f64 = 86_400.0;
    let number = text.parse().ok().filter(|number| (0.001..=MOST).contains(number));
    number.map(Duration::from_secs_f64).ok_or("expected a number of seconds from 0.001 to 86400")
}

fn error<E: Display>(code: &'static str) -> impl Fn(E) -> Report {
    move |cause| Diagnostic::error(code, cause.to_string()).into()
}
