//! The server's promises: limits, isolation of faults, and shutdown.

use std::io::{Read, Write};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tine_demo_server::stubs::demo;
use tine_fibers::{fork, sleep, with_timeout};
use tine_rpc_client::{ErrorKind, Options};
use tine_rpc_server::{Address, CallError, Config, Context, Key, Listener, Server, code, handler_fn, interrupted};
use tine_rpc_wire::packet;
use tine_tl_wire::Value;

use crate::support::*;
use crate::wire_rules::key;

fn serving(
    config: Config,
    handler: impl Fn(&mut Context, &[u8], &mut Vec<u8>) -> Result<(), CallError> + Clone + Send + Sync + 'static,
) -> Server {
    Server::start(&Address::loopback(0), config, move || handler_fn(handler.clone())).unwrap()
}

#[test]
fn a_panic_or_an_oversized_answer_fails_one_call() {
    let server = serving(server_config(), |_, call, result| {
        sleep(ms(u64::from(call[1]))).map_err(interrupted)?;
        match call[0] {
            b'p' => panic!("a secret"),
            b'r' => result.resize(packet::MAX_BODY, 0),
            b'e' => return Err(CallError::new(-5000, "x".repeat(packet::MAX_BODY))),
            _ => result.extend_from_slice(call),
        }
        Ok(())
    });
    let client = client_of(server.address(), |_| {});
    let [slow, panics, large_result, large_error] =
        [b"s\x20..", b"p\x01..", b"r\0..", b"e\0.."].map(|call| client.send_raw(call, &Options::default()).unwrap());
    assert_eq!(panics.wait().unwrap_err().to_string(), "error -3003: the handler panicked");
    assert_eq!([large_result, large_error].map(|call| call.wait().unwrap_err().code()), [code::RESULT_TOO_LARGE; 2]);
    assert_eq!(slow.wait().unwrap().bytes(), b"s\x20..");
    assert_eq!((server.stats().panics, client.stats().connections), (1, 1));
}

#[test]
fn malformed_requests_fail_one_call_and_malformed_packets_one_connection() {
    let server = demo_server(|_| {});
    let mut peer = Peer::client(server.address());
    peer.send(packet::REQUEST, &[&1_i64.to_le_bytes()]);
    peer.send(packet::REQUEST, &[&2_i64.to_le_bytes(), b"TL20", &echo("tl2").to_bytes().unwrap()]);
    peer.send(0x1234_5678, &[]);
    peer.request(3, &demo::Wait);
    peer.request(3, &demo::Wait);
    peer.request(4, &echo("fine"));
    let expected = [(1, code::UNKNOWN), (2, code::UNKNOWN_FUNCTION), (3, code::INTERNAL), (4, 0)];
    assert_eq!([(); 4].map(|()| peer.response()), expected);
    peer.send(packet::REQUEST, &[b"tiny"]);
    assert_eq!(peer.receive(), None);
    eventually(|| (server.stats().open_connections, server.stats().waiting_calls) == (0, 0));
}

#[test]
fn overload_is_answered_with_an_error() {
    let limits: [fn(&mut Config); 2] = [|config| config.max_calls = 2, |config| config.max_bytes = 8];
    for limit in limits {
        let server = demo_server(limit);
        let mut peer = Peer::client(server.address());
        (1..=3).for_each(|id| peer.request(id, &demo::Wait));
        assert_eq!(peer.response(), (3, code::TOO_MANY_REQUESTS));
        peer.send(packet::CANCEL, &[&1_i64.to_le_bytes()]);
        eventually(|| (server.stats().waiting_calls, server.stats().buffered_bytes) == (1, 4));
        peer.request(4, &echo("room again"));
        assert_eq!((peer.response(), server.stats().overloads), ((4, 0), 1));
    }
}

#[test]
fn a_large_request_without_room_is_refused_unread() {
    let server = demo_server(|config| config.max_bytes = 1 << 20);
    let mut peer = Peer::client(server.address());
    peer.request(1, &echo(vec![1; 2 << 20]));
    peer.request(2, &echo(vec![1; 500_000]));
    assert_eq!([(); 2].map(|()| peer.response()), [(1, code::TOO_MANY_REQUESTS), (2, 0)]);
    eventually(|| server.stats().buffered_bytes == 0);
}

#[test]
fn connections_are_limited_and_spread_over_workers() {
    let config = Config { workers: NonZeroUsize::new(2).unwrap(), max_connections: 2, ..server_config() };
    let server =
        serving(config, |_, _, result| write!(result, "{:?}", std::thread::current().id()).map_err(|_| panic!()));
    let clients = [(); 3].map(|()| client_of(server.address(), |_| {}));
    let [first, second, third] = clients.each_ref().map(|client| client.call_raw(b"who?", &Options::default()));
    assert_ne!(first.unwrap().bytes(), second.unwrap().bytes());
    assert_eq!(failure(third), (ErrorKind::Connection, false));
}

