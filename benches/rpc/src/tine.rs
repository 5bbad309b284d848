//! Tine through each of its interfaces, with default settings.

use std::path::Path;

use tine_demo_server::stubs::demo::Echo;
use tine_rpc_client::{Client, LinkConfig, Options, Security, SharedClient};
use tine_rpc_load::Meter;
use tine_rpc_server::{Server, handler_fn};
use tine_tl_wire::{Value, tags};

use crate::{Contender, Job, Result};

fn link(key_file: Option<&Path>) -> Result<LinkConfig> {
    let forced = |path| Security { force_encryption: true, ..Security::default() }.with_key_file(path);
    Ok(LinkConfig { security: key_file.map(forced).transpose()?.unwrap_or_default(), ..LinkConfig::default() })
}

pub fn serve(contender: Contender, address: &str, key_file: Option<&Path>) -> Result<()> {
    let (address, config) = (address.parse()?, tine_rpc_server::Config { link: link(key_file)?, ..Default::default() });
    let echo_bytes = || {
        handler_fn(|_, call, result| {
            result.extend_from_slice(&tags::STRING.to_le_bytes());
            result.extend_from_slice(&call[4..]);
            Ok(())
        })
    };
    let server = match contender {
        Contender::TineBytes => Server::start(&address, config, echo_bytes),
        _ => tine_demo_server::start(&address, config),
    }?;
    println!("{}", server.address());
    Ok(server.run()?)
}

pub fn load(contender: Contender, job: &Job) -> Result<Meter> {
    let (address, link) = ([job.address.parse()?], link(job.key_file.as_deref())?);
    let config = tine_rpc_client::Config { link, ..Default::default() };
    let clients: Vec<_> = (0..job.connections).map(|_| Client::new(address.clone(), config.clone())).collect();
    let client = |lane: usize| &clients[lane % clients.len()];
    let echo = Echo { data: vec![b'x'; job.bytes].into() };
    let check = |echoed: bool| echoed || panic!("a wrong echo");
    Ok(match contender {
        Contender::TineBytes => {
            let (call, options) = (echo.to_bytes()?, Options::default());
            job.load().run(|lane| check(client(lane).call_raw(&call, &options).unwrap().bytes()[4..] == call[4..]))
        }
        Contender::TineShared => {
            let client = SharedClient::new(address, config)?;
            job.load().run(|_| check(client.call(&echo).unwrap() == echo.data))
        }
        _ => job.load().run(|lane| check(client(lane).call(&echo).unwrap() == echo.data)),
    }?)
}
