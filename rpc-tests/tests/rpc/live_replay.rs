//! The recordings through the real client and the real server, over sockets. A [`Peer`] plays the Go side.

use std::collections::HashMap;
use std::time::SystemTime;

use tine_demo_server::{Demo, stubs::Dispatcher};
use tine_fibers::fork;
use tine_rpc_client::{ErrorKind, LinkConfig, Options, Security};
use tine_rpc_server::{Address, CallError, Config, Context, Dispatch, Server};
use tine_rpc_wire::{Outcome, Packet, Response, Role, Setup, Wrappers, packet, split_query_id};
use tine_tl_wire::{DispatchError, Reader, Writer};

use crate::recording::{self, Recorded, Recording};
use crate::support::*;

fn for_each_recording(replay: fn(&Recording)) {
    std::thread::scope(|scope| {
        for recording in recording::all() {
            let thread = std::thread::Builder::new().name(recording.name.clone());
            thread.spawn_scoped(scope, move || replay(&recording)).unwrap();
        }
    });
}

/// A plain setup goes out exactly as recorded. An encrypted one needs today's clock.
fn scripted(recording: &Recording, role: Role) -> Setup {
    let setup = recording.setup(role);
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as u32;
    Setup { time: if recording.json["encrypted"] == true { now } else { setup.time }, ..setup }
}

fn link_config(recording: &Recording, role: Role) -> LinkConfig {
    let setup = recording.setup(role);
    let security = Security { keys: setup.keys, force_encryption: setup.require_encryption, ..Security::default() };
    let pings = recording.after_setup().any(|packet| packet.from == role && packet.kind == packet::PING);
    let silence_limit = if pings { ms(700) } else { PATIENCE };
    LinkConfig { security, max_version: Some(setup.max_version), silence_limit, ..LinkConfig::default() }
}

fn split<'a>(recorded: &'a Recorded) -> (i64, &'a [u8]) {
    split_query_id(Packet { kind: recorded.kind, body: &recorded.body }).unwrap()
}

/// The demo service, with what the recorded handler added: made-up extras, and TL2, which it answers from the recording.
struct RecordedHandler(HashMap<i64, Vec<u8>>);

impl Dispatch<Context> for RecordedHandler {
    fn dispatch(
        &self,
        context: &mut Context,
        call: &mut Reader<'_>,
        result: &mut Vec<u8>,
    ) -> Result<(), DispatchError> {
        let recorded = self.0.get(&context.query_id()).map(|body| Response::read(packet::RESPONSE, body).unwrap());
        let extra = context.response_extra();
        *extra = recorded.as_ref().and_then(|it| it.extra.as_deref().cloned()).unwrap_or_default();
        // No request asks for this one, so the server must leave it out.
        extra.compression_version = Some(2);
        match recorded.filter(|_| context.is_tl2()).map(|response| response.outcome) {
            None => return Dispatcher(Demo).dispatch(context, call, result),
            Some(Outcome::Result { bytes, .. }) => result.extend_from_slice(bytes),
            Some(Outcome::Error { code, text }) => {
                return Err(DispatchError::Failed(CallError::new(code, str::from_utf8(text).unwrap())));
            }
        }
        Ok(())
    }
}

#[test]
fn our_server_answers_as_recorded() {
    for_each_recording(|recording| {
        let responses = recording.after_setup().filter(|packet| packet.kind == packet::RESPONSE);
        let responses: HashMap<_, _> = responses.map(|packet| (split(&packet).0, split(&packet).1.to_vec())).collect();
        let config = Config { link: link_config(recording, Role::Server), accept_tl2: true, ..server_config() };
        let server = Server::start(&Address::loopback(0), config, move || RecordedHandler(responses.clone())).unwrap();
        let socket = dial(server.address());
        let port = socket.peer_addr().unwrap().port();
        let peer = Peer::shake_hands(socket, scripted(recording, Role::Client));
        assert_eq!(peer.is_err(), recording.name.starts_with("reject"));
        let (Ok(mut peer), mut server, mut shutdown) = (peer, Some(server), None) else { return };
        for recorded in recording.after_setup() {
            if recorded.from == Role::Client {
                peer.encoder.push(recorded.kind, &[&recorded.body]).unwrap();
                continue;
            }
            peer.flush().unwrap();
            if recorded.kind == packet::SERVER_WANTS_FIN {
                let server = server.take().unwrap();
                let requests = recording.after_setup().filter(|packet| packet.kind == packet::REQUEST).count();
                eventually(|| server.stats().calls == requests as u64);
                shutdown = Some(fork(|| server.shutdown()).unwrap());
            }
            let (kind, body) = peer.receive().unwrap();
            assert_eq!(kind, recorded.kind);
            let error = &recorded.fields["error"];
            if recorded.fields["result"].as_str().is_some_and(|result| result.starts_with("cf9c4046")) {
                // `engine.pid`: the same up to the IP address, then our own port and process.
                assert_eq!((&body[..16], body.len()), (&recorded.body[..16], recorded.body.len()));
                assert_eq!(body[16..20], [port.to_le_bytes(), (std::process::id() as u16).to_le_bytes()].concat());
            } else if error.is_object() && !["no such user", "as requested"].iter().any(|text| error["text"] == *text) {
                // The server's own errors: the same up to the code, then our own words.
                assert_eq!(body[..24], recorded.body[..24]);
            } else {
                assert_eq!(body, recorded.body);
            }
        }
        peer.flush().unwrap();
        drop(peer);
        shutdown.inspect(|shutdown| shutdown.wait_timeout(PATIENCE).unwrap());
    });
}

