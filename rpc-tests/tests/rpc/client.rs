//! The client's promises: when calls go out, how they fail, and what is tried again.

use std::rc::Rc;
use std::time::Instant;

use tine_demo_server::stubs::demo;
use tine_fibers::{fork, sleep, with_timeout};
use tine_rpc_client::{Client, Config, ErrorKind, Options, SharedClient, code};
use tine_rpc_wire::packet;

use crate::support::*;

const NAP: demo::Sleep = demo::Sleep { ms: 1 };

/// A client with an established connection to a hand-driven server.
fn connected(adjust: impl FnOnce(&mut Config)) -> (Client, Peer, tine_fibers::net::TcpListener) {
    let (listener, address) = listen();
    let client = client_of(&address, adjust);
    let call = client.send(&NAP).unwrap();
    let mut peer = Peer::server(&listener);
    let id = peer.expect(packet::REQUEST);
    peer.answer(id);
    assert_eq!(call.wait().unwrap(), 7);
    (client, peer, listener)
}

#[test]
fn a_dead_server_fails_calls_at_once_and_is_found_when_it_starts() {
    let (_folder, address) = vacant_address();
    let client = client_of(&address, |config| config.max_backoff = ms(20));
    let started = Instant::now();
    for _ in 0..3 {
        let error = client.call(&NAP).unwrap_err();
        assert_eq!((error.code(), error.may_have_run()), (code::NO_CONNECTION, false));
        assert!(error.to_string().starts_with(&format!("cannot connect to {address}: ")), "{error}");
    }
    assert!(started.elapsed() < PATIENCE / 2);
    let _server = tine_demo_server::start(&address, server_config()).unwrap();
    // A caller that never waits otherwise must still let the client reconnect.
    while client.call(&NAP).is_err() {
        assert!(started.elapsed() < PATIENCE);
    }
    assert_eq!(failure(Client::new([], Config::default()).call(&NAP)), (ErrorKind::Connection, false));
}

#[test]
fn calls_can_wait_for_a_server() {
    let (_folder, address) = vacant_address();
    let client = client_of(&address, |config| config.wait_for_server = true);
    let error = client.call_with(&NAP, &within(100)).unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Timeout, false));
    let call = client.send(&NAP).unwrap();
    sleep(ms(20)).unwrap();
    let server = tine_demo_server::start(&address, server_config()).unwrap();
    assert_eq!((call.wait().unwrap(), server.stats().calls), (1, 1));
}

#[test]
fn sending_does_not_need_the_thread_to_wait() {
    let server = demo_server(|_| {});
    let client = client_of(server.address(), |_| {});
    client.call(&NAP).unwrap();
    let calls = [(); 2].map(|()| client.send_with(&echo("now"), &within(300)).unwrap());
    // The thread computes until past the deadline; the answers came in time, so they count.
    let started = Instant::now();
    while server.stats().calls < 3 || started.elapsed() < ms(350) {
        assert!(started.elapsed() < PATIENCE);
        std::thread::sleep(ms(5));
    }
    assert!(calls.into_iter().all(|call| call.wait().unwrap() == "now"));
}

#[test]
fn a_server_that_went_away_while_the_thread_was_busy_costs_no_call() {
    let (_folder, address) = vacant_address();
    let client = client_of(&address, |_| {});
    for _ in 0..3 {
        let _server = tine_demo_server::start(&address, server_config()).unwrap();
        std::thread::sleep(ms(3));
        assert_eq!(client.call(&NAP).unwrap(), 1);
    }
}

#[test]
fn computing_in_mid_handshake_costs_no_call() {
    let (listener, address) = listen();
    let client = client_of(&address, |config| config.link.setup_timeout = ms(400));
    let call = client.send(&NAP).unwrap();
    let first = listener.accept().unwrap();
    std::thread::sleep(ms(600));
    drop(first);
    let mut peer = with_timeout(PATIENCE, || Peer::server(&listener));
    let id = peer.expect(packet::REQUEST);
    peer.answer(id);
    assert_eq!(call.wait().unwrap(), 7);
}

