//! Loads a user and their friends from the feed service: one by one, forked, and sent together.
//!
//! ```text
//! cargo run -p tine-feed -- 2398 &
//! cargo run -p tine-feed-client -- 2398
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use tine_fibers::fork;
use tine_rpc_client::Client;

use crate::stubs::feed::{GetFriends, GetUser, User};

mod stubs {
    include!(concat!(env!("OUT_DIR"), "/stubs.rs"));
}

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let Some(address) = std::env::args().nth(1) else {
        eprintln!("usage: feed-client PORT|ADDRESS");
        return ExitCode::from(2);
    };
    if let Err(error) = show_profile(&address, 1) {
        eprintln!("feed-client: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn show_profile(address: &str, id: i64) -> Result<()> {
    let client = Client::connect(address)?;
    let user = client.call(&GetUser { id })?;
    let friends = client.call(&GetFriends { user_id: id })?;
    println!("{} from {} has {} friends", user.name, user.city, friends.len());

    timed("one by one", || friends.iter().map(|&id| Ok(client.call(&GetUser { id })?)).collect())?;

    timed("forked", || {
        let mut forks = Vec::new();
        for &id in &friends {
            let client = client.clone();
            forks.push(fork(move || client.call(&GetUser { id }))?);
        }
        forks.iter().map(|fork| Ok(fork.wait()??)).collect()
    })?;

    timed("sent together", || {
        let calls: Vec<_> = friends.iter().map(|&id| client.send(&GetUser { id })).collect();
        calls.into_iter().map(|call| Ok(call?.wait()?)).collect()
    })
}

fn timed(way: &str, load: impl FnOnce() -> Result<Vec<User>>) -> Result<()> {
    let started = Instant::now();
    let names: Vec<_> = load()?.iter().map(|user| user.name.to_string()).collect();
    println!("{way:>13}: {:4} ms  {}", started.elapsed().as_millis(), names.join(", "));
    Ok(())
}
