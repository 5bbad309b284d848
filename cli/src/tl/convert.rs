//! `tine tl encode` and `tine tl decode`

use std::fmt::Display;
use std::io::Read;
use std::process::ExitCode;

use tine_diagnostics::{Diagnostic, Report};
use tine_tl_json::{JsonCodec, Target};

use super::{SchemaArguments, print_output};

#[derive(clap::Args)]
pub struct Arguments {
    /// A constructor, a function, or a type such as 'Vector<int>'
    #[arg(long = "type", value_name = "T")]
    type_name: String,
    /// The bytes do not start with the tag
    #[arg(long)]
    bare: bool,
    /// The bytes are hex digits
    #[arg(long)]
    hex: bool,
    /// Convert the result of the function T, called with these arguments [default: {}]
    #[arg(long, value_name = "JSON", num_args = 0..=1, require_equals = true, default_missing_value = "{}")]
    result: Option<String>,
    #[command(flatten)]
    schema: SchemaArguments,
}

impl Arguments {
    pub fn encode(self) -> Result<ExitCode, Report> {
        self.convert(|codec, target, input| {
            let bytes = codec.encode(target, &text(input)?).map_err(bad_input)?;
            Ok(if self.hex { (hex::encode(bytes) + "\n").into() } else { bytes })
        })
    }

    pub fn decode(self) -> Result<ExitCode, Report> {
        self.convert(|codec, target, mut bytes| {
            if self.hex {
                let digits: String = text(bytes)?.trim_start_matches('\u{feff}').split_whitespace().collect();
                bytes = hex::decode(digits).map_err(|error| bad_input(format!("stdin is not hex: {error}")))?;
            }
            Ok((codec.decode(target, &bytes).map_err(bad_input)? + "\n").into())
        })
    }

    fn convert(
        &self,
        convert: impl FnOnce(&JsonCodec, &Target, Vec<u8>) -> Result<Vec<u8>, Report>,
    ) -> Result<ExitCode, Report> {
        let (schema, name) = (self.schema.load()?, &self.type_name);
        let codec = JsonCodec::new(&schema);
        let mut target = codec.target(name)?;
        if let Some(arguments) = &self.result {
            if !schema.combinator_named(name).is_some_and(|id| schema[id].is_function()) {
                return Err(bad_input(format!("--result needs a function, and `{name}` is not one")));
            }
            let request = codec.encode(&target, arguments).map_err(|error| bad_input(format!("--result: {error}")))?;
            target = codec.result_of(&request).map_err(bad_input)?;
        }
        if self.bare {
            target = target.bare().ok_or_else(|| bad_input("a type with several constructors cannot be bare"))?;
        }
        let mut input = Vec::new();
        std::io::stdin().read_to_end(&mut input).map_err(|error| bad_input(format!("cannot read stdin: {error}")))?;
        print_output(&convert(&codec, &target, input)?).map(|()| ExitCode::SUCCESS)
    }
}

fn text(input: Vec<u8>) -> Result<String, Report> {
    String::from_utf8(input).map_err(|error| bad_input(format!("stdin is not UTF-8 text: {error}")))
}

fn bad_input(message: impl Display) -> Report {
    Diagnostic::error("bad-input", message.to_string()).into()
}