#[test]
fn only_calls_that_ask_for_it_are_repeated() {
    let (client, mut peer, listener) = connected(|_| {});
    let once = client.send(&NAP).unwrap();
    let twice = client.send_with(&NAP, &Options::default().retries(1)).unwrap();
    let thrice = client.send_with(&NAP, &Options::default().retries(2)).unwrap();
    let ids = [(); 3].map(|()| peer.expect(packet::REQUEST));
    drop(peer);
    assert_eq!(failure(once.wait()), (ErrorKind::Connection, true));
    let mut peer = Peer::server(&listener);
    assert_eq!([(); 2].map(|()| peer.expect(packet::REQUEST)), ids[1..]);
    drop(peer);
    assert_eq!(failure(twice.wait()), (ErrorKind::Connection, true));
    let mut peer = Peer::server(&listener);
    assert_eq!(peer.expect(packet::REQUEST), ids[2]);
    peer.answer(ids[2]);
    assert_eq!((thrice.wait().unwrap(), client.stats().retries), (7, 3));
}

#[test]
fn unwritten_calls_move_to_the_next_connection() {
    let (client, peer, listener) = connected(|_| {});
    // More than the socket's buffers take.
    let calls = [client.send(&echo(vec![0; 15 << 20])).unwrap(), client.send(&echo("queued")).unwrap()];
    drop(peer);
    let mut peer = Peer::server(&listener);
    assert_eq!([(); 2].map(|()| peer.expect(packet::REQUEST)), calls.each_ref().map(|call| call.pending().query_id()));
}

#[test]
fn late_unknown_and_malformed_answers_harm_no_other_call() {
    let (client, mut peer, _listener) = connected(|_| {});
    assert_eq!(failure(client.call_with(&NAP, &within(5))), (ErrorKind::Timeout, true));
    let late = peer.expect(packet::REQUEST);
    let calls = [(); 3].map(|()| client.send(&NAP).unwrap());
    // No cancel comes between: a timeout sends none.
    let [old_form, short, mistyped] = [(); 3].map(|()| peer.expect(packet::REQUEST).to_le_bytes());
    [late, 0, -1, i64::MAX].into_iter().for_each(|id| peer.answer(id));
    peer.send(0x1234_5678, &[b"unknown!"]);
    peer.send(packet::ERROR_RESPONSE, &[&old_form, &(-5002_i32).to_le_bytes(), b"\x03old"]);
    peer.send(packet::RESPONSE, &[&short]);
    peer.send(packet::RESPONSE, &[&mistyped, &[9; 8]]);
    let codes = calls.map(|call| call.wait().unwrap_err().code());
    assert_eq!(codes, [-5002, code::RESPONSE_SYNTAX, code::RESPONSE_SYNTAX]);
    assert_eq!(client.stats().connections, 1);
}

#[test]
fn an_interrupted_caller_cancels_its_call() {
    let (client, mut peer, _listener) = connected(|_| {});
    let own = client.clone();
    let caller = fork(move || own.call(&NAP)).unwrap();
    let id = peer.expect(packet::REQUEST);
    caller.cancel();
    assert_eq!(failure(caller.wait().unwrap()), (ErrorKind::Cancelled, true));
    assert_eq!(peer.expect(packet::CANCEL), id);
    assert_eq!(failure(with_timeout(ms(5), || client.call(&NAP))), (ErrorKind::Timeout, true));
    assert_eq!(client.stats().unfinished_calls, 0);
}

#[test]
fn any_fibers_can_wait_for_one_call() {
    let (client, mut peer, _listener) = connected(|_| {});
    let call = Rc::new(client.send(&NAP).unwrap());
    let waiters = [Some(Instant::now()), None, None].map(|deadline| {
        let call = call.clone();
        fork(move || call.pending().wait_finished(deadline).is_ok()).unwrap()
    });
    assert!(!waiters[0].wait().unwrap());
    let id = peer.expect(packet::REQUEST);
    peer.answer(id);
    assert!(waiters[1].wait().unwrap() && waiters[2].wait().unwrap());
    assert_eq!(Rc::into_inner(call).unwrap().wait().unwrap(), 7);
}

#[test]
fn a_silent_server_is_given_up() {
    let (client, mut peer, _listener) = connected(|config| config.link.silence_limit = ms(300));
    let error = client.call(&NAP).unwrap_err();
    assert!(error.to_string().ends_with("did not answer a ping (the call may have run)"), "{error}");
    assert!(std::iter::from_fn(|| peer.receive()).filter(|(kind, _)| *kind == packet::PING).count() == 1);

    let (_mute, address) = listen();
    let error = client_of(&address, |config| config.link.setup_timeout = ms(20)).call(&NAP).unwrap_err();
    assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Connection, false));
    assert!(error.to_string().contains("timed out"), "{error}");
}

