//! What any server of `demo.tl` must do for our client, over every transport and in every mode.

use tine_demo_server::stubs::{self, demo, users};
use tine_fibers::{Error, with_timeout};
use tine_rpc_client::{Address, Client, ErrorKind, LinkConfig, Options, Security, code};
use tine_rpc_server::Config;
use tine_tl_wire::Raw;

use crate::support::*;
use crate::wire_rules::key;

fn exercise(client: &Client, largest: usize) {
    for size in [0, 1, 253, 254, largest] {
        let request = echo((0..size).map(|index| index as u8).collect::<Vec<_>>());
        assert!(client.call(&request).unwrap() == request.data, "{size} bytes");
    }
    let users::User::Active(user) = stubs::Client(client).users_get(&users::Get { id: 8 }).unwrap() else { panic!() };
    assert_eq!((user.email, user.friends), (Some("user8@example.com".into()), vec![9, 10]));
    let error = client.call(&demo::Fail { code: -5123, text: "no".into() }).unwrap_err();
    assert_eq!((error.code(), error.to_string()), (-5123, "error -5123: no".into()));
    assert_eq!(client.call(&Raw(b"\x44\x33\x22\x11".into())).unwrap_err().code(), code::UNKNOWN_FUNCTION);

    let seen = client.call_with(&demo::Inspect, &within(9000).actor_id(77)).unwrap();
    assert_eq!((seen.actor_id, seen.flags), (77, 1 << 23));
    assert!((1..=9000).contains(&seen.timeout_ms));
    assert_eq!(failure(client.call_with(&demo::Sleep { ms: 5000 }, &within(20))), (ErrorKind::Timeout, true));
    drop(client.send(&demo::Wait).unwrap());
    client.call_raw(&0xd000_0006_u32.to_le_bytes(), &Options::default().ignore_answer()).unwrap();

    let calls: Vec<_> = (0..200).map(|index| client.send(&demo::Sleep { ms: index % 20 }).unwrap()).collect();
    assert!(calls.into_iter().zip(0..).all(|(call, index)| call.wait().unwrap() == index % 20));
    assert_eq!(client.stats().connections, 1);
}

fn exercise_every_mode(address: &Address, security: &Security, largest: usize) {
    for (version, crc32c) in [(0, true), (1, false), (1, true), (2, true)] {
        let link =
            LinkConfig { security: security.clone(), max_version: Some(version), crc32c, ..LinkConfig::default() };
        exercise(&client_of(address, |config| config.link = link), largest);
    }
}

#[test]
fn our_server_over_tcp_and_unix_sockets() {
    let (_folder, unix) = vacant_address();
    let encrypted = Security { keys: vec![key(1)], force_encryption: true, ..Security::default() };
    let mut addresses = vec![Address::loopback(0), unix];
    addresses.extend(std::net::TcpListener::bind("[::1]:0").map(|_| Address::new("::1", 0)));
    for address in addresses {
        for security in [&Security::default(), &encrypted] {
            let link = LinkConfig { security: security.clone(), ..LinkConfig::default() };
            let server = tine_demo_server::start(&address, Config { link, ..server_config() }).unwrap();
            exercise_every_mode(server.address(), security, 20_000);
        }
    }
}

#[test]
fn a_host_name_and_the_largest_message() {
    let server = demo_server(|_| {});
    let Address::Ip(address) = server.address() else { panic!() };
    let client = Client::connect(&format!("localhost:{}", address.port())).unwrap();
    // The query id, the timeout's wrapper, the tag and the string's length take 28 bytes.
    let largest = (tine_rpc_wire::packet::MAX_BODY - 28) & !3;
    assert_eq!(client.call(&echo(vec![7; largest])).unwrap().len(), largest);
    for size in [largest + 1, 17 << 20] {
        assert_eq!(failure(client.call(&echo(vec![7; size]))), (ErrorKind::BadRequest, false));
    }
    assert_eq!(client.call(&echo("still here")).unwrap(), "still here");
}

#[test]
#[ignore = "needs a server of demo.tl at TINE_RPC_ADDRESS, and its key, if any, in the file TINE_RPC_KEY_FILE"]
fn another_server() {
    let address = std::env::var("TINE_RPC_ADDRESS").unwrap().parse().unwrap();
    let key_file = std::env::var_os("TINE_RPC_KEY_FILE");
    let security = key_file.map_or(Ok(Security::default()), |path| Security::default().with_key_file(path)).unwrap();
    exercise_every_mode(&address, &security, 8 << 20);

    // A long poll that outlasts several of our pings.
    let client = client_of(&address, |config| {
        config.link = LinkConfig { security, silence_limit: ms(200), ..LinkConfig::default() };
    });
    let poll = client.send_with(&demo::Wait, &within(1600)).unwrap();
    assert!(matches!(with_timeout(ms(1000), || poll.pending().wait_finished(None)), Err(Error::TimedOut)));
    assert_eq!((poll.wait().unwrap(), client.stats().connections), (0, 1));
}

#[test]
fn the_feed_example() {
    use tine_feed::stubs::feed::*;
    let server = tine_feed::start(&Address::loopback(0), ms(1)).unwrap();
    let client = client_of(server.address(), |_| {});
    assert_eq!(client.call(&GetUser { id: 2 }).unwrap(), User { id: 2, name: "Boris".into(), city: "Lisbon".into() });
    assert_eq!(client.call(&GetUser { id: 0 }).unwrap_err().code(), tine_feed::NO_SUCH_USER);
    assert_eq!(client.call(&GetPosts { user_id: 1, limit: 3 }).unwrap().len(), 3);
    let feed = client.call(&GetFeed { user_id: 1 }).unwrap();
    assert!(feed.is_sorted_by_key(|post| -post.likes));
    let mut authors: Vec<_> = feed.iter().map(|post| post.author_id).collect();
    authors.sort();
    assert_eq!(authors, client.call(&GetFriends { user_id: 1 }).unwrap());
}
