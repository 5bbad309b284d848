//! The state machines reproduce every recording byte for byte, however the stream is cut.

use std::sync::Arc;

use serde_json::Value;
use tine_rpc_wire::*;
use tine_tl_wire::Writer;

use crate::recording::{self, Recording, array, bytes, endpoint, other};

/// Plays `role`, checks the packets that it receives, and returns the bytes that it sends.
fn play(recording: &Recording, role: Role, mut cut: impl FnMut() -> usize) -> (Vec<u8>, Result<(), Error>) {
    let (mut decoder, mut encoder) = (Decoder::default(), Encoder::default());
    let mut handshake = Handshake::start(recording.setup(role), &mut encoder).unwrap();
    let (input, mut agreement, mut received) = (recording.stream(other(role)), None, Vec::new());
    let mut input = &input[..];
    while !input.is_empty() {
        decoder.feed(input.split_off(..cut().min(input.len())).unwrap());
        if agreement.is_none() {
            match handshake.advance(&mut decoder, &mut encoder) {
                Ok(progress) => agreement = progress,
                Err(error) => return (encoder.pending().to_vec(), Err(error)),
            }
            encoder.pending();
        }
        while let Some(packet) = agreement.and_then(|_| decoder.next_packet().unwrap()) {
            received.push((packet.kind, packet.body.to_vec()));
        }
    }
    if let Some(agreement) = agreement {
        assert_eq!(recording.json["version"], agreement.version);
        assert_eq!(recording.json["encrypted"], agreement.encrypted);
    }
    let (ours, theirs): (Vec<_>, Vec<_>) = recording.after_setup().partition(|packet| packet.from == role);
    assert_eq!(received, theirs.into_iter().map(|packet| (packet.kind, packet.body)).collect::<Vec<_>>());
    for packet in ours {
        encoder.push(packet.kind, &[&packet.body]).unwrap();
        if packet.filler {
            encoder.pending();
        }
    }
    (encoder.pending().to_vec(), Ok(()))
}

#[test]
fn both_roles_reproduce_every_recording() {
    let mut random = fastrand::Rng::with_seed(1);
    for recording in recording::all() {
        for role in [Role::Client, Role::Server] {
            let expected = match (recording.name.as_str(), role) {
                ("reject-no-key", Role::Server) => Err(Error::EncryptionRefused),
                ("reject-key-id", Role::Server) => Err(Error::UnknownKey),
                ("reject-key-tail", Role::Server) => Err(Error::KeyMismatch),
                _ => Ok(()),
            };
            let expected = (recording.stream(role), expected);
            for size in [1, 3, 16, usize::MAX] {
                assert_eq!(play(&recording, role, || size), expected, "{} as {role:?}", recording.name);
            }
            for _ in 0..4 {
                assert_eq!(play(&recording, role, || random.usize(1..70)), expected, "{} as {role:?}", recording.name);
            }
        }
    }
}

#[test]
fn keys_match_the_vectors() {
    let Some(folder) = recording::folder() else { return };
    let cases = recording::read_json(&folder.join("key-derivation.json"));
    assert_eq!(cases.as_array().unwrap().len(), 6);
    for case in cases.as_array().unwrap() {
        let side = |name: &str| Contribution {
            nonce: array(&case[format!("{name}_nonce")]),
            time: case[format!("{name}_time")].as_u64().unwrap() as u32,
            endpoint: endpoint(&case[format!("{name}_addr")]),
        };
        let inputs = KeyInputs {
            version: case["version"].as_u64().unwrap() as u8,
            key: &Key::new(&bytes(&case["key"])).unwrap(),
            client: side("client"),
            server: side("server"),
            shared_secret: case.get("shared_secret").map(array),
        };
        for (stream, name) in [(inputs.client_sends(), "client_sends"), (inputs.server_sends(), "server_sends")] {
            assert_eq!((stream.key, stream.iv), (array(&case[name]["key"]), array(&case[name]["iv"])));
        }
    }
}

fn mask(extra: &Value) -> u32 {
    extra["flags"].as_str().map_or(0, |flags| u32::from_str_radix(&flags[2..], 16).unwrap())
}