#[test]
fn a_full_queue_holds_callers_back_in_order() {
    let (client, mut peer, _listener) = connected(|config| (config.max_calls, config.max_bytes) = (2, 1000));
    let _first = client.send(&NAP).unwrap();
    assert_eq!(failure(client.send(&echo([0; 1000])).map(drop)), (ErrorKind::QueueFull, false));
    let _second = client.send(&NAP).unwrap();
    assert_eq!(failure(client.send(&NAP).map(drop)), (ErrorKind::QueueFull, false));
    assert_eq!(failure(client.call_with(&NAP, &within(5))), (ErrorKind::Timeout, false));
    let callers = [(); 3].map(|()| {
        let client = client.clone();
        fork(move || client.call(&NAP)).unwrap()
    });
    let (first, _) = (peer.expect(packet::REQUEST), peer.expect(packet::REQUEST));
    peer.answer(first);
    for caller in callers {
        let id = peer.expect(packet::REQUEST);
        assert_eq!(client.stats().unfinished_calls, 2);
        peer.answer(id);
        assert_eq!(caller.wait().unwrap().unwrap(), 7);
    }
}

#[test]
fn calls_spread_over_servers_and_avoid_a_dead_one() {
    let ([one, other], (_folder, dead)) = ([demo_server(|_| {}), demo_server(|_| {})], vacant_address());
    let client = Client::new([dead, one.address().clone(), other.address().clone()], Config::default());
    eventually(|| client.call(&NAP).unwrap() == 1 && client.stats().connections == 2);
    let before = one.stats().calls;
    (0..20).for_each(|_| assert_eq!(client.call(&echo("a")).unwrap(), "a"));
    assert_eq!(one.stats().calls - before, 10);
    drop(one);
    sleep(ms(5)).unwrap();
    (0..20).for_each(|_| assert_eq!(client.call(&echo("b")).unwrap(), "b"));
}

#[test]
fn calls_that_ignore_their_answer_outlive_handle_and_client() {
    let server = demo_server(|_| {});
    let client = client_of(server.address(), |_| {});
    drop(client.send_with(&NAP, &Options::default().ignore_answer()).unwrap());
    client.wait_until_sent().unwrap();
    assert_eq!(client.stats().unfinished_calls, 0);
    drop(client);
    drop(client_of(server.address(), |_| {}).send_with(&NAP, &Options::default().ignore_answer()).unwrap());
    eventually(|| (server.stats().calls, server.stats().open_connections, tine_fibers::stacks_in_use()) == (2, 0, 0));
    assert_eq!(server.stats().errors, 0);
}

#[test]
fn a_shared_client_serves_threads_and_tokio() {
    let server = demo_server(|_| {});
    let client = SharedClient::connect(&server.address().to_string()).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let client = &client;
            scope.spawn(move || {
                (0..50).for_each(|call| assert_eq!(client.call(&echo([thread, call])).unwrap(), [thread, call]))
            });
        }
    });
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let tasks: Vec<_> = (0..50).map(|ms| tokio::spawn(client.send(&demo::Sleep { ms }))).collect();
        for (task, ms) in tasks.into_iter().zip(0..) {
            assert_eq!(task.await.unwrap().unwrap(), ms);
        }
    });
    let poll = client.send(&demo::Wait);
    eventually(|| server.stats().calls == 251 && server.stats().waiting_calls == 1);
    drop(poll);
    eventually(|| server.stats().waiting_calls == 0);
    assert_eq!((client.stats().calls, client.stats().connections), (251, 1));
    drop(client);
    eventually(|| server.stats().open_connections == 0);
}

#[test]
fn a_thread_that_ends_closes_its_connection() {
    let (listener, address) = listen();
    let thread = std::thread::spawn(move || client_of(&address, |_| {}).call_with(&NAP, &within(100)).is_err());
    let (mut socket, _) = listener.accept().unwrap();
    assert!(thread.join().unwrap());
    let ended = with_timeout(PATIENCE, || std::io::Read::read_to_end(&mut socket, &mut Vec::new()));
    assert!(ended.is_ok(), "{ended:?}");
}