#[test]
fn our_client_asks_as_recorded() {
    for_each_recording(|recording| {
        let (listener, address) = listen();
        let client = client_of(&address, |config| {
            (config.link, config.send_timeout) = (link_config(recording, Role::Client), false);
        });
        let setup = scripted(recording, Role::Server);
        let accepting = fork(move || Peer::shake_hands(listener.accept()?.0, setup)).unwrap();
        if recording.name.starts_with("reject") {
            let error = client.call(&echo("hi")).unwrap_err();
            assert_eq!((error.kind(), error.may_have_run()), (ErrorKind::Connection, false));
            return assert!(error.to_string().contains("keys"), "{error}");
        }
        let (mut peer, mut calls, mut ids) = (None, HashMap::new(), HashMap::new());
        for recorded in recording.after_setup() {
            let id = recorded.fields["query_id"].as_str().map(|id| id.parse::<i64>().unwrap());
            match recorded.kind {
                packet::REQUEST => {
                    let (Wrappers { actor_id, flags, timeout_ms, extra, tl2 }, call) =
                        Wrappers::read(split(&recorded).1).unwrap();
                    let options = Options { actor_id: Some(actor_id), flags, extra, tl2, ..Options::default() };
                    // A caller's own wrapper pins the timeout on the wire, and is merged with the options.
                    let mut wrapped = Writer::new();
                    Wrappers { timeout_ms, ..Wrappers::default() }.write(&mut wrapped);
                    wrapped.raw(call);
                    let pending = client.send_raw(&wrapped.finish().unwrap(), &options).unwrap();
                    ids.insert(id, pending.query_id());
                    calls.insert(id, pending);
                }
                packet::CANCEL => drop(calls.remove(&id)),
                _ => {}
            }
            let mut body = recorded.body.clone();
            if let Some(own_id) = ids.get(&id) {
                body[..8].copy_from_slice(&own_id.to_le_bytes());
            }
            let peer = peer.get_or_insert_with(|| accepting.wait().unwrap().unwrap());
            if recorded.from == Role::Client {
                assert_eq!(peer.receive(), Some((recorded.kind, body)));
                continue;
            }
            peer.send(recorded.kind, &[&body]);
            match calls.remove(&id).map(|pending| pending.wait()) {
                None => {}
                Some(Ok(reply)) => {
                    assert_eq!(reply.bytes(), recording::bytes(&recorded.fields["result"]));
                    assert_eq!(reply.is_tl2(), recorded.fields["tl2"] == true);
                    assert_eq!(
                        reply.extra().and_then(|it| it.binlog_pos),
                        recorded.fields["extra"]["binlog_pos"].as_i64()
                    );
                }
                Some(Err(error)) => {
                    assert_eq!(recorded.fields["error"]["code"], error.code());
                    assert_eq!(recorded.fields["error"]["text"], error.text().to_string());
                    assert_eq!(
                        error.extra().and_then(|it| it.binlog_pos),
                        recorded.fields["extra"]["binlog_pos"].as_i64()
                    );
                }
            }
        }
        assert!(calls.is_empty());
        // After a shutdown the client closes by itself; otherwise when it is dropped.
        let _kept = recording.name.starts_with("shutdown").then_some(client);
        assert_eq!(peer.unwrap().receive(), None);
    });
}