#[test]
fn silent_and_slow_peers_time_out() {
    let server = demo_server(|config| (config.link.setup_timeout, config.link.silence_limit) = (ms(500), ms(50)));
    let mut mute = dial(server.address());

    let mut deaf = Peer::client(server.address());
    assert_eq!((deaf.expect(packet::PING), deaf.receive()), (1, None));

    let mut trickling = Peer::client(server.address());
    trickling.encoder.push(packet::REQUEST, &[&[0; 4000]]).unwrap();
    let bytes = trickling.encoder.pending().to_vec();
    assert!(bytes.iter().any(|byte| sleep(ms(2)).is_ok() && trickling.socket.write_all(&[*byte]).is_err()));

    assert_eq!(with_timeout(PATIENCE, || mute.read(&mut [0])).unwrap(), 0);
    eventually(|| server.stats().open_connections == 0);
}

#[test]
fn a_client_that_does_not_read_is_held_back_and_dropped() {
    let mut config = server_config();
    config.link.silence_limit = ms(200);
    let server = serving(config, |_, _, result| result.write_all(&vec![0; 1 << 20]).map_err(|_| panic!()));
    let mut peer = Peer::client(server.address());
    (0..1000_i64).for_each(|id| peer.encoder.push(packet::REQUEST, &[&id.to_le_bytes(), b"more"]).unwrap());
    peer.flush().unwrap();
    eventually(|| server.stats().open_connections == 0);
    let stats = server.stats();
    assert!((1..50).contains(&stats.calls) && stats.buffered_bytes == 0, "{stats:?}");
}

#[test]
fn disconnecting_cancels_calls_but_for_those_that_want_no_answer() {
    let finished = Arc::new(AtomicUsize::new(0));
    let count = finished.clone();
    let server = serving(server_config(), move |_, call, _| {
        sleep(if call == b"long" { PATIENCE * 2 } else { ms(100) }).map_err(interrupted)?;
        count.fetch_add(1, SeqCst);
        Ok(())
    });
    let client = client_of(server.address(), |config| config.send_timeout = false);
    let abandoned = client.send_raw(b"long", &Options::default()).unwrap();
    client.call_raw(b"note", &Options::default().ignore_answer()).unwrap();
    drop((abandoned, client));
    eventually(|| server.stats().calls == 2);
    server.shutdown();
    assert_eq!(finished.load(SeqCst), 1);
}

#[test]
fn a_client_may_begin_the_shutdown() {
    let server = demo_server(|_| {});
    let mut peer = Peer::client(server.address());
    peer.request(1, &demo::Wait);
    peer.request(2, &demo::Sleep { ms: 200 });
    peer.send(packet::CLIENT_WANTS_FIN, &[]);
    assert_eq!(peer.receive(), Some((packet::SERVER_WANTS_FIN, Vec::new())));
    let mut responses = [(); 2].map(|()| peer.response());
    responses.sort();
    assert_eq!(responses, [(1, 0), (2, 0)]);
}

#[test]
fn a_shutdown_does_not_wait_for_ever() {
    let server = demo_server(|config| (config.shutdown_timeout, config.default_timeout) = (ms(30), Some(ms(5))));
    let mut peer = Peer::client(server.address());
    peer.request(1, &demo::Sleep { ms: 60_000 });
    assert_eq!(peer.response(), (1, code::TIMEOUT));
    fork(|| server.shutdown()).unwrap().wait_timeout(PATIENCE / 4).unwrap();
    assert_eq!((peer.receive(), peer.receive()), (Some((packet::SERVER_WANTS_FIN, Vec::new())), None));
}

#[test]
fn unusable_keys_stop_the_start() {
    let refusal = |keys: Vec<Key>| {
        let mut config = server_config();
        (config.link.security.keys, config.link.security.force_encryption) = (keys, true);
        tine_demo_server::start(&Address::loopback(0), config).unwrap_err().to_string()
    };
    assert!(refusal(Vec::new()).contains("without a key"));
    assert!(refusal(vec![key(1), Key::new(&[1; 33]).unwrap()]).contains("same four bytes"));
}

#[test]
fn only_a_dead_socket_file_is_replaced() {
    let (_folder, address) = vacant_address();
    let Address::Unix(path) = &address else { panic!() };
    drop(std::os::unix::net::UnixListener::bind(path).unwrap());
    let listener = Listener::bind(&address).unwrap();
    assert!(Listener::bind(&address).unwrap_err().to_string().starts_with("cannot listen on unix:"));
    drop(listener);
    assert!(!path.exists());
    std::fs::write(path, "data").unwrap();
    assert!(Listener::bind(&address).is_err());
    assert_eq!(std::fs::read(path).unwrap(), b"data");
}