#[test]
fn requests_and_responses_decode_as_recorded_and_encode_back() {
    for recording in recording::all() {
        for recorded in recording.after_setup().filter(|p| matches!(p.kind, packet::REQUEST | packet::RESPONSE)) {
            let fields = recorded.fields;
            let (id, rest) = split_query_id(Packet { kind: recorded.kind, body: &recorded.body }).unwrap();
            assert_eq!(fields["query_id"], id.to_string());
            if recorded.kind == packet::REQUEST {
                let (wrappers, call) = Wrappers::read(rest).unwrap();
                assert_eq!(call, bytes(&fields["call"]));
                assert_eq!(wrappers.actor_id, fields["actor_id"].as_i64().unwrap_or(0));
                assert_eq!(wrappers.timeout_ms.map(i64::from), fields["extra"]["custom_timeout_ms"].as_i64());
                assert_eq!((wrappers.mask(), wrappers.tl2), (mask(&fields["extra"]), fields["tl2"] == true));
                let mut writer = Writer::new();
                wrappers.write(&mut writer);
                writer.raw(call);
                assert_eq!(writer.finish().unwrap(), rest);
            } else {
                let response = Response::read(recorded.kind, rest).unwrap();
                assert_eq!(response.extra.as_ref().map_or(0, |extra| extra.mask()), mask(&fields["extra"]));
                match response.outcome {
                    Outcome::Result { bytes: result, tl2 } => {
                        assert_eq!((result, tl2), (&bytes(&fields["result"])[..], fields["tl2"] == true));
                    }
                    Outcome::Error { code, text } => {
                        assert_eq!(fields["error"]["code"], code);
                        assert_eq!(fields["error"]["text"], str::from_utf8(text).unwrap());
                    }
                }
                let mut pair = crate::wire_rules::connected(|_| {});
                response.push(&mut pair.server.encoder, id, u32::MAX).unwrap();
                pair.client.decoder.feed(pair.server.encoder.pending());
                assert_eq!(pair.client.decoder.next_packet().unwrap().unwrap().body, recorded.body);
            }
        }
    }
}

#[test]
fn every_extra_field_lands_in_its_place() {
    let Some(recording) = recording::all().into_iter().find(|recording| recording.name == "extras") else { return };
    let bodies: Vec<_> = recording.after_setup().map(|packet| packet.body[8..].to_vec()).collect();
    let request = RequestExtra {
        requester_id: Some(9),
        wait_shards_binlog_pos: Some(vec![("s1".into(), 15)]),
        wait_binlog_pos: Some(16),
        string_forward_keys: Some(vec!["k1".into(), "k2".into()]),
        int_forward_keys: Some(vec![19, 20]),
        string_forward: Some("fwd".into()),
        int_forward: Some(21),
        supported_compression_version: Some(2),
        random_delay: Some(0.25),
        persistent_query: Some(PersistentQuery { query_uuid: 2 << 64 | 1, slot_uuid: None }),
        trace_context: Some(TraceContext {
            flags: 129,
            trace_id: 4 << 64 | 3,
            parent_id: Some(5),
            source_id: Some("src".into()),
        }),
        execution_context: Some("ctx".into()),
    };
    assert_eq!(Wrappers::read(&bodies[8]).unwrap().0.extra, Some(Arc::new(request)));
    let response = ResponseExtra {
        binlog_pos: Some(1001),
        binlog_time: Some(1002),
        pid: Some(Pid { endpoint: Endpoint { ip: 0x7f00_0001, port: 2 }, process: 3, start_time: 4 }),
        sizes: Some((1003, 1004)),
        failed_subqueries: Some(1005),
        compression_version: None,
        stats: Some(vec![("a".into(), "1".into()), ("b".into(), "2".into())]),
        shards_binlog_pos: Some(vec![("s1".into(), 1006)]),
        view: Some((1007, 1008)),
    };
    assert_eq!(Response::read(packet::RESPONSE, &bodies[9]).unwrap().extra, Some(Box::new(response)));
}
