//! Serves `feed.tl` until interrupted, and prints the address on stdout.

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

const USAGE: &str = "usage: feed-server PORT|ADDRESS [LATENCY_MS]    (port 0 takes any free one)";

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let address = arguments.next().filter(|address| !address.starts_with('-'));
    let latency = arguments.next().map_or(Ok(tine_feed::DEFAULT_LATENCY), |ms| ms.parse().map(Duration::from_millis));
    let (Some(address), Ok(latency), None) = (address, latency, arguments.next()) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    if let Err(error) = serve(&address, latency) {
        eprintln!("feed-server: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn serve(address: &str, latency: Duration) -> Result<(), Box<dyn Error>> {
    let server = tine_feed::start(&address.parse()?, latency)?;
    println!("{}", server.address());
    Ok(server.run()?)
}
