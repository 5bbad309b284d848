//! `shop-client ADDRESS ID` prints a product and those that go well with it.

use std::error::Error;
use std::process::ExitCode;

use tine_rpc_client::Client;

use crate::stubs::shop::{GetProduct, GetRelated};

mod stubs {
    include!(concat!(env!("OUT_DIR"), "/stubs.rs"));
}

/// The bit of `fields` that asks for `about`.
const ABOUT: u32 = 1 << 0;

pub fn run() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [address, id] = &arguments[..] else {
        eprintln!("usage: shop-client ADDRESS ID");
        return ExitCode::from(2);
    };
    if let Err(error) = show_product(address, id) {
        eprintln!("shop-client: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn show_product(address: &str, id: &str) -> Result<(), Box<dyn Error>> {
    let (client, id) = (Client::connect(address)?, id.parse()?);
    let related = client.send(&GetRelated { id })?;
    let product = client.call(&GetProduct { fields: ABOUT, id })?;
    println!("{}: {}", product.name, product.about.unwrap_or_default());
    for id in related.wait()? {
        println!("  goes with {}", client.call(&GetProduct { fields: 0, id })?.name);
    }
    Ok(())
}
