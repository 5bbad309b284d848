//! Serves `demo.tl` until interrupted, and prints the address on stdout. With a key, every link is encrypted.

use std::error::Error;
use std::process::ExitCode;

use tine_rpc_server::{Config, Security};

const USAGE: &str = "usage: demo-server PORT|ADDRESS [KEY_FILE]    (port 0 takes any free one)";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match &arguments[..] {
        [address] if !address.starts_with('-') => serve(address, None),
        [address, key_file] => serve(address, Some(key_file)),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    outcome.inspect_err(|error| eprintln!("demo-server: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn serve(address: &str, key_file: Option<&str>) -> Result<(), Box<dyn Error>> {
    let mut config = Config::default();
    if let Some(path) = key_file {
        config.link.security = Security { force_encryption: true, ..Security::default() }.with_key_file(path)?;
    }
    let server = tine_demo_server::start(&address.parse()?, config)?;
    println!("{}", server.address());
    Ok(server.run()?)
}
